//! A run as people and programs see it. This is the JSON of `run`, `show` and `resume`, so fields are only ever added.

use std::collections::{BTreeMap, HashSet};

use planwright_core::check::Inputs;
use planwright_core::limits::REPORT_BYTES;
use planwright_core::output::{Output, Skipped};
use planwright_core::plan::{self, Draft, Provenance, Question, Step};
use planwright_core::run::{Call, CallState, Hold, Millis, Progress, RunStatus, SkipCause, StepState, StepStatus};
use planwright_core::text::{count, suggest};
use planwright_core::tool::Tool;
use planwright_engine::remote::Heading;
use planwright_engine::store::{RunFilter, RunKey, RunSummary, Store, Subject};
use planwright_models::chat::Usage;
use planwright_tools::sources::{coding, visual};
use planwright_tools::undo;
use serde::{Serialize, Serializer};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, Type};

use super::calls::EarlierCall;
use super::{Request, Service};
use crate::error::{Error, Kind};

pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct RunLine {
    pub run: String,
    #[schema(schema_with = run_statuses)]
    pub status: RunStatus,
    pub title: String,
    /// The stem of the plan's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_name: Option<String>,
    #[serde(serialize_with = "timestamp")]
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Millis,
    #[serde(serialize_with = "timestamp")]
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Millis,
    /// The status is `running`, but the process that drove the run is gone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
}

#[derive(Serialize, ToSchema)]
pub struct RunReport {
    /// The address, where a flag named Temporal, which a suggested command must name too.
    #[serde(skip)]
    pub temporal: Option<String>,
    #[serde(flatten)]
    pub line: RunLine,
    #[schema(value_type = Object)]
    pub inputs: Inputs,
    pub steps: Vec<StepReport>,
    /// The calls that retries have replaced, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_calls: Vec<EarlierCall>,
    /// Its changes to files have been taken back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// After a failure, the command that goes on from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// The requests for consent that wait for a decision.
    pub approvals: Vec<Request>,
    /// What the run's steps and revisions have spent on a language model.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub usage: Option<Usage>,
    /// Who made the plan, and what that cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub planner: Option<Provenance>,
    #[serde(skip)]
    pub draft: Draft,
    /// As they were put to the person who approves.
    #[serde(skip)]
    pub tools: BTreeMap<String, Tool>,
}

impl RunReport {
    /// How many calls were not made because a person left them out.
    pub fn left_out(&self) -> usize {
        self.steps.iter().filter_map(|step| step.result.left_out).sum()
    }

    /// The steps whose outputs a later step has taken further. The others' are what the user asked for.
    pub fn consumed_steps(&self) -> HashSet<String> {
        let takers =
            self.draft.steps.iter().zip(&self.steps).filter(|(step, report)| {
                report.result.status == StepStatus::Succeeded && step.tool != visual::EVALUATE
            });
        let references = takers.flat_map(|(step, _)| step.references());
        references
            .filter(|(path, from)| !path.starts_with("/when") && from.run.is_none())
            .map(|(_, from)| from.step.clone())
            .collect()
    }
}

#[derive(Serialize, ToSchema)]
pub struct StepReport {
    pub id: String,
    pub tool: String,
    #[serde(flatten)]
    pub result: Outcome,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    pub questions: Vec<Question>,
    /// The calls of a `for_each`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<Outcome>,
}

#[derive(Serialize, ToSchema)]
pub struct Outcome {
    #[schema(schema_with = step_statuses)]
    pub status: StepStatus,
    /// What the call was really given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "output_value")]
    #[schema(value_type = Option<Value>)]
    pub output: Option<Output>,
    /// In the place of an output that the report has no room for, its size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Why it was skipped, is in doubt or is being retried, or that calls were left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many calls a person left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<usize>,
    /// The files that a search passed over, each with its `path` and the `reason`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    pub skipped_files: Vec<Skipped>,
    pub attempts: u32,
    /// Why the attempts before the last did not succeed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_errors: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<u64>)]
    pub duration_ms: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
}

fn timestamp<S: Serializer>(at: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time(*at))
}

pub fn time(at: Millis) -> String {
    jiff::Timestamp::from_millisecond(at.cast_signed()).unwrap_or_default().to_string()
}

fn one_of(names: &[&str]) -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(names.iter().copied()))
}

pub fn run_statuses() -> ObjectBuilder {
    one_of(RunStatus::NAMES)
}

