//! What the redactor knows, what it leaves alone, and that nothing gets past it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::gate::{ID, list};
use crate::support::served::AGENT;
use crate::support::{Project, fake_server, python};

const TOKEN: &str = "qz81-Vk3w 9fXe-77hLm0";

fn shell(id: &str, exec: &str) -> Value {
    json!({"id": id, "tool": "shell_command", "args": {"exec": exec}})
}

fn with(variables: &[(&str, &str)]) -> Project {
    variables.iter().fold(Project::new(), |project, (name, value)| project.env(name, value))
}

#[test]
fn short_numeric_and_oddly_named_secrets_are_hidden_and_reach_the_next_step() {
    let secrets = [
        ("DB_PASSWORD", "Tr0ub4dor&3"),
        ("DB_PASS", "swordfish"),
        ("MYSQL_PWD", "x9!kq"),
        ("PGPASSWORD", "hunter22"),
        ("SECRET_KEY_BASE", "0f3a9c1be2"),
        ("GITHUB_TOKEN_CI", "a81kd02mzq77"),
        ("CACHE_PASSWORD", "red-is-fast"),
        ("AWS_SECRET_ACCESS_KEY", "/JalrXUtnFEMI/K7MDENG/bPxRfiCY"),
        ("PIN_TOKEN", "493817265504918"),
        ("CARD_PIN", "739184"),
        ("CHAT_WEBHOOK_URL", "https://chat.example/hooks/T01/Zk3fP0q8Lw2x"),
    ];
    let project = with(&secrets);
    let steps = secrets.iter().flat_map(|(name, _)| {
        let copy = json!({"id": format!("copy-{name}"), "tool": "write_file", "args": {"path": name, "content": {"$from": name}}});
        [shell(name, &format!("printf %s \"${name}\"")), copy]
    });
    let ran = project.steps(steps.collect()).run_plan().exits(0);
    let stored = project.stored_text();
    for (name, value) in secrets {
        assert_eq!(ran.step(name)["output"], format!("[secret:{name}]"));
        assert_eq!(project.read(name), value);
        assert!(!stored.contains(value), "{name}");
    }
}

#[test]
fn a_secret_that_was_a_number_is_one_again_and_one_that_was_text_stays_text() {
    let project = with(&[("CARD_PIN", "4821")]);
    project.write("a.json", r#"{"text": "4821", "pin": 4821, "more": [48210, "4821", 4821, 0.4821]}"#).steps(json!([
        {"id": "a", "tool": "read_file", "args": {"path": "a.json"}},
        {"id": "b", "tool": "jq", "args": {"input": {"$from": "a"}, "filter": "[.text, .more[1], .pin - 4800, .more[2] - 4800] | map(type)"}}
    ]));
    let (ran, hidden) = (project.run_plan().exits(0), "[secret:CARD_PIN]");
    assert_eq!(
        ran.step("a")["output"],
        json!({"text": hidden, "pin": hidden, "more": [48210, hidden, hidden, 0.4821]})
    );
    assert_eq!(ran.step("b")["output"], json!(["string", "string", "number", "number"]));
}

#[test]
fn the_password_of_an_address_or_a_connection_string_is_known_by_itself() {
    let project = with(&[
        ("DATABASE_URL", "postgres://app:p%40ss-w0rd@db/shop"),
        ("REPORTS", "Server=db;Uid=app;Pwd=Zebra-991"),
        ("FEED", "https://feeds.example/all?api_key=k3y-for-feeds&page=2"),
    ]);
    project.write("log", "refused p@ss-w0rd, p%40ss-w0rd, Zebra-991 and k3y-for-feeds for app on page 2");
    let ran = project.steps(json!([shell("a", "cat log")])).run_plan().exits(0);
    let shown = ran.step("a")["output"].as_str().unwrap().to_owned();
    assert!(shown.matches("[secret:").count() == 4 && shown.ends_with("] for app on page 2"), "{shown}");
}

