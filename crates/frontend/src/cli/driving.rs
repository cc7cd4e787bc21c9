//! Drives a run in front of the person at the terminal, and asks about what waits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use planwright_app::approvals::Reply;
use planwright_app::running::{Driven, Driving, driving};
use planwright_app::runs::{Detail, Request, RunReport, StepReport};
use planwright_app::{Error, Kind, Workspace};
use planwright_core::approval::{Approver, Choice, read_row_numbers};
use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::tool::Effect;
use planwright_engine::driver::Interrupt;
use planwright_engine::store::RunSummary;
use planwright_tools::process;

use super::progress::Progress;
use super::review::{ask_question, corrected_in_words, is_correction, review};
use super::terminal::is_yes;
use super::{Context, DriveArgs, Exit, Terminal};
use crate::view::{self, safe};

const GO_AHEAD: &str = "Go ahead?";

/// What to do if another process drives the run.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenBusy {
    Follow,
    Leave,
}

/// Drives a stored run with the settings and sources that it remembers.
pub async fn go_on(
    context: &Context,
    workspace: Workspace,
    run: &RunSummary,
    args: &DriveArgs,
    when_busy: WhenBusy,
) -> Result<Exit, Error> {
    let report = workspace.reports.report(run)?;
    if report.line.status.has_ended() || report.line.status == RunStatus::AwaitingApproval {
        return finish(context, &workspace, run);
    }
    let workspace = Workspace::of_run(&workspace.host, run)?;
    let result = drive(context, &workspace, run, &report.draft, args, when_busy).await;
    workspace.close().await;
    result
}

pub async fn drive(
    context: &Context,
    workspace: &Workspace,
    run: &RunSummary,
    draft: &planwright_core::plan::Draft,
    args: &DriveArgs,
    when_busy: WhenBusy,
) -> Result<Exit, Error> {
    let (progress, signals) = (Progress::new(&context.terminal, &workspace.host, &run.id, draft), Signals::listen()?);
    let driving = Driving {
        jobs: args.jobs.map(Into::into),
        unattended: args.yes,
        observer: &progress,
        interrupt: signals.interrupt.clone(),
    };
    loop {
        let driven = driving::drive(workspace, run, &driving).await;
        progress.clear();
        if driven? == Driven::ByAnotherProcess {
            context.terminal.note("Another process is driving this run.\n");
            if when_busy == WhenBusy::Leave {
                finish(context, workspace, run)?;
                return Ok(Exit::Done);
            }
            while workspace.runs.is_driven(run)? && !driving.interrupt.is_requested() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            if !driving.interrupt.is_requested() {
                continue;
            }
        }
        let report = workspace.stakes.add_to(workspace.reports.report(run)?);
        progress.follow(&report.draft);
        if driving.interrupt.is_requested() && !report.line.status.has_ended() {
            print(context, workspace, run, report, Some(&progress))?;
            return Ok(Exit::Interrupted);
        }
        let may_ask = !report.line.status.has_ended() && context.terminal.can_ask();
        let ask =
            async { if may_ask { ask_what_waits(context, workspace, run, &report) } else { Ok(Answered::Nothing) } };
        match signals.while_asking(ask).await? {
            Answered::Nothing => return print(context, workspace, run, report, Some(&progress)),
            Answered::Decided => {}
            Answered::Correction { consent, words } => {
                let Some(plan) =
                    signals.while_asking(corrected_in_words(context, workspace, &report.draft, &words)).await
                else {
                    continue;
                };
                let mut submission = workspace.submissions.prepare(plan, &Default::default(), false)?;
                // It fails if someone has decided meanwhile, and the run may then have written.
                workspace
                    .approvals
                    .withdraw_before(&consent, &writes(&report).map(|step| step.id.as_str()).collect::<Vec<_>>())?;
                context.terminal.note(&format!("\n{} is cancelled, and has changed nothing.\n\n", run.id));
                let approves = signals.while_asking(review(context, workspace, &mut submission)).await?;
                let decision = approves.map(|approves| (Choice::of(approves), Approver::Prompt));
                let draft = submission.plan.draft().clone();
                let run = workspace.approvals.submit(submission, decision)?;
                if run.status.has_ended() || run.status == RunStatus::AwaitingApproval {
                    return finish(context, workspace, &run);
                }
                return Box::pin(drive(context, workspace, &run, &draft, args, when_busy)).await;
            }
        }
    }
}

enum Answered {
    Nothing,
    Decided,
    Correction { consent: String, words: String },
}

fn writes(report: &RunReport) -> impl Iterator<Item = &StepReport> {
    report.steps.iter().filter(|step| report.tools.get(&step.tool).is_none_or(|tool| tool.effect() != Effect::Reads))
}

