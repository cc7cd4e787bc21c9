//! Chooses what a retry runs again. Only `from` repeats a call that succeeded.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::check::{Inputs, Plan};
use crate::look;
use crate::plan::{Draft, Expr, Step};
use crate::run::{CallState, Progress, Retry, Run, SkipCause, StepState};
use crate::tool::Effect;

/// What a person asks of a retry.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Failed steps, each with the elements that are meant, or none for all. With no picks and no `from`, every failure.
    pub picks: BTreeMap<String, Vec<usize>>,
    /// These steps, and all that follows them, run again whatever came of them.
    pub from: Vec<String>,
    /// The steps that read what a failed step took are run again too.
    pub rereads: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It has no finished call, or is new.
    Run,
    /// These failed calls are made again, and its others stay.
    Reopen(Vec<usize>),
    /// Its values are worked out anew, and a call is kept if one with the same arguments has succeeded.
    Rework,
    /// Its calls are made again, though they succeeded.
    Repeat,
    /// It stays as it is, though it went ahead without a result that the retry may now bring.
    Outdated,
}

/// The run as it ended.
pub struct Before<'a> {
    pub draft: &'a Draft,
    pub inputs: &'a Inputs,
    pub run: &'a Run,
}

/// A step as two parts that can be compared: what decides its elements, and what it calls for each.
fn parts(step: &Step, inputs: &Inputs) -> [Value; 2] {
    let mut step = step.clone();
    step.transform(&mut |value| {
        if let Expr::Input(name) = value {
            *value = Expr::Literal(inputs.get(name).cloned().unwrap_or_default());
        }
    });
    [json!([step.for_each, step.when]), json!([step.tool, step.args])]
}

fn taken_by(value: &Expr, steps: &HashSet<&str>) -> bool {
    value.any(&|inner| matches!(inner, Expr::From(from) if from.run.is_none() && steps.contains(from.step.as_str())))
}

fn takes(step: &Step, steps: &HashSet<&str>) -> bool {
    step.values().any(|(_, value)| taken_by(value, steps))
}

fn follows(step: &Step, steps: &HashSet<&str>) -> bool {
    step.needs.iter().chain(&step.after).any(|id| steps.contains(id.as_str()))
}

pub fn has_failed(progress: &Progress) -> bool {
    // Only a run that was cancelled has a step that is still calling.
    matches!(progress.state, StepState::Failed { .. } | StepState::Calling | StepState::Skipped(SkipCause::Cancelled))
}

/// The steps that only read, from which the values of `failed` came by reading alone.
fn sources<'a>(plan: &'a Plan, failed: impl Fn(&Step) -> bool) -> HashSet<&'a str> {
    let (mut wanted, mut found) = (HashSet::new(), HashSet::new());
    for step in plan.steps().iter().rev() {
        let is_source = wanted.contains(&step.id) && plan.tool(step).effect() == Effect::Reads;
        if is_source || failed(step) {
            wanted.extend(
                step.references().into_iter().filter(|(_, from)| from.run.is_none()).map(|(_, from)| &from.step),
            );
        }
        found.extend(is_source.then_some(step.id.as_str()));
    }
    found
}

