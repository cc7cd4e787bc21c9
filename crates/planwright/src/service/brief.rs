//! Runs without their bulk, for a page that redraws often and for an agent whose context is dear.

use planwright_core::output::Output;
use planwright_core::plan::Question;
use planwright_core::run::{CallState, Hold, RunStatus, StepState, StepStatus};
use planwright_core::text::clip;
use planwright_core::tool::{Effect, Tool};
use planwright_engine::store::{RunFilter, RunSummary, Subject};
use planwright_models::chat::Usage;
use planwright_tools::sources::visual;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::report::line_of;
use super::{Outcome, Page, Request, RunLine, RunReport, Service, StepReport};
use crate::error::{Error, Kind};

const EXCERPT_CHARS: usize = 8000;
const MOST_EXCERPT_CHARS: usize = 1_000_000;
const MOST_MEDIA: usize = 16;
const MOST_DOUBTS: usize = 100;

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
                Some(serde_json::json!({"nth": nth, "name": name, "type": visual::media_type(name.as_str()?)?}))
            });
            let in_doubt: Vec<usize> = with(StepStatus::InDoubt).into_iter().take(MOST_DOUBTS).collect();
            StepBrief {
                media: media.take(MOST_MEDIA).collect(),
                preview: text.as_ref().filter(|_| room > 0).map(|text| clip(text, room).into_owned()),
                output_chars: text.map(|text| text.chars().count()).filter(|chars| *chars > room),
                elements: (!elements.is_empty()).then(|| Elements {
                    total: elements.len(),
                    succeeded: with(StepStatus::Succeeded).len(),
                    failed: with(StepStatus::Failed).into_iter().take(MOST_DOUBTS).collect(),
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

fn gravest(asked: &Subject) -> (Effect, Vec<String>) {
    let Subject::Plan { snapshot, .. } = asked else { return (Effect::Writes, Vec::new()) };
    let tools: Vec<Tool> = snapshot.tools().collect();
    let effect = tools.iter().map(Tool::effect).max().unwrap_or(Effect::Reads);
    (effect, tools.into_iter().filter(|tool| tool.effect() == effect).map(|tool| tool.name).collect())
}

/// How far a run has come, which takes no output to tell.
pub struct Standing {
    pub steps: usize,
    pub ended: usize,
    pub has_ended: bool,
    pub asks_consent: bool,
    pub is_driven: bool,
}

impl Service {
    pub fn standing(&self, run: &RunSummary) -> Result<Standing, Error> {
        let store = self.store()?;
        let (is_driven, machine) = (store.is_driven(run.key), store.reading(|| store.machine(run.key))?);
        let progress = &machine.snapshot().progress;
        Ok(Standing {
            steps: progress.len(),
            ended: progress.iter().filter(|step| step.state.has_ended()).count(),
            has_ended: machine.status().has_ended(),
            asks_consent: !store.pending_consents(run.key)?.is_empty(),
            is_driven,
        })
    }

    pub fn excerpt(&self, run: &RunSummary, part: &Part) -> Result<Excerpt, Error> {
        let store = self.store()?;
        let (machine, id) = (store.machine(run.key)?, &part.step);
        let progress = machine
            .progress(id)
            .ok_or_else(|| Self::no_such_step(id, machine.snapshot().specs.iter().map(|spec| spec.id.as_str())))?;
        let output = store.step_output(progress, None)?;
        let output = output
            .ok_or_else(|| Error::new(Kind::Conflict, format!("`{id}` has no output: it is {}", progress.status())))?;
        let whole = match part.path.as_deref() {
            None | Some("") => output.as_text(),
            Some(path) => output.value.follow(path).map_err(Error::bad_input)?.text().into_owned().into(),
        };
        let (offset, limit) =
            (part.offset.unwrap_or(0), part.limit.unwrap_or(EXCERPT_CHARS).clamp(1, MOST_EXCERPT_CHARS));
        let total_chars = whole.chars().count();
        let next = offset.checked_add(limit).filter(|next| *next < total_chars);
        Ok(Excerpt { text: whole.chars().skip(offset).take(limit).collect(), total_chars, next })
    }

    /// All that waits for a person, newest first.
    pub fn inbox(&self, cursor: Option<&str>, limit: usize) -> Result<Page<InboxItem>, Error> {
        let open = [RunStatus::AwaitingApproval, RunStatus::Waiting, RunStatus::Running];
        let (store, mut before) = (self.store()?, cursor.map(|id| self.find_run(id)).transpose()?.map(|run| run.key));
        let mut items = Vec::new();
        loop {
            let runs = store.runs(&RunFilter::of(&open), before, 200)?;
            let Some(last) = runs.last() else { return Ok(Page { items, next: None }) };
            before = Some(last.key);
            for run in runs {
                let needs = self.needs_of(&run).unwrap_or_else(|error| vec![format!("It cannot be read: {error}")]);
                if !needs.is_empty() && items.len() == limit {
                    return Ok(Page { next: items.last().map(|item: &InboxItem| item.line.run.clone()), items });
                }
                if !needs.is_empty() {
                    let (effect, tools) = gravest(&store.plan_consent(run.key)?.subject);
                    items.push(InboxItem { line: line_of(store, run), needs, effect: effect.to_string(), tools });
                }
            }
        }
    }

    pub(super) fn needs_of(&self, run: &RunSummary) -> Result<Vec<String>, Error> {
        if run.status == RunStatus::AwaitingApproval {
            let by = if self.store()?.setup(run.key)?.by_agent { " that an agent submitted" } else { "" };
            return Ok(vec![format!("Approve the plan{by}")]);
        }
        let (store, machine) = (self.store()?, self.store()?.machine(run.key)?);
        let steps = machine.snapshot().specs.iter().zip(&machine.snapshot().progress);
        let needs = steps.filter_map(|(spec, progress)| match (&progress.state, progress.status()) {
            (StepState::NeedsAnswer, _) => Some(format!("Answer {}", spec.id)),
            (StepState::NeedsConsent(_), _) => Some(format!("Allow {}", spec.id)),
            (_, StepStatus::InDoubt) => Some(format!("Settle {}, which is in doubt", spec.id)),
            _ => progress.calls.iter().find_map(|call| match &call.state {
                CallState::Held(Hold::Question(_)) => Some(format!("Answer {}", spec.id)),
                CallState::Held(Hold::Obstacle(cause)) => Some(format!("Unblock {}: {cause}", spec.id)),
                _ => None,
            }),
        });
        let mut needs: Vec<String> = needs.take(MOST_DOUBTS).collect();
        // A run that was approved a moment ago is about to be driven.
        let is_left = needs.is_empty()
            && machine.has_work()
            && run.updated_at.abs_diff(planwright_tools::system::now()) > 1000
            && !store.is_driven(run.key);
        needs.extend(is_left.then(|| "Resume the run".to_owned()));
        Ok(needs)
    }
}
