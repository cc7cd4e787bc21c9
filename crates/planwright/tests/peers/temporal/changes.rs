//! A policy, a tool or a clock that changes under a run.

use serde_json::json;

use super::{Server, TOOLS, id, machine_like, record, worker};
use crate::support::Project;

const CONFIRM: &str = "[policy]\nconfirm = ['m__send']";

fn with_more(project: &Project, settings: &str) {
    project.settings(&format!("{settings}\n{}", project.read("planwright.toml")));
}

#[test]
fn a_new_rule_voids_the_approval_and_then_holds() {
    let server = Server::start();
    let client = server.client("");
    client.steps(json!([{"id": "a", "tool": "m__send", "args": {"text": "hi"}}]));
    let run = id(&client.run(&client.plan_line("")).exits(3));
    client.run(&format!("approve {run} --no-run")).exits(0);
    with_more(&client, CONFIRM);
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    client.run(&format!("resume {run}")).exits(3).says("has changed").says("m__send");
    assert_eq!(client.run(&format!("show {run} --json")).json()["status"], "awaiting_approval");
    client.run(&format!("approve {run} --yes --json")).exits(3).statuses("waiting");
    assert!(client.calls("m").is_empty());
    client.run(&format!("approve {run} --json")).exits(0);
    assert_eq!(client.calls("m"), ["send hi"]);
    record(&server, &run, "renewal");
}

#[test]
fn a_tool_that_changes_while_a_run_waits_voids_the_approval_before_an_answer_is_acted_on() {
    let server = Server::start();
    let client = server.client("");
    let run = id(&client
        .steps(json!([{"id": "a", "tool": "m__send", "args": {"text": {"$ask": "What?"}}}]))
        .run(&client.plan_line("--yes"))
        .exits(3));
    with_more(&client, "idempotent = ['m__send']");
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    client.run(&format!("answer {run} a hi {TOOLS}")).exits(3).says("the tool `m__send`");
    assert!(client.calls("m").is_empty());
    client.run(&format!("approve {run} {TOOLS}")).exits(0);
    assert_eq!(client.calls("m"), ["send hi"]);
}

#[test]
fn a_confirm_rule_that_only_the_worker_has_stops_the_call() {
    let server = Server::start();
    let client = server.client("");
    let machine = machine_like(&client);
    with_more(&machine, CONFIRM);
    let _worker = worker(&machine);
    client.steps(json!([{"id": "a", "tool": "m__send", "args": {"text": "hi"}}]));
    client.run_plan().exits(1).says("wants this call confirmed");
    assert!(client.calls("m").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_from_a_client_whose_clock_is_ahead_keeps_its_place() {
    let server = Server::start();
    let client = server.client("").on_a_made_up_machine();
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    client.steps(json!([{"id": "a", "tool": "pick", "args": {"value": 1}}]));
    let [ahead, later] =
        [crate::support::machine::DAY, 0].map(|shift| id(&client.shift_clock(shift).run_plan().exits(0)));
    crate::support::eventually("both are listed, the later first", || {
        client.run("runs --json").column("runs", "run") == format!("{later} {ahead}")
    });
}
