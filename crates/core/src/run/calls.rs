//! A call's way from its queue to its end: limits, retries and doubt.

use std::cmp::Reverse;

use super::machine::{Change, Slot};
use super::steps::tally;
use super::{Call, CallId, CallState, Effect, Hold, Millis, Outcome, Refusal, Run, Settlement, StepState};

const FIRST_BACK_OFF: Millis = 250;
const LONGEST_BACK_OFF: Millis = 30_000;

impl Run {
    pub(super) fn call(&self, (at, element): Slot) -> &Call {
        &self.state.progress[at].calls[element]
    }

    pub(super) fn call_mut(&mut self, (at, element): Slot) -> &mut Call {
        self.changes.insert(Change::Call(at, element));
        &mut self.state.progress[at].calls[element]
    }

    pub(super) fn call_id(&self, (at, element): Slot) -> CallId {
        CallId { step: self.state.specs[at].id.clone(), element }
    }

    pub(super) fn slots(&self, chosen: impl Fn(&CallState) -> bool) -> Vec<Slot> {
        let steps = self.state.progress.iter().enumerate();
        let all = steps.flat_map(|(at, progress)| (0..progress.calls.len()).map(move |element| (at, element)));
        all.filter(|slot| chosen(&self.call(*slot).state)).collect()
    }

    /// The one place where a call's state is written.
    pub(super) fn set_call(&mut self, slot: Slot, state: CallState) {
        let now = self.now;
        self.count_call(slot, false);
        let call = self.call_mut(slot);
        // The time that a person takes to settle a call is not the call's.
        let waits = |state: &CallState| matches!(state, CallState::InDoubt { .. } | CallState::Held(_));
        let stopped_at = call.ended_at.filter(|_| waits(&call.state)).unwrap_or(now);
        call.ended_at = (state.has_ended() || waits(&state)).then_some(stopped_at);
        call.state = state;
        self.count_call(slot, true);
        if self.views.links[slot.0].open_calls == 0 && self.state.progress[slot.0].state == StepState::Calling {
            self.close_step(slot.0);
        }
    }

    /// Adds the call's present state to the views, or takes it out.
    pub(super) fn count_call(&mut self, slot: Slot, adding: bool) {
        let (spec, state, views) =
            (&self.state.specs[slot.0], &self.state.progress[slot.0].calls[slot.1].state, &mut self.views);
        let queue = views.queues.entry(spec.queue.clone()).or_default();
        tally(&mut views.links[slot.0].open_calls, !state.has_ended(), adding);
        tally(&mut views.busy, state.is_busy(), adding);
        tally(&mut views.nearing_consent, state.is_busy() && views.links[slot.0].precedes_consent, adding);
        tally(&mut views.obstacles, matches!(state, CallState::Held(Hold::Obstacle(_))), adding);
        tally(&mut views.running, *state == CallState::Running, adding);
        tally(&mut queue.running, *state == CallState::Running, adding);
        let place = (Reverse(spec.priority), slot);
        match state {
            CallState::Queued | CallState::Detached if adding => queue.waiting.insert(place),
            CallState::Queued | CallState::Detached => queue.waiting.remove(&place),
            CallState::BackingOff { until, .. } if adding => views.timers.insert((*until, slot)),
            CallState::BackingOff { until, .. } => views.timers.remove(&(*until, slot)),
            _ => false,
        };
    }

    pub(super) fn start_calls(&mut self) {
        while self.views.running < self.state.limits.jobs {
            let limits = &self.state.limits.queues;
            let with_room = self
                .views
                .queues
                .iter()
                .filter(|(name, queue)| limits.get(*name).is_none_or(|most| queue.running < *most));
            let next = with_room.filter_map(|(_, queue)| queue.waiting.first()).min();
            // A more urgent step that is about to be ready must not lose its place.
            let is_in_turn = |(Reverse(priority), _): &&(Reverse<i64>, Slot)| {
                self.views.resolving.last().is_none_or(|(most, _)| most <= priority)
            };
            let Some(&(_, slot)) = next.filter(is_in_turn) else { break };
            let (id, timeout_ms, now) = (self.call_id(slot), self.state.specs[slot.0].timeout_ms, self.now);
            let call = self.call_mut(slot);
            let effect = match (&call.state, &call.handle) {
                (CallState::Detached, Some(handle)) => {
                    Effect::LookUp { call: id, attempt: call.attempt, handle: handle.clone(), timeout_ms }
                }
                _ => {
                    call.attempt += 1;
                    call.handle = None;
                    call.started_at = Some(now);
                    Effect::Call { call: id, attempt: call.attempt, timeout_ms }
                }
            };
            self.set_call(slot, CallState::Running);
            self.effects.push(effect);
        }
    }

