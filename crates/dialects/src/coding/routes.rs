//! Faction OS's route for planning a feature.

use axum::extract::State;
use axum::{Extension, Json};
use planwright_app::Error;
use planwright_app::plans::Submission;
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::planning;
use super::tools::Commands;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new().routes(routes!(plan_tasks))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Feature {
    prompt: String,
    /// Must be the server's project, or a folder in it.
    cwd: Option<String>,
    mission_id: Option<String>,
    /// Each task waits for a person before it is merged.
    #[serde(default)]
    review: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Planned {
    /// Also the id of the run, by which it is approved.
    plan_id: String,
    mission_id: String,
    state: String,
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    #[schema(value_type = Object)]
    plan: Value,
    /// What the tasks will not see, and who pays for the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cautions: Vec<String>,
}

/// Split a feature into coding tasks, which then await approval
#[utoipa::path(post, path = "/tasks/plan", request_body = Feature, responses((status = 200, description = "The plan", body = Planned)))]
async fn plan_tasks(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Body(body): Body<Feature>,
) -> Result<Json<Planned>, Failed> {
    server
        .computing(async move |supervisor| {
            let workspace =
                planning::for_coding(&supervisor.workspace, Commands { review: body.review, ..Commands::default() });
            let is_inside = |cwd: &String| {
                workspace
                    .config
                    .project()
                    .join(cwd)
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(workspace.config.project()))
            };
            if !body.cwd.iter().all(is_inside) {
                return Err(Error::bad_input("`cwd` is not in this server's project"));
            }
            let plan = planning::plan_feature(&workspace, &body.prompt).await?;
            let (submission, cautions) = planning::prepare_feature(&workspace, &plan, body.mission_id.clone()).await?;
            let run = workspace.submissions.submit(Submission { by_agent: role == Role::Agent, ..submission })?;
            Ok(Json(Planned {
                mission_id: body.mission_id.unwrap_or_else(|| run.id.clone()),
                plan_id: run.id,
                state: run.status.to_string(),
                source: plan.source().to_owned(),
                plan: plan.to_json(),
                cautions,
                fallback: plan.planner.fallback,
            }))
        })
        .await
        .map_err(Failed)
}
