//! Copies of runs in a scratch store, so that every view and decision is written once for both drivers.

use std::collections::BTreeSet;

use planwright_core::approval::{Approver, Consent, Decision};
use planwright_core::output::Output;
use planwright_core::run::{Call, CallState, Change, Event, OutputRef, Run, Settlement};
use planwright_engine::store::event_log::{Item, StepChange};
use planwright_engine::store::{Json, Result, RunKey, RunSummary, Setup, Store, StoreError, json, millis};
use planwright_net::secrets::Secrets;
use planwright_tools::system;
use rusqlite::{Row, params};

use crate::state::{DecisionUpdate, EarlierCall, Heading, STATE_FORMAT, StoredOutput, WorkflowState, request_id};

/// A server forgets the copies of older runs that have ended, and fetches one again when it is asked for.
const ENDED_COPIES: i64 = 1000;
/// Past this size it keeps only the few that clients may still be reading.
const ROOMY_BYTES: i64 = 64 << 20;
const FEWEST_ENDED_COPIES: i64 = 20;

/// Of an output, or of the record of an earlier call.
fn key_at(run: RunKey, position: usize) -> i64 {
    (run.0 << 32) + position as i64
}

/// A workflow names outputs and records by their positions, and a store by their keys.
fn renumber(call: &mut Call, output_of: impl Fn(i64) -> i64, record_of: impl Fn(i64) -> i64) {
    if let CallState::Succeeded { output } = &mut call.state {
        *output = OutputRef(output_of(output.0.parse().unwrap_or(0)).to_string());
    }
    call.record = call.record.map(record_of);
}

fn calls_of(state: &mut WorkflowState) -> impl Iterator<Item = &mut Call> {
    let current = state.snapshot.progress.iter_mut().flat_map(|progress| &mut progress.calls);
    current.chain(state.earlier_calls.iter_mut().map(|earlier| &mut earlier.made.call))
}

/// What is known of a copy.
pub struct Copy {
    pub run: RunKey,
    pub version: u64,
    /// Of the submission, where it had a key.
    pub fingerprint: Option<String>,
    /// Why one of its outputs could not be read.
    pub unread: Option<String>,
}

#[derive(Clone)]
pub struct Mirror {
    pub store: Store,
}

impl Mirror {
    pub fn new() -> Result<Self> {
        let store = Store::scratch()?;
        store.execute(
            "CREATE TABLE versions (run INTEGER PRIMARY KEY, version INTEGER NOT NULL, fingerprint TEXT, unread TEXT)",
            [],
        )?;
        Ok(Self { store })
    }

