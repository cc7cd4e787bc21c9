//! One process drives a run. The lock is the operating system's, so it is free the moment that its holder dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use planwright_tools::files::FileError;
use planwright_tools::process::inode::identity;

use super::{Result, RunKey, Store};

pub struct RunLock {
    _file: Option<File>,
}

/// The holder before may have removed the file, and another process may have locked a new one of its name.
fn is_at(file: &File, path: &Path) -> bool {
    file.metadata().and_then(|own| Ok(identity(&own) == identity(&path.metadata()?))).unwrap_or(false)
}

impl Store {
    fn lock_path(&self, run: RunKey) -> PathBuf {
        self.folder.join("locks").join(run.0.to_string())
    }

    fn wait_path(&self, request: &str) -> PathBuf {
        self.folder.join("locks").join(request)
    }

    /// To be held by the process whose call waits for this request for consent.
    pub fn lock_wait(&self, request: &str) -> Result<Option<RunLock>> {
        self.lock_file(&self.wait_path(request))
    }

    /// Whether the process that waited for the request has died.
    pub fn is_deserted(&self, request: &str) -> bool {
        !self.is_scratch && File::open(self.wait_path(request)).is_ok_and(|file| file.try_lock_shared().is_ok())
    }

    pub fn end_wait(&self, request: &str) {
        let _ = fs::remove_file(self.wait_path(request));
    }

    /// `None` if another process drives the run. No other process sees a scratch store.
    pub fn try_lock(&self, run: RunKey) -> Result<Option<RunLock>> {
        self.lock_file(&self.lock_path(run))
    }

    fn lock_file(&self, path: &Path) -> Result<Option<RunLock>> {
        if self.is_scratch {
            return Ok(Some(RunLock { _file: None }));
        }
        let cannot = FileError::cannot("lock", path);
        // The folders above are never made here, since the project may have been moved.
        let _ = fs::create_dir(self.folder.join("locks"));
        // `is_driven` holds the lock for an instant, and must not be mistaken for a driver.
        for _ in 0..10 {
            let file = File::create(path).map_err(cannot)?;
            match file.try_lock() {
                Ok(()) if is_at(&file, path) => return Ok(Some(RunLock { _file: Some(file) })),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(cannot(error).into()),
            }
        }
        Ok(None)
    }

    pub fn is_driven(&self, run: RunKey) -> bool {
        !self.is_scratch
            && File::open(self.lock_path(run))
                .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The file stays if it is held, since a retry may have taken the run up again.
    pub(crate) fn remove_lock_of_ended(&self, run: RunKey) {
        let path = self.lock_path(run);
        let free =
            File::open(&path).ok().filter(|file| !self.is_scratch && file.try_lock().is_ok() && is_at(file, &path));
        if free.is_some() {
            let _ = fs::remove_file(self.lock_path(run));
            self.forget_resumption(run);
        }
    }
}
