use serde_json::{Value, json};

use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, eventually};

fn submitting(steps: Value) -> Value {
    json!({"plan": json!({"steps": steps}).to_string()})
}

fn writing(path: &str) -> Value {
    submitting(json!([{"id": "a", "tool": "write_file", "args": {"path": path, "content": "hi"}}]))
}

fn accept(approves: bool) -> Value {
    json!({"action": "accept", "content": {"approve": approves}})
}

#[test]
fn a_few_small_tools_stand_in_for_a_large_catalog() {
    let project = Project::new();
    let names: Vec<String> = (0..1000).map(|at| format!("tool{at}")).collect();
    let mut client = project
        .fakes(json!({"m": {"names": names, "noisy": true}, "dead": {"tools_file": "absent"}}))
        .newer_client("mcp --tools mcp.json --tools builtin", json!({}));
    let listed = client.request("tools/list", json!({}))["tools"].take();
    assert!(listed.to_string().len() < 6000 && !project.has("m.log") && !project.has(".planwright"));
    for tool in listed.as_array().unwrap() {
        let is_plain = |property: &Value| {
            property["type"].is_string()
                && property["type"] != "object"
                && (property["type"] != "array" || property["items"].is_object())
        };
        assert!(
            tool["inputSchema"]["properties"].as_object().unwrap().values().all(is_plain)
                && !tool["name"].as_str().unwrap().contains("approve"),
            "{tool}"
        );
    }
    assert!(
        client
            .text("search_tools", json!({"query": "replace text in a file", "limit": 1}))
            .starts_with("replace_in_files(")
    );
    let described = client.call("describe_tools", json!({"names": ["multi_edit_file", "m__tool7x"]}));
    assert!(
        described.get("structuredContent").is_none()
            && described.to_string().contains("old_string")
            && described.to_string().contains("closest name is `m__tool7")
    );
    let refused = client
        .call("submit_plan", submitting(json!([{"id": "a", "tool": "read_fil"}, {"id": "b", "tool": "read_file"}])));
    assert_eq!(
        json!([
            refused["isError"],
            refused["structuredContent"]["errors"][0]["code"],
            refused["structuredContent"]["errors"][1]["code"]
        ]),
        json!([true, "unknown-tool", "invalid-args"])
    );
    assert_eq!(client.call("m__tool7", json!({}))["error"]["code"], -32602);
}

#[test]
fn without_elicitation_the_agent_is_told_what_to_say() {
    let project = Project::new();
    let mut client = project.older_client("mcp", json!({}));
    let planned = client.fields("plan", json!({"request": "write 'hi' to a file"}));
    let waiting = client.fields("submit_plan", json!({"plan_id": planned["plan_id"]}));
    let run = waiting["run"].clone();
    assert!(waiting["steps"][0]["asks"]["path"].is_string(), "{waiting}");
    let next = client.fields("answer", json!({"run": run, "step": "s1", "value": "a.txt"}))["next"].take();
    let command = next.as_str().unwrap().split('`').find(|part| part.starts_with("planwright approve")).unwrap();
    assert_eq!(client.fields("resume_run", json!({"run": run}))["status"], "awaiting_approval");
    client.begin("tools/call", json!({"name": "follow_run", "arguments": {"run": run}}));
    project.run(&format!("{} --no-run", command.trim_start_matches("planwright "))).exits(0);
    assert_eq!([&client.finish()["structuredContent"]["status"], &json!(project.read("a.txt"))], ["succeeded", "hi"]);
}

