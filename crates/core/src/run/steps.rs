//! A step's way from pending to its calls. Readiness is decided here and nowhere else.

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
            match self.views.links[at].needs.iter().chain(&failed).find_map(cause_of) {
                Some(cause) => self.set_step(at, StepState::Skipped(cause)),
                None => drop(self.views.ready.insert(at)),
            }
        }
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
            Resolution::Ready { elements, consent, ref left_out } => {
                let planned = Planned { elements, left_out: left_out.clone() };
                if consent && elements != Some(left_out.len()) {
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

    pub(super) fn begin_calls(&mut self, at: usize, planned: &Planned) {
        let state = if self.state.specs[at].outside { CallState::Outside } else { CallState::Queued };
        let count = planned.elements.unwrap_or(1);
        let mut calls = vec![Call { state, ..Call::default() }; count];
        for element in planned.left_out.iter().filter(|element| **element < count) {
            calls[*element].state = CallState::LeftOut;
        }
        let next = if count == 0 {
            StepState::Succeeded
        } else if calls.iter().all(|call| call.state == CallState::LeftOut) {
            StepState::Skipped(SkipCause::LeftOut)
        } else {
            StepState::Calling
        };
        self.state.progress[at].each = planned.elements.is_some();
        self.state.progress[at].calls = calls;
        self.set_step(at, next);
        for element in 0..count {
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
