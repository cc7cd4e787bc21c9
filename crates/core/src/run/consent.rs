//! When a person is asked about real values, and what follows from the reply.

use super::{Effect, Planned, Refusal, Run, StepState};

impl Run {
    pub(super) fn need_consent(&mut self, at: usize, planned: Planned) {
        let is_expected = self.state.specs[at].may_ask;
        self.set_step(at, StepState::Gathering(planned));
        if !is_expected {
            self.ask(&[at]);
        }
    }

    /// One request covers all that is ready, so it waits for the work that would make more steps ready.
    pub(super) fn ask_when_gathered(&mut self) {
        if self.views.nearing_consent == 0 && !self.views.gathering.is_empty() {
            self.ask(&Vec::from_iter(self.views.gathering.iter().copied()));
        }
    }

    /// Only the driver that worked out a step's values can show them, so the next one starts afresh.
    pub(super) fn stop_gathering(&mut self) {
        while let Some(at) = self.views.gathering.first() {
            self.set_step(*at, StepState::Pending);
        }
    }

    fn ask(&mut self, steps: &[usize]) {
        for at in steps {
            if let StepState::Gathering(planned) = &self.state.progress[*at].state {
                self.set_step(*at, StepState::NeedsConsent(planned.clone()));
            }
        }
        self.effects
            .push(Effect::AskConsent { steps: steps.iter().map(|at| self.state.specs[*at].id.clone()).collect() });
    }

    fn asking(&self, step: &str) -> Result<(usize, Planned), Refusal> {
        let at = self.find_step(step)?;
        match &self.state.progress[at].state {
            StepState::NeedsConsent(planned) => Ok((at, planned.clone())),
            _ => Err(self.unexpected(at, "consent")),
        }
    }

    pub(super) fn consent_given(&mut self, step: &str, left_out: &[usize]) -> Result<(), Refusal> {
        let (at, mut planned) = self.asking(step)?;
        if let Some(element) = left_out.iter().find(|element| **element >= planned.elements.unwrap_or(1)) {
            return Err(Refusal(format!("the step `{step}` has no call {element}")));
        }
        planned.left_out.extend(left_out);
        self.begin_calls(at, &planned);
        Ok(())
    }

    pub(super) fn consent_refused(&mut self, step: &str, cause: &str) -> Result<(), Refusal> {
        let (at, _) = self.asking(step)?;
        self.set_step(at, StepState::Failed { error: format!("{cause}, so the tool was not called") });
        Ok(())
    }
}
