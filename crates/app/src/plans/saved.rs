//! The saved plans that a person can pick from.

use std::path::PathBuf;

use planwright_core::tool::Tool;
use planwright_tools::sources::{Freshness, saved};

use crate::{Error, Workspace};

const FOLDER: &str = "plans";

/// Those among the tool sources, and with `in_project` also those of the project's `plans` folder. The texts say which
/// files there cannot be read.
pub async fn saved_plans(workspace: &Workspace, in_project: bool) -> Result<(Vec<Tool>, Vec<String>), Error> {
    let catalog = workspace.tools.catalog(Freshness::Cached).await?;
    let entries = std::fs::read_dir(workspace.config.project().join(FOLDER)).into_iter().flatten().flatten();
    let is_document =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json");
    let mut files: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| in_project && is_document(path)).collect();
    files.sort();
    // Read again, since a file may have been edited since the sources were opened.
    files.splice(0..0, catalog.tools().filter_map(|tool| tool.saved_in.clone()));
    let (mut plans, problems) = saved::plans_in(&files);
    plans.sort_by(|one, other| one.name.cmp(&other.name));
    plans.dedup_by(|later, first| later.name == first.name);
    Ok((plans, problems.iter().map(|problem| workspace.host.secrets.hide(problem)).collect()))
}
