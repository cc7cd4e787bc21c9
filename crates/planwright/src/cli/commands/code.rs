//! `code`.

use std::path::{Path, PathBuf};

use planwright_core::document::Document;
use planwright_core::text::count;
use planwright_tools::sources::coding::Commands;
use serde_json::json;

use super::run::{PROMPT, YES, launch};
use super::{hook, read_file, read_text, write_file};
use crate::cli::args::{CodeCommand, DriveArgs, FeatureArgs};
use crate::cli::{Context, Exit};
use crate::describe;
use crate::error::Error;
use crate::service::{Driving, FeaturePlan, HandIn, Options, Service, Submission};
use crate::view::{self, safe};

/// The repository that the claim's worktree belongs to, if the command was given inside that worktree.
fn project_of_worktree(claim: &str) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let worktree = here.ancestors().find(|folder| folder.extension().is_some_and(|ending| ending == claim))?;
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    // The link leads to REPOSITORY/.git/worktrees/NAME.
    worktree.join(link.strip_prefix("gitdir:")?.trim()).ancestors().nth(3).map(Into::into)
}

pub async fn code(context: &Context, command: CodeCommand) -> Result<Exit, Error> {
    let terminal = &context.terminal;
    if let CodeCommand::Done { claim, .. } | CodeCommand::Renew { claim, .. } | CodeCommand::Release { claim } =
        &command
        && let Some(project) = project_of_worktree(claim)
    {
        // If it cannot be entered, the claim is not found, and that error names `-C`.
        let _ = std::env::set_current_dir(project);
    }
    match command {
        CodeCommand::Plan { feature, out } => {
            let (service, plan) = plan(context, &feature).await?;
            store(context, &service, &plan, out).await?;
        }
        CodeCommand::Run { feature, drive } => return run(context, &feature, &drive).await,
        CodeCommand::Split { plan, task, out } => split(context, &plan, task.as_deref(), out).await?,
        CodeCommand::Hook => hook::hook(context).await.unwrap_or_else(|error| terminal.explain(&error)),
        CodeCommand::Mine { paths } => {
            let (files, found) = context.service_without_settings()?.mine(&paths)?;
            terminal.result(&json!({"files": files, "conventions": found}), || {
                format!(
                    "{}Found {} in {}.\n",
                    view::coding::conventions(&found),
                    count(found.len(), "convention"),
                    count(files, "file")
                )
            });
        }
        CodeCommand::Conventions => {
            let all = context.service_without_settings()?.recent_conventions(usize::MAX)?;
            let none = "No conventions yet; `planwright code mine PATH` finds them in transcripts.\n";
            terminal.result(&json!({"conventions": all}), || {
                if all.is_empty() { none.to_owned() } else { view::coding::conventions(&all) }
            });
        }
        CodeCommand::Forget { ids, .. } => {
            let forgotten = context.service_without_settings()?.forget_conventions(&ids)?;
            terminal
                .result(&json!({"forgotten": forgotten}), || format!("Forgot {}.\n", count(forgotten, "convention")));
        }
        CodeCommand::Next { run } => {
            return Ok(offer(context, context.service_without_settings()?.next_task(run.as_deref())?));
        }
        CodeCommand::Claim { task, run, holder, lease } => {
            let service = context.service_without_settings()?;
            return Ok(offer(context, service.claim_task(run.as_deref(), task.as_deref(), &holder, lease).await?));
        }
        CodeCommand::Done { claim, report, seen } => {
            return done(context, HandIn { claim: &claim, report: &report, has_seen: seen }).await;
        }
        CodeCommand::Renew { claim, lease } => {
            let end = context.service_without_settings()?.renew_claim(&claim, lease)?;
            terminal.result(&json!({"claim": claim, "expires_at": end}), || format!("The claim holds until {end}.\n"));
        }
        CodeCommand::Release { claim } => {
            context.service_without_settings()?.release_claim(&claim)?;
            terminal.result(&json!({"released": claim}), || "The task is free again.\n".to_owned());
        }
    }
    Ok(Exit::Done)
}

fn offer(context: &Context, task: Option<crate::service::TaskView>) -> Exit {
    let shown = task.as_ref().map_or(json!({"task": null}), |task| json!(task));
    context.terminal.result(&shown, || view::coding::task(task.as_ref()));
    if task.is_some() { Exit::Done } else { Exit::Waiting }
}

