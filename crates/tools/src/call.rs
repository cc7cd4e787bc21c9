//! The interface between the runner and whatever really calls a tool.

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::arguments::Arguments;
use planwright_core::hints::Hints;
use planwright_core::output::Output;
use planwright_core::run::{CallId, Hold, Run};
use planwright_models::chat::Meter;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::memory;

#[derive(Clone, Debug, PartialEq)]
pub enum CallError {
    /// The tool said that it failed, or was never reached.
    Failed(String),
    /// The call may have had its effect.
    Unknown(String),
    /// A look-up has shown that the attempt did nothing.
    NotStarted,
    /// The call needs a person, and has stopped where it can safely be made again.
    Held(Hold),
}

impl CallError {
    pub fn asks(question: impl Into<String>) -> Self {
        Self::Held(Hold::Question(question.into()))
    }

    pub fn into_message(self) -> String {
        match self {
            Self::Failed(message) | Self::Held(Hold::Question(message) | Hold::Obstacle(message)) => message,
            Self::Unknown(message) => format!("{message}; it may have had its effect"),
            Self::NotStarted => "the call was not made".to_owned(),
        }
    }
}

/// An error that `?` turns into [`CallError::Failed`].
pub trait Failure: std::fmt::Display {}

impl Failure for String {}
impl Failure for &str {}
impl Failure for planwright_core::arguments::TreeTooLarge {}
impl Failure for planwright_core::compare::CompareError {}
impl Failure for planwright_core::data::OutputTooLarge {}
impl Failure for planwright_core::pointer::PointerError {}
impl Failure for planwright_core::prepare::Obstacle {}
impl Failure for planwright_models::chat::ModelError {}
impl Failure for planwright_net::http::HttpError {}
impl Failure for crate::files::FileError {}
impl Failure for tokio::task::JoinError {}

impl<E: Failure> From<E> for CallError {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<memory::Stopped> for CallError {
    fn from(_: memory::Stopped) -> Self {
        Self::NotStarted
    }
}

pub type CallResult = Result<Output, CallError>;

/// What a call can tell its driver while it runs.
pub trait Attempt: Send + Sync {
    fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>);

    /// Resolves once the handle is on disk. After an error the call must not act.
    fn store_handle(&self, handle: String) -> BoxFuture<'_, Result<(), CallError>>;

    /// Whether the run is in this machine's store, which then keeps what the call replaces.
    fn can_be_undone(&self) -> bool {
        false
    }
}

/// Which call of which run this is, and what has come of it so far.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct CallInfo {
    pub run: String,
    pub step: String,
    pub element: usize,
    pub failures: u32,
    pub retries: u32,
    /// How often the run has been taken up again, each time with a new count of failures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry: Option<u32>,
    pub last_error: Option<String>,
    /// A person's reply to the question that the attempt before ended with.
    pub answer: Option<String>,
    /// An earlier attempt was cut off, and may have had its effect.
    pub is_repeat: bool,
    pub hints: Hints,
}

impl CallInfo {
    /// Tells the call from the others of its run.
    pub fn file_name(&self) -> String {
        let step = crate::files::safe_name(&self.step);
        if self.element == 0 { step } else { format!("{step}.{}", self.element) }
    }

    pub fn of(run: &str, machine: &Run, id: &CallId) -> Option<Self> {
        let (state, at) = (machine.snapshot(), machine.position(&id.step)?);
        let call = state.progress[at].calls.get(id.element)?;
        Some(Self {
            run: run.to_owned(),
            step: id.step.clone(),
            element: id.element,
            failures: call.failures,
            retries: state.specs[at].retries,
            retry: None,
            last_error: call.last_error.clone(),
            answer: call.answer.clone(),
            is_repeat: call.attempt > call.failures + 1,
            hints: Hints::default(),
        })
    }
}

#[derive(Clone)]
pub struct CallContext {
    pub info: CallInfo,
    /// When this fires, the call tells its tool to stop and returns promptly.
    pub stop: CancellationToken,
    pub attempt: Arc<dyn Attempt>,
    /// What the run has spent on a language model.
    pub meter: Arc<Meter>,
}

/// An attempt that no one follows, and that is not resumed after a crash.
impl Attempt for () {
    fn report_progress(&self, _done: f64, _total: Option<f64>, _message: Option<String>) {}

    fn store_handle(&self, _handle: String) -> BoxFuture<'_, Result<(), CallError>> {
        Box::pin(async { Ok(()) })
    }
}

impl CallContext {
    pub fn outside_any_run() -> Self {
        Self { info: CallInfo::default(), stop: CancellationToken::new(), attempt: Arc::new(()), meter: Arc::default() }
    }

    pub fn stopped() -> CallError {
        CallError::Unknown("the call was stopped".to_owned())
    }
}

pub trait Caller: Send + Sync {
    /// `args` have passed the tool's schema.
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult>;

    /// As [`Self::call`], with the arguments as a step holds them. A tool that needs no tree of them reads them here.
    fn call_step<'a>(&'a self, tool: &'a str, args: Arguments, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(call_with_tree(self, tool, args, context))
    }

    /// A credential or other variable that the tool's calls need and that has no value, with how to give it one.
    fn lacks(&self, _tool: &str) -> Option<String> {
        None
    }

    /// Gives the whole result as an MCP server would, for a gateway to pass on.
    fn relay<'a>(
        &'a self,
        tool: &'a str,
        args: Value,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Value, CallError>> {
        Box::pin(async move {
            Ok(
                serde_json::json!({"content": [{"type": "text", "text": self.call(tool, args, context).await?.as_text()}]}),
            )
        })
    }

    /// Finds out what became of an attempt that stored `handle` before its driver died.
    fn look_up<'a>(&'a self, _tool: &'a str, _handle: &'a str, _context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async { Err(CallError::Unknown("the tool cannot tell what became of the call".to_owned())) })
    }
}

/// What a tool has reported of its progress, as it is shown.
pub fn progress_note(done: f64, total: Option<f64>, message: Option<String>) -> String {
    let share = total.filter(|total| *total > 0.0).map(|total| format!("{:.0}%", 100.0 * done / total));
    share.into_iter().chain(message).collect::<Vec<_>>().join(" ")
}

/// Calls a tool that takes its arguments as a tree.
pub(crate) async fn call_with_tree(
    caller: &(impl Caller + ?Sized),
    tool: &str,
    args: Arguments,
    context: CallContext,
) -> CallResult {
    let (bytes, args) = memory::compute(args.size(), move || (args.tree_bytes(), args)).await?;
    let _reserved = memory::reserve(bytes, &context.stop).await?;
    caller.call(tool, memory::compute(args.size(), move || args.to_value()).await??, context).await
}
