//! `retry` and `undo`.

use planwright_app::running::undoing;
use planwright_app::{Error, Workspace};
use planwright_engine::store::RunSummary;
use planwright_frontend::cli::{Context, Exit, RetryArgs, repairing};
use planwright_frontend::view;

use super::check::PlanFile;
use crate::cli::args::UndoArgs;

pub async fn retry(context: &Context, args: RetryArgs) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    workspace.runs.refuse_overdue()?;
    let run = workspace.runs.find(&args.run)?;
    let workspace = Workspace::of_run(&workspace.host, &run)?;
    let result = take_up(context, &workspace, &run, args).await;
    workspace.close().await;
    result
}

async fn take_up(context: &Context, workspace: &Workspace, run: &RunSummary, args: RetryArgs) -> Result<Exit, Error> {
    let mut asked = args.options();
    if let Some(path) = &args.plan {
        let (file, read) = PlanFile::read(context, path)?;
        let checked = workspace.checker.check_live(read).await.map_err(|error| file.explain(context, error))?;
        file.show_warnings(context, checked.warnings());
        asked.plan = Some(checked);
    }
    repairing::retry(context, workspace, run, asked, &args.drive).await
}

pub async fn undo(context: &Context, args: &UndoArgs) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    let run = workspace.runs.find(&args.run)?;
    let shown = undoing::plan_undo(&workspace, &run)?;
    if !terminal.json || terminal.can_ask() && !args.yes {
        terminal.show(&view::undo::changes(&shown));
    }
    match if args.yes || shown.changes_nothing() { Some(true) } else { terminal.confirm("Undo this?") } {
        Some(true) => {
            let undone = undoing::undo(&workspace, &run, Some(&shown.digest)).await?;
            terminal.result(&undone, || view::undo::result(&undone, &shown));
            let is_in_vain = shown.files.is_empty() && !shown.lasting.is_empty();
            Ok(if undone.is_whole() && !is_in_vain { Exit::Done } else { Exit::Failed })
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
