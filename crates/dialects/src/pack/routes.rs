//! helmdeck's routes for packs, of which we have one.

use std::time::Instant;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use planwright_app::{Error, Kind};
use planwright_frontend::http::Server;
use planwright_frontend::http::failure::Body;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::planning;
use crate::pack;

pub fn routes() -> OpenApiRouter<Server> {
    let versioned =
        get(async |Path((name, version)): Path<(String, String)>| describe(Path(unversioned(name, &version))).await)
            .post(async |server: State<Server>, Path((name, version)): Path<(String, String)>, body: Body<Value>| {
                call(server, Path(unversioned(name, &version)), body).await
            });
    OpenApiRouter::new()
        .routes(routes!(list))
        .routes(routes!(describe, call))
        .route("/api/v1/packs/{name}/{version}", versioned)
}

fn unversioned(name: String, version: &str) -> String {
    if version == pack::VERSION { name } else { format!("{name}/{version}") }
}

/// Here `error` is the code.
#[derive(Serialize, ToSchema)]
pub struct PackFailure {
    error: &'static str,
    message: String,
}

impl PackFailure {
    pub fn new(code: &'static str, message: String) -> Self {
        Self { error: if code == "bad_input" { "invalid_input" } else { code }, message }
    }
}

struct Failed(Error);

impl IntoResponse for Failed {
    fn into_response(self) -> Response {
        let (status, code) = match self.0.kind() {
            Kind::BadInput => (StatusCode::BAD_REQUEST, "invalid_input"),
            Kind::NotFound => (StatusCode::NOT_FOUND, "not_found"),
            Kind::ModelFailed if self.0.has_timed_out() => (StatusCode::GATEWAY_TIMEOUT, "timeout"),
            Kind::ModelFailed => (StatusCode::BAD_GATEWAY, "handler_failed"),
            Kind::InvalidPlan => (StatusCode::BAD_GATEWAY, "invalid_output"),
            Kind::BadSource | Kind::SourceFailed => (StatusCode::SERVICE_UNAVAILABLE, "packs_unavailable"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        };
        (status, Json(PackFailure::new(code, self.0.to_string()))).into_response()
    }
}

#[derive(Serialize, ToSchema)]
struct Pack {
    name: &'static str,
    description: &'static str,
    versions: Vec<&'static str>,
    latest: &'static str,
}

fn find(name: &str) -> Result<Pack, Failed> {
    let pack =
        Pack { name: pack::NAME, description: pack::DESCRIPTION, versions: vec![pack::VERSION], latest: pack::VERSION };
    (name == pack.name)
        .then_some(pack)
        .ok_or_else(|| Failed(Error::new(Kind::NotFound, format!("there is no pack `{name}` here"))))
}

/// List the packs
#[utoipa::path(get, path = "/api/v1/packs", operation_id = "list_packs", responses((status = 200, description = "The packs", body = Vec<Pack>)))]
async fn list() -> Result<Json<[Pack; 1]>, Failed> {
    Ok(Json([find(pack::NAME)?]))
}

/// Describe a pack
#[utoipa::path(get, path = "/api/v1/packs/{name}", operation_id = "describe_pack", params(("name" = String, Path, example = "helmdeck.plan")),
    responses((status = 200, description = "The pack", body = Pack)))]
async fn describe(Path(name): Path<String>) -> Result<Json<Pack>, Failed> {
    find(&name).map(Json)
}

/// Only describes the body, which the dialect reads by its own rules.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it is only a schema")]
struct PackInput {
    user_intent: String,
    #[schema(example = "planwright/builtin")]
    model: String,
    #[schema(value_type = Option<Object>)]
    context: Option<Value>,
    max_tokens: Option<f64>,
}

#[derive(Serialize, ToSchema)]
struct Envelope {
    pack: &'static str,
    version: &'static str,
    #[schema(value_type = Object)]
    output: Value,
    duration_ms: u64,
}

/// Plan in helmdeck's format
#[utoipa::path(post, path = "/api/v1/packs/{name}", operation_id = "call_pack", params(("name" = String, Path, example = "helmdeck.plan")),
    request_body = PackInput, responses((status = 200, description = "The plan", body = Envelope)))]
async fn call(
    State(server): State<Server>,
    Path(name): Path<String>,
    Body(body): Body<Value>,
) -> Result<Json<Envelope>, Failed> {
    let (pack, started) = (find(&name)?, Instant::now());
    let input = pack::Input::read(&body).map_err(Failed)?;
    let output = server
        .computing(async move |supervisor| planning::plan_pack(&supervisor.workspace, &input, None).await)
        .await
        .map_err(Failed)?;
    Ok(Json(Envelope {
        pack: pack.name,
        version: pack.latest,
        output: json!(output),
        duration_ms: started.elapsed().as_millis() as u64,
    }))
}
