//! A run as people and programs see it. This is the JSON of `run`, `show` and `resume`, so fields are only ever added.

use std::collections::BTreeMap;

use planwright_core::check::Inputs;
use planwright_core::output::Output;
use planwright_core::plan::{Draft, Provenance, Question, Step};
use planwright_core::run::{Call, CallState, Millis, Progress, RunStatus, StepState, StepStatus};
use planwright_core::tool::Tool;
use planwright_models::chat::Usage;
use planwright_runtime::store::{Consent, Revision, RunKey, RunSummary, Store, Subject};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::Service;
use crate::error::Error;

#[derive(Serialize)]
pub struct RunLine {
    pub run: String,
    pub status: RunStatus,
    pub title: String,
    #[serde(serialize_with = "timestamp")]
    pub created_at: Millis,
    #[serde(serialize_with = "timestamp")]
    pub updated_at: Millis,
    /// The status is `running`, but the process that drove the run is gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
}

#[derive(Serialize)]
pub struct RunReport {
    #[serde(flatten)]
    pub line: RunLine,
    pub steps: Vec<StepReport>,
    /// The requests for consent that wait for a decision.
    pub approvals: Vec<Request>,
    /// What the run's steps and revisions have spent on a language model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Who made the plan, and what that cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<Provenance>,
    #[serde(skip)]
    pub draft: Draft,
    /// As they were put to the person who approves.
    #[serde(skip)]
    pub tools: BTreeMap<String, Tool>,
}

#[derive(Serialize)]
pub struct StepReport {
    pub id: String,
    pub tool: String,
    #[serde(flatten)]
    pub result: Outcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    /// The calls of a `for_each`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "output_value")]
    pub output: Option<Output>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why it was skipped, is in doubt, or is being retried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub attempts: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<Millis>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    Plan {
        id: String,
        digest: String,
        plan: Box<Draft>,
        inputs: Inputs,
        changes: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        revision: Option<Revision>,
    },
    Step {
        id: String,
        step: String,
        tool: String,
        reason: String,
        calls: Vec<Value>,
    },
}

fn timestamp<S: Serializer>(at: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&jiff::Timestamp::from_millisecond(at.cast_signed()).unwrap_or_default())
}

fn output_value<S: Serializer>(output: &Option<Output>, serializer: S) -> Result<S::Ok, S::Error> {
    output.as_ref().map(|output| &output.value).serialize(serializer)
}

impl Outcome {
    /// All but the output, which is in the store.
    pub fn of_step(progress: &Progress) -> Self {
        let (error, reason) = match &progress.state {
            StepState::Failed { error } => (Some(error.clone()), None),
            StepState::Skipped(cause) => (None, Some(cause.to_string())),
            _ => (None, progress.calls.iter().find_map(|call| Self::of_call(call).reason)),
        };
        let started = progress.calls.iter().filter_map(|call| call.started_at).min();
        let ended = progress.calls.iter().filter_map(|call| call.ended_at).max().filter(|_| progress.state.has_ended());
        let attempts = progress.calls.iter().map(|call| call.attempt).max().unwrap_or(0);
        Self { status: progress.status(), output: None, error, reason, attempts, duration_ms: elapsed(started, ended) }
    }

    fn of_call(call: &Call) -> Self {
        let (error, reason) = match &call.state {
            CallState::Failed { error } => (Some(error.clone()), None),
            CallState::InDoubt { reason } => (None, Some(reason.clone())),
            CallState::BackingOff { error, .. } => (None, Some(format!("retrying after: {error}"))),
            _ => (None, None),
        };
        Self {
            status: call.state.status(),
            output: None,
            error,
            reason,
            attempts: call.attempt,
            duration_ms: elapsed(call.started_at, call.ended_at),
        }
    }
}

fn elapsed(started: Option<Millis>, ended: Option<Millis>) -> Option<Millis> {
    Some(ended?.saturating_sub(started?))
}

fn line_of(store: &Store, run: RunSummary) -> RunLine {
    let interrupted = run.status == RunStatus::Running && !store.is_driven(run.key);
    RunLine {
        run: run.id,
        status: run.status,
        title: run.title,
        created_at: run.created_at,
        updated_at: run.updated_at,
        interrupted,
    }
}

impl Service {
    /// Newest first.
    pub fn runs(&self, limit: usize) -> Result<Vec<RunLine>, Error> {
        let Some(store) = self.existing_store()? else { return Ok(Vec::new()) };
        Ok(store.runs(limit)?.into_iter().map(|run| line_of(store, run)).collect())
    }

    pub fn report(&self, run: &RunSummary) -> Result<RunReport, Error> {
        let store = self.store()?;
        store.reading(|| {
            let (mut draft, machine) = (store.record(run.key)?.draft, store.machine(run.key)?);
            let (mut steps, mut tools, untouched) = (Vec::new(), BTreeMap::new(), Progress::default());
            let asked = store.plan_consent(run.key)?.subject;
            for step in &mut draft.steps {
                steps.push(step_report(store, run.key, step, machine.progress(&step.id).unwrap_or(&untouched))?);
                if let (Subject::Plan { basis, .. }, false) = (&asked, tools.contains_key(&step.tool)) {
                    tools.extend(basis.tool(&step.tool).map(|tool| (step.tool.clone(), tool)));
                }
            }
            let request = |Consent { id, subject, .. }| match subject {
                Subject::Plan { basis, inputs, changes, revision } => Request::Plan {
                    id,
                    digest: basis.digest(),
                    plan: Box::new(draft.clone()),
                    inputs,
                    changes,
                    revision,
                },
                Subject::Step { step, tool, reason, calls } => Request::Step { id, step, tool, reason, calls },
            };
            let approvals = store.pending_consents(run.key)?.into_iter().map(request).collect();
            Ok(RunReport {
                line: line_of(store, store.summary(run.key)?),
                steps,
                approvals,
                usage: Some(store.usage(run.key)?).filter(|usage| usage.calls > 0),
                planner: draft.planner.clone(),
                draft,
                tools,
            })
        })
    }
}

/// Also puts the answers given so far into `step`, so that the plan is shown as it would run.
fn step_report(store: &Store, run: RunKey, step: &mut Step, progress: &Progress) -> Result<StepReport, Error> {
    if !step.questions().is_empty() {
        step.answer(&store.answers(run, &step.id)?);
    }
    let result = Outcome { output: store.step_output(progress, None)?, ..Outcome::of_step(progress) };
    let element = |call: &Call| match &call.state {
        // A step that has succeeded already lists its elements' outputs.
        CallState::Succeeded { output } if result.output.is_none() => {
            Ok(Outcome { output: Some(store.output(output, None)?), ..Outcome::of_call(call) })
        }
        _ => Ok(Outcome::of_call(call)),
    };
    let elements = progress.calls.iter().filter(|_| progress.each).map(element).collect::<Result<_, Error>>()?;
    let questions = if progress.state.has_ended() { Vec::new() } else { step.questions() };
    Ok(StepReport { id: step.id.clone(), tool: step.tool.clone(), result, questions, elements })
}
