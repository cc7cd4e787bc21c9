//! Runs without their bulk, for a page that redraws often and for an agent whose context is dear.

use std::collections::BTreeMap;

use planwright_core::output::Output;
use planwright_core::plan::Question;
use planwright_core::run::{Call, Millis, StepStatus};
use planwright_core::text::clip;
use planwright_models::chat::Usage;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Outcome, Request, RunLine, RunReport, StepReport};

const MOST_MEDIA: usize = 16;
pub(super) const MOST_LISTED: usize = 100;

#[derive(Serialize, ToSchema)]
pub struct RunBrief {
    #[serde(flatten)]
    pub line: RunLine,
    pub steps: Vec<StepBrief>,
    pub approvals: Vec<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub usage: Option<Usage>,
    /// Why an approved run does not go on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stalled: Option<String>,
    /// The steps whose outputs are what was asked for.
    pub answers: Vec<String>,
    /// Its changes to files have been taken back.
    pub undone: bool,
    /// Its steps are tasks for agents.
    pub has_tasks: bool,
    /// How a person has changed the plan that an agent submitted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct StepBrief {
    pub id: String,
    pub tool: String,
    #[serde(flatten)]
    pub result: Outcome,
    /// The start of the output, as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// The length of the whole output, where the preview is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_chars: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    pub questions: Vec<Question>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elements: Option<Elements>,
    /// The pictures and videos among the output's `files`, each with its position there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Object>)]
    pub media: Vec<serde_json::Value>,
}

#[derive(Serialize, ToSchema)]
pub struct Elements {
    pub total: usize,
    pub succeeded: usize,
    /// The positions of the first that have failed.
    pub failed: Vec<usize>,
    /// The positions of the first that are in doubt.
    pub in_doubt: Vec<usize>,
    /// How many attempts each of those has had.
    pub attempts: Vec<u32>,
    pub failures: usize,
    /// The sum of its calls' times.
    pub work_ms: u64,
    /// When any call was under way, each as a start and an end in milliseconds since 1970.
    pub spans: Vec<[u64; 2]>,
}

fn call_times(calls: &[Call]) -> impl Iterator<Item = [Millis; 2]> {
    calls.iter().filter_map(|call| Some([call.started_at?, call.ended_at?.max(call.started_at?)]))
}

/// Pauses too short to be seen are left out, so that there are few spans however many calls there are.
fn spans(calls: &[Call]) -> Vec<[Millis; 2]> {
    let (mut times, mut spans): (Vec<_>, Vec<[Millis; 2]>) = (call_times(calls).collect(), Vec::new());
    times.sort_unstable();
    let least_pause = times.last().map_or(0, |[last, _]| (last - times[0][0]) / MOST_LISTED as Millis);
    for [start, end] in times {
        match spans.last_mut().filter(|last| start <= last[1] + least_pause) {
            Some(last) => last[1] = last[1].max(end),
            None => spans.push([start, end]),
        }
    }
    spans
}

impl RunBrief {
    /// `room` gives the most characters of each step's preview.
    pub fn of(report: RunReport, room: impl Fn(&str) -> usize) -> Self {
        let leading = report.leading_steps();
        let summary = report.steps.iter().find(|step| report.presentation(&step.tool).sums_up);
        let is_answer = |step: &&StepReport| summary.map_or(!leading.contains(&step.id), |only| only.id == step.id);
        let answers = report.steps.iter().filter(is_answer).map(|step| step.id.clone()).collect();
        let has_tasks = report.steps.iter().any(|step| report.presentation(&step.tool).is_task);
        let brief = |StepReport { id, tool, mut result, questions, elements }| {
            let calls = report.machine.progress(&id).map_or(&[][..], |progress| &progress.calls);
            let output = result.output.take();
            let (text, room) = (output.as_ref().map(Output::as_text), room(&id));
            let with = |status| (0..elements.len()).filter(|at| elements[*at].status == status).collect::<Vec<_>>();
            let files = output.as_ref().and_then(|output| output.value.follow("/files").ok());
            let files = files.iter().filter_map(|files| files.tree()?.as_array()).flatten().enumerate();
            let media = files.filter_map(|(nth, name)| {
                Some(serde_json::json!({"nth": nth, "name": name, "type": media_type(name.as_str()?)?}))
            });
            let in_doubt: Vec<usize> = with(StepStatus::InDoubt).into_iter().take(MOST_LISTED).collect();
            StepBrief {
                media: media.take(MOST_MEDIA).collect(),
                preview: text.as_ref().filter(|_| room > 0).map(|text| clip(text, room).into_owned()),
                output_chars: text.map(|text| text.chars().count()).filter(|chars| *chars > room),
                elements: (!elements.is_empty()).then(|| Elements {
                    total: elements.len(),
                    succeeded: with(StepStatus::Succeeded).len(),
                    failed: with(StepStatus::Failed).into_iter().take(MOST_LISTED).collect(),
                    attempts: in_doubt.iter().map(|at| elements[*at].attempts).collect(),
                    in_doubt,
                    failures: with(StepStatus::Failed).len(),
                    work_ms: call_times(calls).map(|[start, end]| end - start).sum(),
                    spans: spans(calls),
                }),
                id,
                tool,
                result,
                questions,
            }
        };
        Self {
            line: report.line,
            steps: report.steps.into_iter().map(brief).collect(),
            approvals: report.approvals,
            usage: report.usage,
            stalled: None,
            answers,
            undone: report.undone,
            has_tasks,
            edits: report.edits,
        }
    }
}

/// Which part of an output is wanted.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Part {
    pub step: String,
    /// A JSON Pointer into the output.
    pub path: Option<String>,
    /// In characters.
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Excerpt {
    pub text: String,
    pub total_chars: usize,
    /// The offset of the rest, if there is any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedRun {
    #[serde(flatten)]
    pub line: RunLine,
    /// The start of each input that was given or has a default, which tells the runs of one plan apart.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
pub struct InboxItem {
    #[serde(flatten)]
    pub line: RunLine,
    /// What a person is needed for.
    pub needs: Vec<String>,
    /// The gravest effect among the plan's tools, since a title is only its author's word.
    pub effect: String,
    /// The tools that have that effect.
    pub tools: Vec<String>,
}

/// The type of a file that a browser can show, by its name.
pub fn media_type(name: &str) -> Option<&'static str> {
    let types = [
        ("png", "image/png"),
        ("jpg", "image/jpeg"),
        ("jpeg", "image/jpeg"),
        ("webp", "image/webp"),
        ("gif", "image/gif"),
        ("mp4", "video/mp4"),
        ("webm", "video/webm"),
    ];
    let extension = name.rsplit_once('.')?.1;
    types.into_iter().find(|(own, _)| own.eq_ignore_ascii_case(extension)).map(|(_, kind)| kind)
}
