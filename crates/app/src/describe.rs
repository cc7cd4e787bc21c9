//! Plans and tools, as every front end shows them. The text is not yet safe for any one medium.

use std::collections::HashSet;

use planwright_core::plan::{Draft, Expr, Provenance, Step, duration};
use planwright_core::tool::Tool;
use planwright_core::{jq, look};
use planwright_engine::store::Remembered;
use planwright_models::chat::Usage;
use planwright_planner::memory::{Lesson, TAUGHT};
use planwright_tools::sources::model;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Presentation;

/// Longer values are cut, and the cut is said.
const LONGEST: usize = 2000;

pub fn data(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => {
            format!("{}… ({} more characters; --json shows all)", &text[..end], text[end..].chars().count())
        }
        None => text,
    }
}

fn joined(values: &[Expr], separator: &str) -> String {
    values.iter().map(describe).collect::<Vec<_>>().join(separator)
}

pub fn describe(value: &Expr) -> String {
    match value {
        Expr::Literal(literal) => data(literal),
        Expr::List(items) => format!("[{}]", joined(items, ", ")),
        Expr::Object(_) => format!("{{{}}}", arguments(value).join(", ")),
        Expr::Text(parts) => joined(parts, " + "),
        Expr::Test(left, op, right) => format!("({} {} {})", describe(left), op.as_str(), describe(right)),
        Expr::Item(path) => format!("each{path}"),
        Expr::Ask(question) => format!("to ask ({question})"),
        Expr::Input(name) => format!("input {name}"),
        Expr::From(reference) => {
            let run = reference.run.as_ref().map(|run| format!(" of {run}")).unwrap_or_default();
            let default =
                reference.default.as_ref().map(|default| format!(" or else {}", describe(default))).unwrap_or_default();
            let each = match (reference.each, reference.partial) {
                (true, _) => " for the same element",
                (_, true) => " where it succeeded",
                _ => "",
            };
            format!("from {}{}{run}{each}{default}", reference.step, reference.path)
        }
    }
}

/// `name: value` for each argument.
pub fn arguments(args: &Expr) -> Vec<String> {
    match args {
        Expr::Object(fields) => fields.iter().map(|(name, value)| format!("{name}: {}", describe(value))).collect(),
        whole => vec![describe(whole)],
    }
}

/// A call's real arguments, on one line.
pub fn given(args: &Value) -> String {
    match args.as_object() {
        Some(fields) if fields.is_empty() => "no arguments".to_owned(),
        Some(fields) => {
            fields.iter().map(|(name, value)| format!("{name}: {}", data(value))).collect::<Vec<_>>().join("  ")
        }
        None => data(args),
    }
}

/// A `jq` step's title, and then its filter as it was written and its other arguments. `None` for other steps.
pub fn computation(step: &Step, tool: &Tool) -> Option<(String, Vec<String>)> {
    let filter = jq::literal_filter(&step.args).filter(|_| tool.is_jq() && !step.title.is_empty())?;
    let Expr::Object(fields) = &step.args else { return None };
    let others = fields.iter().filter(|(name, _)| *name != "filter");
    let others: Vec<String> = others.map(|(name, value)| format!("{name}: {}", describe(value))).collect();
    let lines = filter.lines().map(str::to_owned).chain((!others.is_empty()).then(|| others.join("  ")));
    Some((step.title.clone(), lines.collect()))
}

/// What a step is given, a line for each part.
pub fn details(step: &Step, tool: &Tool) -> Vec<String> {
    computation(step, tool).map_or_else(|| arguments(&step.args), |(title, lines)| [vec![title], lines].concat())
}

/// What else decides when and how the step runs. Edges that its values already show are left out.
pub fn conditions(step: &Step) -> Vec<String> {
    let shown: HashSet<&String> =
        step.references().into_iter().filter(|(_, from)| from.run.is_none()).map(|(_, from)| &from.step).collect();
    let unseen = |ids: &[String]| ids.iter().filter(|id| !shown.contains(id)).cloned().collect::<Vec<_>>().join(", ");
    let (needs, after) = (unseen(&step.needs), unseen(&step.after));
    let corrected = step.corrections.iter().flat_map(|(call, values)| {
        values
            .iter()
            .map(move |(place, value)| format!("call {call} has {}: {}", place.trim_start_matches('/'), data(value)))
    });
    let all = [
        step.for_each.as_ref().map(|list| format!("for each {}", describe(list))),
        step.when.as_ref().map(|_| format!("when {}", joined(step.conditions(), " and "))),
        (!needs.is_empty()).then(|| format!("needs {needs}")),
        (!after.is_empty()).then(|| format!("after {after}")),
        step.confirm.as_ref().map(|reason| format!("asks first: {reason}")),
        step.optional.then(|| "optional".to_owned()),
        (step.retries > 0).then(|| format!("retries {}", step.retries)),
        step.timeout.map(|timeout| format!("timeout {}", duration::format(timeout))),
        (step.priority != 0).then(|| format!("priority {}", step.priority)),
    ];
    all.into_iter().flatten().chain(corrected).collect()
}

