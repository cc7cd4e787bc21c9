use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Project, fake_server, python};

fn names(project: &Project) -> Vec<String> {
    project
        .run("tools --tools mcp.json --json --refresh")
        .exits(0)
        .column("tools", "name")
        .split(' ')
        .map(str::to_owned)
        .collect()
}

#[test]
fn names_are_distinct_tame_short_and_independent_of_order() {
    let (project, long) = (Project::new(), ["a", "b"].map(|last| format!("{}{last}", "n".repeat(89))));
    let (first, second) = (json!({"names": ["search", long[0], long[1]]}), json!({"names": ["search"]}));
    let mut one_way = names(project.fakes(json!({"a.b": first, "a_b": second})));
    assert_eq!(one_way.iter().collect::<HashSet<_>>().len(), 4);
    assert!(
        one_way
            .iter()
            .all(|name| name.len() <= 52 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))),
        "{one_way:?}"
    );
    assert_eq!(
        project.steps(json!([{"id": "a", "tool": one_way[2]}])).run_plan().exits(0).step("a")["output"],
        long[1]
    );
    one_way.rotate_right(1);
    assert_eq!(names(project.fakes(json!({"a_b": second, "a.b": first}))), one_way);
}

#[test]
fn pages_are_followed_until_a_cursor_repeats() {
    let (project, many): (_, Vec<String>) = (Project::new(), (0..1000).map(|at| format!("t{at}")).collect());
    assert_eq!(names(project.fakes(json!({"m": {"names": many, "page": 50}}))).len(), 1000);
    let stuck = project
        .fakes(json!({"m": {"names": many, "page": 50, "stuck": true}}))
        .run("tools --tools mcp.json --json")
        .exits(0)
        .says("repeats its cursor");
    assert_eq!(stuck.json()["tools"].as_array().unwrap().len(), 100);
}

#[test]
fn noisy_and_brittle_servers_work() {
    let project = Project::new();
    project.fakes(json!({"noisy": {"noisy": true}, "brittle": {"brittle": true}}));
    project
        .steps(json!([{"id": "a", "tool": "noisy__peek"}, {"id": "b", "tool": "brittle__peek"}]))
        .run_plan()
        .exits(0)
        .never_says("Welcome");
}

#[test]
fn dead_servers_are_named_and_spare_the_others() {
    let project = Project::new();
    project
        .settings("[sources.mute]\nstart_timeout = 0.3")
        .fakes(json!({"fine": {"names": ["x"]}, "mute": {"mute": true}}));
    let mut config: Value = serde_json::from_str(&project.read("mcp.json")).unwrap();
    config["mcpServers"]["missing"] = json!({"command": "no-such-program"});
    config["mcpServers"]["broken"] = json!({"command": "sh", "args": ["-c", "echo bad key >&2; exit 1"]});
    config["mcpServers"]["unset"] = json!({"command": "sh", "env": {"A": "${NOT_SET}"}});
    let listed = project.write("mcp.json", config.to_string()).run("tools --tools mcp.json --json").exits(0);
    assert_eq!(listed.column("tools", "name"), "fine__x");
    listed
        .says("`mute` did not answer within 300ms")
        .says("`missing` cannot be started")
        .says("bad key")
        .says("set the environment variable `NOT_SET`");
    project.steps(json!([{"id": "a", "tool": "fine__x"}])).run_plan().exits(0).never_says("missing");
    assert_eq!(
        project.steps(json!([{"id": "a", "tool": "missing__x"}])).run_plan().exits(1).json()["code"],
        "source_failed"
    );
    project
        .run("doctor --tools mcp.json")
        .exits(1)
        .says("install it, or give its full path")
        .says("MCP server, 1 tool");
}

