//! What the application asks of whatever keeps and drives runs.

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::approval::{Coverage, SubmissionKey};
use planwright_core::check::{Inputs, Plan};
use planwright_core::policy::Policy;
use planwright_core::run::{CallId, Event, Limits, Millis, Refusal, Run, RunStatus};
use planwright_models::chat::Meter;
use planwright_tools::sources::{Listed, Toolbox};
use tokio_util::sync::CancellationToken;

use crate::store::{RunFilter, RunHeading, RunKey, RunLock, RunSummary, Store, StoreError};

/// Sees the run as it now is, may write to the store, and gives the events. If any is refused, nothing is kept.
pub type Decide<'a> = Box<dyn FnOnce(&Run) -> Result<Vec<Event>, RunError> + 'a>;
/// Stores a new run under the given id, with its request for approval.
pub type Insert<'a> = Box<dyn FnOnce(&str) -> Result<RunSummary, RunError> + 'a>;

/// Every method that returns no future may block.
pub trait Driver: Send + Sync {
    /// Where runs are read. It has each run that [`Self::find`] has given, as of then.
    fn store(&self) -> &Store;

    /// The first few runs whose ids start with `prefix`.
    fn find(&self, prefix: &str) -> Result<Vec<RunSummary>, RunError>;

    /// The run that has the request for consent with this id.
    fn run_of_request(&self, request: &str) -> Result<Option<RunKey>, RunError>;

    /// Newest first: those older than `before` that the filter admits.
    fn list(&self, filter: &RunFilter, before: Option<&RunSummary>, limit: usize) -> Result<Vec<RunHeading>, RunError>;

    /// When the latest run of the series that has succeeded began.
    fn last_success(&self, series: &str) -> Result<Option<Millis>, RunError>;

    /// The run that the key has made, with the fingerprint of that submission.
    fn submitted(&self, key: &SubmissionKey) -> Result<Option<(RunKey, String)>, RunError>;

    /// `None` if the key has made a run already.
    fn submit(
        &self,
        plan: &Plan,
        key: Option<&SubmissionKey>,
        insert: Insert<'_>,
    ) -> Result<Option<RunSummary>, RunError>;

    /// Records a decision, and calls no tool. `lock` is the run's, if the caller has it.
    fn record(&self, run: RunKey, lock: Option<&RunLock>, decide: Decide<'_>) -> Result<(), RunError>;

    /// Applies the decisions that were left for a lock's holder. Whoever lets go of one calls this. False if there were none.
    fn catch_up(&self, run: RunKey) -> Result<bool, RunError>;

    /// Refuses the requests that no one has decided in time, and gives their runs.
    fn refuse_overdue(&self) -> Result<Vec<RunKey>, RunError>;

    /// Returns once the run has ended or waits, or the interrupt is requested.
    fn drive<'a>(
        &'a self,
        lock: &'a RunLock,
        assignment: &'a Assignment<'a>,
    ) -> BoxFuture<'a, Result<RunStatus, RunError>>;

    /// As [`Self::drive`], for a run that is under way although its lock was free.
    fn follow<'a>(&'a self, resumption: &'a Resumption<'a>) -> BoxFuture<'a, Result<RunStatus, RunError>>;

    /// Keeps [`Self::store`] up with the runs that have not ended, for as long as it is awaited.
    fn keep_up(&self) -> BoxFuture<'_, ()>;

    /// Removes the finished runs that the filter admits, but for the newest `keep` and those that are still needed.
    fn prune(&self, filter: &RunFilter, keep: usize, is_rehearsal: bool) -> Result<Vec<RunHeading>, RunError>;
}

#[derive(Clone, Copy)]
pub struct Capabilities {
    /// Where its runs are, as a person is told. `None` is the project's own store.
    pub place: Option<&'static str>,
    /// Calls are made by this process, with its sources and secrets and on the project's files.
    pub calls_here: bool,
    /// The store has each event of a run.
    pub keeps_events: bool,
    /// How many runs one process may drive at once.
    pub most_runs: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the run is not there")]
    NotFound,
    #[error("{what} is not available on {place}")]
    Unsupported { what: String, place: &'static str },
    /// The error of a [`Decide`] or an [`Insert`], which its caller gets back.
    #[error(transparent)]
    Callers(Box<dyn std::error::Error + Send + Sync>),
}

/// How a run is to go on, and who hears of it.
pub struct Resumption<'a> {
    pub run: &'a RunSummary,
    pub limits: Limits,
    /// Steps do not ask again with their real values.
    pub unattended: bool,
    pub observer: &'a dyn Observer,
    pub interrupt: &'a Interrupt,
}

/// An approved run, with the plan and tools that have just been compared with its approval.
pub struct Assignment<'a> {
    pub resumption: Resumption<'a>,
    pub plan: &'a Plan,
    pub inputs: &'a Inputs,
    pub policy: &'a Policy,
    pub toolbox: &'a Toolbox,
    /// The sources as they were when they were compared.
    pub listed: &'a Listed,
    pub meter: &'a Arc<Meter>,
    pub reviews_writes: bool,
    pub coverage: Coverage,
    /// Whether the shapes of outputs that no schema describes are remembered.
    pub keeps_shapes: bool,
}

/// Hears of a run's progress, always after it is on disk.
pub trait Observer: Send + Sync {
    /// `steps` are the positions of the steps that have changed.
    fn changed(&self, _run: &Run, _steps: &[usize]) {}

    /// A tool's own word on how far it is.
    fn progress(&self, _call: &CallId, _note: &str) {}

    /// The plan has got these steps, which the policy allows unasked.
    fn revised(&self, _plan: &Plan, _added: &[String]) {}

    /// A person has changed the plan while it runs.
    fn amended(&self, _plan: &Plan) {}

    /// A plan that looks first has got the steps that follow from what it read.
    fn completed(&self, _plan: &Plan) {}
}

impl Observer for () {}

/// Asks a driver to stop in a way that can be resumed.
#[derive(Clone, Default)]
pub struct Interrupt {
    soon: CancellationToken,
    now: CancellationToken,
}

impl Interrupt {
    /// The first request lets calls finish for a moment; the second does not wait.
    pub fn request(&self) {
        if self.is_requested() { &self.now } else { &self.soon }.cancel();
    }

    pub fn is_requested(&self) -> bool {
        self.soon.is_cancelled()
    }

    pub async fn requested(&self) {
        self.soon.cancelled().await;
    }

    pub(crate) async fn insisted_on(&self) {
        self.now.cancelled().await;
    }
}
