//! A feature's tasks, how they stand, its conventions, and a claim.

use console::style;
use planwright_app::{Activity, describe};
use planwright_core::text::clip;
use planwright_frontend::view::{safe, table};
use serde::Deserialize;

use super::claims::TaskView;
use super::planning::FeaturePlan;
use super::runs::{Board, TaskState};
use super::store::Convention;
use super::tools::Cost;

pub fn feature(plan: &FeaturePlan) -> String {
    let mut text = format!("{}\n", style(safe::line(&plan.feature.plan_title)).bold());
    if let Some(reason) = &plan.planner.fallback {
        text += &format!(
            "{} a fixed skeleton, for which nothing has looked at the project: {}\n",
            style("fallback:").yellow().bold(),
            safe::line(reason)
        );
    }
    for (task, number) in plan.feature.tasks.iter().zip(1..) {
        let after =
            if task.depends_on.is_empty() { String::new() } else { format!("; after {}", task.depends_on.join(", ")) };
        let reads = if super::only_reads(&task.prompt) { ", only reads" } else { "" };
        let facts = format!("{} priority, {}{reads}{after}", task.priority, task.estimated_complexity);
        text += &format!(
            "\n  {}  {}  {}\n",
            style(format!("t{number}")).dim(),
            style(safe::line(&task.title)).bold(),
            style(safe::line(&facts)).cyan()
        );
        text += &format!("      {}\n", safe::indented(&task.prompt, "      "));
        task.verification
            .self_verify
            .visual_instructions
            .iter()
            .for_each(|visual| text += &format!("      {} {}\n", style("in a browser:").dim(), safe::line(visual)));
    }
    text += &format!("\nDone when: {}\n", safe::indented(&plan.feature.ac, "  "));
    if let Some(agent) = plan.planner.details.get("agent").and_then(|agent| agent.as_str()) {
        let cost = plan.planner.details.get("cost").and_then(|cost| Cost::deserialize(cost).ok()?.in_words());
        let cost = cost.map(|cost| format!(", for {cost}")).unwrap_or_default();
        text += &format!("{}\n", style(format!("Planned by {}{cost}.", safe::line(agent))).dim());
    }
    text.extend(
        describe::maker(&plan.planner)
            .map(|maker| format!("{}\n", style(format!("Planned {}.", safe::line(&maker))).dim())),
    );
    text + &cautions(&plan.warnings())
}

pub fn cautions(all: &[String]) -> String {
    all.iter().map(|line| format!("{} {}\n", style("check:").yellow().bold(), safe::line(line))).collect()
}

pub fn board(board: &Board) -> String {
    let Board { line, branch, tasks, cost } = board;
    let row = |task: &TaskState| {
        let Activity { spent, latest } = task.work.activity();
        let words = task.question.as_ref().or(task.reason.as_ref()).unwrap_or(&latest);
        vec![
            format!("  {}", style(safe::line(&task.task)).dim()),
            style(safe::line(&clip(&task.title, 50))).bold().to_string(),
            task.status.to_string(),
            style(spent).dim().to_string(),
            safe::line(&clip(&words.split_whitespace().collect::<Vec<_>>().join(" "), 120)).into_owned(),
        ]
    };
    let mut text = format!("{}\n{}", safe::line(&line.title), table(&tasks.iter().map(row).collect::<Vec<_>>()));
    for task in tasks {
        let place = task.work.worktree.iter().map(|place| format!("Its worktree is {place}"));
        let notes = place.chain(task.work.kept.iter().cloned());
        notes.for_each(|note| text += &format!("{}: {}\n", safe::line(&task.task), safe::line(&note)));
    }
    let status = if line.interrupted { "interrupted".to_owned() } else { line.status.to_string() };
    let branch = branch.as_ref().map(|branch| format!(" Its branch is {branch}.")).unwrap_or_default();
    let cost = cost.in_words().map(|cost| format!(" The agents have reported {cost}.")).unwrap_or_default();
    text + &format!("\nThe status of {} is {status}.{branch}{cost}\n", line.run)
}

pub fn conventions(all: &[Convention]) -> String {
    let line = |one: &Convention| {
        format!(
            "{}  {}\n          {}\n",
            style(&one.id).dim(),
            safe::line(&one.text),
            style(safe::line(&one.source)).dim()
        )
    };
    all.iter().map(line).collect()
}

pub fn task(task: Option<&TaskView>) -> String {
    let Some(TaskView { run, task, title, prompt, lease }) = task else {
        return "No task is ready and free.\n".to_owned();
    };
    let next = match lease {
        None => format!("  planwright code claim {} --run {run}", safe::word(task)),
        Some(lease) => format!(
            "Work in {}\nThen, before {}: planwright code done {}",
            safe::line(&lease.worktree),
            lease.expires_at,
            lease.claim
        ),
    };
    format!(
        "{run} {}  {}\n\n{}\n\n{next}\n",
        safe::line(task),
        style(safe::line(title)).bold(),
        safe::lines(prompt.trim_end())
    )
}
