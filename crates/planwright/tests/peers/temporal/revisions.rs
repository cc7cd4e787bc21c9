//! Plans that get more steps while they run.

use serde_json::json;

use super::{Server, TOOLS, id, machine_like, record, worker};
use crate::support::club::{self, ask, club, writes};
use crate::support::provider::{Provider, says};

#[test]
fn a_plan_that_looks_first_is_completed_and_asks_with_its_real_rows() {
    let (server, project) = (Server::start(), club());
    project.settings(&server.client("").read("planwright.toml"));
    let _worker = project.start(&format!("worker {}", club::TOOLS));
    let run = id(&ask(&project, "--json", "cancel all of Cleo's sessions").exits(3).says("planwright.look"));
    let approve = |flags: &str| project.run(&format!("approve {run} {} {flags}", club::TOOLS));
    approve("").exits(3).says("\"Race starts\"").says("status: \"booked\" -> \"cancelled\"");
    assert!(writes(&project).is_empty());
    approve("--leave-out 1").exits(0);
    assert_eq!(writes(&project), ["update_session {id: 75, status: cancelled}"]);
    record(&server, &run, "look");
}

#[test]
fn a_revision_is_asked_about_even_with_yes_and_a_failed_run_is_planned_again() {
    let sends = |id: &str, text: &str| says(json!({"steps": [{"id": id, "tool": "m__send", "args": {"text": text}}]}));
    let (server, provider) = (Server::start(), Provider::playing([sends("s3", "first"), sends("s2", "second")]));
    let like = server.client("model = 'openai/gpt-5'");
    let client = provider.project();
    client.write("mcp.json", like.read("mcp.json")).settings(&like.read("planwright.toml"));
    let machine = machine_like(&like);
    let _worker = worker(&machine);

    client.steps(json!([
        {"id": "look", "tool": "m__peek", "args": {"text": "alpha"}},
        {"id": "think", "tool": "replan", "args": {"goal": "send a note", "input": {"$from": "look"}}},
    ]));
    let asked = client.run_plan().exits(3).statuses("succeeded succeeded pending");
    assert_eq!(asked.json()["approvals"][0]["revision"], json!({"number": 1, "added": ["s3"]}));
    assert!(provider.prompts()[0].contains("alpha") && like.calls("m") == ["peek alpha"]);
    let done = client.run(&format!("approve {} --json {TOOLS}", id(&asked))).exits(0);
    assert_eq!(done.json()["usage"]["calls"], 1);
    record(&server, &id(&asked), "revision");

    let run = id(&client.steps(json!([{"id": "s1", "tool": "m__fail"}])).run_plan().exits(1));
    client.run(&format!("resume {run} --replan --json {TOOLS}")).exits(3).statuses("failed pending");
    client.run(&format!("approve {run} --json {TOOLS}")).exits(0).statuses("failed succeeded");
    assert_eq!(
        like.calls("m").iter().filter(|call| call.starts_with("send")).collect::<Vec<_>>(),
        ["send first", "send second"]
    );
}
