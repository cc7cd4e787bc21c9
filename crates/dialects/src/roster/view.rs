//! A team of specialists.

use console::style;
use planwright_frontend::view::{safe, table};

use super::{Agent, Guard, Team};

pub fn team(team: &Team) -> String {
    let row = |agent: &Agent| {
        let after = (!agent.after.is_empty()).then(|| format!("after {}", agent.after.join(", ")));
        let gate =
            agent.work.iter().find_map(|at| team.subtasks[*at].gate()).map(|reason| format!("asks first: {reason}"));
        let test = agent.work.iter().find_map(|at| match &team.subtasks[*at].guard {
            Some(Guard::Tested { said, .. }) => Some(format!("tests first: {said}")),
            _ => None,
        });
        let notes = after.into_iter().chain(test).chain(gate).collect::<Vec<_>>().join("; ");
        let [role, skills, words, notes] =
            [agent.role.clone(), team.skills(agent).join(", "), team.describe(agent), notes]
                .map(|text| safe::line(&text).into_owned());
        vec![
            format!("  {}", style(&agent.id).dim()),
            style(role).bold().to_string(),
            skills,
            words,
            style(notes).cyan().to_string(),
        ]
    };
    let dropped =
        team.dropped.iter().map(|asked| format!("  {} {}\n", style("dropped:").red().bold(), safe::line(asked)));
    let fallback =
        team.fallback.iter().map(|reason| format!("  {} {}\n", style("fallback:").yellow().bold(), safe::line(reason)));
    table(&team.agents.iter().map(row).collect::<Vec<_>>()) + &dropped.chain(fallback).collect::<String>()
}
