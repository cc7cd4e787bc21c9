//! A connection to Temporal, with the copies of the runs that have been looked at.

use std::collections::{BTreeSet, HashMap};

use planwright_core::output::Output;
use planwright_core::plan::{self, Draft, Step};
use planwright_core::run::{Millis, RunStatus};
use planwright_engine::driver::RunError;
use planwright_engine::store::{RunFilter, RunKey, RunSummary};
use planwright_tools::system;

use crate::client::{Connected, Observation};
use crate::error::refused;
use crate::mirror::Mirror;
use crate::state::{Given, Heading, WorkflowState, name_of};

/// A filter that few runs pass must not read a whole namespace.
const MOST_SCANNED: usize = 20_000;
/// The most runs that a server keeps up with unasked.
const MOST_WATCHED: usize = 1000;

fn runs_named_by(draft: &Draft) -> BTreeSet<String> {
    draft.steps.iter().flat_map(Step::references).filter_map(|(_, from)| from.run.clone()).collect()
}

#[derive(Clone)]
pub struct Link {
    pub client: Connected,
    pub mirror: Mirror,
}

impl Link {
    /// Brings the copy up to date, and gives it with what was seen beside the state.
    pub fn look(&self, id: &str) -> Result<(RunKey, Observation), RunError> {
        let copy = self.mirror.copy_of(id)?;
        let mut observation = self.client.look(id, copy.as_ref().map(|copy| copy.version))?;
        let run = match observation.state.take() {
            Some(state) => self.adopt(state)?,
            None => copy.ok_or(RunError::NotFound)?.run,
        };
        Ok((run, observation))
    }

    fn copy(&self, id: &str) -> Result<Option<RunKey>, RunError> {
        match self.look(id) {
            Err(RunError::NotFound) => Ok(None),
            seen => Ok(Some(seen?.0)),
        }
    }

    /// Also copies the runs that it takes from, since its calls' arguments are worked out from their outputs.
    pub fn refresh(&self, id: &str) -> Result<Option<RunSummary>, RunError> {
        let Some(run) = self.copy(id)? else { return Ok(None) };
        let summary = self.mirror.store.summary(run)?;
        for other in runs_named_by(&self.mirror.store.record(run)?.draft) {
            self.copy(&other)?;
        }
        Ok(Some(summary))
    }

    pub fn adopt(&self, state: WorkflowState) -> Result<RunKey, RunError> {
        let copied =
            self.mirror.copy_of(&state.heading.id)?.map(|copy| self.mirror.copied_outputs(copy.run)).transpose()?;
        let (mut outputs, mut unread) = (Vec::new(), None);
        for stored in state.outputs.iter().skip(copied.unwrap_or(0)) {
            // A run can be followed and decided without its large outputs.
            outputs.push(self.client.read(stored).unwrap_or_else(|cause| {
                unread = Some(cause.to_string());
                Output::structured(format!("[not shown: {cause}]").into())
            }));
        }
        Ok(self.mirror.adopt(state, outputs, unread)?)
    }

    fn whole_state(&self, id: &str) -> Result<WorkflowState, RunError> {
        self.client.look(id, None)?.state.ok_or(RunError::NotFound)
    }

    /// A workflow cannot read another, so it is given what its plan takes from them.
    pub fn with_other_runs(&self, mut state: WorkflowState) -> Result<WorkflowState, RunError> {
        let (draft, mut others) = (plan::read(&state.plan).0, HashMap::new());
        for (_, from) in draft.steps.iter().flat_map(Step::references) {
            let Some(id) = &from.run else { continue };
            if !others.contains_key(id) {
                let other = match self.whole_state(id) {
                    Err(RunError::NotFound) => None,
                    found => Some(found?),
                };
                others.insert(id, other);
            }
            let given = others[id].as_ref().and_then(|other| {
                let at = other.snapshot.specs.iter().position(|spec| spec.id == from.step)?;
                Given::by(&other.snapshot.progress[at], &other.outputs, from.partial)
            });
            state.other_runs.extend(given.map(|given| (name_of(from), given)));
        }
        Ok(state)
    }

    /// Gives the run its next state, unless it has changed since the copy that this was made from.
    pub fn amend(&self, amendment: WorkflowState, has_ended: bool) -> Result<(), RunError> {
        // A plan that was made from a placeholder, or a call that was not known again, would do the wrong thing.
        for id in runs_named_by(&plan::read(&amendment.plan).0).iter().chain([&amendment.heading.id]) {
            if let Some(cause) = self.mirror.copy_of(id)?.and_then(|copy| copy.unread) {
                return Err(refused(format!("this needs all the run's outputs, and {cause}")));
            }
        }
        let amendment = self.with_other_runs(amendment)?;
        if !has_ended {
            return self.client.amend(&amendment);
        }
        let state = self.whole_state(&amendment.heading.id)?.amended(amendment)?;
        if !self.client.start_again(&state)? {
            return Err(refused("another client has taken the run up meanwhile"));
        }
        Ok(())
    }

    /// Newest first.
    pub fn headings(&self, filter: &RunFilter, limit: usize) -> Result<Vec<Heading>, RunError> {
        let (mut found, mut scanned, mut ended) = (Vec::new(), 0, 0);
        let wants_ended = filter.statuses.is_empty() || filter.statuses.iter().any(|status| status.has_ended());
        self.client.list("", &mut |run| {
            let has_ended = run.status.has_ended();
            let is_admitted = (filter.statuses.is_empty() || filter.statuses.contains(&run.status))
                && (filter.plan_name.is_none() || filter.plan_name == run.plan_name)
                && filter
                    .words
                    .iter()
                    .all(|word| run.title.to_lowercase().contains(&word.to_lowercase()) || run.id.contains(word))
                && (filter.since.unwrap_or(0)..=filter.until.unwrap_or(Millis::MAX)).contains(&run.created_at);
            ended += usize::from(is_admitted && has_ended);
            scanned += 1;
            found.extend(is_admitted.then_some(run));
            ended < limit && scanned < MOST_SCANNED && (wants_ended || !has_ended)
        })?;
        found.sort_by_key(|run| std::cmp::Reverse(run.created_at));
        found.truncate(limit);
        Ok(found)
    }

    pub fn last_success(&self, series: &str) -> Result<Option<Millis>, RunError> {
        let (mut last, mut scanned) = (None, 0);
        self.client.list("", &mut |run| {
            scanned += 1;
            let is_success = run.status == RunStatus::Succeeded && run.series.as_deref() == Some(series);
            last = (is_success && run.created_at <= system::now()).then_some(run.created_at);
            last.is_none() && scanned < MOST_SCANNED
        })?;
        Ok(last)
    }

    /// Copies what has happened to the runs that have not ended, and gives those runs.
    pub fn refresh_unfinished(&self) -> Result<Vec<RunSummary>, RunError> {
        let (store, open) = (&self.mirror.store, RunFilter::unfinished());
        let (listed, copies) = (self.headings(&open, MOST_WATCHED)?, store.runs(&open, None, usize::MAX)?);
        let is_current = |id: &String| {
            let (listed, copy) = (listed.iter().find(|run| run.id == *id), copies.iter().find(|run| run.id == *id));
            listed
                .zip(copy)
                .is_some_and(|(listed, copy)| listed.status == copy.status && listed.updated_at <= copy.updated_at)
        };
        for id in
            listed.iter().rev().map(|run| &run.id).chain(copies.iter().map(|run| &run.id)).filter(|id| !is_current(id))
        {
            // One run that cannot be read must not hide the others.
            let _ = self.refresh(id);
        }
        Ok(store.runs(&open, None, usize::MAX)?)
    }
}
