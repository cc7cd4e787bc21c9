//! Keeps the file tools inside the project and out of the state folder.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use planwright_core::limits::OUTPUT_BYTES;

use super::error::{FileToolError, PathError};
use crate::place::Place;
use crate::process::inode;

const MOST_LINKS: usize = 40;

pub struct Project {
    root: PathBuf,
    /// Whether paths outside the root are refused.
    is_confined: bool,
    /// The state folder in use, and the one that a command without `PLANWRIGHT_STATE` would use.
    state_folders: [PathBuf; 2],
    identity: Option<(u64, u64)>,
    pub editing: Arc<tokio::sync::Mutex<()>>,
    /// In a preview, what the steps so far would have left in files.
    pub(super) simulated: std::collections::HashMap<PathBuf, Vec<u8>>,
}

/// Follows every link and `..` as the system would, also through parts that do not exist yet.
fn resolve(path: &Path, links_left: &mut usize) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => {
                real.push(component);
                if let Ok(target) = std::fs::read_link(&real) {
                    *links_left =
                        links_left.checked_sub(1).ok_or_else(|| io::Error::other("its links lead in a circle"))?;
                    real.pop();
                    real = resolve(&real.join(target), links_left)?;
                }
            }
        }
    }
    Ok(real)
}

fn real(path: &Path) -> io::Result<PathBuf> {
    resolve(path, &mut { MOST_LINKS })
}

fn identity_of(folder: &Path) -> Option<(u64, u64)> {
    folder.metadata().ok().map(|about| inode::identity(&about))
}

impl Project {
    pub fn new(root: &Path, state: &Path) -> Self {
        let [root, state, usual_state] =
            [root, state, &root.join(".planwright")].map(|path| real(path).unwrap_or_else(|_| path.to_owned()));
        Self {
            identity: identity_of(&root),
            root,
            is_confined: true,
            state_folders: [state, usual_state],
            editing: Default::default(),
            simulated: Default::default(),
        }
    }

    /// For a caller that keeps its own guard: paths are read from `folder`, and only the state folder is refused.
    pub fn seen_from(&self, folder: &Path) -> Self {
        Self {
            identity: identity_of(folder),
            root: folder.to_owned(),
            is_confined: false,
            state_folders: self.state_folders.clone(),
            editing: Default::default(),
            simulated: Default::default(),
        }
    }

    /// Whether the project's folder is still where it was, so that no write makes a new one in its place.
    pub(super) fn is_in_place(&self) -> bool {
        identity_of(&self.root) == self.identity
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn unresolved(&self, given: &str) -> PathBuf {
        self.root.join(given)
    }

    /// Where a path really leads.
    pub fn resolve(&self, given: &str) -> Result<PathBuf, FileToolError> {
        real(&self.root.join(given)).map_err(FileToolError::io("use", given))
    }

    pub fn admit(&self, given: &str) -> Result<PathBuf, FileToolError> {
        let path = self.resolve(given)?;
        if (self.is_confined && !path.starts_with(&self.root)) || given.starts_with("~/") {
            return Err(PathError::Outside.at(given));
        }
        if self.is_in_state_folder(&path) {
            return Err(PathError::InStateFolder.at(given));
        }
        Ok(path)
    }

    /// For the tools that also leave git's own files alone.
    pub(super) fn admit_outside_git(&self, given: &str) -> Result<PathBuf, FileToolError> {
        let path = self.admit(given)?;
        if self.is_protected(&path) {
            return Err(PathError::InGit.at(given));
        }
        Ok(path)
    }

    /// The entry that a path names in its folder. That of a link is the link itself, wherever it leads.
    pub(super) fn admit_entry(&self, given: &str) -> Result<PathBuf, FileToolError> {
        let spelt = Path::new(given);
        let link = spelt.parent().and_then(Path::to_str).zip(spelt.file_name()).and_then(|(folder, name)| {
            Some(self.admit(folder).ok()?.join(name)).filter(|path| path.is_symlink() && !self.is_protected(path))
        });
        match link.map_or_else(|| self.admit_outside_git(given), Ok)? {
            path if path == self.root => Err(PathError::ProjectItself.at(given)),
            path => Ok(path),
        }
    }

    /// Whether the path is in the state folder or in a `.git`.
    pub(super) fn is_protected(&self, path: &Path) -> bool {
        let mut parts = path.strip_prefix(&self.root).unwrap_or(path).components();
        self.is_in_state_folder(path) || parts.any(|part| part.as_os_str().eq_ignore_ascii_case(".git"))
    }

    /// The way to read or write at a path that was admitted.
    pub(super) fn place(&self, admitted: &Path) -> io::Result<Place> {
        Place::within(&self.root, admitted)
    }

    /// What a file holds, or in a preview would hold by now.
    pub fn bytes_of(&self, path: &Path, given: &str) -> Result<Vec<u8>, FileToolError> {
        if let Some(bytes) = self.simulated.get(path) {
            return Ok(bytes.clone());
        }
        let cannot = FileToolError::io("read", given);
        let (place, mut bytes) = (self.place(path).map_err(cannot)?, Vec::new());
        match place.metadata().map_err(cannot)? {
            about if about.is_dir() => Err(PathError::CannotReadFolder.at(given)),
            about if !about.is_file() => Err(PathError::NotRegular.at(given)),
            about if about.len() > OUTPUT_BYTES as u64 => Err(PathError::TooLarge.at(given)),
            _ => place.open().and_then(|mut file| file.read_to_end(&mut bytes)).map(|_| bytes).map_err(cannot),
        }
    }

    /// Case is ignored, as some file systems ignore it.
    pub fn is_in_state_folder(&self, path: &Path) -> bool {
        self.state_folders.iter().any(|state_folders| {
            let mut parts = path.components();
            state_folders
                .components()
                .all(|wanted| parts.next().is_some_and(|part| part.as_os_str().eq_ignore_ascii_case(wanted)))
        })
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }
}
