//! The two MCP servers over Streamable HTTP, and the gate's administration routes.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, delete, get, post};
use axum::{Extension, Json, Router};
use planwright_runtime::system::new_id;
use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};

use super::failure::{BODY_BYTES, Refusal, status_of};
use super::tokens::Role;
use super::{APPROVER, App};
use crate::error::{Error, Kind};
use crate::mcp::{GateServer, PlannerServer, Sender};

const SESSION: &str = "mcp-session-id";
const MOST_SESSIONS: usize = 1000;
const LONGEST_SESSION: usize = 200;
const GATE: [&str; 2] = ["/mcp/gate", "/api/v2/mcp/__builtin_skills__"];

pub fn serves(path: &str) -> bool {
    path == "/mcp" || GATE.contains(&path)
}

pub fn administers(path: &str) -> bool {
    path.starts_with("/api/v2/admin/")
}

fn over_http<S: ServerHandler + Clone>(
    server: S,
    sessions: Option<Arc<LocalSessionManager>>,
) -> StreamableHttpService<S, LocalSessionManager> {
    let mut config = StreamableHttpServerConfig::default();
    // The guard has looked at `Host` and `Origin` already.
    config.allowed_hosts.clear();
    (config.legacy_session_mode, config.json_response, config.max_request_body_bytes) =
        (sessions.is_some(), true, BODY_BYTES);
    StreamableHttpService::new(move || Ok(server.clone()), sessions.unwrap_or_default(), config)
}

pub fn routes(app: &App, page: String) -> Router<App> {
    let sessions = Arc::new(LocalSessionManager::default());
    let planner = over_http(PlannerServer::new(app.keeper.clone(), Some(page)), Some(sessions.clone()));
    let planning = async move |Extension(role): Extension<Role>, mut request: Request| {
        if !request.headers().contains_key(SESSION) && sessions.sessions.read().await.len() >= MOST_SESSIONS {
            return Refusal::busy(format!("{MOST_SESSIONS} sessions are open already")).into_response();
        }
        request.extensions_mut().insert(Sender { is_person: role == Role::Approver, session: String::new() });
        planner.handle(request).await.into_response()
    };
    let gate = over_http(GateServer::new(app.gate.clone()), None);
    let gating = async move |Extension(role): Extension<Role>, request: Request| pass_gate(&gate, role, request).await;
    let admin = Router::new()
        .route("/plans", get(plans))
        .route("/plans/{id}", delete(remove_plan))
        .route("/confirmations", get(confirmations))
        .route("/confirmations/{id}/{decision}", post(decide));
    let router = Router::new().route("/mcp", any(planning)).nest("/api/v2/admin/skills", admin);
    GATE.into_iter().fold(router, |router, path| router.route(path, any(gating.clone())))
}

/// MCP-Gateway's clients may skip the handshake and want plain JSON, so here a session is only a name for a scope.
async fn pass_gate(
    gate: &StreamableHttpService<GateServer, LocalSessionManager>,
    role: Role,
    request: Request,
) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, BODY_BYTES).await.map_err(|_| Refusal::too_large())?;
    let text = |name: &str| head.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    let session =
        json!([role == Role::Approver, text(SESSION), text("planwright-scope").filter(|_| text(SESSION).is_none())])
            .to_string();
    if session.len() > LONGEST_SESSION {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "bad_input", "the session's name is too long"));
    }
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let is_new = message["method"] == "initialize";

    head.extensions.insert(Sender { is_person: role == Role::Approver, session });
    head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let mut response = gate.handle(Request::from_parts(head, axum::body::Body::from(body))).await.into_response();
    if is_new {
        response
            .headers_mut()
            .extend(HeaderValue::try_from(new_uuid()).ok().map(|id| (header::HeaderName::from_static(SESSION), id)));
    }
    Ok(response)
}

fn new_uuid() -> String {
    rmcp::transport::common::server_side_http::session_id().to_string()
}

pub fn admin_failure(code: &str, message: &str) -> Value {
    json!({"ok": false, "error": {"code": code, "message": message}, "requestId": new_id("q", 12)})
}

async fn administer(
    app: App,
    role: Role,
    work: impl FnOnce(&App) -> Result<Value, Error> + Send + 'static,
) -> Response {
    let own = app.clone();
    let allowed = move |_: &_| match role {
        Role::Approver => work(&own),
        Role::Agent => Err(Error::new(Kind::Forbidden, "these routes need the approver's token")),
    };
    match app.blocking(allowed).await {
        Ok(data) => Json(json!({"ok": true, "data": data, "requestId": new_id("q", 12)})).into_response(),
        Err(error) => (status_of(&error), Json(admin_failure(error.code(), &error.to_string()))).into_response(),
    }
}

async fn plans(State(app): State<App>, Extension(role): Extension<Role>) -> Response {
    administer(app, role, |app| Ok(json!(app.gate.checklists()))).await
}

async fn remove_plan(State(app): State<App>, Extension(role): Extension<Role>, Path(id): Path<String>) -> Response {
    administer(app, role, move |app| {
        let removed = app.gate.remove_checklist(&id).then(|| json!({"planningId": id, "removed": true}));
        removed.ok_or_else(|| Error::new(Kind::NotFound, format!("there is no plan `{id}`")))
    })
    .await
}

async fn confirmations(State(app): State<App>, Extension(role): Extension<Role>) -> Response {
    administer(app, role, |app| Ok(json!(app.gate.service.confirmations()?))).await
}

async fn decide(
    State(app): State<App>,
    Extension(role): Extension<Role>,
    Path((id, decision)): Path<(String, String)>,
) -> Response {
    administer(app, role, move |app| {
        let approves = decision == "approve";
        if !approves && decision != "reject" {
            return Err(Error::new(Kind::NotFound, "a confirmation has the routes `approve` and `reject`"));
        }
        app.gate.service.decide(&id, approves, APPROVER)?.into_iter().for_each(|run| app.keeper.drive(run));
        Ok(json!({"id": id, "status": if approves { "approved" } else { "rejected" }}))
    })
    .await
}
