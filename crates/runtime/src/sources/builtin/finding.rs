//! `list_files` and `search_files`.

use std::fmt::Write;
use std::io::ErrorKind;

use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::output::Output;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::pattern::{Matching, Pattern, Syntax};
use super::project::Project;
use super::text::{Lines, without_ending};
use super::walk::{Found, Selection, unreadable};
use crate::call::{CallContext, CallResult};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Files,
    Folders,
    All,
}

#[derive(Deserialize)]
pub(super) struct List {
    #[serde(flatten)]
    selection: Selection,
    recursive: Option<bool>,
    kind: Option<Kind>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    pattern: String,
    syntax: Option<Syntax>,
    #[serde(flatten)]
    matching: Matching,
    #[serde(flatten)]
    selection: Selection,
}

pub(super) fn list(project: &Project, mut args: List, stop: &CancellationToken) -> CallResult {
    if args.recursive == Some(false) {
        args.selection.depth = Some(1);
        args.kind.get_or_insert(Kind::All);
    }
    let kind = args.kind.unwrap_or(Kind::Files);
    let is_wanted = |found: &Found| kind == Kind::All || found.is_folder == (kind == Kind::Folders);
    let name = |found: Found| if found.is_folder { found.name + "/" } else { found.name };
    Ok(Output::structured(args.selection.walk(project, stop)?.into_iter().filter(is_wanted).map(name).collect()))
}

pub(super) fn search(project: &Project, args: Search, stop: &CancellationToken) -> CallResult {
    let pattern = Pattern::new(&args.pattern, args.syntax, args.matching)?;
    let (mut matches, mut text) = (Vec::new(), String::new());
    for Found { name, path, .. } in args.selection.walk(project, stop)?.iter().filter(|found| !found.is_folder) {
        let mut lines = match Lines::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            opened => opened.map_err(|error| unreadable(name, &error))?,
        };
        let before = (matches.len(), text.len());
        for (line, number) in lines.by_ref().zip(1_u64..) {
            if number % 4096 == 1 && stop.is_cancelled() {
                return Err(CallContext::stopped());
            }
            let line = line.map_err(|error| unreadable(name, &error))?;
            let line = without_ending(&line);
            if !pattern.is_in(line) {
                continue;
            }
            let _ = writeln!(text, "{name}:{number}:{line}");
            matches.push(json!({"path": name, "line": number, "text": line}));
            if text.len() > OUTPUT_BYTES / 4 {
                return Err(
                    format!("the matches are over the limit of {} MiB; narrow the search", OUTPUT_BYTES >> 22).into()
                );
            }
        }
        if lines.is_binary {
            matches.truncate(before.0);
            text.truncate(before.1);
        }
    }
    Ok(Output::with_text(matches.into(), Some(text)))
}
