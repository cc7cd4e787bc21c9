//! What is kept of runs that have ended, and what is let go.

use serde_json::json;

use super::{Server, TOOLS, id, machine_like, worker};
use crate::support::{Project, eventually};

#[test]
fn a_run_gives_its_outputs_to_others_is_exported_and_is_pruned_once_no_one_needs_it() {
    let (server, shared) = (Server::start(), Project::new());
    let outputs = shared.path("outputs").display().to_string();
    let client = server.client("").env("PLANWRIGHT_OUTPUTS", &outputs);
    let machine = machine_like(&client).env("PLANWRIGHT_OUTPUTS", &outputs);
    let _worker = worker(machine.write("large", "x".repeat(300_000)));
    let first = id(&client
        .steps(json!([{"id": "small", "tool": "pick", "args": {"value": "hi"}}, {"id": "large", "tool": "read_file", "args": {"path": "large"}}]))
        .run_plan()
        .exits(0));
    let keyed = id(&client.run(&client.plan_line("--yes --key once")).exits(0));
    let from = |step: &str| json!({"$from": step, "run": first});
    client.steps(json!([
        {"id": "small", "tool": "m__send", "args": {"text": from("small")}},
        {"id": "large", "tool": "write_file", "args": {"path": "copy", "content": from("large")}},
    ]));
    let second = id(&client.run(&client.plan_line("")).exits(3));
    let listed = || client.run("runs --json").column("runs", "run");
    eventually("all are listed", || {
        client.run("runs --json").column("runs", "status") == "awaiting_approval succeeded succeeded"
    });
    assert_eq!(client.run("prune --keep 0 --json").exits(0).json()["pruned"], json!([]));

    client.run(&format!("approve {second} --yes {TOOLS}")).exits(0);
    assert!(client.calls("m") == ["send hi"] && machine.read("copy") == machine.read("large"));
    let exported = client.run(&format!("export {second}")).exits(0).json();
    assert_eq!([&exported["decisions"][0]["by"], &exported["events"]], [&json!("command line"), &json!(null)]);
    assert_eq!(exported["calls"][0]["args"], json!({"text": "hi"}));

    eventually("the end is listed", || {
        client.run("runs --json --status succeeded").column("runs", "run").contains(&second)
    });
    assert_eq!(client.run("prune --keep 0 --json").exits(0).json()["pruned"], json!([second, first]));
    eventually("only the run with a key is left", || listed() == keyed);
    assert_eq!(shared.shell("find outputs -type f | cut -d/ -f2"), keyed);
}

#[test]
fn of_two_retries_at_once_no_call_is_made_twice() {
    let server = Server::start();
    let client = server.client("");
    let machine = machine_like(&client);
    let _worker = worker(&machine);
    client
        .steps(json!([{"id": "a", "tool": "shell_command", "args": {"exec": "test -e mended && echo done >> made"}}]));
    let run = id(&client.run_plan().exits(1));
    machine.write("mended", "");
    let retries = [(); 2].map(|()| client.start(&format!("retry {run} --yes {TOOLS}"))).map(|retry| retry.wait().code);
    assert!(retries.contains(&Some(0)) && retries.iter().all(|code| [Some(0), Some(2)].contains(code)), "{retries:?}");
    assert_eq!(machine.read("made"), "done\n");
    eventually("the run is listed once", || client.run("runs --json").column("runs", "status") == "succeeded");
}
