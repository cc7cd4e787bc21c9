//! Approving, rejecting and stopping runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planwright_core::approval::{Approver, Choice, Consent, Decision, Subject, SubmissionKey};
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::run::{CallState, Event, Millis, Progress, Run, RunStatus, StepStatus};
use planwright_core::text::quoted_list;
use planwright_core::tool::Effect;
use planwright_engine::store::{RunKey, RunLock, RunRecord, RunSummary, Store};

use super::drawn::require_as_seen;
use crate::error::conflict;
use crate::planning::Lessons;
use crate::plans::{Submission, Submissions};
use crate::runs::{Runs, time};
use crate::{Config, Error, Host, Kind};

pub struct Approvals {
    pub(super) host: Arc<Host>,
    pub(super) config: Arc<Config>,
    pub(super) lessons: Arc<Lessons>,
    pub(super) runs: Arc<Runs>,
    pub(super) submissions: Arc<Submissions>,
    /// For each call of this process that waits for a person: until when, and the lock that shows it.
    pub(super) waits: Mutex<HashMap<String, (Millis, Option<RunLock>)>>,
}

impl Approvals {
    pub(crate) fn new(
        host: Arc<Host>,
        config: Arc<Config>,
        lessons: Arc<Lessons>,
        runs: Arc<Runs>,
        submissions: Arc<Submissions>,
    ) -> Self {
        Self { host, config, lessons, runs, submissions, waits: Mutex::default() }
    }

    /// Stores the run with what has been decided about its plan already, and gives it as it then is.
    ///
    /// A key may lead to an earlier run. If that is decided, or asks about something else, it stays as it is.
    pub fn submit(&self, submission: Submission, decision: Option<(Choice, Approver)>) -> Result<RunSummary, Error> {
        // Only a key can lead to another plan than this one.
        let digest = submission
            .key
            .as_ref()
            .map(|_| ApprovalSnapshot::of(&submission.plan, &self.config.settings.policy).digest());
        let run = self.submissions.submit(submission)?;
        if let Some((choice, by)) = decision.filter(|_| run.status == RunStatus::AwaitingApproval) {
            let consent = self.host.store()?.plan_consent(run.key)?;
            let is_same = matches!(&consent.subject, Subject::Plan { snapshot, preview, revision: None, .. }
                if preview.is_empty() && digest.is_none_or(|digest| snapshot.digest() == digest));
            // Someone may have decided elsewhere meanwhile.
            if is_same
                && let Err(error) = self.decide(&consent.id, &choice, by)
                && error.kind() != Kind::Conflict
            {
                return Err(error);
            }
        }
        self.runs.catch_up(&run)?;
        self.runs.find(&run.id)
    }

    /// Decides one request for consent, or the one that a run waits for. Gives the run, if the request has one.
    pub fn decide(&self, id: &str, choice: &Choice, by: Approver) -> Result<Option<RunSummary>, Error> {
        self.decide_as_seen(id, choice, by, None)
    }

    /// As [`Self::decide`], if the plan is still the one with the digest `seen`.
    pub fn decide_as_seen(
        &self,
        id: &str,
        choice: &Choice,
        by: Approver,
        seen: Option<&str>,
    ) -> Result<Option<RunSummary>, Error> {
        self.runs.refuse_overdue()?;
        let asking = self.host.existing_driver()?.map(|driver| driver.run_of_request(id)).transpose()?.flatten();
        if asking.is_none() && self.decide_call(id, choice, &by)? {
            return Ok(None);
        }
        let run = asking.map_or_else(|| self.runs.find(id).map(|run| run.key), Ok)?;
        let (store, mut is_about_plan) = (self.host.store()?, false);
        self.runs.record(run, None, |machine| {
            let consents = match asking {
                Some(_) => Vec::from_iter(store.consent(id)?),
                None => awaited_consents(store, run, machine, choice.approves())?,
            };
            let mut events = Vec::new();
            for consent in consents {
                if consent.decision != Decision::Pending {
                    let (id, fate, run) = (&consent.id, fate(&consent), store.summary(run)?.id);
                    return Err(conflict(format!(
                        "the request `{id}` is closed: it {fate}; `planwright show {run}` tells what the run waits for"
                    )));
                }
                seen.map_or(Ok(()), |seen| require_as_seen(store, run, &consent, seen))?;
                events.extend(store.close_consent(consent.decide(choice, by.clone())?)?);
                is_about_plan |= consent.subject.snapshot().is_some();
                // The same decision approves the retry's plan, which is the run's from now on.
                if let (Subject::Retry(asked), true) = (&consent.subject, choice.approves()) {
                    store.close_consent(store.adopt_retry(run, asked, machine)?.decide(choice, by.clone())?)?;
                }
            }
            Ok(events)
        })?;
        if is_about_plan
            && by != Approver::Preview
            && let Err(error) = self.lessons.learn_from(run, choice.approves())
        {
            self.host.front.warn(&format!("the plan was not remembered: {error}"));
        }
        let run = store.summary(run)?;
        self.runs.touch(&run);
        Ok(Some(run))
    }

    /// Whether the settings let an agent's plan with these tools run without a person.
    pub fn may_go_unasked(&self, mut effects: impl Iterator<Item = Effect>) -> bool {
        self.config.settings.mcp.run_reads_unasked && effects.all(|effect| effect == Effect::Reads)
    }

