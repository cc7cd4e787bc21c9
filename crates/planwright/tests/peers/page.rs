use serde_json::json;

use crate::support::coding::{scripted, task};
use crate::support::served::{AGENT, PERSON, Served};
use crate::support::{Project, eventually};
use crate::{equipped, node, script, succeeds};

const OFFLINE: &str = "--tools builtin --tools mcp.json --offline";

fn browse(project: &Project, served: &Served, tests: &str) {
    let address = format!("http://{}", served.address);
    succeeds(project, node().arg(script(&format!("page/{tests}.cjs"))).args([&address, PERSON, AGENT]));
}

fn browse_offline(project: &Project, tests: &str) {
    browse(project, &project.fakes(json!({"m": {}})).serve(&format!("{OFFLINE} --no-memory")), tests);
}

#[test]
fn what_runs_is_what_the_page_showed() {
    browse_offline(&Project::new(), "shown");
}

#[test]
fn a_decision_on_the_page_counts_once() {
    browse_offline(&Project::new(), "once");
}

#[test]
fn any_part_of_a_plan_can_be_edited() {
    browse_offline(Project::new().write("names/ann", "Ann"), "editing");
}

#[test]
fn a_run_opens_on_its_answer_and_can_be_put_right() {
    browse_offline(&Project::new(), "results");
}

#[test]
fn earlier_work_is_found_again() {
    let project = Project::new();
    let inputs = json!({"name": {"type": "string"}, "tone": {"enum": ["dry", "warm"], "default": "dry"}});
    let args = json!({"path": {"$text": [{"$input": "name"}, ".txt"]}, "content": {"$input": "tone"}});
    let greet = json!({"inputs": inputs, "steps": [{"id": "w", "tool": "write_file", "args": args}]});
    project.write("plans/greet.json", greet.to_string()).fakes(json!({"other": {}})).shell("mv mcp.json other.json");
    let served = project.fakes(json!({"m": {}})).serve(OFFLINE);
    project.steps(json!([{"id": "a", "tool": "other__peek", "args": {"until": "never"}}]));
    let running = project.start("run --plan plan.json --tools other.json --yes");
    eventually("the other run began", || !project.calls("other").is_empty());
    project
        .write("other.run", project.last_run().unwrap())
        .write("other.pid", running.0.as_ref().unwrap().id().to_string());
    browse(&project, &served, "returning");
}

#[test]
fn a_coding_run_is_a_board() {
    let agent = "echo 'reading <b>the code</b>'; until [ -e $LOG/go ]; do sleep 0.05; done; touch bad
        for word in semicolons header; do grep -q $word $LOG/$T.prompt && rm -f bad && echo $word >> out.txt; done; true";
    let project = scripted(vec![task("Export", &[])], agent);
    project.run("code run --plan tasks.json --review").exits(3);
    browse(&project, &project.serve("--offline"), "board");
}

#[test]
fn the_page_works_in_a_real_browser() {
    let project = equipped();
    project.write("src/a.rs", "// TODO: <img src=x onerror=alert(1)><b id=injected>bold</b>\n");
    project.write("broken.json", json!({"mcpServers": {"broken": {"command": "false"}}}).to_string());
    browse(
        &project,
        &project.fakes(json!({"m": {}})).serve("--tools builtin --tools mcp.json --tools broken.json"),
        "paths",
    );
    assert!(project.read("notes.txt").starts_with("src/a.rs:1:// TODO: <img") && !project.has("todo.txt"));
    assert_eq!(project.calls("m").iter().filter(|call| call.starts_with("die")).count(), 1);
}
