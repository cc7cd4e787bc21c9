//! One attempt at a call, as a task beside the driver.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use planwright_core::arguments::Arguments;
use planwright_core::limits::{OUTPUT_BYTES, OUTPUT_NESTING};
use planwright_core::output::Output;
use planwright_core::plan::duration;
use planwright_core::run::{CallId, Hold, Outcome};
use planwright_core::text::clip;
use planwright_models::chat::Meter;
use planwright_net::secrets::Secrets;
use planwright_tools::call::{Attempt, CallContext, CallError, CallInfo, CallResult, Caller, progress_note};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

/// How long a tool that was told to stop may take to do so.
pub(super) const STOPPING_TIME: Duration = Duration::from_millis(1500);

pub(super) enum Report {
    Ended(CallResult),
    Handle { handle: String, stored: oneshot::Sender<()> },
    Progress(String),
}

pub(super) struct Message {
    pub call: CallId,
    pub attempt: u32,
    pub report: Report,
}

pub enum Work {
    Call(Arguments),
    LookUp(String),
}

/// Makes the call, or looks it up, and tells it to stop once its time is over.
pub async fn perform(
    caller: &dyn Caller,
    tool: &str,
    work: Work,
    context: CallContext,
    timeout: Duration,
) -> CallResult {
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

pub(super) struct Reporter {
    pub call: CallId,
    pub attempt: u32,
    pub driver: mpsc::UnboundedSender<Message>,
    pub meter: Arc<Meter>,
}

impl Reporter {
    pub fn send(&self, report: Report) {
        // A driver that has gone no longer cares.
        let _ = self.driver.send(Message { call: self.call.clone(), attempt: self.attempt, report });
    }

    pub async fn run(
        self,
        caller: Arc<dyn Caller>,
        tool: String,
        info: CallInfo,
        work: Work,
        timeout: Duration,
        stop: CancellationToken,
    ) {
        let reporter = Arc::new(self);
        let context = CallContext { info, stop, attempt: reporter.clone(), meter: reporter.meter.clone() };
        reporter.send(Report::Ended(perform(&*caller, &tool, work, context, timeout).await));
    }
}

impl Attempt for Reporter {
    fn can_be_undone(&self) -> bool {
        true
    }

    fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        self.send(Report::Progress(progress_note(done, total, message)));
    }

    fn store_handle(&self, handle: String) -> BoxFuture<'_, Result<(), CallError>> {
        let (stored, confirmation) = oneshot::channel();
        self.send(Report::Handle { handle, stored });
        Box::pin(async { confirmation.await.map_err(|_| CallError::NotStarted) })
    }
}
