//! One process drives a run. The lock is the operating system's, so it is free the moment that its holder dies.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use super::{Result, RunKey, Store, StoreError};
use crate::files::cause;

pub struct RunLock {
    _file: File,
}

impl Store {
    fn lock_path(&self, run: RunKey) -> PathBuf {
        self.folder.join("locks").join(run.0.to_string())
    }

    /// `None` if another process drives the run.
    pub fn try_lock(&self, run: RunKey) -> Result<Option<RunLock>> {
        let path = self.lock_path(run);
        let cannot = |error| StoreError(format!("cannot lock {}: {}", path.display(), cause(&error)));
        let file = fs::create_dir_all(self.folder.join("locks")).and_then(|()| File::create(&path)).map_err(cannot)?;
        // `is_driven` holds the lock for an instant, and must not be mistaken for a driver.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(RunLock { _file: file })),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(error)) => return Err(cannot(error)),
            }
        }
        Ok(None)
    }

    pub fn is_driven(&self, run: RunKey) -> bool {
        !self.is_mirror
            && File::open(self.lock_path(run))
                .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Two processes could come to hold different files of one name, which is harmless only once the run has ended.
    pub(crate) fn remove_lock_of_ended(&self, run: RunKey) {
        if !self.is_mirror {
            let _ = fs::remove_file(self.lock_path(run));
            self.forget_resumption(run);
        }
    }
}
