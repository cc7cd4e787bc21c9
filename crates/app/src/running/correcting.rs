//! `--set STEP.ARGUMENT=VALUE`: a person's correction to the plan of a run that has ended.

use planwright_core::plan::{Draft, Expr, Question, Step};
use planwright_core::pointer;
use planwright_core::run::{CallState, Run};
use planwright_core::text::suggest;
use planwright_core::tool::Tool;
use serde_json::Value;

use crate::Error;
use crate::error::no_such_step;
use crate::plans::read_answer;

/// Reads `ID`, `ID[N]`, or a title that only one step has.
pub(super) fn find_call<'a>(draft: &'a Draft, name: &str) -> Result<(&'a Step, Option<usize>), Error> {
    let indexed = || {
        let (id, element) = name.strip_suffix(']')?.rsplit_once('[')?;
        Some((draft.step(id)?, Some(element.parse().ok()?)))
    };
    let found = draft.step_named(name).map(|step| (step, None)).or_else(indexed);
    found.ok_or_else(|| no_such_step(name, draft.steps.iter().map(|step| step.id.as_str())))
}

/// The value at a place in the arguments as they are written, made if it is missing. `None` inside another form.
fn slot<'a>(args: &'a mut Expr, names: &[&str]) -> Option<&'a mut Expr> {
    let Some((name, rest)) = names.split_first() else { return Some(args) };
    match args {
        Expr::Object(fields) => slot(fields.entry((*name).to_owned()).or_default(), rest),
        Expr::List(items) => slot(items.get_mut(name.parse::<usize>().ok()?)?, rest),
        _ => None,
    }
}

/// Changes the step itself where that can stand for all its calls, and else only the calls that are meant.
pub(super) fn set<'t>(
    draft: &mut Draft,
    machine: &Run,
    tool_of: impl Fn(&str) -> Option<&'t Tool>,
    (target, typed): (&str, &str),
) -> Result<(), Error> {
    // An id may hold dots, and so may the name of an argument.
    let mut splits = target.rmatch_indices('.').map(|(at, _)| (&target[..at], &target[at + 1..]));
    let named = splits.find(|(call, _)| find_call(draft, call).is_ok()).or(target.split_once('.'));
    let (call, name) = named.ok_or_else(|| Error::bad_input(format!("`{target}` is not STEP.ARGUMENT")))?;
    let (mut step, element) = find_call(draft, call).map(|(step, element)| (step.clone(), element))?;
    let (tool, fields) =
        tool_of(&step.tool).map_or((None, Vec::new()), |tool| (Some(tool), tool.input().field_names()));
    let names: Vec<&str> = if fields.contains(&name) { vec![name] } else { name.split('.').collect() };
    if !fields.is_empty() && !fields.contains(&names[0]) && step.args.field(names[0]).is_none() {
        let hint = suggest(names[0], "arguments", fields.iter().copied());
        return Err(Error::bad_input(format!("`{}` has no argument `{}`; {hint}", step.tool, names[0])));
    }
    let place = names.iter().fold(String::new(), |place, name| pointer::join(&place, name));
    let value = read_answer(&Question { path: format!("/args{place}"), question: String::new() }, tool, typed);
    let value = match (value, &mut step.args, &names[..]) {
        // Where an empty text is no value, it takes the argument away.
        (Err(_) | Ok(Value::Array(_)), Expr::Object(args), [name])
            if typed.is_empty() && args.get(*name).is_some_and(|old| !old.is_per_element()) =>
        {
            args.shift_remove(*name);
            step.corrections.values_mut().for_each(|values| drop(values.shift_remove(&place)));
            replace(draft, step);
            return Ok(());
        }
        (value, ..) => value?,
    };

    let calls = machine.progress(&step.id).map_or(&[][..], |progress| &progress.calls);
    let failed: Vec<usize> =
        (0..calls.len()).filter(|at| matches!(calls[*at].state, CallState::Failed { .. })).collect();
    if let Some(element) = element.filter(|element| !calls.is_empty() && !failed.contains(element)) {
        return Err(Error::bad_input(format!("`{}[{element}]` is no call that has failed", step.id)));
    }
    let mut args = step.args.clone();
    // A value that differs from one element to the next was wrong only for those that failed.
    match slot(&mut args, &names).filter(|old| element.is_none() && (failed.is_empty() || !old.is_per_element())) {
        Some(old) => {
            *old = Expr::Literal(value);
            step.args = args;
            step.corrections.values_mut().for_each(|values| drop(values.shift_remove(&place)));
        }
        None => correct_calls(&mut step, element.map_or(failed, |element| vec![element]), &place, &value)?,
    }
    replace(draft, step);
    Ok(())
}

fn replace(draft: &mut Draft, step: Step) {
    if let Some(old) = draft.steps.iter_mut().find(|old| old.id == step.id) {
        *old = step;
    }
}

fn correct_calls(step: &mut Step, mut calls: Vec<usize>, place: &str, value: &Value) -> Result<(), Error> {
    match step.for_each {
        None => calls = vec![0],
        Some(_) if calls.is_empty() => {
            return Err(Error::bad_input(format!(
                "`{0}` takes its arguments whole; name an element, as in `{0}[0]`",
                step.id
            )));
        }
        Some(_) => {}
    }
    for call in calls {
        step.corrections.entry(call).or_default().insert(place.to_owned(), value.clone());
    }
    Ok(())
}