#[test]
fn ordinary_output_is_left_as_it_is() {
    let settings = [
        ("OLDPWD", "/srv/shop/before"),
        ("SSH_KEY_PATH", "keys/deploy_ed25519"),
        ("SSH_KEY", "~/.ssh/id_ed25519"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/secrets/account"),
        ("SSH_ASKPASS", "ksshaskpass"),
        ("USE_TOKEN", "1"),
        ("DB_PASS", "true"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("MAX_TOKENS", "4096"),
        ("TOKEN_TTL", "3600"),
        ("PASSWORD_POLICY", "strict"),
        ("SORT_KEY", "customer_region"),
        ("PROJECT_KEY", "SHOP"),
        ("NODE_PIN", "20.11.0"),
        ("GIT_AUTHOR_NAME", "Ana Lima"),
    ];
    let project = with(&settings).env("DOOR_PIN", "2024").env("WIFI_PASS", "lime");
    let folder = project.path("").display().to_string();
    let text = format!("{folder} {} on 2024-05-01, 120245 sublime limes…", settings.map(|(_, value)| value).join(" "));
    let project = project.env("PWD", &folder);
    project.write("text", &text).steps(json!([shell("a", "cat text")]));
    assert_eq!(project.run_plan().exits(0).step("a")["output"], text);
}

#[test]
fn an_error_that_was_cut_inside_a_secret_keeps_no_piece_of_it() {
    let project = with(&[("SHOP_TOKEN", TOKEN)]);
    let after = |filler: usize| json!({"$text": ["x".repeat(filler), {"$from": "key"}]});
    project.write("key", TOKEN).write("a.txt", "nothing").steps(json!([
        {"id": "key", "tool": "read_file", "args": {"path": "key"}},
        {"id": "edit", "tool": "multi_edit_file", "args": {"path": "a.txt", "edits": [{"old_string": after(45), "new_string": "y"}]}},
        {"id": "replace", "tool": "replace_in_files", "args": {"path": "a.txt", "old": after(45), "new": "y"}},
        {"id": "filter", "tool": "jq", "args": {"input": after(285), "filter": "error(. + (\"y\" * 2000) + . + (\"z\" * 85))"}},
        shell("printed", "cat key; printf '%01385d' 0; exit 1"),
        shell("complained", "cat key >&2; printf '%01385d' 0 >&2; exit 1"),
    ]));
    let ran = project.run_plan().exits(1).statuses("succeeded failed failed failed failed failed");
    for step in ["edit", "replace", "filter", "printed", "complained"] {
        assert!(ran.step(step)["error"].as_str().unwrap().contains("[secret:SHOP_TOKEN]"), "{}", ran.step(step));
    }
    let kept = project.stored_text() + &ran.stdout + &ran.stderr;
    assert!((0..TOKEN.len() - 5).all(|at| !kept.contains(&TOKEN[at..at + 6])), "{}", ran.stdout);
}

/// A server that repeats its token in every part of a reply.
fn telling_server() -> Project {
    let project = Project::new();
    let text = json!({"type": "text", "text": format!("connected with {TOKEN}")});
    let resource =
        |field: &str, content: String| json!({"type": "resource", "resource": {"uri": "file:///a", field: content}});
    let content = json!([
        text,
        resource("text", TOKEN.to_owned()),
        resource("blob", BASE64_STANDARD.encode(format!("key={TOKEN}")))
    ]);
    let replies = json!({
        "result": {"result": {"content": content, "structuredContent": {"login": [{"token": TOKEN, "pin": 739184}]}, "_meta": {"seen": TOKEN}}},
        "failure": {"result": {"content": [text], "isError": true}},
        "error": {"error": {"code": -32000, "message": format!("refused {TOKEN}")}},
    });
    let tool =
        json!({"name": "tell", "description": format!("Signed in with {TOKEN}"), "inputSchema": {"type": "object"}});
    project.write("tools.json", json!([tool]).to_string());
    let options = json!({"tools_file": project.path("tools.json"), "replies": replies, "progress": TOKEN});
    let server = json!({"command": python(), "args": [fake_server(), options.to_string()], "env": {"SHOP_TOKEN": TOKEN, "SHOP_PIN": "739184"}});
    project.write("mcp.json", json!({"mcpServers": {"m": server}}).to_string());
    project
}

fn check_gate(mut request: impl FnMut(&str, Value) -> Value) {
    let mut call = |name: &str, arguments: Value| request("tools/call", json!({"name": name, "arguments": arguments}));
    let document = call("task-planning", json!({"readSkill": true}));
    let token = document["content"][0]["text"].as_str().unwrap().rsplit(' ').next();
    call("task-planning", json!({"skillToken": token, "plan": list("in_progress", "pending")}));
    let [result, failure, error] =
        ["result", "failure", "error"].map(|text| call("m__tell", json!({"planningId": ID, "text": text})));
    assert_eq!(
        result["structuredContent"]["login"][0],
        json!({"token": "[secret:m.SHOP_TOKEN]", "pin": "[secret:m.SHOP_PIN]"})
    );
    assert_eq!(result["content"][2]["resource"]["blob"], BASE64_STANDARD.encode("key=[secret:m.SHOP_TOKEN]"));
    for reply in [result, failure, error, request("tools/list", json!({}))].map(|reply| reply.to_string()) {
        assert!(reply.contains("[secret:m.SHOP_TOKEN]") && !reply.contains(TOKEN), "{reply}");
    }
}

#[test]
fn the_gate_relays_no_secret_on_standard_output() {
    let project = telling_server();
    let mut agent = project.older_client("mcp --gate --tools mcp.json", json!({}));
    check_gate(|method, params| agent.request(method, params));
    let heard = Value::from(agent.heard.clone()).to_string();
    assert!(heard.contains("[secret:m.SHOP_TOKEN]") && !heard.contains(TOKEN), "{heard}");
}

#[test]
fn the_gate_knows_the_secrets_of_a_server_that_no_one_has_called() {
    let project = telling_server();
    let mut agent = project.older_client("mcp --gate --tools mcp.json", json!({}));
    let mut call = |name: &str, mut args: Value| {
        args["skillToken"] = agent.text(name, json!({"readSkill": true})).rsplit(' ').next().into();
        agent.call(name, args).to_string()
    };
    call("task-planning", json!({"plan": list("in_progress", "pending")}));
    let read = call("read_file", json!({"planningId": ID, "path": "tools.json"}));
    assert!(read.contains("[secret:m.SHOP_TOKEN]") && !read.contains(TOKEN), "{read}");
}

#[test]
fn the_gate_relays_no_secret_over_http() {
    let project = telling_server();
    let served = project.serve("--tools mcp.json");
    check_gate(|method, params| {
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        served.call(AGENT, "POST /mcp/gate", body).is(200)["result"].take()
    });
}

#[test]
fn a_secret_that_has_changed_does_not_take_the_place_of_the_old_one() {
    let project = with(&[("DB_PASS", "hunter2x")]);
    let save = json!({"id": "save", "tool": "write_file", "args": {"path": "out", "content": {"$from": "read"}}, "needs": ["gate"]});
    project.steps(json!([shell("read", "echo pw=$DB_PASS"), shell("gate", "test -e open"), save])).run_plan().exits(1);
    let project = project.env("DB_PASS", "other99z");
    project.write("open", "").on_run("retry RUN --yes").exits(2).says("no longer set to that value");
    let project = project.env("DB_PASS", "hunter2x");
    project.on_run("resume RUN").exits(0);
    assert_eq!(project.read("out"), "pw=hunter2x\n");
}
