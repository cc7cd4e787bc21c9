//! The table of real calls: when it is shown, what it says, and what becomes of rows that are left out.

use serde_json::{Value, json};

use crate::support::records::{read_tasks, two_writes};
use crate::support::served::{AGENT, PERSON};
use crate::support::{Project, eventually};

const TOOLS: &str = "--tools builtin --tools mcp.json";

fn project(steps: Value) -> Project {
    let project = Project::new();
    project.fakes(json!({"m": {}})).steps(steps);
    project
}

/// A run whose plan is approved, and which now asks about its calls.
fn asking(steps: Value) -> Project {
    let project = project(steps);
    project.run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN").exits(3);
    project
}

fn writes(project: &Project) -> Vec<String> {
    let mut calls = project.calls("m");
    calls.retain(|call| !call.starts_with("peek"));
    calls.sort();
    calls
}

#[test]
fn the_writes_that_are_ready_are_one_table_of_named_records() {
    let project = asking(two_writes());
    project.on_run("show RUN").exits(0).says(concat!(
        "close needs your consent: it writes, and its values come from other steps\n",
        "  1  m__plain  task_id: 7  \"Mend the gate\"   2026-03-02  text: \"open\" -> \"done 7\"\n",
        "  2  m__plain  task_id: 8  \"Paint the shed\"  2026-03-09  text: \"open\" -> \"done 8\"\n",
        "  3  m__plain  task_id: 9  \"Sweep the yard\"  2026-04-01  text: \"late\" -> \"done 9\"\n",
        "tell needs your consent: it writes, and its values come from other steps\n",
        "  4  m__send  text: \"Mend the gate\"\n",
    ));
    let asked = project.on_run("show RUN --json").exits(0).json()["approvals"].take();
    assert_eq!(asked.as_array().unwrap().len(), 1);
    assert_eq!(
        asked[0]["rows"][1]["record"],
        json!({"argument": "task_id", "id": 8, "title": "Paint the shed", "date": "2026-03-09"})
    );
    assert_eq!(asked[0]["rows"][1]["changes"], json!([{"field": "text", "old": "open", "new": "done 8"}]));
    assert!(writes(&project).is_empty());
    project.run(&format!("approve {}", asked[0]["id"].as_str().unwrap())).exits(0).never_says("left out");
    assert_eq!(writes(&project), ["plain done 7", "plain done 8", "plain done 9", "send Mend the gate"]);
}

#[test]
fn a_yes_a_digest_an_allow_rule_and_values_in_the_plan_ask_nothing_more() {
    let project = project(two_writes());
    project.run_plan().exits(0);
    let digest = project.run(&format!("check plan.json --json {TOOLS}")).exits(0).json()["digest"].take();
    project.run(&project.plan_line(&format!("--approved {}", digest.as_str().unwrap()))).exits(0);
    project.settings("policy.allow = ['m__plain', 'm__send']").run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN").exits(0);
    assert_eq!(writes(&project).len(), 12);
    project.settings("").steps(json!([
        read_tasks(),
        {"id": "seen", "tool": "m__send", "when": {"$from": "find"}, "args": {"text": "hello"}},
        {"id": "own", "tool": "write_file", "args": {"path": "out", "content": {"$from": "find"}}}
    ]));
    project.run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN").exits(0);
}

#[test]
fn rows_that_are_left_out_are_not_called_and_neither_is_what_follows_them() {
    let project = asking(two_writes());
    for (rows, cause) in [("5", "there is no row 5"), ("0", "no row 0"), ("two", "not a list"), ("''", "not a list")] {
        project.on_run(&format!("approve RUN --leave-out {rows}")).exits(2).says(cause);
    }
    let ran = project.on_run("approve RUN --leave-out 2 --leave-out 4 --json").exits(0);
    let ran = ran.statuses("succeeded succeeded succeeded skipped succeeded");
    assert_eq!(writes(&project), ["plain done 7", "plain done 9"]);
    let close = ran.step("close");
    assert_eq!((&close["output"], &close["left_out"]), (&json!(["done 7", "done 9"]), &json!(1)));
    assert_eq!((&close["elements"][1]["status"], &close["elements"][1]["attempts"]), (&json!("skipped"), &json!(0)));
    assert_eq!(ran.step("check")["output"], json!(["7 is done 7", "9 is done 9"]));
    project
        .on_run("show RUN")
        .exits(0)
        .says("a person left out 1 of its 3 calls")
        .says("skipped: a person left it out");
    project.on_run("show RUN").exits(0).says("succeeded, with 3 calls left out.");
    let exported = project.on_run("export RUN").exits(0).json();
    let left_out = exported["calls"].as_array().unwrap().iter().find(|call| call["left_out"] == true).unwrap();
    assert_eq!(left_out["args"], json!({"task_id": 8, "text": "done 8"}));
}

