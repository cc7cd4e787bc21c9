//! `file_info`.

use std::path::Path;

use jiff::Timestamp;
use planwright_core::output::Output;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::arranging::Paths;
use super::error::FileToolError;
use super::project::Project;
use super::text::Lines;
use super::walk::Selection;
use crate::call::{CallContext, CallError, CallResult};

pub(super) fn describe(project: &Project, args: Paths, stop: &CancellationToken) -> CallResult {
    Ok(Output::structured(args.paths.iter().map(|given| one(project, given, stop)).collect::<Result<_, _>>()?))
}

fn one(project: &Project, given: &str, stop: &CancellationToken) -> Result<Value, CallError> {
    let path = project.admit_outside_git(given)?;
    let cannot = FileToolError::io("read", given);
    let about = path.metadata().map_err(cannot)?;
    let (bytes, counts) = if about.is_dir() {
        let inside = Selection { path: given.to_owned(), ignored: true, ..Selection::default() }.walk(project, stop)?;
        let (mut bytes, mut total) = (0, (0, 0));
        for file in inside.iter().filter(|found| !found.is_folder && !found.is_link) {
            let (lines, words) = lines_and_words(project, &file.path, &file.name, stop)?.unwrap_or_default();
            bytes += file.path.metadata().map_err(cannot)?.len();
            total = (total.0 + lines, total.1 + words);
        }
        (bytes, Some(total))
    } else {
        (about.len(), lines_and_words(project, &path, given, stop)?)
    };
    let modified = about.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
    let name = project.admit_entry(given).map_or_else(|_| project.relative(&path), |entry| project.relative(&entry));
    Ok(json!({
        "path": if name.is_empty() { "." } else { &name },
        "kind": if about.is_dir() { "folder" } else { "file" },
        "bytes": bytes,
        "modified": modified.map(|time| format!("{time:.0}")),
        "lines": counts.map(|(lines, _)| lines),
        "words": counts.map(|(_, words)| words),
    }))
}

/// `None` for a file that is not text.
fn lines_and_words(
    project: &Project,
    path: &Path,
    name: &str,
    stop: &CancellationToken,
) -> Result<Option<(usize, usize)>, CallError> {
    let cannot = FileToolError::io("read", name);
    let (mut reader, mut lines, mut words) = (Lines::open(project, path).map_err(cannot)?, 0, 0);
    for line in reader.by_ref() {
        if lines % 4096 == 0 && stop.is_cancelled() {
            return Err(CallContext::stopped());
        }
        (lines, words) = (lines + 1, words + line.map_err(cannot)?.split_whitespace().count());
    }
    Ok((!reader.is_binary).then_some((lines, words)))
}