    pub fn copy_of(&self, id: &str) -> Result<Option<Copy>> {
        let sql = "SELECT run, version, fingerprint, unread FROM versions JOIN runs ON key = run WHERE id = ?1";
        let read = |row: &Row<'_>| {
            Ok(Copy {
                run: RunKey(row.get(0)?),
                version: millis(row, 1)?,
                fingerprint: row.get(2)?,
                unread: row.get(3)?,
            })
        };
        Ok(self.store.rows(sql, [id], read)?.pop())
    }

    fn keys(&self, table: &str, run: RunKey) -> Result<Vec<i64>> {
        self.store.rows(&format!("SELECT key FROM {table} WHERE run = ?1 ORDER BY key"), [run.0], |row| row.get(0))
    }

    fn stored_output(&self, output: &OutputRef) -> Result<StoredOutput> {
        let secrets = self.store.row("SELECT secrets FROM outputs WHERE key = ?1", [&output.0], |row| json(row, 0))?;
        Ok(StoredOutput { secrets, ..StoredOutput::inline(self.store.output(output, None)?, &Secrets::default()) })
    }

    /// The state that follows from what is being rehearsed, with only the outputs after the first `copied`.
    pub fn next_state(&self, run: RunKey, machine: Run, copied: usize) -> Result<WorkflowState> {
        let (store, summary) = (&self.store, self.store.summary(run)?);
        let read = |row: &Row<'_>| Ok((json::<Setup>(row, 0)?, json(row, 1)?, json(row, 2)?));
        let (mut setup, inputs, plan) =
            store.row("SELECT setup, inputs, plan FROM plans WHERE run = ?1", [run.0], read)?;
        // Workers have sources of their own, and an address may hold a key.
        setup.tools.clear();
        let mut consents = store.consents(run)?;
        for (consent, number) in consents.iter_mut().zip(1..) {
            consent.id = request_id(&summary.id, number);
            if consent.decision != Decision::Pending {
                consent.subject.forget_values();
            }
        }
        let answered: Vec<String> =
            store.rows("SELECT DISTINCT step FROM answers WHERE run = ?1", [run.0], |row| row.get(0))?;
        let answers = answered.into_iter().map(|step| store.answers(run, &step).map(|answers| (step, answers)));
        let earlier =
            |row: &Row<'_>| Ok(EarlierCall { made: json(row, 0)?, digests: json(row, 1)?, is_spare: row.get(2)? });
        let (outputs, records, copy) =
            (self.keys("outputs", run)?, self.keys("earlier_calls", run)?, self.copy_of(&summary.id)?);
        let added = outputs.iter().skip(copied).map(|key| self.stored_output(&OutputRef(key.to_string())));
        let RunSummary { id, title, plan_name, created_at, .. } = summary;
        let (status, series) = (machine.status(), setup.series.clone());
        let mut state = WorkflowState {
            format: STATE_FORMAT,
            heading: Heading {
                id,
                title,
                status,
                plan_name,
                series,
                created_at,
                updated_at: system::now(),
                version: None,
            },
            version: copy.as_ref().map_or(0, |copy| copy.version + 1),
            fingerprint: copy.and_then(|copy| copy.fingerprint),
            setup,
            inputs,
            plan,
            snapshot: machine.into(),
            consents,
            answers: answers.collect::<Result<_>>()?,
            outputs: added.collect::<Result<_>>()?,
            usage: store.usage(run)?,
            is_unattended: false,
            resumption: None,
            earlier_calls: store.rows(
                "SELECT made, digests, is_spare FROM earlier_calls WHERE run = ?1 ORDER BY key",
                [run.0],
                earlier,
            )?,
            other_runs: Default::default(),
        };
        let position = |keys: &[i64], key: i64| keys.partition_point(|other| *other < key) as i64;
        calls_of(&mut state)
            .for_each(|call| renumber(call, |key| position(&outputs, key), |key| position(&records, key)));
        Ok(state)
    }

    /// The events with what was written beside them, given the run's requests as they were before.
    pub fn update(&self, run: RunKey, before: &[Consent], events: Vec<Event>) -> Result<DecisionUpdate> {
        let mut update = DecisionUpdate { consents: self.store.consents(run)?, ..DecisionUpdate::default() };
        update.consents.retain(|now| !before.iter().any(|then| (&then.id, then.decision) == (&now.id, now.decision)));
        for event in &events {
            match event {
                Event::Answered { step } => {
                    update.answers.insert(step.clone(), self.store.answers(run, step)?);
                }
                Event::Settled { settlement: Settlement::Done { output }, .. } => {
                    update.output = Some(self.stored_output(output)?)
                }
                _ => {}
            }
        }
        Ok(DecisionUpdate { events, ..update })
    }

    /// How many of the run's outputs have been copied.
    pub fn copied_outputs(&self, run: RunKey) -> Result<usize> {
        let range = [key_at(run, 0), key_at(run, u32::MAX as usize)];
        self.store
            .row("SELECT count(*) FROM outputs WHERE key BETWEEN ?1 AND ?2", range, |row| row.get::<_, u32>(0))
            .map(|count| count as usize)
    }

    /// Brings the copy up to the state, and announces what is new. `outputs` are the state's last ones.
    pub fn adopt(&self, mut state: WorkflowState, outputs: Vec<Output>, unread: Option<String>) -> Result<RunKey> {
        self.store.transaction(|| {
            let run = match self.copy_of(&state.heading.id)? {
                Some(copy) if copy.version >= state.version => return Ok(copy.run),
                Some(copy) => copy.run,
                None => self.insert_copy(&state)?,
            };
            let sql = "INSERT INTO versions VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT DO UPDATE SET version = ?2, unread = coalesce(unread, ?4)";
            self.store.execute(sql, params![run.0, state.version.cast_signed(), state.fingerprint, unread])?;
            for (output, position) in outputs.iter().zip(state.outputs.len() - outputs.len()..) {
                let sql = "INSERT OR IGNORE INTO outputs (key, run, secrets, value, text, skipped)
                           VALUES (?1, ?2, '[]', ?3, ?4, ?5)";
                let Output { value, text, skipped, .. } = output;
                self.store.execute(sql, params![key_at(run, position), run.0, Json(value), text, Json(skipped)])?;
            }
            for (step, answers) in &state.answers {
                for (path, value) in answers {
                    self.store.execute(
                        "INSERT OR IGNORE INTO answers VALUES (?1, ?2, ?3, ?4)",
                        params![run.0, step, path, Json(value)],
                    )?;
                }
            }
            state.consents.iter().try_for_each(|consent| self.adopt_consent(run, consent))?;
            self.store.save_usage(run, state.usage)?;
            let key = |position: i64| key_at(run, position as usize);
            calls_of(&mut state).for_each(|call| renumber(call, key, key));
            for (EarlierCall { made, digests, is_spare }, position) in state.earlier_calls.iter().zip(0..) {
                let values = params![key(position), run.0, Json(made), Json(digests), is_spare];
                self.store.execute("INSERT OR REPLACE INTO earlier_calls VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
            }
            let updated_at = state.heading.updated_at.cast_signed();
            self.adopt_machine(run, state)?;
            self.store.execute("UPDATE runs SET updated_at = ?2 WHERE key = ?1", [run.0, updated_at])?;
            Ok(run)
        })
    }

    fn insert_copy(
        &self,
        WorkflowState { heading, setup, inputs, plan, snapshot, .. }: &WorkflowState,
    ) -> Result<RunKey> {
        let sql = "SELECT key FROM runs WHERE status IN ('succeeded', 'failed', 'rejected', 'cancelled') ORDER BY key DESC LIMIT -1 OFFSET ?1";
        let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let is_roomy = self.store.row(size, [], |row| row.get::<_, i64>(0))? < ROOMY_BYTES;
        let forgotten = self
            .store
            .rows(sql, [if is_roomy { ENDED_COPIES } else { FEWEST_ENDED_COPIES }], |row| row.get(0).map(RunKey))?;
        if !forgotten.is_empty() {
            self.store.remove_runs(&forgotten)?;
            self.store.execute("DELETE FROM versions WHERE run NOT IN (SELECT key FROM runs)", [])?;
        }
        self.store.execute(
            "INSERT INTO runs (id, title, status, phase, limits, created_at, updated_at, news_before, plan_name) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8)",
            params![heading.id, heading.title, heading.status.as_str(), Json(snapshot.phase), Json(&snapshot.limits), heading.created_at.cast_signed(), self.store.latest_event()?, heading.plan_name],
        )?;
        let run = RunKey(self.store.row("SELECT last_insert_rowid()", [], |row| row.get(0))?);
        self.store.execute(
            "INSERT INTO plans (run, setup, inputs, plan, specs) VALUES (?1, ?2, ?3, ?4, ?5)",
            params![run.0, Json(setup), Json(inputs), Json(plan), Json(&snapshot.specs)],
        )?;
        self.store.announce(Some(run), &Item::RunCreated { title: heading.title.clone(), status: heading.status })?;
        Ok(run)
    }

    fn adopt_consent(&self, run: RunKey, consent: &Consent) -> Result<()> {
        let known = self
            .store
            .rows("SELECT decision FROM consents WHERE id = ?1", [&consent.id], |row| json::<Decision>(row, 0))?
            .pop();
        if known == Some(consent.decision) {
            return Ok(());
        }
        let by = consent.decided_by.as_ref().map(Approver::to_string);
        let [created, expires, decided] =
            [Some(consent.created_at), consent.expires_at, consent.decided_at].map(|at| at.map(u64::cast_signed));
        self.store.execute(
            "INSERT INTO consents (id, run, subject, created_at, expires_at, decision, decided_at, decided_by, account) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
            ON CONFLICT (id) DO UPDATE SET decision = ?6, decided_at = ?7, decided_by = ?8, account = ?9",
            params![consent.id, run.0, Json(&consent.subject), created, expires, Json(consent.decision), decided, by, consent.account],
        )?;
        let (request, decision) = (consent.id.clone(), consent.decision);
        match consent.decided_by.clone() {
            Some(by) => self.store.announce(Some(run), &Item::PermissionDecided { request, decision, by }),
            None if decision == Decision::Pending => {
                self.store.announce(Some(run), &Item::PermissionRequest { request })
            }
            None => Ok(()),
        }
    }

    fn adopt_machine(
        &self,
        run: RunKey,
        WorkflowState { setup, inputs, plan, snapshot, .. }: WorkflowState,
    ) -> Result<()> {
        let (before, mut changes, mut steps) = (self.store.machine(run)?, BTreeSet::new(), Vec::new());
        for (at, (spec, now)) in snapshot.specs.iter().zip(&snapshot.progress).enumerate() {
            let then = before.progress(&spec.id);
            if then != Some(now) {
                changes.insert(Change::Step(at));
                changes.extend((0..now.calls.len()).map(|element| Change::Call(at, element)));
                // A retry has started the step afresh.
                changes.extend(then.filter(|then| then.calls.len() > now.calls.len()).map(|_| Change::Everything));
                steps.push(StepChange { id: spec.id.clone(), status: now.status() });
            }
        }
        changes.extend((before.snapshot().specs != snapshot.specs).then_some(Change::Everything));
        let values = params![run.0, Json(setup), Json(inputs), Json(plan), Json(&snapshot.specs)];
        self.store.execute("UPDATE plans SET setup = ?2, inputs = ?3, plan = ?4, specs = ?5 WHERE run = ?1", values)?;
        let machine =
            Run::try_from(snapshot).map_err(|refusal| StoreError::DamagedRecord { what: "run", cause: refusal.0 })?;
        if before.status().has_ended() {
            self.store.execute("UPDATE runs SET told = NULL WHERE key = ?1", [run.0])?;
        }
        self.store.save_machine(run, &machine, &changes)?;
        self.store.announce(Some(run), &Item::RunChanged { status: machine.status(), steps })
    }

    pub fn forget(&self, run: RunKey) -> Result<()> {
        self.store.transaction(|| {
            self.store.execute("DELETE FROM versions WHERE run = ?1", [run.0])?;
            self.store.remove_runs(&[run])
        })
    }
}
