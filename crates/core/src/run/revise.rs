//! Revisions, which add steps and replace those that have not started or have failed.

use std::collections::HashSet;

use super::machine::Change;
use super::{Call, CallState, Progress, Refusal, Run, Snapshot, StepSpec, StepState};

impl Progress {
    /// Whether nothing that a revision must keep has come of the step.
    pub fn is_replaceable(&self) -> bool {
        let is_untried =
            |call: &Call| call.attempt == 0 && matches!(call.state, CallState::Queued | CallState::Outside);
        match self.state {
            StepState::Resolving | StepState::Succeeded => false,
            StepState::Calling => self.calls.iter().all(is_untried),
            // Some elements of a `for_each` that failed, or is being retried, may have had their effect.
            _ => self.outputs().next().is_none(),
        }
    }
}

impl Run {
    pub(super) fn revise(&mut self, specs: &[StepSpec], replaced: &[String]) -> Result<(), Refusal> {
        let replaced: HashSet<&String> = replaced.iter().collect();
        let mut kept = HashSet::new();
        let mut progress = Vec::with_capacity(specs.len());
        for spec in specs {
            // A step that has ended keeps its result under a new spec, so that a failure can be made optional.
            let stays = |at: &usize| self.state.specs[*at] == *spec || self.state.progress[*at].state.has_ended();
            let unchanged = self.position(&spec.id).filter(|at| !replaced.contains(&spec.id) && stays(at));
            kept.extend(unchanged);
            progress.push(unchanged.map(|at| self.state.progress[at].clone()).unwrap_or_default());
        }
        if let Some(at) =
            (0..self.state.specs.len()).find(|at| !kept.contains(at) && !self.state.progress[*at].is_replaceable())
        {
            return Err(Refusal(format!(
                "a revision cannot change `{}`, which has already started",
                self.state.specs[at].id
            )));
        }
        let revised = Self::try_from(Snapshot {
            phase: self.state.phase,
            limits: self.state.limits.clone(),
            specs: specs.to_vec(),
            progress,
        })?;
        *self = Self { changes: [Change::Everything].into(), now: self.now, ..revised };
        Ok(())
    }
}
