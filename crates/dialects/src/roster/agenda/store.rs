//! The agenda's own database in the state folder. Its entries outlive the runs that made them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior, params};

use super::entry::Entry;

const FILE_NAME: &str = "agenda.db";
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, kind TEXT NOT NULL, list TEXT,
    text TEXT NOT NULL, seconds INTEGER, due INTEGER, is_over INTEGER NOT NULL DEFAULT 0)";

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct AgendaError {
    path: PathBuf,
    cause: rusqlite::Error,
}

impl planwright_tools::call::Failure for AgendaError {}

#[derive(Clone)]
pub struct Agenda(PathBuf);

impl Agenda {
    pub fn of(state: &Path) -> Self {
        Self(state.join(FILE_NAME))
    }

    fn change<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, AgendaError> {
        let whole = || {
            let mut connection = Connection::open(&self.0)?;
            connection.busy_timeout(Duration::from_secs(10))?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.execute(SCHEMA, [])?;
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        };
        whole().map_err(|cause| AgendaError { path: self.0.clone(), cause })
    }

    pub(super) fn add(&self, entries: &[Entry]) -> Result<(), AgendaError> {
        let sql = "INSERT OR IGNORE INTO entries (id, kind, list, text, seconds, due) VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        self.change(|connection| {
            entries.iter().try_for_each(|Entry { id, kind, list, text, seconds, due }| {
                connection
                    .execute(sql, params![id, kind, list, text, seconds, due.map(Timestamp::as_millisecond)])
                    .map(drop)
            })
        })
    }

    /// Oldest first.
    pub(super) fn entries(&self) -> Result<Vec<Entry>, AgendaError> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        self.change(|connection| {
            let mut query = connection
                .prepare("SELECT id, kind, list, text, seconds, due FROM entries WHERE NOT is_over ORDER BY rowid")?;
            let rows = query.query_map([], |row| {
                let due = row.get::<_, Option<i64>>(5)?.and_then(|due| Timestamp::from_millisecond(due).ok());
                Ok(Entry {
                    id: row.get(0)?,
                    kind: row.get(1)?,
                    list: row.get(2)?,
                    text: row.get(3)?,
                    seconds: row.get(4)?,
                    due,
                })
            });
            rows?.collect()
        })
    }

    /// Only the ids stay, so that a call which is repeated after a crash does not bring an entry back.
    pub fn end(&self, ids: &[String]) -> Result<(), AgendaError> {
        let sql = "UPDATE entries SET is_over = 1, text = '' WHERE id = ?1";
        self.change(|connection| ids.iter().try_for_each(|id| connection.execute(sql, [id]).map(drop)))
    }

    /// The id of each entry whose time has come, and what to say of it.
    pub fn due(&self, now: &jiff::ZonedDateTime) -> Result<Vec<(String, String)>, AgendaError> {
        let told = |entry: Entry| {
            let late = now.timestamp().duration_since(entry.due.filter(|due| *due <= now.timestamp())?).as_secs();
            let when = if late < 60 {
                "is due now".to_owned()
            } else {
                format!("was due {} ago", super::entry::length(late / 60 * 60))
            };
            Some((entry.id.clone(), format!("{} {when}", entry.describe(now))))
        };
        Ok(self.entries()?.into_iter().filter_map(told).collect())
    }
}