/// Planning the request anew would repeat whatever the run has changed so far.
fn can_be_corrected(report: &RunReport) -> bool {
    let is_untouched =
        |status: StepStatus| matches!(status, StepStatus::Pending | StepStatus::Waiting | StepStatus::Skipped);
    let is_open = |step: &StepReport| {
        is_untouched(step.result.status) && step.elements.iter().all(|one| is_untouched(one.status))
    };
    report.draft.planner.is_some() && !report.draft.request.is_empty() && writes(report).all(is_open)
}

/// Puts the first thing that waits to the person at the terminal.
fn ask_what_waits(
    context: &Context,
    workspace: &Workspace,
    run: &RunSummary,
    report: &RunReport,
) -> Result<Answered, Error> {
    let terminal = &context.terminal;
    let decided = |result: Result<(), Error>| match result {
        // Someone may have decided elsewhere while we waited for the answer.
        Err(error) if error.kind() != Kind::Conflict => Err(error),
        _ => Ok(Answered::Decided),
    };
    if let Some(request) = report.approvals.first() {
        let (id, choice) = match request {
            Request::Step { id, rows, .. } => {
                terminal.note(&view::review::rows(rows));
                match ask_about_rows(terminal, rows.len(), can_be_corrected(report)) {
                    Some(Err(words)) => return Ok(Answered::Correction { consent: id.clone(), words }),
                    choice => (id, choice.and_then(Result::ok)),
                }
            }
            Request::Plan { id, .. } => {
                terminal.note(&view::run::plan_to_approve(report, terminal.width()));
                (id, terminal.confirm(GO_AHEAD).map(Choice::of))
            }
        };
        return choice.map_or(Ok(Answered::Nothing), |choice| {
            decided(workspace.approvals.decide(id, &choice, Approver::Prompt).map(drop))
        });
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
            return decided(workspace.approvals.answer(
                run,
                &Reply {
                    step: &step.id,
                    value: &value,
                    argument: step.questions.first().map(|question| question.name()),
                    ..Reply::default()
                },
            ));
        }
    }
    Ok(Answered::Nothing)
}

/// A reply that is about rows but cannot be read is asked for again, since neither a yes nor a no was meant.
///
/// An error is a correction in words, if one `may_correct`.
fn ask_about_rows(terminal: &Terminal, rows: usize, may_correct: bool) -> Option<Result<Choice, String>> {
    let hint = "To leave rows out, answer with their numbers, as in `except 1,3-5`.\n";
    if rows > 1 {
        terminal.note(hint);
    }
    loop {
        let typed = terminal.ask(&format!("{GO_AHEAD} [y/N]"))?;
        let reply = typed.to_lowercase();
        if may_correct && is_correction(&reply) {
            return Some(Err(typed));
        }
        let listed =
            reply.split_once("except").filter(|(lead, _)| lead.is_empty() || is_yes(lead.trim_end_matches([' ', ','])));
        match listed.map(|(_, list)| read_row_numbers(list)) {
            Some(Ok(left_out)) => match left_out.iter().find(|row| !(1..=rows).contains(row)) {
                Some(row) => terminal.note(&format!("There is no row {row}.\n")),
                None => return Some(Ok(Choice::Approve { left_out })),
            },
            Some(Err(cause)) => terminal.note(&format!("{}.\n", safe::line(&cause.to_string()))),
            None if reply.contains(|c: char| c.is_ascii_digit()) => terminal.note(hint),
            None => return Some(Ok(Choice::of(is_yes(&reply)))),
        }
    }
}

pub fn finish(context: &Context, workspace: &Workspace, run: &RunSummary) -> Result<Exit, Error> {
    print(context, workspace, run, workspace.stakes.add_to(workspace.reports.report(run)?), None)
}

fn print(
    context: &Context,
    workspace: &Workspace,
    run: &RunSummary,
    report: RunReport,
    progress: Option<&Progress<'_>>,
) -> Result<Exit, Error> {
    let report = &workspace.reports.with_calls(
        run,
        report,
        if context.terminal.json { Detail::Abridged } else { Detail::Trouble },
    )?;
    let is_shown = |step: &planwright_app::runs::StepReport| {
        progress.is_some_and(|progress| progress.has_shown(&step.id, step.result.status))
    };
    let is_revised = matches!(report.approvals.first(), Some(Request::Plan { revision, preview, retry, .. }) if revision.is_some() || retry.is_some() || !preview.is_empty());
    let has_looked =
        |step: &StepReport| step.tool == planwright_core::look::TOOL && step.result.status == StepStatus::Succeeded;
    let is_completed = report.line.status == RunStatus::AwaitingApproval && report.steps.iter().any(has_looked);
    let revision = if is_revised || is_completed {
        view::run::plan_to_approve(report, context.terminal.width())
    } else {
        String::new()
    };
    context.terminal.result(report, || revision + &view::run::report(report, is_shown));
    Ok(Exit::of_run(report.line.status))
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

    async fn while_asking<T>(&self, work: impl Future<Output = T>) -> T {
        self.is_asking.store(true, Ordering::Relaxed);
        let done = work.await;
        self.is_asking.store(false, Ordering::Relaxed);
        done
    }
}
