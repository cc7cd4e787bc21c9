//! Answers to a step's questions, and a person's word on a call that is in doubt.

use planwright_core::approval::{Decision, Subject};
use planwright_core::output::{Output, text_of};
use planwright_core::plan::{Draft, Question};
use planwright_core::pointer::follow;
use planwright_core::run::{CallId, CallState, Event, Progress, RunStatus, Settlement};
use planwright_core::text::quoted_list;
use planwright_engine::store::event_log::Item;
use planwright_engine::store::{RunKey, RunSummary, Store};
use serde_json::Value;

use super::Approvals;
use super::settling::Done;
use crate::error::{conflict, no_such_step};
use crate::plans::Typed;
use crate::plans::read_answer;
use crate::{Error, Kind};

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

impl Approvals {
    /// The answer that was typed for a stored run. Its plan is fixed, so an output is taken now, as it is.
    pub fn typed_answer(&self, run: &RunSummary, typed: &str) -> Result<String, Error> {
        let store = self.host.store()?;
        let (step, pointer) = match Typed::read(typed, &store.record(run.key)?.draft)? {
            Typed::Text(text) => return Ok(text.to_owned()),
            Typed::Output { step, pointer } => (step, pointer),
        };
        let machine = store.machine(run.key)?;
        let output = machine.progress(step).map(|own| store.step_output(own, Some(&self.host.secrets))).transpose()?;
        let output = output.flatten().ok_or_else(|| {
            Error::bad_input(format!("`{step}` has not succeeded, so it has no output to answer with"))
        })?;
        let hidden = |cause| Error::bad_input(self.host.secrets.hide(&format!("in the output of `{step}`, {cause}")));
        let text = match pointer {
            "" => output.as_text(),
            _ => text_of(follow(&output.value, pointer).map_err(hidden)?),
        };
        if self.host.secrets.hide(&text) != text {
            return Err(Error::bad_input(format!("the output of `{step}` holds a secret, and an answer is stored")));
        }
        Ok(text.into_owned())
    }

    /// Fills a `$ask`, or settles a step that is in doubt.
    pub fn answer(&self, run: &RunSummary, reply: &Reply<'_>) -> Result<(), Error> {
        self.host.refuse_secrets(reply.value, "the answer")?;
        let secrets = self.host.secrets.clone();
        let store = self.host.store()?;
        let draft = store.record(run.key)?.draft;
        let indexed = reply
            .step
            .strip_suffix(']')
            .and_then(|rest| rest.rsplit_once('['))
            .filter(|_| draft.step(reply.step).is_none());
        let (id, element) = indexed
            .and_then(|(id, element)| Some((id, Some(element.parse::<usize>().ok()?))))
            .unwrap_or((draft.step_named(reply.step).map_or(reply.step, |step| &step.id), None));
        self.runs.record(run.key, None, |machine| {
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
                return Err(no_such_step(id, draft.steps.iter().map(|step| step.id.as_str())));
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
            let in_doubt = elements_in_doubt(progress, element);
            if in_doubt.is_empty() {
                fill_question(store, run.key, &draft, id, progress, reply)?;
                if reply.by_agent {
                    // Whoever is looking at the plan without this answer must look again.
                    let subject = store.plan_consent(run.key)?.subject;
                    store.void_pending_consents(run.key)?;
                    store.ask_consent(run.key, &subject)?;
                }
                return Ok(vec![Event::Answered { step: id.to_owned() }]);
            }
            if reply.attempt.is_some_and(|seen| in_doubt.iter().all(|at| progress.calls[*at].attempt != seen)) {
                return Err(conflict(format!("`{}` has been called again meanwhile; look again", reply.step)));
            }
            let settlement = match reply.value {
                "retry" => Settlement::Retry,
                "failed" => Settlement::Failed { error: "a person settled the call as failed".to_owned() },
                "done" if draft.step(id).is_some_and(|step| self.host.presentation(&step.tool).is_task) => {
                    return Err(Error::bad_input(format!(
                        "only its check tells that `{id}` is done; `retry` goes on from its work"
                    )));
                }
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
                Done { step: id, elements: &in_doubt, output, is_blank: reply.output.is_none() }
                    .require_usable(store, run.key, machine)?;
            }
            let settle = |element| Event::Settled {
                call: CallId { step: id.to_owned(), element },
                settlement: settlement.clone(),
            };
            Ok(in_doubt.into_iter().map(settle).collect())
        })
    }
}

fn elements_in_doubt(progress: &Progress, only: Option<usize>) -> Vec<usize> {
    let is_in_doubt = |at: &usize| {
        matches!(progress.calls[*at].state, CallState::InDoubt { .. }) && only.is_none_or(|only| only == *at)
    };
    (0..progress.calls.len()).filter(is_in_doubt).collect()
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
