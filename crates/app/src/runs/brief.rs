//! Runs without their bulk, for a page that redraws often and for an agent whose context is dear.

use planwright_core::output::Output;
use planwright_core::plan::Question;
use planwright_core::run::StepStatus;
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
}

impl RunBrief {
    /// `room` gives the most characters of each step's preview.
    pub fn of(report: RunReport, room: impl Fn(&str) -> usize) -> Self {
        let brief = |StepReport { id, tool, mut result, questions, elements }| {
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
