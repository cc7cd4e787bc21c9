//! The gate's administration routes, which have MCP-Gateway's envelope.

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use planwright_tools::system::new_id;
use serde_json::{Value, json};

use super::failure::status_of;
use super::tokens::Role;
use super::{APPROVER, App, keys};
use crate::error::{Error, Kind};

pub fn serves(path: &str) -> bool {
    path.starts_with("/api/v2/admin/")
}

pub fn routes() -> Router<App> {
    let admin = Router::new()
        .route("/plans", get(plans))
        .route("/plans/{id}", delete(remove_plan))
        .route("/confirmations", get(confirmations))
        .route("/confirmations/{id}/{decision}", post(decide));
    Router::new().nest("/api/v2/admin/skills", admin)
}

pub fn failure(code: &str, message: &str) -> Value {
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
        Err(error) => (status_of(&error), Json(failure(error.code(), &error.to_string()))).into_response(),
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
    headers: HeaderMap,
) -> Response {
    administer(app, role, move |app| {
        let approves = decision == "approve";
        if !approves && decision != "reject" {
            return Err(Error::new(Kind::NotFound, "a confirmation has the routes `approve` and `reject`"));
        }
        app.decide_once(keys::of_decision(&headers, role, json!([id, decision]))?.as_ref(), || {
            app.gate.service.decide(&id, approves, APPROVER)?.into_iter().for_each(|run| app.supervisor.drive(run));
            Ok(())
        })?;
        Ok(json!({"id": id, "status": if approves { "approved" } else { "rejected" }}))
    })
    .await
}