#[test]
fn an_older_client_asks_its_person_and_only_a_yes_approves() {
    let project = Project::new();
    let mut client = project.older_client("mcp", json!({"elicitation": {}}));
    let answers = [
        (json!({"action": "cancel"}), "awaiting_approval"),
        (json!({"action": "accept", "content": {}}), "awaiting_approval"),
        (json!({"action": "decline"}), "rejected"),
        (accept(false), "rejected"),
        (accept(true), "succeeded"),
    ];
    for (answer, status) in answers {
        assert!(!project.has("a.txt"));
        client.answer = answer;
        assert_eq!(client.fields("submit_plan", writing("a.txt"))["status"], status);
    }
    assert!(
        client.heard[0]["params"]["message"]
            .as_str()
            .unwrap()
            .contains(r#"write_file  path: "a.txt"  content: "hi"  writes"#)
    );
    let mut client = project.settings("mcp.elicitation = false").older_client("mcp", json!({"elicitation": {}}));
    assert_eq!(
        (client.fields("submit_plan", writing("b.txt"))["status"].take(), client.heard.len()),
        (json!("awaiting_approval"), 0)
    );
}

#[test]
fn a_newer_clients_answer_counts_once_and_for_its_own_call() {
    let project = Project::new();
    let mut client = project.newer_client("mcp", json!({"elicitation": {"form": {}}}));
    let [first, second] = ["a.txt", "b.txt"].map(|path| client.call("submit_plan", writing(path)));
    assert_eq!(first["resultType"], "input_required");
    let mut repeat = |path: &str, asked: &Value, approves| {
        let params = json!({"name": "submit_plan", "arguments": writing(path), "requestState": asked["requestState"], "inputResponses": {"approval": accept(approves)}});
        let reply = client.request("tools/call", params);
        reply["structuredContent"]["status"].as_str().unwrap_or("refused").to_owned()
    };
    let outcomes = [
        repeat("b.txt", &first, true),
        repeat("a.txt", &first, true),
        repeat("a.txt", &first, true),
        repeat("b.txt", &second, false),
    ];
    assert_eq!(outcomes, ["refused", "succeeded", "refused", "rejected"]);
    assert!(project.has("a.txt") && !project.has("b.txt"));
    assert_eq!(project.run("runs --json").exits(0).column("runs", "status"), "rejected succeeded");
}

#[test]
fn over_http_only_the_approvers_token_is_asked() {
    let project = Project::new();
    let served = project.serve("");
    let submit = |token: &str| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "submit_plan", "arguments": writing("a.txt"), "_meta": meta}});
        let bearer = format!("Authorization: Bearer {token}");
        let headers = [
            &bearer,
            "Accept: application/json, text/event-stream",
            "MCP-Protocol-Version: 2026-07-28",
            "Mcp-Method: tools/call",
            "Mcp-Name: submit_plan",
        ];
        served.send("POST /mcp", &headers, &body.to_string()).is(200)["result"].take()
    };
    assert!(
        submit(AGENT)["structuredContent"]["next"]
            .as_str()
            .unwrap()
            .contains(&format!("open http://{}/#/runs/", served.address))
    );
    assert_eq!(submit(PERSON)["resultType"], "input_required");
}

#[test]
fn large_results_stay_out_of_the_context_and_reads_may_run_unasked() {
    let project = Project::new();
    let mut client = project
        .fakes(json!({"m": {}}))
        .settings("mcp.run_reads_unasked = true")
        .older_client("mcp --tools mcp.json --tools builtin", json!({}));
    let big = client.fields("submit_plan", submitting(json!([{"id": "a", "tool": "m__big"}])));
    assert!(big.to_string().len() < 5000 && big["steps"][0]["output_chars"] == 5_000_000, "{big}");
    assert_eq!(
        client.fields("read_output", json!({"run": big["run"], "step": "a", "offset": 4_999_998}))["text"],
        "xx"
    );
    let saving = json!([{"id": "b", "tool": "write_file", "args": {"path": "big.txt", "content": big["steps"][0]["reference"]}}]);
    assert_eq!(client.fields("submit_plan", submitting(saving))["status"], "awaiting_approval");
    project.on_run("approve RUN").exits(0);
    assert_eq!(project.read("big.txt").len(), 5_000_000);
    let many: Value = (0..500)
        .map(|at| json!({"id": format!("s{at}"), "tool": if at == 499 { "m__fail" } else { "m__peek" }}))
        .collect();
    let mut patient = submitting(many);
    patient["wait_seconds"] = json!(50);
    let long = client.fields("submit_plan", patient);
    assert!(
        long.to_string().len() < 5000 && long["steps"][0]["id"] == "s499" && long["steps_succeeded"] == 499,
        "{long}"
    );
}

