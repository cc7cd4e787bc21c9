//! Saved plans as tools. A step that names one is replaced by that plan's own steps, so those are what is approved.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};

use super::written::{check_as_written, step_position};
use super::{Plan, TIMES};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::limits::STEPS;
use crate::plan::{Draft, Expr, Step};
use crate::policy::{Policy, Rule, Verdict};
use crate::tool::Tool;

const DEEPEST: usize = 16;

/// The tools that the draft names, and those that its saved plans do.
pub fn tools_reached(draft: &Draft, catalog: &Catalog) -> BTreeSet<String> {
    let (mut names, mut open) = (BTreeSet::new(), vec![draft]);
    while let Some(draft) = open.pop() {
        let new = draft.steps.iter().filter(|step| !names.contains(&step.tool) && names.insert(step.tool.clone()));
        open.extend(
            new.collect::<Vec<_>>().into_iter().filter_map(|step| catalog.get(&step.tool)?.steps_of.as_deref()),
        );
    }
    names
}

struct Expansion<'a> {
    catalog: &'a Catalog,
    policy: &'a Policy,
    /// The saved plans that are being expanded, outermost first.
    within: Vec<String>,
    expanded: HashMap<String, Draft>,
}

/// What a step that waited for a saved plan waits for instead.
struct Ending {
    /// The step whose output is the plan's.
    last: String,
    needs: Vec<String>,
    /// Those that may be skipped without failing the plan.
    after: Vec<String>,
    /// Those of them that must not fail.
    unless_failed: Vec<String>,
    /// The outer step's conditions, where no step in `needs` stands for them.
    when: Vec<Expr>,
}

impl Expansion<'_> {
    fn plan(&mut self, name: &str, saved: &Draft) -> Result<&Draft, (Code, String)> {
        if self.within.iter().any(|outer| outer == name) || self.within.len() == DEEPEST {
            return Err((
                Code::Cycle,
                format!("saved plans use themselves, or nest too deeply: {} -> {name}", self.within.join(" -> ")),
            ));
        }
        if !self.expanded.contains_key(name) {
            self.within.push(name.to_owned());
            let checked = check_with_steps(saved.clone(), Diagnostics::default(), self);
            self.within.pop();
            let first = |faults: Diagnostics| {
                (faults.errors[0].code, format!("in the saved plan `{name}`, {}", faults.errors[0].message))
            };
            self.expanded.insert(name.to_owned(), checked.map_err(first)?.into_draft());
        }
        Ok(&self.expanded[name])
    }
}

/// Why a person must see the values. No step bears the saved plan's name once it runs, so its rules are applied here.
fn confirm_reason(step: &Step, tool: &Tool, policy: &Policy) -> Result<Option<String>, (Code, String)> {
    let Expr::Object(args) = &step.args else { return Ok(None) };
    let is_open = |name: &str| {
        args.get(name)
            .is_some_and(|value| value.any(&|part| !matches!(part, Expr::Literal(_) | Expr::List(_) | Expr::Object(_))))
    };
    let may_fit = |rule: &Rule| rule.concerns(tool) && rule.args.keys().any(|name| is_open(name));
    let inputs = tool.input_schema["properties"].as_object().into_iter().flatten();
    let given = |(name, schema): (&String, &Value)| {
        (name.clone(), args.get(name).map_or(schema["default"].clone(), |value| json!(value)))
    };

    let denied = |reason: String| Err((Code::Denied, format!("the policy denies this step: {reason}")));
    Ok(match policy.judge(&tool.name, &inputs.clone().map(given).collect()) {
        Verdict::Deny(reason) => return denied(reason),
        _ if policy.deny.iter().any(may_fit) => {
            return denied(format!("a rule about `{}` concerns a value that is not known yet", tool.name));
        }
        Verdict::Confirm(reason) => Some(reason),
        _ if policy.confirm.iter().any(may_fit) => {
            Some(format!("a `confirm` rule may cover this use of `{}`", tool.name))
        }
        _ => inputs.clone().find(|(name, schema)| is_open(name) && is_bounded(schema)).map(|(name, _)| {
            format!("`{}` restricts its input `{name}`, whose value was not known when the plan was checked", tool.name)
        }),
    })
}

/// Whether the schema asks more of a value than its type.
fn is_bounded(schema: &Value) -> bool {
    schema.as_object().into_iter().flatten().any(|(keyword, inner)| match keyword.as_str() {
        "type" | "default" | "title" | "description" | "examples" | "format" => false,
        "items" => is_bounded(inner),
        _ => true,
    })
}

