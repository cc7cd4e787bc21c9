//! Large outputs lie in files beside the database. SQLite has one writer at a time, so as rows they would hold up
//! every other run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use planwright_tools::{files, system};

use super::{Result, RunKey, Store, StoreError};

/// Each piece is synced by itself, since a file system may make others' syncs wait for all that is being written.
const PIECE_BYTES: usize = 512 << 10;

impl Store {
    fn outputs_folder(&self) -> PathBuf {
        self.folder.join("outputs")
    }

    /// Gives the name of a file that holds the parts one after another, and that would survive a power cut.
    pub(super) fn write_output_file(&self, run: RunKey, parts: [&str; 2]) -> Result<String> {
        let name = format!("{}/{}", run.0, system::new_id("o", 12));
        let (path, own) = (self.outputs_folder().join(&name), self.outputs_folder().join(run.0.to_string()));
        let write = || {
            // The folders above are never made here, since the project may have been moved.
            for folder in [self.outputs_folder(), own] {
                match fs::create_dir(&folder) {
                    Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                    _ => files::sync_folder_of(&folder),
                }
            }
            let mut file = File::create_new(&path)?;
            for piece in parts.iter().flat_map(|part| part.as_bytes().chunks(PIECE_BYTES)) {
                file.write_all(piece)?;
                file.sync_data()?;
            }
            files::sync_folder_of(&path);
            Ok(())
        };
        write().map(|()| name).map_err(|error| {
            let _ = fs::remove_file(&path);
            StoreError::Io(files::cause(&error))
        })
    }

    pub(super) fn read_output_file(&self, name: &str, [value_bytes, text_bytes]: [usize; 2]) -> Result<[String; 2]> {
        let path = self.outputs_folder().join(name);
        let damaged = |cause: String| StoreError::DamagedOutput { path: path.clone(), cause };
        let mut value = fs::read_to_string(&path).map_err(|error| damaged(files::cause(&error)))?;
        if value.len() != value_bytes + text_bytes || !value.is_char_boundary(value_bytes) {
            return Err(damaged("it is not as long as it was".to_owned()));
        }
        let text = value.split_off(value_bytes);
        value.shrink_to_fit();
        Ok([value, text])
    }

    /// Removes the files of the runs that are gone, also those that an earlier removal did not come to.
    pub(crate) fn remove_unused_output_files(&self) -> Result<()> {
        for entry in fs::read_dir(self.outputs_folder()).into_iter().flatten().flatten() {
            if let Ok(run) = entry.file_name().to_string_lossy().parse()
                && !self.has_run(RunKey(run))?
            {
                fs::remove_dir_all(entry.path()).map_err(files::FileError::cannot("remove", &entry.path()))?;
            }
        }
        Ok(())
    }
}
