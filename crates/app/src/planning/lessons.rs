//! The planner's memory of approved and rejected plans. It lives in the project's store and goes nowhere else.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use planwright_core::approval::Subject;
use planwright_core::catalog::Catalog;
use planwright_core::document::json_lines;
use planwright_core::limits::REQUEST_CHARS;
use planwright_core::output::Output;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::StepState;
use planwright_core::tool::Effect;
use planwright_core::{look, number};
use planwright_engine::store::{MemoryVersion, Remembered, RunKey};
use planwright_planner::memory::{Lesson, LessonStep, Memory, Origin, PATTERN, TAUGHT};
use planwright_planner::model::without_looks;
use planwright_tools::sources::Freshness;
use planwright_tools::sources::model::REPLAN;
use planwright_tools::system;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Indexer;
use super::continuing::CONTINUES;
use crate::{Config, Error, Host, Kind, Tools};

/// A line that `learn` reads. A plan file's other fields are passed over.
#[derive(Deserialize)]
struct PastPlan {
    request: String,
    steps: Vec<LessonStep>,
    #[serde(default)]
    rejected: bool,
    /// As `memory export` writes it.
    origin: Option<Origin>,
    /// The day that words such as "tomorrow" in the request count from.
    day: Option<String>,
    #[serde(default)]
    inputs: Map<String, Value>,
}

pub struct Lessons {
    host: Arc<Host>,
    config: Arc<Config>,
    tools: Arc<Tools>,
    indexer: Arc<Indexer>,
    /// With the version of the store's memory that it was read from, if it was.
    indexed: tokio::sync::Mutex<Option<(Option<MemoryVersion>, Arc<Memory>)>>,
}

