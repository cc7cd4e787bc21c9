//! The main pass, over a draft as it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::checked::Plan;
use super::{arguments, fixed, graph, inputs, values};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostics};
use crate::plan::{Draft, Expr, Step};
use crate::policy::{self, Policy, Verdict};
use crate::text::closest;
use crate::tool::Tool;

/// Checks one level: a saved plan counts as a tool like any other, and is not expanded.
pub(super) fn check_as_written(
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

pub(super) fn step_position(path: &str) -> Option<usize> {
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
