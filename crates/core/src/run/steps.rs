//! A step's way from pending to its calls. Readiness is decided here and nowhere else.

use std::collections::BTreeSet;

use super::machine::Change;
use super::{Call, CallState, Effect, Planned, Refusal, Resolution, Run, SkipCause, StepState};

pub(super) fn tally(counter: &mut usize, counts: bool, adding: bool) {
    match (counts, adding) {
        (true, true) => *counter += 1,
        (true, false) => *counter -= 1,
        (false, _) => {}
    }
}

impl Run {
    /// The one place where a step's state is written.
    pub(super) fn set_step(&mut self, at: usize, state: StepState) {
        let ends = state.has_ended() && !self.state.progress[at].state.has_ended();
        self.count_step(at, false);
        self.state.progress[at].state = state;
        self.count_step(at, true);
        self.changes.insert(Change::Step(at));
        if !ends {
            return;
        }
        for element in self.reopened_calls(at, true) {
            let error = "the retry did not come to this call".to_owned();
            let error = self.call((at, element)).last_error.clone().unwrap_or(error);
            self.set_call((at, element), CallState::Failed { error });
        }
        for nth in 0..self.views.links[at].dependents.len() {
            let dependent = self.views.links[at].dependents[nth];
            self.views.links[dependent].blockers -= 1;
            if self.views.links[dependent].blockers == 0 && self.state.progress[dependent].state == StepState::Pending {
                self.views.unblocked.insert(dependent);
            }
        }
    }

    /// Adds the step's present state to the views, or takes it out.
    pub(super) fn count_step(&mut self, at: usize, adding: bool) {
        let (state, views) = (&self.state.progress[at].state, &mut self.views);
        tally(&mut views.open_steps, !state.has_ended(), adding);
        tally(&mut views.busy, *state == StepState::Resolving, adding);
        let nears_consent = self.state.specs[at].may_ask || views.links[at].precedes_consent;
        tally(&mut views.nearing_consent, *state == StepState::Resolving && nears_consent, adding);
        tally(
            &mut views.fatal_failures,
            matches!(state, StepState::Failed { .. }) && !self.state.specs[at].optional,
            adding,
        );
        if *state == StepState::Resolving {
            let entry = (self.state.specs[at].priority, at);
            if adding {
                views.resolving.insert(entry)
            } else {
                views.resolving.remove(&entry)
            };
        }
        if !adding {
            views.unblocked.remove(&at);
            views.ready.remove(&at);
            views.gathering.remove(&at);
        } else if matches!(state, StepState::Gathering(_)) {
            views.gathering.insert(at);
        } else if *state == StepState::Pending && views.links[at].blockers == 0 {
            views.unblocked.insert(at);
        }
    }

    /// A step is skipped only once all before it have ended, so that what comes `after` it keeps its order too.
    pub(super) fn sort_unblocked(&mut self) {
        while let Some(at) = self.views.unblocked.pop_first() {
            let cause_of = |need: &usize| match &self.state.progress[*need].state {
                StepState::Failed { .. } => Some(SkipCause::Failed(self.state.specs[*need].id.clone())),
                StepState::Skipped(SkipCause::Condition | SkipCause::LeftOut) => {
                    Some(SkipCause::Skipped(self.state.specs[*need].id.clone()))
                }
                StepState::Skipped(root) => Some(root.clone()),
                _ => None,
            };
            let has_failed = |earlier: &usize| matches!(self.state.progress[*earlier].state, StepState::Failed { .. });
            let failed = self.state.specs[at].unless_failed.iter().filter_map(|id| self.position(id)).find(has_failed);
            match self.views.links[at]
                .needs
                .iter()
                .chain(&failed)
                .find_map(cause_of)
                .or_else(|| self.failure_behind(at))
            {
                Some(cause) => self.set_step(at, StepState::Skipped(cause)),
                None => drop(self.views.ready.insert(at)),
            }
        }
    }

    /// A step that a retry has kept does not vouch for one before it that has run again and failed.
    fn failure_behind(&self, at: usize) -> Option<SkipCause> {
        let failed = |earlier: &usize| match &self.state.progress[*earlier].state {
            StepState::Failed { .. } => Some(SkipCause::Failed(self.state.specs[*earlier].id.clone())),
            StepState::Skipped(root @ SkipCause::Failed(_)) => Some(root.clone()),
            _ => None,
        };
        self.views.links[at].far_needs.iter().find_map(failed)
    }

    pub(super) fn resolve_ready(&mut self) {
        while let Some(at) = self.views.ready.pop_first() {
            self.set_step(at, StepState::Resolving);
            self.effects.push(Effect::Resolve { step: self.state.specs[at].id.clone() });
        }
    }

