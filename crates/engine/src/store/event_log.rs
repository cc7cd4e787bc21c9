//! One ordered record of what happens to runs. Each item is written in the commit that it tells of.

use planwright_core::approval::{Approver, Decision};
use planwright_core::run::{Millis, RunStatus, StepStatus};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Json, Result, RunKey, Store, json, millis, now};

/// Clients read these as JSON, so kinds and fields are only ever added.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item {
    RunCreated {
        title: String,
        status: RunStatus,
    },
    /// `steps` are those that the commit touched.
    RunChanged {
        status: RunStatus,
        steps: Vec<StepChange>,
    },
    /// An approved run cannot go on, for a reason that is no step's.
    RunStalled {
        error: String,
    },
    PermissionRequest {
        request: String,
    },
    PermissionDecided {
        request: String,
        decision: Decision,
        by: Approver,
    },
    StepAnswered {
        step: String,
    },
    /// An object with a `type` of its own, which the store does not read.
    #[serde(untagged)]
    Other(serde_json::Value),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepChange {
    pub id: String,
    pub status: StepStatus,
}

#[derive(Clone, Debug)]
pub struct LoggedEvent {
    pub key: i64,
    pub at: Millis,
    /// The run's id.
    pub run: Option<String>,
    pub item: Item,
}

impl Store {
    pub fn announce(&self, run: Option<RunKey>, item: &Item) -> Result<()> {
        self.execute(
            "INSERT INTO news (at, run, item) VALUES (?1, ?2, ?3)",
            params![now(), run.map(|run| run.0), Json(item)],
        )?;
        if self.connection.lock().is_autocommit() {
            self.note_commit(self.latest_event().ok());
        }
        Ok(())
    }

    pub fn latest_event(&self) -> Result<i64> {
        self.row("SELECT coalesce(max(key), 0) FROM news", [], |row| row.get(0))
    }

    /// The last key before the run was made.
    pub fn event_before(&self, run: RunKey) -> Result<i64> {
        self.row("SELECT news_before FROM runs WHERE key = ?1", [run.0], |row| row.get(0))
    }

    /// The items with keys above `after` and up to `until`, of one run or of all.
    pub fn events_between(&self, after: i64, until: i64, run: Option<RunKey>) -> Result<Vec<LoggedEvent>> {
        let read = |row: &Row<'_>| {
            Ok(LoggedEvent { key: row.get(0)?, at: millis(row, 1)?, run: row.get(2)?, item: json(row, 3)? })
        };
        let sql = "SELECT news.key, at, id, item FROM news LEFT JOIN runs ON runs.key = run
            WHERE news.key > ?1 AND news.key <= ?2 AND (?3 IS NULL OR run = ?3) ORDER BY news.key";
        self.rows(sql, params![after, until, run.map(|run| run.0)], read)
    }
}
