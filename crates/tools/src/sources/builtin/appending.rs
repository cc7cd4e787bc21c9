//! `append_file`. It adds to the file itself, which other programs may have open.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::OpenOptions;
use planwright_core::digest::sha256;
use planwright_core::encoding::{self, Decoded};
use serde::{Deserialize, Serialize};

use super::edit::Content;
use super::error::{FileToolError, PathError};
use super::lock::{Site, refuse_read_only};
use super::project::Project;
use crate::binary::Binary;
use crate::call::CallError;
use crate::files;
use crate::place::Place;
use crate::undo::digest_of_part;

const END_BYTES: u64 = 4 << 10;

/// What an append adds, and where.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tail {
    pub name: String,
    offset: u64,
    bytes: u64,
    digest: String,
}

pub(super) struct Append {
    pub path: PathBuf,
    pub addition: Vec<u8>,
    pub tail: Tail,
}

fn part(file: &Place, from: u64, most: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (file.open()?, Vec::new());
    file.seek(SeekFrom::Start(from))?;
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

/// A part of the file, up to a place where no character is cut.
fn whole_characters(file: &Place, from: u64) -> io::Result<Vec<u8>> {
    let mut bytes = part(file, from, END_BYTES)?;
    if bytes.len() as u64 == END_BYTES {
        bytes.truncate(bytes.iter().rposition(u8::is_ascii).map_or(0, |last| last + 1));
    }
    Ok(bytes)
}

/// The file's length, its start and its end. With `shows_encoding`, the start is followed by the first text that is not ASCII.
fn ends(project: &Project, path: &Path, shows_encoding: bool) -> io::Result<(u64, Vec<u8>, Vec<u8>)> {
    if let Some(whole) = project.simulated.get(path) {
        return Ok((whole.len() as u64, whole.clone(), whole.clone()));
    }
    let file = &project.place(path)?;
    let Ok(length) = file.metadata().map(|about| about.len()) else { return Ok(Default::default()) };
    let mut start = whole_characters(file, 0)?;
    if shows_encoding && start.is_ascii() {
        let first = io::BufReader::new(file.open()?).bytes().position(|byte| !byte.is_ok_and(|byte| byte.is_ascii()));
        start.extend(first.map(|first| whole_characters(file, first as u64)).transpose()?.unwrap_or_default());
    }
    Ok((length, start, part(file, length.saturating_sub(END_BYTES), END_BYTES)?))
}

impl Append {
    pub fn of(project: &Project, args: Content) -> Result<Self, FileToolError> {
        let (path, given) = (args.target(project)?, &args.path);
        refuse_read_only(&path, given)?;
        if Binary::in_text(&args.content).is_some() {
            return Err(PathError::CannotAppendBinary.at(given));
        }
        let (offset, start, end) =
            ends(project, &path, !args.content.is_ascii()).map_err(FileToolError::io("read", given))?;
        let Decoded { text, form, .. } = encoding::decode(&start);
        if encoding::is_binary(&text) {
            return Err(PathError::CannotAppendToBinary.at(given));
        }
        let encode = |text: &str| {
            form.encode(text).map_err(|cause| PathError::Unencodable { cause: cause.to_string() }.at(given))
        };
        let ends_with = |ending: &str| encode(ending).is_ok_and(|ending| end.ends_with(&ending));
        let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| ends_with(ending));
        let newline = ending.filter(|_| !text.contains('\n')).unwrap_or_else(|| encoding::newline_of(&text));
        let mut lines = if ending.is_some() || text.is_empty() { String::new() } else { "\n".to_owned() };
        lines += &encoding::plain(&args.content);
        if !lines.is_empty() && !lines.ends_with('\n') {
            lines.push('\n');
        }
        let addition = encode(&lines.replace('\n', newline))?;
        let tail =
            Tail { name: project.relative(&path), offset, bytes: addition.len() as u64, digest: sha256(&addition) };
        Ok(Self { path, addition, tail })
    }

    pub fn perform(&self, site: &Site<'_>) -> Result<(), CallError> {
        let cannot = FileToolError::io("write", &self.tail.name);
        let (place, is_new) = (site.project.place(&self.path).map_err(cannot)?, !self.path.exists());
        let open = || {
            let mut entry = site.journal.entry();
            if is_new {
                entry.write(&self.path, Some(&[]))?;
            }
            entry.append(&self.path, self.tail.offset, &self.addition)?;
            entry.begin()?;
            place.make_parents()?;
            place.open_with(OpenOptions::new().create(true).append(true))
        };
        let mut file = open().map_err(cannot)?;
        if let Err(error) = file.write_all(&self.addition) {
            // A part at the very end is ours, and can be taken off again.
            let added = part(&place, self.tail.offset, self.tail.bytes);
            let is_undone =
                added.is_ok_and(|added| self.addition.starts_with(&added)) && file.set_len(self.tail.offset).is_ok();
            return Err(if is_undone { CallError::Failed } else { CallError::Unknown }(cannot(error).to_string()));
        }
        site.journal.done();
        if is_new {
            files::sync_folder_of(&self.path);
        }
        file.sync_all().map_err(|error| CallError::Unknown(cannot(error).to_string()))
    }
}

impl Tail {
    /// Whether the file shows that the addition was never made. Another program may have written first.
    pub fn is_absent(&self, project: &Project) -> bool {
        let Ok(path) = project.admit(&self.name) else { return false };
        let length = path.metadata().map_or(0, |about| about.len());
        length == self.offset
            || length == self.offset + self.bytes
                && digest_of_part(&path, self.offset, self.bytes).is_ok_and(|found| found != self.digest)
    }
}
