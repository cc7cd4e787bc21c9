//! What is taken from a run: one step's calls and output, or its plan.

use axum::Json;
use axum::extract::{Path, Query, State};
use planwright_app::runs::results::{self, Calls, StepResult};
use planwright_app::runs::saving;
use planwright_frontend::http::Server;
use planwright_frontend::http::failure::Failed;
use serde::Deserialize;
use serde_json::Value;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::page_size;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(result)).routes(routes!(calls)).routes(routes!(plan_to_repeat))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    step: String,
    /// One call of a `for_each`, counted from 0.
    element: Option<usize>,
}

/// Fetch a step's whole output
#[utoipa::path(get, path = "/api/v1/runs/{id}/result", params(Which), responses((status = 200, description = "The output", body = StepResult)))]
async fn result(
    State(server): State<Server>,
    Path(id): Path<String>,
    Query(which): Query<Which>,
) -> Result<Json<StepResult>, Failed> {
    let found = server.blocking(move |supervisor| {
        results::result(&supervisor.workspace, &supervisor.workspace.runs.find(&id)?, &which.step, which.element)
    });
    found.await.map(Json).map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Range {
    step: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

/// List a step's calls with their real arguments, those that went wrong first
#[utoipa::path(get, path = "/api/v1/runs/{id}/calls", params(Range), responses((status = 200, description = "A page of calls", body = Calls)))]
async fn calls(
    State(server): State<Server>,
    Path(id): Path<String>,
    Query(range): Query<Range>,
) -> Result<Json<Calls>, Failed> {
    let found = server.blocking(move |supervisor| {
        let (workspace, offset) = (&supervisor.workspace, range.offset.unwrap_or(0));
        results::calls(workspace, &workspace.runs.find(&id)?, &range.step, offset, page_size(range.limit))
    });
    found.await.map(Json).map_err(Failed)
}

/// Fetch a run's plan, as another run on another day can use it
#[utoipa::path(get, path = "/api/v1/runs/{id}/plan", responses((status = 200, description = "The plan", body = Object)))]
async fn plan_to_repeat(State(server): State<Server>, Path(id): Path<String>) -> Result<Json<Value>, Failed> {
    let found = server.blocking(move |supervisor| {
        let report = supervisor.workspace.reports.report_with(&supervisor.workspace.runs.find(&id)?, |_| false)?;
        Ok(saving::plan_to_repeat(&report).to_json())
    });
    found.await.map(Json).map_err(Failed)
}
