//! The right to change a project's files, which one writer has at a time, and how a file's new content is put in place.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::OpenOptions;
use planwright_core::digest::sha256;
use tokio::sync::OwnedMutexGuard;

use super::error::{FileToolError, PathError};
use super::project::Project;
use crate::place::Place;
use crate::process::{crash_point, inode};
use crate::undo::Journal;
use crate::{files, system};

const STAGED: &str = ".planwright";

pub struct EditLock {
    /// The project's lock. It lists what is being staged, so that the next writer removes what a dead one left.
    notes: Option<File>,
    _other_locks: Vec<File>,
    _in_this_process: OwnedMutexGuard<()>,
}

/// Where a change is made.
pub struct Site<'a> {
    pub project: &'a Project,
    pub lock: &'a EditLock,
    pub journal: &'a Journal,
}

fn lock_of(folder: &Path) -> io::Result<File> {
    let locks = system::data_folder().join("locks");
    fs::create_dir_all(&locks)?;
    let name = format!("edits-{}", sha256(folder.as_os_str().as_encoded_bytes()));
    File::options().create(true).read(true).append(true).open(locks.join(name))
}

impl Project {
    /// Two edits of one file, in any processes, would otherwise both start from its old text.
    pub async fn lock(&self) -> Result<EditLock, FileToolError> {
        let _in_this_process = self.editing.clone().lock_owned().await;
        let locking = async {
            let Ok(notes) = lock_of(self.root()) else {
                // With no home folder to keep locks in, the project's own folder is the lock.
                let folder = File::open(self.root())?;
                return files::wait_for(|| folder.try_lock()).await.map(|()| (None, vec![folder]));
            };
            // A project in a folder above has these files too.
            let above: Vec<File> = self.root().ancestors().skip(1).map(lock_of).collect::<io::Result<_>>()?;
            for lock in above.iter().rev() {
                files::wait_for(|| lock.try_lock_shared()).await?;
            }
            files::wait_for(|| notes.try_lock()).await?;
            remove_staged(&notes).map(|()| (Some(notes), above))
        };
        let (notes, _other_locks) = locking.await.map_err(FileToolError::Lock)?;
        Ok(EditLock { notes, _other_locks, _in_this_process })
    }
}

fn remove_staged(mut notes: &File) -> io::Result<()> {
    let mut listed = Vec::new();
    notes.rewind().and_then(|()| notes.read_to_end(&mut listed))?;
    let paths = serde_json::Deserializer::from_slice(&listed).into_iter::<std::ffi::OsString>().map_while(Result::ok);
    // What cannot be removed must not stop every later write.
    for path in paths {
        let _ = files::remove(Path::new(&path));
    }
    notes.set_len(0)
}

impl Drop for EditLock {
    fn drop(&mut self) {
        let _ = self.notes.as_ref().map(remove_staged);
    }
}

pub(super) fn hidden_beside(path: &Path) -> PathBuf {
    path.with_file_name(system::new_id(STAGED, 12))
}

/// A file's new content, complete on disk beside it.
pub struct Staged {
    root: PathBuf,
    content: PathBuf,
    target: PathBuf,
    /// A new file would lose the old one's other names or its owner, so the old one is written into.
    is_in_place: bool,
}

impl EditLock {
    /// A free name beside `target`, at which to build what will take its place.
    pub fn staging_place(&self, target: &Path) -> io::Result<PathBuf> {
        let place = hidden_beside(target);
        if let Some(mut notes) = self.notes.as_ref() {
            notes.write_all(&serde_json::to_vec(place.as_os_str())?)?;
        }
        Ok(place)
    }

    /// With no `mode`, the file keeps the one that it has.
    pub fn stage(&self, root: &Path, target: &Path, mut content: impl Read, mode: Option<u32>) -> io::Result<Staged> {
        Place::within(root, target)?.make_parents()?;
        let old = target.symlink_metadata().ok().filter(fs::Metadata::is_file);
        let mut staged = Staged {
            root: root.to_owned(),
            content: self.staging_place(target)?,
            target: target.to_owned(),
            is_in_place: false,
        };
        let mut file =
            Place::within(root, &staged.content)?.open_with(OpenOptions::new().write(true).create_new(true))?;
        staged.is_in_place =
            old.as_ref().is_some_and(|old| inode::has_other_names(old) || inode::copy_owner(old, &file).is_err());
        if let Some(mode) = mode.or(old.as_ref().map(inode::mode)) {
            file.set_permissions(inode::permissions(mode))?;
        }
        io::copy(&mut content, &mut file)?;
        file.sync_all()?;
        crash_point();
        Ok(staged)
    }
}

impl Staged {
    pub fn put_in_place(self) -> io::Result<()> {
        let (content, target) = (Place::within(&self.root, &self.content)?, Place::within(&self.root, &self.target)?);
        if !self.is_in_place {
            return content.rename_to(&target).map(|()| files::sync_folder_of(&self.target));
        }
        let mut file = target.open_with(OpenOptions::new().write(true))?;
        let length = io::copy(&mut content.open()?, &mut file)?;
        file.set_len(length)?;
        file.sync_all()
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = Place::within(&self.root, &self.content).and_then(|content| content.remove_file());
    }
}

/// A rename would replace a read-only file, and root may write to any.
pub(super) fn refuse_read_only(path: &Path, name: &str) -> Result<(), FileToolError> {
    match path.symlink_metadata() {
        Ok(about) if about.is_file() && about.permissions().readonly() => Err(PathError::ReadOnly.at(name)),
        _ => Ok(()),
    }
}

#[cfg(test)]
impl EditLock {
    /// Leaves no lock files in the user's data folder.
    pub(super) async fn unshared(project: &Project) -> Self {
        Self { notes: None, _other_locks: Vec::new(), _in_this_process: project.editing.clone().lock_owned().await }
    }
}
