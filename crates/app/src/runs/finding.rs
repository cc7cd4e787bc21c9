//! Finds runs, tells how far they are, and records what is decided about them.

use std::sync::Arc;

use planwright_core::approval::Subject;
use planwright_core::check::TIMES;
use planwright_core::run::{CallState, Event, Hold, Run, RunStatus, StepState, StepStatus};
use planwright_core::text::{clip, quoted_list};
use planwright_core::tool::{Effect, Tool};
use planwright_engine::driver::RunError;
use planwright_engine::store::event_log::LoggedEvent;
use planwright_engine::store::{RunFilter, RunKey, RunLock, RunSummary, Store};

use super::brief::MOST_LISTED;
use super::{Excerpt, InboxItem, ListedRun, Page, Part, RunLine};
use crate::error::no_such_step;
use crate::{Error, Host, Kind, describe};

const INPUT_CHARS: usize = 60;
const EXCERPT_CHARS: usize = 8000;
const MOST_EXCERPT_CHARS: usize = 1_000_000;
/// How many keys one read of the event log spans.
const EVENTS_PAGE: i64 = 500;

/// How far a run has come, which takes no output to tell.
pub struct Standing {
    pub steps: usize,
    pub ended: usize,
    pub has_ended: bool,
    pub asks_consent: bool,
    pub is_driven: bool,
}

fn gravest(asked: &Subject) -> (Effect, Vec<String>) {
    let Subject::Plan { snapshot, .. } = asked else { return (Effect::Writes, Vec::new()) };
    let tools: Vec<Tool> = snapshot.tools().collect();
    let effect = tools.iter().map(Tool::effect).max().unwrap_or(Effect::Reads);
    (effect, tools.into_iter().filter(|tool| tool.effect() == effect).map(|tool| tool.name).collect())
}

pub struct Runs {
    host: Arc<Host>,
}

impl Runs {
    pub(crate) fn new(host: Arc<Host>) -> Self {
        Self { host }
    }

    /// Finds a run by its id, or by a start of it that fits only one.
    pub fn find(&self, id: &str) -> Result<RunSummary, Error> {
        let driver = self.host.existing_driver()?.filter(|_| id.len() > 2);
        let mut found = driver.map(|driver| driver.find(id)).transpose()?.unwrap_or_default();
        if found.len() > 1 {
            return Err(Error::bad_input(format!(
                "`{id}` fits several runs: {}",
                quoted_list(found.iter().map(|run| run.id.as_str()))
            )));
        }
        found.pop().ok_or_else(|| {
            Error::new(
                Kind::NotFound,
                format!("there is no run or request `{id}` here; `planwright runs` lists the runs"),
            )
        })
    }

    /// The run that this is the id of, or of whose request for consent.
    pub fn run_of(&self, id: &str) -> Result<RunSummary, Error> {
        match self.host.driver()?.run_of_request(id)? {
            Some(run) => Ok(self.host.store()?.summary(run)?),
            None => self.find(id),
        }
    }

    /// A run to stop or resume, which an agent may do only if an agent submitted it.
    pub fn find_for(&self, id: &str, is_agent: bool) -> Result<RunSummary, Error> {
        let run = self.find(id)?;
        if is_agent && !self.host.store()?.setup(run.key)?.by_agent {
            return Err(Error::new(
                Kind::Forbidden,
                "a person submitted this run, so only a person can stop or resume it",
            ));
        }
        Ok(run)
    }

    /// Newest first. `cursor` is the `next` of the page before.
    pub fn list(&self, filter: &RunFilter, cursor: Option<&str>, limit: usize) -> Result<Page<RunLine>, Error> {
        let before = cursor.map(|id| self.find(id)).transpose()?;
        let Some(driver) = self.host.existing_driver()? else { return Ok(Page { items: Vec::new(), next: None }) };
        let mut runs = driver.list(filter, before.as_ref(), limit.saturating_add(1))?;
        let has_more = runs.len() > limit;
        runs.truncate(limit);
        let next = runs.last().filter(|_| has_more).map(|run| run.id.clone());
        Ok(Page { items: runs.into_iter().map(RunLine::from).collect(), next })
    }

