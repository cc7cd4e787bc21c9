//! The machine's views of its state, and the events that concern the run as a whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{
    Call, CallState, Effect, Event, Hold, Limits, Millis, Phase, Progress, Refusal, RunStatus, Settlement, SkipCause,
    Snapshot, StepSpec, StepState,
};

/// A step's position, and an element's.
pub(super) type Slot = (usize, usize);

/// A part of the state that a driver has yet to store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// A revision has changed the list of steps, and every position with it.
    Everything,
    Step(usize),
    Call(usize, usize),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    pub running: usize,
    pub waiting: BTreeSet<(Reverse<i64>, Slot)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    pub needs: Vec<usize>,
    /// What its needs that have succeeded need in turn, where that has not succeeded.
    pub far_needs: BTreeSet<usize>,
    pub dependents: Vec<usize>,
    /// The steps before this one that have not ended.
    pub blockers: usize,
    pub open_calls: usize,
    /// A step that may ask for consent waits for this one, directly or through others.
    pub precedes_consent: bool,
}

/// Derived from the snapshot, and kept up by `set_step` and `set_call` alone.
#[derive(Clone, Debug, Default)]
pub(super) struct Views {
    pub positions: HashMap<String, usize>,
    pub links: Vec<Links>,
    /// Pending steps with no blockers, not yet looked at.
    pub unblocked: BTreeSet<usize>,
    /// Those of them whose needs succeeded, waiting for a driver.
    pub ready: BTreeSet<usize>,
    /// The steps whose values are being worked out, each with its priority.
    pub resolving: BTreeSet<(i64, usize)>,
    pub queues: BTreeMap<String, Queue>,
    pub timers: BTreeSet<(Millis, Slot)>,
    pub running: usize,
    pub open_steps: usize,
    pub fatal_failures: usize,
    /// Steps and calls that move on without a person.
    pub busy: usize,
    /// Those of them after which a step may come to need consent.
    pub nearing_consent: usize,
    /// The steps that need consent, and have not asked yet.
    pub gathering: BTreeSet<usize>,
    /// Calls that are tried again when the run is resumed.
    pub obstacles: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Snapshot", into = "Snapshot")]
pub struct Run {
    pub(super) state: Snapshot,
    pub(super) views: Views,
    pub(super) changes: BTreeSet<Change>,
    pub(super) effects: Vec<Effect>,
    pub(super) now: Millis,
}

impl From<Run> for Snapshot {
    fn from(run: Run) -> Self {
        run.state
    }
}

impl TryFrom<Snapshot> for Run {
    type Error = Refusal;

    fn try_from(state: Snapshot) -> Result<Self, Refusal> {
        let positions: HashMap<String, usize> =
            state.specs.iter().enumerate().map(|(at, spec)| (spec.id.clone(), at)).collect();
        if positions.len() != state.specs.len() || state.progress.len() != state.specs.len() {
            return Err(Refusal("the run's steps do not match their states".to_owned()));
        }
        let mut links = vec![Links::default(); state.specs.len()];
        // A retry may run a step again and keep one after it. What follows that one must wait all the same.
        let mut awaited: Vec<BTreeSet<usize>> = vec![BTreeSet::new(); state.specs.len()];
        for (at, spec) in state.specs.iter().enumerate() {
            let mut hidden = BTreeSet::<usize>::new();
            for (nth, id) in spec.needs.iter().chain(&spec.after).enumerate() {
                // Steps come in a runnable order, which also rules out cycles.
                let earlier = positions.get(id).copied().filter(|earlier| *earlier < at);
                let earlier = earlier
                    .ok_or_else(|| Refusal(format!("`{}` waits for `{id}`, which is no earlier step", spec.id)))?;
                links[earlier].dependents.push(at);
                links[at].blockers += usize::from(!state.progress[earlier].state.has_ended());
                links[at].needs.extend((nth < spec.needs.len()).then_some(earlier));
                hidden.extend(&awaited[earlier]);
                if state.progress[at].state.has_ended() && !state.progress[earlier].state.has_ended() {
                    awaited[at].insert(earlier);
                }
            }
            let has_succeeded = |step: &&usize| state.progress[**step].state == StepState::Succeeded;
            let behind = links[at].needs.iter().filter(has_succeeded).map(|need| &links[*need]);
            let behind = behind.flat_map(|need| need.needs.iter().chain(&need.far_needs));
            links[at].far_needs = behind.filter(|step| !has_succeeded(step)).copied().collect();
            for earlier in &hidden {
                links[*earlier].dependents.push(at);
                links[at].blockers += 1;
            }
            if state.progress[at].state.has_ended() {
                awaited[at].extend(hidden);
            }
        }
        for at in (0..links.len()).rev() {
            let leads_there = |later: &usize| state.specs[*later].may_ask || links[*later].precedes_consent;
            links[at].precedes_consent = links[at].dependents.iter().any(leads_there);
        }
        let views = Views { positions, links, ..Views::default() };
        let mut run = Self { state, views, changes: BTreeSet::new(), effects: Vec::new(), now: 0 };
        for at in 0..run.state.specs.len() {
            run.count_step(at, true);
            (0..run.state.progress[at].calls.len()).for_each(|element| run.count_call((at, element), true));
        }
        Ok(run)
    }
}

impl Run {
    /// A run that awaits approval. `specs` must be in a runnable order.
    pub fn new(specs: Vec<StepSpec>, limits: Limits) -> Result<Self, Refusal> {
        let progress = vec![Progress::default(); specs.len()];
        Snapshot { phase: Phase::Unapproved, limits, specs, progress }.try_into()
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.state
    }

