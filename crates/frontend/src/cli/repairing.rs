//! Puts a retry or an amendment to the person at the terminal, and goes on with the run.

use planwright_app::running::amending::{self, Amendment};
use planwright_app::running::retrying::{self, RetryOptions};
use planwright_app::{Error, Workspace};
use planwright_core::approval::{Approver, Choice};
use planwright_core::run::RunStatus;
use planwright_engine::store::RunSummary;
use serde_json::json;

use super::driving::{WhenBusy, drive, finish};
use super::{Context, DriveArgs, Exit, RetryArgs};
use crate::view;

impl RetryArgs {
    /// All that is asked for but the plan, whose file is the caller's to read.
    pub fn options(&self) -> RetryOptions {
        RetryOptions {
            steps: self.step.clone(),
            set: self.set.clone(),
            from: self.from.clone(),
            reread: self.reread.clone(),
            plan: None,
            inputs: self.input.clone(),
            unattended: self.drive.yes,
        }
    }
}

/// `None` if there is no one to ask.
fn decision(context: &Context, args: &DriveArgs, question: &str) -> Option<(bool, Approver)> {
    if args.yes {
        return Some((true, Approver::Yes));
    }
    context.terminal.confirm(question).map(|approves| (approves, Approver::Prompt))
}

/// `workspace` is the run's own.
pub async fn retry(
    context: &Context,
    workspace: &Workspace,
    run: &RunSummary,
    asked: RetryOptions,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    if asked.plan.is_none()
        && asked.from.is_empty()
        && asked.reread.is_empty()
        && asked.inputs.is_empty()
        && let Some(amendment) = amending::propose_restart(workspace, run, &asked.steps, &asked.set).await?
    {
        return amend(context, workspace, run, &amendment, args).await;
    }
    let (terminal, request) = (&context.terminal, retrying::ask_retry(workspace, run, asked).await?);
    let report = workspace.stakes.add_to(workspace.reports.report(run)?);
    if !args.yes && !terminal.can_ask() {
        return finish(context, workspace, run);
    }
    terminal.show(&view::run::plan_to_approve(&report, terminal.width()));
    let decision = decision(context, args, "Retry?");
    if let Some((approves, by)) = decision.clone() {
        workspace.approvals.decide(&request, &Choice::of(approves), by)?;
    }
    terminal.note("\n");
    match decision {
        Some((true, _)) => drive(context, workspace, run, &report.draft, args, WhenBusy::Follow).await,
        _ => finish(context, workspace, run),
    }
}

/// A run that no other process drives is then driven here.
pub async fn amend(
    context: &Context,
    workspace: &Workspace,
    run: &RunSummary,
    amendment: &Amendment,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    if !terminal.json || terminal.can_ask() && !args.yes {
        terminal.show(&view::plan::difference(&amendment.changes));
    }
    // Nothing comes of such a change before the whole plan is approved.
    let is_unapproved = run.status == RunStatus::AwaitingApproval;
    let decision =
        if is_unapproved { Some((true, Approver::CommandLine)) } else { decision(context, args, "Change the run?") };
    let Some((true, by)) = decision else {
        let (words, exit) = match decision {
            Some(_) => ("Nothing was changed.\n", Exit::Failed),
            None => ("Nothing has been changed yet; the same command with --yes does it.\n", Exit::Waiting),
        };
        terminal.result(&json!({"run": run.id, "changes": amendment.changes, "applied": false}), || words.to_owned());
        return Ok(exit);
    };
    amending::apply(workspace, run, amendment, Some(by).filter(|_| !is_unapproved))?;
    if is_unapproved || workspace.runs.is_driven(run)? {
        let words = match is_unapproved {
            true => format!("{0} is changed, and is awaiting approval: planwright approve {0}\n", run.id),
            false => format!("{} is changed, and goes on in the process that drives it.\n", run.id),
        };
        terminal.result(&json!({"run": run.id, "changes": amendment.changes, "applied": true}), || words);
        return Ok(Exit::Done);
    }
    terminal.note("\n");
    // `--yes` was about this change, and must not stand for the values of later steps.
    let args = DriveArgs { jobs: args.jobs, yes: false };
    drive(context, workspace, run, amendment.plan.draft(), &args, WhenBusy::Leave).await
}
