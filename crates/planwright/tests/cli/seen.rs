//! Outputs that no schema describes, and "the one" among several.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::served::AGENT;

fn peeks(project: &Project, text: &str, flags: &str) {
    project.steps(json!([{"id": "a", "tool": "m__peek", "args": {"text": text}}]));
    project.run(&format!("run --plan plan.json --tools mcp.json --yes {flags}")).exits(0);
}

fn seen(project: &Project, flags: &str) -> Value {
    project.run(&format!("tools --tools mcp.json --json {flags}")).exits(0).json()["tools"][0]["seenOutput"].clone()
}

#[test]
fn a_shape_is_remembered_for_one_definition_until_it_is_forgotten() {
    let (project, rows) = (Project::new(), r#"[{"id": 7, "owner": "ana@example.org"}]"#);
    let define = |description: &str| {
        let tool = json!([{"name": "peek", "description": description, "inputSchema": {"type": "object"}}]);
        project.write("defined.json", tool.to_string());
    };
    define("Lists");
    project.fakes(json!({"m": {"tools_file": project.path("defined.json")}}));
    peeks(&project, rows, "--no-memory");
    assert_eq!(seen(&project, ""), Value::Null);

    [rows, "[]", "Nothing found."].iter().for_each(|text| peeks(&project, text, ""));
    let fields = json!({"id": {"type": "integer"}, "owner": {"type": "string", "format": "email"}});
    assert_eq!(seen(&project, ""), json!({"type": "array", "items": {"type": "object", "properties": fields}}));
    assert_eq!(seen(&project, "--no-memory"), Value::Null);
    project.run("tools --tools mcp.json").exits(0).says("seen: [{id, owner: email}]");

    define("Lists in another way");
    assert_eq!(seen(&project, "--refresh"), Value::Null);
    peeks(&project, "code,due\nA,2025-03-01", "");
    project.run("tools --tools mcp.json").exits(0).says("seen in its text: [{code, due: time}]");
    project.run("memory forget --all").exits(0);
    assert_eq!(seen(&project, ""), Value::Null);
}

#[test]
fn a_warm_checker_warns_of_paths_that_were_not_seen() {
    let project = Project::new();
    let served = project.fakes(json!({"m": {}})).serve("--tools mcp.json");
    let steps = json!([
        {"id": "a", "tool": "m__peek"},
        {"id": "b", "tool": "m__send", "args": {"text": {"$from": "a", "path": "/rows/0/titel"}}},
        {"id": "c", "tool": "m__send", "for_each": {"$from": "a", "path": "/rows"}, "args": {"text": {"$item": "/nam"}}},
        {"id": "d", "tool": "m__send", "args": {"text": {"$from": "a", "path": "/rows/0/title"}}},
    ]);
    let check = || served.call(AGENT, "POST check", json!({"plan": {"steps": steps}})).is(200);
    let before = check();
    assert_eq!(before["warnings"], json!([]));
    peeks(&project, r#"{"rows": [{"title": "x", "name": "y"}]}"#, "");
    let after = check();
    let helps: Vec<&Value> = after["warnings"].as_array().unwrap().iter().map(|warning| &warning["help"]).collect();
    assert_eq!(helps, ["the closest name is `title`", "the closest name is `name`"]);
    assert_eq!([&after["ok"], &after["digest"]], [&json!(true), &before["digest"]]);
}

fn choosing(filter: &str) -> Project {
    let rows = json!([
        {"id": 2, "title": "Review", "created": "2024-01-01", "start": "2025-03-01 09:00"},
        {"id": 41, "title": "Review", "created": "2024-01-01", "start": "2025-03-08 09:00"},
        {"id": 42, "title": "Lunch\n9. x", "created": "2024-01-01", "start": "2025-03-09 12:00"},
        {"id": 43, "title": "Launch"},
    ]);
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "jq", "args": {"input": rows, "filter": filter}}]));
    project
}

#[test]
fn several_are_a_question_that_a_number_an_id_or_a_title_answers() {
    for (answer, id) in [("2", 41), ("42", 42), ("'id 2'", 2), ("launch", 43)] {
        let project = choosing(r#"only("entry") | .id"#);
        project.run_plan().exits(3);
        assert_eq!(project.on_run(&format!("answer RUN a {answer} --json")).exits(0).step("a")["output"], id);
    }
    let project = choosing(r#"only("entry") | .id"#);
    project.run_plan().exits(3);
    project
        .on_run("show RUN")
        .exits(0)
        .says("found 4")
        .says("2. Review (2025-03-08 09:00, id 41)")
        .says("3. Lunch 9. x (");
    for wrong in ["Review", "0", "5"] {
        project.on_run(&format!("answer RUN a {wrong}")).exits(3).says("is not just one of them").says("4. Launch");
    }
    project.on_run("answer RUN a failed").exits(1);
    project.on_terminal("run --plan plan.json --yes").answer("Which one?", "4").exits(0);
}

#[test]
fn none_offers_what_is_near_and_one_answer_serves_one_choice() {
    let project = choosing(r#". as $all | [] | only("entry"; $all[3:]) | .id"#);
    project.run_plan().exits(3).says("none matched").says("1. Launch (id 43)");
    assert_eq!(project.on_run("answer RUN a 1 --json").exits(0).step("a")["output"], 43);
    choosing(r#"[] | only("entry"; [])"#).run_plan().exits(1).says("wanted one entry, but found none");

    let project = choosing(r#"[only("entry"), (.[1:] | only("other"))]"#);
    project.run_plan().exits(3);
    project.on_run("answer RUN a 1").exits(1).says("A step can ask only once");
}
