//! A project's standing instructions, as they were mined from transcripts.

use planwright_core::run::Millis;
use planwright_engine::store::{Result, Store, millis};
use rusqlite::params;

#[derive(Clone, serde::Serialize)]
pub struct Convention {
    pub id: String,
    pub text: String,
    /// A file and line.
    pub source: String,
    #[serde(skip)]
    pub said_at: Millis,
}

/// Keeps the latest saying of each. One that was forgotten stays so.
pub fn put_convention(store: &Store, new: &Convention) -> Result<()> {
    let sql = "INSERT INTO conventions (id, text, source, said_at) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
            SET source = ?3, said_at = ?4 WHERE said_at < ?4 AND NOT is_forgotten";
    store.execute(sql, params![new.id, new.text, new.source, new.said_at.cast_signed()]).map(drop)
}

/// Newest first, each with whether it is forgotten.
pub fn conventions(store: &Store) -> Result<Vec<(Convention, bool)>> {
    store.rows("SELECT id, text, source, said_at, is_forgotten FROM conventions ORDER BY said_at DESC, id", [], |row| {
        Ok((
            Convention { id: row.get(0)?, text: row.get(1)?, source: row.get(2)?, said_at: millis(row, 3)? },
            row.get(4)?,
        ))
    })
}

/// Only the id stays, so that mining the same file again does not bring it back.
pub fn forget_convention(store: &Store, id: &str) -> Result<()> {
    store.execute("INSERT OR REPLACE INTO conventions VALUES (?1, '', '', 0, 1)", [id]).map(drop)
}
