//! A Plan envelope, and the templates as a server takes them.

use console::style;
use planwright_app::describe;
use planwright_frontend::view::{safe, table};

use super::envelope::{Envelope, Subgoal};
use super::readiness::Checked;

pub fn envelope(plan: &Envelope) -> String {
    let row = |goal: &Subgoal| {
        let inputs: Vec<String> =
            goal.inputs.iter().map(|(name, given)| format!("{name}: {}", describe::data(given))).collect();
        let name = safe::line(goal.capability.as_ref().unwrap_or(&goal.kind));
        vec![
            format!("  {}", style(&goal.id).dim()),
            style(name).bold().to_string(),
            safe::line(&inputs.join("  ")).into_owned(),
        ]
    };
    let fallback =
        plan.fallback.iter().map(|reason| format!("  {} {}\n", style("fallback:").yellow().bold(), safe::line(reason)));
    table(&plan.subgoals.iter().map(row).collect::<Vec<_>>()) + &fallback.collect::<String>()
}

pub fn checked(all: &[Checked]) -> String {
    let row = |one: &Checked| {
        let (status, cause) = match &one.missing {
            _ if !one.faults.is_empty() => (style("invalid").red().bold(), one.faults.join("; ")),
            Some(missing) => (style("valid").yellow(), missing.clone()),
            None => (style("ready").green(), String::new()),
        };
        vec![status.to_string(), safe::line(&one.template).into_owned(), safe::line(&cause).into_owned()]
    };
    table(&all.iter().map(row).collect::<Vec<_>>())
}