/// The commands that the plan's steps will run, where they are in no step's arguments.
pub fn commands<'a>(
    draft: &Draft,
    presentation: impl Fn(&str) -> Presentation,
    tool_of: impl Fn(&Step) -> Option<&'a Tool>,
) -> Option<String> {
    let step = draft.steps.iter().find(|step| presentation(&step.tool).shows_binding)?;
    Some(tool_of(step)?.binding.clone())
}

/// What each step that calls on a language model sends it.
pub fn sendings<'a>(draft: &Draft, tool_of: impl Fn(&Step) -> Option<&'a Tool>) -> Vec<String> {
    let last_look = draft.steps.iter().rfind(|step| step.tool == look::TOOL);
    let sending = |step: &Step| {
        let id = &step.id;
        let shapes =
            |model: &str| format!("shows {model} the names and types of the fields that were read, and no value");
        if last_look.is_some_and(|look| look.id == *id) {
            let always = look::argument(step, look::MODEL).map(|model| format!("{id} {}", shapes(model)));
            return always.or(look::argument(step, look::FALLBACK)
                .map(|model| format!("only if it cannot do without, {id} {}", shapes(model))));
        }
        let tool = tool_of(step).filter(|tool| tool.source == model::SOURCE)?;
        let mut sent: Vec<&str> = step.references().into_iter().map(|(_, from)| from.step.as_str()).collect();
        sent.extend(step.needs.iter().chain(&step.after).filter(|_| tool.name == model::REPLAN).map(String::as_str));
        let sent: indexmap::IndexSet<&str> = sent.into_iter().collect();
        let what = if sent.is_empty() {
            "its text".to_owned()
        } else {
            format!("the output of {}", Vec::from_iter(sent).join(", "))
        };
        Some(format!("{id} sends {what} to {}", tool.binding))
    };
    draft.steps.iter().filter_map(sending).collect()
}

/// Who made the plan and what that cost, where a language model did or could have.
pub fn maker(planner: &Provenance) -> Option<String> {
    let detail = |name: &str| planner.details.get(name).unwrap_or(&Value::Null);
    if let Some(model) = detail("unasked").as_str() {
        let maker = if planner.details.contains_key(TAUGHT) { "a taught plan" } else { "the built-in planner" };
        return Some(format!("by {maker}: no call of {model}"));
    }
    let (model, usage) = (detail("model").as_str()?, Usage::deserialize(detail("usage")).ok()?);
    let unseen = detail("context")["left_out"]
        .as_u64()
        .filter(|count| *count > 0)
        .map(|count| format!("; {count} tools not shown"));
    let cause = detail("asked_because").as_str().map(|cause| format!("; asked because {cause}"));
    let is_helper = planner.kind == "builtin" || detail("wiring") == "builtin";
    let model = if is_helper { format!("the built-in planner, which asked {model}") } else { model.to_owned() };
    Some(format!("by {model}: {usage}{}{}", unseen.unwrap_or_default(), cause.unwrap_or_default()))
}

/// A planner's own notes, and the values that a model wrote without support in the request and that are still there.
pub fn warnings(draft: &Draft) -> Vec<String> {
    let flags = draft.planner.as_ref().and_then(|planner| planner.details.get("unsupported")?.as_array());
    let warning = |flag: &Value| {
        let (step, argument) = (draft.step(flag["step"].as_str()?)?, flag["argument"].as_str()?);
        let still_holds = json!(step.args).pointer(&format!("/{argument}")) == Some(&flag["value"]);
        still_holds.then(|| format!("`{argument}` of {} is the model's own, and not from the request", step.id))
    };
    let notes = draft.planner.as_ref().and_then(|planner| planner.details.get("notes")?.as_array());
    notes.into_iter().flatten().map(typed).chain(flags.into_iter().flatten().filter_map(warning)).collect()
}

/// A tool as `tools --json` lists it.
pub fn tool(tool: &Tool) -> Value {
    let mut described = json!({
        "name": tool.name,
        "description": tool.description,
        "source": tool.source,
        "effect": tool.effect(),
        "effectDeclared": tool.declared_effect.is_some(),
        "repeatable": tool.is_repeatable(),
        "inputSchema": tool.input_schema,
    });
    tool.output_schema.iter().for_each(|schema| described["outputSchema"] = schema.clone());
    tool.seen_output.iter().for_each(|shape| described["seenOutput"] = shape.clone());
    described
}

/// A remembered plan as `memory list --json` lists it.
pub fn lesson(remembered: &Remembered<Lesson>) -> Value {
    let mut entry = remembered.entry.to_json();
    entry["id"] = remembered.key.into();
    entry
}

/// What a person would type for a value.
pub fn typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
