//! From a step that is ready to its real calls, and whether a person must see them first. Every driver asks here.

use std::borrow::Cow;

use serde_json::Value;

use crate::check::Inputs;
use crate::plan::{Answers, Expr, Step};
use crate::policy::{Policy, Verdict};
use crate::resolve::{self, Lookup, Omission, Resolved};
use crate::run::Resolution;
use crate::time::Zone;
use crate::tool::{Effect, Tool};

pub struct Terms<'a> {
    pub inputs: &'a Inputs,
    pub zone: Zone,
    pub policy: &'a Policy,
    /// The approval already covers values that come from other steps.
    pub unattended: bool,
    /// The approval does not cover an outside tool's writes with values from other steps.
    pub reviews_writes: bool,
    /// The arguments with their paths spelt from the project's root, since a rule about `keys/*` means that file by any path.
    pub respell: Option<&'a dyn Fn(&Value) -> Value>,
}

pub struct Prepared {
    pub resolved: Resolved,
    /// Why a person must see the values first.
    pub confirm_reason: Option<String>,
    /// The reason comes from a `confirm` rule, which nothing waives.
    pub must_confirm: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the step has a question that no one has answered")]
    Unanswered,
    #[error("{0}")]
    Failed(String),
}

impl Obstacle {
    pub fn into_resolution(self) -> Resolution {
        match self {
            Self::Unanswered => Resolution::Unanswered,
            Self::Failed(error) => Resolution::Failed { error },
        }
    }
}

impl Prepared {
    pub fn resolution(&self) -> Resolution {
        let consent = self.confirm_reason.is_some();
        match &self.resolved {
            Resolved::Skip => Resolution::Skip,
            Resolved::Once(_) => Resolution::Ready { elements: None, consent, left_out: Vec::new() },
            Resolved::Each(all) => {
                let left_out = (0..all.len()).filter(|at| all[*at].is_none()).collect();
                Resolution::Ready { elements: Some(all.len()), consent, left_out }
            }
        }
    }
}

pub fn values(
    written: &Step,
    tool: &Tool,
    answers: &Answers,
    omissions: &[Omission],
    inputs: &Inputs,
    zone: Zone,
    lookup: Lookup<'_>,
) -> Result<Resolved, Obstacle> {
    let mut step = Cow::Borrowed(written);
    if !answers.is_empty() {
        step.to_mut().answer(answers);
    }
    if step.questions().is_empty() {
        return resolve::resolve_without(&step, tool, inputs, omissions, zone, lookup)
            .map_err(|error| Obstacle::Failed(error.to_string()));
    }
    // No one should be asked about a step that will not run.
    if resolve::is_wanted(&step, inputs, zone, lookup) == Ok(false) {
        Ok(Resolved::Skip)
    } else {
        Err(Obstacle::Unanswered)
    }
}

/// What the person who approved the plan could not see of a step that may do harm.
fn unseen(step: &Step, tool: &Tool, reviews_writes: bool) -> Option<&'static str> {
    match tool.effect() {
        Effect::Destructive if step.takes_outputs() => Some("it is destructive, and its values come from other steps"),
        Effect::Writes if tool.identity.is_some() && takes_places(step) => {
            Some("it writes to files whose paths come from other steps")
        }
        Effect::Writes if reviews_writes && !tool.is_own && step.takes_outputs() => {
            Some("it writes, and its values come from other steps")
        }
        _ => None,
    }
}

/// Whether the step will ask for consent, unless the policy or the way of approving says otherwise.
pub fn may_ask(step: &Step, tool: &Tool) -> bool {
    step.confirm.is_some() || unseen(step, tool, true).is_some()
}

/// Whether an output says where a built-in tool writes, and not merely what.
fn takes_places(step: &Step) -> bool {
    let is_output = |value: &Expr| matches!(value, Expr::From(_));
    let (items_are_outputs, mut found) = (step.for_each.as_ref().is_some_and(|list| list.any(&is_output)), false);
    step.args.visit("", &mut |place, value| {
        let mut parts = place.split('/').skip(1);
        let is_place = match parts.next() {
            None | Some("path" | "paths" | "to" | "include" | "exclude") => true,
            Some("files") => parts.nth(1) != Some("edits"),
            Some(_) => false,
        };
        found |= is_place && (is_output(value) || (items_are_outputs && matches!(value, Expr::Item(_))));
    });
    found
}

pub fn prepare(
    step: &Step,
    tool: &Tool,
    answers: &Answers,
    omissions: &[Omission],
    terms: &Terms<'_>,
    lookup: Lookup<'_>,
) -> Result<Prepared, Obstacle> {
    let (resolved, policy) = (values(step, tool, answers, omissions, terms.inputs, terms.zone, lookup)?, terms.policy);
    let judge = |args: &Value| policy.judge_spellings(&step.tool, args, |args| Some(terms.respell?(args)));
    let (mut verdict, looks) = (step.confirm.clone().map(Verdict::Confirm), policy.looks_at_arguments_of(&step.tool));
    for args in resolved.made() {
        let args =
            if looks { args.to_value().map_err(|error| Obstacle::Failed(error.to_string()))? } else { Value::Null };
        verdict = verdict.max(Some(judge(&args)));
    }
    let must_confirm = matches!(verdict, Some(Verdict::Confirm(_)));
    let confirm_reason = match verdict {
        Some(Verdict::Deny(reason)) => return Err(Obstacle::Failed(format!("the policy denies this call: {reason}"))),
        Some(Verdict::Confirm(reason)) => Some(reason),
        Some(Verdict::Unruled) if !terms.unattended => unseen(step, tool, terms.reviews_writes).map(str::to_owned),
        _ => None,
    };
    if confirm_reason.is_some() && !resolved.can_be_shown() {
        let limit = crate::limits::TREE_BYTES >> 20;
        return Err(Obstacle::Failed(format!(
            "the step needs consent, and its values would take more than {limit} MiB of memory to show"
        )));
    }
    Ok(Prepared { resolved, confirm_reason, must_confirm })
}
