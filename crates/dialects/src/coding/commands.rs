//! `code`.

use std::path::{Path, PathBuf};

use planwright_app::plans::Submission;
use planwright_app::running::{Driving, driving};
use planwright_app::{Error, Workspace, describe};
use planwright_core::approval::{Approver, Choice};
use planwright_core::document::Document;
use planwright_core::text::count;
use planwright_frontend::cli::{Context, DriveArgs, Exit, launch, read_file, read_text, write_file};
use planwright_frontend::view::safe;
use serde_json::json;

use super::args::{CodeCommand, FeatureArgs};
use super::claims::{self, HandIn};
use super::planning::{self, FeaturePlan};
use super::tools::Commands;
use super::{hook, mining, view};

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
            let (workspace, plan) = plan(context, &feature).await?;
            store(context, &workspace, &plan, out).await?;
        }
        CodeCommand::Run { feature, drive } => return run(context, &feature, &drive).await,
        CodeCommand::Split { plan, task, out } => split(context, &plan, task.as_deref(), out).await?,
        CodeCommand::Hook => hook::hook(context).await.unwrap_or_else(|error| terminal.explain(&error)),
        CodeCommand::Mine { paths } => {
            let (files, found) = mining::mine(&context.workspace_without_settings()?, &paths)?;
            terminal.result(&json!({"files": files, "conventions": found}), || {
                format!(
                    "{}Found {} in {}.\n",
                    view::conventions(&found),
                    count(found.len(), "convention"),
                    count(files, "file")
                )
            });
        }
        CodeCommand::Conventions => {
            let all = mining::recent_conventions(&context.workspace_without_settings()?, usize::MAX)?;
            let none = "No conventions yet; `planwright code mine PATH` finds them in transcripts.\n";
            terminal.result(&json!({"conventions": all}), || {
                if all.is_empty() { none.to_owned() } else { view::conventions(&all) }
            });
        }
        CodeCommand::Forget { ids, .. } => {
            let forgotten = mining::forget_conventions(&context.workspace_without_settings()?, &ids)?;
            terminal
                .result(&json!({"forgotten": forgotten}), || format!("Forgot {}.\n", count(forgotten, "convention")));
        }
        CodeCommand::Next { run } => {
            return Ok(offer(context, claims::next_task(&context.workspace_without_settings()?, run.as_deref())?));
        }
        CodeCommand::Claim { task, run, holder, lease } => {
            let workspace = context.workspace_without_settings()?;
            return Ok(offer(
                context,
                claims::claim_task(&workspace, run.as_deref(), task.as_deref(), &holder, lease).await?,
            ));
        }
        CodeCommand::Done { claim, report, seen } => {
            return done(context, HandIn { claim: &claim, report: &report, has_seen: seen }).await;
        }
        CodeCommand::Renew { claim, lease } => {
            let end = claims::renew_claim(&context.workspace_without_settings()?, &claim, lease)?;
            terminal.result(&json!({"claim": claim, "expires_at": end}), || format!("The claim holds until {end}.\n"));
        }
        CodeCommand::Release { claim } => {
            claims::release_claim(&context.workspace_without_settings()?, &claim)?;
            terminal.result(&json!({"released": claim}), || "The task is free again.\n".to_owned());
        }
    }
    Ok(Exit::Done)
}

fn offer(context: &Context, task: Option<super::claims::TaskView>) -> Exit {
    let shown = task.as_ref().map_or(json!({"task": null}), |task| json!(task));
    context.terminal.result(&shown, || view::task(task.as_ref()));
    if task.is_some() { Exit::Done } else { Exit::Waiting }
}

async fn done(context: &Context, work: HandIn<'_>) -> Result<Exit, Error> {
    let workspace = context.workspace_without_settings()?;
    let (run, mut said) = claims::hand_in(&workspace, work).await?;
    driving::drive(&Workspace::of_run(&workspace.host, &run)?, &run, &Driving::default()).await?;
    let status = workspace.runs.find(&run.id)?.status;
    said["run_status"] = json!(status);
    context.terminal.result(&said, || {
        format!("{}\nThe status of {} is {status}.\n", safe::lines(&describe::typed(&said["summary"])), run.id)
    });
    Ok(if said["status"] == "waiting" { Exit::Waiting } else { Exit::Done })
}

