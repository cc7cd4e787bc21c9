//! Calls that may have had their effect, and a person's word on them.

use serde_json::json;

use crate::support::Project;
use crate::support::http::{Server, mcp, reply};

#[test]
fn a_command_that_a_signal_ended_is_in_doubt_and_never_retried() {
    for (ending, status, calls) in [
        ("kill -9 $$", "in_doubt", 1),
        ("sh -c 'kill -TERM $$'; exit $?", "in_doubt", 1),
        ("exit 128", "failed", 2),
        ("exit 255", "failed", 2),
    ] {
        let (project, exec) = (Project::new(), format!("echo x >> calls; {ending}"));
        project.steps(json!([{"id": "a", "tool": "shell_command", "args": {"exec": exec}, "retries": 1}]));
        project.run_plan().exits_as_reported().statuses(status);
        assert_eq!(project.read("calls").lines().count(), calls, "{ending}");
    }
}

#[test]
fn a_signal_that_ok_codes_names_is_a_success() {
    let step = |id, exec| json!({"id": id, "tool": "shell_command", "args": {"exec": exec, "ok_codes": [0, 143]}});
    let steps = json!([step("a", "kill -TERM $$"), step("b", "exit 143"), step("c", "exit 137")]);
    Project::new().steps(steps).run_plan().exits(3).statuses("succeeded succeeded in_doubt");
}

#[test]
fn a_write_that_a_remote_server_broke_down_on_is_in_doubt() {
    let server = Server::start(|seen, _| match seen.body.contains("tools/call") {
        true => {
            reply(500, json!({"jsonrpc": "2.0", "id": seen.json()["id"], "error": {"code": -32603, "message": "oops"}}))
        }
        false => mcp(seen, "Echo"),
    });
    let project = Project::new();
    project.write("mcp.json", json!({"mcpServers": {"r": {"url": server.url}}}).to_string());
    project.steps(json!([{"id": "a", "tool": "r__echo", "retries": 1}])).run_plan().exits(3).statuses("in_doubt");
    assert_eq!(server.seen().iter().filter(|seen| seen.body.contains("tools/call")).count(), 1);
}

#[test]
fn an_output_is_tried_on_the_steps_that_read_it_before_it_settles_a_doubt() {
    let project = Project::new();
    project.write("a.txt", "one\ntwo\n").steps(json!([
        {"id": "send", "tool": "shell_command", "for_each": [1, 2], "args": {"exec": "kill -9 $$"}},
        {"id": "read", "tool": "read_file", "for_each": {"$from": "send"}, "args": {"path": "a.txt", "head": {"$item": "/n"}}}]));
    project.run_plan().exits(3);
    project.on_run("answer RUN send[0] done").exits(2).says("none is given").says("--anyway");
    project.on_run(r#"answer RUN send[0] done --output '{"m": 1}'"#).exits(2).says("nothing is at `/n`");
    project.on_run(r#"answer RUN send[0] done --output '{"n": "few"}'"#).exits(2).says("do not fit `read_file`");
    project.on_run(r#"answer RUN send[0] done --output '{"n": 1}'"#).exits(3);
    project.on_run("answer RUN send[1] done --anyway --json").exits(1).statuses("succeeded failed");
}
