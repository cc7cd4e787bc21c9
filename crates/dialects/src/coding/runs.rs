//! A stored run as its tasks: finding one, and seeing how each stands.

use planwright_app::approvals::Reply;
use planwright_app::runs::RunLine;
use planwright_app::{Error, Kind, Workspace};
use planwright_core::plan::{Draft, Step};
use planwright_core::run::StepStatus;
use planwright_core::text::suggest;
use planwright_engine::store::RunSummary;
use planwright_tools::call::CallError;
use planwright_tools::files;
use planwright_tools::sources::Freshness;
use serde::Serialize;
use utoipa::ToSchema;

use super::Task;
use super::tools::watching::{self, Work};
use super::tools::{self, Cost, END, LogPage, RunWorkspace, Settings, TASK, readiness};

pub fn broken(cause: CallError) -> Error {
    Error::new(Kind::SourceFailed, cause.into_message())
}

/// By its id or its title.
pub fn find_task<'a>(draft: &'a Draft, name: &str) -> Result<&'a Step, Error> {
    draft.step_named(name).filter(|step| step.tool == TASK).ok_or_else(|| {
        let tasks = draft.steps.iter().filter(|step| step.tool == TASK);
        let names = tasks.flat_map(|step| [step.id.as_str(), step.title.as_str()]);
        Error::new(Kind::NotFound, format!("there is no task `{name}`; {}", suggest(name, "tasks", names)))
    })
}

/// For an agent that is to take the place of the run's. `workspace` is the run's own.
pub fn require_agent(workspace: &Workspace, agent: &str) -> Result<(), Error> {
    let (project, settings) = (workspace.config.project(), Settings::of(&workspace.config));
    if settings.agent.is_none() {
        return Err(Error::bad_input("this run's tasks are claimed, so no agent is started for one"));
    }
    readiness::require_agent(agent, project).map_err(broken)?;
    readiness::payer(agent, &settings).iter().for_each(|payer| workspace.host.front.warn(payer));
    Ok(())
}

async fn run_workspace(own: &Workspace, run: &RunSummary) -> Result<RunWorkspace, Error> {
    let project = own.config.project();
    RunWorkspace::open(project, &Settings::of(&own.config).completed(project), &run.id).await.map_err(broken)
}

/// Its setup and checks are commands, so they run only while they are the ones that were approved.
pub async fn as_approved(workspace: &Workspace, run: &RunSummary) -> Result<RunWorkspace, Error> {
    let own = Workspace::of_run(&workspace.host, run)?;
    let now = own.tools.catalog(Freshness::Cached).await?.get(tools::TASK).map(|tool| tool.binding.clone());
    let consent = workspace.host.store()?.plan_consent(run.key)?;
    if consent.subject.snapshot().and_then(|snapshot| snapshot.tool(tools::TASK)).map(|tool| tool.binding) != now {
        let message = format!("the commands that were approved have changed; `planwright resume {}` shows how", run.id);
        return Err(Error::new(Kind::Changed, message));
    }
    run_workspace(&own, run).await
}

#[derive(Serialize, ToSchema)]
pub struct Board {
    #[serde(flatten)]
    pub line: RunLine,
    /// Once the run has begun.
    pub branch: Option<String>,
    pub tasks: Vec<TaskState>,
    /// Of all its tasks, also those that were dropped.
    pub cost: Cost,
}

#[derive(Serialize, ToSchema)]
pub struct TaskState {
    pub task: String,
    pub title: String,
    pub prompt: String,
    pub priority: String,
    /// The steps that must succeed first.
    pub needs: Vec<String>,
    /// The steps that must have ended first.
    pub after: Vec<String>,
    #[schema(value_type = String)]
    pub status: StepStatus,
    /// Why it has failed, was skipped or waits.
    pub reason: Option<String>,
    /// What it asks a person, which is answered as any step's question is.
    pub question: Option<String>,
    #[serde(flatten)]
    pub work: Work,
}

pub fn board(workspace: &Workspace, run: &RunSummary) -> Result<Board, Error> {
    let report = workspace.reports.report_with(run, |_| false)?;
    let mut tasks = Vec::new();
    for (step, shown) in report.draft.steps.iter().zip(report.steps).filter(|(step, _)| step.tool == TASK) {
        let task = Task::of_step(step, &report.draft).unwrap_or_else(|| Task::new(&step.title, ""));
        let (status, is_driven) = (shown.result.status, !report.line.interrupted);
        tasks.push(TaskState {
            task: step.id.clone(),
            title: task.title,
            prompt: task.prompt,
            priority: task.priority,
            needs: step.needs.clone(),
            after: step.after.clone(),
            status,
            reason: shown.result.error.or(shown.result.reason).filter(|_| status != StepStatus::Running),
            question: shown.questions.into_iter().next().map(|asked| asked.question),
            work: Work::of(&run.id, &step.id, status == StepStatus::Running && is_driven).unwrap_or_default(),
        });
    }
    if tasks.is_empty() {
        return Err(Error::bad_input(format!("`{}` has no coding tasks", run.id)));
    }
    Ok(Board { line: report.line, branch: watching::branch_of(&run.id), tasks, cost: watching::cost_of(&run.id) })
}

