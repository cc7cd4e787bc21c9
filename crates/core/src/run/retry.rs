//! Taking up a run that has ended. [`crate::retry`] chooses what runs again.

use super::event::Retry;
use super::machine::Change;
use super::{Call, CallId, CallState, Phase, Progress, Refusal, Run, Snapshot, StepSpec, StepState};

impl Run {
    /// Whether the run has ended, or had ended before a retry that is not approved yet.
    pub fn can_be_retried(&self) -> bool {
        matches!(self.state.phase, Phase::RetryAsked { .. })
            || self.status().has_ended() && self.state.phase != Phase::Rejected
    }

    pub(super) fn ask_retry(&mut self, records: &[(CallId, i64)]) -> Result<(), Refusal> {
        if !self.can_be_retried() {
            return Err(Refusal(format!("the run is {}", self.status())));
        }
        let slots: Vec<_> = records.iter().map(|(call, _)| self.find_call(call)).collect::<Result<_, _>>()?;
        for (slot, (_, record)) in slots.into_iter().zip(records) {
            self.call_mut(slot).record = Some(*record);
        }
        if !matches!(self.state.phase, Phase::RetryAsked { .. }) {
            self.state.phase = Phase::RetryAsked { was_cancelled: self.state.phase == Phase::Cancelled };
        }
        Ok(())
    }

    pub(super) fn retry(&mut self, Retry { specs, restarted, reopened }: &Retry) -> Result<(), Refusal> {
        let progress_of = |spec: &StepSpec| {
            let mut progress =
                self.progress(&spec.id).filter(|_| !restarted.contains(&spec.id)).cloned().unwrap_or_default();
            let Some(elements) = reopened.get(&spec.id) else { return Ok(progress) };
            for element in elements {
                let Some(call @ Call { state: CallState::Failed { .. }, .. }) = progress.calls.get_mut(*element) else {
                    return Err(Refusal(format!("call {element} of `{}` has not failed", spec.id)));
                };
                let last_error = if let CallState::Failed { error } = &call.state { Some(error.clone()) } else { None };
                *call = Call { state: CallState::Reopened, attempt: call.attempt, last_error, ..Call::default() };
            }
            Ok(Progress { state: StepState::Pending, ..progress })
        };
        let progress = specs.iter().map(progress_of).collect::<Result<_, _>>()?;
        let limits = self.state.limits.clone();
        let retried = Self::try_from(Snapshot { phase: Phase::Paused, limits, specs: specs.clone(), progress })?;
        *self = Self { changes: [Change::Everything].into(), now: self.now, ..retried };
        Ok(())
    }

    pub(super) fn keep(&mut self, step: &str, elements: Option<usize>, kept: &[(usize, Call)]) -> Result<(), Refusal> {
        let (at, count) = (self.find_step(step)?, elements.unwrap_or(1));
        let progress = &self.state.progress[at];
        let fits = kept.iter().all(|(element, call)| *element < count && call.state.has_ended());
        if progress.state != StepState::Resolving || !progress.calls.is_empty() || !fits {
            return Err(self.unexpected(at, "earlier calls"));
        }
        let mut calls = vec![Call { state: CallState::Reopened, ..Call::default() }; count];
        kept.iter().for_each(|(element, call)| calls[*element] = call.clone());
        self.give_calls(at, elements.is_some(), calls);
        Ok(())
    }

    /// The positions of the step's calls that a retry makes, or with `false` of those that it does not.
    pub(super) fn reopened_calls(&self, at: usize, are_reopened: bool) -> Vec<usize> {
        let calls = &self.state.progress[at].calls;
        (0..calls.len()).filter(|element| (calls[*element].state == CallState::Reopened) == are_reopened).collect()
    }
}