    pub fn with_inputs(&self, line: RunLine) -> ListedRun {
        // A record that cannot be read is named when the run is opened.
        let stored = self.host.store().ok().and_then(|store| store.reader().inputs_of(&line.run).ok());
        let chosen = stored.into_iter().flatten().filter(|(name, _)| !TIMES.contains(&name.as_str()));
        let start = |(name, value)| (name, clip(&describe::typed(&value), INPUT_CHARS).into_owned());
        ListedRun { line, inputs: chosen.map(start).collect() }
    }

    /// See [`planwright_engine::driver::Driver::record`].
    pub fn record(
        &self,
        run: RunKey,
        lock: Option<&RunLock>,
        decide: impl FnOnce(&Run) -> Result<Vec<Event>, Error>,
    ) -> Result<(), Error> {
        Ok(self.host.driver()?.record(run, lock, Box::new(|machine| Ok(decide(machine)?)))?)
    }

    /// The run's machine, once what a driver that died has left in flight is dealt with.
    pub(crate) fn take_over(&self, run: RunKey, lock: &RunLock) -> Result<Run, Error> {
        let mut seen = None;
        self.record(run, Some(lock), |machine| {
            seen = Some(machine.clone());
            Ok(Vec::new())
        })?;
        seen.ok_or_else(|| RunError::NotFound.into())
    }

    /// Applies the decisions that were posted for a process which is gone.
    pub fn catch_up(&self, run: &RunSummary) -> Result<(), Error> {
        if !self.host.store()?.inbox(run.key)?.is_empty() {
            self.host.driver()?.catch_up(run.key)?;
        }
        Ok(())
    }

    /// Records the refusal that each expired request stands for.
    pub fn refuse_overdue(&self) -> Result<(), Error> {
        let Some(driver) = self.host.existing_driver()? else { return Ok(()) };
        for run in driver.refuse_overdue()? {
            self.touch(&driver.store().summary(run)?);
        }
        Ok(())
    }

    pub fn is_driven(&self, run: &RunSummary) -> Result<bool, Error> {
        Ok(self.host.store()?.is_driven(run.key))
    }

    /// This process has changed the run without driving it, which the settings' `notify` may have to hear of.
    pub fn touch(&self, run: &RunSummary) {
        if self.host.store().is_ok_and(|store| store.setup(run.key).is_ok_and(|setup| setup.notifies)) {
            self.host.front.touched(&run.id);
        }
    }

    pub fn standing(&self, run: &RunSummary) -> Result<Standing, Error> {
        let store = self.host.store()?;
        let (is_driven, machine) = (store.is_driven(run.key), store.reading(|| store.machine(run.key))?);
        let progress = &machine.snapshot().progress;
        Ok(Standing {
            steps: progress.len(),
            ended: progress.iter().filter(|step| step.state.has_ended()).count(),
            has_ended: machine.status().has_ended(),
            asks_consent: !store.pending_consents(run.key)?.is_empty(),
            is_driven,
        })
    }

    pub fn excerpt(&self, run: &RunSummary, part: &Part) -> Result<Excerpt, Error> {
        let store = self.host.store()?;
        let (machine, id) = (store.machine(run.key)?, &part.step);
        let progress = machine
            .progress(id)
            .ok_or_else(|| no_such_step(id, machine.snapshot().specs.iter().map(|spec| spec.id.as_str())))?;
        let output = store.step_output(progress, None)?;
        let output = output
            .ok_or_else(|| Error::new(Kind::Conflict, format!("`{id}` has no output: it is {}", progress.status())))?;
        let whole = match part.path.as_deref() {
            None | Some("") => output.as_text(),
            Some(path) => output.value.follow(path).map_err(Error::bad_input)?.text().into_owned().into(),
        };
        let (offset, limit) =
            (part.offset.unwrap_or(0), part.limit.unwrap_or(EXCERPT_CHARS).clamp(1, MOST_EXCERPT_CHARS));
        let total_chars = whole.chars().count();
        let next = offset.checked_add(limit).filter(|next| *next < total_chars);
        Ok(Excerpt { text: whole.chars().skip(offset).take(limit).collect(), total_chars, next })
    }

