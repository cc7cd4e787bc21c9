//! Changes to folders, made by renaming so that all can be taken back if one fails.

use std::io;
use std::path::{Path, PathBuf};

use super::error::FileToolError;
use super::lock::hidden_beside;
use super::project::Project;
use crate::call::CallError;
use crate::files::{self, cause};
use crate::place::Place;

enum Done {
    MadeFolder(PathBuf),
    /// A path at which a copy is being built.
    Staged(PathBuf),
    Renamed {
        from: PathBuf,
        to: PathBuf,
    },
    /// Moved to the state folder, for `undo`.
    Kept {
        from: PathBuf,
        to: PathBuf,
    },
}

pub(super) struct Renames<'a> {
    project: &'a Project,
    done: Vec<Done>,
    /// What is removed once all has gone well: where it was, and where it waits.
    set_aside: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Renames<'a> {
    pub fn all_or_none(
        project: &'a Project,
        work: impl FnOnce(&mut Self) -> Result<(), FileToolError>,
    ) -> Result<(), CallError> {
        let mut renames = Self { project, done: Vec::new(), set_aside: Vec::new() };
        match work(&mut renames) {
            Ok(()) => renames.finish(),
            Err(fault) if renames.undo() => Err(CallError::Failed(format!("{fault}; nothing was changed"))),
            Err(fault) => Err(CallError::Unknown(fault.to_string())),
        }
    }

    pub fn make_folders(&mut self, folder: &Path) -> io::Result<()> {
        for path in files::missing_folders(folder) {
            if path.symlink_metadata().is_ok() {
                let name = path.file_name().unwrap_or_default().display();
                return Err(io::Error::other(format!("`{name}` is a file, not a folder")));
            }
            self.project.place(path)?.make_folder()?;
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
        self.project.place(from)?.rename_to(&self.project.place(to)?)?;
        self.done.push(Done::Renamed { from: from.to_owned(), to: to.to_owned() });
        crate::process::crash_point();
        Ok(())
    }

    /// Removes what is at `path`, leaving it or a copy at `kept` if that is given.
    pub fn discard(&mut self, path: &Path, kept: Option<&Path>) -> io::Result<()> {
        if let Some(kept) = kept {
            let (from, to) = (self.project.place(path)?, Place::anywhere(kept)?);
            if from.rename_to(&to).is_ok() {
                self.done.push(Done::Kept { from: path.to_owned(), to: kept.to_owned() });
                crate::process::crash_point();
                return Ok(());
            }
            // The state folder may be on another disk.
            from.copy_to(&to, &|| false)?;
        }
        let aside = hidden_beside(path);
        self.rename(path, &aside)?;
        self.set_aside.push((path.to_owned(), aside));
        Ok(())
    }

    /// Whether all is as it was. One failure does not keep the rest from being put back.
    fn undo(self) -> bool {
        let place = |path| self.project.place(path);
        let mut is_undone = true;
        for done in self.done.iter().rev() {
            let take_back = || match done {
                Done::MadeFolder(path) => place(path)?.remove_empty_folder(),
                Done::Staged(path) => place(path)?.remove(),
                Done::Renamed { from, to } => place(to)?.rename_to(&place(from)?),
                Done::Kept { from, to } => Place::anywhere(to)?.rename_to(&place(from)?),
            };
            is_undone &= take_back().is_ok();
        }
        is_undone
    }

    fn finish(mut self) -> Result<(), CallError> {
        let mut faults = Vec::new();
        for (place, aside) in &std::mem::take(&mut self.set_aside) {
            if let Err(error) = self.project.place(aside).and_then(|aside| aside.remove()) {
                // What is left of it must not stay hidden.
                let is_back = place.symlink_metadata().is_err() && self.rename(aside, place).is_ok();
                let left = self.project.relative(if is_back { place } else { aside });
                faults.push(format!("cannot delete all of `{left}`: {}", cause(&error)));
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(CallError::Unknown(faults.join("; "))) }
    }
}
