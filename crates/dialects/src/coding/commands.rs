//! `code`.

use std::path::{Path, PathBuf};

use planwright_app::plans::Submission;
use planwright_app::running::{Driving, driving};
use planwright_app::{Error, Workspace, describe};
use planwright_core::approval::{Approver, Choice};
use planwright_core::document::Document;
use planwright_core::run::RunStatus;
use planwright_core::text::count;
use planwright_frontend::cli::{Context, DriveArgs, Exit, launch, read_file, read_text, write_file};
use planwright_frontend::view::safe;
use serde_json::json;

use super::args::{CodeCommand, FeatureArgs};
use super::claims::{self, HandIn};
use super::planning::{self, FeaturePlan};
use super::runs::broken;
use super::steering::TaskChange;
use super::tools::{Commands, Settings, readiness};
use super::{hook, mining, run_commands, view};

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
            let workspace = workspace_for(context, &feature)?;
            store(context, &workspace, &plan(context, &workspace, &feature).await?, out).await?;
        }
        CodeCommand::Run { feature, drive } => return run(context, &feature, &drive).await,
        CodeCommand::OnRun(command) => return run_commands::on_run(context, command).await,
        CodeCommand::Split { plan, task, into, out, drive } => {
            return split(context, &plan, task.as_deref(), (into, out), &drive).await;
        }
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

fn workspace_for(context: &Context, args: &FeatureArgs) -> Result<Workspace, Error> {
    let FeatureArgs { agent, setup, check, review, .. } = args;
    let commands = Commands { agent: agent.clone(), setup: setup.clone(), check: check.clone(), review: *review };
    Ok(planning::for_coding(&context.workspace()?, commands))
}

async fn plan(context: &Context, workspace: &Workspace, args: &FeatureArgs) -> Result<FeaturePlan, Error> {
    // One word with a dot or a slash is a file, even if it is misspelt.
    let is_file =
        |word: &str| word == "-" || Path::new(word).is_file() || (word.contains(['.', '/']) && !word.contains(' '));
    match (&args.plan, args.request.as_slice()) {
        (Some(path), _) => read_plan(context, path),
        (None, [word]) if is_file(word) => {
            planning::plan_feature(workspace, &read_text(context, Path::new(word))?.1.replace("\r\n", "\n")).await
        }
        (None, words) => planning::plan_feature(workspace, &words.join(" ")).await,
    }
}

/// The submission, and all that a person reads before approving it. Where that is not shown, the cautions still are.
async fn prepare(
    context: &Context,
    workspace: &Workspace,
    plan: &FeaturePlan,
    is_shown: bool,
) -> Result<(Submission, String), Error> {
    let (submission, cautions) = planning::prepare_feature(workspace, plan, None).await?;
    let checked = &submission.plan;
    let commands =
        describe::commands(checked.draft(), |tool| workspace.host.presentation(tool), |step| Some(checked.tool(step)))
            .unwrap_or_default();
    if !is_shown {
        context.terminal.note(&view::cautions(&cautions));
    }
    let text = format!("{}{}\n{}", view::feature(plan), safe::line(&commands), view::cautions(&cautions));
    Ok((submission, text))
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
    let (submission, text) = prepare(context, workspace, plan, !context.terminal.json).await?;
    let run = workspace.submissions.submit(submission)?.id;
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
    let (workspace, terminal) = (workspace_for(context, feature)?, &context.terminal);
    let project = workspace.config.project();
    let ready = readiness::require(project, &Settings::of(&workspace.config).completed(project)).await;
    // Planning costs time and money, while a file's faults are best told first.
    let written = feature.plan.as_ref().map(|path| read_plan(context, path)).transpose()?;
    // On Temporal, the repository and the agent are a worker's.
    ready.or_else(|cause| if workspace.host.capabilities().calls_here { Err(broken(cause)) } else { Ok(()) })?;
    let plan = if let Some(plan) = written { plan } else { plan(context, &workspace, feature).await? };
    let is_shown = !terminal.json || terminal.can_ask();
    let (submission, text) = prepare(context, &workspace, &plan, is_shown).await?;
    if is_shown {
        terminal.show(&text);
    }
    let decision = if drive.yes {
        Some((Choice::of(true), Approver::Yes))
    } else {
        terminal.confirm("Build these tasks?").map(|approves| (Choice::of(approves), Approver::Prompt))
    };
    launch(context, &workspace, submission, decision, drive).await
}

/// `files` are those of `--into` and `--out`.
async fn split(
    context: &Context,
    named: &str,
    task: Option<&str>,
    (into, out): (Option<PathBuf>, Option<PathBuf>),
    drive: &DriveArgs,
) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    if into.is_none() && (named == "-" || named.contains(['.', '/']) || Path::new(named).is_file()) {
        let plan = planning::split_feature(&workspace, read_plan(context, Path::new(named))?, task).await?;
        save(&plan, out)?;
        context.terminal.result(&plan.to_json(), || view::feature(&plan));
        return Ok(Exit::Done);
    }
    let run = workspace.runs.find(named)?;
    let machine = workspace.host.store()?.machine(run.key)?;
    // A new run in the place of one that has begun would build its finished tasks again.
    let has_begun = machine.snapshot().progress.iter().any(|step| !step.calls.is_empty());
    if into.is_some() || has_begun || run.status != RunStatus::AwaitingApproval {
        let task = task.filter(|_| out.is_none()).ok_or_else(|| {
            Error::bad_input(format!("`{}` is {}, so name the task to split, and give no `--out`", run.id, run.status))
        })?;
        let parts = into.map(|path| read_plan(context, &path)).transpose()?;
        let parts = parts.map(|plan| plan.feature.tasks.iter().map(|part| json!(part)).collect());
        return run_commands::steer(context, named, TaskChange::Split { task: task.to_owned(), parts }, drive).await;
    }
    let workspace = Workspace::of_run(&workspace.host, &run)?;
    let draft = workspace.host.store()?.record(run.key)?.draft;
    let task = task.map(|name| draft.step(name).map_or(name, |step| &step.title));
    let plan = planning::split_feature(&workspace, planning::feature_of(&workspace, &run)?, task).await?;
    // Refused if someone has approved the old plan meanwhile.
    workspace.approvals.decide(&run.id, &Choice::Reject, Approver::Person("code split".to_owned()))?;
    store(context, &workspace, &plan, out).await.map(|()| Exit::Done)
}
