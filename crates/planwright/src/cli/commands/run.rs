//! `run` and `resume`.

use std::path::Path;

use planwright_app::planning::continuing;
use planwright_app::running::{require_digest, revising};
use planwright_app::runs::Request;
use planwright_app::{Error, Kind, Workspace, notifying};
use planwright_core::approval::{Approver, Choice};
use planwright_core::check::{Inputs, Plan};
use planwright_core::run::RunStatus;
use planwright_frontend::cli::driving::{WhenBusy, finish, go_on};
use planwright_frontend::cli::progress::Progress;
use planwright_frontend::cli::{Context, DriveArgs, Exit, launch, offer};
use planwright_frontend::view;

use super::check::PlanFile;
use crate::cli::args::{ResumeArgs, RunArgs};

pub async fn run(context: &Context, args: RunArgs) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    let result = start(context, &workspace, &args).await;
    // A change makes a run that waits, which is told of as any other.
    if let Err(error) = &result
        && (args.approved.is_some() || args.drive.yes)
        && !matches!(error.kind(), Kind::Changed | Kind::Interrupted)
    {
        notifying::notify_of_refusal(&workspace, args.plan.as_deref(), error).await;
    }
    workspace.close().await;
    result
}

async fn start(context: &Context, workspace: &Workspace, args: &RunArgs) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    let show = |plan: &Plan, inputs: &Inputs| {
        terminal.print(&view::plan::checked(plan, inputs, &workspace.host, terminal.width()))
    };
    let prepare = |plan: Plan| {
        let (inputs, file) =
            (plan.read_inputs(&args.input), args.plan.as_deref().filter(|file| *file != Path::new("-")));
        workspace.submissions.prepare_file(plan, file, &inputs, args.allow_gaps).and_then(|submission| {
            args.key.iter().try_fold(submission, |submission, key| workspace.submissions.keyed(submission, key))
        })
    };
    let mut submission = match &args.plan {
        Some(path) => {
            let (file, read) = PlanFile::read(context, path)?;
            let prepared = workspace.checker.check_live(read).await.and_then(prepare);
            prepared
                .inspect(|submission| file.show_warnings(context, submission.plan.warnings()))
                .map_err(|error| file.explain(context, error))?
        }
        None => {
            let request = args.request.join(" ");
            let proposed = match args.continues {
                true => continuing::plan_sequel(workspace, &request).await?,
                false => workspace.planning.plan(&request).await?.plan,
            };
            let plan = workspace.checker.check_live((proposed.draft().clone(), Default::default())).await?;
            let no_inputs = Default::default();
            prepare(plan).inspect_err(|error| {
                if error.kind() == Kind::Gaps {
                    show(&proposed, &no_inputs);
                }
            })?
        }
    };
    workspace.submissions.refuse_secrets_in(&submission.plan, &submission.inputs)?;
    submission.teaches &= args.approved.is_none() && (!args.drive.yes || args.plan.is_some());
    if let Some(digest) = &args.approved {
        submission = require_digest(workspace, submission, digest)?;
    }
    let known = submission.key.as_ref().map(|key| workspace.submissions.submitted(key)).transpose()?.flatten();
    let is_known = known.is_some();
    if is_known && !terminal.json {
        terminal.note("The key has made its run already, so no second one is started.\n");
    }
    // That run may have a whole approval, and a preview must write nothing.
    if let Some(run) = known.filter(|run| args.preview && run.status != RunStatus::AwaitingApproval) {
        return finish(context, workspace, &run);
    }
    let by = args.preview.then_some(Approver::Preview).or(args.approved.as_ref().map(|_| Approver::Digest));
    if by.is_none() && (!is_known || args.drive.yes) {
        return offer(context, workspace, submission, &args.drive).await;
    }
    if !terminal.json {
        show(&submission.plan, &submission.inputs);
    }
    let drive = DriveArgs { yes: args.approved.is_some() || args.drive.yes, jobs: args.drive.jobs };
    launch(context, workspace, submission, by.map(|by| (Choice::of(true), by)), &drive).await
}

pub async fn resume(context: &Context, args: &ResumeArgs) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    workspace.runs.refuse_overdue()?;
    let run = workspace.runs.find(&args.run)?;
    workspace.runs.catch_up(&run)?;
    if args.replan {
        let workspace = Workspace::of_run(&workspace.host, &run)?;
        let draft = workspace.reports.report(&run)?.draft;
        let progress = Progress::new(&context.terminal, &workspace.host, &run.id, &draft);
        let revised = revising::revise_after_failure(&workspace, &run, false, &progress).await;
        workspace.close().await;
        revised?;
    }
    let report = workspace.stakes.add_to(workspace.reports.report(&run)?);
    if let (Some(Request::Plan { id, .. }), false) = (report.approvals.first(), context.terminal.json) {
        context.terminal.show(&view::run::plan_to_approve(&report, context.terminal.width()));
        // The answer is about the request that was shown, whatever the run has come to meanwhile.
        if let Some(approves) = context.terminal.confirm("Run this plan?") {
            workspace.approvals.decide(id, &Choice::of(approves), Approver::Prompt)?;
        }
    }
    go_on(context, workspace, &run, &args.drive, WhenBusy::Follow).await
}
