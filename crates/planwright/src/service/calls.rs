//! What really happened in a run: each call's arguments and attempts, also from before a retry.

use std::collections::{HashMap, HashSet};

use planwright_core::run::{CallState, Event, Outcome as Ending, StepStatus};
use planwright_engine::runner::CallResolver;
use planwright_engine::store::{MadeCall, RunSummary};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Outcome, RunReport, Service};
use crate::error::Error;

/// Which calls a report gives with their arguments, which may be as large as all the outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Those that failed or are in doubt.
    Trouble,
    /// Every call, with a note of its size in the place of each large value.
    Abridged,
    All,
}

/// A call that a retry has replaced.
#[derive(Serialize, ToSchema)]
pub struct EarlierCall {
    pub step: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<usize>,
    pub tool: String,
    #[serde(flatten)]
    pub result: Outcome,
}

fn is_trouble(status: StepStatus) -> bool {
    matches!(status, StepStatus::Failed | StepStatus::InDoubt)
}

impl Service {
    pub fn whole_report(&self, run: &RunSummary) -> Result<RunReport, Error> {
        self.with_calls(run, self.report(run)?, Detail::All)
    }

    /// Adds what the calls were given.
    pub fn with_calls(&self, run: &RunSummary, mut report: RunReport, detail: Detail) -> Result<RunReport, Error> {
        let is_wanted = |status| detail != Detail::Trouble || is_trouble(status);
        if detail == Detail::Trouble && !report.steps.iter().any(|step| is_wanted(step.result.status)) {
            return Ok(report);
        }
        let store = self.reader.get().map_or_else(|| self.store(), Ok)?;
        let (record, machine, mut earlier) = store.reading(|| {
            Ok::<_, Error>((store.record(run.key)?, store.machine(run.key)?, store.earlier_calls(run.key)?))
        })?;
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
        let (mut resolver, steps) =
            (CallResolver::new(store, run.key, &machine, &record.draft, &record.inputs), record.draft.steps_by_id());
        let references = record.draft.steps.iter().flat_map(|step| step.references());
        let taken: HashSet<&str> = references.map(|(_, from)| from.step.as_str()).collect();
        for shown in report.steps.iter().filter(|step| taken.contains(step.id.as_str())) {
            shown.result.output.iter().for_each(|output| resolver.share(&shown.id, output));
        }
        for shown in report.steps.iter_mut().filter(|step| is_wanted(step.result.status)) {
            let Some((step, tool)) =
                steps.get(shown.id.as_str()).and_then(|step| Some((step, report.tools.get(&step.tool)?)))
            else {
                continue;
            };
            for MadeCall { element, args, call, .. } in resolver.made(step, tool, &earlier, detail == Detail::All)? {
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
