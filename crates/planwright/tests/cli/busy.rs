//! A server that turns a request away has not begun it, so the request is sent again.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use axum::http::Response;
use serde_json::{Value, json};

use crate::support::http::{Seen, Server, free_address, mcp, reply, with_header};
use crate::support::{Project, eventually};

fn orders() -> Value {
    json!({"/orders/{id}": {"post": {"operationId": "ship"}, "delete": {"operationId": "drop"}}})
}

fn remote(answer: impl Fn(&Seen, &Value) -> Response<String> + Send + Sync + 'static) -> (Server, Project) {
    let server = Server::start(move |seen, _| answer(seen, &serde_json::from_str(&seen.body).unwrap_or_default()));
    let project = Project::new();
    project.write("mcp.json", json!({"mcpServers": {"m": {"url": server.url}}}).to_string());
    project.steps(json!([{"id": "a", "tool": "m__echo"}, {"id": "b", "tool": "m__echo", "needs": ["a"]}]));
    (server, project)
}

fn sent(server: &Server, method: &str) -> usize {
    server.seen().iter().filter(|seen| seen.body.contains(&format!("\"{method}\""))).count()
}

#[test]
fn a_wide_loop_of_writes_comes_through_a_limit_with_each_made_once() {
    let (window, made) = (Mutex::new((Instant::now(), 0)), std::sync::Arc::new(Mutex::new(Vec::new())));
    let noted = made.clone();
    let server = Server::start(move |seen, _| {
        let mut window = window.lock().unwrap();
        *window = if window.0.elapsed() > Duration::from_millis(200) {
            (Instant::now(), 1)
        } else {
            (window.0, window.1 + 1)
        };
        if window.1 > 5 {
            return with_header(reply(429, "slow down"), "retry-after", "0.2");
        }
        noted.lock().unwrap().push(seen.target["/orders/".len()..].parse::<usize>().unwrap());
        reply(200, "{}")
    });
    let (project, ids) = (Project::new(), Vec::from_iter(0..30));
    project
        .api(&server.url, orders())
        .steps(json!([{"id": "a", "tool": "ship", "for_each": ids, "args": {"id": {"$item": ""}}}]));
    project.run_plan().exits(0);
    made.lock().unwrap().sort();
    assert_eq!(*made.lock().unwrap(), ids);
}

#[test]
fn the_wait_is_as_long_as_the_server_says_unless_that_is_too_long() {
    for (status, header, value) in
        [(503, "retry-after", "1"), (403, "retry-after", "1"), (429, "retry-after-ms", "1000")]
    {
        let times = std::sync::Arc::new(Mutex::new(Vec::new()));
        let noted = times.clone();
        let server = Server::start(move |_, number| {
            noted.lock().unwrap().push(Instant::now());
            if number == 0 { with_header(reply(status, ""), header, value) } else { reply(200, "{}") }
        });
        Project::new().api(&server.url, orders()).call("ship", json!({"id": 1})).exits(0);
        let times = times.lock().unwrap();
        assert!(times.len() == 2 && times[1] - times[0] >= Duration::from_secs(1));
    }
    let server = Server::start(|_, _| with_header(reply(429, ""), "retry-after", 3600));
    let project = Project::new();
    project
        .api(&server.url, orders())
        .call("ship", json!({"id": 1}))
        .exits(1)
        .statuses("failed")
        .says("a wait of 3600 s");
    let server = Server::start(|_, _| with_header(reply(429, ""), "retry-after", 30));
    project.api(&server.url, orders()).steps(json!([{"id": "a", "tool": "ship", "args": {"id": 1}, "timeout": 1}]));
    project.run_plan().exits(1).statuses("failed").says("timed out");
}

#[test]
fn a_service_that_does_not_listen_yet_is_waited_for() {
    let (address, project) = (free_address().to_string(), Project::new());
    project.api(&format!("http://{address}"), orders()).steps(json!([{"id": "a", "tool": "ship", "args": {"id": 1}}]));
    let log = std::fs::File::create(project.path("log")).unwrap();
    let running =
        crate::support::Running(Some(project.command(&project.plan_line("--yes -v")).stderr(log).spawn().unwrap()));
    eventually("the call was refused", || project.read("log").contains("turned a request away"));
    let server = Server::start_at(&address, |_, _| reply(200, "{}").map(String::into_bytes));
    running.wait().exits(0);
    assert_eq!(server.seen().len(), 1);
}

