//! What is kept about runs over time, and what is let go.

use planwright_core::run::Millis;
use rusqlite::params;

use super::{Json, Result, RunKey, Store, millis};

/// Every table with a row for a run, but for `submissions`: a key stays used.
const OF_A_RUN: [&str; 10] =
    ["earlier_calls", "plans", "states", "events", "inbox", "outputs", "answers", "consents", "tasks", "names"];

impl Store {
    pub fn last_success(&self, series: &str) -> Result<Option<Millis>> {
        Ok(self.rows("SELECT started_at FROM successes WHERE series = ?1", [series], |row| millis(row, 0))?.pop())
    }

    /// False if this is what was last told of the run, by any process.
    pub fn mark_told(&self, run: RunKey, news: &str) -> Result<bool> {
        Ok(self.execute("UPDATE runs SET told = ?2 WHERE key = ?1 AND told IS NOT ?2", params![run.0, news])? > 0)
    }

    pub fn has_run(&self, run: RunKey) -> Result<bool> {
        self.row("SELECT EXISTS (SELECT 1 FROM runs WHERE key = ?1)", [run.0], |row| row.get(0))
    }

    /// The caller holds the transaction in which it saw that they have ended.
    pub fn remove_runs(&self, runs: &[RunKey]) -> Result<()> {
        let (keys, chosen) =
            (Json(runs.iter().map(|run| run.0).collect::<Vec<_>>()), "IN (SELECT value FROM json_each(?1))");
        OF_A_RUN.iter().try_for_each(|table| {
            self.execute(&format!("DELETE FROM {table} WHERE run {chosen}"), [&keys]).map(drop)
        })?;
        // The newest item stays, so that no later one gets an id that a client has seen.
        self.execute(&format!("DELETE FROM news WHERE run {chosen} AND key < (SELECT max(key) FROM news)"), [&keys])?;
        self.execute(&format!("DELETE FROM runs WHERE key {chosen}"), [&keys])?;
        runs.iter().for_each(|run| self.remove_lock_of_ended(*run));
        Ok(())
    }

    /// Gives freed room back to the disk, with no trace of what was in it.
    pub fn compact(&self) -> Result<()> {
        Ok(self.connection.lock().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}
