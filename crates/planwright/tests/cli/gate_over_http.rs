use serde_json::{Value, json};

use crate::gate::{ID, list};
use crate::support::served::{AGENT, PERSON, Response, Served};
use crate::support::{Project, eventually};

const ADMIN: &str = "/api/v2/admin/skills";

/// As MCP-Gateway's clients send it: with no `Accept`, and perhaps with no handshake.
fn rpc(served: &Served, scope: &str, method: &str, params: Value) -> Response {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    served.send(
        "POST /api/v2/mcp/__builtin_skills__",
        &[&format!("Authorization: Bearer {AGENT}"), scope],
        &body.to_string(),
    )
}

fn call(served: &Served, scope: &str, name: &str, mut args: Value) -> Value {
    let call = |args: Value| {
        rpc(served, scope, "tools/call", json!({"name": name, "arguments": args})).is(200)["result"]["structuredContent"].take()
    };
    args["skillToken"] = call(json!({"readSkill": true}))["content"].as_str().unwrap().rsplit(' ').next().into();
    call(args)
}

fn session(served: &Served) -> String {
    let hello =
        json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let response = rpc(served, "X-None: 1", "initialize", hello);
    assert_eq!(response.body["result"]["protocolVersion"], "2024-11-05");
    response.head.lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned()
}

#[test]
fn twenty_clients_with_the_same_list_keep_apart_and_each_confirmation_is_its_own() {
    let project = Project::new();
    let served = &project.serve("");
    let client = |at: usize| {
        let scope = if at.is_multiple_of(2) { session(served) } else { format!("Planwright-Scope: {at}") };
        assert_eq!(
            call(served, &scope, "shell_command", json!({"exec": "true", "planningId": ID}))["reason"],
            "unknown planningId"
        );
        call(served, &scope, "task-planning", json!({"plan": list("in_progress", "pending")}));
        let status =
            call(served, &scope, "shell_command", json!({"exec": format!("touch {at}"), "planningId": ID}))["status"]
                .take();
        let next = call(
            served,
            &scope,
            "task-planning",
            json!({"action": "set_status", "planningId": ID, "status": "completed"}),
        );
        assert_eq!(next["planning"]["nextItem"]["item"], 2);
        status
    };
    std::thread::scope(|scope| {
        let clients: Vec<_> = (0..20).map(|at| scope.spawn(move || client(at))).collect();
        let waiting = || served.get(&format!("{ADMIN}/confirmations"))["data"].as_array().unwrap().clone();
        eventually("all waited", || waiting().len() == 20);
        for confirmation in waiting() {
            let is_even =
                confirmation["args"]["exec"].as_str().unwrap()[6..].parse::<usize>().unwrap().is_multiple_of(2);
            let line = format!(
                "POST {ADMIN}/confirmations/{}/{}",
                confirmation["id"].as_str().unwrap(),
                if is_even { "approve" } else { "reject" }
            );
            assert_eq!(
                [AGENT, PERSON, PERSON].map(|token| served.call(token, &line, Value::Null).status),
                [403, 200, 409]
            );
        }
        for (at, client) in clients.into_iter().enumerate() {
            let is_even = at.is_multiple_of(2);
            assert_eq!(
                (client.join().unwrap(), project.has(&at.to_string())),
                (json!(if is_even { "completed" } else { "rejected" }), is_even)
            );
        }
    });
    let plans = served.get(&format!("{ADMIN}/plans"))["data"].take();
    assert_eq!(
        json!([plans.as_array().unwrap().len(), plans[0]["completedSteps"], plans[0]["inProgressStep"]]),
        json!([20, 1, "Fix the parser"])
    );
    let remove = || served.call(PERSON, &format!("DELETE {ADMIN}/plans/{ID}"), Value::Null);
    assert_eq!([&remove().is(200)["ok"], &remove().is(404)["ok"]], [true, false]);
}

#[test]
fn a_confirmation_whose_caller_has_died_cannot_be_allowed() {
    let project = Project::new();
    let served = project.serve("");
    let scope = session(&served);
    call(&served, &scope, "task-planning", json!({"plan": list("in_progress", "pending")}));
    let document =
        rpc(&served, &scope, "tools/call", json!({"name": "shell_command", "arguments": {"readSkill": true}}));
    let token = document.body["result"]["structuredContent"]["content"].as_str().unwrap().rsplit(' ').next();
    let params =
        json!({"name": "shell_command", "arguments": {"exec": "touch a", "planningId": ID, "skillToken": token}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string();
    let _waiting = served.open("POST /mcp/gate", &[&format!("Authorization: Bearer {AGENT}"), &scope], &body);
    let pending = |served: &Served| served.get(&format!("{ADMIN}/confirmations"))["data"].take();
    eventually("the call waited", || pending(&served) != json!([]));
    let asked = pending(&served)[0].take();
    assert_eq!(asked["session"], served.get(&format!("{ADMIN}/plans"))["data"][0]["session"]);
    assert_eq!(asked["agent"], "test");
    served.process.kill();

    let (served, path) = (project.serve(""), format!("{ADMIN}/confirmations/{}", asked["id"].as_str().unwrap()));
    served.call(PERSON, &format!("POST {path}/approve"), Value::Null).is(409);
    assert_eq!(json!([pending(&served), served.get(&path)["data"]["status"]]), json!([[], "withdrawn"]));
}

#[test]
fn two_updates_at_once_lose_neither_and_sharing_is_an_option() {
    let project = Project::new();
    let served = &project.settings("gate.share_plans = true").serve("");
    let update =
        |scope: &str, plan: Value| call(served, scope, "task-planning", json!({"plan": plan}))["planningId"].take();
    let ids = std::thread::scope(|scope| {
        [list("pending", "pending"), json!([{"step": "other", "status": "pending"}])]
            .map(|plan| scope.spawn(move || update("Planwright-Scope: a", plan)))
            .map(|sent| sent.join().unwrap())
    });
    let from_elsewhere =
        |id: &Value| call(served, "Planwright-Scope: lost", "shell_command", json!({"exec": "true", "planningId": id}));
    assert!(ids.iter().all(|id| from_elsewhere(id)["status"] == "completed"));
    update("Planwright-Scope: b", list("pending", "pending"));
    assert_eq!(from_elsewhere(&ids[0])["reason"], "ambiguous planningId");
    assert_eq!(rpc(served, "X-None: 1", "no/such", json!({})).body["error"]["code"], -32601);
}

#[test]
fn prune_removes_the_closed_requests_of_the_gate_and_their_events() {
    let project = Project::new();
    let served = project.settings("[gate]\nconfirm_timeout = '1s'").serve("");
    let scope = "Planwright-Scope: a";
    call(&served, scope, "task-planning", json!({"plan": list("in_progress", "pending")}));
    call(&served, scope, "shell_command", json!({"exec": "rm nothing", "planningId": ID}));
    let count = |table: &str| -> i64 {
        let store = rusqlite::Connection::open(project.path(".planwright/planwright.db")).unwrap();
        store.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
    };
    for sparing in ["--older-than 1d", "--keep 0 --dry-run", "--keep 0 --status failed"] {
        project.run(&format!("prune {sparing}")).exits(0);
        assert_eq!([count("consents"), count("news")], [1, 3], "{sparing}");
    }
    project.run("prune --keep 0").exits(0);
    // The newest event stays, so that no id is given twice.
    assert_eq!([count("consents"), count("news")], [0, 1]);
}
