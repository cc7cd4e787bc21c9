//! Requests for consent, and people's decisions. A client may have seen an older state, so each is checked here.

use planwright_core::approval::{Choice, Review};
use planwright_core::run::{Event, Millis, Run, RunStatus, Settlement, Snapshot};
use planwright_engine::remote::{DecisionUpdate, Renewal, request_id};
use planwright_engine::store::{Consent, Decision, EXPIRY, Subject};

use super::values::Approved;
use super::{Driver, plan_request};

/// An event without the rows that it leaves out, which the machine checks.
fn in_full(event: &Event) -> Event {
    match event {
        Event::ConsentLimited { step, .. } => Event::ConsentDecided { step: step.clone(), granted: true },
        other => other.clone(),
    }
}

/// The history keeps the values that were shown, and the image must stay small.
fn close(consent: &mut Consent, decision: Decision, by: Option<String>, now: Millis) {
    (consent.decision, consent.decided_by, consent.decided_at) = (decision, by, Some(now));
    if let Subject::Step(review) = &mut consent.subject {
        review.forget_values();
    }
}

impl Driver {
    pub(super) fn ask_consent(&mut self, now: Millis, steps: &[String]) {
        if let Some(review) = Review::of(steps.iter().filter_map(|step| self.approved.doubts.remove(step))) {
            self.ask(now, Subject::Step(review), self.image.setup.step_expiry_ms);
        }
    }

    fn ask(&mut self, now: Millis, subject: Subject, expiry_ms: Option<u64>) {
        let (id, expires_at) =
            (request_id(&self.image.heading.id, self.requests() + 1), expiry_ms.map(|time| now + time));
        self.wakes.extend(expires_at);
        self.image.consents.push(Consent {
            id,
            run: None,
            decision: Decision::Pending,
            created_at: now,
            expires_at,
            decided_by: None,
            account: None,
            decided_at: None,
            subject,
        });
    }

    fn pending(&mut self) -> impl Iterator<Item = &mut Consent> {
        self.image.consents.iter_mut().filter(|consent| consent.decision == Decision::Pending)
    }

    pub(super) fn void_requests(&mut self, now: Millis) {
        self.pending().for_each(|consent| close(consent, Decision::Void, None, now));
    }

    pub fn wake(&mut self, now: Millis) {
        self.refuse_overdue(now);
        let _ = self.offer(now, Event::Tick);
    }

    fn refuse_overdue(&mut self, now: Millis) {
        let refuse = |consent: &mut Consent| {
            close(consent, Decision::Rejected, Some(EXPIRY.to_owned()), now);
            consent.subject.events(&Choice::Expire).unwrap_or_default()
        };
        let events: Vec<Event> = self
            .pending()
            .filter(|consent| consent.expires_at.is_some_and(|end| end <= now))
            .flat_map(refuse)
            .collect();
        events.into_iter().for_each(|event| drop(self.offer(now, event)));
    }

    pub fn decide(&mut self, now: Millis, mut update: DecisionUpdate) -> Result<(), String> {
        self.refuse_overdue(now);
        if let Some(renewal) = update.renewal {
            return self.renew(now, renewal);
        }
        self.check(now, &update)?;
        if update.awaits_resumption && self.heading().status == RunStatus::Waiting {
            let _ = self.offer(now, Event::Paused);
        }
        let output = update.output.map(|kept| self.keep(kept));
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
            .for_each(|(step, answers)| self.image.answers.entry(step).or_default().extend(answers));
        for told in update.consents {
            if told.decision == Decision::Pending {
                // What is asked again is the plan as it was submitted, whatever the client holds.
                if let Some(subject) = plan_request(&self.image).cloned() {
                    self.ask(now, subject, self.image.setup.plan_expiry_ms);
                }
            } else if let Some(consent) = self.pending().find(|consent| consent.id == told.id) {
                close(consent, told.decision, told.decided_by, now);
                consent.account = told.account;
            }
        }
        update.events.into_iter().try_for_each(|event| self.offer(now, event)).map_err(|refusal| refusal.0)
    }

    fn renew(&mut self, now: Millis, Renewal { subject, specs }: Renewal) -> Result<(), String> {
        let (status, before) = (self.heading().status, self.machine.snapshot());
        if status != RunStatus::Waiting {
            return Err(format!("the run is {status}"));
        }
        if !specs.iter().map(|spec| &spec.id).eq(before.specs.iter().map(|spec| &spec.id)) {
            return Err("a new approval must be of the same steps".to_owned());
        }
        let pairs = before.specs.iter().zip(&specs).filter(|(old, new)| old.repeatable && !new.repeatable);
        let no_longer_repeatable = pairs.map(|(old, _)| old.id.clone()).collect();
        let approved = Approved::of(&self.image.plan, &subject)?;
        self.machine = Run::try_from(Snapshot { specs, ..before.clone() }).map_err(|refusal| refusal.0)?;
        self.approved = approved;
        let _ = self.offer(now, Event::Paused);
        self.void_requests(now);
        self.ask(now, subject, self.image.setup.plan_expiry_ms);
        self.offer(now, Event::ApprovalVoided { no_longer_repeatable }).map_err(|refusal| refusal.0)
    }

    /// Whether a person has seen the step's real values, and agreed.
    pub(super) fn has_consent(&self, step: &str) -> bool {
        self.image.consents.iter().any(|consent| {
            consent.decision == Decision::Approved
                && matches!(&consent.subject, Subject::Step(review) if review.steps().any(|asked| asked.step == step))
        })
    }

    fn check(&mut self, now: Millis, update: &DecisionUpdate) -> Result<(), String> {
        let mut decided = Vec::new();
        for told in update.consents.iter().filter(|told| told.decision != Decision::Pending) {
            let open = self.pending().find(|consent| consent.id == told.id);
            let open = open
                .ok_or_else(|| format!("the request `{}` is closed: it has been decided, or has expired", told.id))?;
            if told.decision != Decision::Void {
                let choice = Choice::of(told.decision == Decision::Approved);
                decided.extend(open.subject.events(&choice).map_err(|refusal| refusal.0)?);
            }
        }
        let events: Vec<Event> = update.events.iter().map(in_full).collect();
        if !decided.iter().all(|event| events.contains(event)) {
            return Err("the decision covers only a part of its request; upgrade this client".to_owned());
        }
        for (step, answers) in &update.answers {
            let mut known = self.image.answers.get(step).into_iter().flatten();
            if known.any(|(path, value)| answers.get(path).is_some_and(|other| other != value)) {
                return Err(format!("`{step}` has been answered meanwhile"));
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
                return Err("the decision names no open request".to_owned());
            }
            rehearsal.apply(now, event).map_err(|refusal| refusal.0)?;
        }
        Ok(())
    }
}