fn read_plan(context: &Context, path: &Path) -> Result<FeaturePlan, Error> {
    let (name, bytes) = read_file(context, path)?;
    let document = Document::parse(&name, &bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?;
    FeaturePlan::read(&document.value).map_err(|violation| {
        let place = document.source.describe(&violation.path);
        planning::rejected(violation).preceded_by(&place)
    })
}

async fn plan(context: &Context, args: &FeatureArgs) -> Result<(Workspace, FeaturePlan), Error> {
    let code = Commands { agent: args.agent.clone(), setup: args.setup.clone(), check: args.check.clone() };
    let workspace = planning::for_coding(&context.workspace_with(|options| code.add_to(options))?);
    // One word with a dot or a slash is a file, even if it is misspelt.
    let is_file =
        |word: &str| word == "-" || Path::new(word).is_file() || (word.contains(['.', '/']) && !word.contains(' '));
    let plan = match (&args.plan, args.request.as_slice()) {
        (Some(path), _) => read_plan(context, path)?,
        (None, [word]) if is_file(word) => {
            planning::plan_feature(&workspace, &read_text(context, Path::new(word))?.1.replace("\r\n", "\n")).await?
        }
        (None, words) => planning::plan_feature(&workspace, &words.join(" ")).await?,
    };
    Ok((workspace, plan))
}

fn to_approve(workspace: &Workspace, plan: &FeaturePlan, Submission { plan: checked, .. }: &Submission) -> String {
    let commands =
        describe::commands(checked.draft(), |tool| workspace.host.presentation(tool), |step| Some(checked.tool(step)))
            .unwrap_or_default();
    format!("{}{}\n", view::feature(plan), safe::line(&commands))
}

fn save(plan: &FeaturePlan, out: Option<PathBuf>) -> Result<(), Error> {
    out.iter().try_for_each(|path| write_file(path, &format!("{:#}\n", plan.to_json())))
}

async fn store(
    context: &Context,
    workspace: &Workspace,
    plan: &FeaturePlan,
    out: Option<PathBuf>,
) -> Result<(), Error> {
    let submission = planning::prepare_feature(workspace, plan, None).await?;
    let (text, run) = (to_approve(workspace, plan, &submission), workspace.submissions.submit(submission)?.id);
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
    let ((workspace, plan), terminal) = (plan(context, feature).await?, &context.terminal);
    let submission = planning::prepare_feature(&workspace, &plan, None).await?;
    if !terminal.json || terminal.can_ask() {
        terminal.show(&to_approve(&workspace, &plan, &submission));
    }
    let decision = if drive.yes {
        Some((Choice::of(true), Approver::Yes))
    } else {
        terminal.confirm("Build these tasks?").map(|approves| (Choice::of(approves), Approver::Prompt))
    };
    launch(context, &workspace, submission, decision, drive).await
}

async fn split(context: &Context, named: &str, task: Option<&str>, out: Option<PathBuf>) -> Result<(), Error> {
    let workspace = context.workspace()?;
    if named == "-" || named.contains(['.', '/']) || Path::new(named).is_file() {
        let plan = planning::split_feature(&workspace, read_plan(context, Path::new(named))?, task).await?;
        save(&plan, out)?;
        context.terminal.result(&plan.to_json(), || view::feature(&plan));
        return Ok(());
    }
    let run = workspace.runs.find(named)?;
    let workspace = Workspace::of_run(&workspace.host, &run)?;
    let plan = planning::split_feature(&workspace, planning::feature_of(&workspace, &run)?, task).await?;
    // Refused if someone has approved the old plan meanwhile.
    workspace.approvals.decide(&run.id, &Choice::Reject, Approver::Person("code split".to_owned()))?;
    store(context, &workspace, &plan, out).await
}
