//! The embedded driver of the run machine: decide, commit, then act.

mod attempt;
mod driver;
mod heavy;
mod journal;
mod keeping;
mod made;
mod shapes;
mod values;

use std::time::{Duration, Instant};

use planwright_core::check::{Inputs, Plan};
use planwright_core::run::{CallId, Event, Limits, Refusal, Run, RunStatus};

use crate::store::{RunKey, RunLock, RunSummary, Setup, Store, StoreError};
use journal::Journal;

pub use attempt::{Work, perform, sort_result};
pub use driver::{Assignment, Interrupt, drive};
pub use made::CallResolver;

/// As long as a commit may wait for a busy store.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// Hears of a run's progress, always after it is on disk.
pub trait Observer: Send + Sync {
    /// `steps` are the positions of the steps that have changed.
    fn changed(&self, _run: &Run, _steps: &[usize]) {}

    /// A tool's own word on how far it is.
    fn progress(&self, _call: &CallId, _note: &str) {}

    /// The plan has got these steps, which the policy allows unasked.
    fn revised(&self, _plan: &Plan, _added: &[String]) {}

    /// A plan that looks first has got the steps that follow from what it read.
    fn completed(&self, _plan: &Plan) {}
}

impl Observer for () {}

/// Stores a run that is not approved. The caller holds a transaction, in which it also asks for the approval.
pub fn submit(
    store: &Store,
    id: &str,
    title: &str,
    plan: &Plan,
    inputs: &Inputs,
    setup: &Setup,
    limits: Limits,
) -> Result<RunSummary, RunError> {
    let mut specs = plan.specs();
    specs.iter_mut().for_each(|spec| spec.may_ask &= setup.reviews_writes);
    let machine = Run::new(specs, limits)?;
    Ok(store.insert_run(id, title, plan, inputs, setup, &machine)?)
}

/// Records what a person decided, and calls no tool.
///
/// `decide` sees the run as it now is, may write to the store, and returns the events. If any is refused, nothing is
/// stored. While another process drives the run, the events go to its inbox.
pub fn record<E>(store: &Store, run: RunKey, decide: impl FnOnce(&Run) -> Result<Vec<Event>, E>) -> Result<(), E>
where
    E: From<StoreError> + From<RunError>,
{
    let recorded = match lock_for_decision(store, run)? {
        Some(lock) => record_locked(store, run, &lock, decide).map(drop),
        None => store.transaction(|| {
            let (mut rehearsal, now) = (store.machine(run)?, planwright_tools::system::now());
            journal::refuse_overdue(store, run)?.iter().try_for_each(|event| store.post(run, event))?;
            store.inbox(run)?.iter().for_each(|earlier| drop(rehearsal.apply(now, earlier)));
            for event in decide(&rehearsal)? {
                rehearsal.apply(now, &event).map_err(RunError::from)?;
                store.post(run, &event)?;
            }
            Ok::<_, E>(())
        }),
    };
    // The lock's holder may have left, or someone may have posted in the meantime, whatever has come of this decision.
    let absorbed = absorb_inbox(store, run);
    recorded.and_then(|()| Ok(absorbed.map(drop)?))
}

/// No one drives a run that awaits approval, so whoever has its lock is about to let go, and would not act on a post.
fn lock_for_decision(store: &Store, run: RunKey) -> Result<Option<RunLock>, StoreError> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let lock = store.try_lock(run)?;
        if lock.is_some() || store.summary(run)?.status != RunStatus::AwaitingApproval || Instant::now() > deadline {
            return Ok(lock);
        }
    }
}

/// As [`record`], for the holder of the lock.
pub fn record_locked<E>(
    store: &Store,
    run: RunKey,
    _lock: &RunLock,
    decide: impl FnOnce(&Run) -> Result<Vec<Event>, E>,
) -> Result<Run, E>
where
    E: From<StoreError> + From<RunError>,
{
    store.transaction(|| {
        let mut journal = Journal::take_over(store, run)?;
        for event in decide(&journal.machine)? {
            journal.apply(store, &event)?;
        }
        journal.save(store)?;
        Ok(journal.machine)
    })
}

/// Applies what was posted for a driver that is no longer there. Everyone who gives up a lock calls this.
///
/// Returns whether there was anything.
pub fn absorb_inbox(store: &Store, run: RunKey) -> Result<bool, RunError> {
    let mut was_posted_to = false;
    while !store.inbox(run)?.is_empty()
        && let Some(lock) = store.try_lock(run)?
    {
        record_locked::<RunError>(store, run, &lock, |_| Ok(Vec::new()))?;
        was_posted_to = true;
    }
    // A failed run can be taken up again by a revision.
    if matches!(store.summary(run)?.status, RunStatus::Succeeded | RunStatus::Rejected | RunStatus::Cancelled) {
        store.remove_lock_of_ended(run);
    }
    Ok(was_posted_to)
}
