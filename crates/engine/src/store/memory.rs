//! What the planner has learnt. The store keeps each entry as JSON and does not read it.

use planwright_core::run::Millis;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Json, Result, Store, json, millis, now};

/// Changes whenever any process adds or removes an entry.
pub type MemoryVersion = (i64, i64);

pub struct Remembered<T> {
    pub key: i64,
    pub created_at: Millis,
    pub entry: T,
}

impl Store {
    /// An entry replaces an earlier one with the same `digest`.
    pub fn remember(&self, digest: &str, entry: &impl Serialize) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO memory (digest, created_at, entry) VALUES (?1, ?2, ?3)",
            params![digest, now(), Json(entry)],
        )
        .map(drop)
    }

    /// Oldest first.
    pub fn memories<T: DeserializeOwned>(&self) -> Result<Vec<Remembered<T>>> {
        let read = |row: &rusqlite::Row<'_>| {
            Ok(Remembered { key: row.get(0)?, created_at: millis(row, 1)?, entry: json(row, 2)? })
        };
        self.rows("SELECT key, created_at, entry FROM memory ORDER BY key", [], read)
    }

    pub fn memory_version(&self) -> Result<MemoryVersion> {
        self.row("SELECT count(*), coalesce(max(key), 0) FROM memory", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Removes one entry, or all, and returns how many there were.
    pub fn forget(&self, key: Option<i64>) -> Result<usize> {
        self.execute("DELETE FROM memory WHERE ?1 IS NULL OR key = ?1", [key])
    }
}
