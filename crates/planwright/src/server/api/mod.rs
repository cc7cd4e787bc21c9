//! The JSON API. Its replies are those of the command line's `--json`.

mod kept;
mod plans;
mod repairs;
mod results;
mod runs;

use axum::extract::State;
use axum::{Extension, Json};
use planwright_frontend::http::{Role, Server};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

const PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

pub fn routes() -> OpenApiRouter<Server> {
    let parts = [plans::routes(), runs::routes(), results::routes(), repairs::routes(), kept::routes()];
    parts.into_iter().fold(OpenApiRouter::new().routes(routes!(caller)), OpenApiRouter::merge)
}

fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(PAGE).clamp(1, LARGEST_PAGE)
}

#[derive(Serialize, ToSchema)]
struct Caller {
    /// Whether the token is a person's.
    may_decide: bool,
    /// The name of the project's folder.
    project: String,
    /// The planner that a request gets if it names none.
    model: String,
}

/// Tell what the token may do
#[utoipa::path(get, path = "/api/v1/caller", responses((status = 200, description = "The caller", body = Caller)))]
async fn caller(State(server): State<Server>, Extension(role): Extension<Role>) -> Json<Caller> {
    let workspace = &server.supervisor.workspace;
    let project = workspace.config.project().file_name().unwrap_or_default().to_string_lossy().into_owned();
    Json(Caller { may_decide: role == Role::Approver, project, model: workspace.config.default_model().to_owned() })
}