fn step_statuses() -> ObjectBuilder {
    one_of(StepStatus::NAMES)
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
            _ => (
                None,
                progress
                    .calls
                    .iter()
                    .filter(|call| !call.state.has_ended())
                    .find_map(|call| Self::of_call(call).reason),
            ),
        };
        let left_out = Some(progress.left_out().len()).filter(|calls| *calls > 0);
        let of_all = |calls| format!("a person left out {calls} of its {}", count(progress.calls.len(), "call"));
        let reason = reason.or(left_out.map(of_all));
        let started = progress.calls.iter().filter_map(|call| call.started_at).min();
        let ended = progress.calls.iter().filter_map(|call| call.ended_at).max().filter(|_| progress.state.has_ended());
        let attempts = progress.calls.iter().map(|call| call.attempt).max().unwrap_or(0);
        Self {
            status: progress.status(),
            args: None,
            output_bytes: None,
            earlier_errors: Vec::new(),
            output: None,
            skipped_files: Vec::new(),
            error,
            reason,
            left_out,
            attempts,
            duration_ms: elapsed(started, ended),
            started_at: started.map(time),
        }
    }

    fn with(self, mut output: Option<Output>) -> Self {
        let skipped_files = output.as_mut().map(|output| std::mem::take(&mut output.skipped)).unwrap_or_default();
        Self { output, skipped_files, ..self }
    }

    pub(super) fn of_call(call: &Call) -> Self {
        let (error, reason) = match &call.state {
            CallState::Failed { error } => (Some(error.clone()), None),
            CallState::InDoubt { reason } | CallState::Held(Hold::Obstacle(reason)) => (None, Some(reason.clone())),
            CallState::BackingOff { error, .. } => (None, Some(format!("retrying after: {error}"))),
            CallState::LeftOut => (None, Some(SkipCause::LeftOut.to_string())),
            _ => (None, None),
        };
        Self {
            status: call.state.status(),
            args: None,
            output_bytes: None,
            earlier_errors: Vec::new(),
            output: None,
            skipped_files: Vec::new(),
            error,
            reason,
            left_out: (call.state == CallState::LeftOut).then_some(1),
            attempts: call.attempt,
            duration_ms: elapsed(call.started_at, call.ended_at),
            started_at: call.started_at.map(time),
        }
    }
}

fn elapsed(started: Option<Millis>, ended: Option<Millis>) -> Option<Millis> {
    Some(ended?.saturating_sub(started?))
}

pub(super) fn line_of(store: &Store, run: RunSummary) -> RunLine {
    let interrupted = run.status == RunStatus::Running && !store.is_mirror() && !store.is_driven(run.key);
    RunLine {
        run: run.id,
        status: run.status,
        title: run.title,
        plan_name: run.plan_name,
        created_at: run.created_at,
        updated_at: run.updated_at,
        interrupted,
    }
}

impl Service {
    /// Newest first. `cursor` is the `next` of the page before.
    pub fn runs(&self, filter: &RunFilter, cursor: Option<&str>, limit: usize) -> Result<Page<RunLine>, Error> {
        let cursor = cursor.map(|id| self.find_run(id)).transpose()?;
        if let Some(link) = self.link()? {
            let until = cursor.map(|run| run.created_at - 1).into_iter().chain(filter.until).min();
            let mut runs = link.headings(&RunFilter { until, ..filter.clone() }, limit.saturating_add(1))?;
            let has_more = runs.len() > limit;
            runs.truncate(limit);
            let next = runs.last().filter(|_| has_more).map(|run| run.id.clone());
            let line = |Heading { id, status, title, plan_name, created_at, updated_at, .. }| RunLine {
                run: id,
                status,
                title,
                plan_name,
                created_at,
                updated_at,
                interrupted: false,
            };
            return Ok(Page { items: runs.into_iter().map(line).collect(), next });
        }
        let before = cursor.map(|run| run.key);
        let Some(store) = self.reader()? else { return Ok(Page { items: Vec::new(), next: None }) };
        let mut runs = store.runs(filter, before, limit.saturating_add(1))?;
        let has_more = runs.len() > limit;
        runs.truncate(limit);
        let next = runs.last().filter(|_| has_more).map(|run| run.id.clone());
        Ok(Page { items: runs.into_iter().map(|run| line_of(store, run)).collect(), next })
    }

