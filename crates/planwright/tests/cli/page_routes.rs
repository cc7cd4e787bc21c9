//! The routes that the page needs. `peers` tries the page itself.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::club::{TOOLS, ask, club, writes};
use crate::support::served::{AGENT, PERSON};

fn writing(path: Value) -> Value {
    json!([{"id": "a", "tool": "write_file", "args": {"path": path, "content": "hi"}}])
}

#[test]
fn a_persons_edit_revises_the_agents_run_and_the_agent_is_told() {
    let project = Project::new();
    let served = project.serve("--offline");
    let run = served.submit(writing(json!({"$ask": "Where?"})));
    served.call(AGENT, &format!("POST runs/{run}/answer"), json!({"step": "a", "value": "theirs.txt"})).is(200);
    let request = served.get(&format!("runs/{run}"))["approvals"][0]["id"].take();
    let correction =
        json!({"plan": {"steps": writing(json!({"$ask": "Where else?"}))}, "replaces": request}).to_string();
    let headers = [&format!("Authorization: Bearer {PERSON}"), "Idempotency-Key: once"];
    for _ in 0..2 {
        assert_eq!(served.send("POST /api/v1/runs", &headers, &correction).is(200)["run"], run);
    }
    served.send("POST /api/v1/runs", &headers[..1], &correction).is(409);
    served.call(PERSON, &format!("POST runs/{}/approve", request.as_str().unwrap()), Value::Null).is(409);
    served.call(PERSON, &format!("POST runs/{run}/answer"), json!({"step": "a", "value": "mine.txt"})).is(200);
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    served.reaches(&run, "succeeded");
    assert!(project.has("mine.txt") && !project.has("theirs.txt"));
    let told = project.newer_client("mcp --offline", json!({})).call("follow_run", json!({"run": run}));
    assert!(told["structuredContent"]["edited_by_a_person"].to_string().contains("theirs.txt"), "{told}");
}

#[test]
fn a_step_that_is_moved_keeps_what_it_must_wait_for() {
    let project = Project::new();
    let served = project.serve("--offline");
    let step = |id: &str, needs: &[&str]| json!({"id": id, "tool": "list_files", "needs": needs});
    let mut steps = json!([step("a", &[]), step("b", &["a"]), step("c", &["b"]), step("d", &["c"])]);
    let edit = |steps: &Value, id: &str, change: Value| {
        served.call(AGENT, "POST plans/edit", json!({"plan": {"steps": steps}, "step": id, "change": change}))
    };
    let outline = |plan: Value| {
        let line = |step: &Value| format!("{}{}", step["id"], step["needs"]).replace('"', "");
        plan["steps"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(outline(edit(&steps, "c", json!({"action": "move_up"})).is(200)), "a[] c[a] b[a,c] d[c,b]");
    let add = json!({"action": "add", "tool": "list_files"});
    assert_eq!(outline(edit(&steps, "c", add).is(200)), "a[] b[a] c[b] s5[c] d[c,s5]");
    edit(&steps, "a", json!({"action": "move_up"})).is(400);
    edit(&steps, "a", json!({"action": "put", "path": "/tool", "value": "delete_files"})).is(400);
    edit(&steps, "a", json!({"action": "add", "tool": "absent"})).is(422);
    steps[1]["when"] = json!({"$from": "a"});
    assert!(edit(&steps, "c", json!({"action": "move_up"})).is(400).to_string().contains("condition"));
}

#[test]
fn a_persons_time_is_no_calls_time() {
    let project = Project::new().on_a_made_up_machine();
    let served = project.serve("--offline");
    let args = json!({"exec": {"$item": ""}});
    let run =
        served.start(json!([{"id": "a", "tool": "shell_command", "for_each": ["true", "kill -9 $$"], "args": args}]));
    served.reaches(&run, "waiting");
    project.shift_clock(3600);
    served.call(PERSON, &format!("POST runs/{run}/answer"), json!({"step": "a[1]", "value": "done"})).is(200);
    served.reaches(&run, "succeeded");
    let step = served.get(&format!("runs/{run}/brief"))["steps"][0].take();
    let times = [&step["duration_ms"], &step["elements"]["work_ms"]];
    assert!(times.iter().all(|time| time.as_u64().unwrap() < 3_600_000), "{step}");
}

#[test]
fn a_search_of_the_history_is_plain_text_and_has_limits() {
    let project = Project::new();
    let served = project.serve("--offline");
    for request in ["copy *.md [all]", "Über uns", "copy a.md"] {
        served.call(AGENT, "POST runs", json!({"plan": {"request": request, "steps": writing(json!("a"))}})).is(201);
    }
    let found = |query: &str| served.get(&format!("runs?query={query}"))["runs"].as_array().unwrap().len();
    assert_eq!(["*.md", "%5Ball%5D", "%C3%BCBER", "md+COPY", "%25", "%27", "%3F"].map(found), [1, 1, 1, 2, 0, 0, 0]);
    for query in [format!("query={}", "a+".repeat(21)), "since=yesterday".to_owned()] {
        served.call(PERSON, &format!("GET runs?{query}"), Value::Null).is(400);
    }
}

#[test]
fn an_agent_neither_reads_the_projects_plans_nor_changes_the_memory() {
    let project = Project::new();
    project
        .write("plans/note.json", json!({"steps": writing(json!("a"))}).to_string())
        .write("plans/bad.yaml", "steps: [");
    let served = project.serve("--offline");
    let saved = served.get("saved");
    assert!(saved["plans"][0]["name"] == "note" && saved["problems"].to_string().contains("bad.yaml"), "{saved}");
    assert_eq!(served.call(AGENT, "GET saved", Value::Null).is(200)["plans"], json!([]));
    let named = json!({"plan": saved["plans"][0]["plan"], "saved": "note"});
    served.call(AGENT, "POST runs", named.clone()).is(404);
    assert_eq!(served.call(PERSON, "POST runs", named).is(201)["plan_name"], "note");
    served.call(AGENT, "DELETE memory/1", Value::Null).is(403);
    served.call(PERSON, "DELETE memory/1", Value::Null).is(404);
}

#[test]
fn an_errand_keeps_its_steps_in_place_and_can_be_used_again() {
    let project = club();
    let served = project.serve(TOOLS);
    let plan = served.call(AGENT, "POST plans", json!({"request": "cancel Cleo's booked sessions"})).is(200);
    let add = json!({"plan": plan, "step": "s1", "change": {"action": "add", "tool": "list_files"}});
    assert!(served.call(AGENT, "POST plans/edit", add).is(400).to_string().contains("correct it in words"));

    ask(&project, "--yes", "cancel Cleo's booked sessions").exits(0);
    let (first, again) = (writes(&project), served.get(&format!("runs/{}/plan", project.last_run().unwrap())));
    project.write("club.log", "").write("again.json", again.to_string());
    project.run(&format!("run {TOOLS} --yes --plan again.json")).exits(0);
    assert_eq!((first.len(), writes(&project)), (2, first));
}
