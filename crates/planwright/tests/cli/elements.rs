use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn a_condition_on_the_element_chooses_among_them() {
    let project = Project::new();
    let step = |id: &str, when: Value| {
        json!({"id": id, "tool": "pick", "for_each": [{"n": 1}, {"n": 5}, {"n": 9}], "when": when,
            "args": {"value": {"$item": "/n"}}})
    };
    let above = |least: u32| json!({"$test": [{"$item": "/n"}, ">", least]});
    project.steps(json!([
        step("some", above(1)),
        step("none", above(9)),
        step("off", json!([above(1), false])),
        step("wrong", json!({"$item": "/m", })),
    ]));
    let ran = project.run_plan().exits(1).statuses("succeeded succeeded skipped failed").says("element 0: in `$item`");
    assert_eq!([&ran.step("some")["output"], &ran.step("none")["output"]], [&json!([5, 9]), &json!([])]);
    project.steps(json!([{"id": "a", "tool": "pick", "when": {"$item": ""}, "args": {"value": 1}}]));
    project.run("check plan.json").exits(2).says("no current element");
}

#[test]
fn a_saved_plan_is_done_for_each_element_with_its_own_outputs() {
    let project = Project::new();
    let saved = json!({"inputs": {"file": {"type": "string"}}, "steps": [
        {"id": "read", "tool": "read_file", "args": {"path": {"$input": "file"}}},
        {"id": "count", "tool": "jq", "when": {"$from": "read"}, "args": {"input": {"$from": "read"}, "filter": "lines | length"}},
        {"id": "copy", "tool": "write_file", "when": {"$test": [{"$from": "count"}, ">", 1]}, "args": {
            "path": {"$text": [{"$input": "file"}, ".", {"$from": "count"}]}, "content": {"$from": "read"}}},
    ]});
    project.write("plans/backup.json", saved.to_string());
    for (name, text) in [("empty", ""), ("short", "1"), ("b", "[\n1.10\n]"), ("c", "x\ny\n")] {
        project.write(name, text);
    }
    project.steps(json!([
        {"id": "names", "tool": "split", "args": {"text": "absent empty short b c", "separator": " "}},
        {"id": "all", "tool": "backup", "for_each": {"$from": "names"}, "when": {"$test": [{"$item": ""}, "!=", "absent"]},
            "args": {"file": {"$item": ""}}},
        {"id": "made", "tool": "jq", "args": {"input": {"$from": "all"}, "filter": "map(.path)"}},
    ]));
    let ran = project.run(&project.plan_line("--yes --tools builtin --tools plans")).exits(0);
    assert_eq!(ran.step("made")["output"], json!(["b.3", "c.2"]));
    assert_eq!([project.read("b.3"), project.read("c.2")], ["[\n1.10\n]", "x\ny\n"]);

    project.write("plans/outer.json", project.read("plan.json"));
    project.steps(json!([{"id": "a", "tool": "outer", "for_each": [1]}]));
    project.run("check plan.json --tools builtin --tools plans").exits(2).says("has a `for_each` itself");
}

#[test]
fn the_output_for_the_same_element_must_be_certain() {
    let project = Project::new();
    for (list, when, said) in [
        (json!([2, 1]), json!(true), "the same `for_each`"),
        (json!([1, 2]), json!({"$item": ""}), "may leave out elements"),
    ] {
        project.steps(json!([
            {"id": "a", "tool": "pick", "for_each": list, "when": when, "args": {"value": {"$item": ""}}},
            {"id": "b", "tool": "pick", "for_each": [1, 2], "args": {"value": {"$from": "a", "each": true}}},
        ]));
        project.run("check plan.json").exits(2).says(said);
    }
}

#[test]
fn a_position_from_the_end_fails_the_check() {
    let project = Project::new();
    let (list, unknown) =
        (json!({"id": "a", "tool": "list_files"}), json!({"id": "a", "tool": "jq", "args": {"filter": "1"}}));
    for (first, path, status) in
        [(&list, "/-1", 2), (&unknown, "/-1", 2), (&unknown, "/-2/id", 2), (&unknown, "/votes/-1", 0)]
    {
        project.steps(json!([first, {"id": "b", "tool": "pick", "args": {"value": {"$from": "a", "path": path}}}]));
        project.run("check plan.json").exits(status).says("cannot count from the end");
    }
}
