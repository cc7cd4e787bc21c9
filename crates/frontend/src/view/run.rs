//! A run: how each step fared, its answer, and what it asks a person to approve.

use std::collections::HashMap;

use console::style;
use planwright_app::approvals::Confirmation;
use planwright_app::runs::{Outcome, Request, RunLine, RunReport, StepReport};
use planwright_app::{Presentation, describe};
use planwright_core::approval::{Previewed, RetriedStep};
use planwright_core::plan::{Draft, Step};
use planwright_core::retry::Fate;
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::text::{clip, count, elapsed};
use serde_json::Value;

use super::{answer, calls, column_width, next, pad, plan, safe, stakes, table};

const TITLE_CHARS: usize = 40;

pub struct Columns {
    id: usize,
    tool: usize,
    /// The titles of tasks, which stand in the place of their tool.
    titles: HashMap<String, String>,
}

impl Columns {
    pub fn of(draft: &Draft, presentation: impl Fn(&str) -> Presentation) -> Self {
        let steps = || draft.steps.iter();
        let tasks = steps().filter(|step| !step.title.is_empty() && presentation(&step.tool).is_task);
        let titles: HashMap<_, _> =
            tasks.map(|step| (step.id.clone(), clip(&step.title, TITLE_CHARS).into_owned())).collect();
        Self {
            id: column_width(steps().map(|step| step.id.as_str())),
            tool: column_width(steps().map(|step| titles.get(&step.id).unwrap_or(&step.tool).as_str())),
            titles,
        }
    }

    pub fn name(&self, id: &str, tool: &str) -> String {
        let tool = self.titles.get(id).map_or(tool, String::as_str);
        format!("{}  {}", style(pad(&safe::line(id), self.id)).dim(), pad(&safe::line(tool), self.tool))
    }

    pub fn line(&self, id: &str, tool: &str, outcome: &Outcome) -> String {
        let status = match outcome.status {
            StepStatus::Succeeded => style("succeeded").green(),
            StepStatus::Failed => style("failed").red().bold(),
            StepStatus::InDoubt => style("in doubt").yellow().bold(),
            StepStatus::Waiting => style("waiting").yellow(),
            other => style(other.as_str()).dim(),
        };
        let mut text = format!("  {}  {status}", self.name(id, tool));
        if let Some(spent) = &outcome.spent {
            text += &style(format!(" ({spent})")).dim().to_string();
        } else if let Some(took) = outcome.duration_ms {
            let attempts = if outcome.attempts > 1 { format!(", attempt {}", outcome.attempts) } else { String::new() };
            text += &style(format!(" ({}{attempts})", elapsed(took))).dim().to_string();
        }
        if let Some(why) = outcome.error.as_ref().or(outcome.reason.as_ref()) {
            text += &format!(": {}", safe::indented(why, "      | "));
        }
        text + "\n"
    }
}

fn status(line: &RunLine) -> String {
    match line.status {
        _ if line.interrupted => style("interrupted").yellow(),
        RunStatus::Succeeded => style("succeeded").green(),
        RunStatus::Failed => style("failed").red(),
        RunStatus::AwaitingApproval => style("awaiting approval").yellow(),
        RunStatus::Waiting => style("waiting").yellow(),
        other => style(other.as_str()),
    }
    .to_string()
}

pub fn list(runs: &[RunLine]) -> String {
    let row = |run: &RunLine| {
        let started = jiff::Timestamp::from_millisecond(run.created_at.cast_signed())
            .unwrap_or_default()
            .to_zoned_datetime(jiff::tz::TimeZone::system());
        vec![
            run.run.clone(),
            status(run),
            style(started.strftime("%Y-%m-%d %H:%M")).dim().to_string(),
            safe::line(&clip(&run.title, 70)).into_owned(),
        ]
    };
    if runs.is_empty() { "No runs.\n".to_owned() } else { table(&runs.iter().map(row).collect::<Vec<_>>()) }
}

