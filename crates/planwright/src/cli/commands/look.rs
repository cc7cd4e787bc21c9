//! `runs` and `show`.

use planwright_app::error::no_such_step;
use planwright_app::runs::Detail;
use planwright_app::{Error, Kind};
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::{self, safe};
use serde_json::json;

use crate::cli::args::{RunsArgs, ShowArgs};

pub fn runs(context: &Context, args: &RunsArgs) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    workspace.runs.refuse_overdue()?;
    let (page, calls) =
        (workspace.runs.list(&args.choice.filter(args.since), None, args.limit)?, workspace.approvals.confirmations()?);
    context.terminal.result(&json!({"runs": page.items, "more": page.next.is_some(), "confirmations": calls}), || {
        let rest = if page.next.is_some() { "There are older runs; --limit lists more.\n" } else { "" };
        view::run::list(&page.items) + rest + &calls.iter().map(view::run::confirmation).collect::<String>()
    });
    Ok(Exit::Done)
}

pub fn show(context: &Context, args: &ShowArgs) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    workspace.runs.refuse_overdue()?;
    let run = workspace.runs.find(&args.run)?;
    let (report, is_whole) = (
        workspace.reports.report_with(&run, |id| args.step.as_ref().is_none_or(|step| step == id))?,
        args.step.is_none() || terminal.json,
    );
    let has_output = |id: &String| report.steps.iter().any(|step| step.id == *id && step.result.output.is_some());
    // Printing one output needs no arguments worked out.
    let report = if is_whole || !args.step.iter().all(has_output) {
        workspace.reports.with_calls(&run, report, Detail::All)?
    } else {
        report
    };
    let Some(id) = &args.step else {
        let report = workspace.stakes.add_to(report);
        terminal.result(&report, || {
            let plan = view::run::plan_to_approve(&report, terminal.width());
            let inputs = if plan.is_empty() { view::plan::inputs(&report.inputs) } else { String::new() };
            format!("{}\n{inputs}{plan}{}", safe::line(&report.line.title), view::run::report(&report, |_| false))
        });
        return Ok(Exit::Done);
    };
    let step = report
        .steps
        .iter()
        .find(|step| step.id == *id)
        .ok_or_else(|| no_such_step(id, report.steps.iter().map(|step| step.id.as_str())))?;
    match &step.result.output {
        _ if terminal.json => terminal.print_json(step),
        Some(output) => terminal.print_data(&output.as_text()),
        None => {
            // Standard output is for the output alone, which a script may be saving.
            let line = view::run::Columns::of(&report.draft, |tool| report.presentation(tool)).line(
                id,
                &step.tool,
                &step.result,
            );
            terminal.note(&(line + &view::calls::of_step(step, true)));
            return Err(Error::new(Kind::Conflict, format!("`{id}` has no output: it is {}", step.result.status)));
        }
    }
    Ok(Exit::Done)
}
