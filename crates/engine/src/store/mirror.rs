//! A store that holds copies of runs that live elsewhere, so that every view and decision has one implementation.

use std::collections::BTreeSet;

use planwright_core::output::Output;
use planwright_core::run::{CallState, Change, Event, OutputRef, Run, Settlement};
use planwright_net::secrets::Secrets;
use rusqlite::{Connection, params};

use super::news::{Item, StepNews};
use super::{Consent, Decision, Json, Result, RunKey, Store, StoreError, json};
use crate::remote::{DecisionUpdate, Heading, Kept, STATE_FORMAT, WorkflowState, request_id};

/// A server forgets the copies of older runs that have ended, and fetches one again when it is asked for.
const ENDED_COPIES: i64 = 1000;
/// Past this size it keeps only the few that clients may still be reading.
const ROOMY_BYTES: i64 = 64 << 20;
const FEWEST_ENDED_COPIES: i64 = 20;

fn output_key(run: RunKey, position: usize) -> i64 {
    (run.0 << 32) + position as i64
}

impl Store {
    pub fn mirror() -> Result<Self> {
        // With no name, what does not fit the cache goes to a private file that ends with the process.
        let connection = Connection::open("")?;
        connection.execute_batch("PRAGMA cache_size = -512; PRAGMA journal_mode = MEMORY")?;
        let store = Self { is_mirror: true, ..Self::over(connection, "".as_ref()) };
        store.migrate()?;
        store.execute(
            "CREATE TABLE versions (run INTEGER PRIMARY KEY, version INTEGER NOT NULL, fingerprint TEXT)",
            [],
        )?;
        Ok(store)
    }

    pub fn is_mirror(&self) -> bool {
        self.is_mirror
    }

    /// The copy of the run, with its version and its submission's fingerprint.
    pub fn copy_of(&self, id: &str) -> Result<Option<(RunKey, u64, Option<String>)>> {
        let sql = "SELECT run, version, fingerprint FROM versions JOIN runs ON key = run WHERE id = ?1";
        Ok(self.rows(sql, [id], |row| Ok((RunKey(row.get(0)?), super::millis(row, 1)?, row.get(2)?)))?.pop())
    }

