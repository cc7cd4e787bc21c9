//! `run` and `resume`, and the driving that `approve` and `answer` end in.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use planwright_core::check::{Inputs, Plan};
use planwright_core::run::{RunStatus, StepStatus};
use planwright_runtime::process;
use planwright_runtime::runner::Interrupt;
use planwright_runtime::store::{RunSummary, SubmissionKey};

use super::check::PlanFile;
use super::review::{ask_question, review};
use crate::cli::args::{DriveArgs, ResumeArgs, RunArgs};
use crate::cli::progress::Progress;
use crate::cli::{Context, Exit};
use crate::error::{Error, Kind};
use crate::service::{Driven, Driving, PREVIEW, Reply, Request, RunReport, Service, Submission};
use crate::view::{self, safe};

/// The ways by which a decision is recorded as having come.
pub const YES: &str = "--yes";
pub const PROMPT: &str = "prompt";

pub async fn run(context: &Context, args: RunArgs) -> Result<Exit, Error> {
    let service = context.service()?;
    let result = start(context, &service, &args).await;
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
        service
            .prepare_file(plan, file, &inputs, args.allow_gaps)
            .map(|submission| args.key.iter().fold(submission, |submission, key| submission.keyed(key)))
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
    service.refuse_secrets(&serde_json::json!([&submission.plan, &submission.inputs]).to_string(), "the plan")?;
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
    let is_known = submission.key.as_ref().map(|key| service.submitted(key)).transpose()?.flatten().is_some();
    if is_known && !terminal.json {
        terminal.note("The key has made its run already, so no second one is started.\n");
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
        if !terminal.json {
            terminal.print(&view::plan::checked(&submission.plan, &submission.inputs, terminal.width()));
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
    decision.map(|(approves, by)| service.decide_submitted(&run, &digest, approves, by)).transpose()?;
    let status = service.find_run(&run.id)?.status;
    if status.has_ended() || status == RunStatus::AwaitingApproval {
        return Ok(finish(context, &service.report(&run)?, None));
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
    if args.replan {
        let service = service.for_run(&run)?;
        let progress = Progress::new(&context.terminal, &service.report(&run)?.draft);
        let revised = service.revise_after_failure(&run, &Driving { observer: &progress, ..Driving::default() }).await;
        service.close().await;
        revised?;
    }
    let report = service.report(&run)?;
    if let (Some(Request::Plan { id, .. }), false) = (report.approvals.first(), context.terminal.json) {
        context.terminal.show(&view::run::plan_to_approve(&report, context.terminal.width()));
        // The answer is about the request that was shown, whatever the run has come to meanwhile.
        if let Some(approves) = context.terminal.confirm("Run this plan?") {
            service.decide(id, approves, PROMPT)?;
        }
    }
    go_on(context, service, &run, &args.drive, WhenBusy::Follow).await
}

/// What to do if another process drives the run.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenBusy {
    Follow,
    Leave,
}

/// Drives a stored run with the settings and sources that it remembers.
pub async fn go_on(
    context: &Context,
    service: Service,
    run: &RunSummary,
    args: &DriveArgs,
    when_busy: WhenBusy,
) -> Result<Exit, Error> {
    let report = service.report(run)?;
    if report.line.status.has_ended() || report.line.status == RunStatus::AwaitingApproval {
        return Ok(finish(context, &report, None));
    }
    let service = service.for_run(run)?;
    let result = drive(context, &service, run, &report.draft, args, when_busy).await;
    service.close().await;
    result
}

async fn drive(
    context: &Context,
    service: &Service,
    run: &RunSummary,
    draft: &planwright_core::plan::Draft,
    args: &DriveArgs,
    when_busy: WhenBusy,
) -> Result<Exit, Error> {
    let (progress, signals) = (Progress::new(&context.terminal, draft), Signals::listen()?);
    let driving = Driving {
        jobs: args.jobs.map(Into::into),
        unattended: args.yes,
        observer: &progress,
        interrupt: signals.interrupt.clone(),
    };
    loop {
        let driven = service.drive(run, &driving).await;
        progress.clear();
        if driven? == Driven::ByAnotherProcess {
            context.terminal.note("Another process is driving this run.\n");
            if when_busy == WhenBusy::Leave {
                finish(context, &service.report(run)?, None);
                return Ok(Exit::Done);
            }
            while service.is_driven(run)? && !driving.interrupt.is_requested() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            if !driving.interrupt.is_requested() {
                continue;
            }
        }
        let report = service.report(run)?;
        progress.follow(&report.draft);
        if driving.interrupt.is_requested() && !report.line.status.has_ended() {
            finish(context, &report, Some(&progress));
            return Ok(Exit::Interrupted);
        }
        let may_ask = !report.line.status.has_ended() && context.terminal.can_ask();
        if !may_ask || !signals.while_asking(|| ask_what_waits(context, service, run, &report))? {
            return Ok(finish(context, &report, Some(&progress)));
        }
    }
}

/// Puts the first thing that waits to the person at the terminal. False if nothing was decided.
fn ask_what_waits(context: &Context, service: &Service, run: &RunSummary, report: &RunReport) -> Result<bool, Error> {
    let terminal = &context.terminal;
    let decided = |result: Result<(), Error>| match result {
        // Someone may have decided elsewhere while we waited for the answer.
        Err(error) if error.kind() != Kind::Conflict => Err(error),
        _ => Ok(true),
    };
    if let Some(request) = report.approvals.first() {
        let id = match request {
            Request::Step { id, step, tool, reason, calls } => {
                terminal.note(&view::run::calls_to_approve(step, tool, reason, calls));
                id
            }
            Request::Plan { id, .. } => {
                terminal.note(&view::run::plan_to_approve(report, terminal.width()));
                id
            }
        };
        return terminal
            .confirm("Go ahead?")
            .map_or(Ok(false), |approves| decided(service.decide(id, approves, PROMPT).map(drop)));
    }
    for step in &report.steps {
        let answer = match (step.result.status, step.questions.first()) {
            (StepStatus::Waiting, Some(question)) => {
                ask_question(context, &step.id, question, report.tools.get(&step.tool)).map(|(typed, _)| typed)
            }
            (StepStatus::InDoubt, _) => {
                let prompt = format!(
                    "{} may or may not have had its effect. Is it done, failed, or to retry? [done/failed/retry/later]",
                    safe::line(&step.id)
                );
                terminal.ask(&prompt).filter(|answer| ["done", "failed", "retry"].contains(&answer.as_str()))
            }
            _ => None,
        };
        if let Some(value) = answer {
            return decided(service.answer(
                run,
                &Reply {
                    step: &step.id,
                    value: &value,
                    argument: step.questions.first().map(|question| question.name()),
                    output: None,
                    by_agent: false,
                },
            ));
        }
    }
    Ok(false)
}

pub fn finish(context: &Context, report: &RunReport, progress: Option<&Progress<'_>>) -> Exit {
    let is_shown = |step: &crate::service::StepReport| {
        progress.is_some_and(|progress| progress.has_shown(&step.id, step.result.status))
    };
    let is_revised = matches!(report.approvals.first(), Some(Request::Plan { revision, preview, .. }) if revision.is_some() || !preview.is_empty());
    let revision =
        if is_revised { view::run::plan_to_approve(report, context.terminal.width()) } else { String::new() };
    context.terminal.result(report, || revision + &view::run::report(report, is_shown));
    Exit::of_run(report.line.status)
}

/// While work is driven, Ctrl-C asks it to stop. At a prompt nothing is in flight, so there it ends the process.
struct Signals {
    interrupt: Interrupt,
    is_asking: Arc<AtomicBool>,
}

impl Signals {
    fn listen() -> Result<Self, Error> {
        let signals = Self { interrupt: Interrupt::default(), is_asking: Arc::default() };
        let (interrupt, is_asking) = (signals.interrupt.clone(), signals.is_asking.clone());
        let react = move || {
            if is_asking.load(Ordering::Relaxed) {
                std::process::exit(Exit::Interrupted as i32)
            } else {
                interrupt.request()
            }
        };
        process::on_interrupt(react)
            .map_err(|error| Error::new(Kind::Interrupted, format!("cannot listen for Ctrl-C: {error}")))?;
        Ok(signals)
    }

    fn while_asking<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.is_asking.store(true, Ordering::Relaxed);
        let answer = ask();
        self.is_asking.store(false, Ordering::Relaxed);
        answer
    }
}
