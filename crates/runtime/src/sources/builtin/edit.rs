//! `write_file`, `append_file` and `multi_edit_file`.

use std::path::PathBuf;

use planwright_core::basis::sha256;
use planwright_core::output::Output;
use planwright_core::text::{clip, count};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::project::Project;
use super::reading::bytes_of;
use crate::call::{CallError, CallResult};
use crate::files::{self, cause};

#[derive(Deserialize)]
pub(super) struct Content {
    path: String,
    content: String,
}

#[derive(Deserialize)]
pub(super) struct Edits {
    path: Option<String>,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    files: Vec<Edits>,
}

#[derive(Deserialize)]
struct Edit {
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

pub(super) fn write(project: &Project, args: Content) -> Result<Output, String> {
    let path = project.admit(&args.path)?;
    if path.is_dir() || args.path.ends_with('/') {
        return Err(format!("`{}` is a folder; name a file in it", args.path));
    }
    let change = match bytes_of(&path, &args.path) {
        Ok(old) if old == args.content.as_bytes() => "unchanged",
        _ if path.exists() => "updated",
        _ => "created",
    };
    if change != "unchanged" {
        files::write_whole(&path, args.content.as_bytes())
            .map_err(|error| format!("cannot write `{}`: {}", args.path, cause(&error)))?;
    }
    let (name, bytes) = (project.relative(&path), args.content.len());
    let text = format!("{change} {name} ({}, {})", count(args.content.lines().count(), "line"), count(bytes, "byte"));
    Ok(Output::with_text(json!({"path": name, "change": change, "bytes": bytes}), Some(text)))
}

struct FileChange {
    path: PathBuf,
    name: String,
    /// `None` if the file is new.
    old: Option<String>,
    new: String,
}

/// New texts that are checked and ready, but not yet written.
#[derive(Default)]
pub(super) struct Changes {
    files: Vec<FileChange>,
    replacements: usize,
}

/// Enough to tell, after a crash, whether the files were written.
#[derive(Serialize, Deserialize)]
struct Handle {
    /// Each file's name, with its digests before and after.
    files: Vec<(String, Option<String>, String)>,
    replacements: usize,
}

fn text_at(path: &std::path::Path, given: &str) -> Result<String, String> {
    String::from_utf8(bytes_of(path, given)?)
        .map_err(|_| format!("`{given}` is not UTF-8 text, so it cannot be edited"))
}

pub(super) fn append(project: &Project, args: Content) -> Result<Changes, String> {
    let path = project.admit(&args.path)?;
    let old = path.exists().then(|| text_at(&path, &args.path)).transpose()?;
    let mut new = old.clone().unwrap_or_default();
    let newline = if new.contains("\r\n") { "\r\n" } else { "\n" };
    for addition in [args.content.as_str(), ""] {
        new += if new.is_empty() || new.ends_with('\n') { "" } else { newline };
        new += addition;
    }
    Ok(Changes { files: vec![FileChange { name: project.relative(&path), path, old, new }], replacements: 0 })
}

pub(super) fn replace(project: &Project, args: Edits) -> Result<Changes, String> {
    let mut changes = Changes::default();
    for file in std::iter::once(&args).chain(&args.files) {
        let Some(given) = &file.path else { continue };
        let path = project.admit(given)?;
        if changes.files.iter().any(|earlier| earlier.path == path) {
            return Err(format!("`{given}` is named twice; put its edits in one list"));
        }
        let old = text_at(&path, given)?;
        let uses_crlf = old.contains("\r\n");
        let in_files_style =
            |text: &str| if uses_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() };
        let mut new = old.clone();
        for edit in &file.edits {
            let (wanted, shown) = (in_files_style(&edit.old_string), clip(&edit.old_string, 60));
            changes.replacements += match new.matches(&wanted).count() {
                0 => return Err(format!("`{given}` does not contain `{shown}`; no file was changed")),
                times @ 2.. if !edit.replace_all => {
                    return Err(format!(
                        "`{given}` contains `{shown}` {times} times; give more of the text, or set `replace_all`; no file was changed"
                    ));
                }
                times => times,
            };
            new = new.replace(&wanted, &in_files_style(&edit.new_string));
        }
        changes.files.push(FileChange { name: project.relative(&path), path, old: Some(old), new });
    }
    Ok(changes)
}

impl Changes {
    fn summary(&self) -> Handle {
        let digests = |file: &FileChange| {
            (file.name.clone(), file.old.as_ref().map(|old| sha256(old.as_bytes())), sha256(file.new.as_bytes()))
        };
        Handle { files: self.files.iter().map(digests).collect(), replacements: self.replacements }
    }

    pub fn handle(&self) -> String {
        json!(self.summary()).to_string()
    }

    /// All files are staged before any is replaced, so a full disk leaves every one as it was.
    pub fn write(self) -> CallResult {
        let cannot =
            |file: &FileChange, error: &std::io::Error| format!("cannot write `{}`: {}", file.name, cause(error));
        let stage =
            |file: &FileChange| files::stage(&file.path, file.new.as_bytes()).map_err(|error| cannot(file, &error));
        let staged: Vec<_> = self.files.iter().map(stage).collect::<Result<_, _>>()?;
        for (done, (file, staged)) in self.files.iter().zip(staged).enumerate() {
            if let Err(error) = files::put_in_place(staged, &file.path) {
                let put_back = |file: &FileChange| {
                    files::write_whole(&file.path, file.old.as_deref().unwrap_or_default().as_bytes())
                };
                let is_undone = self.files[..done].iter().try_for_each(put_back).is_ok();
                return Err(if is_undone { CallError::Failed } else { CallError::Unknown }(cannot(file, &error)));
            }
        }
        Ok(self.summary().output())
    }
}

impl Handle {
    fn output(&self) -> Output {
        let names: Vec<&str> = self.files.iter().map(|(name, ..)| name.as_str()).collect();
        let text = match self.replacements {
            0 => format!("appended to {}", names.join(", ")),
            made => format!("made {} in {}", count(made, "replacement"), names.join(", ")),
        };
        Output::with_text(json!({"modified": names, "replacements": self.replacements}), Some(text))
    }
}

pub(super) fn look_up(project: &Project, handle: &str) -> CallResult {
    let handle: Handle = serde_json::from_str(handle).map_err(|error| CallError::Unknown(error.to_string()))?;
    let digest =
        |name: &str| project.admit(name).and_then(|path| bytes_of(&path, name)).ok().map(|bytes| sha256(&bytes));
    let now: Vec<Option<String>> = handle.files.iter().map(|(name, ..)| digest(name)).collect();
    if handle.files.iter().zip(&now).all(|((_, _, after), now)| now.as_ref() == Some(after)) {
        Ok(handle.output())
    } else if handle.files.iter().zip(&now).all(|((_, before, _), now)| now == before) {
        Err(CallError::NotStarted)
    } else {
        Err(CallError::Unknown(
            "the files are neither all as they were nor all as the edit would leave them".to_owned(),
        ))
    }
}
