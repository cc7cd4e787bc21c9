//! The SQLite store in a project's state folder.

mod consents;
mod conventions;
mod integrity;
mod keeping;
mod lock;
mod machine;
mod memory;
mod migrations;
mod mirror;
pub mod news;
mod outputs;
mod resumption;
mod retries;
mod runs;
mod shapes;
mod tasks;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::ReentrantMutex;
use planwright_tools::process::{crash_point, network_file_system};
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

pub use consents::{Consent, Decision, EXPIRY, Previewed, Revision, Subject};
pub use conventions::Convention;
pub use lock::RunLock;
pub use memory::{MemoryVersion, Remembered};
pub use retries::{AskedRetry, MadeCall, RetriedStep};
pub use runs::{RunFilter, RunKey, RunRecord, RunSummary, Setup, SubmissionKey};

pub use tasks::Task;

const DATABASE: &str = "planwright.db";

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
            Some(ErrorCode::SystemIoFailure) => format!(
                "the store cannot be written or read ({error}), as when a disk or a quota is full; what was recorded is kept"
            ),
            Some(ErrorCode::DatabaseBusy) => "another process has held the store for too long; try again".to_owned(),
            _ => format!("the store failed: {error}"),
        })
    }
}

fn unwritable(cause: &dyn std::fmt::Display) -> StoreError {
    StoreError(format!(
        "the state folder cannot be written ({cause}); make room on its disk, mend its permissions, or set PLANWRIGHT_STATE"
    ))
}

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Clones share one connection, and a transaction has it to itself.
#[derive(Clone)]
pub struct Store {
    connection: Arc<ReentrantMutex<Connection>>,
    folder: PathBuf,
    /// It holds copies of runs that live elsewhere, for this process alone.
    is_mirror: bool,
    commits: Arc<Notify>,
}

impl Store {
    /// Also true of a store whose database is lost, which must not pass for none.
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(DATABASE).exists() || integrity::was_used(folder)
    }

    /// SQLite's log needs shared memory, which two machines do not have.
    pub fn refuse_network(folder: &Path) -> Result<()> {
        network_file_system(folder).map_or(Ok(()), |kind| {
            Err(StoreError(format!(
                "the state folder {} is on a network file system ({kind}), where the store can be corrupted; set PLANWRIGHT_STATE to a folder on a local disk",
                folder.display()
            )))
        })
    }

    fn over(connection: Connection, folder: &Path) -> Self {
        let connection = Arc::new(ReentrantMutex::new(connection));
        Self { connection, folder: folder.to_owned(), is_mirror: false, commits: Arc::default() }
    }

    /// Opens the store in a folder that exists, making or upgrading it as needed.
    pub fn open(folder: &Path) -> Result<Self> {
        integrity::refuse_emptied(folder)?;
        integrity::create_if_absent(folder)?;
        let connection = Connection::open(folder.join(DATABASE))?;
        // To close would otherwise fold the log into a store that turns out to be damaged, and delete it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(Duration::from_secs(30))?;
        connection.set_prepared_statement_cache_capacity(48);
        // A call is made only after its start is on disk, so every commit must survive a power cut too. On macOS a
        // plain sync stops at the drive's cache.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST")?;
        let store = Self::over(connection, folder);
        store.refuse_rolled_back()?;
        store.connection.lock().set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        store.migrate()?;
        Ok(store)
    }

    /// For a folder that cannot be written. A log that is not empty holds commits which this way of reading would miss.
    pub fn open_unwritable(folder: &Path) -> Option<Self> {
        if std::fs::metadata(folder.join(format!("{DATABASE}-wal"))).is_ok_and(|log| log.len() > 0) {
            return None;
        }
        let place = reqwest::Url::from_file_path(std::path::absolute(folder.join(DATABASE)).ok()?).ok()?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        Some(Self::over(Connection::open_with_flags(format!("{place}?immutable=1"), flags).ok()?, folder))
            .filter(|store| store.is_readable_as_it_is() && store.refuse_rolled_back().is_ok())
    }

    /// Another connection, whose reads wait for no commit of this one.
    pub fn reopened(&self) -> Result<Self> {
        if self.is_mirror {
            Ok(self.clone())
        } else {
            Ok(Self { commits: self.commits.clone(), ..Self::open(&self.folder)? })
        }
    }

    /// Resolves once this process has committed since the last call. It serves one listener.
    pub async fn committed(&self) {
        self.commits.notified().await;
    }

    /// All of `work` is stored, or none of it.
    pub fn transaction<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _alone = self.connection.lock();
        let value = self.within("BEGIN IMMEDIATE", || work().inspect(|_| crash_point()))?;
        self.note_progress();
        self.commits.notify_one();
        crash_point();
        Ok(value)
    }

    /// All of `work` sees one moment of the store.
    pub fn reading<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.within("BEGIN", work)
    }

    fn within<T, E: From<StoreError>>(&self, begin: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _alone = self.connection.lock();
        self.execute(begin, [])?;
        let _open = OpenTransaction(self);
        work().and_then(|value| Ok(self.execute("COMMIT", []).map(|_| value)?))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.lock().prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.lock().prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn row<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>) -> Result<T> {
        self.rows(sql, params, read)?.pop().ok_or_else(|| rusqlite::Error::QueryReturnedNoRows.into())
    }
}

/// Rolls back what was not committed, also on a panic, which in a server would otherwise keep the store locked.
struct OpenTransaction<'a>(&'a Store);

impl Drop for OpenTransaction<'_> {
    fn drop(&mut self) {
        if !self.0.connection.lock().is_autocommit() {
            let _ = self.0.execute("ROLLBACK", []);
        }
    }
}

/// A value kept as JSON text.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        let text =
            serde_json::to_string(&self.0).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        assign.assign_transient_text(text)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

fn millis(row: &Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}

fn now() -> i64 {
    planwright_tools::system::now().cast_signed()
}
