//! Putting a run right: retrying it, and taking it back.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::{Error, Kind};
use crate::server::App;
use crate::server::failure::Body;
use crate::server::tokens::Role;
use crate::service::{RetryRequest, RunReport, Undoing};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(retry)).routes(routes!(plan_undo, undo))
}

/// Ask to call again what failed
///
/// The run then awaits approval, and stays as it was if that is refused. An agent's token can ask only about a run
/// that an agent submitted.
#[utoipa::path(post, path = "/api/v1/runs/{id}/retry", request_body = Option<RetryRequest>, responses((status = 200, description = "The run", body = RunReport)))]
async fn retry(
    State(app): State<App>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<RetryRequest>,
) -> Result<Json<RunReport>, Error> {
    app.thinking(async move |supervisor| {
        let run = supervisor.service.find_run_for(&id, role == Role::Agent)?;
        supervisor.service.request_retry(&run, body).await?;
        supervisor.service.report(&run).map(Json)
    })
    .await
}

/// Show what taking a run back would change
#[utoipa::path(get, path = "/api/v1/runs/{id}/undo", responses((status = 200, description = "The changes", body = Undoing)))]
async fn plan_undo(State(app): State<App>, Path(id): Path<String>) -> Result<Json<Undoing>, Error> {
    app.blocking(move |supervisor| supervisor.service.plan_undo(&supervisor.service.find_run(&id)?).map(Json)).await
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
#[utoipa::path(post, path = "/api/v1/runs/{id}/undo", request_body = Option<Confirming>, responses((status = 200, description = "What was done", body = Undoing)))]
async fn undo(
    State(app): State<App>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
    Body(body): Body<Confirming>,
) -> Result<Json<Undoing>, Error> {
    if role != Role::Approver {
        return Err(Error::new(Kind::Forbidden, "an agent's token cannot undo; a person can, with `planwright undo`"));
    }
    app.thinking(async move |supervisor| {
        supervisor.service.undo(&supervisor.service.find_run(&id)?, body.digest.as_deref()).await.map(Json)
    })
    .await
}
