//! Runs: how they are found, their plans, and the answers to their questions.

use std::path::PathBuf;

use planwright_core::approval::SubmissionKey;
use planwright_core::check::{Inputs, Plan};
use planwright_core::plan::{self, Answers, Draft, Step};
use planwright_core::run::{Millis, Run, RunStatus, StepSpec};
use planwright_models::chat::Usage;
use planwright_tools::sources::Location;
use rusqlite::{Row, ToSql, params, params_from_iter};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::event_log::Item;
use super::{Json, Result, RunKey, Store, StoreError, json, millis, now};

/// What a later process needs to go on with the run. It names files and holds no secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub project: PathBuf,
    pub tools: Vec<Location>,
    /// A settings file that was passed rather than found.
    pub config: Option<PathBuf>,
    /// The approval also covers steps whose values were not known yet.
    pub unattended: bool,
    /// Outside tools' writes ask with their real values, and steps that are ready together ask together.
    #[serde(default)]
    pub reviews_writes: bool,
    /// Whether the verdict on the plan may be added to the planner's memory.
    pub teaches: bool,
    /// Memory was turned off when the run was made, so the shapes of its outputs are not kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_memory: bool,
    /// The language model and the cap on its tokens, where flags named them.
    pub model: Option<String>,
    pub max_tokens: Option<u64>,
    /// An agent submitted the run, so an agent may cancel it.
    pub by_agent: bool,
    /// The settings had a `notify` when the run was made.
    #[serde(default)]
    pub notifies: bool,
    /// The stem of the plan's file.
    #[serde(default)]
    pub plan_name: Option<String>,
    /// The same for every run of one plan with the same inputs.
    #[serde(default)]
    pub series: Option<String>,
    /// After this long, a request to approve the plan, or one step, counts as refused.
    #[serde(default)]
    pub plan_expiry_ms: Option<u64>,
    #[serde(default)]
    pub step_expiry_ms: Option<u64>,
    /// The files that the approval was told would be created, until the run begins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub creates: Vec<String>,
    /// The `--key`, which a corrected plan then holds too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// How a person has changed the plan that an agent submitted, a line for each part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<String>,
    /// What the flags of an extension have said, by its name.
    #[serde(flatten)]
    pub flags: Map<String, Value>,
}

impl Setup {
    /// The plan's steps, as this run's machine is to have them.
    pub fn specs_of(&self, plan: &Plan) -> Vec<StepSpec> {
        let mut specs = plan.specs();
        specs.iter_mut().for_each(|spec| spec.may_ask &= self.reviews_writes);
        specs
    }
}

#[derive(Clone, Debug)]
pub struct RunSummary {
    pub key: RunKey,
    pub id: String,
    pub title: String,
    pub status: RunStatus,
    pub plan_name: Option<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

/// What a list shows of a run.
pub struct RunHeading {
    pub id: String,
    pub title: String,
    pub status: RunStatus,
    pub plan_name: Option<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
    /// The status is `running`, but the process that drove the run is gone.
    pub is_interrupted: bool,
}

/// Which runs are meant. What is left empty admits all.
#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    pub statuses: Vec<RunStatus>,
    pub plan_name: Option<String>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    /// Each is in the title, the id or the inputs, in any case.
    pub words: Vec<String>,
}

impl RunFilter {
    pub fn unfinished() -> Self {
        Self::of(&[RunStatus::AwaitingApproval, RunStatus::Running, RunStatus::Waiting])
    }

    pub fn of(statuses: &[RunStatus]) -> Self {
        Self { statuses: statuses.to_vec(), ..Self::default() }
    }
}

pub struct RunRecord {
    pub setup: Setup,
    pub inputs: Inputs,
    /// A stored plan is only a draft: it is checked again before it runs.
    pub draft: Draft,
}

const SUMMARY: &str = "SELECT key, id, title, status, created_at, updated_at, plan_name FROM runs";

fn summary(row: &Row<'_>) -> rusqlite::Result<RunSummary> {
    let status = RunStatus::parse(row.get_ref(3)?.as_str()?).ok_or(rusqlite::types::FromSqlError::InvalidType)?;
    Ok(RunSummary {
        key: RunKey(row.get(0)?),
        id: row.get(1)?,
        title: row.get(2)?,
        status,
        created_at: millis(row, 4)?,
        updated_at: millis(row, 5)?,
        plan_name: row.get(6)?,
    })
}