#[test]
fn a_later_write_on_the_same_list_shows_only_the_rows_that_are_left_and_positions_keep_their_meaning() {
    let each = |id: &str, needs: Value| {
        let args = json!({"id": {"$item": "/id"}, "text": {"$text": [id, {"$item": "/id"}]}});
        json!({"id": id, "tool": "m__plain", "needs": needs, "for_each": {"$from": "find", "path": "/tasks"}, "args": args})
    };
    let take = |id: &str, at: &str| json!({"id": id, "tool": "pick", "args": {"value": {"$from": "a", "path": at, "default": "none"}}});
    let project = asking(json!([
        read_tasks(),
        each("a", json!([])),
        each("b", json!(["a"])),
        take("first", "/0"),
        take("last", "/2")
    ]));
    let ran = project.on_run("approve RUN --leave-out 1 --json").exits(3);
    assert_eq!([&ran.step("first")["output"], &ran.step("last")["output"]], ["none", "a9"]);
    assert_eq!(ran.json()["approvals"][0]["calls"], json!([{"id": 8, "text": "b8"}, {"id": 9, "text": "b9"}]));
    project.on_run("approve RUN --leave-out 1").exits(0);
    assert_eq!(writes(&project), ["plain a8", "plain a9", "plain b9"]);
}

#[test]
fn a_plan_has_no_rows_to_leave_out() {
    let project = project(two_writes());
    project.run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN --leave-out 1").exits(2).says("no rows");
    assert_eq!(project.on_run("show RUN --json").exits(0).json()["status"], "awaiting_approval");
}

#[test]
fn a_row_stays_left_out_after_a_crash_and_a_new_approval() {
    let args = json!({"text": {"$item": "/title"}, "until": "go"});
    let project = project(json!([
        read_tasks(),
        {"id": "tell", "tool": "m__send", "for_each": {"$from": "find", "path": "/tasks"}, "args": args}
    ]));
    project.run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN").exits(3);
    let running = project.start(&format!("approve {} --leave-out 2 --jobs 1", project.last_run().unwrap()));
    eventually("the first call began", || !writes(&project).is_empty());
    running.kill();
    project.write("go", "").settings("policy.deny = ['other']").on_run("resume RUN").exits(3).says("has changed");
    project.on_run("approve RUN --yes --json").exits(3).statuses("succeeded in_doubt");
    assert_eq!(project.on_run("answer RUN tell done --json").exits(0).step("tell")["left_out"], 1);
    assert_eq!(writes(&project), ["send Mend the gate", "send Sweep the yard"]);
}

#[test]
fn a_slow_read_and_a_crash_do_not_split_the_question() {
    let send = |id: &str, from: &str| json!({"id": id, "tool": "m__send", "args": {"text": {"$from": from}}});
    let project = project(json!([
        {"id": "quick", "tool": "m__peek", "args": {"text": "ann"}},
        {"id": "slow", "tool": "m__peek", "args": {"text": "bob", "until": "go"}},
        send("a", "quick"),
        send("b", "slow")
    ]));
    project.run(&project.plan_line("")).exits(3);
    let running = project.start(&format!("approve {}", project.last_run().unwrap()));
    eventually("one read ended", || project.on_run("show RUN --json").exits(0).step("quick")["status"] == "succeeded");
    assert_eq!(project.on_run("show RUN --json").exits(0).json()["approvals"], json!([]));
    running.kill();
    let asked = project.write("go", "").on_run("resume RUN --json").exits(3).json()["approvals"].take();
    assert_eq!((&asked[0]["calls"], &asked[1]), (&json!([{"text": "ann"}, {"text": "bob"}]), &Value::Null));
    project.on_run("reject RUN --json").exits(0).statuses("succeeded succeeded failed failed");
    assert!(writes(&project).is_empty());
}

