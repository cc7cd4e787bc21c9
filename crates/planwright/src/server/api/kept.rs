//! The plans that are kept: those saved in files, and those that the planner remembers.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use planwright_app::plans::saved_plans;
use planwright_app::{Error, Kind};
use planwright_core::tool::Tool;
use planwright_frontend::http::failure::Failed;
use planwright_frontend::http::{Role, Server};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::page_size;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(list_saved)).routes(routes!(list_memory)).routes(routes!(forget))
}

#[derive(Serialize, ToSchema)]
struct SavedPlan {
    name: String,
    description: String,
    #[schema(value_type = Object)]
    plan: Value,
}

#[derive(Serialize, ToSchema)]
struct SavedPlans {
    plans: Vec<SavedPlan>,
    /// About the files that cannot be read.
    problems: Vec<String>,
}

/// List the saved plans
///
/// They are those among the tool sources. The approver's token also gets those in the project's `plans` folder.
#[utoipa::path(get, path = "/api/v1/saved", responses((status = 200, description = "The plans", body = SavedPlans)))]
async fn list_saved(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
) -> Result<Json<SavedPlans>, Failed> {
    let listed = server.computing(async move |supervisor| {
        let (tools, problems) = saved_plans(&supervisor.workspace, role == Role::Approver).await?;
        let secrets = &supervisor.workspace.host.secrets;
        let described = |tool: Tool| {
            let plan = secrets.hidden(tool.steps_of?.to_json());
            Some(SavedPlan { name: tool.name, description: secrets.hide(&tool.description), plan })
        };
        Ok(SavedPlans { plans: tools.into_iter().filter_map(described).collect(), problems })
    });
    listed.await.map(Json).map_err(Failed)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Recalling {
    /// Only those whose request holds this text.
    query: Option<String>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Memory {
    /// As `memory list --json` gives them.
    #[schema(value_type = Vec<Object>)]
    entries: Vec<Value>,
    total: usize,
}

/// List the plans that the planner remembers, newest first
#[utoipa::path(get, path = "/api/v1/memory", params(Recalling), responses((status = 200, description = "A page of them", body = Memory)))]
async fn list_memory(State(server): State<Server>, Query(wanted): Query<Recalling>) -> Result<Json<Memory>, Failed> {
    let listed = server.blocking(move |supervisor| {
        let all = supervisor.workspace.lessons.containing(&wanted.query.unwrap_or_default())?;
        let page = all.iter().skip(wanted.offset.unwrap_or(0)).take(page_size(wanted.limit));
        Ok(Memory { entries: page.map(planwright_app::describe::lesson).collect(), total: all.len() })
    });
    listed.await.map(Json).map_err(Failed)
}

#[derive(Serialize, ToSchema)]
struct Forgotten {
    forgotten: usize,
}

/// Forget a remembered plan
///
/// It needs the approver's token.
#[utoipa::path(delete, path = "/api/v1/memory/{id}", responses((status = 200, description = "It is gone", body = Forgotten)))]
async fn forget(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<i64>,
) -> Result<Json<Forgotten>, Failed> {
    if role != Role::Approver {
        return Err(Failed(Error::new(Kind::Forbidden, "an agent's token cannot change the memory; a person can")));
    }
    let forgotten = server.blocking(move |supervisor| supervisor.workspace.lessons.forget(Some(id))).await?;
    Ok(Json(Forgotten { forgotten }))
}
