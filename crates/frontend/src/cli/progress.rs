//! Progress while a run is driven: a line for each step as it ends, and on a terminal a spinner for each that runs.

use std::collections::HashMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use planwright_app::runs::Outcome;
use planwright_core::check::Plan;
use planwright_core::plan::Draft;
use planwright_core::run::{CallId, Run, RunStatus, StepStatus};
use planwright_engine::driver::Observer;

use super::Terminal;
use crate::view::run::Columns;
use crate::view::{plan, safe};

const MOST_SPINNERS: usize = 16;

pub struct Progress<'a> {
    terminal: &'a Terminal,
    tools: Mutex<HashMap<String, String>>,
    columns: Columns,
    screen: Option<MultiProgress>,
    is_beside_result: bool,
    spinners: Mutex<HashMap<String, ProgressBar>>,
    shown: Mutex<HashMap<String, StepStatus>>,
}

fn tools_of(draft: &Draft) -> HashMap<String, String> {
    draft.steps.iter().map(|step| (step.id.clone(), step.tool.clone())).collect()
}

impl<'a> Progress<'a> {
    pub fn new(terminal: &'a Terminal, draft: &Draft) -> Self {
        let tools = Mutex::new(tools_of(draft));
        let screen = terminal.is_live().then(MultiProgress::new);
        Self {
            terminal,
            tools,
            columns: Columns::of(draft),
            is_beside_result: screen.is_some() || planwright_tools::process::has_one_output(),
            screen,
            spinners: Mutex::default(),
            shown: Mutex::default(),
        }
    }

    /// Whether the step's present status need not be shown again. Trouble is repeated with a result that goes elsewhere.
    pub fn has_shown(&self, step: &str, status: StepStatus) -> bool {
        (self.is_beside_result || status == StepStatus::Succeeded) && self.shown.lock().get(step) == Some(&status)
    }

    /// Takes note of the steps that a revision has added.
    pub fn follow(&self, draft: &Draft) {
        *self.tools.lock() = tools_of(draft);
    }

    pub fn clear(&self) {
        self.spinners.lock().drain().for_each(|(_, spinner)| spinner.finish_and_clear());
    }

    fn spin(&self, screen: &MultiProgress, id: &str, tool: &str, note: String) {
        let mut spinners = self.spinners.lock();
        if spinners.len() < MOST_SPINNERS && !spinners.contains_key(id) {
            let look = ProgressStyle::with_template("  {prefix}  {spinner:.cyan} {elapsed} {wide_msg:.dim}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner =
                screen.add(ProgressBar::new_spinner().with_style(look).with_prefix(self.columns.name(id, tool)));
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinners.insert(id.to_owned(), spinner);
        }
        spinners.get(id).into_iter().for_each(|spinner| spinner.set_message(note.clone()));
    }
}

impl Observer for Progress<'_> {
    fn changed(&self, run: &Run, steps: &[usize]) {
        let (state, mut lines, tools) = (run.snapshot(), String::new(), self.tools.lock());
        for (at, id, progress) in steps.iter().map(|at| (*at, &state.specs[*at].id, &state.progress[*at])) {
            // Working out a status looks at every element, which is too slow to do for each that ends.
            let goes_on = progress.each
                && run.open_calls(at) > 0
                && run.status() == RunStatus::Running
                && self.shown.lock().get(id) == Some(&StepStatus::Running);
            let (tool, status) = (
                tools.get(id).map_or("", String::as_str),
                if goes_on { StepStatus::Running } else { progress.status() },
            );
            let is_news = self.shown.lock().insert(id.clone(), status) != Some(status);
            if let (StepStatus::Running, Some(screen)) = (status, &self.screen) {
                let done = progress
                    .each
                    .then(|| format!("{}/{}", progress.calls.len() - run.open_calls(at), progress.calls.len()));
                let note = done.or_else(|| Outcome::of_step(progress).reason).unwrap_or_default();
                self.spin(screen, id, tool, safe::line(&note).into_owned());
                continue;
            }
            self.spinners.lock().remove(id).iter().for_each(ProgressBar::finish_and_clear);
            // A look waits for the planner, and for no person.
            let is_looking = tool == planwright_core::look::TOOL && status == StepStatus::Waiting;
            if is_news && status != StepStatus::Pending && !is_looking {
                lines += &self.columns.line(id, tool, &Outcome::of_step(progress));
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
        self.spinners
            .lock()
            .get(&call.step)
            .into_iter()
            .for_each(|spinner| spinner.set_message(safe::line(note).into_owned()));
    }
}
