//! Runs that live in the project's store, each driven by the one process that has its lock.

use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use planwright_core::approval::SubmissionKey;
use planwright_core::check::Plan;
use planwright_core::run::{Millis, RunStatus};
use planwright_tools::system;

use super::recorder::{self, Recorder};
use super::run_loop;
use crate::driver::{Assignment, Capabilities, Decide, Driver, Insert, Resumption, RunError};
use crate::store::{RunFilter, RunHeading, RunKey, RunLock, RunSummary, Store};

/// As long as a commit may wait for a busy store.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Embedded(pub Store);

impl Embedded {
    /// Each run that is driven holds a lock file open.
    pub const CAPABILITIES: Capabilities =
        Capabilities { place: None, calls_here: true, keeps_events: true, most_runs: 256 };

    /// No one drives a run that awaits approval, so whoever has its lock is about to let go, and would not act on a post.
    fn lock_for_decision(&self, run: RunKey) -> Result<Option<RunLock>, RunError> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let lock = self.0.try_lock(run)?;
            if lock.is_some() || self.0.summary(run)?.status != RunStatus::AwaitingApproval || Instant::now() > deadline
            {
                return Ok(lock);
            }
        }
    }

    fn apply(&self, run: RunKey, _lock: &RunLock, decide: Decide<'_>) -> Result<(), RunError> {
        self.0.transaction(|| {
            let mut recorder = Recorder::take_over(&self.0, run)?;
            for event in decide(&recorder.machine)? {
                recorder.apply(&self.0, &event)?;
            }
            Ok(recorder.save(&self.0).map(drop)?)
        })
    }

    /// Leaves the events in the inbox of the process that drives the run.
    fn post(&self, run: RunKey, decide: Decide<'_>) -> Result<(), RunError> {
        let store = &self.0;
        store.transaction(|| {
            let (mut rehearsal, now) = (store.machine(run)?, system::now());
            recorder::refuse_overdue(store, run)?.iter().try_for_each(|event| store.post(run, event))?;
            for earlier in store.inbox(run)? {
                // The driver will pass over one that has been overtaken, too.
                let _ = rehearsal.apply(now, &earlier);
            }
            for event in decide(&rehearsal)? {
                rehearsal.apply(now, &event)?;
                store.post(run, &event)?;
            }
            Ok(())
        })
    }
}

impl Driver for Embedded {
    fn store(&self) -> &Store {
        &self.0
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunSummary>, RunError> {
        Ok(self.0.reader().runs_starting_with(prefix)?)
    }

    fn run_of_request(&self, request: &str) -> Result<Option<RunKey>, RunError> {
        Ok(self.0.run_of_consent(request)?)
    }

    fn list(&self, filter: &RunFilter, before: Option<&RunSummary>, limit: usize) -> Result<Vec<RunHeading>, RunError> {
        let runs = self.0.reader().runs(filter, before.map(|run| run.key), limit)?;
        Ok(runs.into_iter().map(|run| self.0.heading(run)).collect())
    }

    fn last_success(&self, series: &str) -> Result<Option<Millis>, RunError> {
        Ok(self.0.last_success(series)?)
    }

    fn submitted(&self, key: &SubmissionKey) -> Result<Option<(RunKey, String)>, RunError> {
        Ok(self.0.submitted(&key.name)?)
    }

    fn submit(
        &self,
        _plan: &Plan,
        key: Option<&SubmissionKey>,
        insert: Insert<'_>,
    ) -> Result<Option<RunSummary>, RunError> {
        self.0.transaction(|| match key {
            Some(key) if self.submitted(key)?.is_some() => Ok(None),
            _ => insert(&system::new_id("r", 8)).map(Some),
        })
    }

    fn record(&self, run: RunKey, lock: Option<&RunLock>, decide: Decide<'_>) -> Result<(), RunError> {
        if let Some(lock) = lock {
            return self.apply(run, lock, decide);
        }
        let recorded = match self.lock_for_decision(run)? {
            Some(lock) => self.apply(run, &lock, decide),
            None => self.post(run, decide),
        };
        // The lock's holder may have left, or someone may have posted in the meantime, whatever has come of this decision.
        let caught_up = self.catch_up(run);
        recorded.and(caught_up.map(drop))
    }

    fn catch_up(&self, run: RunKey) -> Result<bool, RunError> {
        let mut was_posted_to = false;
        while !self.0.inbox(run)?.is_empty()
            && let Some(lock) = self.0.try_lock(run)?
        {
            self.apply(run, &lock, Box::new(|_| Ok(Vec::new())))?;
            was_posted_to = true;
        }
        // A failed run can be taken up again by a revision.
        if matches!(self.0.summary(run)?.status, RunStatus::Succeeded | RunStatus::Rejected | RunStatus::Cancelled) {
            self.0.remove_lock_of_ended(run);
        }
        Ok(was_posted_to)
    }

    fn refuse_overdue(&self) -> Result<Vec<RunKey>, RunError> {
        let runs = self.0.reader().runs_with_overdue_consents()?;
        for run in &runs {
            self.record(*run, None, Box::new(|_| Ok(Vec::new())))?;
        }
        Ok(runs)
    }

    fn drive<'a>(
        &'a self,
        _lock: &'a RunLock,
        assignment: &'a Assignment<'a>,
    ) -> BoxFuture<'a, Result<RunStatus, RunError>> {
        Box::pin(run_loop::drive(&self.0, assignment))
    }

    /// Taking a run's lock ends whatever its last holder left under way, so there is nothing to follow.
    fn follow<'a>(&'a self, resumption: &'a Resumption<'a>) -> BoxFuture<'a, Result<RunStatus, RunError>> {
        Box::pin(async { Ok(self.0.summary(resumption.run.key)?.status) })
    }

    fn keep_up(&self) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }

    fn prune(&self, filter: &RunFilter, keep: usize, is_rehearsal: bool) -> Result<Vec<RunHeading>, RunError> {
        let store = &self.0;
        let pruned = store.transaction(|| {
            let needed = store.runs_needed_by(&store.runs(&RunFilter::unfinished(), None, usize::MAX)?)?;
            let mut runs = store.runs(&RunFilter { until: None, ..filter.clone() }, None, usize::MAX)?;
            runs.retain(|run| run.status.has_ended());
            runs.drain(..keep.min(runs.len()));
            runs.retain(|run| {
                filter.until.is_none_or(|until| run.updated_at <= until)
                    && !needed.contains(&run.id)
                    && !store.is_driven(run.key)
            });
            if !is_rehearsal {
                store.remove_runs(&runs.iter().map(|run| run.key).collect::<Vec<_>>())?;
            }
            Ok::<_, RunError>(runs)
        })?;
        if !is_rehearsal {
            store.remove_unused_output_files()?;
        }
        Ok(pruned.into_iter().map(|run| store.heading(run)).collect())
    }
}