    pub(super) fn end_back_offs(&mut self) {
        while let Some(&(_, slot)) = self.views.timers.first().filter(|(until, _)| *until <= self.now) {
            self.set_call(slot, self.ready_state(slot));
        }
    }

    /// No tool is called for work that is done outside, except to act on a person's answer.
    pub(super) fn ready_state(&self, slot: Slot) -> CallState {
        let is_outside = self.state.specs[slot.0].outside && self.call(slot).answer.is_none();
        if is_outside { CallState::Outside } else { CallState::Queued }
    }

    pub(super) fn find_call(&self, id: &CallId) -> Result<Slot, Refusal> {
        let at = self.find_step(&id.step)?;
        let exists = id.element < self.state.progress[at].calls.len();
        exists
            .then_some((at, id.element))
            .ok_or_else(|| Refusal(format!("the step `{}` has no call {}", id.step, id.element)))
    }

    fn find_attempt(&self, id: &CallId, attempt: u32) -> Result<Slot, Refusal> {
        let slot = self.find_call(id)?;
        let is_current = self.call(slot).state == CallState::Running && self.call(slot).attempt == attempt;
        is_current.then_some(slot).ok_or_else(|| Refusal(format!("attempt {attempt} of `{}` is not running", id.step)))
    }

    pub(super) fn handle_stored(&mut self, id: &CallId, attempt: u32, handle: &str) -> Result<(), Refusal> {
        let slot = self.find_attempt(id, attempt)?;
        self.call_mut(slot).handle = Some(handle.to_owned());
        Ok(())
    }

    pub(super) fn call_ended(&mut self, id: &CallId, attempt: u32, outcome: &Outcome) -> Result<(), Refusal> {
        let slot = self.find_attempt(id, attempt)?;
        if matches!(outcome, Outcome::Failed { .. } | Outcome::Held(Hold::Question(_))) {
            self.call_mut(slot).answer = None;
        }
        let next = match outcome {
            Outcome::Succeeded { output } => CallState::Succeeded { output: output.clone() },
            Outcome::NotStarted => CallState::Queued,
            Outcome::Lost => self.abandoned(slot, "its worker was lost while the call was in flight"),
            Outcome::Held(hold) => CallState::Held(hold.clone()),
            Outcome::Unknown { reason } if !self.state.specs[slot.0].repeatable => {
                CallState::InDoubt { reason: reason.clone() }
            }
            // A person has sent back work that was done outside, so it is there to be taken again.
            Outcome::Failed { .. } if self.state.specs[slot.0].outside => CallState::Outside,
            Outcome::Unknown { reason: error } | Outcome::Failed { error } => self.retry_or_fail(slot, error.clone()),
        };
        self.set_call(slot, next);
        Ok(())
    }

    /// What becomes of a running call that no one follows any more.
    pub(super) fn abandoned(&self, slot: Slot, reason: &str) -> CallState {
        if self.call(slot).handle.is_some() {
            CallState::Detached
        } else if self.state.specs[slot.0].repeatable || self.state.specs[slot.0].stores_handle {
            CallState::Queued
        } else {
            CallState::InDoubt { reason: reason.to_owned() }
        }
    }

    fn retry_or_fail(&mut self, slot: Slot, error: String) -> CallState {
        let failures = self.call(slot).failures;
        self.call_mut(slot).failures += 1;
        if failures >= self.state.specs[slot.0].retries {
            return CallState::Failed { error };
        }
        let until = self.now + (FIRST_BACK_OFF << failures.min(16)).min(LONGEST_BACK_OFF);
        self.effects.push(Effect::Wake { at: until });
        self.call_mut(slot).last_error = Some(error.clone());
        CallState::BackingOff { until, error }
    }

    pub(super) fn settled(&mut self, id: &CallId, settlement: &Settlement) -> Result<(), Refusal> {
        let slot = self.find_call(id)?;
        let next = match (&self.call(slot).state, settlement) {
            (CallState::InDoubt { .. }, Settlement::Retry) => CallState::Queued,
            (CallState::InDoubt { .. } | CallState::Outside, Settlement::Done { output }) => {
                CallState::Succeeded { output: output.clone() }
            }
            (CallState::Outside, Settlement::Ask { question }) => CallState::Held(Hold::Question(question.clone())),
            (CallState::Held(_), Settlement::Answer { answer }) => {
                self.call_mut(slot).answer = Some(answer.clone());
                CallState::Queued
            }
            (CallState::InDoubt { .. } | CallState::Outside | CallState::Held(_), Settlement::Failed { error }) => {
                CallState::Failed { error: error.clone() }
            }
            (state, _) => {
                return Err(Refusal(format!("the step `{}` is not in doubt: it is {}", id.step, state.status())));
            }
        };
        self.set_call(slot, next);
        Ok(())
    }
}
