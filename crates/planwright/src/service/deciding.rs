//! A person's decisions. Each is recorded here and calls no tool.

use std::time::Duration;

use planwright_core::approval::Choice;
use planwright_core::run::{Event, Run, RunStatus};
use planwright_core::text::quoted_list;
use planwright_engine::remote::run_of_request;
use planwright_engine::runner;
use planwright_engine::store::{Consent, Decision, RunKey, RunSummary, Store, Subject};

use super::Service;
use crate::error::{Error, Kind};

pub(super) fn conflict(message: String) -> Error {
    Error::new(Kind::Conflict, message)
}

impl Service {
    /// Finds a run by its id, or by a start of it that fits only one.
    pub fn find_run(&self, id: &str) -> Result<RunSummary, Error> {
        let mut found = match (self.link()?, self.reader()?) {
            _ if id.len() <= 2 => Vec::new(),
            (Some(link), _) => link.runs_starting_with(id)?,
            (None, store) => store.map(|store| store.runs_starting_with(id)).transpose()?.unwrap_or_default(),
        };
        if found.len() > 1 {
            return Err(Error::bad_input(format!(
                "`{id}` fits several runs: {}",
                quoted_list(found.iter().map(|run| run.id.as_str()))
            )));
        }
        found.pop().ok_or_else(|| {
            Error::new(
                Kind::NotFound,
                format!("there is no run or request `{id}` here; `planwright runs` lists the runs"),
            )
        })
    }

    /// The run that this is the id of, or of whose request for consent.
    pub fn run_of(&self, id: &str) -> Result<RunSummary, Error> {
        self.fetch_request(id)?;
        match self.store()?.consent(id)?.and_then(|consent| consent.run) {
            Some(run) => Ok(self.store()?.summary(run)?),
            None => self.find_run(id),
        }
    }

    /// Approves or rejects one request for consent, or the one that a run waits for. A gate's request has no run.
    pub fn decide(&self, id: &str, approves: bool, by: &str) -> Result<Option<RunSummary>, Error> {
        self.choose(id, &Choice::of(approves), by)
    }

    /// As [`Self::decide`], with rows that may be left out.
    pub fn choose(&self, id: &str, choice: &Choice, by: &str) -> Result<Option<RunSummary>, Error> {
        self.choose_as_seen(id, choice, by, None)
    }

    /// As [`Self::choose`], if the plan is still the one with the digest `seen`.
    pub fn choose_as_seen(
        &self,
        id: &str,
        choice: &Choice,
        by: &str,
        seen: Option<&str>,
    ) -> Result<Option<RunSummary>, Error> {
        self.refuse_overdue()?;
        let approves = choice.approves();
        let events_of = |consent: &Consent| {
            consent
                .subject
                .events(choice)
                .map_err(|refusal| Error::bad_input(format!("{refusal}; nothing was decided")))
        };
        let decision = if approves { Decision::Approved } else { Decision::Rejected };
        self.fetch_request(id)?;
        let named = self.existing_store()?.map(|store| store.consent(id)).transpose()?.flatten();
        let run = match &named {
            Some(Consent { run: Some(run), .. }) => *run,
            Some(call) => return events_of(call).and_then(|_| self.decide_call(id, decision, by)).map(|()| None),
            None => self.find_run(id)?.key,
        };
        let (store, mut is_about_plan) = (self.store()?, false);
        self.record(run, |machine| {
            let consents = match &named {
                Some(consent) => store.consent(&consent.id)?.into_iter().collect(),
                None => awaited_consents(store, run, machine, approves)?,
            };
            let decide = |consent: Consent| {
                if !store.decide_consent(&consent.id, decision, by)? {
                    return Err(conflict(format!(
                        "the request `{}` is closed: it {}; `planwright show {}` tells what the run waits for",
                        consent.id,
                        fate(&consent),
                        store.summary(run)?.id
                    )));
                }
                seen.map_or(Ok(()), |seen| super::drawn::require_as_seen(store, run, &consent, seen))?;
                is_about_plan |= matches!(consent.subject, Subject::Plan { .. });
                if let (Subject::Retry(asked), true) = (&consent.subject, approves) {
                    store.adopt_retry(run, asked, machine, by)?;
                }
                events_of(&consent)
            };
            Ok(consents.into_iter().map(decide).collect::<Result<Vec<_>, Error>>()?.concat())
        })?;
        if is_about_plan && by != super::PREVIEW {
            self.learn_from(run, approves)
                .unwrap_or_else(|error| self.front.warn(&format!("the plan was not remembered: {error}")));
        }
        Ok(Some(self.store()?.summary(run)?).inspect(|run| self.touch(run)))
    }

    /// How many rows a request has that could be left out.
    pub fn rows_of(&self, request: &str) -> usize {
        match self.store().ok().and_then(|store| store.consent(request).ok()?) {
            Some(Consent { subject: Subject::Step(review), .. }) => review.rows().len(),
            _ => 0,
        }
    }

    fn fetch_request(&self, id: &str) -> Result<(), Error> {
        self.link()?.zip(run_of_request(id)).map_or(Ok(()), |(link, run)| link.refresh(&run).map(drop))
    }

    /// Records the refusal that each expired request stands for. A workflow does that with a timer of its own.
    pub fn refuse_overdue(&self) -> Result<(), Error> {
        if self.is_on_temporal() {
            return Ok(());
        }
        for run in self
            .reader()?
            .map(|store| store.overdue_consents())
            .transpose()?
            .into_iter()
            .flatten()
            .filter_map(|consent| consent.run)
        {
            runner::record::<Error>(self.store()?, run, |_| Ok(Vec::new()))?;
            self.touch(&self.store()?.summary(run)?);
        }
        Ok(())
    }

    fn decide_call(&self, id: &str, decision: Decision, by: &str) -> Result<(), Error> {
        let store = self.store()?;
        store.transaction(|| {
            let is_open = store.pending_calls()?.iter().any(|consent| consent.id == id)
                && store.decide_consent(id, decision, by)?;
            is_open.then_some(()).ok_or_else(|| {
                conflict(format!(
                    "the request `{id}` has been decided or has expired; the agent must make its call again"
                ))
            })
        })
    }

    /// A run to stop or resume, which an agent may do only if an agent submitted it.
    pub fn find_run_for(&self, id: &str, is_agent: bool) -> Result<RunSummary, Error> {
        let run = self.find_run(id)?;
        if is_agent && !self.store()?.setup(run.key)?.by_agent {
            return Err(Error::new(
                Kind::Forbidden,
                "a person submitted this run, so only a person can stop or resume it",
            ));
        }
        Ok(run)
    }

    /// Applies the decisions that were posted for a process which is gone.
    pub fn catch_up(&self, run: &RunSummary) -> Result<(), Error> {
        if !self.is_on_temporal() && !self.store()?.inbox(run.key)?.is_empty() {
            runner::absorb_inbox(self.store()?, run.key)?;
        }
        Ok(())
    }

    pub async fn cancel(&self, run: &RunSummary) -> Result<(), Error> {
        if run.status != RunStatus::Cancelled {
            self.record(run.key, |_| Ok(vec![Event::Cancelled]))?;
            self.touch(run);
        }
        // Whoever drives the run needs a moment to stop its calls.
        for _ in 0..250 {
            if !self.is_driven(run)? {
                break;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }
}

/// What has become of a request that is closed.
fn fate(consent: &Consent) -> String {
    match consent.expires_at {
        Some(end) if consent.has_expired() => {
            format!("expired unanswered at {}, which counts as a refusal", super::time(end))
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
