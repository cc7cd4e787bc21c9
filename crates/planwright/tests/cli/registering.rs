use serde_json::json;

use crate::support::Project;

#[test]
fn a_client_file_is_shown_first_and_keeps_all_else() {
    let project = Project::new();
    let before =
        "{\n  // mine\n  \"servers\": {\n    \"other\": { \"command\": \"x\" }, // keep\n  },\n  \"inputs\": []\n}\n";
    project
        .write(".vscode/mcp.json", before)
        .run("init --client vscode")
        .exits(3)
        .says("+     \"planwright\"")
        .says("Nothing was changed");
    assert_eq!(project.read(".vscode/mcp.json"), before);
    project.run("init --client vscode --yes").exits(0);
    let after = project.read(".vscode/mcp.json");
    assert!(before.lines().all(|line| after.contains(line)) && after.contains("--project"), "{after}");
    project.run("init --client vscode --yes").exits(0).says("Nothing was changed");
    project
        .write(".cursor/mcp.json", "{\"mcpServers\": [")
        .run("init --client cursor --yes")
        .exits(2)
        .says("nothing was changed");
}

#[test]
fn each_change_is_offered_by_itself_and_the_registered_command_works_from_anywhere() {
    let project = Project::new();
    project
        .write(".mcp.json", r#"{"mcpServers": {}}"#)
        .settings("tools = ['builtin', '.mcp.json']")
        .write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(.env)"]}}"#);
    project
        .on_terminal("init --client claude-code")
        .answer("Make this change?", "y")
        .answer("Make this change?", "y")
        .answer("Make this change?", "n")
        .exits(0);
    assert!(
        project.read(".claude/settings.json").contains("Read(.env)")
            && project.read(".claude/settings.json").contains("Bash(planwright approve:*)")
    );
    assert!(!project.has(".claude/skills"));
    project.run("tools").exits(0).never_says("not trusted").never_says("planwright__");
    let entry: serde_json::Value = serde_json::from_str(&project.read(".mcp.json")).unwrap();
    let words: Vec<&str> = entry["mcpServers"]["planwright"]["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap())
        .collect();
    let elsewhere = Project::new();
    elsewhere
        .older_client(&words.join(" "), json!({}))
        .call("submit_plan", json!({"plan": {"steps": [{"id": "a", "tool": "list_files"}]}}));
    assert!(project.has(".planwright") && !elsewhere.has(".planwright"));
    project.run("init --client claude-code --yes").exits(0);
    project.run("tools --tools .claude/skills").exits(0).says("planwright").never_says("warning");
}

#[test]
fn the_clients_with_files_in_the_home_folder_are_registered_too() {
    let project = Project::new();
    std::fs::create_dir(project.home().join(".codex")).unwrap();
    std::fs::write(project.home().join(".codex/config.toml"), "model = \"x\" # mine").unwrap();
    ["codex", "codex", "claude-desktop"]
        .into_iter()
        .for_each(|client| drop(project.run(&format!("init --client {client} --yes")).exits(0)));
    let read = |name: &str| std::fs::read_to_string(project.home().join(name)).unwrap();
    let codex: toml::Table = read(".codex/config.toml").parse().unwrap();
    assert!(
        read(".codex/config.toml").starts_with("model = \"x\" # mine\n")
            && codex["mcp_servers"]["planwright"]["args"][0].as_str() == Some("mcp")
    );
    assert_eq!(read(".codex/rules/planwright.rules").matches("forbidden").count(), 1);
    assert!(project.stored_text().contains("\"mcpServers\""));
}

#[test]
fn registering_again_keeps_the_flags_that_the_user_added() {
    let project = Project::new();
    project.write(
        ".cursor/mcp.json",
        r#"{"mcpServers": {"planwright": {"args": ["mcp", "--project", "old", "--tools", "t.json"]}}}"#,
    );
    project.run("init --client cursor --yes").exits(0);
    let written: serde_json::Value = serde_json::from_str(&project.read(".cursor/mcp.json")).unwrap();
    let entry = &written["mcpServers"]["planwright"];
    assert_eq!(
        entry["args"],
        json!(["mcp", "--project", project.path("").canonicalize().unwrap(), "--tools", "t.json"])
    );
    assert!(project.read(".cursor/cli.json").contains(r#""allow": []"#));
    assert!(project.read(".cursor/cli.json").contains(entry["command"].as_str().unwrap()));
}
