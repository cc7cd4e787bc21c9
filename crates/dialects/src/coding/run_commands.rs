//! The commands by which a run's tasks are watched and steered.

use std::time::Duration;

use planwright_app::running::retrying::RetryOptions;
use planwright_app::{Error, Workspace};
use planwright_core::run::StepStatus;
use planwright_engine::store::RunSummary;
use planwright_frontend::cli::driving::{WhenBusy, finish, go_on};
use planwright_frontend::cli::{Context, DriveArgs, Exit, RetryArgs, repairing};
use serde_json::json;

use super::args::{OneTask, RunCommand, TaskRetryArgs};
use super::runs::{self, Finished};
use super::steering::{self, TaskChange, TaskFields};
use super::view;

const BETWEEN_READS: Duration = Duration::from_millis(100);

fn find(context: &Context, run: &str) -> Result<(Workspace, RunSummary), Error> {
    let workspace = context.workspace_without_settings()?;
    let run = workspace.runs.find(run)?;
    Ok((workspace, run))
}

pub async fn on_run(context: &Context, command: RunCommand) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    match command {
        RunCommand::Status { run } => {
            let (workspace, run) = find(context, &run)?;
            let board = runs::board(&workspace, &run)?;
            terminal.result(&board, || view::board(&board));
        }
        RunCommand::Logs { task, follow } => logs(context, &task, follow).await?,
        RunCommand::Diff { run, task } => {
            let (workspace, run) = find(context, &run)?;
            match runs::diff(&workspace, &run, task.as_deref()).await? {
                diff if terminal.json => terminal.print_json(&json!({"diff": diff})),
                diff if diff.is_empty() && task.is_some() => terminal.note("It has changed nothing so far.\n"),
                diff if diff.is_empty() => {
                    terminal.note("Nothing has been merged so far; name a task to see its work.\n")
                }
                diff => terminal.print_data(&diff),
            }
        }
        RunCommand::Summary { run } => {
            let (workspace, run) = find(context, &run)?;
            let summary = runs::summary(&workspace, &run)?;
            if terminal.json {
                terminal.print_json(&summary);
            } else {
                terminal.print_data(&summary.description);
                terminal.note(&format!("\nTo take the result: {}\n", summary.merge));
            }
        }
        RunCommand::Add { run, fields, drive } => {
            return steer(context, &run, TaskChange::Add { fields }, &drive).await;
        }
        RunCommand::Edit { task: OneTask { run, task }, fields, drive } => {
            return steer(context, &run, TaskChange::Edit { task, fields }, &drive).await;
        }
        RunCommand::Drop { task: OneTask { run, task }, drive } => {
            return steer(context, &run, TaskChange::Drop { task }, &drive).await;
        }
        RunCommand::Order { run, tasks, drive } => {
            return steer(context, &run, TaskChange::Order { tasks }, &drive).await;
        }
        RunCommand::Finish { task, seen, drive } => return finish_by_hand(context, &task, seen, &drive).await,
    }
    Ok(Exit::Done)
}

async fn logs(context: &Context, OneTask { run, task }: &OneTask, follows: bool) -> Result<(), Error> {
    let ((workspace, run), terminal) = (find(context, run)?, &context.terminal);
    let (step, mut offset, mut whole) = (runs::logged_step(&workspace, &run, task)?, 0, String::new());
    loop {
        let log = runs::log(&workspace, &run, &step, offset)?;
        match log.page.text.as_str() {
            "" if follows && log.is_open => tokio::time::sleep(BETWEEN_READS).await,
            "" => break,
            text if !terminal.json => terminal.print_data(text),
            text if follows => terminal.print_json(&json!({"task": step, "text": text})),
            text => whole += text,
        }
        offset = log.page.next;
    }
    if terminal.json && !follows {
        terminal.print_json(&json!({"task": step, "text": whole}));
    } else if offset == 0 {
        terminal.note("Nothing has run for it so far.\n");
    }
    Ok(())
}

pub async fn steer(context: &Context, run: &str, change: TaskChange, drive: &DriveArgs) -> Result<Exit, Error> {
    let (workspace, run) = find(context, run)?;
    let own = Workspace::of_run(&workspace.host, &run)?;
    let amendment = steering::propose(&own, &run, steering::complete(&own, &run, change).await?).await?;
    repairing::amend(context, &own, &run, &amendment, drive).await
}

async fn finish_by_hand(context: &Context, named: &OneTask, has_seen: bool, drive: &DriveArgs) -> Result<Exit, Error> {
    let (workspace, run) = find(context, &named.run)?;
    match runs::finish_by_hand(&workspace, &run, &named.task, has_seen).await? {
        Finished::Answered if workspace.runs.is_driven(&run)? => finish(context, &workspace, &run).map(|_| Exit::Done),
        Finished::Answered => go_on(context, workspace, &run, drive, WhenBusy::Leave).await,
        Finished::ToRetry(task) => {
            let own = Workspace::of_run(&workspace.host, &run)?;
            let restart = TaskChange::Edit { task: task.clone(), fields: TaskFields::default() };
            match steering::propose(&own, &run, restart).await.ok() {
                // The person has asked for just this, and the plan stays as it was approved.
                Some(restart) if restart.changes.len() == 1 => {
                    repairing::amend(context, &own, &run, &restart, &DriveArgs { yes: true, ..*drive }).await
                }
                _ => {
                    repairing::retry(
                        context,
                        &own,
                        &run,
                        RetryOptions { steps: vec![task], ..Default::default() },
                        drive,
                    )
                    .await
                }
            }
        }
    }
}

/// `retry` with a note or another agent, which go to the tasks that `--step` names, or to all that have failed.
pub async fn retry(context: &Context, args: RetryArgs, given: TaskRetryArgs) -> Result<Exit, Error> {
    let (workspace, run) = find(context, &args.run)?;
    if args.plan.is_some() {
        return Err(Error::bad_input("with `--plan`, a task's `note` and `agent` are among its arguments there"));
    }
    let (own, board, mut asked) =
        (Workspace::of_run(&workspace.host, &run)?, runs::board(&workspace, &run)?, args.options());
    given.agent.iter().try_for_each(|agent| runs::require_agent(&own, agent))?;
    let is_named = |names: &[String], task: &runs::TaskState| names.contains(&task.task) || names.contains(&task.title);
    let is_meant = |task: &&runs::TaskState| match asked.steps.is_empty() {
        true => matches!(task.status, StepStatus::Failed | StepStatus::InDoubt),
        false => is_named(&asked.steps, task),
    };
    let tasks: Vec<String> = board.tasks.iter().filter(is_meant).map(|task| task.task.clone()).collect();
    if asked.steps.is_empty() {
        if tasks.is_empty() {
            return Err(Error::bad_input(format!(
                "no task of `{}` has failed; `planwright code add` adds one",
                run.id
            )));
        }
        asked.steps.clone_from(&tasks);
    }
    for (name, value) in [("note", given.note), ("agent", given.agent)] {
        asked.set.extend(
            value.iter().flat_map(|value| tasks.iter().map(move |task| (format!("{task}.{name}"), value.clone()))),
        );
    }
    repairing::retry(context, &own, &run, asked, &args.drive).await
}
