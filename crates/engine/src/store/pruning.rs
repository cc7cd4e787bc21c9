//! What is kept about runs over time, and what is let go.

use std::collections::HashSet;

use planwright_core::run::Millis;
use rusqlite::params;

use super::{Json, Result, RunKey, RunSummary, Store, millis, now};

/// Every table with a row for a run, but for `submissions`: a key stays used.
const OF_A_RUN: [&str; 10] =
    ["earlier_calls", "plans", "states", "events", "inbox", "outputs", "answers", "consents", "tasks", "names"];

impl Store {
    /// A time in the future came from a clock that was ahead. The success before it stands in, so that nothing is missed.
    pub fn last_success(&self, series: &str) -> Result<Option<Millis>> {
        let recorded =
            self.rows("SELECT started_at FROM successes WHERE series = ?1", [series], |row| millis(row, 0))?.pop();
        if recorded.is_none_or(|at| at.cast_signed() <= now()) {
            return Ok(recorded);
        }
        let sql = "SELECT created_at FROM runs WHERE series = ?1 AND status = 'succeeded' AND created_at <= ?2
            ORDER BY created_at DESC LIMIT 1";
        Ok(self.rows(sql, params![series, now()], |row| millis(row, 0))?.pop())
    }

    /// False if this is what was last told of the run, by any process.
    pub fn mark_told(&self, run: RunKey, news: &str) -> Result<bool> {
        Ok(self.execute("UPDATE runs SET told = ?2 WHERE key = ?1 AND told IS NOT ?2", params![run.0, news])? > 0)
    }

    pub fn has_run(&self, run: RunKey) -> Result<bool> {
        self.row("SELECT EXISTS (SELECT 1 FROM runs WHERE key = ?1)", [run.0], |row| row.get(0))
    }

    /// The ids of the runs whose outputs these take.
    pub fn runs_needed_by(&self, runs: &[RunSummary]) -> Result<HashSet<String>> {
        let mut needed = HashSet::new();
        for run in runs {
            for step in self.record(run.key)?.draft.steps {
                needed.extend(step.references().into_iter().filter_map(|(_, from)| from.run.clone()));
            }
        }
        Ok(needed)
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

    /// Removes the closed requests and logged events that belong to no run, up to `until`. Returns how many there were.
    pub fn remove_records_without_run(&self, until: Option<Millis>) -> Result<usize> {
        let until = until.map_or(i64::MAX, Millis::cast_signed);
        let requests = "DELETE FROM consents WHERE run IS NULL AND created_at <= ?1
            AND (decided_at IS NOT NULL OR subject ->> 'expires_at' <= ?2)";
        let news = "DELETE FROM news WHERE (run IS NULL OR run NOT IN (SELECT key FROM runs)) AND at <= ?1
            AND key < (SELECT max(key) FROM news)";
        // A decision that is repeated without its key finds its request closed, and so still counts once.
        let keys = self.execute("DELETE FROM submissions WHERE run = 0", [])?;
        Ok(keys + self.execute(requests, [until, now()])? + self.execute(news, [until])?)
    }

    /// Gives freed room back to the disk, with no trace of what was in it.
    pub fn compact(&self) -> Result<()> {
        Ok(self.connection.lock().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?)
    }
}
