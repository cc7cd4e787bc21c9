//! The connection to the database, and its transactions.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use jiff::tz::TimeZone;
use parking_lot::ReentrantMutex;
use planwright_tools::process::crash_point;
use rusqlite::{Connection, Params, Row};

use super::changes::Changes;
use super::error::{Result, StoreError};

/// Clones share one connection, and a transaction has it to itself.
#[derive(Clone)]
pub struct Store {
    pub(super) connection: Arc<ReentrantMutex<Connection>>,
    pub(super) folder: PathBuf,
    /// It lies in no folder, and ends with the process.
    pub(super) is_scratch: bool,
    pub(super) changes: Arc<Changes>,
    /// A second connection, whose reads wait for no commit of the first.
    pub(super) reader: Arc<OnceLock<Store>>,
    /// The time zone of a time that is written without one.
    pub(crate) zone: fn() -> TimeZone,
}

impl Store {
    pub(super) fn over(connection: Connection, folder: &Path) -> Self {
        let connection = Arc::new(ReentrantMutex::new(connection));
        Self {
            connection,
            folder: folder.to_owned(),
            is_scratch: false,
            changes: Arc::default(),
            reader: Arc::default(),
            zone: TimeZone::system,
        }
    }

    /// The connection for work that only reads.
    pub fn reader(&self) -> &Self {
        self.reader.get().unwrap_or(self)
    }

    /// Does `work` and then undoes it, for what it gives.
    pub fn rehearsing<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _alone = self.connection.lock();
        self.execute("BEGIN", [])?;
        let _open = OpenTransaction(self);
        work()
    }

    /// All of `work` is stored, or none of it.
    pub fn transaction<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _alone = self.connection.lock();
        let (value, latest) = self.within("BEGIN IMMEDIATE", || {
            let done = (work()?, self.latest_event().ok());
            crash_point();
            Ok::<_, E>(done)
        })?;
        self.note_commit(latest);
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

    /// With [`Self::rows`], for the tables that others own.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.lock().prepare_cached(sql)?.execute(params)?)
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.lock().prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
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

/// A run's place in this store. People and other stores know a run by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunKey(pub i64);