    /// Does `work` and then undoes it, for what it gives.
    pub fn rehearsing<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let _alone = self.connection.lock();
        self.execute("BEGIN", [])?;
        let _open = super::OpenTransaction(self);
        work()
    }

    /// A run that has just been submitted.
    pub fn first_state(&self, run: RunKey, fingerprint: Option<String>) -> Result<WorkflowState> {
        let (summary, machine, mut consents) = (self.summary(run)?, self.machine(run)?, self.consents(run)?);
        let read = |row: &rusqlite::Row<'_>| Ok((json::<super::Setup>(row, 0)?, json(row, 1)?, json(row, 2)?));
        let (mut setup, inputs, plan) =
            self.row("SELECT setup, inputs, plan FROM plans WHERE run = ?1", [run.0], read)?;
        // Workers have sources of their own, and an address may hold a key.
        setup.tools.clear();
        consents.iter_mut().zip(1..).for_each(|(consent, number)| consent.id = request_id(&summary.id, number));
        let heading = Heading {
            id: summary.id,
            title: summary.title,
            status: summary.status,
            plan_name: summary.plan_name,
            series: setup.series.clone(),
            created_at: summary.created_at,
            updated_at: summary.updated_at,
        };
        let (answers, outputs, usage) = Default::default();
        Ok(WorkflowState {
            format: STATE_FORMAT,
            heading,
            version: 0,
            fingerprint,
            setup,
            inputs,
            plan,
            snapshot: machine.into(),
            consents,
            answers,
            outputs,
            usage,
            is_unattended: false,
            resumption: None,
        })
    }

    /// The events with what was written beside them, given the run's requests as they were before.
    pub fn update(&self, run: RunKey, before: &[Consent], events: Vec<Event>) -> Result<DecisionUpdate> {
        let mut update = DecisionUpdate { consents: self.consents(run)?, ..DecisionUpdate::default() };
        update.consents.retain(|now| !before.iter().any(|then| (&then.id, then.decision) == (&now.id, now.decision)));
        for event in &events {
            match event {
                Event::Answered { step } => drop(update.answers.insert(step.clone(), self.answers(run, step)?)),
                Event::Settled { settlement: Settlement::Done { output }, .. } => {
                    let secrets =
                        self.row("SELECT secrets FROM outputs WHERE key = ?1", [&output.0], |row| json(row, 0))?;
                    update.output =
                        Some(Kept { secrets, ..Kept::inline(self.output(output, None)?, &Secrets::default()) });
                }
                _ => {}
            }
        }
        Ok(DecisionUpdate { events, ..update })
    }

    /// How many of the run's outputs have been copied.
    pub fn copied_outputs(&self, run: RunKey) -> Result<usize> {
        let range = [output_key(run, 0), output_key(run, u32::MAX as usize)];
        self.row("SELECT count(*) FROM outputs WHERE key BETWEEN ?1 AND ?2", range, |row| row.get::<_, u32>(0))
            .map(|count| count as usize)
    }

    /// Brings the copy up to the image, and announces what is new. `outputs` are the image's last ones.
    pub fn adopt(&self, image: WorkflowState, outputs: Vec<Output>) -> Result<RunKey> {
        self.transaction(|| {
            let run = match self.copy_of(&image.heading.id)? {
                Some((run, version, _)) if version >= image.version => return Ok(run),
                Some((run, ..)) => run,
                None => self.insert_copy(&image)?,
            };
            self.execute(
                "INSERT OR REPLACE INTO versions VALUES (?1, ?2, ?3)",
                params![run.0, image.version.cast_signed(), image.fingerprint],
            )?;
            for (output, position) in outputs.iter().zip(image.outputs.len() - outputs.len()..) {
                self.execute(
                    "INSERT OR IGNORE INTO outputs (key, run, secrets, value, text) VALUES (?1, ?2, '[]', ?3, ?4)",
                    params![output_key(run, position), run.0, Json(&output.value), output.text],
                )?;
                self.put_skipped(output_key(run, position), output)?;
            }
            for (step, answers) in &image.answers {
                for (path, value) in answers {
                    self.execute(
                        "INSERT OR IGNORE INTO answers VALUES (?1, ?2, ?3, ?4)",
                        params![run.0, step, path, Json(value)],
                    )?;
                }
            }
            image.consents.iter().try_for_each(|consent| self.adopt_consent(run, consent))?;
            self.save_usage(run, image.usage)?;
            let updated_at = image.heading.updated_at.cast_signed();
            self.adopt_machine(run, image)?;
            self.execute("UPDATE runs SET updated_at = ?2 WHERE key = ?1", [run.0, updated_at])?;
            Ok(run)
        })
    }

    fn insert_copy(
        &self,
        WorkflowState { heading, setup, inputs, plan, snapshot, .. }: &WorkflowState,
    ) -> Result<RunKey> {
        let sql = "SELECT key FROM runs WHERE status IN ('succeeded', 'failed', 'rejected', 'cancelled') ORDER BY key DESC LIMIT -1 OFFSET ?1";
        let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let is_roomy = self.row(size, [], |row| row.get::<_, i64>(0))? < ROOMY_BYTES;
        let forgotten =
            self.rows(sql, [if is_roomy { ENDED_COPIES } else { FEWEST_ENDED_COPIES }], |row| row.get(0).map(RunKey))?;
        if !forgotten.is_empty() {
            self.remove_runs(&forgotten)?;
            self.execute("DELETE FROM versions WHERE run NOT IN (SELECT key FROM runs)", [])?;
        }
        self.execute(
            "INSERT INTO runs (id, title, status, phase, limits, created_at, updated_at, news_before, plan_name) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8)",
            params![heading.id, heading.title, heading.status.as_str(), Json(snapshot.phase), Json(&snapshot.limits), heading.created_at.cast_signed(), self.latest_news()?, heading.plan_name],
        )?;
        let run = RunKey(self.connection.lock().last_insert_rowid());
        self.execute(
            "INSERT INTO plans (run, setup, inputs, plan, specs) VALUES (?1, ?2, ?3, ?4, ?5)",
            params![run.0, Json(setup), Json(inputs), Json(plan), Json(&snapshot.specs)],
        )?;
        self.announce(Some(run), &Item::RunCreated { title: heading.title.clone(), status: heading.status })?;
        Ok(run)
    }

    fn adopt_consent(&self, run: RunKey, consent: &Consent) -> Result<()> {
        let known = self
            .rows("SELECT decision FROM consents WHERE id = ?1", [&consent.id], |row| json::<Decision>(row, 0))?
            .pop();
        if known == Some(consent.decision) {
            return Ok(());
        }
        let [created, expires, decided] =
            [Some(consent.created_at), consent.expires_at, consent.decided_at].map(|at| at.map(u64::cast_signed));
        self.execute(
            "INSERT INTO consents (id, run, subject, created_at, expires_at, decision, decided_at, decided_by, account) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
            ON CONFLICT (id) DO UPDATE SET decision = ?6, decided_at = ?7, decided_by = ?8, account = ?9",
            params![consent.id, run.0, Json(&consent.subject), created, expires, Json(consent.decision), decided, consent.decided_by, consent.account],
        )?;
        let (request, decision) = (consent.id.clone(), consent.decision);
        match consent.decided_by.clone() {
            Some(by) => self.announce(Some(run), &Item::PermissionDecided { request, decision, by }),
            None if decision == Decision::Pending => self.announce(Some(run), &Item::PermissionRequest { request }),
            None => Ok(()),
        }
    }

    fn adopt_machine(&self, run: RunKey, WorkflowState { mut snapshot, .. }: WorkflowState) -> Result<()> {
        for call in snapshot.progress.iter_mut().flat_map(|progress| &mut progress.calls) {
            if let CallState::Succeeded { output } = &mut call.state {
                *output = OutputRef(output_key(run, output.0.parse().unwrap_or(0)).to_string());
            }
        }
        let (before, mut changes, mut steps) = (self.machine(run)?, BTreeSet::new(), Vec::new());
        for (at, (then, now)) in before.snapshot().progress.iter().zip(&snapshot.progress).enumerate() {
            if then != now {
                changes.insert(Change::Step(at));
                changes.extend((0..now.calls.len()).map(|element| Change::Call(at, element)));
                steps.push(StepNews { id: snapshot.specs[at].id.clone(), status: now.status() });
            }
        }
        if before.snapshot().specs != snapshot.specs {
            self.execute("UPDATE plans SET specs = ?2 WHERE run = ?1", params![run.0, Json(&snapshot.specs)])?;
        }
        let machine =
            Run::try_from(snapshot).map_err(|refusal| StoreError(format!("the run is damaged: {refusal}")))?;
        self.save_machine(run, &machine, &changes)?;
        self.announce(Some(run), &Item::RunChanged { status: machine.status(), steps })
    }
}
