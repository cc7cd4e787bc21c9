//! One attempt at a call, as either driver makes it.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use planwright_core::arguments::Arguments;
use planwright_core::limits::{OUTPUT_BYTES, OUTPUT_NESTING};
use planwright_core::output::Output;
use planwright_core::plan::duration;
use planwright_core::run::{Hold, Outcome};
use planwright_core::text::clip;
use planwright_net::secrets::Secrets;
use planwright_tools::call::{CallContext, CallError, CallInfo, CallResult, Caller};
use tracing::{Instrument, Span};

/// How long a tool that was told to stop may take to do so.
pub(crate) const STOPPING_TIME: Duration = Duration::from_millis(1500);

pub enum Work {
    Call(Arguments),
    LookUp(String),
}

pub fn step_span(CallInfo { run, step, element, .. }: &CallInfo, tool: &str, attempt: u32) -> Span {
    tracing::info_span!("step", run, step, tool, element, attempt, status = tracing::field::Empty)
}

/// Makes the call, or looks it up, and tells it to stop once its time is over. `span` is its [`step_span`].
pub async fn perform(
    caller: &dyn Caller,
    tool: &str,
    work: Work,
    context: CallContext,
    timeout: Duration,
    span: Span,
) -> CallResult {
    let result = within(caller, tool, work, context, timeout).instrument(span.clone()).await;
    let status = match &result {
        Ok(_) => "succeeded",
        Err(CallError::Failed(_)) => "failed",
        Err(CallError::Unknown(_)) => "unknown",
        Err(CallError::NotStarted) => "not_started",
        Err(CallError::Held(_)) => "held",
    };
    span.record("status", status).in_scope(|| tracing::info!("the call has ended"));
    result
}

async fn within(caller: &dyn Caller, tool: &str, work: Work, context: CallContext, timeout: Duration) -> CallResult {
    let stop = context.stop.clone();
    let handle;
    let call = match work {
        Work::Call(args) => caller.call_step(tool, args, context),
        Work::LookUp(stored) => {
            handle = stored;
            caller.look_up(tool, &handle, context)
        }
    };
    let panicked = |_| Err(CallError::Unknown("the call broke down inside Planwright".to_owned()));
    let mut call = AssertUnwindSafe(call).catch_unwind().map(|result| result.unwrap_or_else(panicked));
    match tokio::time::timeout(timeout, &mut call).await {
        Ok(result) => result,
        Err(_) => {
            stop.cancel();
            let timed_out = format!("timed out after {}", duration::format(timeout));
            match tokio::time::timeout(STOPPING_TIME, call).await {
                // It finished while it was being told to stop, and the work is done.
                Ok(Ok(output)) => Ok(output),
                Ok(Err(CallError::NotStarted)) => Err(CallError::Failed(timed_out)),
                Ok(Err(CallError::Failed(cause))) => Err(CallError::Failed(format!("{timed_out}: {cause}"))),
                _ => Err(CallError::Unknown(timed_out)),
            }
        }
    }
}

/// The output to keep, or else what the machine is told, with no secret in it.
pub fn sort_result(result: CallResult, secrets: &Secrets) -> Result<Output, Outcome> {
    let safe = |text: &str| clip(&secrets.hide(text), 4000).into_owned();
    Err(match result {
        Ok(output) if output.value.size() > OUTPUT_BYTES + 2 => {
            Outcome::Unknown { reason: format!("the output is over the limit of {} MiB", OUTPUT_BYTES >> 20) }
        }
        Ok(output) if output.value.nests_past(OUTPUT_NESTING) => {
            Outcome::Unknown { reason: format!("the output nests more than {OUTPUT_NESTING} levels deep") }
        }
        Ok(output) => return Ok(output),
        Err(CallError::Failed(error)) => Outcome::Failed { error: safe(&error) },
        Err(CallError::Unknown(reason)) => Outcome::Unknown { reason: safe(&reason) },
        Err(CallError::NotStarted) => Outcome::NotStarted,
        Err(CallError::Held(Hold::Question(text))) => Outcome::Held(Hold::Question(safe(&text))),
        Err(CallError::Held(Hold::Obstacle(text))) => Outcome::Held(Hold::Obstacle(safe(&text))),
    })
}
