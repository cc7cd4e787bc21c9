//! A project whose one server is the rowing club of `club.py`, on Wednesday 11 March 2026.

use serde_json::json;

use super::{Project, Ran, python, repository};

pub const TOOLS: &str = "--offline --tools mcp.json --tools builtin";

pub fn club() -> Project {
    with_club(Project::new())
}

pub fn with_club(project: Project) -> Project {
    let project = project.env("PLANWRIGHT_NOW", "2026-03-11T08:00:00Z").env("TZ", "UTC");
    let server = json!({"command": python(), "args": [repository().join("crates/planwright/tests/support/club.py")]});
    project.write("mcp.json", json!({"mcpServers": {"club": server}}).to_string());
    project
}

/// Runs a request with an empty log of calls.
pub fn ask(project: &Project, flags: &str, request: &str) -> Ran {
    project.write("club.log", "").run(&format!("run {TOOLS} {flags} {}", shlex::try_quote(request).unwrap()))
}

/// The calls that wrote, without their quotation marks.
pub fn writes(project: &Project) -> Vec<String> {
    let mut calls: Vec<String> = project.calls("club").iter().map(|call| call.replace('"', "")).collect();
    calls.retain(|call| !call.starts_with("list_") && !call.starts_with("search_"));
    calls.sort();
    calls
}
