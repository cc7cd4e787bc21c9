//! The real binary against the reference MCP servers and with the real embedding model.

#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod servers;

use std::path::{Path, PathBuf};

use serde_json::json;
use support::Project;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn installed(name: &str) -> PathBuf {
    let path = repository().join("target/peers").join(name);
    assert!(path.exists(), "{} is missing; run scripts/test", path.display());
    path
}

/// A project whose user has the embedding model, and `mcp.json` with the filesystem, git and time servers.
fn equipped() -> Project {
    let project = Project::new();
    std::fs::create_dir_all(project.home().join(".cache/planwright")).unwrap();
    std::os::unix::fs::symlink(installed("cache/planwright/models"), project.home().join(".cache/planwright/models"))
        .unwrap();
    let servers = json!({
        "fs": {"command": installed("node_modules/.bin/mcp-server-filesystem"), "args": ["${workspaceFolder}"]},
        "git": {"command": installed("python/bin/mcp-server-git")},
        "time": {"command": installed("python/bin/mcp-server-time"), "args": ["--local-timezone", "UTC"]}
    });
    project.write("mcp.json", json!({"mcpServers": servers}).to_string());
    project
}

#[test]
fn the_main_job_uses_the_model_and_no_fallback() {
    let (project, request) = (equipped(), "'find the TODO comments in crates and save them to todo.txt'");
    project
        .write("crates/a.rs", "// TODO: tidy\n")
        .run(&format!("run --yes {request}"))
        .exits(0)
        .never_says("keywords");
    assert_eq!(project.read("todo.txt"), "crates/a.rs:1:// TODO: tidy\n");
    assert_eq!(project.run(&format!("plan --json {request}")).json()["planner"], json!({"kind": "builtin"}));
}

#[test]
fn everyday_wordings_are_planned_right() {
    for (suite, tools) in [("files", "builtin"), ("servers", "mcp.json")] {
        let folder = repository().join("suites").join(suite);
        equipped()
            .run(&format!(
                "eval '{}' --tools {tools} --fail-below node_f1=85 --fail-below exact_plan=75 --fail-below declined=75",
                folder.display()
            ))
            .exits(0);
    }
}

#[test]
fn a_first_indexing_is_announced_and_never_repeated() {
    let project = equipped();
    let tools: Vec<_> =
        (0..220).map(|at| json!({"name": format!("tool{at}"), "description": format!("Number {at}")})).collect();
    project
        .write("many.json", json!(tools).to_string())
        .run("tools anything --tools many.json")
        .exits(0)
        .says("Indexing");
    project.run("tools anything --tools many.json").exits(0).never_says("Indexing");
}
