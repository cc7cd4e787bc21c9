use serde_json::json;

use crate::support::Project;
use crate::support::served::{AGENT, PERSON};
use crate::{equipped, node, script, succeeds};

fn browse(project: &Project, tests: &str, flags: &str) {
    let served = project.fakes(json!({"m": {}})).serve(&format!("--tools builtin --tools mcp.json {flags}"));
    let address = format!("http://{}", served.address);
    succeeds(project, node().arg(script(&format!("page/{tests}.cjs"))).args([&address, PERSON, AGENT]));
}

#[test]
fn what_runs_is_what_the_page_showed() {
    browse(&Project::new(), "shown", "--offline --no-memory");
}

#[test]
fn a_decision_on_the_page_counts_once() {
    browse(&Project::new(), "once", "--offline --no-memory");
}

#[test]
fn the_page_works_in_a_real_browser() {
    let project = equipped();
    project.write("src/a.rs", "// TODO: <img src=x onerror=alert(1)><b id=injected>bold</b>\n");
    browse(&project, "paths", "");
    assert!(project.read("notes.txt").starts_with("src/a.rs:1:// TODO: <img") && !project.has("todo.txt"));
    assert_eq!(project.calls("m").iter().filter(|call| call.starts_with("die")).count(), 1);
}
