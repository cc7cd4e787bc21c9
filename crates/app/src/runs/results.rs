//! What one step gave: its whole output in the form that suits it, and each of its calls.

use planwright_core::data::Data;
use planwright_core::policy::SHELL_TOOL;
use planwright_core::run::{CallState, StepStatus};
use planwright_core::text::clip;
use planwright_core::tool::{Effect, Tool};
use planwright_engine::store::RunSummary;
use planwright_tools::sources::BUILTIN;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Detail, Outcome, RunReport};
use crate::error::{conflict, no_such_step};
use crate::{Error, Workspace};

const PREVIEW_CHARS: usize = 2000;

/// What a step's output is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Data,
    /// A file's content, which is shown as it is written even if it is JSON.
    File,
    /// What a command printed, likewise.
    Printout,
    /// What a tool says of a change that it made.
    Change,
}

impl Kind {
    pub fn of(tool: &Tool) -> Self {
        match (tool.binding.as_str(), tool.name.as_str(), tool.effect()) {
            (BUILTIN, "read_file", _) => Self::File,
            (BUILTIN, SHELL_TOOL, _) => Self::Printout,
            (_, _, Effect::Reads) => Self::Data,
            _ => Self::Change,
        }
    }

    /// The tool's own text, unless that is only its data as JSON.
    pub fn own_words(self, text: Option<&str>, is_null: bool) -> Option<&str> {
        let is_json = |text: &str| text.trim_start().starts_with(['{', '[', '"']) || (text.trim() == "null" && is_null);
        let is_data = |text: &str| {
            is_json(text)
                && serde_json::Deserializer::from_str(text)
                    .into_iter::<serde::de::IgnoredAny>()
                    .all(|part| part.is_ok())
        };
        text.filter(|text| matches!(self, Self::File | Self::Printout) || !(text.trim().is_empty() || is_data(text)))
    }
}

#[derive(Serialize, ToSchema)]
pub struct StepResult {
    /// Left out where the text says it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub value: Option<Data>,
    /// The tool's own words, a file's content, or what a command printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The report with this step alone, and without outputs.
fn report_of(workspace: &Workspace, run: &RunSummary, id: &str) -> Result<RunReport, Error> {
    let mut report = workspace.reports.report_with(run, |_| false)?;
    report.steps.retain(|step| step.id == id);
    if report.steps.is_empty() {
        return Err(no_such_step(id, report.draft.steps.iter().map(|step| step.id.as_str())));
    }
    Ok(report)
}

pub fn result(workspace: &Workspace, run: &RunSummary, id: &str, element: Option<usize>) -> Result<StepResult, Error> {
    let (store, report) = (workspace.host.store()?.reader(), report_of(workspace, run, id)?);
    let kind = report.tools.get(&report.steps[0].tool).map_or(Kind::Data, Kind::of);
    let progress = report.machine.progress(id);
    let output = match element.map(|element| progress?.calls.get(element).map(|call| &call.state)) {
        None => progress.map(|progress| store.step_output(progress, None)).transpose()?.flatten(),
        Some(Some(CallState::Succeeded { output })) => Some(store.output(output, None)?),
        Some(_) => None,
    };
    let output = output.ok_or_else(|| conflict(format!("that call of `{id}` has no output")))?;
    let texts =
        if output.element_texts.is_empty() { std::slice::from_ref(&output.text) } else { &output.element_texts };
    // An element that is only a string has no text beside it.
    let is_as_written = matches!(kind, Kind::File | Kind::Printout) && !output.element_texts.is_empty();
    let written = |at: usize| is_as_written.then(|| output.value[at].as_str()).flatten();
    let words: Option<Vec<&str>> = texts
        .iter()
        .enumerate()
        .map(|(at, text)| kind.own_words(text.as_deref(), true).or_else(|| written(at)))
        .collect();
    let text = words.map(|words| words.join("\n"));
    Ok(StepResult { value: (text.is_none() || kind == Kind::Data).then_some(output.value), text })
}

#[derive(Serialize, ToSchema)]
pub struct Calls {
    pub calls: Vec<CallReport>,
    pub total: usize,
}

#[derive(Serialize, ToSchema)]
pub struct CallReport {
    /// Its position in a `for_each`, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<usize>,
    #[serde(flatten)]
    pub result: Outcome,
    /// The start of an element's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
    /// Whether the output has more than that.
    pub is_cut: bool,
}

/// Those in doubt come first, and then those that failed.
pub fn calls(workspace: &Workspace, run: &RunSummary, id: &str, offset: usize, limit: usize) -> Result<Calls, Error> {
    let mut report = workspace.reports.with_calls(run, report_of(workspace, run, id)?, Detail::All)?;
    let (store, step) = (workspace.host.store()?.reader(), report.steps.swap_remove(0));
    let Some(progress) = report.machine.progress(id) else { return Ok(Calls { calls: Vec::new(), total: 0 }) };
    let mut all: Vec<(Option<usize>, Outcome)> = match progress.each {
        true => step.elements.into_iter().enumerate().map(|(at, outcome)| (Some(at), outcome)).collect(),
        false => Vec::from_iter((!progress.calls.is_empty()).then_some((None, step.result))),
    };
    all.sort_by_key(|(_, outcome)| (outcome.status != StepStatus::InDoubt, outcome.status != StepStatus::Failed));
    let (total, mut calls) = (all.len(), Vec::new());
    for (element, result) in all.into_iter().skip(offset).take(limit) {
        let output = match element.map(|element| &progress.calls[element].state) {
            Some(CallState::Succeeded { output }) => Some(store.output(output, None)?),
            _ => None,
        };
        let text = output.as_ref().map(|output| output.as_text());
        let preview = text.as_ref().map(|text| clip(text, PREVIEW_CHARS).into_owned());
        calls.push(CallReport { element, result, is_cut: preview.as_deref() != text.as_deref(), preview });
    }
    Ok(Calls { calls, total })
}
