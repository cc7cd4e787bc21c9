//! `search_files`.

use std::fmt::Write;
use std::io::{self, ErrorKind};

use planwright_core::data::List;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::{Output, Skipped};
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::keys;
use super::pattern::{Matching, Pattern, Syntax};
use super::project::Project;
use super::text::{Lines, without_ending};
use super::walk::{Found, Selection};
use crate::call::{CallContext, CallError, CallResult};
use crate::files::cause;

const MOST_BYTES: usize = OUTPUT_BYTES / 4;

#[derive(Deserialize)]
pub(super) struct Args {
    pattern: String,
    syntax: Option<Syntax>,
    #[serde(flatten)]
    matching: Matching,
    #[serde(flatten)]
    selection: Selection,
}

enum Miss {
    /// Why the file was not searched.
    Skipped(String),
    Failed(CallError),
}

impl From<io::Error> for Miss {
    fn from(error: io::Error) -> Self {
        Self::Skipped(format!("it cannot be read: {}", cause(&error)))
    }
}

pub(super) fn search(project: &Project, args: Args, stop: &CancellationToken) -> CallResult {
    let pattern = Pattern::new(&args.pattern, args.syntax.unwrap_or(Syntax::Text), args.matching)?;
    let is_one_file = project.admit(&args.selection.path)?.is_file();
    let (files, mut skipped) = args.selection.files_to_search(project, stop)?;
    let (mut matches, mut text) = (List::new(OUTPUT_BYTES), String::new());
    for file in &files {
        let is_named = is_one_file || args.selection.patterns().any(|given| keys::is_named_by(given, &file.name));
        match hits(project, file, &pattern, is_named, MOST_BYTES.saturating_sub(text.len()), stop) {
            Ok(hits) => {
                for (number, line) in hits {
                    let _ = writeln!(text, "{}:{number}:{line}", file.name);
                    matches
                        .push_value(&json!({"path": file.name, "line": number, "text": line}))
                        .map_err(String::from)?;
                }
            }
            Err(Miss::Failed(error)) => return Err(error),
            Err(Miss::Skipped(reason)) if is_one_file => {
                return Err(format!("`{}` was not searched, as {reason}", file.name).into());
            }
            Err(Miss::Skipped(reason)) => skipped.push(Skipped { path: file.name.clone(), reason, kept: None }),
        }
    }
    skipped.sort();
    Ok(Output { skipped, ..Output::of(matches.finish(), Some(text)) })
}

/// The lines that match, with their numbers.
fn hits(
    project: &Project,
    file: &Found,
    pattern: &Pattern,
    is_named: bool,
    mut bytes_left: usize,
    stop: &CancellationToken,
) -> Result<Vec<(u64, String)>, Miss> {
    let secret = || Miss::Skipped("it may hold secrets; name it to search it".to_owned());
    if !is_named && (keys::holds_keys(&file.name) || keys::holds_keys(&file.path.to_string_lossy())) {
        return Err(secret());
    }
    let mut lines = match Lines::open(project, &file.path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        opened => opened?,
    };
    let mut hits = Vec::new();
    for (line, number) in lines.by_ref().zip(1_u64..) {
        if number % 4096 == 1 && stop.is_cancelled() {
            return Err(Miss::Failed(CallContext::stopped()));
        }
        let line = line?;
        let line = without_ending(&line);
        if number == 1 && !is_named && keys::begins_a_key(line) {
            return Err(secret());
        }
        if pattern.is_in(line) {
            bytes_left = bytes_left.checked_sub(file.name.len() + line.len() + 4).ok_or_else(|| {
                Miss::Failed(
                    format!("the matches are over the limit of {} MiB; narrow the search", MOST_BYTES >> 20).into(),
                )
            })?;
            hits.push((number, line.to_owned()));
        }
    }
    if lines.is_binary { Err(Miss::Skipped("it is not text".to_owned())) } else { Ok(hits) }
}
