//! Works out a step's real arguments from the store, and asks the policy about them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use planwright_core::output::{Output, size_of};
use planwright_core::plan::{Reference, Step};
use planwright_core::policy::Verdict;
use planwright_core::resolve::{self, Resolved};
use planwright_core::run::{CallId, Resolution, Run};
use planwright_core::tool::Effect;
use serde_json::Value;

use super::driver::Assignment;
use crate::store::{Result, Store, Subject};

/// Larger arguments are worked out again when their call starts, so that many waiting steps hold little memory.
const KEPT_BYTES: usize = 4 << 10;

struct Prepared {
    resolved: Resolved,
    /// Why a person must see the values first.
    doubt: Option<String>,
}

enum Obstacle {
    Unanswered,
    Failed(String),
}

pub(super) struct Values<'a> {
    assignment: &'a Assignment<'a>,
    steps: HashMap<&'a str, &'a Step>,
    prepared: HashMap<String, Prepared>,
}

impl<'a> Values<'a> {
    pub fn new(assignment: &'a Assignment<'a>) -> Self {
        let steps = assignment.plan.steps().iter().map(|step| (step.id.as_str(), step)).collect();
        Self { assignment, steps, prepared: HashMap::new() }
    }

    pub fn step(&self, id: &str) -> Option<&'a Step> {
        self.steps.get(id).copied()
    }

    pub fn resolution(&mut self, store: &Store, machine: &Run, id: &str) -> Result<Resolution> {
        let prepared = match self.prepare(store, machine, id)? {
            Ok(prepared) => prepared,
            Err(Obstacle::Unanswered) => return Ok(Resolution::Unanswered),
            Err(Obstacle::Failed(error)) => return Ok(Resolution::Failed { error }),
        };
        let (elements, is_kept) = match &prepared.resolved {
            Resolved::Skip => return Ok(Resolution::Skip),
            Resolved::Once(args) => (None, size_of(args) <= KEPT_BYTES),
            Resolved::Each(all) => (Some(all.len()), true),
        };
        let consent = prepared.doubt.is_some();
        if is_kept || consent {
            self.prepared.insert(id.to_owned(), prepared);
        }
        Ok(Resolution::Ready { elements, consent })
    }

    /// The request for consent that follows a resolution which asked for one.
    pub fn subject(&self, id: &str) -> Option<Subject> {
        let prepared = self.prepared.get(id)?;
        let mut shown = Output::structured(prepared.resolved.calls().into());
        self.assignment.toolbox.secrets().hide_in(&mut shown);
        let Value::Array(calls) = shown.value else { return None };
        Some(Subject::Step {
            step: id.to_owned(),
            tool: self.step(id)?.tool.clone(),
            reason: prepared.doubt.clone()?,
            calls,
        })
    }

    /// Outputs and answers never change, so these are the values that any consent was given to.
    pub fn arguments(&mut self, store: &Store, machine: &Run, call: &CallId) -> Result<Result<Value, String>> {
        if !self.prepared.contains_key(&call.step) {
            match self.prepare(store, machine, &call.step)? {
                Ok(prepared) => drop(self.prepared.insert(call.step.clone(), prepared)),
                Err(Obstacle::Failed(error)) => return Ok(Err(error)),
                Err(Obstacle::Unanswered) => {}
            }
        }
        let args = self.prepared.get(&call.step).and_then(|prepared| prepared.resolved.calls().get(call.element));
        Ok(args.cloned().ok_or_else(|| "the step's values are no longer what they were".to_owned()))
    }

    pub fn forget(&mut self, id: &str) {
        self.prepared.remove(id);
    }

    fn prepare(&self, store: &Store, machine: &Run, id: &str) -> Result<Result<Prepared, Obstacle>> {
        let Assignment { run, plan, inputs, toolbox, .. } = self.assignment;
        let Some(written) = self.step(id) else {
            return Ok(Err(Obstacle::Failed(format!("the plan has no step `{id}`"))));
        };
        let (mut step, mut questions) = (std::borrow::Cow::Borrowed(written), written.questions());
        if !questions.is_empty() {
            step.to_mut().answer(&store.answers(*run, id)?);
            questions = step.questions();
        }
        let (mut earlier_runs, mut fault) = (HashMap::new(), None);
        let mut lookup = |reference: &Reference| {
            let found = output_of(store, machine, reference, &mut earlier_runs, toolbox.secrets());
            found.unwrap_or_else(|error| fault.replace(error).and(None))
        };
        let resolved = if questions.is_empty() {
            resolve::resolve(&step, plan.tool(written), inputs, &mut lookup)
                .map_err(|error| Obstacle::Failed(toolbox.secrets().hide(&error)))
        } else if resolve::is_wanted(&step, inputs, &mut lookup) == Ok(false) {
            // No one should be asked about a step that will not run.
            Ok(Resolved::Skip)
        } else {
            Err(Obstacle::Unanswered)
        };
        fault.map_or_else(|| Ok(resolved.and_then(|resolved| self.judge(written, resolved))), Err)
    }

    fn judge(&self, step: &Step, resolved: Resolved) -> Result<Prepared, Obstacle> {
        let Assignment { plan, policy, unattended, .. } = self.assignment;
        let is_blind = !unattended && plan.tool(step).effect() == Effect::Destructive && step.takes_outputs();
        let doubt = match resolved.calls().iter().map(|args| policy.judge(&step.tool, args)).max() {
            Some(Verdict::Deny(reason)) => {
                return Err(Obstacle::Failed(format!("the policy denies this call: {reason}")));
            }
            Some(Verdict::Confirm(reason)) => Some(reason),
            Some(Verdict::Unruled) if is_blind => {
                Some("it is destructive, and its values come from other steps".to_owned())
            }
            _ => None,
        };
        Ok(Prepared { resolved, doubt })
    }
}

fn output_of(
    store: &Store,
    machine: &Run,
    reference: &Reference,
    earlier_runs: &mut HashMap<String, Option<Run>>,
    secrets: &crate::secrets::Secrets,
) -> Result<Option<Output>> {
    let owner = match reference.run.as_ref().map(|id| earlier_runs.entry(id.clone())) {
        None => Some(machine),
        Some(Entry::Occupied(known)) => known.into_mut().as_ref(),
        Some(Entry::Vacant(unknown)) => {
            let found = store.runs_starting_with(unknown.key())?.into_iter().find(|run| run.id == *unknown.key());
            unknown.insert(found.map(|run| store.machine(run.key)).transpose()?).as_ref()
        }
    };
    owner
        .and_then(|owner| owner.progress(&reference.step))
        .map_or(Ok(None), |progress| store.step_output(progress, Some(secrets)))
}
