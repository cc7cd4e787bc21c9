//! Coding tasks that agents take for themselves. An agent's word never completes one: the check does.

use std::time::Duration;

use planwright_app::runs::time;
use planwright_app::{Error, Kind, Workspace};
use planwright_core::output::Output;
use planwright_core::run::{CallId, Event, Hold, Millis, Settlement};
use planwright_engine::store::{RunSummary, Task};
use planwright_tools::call::CallError;
use planwright_tools::{files, system};
use serde::Serialize;
use serde_json::Value;

use super::runs::{as_approved, broken};
use super::tools::{self, RunWorkspace};

const USUAL_LEASE: Duration = Duration::from_mins(30);
/// Held, and renewed, until the claim is handed over, so that a claimer that dies first does not keep the task.
const FIRST_LEASE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct TaskView {
    pub run: String,
    pub task: String,
    pub title: String,
    pub prompt: String,
    #[serde(flatten)]
    pub lease: Option<Lease>,
}

#[derive(Serialize)]
pub struct Lease {
    pub claim: String,
    pub worktree: String,
    pub expires_at: String,
}

pub struct HandIn<'a> {
    pub claim: &'a str,
    pub report: &'a str,
    /// The agent has verified the task's visual instructions in a browser.
    pub has_seen: bool,
}

fn view(task: &Task) -> TaskView {
    let text = |name: &str| task.args[name].as_str().unwrap_or_default().to_owned();
    TaskView {
        run: task.run_id.clone(),
        task: task.step.clone(),
        title: text("title"),
        prompt: text("prompt"),
        lease: None,
    }
}

fn lease_end(lease: Option<Duration>) -> Millis {
    system::now() + lease.unwrap_or(USUAL_LEASE).as_millis() as Millis
}

async fn open<'a>(own: &'a RunWorkspace, task: &Task) -> Result<tools::Task<'a>, Error> {
    tools::Task::open(own, &files::safe_name(&task.step), task.args.clone()).await.map_err(broken)
}

fn free_task(workspace: &Workspace, run: Option<&str>, step: Option<&str>) -> Result<Option<Task>, Error> {
    let run = run.map(|id| workspace.runs.find(id)).transpose()?.map(|run| run.key);
    Ok(workspace.host.existing_store()?.map(|store| store.next_task(tools::TASK, run, step)).transpose()?.flatten())
}

pub fn next_task(workspace: &Workspace, run: Option<&str>) -> Result<Option<TaskView>, Error> {
    Ok(free_task(workspace, run, None)?.as_ref().map(view))
}

pub async fn claim_task(
    workspace: &Workspace,
    run: Option<&str>,
    step: Option<&str>,
    holder: &str,
    lease: Option<Duration>,
) -> Result<Option<TaskView>, Error> {
    let Some(store) = workspace.host.existing_store()? else { return Ok(None) };
    let claimed = store.transaction(|| {
        Ok::<_, Error>(
            free_task(workspace, run, step)?
                .map(|task| store.claim_task(task, holder, lease_end(Some(FIRST_LEASE))))
                .transpose()?,
        )
    })?;
    let Some(task) = claimed else { return Ok(None) };
    let claim = task.claim.clone().unwrap_or_default();
    let prepare = async {
        let own = as_approved(workspace, &store.summary(task.run)?).await?;
        let mut worktree = open(&own, &task).await?;
        // Whoever merged it may have died before it could say so.
        if worktree.merged().await.map_err(broken)?.is_none() {
            worktree.begin_claim(&claim).await.map_err(broken)?;
        }
        let lease = Lease {
            claim: claim.clone(),
            worktree: worktree.place().display().to_string(),
            expires_at: renew_claim(workspace, &claim, lease)?,
        };
        Ok(Some(TaskView { prompt: worktree.prompt(), lease: Some(lease), ..view(&task) }))
    };
    let keep = async {
        loop {
            tokio::time::sleep(FIRST_LEASE / 5).await;
            renew_claim(workspace, &claim, Some(FIRST_LEASE))?;
        }
    };
    let prepared = tokio::select! { prepared = prepare => prepared, lost = keep => lost };
    prepared.inspect_err(|_| drop(store.set_lease(&claim, None)))
}

fn held_task(workspace: &Workspace, claim: &str) -> Result<Task, Error> {
    let task = workspace.host.existing_store()?.map(|store| store.claimed_task(claim)).transpose()?.flatten();
    task.ok_or_else(|| {
            Error::new(
                Kind::Conflict,
                format!(
                    "`{claim}` holds no task: it was done or released, its run has ended, another agent has it since its lease ran out, or it is of another project (`-C` names that)"
                ),
            )
        })
}

/// Returns when the new lease runs out.
pub fn renew_claim(workspace: &Workspace, claim: &str, lease: Option<Duration>) -> Result<String, Error> {
    let (store, end) = (workspace.host.store()?, lease_end(lease));
    store.transaction(|| Ok::<_, Error>(held_task(workspace, claim).map(|_| store.set_lease(claim, Some(end)))??))?;
    Ok(time(end))
}

pub fn release_claim(workspace: &Workspace, claim: &str) -> Result<(), Error> {
    held_task(workspace, claim)?;
    Ok(workspace.host.store()?.set_lease(claim, None)?)
}

/// Checks and merges the work. The run must then be driven, so that the task's dependants become ready.
pub async fn hand_in(
    workspace: &Workspace,
    HandIn { claim, report, has_seen }: HandIn<'_>,
) -> Result<(RunSummary, Value), Error> {
    renew_claim(workspace, claim, None)?;
    let (store, task) = (workspace.host.store()?, held_task(workspace, claim)?);
    let own = as_approved(workspace, &store.summary(task.run)?).await?;
    let judged = open(&own, &task).await?.hand_in(claim, &workspace.host.secrets.hide(report), has_seen).await;
    let mut said = match &judged {
        Ok(result) => serde_json::json!({"status": "succeeded", "summary": result["summary"]}),
        Err(CallError::Held(Hold::Question(question))) => {
            serde_json::json!({"status": "waiting", "summary": format!("A person is asked: {question}")})
        }
        Err(error) => return Err(Error::new(Kind::NotDone, error.clone().into_message())),
    };
    workspace.runs.record(task.run, None, |_| {
        let settlement = match judged {
            Ok(result) => {
                let summary = result["summary"].as_str().map(str::to_owned);
                Settlement::Done {
                    output: store.put_output(task.run, Output::with_text(result, summary), &workspace.host.secrets)?,
                }
            }
            Err(question) => Settlement::Ask { question: question.into_message() },
        };
        Ok(vec![Event::Settled { call: CallId { step: task.step.clone(), element: 0 }, settlement }])
    })?;
    (said["run"], said["task"]) = (task.run_id.into(), task.step.into());
    Ok((store.summary(task.run)?, said))
}
