//! Descriptions as they are published.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Server, reply};

fn with_document(document: impl ToString) -> (Server, Project) {
    let (server, project) = (Server::start(|_, _| reply(200, "{}")), Project::new());
    project.api(&server.url, json!({})).write("api.json", document.to_string()).run("trust").exits(0);
    (server, project)
}

fn lines(server: &Server) -> Vec<String> {
    server
        .seen()
        .iter()
        .map(|seen| format!("{} {} {}", seen.method, seen.target, seen.body).trim().to_owned())
        .collect()
}

fn posts(schema: Value) -> Value {
    json!({"/things": {"post": {"operationId": "make", "requestBody": {"content": {"application/json": {"schema": schema}}}}}})
}

#[test]
fn swagger_2_is_read_with_its_address_bodies_forms_and_credentials() {
    let (server, project) =
        (Server::start(|_, _| reply(200, "{}")), Project::new().env("PLANWRIGHT_AUTH_OLD_LOGIN", "ana:sesame-street"));
    let document = r##"
swagger: "2.0"
host: HOST
basePath: /v1
schemes: [http]
security: [{login: []}]
securityDefinitions: {login: {type: basic}}
parameters: {tags: {name: tags, in: query, type: array, items: {type: string}}}
responses: {Note: {description: one, schema: {$ref: "#/definitions/Note"}}}
definitions: {Note: {type: object, required: [text], properties: {text: {type: string}, due: {type: string, x-nullable: true}}}}
paths:
  /notes/{id}:
    parameters: [{name: id, in: path, type: integer, required: true}]
    get:
      operationId: read
      parameters: [{$ref: "#/parameters/tags"}, {name: by, in: query, type: array, items: {type: string}, collectionFormat: multi}]
      responses: {200: {$ref: "#/responses/Note"}}
    put: {operationId: write, parameters: [{name: note, in: body, required: true, schema: {$ref: "#/definitions/Note"}}]}
    post: {operationId: rate, parameters: [{name: stars, in: formData, type: integer, maximum: 5}]}
    patch: {operationId: attach, parameters: [{name: file, in: formData, type: file}]}
    delete: {operationId: broken, parameters: [{$ref: "#/parameters/gone"}]}
"##;
    project
        .write("old.yaml", document.replace("HOST", &server.url["http://".len()..]))
        .settings("tools = ['old.yaml']");
    project.call("read", json!({"id": 1, "tags": ["a", "b"], "by": ["c", "d"]})).exits(0);
    project.call("write", json!({"id": 1, "text": "hi", "due": null})).exits(0);
    project.call("rate", json!({"id": 1, "stars": 4})).exits(0);
    assert_eq!(
        lines(&server),
        [
            "GET /v1/notes/1?tags=a%2Cb&by=c&by=d",
            r#"PUT /v1/notes/1 {"text":"hi","due":null}"#,
            "POST /v1/notes/1 stars=4"
        ]
    );
    assert_eq!(server.seen()[0].headers["authorization"], "Basic YW5hOnNlc2FtZS1zdHJlZXQ=");
    project.call("attach", json!({"id": 1, "file": "x"})).exits(0);
    assert!(server.seen()[3].body.contains("filename="));
    project.call("rate", json!({"id": 1, "stars": 6})).exits(2);
    project.run("tools --json").exits(0).says("`broken` is set aside").says(r#""due":{"type":["string","null"]}"#);
    // Where the credential goes is a part of what was trusted.
    project
        .write("old.yaml", document.replace("HOST", "127.0.0.1:1"))
        .call("read", json!({"id": 1}))
        .exits(2)
        .says("trust");
}

#[test]
fn files_beside_the_document_are_read_and_no_others() {
    let files = [
        (
            "paths/my things.yaml",
            "post: {$ref: ../make.json}\nput: {operationId: lost, requestBody: {$ref: gone.yaml}}".to_owned(),
        ),
        ("make.json", posts(json!({"$ref": "schemas/all.yaml#/Thing"}))["/things"]["post"].to_string()),
        (
            "schemas/all.yaml",
            "Thing: {properties: {parts: {items: {$ref: '#/Thing'}}, n: {$ref: '../api.json#/components/schemas/N'}}}"
                .to_owned(),
        ),
    ];
    let elsewhere = Server::start(|_, _| reply(200, "{}"));
    let document = json!({"openapi": "3.1.0", "components": {"schemas": {"N": {"type": "integer"}}}, "paths": {
        "/things": {"$ref": "paths/my%20things.yaml"}, "/own": {"$ref": "../home/own.json"}, "/far": {"$ref": format!("{}/a.json", elsewhere.url)}}});
    let (server, project) = with_document(&document);
    std::fs::write(project.home().join("own.json"), r#"{"get": {"operationId": "private"}}"#).unwrap();
    for (name, text) in &files {
        project.write(name, text);
    }
    project.call("make", json!({"parts": [{"n": 1}]})).exits(0);
    project.call("make", json!({"parts": [{"n": "x"}]})).exits(2);
    assert_eq!(lines(&server), [r#"POST /things {"parts":[{"n":1}]}"#]);
    project
        .run("tools")
        .exits(0)
        .says("`lost` is set aside")
        .says("gone.yaml")
        .says("neither in the document's folder")
        .never_says("private");
    let site = Server::start(move |seen, _| {
        match files.iter().find(|(name, _)| seen.target[1..].replace("%20", " ") == *name) {
            Some((_, text)) => reply(200, text),
            None => reply(if seen.target == "/api.json" { 200 } else { 404 }, &document),
        }
    });
    assert_eq!(
        Project::new().run(&format!("tools --json --tools {}/api.json", site.url)).exits(0).column("tools", "name"),
        "make"
    );
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn a_discriminator_chooses_the_branch_and_a_recursive_anchor_its_own_schema() {
    let kind = |field: &str| json!({"properties": {"kind": {"type": "string"}, field: {"type": "integer"}}});
    let branches = ["Card", "Cash"].map(|name| json!({"$ref": format!("#/components/schemas/{name}")}));
    let paid = json!({"oneOf": branches, "discriminator": {"propertyName": "kind", "mapping": {"card": "Card"}}});
    let group =
        json!({"$recursiveAnchor": true, "type": "object", "properties": {"all": {"items": {"$recursiveRef": "#"}}}});
    let schema = json!({"properties": {"paid": paid, "where": {"$ref": "#/components/schemas/Group"}}});
    let schemas = json!({"Card": kind("last4"), "Cash": kind("coins"), "Group": group});
    let (_server, project) =
        with_document(json!({"openapi": "3.1.0", "paths": posts(schema), "components": {"schemas": schemas}}));
    project.call("make", json!({"paid": {"kind": "card", "last4": 42}, "where": {"all": [{"all": []}]}})).exits(0);
    for wrong in [
        json!({"paid": {"kind": "card", "last4": "x"}}),
        json!({"paid": {"kind": "Cash", "coins": "x"}}),
        json!({"where": {"all": [1]}}),
    ] {
        project.call("make", wrong).exits(2);
    }
}

#[test]
fn odd_path_keys_styles_methods_and_repeated_names_all_reach_the_service() {
    let document = r#"
openapi: 3.2.0
paths:
  /a/{id}?preview=true: {get: {operationId: same, parameters: [{name: lang, in: query}]}}
  /b#Action=List: {get: {operationId: same, parameters: [{name: n, in: query, schema: {minimum: -9223372036854776000}}]}}
  "c?q={q}&r={r}": {get: {operationId: c, parameters: [{name: q, in: query}]}}
  /d/{path+}: {get: {operationId: d}}
  /e/{x}{y}:
    parameters: [{name: x, in: path, style: label, explode: true}, {name: y, in: path, style: matrix, explode: true}]
    query: {operationId: e}
    additionalOperations: {LINK: {operationId: f}}
"#;
    let (server, project) = with_document(document);
    let calls = [
        ("same", json!({"id": 7, "lang": "en"}), "GET /a/7?preview=true&lang=en"),
        ("same_b_Action_List", json!({"n": 1}), "GET /b?n=1"),
        ("c", json!({"q": "1", "r": "x&y"}), "GET /c?r=x%26y&q=1"),
        ("d", json!({"path": "x/y z"}), "GET /d/x/y%20z"),
        ("e", json!({"x": [1, 2], "y": [3, 4]}), "QUERY /e/.1.2;y=3;y=4"),
        ("f", json!({"x": 1, "y": {"k": 2}}), "LINK /e/.1;k=2"),
    ];
    for (tool, args, line) in calls {
        project.call(tool, args).exits(0);
        assert_eq!(lines(&server).pop().unwrap(), line);
    }
    project.call("d", json!({"path": "x/../../admin"})).exits(1).says("part of the path");
}