    pub fn no_such_step<'a>(id: &str, steps: impl Iterator<Item = &'a str> + Clone) -> Error {
        Error::new(Kind::NotFound, format!("the run has no step `{id}`; {}", suggest(id, "steps", steps)))
    }

    pub fn report(&self, run: &RunSummary) -> Result<RunReport, Error> {
        self.report_with(run, |_| true)
    }

    /// Only the wanted steps have their outputs.
    pub fn report_with(&self, run: &RunSummary, is_wanted: impl Fn(&str) -> bool) -> Result<RunReport, Error> {
        let store = self.reader.get().map_or_else(|| self.store(), Ok)?;
        store.reading(|| {
            let (record, machine, pending) =
                (store.record(run.key)?, store.machine(run.key)?, store.pending_consents(run.key)?);
            let (mut steps, mut tools, untouched) = (Vec::new(), BTreeMap::new(), Progress::default());
            // What awaits approval is what is shown.
            let (mut draft, snapshot) = match pending.last().map(|consent| &consent.subject) {
                Some(Subject::Retry(asked)) => (plan::read(&asked.plan).0, Some(asked.snapshot.clone())),
                _ if let Subject::Plan { snapshot, .. } = store.plan_consent(run.key)?.subject => {
                    (record.draft, Some(snapshot))
                }
                _ => (record.draft, None),
            };
            let (claims, mut room) = (store.tasks_of(run.key)?, REPORT_BYTES);
            // Where not all outputs fit, the last ones are those that were asked for.
            for step in draft.steps.iter_mut().rev() {
                let progress = machine.progress(&step.id).unwrap_or(&untouched);
                let bytes = store.output_bytes(progress)?;
                let is_held = is_wanted(&step.id) && bytes <= room;
                room -= if is_held { bytes } else { 0 };
                let mut report = step_report(store, run.key, step, progress, is_held)?;
                report.result.output_bytes = Some(bytes).filter(|bytes| !is_held && *bytes > 0);
                if step.tool == coding::TASK && progress.calls.iter().any(|call| call.state == CallState::Outside) {
                    let holder = claims.iter().find(|task| task.step == step.id).and_then(|task| task.holder.as_ref());
                    report.result.reason =
                        Some(holder.map_or("ready for `planwright code claim`".to_owned(), |holder| {
                            format!("claimed by {holder}")
                        }));
                }
                steps.push(report);
                if let (Some(snapshot), false) = (&snapshot, tools.contains_key(&step.tool)) {
                    tools.extend(snapshot.tool(&step.tool).map(|tool| (step.tool.clone(), tool)));
                }
            }
            steps.reverse();
            let approvals = pending.into_iter().map(|consent| Request::of(consent, &draft)).collect();
            let undone = undo::is_undone(&self.state_folder(), &run.id);
            let can_go_on = machine.status() == RunStatus::Failed && !undone && !self.is_on_temporal();
            Ok(RunReport {
                inputs: record.inputs,
                earlier_calls: Vec::new(),
                undone,
                next: can_go_on.then(|| format!("planwright retry {}", run.id)),
                temporal: self.options.temporal.clone(),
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
fn step_report(
    store: &Store,
    run: RunKey,
    step: &mut Step,
    progress: &Progress,
    with_output: bool,
) -> Result<StepReport, Error> {
    if !step.questions().is_empty() {
        step.answer(&store.answers(run, &step.id)?);
    }
    let result = Outcome::of_step(progress).with(if with_output { store.step_output(progress, None)? } else { None });
    let element = |call: &Call| match &call.state {
        // A step that has succeeded already lists its elements' outputs.
        CallState::Succeeded { output } if with_output && result.output.is_none() => {
            Ok(Outcome::of_call(call).with(Some(store.output(output, None)?)))
        }
        _ => Ok(Outcome::of_call(call)),
    };
    let elements = progress.calls.iter().filter(|_| progress.each).map(element).collect::<Result<_, Error>>()?;
    let mut questions = if progress.state.has_ended() { Vec::new() } else { step.questions() };
    questions.extend(progress.calls.iter().find_map(|call| match &call.state {
        CallState::Held(Hold::Question(question)) => {
            Some(Question { path: "/reply".to_owned(), question: question.clone() })
        }
        _ => None,
    }));
    Ok(StepReport { id: step.id.clone(), tool: step.tool.clone(), result, questions, elements })
}
