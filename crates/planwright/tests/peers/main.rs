//! The real binary against real peers: MCP servers and clients, the embedding model, Ollama and Chromium.

#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod clients;
mod gitea;
mod guide;
mod ollama;
mod page;
mod roster;
mod servers;
#[cfg(feature = "temporal")]
mod temporal;

use std::path::{Path, PathBuf};

use std::process::Command;

use serde_json::json;
use support::{Project, repository};

fn installed(name: &str) -> PathBuf {
    let path = repository().join("target/peers").join(name);
    assert!(path.exists(), "{} is missing; run scripts/test", path.display());
    path
}

fn node() -> Command {
    let mut node = Command::new(installed("conda/bin/node"));
    node.env("NODE_PATH", installed("node_modules"));
    node
}

fn script(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers").join(name)
}

/// Runs a program in the project, with its scratch home, and gives what it printed.
#[track_caller]
fn succeeds(project: &Project, command: &mut Command) -> String {
    let output = command.current_dir(project.path("")).env("HOME", project.home()).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

fn with_embedding_model() -> Project {
    let project = Project::new();
    std::fs::create_dir_all(project.home().join(".cache/planwright")).unwrap();
    std::os::unix::fs::symlink(installed("cache/planwright/models"), project.home().join(".cache/planwright/models"))
        .unwrap();
    project
}

/// A project whose user has the embedding model, and `mcp.json` with the filesystem, git and time servers.
fn equipped() -> Project {
    let project = with_embedding_model();
    let mut servers = json!({
        "fs": {"command": installed("node_modules/.bin/mcp-server-filesystem"), "args": ["${workspaceFolder}"]},
        "git": {"command": installed("python/bin/mcp-server-git")},
        "time": {"command": installed("python/bin/mcp-server-time"), "args": ["--local-timezone", "UTC"]}
    });
    servers.as_object_mut().unwrap().values_mut().for_each(|server| server["startup_timeout_sec"] = json!(120));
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
    assert_eq!(project.run(&format!("plan --json {request}")).exits(0).json()["planner"], json!({"kind": "builtin"}));
}

#[test]
fn everyday_wordings_are_planned_right() {
    for (suite, tools) in [("files", "builtin"), ("servers", "mcp.json")] {
        let folder = repository().join("suites").join(suite);
        let (project, limits) = (equipped(), "--fail-below node_f1=85 --fail-below exact_plan=75");
        let line = format!("eval '{}' --tools {tools} {limits}", folder.display());
        project.run(&format!("{line} --fail-below declined=75")).exits(0);
        // The weights were fitted to the other three cases in four. This quarter has too few to judge `declined` by.
        project.run(&format!("{line} --skip 3 --every 4")).exits(0);
    }
}

#[test]
fn everyday_requests_come_out_right_or_stop() {
    let path = format!(
        "{}:{}:{}",
        installed("bin").display(),
        installed("conda/bin").display(),
        std::env::var("PATH").unwrap()
    );
    let part = |name: &str| format!("'{}'", repository().join(format!("suites/everyday/{name}.jsonl")).display());
    let limits = "--every 2 --misses 0 --fail-below done=80 --fail-above wrong=3";
    equipped().env("PATH", &path).run(&format!("eval {} {} {limits}", part("unseen-a"), part("unseen-b"))).exits(0);
}

#[test]
fn the_errands_of_a_whole_world_come_out_right_or_stop() {
    let (binary, root) = (env!("CARGO_BIN_EXE_planwright"), repository());
    let line = format!("python3 -B '{0}/scripts/errands/score.py' '{0}/suites/errands/agency'", root.display());
    let scores: serde_json::Value =
        Project::new().shell(&format!("{line} --offline --bin '{binary}'")).parse().unwrap();
    assert!(scores["done"].as_f64() >= Some(85.0) && scores["wrong"].as_f64() <= Some(1.5), "{scores}");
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
