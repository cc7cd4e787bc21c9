//! Tells a new store from one that has lost what it held. To SQLite, an empty file and a log that is gone are no fault.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use planwright_tools::files::cause;
use rusqlite::Connection;
use tokio::sync::watch;

use super::Store;
use super::error::{DATABASE, Result, StoreError};

/// Holds the key of the latest logged event that was committed. It is never synced, so it may lag, but is never ahead.
pub(super) const PROGRESS: &str = "planwright.db-progress";
/// None of these is made before the database is.
const SIGNS_OF_USE: [&str; 4] = [PROGRESS, "planwright.db-wal", "planwright.db-shm", "locks"];
const SMALLEST_PAGE: u64 = 512;

pub(super) fn was_used(folder: &Path) -> bool {
    SIGNS_OF_USE.iter().any(|name| folder.join(name).exists())
}

fn damaged(folder: &Path, finding: &str, way_on: &str) -> StoreError {
    StoreError::Incomplete { folder: folder.into(), finding: finding.into(), way_on: way_on.into() }
}

/// Comes before SQLite sees the folder, since it deletes the log of an empty database.
pub(super) fn refuse_emptied(folder: &Path) -> Result<()> {
    // In this order, another process that is making the store cannot be taken for damage.
    let was_used = was_used(folder);
    let finding = match fs::metadata(folder.join(DATABASE)) {
        Ok(file) if file.len() < SMALLEST_PAGE => "has been emptied",
        Err(error) if was_used && error.kind() == std::io::ErrorKind::NotFound => "is gone",
        _ => return Ok(()),
    };
    let way_on = "move the folder away to start afresh; a `--key` that was used before then runs again";
    Err(damaged(folder, &format!("{DATABASE} {finding}"), way_on))
}

/// The file appears with its first page, so that an empty one is always damage.
pub(super) fn create_if_absent(folder: &Path) -> Result<()> {
    let path = folder.join(DATABASE);
    if path.exists() {
        return Ok(());
    }
    let unwritable = |error: std::io::Error| StoreError::Unwritable(cause(&error));
    let staged = tempfile::Builder::new().prefix("new-").make_in(folder, |name| File::create_new(name));
    let staged = staged.map_err(unwritable)?.into_temp_path();
    // A commit writes whole pages, and changes a few short rows in each.
    Connection::open(&staged)?.execute_batch("PRAGMA page_size = 2048; PRAGMA journal_mode = WAL")?;
    match staged.persist_noclobber(&path) {
        Err(failure) if !path.exists() => Err(unwritable(failure.error)),
        _ => Ok(()),
    }
}

/// It is written twice, so that a read which overlaps a write is known for one.
fn noted_progress(folder: &Path) -> Option<i64> {
    let text = fs::read_to_string(folder.join(PROGRESS)).ok()?;
    text.trim().split_once(' ').filter(|(first, second)| first == second)?.0.parse().ok()
}

impl Store {
    /// SQLite silently drops the commits of a log that was deleted, cut or corrupted after a crash.
    pub(super) fn refuse_rolled_back(&self) -> Result<()> {
        let (noted, has_runs) = (noted_progress(&self.folder).unwrap_or(0), self.folder.join("locks").exists());
        let latest = if self.version()? > 0 { Some(self.latest_event()?) } else { None };
        if latest.map_or(noted == 0 && !has_runs, |latest| latest >= noted) {
            return Ok(());
        }
        let finding = format!("its latest records are missing, as when {DATABASE}-wal is lost or cut after a crash");
        let way_on = format!(
            "delete {PROGRESS} and `locks` there to go on with what is left; calls that were lost with the records may then be made again"
        );
        Err(damaged(&self.folder, &finding, &way_on))
    }

    /// Follows a commit, and comes before anything that relies on it. A failure only lets a later loss go unnoticed.
    pub(super) fn note_commit(&self, latest_event: Option<i64>) {
        if let Some(latest) = latest_event.filter(|_| !self.is_scratch) {
            let file = File::options().write(true).create(true).truncate(false).open(self.folder.join(PROGRESS));
            let _ = file.and_then(|mut file| file.write_all(format!("{latest:020} {latest:020}\n").as_bytes()));
        }
        self.changes.tell();
    }

    /// Changes after each commit, of this process or any other.
    pub fn changes(&self) -> watch::Receiver<()> {
        let file = self.folder.join(PROGRESS);
        if !self.is_scratch && !file.exists() {
            self.note_commit(self.latest_event().ok());
        }
        self.changes.subscribe((!self.is_scratch).then_some(&file))
    }
}
