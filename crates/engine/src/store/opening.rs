//! Opening a store, and refusing one that cannot be trusted to keep what it is given.

use std::path::Path;
use std::time::Duration;

use planwright_tools::process::network_file_system;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::connection::Store;
use super::error::{DATABASE, Result, StoreError};
use super::integrity;

impl Store {
    /// Also true of a store whose database is lost, which must not pass for none.
    pub fn exists_in(folder: &Path) -> bool {
        folder.join(DATABASE).exists() || integrity::was_used(folder)
    }

    /// SQLite's log needs shared memory, which two machines do not have.
    pub fn refuse_network(folder: &Path) -> Result<()> {
        network_file_system(folder)
            .map_or(Ok(()), |kind| Err(StoreError::OnNetwork { folder: folder.into(), kind: kind.to_string() }))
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

    /// For copies of runs that live elsewhere, whose times are read in UTC.
    pub fn scratch() -> Result<Self> {
        // With no name, what does not fit the cache goes to a private file.
        let connection = Connection::open("")?;
        connection.execute_batch("PRAGMA cache_size = -512; PRAGMA journal_mode = MEMORY")?;
        let store = Self { is_scratch: true, zone: planwright_core::time::utc, ..Self::over(connection, "".as_ref()) };
        store.migrate()?;
        Ok(store)
    }

    /// For a process that answers many callers, whose reads must not wait for its commits.
    pub fn open_reader(&self) -> Result<()> {
        if !self.is_scratch && self.reader.get().is_none() {
            let _ = self.reader.set(Self::open(&self.folder)?);
        }
        Ok(())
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
}
