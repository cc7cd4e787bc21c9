//! A plan's values, as a person reads them. The text is not yet safe for any one medium.

use std::collections::HashSet;

use planwright_core::plan::{Expr, Step, duration};
use serde_json::Value;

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
            format!("from {}{}{run}{default}", reference.step, reference.path)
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

/// What else decides when and how the step runs. Edges that its values already show are left out.
pub fn conditions(step: &Step) -> Vec<String> {
    let shown: HashSet<&String> =
        step.references().into_iter().filter(|(_, from)| from.run.is_none()).map(|(_, from)| &from.step).collect();
    let unseen = |ids: &[String]| ids.iter().filter(|id| !shown.contains(id)).cloned().collect::<Vec<_>>().join(", ");
    let (needs, after) = (unseen(&step.needs), unseen(&step.after));
    let all = [
        step.for_each.as_ref().map(|list| format!("for each {}", describe(list))),
        step.when.as_ref().map(|_| format!("when {}", joined(step.conditions(), " and "))),
        (!needs.is_empty()).then(|| format!("needs {needs}")),
        (!after.is_empty()).then(|| format!("after {after}")),
        step.optional.then(|| "optional".to_owned()),
        (step.retries > 0).then(|| format!("retries {}", step.retries)),
        step.timeout.map(|timeout| format!("timeout {}", duration::format(timeout))),
        (step.priority != 0).then(|| format!("priority {}", step.priority)),
    ];
    all.into_iter().flatten().collect()
}
