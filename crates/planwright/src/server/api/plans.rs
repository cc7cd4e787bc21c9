//! Tools and plans. Nothing here is stored or run.

use axum::Json;
use axum::extract::{Query, State};
use planwright_app::planning::editing::{self, Edit};
use planwright_app::planning::{PlanOptions, Proposal, correcting};
use planwright_app::{Error, Workspace, describe};
use planwright_core::check::Inputs;
use planwright_core::plan;
use planwright_frontend::http::failure::{Body, Failed};
use planwright_frontend::http::{Role, Server};
use planwright_tools::sources::Freshness;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::page_size;
use crate::server::layout::Direction;
use crate::server::view::PlanView;

pub fn routes() -> OpenApiRouter<Server> {
    OpenApiRouter::new()
        .routes(routes!(tools))
        .routes(routes!(make_plan))
        .routes(routes!(check))
        .routes(routes!(edit))
        .routes(routes!(correct))
        .routes(routes!(view_plan))
        .routes(routes!(words))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    /// Ranks the tools for these words.
    query: Option<String>,
    /// Leaves out the tools that have nothing to do with them.
    #[serde(default)]
    matching: bool,
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Tools {
    #[schema(value_type = Vec<Object>)]
    tools: Vec<Value>,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<usize>,
    /// What is wrong with the sources, such as a server that did not start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
}

/// List or search the tools
#[utoipa::path(get, path = "/api/v1/tools", params(Search), responses((status = 200, description = "The tools, best first", body = Tools)))]
async fn tools(State(server): State<Server>, Query(search): Query<Search>) -> Result<Json<Tools>, Failed> {
    server
        .computing(async move |supervisor| {
            let (catalog, start) =
                (supervisor.workspace.tools.catalog(Freshness::Cached).await?, search.cursor.unwrap_or(0));
            let ranked = match search.query.filter(|query| !query.trim().is_empty()) {
                Some(query) if search.matching => supervisor.workspace.planning.matching(&query).await?,
                // The whole ranking, so that every page comes from the same one.
                Some(query) => supervisor.workspace.planning.shortlist(&query, None, catalog.len()).await?,
                None => supervisor.workspace.tools.listing().await?,
            };
            let tools: Vec<Value> =
                ranked.iter().skip(start).take(page_size(search.limit)).map(|tool| describe::tool(tool)).collect();
            let next = Some(start.saturating_add(tools.len())).filter(|next| *next < ranked.len());
            Ok(Json(Tools { tools, total: ranked.len(), next, problems: supervisor.workspace.tools.problems().await? }))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Wish {
    #[schema(example = "list the files in docs")]
    request: String,
    /// `builtin`, or `PROVIDER/NAME` of a provider that the server has a key or settings for.
    model: Option<String>,
    #[serde(default)]
    explain: bool,
}

pub(super) async fn propose(workspace: &Workspace, request: &str, model: Option<String>) -> Result<Proposal, Error> {
    model.iter().try_for_each(|name| workspace.models.admit(name))?;
    workspace.planning.plan_with(request, PlanOptions { model, ..PlanOptions::default() }).await
}

/// Plan a request
#[utoipa::path(post, path = "/api/v1/plans", request_body = Wish, responses((status = 200, description = "The checked plan", body = Object)))]
async fn make_plan(State(server): State<Server>, Body(wish): Body<Wish>) -> Result<Json<Value>, Failed> {
    server
        .computing(async move |supervisor| {
            Ok(Json(propose(&supervisor.workspace, &wish.request, wish.model).await?.to_json(wish.explain)))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Checking {
    #[schema(value_type = Object, example = json!({"steps": [{"id": "a", "tool": "list_files"}]}))]
    plan: Value,
}

#[derive(Serialize, ToSchema)]
struct Checked {
    ok: bool,
    digest: Option<String>,
    #[schema(value_type = Vec<Object>)]
    errors: Value,
    #[schema(value_type = Vec<Object>)]
    warnings: Value,
}

/// Check a plan
#[utoipa::path(post, path = "/api/v1/check", request_body = Checking, responses((status = 200, description = "The verdict, with every fault", body = Checked)))]
async fn check(State(server): State<Server>, Body(body): Body<Checking>) -> Result<Json<Checked>, Failed> {
    server
        .computing(async move |supervisor| match supervisor.workspace.checker.check(plan::read(&body.plan)).await {
            Ok(plan) => Ok(Json(Checked {
                ok: true,
                digest: Some(supervisor.workspace.checker.digest(&plan)),
                errors: json!([]),
                warnings: json!(plan.warnings()),
            })),
            Err(error) => match error.diagnostics() {
                Some(faults) => Ok(Json(Checked {
                    ok: false,
                    digest: None,
                    errors: json!(faults.errors),
                    warnings: json!(faults.warnings),
                })),
                None => Err(error),
            },
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Editing {
    #[schema(value_type = Object, example = json!({"steps": [{"id": "a", "tool": "list_files"}]}))]
    plan: Value,
    #[schema(example = "a")]
    step: String,
    change: Change,
}

/// A `value` is read as if a person had typed it. `@STEP/POINTER` takes an output, and `@@` stands for an `@`.
/// For `set`, an empty one removes the argument. `put` takes a value of the plan format for `/args/NAME` or `/for_each`,
/// or null for none. `add` puts a new step after this one, and `move_up` puts this one before the step above it.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Change {
    Set { argument: String, value: String },
    Answer { path: String, value: String },
    Put { path: String, value: Value },
    Swap { tool: String },
    Add { tool: String, words: Option<String> },
    MoveUp,
    Drop,
}

/// Correct one step of a plan
#[utoipa::path(post, path = "/api/v1/plans/edit", request_body = Editing, responses((status = 200, description = "The plan, checked again", body = Object)))]
async fn edit(State(server): State<Server>, Body(body): Body<Editing>) -> Result<Json<Value>, Failed> {
    server
        .computing(async move |supervisor| {
            let edit = match &body.change {
                Change::Set { argument, value } => Edit::SetArgument { name: argument, typed: value },
                Change::Answer { path, value } => Edit::Answer { path, typed: value },
                Change::Swap { tool } => Edit::SwapTool(tool),
                Change::Put { path, value } => Edit::Put { path, value },
                Change::Add { tool, words } => Edit::Add { tool, words: words.as_deref().unwrap_or_default() },
                Change::MoveUp => Edit::MoveUp,
                Change::Drop => Edit::Drop,
            };
            let plan = supervisor.workspace.checker.check(plan::read(&body.plan)).await?;
            Ok(Json(json!(editing::edit(&supervisor.workspace, &plan, &body.step, edit).await?)))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Correcting {
    #[schema(value_type = Object, example = json!({"steps": [{"id": "a", "tool": "list_files"}]}))]
    plan: Value,
    #[schema(example = "save it as CSV")]
    words: String,
}

#[derive(Serialize, ToSchema)]
struct Corrected {
    #[schema(value_type = Object)]
    plan: Value,
    /// Lines that begin with `-` for what has gone, and `+` for what is new.
    difference: Vec<String>,
}

/// Correct a plan in words
#[utoipa::path(post, path = "/api/v1/plans/correct", request_body = Correcting, responses((status = 200, description = "The new plan, and how it differs", body = Corrected)))]
async fn correct(State(server): State<Server>, Body(body): Body<Correcting>) -> Result<Json<Corrected>, Failed> {
    server
        .computing(async move |supervisor| {
            let plan = supervisor.workspace.checker.check(plan::read(&body.plan)).await?;
            let corrected = correcting::correct(&supervisor.workspace, plan.draft(), &body.words).await?;
            Ok(Json(Corrected { plan: json!(corrected.plan), difference: corrected.difference }))
        })
        .await
        .map_err(Failed)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Viewing {
    #[schema(value_type = Object, example = json!({"steps": [{"id": "a", "tool": "list_files"}]}))]
    plan: Value,
    /// With one, the steps are also laid out as a graph.
    direction: Option<Direction>,
    /// The values that the plan's inputs are to have, which may decide what it does to files.
    #[serde(default)]
    #[schema(value_type = Object)]
    inputs: Inputs,
}

/// Describe a plan for a person
#[utoipa::path(post, path = "/api/v1/plans/view", request_body = Viewing, responses((status = 200, description = "The view", body = PlanView)))]
async fn view_plan(
    State(server): State<Server>,
    axum::Extension(role): axum::Extension<Role>,
    Body(body): Body<Viewing>,
) -> Result<Json<PlanView>, Failed> {
    server
        .computing(async move |supervisor| {
            let plan = supervisor.workspace.checker.check(plan::read(&body.plan)).await?;
            let mut view =
                PlanView::of(plan.draft(), &supervisor.workspace.host, |step| Some(plan.tool(step)), body.direction);
            view.digest = Some(supervisor.workspace.checker.digest(&plan));
            if role == Role::Approver {
                view.stakes = supervisor.workspace.stakes.of_plan(&plan, &body.inputs);
            }
            view.warnings
                .extend(plan.warnings().iter().map(|warning| format!("{}; {}", warning.message, warning.help)));
            Ok(Json(view))
        })
        .await
        .map_err(Failed)
}

#[derive(Serialize, ToSchema)]
struct Words {
    /// Each has `words` and their `role`, as `--explain` gives them. There are none if that cannot be told.
    #[schema(value_type = Vec<Object>)]
    marks: Value,
}

/// Tell what each word of a plan's request became
#[utoipa::path(post, path = "/api/v1/plans/words", request_body = Checking, responses((status = 200, description = "The words", body = Words)))]
async fn words(State(server): State<Server>, Body(body): Body<Checking>) -> Result<Json<Words>, Failed> {
    let marks = server
        .computing(async move |supervisor| supervisor.workspace.planning.marks_of(&plan::read(&body.plan).0).await);
    Ok(Json(Words { marks: json!(marks.await?) }))
}
