//! A run's machine: its state, the events that led to it, and those that wait for its driver.

use std::collections::{BTreeSet, HashMap};

use planwright_core::run::{CallState, Change, Effect, Event, Millis, Progress, Run, RunStatus, Snapshot, StepSpec};
use rusqlite::params;

use super::{Json, Result, RunKey, Store, StoreError, json, millis, now};

const STEP_ROW: i64 = -1;

impl Store {
    pub fn machine(&self, run: RunKey) -> Result<Run> {
        let sql = "SELECT phase, limits, specs FROM runs JOIN plans ON run = key WHERE key = ?1";
        let (phase, limits, specs): (_, _, Vec<StepSpec>) =
            self.row(sql, [run.0], |row| Ok((json(row, 0)?, json(row, 1)?, json(row, 2)?)))?;
        let mut stored: HashMap<String, Progress> = HashMap::new();
        self.rows("SELECT step, element, state FROM states WHERE run = ?1 ORDER BY step, element", [run.0], |row| {
            let progress = stored.entry(row.get(0)?).or_default();
            match row.get(1)? {
                STEP_ROW => (progress.state, progress.each) = json(row, 2)?,
                _ => progress.calls.push(json(row, 2)?),
            }
            Ok(())
        })?;
        let progress = specs.iter().map(|spec| stored.remove(&spec.id).unwrap_or_default()).collect();
        Run::try_from(Snapshot { phase, limits, specs, progress })
            .map_err(|refusal| StoreError::DamagedRecord { what: "run", cause: refusal.0 })
    }

    pub fn save_machine(&self, run: RunKey, machine: &Run, changes: &BTreeSet<Change>) -> Result<()> {
        let state = machine.snapshot();
        // A commit costs by the pages that it writes, so a busy run's time is kept only to the second.
        let sql = "UPDATE runs SET phase = ?2, limits = ?3, updated_at = ?4 WHERE key = ?1 AND NOT
                   (?5 = 'running' AND status = ?5 AND phase = ?2 AND limits = ?3 AND ?4 - updated_at BETWEEN 0 AND 999)";
        self.execute(sql, params![run.0, Json(state.phase), Json(&state.limits), now(), machine.status().as_str()])?;
        // Apart from the rest, so that most commits leave the index alone.
        self.execute(
            "UPDATE runs SET status = ?2 WHERE key = ?1 AND status != ?2",
            params![run.0, machine.status().as_str()],
        )?;
        if machine.status() == RunStatus::Succeeded {
            // A time in the future came from a clock that was ahead, and gives way.
            self.execute(
                "INSERT INTO successes SELECT series, created_at FROM runs WHERE key = ?1 AND series IS NOT NULL AND created_at <= ?2
                ON CONFLICT DO UPDATE SET started_at = excluded.started_at WHERE started_at NOT BETWEEN excluded.started_at AND ?2",
                [run.0, now()],
            )?;
        }
        let save = |change: &Change| {
            const SQL: &str = "INSERT OR REPLACE INTO states (run, step, element, state) VALUES (?1, ?2, ?3, ?4)";
            match *change {
                Change::Step(at) => self.execute(
                    SQL,
                    params![
                        run.0,
                        state.specs[at].id,
                        STEP_ROW,
                        Json((&state.progress[at].state, state.progress[at].each))
                    ],
                ),
                Change::Call(at, element) => self.execute(
                    SQL,
                    params![run.0, state.specs[at].id, element as i64, Json(&state.progress[at].calls[element])],
                ),
                Change::Everything => self.execute("DELETE FROM states WHERE run = ?1", [run.0]),
            }
            .map(drop)
        };
        changes.iter().try_for_each(save)?;
        for change in changes {
            if let Change::Call(at, _) = *change
                && state.specs[at].outside
            {
                self.mark_task(run, &state.specs[at].id, state.progress[at].calls[0].state == CallState::Outside)?;
            }
        }
        if changes.contains(&Change::Everything) {
            self.execute("UPDATE plans SET specs = ?2 WHERE run = ?1", params![run.0, Json(&state.specs)])?;
            let is_ready = |progress: &Progress| progress.calls.iter().any(|call| call.state == CallState::Outside);
            let ready = state.specs.iter().zip(&state.progress).filter(|(_, progress)| is_ready(progress));
            self.mark_only_tasks(run, &ready.map(|(spec, _)| spec.id.as_str()).collect::<Vec<_>>())?;
            for (at, progress) in state.progress.iter().enumerate() {
                save(&Change::Step(at))?;
                (0..progress.calls.len()).try_for_each(|element| save(&Change::Call(at, element)))?;
            }
        }
        Ok(())
    }

    pub(crate) fn event_count(&self, run: RunKey) -> Result<i64> {
        self.row("SELECT coalesce(max(number), 0) FROM events WHERE run = ?1", [run.0], |row| row.get(0))
    }

    pub(crate) fn last_event_time(&self, run: RunKey) -> Result<Option<Millis>> {
        let sql = "SELECT at FROM events WHERE run = ?1 ORDER BY number DESC LIMIT 1";
        Ok(self.rows(sql, [run.0], |row| millis(row, 0))?.pop())
    }

    pub(crate) fn append_event(
        &self,
        run: RunKey,
        number: i64,
        at: Millis,
        event: &Event,
        effects: &[Effect],
    ) -> Result<()> {
        let values = params![run.0, number, at.cast_signed(), Json(event), Json(effects)];
        self.execute("INSERT INTO events (run, number, at, event, effects) VALUES (?1, ?2, ?3, ?4, ?5)", values)
            .map(drop)
    }

    pub(crate) fn post(&self, run: RunKey, event: &Event) -> Result<()> {
        self.execute("INSERT INTO inbox (run, event) VALUES (?1, ?2)", params![run.0, Json(event)]).map(drop)
    }

    pub fn inbox(&self, run: RunKey) -> Result<Vec<Event>> {
        self.rows("SELECT event FROM inbox WHERE run = ?1 ORDER BY key", [run.0], |row| json(row, 0))
    }

    pub(crate) fn take_inbox(&self, run: RunKey) -> Result<Vec<Event>> {
        let events = self.inbox(run)?;
        if !events.is_empty() {
            self.execute("DELETE FROM inbox WHERE run = ?1", [run.0])?;
        }
        Ok(events)
    }

    pub fn events(&self, run: RunKey) -> Result<Vec<(Millis, Event)>> {
        self.rows("SELECT at, event FROM events WHERE run = ?1 ORDER BY number", [run.0], |row| {
            Ok((millis(row, 0)?, json(row, 1)?))
        })
    }
}
