//! The two MCP servers over Streamable HTTP.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router};

use rmcp::ServerHandler;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};

use super::App;
use super::failure::{BODY_BYTES, Refusal};
use super::tokens::Role;

use crate::mcp::{GateServer, PlannerServer, Sender};

const SESSION: &str = "mcp-session-id";
const MOST_SESSIONS: usize = 1000;
const LONGEST_SESSION: usize = 200;
const GATE: [&str; 2] = ["/mcp/gate", "/api/v2/mcp/__builtin_skills__"];

pub fn serves(path: &str) -> bool {
    path == "/mcp" || GATE.contains(&path)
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
    let planner = over_http(PlannerServer::new(app.supervisor.clone(), Some(page)), Some(sessions.clone()));
    let planning = async move |Extension(role): Extension<Role>, mut request: Request| {
        if !request.headers().contains_key(SESSION) && sessions.sessions.read().await.len() >= MOST_SESSIONS {
            return Refusal::busy(format!("{MOST_SESSIONS} sessions are open already")).into_response();
        }
        request.extensions_mut().insert(Sender { is_person: role == Role::Approver, session: String::new() });
        planner.handle(request).await.into_response()
    };
    let gate = over_http(GateServer::new(app.gate.clone()), None);
    let gating = async move |Extension(role): Extension<Role>, request: Request| pass_gate(&gate, role, request).await;
    let router = Router::new().route("/mcp", any(planning));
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
