//! The one checker. Whatever proposed a draft, only this module can turn it into a [`Plan`].

mod arguments;
mod fixed;
mod graph;
mod inputs;
mod saved;
mod seen;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

pub use inputs::{Inputs, TIMES};
pub use saved::tools_reached;

use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, Diagnostics};
use crate::plan::{self, Draft, Expr, Step};
use crate::policy::{self, Policy, Verdict};
use crate::prepare;
use crate::run::StepSpec;
use crate::text::closest;
use crate::tool::Tool;

/// A plan that has passed the checker, with its steps in a runnable order and their implied edges written out.
///
/// It cannot be deserialised or built elsewhere, so holding one proves the check.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Plan {
    draft: Draft,
    #[serde(skip)]
    tools: BTreeMap<String, Arc<Tool>>,
    #[serde(skip)]
    warnings: Vec<Diagnostic>,
    /// The tools that a `confirm` rule is about.
    #[serde(skip)]
    confirmed: BTreeSet<String>,
}

impl Plan {
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn into_draft(self) -> Draft {
        self.draft
    }

    pub fn steps(&self) -> &[Step] {
        &self.draft.steps
    }

    /// The definitions that the plan was checked against.
    pub fn tools(&self) -> &BTreeMap<String, Arc<Tool>> {
        &self.tools
    }

    /// The tool of one of this plan's own steps.
    pub fn tool(&self, step: &Step) -> &Arc<Tool> {
        &self.tools[&step.tool]
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub fn with_id(mut self, id: String) -> Self {
        self.draft.id = id;
        self
    }

    /// What the run machine needs to know of each step.
    pub fn specs(&self) -> Vec<StepSpec> {
        let spec = |step: &Step| StepSpec {
            id: step.id.clone(),
            needs: step.needs.clone(),
            after: step.after.clone(),
            unless_failed: step.unless_failed.clone(),
            optional: step.optional,
            retries: step.retries,
            timeout_ms: step.timeout.map(|timeout| timeout.as_millis() as u64),
            repeatable: self.tool(step).is_repeatable(),
            stores_handle: self.tool(step).stores_handle,
            priority: step.priority,
            queue: self.tool(step).source.clone(),
            outside: self.tool(step).outside,
            may_ask: self.confirmed.contains(&step.tool) || prepare::may_ask(step, self.tool(step)),
        };
        self.steps().iter().map(spec).collect()
    }
}

/// Reads and checks a plan as it was written.
pub fn check_json(value: &Value, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    let (draft, faults) = plan::read(value);
    check_read(draft, faults, catalog, policy)
}

pub fn check(draft: Draft, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    check_json(&draft.to_json(), catalog, policy)
}

/// Goes on from what [`plan::read`] gave, for callers that let go of the JSON first.
pub fn check_read(draft: Draft, faults: Diagnostics, catalog: &Catalog, policy: &Policy) -> Result<Plan, Diagnostics> {
    saved::check_with_steps(draft, faults, &mut saved::Expansion::new(catalog, policy))
}

/// The main pass. It checks one level: a saved plan counts as a tool like any other, and is not expanded.
fn check_as_written(
    mut draft: Draft,
    mut faults: Diagnostics,
    catalog: &Catalog,
    policy: &Policy,
) -> Result<Plan, Diagnostics> {
    inputs::declare_times(&mut draft, catalog);
    inputs::check_schemas(&draft, &mut faults);
    fixed::fill_in(&mut draft, catalog, &mut faults);
    let graph = graph::Graph::build(&draft.steps, &mut faults);
    let order = graph.order(&draft.steps, &mut faults);
    let mut tools = BTreeMap::new();
    for (at, step) in draft.steps.iter().enumerate() {
        let path = format!("/steps/{at}");
        let tool = find_tool(step, &path, catalog, &mut faults);
        values::check(&draft, step, tool.map(Arc::as_ref), &path, &graph, catalog, &mut faults);
        if let Some(tool) = tool {
            let known = arguments::check(step, tool, &path, &mut faults);
            check_safety(step, &known, &path, policy, &mut faults);
            if tool.outside && step.for_each.is_some() {
                let message = format!("`{}` cannot be done for each element", tool.name);
                faults.error(Code::BadValue, &format!("{path}/for_each"), message, "give the whole list to one step");
            }
            tools.entry(tool.name.clone()).or_insert_with(|| tool.clone());
        }
    }
    if !faults.errors.is_empty() {
        faults.errors.sort_by_key(|error| step_position(&error.path));
        return Err(faults);
    }
    let edges = graph.into_edges();
    let ids: Vec<String> = draft.steps.iter().map(|step| step.id.clone()).collect();
    let named = |steps: &[usize]| steps.iter().map(|at| ids[*at].clone()).collect();
    let mut ordered = Vec::with_capacity(order.len());
    for at in order {
        let step = std::mem::take(&mut draft.steps[at]);
        ordered.push(Step { needs: named(&edges[at].needs), after: named(&edges[at].after), ..step });
    }
    draft.steps = ordered;
    let confirmed = tools.values().filter(|tool| policy.may_confirm(tool)).map(|tool| tool.name.clone()).collect();
    Ok(Plan { draft, tools, warnings: faults.warnings, confirmed })
}

fn step_position(path: &str) -> Option<usize> {
    path.strip_prefix("/steps/")?.split('/').next()?.parse().ok()
}

fn find_tool<'a>(step: &Step, path: &str, catalog: &'a Catalog, faults: &mut Diagnostics) -> Option<&'a Arc<Tool>> {
    let name = step.tool.as_str();
    let broken = match catalog.get(name) {
        Some(tool) => match tool.validator() {
            Ok(_) => return Some(tool),
            Err(cause) => Some(format!("its schema is invalid: {cause}")),
        },
        None if name.is_empty() => return None,
        None => catalog.why_set_aside(name).map(str::to_owned),
    };
    let path = format!("{path}/tool");
    if let Some(reason) = broken {
        let message = format!("the tool `{name}` cannot be used: {reason}");
        faults.error(Code::BrokenTool, &path, message, "mend the tool's definition, or use another tool");
        return None;
    }
    let help = match faults.wants_suggestions().then(|| closest(name, catalog.names())).flatten() {
        Some(near) => format!("the closest name is `{near}`"),
        None => "`planwright tools QUERY` searches the catalog, and `--tools` adds to it".to_owned(),
    };
    faults.error(Code::UnknownTool, &path, format!("the catalog has no tool `{name}`"), help);
    None
}