/// The id of a task, or of the step that checks the base or the merged work.
pub fn logged_step(workspace: &Workspace, run: &RunSummary, name: &str) -> Result<String, Error> {
    let draft = workspace.host.store()?.record(run.key)?.draft;
    if draft.step(name).is_some() || watching::has_begun(&run.id, name) {
        return Ok(name.to_owned());
    }
    Ok(find_task(&draft, name)?.id.clone())
}

#[derive(Serialize, ToSchema)]
pub struct Log {
    #[serde(flatten)]
    pub page: LogPage,
    /// Whether more may come without anything that a person does.
    pub is_open: bool,
}

/// `step` is what [`logged_step`] gave.
pub fn log(workspace: &Workspace, run: &RunSummary, step: &str, offset: u64) -> Result<Log, Error> {
    // Asked first, so that no line can come between the last page and the end.
    let (is_driven, machine) = (workspace.runs.is_driven(run)?, workspace.host.store()?.reader().machine(run.key)?);
    let goes_on = |status| matches!(status, StepStatus::Pending | StepStatus::Running);
    let is_open = is_driven && machine.progress(step).is_some_and(|progress| goes_on(progress.status()));
    Ok(Log { page: watching::read_log(&run.id, step, offset), is_open })
}

pub async fn diff(workspace: &Workspace, run: &RunSummary, task: Option<&str>) -> Result<String, Error> {
    board(workspace, run)?;
    let step = task.map(|name| logged_step(workspace, run, name)).transpose()?;
    let own = run_workspace(&Workspace::of_run(&workspace.host, run)?, run).await?;
    watching::diff(&own, step.as_deref()).await.map_err(broken)
}

#[derive(Serialize, ToSchema)]
pub struct Summary {
    /// In Markdown, for a pull request.
    pub description: String,
    pub branch: String,
    /// The command that merges the branch.
    pub merge: String,
}

pub fn summary(workspace: &Workspace, run: &RunSummary) -> Result<Summary, Error> {
    let report = workspace.reports.report(run)?;
    let output = report.steps.iter().find(|step| step.tool == END).and_then(|step| step.result.output.as_ref());
    let Some(output) = output else {
        let message =
            format!("`{0}` has no checked result yet; `planwright code status {0}` tells how far it is", run.id);
        return Err(Error::new(Kind::Conflict, message));
    };
    let text = |name: &str| output.value[name].as_str().map(str::to_owned);
    let branch = text("branch").unwrap_or_default();
    let description = text("description").or(text("summary")).unwrap_or_default();
    Ok(Summary { description, merge: format!("git merge {branch}"), branch })
}

/// What is left to do once a person's work on a task has passed its check.
pub enum Finished {
    /// The task waited, and its question is answered.
    Answered,
    /// The task with this id has failed, and is to be retried.
    ToRetry(String),
}

/// Checks what a person has made of a task that has failed or waits. Its next call merges that, with no agent.
pub async fn finish_by_hand(
    workspace: &Workspace,
    run: &RunSummary,
    task: &str,
    has_seen: bool,
) -> Result<Finished, Error> {
    let report = workspace.reports.report_with(run, |_| false)?;
    let step = find_task(&report.draft, task)?;
    let shown = report.steps.iter().find(|shown| shown.id == step.id);
    let (status, waits) =
        shown.map_or((StepStatus::Pending, false), |shown| (shown.result.status, !shown.questions.is_empty()));
    if !waits && status != StepStatus::Failed {
        let message = format!(
            "only a task that has failed, or asks a person, is finished by hand, and `{}` is {status}",
            step.id
        );
        return Err(Error::new(Kind::Conflict, message));
    }
    let (own, args) = (as_approved(workspace, run).await?, step.args.known_part("", &mut Default::default()));
    if !waits && report.tools.get(TASK).is_some_and(|tool| tool.outside) {
        let advice =
            format!("`planwright retry {}`, then claim it: the claim starts from the work in its worktree", run.id);
        return Err(Error::new(Kind::Conflict, format!("this run's tasks are claimed; {advice}")));
    }
    let mut opened = tools::Task::open(&own, &files::safe_name(&step.id), args).await.map_err(broken)?;
    opened.finish_by_hand(has_seen).await.map_err(|error| Error::new(Kind::NotDone, error.into_message()))?;
    drop(opened);
    if !waits {
        return Ok(Finished::ToRetry(step.id.clone()));
    }
    let reply = Reply { step: &step.id, value: "finished by hand", ..Default::default() };
    workspace.approvals.answer(run, &reply).map(|()| Finished::Answered)
}