/// The steps that a retry bears on, in the plan's order. An error says why it cannot be done safely.
pub fn choose<'a>(
    before: &Before<'_>,
    plan: &'a Plan,
    inputs: &Inputs,
    scope: &Scope,
) -> Result<Vec<(&'a Step, Fate)>, String> {
    let old_steps = before.draft.steps_by_id();
    let is_picked = |step: &Step| {
        let is_meant = scope.picks.contains_key(&step.id) || scope.picks.is_empty() && scope.from.is_empty();
        is_meant && before.run.progress(&step.id).is_some_and(has_failed)
    };
    let reread = if scope.rereads { sources(plan, is_picked) } else { HashSet::new() };
    // Those that run again; those of them whose outputs replace earlier ones; and those of these that `from` reaches.
    let [mut moving, mut replaced, mut forced]: [HashSet<&str>; 3] = Default::default();
    let mut fates = Vec::new();
    for step in plan.steps() {
        let id = step.id.as_str();
        let Some((old, progress)) = old_steps.get(id).zip(before.run.progress(id)) else {
            moving.insert(id);
            replaced.insert(id);
            fates.push((step, Fate::Rework));
            continue;
        };
        let ([old_list, old_call], [list, call]) = (parts(old, before.inputs), parts(step, inputs));
        let is_forced = scope.from.contains(&step.id) || follows(step, &forced);
        let is_changed = old_list != list || old_call != call || old.corrections != step.corrections;
        let is_affected = is_forced || is_changed || reread.contains(id) || takes(step, &replaced);
        let has_same_list =
            old_list == list && !step.for_each.iter().chain(&step.when).any(|value| taken_by(value, &moving));
        let is_wanted = is_affected
            || is_picked(step)
            || matches!(
                progress.state,
                StepState::Skipped(SkipCause::Failed(_) | SkipCause::Skipped(_) | SkipCause::Cancelled)
            ) && (follows(step, &moving) || (&old.needs, &old.after) != (&step.needs, &step.after))
            || progress.state == StepState::Skipped(SkipCause::Condition) && takes(step, &moving);
        forced.extend(is_forced.then_some(id));
        let fate = match &progress.state {
            // The plan has been completed, which is done once.
            StepState::Succeeded if step.tool == look::TOOL => continue,
            StepState::Succeeded if !is_affected && takes(step, &moving) => Fate::Outdated,
            _ if !is_wanted => continue,
            _ if progress.calls.is_empty() && progress.state != StepState::Succeeded => Fate::Run,
            _ if is_forced => Fate::Repeat,
            StepState::Succeeded if reread.contains(id) => Fate::Repeat,
            StepState::Succeeded | StepState::Skipped(SkipCause::LeftOut) => Fate::Rework,
            _ if has_same_list => Fate::Reopen(failed_calls(progress, scope.picks.get(id))),
            _ => Fate::Rework,
        };
        if fate == Fate::Rework && plan.tool(step).effect() != Effect::Reads {
            refuse_blind_rework(id, progress, !has_same_list && old_call != call)?;
        }
        if fate != Fate::Outdated {
            moving.insert(id);
            replaced.extend((is_affected && progress.state == StepState::Succeeded).then_some(id));
        }
        fates.push((step, fate));
    }
    Ok(fates)
}

fn failed_calls(progress: &Progress, picked: Option<&Vec<usize>>) -> Vec<usize> {
    let is_meant = |at: &usize| picked.is_none_or(|picked| picked.is_empty() || picked.contains(at));
    let has_failed = |at: &usize| matches!(progress.calls[*at].state, CallState::Failed { .. });
    (0..progress.calls.len()).filter(has_failed).filter(is_meant).collect()
}

/// Finished calls are known again by their places in the list or by their arguments, and both may be gone.
fn refuse_blind_rework(id: &str, progress: &Progress, is_all_new: bool) -> Result<(), String> {
    let cause = if progress.calls.iter().any(|call| matches!(call.state, CallState::InDoubt { .. })) {
        "has a call in doubt, which a new list would lose; retry it as it is, and settle that first"
    } else if is_all_new && progress.each && progress.outputs().next().is_some() {
        "would get both another list and other arguments, so its finished calls could not be told; change one at a time"
    } else {
        return Ok(());
    };
    Err(format!("`{id}` {cause}, or repeat all of it with `--from {id}`"))
}

/// What the machine is told of the fates.
pub fn event(plan: &Plan, fates: &[(&Step, Fate)]) -> Retry {
    let mut retry = Retry { specs: plan.specs(), ..Retry::default() };
    for (step, fate) in fates {
        match fate {
            Fate::Reopen(elements) => drop(retry.reopened.insert(step.id.clone(), elements.clone())),
            Fate::Run | Fate::Rework | Fate::Repeat => drop(retry.restarted.insert(step.id.clone())),
            Fate::Outdated => {}
        }
    }
    retry
}

/// Pairs the calls that a step is about to make with earlier ones of the same arguments. Each is taken once.
pub struct Spares<T> {
    places: HashMap<String, Vec<usize>>,
    calls: Vec<Option<T>>,
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self { places: HashMap::new(), calls: Vec::new() }
    }
}

impl<T> Spares<T> {
    /// A call may be known by several digests: of its own arguments, and of what stood for them in corrected plans.
    pub fn add(&mut self, digests: Vec<String>, call: T) {
        digests.into_iter().for_each(|digest| self.places.entry(digest).or_default().push(self.calls.len()));
        self.calls.push(Some(call));
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn take(&mut self, digest: &str) -> Option<T> {
        self.places.get(digest)?.iter().find_map(|at| self.calls[*at].take())
    }
}
