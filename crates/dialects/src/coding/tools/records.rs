//! What is kept of a run outside the project, so that a later attempt or process goes on from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use planwright_core::run::Millis;
use planwright_net::secrets::Secrets;
use planwright_tools::files::{self, FileError};
use planwright_tools::system;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::transcript::Cost;

const BASE: &str = "@base";

/// What the first step has found out.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Base {
    pub commit: String,
    pub check: String,
    /// The check has not passed on the branch yet, so its failure says nothing about a task.
    pub fails: bool,
    pub branch: Option<String>,
    pub title: Option<String>,
    pub acceptance: Option<String>,
}

/// A task's arguments.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brief {
    pub title: String,
    pub prompt: String,
    pub visual: Option<String>,
    pub only_reads: bool,
    pub builds_on: Vec<String>,
    pub note: Option<String>,
    pub agent: Option<String>,
}

/// What a task waits for a person about.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Wait {
    OldFailure,
    Weakening,
    Look,
    Review,
    Conflict,
    BranchInUse,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    /// An agent has yet to work on it, or to work again.
    #[default]
    Open,
    Built,
    Checking,
    Checked,
}

/// A repository's files as the setup or the check left them. What differs from this later is someone's work.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Mark {
    /// Their tree. Absent until the worktree is ready.
    pub snapshot: Option<String>,
    /// The commit that was checked out.
    pub at: Option<String>,
}

/// What is known of a worktree. Paths are from its top.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Contents {
    /// Its folder's name.
    pub worktree: String,
    #[serde(flatten)]
    pub mark: Mark,
    /// The text of its `.git` file.
    pub link: Option<String>,
    pub submodules: BTreeMap<String, Mark>,
    pub empty_submodules: BTreeSet<String>,
    pub copied: BTreeSet<String>,
    /// Ignored files and inner repositories that the setup or the check has made.
    pub by_products: BTreeSet<String>,
    /// Ignored files that an agent or a person has made.
    pub ignored: BTreeSet<String>,
    /// Files that changed while a check ran, each with whether git tracks it. A person may have edited them meanwhile.
    pub leftovers: BTreeMap<String, bool>,
    pub lacks_setup: bool,
    /// Where its work has been kept.
    pub branch: Option<String>,
}

/// Work that the run's branch does not hold.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Kept {
    pub branches: BTreeSet<String>,
    /// For each submodule, its branch with the newest commit that was made there.
    pub submodules: BTreeMap<String, String>,
    /// What no branch can hold, each with the place that it was moved to.
    pub files: BTreeMap<String, String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub brief: Brief,
    #[serde(flatten)]
    pub contents: Contents,
    /// The worktrees of claims that have lapsed, whose holders may still write.
    pub abandoned: Vec<Contents>,
    pub kept: Kept,
    pub stage: Stage,
    pub commit: String,
    pub report: String,
    pub check_passed: bool,
    /// How the check fails, if it did so on the base too.
    pub old_failure: Option<String>,
    pub seen_by: Option<String>,
    pub conflicts: u32,
    pub waits: Option<(Wait, String)>,
    /// What a person has agreed to since an agent last worked.
    pub accepted: Vec<Wait>,
    /// How the work weakens the check, as a person was told.
    pub weakenings: Vec<String>,
    /// A digest of the files that those are about.
    pub weakened: String,
    pub by_hand: bool,
    /// Why the last attempt was not accepted.
    pub fault: Option<String>,
    /// What people have said of the work, oldest first.
    pub remarks: Vec<String>,
    /// Its attempts were used up, so the next one begins a new round.
    pub has_failed: bool,
    pub attempts: u32,
    pub cost: Cost,
    /// The time of the calls that have ended.
    pub spent_ms: Millis,
    /// When the call that is under way began.
    pub since: Option<Millis>,
    pub doing: String,
    /// Where its own commits leave the branch.
    pub fork: Option<String>,
    /// Written before the branch moves, and true once the branch holds `commit`.
    pub result: Option<Value>,
    pub merged_at: Millis,
    /// Where its merge has left the branch.
    pub tip: Option<String>,
}

/// A run's folder.
#[derive(Clone)]
pub(super) struct Records(pub PathBuf);

impl Records {
    pub fn of(run: &str) -> Self {
        Self(system::data_folder().join("work").join(files::safe_name(run)))
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.0.join(format!("{name}.json"))).ok()?).ok()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, FileError> {
        let path = self.0.join(name);
        files::write_whole(&path, text.as_bytes()).map_err(FileError::cannot("write", &path))?;
        Ok(path)
    }

    fn write_json(&self, name: &str, value: Value) -> Result<(), FileError> {
        self.write(&format!("{name}.json"), &Secrets::from_environment().hide(&value.to_string())).map(drop)
    }

    pub fn base(&self) -> Option<Base> {
        self.read(BASE)
    }

    pub fn write_base(&self, base: &Base) -> Result<(), FileError> {
        self.write_json(BASE, json!(base))
    }

    pub fn notes(&self, task: &str) -> Option<Notes> {
        self.read(task)
    }

    pub fn write_notes(&self, task: &str, notes: &Notes) -> Result<(), FileError> {
        self.write_json(task, json!(notes))
    }

    /// Of every task that has begun, in the order in which they were merged.
    pub fn all_notes(&self) -> Vec<(String, Notes)> {
        let files = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let task = |file: std::fs::DirEntry| {
            let name = file.file_name().to_str()?.strip_suffix(".json")?.to_owned();
            Some((name.clone(), self.notes(&name).filter(|_| !name.starts_with('@'))?))
        };
        let mut all: Vec<(String, Notes)> = files.filter_map(task).collect();
        for (name, notes) in all.iter_mut().filter(|(_, notes)| notes.brief.title.is_empty()) {
            notes.brief.title.clone_from(name);
        }
        all.sort_by_key(|(name, notes)| (notes.merged_at, name.clone()));
        all
    }

    pub fn log_folder(&self, step: &str) -> PathBuf {
        self.0.join("@logs").join(step)
    }

    pub fn aside_folder(&self) -> PathBuf {
        self.0.join("@aside")
    }
}