#[test]
fn a_delete_that_is_made_again_after_a_crash_may_find_nothing() {
    let server = Server::start(|_, number| {
        if number == 0 {
            std::thread::sleep(Duration::from_secs(20));
        }
        reply(404, "{}")
    });
    let project = Project::new();
    project.api(&server.url, orders()).steps(json!([{"id": "a", "tool": "drop", "args": {"id": 1}}]));
    let running = project.start(&project.plan_line("--yes"));
    eventually("the call was sent", || server.seen().len() == 1);
    running.kill();
    project.on_run("resume RUN --json").exits(0).says("it is gone");
    project.run_plan().exits(1).says("404");
    project.on_run("retry RUN --yes").exits(1).says("404");
}

#[test]
fn a_busy_mcp_server_is_waited_for_at_each_request() {
    let refused = Mutex::new(Vec::new());
    let (server, project) = remote(move |seen, request| {
        let (mut refused, method) = (refused.lock().unwrap(), request["method"].clone());
        if request["id"].is_null() || refused.contains(&method) {
            return mcp(seen, "");
        }
        refused.push(method.clone());
        let error = json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32603, "message": "busy"}});
        with_header(reply(if method == "tools/call" { 503 } else { 429 }, error), "retry-after", 0)
    });
    project.run_plan().exits(0);
    assert_eq!(sent(&server, "tools/call"), 3);
}

#[test]
fn a_lost_session_is_made_anew_and_the_tools_are_compared_again() {
    for (status, description, expected) in [(404, "", "succeeded"), (400, "", "succeeded"), (400, "new", "failed")] {
        let calls = AtomicUsize::new(0);
        let (server, project) = remote(move |seen, request| {
            let session = calls.load(Ordering::Relaxed).min(1);
            if seen.headers["mcp-session-id"].as_str().is_some_and(|sent| sent != session.to_string()) {
                return reply(
                    status,
                    json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "No valid session ID"}}),
                );
            }
            calls.fetch_add(usize::from(request["method"] == "tools/call"), Ordering::Relaxed);
            with_header(mcp(seen, if session == 0 { "" } else { description }), "mcp-session-id", session)
        });
        project.run_plan().exits_as_reported().statuses(&format!("succeeded {expected}"));
        assert_eq!(sent(&server, "initialize"), 2);
    }
}

#[test]
fn a_remote_reply_is_repaired_or_ends_its_call_at_once() {
    let results = [
        (r#"{"content": [{"type": "text", "text": "cut \ud83d"}]}"#, "succeeded succeeded"),
        (r#"{"mean": NaN}"#, "in_doubt pending"),
    ];
    for ((result, statuses), is_stream) in results.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let (_server, project) = remote(move |seen, request| {
            let message = format!(r#"{{"jsonrpc": "2.0", "id": {}, "result": {result}}}"#, request["id"]);
            match request["method"] == "tools/call" {
                true if is_stream => {
                    with_header(reply(200, format!("data: {message}\n\n")), "content-type", "text/event-stream")
                }
                true => reply(200, message),
                false => mcp(seen, ""),
            }
        });
        let said = if statuses.starts_with("in_doubt") { "cannot be read" } else { "cut \u{fffd}" };
        project.run_plan().exits_as_reported().statuses(statuses).says(said);
    }
}

#[test]
fn this_machines_own_servers_are_not_asked_through_a_proxy() {
    let (proxy, server) = (Server::start(|_, _| reply(200, "{}")), Server::start(|_, _| reply(200, "{}")));
    let project = Project::new().env("HTTP_PROXY", &proxy.url);
    project.api(&server.url, orders()).call("ship", json!({"id": 1})).exits(0);
    assert_eq!([proxy.seen().len(), server.seen().len()], [0, 1]);
    project.api("http://shop.invalid", orders()).call("ship", json!({"id": 1})).exits(0);
    assert_eq!(proxy.seen()[0].target, "http://shop.invalid/orders/1");
}
