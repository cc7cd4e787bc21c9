//! The gate's MCP server over Streamable HTTP.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router};
use planwright_frontend::http::failure::{BODY_BYTES, Refusal};
use planwright_frontend::http::{Role, Server};
use planwright_frontend::mcp::{SESSION_HEADER, Sender, over_http};
use rmcp::transport::streamable_http_server::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use serde_json::{Value, json};

use super::gate::Gate;
use super::mcp::GateServer;

const LONGEST_SESSION: usize = 200;
const LONGEST_NAME: usize = 40;
const NAME_MARK: char = '.';
pub const PATHS: [&str; 2] = ["/mcp/gate", "/api/v2/mcp/__builtin_skills__"];

pub fn routes(gate: Arc<Gate>) -> Router<Server> {
    let gate = over_http(GateServer::new(gate), None);
    let gating = async move |Extension(role): Extension<Role>, request: Request| pass_gate(&gate, role, request).await;
    PATHS.into_iter().fold(Router::new(), |router, path| router.route(path, any(gating.clone())))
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
    let session = json!([
        role == Role::Approver,
        text(SESSION_HEADER),
        text("planwright-scope").filter(|_| text(SESSION_HEADER).is_none())
    ])
    .to_string();
    if session.len() > LONGEST_SESSION {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "bad_input", "the session's name is too long"));
    }
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let is_new = message["method"] == "initialize";
    let named = text(SESSION_HEADER).and_then(|id| Some(id.split_once(NAME_MARK)?.1.to_owned()));
    let agent = named.or(text("planwright-scope")).unwrap_or_default();

    head.extensions.insert(Sender { is_person: role == Role::Approver, session, agent });
    head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let mut response = gate.handle(Request::from_parts(head, axum::body::Body::from(body))).await.into_response();
    if is_new {
        response.headers_mut().extend(
            HeaderValue::try_from(new_session(&message))
                .ok()
                .map(|id| (header::HeaderName::from_static(SESSION_HEADER), id)),
        );
    }
    Ok(response)
}

/// Nothing is kept of a session, so its id carries the client's name, for the person who is asked about its calls.
fn new_session(hello: &Value) -> String {
    let name = hello["params"]["clientInfo"]["name"].as_str().unwrap_or_default().chars().take(LONGEST_NAME);
    let name: String = name.map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '-' }).collect();
    format!("{}{NAME_MARK}{name}", rmcp::transport::common::server_side_http::session_id())
}