    /// Approves an agent's new plan that only reads and has no open question, where the settings say so. False if it does not.
    pub fn let_reads_run(&self, run: &RunSummary) -> Result<bool, Error> {
        let store = self.host.store()?;
        let consent = store.plan_consent(run.key)?;
        let Some(snapshot) = consent.subject.snapshot().filter(|_| consent.decision == Decision::Pending) else {
            return Ok(false);
        };
        if !self.may_go_unasked(snapshot.tools().map(|tool| tool.effect())) {
            return Ok(false);
        }
        let (RunRecord { setup, draft, .. }, machine) = (store.record(run.key)?, store.machine(run.key)?);
        for mut step in draft.steps {
            step.answer(&store.answers(run.key, &step.id)?);
            let is_new = machine.progress(&step.id).is_some_and(|progress| progress.status() == StepStatus::Pending);
            if !setup.by_agent || !is_new || !step.questions().is_empty() {
                return Ok(false);
            }
        }
        self.decide(&consent.id, &Choice::of(true), Approver::ReadsUnasked).map(|_| true)
    }

    /// How many rows a request has that could be left out.
    pub fn rows_of(&self, request: &str) -> usize {
        match self.host.store().ok().and_then(|store| store.consent(request).ok()?) {
            Some(Consent { subject: Subject::Step(review), .. }) => review.rows().len(),
            _ => 0,
        }
    }

    pub async fn cancel(&self, run: &RunSummary) -> Result<(), Error> {
        if run.status != RunStatus::Cancelled {
            self.runs.record(run.key, None, |_| Ok(vec![Event::Cancelled]))?;
            self.runs.touch(run);
        }
        // Whoever drives the run needs a moment to stop its calls.
        for _ in 0..250 {
            if !self.runs.is_driven(run)? {
                break;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// Cancels the run that awaits this request, so that a corrected plan can take its place and only one of them runs.
    pub fn withdraw(&self, request: &str, is_agent: bool) -> Result<(), Error> {
        self.withdraw_if(request, is_agent, |machine| machine.status() == RunStatus::AwaitingApproval)
    }

    /// Likewise for a request about single calls, while none of the steps in `writes` has made one.
    pub fn withdraw_before(&self, request: &str, writes: &[&str]) -> Result<(), Error> {
        let is_untouched = |step: &Progress| step.calls.iter().all(|call| call.state == CallState::Queued);
        self.withdraw_if(request, false, |machine| {
            machine.status() == RunStatus::Waiting
                && writes.iter().all(|id| machine.progress(id).is_none_or(is_untouched))
        })
    }

    fn withdraw_if(&self, request: &str, is_agent: bool, may_go: impl Fn(&Run) -> bool) -> Result<(), Error> {
        let (store, run) = (self.host.store()?, self.runs.find_for(&self.runs.run_of(request)?.id, is_agent)?);
        self.runs.record(run.key, None, |machine| {
            let is_open = store.consent(request)?.is_some_and(|consent| consent.decision == Decision::Pending);
            // Another run in the place of a retry would repeat what this one has done.
            if machine.can_be_retried() && is_open {
                return Err(conflict("a retry is corrected by another retry, and not by a new run".to_owned()));
            }
            if !is_open || !may_go(machine) {
                let fate = match machine.status() {
                    RunStatus::AwaitingApproval => "has changed",
                    RunStatus::Cancelled => "was withdrawn",
                    RunStatus::Rejected => "was rejected",
                    _ => "was approved",
                };
                let message = format!("the original plan {fate} meanwhile, so this correction of it was not submitted");
                return Err(conflict(message).with("run", &run.id));
            }
            store.void_pending_consents(run.key)?;
            Ok(vec![Event::Cancelled])
        })?;
        self.runs.touch(&run);
        Ok(())
    }

    /// Does nothing if the key has decided the same before. A decision that is refused leaves its key unused.
    ///
    /// The caller lets one such call in at a time.
    pub fn decide_once(
        &self,
        key: Option<&SubmissionKey>,
        decide: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(key) = key else { return decide() };
        // The project's own store, since the copy of a run on Temporal is gone after a restart.
        let store = self.host.own_store()?;
        match store.submitted(&key.name)? {
            Some((_, fingerprint)) if fingerprint == key.fingerprint => Ok(()),
            Some(_) => Err(conflict("another decision was sent first under the same key, and it stands".to_owned())),
            None => decide().and_then(|()| Ok(store.note_decision(key)?)),
        }
    }
}

/// What has become of a request that is closed.
fn fate(consent: &Consent) -> String {
    match consent.expires_at {
        Some(end) if consent.has_expired() => {
            format!("expired unanswered at {}, which counts as a refusal", time(end))
        }
        _ => format!("was {}", consent.decision),
    }
}

/// One word must not approve two different things, though it may refuse them.
fn awaited_consents(store: &Store, run: RunKey, machine: &Run, approves: bool) -> Result<Vec<Consent>, Error> {
    let pending = store.pending_consents(run)?;
    if pending.len() > 1 && approves {
        let ids = quoted_list(pending.iter().map(|consent| consent.id.as_str()));
        return Err(conflict(format!("the run waits for several decisions; approve each by its own id: {ids}")));
    }
    if pending.is_empty() {
        let id = store.summary(run)?.id;
        return Err(conflict(match machine.status() {
            status if status.has_ended() => {
                let expired = store.consents(run)?.pop().filter(Consent::has_expired);
                let cause = expired.map(|last| format!(": its request {}", fate(&last))).unwrap_or_default();
                let next = match status {
                    RunStatus::Failed => format!("`planwright retry {id}` calls again what failed"),
                    _ => "start a new one with `planwright run`".to_owned(),
                };
                format!("the run `{id}` is closed ({status}){cause}; {next}")
            }
            RunStatus::Running => {
                format!("the run `{id}` is already approved and running; `planwright cancel {id}` stops it")
            }
            _ => format!(
                "the run `{id}` is already approved; `planwright resume {id}` goes on with it, and `planwright cancel {id}` stops it"
            ),
        }));
    }
    Ok(pending)
}
