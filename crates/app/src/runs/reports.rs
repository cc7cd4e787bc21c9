//! Makes a run's report, with each call's arguments and attempts where they are wanted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use planwright_core::approval::Subject;
use planwright_core::limits::REPORT_BYTES;
use planwright_core::plan::{self, Question, Step};
use planwright_core::run::{Call, CallState, Event, Hold, Outcome as Ending, Progress, RunStatus, StepStatus};
use planwright_core::spares::MadeCall;
use planwright_engine::past_calls::PastCalls;
use planwright_engine::store::{RunKey, RunSummary, Store};
use planwright_tools::undo;
use serde_json::Value;

use super::report::EarlierCall;
use super::{Outcome, Request, RunReport, StepReport};
use crate::{Claiming, Config, Error, Host};

/// Which calls a report gives with their arguments, which may be as large as all the outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Those that failed or are in doubt.
    Trouble,
    /// Every call, with a note of its size in the place of each large value.
    Abridged,
    All,
}

fn is_trouble(status: StepStatus) -> bool {
    matches!(status, StepStatus::Failed | StepStatus::InDoubt)
}

pub struct Reports {
    host: Arc<Host>,
    config: Arc<Config>,
}

impl Reports {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>) -> Self {
        Self { host, config }
    }

    pub fn report(&self, run: &RunSummary) -> Result<RunReport, Error> {
        self.report_with(run, |_| true)
    }

    /// Only the wanted steps have their outputs.
    pub fn report_with(&self, run: &RunSummary, is_wanted: impl Fn(&str) -> bool) -> Result<RunReport, Error> {
        let store = self.host.store()?.reader();
        store.reading(|| {
            let (record, machine, pending) =
                (store.record(run.key)?, store.machine(run.key)?, store.pending_consents(run.key)?);
            let (mut steps, mut tools, untouched) = (Vec::new(), BTreeMap::new(), Progress::default());
            // What awaits approval is what is shown.
            let (mut draft, snapshot) = match pending.last().map(|consent| &consent.subject) {
                Some(Subject::Retry(asked)) => (plan::read(&asked.plan).0, Some(asked.snapshot.clone())),
                _ if let Subject::Plan { snapshot, .. } = store.plan_consent(run.key)?.subject => {
                    (record.draft, Some(snapshot))
                }
                _ => (record.draft, None),
            };
            let (claims, mut room) = (store.tasks_of(run.key)?, REPORT_BYTES);
            // Where not all outputs fit, the last ones are those that were asked for.
            for step in draft.steps.iter_mut().rev() {
                let progress = machine.progress(&step.id).unwrap_or(&untouched);
                let bytes = store.output_bytes(progress)?;
                let is_held = is_wanted(&step.id) && bytes <= room;
                room -= if is_held { bytes } else { 0 };
                let mut report = step_report(store, run.key, step, progress, is_held)?;
                report.result.output_bytes = Some(bytes).filter(|bytes| !is_held && *bytes > 0);
                let is_running = report.result.status == StepStatus::Running && store.is_driven(run.key);
                report.result.add_activity(self.host.activity(&run.id, &step.id, &step.tool, is_running));
                let claiming = self.host.presentation(&step.tool).claiming;
                if let Some(Claiming { command, .. }) = claiming
                    && progress.calls.iter().any(|call| call.state == CallState::Outside)
                {
                    let holder = claims.iter().find(|task| task.step == step.id).and_then(|task| task.holder.as_ref());
                    report.result.reason =
                        Some(holder.map_or(format!("ready for `{command}`"), |holder| format!("claimed by {holder}")));
                }
                steps.push(report);
                if let (Some(snapshot), false) = (&snapshot, tools.contains_key(&step.tool)) {
                    tools.extend(snapshot.tool(&step.tool).map(|tool| (step.tool.clone(), tool)));
                }
            }
            steps.reverse();
            let approvals = pending.into_iter().map(|consent| Request::of(consent, &draft)).collect();
            let undone = undo::is_undone(&self.config.state_folder(), &run.id);
            let can_go_on = machine.status() == RunStatus::Failed && !undone;
            Ok(RunReport {
                inputs: record.inputs,
                earlier_calls: Vec::new(),
                undone,
                edits: record.setup.edits,
                next: can_go_on.then(|| format!("{} retry {}", self.host.program(), run.id)),
                program: self.host.program(),
                presentations: tools.keys().map(|name: &String| (name.clone(), self.host.presentation(name))).collect(),
                line: store.heading(store.summary(run.key)?).into(),
                steps,
                approvals,
                usage: Some(store.usage(run.key)?).filter(|usage| usage.calls > 0),
                planner: draft.planner.clone(),
                draft,
                tools,
                machine,
            })
        })
    }

    pub fn whole_report(&self, run: &RunSummary) -> Result<RunReport, Error> {
        self.with_calls(run, self.report(run)?, Detail::All)
    }

    /// Adds what the calls were given.
    pub fn with_calls(&self, run: &RunSummary, mut report: RunReport, detail: Detail) -> Result<RunReport, Error> {
        let is_wanted = |status| detail != Detail::Trouble || is_trouble(status);
        if detail == Detail::Trouble && !report.steps.iter().any(|step| is_wanted(step.result.status)) {
            return Ok(report);
        }
        let store = self.host.store()?.reader();
        // While a retry awaits approval, the report has its plan, which no call was made from.
        let awaits_retry = matches!(report.approvals.last(), Some(Request::Plan { retry: Some(_), .. }));
        let stored = awaits_retry.then(|| store.record(run.key)).transpose()?;
        let draft = stored.as_ref().map_or(&report.draft, |record| &record.draft);
        let (machine, mut earlier) = (&report.machine, store.earlier_calls(run.key)?);
        let mut failures = HashMap::<(String, usize), Vec<String>>::new();
        for (_, event) in if detail != Detail::Trouble && report.steps.iter().any(|step| step.result.attempts > 1) {
            store.events(run.key)?
        } else {
            Vec::new()
        } {
            if let Event::CallEnded {
                call,
                outcome: Ending::Failed { error } | Ending::Unknown { reason: error },
                ..
            } = event
            {
                failures.entry((call.step, call.element)).or_default().push(error);
            }
        }
        let (mut past_calls, steps) =
            (PastCalls::new(store, run.key, machine, draft, &report.inputs), draft.steps_by_id());
        let references = draft.steps.iter().flat_map(|step| step.references());
        let taken: HashSet<&str> = references.map(|(_, from)| from.step.as_str()).collect();
        for shown in report.steps.iter().filter(|step| taken.contains(step.id.as_str())) {
            shown.result.output.iter().for_each(|output| past_calls.share(&shown.id, output));
        }
        for shown in report.steps.iter_mut().filter(|step| is_wanted(step.result.status)) {
            let Some((step, tool)) =
                steps.get(shown.id.as_str()).and_then(|step| Some((step, report.tools.get(&step.tool)?)))
            else {
                continue;
            };
            for MadeCall { element, args, call, .. } in past_calls.made(step, tool, &earlier, detail == Detail::All)? {
                let outcome = element.map_or(Some(&mut shown.result), |element| shown.elements.get_mut(element));
                let Some(outcome) = outcome.filter(|outcome| is_wanted(outcome.status)) else { continue };
                outcome.args = Some(args).filter(|args| !args.is_null());
                // Those of a step that started afresh belong to the calls that it had before.
                let mut errors = failures.remove(&(step.id.clone(), element.unwrap_or(0))).unwrap_or_default();
                if matches!(call.state, CallState::Failed { .. } | CallState::InDoubt { .. }) {
                    errors.pop_if(|last| Some(&*last) == outcome.error.as_ref().or(outcome.reason.as_ref()));
                }
                outcome.earlier_errors =
                    errors.split_off(errors.len().saturating_sub(call.attempt.saturating_sub(1) as usize));
            }
        }
        if detail != Detail::Trouble && !earlier.is_empty() {
            let current: HashSet<i64> = machine
                .snapshot()
                .progress
                .iter()
                .flat_map(|step| &step.calls)
                .filter_map(|call| call.record)
                .collect();
            earlier.retain(|key, _| !current.contains(key));
            for MadeCall { step, element, tool, args, call, .. } in earlier.into_values() {
                let output = if let CallState::Succeeded { output } = &call.state {
                    Some(store.output(output, None)?)
                } else {
                    None
                };
                let result = Outcome {
                    args: Some(args).filter(|args: &Value| !args.is_null()),
                    output,
                    ..Outcome::of_call(&call)
                };
                report.earlier_calls.push(EarlierCall { step, element, tool, result });
            }
        }
        Ok(report)
    }
}

/// Also puts the answers given so far into `step`, so that the plan is shown as it would run.
fn step_report(
    store: &Store,
    run: RunKey,
    step: &mut Step,
    progress: &Progress,
    with_output: bool,
) -> Result<StepReport, Error> {
    step.answer(&store.answers_to(run, step)?);
    let result = Outcome::of_step(progress).with(if with_output { store.step_output(progress, None)? } else { None });
    let element = |call: &Call| match &call.state {
        // A step that has succeeded already lists its elements' outputs.
        CallState::Succeeded { output } if with_output && result.output.is_none() => {
            Ok(Outcome::of_call(call).with(Some(store.output(output, None)?)))
        }
        _ => Ok(Outcome::of_call(call)),
    };
    let elements = progress.calls.iter().filter(|_| progress.each).map(element).collect::<Result<_, Error>>()?;
    let mut questions = if progress.state.has_ended() { Vec::new() } else { step.questions() };
    questions.extend(progress.calls.iter().find_map(|call| match &call.state {
        CallState::Held(Hold::Question(question)) => {
            Some(Question { path: "/reply".to_owned(), question: question.clone() })
        }
        _ => None,
    }));
    Ok(StepReport { id: step.id.clone(), tool: step.tool.clone(), result, questions, elements })
}
