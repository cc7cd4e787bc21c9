//! `retry` and `undo`.

use planwright_engine::store::RunSummary;

use super::check::PlanFile;
use super::driving::{WhenBusy, drive, finish};
use super::run::{PROMPT, YES};
use crate::cli::args::{RetryArgs, UndoArgs};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{Retrying, Service};
use crate::view;

pub async fn retry(context: &Context, args: RetryArgs) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    service.refuse_overdue()?;
    let run = service.find_run(&args.run)?;
    let service = service.for_run(&run)?;
    let result = take_up(context, &service, &run, args).await;
    service.close().await;
    result
}

async fn take_up(context: &Context, service: &Service, run: &RunSummary, args: RetryArgs) -> Result<Exit, Error> {
    let (terminal, mut plan) = (&context.terminal, None);
    if let Some(path) = &args.plan {
        let (file, read) = PlanFile::read(context, path)?;
        let checked = service.check_live(read).await.map_err(|error| file.explain(context, error))?;
        file.show_warnings(context, checked.warnings());
        plan = Some(checked);
    }
    let RetryArgs { step: steps, set, from, reread, input: inputs, drive: driving, .. } = args;
    let request =
        service.ask_retry(run, Retrying { steps, set, from, reread, plan, inputs, unattended: driving.yes }).await?;
    let report = service.with_stakes(service.report(run)?);
    if !driving.yes && !terminal.can_ask() {
        return finish(context, service, run);
    }
    terminal.show(&view::run::plan_to_approve(&report, terminal.width()));
    let decision =
        if driving.yes { Some((true, YES)) } else { terminal.confirm("Retry?").map(|approves| (approves, PROMPT)) };
    decision.map(|(approves, by)| service.decide(&request, approves, by)).transpose()?;
    terminal.note("\n");
    match decision {
        Some((true, _)) => drive(context, service, run, &report.draft, &driving, WhenBusy::Follow).await,
        _ => finish(context, service, run),
    }
}

pub async fn undo(context: &Context, args: &UndoArgs) -> Result<Exit, Error> {
    let (service, terminal) = (context.service_without_settings()?, &context.terminal);
    let run = service.find_run(&args.run)?;
    let shown = service.plan_undo(&run)?;
    if !terminal.json || terminal.can_ask() && !args.yes {
        terminal.show(&view::undo::changes(&shown));
    }
    match if args.yes || shown.changes_nothing() { Some(true) } else { terminal.confirm("Undo this?") } {
        Some(true) => {
            let undone = service.undo(&run, Some(&shown.digest)).await?;
            terminal.result(&undone, || view::undo::result(&undone, &shown));
            Ok(if undone.is_whole() { Exit::Done } else { Exit::Failed })
        }
        Some(false) => {
            terminal.result(&shown, || "Nothing was changed.\n".to_owned());
            Ok(Exit::Failed)
        }
        None => {
            terminal.result(&shown, || format!("Nothing has been changed yet.\n  planwright undo {} --yes\n", run.id));
            Ok(Exit::Waiting)
        }
    }
}
