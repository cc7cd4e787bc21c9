//! `approve`, `reject`, `answer` and `cancel`.

use planwright_core::approval::{Choice, read_row_numbers};
use planwright_engine::store::RunSummary;

use super::driving::{WhenBusy, finish, go_on};
use crate::cli::args::{AnswerArgs, ApproveArgs, DecideArgs, DriveArgs};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{COMMAND_LINE, Reply, Service};

pub async fn approve(context: &Context, args: &ApproveArgs) -> Result<Exit, Error> {
    let rows: Result<Vec<_>, _> = args.leave_out.iter().map(|rows| read_row_numbers(rows)).collect();
    decide(context, &args.decide, &Choice::Approve { left_out: rows.map_err(Error::bad_input)?.concat() }).await
}

pub async fn reject(context: &Context, args: &DecideArgs) -> Result<Exit, Error> {
    decide(context, args, &Choice::Reject).await
}

async fn decide(context: &Context, args: &DecideArgs, choice: &Choice) -> Result<Exit, Error> {
    let (service, approves) = (context.service_without_settings()?, choice.approves());
    let Some(run) = service.choose(&args.id, choice, COMMAND_LINE)? else {
        let decision = if approves { "approved" } else { "rejected" };
        context.terminal.result(&serde_json::json!({"request": args.id, "decision": decision}), || {
            format!("The call is {decision}.\n")
        });
        return Ok(Exit::Done);
    };
    let exit = then_go_on(context, service, &run, &args.drive, args.no_run).await?;
    // A refusal that was asked for is no failure of the command.
    Ok(if !approves && exit == Exit::Failed { Exit::Done } else { exit })
}

pub async fn answer(context: &Context, args: &AnswerArgs) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    let run = service.find_run(&args.run)?;
    service.answer(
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
    then_go_on(context, service, &run, &args.drive, args.no_run).await
}

async fn then_go_on(
    context: &Context,
    service: Service,
    run: &RunSummary,
    drive: &DriveArgs,
    no_run: bool,
) -> Result<Exit, Error> {
    if no_run || service.is_driven(run)? {
        finish(context, &service, run)?;
        return Ok(Exit::Done);
    }
    go_on(context, service, run, drive, WhenBusy::Leave).await
}

pub async fn cancel(context: &Context, id: &str) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    let run = service.find_run(id)?;
    service.cancel(&run).await?;
    finish(context, &service, &run)?;
    Ok(Exit::Done)
}
