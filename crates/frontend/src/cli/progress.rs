//! Progress while a run is driven: a line for each step as it ends, and on a terminal a spinner for each that runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use planwright_app::Host;
use planwright_app::runs::Outcome;
use planwright_core::check::Plan;
use planwright_core::plan::Draft;
use planwright_core::run::{CallId, Run, RunStatus, StepStatus};
use planwright_engine::driver::Observer;

use super::Terminal;
use crate::view::run::Columns;
use crate::view::{plan, safe};

const MOST_SPINNERS: usize = 16;

/// Where lines cannot be redrawn, how often a task that is at work gets one.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

pub struct Progress<'a> {
    terminal: &'a Terminal,
    host: &'a Host,
    run: &'a str,
    layout: Mutex<Arc<Layout>>,
    screen: Option<MultiProgress>,
    is_beside_result: bool,
    spinners: Mutex<HashMap<String, ProgressBar>>,
    shown: Mutex<HashMap<String, StepStatus>>,
    /// When each task last had a line about its work.
    told_at: Mutex<HashMap<String, Instant>>,
}

struct Layout {
    tools: HashMap<String, String>,
    columns: Columns,
}

impl Layout {
    fn of(draft: &Draft, host: &Host) -> Arc<Self> {
        let tools = draft.steps.iter().map(|step| (step.id.clone(), step.tool.clone())).collect();
        Arc::new(Self { tools, columns: Columns::of(draft, |tool| host.presentation(tool)) })
    }

    fn tool(&self, id: &str) -> &str {
        self.tools.get(id).map_or("", String::as_str)
    }
}

impl<'a> Progress<'a> {
    pub fn new(terminal: &'a Terminal, host: &'a Host, run: &'a str, draft: &Draft) -> Self {
        let screen = terminal.is_live().then(MultiProgress::new);
        Self {
            terminal,
            host,
            run,
            layout: Mutex::new(Layout::of(draft, host)),
            is_beside_result: screen.is_some() || planwright_tools::process::has_one_output(),
            screen,
            spinners: Mutex::default(),
            shown: Mutex::default(),
            told_at: Mutex::default(),
        }
    }

    /// Whether the step's present status need not be shown again. Trouble is repeated with a result that goes elsewhere.
    pub fn has_shown(&self, step: &str, status: StepStatus) -> bool {
        (self.is_beside_result || status == StepStatus::Succeeded) && self.shown.lock().get(step) == Some(&status)
    }

    /// Takes note of the steps that a revision has added.
    pub fn follow(&self, draft: &Draft) {
        *self.layout.lock() = Layout::of(draft, self.host);
    }

    pub fn clear(&self) {
        self.spinners.lock().drain().for_each(|(_, spinner)| spinner.finish_and_clear());
    }

    fn spin(&self, screen: &MultiProgress, id: &str, name: String, note: String) {
        let mut spinners = self.spinners.lock();
        if spinners.len() < MOST_SPINNERS && !spinners.contains_key(id) {
            let look = ProgressStyle::with_template("  {prefix}  {spinner:.cyan} {elapsed} {wide_msg:.dim}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = screen.add(ProgressBar::new_spinner().with_style(look).with_prefix(name));
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinners.insert(id.to_owned(), spinner);
        }
        spinners.get(id).into_iter().for_each(|spinner| spinner.set_message(note.clone()));
    }
}

impl Observer for Progress<'_> {
    fn changed(&self, run: &Run, steps: &[usize]) {
        let (state, mut lines, layout) = (run.snapshot(), String::new(), self.layout.lock().clone());
        for (at, id, progress) in steps.iter().map(|at| (*at, &state.specs[*at].id, &state.progress[*at])) {
            // Working out a status looks at every element, which is too slow to do for each that ends.
            let goes_on = progress.each
                && run.open_calls(at) > 0
                && run.status() == RunStatus::Running
                && self.shown.lock().get(id) == Some(&StepStatus::Running);
            let (tool, status) = (layout.tool(id), if goes_on { StepStatus::Running } else { progress.status() });
            let is_news = self.shown.lock().insert(id.clone(), status) != Some(status);
            if let (StepStatus::Running, Some(screen)) = (status, &self.screen) {
                let done = progress
                    .each
                    .then(|| format!("{}/{}", progress.calls.len() - run.open_calls(at), progress.calls.len()));
                let note = done.or_else(|| Outcome::of_step(progress).reason).unwrap_or_default();
                self.spin(screen, id, layout.columns.name(id, tool), safe::line(&note).into_owned());
                continue;
            }
            self.spinners.lock().remove(id).iter().for_each(ProgressBar::finish_and_clear);
            // A look waits for the planner, and for no person.
            let is_looking = tool == planwright_core::look::TOOL && status == StepStatus::Waiting;
            if is_news && status != StepStatus::Pending && !is_looking {
                let mut outcome = Outcome::of_step(progress);
                outcome.add_activity(
                    self.host.activity(self.run, id, tool, false).filter(|_| status != StepStatus::Running),
                );
                lines += &layout.columns.line(id, tool, &outcome);
            }
        }
        match &self.screen {
            _ if lines.is_empty() => {}
            Some(screen) => screen.suspend(|| self.terminal.note(&lines)),
            None => self.terminal.note(&lines),
        }
    }

    fn revised(&self, revised: &Plan, added: &[String]) {
        self.follow(revised.draft());
        let table = plan::table(
            &plan::only(revised.draft(), added),
            |step| Some(revised.tool(step)),
            |_| Default::default(),
            &Default::default(),
            self.terminal.width(),
        );
        self.terminal.note(&format!("A revision adds, as your `allow` rules permit:\n{table}"));
    }

    fn amended(&self, plan: &Plan) {
        self.follow(plan.draft());
    }

    fn completed(&self, plan: &Plan) {
        self.follow(plan.draft());
        // A look's end is no news, and the pattern that it chose is.
        let looks = plan.steps().iter().filter(|step| step.tool == planwright_core::look::TOOL);
        self.shown.lock().extend(looks.map(|step| (step.id.clone(), StepStatus::Succeeded)));
        if let Some(planner) = &plan.draft().planner {
            self.terminal.note(&plan::making(planner, plan.draft()));
        }
    }

    fn progress(&self, call: &CallId, note: &str) {
        let (id, layout) = (&call.step, self.layout.lock().clone());
        if let Some(spinner) = self.spinners.lock().get(id) {
            return spinner.set_message(safe::line(note).into_owned());
        }
        if self.screen.is_some() || !self.host.presentation(layout.tool(id)).is_task {
            return;
        }
        let mut told_at = self.told_at.lock();
        if told_at.get(id).is_none_or(|at| at.elapsed() >= BETWEEN_LINES) {
            told_at.insert(id.clone(), Instant::now());
            let mut outcome = Outcome::running();
            outcome.add_activity(self.host.activity(self.run, id, layout.tool(id), true));
            self.terminal.note(&layout.columns.line(id, layout.tool(id), &outcome));
        }
    }
}
