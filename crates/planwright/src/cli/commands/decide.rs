//! `approve`, `reject`, `answer` and `cancel`.

use planwright_app::approvals::Reply;
use planwright_app::{Error, Workspace};
use planwright_core::approval::{Approver, Choice, read_row_numbers};
use planwright_engine::store::RunSummary;
use planwright_frontend::cli::driving::{WhenBusy, finish, go_on};
use planwright_frontend::cli::{Context, DriveArgs, Exit};

use crate::cli::args::{AnswerArgs, ApproveArgs, DecideArgs};

pub async fn approve(context: &Context, args: &ApproveArgs) -> Result<Exit, Error> {
    let rows: Result<Vec<_>, _> = args.leave_out.iter().map(|rows| read_row_numbers(rows)).collect();
    decide(context, &args.decide, &Choice::Approve { left_out: rows.map_err(Error::bad_input)?.concat() }).await
}

pub async fn reject(context: &Context, args: &DecideArgs) -> Result<Exit, Error> {
    decide(context, args, &Choice::Reject).await
}

async fn decide(context: &Context, args: &DecideArgs, choice: &Choice) -> Result<Exit, Error> {
    let (workspace, approves) = (context.workspace_without_settings()?, choice.approves());
    let Some(run) = workspace.approvals.decide(&args.id, choice, Approver::CommandLine)? else {
        let decision = if approves { "approved" } else { "rejected" };
        context.terminal.result(&serde_json::json!({"request": args.id, "decision": decision}), || {
            format!("The call is {decision}.\n")
        });
        return Ok(Exit::Done);
    };
    let exit = then_go_on(context, workspace, &run, &args.drive, args.no_run).await?;
    // A refusal that was asked for is no failure of the command.
    Ok(if !approves && exit == Exit::Failed { Exit::Done } else { exit })
}

pub async fn answer(context: &Context, args: &AnswerArgs) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    let run = workspace.runs.find(&args.run)?;
    workspace.approvals.answer(
        &run,
        &Reply {
            step: &args.step,
            value: &args.value,
            argument: args.arg.as_deref(),
            output: args.output.clone(),
            anyway: args.anyway,
            ..Reply::default()
        },
    )?;
    then_go_on(context, workspace, &run, &args.drive, args.no_run).await
}

async fn then_go_on(
    context: &Context,
    workspace: Workspace,
    run: &RunSummary,
    drive: &DriveArgs,
    no_run: bool,
) -> Result<Exit, Error> {
    if no_run || workspace.runs.is_driven(run)? {
        finish(context, &workspace, run)?;
        return Ok(Exit::Done);
    }
    go_on(context, workspace, run, drive, WhenBusy::Leave).await
}

pub async fn cancel(context: &Context, id: &str) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    let run = workspace.runs.find(id)?;
    workspace.approvals.cancel(&run).await?;
    finish(context, &workspace, &run)?;
    Ok(Exit::Done)
}
