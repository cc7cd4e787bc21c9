//! The calls of a run, each with what it was really given.

use console::style;
use planwright_app::describe;
use planwright_app::runs::{Outcome, RunReport, StepReport};
use planwright_core::run::StepStatus;
use planwright_core::text::clip;

use super::safe;

const MOST_ELEMENTS: usize = 20;
const LINE_CHARS: usize = 400;

fn given(outcome: &Outcome, is_whole: bool) -> String {
    let args = outcome.args.as_ref().map(describe::given).unwrap_or_default();
    safe::line(&clip(&args, if is_whole { usize::MAX } else { LINE_CHARS })).into_owned()
}

fn earlier_errors(outcome: &Outcome) -> String {
    let line = |error: &String| {
        format!("        {} {}\n", style("an earlier attempt:").dim(), safe::indented(error, "        | "))
    };
    outcome.earlier_errors.iter().map(line).collect()
}

fn call(name: &str, outcome: &Outcome, is_whole: bool) -> String {
    let attempts = if outcome.attempts > 1 { format!(" (attempt {})", outcome.attempts) } else { String::new() };
    let status =
        if outcome.status == StepStatus::Failed { style("failed").red() } else { style(outcome.status.as_str()).dim() };
    let why = outcome.error.as_ref().or(outcome.reason.as_ref());
    let why = why.map(|why| format!("        | {}\n", safe::indented(why, "        | "))).unwrap_or_default();
    format!(
        "      {} {status}{attempts}  {}\n{}{why}",
        safe::line(name),
        given(outcome, is_whole),
        earlier_errors(outcome)
    )
}

/// The lines below a step's own. Unless `is_whole`, a long list gives way to the elements that went wrong.
pub fn of_step(step: &StepReport, is_whole: bool) -> String {
    if step.elements.is_empty() {
        let line = |_| {
            format!(
                "      {}\n",
                style(format!("{} got {}", safe::line(&step.id), given(&step.result, is_whole))).dim()
            )
        };
        let args = step.result.args.as_ref().map(line);
        return args.unwrap_or_default() + &earlier_errors(&step.result);
    }
    let mut elements: Vec<(usize, &Outcome)> =
        step.elements.iter().enumerate().filter(|(_, element)| element.args.is_some()).collect();
    let more = if is_whole { 0 } else { elements.len().saturating_sub(MOST_ELEMENTS) };
    if more > 0 {
        elements.sort_by_key(|(_, element)| element.status == StepStatus::Succeeded);
        elements.truncate(MOST_ELEMENTS);
    }
    let lines = elements.iter().map(|(at, element)| call(&format!("{}[{at}]", step.id), element, is_whole));
    lines.chain((more > 0).then(|| format!("      … and {more} more; `show --json` has all\n"))).collect()
}

pub fn before_retries(report: &RunReport) -> String {
    let lines = report.earlier_calls.iter().rev().take(MOST_ELEMENTS).rev().map(|earlier| {
        let name = earlier.element.map_or(earlier.step.clone(), |element| format!("{}[{element}]", earlier.step));
        call(&name, &earlier.result, false)
    });
    let lead = match report.earlier_calls.len() {
        0 => String::new(),
        1..=MOST_ELEMENTS => "  Before a retry:\n".to_owned(),
        all => format!("  Before a retry, the last of {all} calls; `show --json` has all:\n"),
    };
    lead + &lines.collect::<String>()
}
