//! Answers to a step's questions, and a person's word on a call that is in doubt.

use planwright_core::output::Output;
use planwright_core::plan::{Draft, Question};
use planwright_core::run::{CallId, CallState, Event, Progress, RunStatus, Settlement};
use planwright_core::schema::{Shape, Types};
use planwright_core::text::quoted_list;
use planwright_engine::store::news::Item;
use planwright_engine::store::{Decision, RunKey, RunSummary, Store, Subject};
use serde_json::Value;

use super::Service;
use super::deciding::conflict;
use super::settling::Done;
use crate::error::{Error, Kind};

/// What a person says about a step that waits.
#[derive(Default)]
pub struct Reply<'a> {
    /// A step's id, or `ID[N]` for one element of a `for_each`.
    pub step: &'a str,
    pub value: &'a str,
    /// Which of several questions is meant.
    pub argument: Option<&'a str>,
    /// The output of a step that is settled as `done`.
    pub output: Option<Value>,
    /// Settle it as `done` even if a later step cannot use that output.
    pub anyway: bool,
    /// The attempt that the person saw in doubt. What is said of it does not hold for a later one.
    pub attempt: Option<u32>,
    /// An agent may only fill in its own plan, and only until a person has approved any of it.
    pub by_agent: bool,
}

impl Service {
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
            if reply.by_agent && !store.setup(run.key)?.by_agent {
                return Err(Error::new(
                    Kind::Forbidden,
                    "a person submitted this run, so only a person can answer its questions",
                ));
            }
            if reply.by_agent
                && (machine.status() != RunStatus::AwaitingApproval
                    || store.consents(run.key)?.iter().any(|consent| consent.decision == Decision::Approved))
            {
                return Err(Error::new(
                    Kind::Forbidden,
                    "once a plan is approved, only a person can answer or settle its steps",
                ));
            }
            store.announce(Some(run.key), &Item::StepAnswered { step: id.to_owned() })?;
            let Some(progress) = machine.progress(id) else {
                return Err(Self::no_such_step(id, draft.steps.iter().map(|step| step.id.as_str())));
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
            if reply.attempt.is_some_and(|seen| doubtful.iter().all(|at| progress.calls[*at].attempt != seen)) {
                return Err(conflict(format!("`{}` has been called again meanwhile; look again", reply.step)));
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
            if let (Settlement::Done { output }, false) = (&settlement, reply.anyway) {
                Done { step: id, elements: &doubtful, output, is_blank: reply.output.is_none() }
                    .require_usable(store, run.key, machine)?;
            }
            let settle = |element| Event::Settled {
                call: CallId { step: id.to_owned(), element },
                settlement: settlement.clone(),
            };
            Ok(doubtful.into_iter().map(settle).collect())
        })
    }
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
        let mut message =
            format!("`{}` has no open question and is not in doubt: it is {}", reply.step, progress.status());
        if planwright_core::retry::has_failed(progress) {
            message += &format!("; `planwright retry {}` calls again what failed", store.summary(run)?.id);
        }
        return Err(conflict(message));
    }
    let question =
        open.iter().find(|question| reply.argument.is_none_or(|name| question.name() == name)).ok_or_else(|| {
            Error::bad_input(format!(
                "`{id}` does not ask for that; it asks for {}",
                quoted_list(open.iter().map(Question::name))
            ))
        })?;
    let tool = match store.plan_consent(run)?.subject {
        Subject::Plan { snapshot, .. } => snapshot.tool(&step.tool),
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
