//! A run's record of its changes to files. A change is on disk here, with what it destroys, before it is made.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use planwright_core::digest::sha256;
use planwright_core::encoding;
use planwright_net::secrets::Secrets;
use serde::{Deserialize, Serialize};

use super::state::State;
use super::{COPIES, folder_of, private_folder_of};
use crate::call::CallInfo;
use crate::place::Place;
use crate::process::{self, crash_point};
use crate::{files, system};

const LOG: &str = "journal.jsonl";
const APPENDED: &str = "/appended";
/// A larger file is not searched for secrets.
const SEARCHED_BYTES: u64 = 1 << 20;

/// Paths are from the project's folder, and that of a copy is from the run's unless it is whole.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Change {
    Replaced { path: OsString, before: State, after: State, copy: Option<OsString>, moved_to: Option<OsString> },
    Appended { path: OsString, offset: u64, bytes: u64, digest: String },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Begun { call: String, step: String, changes: Vec<Change> },
    Done { call: String },
}

/// A line that a crash has cut off stands for a change that was never begun.
pub(super) fn read(folder: &Path) -> io::Result<Vec<Line>> {
    match fs::read(folder.join(LOG)) {
        Ok(bytes) => {
            Ok(bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// What a journal knows of a call.
pub enum Trace {
    NotBegun,
    Unknown,
    Done,
}

/// The journal as one call writes to it. The default keeps nothing, for a call that belongs to no run in the store.
#[derive(Default)]
pub struct Journal {
    folder: Option<PathBuf>,
    project: PathBuf,
    step: String,
    call: String,
    secrets: Secrets,
    /// Where the copies of files with secrets go.
    private: PathBuf,
    /// What has come to the run's folder inside a removed tree, and has a copy of its own.
    duplicates: Mutex<Vec<PathBuf>>,
}

impl Journal {
    pub fn of(state: &Path, project: &Path, CallInfo { run, step, .. }: &CallInfo, secrets: &Secrets) -> Self {
        Self {
            folder: Some(folder_of(state, run)),
            project: project.to_owned(),
            step: step.clone(),
            call: system::new_id("w", 12),
            secrets: secrets.clone(),
            private: private_folder_of(run),
            duplicates: Mutex::default(),
        }
    }

    pub fn call(&self) -> &str {
        &self.call
    }

    pub fn entry(&self) -> Entry<'_> {
        Entry { journal: self, changes: Vec::new(), folders: HashSet::new() }
    }

    fn add(&self, folder: &Path, line: &Line) -> io::Result<File> {
        let mut log = File::options().create(true).append(true).open(folder.join(LOG))?;
        log.write_all(&[b"\n".as_slice(), &serde_json::to_vec(line)?].concat()).map(|()| log)
    }

    /// If this is lost, the call is only in doubt after a crash.
    pub fn done(&self) {
        self.duplicates.lock().drain(..).for_each(|duplicate| drop(fs::remove_file(duplicate)));
        let _ = self.folder.as_ref().map(|folder| self.add(folder, &Line::Done { call: self.call.clone() }));
        crash_point();
    }

    pub fn trace(&self, wanted: &str) -> Trace {
        let Some(Ok(lines)) = self.folder.as_deref().filter(|_| !wanted.is_empty()).map(read) else {
            return Trace::Unknown;
        };
        match lines.iter().rfind(|(Line::Begun { call, .. } | Line::Done { call })| call == wanted) {
            None => Trace::NotBegun,
            Some(Line::Begun { .. }) => Trace::Unknown,
            Some(Line::Done { .. }) => Trace::Done,
        }
    }
}

/// The changes that a call is about to make.
pub struct Entry<'a> {
    journal: &'a Journal,
    changes: Vec<Change>,
    folders: HashSet<PathBuf>,
}

/// All that is at and below a path, each by its way from there.
fn tree(root: &Path) -> io::Result<Vec<(PathBuf, State)>> {
    let (mut all, mut next) = (vec![(PathBuf::new(), State::of(root)?)], 0);
    while let Some((inner, state)) = all.get(next).cloned() {
        if matches!(state, State::Folder { .. }) {
            for entry in fs::read_dir(root.join(&inner))? {
                let entry = entry?;
                all.push((inner.join(entry.file_name()), State::of(&entry.path())?));
            }
        }
        next += 1;
    }
    Ok(all)
}

/// An empty file which says that the run has done something to a path.
fn mark_of(folder: &Path, path: &Path, what: &str) -> PathBuf {
    folder
        .join(COPIES)
        .join(format!("mark-{}", sha256(&[path.as_os_str().as_encoded_bytes(), what.as_bytes()].concat())))
}

/// Unlike `join`, this adds no slash for an empty way.
fn below(root: &Path, inner: &Path) -> PathBuf {
    root.components().chain(inner.components()).collect()
}

impl Entry<'_> {
    fn name(&self, path: &Path) -> OsString {
        path.strip_prefix(&self.journal.project).unwrap_or(path).into()
    }

    fn note(&mut self, path: &Path, before: State, after: State, copy: Option<PathBuf>) {
        self.changes.push(Change::Replaced {
            path: self.name(path),
            before,
            after,
            copy: copy.map(Into::into),
            moved_to: None,
        });
    }

    /// The run's folder, once it exists.
    fn folder(&self) -> io::Result<Option<PathBuf>> {
        let make = |folder: &PathBuf| process::create_private_folder(&folder.join(COPIES)).map(|()| folder.clone());
        self.journal.folder.as_ref().map(make).transpose()
    }

    pub fn make_folders(&mut self, folder: &Path) {
        for missing in files::missing_folders(folder) {
            if missing.symlink_metadata().is_err() && self.folders.insert(missing.to_owned()) {
                self.note(missing, State::Absent, State::Folder { mode: None }, None);
            }
        }
    }

    fn holds_secret(&self, path: &Path, state: &State) -> io::Result<bool> {
        if !matches!(state, State::File { bytes: ..=SEARCHED_BYTES, .. }) {
            return Ok(false);
        }
        let text = encoding::decode(&fs::read(path)?).text.into_owned();
        Ok(self.journal.secrets.hide(&text) != text)
    }

    /// The state folder gets shared and archived, so a file with a secret is copied to a place outside it.
    fn keep_copy(&self, folder: &Path, path: &Path, state: &State) -> io::Result<PathBuf> {
        let (Journal { private, call, .. }, number) = (self.journal, self.changes.len());
        let mut copy = Path::new(COPIES).join(format!("{call}-{number}-file"));
        if self.holds_secret(path, state)? {
            process::create_private_folder(private)?;
            copy = private.join(format!("{call}-{number}"));
        }
        Place::within(&self.journal.project, path)?.copy_to(&Place::anywhere(&folder.join(&copy))?, &|| false)?;
        files::sync_folder_of(&folder.join(&copy));
        Ok(copy)
    }

    /// The file gets this content, or with none is removed.
    pub fn write(&mut self, path: &Path, content: Option<&[u8]>) -> io::Result<()> {
        let Some(folder) = self.folder()? else { return Ok(()) };
        self.make_folders(path.parent().unwrap_or(path));
        let before = State::of(path)?;
        let after = content.map_or(State::Absent, |content| before.holding(content));
        // Only the first of a file's versions is ever put back, so one that the run itself wrote is not copied.
        let mark = |state: &State| Some(mark_of(&folder, path, state.digest()?));
        let is_needed = mark(&before).is_some_and(|mark| !mark.exists());
        let copy = is_needed.then(|| self.keep_copy(&folder, path, &before)).transpose()?;
        mark(&after).map(File::create).transpose()?;
        self.note(path, before, after, copy);
        Ok(())
    }

    pub fn append(&mut self, path: &Path, offset: u64, addition: &[u8]) -> io::Result<()> {
        let (bytes, digest) = (addition.len() as u64, sha256(addition));
        self.changes.push(Change::Appended { path: self.name(path), offset, bytes, digest });
        self.folder()?.map_or(Ok(()), |folder| File::create(mark_of(&folder, path, APPENDED)).map(drop))
    }

    /// Whatever is at `path` is removed. Gives the place to which it must go for that.
    pub fn discard(&mut self, path: &Path) -> io::Result<Option<PathBuf>> {
        let Some(folder) = self.folder()?.filter(|_| path.symlink_metadata().is_ok()) else { return Ok(None) };
        let copy = Path::new(COPIES).join(format!("{}-{}", self.journal.call, self.changes.len()));
        for (inner, state) in tree(path)? {
            let (path, moved) = (below(path, &inner), below(&copy, &inner));
            // A file with another name could still be changed through that.
            let is_linked = state.digest().is_some() && process::inode::has_other_names(&path.metadata()?);
            let private = (is_linked || self.holds_secret(&path, &state)?)
                .then(|| self.keep_copy(&folder, &path, &state))
                .transpose()?;
            self.journal.duplicates.lock().extend(private.is_some().then(|| folder.join(&moved)));
            self.note(&path, state, State::Absent, private.or(Some(moved)));
        }
        Ok(Some(folder.join(copy)))
    }

    fn transfer(&mut self, from: &Path, to: &Path, is_move: bool) -> io::Result<()> {
        let Some(folder) = self.folder()? else { return Ok(()) };
        self.make_folders(to.parent().unwrap_or(to));
        for (inner, state) in tree(from)? {
            let (from, to) = (below(from, &inner), below(to, &inner));
            if is_move {
                // An append is taken back by cutting the file, which must then be to hand under its old name.
                let is_needed = state.digest().is_some() && mark_of(&folder, &from, APPENDED).exists();
                let copy = is_needed.then(|| self.keep_copy(&folder, &from, &state)).transpose()?.map(Into::into);
                let (path, before, moved_to) = (self.name(&from), state.clone(), Some(self.name(&to)));
                self.changes.push(Change::Replaced { path, before, after: State::Absent, copy, moved_to });
            }
            self.note(&to, State::Absent, state, None);
        }
        Ok(())
    }

    pub fn copy(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.transfer(from, to, false)
    }

    /// As a rule no copy is kept, since the content lives on at `to`.
    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.transfer(from, to, true)
    }

    pub fn begin(self) -> io::Result<()> {
        let Some(folder) = self.folder()? else { return Ok(()) };
        let has_copies = self.changes.iter().any(|change| matches!(change, Change::Replaced { copy: Some(_), .. }));
        if has_copies {
            files::sync_folder_of(&folder.join(COPIES).join(LOG));
        }
        let (Journal { step, call, .. }, is_first) = (self.journal, !folder.join(LOG).exists());
        self.journal
            .add(&folder, &Line::Begun { call: call.clone(), step: step.clone(), changes: self.changes })?
            .sync_data()?;
        if is_first {
            folder.join(LOG).ancestors().take(3).for_each(files::sync_folder_of);
        }
        crash_point();
        Ok(())
    }
}
