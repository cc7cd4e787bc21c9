//! `copy_files`, `move_files`, `delete_files` and `make_folder`.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use planwright_core::output::Output;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::error::{FileToolError, PathError};
use super::lock::{Site, refuse_read_only};
use super::project::Project;
use super::renames::Renames;
use crate::call::CallError;
use crate::files::cause;
use crate::undo::Entry;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TransferKind {
    Copy,
    Move,
}

#[derive(Deserialize)]
pub(super) struct Transfer {
    paths: Vec<String>,
    to: String,
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize)]
pub(super) struct Paths {
    pub paths: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Folder {
    path: String,
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_dir())
}

/// What the paths name, each once. What lies in a folder that is named too goes with that folder.
fn entries(project: &Project, paths: &[String]) -> Result<Vec<PathBuf>, FileToolError> {
    let entry = |given: &String| {
        let path = project.admit_entry(given)?;
        path.symlink_metadata().map_err(FileToolError::io("use", given))?;
        Ok(path)
    };
    let mut entries = paths.iter().map(entry).collect::<Result<Vec<_>, FileToolError>>()?;
    let (all, mut seen): (HashSet<PathBuf>, _) = (entries.iter().cloned().collect(), HashSet::new());
    entries.retain(|path| !path.ancestors().skip(1).any(|above| all.contains(above)) && seen.insert(path.clone()));
    for folder in entries.iter().filter(|path| is_folder(path)) {
        let inside = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        if let Some(kept) = inside.map(ignore::DirEntry::into_path).find(|path| project.is_protected(path)) {
            return Err(PathError::HoldsProtected { inner: project.relative(&kept) }.at(&project.relative(folder)));
        }
    }
    Ok(entries)
}

/// Each source with its target, apart from those that are in their place already.
fn pairs(project: &Project, args: &Transfer, kind: TransferKind) -> Result<Vec<Pair>, FileToolError> {
    let (sources, to) = (entries(project, &args.paths)?, project.admit_outside_git(&args.to)?);
    let is_into_folder = to.is_dir() || args.to.ends_with('/') || args.paths.len() > 1;
    let (mut pairs, mut taken) = (Vec::new(), HashMap::new());
    for source in sources {
        let target = match source.file_name() {
            Some(name) if is_into_folder => to.join(name),
            _ => project.admit_entry(&args.to)?,
        };
        let (from, onto) = (project.relative(&source), project.relative(&target));
        // A copy is of what a link leads to, which must be within reach too.
        let real =
            if kind == TransferKind::Copy && source.is_symlink() { followed(project, &from)? } else { source.clone() };
        if let Some(other) = taken.insert(target.clone(), from.clone()) {
            return Err(PathError::SameTarget { other: from, target: onto }.at(&other));
        }
        if target == source {
            continue;
        }
        if project.is_protected(&target) {
            return Err(PathError::Protected.at(&onto));
        }
        if target.starts_with(&real) {
            return Err(PathError::IntoItself.at(&from));
        }
        if target.symlink_metadata().is_ok() {
            if is_folder(&target) {
                return Err(PathError::FolderExists.at(&onto));
            } else if is_folder(&real) {
                return Err(PathError::FolderOverFile.at(&onto));
            } else if !args.overwrite {
                return Err(PathError::Exists.at(&onto));
            } else if project.resolve(&from).is_ok_and(|behind| behind == target) {
                return Err(PathError::LinkToTarget { target: onto }.at(&from));
            }
            refuse_read_only(&target, &onto)?;
        }
        pairs.push(Pair { from: source, content: real, to: target });
    }
    Ok(pairs)
}

fn followed(project: &Project, link: &str) -> Result<PathBuf, FileToolError> {
    let behind = project.admit_outside_git(link)?;
    entries(project, &[project.relative(&behind)]).map(|_| behind)
}

pub(super) struct Pair {
    pub from: PathBuf,
    /// For the copy of a link, where the link led when that was checked. Otherwise the same as `from`.
    content: PathBuf,
    pub to: PathBuf,
}

pub(super) enum Action {
    Transfer(TransferKind, Pair),
    Delete(PathBuf),
    MakeFolder(PathBuf),
}

/// Actions that are made all or not at all.
pub(super) struct Arrangement {
    pub actions: Vec<Action>,
    pub output: Output,
}

fn nothing_changed(fault: impl std::fmt::Display) -> CallError {
    CallError::Failed(format!("{fault}; nothing was changed"))
}

fn summary_of(lines: impl ExactSizeIterator<Item = String>, verb: &str) -> String {
    if lines.len() == 0 { format!("there was nothing to {verb}") } else { lines.collect::<Vec<_>>().join("\n") }
}

