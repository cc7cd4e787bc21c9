//! `replace_in_files`.

use planwright_core::encoding;
use planwright_core::output::Output;
use planwright_core::text::{clip, count};
use regex::NoExpand;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::changes::Changes;
use super::error::FileToolError;
use super::pattern::{Matching, Pattern, Syntax};
use super::project::Project;
use super::text::{Lines, Text};
use super::walk::{Found, Selection, unreadable};
use crate::call::{CallContext, CallError};

#[derive(Deserialize)]
pub(super) struct Args {
    old: String,
    new: String,
    #[serde(flatten)]
    matching: Matching,
    #[serde(flatten)]
    selection: Selection,
}

pub(super) fn replace(project: &Project, args: Args, stop: &CancellationToken) -> Result<Changes, CallError> {
    let start = project.relative(&project.admit_outside_git(&args.selection.path)?);
    let Pattern(pattern) = Pattern::new(&args.old, Syntax::Text, args.matching)?;
    let (mut changes, mut records, mut said) = (Changes::default(), Vec::new(), Vec::new());
    let in_the_way = |cause: FileToolError| format!("{cause}; leave it out with `exclude`. No file was changed");
    // What a link leads to is changed under its own name, if the selection covers that.
    let files = args.selection.walk(project, stop)?.into_iter().filter(|found| !found.is_folder && !found.is_link);
    for Found { name, path, .. } in files {
        if stop.is_cancelled() {
            return Err(CallContext::stopped());
        }
        if Lines::open(project, &path).map_err(|error| unreadable(&name, &error))?.is_binary {
            continue;
        }
        let bytes = project.bytes_of(&path, &name).map_err(in_the_way)?;
        let text = match Text::decode(&bytes, &name) {
            Ok(text) => text,
            Err(cause) if pattern.is_match(&encoding::decode(&bytes).text) => {
                return Err(in_the_way(cause).into());
            }
            Err(_) => continue,
        };
        let times = pattern.find_iter(&text.body).count();
        if times > 0 {
            let new = pattern.replace_all(&text.body, NoExpand(&text.with_own_newlines(&args.new)));
            changes.add_file(project, path, Some(bytes)).new = Some(text.encode(&new).map_err(in_the_way)?);
            records.push(json!({"path": name, "replacements": times}));
            said.push(format!("made {} in {name}", count(times, "replacement")));
        }
    }
    if records.is_empty() {
        let place = if start.is_empty() { "the project".to_owned() } else { format!("`{start}`") };
        let is_narrowed = !args.selection.include.is_empty() || !args.selection.exclude.is_empty();
        let scope = if is_narrowed { "the chosen files of " } else { "" };
        return Err(format!("`{}` is nowhere in {scope}{place}, so nothing was replaced", clip(&args.old, 60)).into());
    }
    changes.output = Some(Output::with_text(records.into(), Some(said.join("\n"))));
    Ok(changes)
}
