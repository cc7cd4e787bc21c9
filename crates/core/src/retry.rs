//! Chooses what a retry runs again. A write that has succeeded is made again only if a person names or changes its step.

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
    /// As are these, whatever their effects.
    pub sources: Vec<String>,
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
    /// It stays as it is, though it went by something that the retry changes or brings.
    Outdated,
}

/// Why a retry cannot be done safely. Each names the step.
#[derive(Debug, thiserror::Error)]
pub enum Unsafe {
    #[error(
        "`{0}` has a call in doubt, which a new list would lose; retry it as it is and settle that first, or repeat all of it with `--from {0}`"
    )]
    DoubtInOldList(String),
    #[error("`{0}` has a call in doubt, and the new plan lacks it; retry it as it is and settle that first")]
    DoubtInDroppedStep(String),
    #[error(
        "`{0}` would get both another list and other arguments, so its finished calls could not be told; change one at a time, or repeat all of it with `--from {0}`"
    )]
    NewListAndArguments(String),
    #[error(
        "`{0}` gets its list anew, in which `--step` cannot name an element; name the whole step, or repeat all of it with `--from {0}`"
    )]
    ElementOfNewList(String),
    #[error("`{step}` has changed the file that `{earlier}` would write anew; run both again with `--from {earlier}`")]
    LaterWriteLost { step: String, earlier: String },
    #[error("what failed took nothing from a step that only reads; `--reread=STEP` names any other")]
    NothingToReread,
}

/// The run as it ended.
pub struct Before<'a> {
    pub draft: &'a Draft,
    pub inputs: &'a Inputs,
    pub run: &'a Run,
    /// For each step, the calls that succeeded before an earlier retry restarted it, and that it has not got back.
    pub spares: HashMap<String, usize>,
}

impl Before<'_> {
    /// How many of the step's calls have succeeded.
    pub fn succeeded(&self, step: &str) -> usize {
        match self.run.progress(step) {
            Some(progress) if progress.is_reached() => progress.outputs().count(),
            _ => self.spares.get(step).copied().unwrap_or(0),
        }
    }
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
fn sources(plan: &Plan, failed: impl Fn(&Step) -> bool) -> HashSet<&str> {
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

fn is_in_doubt(progress: &Progress) -> bool {
    progress.calls.iter().any(|call| matches!(call.state, CallState::InDoubt { .. }))
}

/// Goes through a plan in its order, and keeps what the steps so far mean for those after them.
struct Chooser<'a, 'b> {
    before: &'b Before<'b>,
    plan: &'a Plan,
    inputs: &'b Inputs,
    scope: &'b Scope,
    reread: HashSet<&'a str>,
    /// The steps that run again.
    moving: HashSet<&'a str>,
    /// Those, and the finished steps that follow them.
    freed: HashSet<&'a str>,
    /// The steps whose new outputs replace earlier ones.
    replaced: HashSet<&'a str>,
    /// The steps that `from` reaches.
    forced: HashSet<&'a str>,
    /// The finished writes that a person has corrected, and all that follows them.
    disturbed: HashSet<&'a str>,
    /// The files that those writes write anew, each with its step.
    rewritten: HashMap<String, &'a str>,
}

impl Scope {
    fn has(&self, step: &Step, run: &Run) -> bool {
        let is_meant = self.picks.contains_key(&step.id) || self.picks.is_empty() && self.from.is_empty();
        is_meant && run.progress(&step.id).is_some_and(has_failed)
    }
}

impl<'a> Chooser<'a, '_> {
    fn fate(&mut self, step: &'a Step, old: &Step, progress: &Progress) -> Result<Option<Fate>, Unsafe> {
        let (id, writes) = (step.id.as_str(), self.plan.tool(step).effect() != Effect::Reads);
        let ([old_list, old_call], [list, call]) = (parts(old, self.before.inputs), parts(step, self.inputs));
        let is_edited = parts(old, self.inputs) != [list.clone(), call.clone()] || old.corrections != step.corrections;
        let is_stale = old_list != list || old_call != call || takes(step, &self.replaced);
        let has_new_list =
            old_list != list || step.for_each.iter().chain(&step.when).any(|value| taken_by(value, &self.moving));
        let (is_forced, is_disturbed) =
            (self.scope.from.contains(&step.id) || follows(step, &self.forced), follows(step, &self.disturbed));
        let has_succeeded = progress.state == StepState::Succeeded;
        // What waits behind a kept step goes on with the one before that.
        let is_freed = follows(step, &self.freed);
        self.freed.extend((has_succeeded && is_freed).then_some(id));
        self.forced.extend(is_forced.then_some(id));
        self.disturbed.extend((is_disturbed || has_succeeded && writes && is_edited).then_some(id));
        let is_wanted = is_edited
            || is_stale
            || is_forced
            || self.scope.has(step, self.before.run)
            || match progress.state {
                StepState::Skipped(SkipCause::Condition) => takes(step, &self.moving),
                StepState::Skipped(SkipCause::Failed(_) | SkipCause::Skipped(_) | SkipCause::Cancelled) => {
                    is_freed || (&old.needs, &old.after) != (&step.needs, &step.after)
                }
                _ => false,
            };
        let fate = if has_succeeded {
            if step.tool == look::TOOL {
                // The plan has been completed, which is done once.
                return Ok(None);
            } else if is_forced || self.reread.contains(id) || is_disturbed && !writes {
                Fate::Repeat
            } else if is_edited || is_stale && (!writes || progress.each && has_new_list) {
                // A loop follows its list, or those that go through the same list would no longer line up with it.
                Fate::Rework
            } else if is_stale || is_disturbed || takes(step, &self.moving) {
                Fate::Outdated
            } else {
                return Ok(None);
            }
        } else if !is_wanted {
            return Ok(None);
        } else if progress.calls.is_empty() && self.before.succeeded(id) == 0 {
            Fate::Run
        } else if is_forced {
            Fate::Repeat
        } else if has_new_list || progress.calls.is_empty() || progress.state == StepState::Skipped(SkipCause::LeftOut)
        {
            Fate::Rework
        } else {
            Fate::Reopen(failed_calls(progress, self.scope.picks.get(id)))
        };
        let file = step.args.field("path").filter(|_| writes && has_succeeded).map(|path| json!(path).to_string());
        // Finished calls are known again by their places in the list or by their arguments, and both may be gone.
        let is_all_new = (has_new_list || progress.calls.is_empty()) && old_call != call && step.for_each.is_some();
        match fate {
            Fate::Rework if writes && is_in_doubt(progress) => Err(Unsafe::DoubtInOldList(id.into())),
            Fate::Rework if writes && is_all_new && self.before.succeeded(id) > 0 => {
                Err(Unsafe::NewListAndArguments(id.into()))
            }
            Fate::Rework | Fate::Repeat if self.scope.picks.get(id).is_some_and(|elements| !elements.is_empty()) => {
                Err(Unsafe::ElementOfNewList(id.into()))
            }
            Fate::Outdated if let Some(earlier) = file.as_ref().and_then(|file| self.rewritten.get(file)) => {
                Err(Unsafe::LaterWriteLost { step: id.into(), earlier: (*earlier).into() })
            }
            _ => {
                self.rewritten.extend(file.filter(|_| is_edited).map(|file| (file, id)));
                Ok(Some(fate))
            }
        }
    }
}