/// What is inherited along several paths would otherwise double at each of them.
fn drop_repeats(step: &mut Step) {
    for ids in [&mut step.needs, &mut step.after, &mut step.unless_failed] {
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
    }
    if let Some(Expr::List(conditions)) = &mut step.when {
        let mut seen = HashSet::new();
        conditions.retain(|condition| seen.insert(json!(condition)));
    }
}

fn steps_for(outer: &Step, inner: &Draft) -> (Vec<Step>, Ending) {
    let (mut steps, mut uncertain, mut unless_failed) = (inner.steps.clone(), HashSet::new(), Vec::new());
    for step in &mut steps {
        step.rename(&|id| Some(format!("{}.{id}", outer.id)));
        step.transform(&mut |value| match value {
            Expr::Input(name) if !TIMES.contains(&name.as_str()) => {
                let default = || Expr::Literal(inner.inputs[name.as_str()]["default"].clone());
                *value = outer.args.field(name).cloned().unwrap_or_else(default);
            }
            Expr::From(from) if from.run.is_none() => from.each |= outer.for_each.is_some(),
            _ => {}
        });
        if step.when.is_some() || step.optional || step.needs.iter().any(|id| uncertain.contains(id)) {
            uncertain.insert(step.id.clone());
            unless_failed.extend((!step.optional).then(|| step.id.clone()));
        }
        if outer.when.is_some() {
            step.when = Some(Expr::List([outer.conditions(), step.conditions()].concat()));
        }
        step.needs.extend(outer.needs.clone());
        step.after.extend(outer.after.clone());
        step.unless_failed.extend(outer.unless_failed.clone());
        (step.optional, step.priority) = (step.optional || outer.optional, step.priority.max(outer.priority));
        (step.retries, step.timeout) = (step.retries.max(outer.retries), step.timeout.or(outer.timeout));
        step.confirm = step.confirm.take().or(outer.confirm.clone());
    }
    if let Some(list) = &outer.for_each {
        repeat_for_each(&mut steps, list);
    }
    let (after, mut needs): (_, Vec<_>) =
        steps.iter().map(|step| step.id.clone()).partition(|id| uncertain.contains(id));
    let of_the_whole = outer.conditions().iter().filter(|condition| !condition.is_per_element());
    let when = if needs.is_empty() { of_the_whole.cloned().collect() } else { Vec::new() };
    if needs.is_empty() {
        needs.clone_from(&outer.needs);
        unless_failed.extend(outer.unless_failed.clone());
    }
    let last = steps.last().map(|step| step.id.clone()).unwrap_or_default();
    (steps, Ending { last, needs, after, unless_failed, when })
}

/// Each step goes through the whole list. An element that one leaves out is left out by those that need it too.
fn repeat_for_each(steps: &mut [Step], list: &Expr) {
    let mut choices: HashMap<String, Vec<Expr>> = HashMap::new();
    for step in steps {
        let taken: HashSet<&String> = step.references().into_iter().map(|(_, from)| &from.step).collect();
        let mut needed: Vec<_> =
            step.needs.iter().filter_map(|id| Some((taken.contains(id), choices.get(id)?))).collect();
        // The conditions of a step whose output is taken must come first.
        needed.sort_by_key(|(is_taken, _)| !is_taken);
        let inherited = needed.into_iter().flat_map(|(_, conditions)| conditions);
        let conditions: Vec<Expr> = inherited.chain(step.conditions()).cloned().collect();
        (step.for_each, step.when) = (Some(list.clone()), (!conditions.is_empty()).then_some(Expr::List(conditions)));
        drop_repeats(step);
        choices.insert(step.id.clone(), step.element_conditions().cloned().collect());
    }
}

fn wait_for_steps(step: &mut Step, endings: &HashMap<String, Ending>) {
    let (needed, awaited) = (std::mem::take(&mut step.needs), std::mem::take(&mut step.after));
    for id in std::mem::take(&mut step.unless_failed) {
        step.unless_failed
            .extend(endings.get(&id).map_or(vec![id], |ending| [&ending.needs[..], &ending.unless_failed].concat()));
    }
    for ending in needed.iter().filter_map(|id| endings.get(id)) {
        step.unless_failed.extend(ending.unless_failed.clone());
        if !ending.when.is_empty() {
            step.when = Some(Expr::List([&ending.when, step.conditions()].concat()));
        }
    }
    for (id, is_needed) in needed.into_iter().map(|id| (id, true)).chain(awaited.into_iter().map(|id| (id, false))) {
        let (certain, uncertain) =
            endings.get(&id).map_or((vec![id], Vec::new()), |ending| (ending.needs.clone(), ending.after.clone()));
        if is_needed { &mut step.needs } else { &mut step.after }.extend(certain);
        step.after.extend(uncertain);
    }
    drop_repeats(step);
    step.transform(&mut |value| {
        if let Expr::From(from) = value
            && let Some(ending) = endings.get(&from.step).filter(|_| from.run.is_none())
        {
            from.step.clone_from(&ending.last);
        }
    });
}

