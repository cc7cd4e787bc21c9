//! Saved plans, each as one tool whose arguments are its inputs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use planwright_core::check::TIMES;
use planwright_core::document::Document;
use planwright_core::plan;
use planwright_core::tool::Tool;
use serde_json::{Value, json};

use super::error::OpenError;
use super::source::SAVED_PLANS;
use super::{Reach, Source};
use crate::files::{self, FileError};

pub(super) fn is_plan(value: &Value) -> bool {
    value["steps"].as_array().is_some_and(|steps| steps.iter().any(|step| step.get("tool").is_some()))
}

#[derive(Debug, thiserror::Error)]
enum PlanError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{place}: {message}")]
    Invalid { place: String, message: String },
}

fn tool(path: &Path) -> Result<Option<Tool>, PlanError> {
    let shown = path.display().to_string();
    let document = Document::parse(&shown, &files::read_bytes(path)?).map_err(FileError::syntax(&shown))?;
    if !is_plan(&document.value) {
        return Ok(None);
    }
    let (draft, faults) = plan::read(&document.value);
    if let Some(fault) = faults.errors.first() {
        return Err(PlanError::Invalid {
            place: document.source.describe(&fault.path),
            message: fault.message.clone(),
        });
    }
    let inputs = || draft.inputs.iter().filter(|(name, _)| !TIMES.contains(&name.as_str()));
    let required: Vec<&String> =
        inputs().filter(|(_, schema)| schema.get("default").is_none()).map(|(name, _)| name).collect();
    let schema = json!({"type": "object", "properties": inputs().map(|(name, schema)| (name, schema.clone())).collect::<Value>(), "required": required, "additionalProperties": false});
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let about = if draft.request.is_empty() {
        format!("Run the saved plan {}.", name.replace(['-', '_'], " "))
    } else {
        draft.request.clone()
    };
    let mut tool = Tool::new(name, about, schema);
    (tool.steps_of, tool.saved_in) = (Some(Arc::new(draft)), Some(path.to_owned()));
    Ok(Some(tool))
}

/// The plans among the files, and what is wrong with those that cannot be read.
pub fn plans_in(paths: &[PathBuf]) -> (Vec<Tool>, Vec<String>) {
    let (mut tools, mut warnings) = (Vec::new(), Vec::new());
    for path in paths {
        match tool(path) {
            Ok(tool) => tools.extend(tool),
            Err(cause) => warnings.push(format!("{cause}; the plan is left out")),
        }
    }
    (tools, warnings)
}

/// An error is the first fault, where there is one and no plan.
pub(super) fn open(name: &str, origin: &str, paths: &[PathBuf]) -> Result<Source, OpenError> {
    let (tools, warnings) = plans_in(paths);
    if tools.is_empty() {
        return Err(OpenError::NothingUsable(warnings.into_iter().take(1).collect()));
    }
    Ok(Source {
        warnings,
        ..Source::new(
            name,
            SAVED_PLANS,
            origin,
            tools,
            Reach::None("holds saved plans, which run only as a part of a plan"),
        )
    })
}
