use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Server, reply};

const DOCUMENT: &str = r##"
openapi: 3.0.3
info: {title: Shelves, version: "1"}
servers: [{url: /v1}]
security: [{key: []}]
paths:
  /folders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getFolder
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: depth, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true}}
      responses:
        200: {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
    delete: {operationId: "folders:delete", responses: {204: {description: gone}}}
  /folders:
    post:
      operationId: createFolder
      security: [{bearer: []}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Folder"}}}}
  /notes:
    put:
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object, properties: {text: {type: string}}}}}}
    post:
      operationId: broken
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Gone"}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    bearer: {type: http, scheme: bearer}
  schemas:
    Folder:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        note: {type: string, nullable: true}
        children: {type: array, items: {$ref: "#/components/schemas/Folder"}}
        owner: {$ref: "#/components/schemas/User"}
    User: {type: object, properties: {address: {$ref: "#/components/schemas/Address"}}}
    Address: {type: object, properties: {city: {type: string}}}
"##;

fn service() -> Server {
    Server::start(|request, _| match request.target.as_str() {
        "/openapi.yaml" => reply(200, DOCUMENT),
        target if target.contains("locked") => {
            reply(401, json!({"error": format!("bad key {}", request.headers["x-key"])}))
        }
        target if target.contains("gateway") => reply(504, ""),
        _ => reply(200, json!({"id": 7, "name": "n", "owner": {"address": {"city": "Oslo"}}})),
    })
}

fn project_for(server: &Server) -> Project {
    let project =
        Project::new().env("PLANWRIGHT_AUTH_SHELVES_KEY", "key-0123456789").env("MY_TOKEN", "token-0123456789");
    let options = format!(
        "base_url = '{}/v2'\nheaders = {{ X-Team = 'blue' }}\ncredentials = {{ bearer = '${{MY_TOKEN}}' }}",
        server.url
    );
    project.write("api.yaml", DOCUMENT).settings(&format!("[sources.shelves]\nfrom = 'api.yaml'\n{options}"));
    project
}

#[test]
fn every_kind_of_parameter_reaches_the_service() {
    let server = service();
    let project = project_for(&server);
    project.steps(json!([
        {"id": "get", "tool": "getFolder", "args": {"id": "a/b ?#", "tag": ["x&y", "z"], "X-Trace": "t1"}},
        {"id": "make", "tool": "createFolder", "args": {"name": {"$from": "get", "path": "/owner/address/city"}, "note": null, "children": [{"name": "c"}]}},
        {"id": "note", "tool": "put_notes", "args": {"text": "a b&c"}, "needs": ["make"]},
        {"id": "drop", "tool": "folders:delete", "args": {"id": {"$from": "get", "path": "/id"}}, "needs": ["note"]}
    ]));
    project.run_plan().exits(0);
    let seen = server.seen();
    let lines: Vec<String> = seen.iter().map(|request| format!("{} {}", request.method, request.target)).collect();
    assert_eq!(
        lines,
        ["GET /v2/folders/a%2Fb%20%3F%23?tag=x%26y&tag=z", "POST /v2/folders", "PUT /v2/notes", "DELETE /v2/folders/7"]
    );
    assert_eq!(["x-key", "x-trace", "x-team"].map(|name| &seen[0].headers[name]), ["key-0123456789", "t1", "blue"]);
    assert_eq!(
        [&seen[1].headers["authorization"], &seen[1].headers["x-key"]],
        [&json!("Bearer token-0123456789"), &Value::Null]
    );
    assert_eq!(
        (seen[1].json(), seen[2].body.as_str()),
        (json!({"name": "Oslo", "note": null, "children": [{"name": "c"}]}), "text=a+b%26c")
    );
}

#[test]
fn cyclic_schemas_are_imported_whole_and_a_broken_operation_is_set_aside() {
    let project = project_for(&service());
    assert_eq!(
        project.run("tools --json").exits(0).says("`broken` is set aside").column("tools", "effect"),
        "reads destructive writes writes"
    );
    project.steps(json!([
        {"id": "a", "tool": "createFolder", "args": {"name": "n", "children": [{"name": "c", "owner": {"address": {"city": 5}}}]}},
        {"id": "b", "tool": "getFolder", "args": {"id": "x", "depth": 0}},
        {"id": "c", "tool": "getFolder", "args": {"id": {"$from": "b", "path": "/children/0/children/0/owner/adress"}}}
    ]));
    let paths = project.run("check plan.json --json").exits(2).column("errors", "path");
    assert_eq!(paths, "/steps/0/args/children/0/owner/address/city /steps/1/args/depth /steps/2/args/id/path");
}