#[test]
fn lists_are_cached_and_a_run_starts_only_what_it_uses() {
    let project = Project::new();
    let starts = || ["used", "idle"].map(|server| project.read(&format!("{server}.log")).matches("started").count());
    project
        .fakes(json!({"used": {}, "idle": {}}))
        .steps(json!([{"id": "a", "tool": "used__peek"}]))
        .run_plan()
        .exits(0);
    assert_eq!(starts(), [1, 0]);
    for line in ["tools", "tools", "check plan.json"] {
        project.run(&format!("{line} --tools mcp.json")).exits(0);
    }
    assert_eq!(starts(), [1, 1]);
}

#[test]
fn a_server_that_dies_in_a_call_leaves_it_in_doubt_and_is_started_again() {
    let project = Project::new();
    project
        .fakes(json!({"m": {}}))
        .steps(json!([{"id": "a", "tool": "m__die"}, {"id": "b", "tool": "m__peek", "after": ["a"]}]));
    project.run_plan().exits(3).statuses("in_doubt pending").says("out of luck");
    project.on_run("answer RUN a failed --json").exits(1).statuses("failed succeeded");
}

#[test]
fn each_clients_configuration_is_read() {
    let (script, options) = (fake_server().display().to_string(), r#"{"names": ["x", "y"]}"#);
    let project = Project::new().env("PY", python()).env("SCRIPT_PATH", &script);
    std::fs::copy(&script, project.path("server.py")).unwrap();
    let files = [
        (".mcp.json", json!({"mcpServers": {"m": {"type": "stdio", "command": "${PY}", "args": [format!("${{NOPE:-{script}}}"), options]}, "off": {"command": "x", "disabled": true}}}).to_string()),
        (".cursor/mcp.json", json!({"mcpServers": {"m": {"command": "${env:PY}", "args": ["${workspaceFolder}/server.py", options]}}}).to_string()),
        (".vscode/mcp.json", format!("\u{feff}// Mine\r\n{{\"inputs\": [], \"servers\": {{\"m\": {},}}, /* end */}}", json!({"command": python(), "args": ["${input:script-path}", options]}))),
        ("claude.json", json!({"projects": {project.path("").display().to_string().trim_end_matches('/'): {"mcpServers": {"m": {"command": python(), "args": [script, options]}}}}}).to_string()),
        ("CONFIG.TOML", format!("[mcp_servers.m]\ncommand = '{}'\nargs = ['{script}', '{}']\ndisabled_tools = ['z']", python(), options.replace("\"y\"", "\"y\", \"z\""))),
    ];
    for (file, text) in files {
        assert_eq!(
            project.write(file, text).run(&format!("tools --json --tools {file}")).exits(0).column("tools", "name"),
            "m__x m__y",
            "{file}"
        );
    }
    project
        .write("bad.json", "{\"mcpServers\": {\n  \"m\": {\"command\": \"x\", \"args\": \"-y\"}}}")
        .run("tools --tools bad.json")
        .exits(2)
        .says("bad.json:2:25: `args` must be a list");
}

#[test]
fn effects_come_from_annotations_unless_the_settings_say_otherwise() {
    let project = Project::new();
    project
        .fakes(json!({"m": {}}))
        .settings("[sources.m]\ninclude = ['peek', 'send', 'wipe', 'pl*', 'take']\nexclude = ['m__take']");
    assert_eq!(
        project.run("tools --tools mcp.json --json").exits(0).column("tools", "effect"),
        "reads writes destructive writes"
    );
    project.settings("[sources.m]\ninclude = ['peek', 'plain']\n[effects]\n'm__*' = 'destructive'\nm__plain = 'reads'");
    assert_eq!(project.run("tools --tools mcp.json --json").exits(0).column("tools", "effect"), "destructive reads");
}

#[test]
fn children_get_no_token_and_no_secret_is_stored_or_shown() {
    let [token, key, passed] = ["agent-token-0123456789", "sk-provider-0123456789", "passed-secret-0123456789"];
    let project = Project::new().env("PLANWRIGHT_TOKEN", token).env("OPENAI_API_KEY", key).env("SERVICE_TOKEN", passed);
    project.write("mcp.json", json!({"mcpServers": {"m": {"command": python(), "args": [fake_server()], "env": {"API_KEY": "written-in-the-file"}}}}).to_string());
    project.steps(json!([
        {"id": "mcp", "tool": "m__env"},
        {"id": "shell", "tool": "shell_command", "args": {"exec": "env"}},
        {"id": "both", "tool": "write_file", "args": {"path": "seen", "content": {"$text": [{"$from": "mcp"}, {"$from": "shell"}]}}}
    ]));
    project.run_plan().exits(0).says("[secret:SERVICE_TOKEN]").never_says(passed).never_says("written-in-the-file");
    let (seen, stored) = (project.read("seen"), project.stored_text());
    assert!(
        seen.contains(passed) && seen.contains("written-in-the-file") && !seen.contains(token) && !seen.contains(key),
        "{seen}"
    );
    assert!(!stored.contains(passed) && !stored.contains("written-in-the-file"));
    project.settings("[sources.builtin]\npass_env = ['OPENAI_API_KEY', 'PLANWRIGHT_TOKEN']").run_plan().exits(0);
    assert!(project.read("seen").contains(key) && !project.read("seen").contains(token));
    project
        .steps(json!([{"id": "a", "tool": "pick", "args": {"value": key}}]))
        .run_plan()
        .exits(2)
        .says("must not be stored")
        .never_says(key);
}

#[test]
fn half_an_emoji_in_a_reply_does_not_lose_the_reply() {
    let project = Project::new();
    project.fakes(json!({"m": {}})).steps(json!([{"id": "a", "tool": "m__cut", "timeout": 20}, {"id": "b", "tool": "m__peek", "args": {"text": "\\ud83d 😀"}}]));
    let ran = project.run_plan().exits(0);
    assert_eq!([&ran.step("a")["output"], &ran.step("b")["output"]], ["cut \u{fffd}", "\\ud83d 😀"]);
}

#[test]
fn a_secret_that_is_no_longer_set_stops_a_resume_and_loses_nothing() {
    let (project, secret) = (Project::new(), "line one\n\"line two\"");
    project.steps(json!([
        {"id": "a", "tool": "shell_command", "args": {"argv": [python(), "-c", "import json, os; print(json.dumps([os.environ['PEM_KEY']]))"]}},
        {"id": "b", "tool": "write_file", "args": {"path": {"$ask": "Where?"}, "content": {"$from": "a", "path": "/0"}}}
    ]));
    let with_secret = |line: &str| {
        crate::support::Running(Some(project.command(line).env("PEM_KEY", secret).spawn().unwrap())).wait()
    };
    with_secret(&project.plan_line("--yes")).exits(3);
    assert!(!project.stored_text().contains("line two"));
    project.on_run("answer RUN b out").exits(2).says("no longer set");
    with_secret(&format!("resume {}", project.last_run().unwrap())).exits(0);
    assert_eq!(project.read("out"), secret);
}

#[test]
fn secrets_of_one_name_and_logins_in_addresses_are_hidden_and_a_setting_is_covered_by_approval() {
    let project = Project::new();
    let configure = |name: &str, key: &str, stage: &str| {
        let mut file: serde_json::Value =
            serde_json::from_str(&project.fakes(json!({"m": {}})).read("mcp.json")).unwrap();
        file["mcpServers"]["m"]["env"] =
            json!({"API_KEY": key, "PROJECT_KEY": stage, "DATABASE": "postgres://app:swordfish@db/x"});
        project.write(name, file.to_string());
    };
    configure("one.json", "first-secret", "STAGING");
    configure("two.json", "second-secret", "STAGING");
    let line = "run --plan plan.json --json --tools one.json --tools two.json";
    project
        .steps(json!([{"id": "a", "tool": "m__env"}]))
        .run(&format!("{line} --yes"))
        .exits(0)
        .says("STAGING")
        .never_says("first-secret")
        .never_says("swordfish");
    project.run(line).exits(3);
    configure("one.json", "first-secret", "PROD");
    project.on_run("approve RUN").exits(3).says("has changed");
}
