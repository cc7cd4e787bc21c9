//! What a retry asks for, and the record of the calls that were made before it.

use std::collections::{BTreeMap, BTreeSet};

use planwright_core::approval::{AskedRetry, Consent, Decision, Subject};
use planwright_core::check::Plan;
use planwright_core::retry::Fate;
use planwright_core::run::{Call, CallState, Progress, Run};
use planwright_core::spares::{MadeCall, Spares};
use rusqlite::params;

use super::{Json, Result, RunKey, Store, json};

impl Store {
    /// Gives the record's key. `digests` are what the same call is known by in a later plan.
    pub fn record_call(&self, run: RunKey, made: &MadeCall, digests: &BTreeSet<String>) -> Result<i64> {
        let Some(key) = made.call.record else {
            let sql = "INSERT INTO earlier_calls (run, made, digests) VALUES (?1, ?2, ?3) RETURNING key";
            return self.row(sql, params![run.0, Json(made), Json(digests)], |row| row.get(0));
        };
        let mut all: BTreeSet<String> =
            self.row("SELECT digests FROM earlier_calls WHERE key = ?1", [key], |row| json(row, 0))?;
        all.extend(digests.iter().cloned());
        // A call that was in doubt may have been settled since.
        let sql = "UPDATE earlier_calls SET digests = ?2, made = json_set(made, '$.call', json(?3)) WHERE key = ?1";
        self.execute(sql, params![key, Json(all), Json(&made.call)]).map(|_| key)
    }

    pub fn earlier_calls(&self, run: RunKey) -> Result<BTreeMap<i64, MadeCall>> {
        // A store that cannot be written is read in its older format.
        if !self.connection.lock().table_exists(None::<&str>, "earlier_calls")? {
            return Ok(BTreeMap::new());
        }
        let sql = "SELECT key, made FROM earlier_calls WHERE run = ?1";
        Ok(self.rows(sql, [run.0], |row| Ok((row.get(0)?, json(row, 1)?)))?.into_iter().collect())
    }

    /// The finished calls that a retry has taken from their steps, and that no step has got back yet.
    pub fn spare_calls(&self, run: RunKey) -> Result<Spares<MadeCall>> {
        let sql = "SELECT key, json_set(made, '$.args', NULL), digests FROM earlier_calls WHERE run = ?1 AND is_spare ORDER BY key";
        let mut spares = Spares::default();
        self.rows(sql, [run.0], |row| {
            let mut made: MadeCall = json(row, 1)?;
            made.call.record = Some(row.get(0)?);
            spares.add(json(row, 2)?, made);
            Ok(())
        })?;
        Ok(spares)
    }

    pub(crate) fn set_spare(&self, call: &Call, is_spare: bool) -> Result<()> {
        self.execute("UPDATE earlier_calls SET is_spare = ?2 WHERE key = ?1", params![call.record, is_spare]).map(drop)
    }

    pub fn ask_retry(&self, run: RunKey, plan: &Plan, asked: AskedRetry) -> Result<()> {
        self.void_pending_consents(run)?;
        self.list_tasks(run, plan)?;
        self.ask_consent(run, &Subject::Retry(Box::new(asked))).map(drop)
    }

    /// Makes the retry's plan the run's own, and gives the request about that plan. `machine` has not heard of it yet.
    pub fn adopt_retry(&self, run: RunKey, asked: &AskedRetry, machine: &Run) -> Result<Consent> {
        let AskedRetry { plan, snapshot, inputs, retry, .. } = asked;
        let repeated: BTreeSet<&String> =
            asked.steps.iter().filter(|again| again.fate == Fate::Repeat).map(|again| &again.step).collect();
        for made in self.spare_calls(run)?.left() {
            // An old read or overwrite must not stand in for a new one, once its step has made others.
            let is_passed = made.is_repeatable && machine.progress(&made.step).is_none_or(Progress::is_reached);
            if is_passed || repeated.contains(&made.step) && made.call.state != CallState::LeftOut {
                self.set_spare(&made.call, false)?;
            }
        }
        let staying: BTreeSet<&String> =
            retry.specs.iter().map(|spec| &spec.id).filter(|id| !retry.restarted.contains(*id)).collect();
        let steps = machine.snapshot().specs.iter().zip(&machine.snapshot().progress);
        for (spec, progress) in steps.filter(|(spec, _)| !staying.contains(&spec.id)) {
            let is_kept = |call: &&Call| match call.state {
                CallState::Succeeded { .. } => !repeated.contains(&spec.id),
                _ => call.state == CallState::LeftOut,
            };
            progress.calls.iter().filter(is_kept).try_for_each(|call| self.set_spare(call, true))?;
        }
        let mut setup = self.setup(run)?;
        setup.unattended = asked.unattended;
        let values = params![run.0, Json(plan), Json(&retry.specs), Json(inputs), Json(setup)];
        self.execute("UPDATE plans SET plan = ?2, specs = ?3, inputs = ?4, setup = ?5 WHERE run = ?1", values)?;
        self.execute("UPDATE runs SET told = NULL WHERE key = ?1", [run.0])?;
        if let Some(key) = asked.key.as_ref().filter(|key| matches!(self.submitted(&key.name), Ok(None))) {
            self.note_submission(key, run)?;
        }
        self.ask_consent(run, &Subject::plan(snapshot.clone(), inputs.clone(), Vec::new()))
    }

    /// How many retries of the run have been approved.
    pub fn retries(&self, run: RunKey) -> Result<u32> {
        let sql = "SELECT count(*) FROM consents WHERE run = ?1 AND decision = ?2 AND subject ->> 'kind' = 'retry'";
        self.row(sql, params![run.0, Json(Decision::Approved)], |row| row.get(0))
    }
}
