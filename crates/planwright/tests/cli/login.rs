//! Signing in to a remote MCP server.

use serde_json::json;

use crate::support::http::{Server, mcp};
use crate::support::oauth::guarded;

#[test]
fn tokens_are_private_refreshed_and_sent_only_to_their_server() {
    let (_server, grants, project) = guarded();
    project.run_plan().exits(1).says("planwright login web");
    grants.lock().unwrap().lifetime = 0;
    project.run("login web --tools mcp.json").exits(0).never_says("access-");
    project.run_plan().exits(0).says("got").never_says("access-");
    assert_eq!(grants.lock().unwrap().issued, 2, "the expired token was not refreshed once");
    assert_eq!(project.shell("grep -rl access-2 . ~ | xargs stat -c %a"), "600");

    let other = Server::start(|seen, _| mcp(seen, "Echo"));
    let own = project.read("mcp.json");
    project
        .write("mcp.json", json!({"mcpServers": {"web": {"url": other.url}}}).to_string())
        .run_plan()
        .exits(0)
        .says("got null");
    project.write("mcp.json", own).run("logout web --tools mcp.json").exits(0).says("has revoked");
    project.run_plan().exits(1).says("planwright login web");
}

#[test]
fn a_refusal_in_the_middle_of_a_run_waits_for_a_new_sign_in() {
    let (_server, grants, project) = guarded();
    project.run("login web --tools mcp.json").exits(0);
    grants.lock().unwrap().calls_left = Some(1);
    project.run_plan().exits(3).statuses("succeeded waiting").says("planwright login web");
    project.run("login web --tools mcp.json").exits(0);
    assert_eq!(project.on_run("resume RUN --json").exits(0).step("a")["attempts"], 1);
}

#[test]
fn a_machine_with_no_browser_takes_a_pasted_address() {
    let (_server, _grants, project) = guarded();
    let wrong_and_then_right = |ending: &str| format!("{}\n{ending}", ending.replace("state=", "state=forged"));
    project
        .sign_in_by_hand("login web --tools mcp.json --no-browser", wrong_and_then_right)
        .exits(0)
        .says("not the address");
    project.run_plan().exits(0);
}
