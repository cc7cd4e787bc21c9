//! The gate's administration routes, which have MCP-Gateway's envelope.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use planwright_app::{Error, Kind};
use planwright_core::approval::{Approver, Choice};
use planwright_frontend::http::failure::status_of;
use planwright_frontend::http::{Role, Server, keys};
use planwright_tools::system::new_id;
use serde_json::{Value, json};

use super::gate::Gate;

pub fn routes(gate: Arc<Gate>) -> Router<Server> {
    let admin = Router::new()
        .route("/plans", get(plans))
        .route("/plans/{id}", delete(remove_plan))
        .route("/history", get(history))
        .route("/confirmations", get(confirmations))
        .route("/confirmations/{id}", get(confirmation))
        .route("/confirmations/{id}/{decision}", post(decide));
    Router::new().nest("/api/v2/admin/skills", admin.layer(Extension(gate)))
}

pub fn failure(code: &str, message: &str) -> Value {
    json!({"ok": false, "error": {"code": code, "message": message}, "requestId": new_id("q", 12)})
}

async fn administer(
    server: Server,
    role: Role,
    work: impl FnOnce(&Server) -> Result<Value, Error> + Send + 'static,
) -> Response {
    let own = server.clone();
    let allowed = move |_: &_| match role {
        Role::Approver => work(&own),
        Role::Agent => Err(Error::new(Kind::Forbidden, "these routes need the approver's token")),
    };
    match server.blocking(allowed).await {
        Ok(data) => Json(json!({"ok": true, "data": data, "requestId": new_id("q", 12)})).into_response(),
        Err(error) => (status_of(&error), Json(failure(error.code(), &error.to_string()))).into_response(),
    }
}

async fn plans(
    Extension(gate): Extension<Arc<Gate>>,
    State(server): State<Server>,
    Extension(role): Extension<Role>,
) -> Response {
    administer(server, role, move |_| Ok(json!(gate.checklists()))).await
}

async fn history(
    Extension(gate): Extension<Arc<Gate>>,
    State(server): State<Server>,
    Extension(role): Extension<Role>,
) -> Response {
    administer(server, role, move |_| Ok(json!(gate.checklist_history()))).await
}

async fn remove_plan(
    Extension(gate): Extension<Arc<Gate>>,
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
) -> Response {
    administer(server, role, move |_| {
        let removed = gate.remove_checklist(&id).then(|| json!({"planningId": id, "removed": true}));
        removed.ok_or_else(|| Error::new(Kind::NotFound, format!("there is no plan `{id}`")))
    })
    .await
}

async fn confirmations(State(server): State<Server>, Extension(role): Extension<Role>) -> Response {
    administer(server, role, |server| Ok(json!(server.supervisor.workspace.approvals.confirmations()?))).await
}

async fn confirmation(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path(id): Path<String>,
) -> Response {
    administer(server, role, move |server| Ok(json!(server.supervisor.workspace.approvals.confirmation(&id)?))).await
}

async fn decide(
    State(server): State<Server>,
    Extension(role): Extension<Role>,
    Path((id, decision)): Path<(String, String)>,
    headers: HeaderMap,
) -> Response {
    administer(server, role, move |server| {
        let approves = decision == "approve";
        if !approves && decision != "reject" {
            return Err(Error::new(Kind::NotFound, "a confirmation has the routes `approve` and `reject`"));
        }
        server.decide_once(keys::of_decision(&headers, role, json!([id, decision]))?.as_ref(), || {
            server
                .supervisor
                .workspace
                .approvals
                .decide(&id, &Choice::of(approves), Approver::Token)?
                .into_iter()
                .for_each(|run| server.supervisor.drive(run));
            Ok(())
        })?;
        Ok(json!({"id": id, "status": if approves { "approved" } else { "rejected" }}))
    })
    .await
}