    pub(super) fn find_step(&self, step: &str) -> Result<usize, Refusal> {
        self.position(step).ok_or_else(|| Refusal(format!("the run has no step `{step}`")))
    }

    pub(super) fn unexpected(&self, at: usize, wanted: &str) -> Refusal {
        Refusal(format!(
            "the step `{}` does not wait for {wanted}: it is {}",
            self.state.specs[at].id,
            self.state.progress[at].status()
        ))
    }

    pub(super) fn resolved(&mut self, step: &str, resolution: &Resolution) -> Result<(), Refusal> {
        let at = self.find_step(step)?;
        if self.state.progress[at].state != StepState::Resolving {
            return Err(self.unexpected(at, "its values"));
        }
        match *resolution {
            Resolution::Ready { elements, .. }
                if ![0, elements.unwrap_or(1)].contains(&self.state.progress[at].calls.len()) =>
            {
                let error = "its list is no longer the one that its calls were made for".to_owned();
                self.set_step(at, StepState::Failed { error });
            }
            Resolution::Ready { elements, consent, ref left_out } => {
                // No one is asked about the calls that a retry keeps.
                let left_out: BTreeSet<usize> =
                    left_out.iter().copied().chain(self.reopened_calls(at, false)).collect();
                let is_any_made = elements.unwrap_or(1) != left_out.len();
                let planned = Planned { elements, left_out: left_out.into_iter().collect() };
                if consent && is_any_made {
                    self.need_consent(at, planned);
                } else {
                    self.begin_calls(at, &planned);
                }
            }
            Resolution::Skip => self.set_step(at, StepState::Skipped(SkipCause::Condition)),
            Resolution::Unanswered => self.set_step(at, StepState::NeedsAnswer),
            Resolution::Failed { ref error } => self.set_step(at, StepState::Failed { error: error.clone() }),
        }
        Ok(())
    }

    /// An answer may come before the step is reached, and then changes nothing here.
    pub(super) fn answered(&mut self, step: &str) -> Result<(), Refusal> {
        let at = self.find_step(step)?;
        match self.state.progress[at].state {
            StepState::Pending => {}
            StepState::NeedsAnswer | StepState::Resolving => self.set_step(at, StepState::Pending),
            _ => return Err(self.unexpected(at, "an answer")),
        }
        Ok(())
    }

    /// Calls that the step has from before a retry stay as they are, unless they were reopened.
    pub(super) fn begin_calls(&mut self, at: usize, planned: &Planned) {
        let state = if self.state.specs[at].outside { CallState::Outside } else { CallState::Queued };
        let mut calls = self.state.progress[at].calls.clone();
        calls.resize(planned.elements.unwrap_or(1), Call { state: CallState::Reopened, ..Call::default() });
        let left_out: BTreeSet<&usize> = planned.left_out.iter().collect();
        for (element, call) in calls.iter_mut().enumerate().filter(|(_, call)| call.state == CallState::Reopened) {
            call.state = if left_out.contains(&element) { CallState::LeftOut } else { state.clone() };
        }
        let is_left_out = !calls.is_empty() && calls.iter().all(|call| call.state == CallState::LeftOut);
        self.give_calls(at, planned.elements.is_some(), calls);
        match self.views.links[at].open_calls {
            _ if is_left_out => self.set_step(at, StepState::Skipped(SkipCause::LeftOut)),
            0 => self.close_step(at),
            _ => self.set_step(at, StepState::Calling),
        }
    }

    pub(super) fn give_calls(&mut self, at: usize, each: bool, calls: Vec<Call>) {
        (0..self.state.progress[at].calls.len()).for_each(|element| self.count_call((at, element), false));
        (self.state.progress[at].each, self.state.progress[at].calls) = (each, calls);
        self.changes.insert(Change::Step(at));
        for element in 0..self.state.progress[at].calls.len() {
            self.count_call((at, element), true);
            self.changes.insert(Change::Call(at, element));
        }
    }

    /// Ends a step whose calls have all ended.
    pub(super) fn close_step(&mut self, at: usize) {
        let progress = &self.state.progress[at];
        let mut failures = progress.calls.iter().enumerate().filter_map(|(element, call)| match &call.state {
            CallState::Failed { error } => Some((element, error)),
            _ => None,
        });
        let state = match failures.next() {
            None => StepState::Succeeded,
            Some((_, error)) if !progress.each => StepState::Failed { error: error.clone() },
            Some((element, error)) => {
                let (failed, all) = (failures.count() + 1, progress.calls.len());
                StepState::Failed { error: format!("{failed} of {all} elements failed; element {element}: {error}") }
            }
        };
        self.set_step(at, state);
    }
}
