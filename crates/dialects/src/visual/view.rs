//! A Plan envelope.

use console::style;
use planwright_app::describe;
use planwright_frontend::view::{safe, table};

use super::envelope::{Envelope, Subgoal};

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
