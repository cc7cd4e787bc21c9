//! `write_file` and `multi_edit_file`.

use std::path::PathBuf;

use planwright_core::output::Output;
use planwright_core::text::count;
use serde::Deserialize;
use serde_json::json;

use super::changes::{Changes, Operation};
use super::error::{FileToolError, PathError};
use super::lock::{Site, refuse_read_only};
use super::project::Project;
use super::replace::Edit;
use super::text::Text;
use crate::binary::Binary;

#[derive(Deserialize)]
pub(super) struct Content {
    pub path: String,
    pub content: String,
    #[serde(default)]
    keep_format: bool,
}

impl Content {
    /// The file to write to, which need not exist.
    pub fn target(&self, project: &Project) -> Result<PathBuf, FileToolError> {
        let path = project.admit(&self.path)?;
        if path.is_dir() || self.path.ends_with('/') {
            return Err(PathError::CannotWriteFolder.at(&self.path));
        }
        if path.exists() && !path.is_file() {
            return Err(PathError::NotRegular.at(&self.path));
        }
        Ok(path)
    }
}

#[derive(Deserialize)]
pub(super) struct Edits {
    path: Option<String>,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    files: Vec<Edits>,
}

/// Unlike an edit, it needs nothing of the old content, which may be of any size.
pub(super) struct Overwrite {
    pub path: PathBuf,
    pub name: String,
    pub content: Vec<u8>,
    /// `None` if it is not text.
    lines: Option<usize>,
    is_new: bool,
    is_same: bool,
}

pub(super) fn write(project: &Project, args: Content) -> Result<Overwrite, FileToolError> {
    let (path, binary) = (args.target(project)?, Binary::in_text(&args.content));
    let lines = binary.is_none().then(|| args.content.lines().count());
    let (old, length) = (|| project.bytes_of(&path, &args.path), path.metadata().ok().map(|about| about.len()));
    let content = if let Some(binary) = binary {
        binary.bytes
    } else if args.keep_format && length.is_some() {
        let (text, body) = (Text::decode(&old()?, &args.path)?, args.content.trim_start_matches('\u{feff}'));
        // Content with endings of its own is an edit of the old text, which may have had several kinds.
        text.encode(&if body.contains('\r') { body.to_owned() } else { text.with_own_newlines(body) })?
    } else {
        args.content.into_bytes()
    };
    let is_same = length == Some(content.len() as u64) && old().is_ok_and(|old| old == content);
    if !is_same {
        refuse_read_only(&path, &args.path)?;
    }
    Ok(Overwrite { name: project.relative(&path), path, content, lines, is_new: length.is_none(), is_same })
}

impl Overwrite {
    pub fn output(&self) -> Output {
        let change = match (self.is_new, self.is_same) {
            (true, _) => "created",
            (false, true) => "unchanged",
            (false, false) => "updated",
        };
        let (name, bytes) = (&self.name, self.content.len());
        let lines = self.lines.map(|lines| count(lines, "line") + ", ").unwrap_or_default();
        let text = format!("{change} {name} ({lines}{})", count(bytes, "byte"));
        Output::with_text(json!({"path": name, "change": change, "bytes": bytes}), Some(text))
    }

    pub fn perform(&self, site: &Site<'_>) -> Result<(), FileToolError> {
        let write = || {
            let mut entry = site.journal.entry();
            if self.is_same {
                return entry.begin();
            }
            entry.write(&self.path, Some(&self.content))?;
            entry.begin()?;
            site.lock.stage(site.project.root(), &self.path, self.content.as_slice(), None)?.put_in_place()
        };
        write().map_err(FileToolError::io("write", &self.name))
    }
}

pub(super) fn replace(project: &Project, mut args: Edits) -> Result<Changes, FileToolError> {
    let others = std::mem::take(&mut args.files);
    let edit = |file: Edits| Some(Operation::Edit { path: file.path?, edits: file.edits });
    Changes::of(project, &std::iter::once(args).chain(others).filter_map(edit).collect::<Vec<_>>())
}