/// A `GLOB` pattern for texts that hold the word. `LIKE` would fold the case of ASCII letters alone.
fn in_any_case(word: &str) -> String {
    let either = |letter: char| match letter.is_alphabetic() || "*?[".contains(letter) {
        true => format!("[{letter}{}{}]", letter.to_lowercase(), letter.to_uppercase()),
        false => letter.to_string(),
    };
    format!("*{}*", word.chars().map(either).collect::<String>())
}

impl Store {
    /// The caller holds a transaction, in which it also asks for the approval.
    pub fn insert_run(
        &self,
        id: &str,
        title: &str,
        plan: &Plan,
        inputs: &Inputs,
        setup: &Setup,
        machine: &Run,
    ) -> Result<RunSummary> {
        let state = machine.snapshot();
        self.execute(
            "INSERT INTO runs (id, title, status, phase, limits, created_at, updated_at, news_before, plan_name, series)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8, ?9)",
            params![
                id,
                title,
                machine.status().as_str(),
                Json(state.phase),
                Json(&state.limits),
                now(),
                self.latest_event()?, setup.plan_name, setup.series],
        )?;
        let key = RunKey(self.connection.lock().last_insert_rowid());
        let values = params![key.0, Json(setup), Json(inputs), Json(plan), Json(&state.specs)];
        self.execute("INSERT INTO plans (run, setup, inputs, plan, specs) VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        self.list_tasks(key, plan)?;
        self.announce(Some(key), &Item::RunCreated { title: title.to_owned(), status: machine.status() })?;
        self.summary(key)
    }

    /// The run that was submitted under this name, with that submission's fingerprint.
    pub fn submitted(&self, name: &str) -> Result<Option<(RunKey, String)>> {
        let read = |row: &Row<'_>| Ok((RunKey(row.get(0)?), row.get(1)?));
        Ok(self.rows("SELECT run, fingerprint FROM submissions WHERE name = ?1", [name], read)?.pop())
    }

    pub fn note_submission(&self, key: &SubmissionKey, run: RunKey) -> Result<()> {
        self.execute(
            "INSERT INTO submissions (name, fingerprint, run) VALUES (?1, ?2, ?3)",
            params![key.name, key.fingerprint, run.0],
        )
        .map(drop)
    }

    /// A decision's key is kept as a submission's is, but has made no run.
    pub fn note_decision(&self, key: &SubmissionKey) -> Result<()> {
        self.note_submission(key, RunKey(0))
    }

    pub fn heading(
        &self,
        RunSummary { key, id, title, status, plan_name, created_at, updated_at }: RunSummary,
    ) -> RunHeading {
        let is_interrupted = status == RunStatus::Running && !self.is_scratch && !self.is_driven(key);
        RunHeading { id, title, status, plan_name, created_at, updated_at, is_interrupted }
    }

    pub fn summary(&self, run: RunKey) -> Result<RunSummary> {
        self.row(&format!("{SUMMARY} WHERE key = ?1"), [run.0], summary)
    }

    /// Newest first: those older than `before` that the filter admits.
    pub fn runs(&self, filter: &RunFilter, before: Option<RunKey>, limit: usize) -> Result<Vec<RunSummary>> {
        let among = filter.statuses.iter().map(|status| format!("'{status}'")).collect::<Vec<_>>().join(", ");
        let of_status = if among.is_empty() { String::new() } else { format!("status IN ({among}) AND") };
        let of_plan = if filter.plan_name.is_some() { "plan_name = ?3" } else { "?3 IS NULL" };
        let [since, until] =
            [filter.since.unwrap_or(0), filter.until.unwrap_or(i64::MAX.cast_unsigned())].map(Millis::cast_signed);
        let patterns: Vec<String> = filter.words.iter().map(|word| in_any_case(word)).collect();
        let has_word = |nth: usize| {
            let inputs = format!("SELECT 1 FROM plans WHERE run = key AND inputs GLOB ?{nth}");
            format!("AND (title GLOB ?{nth} OR id GLOB ?{nth} OR EXISTS ({inputs}))")
        };
        let with_words: String = (6..).take(patterns.len()).map(has_word).collect();
        let values = params![
            before.map_or(i64::MAX, |run| run.0),
            i64::try_from(limit).unwrap_or(-1),
            filter.plan_name,
            since,
            until
        ];
        let values = params_from_iter(values.iter().copied().chain(patterns.iter().map(|one| one as &dyn ToSql)));
        let in_time = "created_at BETWEEN ?4 AND ?5 AND key < ?1";
        let sql =
            format!("{SUMMARY} WHERE {of_status} {of_plan} AND {in_time} {with_words} ORDER BY key DESC LIMIT ?2");
        self.rows(&sql, values, summary)
    }

    /// Without reading its plan. A run that this store has no copy of has none.
    pub fn inputs_of(&self, id: &str) -> Result<Inputs> {
        let sql = "SELECT inputs FROM runs JOIN plans ON run = key WHERE id = ?1";
        Ok(self.rows(sql, [id], |row| json(row, 0))?.pop().unwrap_or_default())
    }

    /// For a run that has not begun and gets another plan. The answers were to the old one's questions.
    pub fn start_over(&self, run: RunKey, title: &str, inputs: &Inputs, setup: &Setup) -> Result<()> {
        self.execute("UPDATE runs SET title = ?2 WHERE key = ?1", params![run.0, title])?;
        self.execute(
            "UPDATE plans SET inputs = ?2, setup = ?3 WHERE run = ?1",
            params![run.0, Json(inputs), Json(setup)],
        )?;
        self.execute("DELETE FROM answers WHERE run = ?1", [run.0]).map(drop)
    }

    /// The first few runs whose ids start with `prefix`.
    pub fn runs_starting_with(&self, prefix: &str) -> Result<Vec<RunSummary>> {
        self.rows(&format!("{SUMMARY} WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 5"), [prefix], summary)
    }

    pub fn setup(&self, run: RunKey) -> Result<Setup> {
        self.row("SELECT setup FROM plans WHERE run = ?1", [run.0], |row| json(row, 0))
    }

    pub fn forget_files_to_create(&self, run: RunKey) -> Result<()> {
        self.execute("UPDATE plans SET setup = json_remove(setup, '$.creates') WHERE run = ?1", [run.0]).map(drop)
    }

    /// The words that the run's plan was made from, without reading its steps.
    pub fn request(&self, run: RunKey) -> Result<Option<String>> {
        self.row("SELECT plan ->> 'request' FROM plans WHERE run = ?1", [run.0], |row| row.get(0))
    }

    pub fn record(&self, run: RunKey) -> Result<RunRecord> {
        let read = |row: &Row<'_>| Ok((json(row, 0)?, json(row, 1)?, json::<Value>(row, 2)?));
        let (setup, inputs, stored) =
            self.row("SELECT setup, inputs, plan FROM plans WHERE run = ?1", [run.0], read)?;
        match plan::read(&stored) {
            (draft, faults) if faults.errors.is_empty() => Ok(RunRecord { setup, inputs, draft }),
            (_, faults) => Err(StoreError::DamagedRecord { what: "plan", cause: faults.errors[0].to_string() }),
        }
    }

    pub fn replace_plan(&self, run: RunKey, plan: &Plan, specs: &[StepSpec]) -> Result<()> {
        self.list_tasks(run, plan)?;
        self.execute("UPDATE plans SET plan = ?2, specs = ?3 WHERE run = ?1", params![run.0, Json(plan), Json(specs)])
            .map(drop)
    }

    /// For a run that another process may be driving, which stores the specs once it has applied the revision.
    pub fn replace_draft(&self, run: RunKey, plan: &Plan) -> Result<()> {
        self.list_tasks(run, plan)?;
        self.execute("UPDATE plans SET plan = ?2 WHERE run = ?1", params![run.0, Json(plan)]).map(drop)
    }

    /// What the run's steps and revisions have spent on a language model.
    pub fn usage(&self, run: RunKey) -> Result<Usage> {
        self.row("SELECT usage FROM runs WHERE key = ?1", [run.0], |row| json(row, 0))
    }

    pub fn save_usage(&self, run: RunKey, usage: Usage) -> Result<()> {
        self.execute("UPDATE runs SET usage = ?2 WHERE key = ?1", params![run.0, Json(usage)]).map(drop)
    }

    /// An answer is never changed, because consent may have been given to values made from it.
    pub fn put_answer(&self, run: RunKey, step: &str, path: &str, value: &Value) -> Result<()> {
        self.execute(
            "INSERT INTO answers (run, step, path, value) VALUES (?1, ?2, ?3, ?4)",
            params![run.0, step, path, Json(value)],
        )
        .map(drop)
    }

    /// Most steps ask nothing, and then nothing is read.
    pub fn answers_to(&self, run: RunKey, step: &Step) -> Result<Answers> {
        if step.questions().is_empty() { Ok(Answers::new()) } else { self.answers(run, &step.id) }
    }

    pub fn answers(&self, run: RunKey, step: &str) -> Result<Answers> {
        let read = |row: &Row<'_>| Ok((row.get(0)?, json(row, 1)?));
        Ok(self
            .rows("SELECT path, value FROM answers WHERE run = ?1 AND step = ?2", params![run.0, step], read)?
            .into_iter()
            .collect())
    }
}
