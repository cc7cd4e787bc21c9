//! A run whose credential is not set does not begin.

use serde_json::json;

use crate::support::Project;
use crate::support::http::{Server, reply};

/// The plan writes a file, and then calls these operations.
fn project(server: &Server, settings: &str, operations: &[&str]) -> Project {
    let schemes = json!({"basic": {"type": "http", "scheme": "basic"}, "key": {"type": "apiKey", "in": "header", "name": "X-Key"}});
    let document = json!({"openapi": "3.0.0", "servers": [{"url": server.url}], "components": {"securitySchemes": schemes},
        "security": [{"basic": []}, {"key": []}],
        "paths": {"/issues": {"get": {"operationId": "list"}, "post": {"operationId": "open"}}}});
    let first = json!({"id": "first", "tool": "write_file", "args": {"path": "begun.txt", "content": "x"}});
    let calls = operations.iter().map(|name| json!({"id": name, "tool": name, "needs": ["first"]}));
    let project = Project::new();
    project
        .write("api.json", document.to_string())
        .settings(&format!("tools = ['builtin', 'api.json']\n[sources.api]\n{settings}"))
        .steps(std::iter::once(first).chain(calls).collect());
    project
}

#[test]
fn an_unset_or_empty_variable_of_a_service_is_named_before_any_call() {
    for (settings, operation, variable) in [
        ("credentials = { key = 'token ${FORGE}' }", "list", "FORGE"),
        ("headers = { Authorization = 'Bearer ${FORGE}' }", "list", "FORGE"),
        ("", "open", "PLANWRIGHT_AUTH_API_BASIC"),
    ] {
        let server = Server::start(|_, _| reply(200, "[]"));
        let project = project(&server, settings, &[operation]);
        project.run_plan().exits(1).says(&format!("`{variable}`"));
        let project = project.env(variable, "");
        project.on_run("resume RUN").exits(1).says(&format!("`{variable}`"));
        assert!(server.seen().is_empty() && !project.has("begun.txt"), "{settings}");
        project.env(variable, "me:0123456789").on_run("resume RUN").exits(0);
        assert_eq!(server.seen().len(), 1);
    }
}

#[test]
fn a_run_that_needs_no_credential_goes_without() {
    let server = Server::start(|_, _| reply(200, "[]"));
    project(&server, "", &["list"]).run_plan().exits(0);
    project(&server, "credentials = { key = '${FORGE}' }", &[]).run_plan().exits(0);
    project(&server, "credentials = { key = '' }", &["open"]).run_plan().exits(0);
    assert!(server.seen().iter().all(|seen| seen.headers["x-key"].is_null()));
}

#[test]
fn an_unset_or_empty_variable_of_a_server_is_named_before_any_call() {
    for (field, value) in [("env", json!({"API_KEY": "${SHOP_TOKEN}"})), ("env_vars", json!(["SHOP_TOKEN"]))] {
        let project = Project::new();
        let mut servers: serde_json::Value = project.fakes(json!({"m": {}})).read("mcp.json").parse().unwrap();
        servers["mcpServers"]["m"][field] = value;
        project.write("mcp.json", servers.to_string()).steps(json!([
            {"id": "first", "tool": "write_file", "args": {"path": "begun.txt", "content": "x"}},
            {"id": "send", "tool": "m__send", "needs": ["first"]}]));
        project.run_plan().exits(1).says("`SHOP_TOKEN`");
        let project = project.env("SHOP_TOKEN", "");
        project.run_plan().exits(1).says("`SHOP_TOKEN`");
        assert!(!project.has("begun.txt"));
        project.env("SHOP_TOKEN", "token-0123456789").run_plan().exits(0);
    }
}