pub(super) fn transfer(project: &Project, args: Transfer, kind: TransferKind) -> Result<Arrangement, CallError> {
    let (verb, past) = if kind == TransferKind::Copy { ("copy", "copied") } else { ("move", "moved") };
    let pairs = pairs(project, &args, kind).map_err(nothing_changed)?;
    let names: Vec<[String; 2]> =
        pairs.iter().map(|Pair { from, to, .. }| [from, to].map(|path| project.relative(path))).collect();
    let records = names.iter().map(|[from, to]| json!({"from": from, "to": to})).collect();
    let text = summary_of(names.iter().map(|[from, to]| format!("{past} {from} to {to}")), verb);
    let actions = pairs.into_iter().map(|pair| Action::Transfer(kind, pair)).collect();
    Ok(Arrangement { actions, output: Output::with_text(records, Some(text)) })
}

pub(super) fn delete(project: &Project, args: Paths) -> Result<Arrangement, CallError> {
    let entries = entries(project, &args.paths).map_err(nothing_changed)?;
    let names: Vec<String> = entries.iter().map(|path| project.relative(path)).collect();
    let text = summary_of(names.iter().map(|name| format!("deleted {name}")), "delete");
    let output = Output::with_text(json!({"deleted": names}), Some(text));
    Ok(Arrangement { actions: entries.into_iter().map(Action::Delete).collect(), output })
}

pub(super) fn make_folder(project: &Project, args: Folder) -> Result<Arrangement, CallError> {
    let path = project.admit_outside_git(&args.path)?;
    let (name, is_new) = (project.relative(&path), !path.is_dir());
    let (change, text) =
        if is_new { ("created", format!("created {name}/")) } else { ("unchanged", format!("{name}/ exists already")) };
    let output = Output::with_text(json!({"path": name, "change": change}), Some(text));
    Ok(Arrangement { actions: vec![Action::MakeFolder(path)], output })
}

impl Action {
    fn cannot(&self, project: &Project, source: io::Error) -> FileToolError {
        let name = |path: &Path| project.relative(path);
        match self {
            Self::Transfer(kind, Pair { from, to, .. }) => {
                let verb = if *kind == TransferKind::Copy { "copy" } else { "move" };
                FileToolError::Transfer { verb, from: name(from), to: name(to), source }
            }
            Self::Delete(path) => FileToolError::Io { verb: "delete", path: name(path), source },
            Self::MakeFolder(path) => FileToolError::Io { verb: "make", path: name(path), source },
        }
    }

    /// Notes what the action will do, and gives the place for what it removes, if that is kept.
    fn note(&self, entry: &mut Entry<'_>) -> io::Result<Option<PathBuf>> {
        match self {
            Self::Transfer(kind, Pair { content: from, to, .. }) => {
                let kept = entry.discard(to)?;
                match kind {
                    TransferKind::Copy => entry.copy(from, to),
                    TransferKind::Move => entry.rename(from, to),
                }?;
                Ok(kept)
            }
            Self::Delete(path) => entry.discard(path),
            Self::MakeFolder(path) => {
                entry.make_folders(path);
                Ok(None)
            }
        }
    }

    fn perform(
        &self,
        site: &Site<'_>,
        renames: &mut Renames<'_>,
        kept: Option<&Path>,
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let (kind, from, to) = match self {
            Self::Transfer(kind, Pair { content: from, to, .. }) => (kind, from, to),
            Self::Delete(path) => return renames.discard(path, kept),
            Self::MakeFolder(path) => return renames.make_folders(path),
        };
        renames.make_folders(to.parent().unwrap_or(to))?;
        let mut ready = from.clone();
        if *kind == TransferKind::Copy {
            ready = site.lock.staging_place(to)?;
            renames.stage(&ready);
            site.project.place(from)?.copy_to(&site.project.place(&ready)?, &|| stop.is_cancelled())?;
        }
        if to.symlink_metadata().is_ok() {
            renames.discard(to, kept)?;
        }
        renames.rename(&ready, to)
    }
}

impl Arrangement {
    pub fn perform(&self, site: &Site<'_>, stop: &CancellationToken) -> Result<(), CallError> {
        let mut entry = site.journal.entry();
        let note = |action: &Action| action.note(&mut entry).map_err(|error| action.cannot(site.project, error));
        let kept: Vec<_> = self.actions.iter().map(note).collect::<Result<_, _>>().map_err(nothing_changed)?;
        entry.begin().map_err(|error| nothing_changed(cause(&error)))?;
        Renames::all_or_none(site.project, |renames| {
            self.actions.iter().zip(&kept).try_for_each(|(action, kept)| {
                action.perform(site, renames, kept.as_deref(), stop).map_err(|error| action.cannot(site.project, error))
            })
        })?;
        site.journal.done();
        Ok(())
    }
}
