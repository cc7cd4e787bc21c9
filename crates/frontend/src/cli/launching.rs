//! From a submission to a run that is driven in front of the person.

use planwright_app::plans::Submission;
use planwright_app::{Error, Workspace};
use planwright_core::approval::{Approver, Choice};
use planwright_core::run::RunStatus;

use super::driving::{WhenBusy, drive, finish};
use super::review::{review, to_approve};
use super::{Context, DriveArgs, Exit};
use crate::view;

/// Shows the plan, asks unless `--yes` has answered, and runs it.
pub async fn offer(
    context: &Context,
    workspace: &Workspace,
    mut submission: Submission,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    let decision = if args.yes {
        if !terminal.json {
            terminal.print(&view::plan::checked(
                &submission.plan,
                &submission.inputs,
                &workspace.host,
                terminal.width(),
            ));
        }
        Some((Choice::of(true), Approver::Yes))
    } else if terminal.can_ask() {
        review(context, workspace, &mut submission).await?.map(|approves| (Choice::of(approves), Approver::Prompt))
    } else {
        if !terminal.json {
            terminal.print(&to_approve(context, workspace, &submission));
        }
        None
    };
    launch(context, workspace, submission, decision, args).await
}

/// Stores the run with the decision, and drives it if it is approved.
pub async fn launch(
    context: &Context,
    workspace: &Workspace,
    submission: Submission,
    decision: Option<(Choice, Approver)>,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    let (terminal, draft) = (&context.terminal, submission.plan.draft().clone());
    let run = workspace.approvals.submit(Submission { unattended: args.yes, ..submission }, decision)?;
    if let Some(place) = workspace.host.capabilities().place.filter(|_| !terminal.json) {
        terminal.note(&format!("\n{} is on {place}, where it stays if this command is stopped.\n", run.id));
    }
    if run.status.has_ended() || run.status == RunStatus::AwaitingApproval {
        return finish(context, workspace, &run);
    }
    if !terminal.json {
        terminal.note("\n");
    }
    drive(context, workspace, &run, &draft, args, WhenBusy::Follow).await
}
