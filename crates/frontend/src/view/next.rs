//! The commands with which a person can go on from where a run stands.

use console::style;
use planwright_app::runs::{Request, RunReport};
use planwright_core::approval::upstream_of;
use planwright_core::plan::Step;
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::tool::Effect;

use super::{review, safe, table};

const GO_ON: &str = "To go on without repeating what succeeded:\n";

/// The ways on from a failure, the plainest last.
fn after_failure(report: &RunReport) -> String {
    let Some(retry) = &report.next else {
        return format!("To see each call: {} show {}\n", safe::line(&report.program), report.line.run);
    };
    let retry = safe::line(retry);
    let steps = || report.draft.steps.iter().zip(&report.steps);
    let failed = steps().find(|(step, report)| report.result.status == StepStatus::Failed && !step.optional);
    let Some((step, failed)) = failed else { return format!("  {retry}\n") };
    if step.tool == planwright_core::look::TOOL {
        return format!(
            "Reword the request and run it again. Once you have mended the data instead:\n  {retry} --reread\n"
        );
    }
    let own = report.presentation(&step.tool).ways_on;
    if !own.is_empty() {
        let row = |(words, does): &(&str, &str)| {
            let words = words.replace("RUN", &report.line.run).replace("STEP", &safe::word(&step.id));
            vec![format!("  {} {words}", safe::line(&report.program)), style(does).dim().to_string()]
        };
        return format!("{GO_ON}{}  {retry}\n", table(&own.iter().map(row).collect::<Vec<_>>()));
    }
    let element = failed.elements.iter().position(|element| element.status == StepStatus::Failed);
    let call = element.map_or(step.id.clone(), |element| format!("{}[{element}]", step.id));
    let reads = |source: &&Step| {
        report.tools.get(&source.tool).is_some_and(|tool| tool.effect() == Effect::Reads && !tool.reshapes())
    };
    let has_read = step.takes_outputs() && upstream_of(step, |id| report.draft.step(id)).iter().any(reads);
    let mut ways =
        vec![[format!("--set {}", safe::word(&format!("{call}.ARGUMENT=VALUE"))), "corrects a value".to_owned()]];
    ways.extend(has_read.then(|| ["--reread".to_owned(), "reads again, once you have mended the data".to_owned()]));
    let rows = ways.into_iter().map(|[flags, does]| vec![format!("  {retry} {flags}"), style(does).dim().to_string()]);
    format!("{GO_ON}{}  {retry}\n", table(&rows.collect::<Vec<_>>()))
}

pub fn moves(report: &RunReport) -> String {
    if report.line.status == RunStatus::Failed {
        return after_failure(report);
    }
    let (run, mut text) = (&report.line.run, String::new());
    let program = safe::line(&report.program);
    for request in &report.approvals {
        text += &match request {
            Request::Plan { id, retry, .. } => {
                // An agent's answer, or another retry, withdraws the request, so that its id approves only what was shown.
                let id = if retry.is_some() || report.steps.iter().any(|step| !step.questions.is_empty()) {
                    id
                } else {
                    run
                };
                format!("  {program} approve {id}    or    {program} reject {id}\n")
            }
            Request::Step { id, rows, .. } => {
                let some = format!("  {program} approve {id} --leave-out ROWS    calls all but those, such as 1,3-5\n");
                let some = if rows.len() > 1 { some.as_str() } else { "" };
                format!("{}  {program} approve {id}    or    {program} reject {id}\n{some}", review::rows(rows))
            }
        };
    }
    for step in report.steps.iter().filter(|_| !report.line.status.has_ended()) {
        let (name, word) = (style(safe::line(&step.id)).bold(), safe::word(&step.id));
        for question in &step.questions {
            let which = if step.questions.len() > 1 {
                format!(" --arg {}", safe::word(question.name()))
            } else {
                String::new()
            };
            text += &format!(
                "{name} asks: {}\n  {program} answer {run} {word} VALUE{which}\n",
                safe::indented(&question.question, "  | ")
            );
        }
        if step.result.status == StepStatus::InDoubt {
            let in_doubt =
                step.elements.iter().enumerate().filter(|(_, element)| element.status == StepStatus::InDoubt);
            let elements: Vec<String> = in_doubt.map(|(at, _)| at.to_string()).collect();
            let which = if elements.is_empty() {
                String::new()
            } else {
                format!(" (elements {}; `{word}[N]` settles one alone)", elements.join(", "))
            };
            text += &format!(
                "{name}{which} may or may not have had its effect. Look, then say which:\n  {program} answer {run} {word} done|retry|failed\n"
            );
        }
    }
    if let Some(claiming) = report.claiming().filter(|_| text.is_empty()) {
        text += &format!("  {} --run {run}\n", claiming.command);
    }
    if report.line.interrupted || (report.line.status == RunStatus::Waiting && text.is_empty()) {
        text += &format!("  {program} resume {run}\n");
    }
    if report.line.status == RunStatus::Running && !report.line.interrupted && text.is_empty() {
        text += &format!("To watch it: {program} resume {run}\nTo stop it: {program} cancel {run}\n");
    }
    text
}
