//! A person's decisions. Each is recorded here and calls no tool.

use std::time::Duration;

use planwright_core::output::Output;
use planwright_core::plan::{Draft, Question};
use planwright_core::run::{CallId, CallState, Event, Progress, Run, RunStatus, Settlement};
use planwright_core::schema::{Shape, Types};
use planwright_core::text::{quoted_list, suggest};
use planwright_runtime::remote::run_of_request;
use planwright_runtime::runner;
use planwright_runtime::store::news::Item;
use planwright_runtime::store::{Consent, Decision, RunKey, RunSummary, Store, Subject};
use serde_json::Value;

use super::Service;
use crate::error::{Error, Kind};

/// What a person says about a step that waits.
pub struct Reply<'a> {
    /// A step's id, or `ID[N]` for one element of a `for_each`.
    pub step: &'a str,
    pub value: &'a str,
    /// Which of several questions is meant.
    pub argument: Option<&'a str>,
    /// The output of a step that is settled as `done`.
    pub output: Option<Value>,
    /// An agent may only fill in a plan that a person has yet to see.
    pub by_agent: bool,
}

fn conflict(message: String) -> Error {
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
        self.refuse_overdue()?;
        let decision = if approves { Decision::Approved } else { Decision::Rejected };
        self.fetch_request(id)?;
        let named = self.existing_store()?.map(|store| store.consent(id)).transpose()?.flatten();
        let run = match named.as_ref().map(|consent| consent.run) {
            Some(Some(run)) => run,
            Some(None) => return self.decide_call(id, decision, by).map(|()| None),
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
                        "the request `{}` is closed: it was {}; `planwright show {}` tells what the run waits for",
                        consent.id,
                        if consent.expires_at.is_some_and(|end| end <= planwright_runtime::system::now())
                            && consent.decision == Decision::Rejected
                        {
                            "refused or has expired".to_owned()
                        } else {
                            consent.decision.to_string()
                        },
                        store.summary(run)?.id
                    )));
                }
                is_about_plan |= matches!(consent.subject, Subject::Plan { .. });
                Ok(match consent.subject {
                    Subject::Plan { .. } if approves => Event::Approved,
                    Subject::Plan { .. } => Event::Rejected,
                    Subject::Step { step, .. } => Event::ConsentDecided { step, granted: approves },
                    Subject::Call { .. } => {
                        return Err(conflict(format!("the request `{}` is about no step", consent.id)));
                    }
                })
            };
            consents.into_iter().map(decide).collect::<Result<_, Error>>()
        })?;
        if is_about_plan && by != super::PREVIEW {
            self.learn_from(run, approves)
                .unwrap_or_else(|error| self.front.warn(&format!("the plan was not remembered: {error}")));
        }
        Ok(Some(self.store()?.summary(run)?).inspect(|run| self.touch(run)))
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

    /// Fills a `$ask`, or settles a step that is in doubt.
    pub fn answer(&self, run: &RunSummary, reply: &Reply<'_>) -> Result<(), Error> {
        self.refuse_secrets(reply.value, "the answer")?;
        let secrets = self.secrets.clone();
        let store = self.store()?;
        let draft = store.record(run.key)?.draft;
        let indexed = reply
            .step
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['))
            .filter(|_| draft.step(reply.step).is_none());
        let (id, element) = indexed
            .and_then(|(id, element)| Some((id, Some(element.parse::<usize>().ok()?))))
            .unwrap_or((reply.step, None));
        self.record(run.key, |machine| {
            if reply.by_agent
                && (machine.status() != RunStatus::AwaitingApproval
                    || machine.progress(id).is_some_and(|progress| !progress.calls.is_empty()))
            {
                return Err(Error::new(
                    Kind::Forbidden,
                    "once a plan is approved, only a person can answer or settle its steps",
                ));
            }
            store.announce(Some(run.key), &Item::StepAnswered { step: id.to_owned() })?;
            let Some(progress) = machine.progress(id) else {
                let help = suggest(id, "steps", draft.steps.iter().map(|step| step.id.as_str()));
                return Err(Error::new(Kind::NotFound, format!("the run has no step `{id}`; {help}")));
            };
            let is_meant = |at: &usize| {
                element.is_none_or(|only| only == *at) && matches!(progress.calls[*at].state, CallState::Held(_))
            };
            if let Some(element) = (0..progress.calls.len()).find(is_meant) {
                let settlement = match reply.value {
                    "failed" => Settlement::Failed { error: "a person settled the call as failed".to_owned() },
                    answer => Settlement::Answer { answer: answer.to_owned() },
                };
                return Ok(vec![Event::Settled { call: CallId { step: id.to_owned(), element }, settlement }]);
            }
            let doubtful = elements_in_doubt(progress, element);
            if doubtful.is_empty() {
                fill_question(store, run.key, &draft, id, progress, reply)?;
                if reply.by_agent {
                    // Whoever is looking at the plan without this answer must look again.
                    let subject = store.plan_consent(run.key)?.subject;
                    store.void_pending_consents(run.key)?;
                    store.ask_consent(run.key, &subject)?;
                }
                return Ok(vec![Event::Answered { step: id.to_owned() }]);
            }
            let settlement = match reply.value {
                "retry" => Settlement::Retry,
                "failed" => Settlement::Failed { error: "a person settled the call as failed".to_owned() },
                "done" => Settlement::Done {
                    output: store.put_output(
                        run.key,
                        Output::structured(reply.output.clone().unwrap_or_default()),
                        &secrets,
                    )?,
                },
                other => {
                    return Err(Error::bad_input(format!(
                        "`{id}` is in doubt, so the answer is `retry`, `done` or `failed`, not `{other}`"
                    )));
                }
            };
            let settle = |element| Event::Settled {
                call: CallId { step: id.to_owned(), element },
                settlement: settlement.clone(),
            };
            Ok(doubtful.into_iter().map(settle).collect())
        })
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
                format!("the run `{id}` is closed ({status}); start a new one with `planwright run`")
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

fn elements_in_doubt(progress: &Progress, only: Option<usize>) -> Vec<usize> {
    let is_doubtful = |at: &usize| {
        matches!(progress.calls[*at].state, CallState::InDoubt { .. }) && only.is_none_or(|only| only == *at)
    };
    (0..progress.calls.len()).filter(is_doubtful).collect()
}

fn fill_question(
    store: &Store,
    run: RunKey,
    draft: &Draft,
    id: &str,
    progress: &Progress,
    reply: &Reply<'_>,
) -> Result<(), Error> {
    let mut step = draft.step(id).cloned().unwrap_or_default();
    step.answer(&store.answers(run, id)?);
    let open = step.questions();
    if open.is_empty() {
        return Err(conflict(format!(
            "`{}` has no open question and is not in doubt: it is {}",
            reply.step,
            progress.status()
        )));
    }
    let question =
        open.iter().find(|question| reply.argument.is_none_or(|name| question.name() == name)).ok_or_else(|| {
            Error::bad_input(format!(
                "`{id}` does not ask for that; it asks for {}",
                quoted_list(open.iter().map(Question::name))
            ))
        })?;
    let tool = match store.plan_consent(run)?.subject {
        Subject::Plan { basis, .. } => basis.tool(&step.tool),
        _ => None,
    };
    let value = read_answer(question, tool.as_ref(), reply.value)?;
    Ok(store.put_answer(run, id, &question.path, &value)?)
}

/// Reads an answer by the schema of its place. A wrong one is refused now, while it can still be corrected.
pub fn read_answer(
    question: &Question,
    tool: Option<&planwright_core::tool::Tool>,
    typed: &str,
) -> Result<Value, Error> {
    let bad = |cause: String| Error::bad_input(format!("`{}` cannot be `{typed}`: {cause}", question.name()));
    let is_inside_form = question.path.contains("/$");
    let shape = match (question.path.strip_prefix("/args"), tool) {
        _ if question.path.contains("/$text/") => Shape::typed(Types::STRING),
        _ if is_inside_form => Shape::any(),
        (Some(place), Some(tool)) => tool.input().at(place).unwrap_or_else(|_| Shape::any()),
        _ if question.path == "/for_each" => Shape::typed(Types::ARRAY),
        _ if question.path.starts_with("/when") => Shape::typed(Types::BOOLEAN),
        _ => Shape::any(),
    };
    let value = shape.read(typed);
    if !shape.types.overlaps(Types::of(&value)) {
        return Err(bad(format!("{} is wanted", shape.types)));
    }
    shape.validate(&value).map_err(bad)?;
    Ok(value)
}
