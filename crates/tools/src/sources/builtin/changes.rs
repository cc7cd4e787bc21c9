//! Changes to several files that are all checked first, and undone if one fails. Only a crash can leave a part of them made.

use std::fs;
use std::path::PathBuf;

use planwright_core::digest::sha256;
use planwright_core::output::Output;
use planwright_core::text::count;
use serde::Deserialize;
use serde_json::json;

use super::error::{FileToolError, PathError};
use super::lock::{Site, Staged, refuse_read_only};
use super::project::Project;
use super::replace::{self, Edit};
use super::text::Text;
use crate::call::CallError;
use crate::files::cause;
use crate::process::inode;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Operation {
    Edit {
        path: String,
        edits: Vec<Edit>,
    },
    Create {
        path: String,
        content: String,
        #[serde(default)]
        overwrite: bool,
    },
    Delete {
        path: String,
    },
    Move {
        from: String,
        to: String,
        #[serde(default)]
        overwrite: bool,
    },
}

impl Operation {
    pub fn paths(&self) -> Vec<&str> {
        match self {
            Self::Edit { path, .. } | Self::Create { path, .. } | Self::Delete { path } => vec![path],
            Self::Move { from, to, .. } => vec![from, to],
        }
    }
}

pub struct FileChange {
    pub(super) path: PathBuf,
    pub name: String,
    /// `None` where there is no file, before or after.
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
    /// The name of the file that it is moved from, whose permissions it keeps.
    pub moved_from: Option<String>,
    mode: Option<u32>,
}

#[derive(Default)]
pub struct Changes {
    pub files: Vec<FileChange>,
    pub replacements: usize,
    /// What the call gives, where that is more than the files' names and the number of replacements.
    pub(super) output: Option<Output>,
}

impl Changes {
    pub fn of(project: &Project, operations: &[Operation]) -> Result<Self, FileToolError> {
        let mut changes = Self::default();
        operations
            .iter()
            .try_for_each(|operation| changes.add(project, operation))
            .map_err(|cause| FileToolError::NoFileChanged(cause.into()))?;
        Ok(changes)
    }

    /// Takes a file in as it is. It must exist if `exists` is true, and must not if that is false.
    pub(super) fn open(
        &mut self,
        project: &Project,
        given: &str,
        exists: Option<bool>,
    ) -> Result<&mut FileChange, FileToolError> {
        let path = project.admit(given)?;
        if self.files.iter().any(|earlier| earlier.path == path) {
            return Err(PathError::NamedTwice.at(given));
        }
        if exists == Some(false) && path.exists() {
            return Err(PathError::Exists.at(given));
        }
        let is_there = project.simulated.contains_key(&path) || exists.unwrap_or(path.exists());
        let old = is_there.then(|| project.bytes_of(&path, given)).transpose()?;
        Ok(self.add_file(project, path, old))
    }

    pub(super) fn add_file(&mut self, project: &Project, path: PathBuf, old: Option<Vec<u8>>) -> &mut FileChange {
        let mode = fs::metadata(&path).ok().map(|about| inode::mode(&about));
        self.files.push_mut(FileChange { name: project.relative(&path), path, old, new: None, moved_from: None, mode })
    }

    fn add(&mut self, project: &Project, operation: &Operation) -> Result<(), FileToolError> {
        let unless = |overwrite: &bool| (!overwrite).then_some(false);
        match operation {
            // Paths are followed through links, so this would remove what the link leads to.
            Operation::Delete { path } | Operation::Move { from: path, .. }
                if project.unresolved(path).is_symlink() =>
            {
                return Err(PathError::Link.at(path));
            }
            Operation::Edit { path, edits } => {
                let file = self.open(project, path, Some(true))?;
                let text = Text::decode(file.old.as_deref().unwrap_or_default(), path)?;
                let (new, replacements) = replace::apply(&text, edits).map_err(|problem| problem.at(path))?;
                file.new = Some(text.encode(&new)?);
                self.replacements += replacements;
            }
            Operation::Create { path, content, overwrite } => {
                self.open(project, path, unless(overwrite))?.new = Some(content.clone().into())
            }
            Operation::Delete { path } => drop(self.open(project, path, Some(true))?),
            Operation::Move { from, to, overwrite } => {
                let source = self.open(project, from, Some(true))?;
                let carried = (source.old.clone(), Some(source.name.clone()), source.mode);
                let target = self.open(project, to, unless(overwrite))?;
                (target.new, target.moved_from, target.mode) = carried;
            }
        }
        Ok(())
    }

    pub(super) fn output(&self) -> Output {
        let names: Vec<&str> = self.files.iter().map(|file| file.name.as_str()).collect();
        self.output.clone().unwrap_or_else(|| report(&names, self.replacements))
    }

    /// Each file's name, with its digests before and after.
    pub(super) fn digests(&self) -> Vec<(String, Option<String>, String)> {
        let digests = |file: &FileChange| {
            (file.name.clone(), file.old.as_deref().map(sha256), sha256(file.new.as_deref().unwrap_or_default()))
        };
        self.files.iter().map(digests).collect()
    }

    /// All files are staged before any is replaced, so a full disk leaves every one as it was. Removals come last.
    pub fn write(&self, site: &Site<'_>) -> Result<(), CallError> {
        let cannot = |file: &FileChange, error| FileToolError::io("write", &file.name)(error);
        let stage = |file: &FileChange, content: &Option<Vec<u8>>| {
            content
                .as_deref()
                .map(|content| site.lock.stage(site.project.root(), &file.path, content, file.mode))
                .transpose()
        };
        let put = |file: &FileChange, staged: Option<Staged>| match staged {
            Some(staged) => staged.put_in_place(),
            None => site.project.place(&file.path)?.remove_file(),
        };
        let mut ordered: Vec<&FileChange> = self.files.iter().collect();
        ordered.sort_by_key(|file| file.new.is_none());
        for file in ordered.iter().filter(|file| file.new.is_some()) {
            refuse_read_only(&file.path, &file.name).map_err(|cause| format!("{cause}. No file was changed"))?;
        }
        let mut entry = site.journal.entry();
        for file in &ordered {
            entry.write(&file.path, file.new.as_deref()).map_err(|error| cannot(file, error))?;
        }
        entry.begin().map_err(|error| cause(&error))?;
        let staged: Vec<_> = ordered
            .iter()
            .map(|file| stage(file, &file.new).map_err(|error| cannot(file, error)))
            .collect::<Result<_, _>>()?;
        for (done, (file, staged)) in ordered.iter().zip(staged).enumerate() {
            if let Err(error) = put(file, staged) {
                let is_undone = ordered[..done].iter().try_for_each(|file| put(file, stage(file, &file.old)?)).is_ok();
                return Err(if is_undone { CallError::Failed } else { CallError::Unknown }(
                    cannot(file, error).to_string(),
                ));
            }
        }
        site.journal.done();
        Ok(())
    }
}

/// The output of an edit, or with no replacements that of an append.
pub(super) fn report(names: &[&str], replacements: usize) -> Output {
    let text = match replacements {
        0 => format!("appended to {}", names.join(", ")),
        made => format!("made {} in {}", count(made, "replacement"), names.join(", ")),
    };
    Output::with_text(json!({"modified": names, "replacements": replacements}), Some(text))
}
