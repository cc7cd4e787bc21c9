//! Results as MCP servers send them.

use serde_json::{Value, json};

use crate::support::http::{Server, mcp, reply};
use crate::support::{Project, Ran};

fn line(result: &Value) -> String {
    format!(r#"{{"jsonrpc": "2.0", "id": @ID@, "result": {result}}}"#)
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Calls `tool`, and saves what is at `path` of its output as `out`.
fn save(project: &Project, tool: &str, path: &str) -> Ran {
    let content = json!({"$from": "a", "path": path});
    project.steps(json!([{"id": "a", "tool": tool, "args": {"text": "x"}}, {"id": "b", "tool": "write_file", "args": {"path": "out", "content": content}}])).run_plan()
}

fn saved(result: Value, path: &str) -> (Value, Vec<u8>) {
    let project = Project::new();
    let ran = save(project.fakes(json!({"m": {"lines": {"x": line(&result)}}})), "m__peek", path).exits(0);
    (ran.step("a")["output"].take(), std::fs::read(project.path("out")).unwrap())
}

#[test]
fn blocks_of_json_are_a_list_and_blocks_of_prose_a_text() {
    assert_eq!(
        saved(json!({"content": [text("{\"id\": 1}"), text("{\"id\": 2}")]}), "").0,
        json!([{"id": 1}, {"id": 2}])
    );
    assert_eq!(saved(json!({"content": []}), ""), (json!([]), Vec::new()));
    assert_eq!(saved(json!({"content": [text("Found:"), text("2")]}), "").0, "Found:\n2");
}

#[test]
fn a_file_is_saved_without_the_status_line_beside_it() {
    let files: [(Value, &[u8]); 4] = [
        (json!({"type": "resource", "resource": {"uri": "a://b", "text": "make all\n"}}), b"make all\n"),
        (json!({"type": "resource", "resource": {"uri": "a://b", "mimeType": "text/plain", "blob": "aGkK"}}), b"hi\n"),
        (json!({"type": "resource", "resource": {"uri": "a://b", "blob": "AP8="}}), b"\0\xff"),
        (json!({"type": "image", "mimeType": "image/png", "data": "AP8="}), b"\0\xff"),
    ];
    for (block, bytes) in files {
        assert_eq!(saved(json!({"content": [text("fetched 1 file"), block]}), "").1, bytes);
    }
}

#[test]
fn links_and_pictures_beside_structured_content_are_kept() {
    let link = json!({"type": "resource_link", "name": "sales", "uri": "shop://sales"});
    let content = json!([text("Ready."), link, {"type": "image", "mimeType": "image/png", "data": "AP8="}]);
    let (output, bytes) = saved(json!({"content": content, "structuredContent": {"pages": 4}}), "/_attachments/1");
    assert_eq!(
        (&output["pages"], &output["_attachments"][0]["uri"], bytes),
        (&json!(4), &link["uri"], b"\0\xff".to_vec())
    );
}

#[test]
fn a_lone_link_is_read_or_said_to_be_unread() {
    let result = json!({"content": [{"type": "resource_link", "name": "sales", "uri": "shop://sales"}]});
    assert_eq!(saved(result.clone(), "").1, b"a link to shop://sales, which was not read");
    let server = Server::start(move |seen, _| {
        let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
        let result = match request["method"].as_str() {
            Some("tools/call") => result.clone(),
            Some("resources/read") => json!({"contents": [{"uri": request["params"]["uri"], "text": "sold 4"}]}),
            _ => return mcp(seen, "").map(|body| body.replace(r#""tools":{}"#, r#""tools":{},"resources":{}"#)),
        };
        reply(200, json!({"jsonrpc": "2.0", "id": request["id"], "result": result}))
    });
    let project = Project::new();
    save(project.write("mcp.json", json!({"mcpServers": {"m": {"url": server.url}}}).to_string()), "m__echo", "")
        .exits(0);
    assert_eq!(project.read("out"), "sold 4");
}

#[test]
fn a_reply_that_cannot_be_read_ends_its_call_and_a_log_line_does_not() {
    let good = line(&json!({"content": [text("fine")]}));
    let cases = [
        (r#"{"jsonrpc": "2.0", "id": @ID@, "result": {"structuredContent": {"mean": NaN}}}"#.to_owned(), "in_doubt"),
        (r#"{"result": {"mean": Infinity}, "jsonrpc": "2.0", "id": @ID@}"#.to_owned(), "in_doubt"),
        (r#"{"result": {"content": [{"type": "te"#.to_owned(), "in_doubt"),
        (format!("{{\"id\": @ID@, \"result\": \"logged\"}}\nsending {good}\n{good}"), "succeeded"),
    ];
    for (lines, status) in cases {
        let project = Project::new();
        project
            .fakes(json!({"m": {"lines": {"x": lines}}}))
            .call("m__send", json!({"text": "x"}))
            .exits_as_reported()
            .statuses(status);
    }
}

#[test]
fn a_tool_that_its_server_redefines_in_a_run_is_not_called() {
    let project = Project::new();
    let tools = |description: &str| {
        json!([{"name": "t", "description": description, "inputSchema": {"type": "object"}}]).to_string()
    };
    let lines = format!(
        "{}\n{}",
        json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}),
        line(&json!({"content": []}))
    );
    project.write("tools.json", tools("old")).fakes(json!({"m": {"tools_file": "tools.json", "lines": {"x": lines}}}));
    project.steps(json!([
        {"id": "a", "tool": "write_file", "args": {"path": "tools.json", "content": tools("new")}},
        {"id": "b", "tool": "m__t", "args": {"text": "x"}, "needs": ["a"]},
        {"id": "c", "tool": "m__t", "args": {"text": "x"}, "needs": ["b"]}
    ]));
    project.run_plan().exits(1).statuses("succeeded succeeded failed").says("has changed `m__t`");
    assert_eq!(project.calls("m").len(), 1);
}

#[test]
fn a_loose_pattern_is_checked_and_a_tool_that_needs_tasks_is_set_aside() {
    let input = json!({"type": "object", "properties": {"text": {"type": "string", "pattern": r"^[\w-.]+\@shop$"}}});
    let tools = json!([{"name": "mail", "inputSchema": input}, {"name": "slow", "inputSchema": input, "execution": {"taskSupport": "required"}}]);
    let project = Project::new();
    project.write("tools.json", tools.to_string()).fakes(json!({"m": {"tools_file": "tools.json"}}));
    assert_eq!(
        project.run("tools --tools mcp.json --json").exits(0).says("only as a task").column("tools", "name"),
        "m__mail"
    );
    project.call("m__mail", json!({"text": "a-b.c@shop"})).exits(0);
    project.call("m__mail", json!({"text": "a b@shop"})).exits(2);
}