    /// All that waits for a person, newest first.
    pub fn inbox(&self, cursor: Option<&str>, limit: usize) -> Result<Page<InboxItem>, Error> {
        let (store, mut before) = (self.host.store()?, cursor.map(|id| self.find(id)).transpose()?.map(|run| run.key));
        let mut items = Vec::new();
        loop {
            let runs = store.runs(&RunFilter::unfinished(), before, 200)?;
            let Some(last) = runs.last() else { return Ok(Page { items, next: None }) };
            before = Some(last.key);
            for run in runs {
                let needs = self.needs_of(&run).unwrap_or_else(|error| vec![format!("It cannot be read: {error}")]);
                if !needs.is_empty() && items.len() == limit {
                    return Ok(Page { next: items.last().map(|item: &InboxItem| item.line.run.clone()), items });
                }
                if !needs.is_empty() {
                    let (effect, tools) = gravest(&store.plan_consent(run.key)?.subject);
                    items.push(InboxItem { line: store.heading(run).into(), needs, effect: effect.to_string(), tools });
                }
            }
        }
    }

    pub fn needs_of(&self, run: &RunSummary) -> Result<Vec<String>, Error> {
        if run.status == RunStatus::AwaitingApproval {
            let by = if self.host.store()?.setup(run.key)?.by_agent { " that an agent submitted" } else { "" };
            return Ok(vec![format!("Approve the plan{by}")]);
        }
        let (store, machine) = (self.host.store()?, self.host.store()?.machine(run.key)?);
        let steps = machine.snapshot().specs.iter().zip(&machine.snapshot().progress);
        let needs = steps.filter_map(|(spec, progress)| match (&progress.state, progress.status()) {
            (StepState::NeedsAnswer, _) => Some(format!("Answer {}", spec.id)),
            (StepState::NeedsConsent(_), _) => Some(format!("Allow {}", spec.id)),
            (_, StepStatus::InDoubt) => Some(format!("Settle {}, which is in doubt", spec.id)),
            _ => progress.calls.iter().find_map(|call| match &call.state {
                CallState::Held(Hold::Question(_)) => Some(format!("Answer {}", spec.id)),
                CallState::Held(Hold::Obstacle(cause)) => Some(format!("Unblock {}: {cause}", spec.id)),
                _ => None,
            }),
        });
        let mut needs: Vec<String> = needs.take(MOST_LISTED).collect();
        // A run that was approved a moment ago is about to be driven.
        let is_left = needs.is_empty()
            && machine.has_work()
            && run.updated_at.abs_diff(planwright_tools::system::now()) > 1000
            && !store.is_driven(run.key);
        needs.extend(is_left.then(|| "Resume the run".to_owned()));
        Ok(needs)
    }

    pub fn latest_event(&self) -> i64 {
        self.host.existing_store().ok().flatten().and_then(|store| store.reader().latest_event().ok()).unwrap_or(0)
    }

    pub fn event_before(&self, run: &RunSummary) -> Result<i64, Error> {
        Ok(self.host.store()?.event_before(run.key)?)
    }

    /// The next page of logged events after `seen`, which it moves on.
    pub fn events(&self, seen: &mut i64, run: Option<RunKey>) -> Result<Vec<LoggedEvent>, Error> {
        let Some(store) = self.host.existing_store()?.map(Store::reader) else { return Ok(Vec::new()) };
        let until = store.latest_event()?.min(seen.saturating_add(EVENTS_PAGE));
        let page = store.events_between(*seen, until, run)?;
        *seen = until;
        Ok(page)
    }
}
