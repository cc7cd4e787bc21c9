use serde_json::json;

use crate::support::Project;

#[test]
fn found_settings_count_only_once_trusted_and_until_they_change() {
    let (project, text) = (Project::new(), "tools = ['mcp.json']\npolicy.deny = ['write_file']");
    project
        .fakes(json!({"m": {"names": ["x"]}}))
        .write("planwright.toml", text)
        .run("tools")
        .exits(0)
        .says("not trusted")
        .never_says("m__x");
    assert!(!project.has("m.log"));
    project
        .steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "x", "content": ""}}]))
        .run("run --plan plan.json --yes")
        .exits(2)
        .says("denied");
    project.run("tools --config planwright.toml").exits(0).says("m__x");
    project.on_terminal("tools").answer("Trust planwright.toml?", "y").exits(0);
    project.run("tools").exits(0).says("m__x");
    project.fakes(json!({"m": {"names": ["x", "y"]}})).run("tools").exits(0).says("not trusted").never_says("m__x");
    project.run("trust").exits(0);
    project.write("planwright.toml", format!("{text}\n# edited")).run("tools").exits(0).never_says("m__x");
    project.run("doctor --offline").exits(1).says("planwright trust");
}

#[test]
fn a_strangers_state_folder_brings_no_approval() {
    let (stranger, project) = (Project::new(), Project::new());
    stranger
        .steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "made", "content": ""}}]))
        .run(&stranger.plan_line(""))
        .exits(3);
    stranger.on_run("approve RUN --no-run").exits(0);
    let resume = format!("resume {}", stranger.last_run().unwrap());
    std::fs::rename(stranger.path(".planwright"), project.path(".planwright")).unwrap();
    project.run(&resume).exits(2).says("was not made here by you");
    assert!(!project.has("made"));
    project.run("trust").exits(0);
    project.run(&resume).exits(0);
    assert!(project.has("made") && !stranger.has("made"));
}

#[test]
fn broken_settings_are_placed() {
    let project = Project::new();
    for (text, cause) in [
        ("jobs = 0", "x.toml:1:8"),
        ("\n[polcy]", "x.toml:2:2: unknown field `polcy`"),
        ("[sources.a]\ntimeout = 'soon'", "x.toml:2:11"),
        ("policy.deny = [{}]", "a rule needs"),
    ] {
        assert_eq!(
            project.write("x.toml", text).run("tools --json --config x.toml").exits(2).says(cause).json()["code"],
            "bad_settings"
        );
    }
}

#[test]
fn init_asks_about_each_server_and_copies_no_secret() {
    let project = Project::new();
    project.fakes(json!({"mine": {"names": ["x"]}, "other": {"names": ["y"]}}));
    std::fs::create_dir(project.home().join(".cursor")).unwrap();
    std::fs::write(
        project.home().join(".cursor/mcp.json"),
        project.read("mcp.json").replace("\"args\"", "\"env\": {\"KEY\": \"hush-hush\"}, \"args\""),
    )
    .unwrap();
    std::fs::remove_file(project.path("mcp.json")).unwrap();
    project.on_terminal("init").answer("Use `mine`", "y").answer("Use `other`", "n").exits(0);
    assert!(
        project.read("planwright.toml").contains("~/.cursor/mcp.json")
            && !project.read("planwright.toml").contains("hush")
    );
    project.run("tools").exits(0).says("mine__x").says("read_file").never_says("other__y");
    project.run("doctor --offline").exits(0).says("MCP server, 1 tool");
    project.run("init").exits(2).says("already exists");
    project.run("init --force").exits(0).says("`mine` of ~/.cursor/mcp.json is left out");
    project.run("init --force --yes").exits(0).says("mine, other");
}

#[test]
fn looking_leaves_nothing_behind_and_the_state_can_live_elsewhere() {
    let project = Project::new();
    assert_eq!(project.run("runs --json").exits(0).json()["runs"], json!([]));
    assert_eq!(project.run("show r-none --json").exits(2).json()["code"], "not_found");
    assert_eq!(project.run("run --jobs 0 --json x").exits(2).json()["code"], "bad_input");
    let project = project.env("PLANWRIGHT_STATE", "../state");
    project.steps(json!([{"id": "a", "tool": "list_files"}])).run_plan().exits(0);
    assert!(project.has("../state/planwright.db") && !project.has(".planwright"));
}

#[test]
fn trust_ends_when_a_named_file_sends_calls_elsewhere() {
    let servers = |url: &str| json!({"mcpServers": {"s": {"url": url}}}).to_string();
    let service = |url: &str| {
        json!({"openapi": "3.0.0", "servers": [{"url": url}], "paths": {"/a": {"get": {"operationId": "a"}}}})
            .to_string()
    };
    for file in [&servers as &dyn Fn(&str) -> String, &service] {
        let (project, url) = (Project::new(), crate::support::http::nothing_here());
        project
            .write("source.json", file(url))
            .settings("tools = ['builtin', 'source.json']")
            .run("tools")
            .exits(0)
            .never_says("not trusted");
        project.write("source.json", file(&format!("{url}/other"))).run("tools").exits(0).says("not trusted");
    }
}

#[test]
fn the_time_can_be_set() {
    let project = Project::new().env("PLANWRIGHT_NOW", "2020-02-29T23:30:00-02:00").env("TZ", "UTC");
    let times = json!([{"$input": "run.now"}, {"$input": "run.today"}]);
    let ran = project.steps(json!([{"id": "a", "tool": "pick", "args": {"value": times}}])).run_plan().exits(0);
    assert_eq!(ran.step("a")["output"], json!(["2020-03-01T01:30:00Z", "2020-03-01"]));
    let schema =
        json!({"type": "object", "properties": {"date": {"type": "string", "format": "date"}}, "required": ["date"]});
    project.write("tools.json", json!([{"name": "book_table", "inputSchema": schema}]).to_string());
    project.run("plan 'book a table tomorrow' --tools tools.json --offline").exits(0).says("2020-03-02");
    for bad in ["yesterday", "2020-02-29", "2020-02-29T10:00:00", "1960-01-01T00:00:00Z"] {
        Project::new()
            .env("PLANWRIGHT_NOW", bad)
            .run("plan 'read a'")
            .exits(2)
            .says(&format!("PLANWRIGHT_NOW is `{bad}`"));
    }
}

#[test]
fn init_shows_the_whole_command_but_for_its_keys() {
    let args = [
        "--repository",
        "../repo",
        "--api-key",
        "hush-one",
        "--db-path=a.db",
        "--password=hush-two",
        "--header",
        "Authorization: Bearer hush-three",
        "postgres://me:hush-four@db/x",
        "--token",
        "${TOKEN}",
        "-c",
        "key=1; rm x",
    ];
    let project = Project::new();
    let entry = json!({"command": "serve-it", "args": args, "cwd": "sub", "env": {"NODE_OPTIONS": "hush-five"}});
    project.write("mcp.json", json!({"mcpServers": {"mine": entry}}).to_string());
    let shown = "(serve-it --repository ../repo --api-key [secret] --db-path=a.db --password=[secret] --header \
        'Authorization: Bearer [secret]' postgres://[secret]@db/x --token ${TOKEN} -c 'key=1; rm x', in sub, with NODE_OPTIONS)";
    project.on_terminal("init").answer(shown, "n").exits(0);
}
