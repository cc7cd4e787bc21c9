//! Clients' configurations as people keep them.

use serde_json::{Value, json};

use crate::support::{Project, fake_server, python};

fn words() -> [String; 3] {
    [python().to_owned(), fake_server().display().to_string(), r#"{"names": ["list", "drop"]}"#.to_owned()]
}

fn entry(more: Value) -> Value {
    let mut entry = json!({"command": words()[0], "args": words()[1..]});
    entry.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    entry
}

fn names(project: &Project, file: &Value) -> String {
    project
        .write("client.json", file.to_string())
        .run("tools --json --tools client.json")
        .exits(0)
        .column("tools", "name")
}

#[test]
fn opencode_zed_and_continue_are_read() {
    let project = Project::new();
    for file in [
        json!({"theme": "dark", "mcp": {"m": {"type": "local", "command": words()}, "off": {"type": "local", "command": ["x"], "enabled": false}}}),
        json!({"context_servers": {"m": entry(json!({"source": "custom"}))}}),
        json!({"context_servers": {"m": {"command": {"path": words()[0], "args": words()[1..]}, "settings": {}}}}),
        json!({"name": "mine", "mcpServers": [entry(json!({"name": "m"}))]}),
        json!({"experimental": {"modelContextProtocolServers": [{"name": "m", "transport": entry(json!({"type": "stdio"}))}]}}),
        json!({"mcp_servers": {"m": entry(json!({"env_vars": ["HOME", {"name": "PATH", "source": "local"}]}))}}),
    ] {
        assert_eq!(names(&project, &file), "m__list m__drop", "{file}");
    }
}

#[test]
fn what_is_switched_off_is_left_out() {
    let project = Project::new();
    let own = project.path("").display().to_string().trim_end_matches('/').to_owned();
    let (only, plain) = (entry(json!({"includeTools": ["list"]})), entry(json!({})));
    for file in [
        json!({"mcpServers": {"m": entry(json!({"disabledTools": ["drop"]}))}}),
        json!({"mcpServers": {"m": entry(json!({"excludeTools": ["drop"]})), "n": plain}, "mcp": {"excluded": ["n"]}}),
        json!({"mcpServers": {"m": only, "n": plain}, "projects": {own: {"disabledMcpServers": ["n"]}}}),
        json!({"mcp": {"m": {"type": "local", "command": words()}}, "tools": {"m_*": false, "m_list": true}}),
    ] {
        assert_eq!(names(&project, &file), "m__list", "{file}");
    }
}

#[test]
fn a_bad_entry_is_named_and_costs_the_others_nothing() {
    let project = Project::new();
    let file = json!({"mcpServers": {"empty": {}, "odd": {"command": "x", "args": "-y"}, "null": null, "m": entry(json!({}))}});
    assert_eq!(names(&project, &file), "m__list m__drop");
    project.run("tools --tools client.json").exits(0).says("`empty` has neither").says("`args` must be a list");
}

#[test]
fn variables_the_home_folder_and_an_env_file_reach_the_server() {
    let project = Project::new().env("REGION", "north");
    std::fs::copy(fake_server(), project.home().join("server.py")).unwrap();
    std::fs::write(project.home().join(".env"), "A=one two # why\r\nB='${REGION}'\r\nC=\"${REGION}\\n\"\r\n").unwrap();
    let env =
        json!({"D": "$REGION/x", "E": "{env:REGION}", "F": "${{ secrets.REGION }}", "G": "pa$REGION $5", "H": "~/x"});
    let configure = |env: &Value| {
        let entry = json!({"command": python(), "args": ["~/server.py"], "envFile": "~/.env", "env": env});
        project.write("mcp.json", json!({"mcpServers": {"m": entry}}).to_string()).call("m__env", json!({}))
    };
    let seen = configure(&env).exits(0).step("a")["output"].take();
    let home = format!("{}/x", project.home().display());
    let expected = ["one two", "${REGION}", "north\n", "north/x", "north", "north", "pa$REGION $5", &home];
    assert_eq!(["A", "B", "C", "D", "E", "F", "G", "H"].map(|name| &seen[name]), expected);
    configure(&json!({"D": "$NOT_SET"})).exits(1).says("set the environment variable `NOT_SET`");
}