/// The plan of a run that awaits approval, with what has changed since an earlier one.
pub fn plan_to_approve(report: &RunReport, width: usize) -> String {
    let describe = |request: &Request| match request {
        Request::Plan { inputs, changes, revision, preview, retry, stakes, .. } => {
            let changes: String = changes
                .iter()
                .map(|change| format!("  {} {}\n", style("changed:").red().bold(), safe::line(change)))
                .collect();
            let tool_of = |step: &Step| report.tools.get(&step.tool);
            let presentation = |tool: &str| report.presentation(tool);
            let changes = stakes::of_steps(stakes) + &changes;
            match revision {
                _ if let Some(steps) = retry => {
                    let running = steps.iter().filter(|again| again.fate != Fate::Outdated);
                    let running =
                        plan::only(&report.draft, &running.map(|again| again.step.clone()).collect::<Vec<_>>());
                    let table = plan::table(&running, tool_of, presentation, inputs, width);
                    format!("{}A retry runs:\n{table}{}{changes}", again(steps, true), again(steps, false))
                }
                Some(revision) => format!(
                    "Revision {} adds:\n{}{changes}",
                    revision.number,
                    plan::table(&plan::only(&report.draft, &revision.added), tool_of, presentation, inputs, width)
                ),
                None if !preview.is_empty() => previewed(report, preview) + &changes,
                None => plan::table(&report.draft, tool_of, presentation, inputs, width) + &changes,
            }
        }
        Request::Step { .. } => String::new(),
    };
    report.approvals.iter().map(describe).collect()
}

/// What a retry says of the steps that repeat an effect, or of the others.
fn again(steps: &[RetriedStep], repeats: bool) -> String {
    let lead = if repeats { format!("{} ", style("Repeats:").red().bold()) } else { "  ".to_owned() };
    let lines = steps.iter().filter(|again| again.repeats == repeats).flat_map(|again| &again.lines);
    lines.map(|line| format!("{lead}{}\n", safe::line(line))).collect()
}

/// What is left to do after a preview, with the real values.
fn previewed(report: &RunReport, preview: &[Previewed]) -> String {
    let mut text = "Nothing has been written. Once approved:\n".to_owned();
    for Previewed { step, tool, calls, diff } in preview {
        let lead = format!("  {}  {}", style(safe::line(step)).dim(), style(safe::line(tool)).bold());
        for args in calls.iter().flatten() {
            let shown = args
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(name, _)| diff.is_empty() || !["content", "edits"].contains(&name.as_str()));
            text += &format!(
                "{lead}{}\n",
                safe::line(
                    &shown.map(|(name, given)| format!("  {name}: {}", describe::data(given))).collect::<String>()
                )
            );
        }
        if let Some(open) = report.draft.step(step).filter(|_| calls.is_none()) {
            text += &format!(
                "{lead}  {}  {}\n",
                safe::line(&describe::arguments(&open.args).join("  ")),
                style("(its values are not known yet)").yellow()
            );
        }
        text += &stakes::diff(diff, usize::MAX);
    }
    text
}

/// An agent's call that belongs to no run.
pub fn call_to_approve(which: &str, tool: &str, reason: &str, args: &Value) -> String {
    let fields = args.as_object().into_iter().flatten();
    let arguments: String = fields.map(|(name, given)| format!("  {name}: {}", describe::data(given))).collect();
    let asking = format!("{} needs your consent: {}", style(which).bold(), safe::line(reason));
    format!("{asking}\n  {}{}\n", style(safe::line(tool)).bold(), safe::line(&arguments))
}

pub fn confirmation(call: &Confirmation) -> String {
    let asking = call_to_approve("An agent's call", &call.tool, &call.reason, &call.args);
    format!("{asking}  planwright approve {id}    or    planwright reject {id}\n", id = call.id)
}

/// `is_shown` tells which steps' lines are already on the screen.
pub fn report(report: &RunReport, is_shown: impl Fn(&StepReport) -> bool) -> String {
    let columns = Columns::of(&report.draft, |tool| report.presentation(tool));
    let has_started = !matches!(report.line.status, RunStatus::AwaitingApproval | RunStatus::Rejected)
        || report.steps.iter().any(|step| step.result.attempts > 0);
    let lines = |step: &StepReport| {
        let own = if is_shown(step) { String::new() } else { columns.line(&step.id, &step.tool, &step.result) };
        // A task's arguments are its whole prompt, which says nothing of its failure.
        if report.presentation(&step.tool).is_task { own } else { own + &calls::of_step(step, false) }
    };
    let mut text: String = report.steps.iter().filter(|_| has_started).map(lines).collect();
    text += &calls::before_retries(report);
    text.extend(report.steps.iter().map(super::skipped::of_step));
    let left_out = match report.left_out() {
        0 => String::new(),
        calls => format!(", with {} left out", count(calls, "call")),
    };
    let undone = if report.undone { ", and its changes to files have been taken back" } else { "" };
    text += &format!(
        "\nRun {} {}{}{left_out}{undone}.\n",
        report.line.run,
        if report.line.status.has_ended() { "" } else { "is " },
        status(&report.line)
    );
    report
        .usage
        .iter()
        .for_each(|usage| text += &format!("{}\n", style(format!("Its use of the model: {usage}.")).dim()));
    let (answer, moves) = (answer::of_run(report), next::moves(report));
    text + &answer + if answer.is_empty() || moves.is_empty() { "" } else { "\n" } + &moves
}
