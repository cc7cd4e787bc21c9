//! A machine together with its record in the store. It is used only inside a transaction, under the run's lock.

use planwright_core::run::{CallState, Change, Effect, Event, Phase, Run, RunStatus};
use planwright_tools::system::{SteadyClock, now};

use crate::driver::RunError;
use crate::store::event_log::{Item, StepChange};
use crate::store::{Result, RunKey, Store};

pub(super) struct Recorder {
    pub run: RunKey,
    pub machine: Run,
    /// The time that the machine is told. It is set again only while no retry waits for it.
    pub clock: SteadyClock,
    events: i64,
    saved_events: i64,
}

/// Closes the run's requests that have expired, and gives the refusals that they stand for.
pub(super) fn refuse_overdue(store: &Store, run: RunKey) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for closed in store.overdue_consents(run)?.iter().filter_map(|consent| consent.expire().ok()) {
        events.extend(store.close_consent(closed)?);
    }
    Ok(events)
}

impl Recorder {
    /// Loads the run, deals with what a dead driver left in flight, and applies the inbox. Nothing is started.
    pub fn take_over(store: &Store, run: RunKey) -> Result<Self> {
        let events = store.event_count(run)?;
        let machine = store.machine(run)?;
        // The system's clock may have been set back since a retry's time was stored.
        let mut calls = machine.snapshot().progress.iter().flat_map(|step| &step.calls);
        let backs_off = calls.any(|call| matches!(call.state, CallState::BackingOff { .. }));
        let earliest = if backs_off { store.last_event_time(run)?.unwrap_or(0) } else { 0 };
        let clock = SteadyClock::starting_at(now().max(earliest));
        let mut recorder = Self { run, machine, clock, events, saved_events: events };
        if recorder.machine.snapshot().phase == Phase::Driven || recorder.machine.status() == RunStatus::Running {
            recorder.offer(store, &Event::Interrupted)?;
        }
        for event in store.take_inbox(run)? {
            recorder.offer(store, &event)?;
        }
        for event in refuse_overdue(store, run)? {
            recorder.offer(store, &event)?;
        }
        Ok(recorder)
    }

    pub fn apply(&mut self, store: &Store, event: &Event) -> Result<Vec<Effect>, RunError> {
        let at = self.clock.now();
        let effects = self.machine.apply(at, event)?;
        self.events += 1;
        store.append_event(self.run, self.events, at, event, &effects)?;
        Ok(effects)
    }

    /// For events that may have been overtaken, such as the result of a call that was cancelled.
    pub fn offer(&mut self, store: &Store, event: &Event) -> Result<Vec<Effect>> {
        match self.apply(store, event) {
            Ok(effects) => Ok(effects),
            Err(RunError::Store(error)) => Err(error),
            Err(_) => Ok(Vec::new()),
        }
    }

    /// Stores what has changed, and returns the positions of the steps concerned.
    pub fn save(&mut self, store: &Store) -> Result<Vec<usize>> {
        if std::mem::replace(&mut self.saved_events, self.events) == self.events {
            return Ok(Vec::new());
        }
        let changes = self.machine.take_changes();
        store.save_machine(self.run, &self.machine, &changes)?;
        if self.machine.status().has_ended() {
            store.void_pending_consents(self.run)?;
        }
        let positions = changes.iter().flat_map(|change| match *change {
            Change::Step(at) | Change::Call(at, _) => at..at + 1,
            Change::Everything => 0..self.machine.snapshot().specs.len(),
        });
        let positions: Vec<usize> = positions.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
        let state = self.machine.snapshot();
        let steps = positions
            .iter()
            .map(|at| StepChange { id: state.specs[*at].id.clone(), status: state.progress[*at].status() });
        store.announce(Some(self.run), &Item::RunChanged { status: self.machine.status(), steps: steps.collect() })?;
        Ok(positions)
    }
}
