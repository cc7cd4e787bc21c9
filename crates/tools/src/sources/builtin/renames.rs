//! Changes to folders, made by renaming so that all can be taken back if one fails.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::alone::hidden_beside;
use super::project::Project;
use crate::call::CallError;
use crate::files::{self, cause, remove};

enum Done {
    MadeFolder(PathBuf),
    /// A path at which a copy is being built.
    Staged(PathBuf),
    Renamed {
        from: PathBuf,
        to: PathBuf,
    },
}

#[derive(Default)]
pub(super) struct Renames {
    done: Vec<Done>,
    /// What is removed once all has gone well: where it was, and where it waits.
    set_aside: Vec<(PathBuf, PathBuf)>,
}

impl Renames {
    pub fn all_or_none(project: &Project, work: impl FnOnce(&mut Self) -> Result<(), String>) -> Result<(), CallError> {
        let mut renames = Self::default();
        match work(&mut renames) {
            Ok(()) => renames.finish(project),
            Err(fault) if renames.undo() => Err(CallError::Failed(format!("{fault}; nothing was changed"))),
            Err(fault) => Err(CallError::Unknown(fault)),
        }
    }

    pub fn make_folders(&mut self, folder: &Path) -> io::Result<()> {
        for path in files::missing_folders(folder) {
            if path.symlink_metadata().is_ok() {
                let name = path.file_name().unwrap_or_default().display();
                return Err(io::Error::other(format!("`{name}` is a file, not a folder")));
            }
            fs::create_dir(path)?;
            self.done.push(Done::MadeFolder(path.to_owned()));
        }
        Ok(())
    }

    /// What is at this place is removed if the change is taken back.
    pub fn stage(&mut self, place: &Path) {
        self.done.push(Done::Staged(place.to_owned()));
    }

    /// Nothing may be at `to`.
    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)?;
        self.done.push(Done::Renamed { from: from.to_owned(), to: to.to_owned() });
        crate::process::crash_point();
        Ok(())
    }

    /// Removes what is at `path`, leaving it or a copy at `kept` if that is given.
    pub fn discard(&mut self, path: &Path, kept: Option<&Path>) -> io::Result<()> {
        if let Some(kept) = kept {
            if self.rename(path, kept).is_ok() {
                return Ok(());
            }
            // The state folder may be on another disk.
            files::copy_tree(path, kept, &|| false)?;
        }
        let aside = hidden_beside(path);
        self.rename(path, &aside)?;
        self.set_aside.push((path.to_owned(), aside));
        Ok(())
    }

    /// Whether all is as it was. One failure does not keep the rest from being put back.
    fn undo(self) -> bool {
        let take_back = |done: &Done| match done {
            Done::MadeFolder(path) => fs::remove_dir(path),
            Done::Staged(path) => remove(path),
            Done::Renamed { from, to } => fs::rename(to, from),
        };
        self.done.iter().rev().map(take_back).filter(Result::is_err).count() == 0
    }

    fn finish(self, project: &Project) -> Result<(), CallError> {
        let mut faults = Vec::new();
        for (place, aside) in &self.set_aside {
            if let Err(error) = remove(aside) {
                // What is left of it must not stay hidden.
                let is_back = place.symlink_metadata().is_err() && fs::rename(aside, place).is_ok();
                let left = project.relative(if is_back { place } else { aside });
                faults.push(format!("cannot delete all of `{left}`: {}", cause(&error)));
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(CallError::Unknown(faults.join("; "))) }
    }
}