#[test]
fn silence_refuses_every_step_of_the_request() {
    let project = project(two_writes());
    project.settings("consent_timeout = '1s'\npolicy.confirm = ['m__plain', 'm__send']").run_plan().exits(3);
    eventually("it expired", || project.on_run("show RUN --json").exits(0).json()["status"] == "failed");
    project.on_run("show RUN --json").exits(0).statuses("succeeded succeeded failed failed skipped");
    assert!(writes(&project).is_empty());
}

#[test]
fn at_the_prompt_a_reply_that_cannot_be_read_is_asked_for_again() {
    let project = project(two_writes());
    let mut terminal = project.on_terminal(&format!("run --plan plan.json {TOOLS}")).answer("Run this plan?", "y");
    for reply in ["2", "except 9", "except the shed", "yes, except 1-2 4"] {
        terminal = terminal.answer("Go ahead? [y/N]", reply);
    }
    let screen = terminal.exits(0);
    assert!(screen.contains("Paint the shed") && screen.contains("There is no row 9"), "{screen}");
    assert_eq!(writes(&project), ["plain done 9"]);
}

#[test]
fn the_api_leaves_rows_out() {
    let project = project(json!([]));
    let served = project.serve(TOOLS);
    let run = served.start(two_writes());
    let asked = served.reaches(&run, "waiting");
    eventually("it asks", || served.get(&format!("runs/{run}"))["approvals"][0]["rows"][3]["step"] == "tell");
    let approve = format!("POST runs/{}/approve", asked["run"].as_str().unwrap());
    served.call(AGENT, &approve, json!({"leave_out": [1]})).is(403);
    served.call(PERSON, &approve, json!({"leave_out": [5]})).is(400);
    served.call(PERSON, &approve, json!({"leaveOut": [1]})).is(400);
    served.call(PERSON, &approve, json!({"leave_out": [1, 3]})).is(200);
    served.reaches(&run, "succeeded");
    assert_eq!(writes(&project), ["plain done 8", "send Mend the gate"]);
}

#[test]
fn the_person_behind_an_mcp_client_leaves_rows_out() {
    let project = asking(two_writes());
    let mut client = project.older_client(&format!("mcp {TOOLS}"), json!({"elicitation": {}}));
    let following = json!({"run": project.last_run()});
    client.answer = json!({"action": "accept", "content": {"approve": true, "leave_out": "the shed"}});
    assert_eq!(client.fields("follow_run", following.clone())["status"], "waiting");
    client.answer["content"]["leave_out"] = json!("2-4");
    let done = client.fields("follow_run", following);
    assert!(done["status"] == "succeeded" && done["next"].as_str().unwrap().contains("left out"), "{done}");
    let form = &client.heard.iter().find(|heard| heard["method"] == "elicitation/create").unwrap()["params"];
    assert!(form["message"].as_str().unwrap().contains(r#"task_id: 8  "Paint the shed""#), "{form}");
    assert_eq!(form["requestedSchema"]["properties"]["leave_out"]["type"], "string");
    assert_eq!(writes(&project), ["plain done 7"]);
}

#[test]
fn a_records_text_stays_text_and_its_secrets_stay_hidden() {
    let secret = "hush-hush-hush-hush";
    let project = project(json!([
        {"id": "find", "tool": "read_file", "args": {"path": "tasks.json"}},
        {"id": "set", "tool": "m__plain", "args": {"id": {"$from": "find", "path": "/id"}, "text": "new"}}
    ]));
    let project = project.env("OPENAI_API_KEY", secret);
    project.write(
        "tasks.json",
        json!({"id": 1, "title": format!("a\u{1b}[2K\u{202e} {secret}"), "text": secret}).to_string(),
    );
    project.run(&project.plan_line("")).exits(3);
    let shown = project.on_run("approve RUN").exits(3).says(r#"text: "[secret:OPENAI_API_KEY]" -> "new""#);
    shown.says("[2K").never_says(secret).never_says("\u{1b}").never_says("\u{202e}");
    assert!(!project.stored_text().contains(secret));
}
