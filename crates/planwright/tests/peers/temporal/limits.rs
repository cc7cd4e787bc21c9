use std::net::TcpStream;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{Server, id, machine_like, worker};
use crate::installed;
use crate::support::http::free_address;
use crate::support::{Project, Running, eventually};

#[test]
fn records_are_named_from_an_output_that_only_the_store_has() {
    let (server, shared) = (Server::start(), Project::new());
    let sharing = |project: Project| project.env("PLANWRIGHT_OUTPUTS", shared.path("outputs").to_str().unwrap());
    let client = sharing(server.client(""));
    let machine = sharing(machine_like(&client));
    let tasks: Vec<_> = (0..5000).map(|id| json!({"id": id, "title": format!("Task {id}"), "text": "open"})).collect();
    let _worker = worker(machine.write("tasks.json", json!(tasks).to_string()));
    client.steps(json!([
        {"id": "all", "tool": "read_file", "args": {"path": "tasks.json"}},
        {"id": "ids", "tool": "jq", "args": {"filter": ".[-2:] | map(.id)", "input": {"$from": "all"}}},
        {"id": "set", "tool": "m__plain", "for_each": {"$from": "ids"}, "args": {"id": {"$item": ""}, "text": "done"}}
    ]));
    let run = id(&client.run(&client.plan_line("")).exits(3));
    client
        .run(&format!("approve {run}"))
        .exits(3)
        .says(r#"2  m__plain  id: 4999  "Task 4999"  text: "open" -> "done""#);
    client.run(&format!("approve {run} --leave-out 3")).exits(2).says("no row 3");
    client.run(&format!("approve {run} --leave-out 1")).exits(0).says("with 1 call left out");
    assert!(shared.has("outputs") && client.calls("m") == ["plain done"]);
}

#[test]
fn a_large_output_needs_a_store_and_then_passes_between_workers() {
    let (server, shared) = (Server::start(), Project::new());
    let steps = json!([{"id": "a", "tool": "m__big", "args": {}}, {"id": "b", "tool": "write_file", "args": {"path": "copy", "content": {"$from": "a"}}}]);
    let bare = server.client("");
    let bare_machine = machine_like(&bare);
    let _bare_worker = worker(&bare_machine);
    bare.steps(steps.clone()).run_plan().exits(1).statuses("failed skipped").says("PLANWRIGHT_OUTPUTS");

    let address = free_address();
    let mut s3 = Command::new(installed("temporal/bin/rclone"));
    s3.args(["serve", "s3", "--auth-key", "planner,open-sesame", "--addr", &address.to_string()])
        .arg(shared.write("bucket/.keep", "").path(""));
    let _s3 = Running(Some(s3.env_clear().env("HOME", shared.home()).stderr(Stdio::null()).spawn().unwrap()));
    eventually("the bucket is served", || TcpStream::connect(address).is_ok());
    for place in [shared.path("outputs").to_str().unwrap(), "s3://bucket/runs"] {
        let sharing = |project: Project| {
            project
                .env("PLANWRIGHT_OUTPUTS", place)
                .env("AWS_ENDPOINT", &format!("http://{address}"))
                .env("AWS_ALLOW_HTTP", "true")
                .env("AWS_ACCESS_KEY_ID", "planner")
                .env("AWS_SECRET_ACCESS_KEY", "open-sesame")
        };
        let client = sharing(server.client(""));
        let [one, another] = [(); 2].map(|()| sharing(machine_like(&client)));
        let _workers = [one.start("worker --tools mcp.json"), another.start("worker --tools builtin")];
        let run = id(&client.steps(steps.clone()).run_plan().exits(0));
        assert_eq!(another.read("copy").len(), 5_000_000);
        assert_eq!(client.run(&format!("show {run} --step a")).stdout.trim_end().len(), 5_000_000);
        bare.run(&format!("show {run} --step a")).says("not shown").says("PLANWRIGHT_OUTPUTS");
        assert!(server.history(&run).len() < 100_000);
    }
    assert!(shared.has("outputs") && shared.has("bucket/runs"));
}

#[test]
fn a_secret_reaches_the_next_step_and_never_the_history() {
    let (server, secret) = (Server::start(), "tok-5f1c9a7e33d04b");
    let client = server.client("");
    let machine = machine_like(&client).env("SERVICE_TOKEN", secret);
    let _worker = worker(&machine);
    machine.write("key.txt", secret);
    client.steps(json!([{"id": "a", "tool": "read_file", "args": {"path": "key.txt"}}, {"id": "b", "tool": "m__send", "args": {"text": {"$from": "a"}}}]));
    let run = id(&client.run_plan().exits(0).never_says(secret));
    assert_eq!(client.calls("m"), [format!("send {secret}")]);
    let history = String::from_utf8(server.history(&run)).unwrap();
    let payloads: String =
        history.split('"').filter_map(|text| String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()).collect();
    assert!(payloads.contains("SERVICE_TOKEN") && !payloads.contains(secret) && !history.contains(secret));
}

#[test]
fn a_long_run_goes_on_in_a_new_history_and_repeats_no_call() {
    let server = Server::start();
    let client = server.client("");
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    // Each call's arguments are 200 KB that do not compress, so that few calls fill a history.
    let noise: String = (0..3200_u32).map(|at| planwright_core::digest::sha256(&at.to_be_bytes())).collect();
    let elements: Vec<String> = (0..130).map(|at| at.to_string()).collect();
    client.steps(json!([{"id": "a", "tool": "m__send", "for_each": elements, "args": {"text": {"$item": ""}, "ballast": noise}}]));
    let ran = client.run_plan().exits(0);
    assert_eq!((ran.step("a")["output"].as_array().unwrap().len(), client.calls("m").len()), (130, 130));
    assert!(String::from_utf8(server.history(&id(&ran))).unwrap().contains("continuedExecutionRunId"));
}
