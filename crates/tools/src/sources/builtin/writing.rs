//! What every tool that changes files does: work the change out, store a handle, keep what is lost, and act.

use planwright_core::output::Output;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::appending::{Append, Tail};
use super::arranging::{self, TransferKind};
use super::changes::{Changes, report};
use super::error::FileToolError;
use super::lock::Site;
use super::project::Project;
use super::{edit, lines, replace_in_files};
use crate::call::{CallError, CallResult};
use crate::undo::{Journal, Trace};

/// A change that has been worked out, and not yet made.
pub(super) enum Write {
    Whole(edit::Overwrite),
    Edit(Changes),
    Append(Append),
    Arrange(arranging::Arrangement),
}

pub(super) type Preparer = fn(&Project, Value, &CancellationToken) -> Result<Write, CallError>;

pub(super) fn preparer(tool: &str) -> Option<Preparer> {
    Some(match tool {
        "write_file" => |project, args, _| Ok(Write::Whole(edit::write(project, typed(args)?)?)),
        "append_file" => |project, args, _| Ok(Write::Append(Append::of(project, typed(args)?)?)),
        "multi_edit_file" => |project, args, _| Ok(Write::Edit(edit::replace(project, typed(args)?)?)),
        "insert_text" => |project, args, _| Ok(Write::Edit(lines::insert(project, typed(args)?)?)),
        "edit_lines" => |project, args, _| Ok(Write::Edit(lines::edit(project, typed(args)?)?)),
        "replace_in_files" => {
            |project, args, stop| replace_in_files::replace(project, typed(args)?, stop).map(Write::Edit)
        }
        "copy_files" => {
            |project, args, _| Ok(Write::Arrange(arranging::transfer(project, typed(args)?, TransferKind::Copy)?))
        }
        "move_files" => {
            |project, args, _| Ok(Write::Arrange(arranging::transfer(project, typed(args)?, TransferKind::Move)?))
        }
        "delete_files" => |project, args, _| Ok(Write::Arrange(arranging::delete(project, typed(args)?)?)),
        "make_folder" => |project, args, _| Ok(Write::Arrange(arranging::make_folder(project, typed(args)?)?)),
        _ => return None,
    })
}

impl Write {
    pub fn output(&self) -> Output {
        match self {
            Self::Whole(whole) => whole.output(),
            Self::Edit(changes) => changes.output(),
            Self::Append(append) => report(&[&append.tail.name], 0),
            Self::Arrange(arrangement) => arrangement.output.clone(),
        }
    }

    pub fn handle(&self, call: &str) -> Handle {
        let Output { value, text, .. } = self.output();
        let mut handle =
            Handle { call: call.to_owned(), output: Some((value.into_value(), text)), ..Handle::default() };
        match self {
            Self::Edit(changes) => (handle.files, handle.replacements) = (changes.digests(), changes.replacements),
            Self::Append(append) => handle.tail = Some(append.tail.clone()),
            Self::Whole(_) | Self::Arrange(_) => {}
        }
        handle
    }

    pub fn perform(&self, site: &Site<'_>, stop: &CancellationToken) -> CallResult {
        match self {
            Self::Whole(whole) => whole.perform(site)?,
            Self::Edit(changes) => changes.write(site)?,
            Self::Append(append) => append.perform(site)?,
            Self::Arrange(arrangement) => arrangement.perform(site, stop)?,
        }
        Ok(self.output())
    }
}

/// Enough to tell, after a crash, whether the files were written.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Handle {
    /// The call's name in its run's journal.
    call: String,
    /// For an edit, each file's name, with its digests before and after.
    files: Vec<(String, Option<String>, String)>,
    replacements: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    tail: Option<Tail>,
    /// The call's output and its text, where the fields above do not tell them.
    output: Option<(Value, Option<String>)>,
}

impl Handle {
    /// The journal says whether this call wrote, and the files say whether anyone did.
    pub fn look_up(self, project: &Project, journal: &Journal) -> CallResult {
        let digest = |name: &str| {
            let bytes = project.admit(name).and_then(|path| project.bytes_of(&path, name));
            bytes.ok().map(|bytes| planwright_core::digest::sha256(&bytes))
        };
        let now: Vec<Option<String>> = self.files.iter().map(|(name, ..)| digest(name)).collect();
        let each = || self.files.iter().zip(&now);
        let is_as_before = match &self.tail {
            Some(tail) => tail.is_absent(project),
            None => !now.is_empty() && each().all(|((_, before, _), now)| now == before),
        };
        // Another run may have added the same lines, but cannot have made the same replacement a second time.
        let is_replaced = self.replacements > 0 && each().all(|((_, _, after), now)| now.as_ref() == Some(after));
        match journal.trace(&self.call) {
            Trace::NotBegun => Err(CallError::NotStarted),
            Trace::Done if !is_as_before => Ok(self.output()),
            Trace::Unknown if is_replaced => Ok(self.output()),
            Trace::Unknown if is_as_before => Err(CallError::NotStarted),
            _ => Err(CallError::Unknown("the files do not show whether this call changed them".to_owned())),
        }
    }

    fn output(self) -> Output {
        let names: Vec<&str> = self.files.iter().map(|(name, ..)| name.as_str()).collect();
        self.output.map_or_else(|| report(&names, self.replacements), |(value, text)| Output::with_text(value, text))
    }
}

pub(super) fn typed<T: DeserializeOwned>(args: Value) -> Result<T, FileToolError> {
    Ok(serde_json::from_value(args)?)
}