/// The steps that a retry bears on, in the plan's order.
pub fn choose<'a>(
    before: &Before<'_>,
    plan: &'a Plan,
    inputs: &Inputs,
    scope: &Scope,
) -> Result<Vec<(&'a Step, Fate)>, Unsafe> {
    let (old_steps, new_steps) = (before.draft.steps_by_id(), plan.draft().steps_by_id());
    let is_lost = |id: &&&str| !new_steps.contains_key(**id) && before.run.progress(id).is_some_and(is_in_doubt);
    if let Some(id) = old_steps.keys().find(is_lost) {
        return Err(Unsafe::DoubtInDroppedStep((*id).into()));
    }
    let mut reread = if scope.rereads { sources(plan, |step| scope.has(step, before.run)) } else { HashSet::new() };
    if scope.rereads && reread.iter().all(|id| plan.tool(new_steps[id]).reshapes()) {
        return Err(Unsafe::NothingToReread);
    }
    reread.extend(new_steps.keys().filter(|id| scope.sources.iter().any(|named| named == *id)));
    let (moving, freed, replaced, forced, disturbed, rewritten) = Default::default();
    let mut chooser =
        Chooser { before, plan, inputs, scope, reread, moving, freed, replaced, forced, disturbed, rewritten };
    let mut fates = Vec::new();
    for step in plan.steps() {
        let (id, earlier) = (step.id.as_str(), old_steps.get(step.id.as_str()).zip(before.run.progress(&step.id)));
        let Some(fate) = earlier.map_or(Ok(Some(Fate::Rework)), |(old, progress)| chooser.fate(step, old, progress))?
        else {
            continue;
        };
        if fate != Fate::Outdated {
            chooser.moving.insert(id);
            chooser.freed.insert(id);
            chooser
                .replaced
                .extend(earlier.is_none_or(|(_, progress)| progress.state == StepState::Succeeded).then_some(id));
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
