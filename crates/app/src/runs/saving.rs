//! Turns a finished run into a plan to keep, whose literal values may become inputs.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use planwright_core::check::TIMES;
use planwright_core::look;
use planwright_core::plan::{Draft, Expr, Step};
use planwright_core::policy::SHELL_TOOL;
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::schema::Shape;
use planwright_core::text::first_sentence;
use planwright_core::tool::{Effect, Tool};
use planwright_engine::store::RunSummary;
use planwright_planner::model::without_looks;
use planwright_tools::sources::{BUILTIN, builtin};
use planwright_tools::system;
use serde_json::{Value, json};

use super::RunReport;
use super::redating::redate;
use crate::{Error, Kind, Workspace};

const KEPT_KEYWORDS: [&str; 8] =
    ["enum", "minimum", "maximum", "minLength", "maxLength", "pattern", "format", "description"];
const LONGEST_VALUE: usize = 200;

/// A literal value that could be an input.
pub struct Offer {
    pub name: String,
    pub value: Value,
    schema: Value,
    /// Each step and argument that has it.
    places: Vec<(String, String)>,
}

fn schema_of(value: &Value, shape: &Shape<'_>) -> Value {
    let kind = match value {
        Value::String(_) => "string",
        Value::Bool(_) => "boolean",
        _ if shape.keyword("type").is_some_and(|kind| kind == "integer") => "integer",
        _ => "number",
    };
    let mut schema: Value = [("type", json!(kind))]
        .into_iter()
        .chain(KEPT_KEYWORDS.into_iter().filter_map(|name| Some((name, shape.keyword(name)?.clone()))))
        .collect();
    schema
        .get_mut("description")
        .into_iter()
        .for_each(|text| *text = first_sentence(text.as_str().unwrap_or_default()).into());
    schema["default"] = value.clone();
    schema
}

/// The arguments of such a tool join the steps to each other, and are nothing that a run would choose.
fn only_reshapes(tool: &Tool) -> bool {
    // A stored definition does not say whether it is glue.
    let is_glue = || builtin::tools().iter().any(|own| own.glue && own.name == tool.name);
    tool.is_jq() || (tool.binding == BUILTIN && is_glue()) || tool.name == look::TOOL
}

/// The run's plan with its answers, as another run on another day can use it.
pub fn plan_to_repeat(report: &RunReport) -> Draft {
    let mut draft = report.draft.clone();
    // What a look has settled is in the steps that follow it.
    let only_reads = |step: &Step| report.tools.get(&step.tool).is_some_and(|tool| tool.effect() == Effect::Reads);
    let has_looked = |step: &&Step| step.tool == look::TOOL;
    let last_look =
        draft.steps.iter().rfind(has_looked).and_then(|look| report.steps.iter().find(|step| step.id == look.id));
    if last_look.is_some_and(|look| look.result.status == StepStatus::Succeeded) {
        draft.steps = without_looks(draft.steps, only_reads);
    }
    // They name the elements of this run's list.
    draft.steps.iter_mut().filter(|step| step.for_each.is_some()).for_each(|step| step.corrections.clear());
    // The dates of a plan's file are its author's own.
    if report.line.plan_name.is_none() && !draft.request.is_empty() {
        let given = report.inputs.get(TIMES[0]).and_then(|now| now.as_str()?.parse::<Timestamp>().ok());
        let stored = || Timestamp::from_millisecond(report.line.created_at.cast_signed()).unwrap_or_default();
        let made = given.or(system::given_time().ok().flatten()).unwrap_or_else(stored);
        redate(&mut draft, &made.to_zoned_datetime(TimeZone::system()));
    }
    draft
}

/// That plan with its inputs as they were, and the values that could be inputs.
pub fn plan_to_save(workspace: &Workspace, run: &RunSummary) -> Result<(Draft, Vec<Offer>), Error> {
    if !matches!(run.status, RunStatus::Succeeded | RunStatus::Failed) {
        return Err(Error::new(
            Kind::Conflict,
            format!("only a finished run can be saved, and the status of `{}` is {}", run.id, run.status),
        ));
    }
    let report = workspace.reports.report_with(run, |_| false)?;
    let (mut draft, mut offers) = (plan_to_repeat(&report), Vec::<Offer>::new());
    (draft.id, draft.planner) = Default::default();
    for (name, schema) in
        draft.inputs.iter_mut().filter(|(name, schema)| !TIMES.contains(&name.as_str()) && schema.is_object())
    {
        report.inputs.get(name).into_iter().for_each(|value| schema["default"] = value.clone());
    }
    for step in &draft.steps {
        let (Expr::Object(args), Some(tool)) = (&step.args, report.tools.get(&step.tool)) else { continue };
        if only_reshapes(tool) {
            continue;
        }
        for (name, value) in args
            .iter()
            .filter_map(|(name, value)| if let Expr::Literal(value) = value { Some((name, value)) } else { None })
        {
            // Whoever gives an input must not get to choose the command.
            let is_code = ["exec", "command", "cmd", "script", "code", "sql"].contains(&name.as_str())
                || (step.tool == SHELL_TOOL && name == "stdin");
            // How a built-in tool goes about its work is the plan's business, and a fixed value is the settings'.
            let is_mode = tool.binding == BUILTIN
                && (value.is_boolean() || !tool.input().child_or_any(name).choices().is_empty());
            if is_code
                || is_mode
                || tool.fixed_args.contains_key(name)
                || value.is_null()
                || value.is_array()
                || value.is_object()
                || value.to_string().len() > LONGEST_VALUE
            {
                continue;
            }
            let place = (step.id.clone(), name.clone());
            if let Some(same) =
                offers.iter_mut().find(|offer| offer.value == *value && value.is_string() && offer.places[0].1 == *name)
            {
                same.places.push(place);
                continue;
            }
            let is_taken = draft.inputs.contains_key(name) || offers.iter().any(|offer| offer.name == *name);
            let own = if is_taken { format!("{}_{name}", step.id) } else { name.clone() };
            offers.push(Offer {
                name: own,
                value: value.clone(),
                schema: schema_of(value, &tool.input().child_or_any(name)),
                places: vec![place],
            });
        }
    }
    Ok((draft, offers))
}

/// The plan with the offers taken, and without what it need not say.
pub fn with_inputs(mut draft: Draft, offers: Vec<Offer>) -> Value {
    for Offer { name, schema, places, .. } in offers {
        for step in &mut draft.steps {
            let Expr::Object(args) = &mut step.args else { continue };
            places
                .iter()
                .filter(|(id, _)| *id == step.id)
                .for_each(|(_, argument)| args[argument] = Expr::Input(name.clone()));
        }
        draft.inputs.insert(name, schema);
    }
    for step in &mut draft.steps {
        let implied: Vec<String> = Step::references(step)
            .into_iter()
            .filter(|(_, from)| from.run.is_none() && from.default.is_none())
            .map(|(_, from)| from.step.clone())
            .collect();
        step.needs.retain(|id| !implied.contains(id));
    }
    let mut plan = draft.to_json();
    let tidy = |holder: &mut Value| {
        holder
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, value| name == "for_each" || *value != json!([])))
    };
    plan["steps"].as_array_mut().into_iter().flatten().for_each(tidy);
    tidy(&mut plan);
    plan
}

/// The sources that the run was given, if they are not only the built-in tools.
pub fn sources_of(workspace: &Workspace, run: &RunSummary) -> Result<Vec<String>, Error> {
    let named: Vec<String> =
        workspace.host.store()?.setup(run.key)?.tools.into_iter().map(|location| location.from).collect();
    Ok(if named == [BUILTIN] { Vec::new() } else { named })
}
