//! A run as people and programs see it. This is the JSON of `run`, `show` and `resume`, so fields are only ever added.

use std::collections::{BTreeMap, HashSet};

use planwright_core::check::Inputs;
use planwright_core::output::{Output, Skipped};
use planwright_core::plan::{Draft, Provenance, Question, Step};
use planwright_core::run::{Call, CallState, Hold, Millis, Progress, Run, RunStatus, SkipCause, StepState, StepStatus};
use planwright_core::text::count;
use planwright_core::tool::Tool;
use planwright_engine::store::RunHeading;
use planwright_models::chat::Usage;
use serde::{Serialize, Serializer};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, Type};

use super::Request;
use crate::{Activity, Claiming, Presentation};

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
    /// How a suggested command begins, so that it finds this run.
    #[serde(skip)]
    pub program: String,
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
    /// How a person has changed the plan that an agent submitted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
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
    #[serde(skip)]
    pub(super) presentations: BTreeMap<String, Presentation>,
    /// As it was when the steps were read.
    #[serde(skip)]
    pub(super) machine: Run,
}

/// A call that a retry has replaced.
#[derive(Serialize, ToSchema)]
pub struct EarlierCall {
    pub step: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<usize>,
    pub tool: String,
    #[serde(flatten)]
    pub result: Outcome,
}

impl From<RunHeading> for RunLine {
    fn from(RunHeading { id, title, status, plan_name, created_at, updated_at, is_interrupted }: RunHeading) -> Self {
        Self { run: id, status, title, plan_name, created_at, updated_at, interrupted: is_interrupted }
    }
}

impl RunReport {
    pub fn presentation(&self, tool: &str) -> Presentation {
        self.presentations.get(tool).copied().unwrap_or_default()
    }

    /// How the steps that wait to be done outside are taken, if any do.
    pub fn claiming(&self) -> Option<Claiming> {
        let is_outside = |progress: &Progress| progress.calls.iter().any(|call| call.state == CallState::Outside);
        let mut waiting = self.steps.iter().filter(|step| self.machine.progress(&step.id).is_some_and(is_outside));
        waiting.find_map(|step| self.presentation(&step.tool).claiming)
    }

    /// How many calls were not made because a person left them out.
    pub fn left_out(&self) -> usize {
        self.steps.iter().filter_map(|step| step.result.left_out).sum()
    }

    /// The steps that only lead up to others, whatever has come of those.
    pub fn leading_steps(&self) -> HashSet<&String> {
        let takers = self.draft.steps.iter().filter(|step| !self.presentation(&step.tool).only_inspects);
        let references = takers.flat_map(Step::references).filter(|(_, from)| from.run.is_none());
        let looks = self.draft.steps.iter().filter(|step| step.tool == planwright_core::look::TOOL);
        references
            .map(|(_, from)| &from.step)
            .chain(looks.flat_map(|step| step.needs.iter().chain([&step.id])))
            .collect()
    }

    /// The steps whose outputs a later step has taken further. The others' are what the user asked for.
    pub fn consumed_steps(&self) -> HashSet<String> {
        let takers = self.draft.steps.iter().zip(&self.steps).filter(|(step, report)| {
            report.result.status == StepStatus::Succeeded && !self.presentation(&step.tool).only_inspects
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
    #[serde(skip)]
    pub skip_cause: Option<SkipCause>,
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
    /// A task's own account of its time and attempts, in which a person's answer is no attempt.
    #[serde(skip)]
    pub spent: Option<String>,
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
        let skip_cause = if let StepState::Skipped(cause) = &progress.state { Some(cause.clone()) } else { None };
        Self { error, reason, skip_cause, left_out, ..Self::timed(progress.status(), attempts, started, ended) }
    }

    pub fn running() -> Self {
        Self::timed(StepStatus::Running, 0, None, None)
    }

    fn timed(status: StepStatus, attempts: u32, started: Option<Millis>, ended: Option<Millis>) -> Self {
        Self {
            status,
            args: None,
            output: None,
            output_bytes: None,
            error: None,
            reason: None,
            skip_cause: None,
            left_out: None,
            skipped_files: Vec::new(),
            attempts,
            earlier_errors: Vec::new(),
            duration_ms: started.zip(ended).map(|(started, ended)| ended.saturating_sub(started)),
            started_at: started.map(time),
            spent: None,
        }
    }

    pub fn add_activity(&mut self, activity: Option<Activity>) {
        let Some(Activity { spent, latest }) = activity else { return };
        self.spent = Some(spent).filter(|spent| !spent.is_empty());
        if self.status == StepStatus::Running && !latest.is_empty() {
            self.reason.get_or_insert(latest);
        }
    }

    pub(super) fn with(self, mut output: Option<Output>) -> Self {
        let mut skipped_files = output.as_mut().map(|output| std::mem::take(&mut output.skipped)).unwrap_or_default();
        let unread = skipped_files.pop_if(|last| last.kept.is_some()).map(|rest| rest.reason);
        Self { output, skipped_files, reason: self.reason.or(unread), ..self }
    }

    pub(super) fn of_call(call: &Call) -> Self {
        let (error, reason) = match &call.state {
            CallState::Failed { error } => (Some(error.clone()), None),
            CallState::InDoubt { reason } | CallState::Held(Hold::Obstacle(reason)) => (None, Some(reason.clone())),
            CallState::BackingOff { error, .. } => (None, Some(format!("retrying after: {error}"))),
            CallState::LeftOut => (None, Some(SkipCause::LeftOut.to_string())),
            _ => (None, None),
        };
        let left_out = (call.state == CallState::LeftOut).then_some(1);
        Self {
            error,
            reason,
            left_out,
            ..Self::timed(call.state.status(), call.attempt, call.started_at, call.ended_at)
        }
    }
}
