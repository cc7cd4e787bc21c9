//! A feature's tasks, its conventions, and a claim.

use console::style;
use planwright_frontend::view::safe;

use super::claims::TaskView;
use super::planning::FeaturePlan;
use super::store::Convention;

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
    plan.warnings()
        .iter()
        .for_each(|warning| text += &format!("{} {}\n", style("check:").yellow().bold(), safe::line(warning)));
    text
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
