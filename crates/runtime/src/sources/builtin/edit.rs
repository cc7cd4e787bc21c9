//! `write_file`, `append_file` and `multi_edit_file`.

use planwright_core::basis::sha256;
use planwright_core::output::Output;
use planwright_core::text::count;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::changes::{Changes, FileChange, Operation, as_text};
use super::project::Project;
use super::reading::bytes_of;
use super::replace::Edit;
use crate::call::{CallError, CallResult};
use crate::files::{self, cause};

#[derive(Deserialize)]
pub(super) struct Content {
    path: String,
    content: String,
}

#[derive(Deserialize)]
pub(super) struct Edits {
    path: Option<String>,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    files: Vec<Edits>,
}

pub(super) fn write(project: &Project, args: Content) -> Result<Output, String> {
    let path = project.admit(&args.path)?;
    if path.is_dir() || args.path.ends_with('/') {
        return Err(format!("`{}` is a folder; name a file in it", args.path));
    }
    let change = match bytes_of(&path, &args.path) {
        Ok(old) if old == args.content.as_bytes() => "unchanged",
        _ if path.exists() => "updated",
        _ => "created",
    };
    if change != "unchanged" {
        files::write_whole(&path, args.content.as_bytes())
            .map_err(|error| format!("cannot write `{}`: {}", args.path, cause(&error)))?;
    }
    let (name, bytes) = (project.relative(&path), args.content.len());
    let text = format!("{change} {name} ({}, {})", count(args.content.lines().count(), "line"), count(bytes, "byte"));
    Ok(Output::with_text(json!({"path": name, "change": change, "bytes": bytes}), Some(text)))
}

/// Enough to tell, after a crash, whether the files were written.
#[derive(Serialize, Deserialize)]
pub(super) struct Handle {
    /// Each file's name, with its digests before and after.
    files: Vec<(String, Option<String>, String)>,
    /// None are made by an append.
    replacements: usize,
    /// The call's output and its text, where the fields above do not tell them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    output: Option<(Value, Option<String>)>,
}

pub(super) fn append(project: &Project, args: Content) -> Result<Changes, String> {
    let mut changes = Changes::default();
    let file = changes.open(project, &args.path, None)?;
    let mut new = as_text(file.old.as_deref().unwrap_or_default(), &args.path)?.to_owned();
    let newline = if new.contains("\r\n") { "\r\n" } else { "\n" };
    for addition in [args.content.as_str(), ""] {
        new += if new.is_empty() || new.ends_with('\n') { "" } else { newline };
        new += addition;
    }
    file.new = Some(new.into());
    Ok(changes)
}

pub(super) fn replace(project: &Project, mut args: Edits) -> Result<Changes, String> {
    let others = std::mem::take(&mut args.files);
    let edit = |file: Edits| Some(Operation::Edit { path: file.path?, edits: file.edits });
    Changes::of(project, &std::iter::once(args).chain(others).filter_map(edit).collect::<Vec<_>>())
}

impl Handle {
    pub fn of(changes: &Changes) -> Self {
        let digests = |file: &FileChange| {
            (file.name.clone(), file.old.as_deref().map(sha256), sha256(file.new.as_deref().unwrap_or_default()))
        };
        let output = changes.output.clone().map(|output| (output.value.into_value(), output.text));
        Self { files: changes.files.iter().map(digests).collect(), replacements: changes.replacements, output }
    }

    pub fn output(&self) -> Output {
        if let Some((value, text)) = self.output.clone() {
            return Output::with_text(value, text);
        }
        let names: Vec<&str> = self.files.iter().map(|(name, ..)| name.as_str()).collect();
        let text = match self.replacements {
            0 => format!("appended to {}", names.join(", ")),
            made => format!("made {} in {}", count(made, "replacement"), names.join(", ")),
        };
        Output::with_text(json!({"modified": names, "replacements": self.replacements}), Some(text))
    }
}

pub(super) fn look_up(project: &Project, handle: &str) -> CallResult {
    let handle: Handle = serde_json::from_str(handle).map_err(|error| CallError::Unknown(error.to_string()))?;
    let digest =
        |name: &str| project.admit(name).and_then(|path| bytes_of(&path, name)).ok().map(|bytes| sha256(&bytes));
    let now: Vec<Option<String>> = handle.files.iter().map(|(name, ..)| digest(name)).collect();
    if handle.files.iter().zip(&now).all(|((_, _, after), now)| now.as_ref() == Some(after)) {
        Ok(handle.output())
    } else if handle.files.iter().zip(&now).all(|((_, before, _), now)| now == before) {
        Err(CallError::NotStarted)
    } else {
        Err(CallError::Unknown(
            "the files are neither all as they were nor all as the edit would leave them".to_owned(),
        ))
    }
}