/// The policy is asked again with the real values when the step runs; this catches what is plain already.
fn check_safety(step: &Step, known_args: &Value, path: &str, policy: &Policy, faults: &mut Diagnostics) {
    if let Verdict::Deny(reason) = policy.judge(&step.tool, known_args) {
        faults.error(
            Code::Denied,
            path,
            format!("the policy denies this step: {reason}"),
            "drop the step, or change `[policy]` in the settings",
        );
    }
    if step.tool != policy::SHELL_TOOL {
        return;
    }
    let list_is_output = step.for_each.as_ref().is_some_and(|list| list.any(&|value| matches!(value, Expr::From(_))));
    let is_foreign = |value: &Expr| {
        matches!(value, Expr::From(_) | Expr::Input(_)) || (list_is_output && matches!(value, Expr::Item(_)))
    };
    let is_shell = |word: &Value| {
        word.as_str().and_then(|path| path.rsplit('/').next()).is_some_and(|name| policy::SHELLS.contains(&name))
    };
    let words = known_args["argv"].as_array().map_or(&[][..], Vec::as_slice);
    let script = match (step.args.field("argv"), words) {
        (Some(Expr::List(argv)), [program, option, ..])
            if is_shell(program)
                && option.as_str().is_some_and(|word| word.starts_with('-') && word.ends_with('c')) =>
        {
            argv.get(2).map(|script| ("/argv/2", script))
        }
        _ if is_shell(&known_args["exec"]) || matches!(words, [program] if is_shell(program)) => {
            step.args.field("stdin").map(|script| ("/stdin", script))
        }
        _ if !known_args.is_object() => Some(("", &step.args)),
        _ => step.args.field("exec").map(|script| ("/exec", script)),
    };
    if let Some((place, _)) = script.filter(|(_, script)| script.any(&is_foreign)) {
        let message = "a value from outside the plan reaches a shell, which would run it as code";
        faults.warning(
            Code::ShellInjection,
            &format!("{path}/args{place}"),
            message,
            "give it to the program itself, through `argv` or `stdin`",
        );
    }
}
