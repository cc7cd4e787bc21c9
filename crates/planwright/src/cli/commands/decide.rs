//! `approve`, `reject`, `answer` and `cancel`.

use planwright_runtime::store::RunSummary;

use super::driving::{WhenBusy, finish, go_on};
use crate::cli::args::{AnswerArgs, DecideArgs, DriveArgs};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{COMMAND_LINE, Reply, Service};

pub async fn decide(context: &Context, args: &DecideArgs, approves: bool) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    let Some(run) = service.decide(&args.id, approves, COMMAND_LINE)? else {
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
            by_agent: false,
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
        finish(context, &service.report(run)?, None);
        return Ok(Exit::Done);
    }
    go_on(context, service, run, drive, WhenBusy::Leave).await
}

pub async fn cancel(context: &Context, id: &str) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    let run = service.find_run(id)?;
    service.cancel(&run).await?;
    finish(context, &service.report(&run)?, None);
    Ok(Exit::Done)
}