    pub fn position(&self, step: &str) -> Option<usize> {
        self.views.positions.get(step).copied()
    }

    pub fn progress(&self, step: &str) -> Option<&Progress> {
        Some(&self.state.progress[self.position(step)?])
    }

    pub fn status(&self) -> RunStatus {
        match self.state.phase {
            Phase::Unapproved | Phase::RetryAsked { .. } => RunStatus::AwaitingApproval,
            Phase::Rejected => RunStatus::Rejected,
            Phase::Cancelled => RunStatus::Cancelled,
            _ if self.views.open_steps == 0 && self.views.fatal_failures == 0 => RunStatus::Succeeded,
            _ if self.views.open_steps == 0 => RunStatus::Failed,
            Phase::Driven if self.views.busy > 0 => RunStatus::Running,
            Phase::Paused if self.views.running > 0 => RunStatus::Running,
            Phase::Driven | Phase::Paused => RunStatus::Waiting,
        }
    }

    /// How many calls of the step at this position have not ended.
    pub fn open_calls(&self, at: usize) -> usize {
        self.views.links[at].open_calls
    }

    /// Whether a driver would find something to do.
    pub fn has_work(&self) -> bool {
        matches!(self.state.phase, Phase::Paused | Phase::Driven)
            && self.views.busy + self.views.obstacles + self.views.ready.len() + self.views.unblocked.len() > 0
    }

    /// What has changed since the last call, so that storing a step costs the same in a plan of any size.
    pub fn take_changes(&mut self) -> BTreeSet<Change> {
        std::mem::take(&mut self.changes)
    }

    pub fn apply(&mut self, now: Millis, event: &Event) -> Result<Vec<Effect>, Refusal> {
        // Only a revision or a retry can take up a run again.
        let status = self.status();
        let reopens = status == RunStatus::Failed && matches!(event, Event::Revised { .. })
            || matches!(event, Event::RetryAsked { .. });
        // Cancelling leaves calls in doubt, and a person may still say what came of them.
        let only_records = status == RunStatus::Cancelled
            && matches!(event, Event::Settled { settlement: Settlement::Done { .. } | Settlement::Failed { .. }, .. });
        if status.has_ended() && !reopens && !only_records {
            return Err(Refusal(format!("the run has already ended: it {}", ending(status))));
        }
        self.now = now;
        match (event, self.state.phase) {
            (Event::RetryAsked { records }, _) => self.ask_retry(records)?,
            (Event::Retried(retry), Phase::RetryAsked { .. }) => self.retry(retry)?,
            (Event::Rejected | Event::Cancelled, Phase::RetryAsked { was_cancelled }) => {
                self.state.phase = if was_cancelled { Phase::Cancelled } else { Phase::Paused }
            }
            (_, Phase::RetryAsked { .. }) => return Err(Refusal("a retry of the run awaits approval".to_owned())),
            (Event::Retried(_), _) => return Err(Refusal("no retry of the run awaits approval".to_owned())),
            (Event::Approved, Phase::Unapproved) => self.state.phase = Phase::Paused,
            (Event::Rejected, Phase::Unapproved) => self.stop(Phase::Rejected, SkipCause::Rejected),
            (Event::Approved | Event::Rejected, _) => {
                return Err(Refusal("the plan has already been approved".to_owned()));
            }
            (Event::Cancelled, _) => self.stop(Phase::Cancelled, SkipCause::Cancelled),
            (Event::ApprovalVoided { no_longer_repeatable }, Phase::Paused) if self.views.running == 0 => {
                self.void_approval(no_longer_repeatable)
            }
            (Event::Resumed { limits }, Phase::Paused) => self.resume(limits),
            (Event::Paused, Phase::Driven) => self.state.phase = Phase::Paused,
            (Event::Interrupted, Phase::Driven | Phase::Paused) => self.interrupt(),
            (Event::ApprovalVoided { .. } | Event::Resumed { .. } | Event::Paused | Event::Interrupted, _) => {
                return Err(Refusal(format!("the run is {status}")));
            }
            (Event::Tick, _) => self.end_back_offs(),
            (Event::Resolved { step, resolution }, _) => self.resolved(step, resolution)?,
            (Event::Kept { step, elements, calls }, _) => self.keep(step, *elements, calls)?,
            (Event::Answered { step }, _) => self.answered(step)?,
            (Event::ConsentDecided { step, granted: true }, _) => self.consent_given(step, &[])?,
            (Event::ConsentLimited { step, left_out }, _) => self.consent_given(step, left_out)?,
            (Event::ConsentDecided { step, .. }, _) => self.consent_refused(step, "consent was refused")?,
            (Event::ConsentExpired { step }, _) => self.consent_refused(step, "no one gave consent in time")?,
            (Event::HandleStored { call, attempt, handle }, _) => self.handle_stored(call, *attempt, handle)?,
            (Event::CallEnded { call, attempt, outcome }, _) => self.call_ended(call, *attempt, outcome)?,
            (Event::Settled { call, settlement }, _) => self.settled(call, settlement)?,
            (Event::Revised { specs, replaced }, _) => self.revise(specs, replaced)?,
        }
        if self.state.phase != Phase::Driven {
            self.stop_gathering();
        }
        if matches!(self.state.phase, Phase::Paused | Phase::Driven) {
            self.sort_unblocked();
        }
        if self.state.phase == Phase::Driven {
            self.resolve_ready();
            self.start_calls();
            self.ask_when_gathered();
        }
        Ok(std::mem::take(&mut self.effects))
    }

