//! The routes that need no token: the OpenAPI document, which is made from the handlers, and the health check.

use axum::routing::get;
use axum::{Json, Router};
use planwright_dialects::DIALECTS;
use planwright_frontend::FailureFormat;
use planwright_frontend::http::Server;
use planwright_frontend::http::failure::Failure;
use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;

const DOCUMENT: [&str; 2] = ["/openapi.json", "/api/v1/openapi.json"];
const HEALTH: &str = "/healthz";

pub fn serves(path: &str) -> bool {
    path == HEALTH || DOCUMENT.contains(&path)
}

/// That of the dialect whose route this is, if it has one of its own.
pub fn failure_format(path: &str) -> Option<FailureFormat> {
    DIALECTS.iter().filter_map(|dialect| dialect.failure_format()).find(|format| path.starts_with(format.prefix))
}

pub fn routes(generated: OpenApi) -> Router<Server> {
    let document = Json(completed(json!(generated)));
    let health =
        Router::new().route(HEALTH, get(async || Json(json!({"ok": true, "version": env!("CARGO_PKG_VERSION")}))));
    DOCUMENT.into_iter().fold(health, |router, path| router.route(path, get(document.clone())))
}

/// Adds what the guard does to every operation.
fn completed(mut document: Value) -> Value {
    document["info"] = json!({"title": "Planwright", "version": env!("CARGO_PKG_VERSION")});
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document["components"]["schemas"]["Failure"] = json!(Failure::schema());
    for (name, schema) in DIALECTS.iter().filter_map(|dialect| dialect.failure_format()?.schema) {
        document["components"]["schemas"][name] = schema;
    }
    for (path, operations) in document["paths"].as_object_mut().into_iter().flatten() {
        let name = failure_format(path).and_then(|format| format.schema).map_or("Failure", |(name, _)| name);
        let schema = json!({"$ref": format!("#/components/schemas/{name}")});
        for operation in operations.as_object_mut().into_iter().flat_map(|methods| methods.values_mut()) {
            for (statuses, meaning) in
                [("4XX", "The request was refused"), ("5XX", "A model, a tool source or the store failed")]
            {
                operation["responses"][statuses] =
                    json!({"description": meaning, "content": {"application/json": {"schema": schema}}});
            }
        }
    }
    document
}