/// Goes on from what [`crate::plan::read`] gave, for callers that let go of the JSON first.
pub fn check_read(draft: Draft, faults: Diagnostics, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    check_with_steps(draft, faults, &mut Expansion { catalog, policy, within: Vec::new(), expanded: HashMap::new() })
}

fn check_with_steps(draft: Draft, faults: Diagnostics, expansion: &mut Expansion<'_>) -> Result<Plan, Diagnostics> {
    let (catalog, policy) = (expansion.catalog, expansion.policy);
    let saved = |step: &Step| catalog.get(&step.tool)?.steps_of.as_ref();
    if draft.steps.iter().all(|step| saved(step).is_none()) {
        return check_as_written(draft, faults, catalog, policy);
    }
    let written: HashMap<String, usize> =
        draft.steps.iter().enumerate().map(|(at, step)| (step.id.clone(), at)).collect();
    let plan = check_as_written(draft, faults, catalog, policy)?;
    // For each step of the expanded plan, the written one that it comes from, and whether it is that very step.
    let mut origins = Vec::new();
    let (mut draft, mut endings) = (plan.into_draft(), HashMap::new());
    for mut step in std::mem::take(&mut draft.steps) {
        wait_for_steps(&mut step, &endings);
        let Some(saved) = saved(&step) else {
            origins.push((written[&step.id], true));
            draft.steps.push(step);
            continue;
        };
        let refused = |(code, message): (Code, String)| {
            let mut faults = Diagnostics::default();
            faults.error(
                code,
                &format!("/steps/{}", written[&step.id]),
                message,
                "mend the saved plan, and name the sources of its tools too",
            );
            faults
        };
        let inner = expansion.plan(&step.tool, saved).map_err(refused)?;
        if !matches!(step.args, Expr::Object(_)) {
            return Err(refused((Code::BadValue, format!("the saved plan `{}` takes named arguments", step.tool))));
        }
        if step.for_each.is_some() && inner.steps.iter().any(|step| step.for_each.is_some()) {
            let message = format!("the saved plan `{}` has a `for_each` itself, so it cannot be inside one", step.tool);
            return Err(refused((Code::BadValue, message)));
        }
        if draft.steps.len() + inner.steps.len() > STEPS {
            return Err(refused((
                Code::TooLarge,
                format!("with its saved plans, the plan has more than {STEPS} steps"),
            )));
        }
        let times = inner.inputs.iter().filter(|(name, _)| TIMES.contains(&name.as_str()));
        for (name, schema) in times {
            draft.inputs.entry(name.clone()).or_insert_with(|| schema.clone());
        }
        let reason = catalog
            .get(&step.tool)
            .map(|tool| confirm_reason(&step, tool, policy))
            .transpose()
            .map_err(refused)?
            .flatten();
        step.confirm = step.confirm.take().or(reason);
        let (steps, ending) = steps_for(&step, inner);
        origins.extend(steps.iter().map(|_| (written[&step.id], false)));
        draft.steps.extend(steps);
        draft.gaps.extend(inner.gaps.clone());
        endings.insert(step.id, ending);
    }
    let (draft, faults) = crate::plan::read(&draft.to_json());
    let mut checked = check_read(draft, faults, catalog, policy);
    let faults: Vec<&mut Diagnostic> = match &mut checked {
        Ok(plan) => plan.warnings.iter_mut().collect(),
        Err(faults) => faults.errors.iter_mut().chain(&mut faults.warnings).collect(),
    };
    for fault in faults {
        if let Some((origin, is_own)) = step_position(&fault.path).and_then(|at| origins.get(at)) {
            let inside = fault.path.splitn(4, '/').nth(3).filter(|_| *is_own).map(|rest| format!("/{rest}"));
            fault.path = format!("/steps/{origin}{}", inside.unwrap_or_default());
        }
    }
    checked
}