    fn resume(&mut self, limits: &Limits) {
        self.state.phase = Phase::Driven;
        self.state.limits = limits.clone();
        // A newer approval may have given a tool the work that was to be done outside.
        for slot in self.slots(|state| matches!(state, CallState::Held(Hold::Obstacle(_)) | CallState::Outside)) {
            let next = self.ready_state(slot);
            if self.call(slot).state != next {
                self.set_call(slot, next);
            }
        }
        self.end_back_offs();
        self.effects.extend(self.views.timers.iter().map(|(at, _)| Effect::Wake { at: *at }));
    }

    fn interrupt(&mut self) {
        self.state.phase = Phase::Paused;
        self.reset_steps(|state| *state == StepState::Resolving);
        for slot in self.slots(|state| *state == CallState::Running) {
            self.set_call(slot, self.abandoned(slot, "Planwright stopped while the call was in flight"));
        }
    }

    /// Values that were judged under the old approval are judged again under the next one.
    fn void_approval(&mut self, no_longer_repeatable: &[String]) {
        for slot in self.slots(|state| matches!(state, CallState::Queued | CallState::BackingOff { .. })) {
            if self.call(slot).attempt > 0 && no_longer_repeatable.contains(&self.state.specs[slot.0].id) {
                self.set_call(
                    slot,
                    CallState::InDoubt { reason: "the tool is no longer known to be safe to repeat".to_owned() },
                );
            }
        }
        self.state.phase = Phase::Unapproved;
        self.reset_steps(|state| matches!(state, StepState::Resolving | StepState::NeedsConsent(_)));
    }

    fn reset_steps(&mut self, chosen: impl Fn(&StepState) -> bool) {
        for at in 0..self.state.specs.len() {
            if chosen(&self.state.progress[at].state) {
                self.set_step(at, StepState::Pending);
            }
        }
    }

    fn stop(&mut self, phase: Phase, cause: SkipCause) {
        self.state.phase = phase;
        for at in 0..self.state.specs.len() {
            let progress = &self.state.progress[at];
            let is_untried =
                |call: &Call| call.attempt == 0 && (!call.state.has_ended() || call.state == CallState::LeftOut);
            if !progress.state.has_ended()
                && (progress.state != StepState::Calling || progress.calls.iter().all(is_untried))
            {
                self.set_step(at, StepState::Skipped(cause.clone()));
            }
        }
        for slot in self.slots(|state| !state.has_ended() && !matches!(state, CallState::InDoubt { .. })) {
            let in_flight = matches!(self.call(slot).state, CallState::Running | CallState::Detached);
            if in_flight {
                self.effects.push(Effect::Abort { call: self.call_id(slot) });
            }
            let next = if in_flight && !self.state.specs[slot.0].repeatable {
                CallState::InDoubt { reason: format!("{cause} while the call was in flight") }
            } else {
                CallState::Failed { error: cause.to_string() }
            };
            self.set_call(slot, next);
        }
    }
}

fn ending(status: RunStatus) -> String {
    match status {
        RunStatus::Rejected | RunStatus::Cancelled => format!("was {status}"),
        _ => status.to_string(),
    }
}
