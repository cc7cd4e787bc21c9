//! The routes by which a run's tasks are watched and steered.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use planwright_app::running::amending;
use planwright_app::{Error, Kind, Workspace};
use planwright_core::approval::Approver;
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::runs::{self, Board, Finished, Log, Summary};
use super::steering::{self, TaskChange, TaskFields};

pub fn routes() -> OpenApiRouter<Server> {
    let reads = OpenApiRouter::new().routes(routes!(task_log)).routes(routes!(run_diff)).routes(routes!(run_summary));
    reads.routes(routes!(list_tasks, change_tasks)).routes(routes!(finish_task))
}

fn require_person(role: Role) -> Result<(), Failed> {
    let refusal = || Failed(Error::new(Kind::Forbidden, "an agent's token cannot change a run's tasks; a person can"));
    (role == Role::Approver).then_some(()).ok_or_else(refusal)
}

/// List a coding run's tasks, with how each stands
#[utoipa::path(get, path = "/api/v1/runs/{id}/tasks", responses((status = 200, description = "The tasks", body = Board)))]
async fn list_tasks(State(server): State<Server>, Path(id): Path<String>) -> Result<Json<Board>, Failed> {
    let board =
        server.blocking(move |supervisor| runs::board(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?));
    board.await.map(Json).map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Reading {
    /// The `next` of the page before.
    offset: Option<u64>,
}

/// Read what a task's agent and check have printed
#[utoipa::path(get, path = "/api/v1/runs/{id}/tasks/{task}/log", params(Reading), responses((status = 200, description = "A page of the log", body = Log)))]
async fn task_log(
    State(server): State<Server>,
    Path((id, task)): Path<(String, String)>,
    Query(reading): Query<Reading>,
) -> Result<Json<Log>, Failed> {
    let log = server.blocking(move |supervisor| {
        let (workspace, run) = (&supervisor.workspace, supervisor.workspace.runs.find(&id)?);
        runs::log(workspace, &run, &runs::logged_step(workspace, &run, &task)?, reading.offset.unwrap_or(0))
    });
    log.await.map(Json).map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Comparing {
    /// Only this task's work, as it now is. Otherwise all that has been merged.
    task: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Patch {
    diff: String,
}

/// Show what a coding run, or one of its tasks, has changed
#[utoipa::path(get, path = "/api/v1/runs/{id}/diff", params(Comparing), responses((status = 200, description = "The change", body = Patch)))]
async fn run_diff(
    State(server): State<Server>,
    Path(id): Path<String>,
    Query(comparing): Query<Comparing>,
) -> Result<Json<Patch>, Failed> {
    let diff = server.computing(async move |supervisor| {
        runs::diff(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?, comparing.task.as_deref()).await
    });
    diff.await.map(|diff| Json(Patch { diff })).map_err(Failed)
}

/// Sum up a coding run that has succeeded
#[utoipa::path(get, path = "/api/v1/runs/{id}/summary", responses((status = 200, description = "The summary", body = Summary)))]
async fn run_summary(State(server): State<Server>, Path(id): Path<String>) -> Result<Json<Summary>, Failed> {
    let summary =
        server.blocking(move |supervisor| runs::summary(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?));
    summary.await.map(Json).map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Changing {
    change: TaskChange,
    /// That of the difference which was shown. Without it, nothing is changed.
    digest: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Changed {
    /// As it is to be sent again, with the parts of a split.
    change: TaskChange,
    /// The difference in words.
    changes: Vec<String>,
    digest: String,
    applied: bool,
}

/// Add, edit, drop, split or reorder tasks that have not started, or try a failed one again
///
/// It needs the approver's token. The first request shows the difference, and a second with its digest applies it.
#[utoipa::path(post, path = "/api/v1/runs/{id}/tasks", request_body = Changing, responses((status = 200, description = "The difference", body = Changed)))]
async fn change_tasks(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<Changing>,
) -> Result<Json<Changed>, Failed> {
    require_person(role)?;
    let changed = server.computing(async move |supervisor| {
        let run = supervisor.workspace.runs.find(&id)?;
        let own = Workspace::of_run(&supervisor.workspace.host, &run)?;
        let change = steering::complete(&own, &run, body.change).await?;
        let amendment = steering::propose(&own, &run, change.clone()).await?;
        let digest = amendment.digest();
        if let Some(seen) = &body.digest {
            if *seen != digest {
                return Err(Error::new(
                    Kind::Conflict,
                    "the run has changed since that difference was shown; look again",
                ));
            }
            amending::apply(&own, &run, &amendment, Some(Approver::Token))?;
            supervisor.drive(run);
        }
        Ok(Changed { change, changes: amendment.changes, digest, applied: body.digest.is_some() })
    });
    changed.await.map(Json).map_err(Failed)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Finishing {
    /// The person has verified the task's visual instructions in a browser.
    seen: bool,
}

/// Check and merge a task that a person has finished in its worktree
///
/// It needs the approver's token. If the check fails, nothing is merged and the code is `not_done`.
#[utoipa::path(post, path = "/api/v1/runs/{id}/tasks/{task}/finish", request_body = Option<Finishing>, responses((status = 200, description = "The tasks", body = Board)))]
async fn finish_task(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path((id, task)): Path<(String, String)>,
    Body(body): Body<Finishing>,
) -> Result<Json<Board>, Failed> {
    require_person(role)?;
    let board = server.computing(async move |supervisor| {
        let (workspace, run) = (&supervisor.workspace, supervisor.workspace.runs.find(&id)?);
        if let Finished::ToRetry(task) = runs::finish_by_hand(workspace, &run, &task, body.seen).await? {
            let own = Workspace::of_run(&workspace.host, &run)?;
            let restart =
                steering::propose(&own, &run, TaskChange::Edit { task, fields: TaskFields::default() }).await?;
            amending::apply(&own, &run, &restart, Some(Approver::Token))?;
        }
        supervisor.drive(run.clone());
        runs::board(workspace, &run)
    });
    board.await.map(Json).map_err(Failed)
}
