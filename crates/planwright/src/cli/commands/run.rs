//! `run` and `resume`.

use std::path::Path;

use planwright_core::check::{Inputs, Plan};
use planwright_core::run::RunStatus;
use planwright_engine::store::SubmissionKey;

use super::check::PlanFile;
use super::driving::{WhenBusy, drive, finish, go_on};
use super::review::{review, to_approve};
use crate::cli::args::{DriveArgs, ResumeArgs, RunArgs};
use crate::cli::progress::Progress;
use crate::cli::{Context, Exit};
use crate::error::{Error, Kind};
use crate::service::{Driving, PREVIEW, Request, Service, Submission};
use crate::view;

/// The ways by which a decision is recorded as having come.
pub const YES: &str = "--yes";
pub const PROMPT: &str = "prompt";

pub async fn run(context: &Context, args: RunArgs) -> Result<Exit, Error> {
    let service = context.service()?;
    let result = start(context, &service, &args).await;
    // A change makes a run that waits, which is told of as any other.
    if let Err(error) = &result
        && (args.approved.is_some() || args.drive.yes)
        && !matches!(error.kind(), Kind::Changed | Kind::Interrupted)
    {
        service.notify_of_refusal(args.plan.as_deref(), error).await;
    }
    service.close().await;
    result
}

async fn start(context: &Context, service: &Service, args: &RunArgs) -> Result<Exit, Error> {
    if args.preview {
        service.refuse_on_temporal("`--preview`", "a `confirm` rule shows a step's real values before its call")?;
    }
    let terminal = &context.terminal;
    let show = |plan: &Plan, inputs: &Inputs| terminal.print(&view::plan::checked(plan, inputs, terminal.width()));
    let prepare = |plan: Plan| {
        let (inputs, file) =
            (plan.read_inputs(&args.input), args.plan.as_deref().filter(|file| *file != Path::new("-")));
        service.prepare_file(plan, file, &inputs, args.allow_gaps).and_then(|submission| {
            args.key.iter().try_fold(submission, |submission, key| service.keyed(submission, key))
        })
    };
    let mut submission = match &args.plan {
        Some(path) => {
            let (file, read) = PlanFile::read(context, path)?;
            let prepared = service.check_live(read).await.and_then(prepare);
            prepared
                .inspect(|submission| file.show_warnings(context, submission.plan.warnings()))
                .map_err(|error| file.explain(context, error))?
        }
        None => {
            let proposed = service.plan(&args.request.join(" ")).await?.plan;
            let plan = service.check_live((proposed.draft().clone(), Default::default())).await?;
            let no_inputs = Default::default();
            prepare(plan).inspect_err(|error| {
                if error.kind() == Kind::Gaps {
                    show(&proposed, &no_inputs);
                }
            })?
        }
    };
    service.refuse_secrets_in(&submission.plan, &submission.inputs)?;
    submission.teaches &= args.approved.is_none() && (!args.drive.yes || args.plan.is_some());
    if let Some(digest) = &args.approved {
        submission.changes = service.changes_since(digest, &submission.plan)?;
    }
    if !submission.changes.is_empty() {
        // A run under the key itself would stand in the way of the one that is approved later.
        let key = submission
            .key
            .take()
            .map(|key| SubmissionKey { name: format!("{} changed {}", key.name, key.fingerprint), ..key });
        let (changes, run) = (submission.changes.clone(), service.submit(Submission { key, ..submission })?);
        return Err(Service::changed(&run, changes));
    }
    let known = submission.key.as_ref().map(|key| service.submitted(key)).transpose()?.flatten();
    let is_known = known.is_some();
    if is_known && !terminal.json {
        terminal.note("The key has made its run already, so no second one is started.\n");
    }
    // That run may have a whole approval, and a preview must write nothing.
    if let Some(run) = known.filter(|run| args.preview && run.status != RunStatus::AwaitingApproval) {
        return finish(context, service, &run);
    }
    let by = args.preview.then_some(PREVIEW).or(args.approved.as_ref().map(|_| "--approved"));
    if by.is_none() && (!is_known || args.drive.yes) {
        return offer(context, service, submission, &args.drive).await;
    }
    if !terminal.json {
        show(&submission.plan, &submission.inputs);
    }
    let drive = DriveArgs { yes: args.approved.is_some() || args.drive.yes, jobs: args.drive.jobs };
    launch(context, service, submission, by.map(|by| (true, by)), &drive).await
}

/// Shows the plan, asks unless `--yes` has answered, and runs it.
pub async fn offer(
    context: &Context,
    service: &Service,
    mut submission: Submission,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    let decision = if args.yes || !terminal.can_ask() {
        match args.yes {
            _ if terminal.json => {}
            true => terminal.print(&view::plan::checked(&submission.plan, &submission.inputs, terminal.width())),
            false => terminal.print(&to_approve(context, service, &submission)),
        }
        args.yes.then_some((true, YES))
    } else {
        review(context, service, &mut submission).await?.map(|approves| (approves, PROMPT))
    };
    launch(context, service, submission, decision, args).await
}

/// Stores the run with the decision and the way that it came by, and drives it if it is approved.
pub async fn launch(
    context: &Context,
    service: &Service,
    submission: Submission,
    decision: Option<(bool, &str)>,
    args: &DriveArgs,
) -> Result<Exit, Error> {
    let (draft, digest) = (submission.plan.draft().clone(), service.digest(&submission.plan));
    let run = service.submit(Submission { unattended: args.yes, ..submission })?;
    if service.is_on_temporal() && !context.terminal.json {
        context.terminal.note(&format!("\n{} is on Temporal, where it stays if this command is stopped.\n", run.id));
    }
    decision.map(|(approves, by)| service.decide_submitted(&run, &digest, approves, by)).transpose()?;
    service.catch_up(&run)?;
    let status = service.find_run(&run.id)?.status;
    if status.has_ended() || status == RunStatus::AwaitingApproval {
        return finish(context, service, &run);
    }
    if !context.terminal.json {
        context.terminal.note("\n");
    }
    drive(context, service, &run, &draft, args, WhenBusy::Follow).await
}

pub async fn resume(context: &Context, args: &ResumeArgs) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    service.refuse_overdue()?;
    let run = service.find_run(&args.run)?;
    service.catch_up(&run)?;
    if args.replan {
        let service = service.for_run(&run)?;
        let progress = Progress::new(&context.terminal, &service.report(&run)?.draft);
        let revised = service.revise_after_failure(&run, &Driving { observer: &progress, ..Driving::default() }).await;
        service.close().await;
        revised?;
    }
    let report = service.with_stakes(service.report(&run)?);
    if let (Some(Request::Plan { id, .. }), false) = (report.approvals.first(), context.terminal.json) {
        context.terminal.show(&view::run::plan_to_approve(&report, context.terminal.width()));
        // The answer is about the request that was shown, whatever the run has come to meanwhile.
        if let Some(approves) = context.terminal.confirm("Run this plan?") {
            service.decide(id, approves, PROMPT)?;
        }
    }
    go_on(context, service, &run, &args.drive, WhenBusy::Follow).await
}
