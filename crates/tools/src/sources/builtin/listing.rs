//! `list_files`.

use planwright_core::output::Output;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::project::Project;
use super::walk::{Found, Selection};
use crate::call::CallResult;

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
