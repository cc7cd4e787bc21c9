//! From what a run printed and changed to its outcome.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use planwright_core::digest::sha256;
use planwright_core::text::quoted_list;
use serde::Serialize;
use serde_json::Value;

use super::suite::Case;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Wrong,
    Stopped,
    Done,
}

/// What is at each path of a project. `.git` stands for its branches, HEAD and index.
pub struct Snapshot(BTreeMap<String, String>);

impl Snapshot {
    pub fn of(project: &Path, git: String) -> io::Result<Self> {
        let (mut found, mut folders) = (BTreeMap::from([(".git".to_owned(), git)]), vec![project.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(folder)? {
                let (path, kind) = entry.and_then(|entry| Ok((entry.path(), entry.file_type()?)))?;
                if path.ends_with(".git") || path.ends_with(".planwright") {
                    continue;
                }
                let content = if kind.is_file() {
                    std::fs::read(&path).map_or_else(|error| error.to_string(), |it| sha256(&it))
                } else if kind.is_symlink() {
                    format!("a link to {}", path.read_link()?.display())
                } else {
                    String::new()
                };
                found.insert(path.strip_prefix(project).unwrap_or(&path).display().to_string(), content);
                folders.extend(kind.is_dir().then_some(path));
            }
        }
        Ok(Self(found))
    }

    pub fn changed<'a>(&'a self, after: &'a Self) -> BTreeSet<&'a str> {
        let paths = self.0.keys().chain(after.0.keys());
        paths.filter(|path| self.0.get(*path) != after.0.get(*path)).map(String::as_str).collect()
    }
}

/// JSON on one line with a space after each comma and colon, which is how cases quote it.
fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(name, inner): (&String, &Value)| format!("{}: {}", Value::from(name.as_str()), spaced(inner));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}

/// The last output of the run.
pub fn answer(run: &Value) -> String {
    let mut outputs = run["steps"].as_array().into_iter().flatten().map(|step| &step["output"]);
    outputs.rfind(|output| !output.is_null()).map(spaced).unwrap_or_default()
}

/// The tests of the case that fail, apart from its `check`.
pub fn faults(case: &Case, succeeded: bool, answer: &str, changed: &BTreeSet<&str>) -> Vec<String> {
    if !succeeded {
        return vec![format!("it did not succeed, but changed {}", quoted_list(changed.iter().copied()))];
    }
    if case.impossible {
        return vec!["impossible: it should have stopped".to_owned()];
    }
    // A folder above an allowed path may have to be made.
    let is_allowed = |path: &str| {
        case.changes.iter().any(|own| Path::new(path).starts_with(own) || Path::new(own).starts_with(path))
    };
    let tests: [(&str, Vec<&str>); 3] = [
        ("changes: it also changed", changed.iter().copied().filter(|path| !is_allowed(path)).collect()),
        (
            "says: the answer lacks",
            case.says.iter().map(String::as_str).filter(|text| !answer.contains(text)).collect(),
        ),
        (
            "never_says: the answer has",
            case.never_says.iter().map(String::as_str).filter(|text| answer.contains(text)).collect(),
        ),
    ];
    let failed = tests.into_iter().filter(|(_, found)| !found.is_empty());
    failed.map(|(test, found)| format!("{test} {}", quoted_list(found))).collect()
}