impl Lessons {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>, tools: Arc<Tools>, indexer: Arc<Indexer>) -> Self {
        Self { host, config, tools, indexer, indexed: Default::default() }
    }

    /// Read again whenever this or another process has changed it.
    pub async fn memory(&self) -> Arc<Memory> {
        // Planning needs no store, so one that cannot be used only costs what it has learnt.
        let warn = |error: &Error| self.host.front.warn_once(format!("planning without memory: {error}"));
        let store = self.config.uses_memory().then(|| self.host.existing_own_store().inspect_err(warn).ok()?).flatten();
        let version = store.and_then(|store| store.memory_version().ok()).unwrap_or_default();
        let mut warm = self.indexed.lock().await;
        if let Some((_, memory)) = warm.as_ref().filter(|(known, _)| known.is_none_or(|known| known == version)) {
            return memory.clone();
        }
        let stored = store.and_then(|_| self.all().inspect_err(warn).ok()).unwrap_or_default();
        let memory = self.index_lessons(stored.into_iter().map(|remembered| remembered.entry).collect()).await;
        warm.insert((Some(version), memory)).1.clone()
    }

    /// Plans with these lessons from now on, whatever the store holds.
    pub async fn plan_from(&self, lessons: Vec<Lesson>) {
        *self.indexed.lock().await = Some((None, self.index_lessons(lessons).await));
    }

    async fn index_lessons(&self, lessons: Vec<Lesson>) -> Arc<Memory> {
        let embeddings = self.indexer.embeddings().await;
        Arc::new(Memory::new(lessons, embeddings, &self.indexer.indexing("Indexing past plans (once)")))
    }

    /// Oldest first.
    pub fn all(&self) -> Result<Vec<Remembered<Lesson>>, Error> {
        Ok(self.host.existing_own_store()?.map(|store| store.memories()).transpose()?.unwrap_or_default())
    }

    /// Those whose request holds the text in any case, newest first.
    pub fn containing(&self, text: &str) -> Result<Vec<Remembered<Lesson>>, Error> {
        let (all, wanted) = (self.all()?, text.to_lowercase());
        Ok(all.into_iter().rev().filter(|one| one.entry.request.to_lowercase().contains(&wanted)).collect())
    }

    /// Reads JSON Lines of past plans. One bad line refuses the whole file.
    pub async fn read(&self, name: &str, text: &str) -> Result<Vec<Lesson>, Error> {
        let catalog = self.tools.catalog(Freshness::Cached).await?;
        let read = |(number, line): (usize, Result<Value, _>)| {
            let bad = |cause: String| Error::bad_input(format!("{name}:{number}: {cause}"));
            let mut line = Output::structured(
                line.map_err(|error: planwright_core::document::SyntaxError| Error::bad_input(error.in_file(name)))?,
            );
            self.host.secrets.hide_in(&mut line);
            let past = number::typed::<PastPlan>(&line.value)
                .map_err(|error| bad(format!("expected `request`, and `steps` each with `tool`: {error}")))?;
            if past.request.trim().is_empty() || past.steps.is_empty() || past.request.chars().count() > REQUEST_CHARS {
                return Err(bad(format!("a past plan needs a step, and a request of 1 to {REQUEST_CHARS} characters")));
            }
            let lesson =
                Lesson::new(&past.request, past.steps, past.rejected, past.origin.unwrap_or(Origin::Taught), &catalog);
            // An exported entry without a day was not kept whole.
            let day = past
                .day
                .map(|day| day.parse::<DateTime>())
                .transpose()
                .map_err(|error| bad(format!("`day` is no date: {error}")))?;
            let day = day.or(past.origin.is_none().then(|| system::local_time().datetime()));
            Ok(match day {
                Some(day) => lesson.dated(day, past.inputs),
                None => lesson,
            })
        };
        let lessons: Vec<Lesson> = json_lines(text).map(read).collect::<Result<_, _>>()?;
        let unknown: std::collections::BTreeSet<&str> = lessons
            .iter()
            .flat_map(|lesson| &lesson.steps)
            .map(|step| step.tool.as_str())
            .filter(|tool| catalog.get(tool).is_none())
            .collect();
        if !unknown.is_empty() {
            self.host.front.warn_once(format!(
                "the catalog lacks {}, which will be proposed only once it has them",
                planwright_core::text::quoted_list(unknown)
            ));
        }
        Ok(lessons)
    }

    /// Stores the lessons, and embeds them now so that the next request need not.
    pub async fn learn(&self, lessons: &[Lesson]) -> Result<(), Error> {
        if !self.config.uses_memory() {
            return Err(Error::bad_input("memory is turned off, so nothing was learnt"));
        }
        self.remember(lessons)?;
        self.memory().await;
        Ok(())
    }

    fn remember(&self, lessons: &[Lesson]) -> Result<(), Error> {
        let store = self.host.own_store()?;
        Ok(store.transaction(|| lessons.iter().try_for_each(|lesson| store.remember(&lesson.digest(), lesson)))?)
    }

    /// Learns from a person's verdict on a run's plan.
    pub fn learn_from(&self, run: RunKey, is_approved: bool) -> Result<(), Error> {
        let Some(draft) = self.teaching_plan(run)? else { return Ok(()) };
        let has = |name: &str| draft.planner.as_ref().is_some_and(|planner| planner.details.contains_key(name));
        // A revised plan answers to outputs, and not to the request alone. Nor is there anything to learn from a plan
        // that only looks, or that follows a pattern.
        let is_open = self.host.store()?.revisions(run)? > 0 || draft.steps.iter().any(|step| step.tool == look::TOOL);
        if is_open || is_approved && (has(PATTERN) || is_by_model(&draft)) {
            return Ok(());
        }
        self.remember_run(run, draft, is_approved)
    }

    /// A model's plan is then used in the model's place, so it is kept only once it has been seen to do all its work.
    pub fn learn_from_success(&self, run: RunKey) -> Result<(), Error> {
        let Some(mut draft) = self.teaching_plan(run)?.filter(is_by_model) else { return Ok(()) };
        let store = self.host.store()?;
        let Subject::Plan { snapshot, .. } = store.plan_consent(run)?.subject else { return Ok(()) };
        let machine = store.machine(run)?;
        let is_proven = |step: &Step| {
            machine.progress(&step.id).is_some_and(|progress| {
                step.tool != REPLAN
                    && progress.state == StepState::Succeeded
                    && !progress.calls.is_empty()
                    && progress.left_out().is_empty()
            })
        };
        if !draft.gaps.is_empty() || !draft.steps.iter().all(is_proven) {
            return Ok(());
        }
        let only_reads = |step: &Step| snapshot.tool(&step.tool).is_some_and(|tool| tool.effect() == Effect::Reads);
        draft.steps = without_looks(draft.steps, only_reads);
        self.remember_run(run, draft, true)
    }

    /// The run's plan, if anything may be learnt from it.
    fn teaching_plan(&self, run: RunKey) -> Result<Option<Draft>, Error> {
        let store = self.host.store()?;
        if !self.config.options.memory || store.request(run)?.is_none() {
            return Ok(None);
        }
        let record = store.record(run)?;
        let is_sequel = record.draft.planner.as_ref().is_some_and(|planner| planner.details.contains_key(CONTINUES));
        Ok(Some(record.draft)
            .filter(|draft| record.setup.teaches && !is_sequel && draft.request.chars().count() <= REQUEST_CHARS))
    }

    fn remember_run(&self, run: RunKey, draft: Draft, is_approved: bool) -> Result<(), Error> {
        let store = self.host.store()?;
        let consent = store.plan_consent(run)?;
        let Subject::Plan { snapshot, .. } = consent.subject else { return Ok(()) };
        let origin = match &draft.planner {
            Some(planner) if planner.details.contains_key(TAUGHT) => Origin::Taught,
            Some(planner) if planner.kind == "builtin" || planner.details.contains_key("wiring") => Origin::Planned,
            _ => Origin::Unknown,
        };
        let (mut catalog, mut steps) = (Catalog::default(), Vec::new());
        for mut step in draft.steps {
            step.answer(&store.answers(run, &step.id)?);
            let _ = snapshot.tool(&step.tool).map(|tool| catalog.add(tool));
            steps.extend(number::typed::<LessonStep>(&serde_json::json!(step)).ok());
        }
        let planned_at = Timestamp::from_millisecond(consent.created_at as i64).ok();
        let day = system::given_time().ok().flatten().or(planned_at).unwrap_or_else(system::planning_time);
        let lesson = Lesson::new(&draft.request, steps, !is_approved, origin, &catalog);
        self.remember(&[lesson.dated(TimeZone::system().to_datetime(day), draft.inputs.into_iter().collect())])
    }

    /// Removes one entry, or with `None` all and the shapes of outputs too. Returns how many entries there were.
    pub fn forget(&self, key: Option<i64>) -> Result<usize, Error> {
        self.host.existing_own_store()?.filter(|_| key.is_none()).map(|store| store.forget_shapes()).transpose()?;
        match (self.host.existing_own_store()?.map(|store| store.forget(key)).transpose()?.unwrap_or(0), key) {
            (0, Some(key)) => Err(Error::new(
                Kind::NotFound,
                format!("the memory has no entry {key}; `planwright memory list` shows them"),
            )),
            (count, _) => Ok(count),
        }
    }
}

fn is_by_model(draft: &Draft) -> bool {
    draft.planner.as_ref().is_some_and(|planner| planner.kind == "model" && !planner.details.contains_key("wiring"))
}
