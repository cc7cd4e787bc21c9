//! Requests for consent. Every front end decides through these records.

use planwright_core::approval::{Choice, Review};
use planwright_core::check::Inputs;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::run::{Event, Millis, Refusal};
use planwright_tools::system::new_id;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::news::Item;
use super::{AskedRetry, Json, Result, RunKey, Store, json, millis, now};

/// What a person is asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    /// `changes` says what has moved since an earlier request for the same run.
    Plan {
        #[serde(rename = "basis")]
        snapshot: ApprovalSnapshot,
        inputs: Inputs,
        changes: Vec<String>,
        revision: Option<Revision>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        preview: Vec<Previewed>,
    },
    Step(Review),
    /// A run that has ended stays as it is until this is approved.
    Retry(Box<AskedRetry>),
    /// One call that an agent makes through the gate, outside any run. Its caller waits only until `expires_at`.
    Call {
        tool: String,
        reason: String,
        args: Value,
        expires_at: Millis,
    },
}

impl Subject {
    /// What a choice about it means for its run, on any driver.
    pub fn events(&self, choice: &Choice) -> Result<Vec<Event>, Refusal> {
        match self {
            Self::Step(review) => review.events(choice),
            _ if !choice.left_out().is_empty() => {
                Err(Refusal("this request has no rows to leave out; only one that shows real calls has".to_owned()))
            }
            Self::Plan { .. } => Ok(vec![if choice.approves() { Event::Approved } else { Event::Rejected }]),
            Self::Retry(asked) => {
                Ok(vec![if choice.approves() { Event::Retried(asked.retry.clone()) } else { Event::Rejected }])
            }
            Self::Call { .. } => Ok(Vec::new()),
        }
    }
}

/// A step that writes, as a preview shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub step: String,
    pub tool: String,
    /// `None` while its values wait for a step that has not run.
    pub calls: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    /// Counted from 1.
    pub number: u32,
    /// The ids of the new steps.
    pub added: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Pending,
    Approved,
    Rejected,
    /// What it was about has changed or ended.
    Void,
}

impl std::fmt::Display for Decision {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::Void => "withdrawn",
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    pub id: String,
    #[serde(skip)]
    pub run: Option<RunKey>,
    pub decision: Decision,
    pub created_at: Millis,
    pub expires_at: Option<Millis>,
    /// The way by which it was decided, and the system account of the process that recorded that.
    pub decided_by: Option<String>,
    pub account: Option<String>,
    pub decided_at: Option<Millis>,
    pub subject: Subject,
}

/// Who a refusal is recorded as coming from, when no one answered in time.
pub const EXPIRY: &str = "expiry";

impl Consent {
    pub fn has_expired(&self) -> bool {
        self.decided_by.as_deref() == Some(EXPIRY)
    }
}

const CONSENT: &str =
    "SELECT id, run, decision, created_at, subject, expires_at, decided_by, account, decided_at FROM consents";

fn consent(row: &Row<'_>) -> rusqlite::Result<Consent> {
    let run = row.get::<_, Option<i64>>(1)?.map(RunKey);
    let time = |column| row.get::<_, Option<i64>>(column).map(|at| at.map(i64::cast_unsigned));
    Ok(Consent {
        id: row.get(0)?,
        run,
        decision: json(row, 2)?,
        created_at: millis(row, 3)?,
        subject: json(row, 4)?,
        expires_at: time(5)?,
        decided_by: row.get(6)?,
        account: row.get(7)?,
        decided_at: time(8)?,
    })
}

impl Store {
    pub fn ask_consent(&self, run: impl Into<Option<RunKey>>, subject: &Subject) -> Result<String> {
        let (id, run) = (new_id("c", 8), run.into());
        let expiry = if matches!(subject, Subject::Plan { .. } | Subject::Retry(_)) {
            "plan_expiry_ms"
        } else {
            "step_expiry_ms"
        };
        let values = params![id, run.map(|run| run.0), Json(Decision::Pending), now(), Json(subject), expiry];
        self.execute(
            "INSERT INTO consents (id, run, decision, created_at, subject, expires_at)
                VALUES (?1, ?2, ?3, ?4, ?5, ?4 + (SELECT setup ->> ?6 FROM plans WHERE run = ?2))",
            values,
        )?;
        self.announce(run, &Item::PermissionRequest { request: id.clone() })?;
        Ok(id)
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
        self.rows(&sql, params![Json(Decision::Pending), now()], consent)
    }

    /// The requests that no one has decided in time, and that have yet to be refused for it.
    ///
    /// One that was made further in the future than it lasts has outlived a change of the clock, and its age is not
    /// known. One that cannot be read cannot be approved either, and must not stop the other runs.
    pub fn overdue_consents(&self) -> Result<Vec<Consent>> {
        let sql = format!(
            "{CONSENT} WHERE expires_at IS NOT NULL AND decided_at IS NULL AND abs(?1 - created_at) >= expires_at - created_at"
        );
        Ok(self.rows(&sql, [now()], |row| Ok(consent(row).ok()))?.into_iter().flatten().collect())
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

    /// False if the request was no longer pending.
    pub fn decide_consent(&self, id: &str, decision: Decision, by: &str) -> Result<bool> {
        let values =
            params![id, Json(decision), by, now(), Json(Decision::Pending), planwright_tools::process::account()];
        let sql = "UPDATE consents SET decision = ?2, decided_by = ?3, decided_at = ?4, account = ?6
            WHERE id = ?1 AND decision = ?5 RETURNING run";
        let Some(run) = self.rows(sql, values, |row| row.get::<_, Option<i64>>(0))?.pop() else { return Ok(false) };
        self.announce(
            run.map(RunKey),
            &Item::PermissionDecided { request: id.to_owned(), decision, by: by.to_owned() },
        )?;
        Ok(true)
    }

    pub fn void_pending_consents(&self, run: RunKey) -> Result<()> {
        let values = params![run.0, Json(Decision::Void), now(), Json(Decision::Pending)];
        self.execute("UPDATE consents SET decision = ?2, decided_at = ?3 WHERE run = ?1 AND decision = ?4", values)
            .map(drop)
    }
}