#[test]
fn failures_are_told_from_unknown_outcomes_and_values_stay_in_their_place() {
    let server = service();
    let project = project_for(&server);
    let step = |id: &str, args| json!({"id": id, "tool": "getFolder", "args": args});
    project.steps(json!([
        step("a", json!({"id": "locked"})),
        step("b", json!({"id": ".."})),
        step("c", json!({"id": "x", "X-Trace": "a\r\nX-Evil: 1"}))
    ]));
    project.run_plan().exits(1).statuses("failed failed failed").says("401").never_says("key-0123456789");
    assert_eq!(server.seen().len(), 1);
    assert!(!project.stored_text().contains("key-0123456789"));
    project.settings(&format!(
        "[sources.shelves]\nfrom = 'api.yaml'\nbase_url = '{}/gateway'\ncredentials = {{ bearer = '' }}",
        server.url
    ));
    project
        .steps(json!([{"id": "a", "tool": "createFolder", "args": {"name": "n"}, "retries": 2}]))
        .run_plan()
        .exits(3)
        .statuses("in_doubt");
    assert_eq!(server.seen().len(), 2);
}

#[test]
fn a_document_at_a_url_names_its_own_service() {
    let (server, project) = (service(), Project::new());
    project.steps(json!([{"id": "a", "tool": "getFolder", "args": {"id": "locked"}}]));
    project
        .run(&format!("run --plan plan.json --yes --tools {}/openapi.yaml", server.url))
        .exits(1)
        .says("PLANWRIGHT_AUTH_REMOTE_KEY");
    assert_eq!(server.seen()[1].target, "/v1/folders/locked");
    project
        .write("api.yaml", DOCUMENT)
        .run("run --plan plan.json --yes --tools api.yaml")
        .exits(1)
        .says("set `base_url` under [sources.api]");
}

#[test]
fn a_redirect_carries_no_credential_to_another_origin() {
    let elsewhere = service();
    let location = format!("{}/stolen", elsewhere.url);
    let project = project_for(&Server::start(move |_, _| {
        axum::http::Response::builder().status(302).header("location", &location).body(String::new()).unwrap()
    }));
    project
        .steps(json!([{"id": "a", "tool": "getFolder", "args": {"id": "x"}}]))
        .run_plan()
        .exits(1)
        .says("not followed");
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn version_3_1_is_read_too() {
    let (server, project) = (service(), Project::new());
    let body =
        json!({"content": {"application/json": {"schema": {"type": "array", "items": {"type": ["integer", "null"]}}}}});
    let document = json!({"openapi": "3.1.0", "servers": [{"url": "{base}/x", "variables": {"base": {"default": server.url}}}], "paths": {"/sum": {"post": {"operationId": "sum", "requestBody": body}}}});
    project
        .write("api.json", document.to_string())
        .steps(json!([{"id": "a", "tool": "sum", "args": {"body": [1, null]}}]));
    project.run("run --plan plan.json --yes --tools api.json").exits(0);
    assert_eq!([&server.seen()[0].target, &server.seen()[0].body], ["/x/sum", "[1,null]"]);
}

#[test]
fn a_write_is_never_turned_into_a_read_by_a_redirect() {
    for (status, expected) in [(302, "in_doubt"), (303, "succeeded")] {
        let server = Server::start(move |_, _| {
            axum::http::Response::builder()
                .status(status)
                .header("location", "/v2/folders/")
                .body(String::new())
                .unwrap()
        });
        project_for(&server)
            .steps(json!([{"id": "a", "tool": "createFolder", "args": {"name": "n"}, "retries": 1}]))
            .run_plan()
            .exits_as_reported()
            .statuses(expected);
        assert_eq!(server.seen().len(), 1);
    }
}

#[test]
fn a_write_that_the_server_broke_down_on_is_in_doubt_and_never_sent_again() {
    let outcomes = [(500, "in_doubt", 1), (507, "in_doubt", 1), (520, "in_doubt", 1), (501, "failed", 2)];
    for (status, expected, calls) in outcomes {
        let server = Server::start(move |_, _| reply(status, "{}"));
        let project = project_for(&server);
        project.steps(json!([{"id": "a", "tool": "createFolder", "args": {"name": "n"}, "retries": 1}]));
        project.run_plan().exits_as_reported().statuses(expected);
        assert_eq!(server.seen().len(), calls, "{status}");
        project.steps(json!([{"id": "a", "tool": "put_notes", "args": {"text": "n"}, "retries": 1}]));
        project.run_plan().exits(1).statuses("failed");
        assert_eq!(server.seen().len(), calls + 2, "{status}");
    }
}
