//! The planner's MCP server over Streamable HTTP.

use std::sync::Arc;

use axum::extract::Request;
use axum::response::IntoResponse;
use axum::routing::any;
use axum::{Extension, Router};
use planwright_dialects::DIALECTS;
use planwright_frontend::http::failure::Refusal;
use planwright_frontend::http::{Role, Server};
use planwright_frontend::mcp::{SESSION_HEADER, Sender, over_http};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

use crate::mcp::PlannerServer;

const MOST_SESSIONS: usize = 1000;

pub fn serves(path: &str) -> bool {
    path == "/mcp" || DIALECTS.iter().any(|dialect| dialect.mcp_paths().contains(&path))
}

pub fn routes(server: &Server, page: String) -> Router<Server> {
    let sessions = Arc::new(LocalSessionManager::default());
    let planner = over_http(PlannerServer::new(server.supervisor.clone(), Some(page)), Some(sessions.clone()));
    let planning = async move |Extension(role): Extension<Role>, mut request: Request| {
        if !request.headers().contains_key(SESSION_HEADER) && sessions.sessions.read().await.len() >= MOST_SESSIONS {
            return Refusal::busy(format!("{MOST_SESSIONS} sessions are open already")).into_response();
        }
        request.extensions_mut().insert(Sender { is_person: role == Role::Approver, ..Sender::default() });
        planner.handle(request).await.into_response()
    };
    Router::new().route("/mcp", any(planning))
}