#[test]
fn long_work_gives_its_run_with_progress_and_can_be_cancelled() {
    let project = Project::new();
    let mut client = project
        .fakes(json!({"m": {}}))
        .settings("mcp.run_reads_unasked = true")
        .older_client("mcp --tools mcp.json", json!({}));
    let mut call = submitting(
        json!([{"id": "a", "tool": "m__peek"}, {"id": "b", "tool": "m__peek", "args": {"seconds": 90}, "needs": ["a"]}]),
    );
    call["wait_seconds"] = 0.into();
    let run = client.fields("submit_plan", call)["run"].take();
    eventually("the slow step began", || project.calls("m").len() == 2);
    assert_eq!(client.fields("follow_run", json!({"run": run, "wait_seconds": 0}))["status"], "running");
    assert!(
        client.heard.iter().any(|message| message["params"]["progress"] == 1.0 && message["params"]["total"] == 2.0)
    );
    assert_eq!(client.fields("cancel_run", json!({"run": run}))["status"], "cancelled");
    eventually("the tool heard of it", || project.calls("m").contains(&"cancelled".to_owned()));
}

#[test]
fn a_saved_plan_is_a_tool_with_its_true_effect_and_the_same_approval() {
    let project = Project::new();
    let inputs = json!({"name": {"type": "string"}});
    let read = json!({"id": "read", "tool": "read_file", "args": {"path": {"$input": "name"}}});
    let count = json!({"id": "count", "tool": "jq", "args": {"filter": "lines | length", "input": {"$from": "read"}}});
    let delete = json!({"id": "delete", "tool": "delete_files", "args": {"paths": [{"$input": "name"}]}});
    project
        .write("a.txt", "private\nlines\n")
        .write(
            "plans/count.json",
            json!({"request": "Count a file's lines", "inputs": inputs, "steps": [read, count]}).to_string(),
        )
        .write("plans/tidy up.json", json!({"inputs": inputs, "steps": [delete]}).to_string())
        .write("plans/unlisted.json", json!({"steps": [{"id": "a", "tool": "list_files"}]}).to_string())
        .settings("tools = ['plans', 'builtin']\n[mcp]\nexpose = ['count', 'tidy up']");
    let mut client = project.older_client("mcp", json!({}));
    let listed = client.request("tools/list", json!({}))["tools"].take();
    let tool = |name: &str| listed.as_array().unwrap().iter().find(|tool| tool["name"] == name).cloned();
    let effect = |name: &str| {
        tool(name).map(|tool| ["readOnlyHint", "destructiveHint"].map(|hint| tool["annotations"][hint] == true))
    };
    assert_eq!(["count", "tidy_up", "unlisted"].map(effect), [Some([true, false]), Some([false, true]), None]);
    assert_eq!(tool("count").unwrap()["inputSchema"]["properties"], inputs);
    assert_eq!(client.call("count", json!({"name": 3, "other": 1}))["isError"], true);

    assert_eq!(client.fields("tidy_up", json!({"name": "a.txt"}))["status"], "awaiting_approval");
    assert!(project.has("a.txt"));
    project.settings("tools = ['plans', 'builtin']\n[mcp]\nexpose = ['count']\nrun_reads_unasked = true");
    let counted = project.older_client("mcp", json!({})).fields("count", json!({"name": "a.txt"}));
    assert_eq!(counted["steps"], json!([{"id": "plan.count", "status": "succeeded", "output": "2"}]));
    project
        .settings("tools = ['plans']\nmcp.expose = ['cuont']")
        .run("mcp")
        .exits(2)
        .says("the closest name is `count`");
}
