//! `copy_files`, `move_files`, `delete_files` and `make_folder`.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use planwright_core::output::Output;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Paths;
use super::project::Project;
use super::renames::Renames;
use crate::call::CallResult;
use crate::files::cause;
use crate::process;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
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
pub(super) struct Folder {
    path: String,
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|about| about.is_dir())
}

/// What the paths name, each once. What lies in a folder that is named too goes with that folder.
fn entries(project: &Project, paths: &[String]) -> Result<Vec<PathBuf>, String> {
    let entry = |given: &String| {
        let path = project.admit_entry(given)?;
        path.symlink_metadata().map_err(|error| format!("cannot use `{given}`: {}", cause(&error)))?;
        Ok(path)
    };
    let mut entries = paths.iter().map(entry).collect::<Result<Vec<_>, String>>()?;
    let (all, mut seen): (HashSet<PathBuf>, _) = (entries.iter().cloned().collect(), HashSet::new());
    entries.retain(|path| !path.ancestors().skip(1).any(|above| all.contains(above)) && seen.insert(path.clone()));
    for folder in entries.iter().filter(|path| is_folder(path)) {
        let inside = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        if let Some(kept) = inside.map(ignore::DirEntry::into_path).find(|path| project.is_kept(path)) {
            let (folder, kept) = (project.relative(folder), project.relative(&kept));
            return Err(format!("`{folder}` holds `{kept}`, where the built-in tools do not go"));
        }
    }
    Ok(entries)
}

/// Each source with its target, apart from those that are in their place already.
fn pairs(project: &Project, args: &Transfer, way: Way) -> Result<Vec<(PathBuf, PathBuf)>, String> {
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
        let real = if way == Way::Copy && source.is_symlink() { followed(project, &from)? } else { source.clone() };
        if let Some(other) = taken.insert(target.clone(), from.clone()) {
            return Err(format!("`{other}` and `{from}` would both become `{onto}`"));
        }
        match () {
            () if target == source => continue,
            () if project.is_kept(&target) => return Err(format!("`{onto}` is where the built-in tools do not go")),
            () if target.starts_with(&real) => return Err(format!("`{from}` cannot go into itself")),
            () if target.symlink_metadata().is_err() => {}
            () if is_folder(&target) => return Err(format!("`{onto}` exists already, and a folder is never replaced")),
            () if is_folder(&real) => return Err(format!("`{onto}` is a file, which a folder cannot replace")),
            () if !args.overwrite => return Err(format!("`{onto}` exists already; set `overwrite` to replace it")),
            () if project.resolve(&from).is_ok_and(|behind| behind == target) => {
                return Err(format!("`{from}` is a link to `{onto}`, which it cannot replace"));
            }
            () => {}
        }
        pairs.push((source, target));
    }
    Ok(pairs)
}

fn followed(project: &Project, link: &str) -> Result<PathBuf, String> {
    let behind = project.admit_outside_git(link)?;
    entries(project, &[project.relative(&behind)]).map(|_| behind)
}

/// Links inside a folder are copied as links, so that nothing outside it is read.
fn copy(from: &Path, to: &Path, stop: &CancellationToken) -> io::Result<()> {
    if stop.is_cancelled() {
        return Err(io::Error::other("the call was stopped"));
    }
    let about = from.symlink_metadata()?;
    if about.is_symlink() {
        process::make_link(&fs::read_link(from)?, to)
    } else if about.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name), stop)?;
        }
        fs::set_permissions(to, about.permissions())
    } else if about.is_file() {
        fs::copy(from, to).and_then(|_| File::open(to)?.sync_all())
    } else {
        Err(io::Error::other(format!("`{}` is not a regular file", from.file_name().unwrap_or_default().display())))
    }
}

pub(super) fn transfer(project: &Project, args: Transfer, way: Way, stop: &CancellationToken) -> CallResult {
    let (verb, past) = if way == Way::Copy { ("copy", "copied") } else { ("move", "moved") };
    let pairs = pairs(project, &args, way).map_err(|fault| format!("{fault}; nothing was changed"))?;
    let names: Vec<[String; 2]> =
        pairs.iter().map(|(from, to)| [from, to].map(|path| project.relative(path))).collect();
    Renames::all_or_none(project, |renames| {
        for ((source, target), [from, to]) in pairs.iter().zip(&names) {
            let cannot = |error| format!("cannot {verb} `{from}` to `{to}`: {}", cause(&error));
            renames.make_folders(target.parent().unwrap_or(target)).map_err(cannot)?;
            let mut ready = source.clone();
            if way == Way::Copy {
                ready = renames.stage(target);
                source.canonicalize().and_then(|real| copy(&real, &ready, stop)).map_err(cannot)?;
            }
            renames.rename(&ready, target).map_err(cannot)?;
        }
        Ok(())
    })?;
    let records = names.iter().map(|[from, to]| json!({"from": from, "to": to})).collect();
    Ok(Output::with_text(records, Some(told(names.iter().map(|[from, to]| format!("{past} {from} to {to}")), verb))))
}

fn told(lines: impl ExactSizeIterator<Item = String>, verb: &str) -> String {
    if lines.len() == 0 { format!("there was nothing to {verb}") } else { lines.collect::<Vec<_>>().join("\n") }
}

pub(super) fn delete(project: &Project, args: Paths) -> CallResult {
    let entries = entries(project, &args.paths).map_err(|fault| format!("{fault}; nothing was changed"))?;
    let names: Vec<String> = entries.iter().map(|path| project.relative(path)).collect();
    Renames::all_or_none(project, |renames| {
        entries.iter().zip(&names).try_for_each(|(path, name)| {
            renames.discard(path).map_err(|error| format!("cannot delete `{name}`: {}", cause(&error)))
        })
    })?;
    let text = told(names.iter().map(|name| format!("deleted {name}")), "delete");
    Ok(Output::with_text(json!({"deleted": names}), Some(text)))
}

pub(super) fn make_folder(project: &Project, args: Folder) -> CallResult {
    let path = project.admit_outside_git(&args.path)?;
    let (name, is_new) = (project.relative(&path), !path.is_dir());
    Renames::all_or_none(project, |renames| {
        renames.make_folders(&path).map_err(|error| format!("cannot make `{}`: {}", args.path, cause(&error)))
    })?;
    let (change, text) =
        if is_new { ("created", format!("created {name}/")) } else { ("unchanged", format!("{name}/ exists already")) };
    Ok(Output::with_text(json!({"path": name, "change": change}), Some(text)))
}
