//! `--key`.

use serde_json::json;

use crate::support::Project;

fn logging() -> Project {
    let project = Project::new();
    let steps = json!([{"id": "a", "tool": "append_file", "args": {"path": "log", "content": {"$input": "day"}}}]);
    project.write("plan.json", json!({"inputs": {"day": {"type": "string"}}, "steps": steps}).to_string());
    project
}

#[test]
fn each_key_runs_once_however_many_start_it() {
    let project = logging();
    let start =
        |number: usize| project.start(&format!("run --plan plan.json --yes --key {0} --input day={0}", number / 4));
    (0..32).map(start).collect::<Vec<_>>().into_iter().for_each(|running| drop(running.wait().exits(0)));
    assert_eq!(project.shell("sort log | xargs"), "0 1 2 3 4 5 6 7");
}

#[test]
fn an_approval_that_was_left_in_the_inbox_is_acted_on() {
    for command in ["resume RUN", "run --plan plan.json --yes --key k --input day=1"] {
        let project = logging();
        project.run("run --plan plan.json --key k --input day=1").exits(3);
        let stuck = r#"UPDATE consents SET decision = '"approved"'; INSERT INTO inbox (run, event) VALUES (1, '{"event": "approved"}')"#;
        rusqlite::Connection::open(project.path(".planwright/planwright.db")).unwrap().execute_batch(stuck).unwrap();
        project.on_run(command).exits(0);
        assert_eq!(project.read("log"), "1\n");
    }
}

#[test]
fn names_titles_and_patience_make_no_other_plan() {
    let project = Project::new();
    let steps = |id: &str, title: &str, retries: u32| {
        json!([{"id": id, "tool": "pick", "args": {"value": "sent"}},
            {"id": "b", "title": title, "retries": retries, "tool": "append_file", "args": {"path": "log", "content": {"$from": id}}}])
    };
    for plan in [steps("a", "Send", 0), steps("a", "Send it", 0), steps("text", "", 2)] {
        project.steps(plan).run("run --plan plan.json --yes --key k").exits(0);
    }
    assert_eq!(project.read("log"), "sent\n");
}
