use rustix::process::Signal;
use serde_json::json;

use super::{Server, held, id, machine_like, record, worker};
use crate::support::{Project, Running, eventually};

#[test]
fn a_lost_worker_moves_a_safe_call_and_leaves_an_unsafe_one_in_doubt() {
    let server = Server::start();
    let client = server.client("");
    let machine = machine_like(&client);
    let first = worker(&machine);
    let follower =
        client.steps(json!([held(&client, "peek"), held(&client, "send")])).start(&client.plan_line("--yes"));
    eventually("both calls are made", || client.calls("m").len() == 2);
    first.kill();
    let _second = worker(&machine);
    eventually("the safe call has moved", || client.calls("m").len() == 3);
    client.write("go", "");
    let ran = follower.wait().exits(3).statuses("succeeded in_doubt").says("its worker was lost");
    assert_eq!(client.calls("m").iter().filter(|call| *call == "send once").count(), 1);
    client.run(&format!("answer {} send retry --json", id(&ran))).exits(0);
    record(&server, &id(&ran), "lost-worker");
}

#[test]
fn a_run_outlives_its_client_its_workers_and_the_server() {
    let mut server = Server::start();
    let client = server.client("");
    let (machine, approver) = (machine_like(&client), machine_like(&client));
    let first = worker(&machine);
    client
        .steps(json!([held(&client, "send"), {"id": "wipe", "tool": "m__wipe", "args": {"text": {"$from": "send"}}}]));
    let run = id(&client.run(&client.plan_line("")).exits(3));
    let follower = client.start(&format!("approve {run}"));
    eventually("the call is made", || client.calls("m").len() == 1);
    follower.kill();
    // A worker that is told to stop finishes its call.
    first.signal(Signal::TERM);
    std::thread::sleep(std::time::Duration::from_millis(1500));
    client.write("go", "");
    first.wait().exits(0);
    server.restart();
    approver.run(&format!("show {run} --json")).exits(0).statuses("succeeded waiting");
    let _second = worker(&machine);
    approver.run(&format!("approve {run} --json")).exits(0);
    assert_eq!(client.calls("m"), ["send once", "wipe once"]);
}

#[test]
fn a_call_waits_for_a_worker_of_its_source_with_the_approved_definition() {
    let server = Server::start();
    let client = server.client("");
    let (builder, stale) = (machine_like(&client), machine_like(&client));
    let _builder = builder.start("worker --tools builtin");
    client.steps(json!([{"id": "a", "tool": "pick", "args": {"value": "hi"}}, {"id": "b", "tool": "m__send", "args": {"text": {"$from": "a"}}}]));
    let log = std::fs::File::create(client.path("said")).unwrap();
    let follower = Running(Some(client.command(&client.plan_line("--yes")).stderr(log).spawn().unwrap()));
    eventually("the queue is named", || client.read("said").contains(".m`, so the run waits"));
    let wrong = stale
        .settings(&format!("idempotent = ['m__send']\n{}", client.read("planwright.toml")))
        .start("worker --tools mcp.json");
    let ran = follower.wait().exits(3).statuses("succeeded waiting").says("differently from what was approved");
    assert!(client.calls("m").is_empty());
    wrong.signal(Signal::TERM);
    wrong.wait().exits(0);
    let _right = builder.start("worker --tools mcp.json");
    client.run(&format!("resume {} --json", id(&ran))).exits(0);
    assert_eq!(client.calls("m"), ["send hi"]);
}

#[test]
fn cancelling_stops_the_call_and_silence_is_refusal() {
    let server = Server::start();
    let client = server.client("");
    let machine: Project = machine_like(&client);
    let _worker = worker(&machine);
    let follower = client.steps(json!([held(&client, "send")])).start(&client.plan_line("--yes"));
    eventually("the call is made and listed", || client.calls("m").len() == 1 && client.last_run().is_some());
    client.on_run("cancel RUN --json").exits(0).statuses("in_doubt");
    follower.wait().exits(1);
    eventually("the tool is told", || client.calls("m").contains(&"cancelled".to_owned()));
    client.settings(&format!("consent_timeout = '3s'\n{}", client.read("planwright.toml")));
    let run = id(&client.run(&client.plan_line("")));
    eventually("it has expired", || client.run(&format!("show {run} --json")).json()["status"] == "rejected");
    client.run(&format!("approve {run}")).exits(2);
    record(&server, &run, "expiry");
}

#[test]
fn an_answer_that_overtakes_a_worker_counts_and_one_yes_does_not_last() {
    let server = Server::start();
    let client = server.client("[policy]\ndeny = [{ tool = 'm__send', args = { text = 'never' } }]");
    client.steps(json!([
        {"id": "a", "tool": "m__send", "args": {"text": {"$ask": "What?"}}},
        {"id": "b", "tool": "m__send", "needs": ["a"], "args": {"text": {"$ask": "And?"}}},
        {"id": "c", "tool": "m__wipe", "args": {"text": {"$from": "b"}}}]));
    let run = id(&client.run(&client.plan_line("")).exits(3));
    let follower = client.start(&format!("approve {run} --yes --json"));
    eventually("it runs", || client.run(&format!("show {run} --json")).json()["status"] == "running");
    client.run(&format!("answer {run} a one --no-run")).exits(0);
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    follower.wait().exits(3).statuses("succeeded waiting pending");
    client.run(&format!("answer {run} b two --json")).exits(3).statuses("succeeded succeeded waiting");
}
