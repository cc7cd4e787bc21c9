//! How a call, which is a task of its own, reports to the loop that drives its run.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::run::CallId;
use planwright_models::chat::Meter;
use planwright_tools::call::{Attempt, CallContext, CallError, CallInfo, CallResult, Caller, progress_note};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::attempt::{Work, perform, step_span};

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

    pub fn run(
        self,
        caller: Arc<dyn Caller>,
        tool: String,
        info: CallInfo,
        work: Work,
        timeout: Duration,
        stop: CancellationToken,
    ) -> impl Future<Output = ()> {
        let span = step_span(&info, &tool, self.attempt);
        let reporter = Arc::new(self);
        let context = CallContext { info, stop, attempt: reporter.clone(), meter: reporter.meter.clone() };
        async move { reporter.send(Report::Ended(perform(&*caller, &tool, work, context, timeout, span).await)) }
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
