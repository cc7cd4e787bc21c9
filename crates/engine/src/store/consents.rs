//! Requests for consent. Every front end decides through these records.

use planwright_core::approval::{Approver, Closed, Consent, Decision, Subject};
use planwright_core::run::{Event, Millis};
use planwright_tools::system::new_id;
use rusqlite::{Row, params};

use super::event_log::Item;
use super::{Json, Result, RunKey, Store, json, millis, now};

const CONSENT: &str =
    "SELECT id, run, decision, created_at, subject, expires_at, decided_by, account, decided_at FROM consents";

/// One that was made further in the future than it lasts has outlived a change of the clock, and its age is not known.
const OVERDUE: &str =
    "expires_at IS NOT NULL AND decided_at IS NULL AND abs(?1 - created_at) >= expires_at - created_at";

fn consent(row: &Row<'_>) -> rusqlite::Result<Consent> {
    let time = |column| row.get::<_, Option<i64>>(column).map(|at| at.map(i64::cast_unsigned));
    Ok(Consent {
        id: row.get(0)?,
        decision: json(row, 2)?,
        created_at: millis(row, 3)?,
        subject: json(row, 4)?,
        expires_at: time(5)?,
        decided_by: row.get::<_, Option<String>>(6)?.map(Approver::from),
        account: row.get(7)?,
        decided_at: time(8)?,
    })
}

impl Store {
    pub fn ask_consent(&self, run: impl Into<Option<RunKey>>, subject: &Subject) -> Result<Consent> {
        let (id, run) = (new_id("c", 8), run.into());
        let expiry = if matches!(subject, Subject::Plan { .. } | Subject::Retry(_)) {
            "plan_expiry_ms"
        } else {
            "step_expiry_ms"
        };
        let values = params![id, run.map(|run| run.0), Json(Decision::Pending), now(), Json(subject), expiry];
        let sql = "INSERT INTO consents (id, run, decision, created_at, subject, expires_at)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?4 + (SELECT setup ->> ?6 FROM plans WHERE run = ?2)) RETURNING created_at, expires_at";
        let (created_at, expires_at) =
            self.row(sql, values, |row| Ok((millis(row, 0)?, row.get::<_, Option<i64>>(1)?)))?;
        self.announce(run, &Item::PermissionRequest { request: id.clone() })?;
        Ok(Consent::pending(id, subject.clone(), created_at, expires_at.map(i64::cast_unsigned)))
    }

    pub fn run_of_consent(&self, id: &str) -> Result<Option<RunKey>> {
        Ok(self
            .rows("SELECT run FROM consents WHERE id = ?1 AND run IS NOT NULL", [id], |row| row.get(0).map(RunKey))?
            .pop())
    }

    pub fn consent(&self, id: &str) -> Result<Option<Consent>> {
        Ok(self.rows(&format!("{CONSENT} WHERE id = ?1"), [id], consent)?.pop())
    }

    /// Oldest first.
    pub fn consents(&self, run: RunKey) -> Result<Vec<Consent>> {
        self.rows(&format!("{CONSENT} WHERE run = ?1 ORDER BY key"), [run.0], consent)
    }

    pub fn pending_consents(&self, run: RunKey) -> Result<Vec<Consent>> {
        self.rows(
            &format!("{CONSENT} WHERE run = ?1 AND decision = ?2 ORDER BY key"),
            params![run.0, Json(Decision::Pending)],
            consent,
        )
    }

    /// The requests that belong to no run, and whose callers still wait.
    pub fn pending_calls(&self) -> Result<Vec<Consent>> {
        let sql =
            format!("{CONSENT} WHERE run IS NULL AND decision = ?1 AND subject ->> 'expires_at' > ?2 ORDER BY key");
        let mut pending = self.rows(&sql, params![Json(Decision::Pending), now()], consent)?;
        pending.retain(|consent| !self.is_deserted(&consent.id));
        Ok(pending)
    }

    /// The requests that no one has decided in time, and that have yet to be refused for it.
    ///
    /// One that cannot be read cannot be approved either, and must not stop the run.
    pub fn overdue_consents(&self, run: RunKey) -> Result<Vec<Consent>> {
        let read = self.rows(&format!("{CONSENT} WHERE {OVERDUE} AND run + 0 = ?2"), [now(), run.0], |row| {
            Ok(consent(row).ok())
        })?;
        Ok(read.into_iter().flatten().collect())
    }

    pub(crate) fn runs_with_overdue_consents(&self) -> Result<Vec<RunKey>> {
        let mut runs =
            self.rows(&format!("SELECT DISTINCT run + 0 FROM consents WHERE {OVERDUE}"), [now()], |row| {
                row.get(0).map(RunKey)
            })?;
        runs.retain(|run| self.overdue_consents(*run).is_ok_and(|readable| !readable.is_empty()));
        Ok(runs)
    }

    /// When the next request that is still open will expire.
    pub fn next_expiry(&self) -> Result<Option<Millis>> {
        let sql =
            "SELECT expires_at FROM consents WHERE expires_at > ?1 AND decided_at IS NULL ORDER BY expires_at LIMIT 1";
        Ok(self.rows(sql, [now()], |row| millis(row, 0))?.pop())
    }

    /// The newest request about the plan as a whole.
    pub fn plan_consent(&self, run: RunKey) -> Result<Consent> {
        self.row(
            &format!("{CONSENT} WHERE run = ?1 AND subject ->> 'kind' = 'plan' ORDER BY key DESC LIMIT 1"),
            [run.0],
            consent,
        )
    }

    pub fn revisions(&self, run: RunKey) -> Result<u32> {
        self.row("SELECT count(subject ->> 'revision') FROM consents WHERE run = ?1", [run.0], |row| row.get(0))
    }

    pub fn has_consent(&self, run: RunKey, step: &str) -> Result<bool> {
        let sql = "SELECT count(*) FROM consents WHERE run = ?1 AND decision = ?2 AND (subject ->> 'step' = ?3
            OR EXISTS (SELECT 1 FROM json_each(subject, '$.others') WHERE value ->> 'step' = ?3))";
        self.row(sql, params![run.0, Json(Decision::Approved), step], |row| row.get::<_, i64>(0)).map(|count| count > 0)
    }

    /// Gives the events that the decision stands for. The caller holds the transaction in which it read the request.
    pub fn close_consent(&self, Closed { id, decision, by, events, .. }: Closed) -> Result<Vec<Event>> {
        let values = params![
            id,
            Json(decision),
            by.to_string(),
            now(),
            Json(Decision::Pending),
            planwright_tools::process::account()
        ];
        let sql = "UPDATE consents SET decision = ?2, decided_by = ?3, decided_at = ?4, account = ?6
                   WHERE id = ?1 AND decision = ?5 RETURNING run";
        let run = self.row(sql, values, |row| row.get::<_, Option<i64>>(0))?;
        self.announce(run.map(RunKey), &Item::PermissionDecided { request: id, decision, by })?;
        Ok(events)
    }

    pub fn void_pending_consents(&self, run: RunKey) -> Result<()> {
        let values = params![run.0, Json(Decision::Void), now(), Json(Decision::Pending)];
        self.execute("UPDATE consents SET decision = ?2, decided_at = ?3 WHERE run = ?1 AND decision = ?4", values)
            .map(drop)
    }
}
