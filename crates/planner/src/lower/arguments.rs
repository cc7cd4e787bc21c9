//! From filled slots to the arguments of a step that the checker accepts.

use planwright_core::catalog::Catalog;
use planwright_core::check::check;
use planwright_core::diagnostic::Code;
use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::pointer::tokens;
use planwright_core::policy::Policy;
use planwright_core::schema::{Shape, Types};
use planwright_core::text::clip;
use serde_json::Value;

use crate::fill::{Call, Source, Written};
use crate::ground::step_id;
use crate::index::{Role, Slot};
use crate::work::Work;

fn question(label: &str, description: &str, choices: &[&Value]) -> Expr {
    let meaning = description
        .split(['\n', '('])
        .next()
        .unwrap_or_default()
        .split(". ")
        .next()
        .unwrap_or_default()
        .trim()
        .trim_end_matches('.');
    let listed =
        choices.iter().take(8).map(|choice| planwright_core::output::text_of(choice)).collect::<Vec<_>>().join(", ");
    Expr::Ask(match (meaning, listed.as_str()) {
        ("", "") => format!("Which {label}?"),
        (_, "") => format!("Which {label}? {}.", clip(meaning, 100)),
        _ => format!("Which {label}? One of {listed}."),
    })
}

pub fn ask_for(name: &str, shape: &Shape<'_>) -> Expr {
    question(&crate::english::split_words(name).join(" "), shape.text("description"), &shape.choices())
}

/// The arguments, and the list to go through if there is one.
pub(super) fn of(work: &Work<'_>, call: &Call) -> Written {
    let profile = &work.index.profiles[call.tool];
    let (mut args, mut for_each) = (Expr::default(), None);
    for (slot, candidate) in profile.slots().iter().zip(&call.values) {
        let value = match candidate.as_ref().map(|candidate| &candidate.source) {
            Some(Source::Literal(value)) => {
                Expr::Literal(destination(work, call, slot, value).unwrap_or_else(|| value.clone()))
            }
            Some(Source::Output { call, pointer, each: true }) if for_each.is_none() => {
                for_each = Some(Expr::output(step_id(*call), pointer));
                Expr::Item(String::new())
            }
            Some(Source::Output { call, pointer, .. }) => Expr::output(step_id(*call), pointer),
            // What a read assumes, such as a limit of 20 or a region, is written out for the person who approves it.
            None | Some(Source::Computed) if !slot.required => match &slot.default {
                Some(default @ (Value::String(_) | Value::Number(_)))
                    // A page or a size that is written out would ask for only that part of the list.
                    if profile.reads && default != "" && slot.pointer.rfind('/') == Some(0) && !(profile.tool.follows_pages && crate::lexicon::has("PAGING", &slot.label)) =>
                {
                    Expr::Literal(default.clone())
                }
                _ => continue,
            },
            None | Some(Source::Computed) => match (&slot.default, slot.choices.as_slice()) {
                (Some(given), _) | (None, [given]) if !slot.is_list => Expr::Literal(given.clone()),
                _ => question(&slot.label, &slot.description, &slot.choices.iter().collect::<Vec<_>>()),
            },
        };
        put(&mut args, &tokens(&slot.pointer).collect::<Vec<_>>(), &profile.tool.input(), value);
    }
    Written { args, for_each, title: None }
}

/// Moving `a.txt` into the folder `old` means moving it to `old/a.txt`.
fn destination(work: &Work<'_>, call: &Call, slot: &Slot, value: &Value) -> Option<Value> {
    let slots = work.index.profiles[call.tool].slots();
    let folder =
        value.as_str().filter(|_| slot.role == Some(Role::Target) && slot.slot_type == crate::index::SlotType::Path)?;
    let origin = slots
        .iter()
        .zip(&call.values)
        .find(|(other, _)| other.role == Some(Role::Source) && other.slot_type.is_path())?
        .1
        .as_ref()?;
    let Source::Literal(Value::String(origin)) = &origin.source else { return None };
    let (name, last) = (origin.rsplit('/').next()?, folder.rsplit('/').next()?);
    let renames =
        work.request.clauses.get(call.clause)?.verb.is_some_and(|verb| work.request.word(verb).starts_with("renam"));
    (last.is_empty() || (name.contains('.') && !last.contains('.') && !renames))
        .then(|| format!("{}/{name}", folder.trim_end_matches('/')).into())
}

fn put(target: &mut Expr, path: &[String], shape: &Shape<'_>, value: Expr) {
    let Some((token, rest)) = path.split_first() else { return *target = value };
    let inner = shape.child_or_any(token);
    let empty = || if inner.types.is_only(Types::ARRAY) { Expr::List(Vec::new()) } else { Expr::default() };
    match target {
        Expr::Object(fields) => put(fields.entry(token.clone()).or_insert_with(empty), rest, &inner, value),
        Expr::List(items) => {
            items.resize_with(1, Expr::default);
            put(&mut items[0], rest, &inner, value);
        }
        _ => {}
    }
}

/// Replaces what the checker refuses with a question. Only a default, which no one asked for, is dropped.
///
/// The planner's guesses are about wording; only the checker knows everything that a schema demands.
pub fn repair(draft: &mut Draft, catalog: &Catalog) {
    for _ in 0..8 {
        let Err(faults) = check(draft.clone(), catalog, &Policy::default()) else { return };
        for fault in faults.errors.iter().filter(|fault| matches!(fault.code, Code::InvalidArgs | Code::BadReference)) {
            let place: Vec<String> = tokens(&fault.path).collect();
            let step = place.get(1).and_then(|at| draft.steps.get_mut(at.parse::<usize>().ok()?));
            if let (Some(step), Some("args")) = (step, place.get(2).map(String::as_str)) {
                catalog
                    .get(&step.tool)
                    .cloned()
                    .into_iter()
                    .for_each(|tool| repair_argument(step, &tool.input(), place.get(3)));
            }
        }
    }
}

fn repair_argument(step: &mut Step, input: &Shape<'_>, name: Option<&String>) {
    let Expr::Object(fields) = &mut step.args else { return };
    let required = input.required();
    let ask = |name: &str| ask_for(name, &input.child_or_any(name));
    let missing = required.iter().find(|name| !fields.contains_key(**name));
    let is_unasked = |name: &String| {
        let default = input.child_or_any(name).keyword("default").cloned().map(Expr::Literal);
        !required.contains(&name.as_str())
            && (fields.get(name) == default.as_ref() || !input.field_names().contains(&name.as_str()))
    };
    match (
        name.cloned().or_else(|| missing.map(|name| (*name).to_owned())),
        fields.keys().rfind(|name| is_unasked(name)).cloned(),
    ) {
        (Some(name), _) if is_unasked(&name) => drop(fields.shift_remove(&name)),
        (Some(name), _) => drop(fields.insert(name.clone(), ask(&name))),
        (None, Some(unasked)) => drop(fields.shift_remove(&unasked)),
        (None, None) => step.args = Expr::Ask(format!("Which arguments for {}, as JSON?", step.tool)),
    }
}