async fn done(context: &Context, work: HandIn<'_>) -> Result<Exit, Error> {
    let service = context.service_without_settings()?;
    let (run, mut said) = service.hand_in(work).await?;
    service.for_run(&run)?.drive(&run, &Driving::default()).await?;
    let status = service.find_run(&run.id)?.status;
    said["run_status"] = json!(status);
    context.terminal.result(&said, || {
        format!("{}\nThe status of {} is {status}.\n", safe::lines(&describe::typed(&said["summary"])), run.id)
    });
    Ok(if said["status"] == "waiting" { Exit::Waiting } else { Exit::Done })
}

fn read_plan(context: &Context, path: &Path) -> Result<FeaturePlan, Error> {
    let (name, bytes) = read_file(context, path)?;
    let document = Document::parse(&name, &bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?;
    FeaturePlan::read(&document.value).map_err(|error| {
        let place = document.source.describe(error.to_json()["path"].as_str().unwrap_or_default());
        error.preceded_by(&place)
    })
}

async fn plan(context: &Context, args: &FeatureArgs) -> Result<(Service, FeaturePlan), Error> {
    let code = Commands { agent: args.agent.clone(), setup: args.setup.clone(), check: args.check.clone() };
    let service = Service::open(Options { code, ..context.options() }, context.terminal.clone())?.for_coding()?;
    // One word with a dot or a slash is a file, even if it is misspelt.
    let is_file =
        |word: &str| word == "-" || Path::new(word).is_file() || (word.contains(['.', '/']) && !word.contains(' '));
    let plan = match (&args.plan, args.request.as_slice()) {
        (Some(path), _) => read_plan(context, path)?,
        (None, [word]) if is_file(word) => {
            service.plan_feature(&read_text(context, Path::new(word))?.1.replace("\r\n", "\n")).await?
        }
        (None, words) => service.plan_feature(&words.join(" ")).await?,
    };
    Ok((service, plan))
}

fn to_approve(plan: &FeaturePlan, Submission { plan: checked, .. }: &Submission) -> String {
    let commands = describe::commands(checked.draft(), |step| Some(checked.tool(step))).unwrap_or_default();
    format!("{}{}\n", view::coding::feature(plan), safe::line(&commands))
}

fn save(plan: &FeaturePlan, out: Option<PathBuf>) -> Result<(), Error> {
    out.iter().try_for_each(|path| write_file(path, &format!("{:#}\n", plan.to_json())))
}

async fn store(context: &Context, service: &Service, plan: &FeaturePlan, out: Option<PathBuf>) -> Result<(), Error> {
    let submission = service.prepare_feature(plan, None).await?;
    let (text, run) = (to_approve(plan, &submission), service.submit(submission)?.id);
    let mut shown = plan.to_json();
    shown["run"] = json!(run);
    save(plan, out).map_err(|error| error.preceded_by(&format!("the plan is stored as {run}")))?;
    context.terminal.result(&shown, || {
        format!(
            "{text}\nRun {run} is awaiting approval.\n  planwright approve {run}    or    planwright reject {run}\n"
        )
    });
    Ok(())
}

async fn run(context: &Context, feature: &FeatureArgs, drive: &DriveArgs) -> Result<Exit, Error> {
    let ((service, plan), terminal) = (plan(context, feature).await?, &context.terminal);
    let submission = service.prepare_feature(&plan, None).await?;
    if !terminal.json || terminal.can_ask() {
        terminal.show(&to_approve(&plan, &submission));
    }
    let decision = drive.yes.then_some((true, YES)).or_else(|| Some((terminal.confirm("Build these tasks?")?, PROMPT)));
    launch(context, &service, submission, decision, drive).await
}

async fn split(context: &Context, named: &str, task: Option<&str>, out: Option<PathBuf>) -> Result<(), Error> {
    let service = context.service()?;
    if named == "-" || named.contains(['.', '/']) || Path::new(named).is_file() {
        let plan = service.split_feature(read_plan(context, Path::new(named))?, task).await?;
        save(&plan, out)?;
        context.terminal.result(&plan.to_json(), || view::coding::feature(&plan));
        return Ok(());
    }
    let run = service.find_run(named)?;
    let service = service.for_run(&run)?;
    let plan = service.split_feature(service.feature_of(&run)?, task).await?;
    // Refused if someone has approved the old plan meanwhile.
    service.decide(&run.id, false, "code split")?;
    store(context, &service, &plan, out).await
}
