//! Why the store has failed, in words that say what to do.

use std::path::PathBuf;

use planwright_net::secrets::ChangedSecret;
use planwright_tools::files::FileError;
use rusqlite::ErrorCode;

pub(super) const DATABASE: &str = "planwright.db";

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the disk is full; what was recorded is kept, and runs resume once there is room")]
    DiskFull,
    #[error("the store cannot be written or read ({0}), as when a disk or a quota is full; what was recorded is kept")]
    Io(String),
    #[error(
        "the state folder cannot be written ({0}); make room on its disk, mend its permissions, or set PLANWRIGHT_STATE"
    )]
    Unwritable(String),
    #[error("another process has held the store for too long; try again")]
    Busy,
    #[error(
        "{DATABASE} in the state folder is damaged ({0}); it is left as it is, so restore the folder from a backup, or move the folder away to start afresh"
    )]
    Corrupt(rusqlite::Error),
    #[error(
        "the store in {} is damaged: {finding}. Nothing was changed or run. Restore the whole folder from a backup, or {way_on}",
        folder.display()
    )]
    Incomplete { folder: PathBuf, finding: String, way_on: String },
    #[error("the output in {} is damaged: {cause}; restore the state folder from a backup", path.display())]
    DamagedOutput { path: PathBuf, cause: String },
    #[error("the stored {what} is damaged: {cause}")]
    DamagedRecord { what: &'static str, cause: String },
    #[error("the store in {} has format {version}, and this release knows only {known}; upgrade Planwright", folder.display())]
    NewerFormat { folder: PathBuf, version: usize, known: usize },
    #[error(
        "the state folder {} is on a network file system ({kind}), where the store can be corrupted; set PLANWRIGHT_STATE to a folder on a local disk",
        folder.display()
    )]
    OnNetwork { folder: PathBuf, kind: String },
    #[error("finished calls cannot be kept: {0}")]
    CallsNotKept(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Secret(#[from] ChangedSecret),
    /// Of the service that keeps the runs, where this store has only copies.
    #[error("{0}")]
    Remote(String),
    #[error("the store failed: {0}")]
    Other(rusqlite::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::Unwritable(error.to_string())
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Corrupt(error),
            Some(ErrorCode::SystemIoFailure) => Self::Io(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            _ => Self::Other(error),
        }
    }
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;
