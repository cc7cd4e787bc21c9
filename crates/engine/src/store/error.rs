//! Why the store has failed, in words that say what to do.

use rusqlite::ErrorCode;

pub(super) const DATABASE: &str = "planwright.db";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(pub String);

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => {
                "the disk is full; what was recorded is kept, and runs resume once there is room".to_owned()
            }
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => unwritable(&error).0,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                format!(
                    "{DATABASE} in the state folder is damaged ({error}); it is left as it is, so restore the folder from a backup, or move the folder away to start afresh"
                )
            }
            Some(ErrorCode::SystemIoFailure) => io_failure(&error).0,
            Some(ErrorCode::DatabaseBusy) => "another process has held the store for too long; try again".to_owned(),
            _ => format!("the store failed: {error}"),
        })
    }
}

pub(super) fn io_failure(cause: &dyn std::fmt::Display) -> StoreError {
    StoreError(format!(
        "the store cannot be written or read ({cause}), as when a disk or a quota is full; what was recorded is kept"
    ))
}

pub(super) fn unwritable(cause: &dyn std::fmt::Display) -> StoreError {
    StoreError(format!(
        "the state folder cannot be written ({cause}); make room on its disk, mend its permissions, or set PLANWRIGHT_STATE"
    ))
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;
