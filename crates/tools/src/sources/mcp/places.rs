//! Arguments that name a place on this machine. A local server reads a relative one from wherever it happens to run.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Whether an argument is named for a local repository or working folder. `repo` or `project_path` may be a remote one.
pub fn names_project(argument: &str) -> bool {
    let name = argument.to_lowercase().replace(['_', '-'], "");
    let is_one_of = |owners: &[&str], kinds: &[&str]| {
        owners.iter().filter_map(|owner| name.strip_prefix(owner)).any(|kind| kinds.contains(&kind))
    };
    name == "cwd"
        || is_one_of(&["repo", "repository", "workspace"], &["path"])
        || is_one_of(
            &["repo", "repository", "workspace", "project", "work", "working"],
            &["dir", "directory", "folder", "root"],
        )
}

/// Only a value that starts with `.` or `..` as a whole part is certain to be a path.
pub(super) fn anchor(value: &mut Value, project: &Path) {
    if let Some(text) = value.as_str().filter(|text| matches!(text.split('/').next(), Some("." | ".."))) {
        *value = project.join(text).components().collect::<PathBuf>().display().to_string().into();
    }
}
