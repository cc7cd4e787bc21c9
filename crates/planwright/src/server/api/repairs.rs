//! Putting a run right: retrying it, and taking it back.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use planwright_app::running::retrying::{self, RetryRequest};
use planwright_app::running::undoing::{self, UndoReport};
use planwright_app::runs::RunReport;
use planwright_app::{Error, Kind};
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(retry)).routes(routes!(plan_undo, undo))
}

/// Ask to call again what failed
///
/// The run then awaits approval, and stays as it was if that is refused. An agent's token can ask only about a run
/// that an agent submitted.
#[utoipa::path(post, path = "/api/v1/runs/{id}/retry", request_body = Option<RetryRequest>, responses((status = 200, description = "The run", body = RunReport)))]
async fn retry(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<RetryRequest>,
) -> Result<Json<RunReport>, Failed> {
    server
        .computing(async move |supervisor| {
            let run = supervisor.workspace.runs.find_for(&id, role == Role::Agent)?;
            retrying::request_retry(&supervisor.workspace, &run, body).await?;
            supervisor.workspace.reports.report(&run).map(Json)
        })
        .await
        .map_err(Failed)
}

/// Show what taking a run back would change
#[utoipa::path(get, path = "/api/v1/runs/{id}/undo", responses((status = 200, description = "The changes", body = UndoReport)))]
async fn plan_undo(State(server): State<Server>, Path(id): Path<String>) -> Result<Json<UndoReport>, Failed> {
    server
        .blocking(move |supervisor| {
            undoing::plan_undo(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?).map(Json)
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Confirming {
    /// That of the changes which were shown. If they are others by now, nothing is undone.
    digest: Option<String>,
}

/// Take back a run's changes to files
///
/// It needs the approver's token. A file that has changed since is kept, and has the action `keep`.
#[utoipa::path(post, path = "/api/v1/runs/{id}/undo", request_body = Option<Confirming>, responses((status = 200, description = "What was done", body = UndoReport)))]
async fn undo(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<Confirming>,
) -> Result<Json<UndoReport>, Failed> {
    if role != Role::Approver {
        return Err(Failed(Error::new(
            Kind::Forbidden,
            "an agent's token cannot undo; a person can, with `planwright undo`",
        )));
    }
    server
        .computing(async move |supervisor| {
            undoing::undo(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?, body.digest.as_deref())
                .await
                .map(Json)
        })
        .await
        .map_err(Failed)
}
