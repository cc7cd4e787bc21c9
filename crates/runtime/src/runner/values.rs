//! Works out a step's real arguments from the store, and asks the policy about them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use planwright_core::output::{Output, size_of};
use planwright_core::plan::{Reference, Step};
use planwright_core::policy::Verdict;
use planwright_core::resolve::{self, Resolved};
use planwright_core::run::{CallId, Resolution, Run};
use planwright_core::tool::Effect;
use serde_json::Value;

use super::driver::Assignment;
use crate::secrets::Secrets;
use crate::store::{Result, Store, Subject};

/// Larger arguments are worked out again when their call starts, so that many waiting steps hold little memory.
const KEPT_BYTES: usize = 4 << 10;

struct Prepared {
    resolved: Resolved,
    /// Why a person must see the values first.
    doubt: Option<String>,
    /// The doubt comes from a `confirm` rule, which nothing waives.
    must_confirm: bool,
}

enum Obstacle {
    Unanswered,
    Failed(String),
}

pub(super) struct Values<'a> {
    assignment: &'a Assignment<'a>,
    steps: HashMap<&'a str, &'a Step>,
    prepared: HashMap<String, Prepared>,
    loaded: Loaded,
}

impl<'a> Values<'a> {
    pub fn new(assignment: &'a Assignment<'a>) -> Self {
        let steps = assignment.plan.steps().iter().map(|step| (step.id.as_str(), step)).collect();
        Self { assignment, steps, prepared: HashMap::new(), loaded: Loaded::default() }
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
                // The rule may be newer than the step's start, and then no one has been asked.
                Ok(prepared) if prepared.must_confirm && !store.has_consent(self.assignment.run, &call.step)? => {
                    return Ok(Err(
                        "a `confirm` rule has come to cover the step since it began, so it was not called".to_owned()
                    ));
                }
                Ok(prepared) => drop(self.prepared.insert(call.step.clone(), prepared)),
                Err(Obstacle::Failed(error)) => return Ok(Err(error)),
                Err(Obstacle::Unanswered) => {}
            }
        }
        let args = self.prepared.get(&call.step).and_then(|prepared| prepared.resolved.calls().get(call.element));
        Ok(args.cloned().ok_or_else(|| "the step's values are no longer what they were".to_owned()))
    }

    pub fn end_transaction(&mut self) {
        self.loaded = Loaded::default();
    }

    pub fn forget(&mut self, id: &str) {
        self.prepared.remove(id);
    }

    fn prepare(&mut self, store: &Store, machine: &Run, id: &str) -> Result<Result<Prepared, Obstacle>> {
        let Assignment { run, plan, inputs, toolbox, .. } = self.assignment;
        let Some(written) = self.step(id) else {
            return Ok(Err(Obstacle::Failed(format!("the plan has no step `{id}`"))));
        };
        let (mut step, mut questions) = (std::borrow::Cow::Borrowed(written), written.questions());
        if !questions.is_empty() {
            step.to_mut().answer(&store.answers(*run, id)?);
            questions = step.questions();
        }
        let mut fault = None;
        let mut lookup = |reference: &Reference| match self.loaded.output(store, machine, reference, toolbox.secrets())
        {
            Ok(Ok(output)) => output,
            failure => fault.replace(failure.map(|inner| inner.err().unwrap_or_default())).and(None),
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
        match fault {
            Some(cause) => Ok(Err(Obstacle::Failed(cause?))),
            None => Ok(resolved.and_then(|resolved| self.judge(written, resolved))),
        }
    }

    fn judge(&self, step: &Step, resolved: Resolved) -> Result<Prepared, Obstacle> {
        let Assignment { plan, policy, unattended, toolbox, .. } = self.assignment;
        let is_blind = !unattended && plan.tool(step).effect() == Effect::Destructive && step.takes_outputs();
        let judge = |args: &Value| {
            // A rule about `keys/*` also means that file by any other path.
            let respelt =
                policy.has_rules_on_arguments().then(|| policy.judge(&step.tool, &toolbox.with_project_paths(args)));
            policy
                .judge(&step.tool, args)
                .max(respelt.filter(|verdict| *verdict > Verdict::Unruled).unwrap_or(Verdict::Allow))
        };
        let verdict = resolved.calls().iter().map(judge).chain(step.confirm.clone().map(Verdict::Confirm)).max();
        let must_confirm = matches!(verdict, Some(Verdict::Confirm(_)));
        let doubt = match verdict {
            Some(Verdict::Deny(reason)) => {
                return Err(Obstacle::Failed(format!("the policy denies this call: {reason}")));
            }
            Some(Verdict::Confirm(reason)) => Some(reason),
            Some(Verdict::Unruled) if is_blind => {
                Some("it is destructive, and its values come from other steps".to_owned())
            }
            _ => None,
        };
        Ok(Prepared { resolved, doubt, must_confirm })
    }
}

/// The outputs that one transaction has read, since many steps may take from the same one.
#[derive(Default)]
struct Loaded {
    outputs: HashMap<(Option<String>, String), Option<Arc<Output>>>,
    earlier_runs: HashMap<String, Option<Run>>,
}

impl Loaded {
    fn output(
        &mut self,
        store: &Store,
        machine: &Run,
        reference: &Reference,
        secrets: &Secrets,
    ) -> Result<Result<Option<Arc<Output>>, String>> {
        let key = (reference.run.clone(), reference.step.clone());
        if let Some(known) = self.outputs.get(&key) {
            return Ok(Ok(known.clone()));
        }
        let owner = match reference.run.as_ref().map(|id| self.earlier_runs.entry(id.clone())) {
            None => Some(machine),
            Some(Entry::Occupied(known)) => known.into_mut().as_ref(),
            Some(Entry::Vacant(unknown)) => {
                let found = store.runs_starting_with(unknown.key())?.into_iter().find(|run| run.id == *unknown.key());
                unknown.insert(found.map(|run| store.machine(run.key)).transpose()?).as_ref()
            }
        };
        let Some(progress) = owner.and_then(|owner| owner.progress(&reference.step)) else { return Ok(Ok(None)) };
        if let Some(cause) = store.missing_secret(progress, secrets)? {
            return Ok(Err(cause));
        }
        let output = store.step_output(progress, Some(secrets))?.map(Arc::new);
        Ok(Ok(self.outputs.entry(key).or_insert(output).clone()))
    }
}
