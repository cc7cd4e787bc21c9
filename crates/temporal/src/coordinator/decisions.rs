//! Requests for consent, and people's decisions. A client may have seen an older state, so each is checked here.

use planwright_core::approval::{Approver, Choice, Consent, Decision, NotDecided, Review, StepCalls, Subject};
use planwright_core::run::{Event, Millis, RunStatus, Settlement};

use super::Coordinator;
use super::error::Rejection;
use super::run::plan_request;
use crate::state::{DecisionUpdate, request_id};

/// An event without the rows that it leaves out, which the machine checks.
fn in_full(event: &Event) -> Event {
    match event {
        Event::ConsentLimited { step, .. } => Event::ConsentDecided { step: step.clone(), granted: true },
        other => other.clone(),
    }
}

/// The history keeps the values that were shown, and the state must stay small.
fn close(consent: &mut Consent, decision: Decision, by: Option<Approver>, now: Millis) {
    (consent.decision, consent.decided_by, consent.decided_at) = (decision, by, Some(now));
    consent.subject.forget_values();
}

impl Coordinator {
    pub(super) fn ask_consent(&mut self, now: Millis, steps: &[String]) {
        let mut asked: Vec<StepCalls> = steps.iter().filter_map(|step| self.approved.to_confirm.remove(step)).collect();
        asked.iter_mut().for_each(|calls| calls.drop_kept(&self.machine));
        // A preview is put to a person as a whole.
        if let Some(review) = Review::of(asked).filter(|_| !self.approved.coverage.only_reads) {
            self.ask(now, Subject::Step(review), self.state.setup.step_expiry_ms);
        }
    }

    fn ask(&mut self, now: Millis, subject: Subject, expiry_ms: Option<u64>) {
        let (id, expires_at) =
            (request_id(&self.state.heading.id, self.requests() + 1), expiry_ms.map(|time| now + time));
        self.wakes.extend(expires_at);
        self.state.consents.push(Consent::pending(id, subject, now, expires_at));
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Consent> {
        self.state.consents.iter_mut().filter(|consent| consent.decision == Decision::Pending)
    }

    pub(super) fn void_requests(&mut self, now: Millis) {
        self.pending().for_each(|consent| close(consent, Decision::Void, None, now));
    }

    pub fn wake(&mut self, now: Millis) {
        self.refuse_overdue(now);
        let _ = self.offer(now, Event::Tick);
    }

    fn refuse_overdue(&mut self, now: Millis) {
        let mut events = Vec::new();
        for consent in self.pending().filter(|consent| consent.expires_at.is_some_and(|end| end <= now)) {
            if let Ok(closed) = consent.expire() {
                close(consent, closed.decision, Some(closed.by), now);
                events.extend(closed.events);
            }
        }
        for event in events {
            // An earlier refusal may have ended the run.
            let _ = self.offer(now, event);
        }
    }

    pub fn decide(&mut self, now: Millis, mut update: DecisionUpdate) -> Result<(), Rejection> {
        self.refuse_overdue(now);

        self.check(now, &update)?;
        if update.awaits_resumption && self.heading().status == RunStatus::Waiting {
            let _ = self.offer(now, Event::Paused);
        }
        let output = update.output.map(|stored| self.keep(stored));
        for event in &mut update.events {
            if let (Event::Settled { settlement: Settlement::Done { output: named }, .. }, Some(output)) =
                (event, &output)
            {
                *named = output.clone();
            }
        }
        update
            .answers
            .into_iter()
            .for_each(|(step, answers)| self.state.answers.entry(step).or_default().extend(answers));
        for told in update.consents {
            if told.decision == Decision::Pending {
                // What is asked again is the plan as it was submitted, whatever the client holds.
                if let Some(subject) = plan_request(&self.state).map(|request| request.subject.clone()) {
                    self.ask(now, subject, self.state.setup.plan_expiry_ms);
                }
            } else if let Some(consent) = self.pending().find(|consent| consent.id == told.id) {
                close(consent, told.decision, told.decided_by, now);
                consent.account = told.account;
            }
        }
        Ok(update.events.into_iter().try_for_each(|event| self.offer(now, event))?)
    }

    /// How many retries of the run have been approved, if any have.
    pub(super) fn retries(&self) -> Option<u32> {
        let is_retry =
            |consent: &&Consent| consent.decision == Decision::Approved && matches!(consent.subject, Subject::Retry(_));
        Some(self.state.consents.iter().filter(is_retry).count() as u32).filter(|count| *count > 0)
    }

    /// Whether a person has seen the step's real values, and agreed.
    pub(super) fn has_consent(&self, step: &str) -> bool {
        self.state.consents.iter().any(|consent| {
            consent.decision == Decision::Approved
                && matches!(&consent.subject, Subject::Step(review) if review.steps().any(|asked| asked.step == step))
        })
    }

    fn check(&mut self, now: Millis, update: &DecisionUpdate) -> Result<(), Rejection> {
        let mut decided = Vec::new();
        for told in update.consents.iter().filter(|told| told.decision != Decision::Pending) {
            let open = self.pending().find(|consent| consent.id == told.id);
            let open = open.ok_or_else(|| NotDecided::Closed(told.id.clone()))?;
            if let Some(by) = told.decided_by.clone() {
                let closed = open.decide(&Choice::of(told.decision == Decision::Approved), by);
                decided.extend(closed?.events);
            } else if told.decision != Decision::Void {
                return Err(Rejection::Anonymous);
            }
        }
        let events: Vec<Event> = update.events.iter().map(in_full).collect();
        if !decided.iter().all(|event| events.contains(event)) {
            return Err(Rejection::Partial);
        }
        for (step, answers) in &update.answers {
            let mut known = self.state.answers.get(step).into_iter().flatten();
            if known.any(|(path, value)| answers.get(path).is_some_and(|other| other != value)) {
                return Err(Rejection::Answered(step.clone()));
            }
        }
        let mut rehearsal = self.machine.clone();
        for event in &update.events {
            let is_backed = match event {
                Event::Settled { settlement: Settlement::Done { .. }, .. } => update.output.is_some(),
                Event::Cancelled | Event::Answered { .. } | Event::Settled { .. } => true,
                _ => decided.contains(&in_full(event)),
            };
            if !is_backed {
                return Err(Rejection::NoOpenRequest);
            }
            rehearsal.apply(now, event)?;
        }
        Ok(())
    }
}
