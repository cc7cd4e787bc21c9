//! A number keeps every digit, wherever it comes from and wherever it goes.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Server, mcp, reply};

const WIDE: [&str; 5] = [
    "89014103211118510721",
    "-9223372036854775809",
    "115792089237316195423570985008687907853269984665640564039457584007913129639935",
    "1234.123456789012345678",
    "0.00000012",
];

fn number(digits: &str) -> Value {
    digits.parse().unwrap()
}

#[test]
fn digits_go_from_one_service_to_the_next() {
    let numeric = json!({"type": "number"});
    let body = json!({"content": {"application/json": {"schema": {"type": "object", "properties": {"n": numeric}}}}});
    let parameters = json!([
        {"name": "id", "in": "path", "required": true, "schema": {"type": "string"}},
        {"name": "q", "in": "query", "schema": numeric},
    ]);
    for digits in WIDE {
        let (project, server) =
            (Project::new(), Server::start(move |_, _| reply(200, format!(r#"[{{"n": {digits}}}]"#))));
        let paths = json!({
            "/all": {"get": {"operationId": "list"}},
            "/one/{id}": {"post": {"operationId": "act", "parameters": parameters, "requestBody": body}},
        });
        let n = json!({"$from": "a", "path": "/0/n"});
        project.write(
            "api.json",
            json!({"openapi": "3.1.0", "servers": [{"url": server.url}], "paths": paths}).to_string(),
        );
        project
            .steps(json!([{"id": "a", "tool": "list"}, {"id": "b", "tool": "act", "args": {"id": n, "q": n, "n": n}}]));
        project.run(&project.plan_line("--tools api.json")).exits(3);
        project.on_run("approve RUN").exits(3).says(digits);
        project.on_run("approve RUN --json").exits(0).says(&format!(r#"[{{"n":{digits}}}]"#));
        let sent = server.seen().pop().unwrap();
        assert_eq!([sent.target, sent.body], [format!("/one/{digits}?q={digits}"), format!(r#"{{"n":{digits}}}"#)]);
    }
}

#[test]
fn digits_pass_through_mcp_in_both_directions() {
    let all = json!({"all": WIDE.map(number)});
    let given = all.clone();
    let server = Server::start(move |seen, _| match serde_json::from_str::<Value>(&seen.body) {
        Ok(request) if request["method"] == "tools/call" => {
            let content = json!([{"type": "text", "text": "done", "annotations": {"priority": 0.50}}]);
            reply(
                200,
                json!({"jsonrpc": "2.0", "id": request["id"], "result": {"content": content, "structuredContent": given}}),
            )
        }
        _ => mcp(seen, "Echoes."),
    });
    let project = Project::new();
    project.write("mcp.json", json!({"mcpServers": {"m": {"url": server.url}}}).to_string());
    let steps = json!([
        {"id": "a", "tool": "m__echo", "args": all},
        {"id": "b", "tool": "m__echo", "args": {"all": {"$from": "a", "path": "/all"}}},
    ]);
    assert_eq!(project.steps(steps.clone()).run_plan().exits(0).step("b")["output"], all);
    let sent = server.seen().into_iter().filter(|seen| seen.body.contains("tools/call"));
    assert_eq!(Value::from_iter(sent.map(|seen| seen.json()["params"]["arguments"].take())), json!([all, all]));

    let mut agent = project.older_client("mcp --tools mcp.json", json!({}));
    let run = agent.fields("submit_plan", json!({"plan": {"steps": steps}}))["run"].take();
    let shown = project.run(&format!("show {} --json", run.as_str().unwrap())).exits(0).json();
    assert_eq!(shown["approvals"][0]["plan"]["steps"][0]["args"], all);
}

#[test]
fn digits_pass_through_files_commands_inputs_glue_and_filters() {
    for digits in WIDE {
        let (project, n) = (Project::new(), number(digits));
        let neighbour = format!("{}0", &digits[..digits.len() - 1]);
        project.write("rows", format!(r#"[{{"n": {neighbour}}}, {{"n": {digits}}}]"#));
        let jq = |id: &str, input: Value, filter: &str| json!({"id": id, "tool": "jq", "args": {"input": input, "filter": filter}});
        let steps = json!([
            {"id": "file", "tool": "read_file", "args": {"path": "rows"}},
            {"id": "shell", "tool": "shell_command", "args": {"argv": ["printf", "%s", {"$input": "n"}]}},
            {"id": "kept", "tool": "filter", "args": {"items": {"$from": "file"}, "path": "/n", "op": "==", "value": {"$from": "shell"}}},
            {"id": "each", "tool": "pick", "for_each": {"$from": "kept"}, "args": {"value": {"$item": "/n"}}},
            jq("passed", json!({"$from": "each"}), "[.[0], (.[0] | tostring | tonumber, number), (tojson | fromjson[0])]"),
            jq("yaml", format!("a: &x {digits}\n{digits}: [*x]").into(), "fromyaml | [.[]]"),
            {"id": "save", "tool": "write_file", "args": {"path": "saved", "content": {"$text": [n, " ", {"$from": "each"}]}}},
        ]);
        project.write("plan.json", json!({"inputs": {"n": {"type": "number"}}, "steps": steps}).to_string());
        let ran = project.run(&project.plan_line(&format!("--yes --input n={digits}"))).exits(0);
        assert_eq!(
            [&ran.step("passed")["output"], &ran.step("yaml")["output"]],
            [&json!([n, n, n, n]), &json!([n, [n]])]
        );
        assert_eq!(project.read("saved"), format!("{digits} [{digits}]"));
    }
}

#[test]
fn a_plan_keeps_its_digits_in_each_syntax_and_when_it_is_saved() {
    let project = Project::new();
    for digits in WIDE {
        let step = format!(r#"{{"id": "a", "tool": "pick", "args": {{"value": [{digits}, 1.5, 7]}}}}"#);
        for plan in [format!("// Comment\n{{\"steps\": [{step},]}}"), format!("steps:\n  - {step}")] {
            project.write("plan", plan).run("run --plan plan --yes --json").exits(0).says(&format!("[{digits},1.5,7]"));
        }
        project.shell("rm -f saved.yaml");
        project.on_run("save RUN saved.yaml").exits(0);
        assert!(!project.read("saved.yaml").contains("serde"));
        project.run("run --plan saved.yaml --yes --json").exits(0).says(&format!("[{digits},1.5,7]"));
    }
}

#[test]
fn a_digest_goes_by_the_number_and_not_by_its_spelling() {
    let project = Project::new();
    let digest = |digits: &str| {
        project.steps(json!([{"id": "a", "tool": "pick", "args": {"value": number(digits)}}]));
        project.run("check plan.json --json").exits(0).json()["digest"].take()
    };
    assert_eq!([digest("1.50"), digest("0.00000012")], [digest("15e-1"), digest("1.2e-7")]);
    assert_ne!(digest("89014103211118510721"), digest("89014103211118510722"));
    assert_ne!(digest("0.1"), digest("0.10000000000000000001"));

    // It was printed while every fraction was read as a float.
    project.write(
        "plan.json",
        r#"{"steps":[{"id":"a","tool":"pick","args":{"value":[1.50,1e3,-0,0.00000012,1E-7,2.0]}}]}"#,
    );
    project.run("check plan.json").exits(0).says("e6cfe0452041eb0d5c92ffb3de13e3b2cbb12483a04f16e9a24bae24a751e464");
}

#[test]
fn arithmetic_and_requests_keep_their_digits_or_stop() {
    let project = Project::new();
    let args = json!({"input": ["1.000000000000000001", 2, number("0.000000000000000002")], "filter": "total"});
    assert_eq!(crate::builtin::call(&project, "jq", args), number("3.000000000000000003"));

    for filter in [".[0] + 1", "2 * .[0]", ".[0] -= 1", "add"] {
        let refusal = crate::builtin::call(&project, "jq", json!({"input": [number(WIDE[3])], "filter": filter}));
        assert!(refusal.to_string().contains("would drop digits"), "{filter}: {refusal}");
    }
    let args = json!({"input": [number(WIDE[0]), 1], "filter": ".[0] += 1 | add"});
    assert_eq!(crate::builtin::call(&project, "jq", args), number("89014103211118510723"));

    let tool = json!({"name": "suspend_sim", "description": "Suspend a SIM card.", "inputSchema":
        {"type": "object", "properties": {"iccid": {"type": "integer"}}, "required": ["iccid"]}});
    project.write("tools.json", json!({"tools": [tool]}).to_string());
    let plan = project.run(&format!("plan 'suspend sim {}' --tools tools.json --offline --json", WIDE[0])).exits(0);
    assert_eq!(plan.json()["steps"][0]["args"]["iccid"], number(WIDE[0]));
    project.write("sims.csv", "iccid,owner\n89014103211118510720,Ana\n89014103211118510721,Li\n");
    project
        .run(&format!("run 'show the rows of sims.csv where iccid is {}' --offline --yes", WIDE[0]))
        .exits(0)
        .says("Li")
        .never_says("Ana");
}
