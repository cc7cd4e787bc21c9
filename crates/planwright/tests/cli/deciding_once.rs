//! Over HTTP, a decision holds only for what was seen, and counts once.

use serde_json::{Value, json};

use crate::support::served::{AGENT, PERSON, Response, Served};
use crate::support::{Project, eventually};

fn keyed(served: &Served, key: &str, path: &str, body: &Value) -> Response {
    let headers = [format!("Authorization: Bearer {PERSON}"), format!("Idempotency-Key: {key}")];
    served.send(&format!("POST /api/v1/{path}"), &[&headers[0], &headers[1]], &body.to_string())
}

#[test]
fn a_key_makes_one_decision_even_across_a_restart() {
    let project = Project::new();
    let served = project.serve("--offline");
    let run =
        served.submit(json!([{"id": "a", "tool": "shell_command", "args": {"exec": "echo x >> calls; kill -9 $$"}}]));
    let [approve, reject, answer] = ["approve", "reject", "answer"].map(|route| format!("runs/{run}/{route}"));
    keyed(&served, "first", &approve, &json!({"digest": "another plan"})).is(409);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| keyed(&served, "first", &approve, &json!({})).is(200));
        }
    });
    assert!(keyed(&served, "first", &reject, &json!({})).is(409)["error"].as_str().unwrap().contains("same key"));

    let doubted = |served: &Served, attempts: u32| {
        eventually("the call was in doubt", || {
            let step = served.get(&format!("runs/{run}"))["steps"][0].take();
            step["status"] == "in_doubt" && step["attempts"] == attempts
        });
    };
    let retry = json!({"step": "a", "value": "retry"});
    doubted(&served, 1);
    keyed(&served, "second", &answer, &retry).is(200);
    doubted(&served, 2);
    served.process.kill();
    let served = project.serve("--offline");
    keyed(&served, "second", &answer, &retry).is(200);
    keyed(&served, "third", &answer, &json!({"step": "a", "value": "retry", "attempt": 1})).is(409);
    keyed(&served, "third", &answer, &json!({"step": "a", "value": "failed", "attempt": 2})).is(200);
    served.reaches(&run, "failed");
    assert_eq!(project.read("calls"), "x\nx\n");
}

#[test]
fn an_agent_cannot_replace_a_persons_plan() {
    let project = Project::new();
    let (served, plan) = (project.serve("--offline"), json!({"steps": [{"id": "a", "tool": "list_files"}]}));
    let original = served.call(PERSON, "POST runs", json!({"plan": plan})).is(201);
    let correction = json!({"plan": plan, "replaces": original["approvals"][0]["id"]});
    served.call(AGENT, "POST runs", correction.clone()).is(403);
    served.call(PERSON, "POST runs", correction.clone()).is(201);
    served.call(PERSON, "POST runs", correction).is(409);
    assert_eq!(project.run("runs --json").exits(0).column("runs", "status"), "awaiting_approval cancelled");
}
