//! Values that would not fit in memory as trees, or copied for each element.

use serde_json::{Value, json};

use crate::support::{Project, Ran};

/// As a tree, a list of `ROWS` records is larger than this.
const KIBIBYTES: usize = 400 << 10;
const ROWS: usize = 1_000_000;

fn capped(project: &Project, flags: &str) -> Ran {
    let program = env!("CARGO_BIN_EXE_planwright");
    let line = format!("ulimit -d {KIBIBYTES}; {program} {flags} >out 2>err && echo 0 || echo $?");
    Ran { code: project.shell(&line).parse().ok(), stdout: project.read("out"), stderr: project.read("err") }
}

fn read(path: &str) -> Value {
    json!({"id": "all", "tool": "read_file", "args": {"path": path}})
}

fn all() -> Value {
    json!({"$from": "all"})
}

fn orders(count: usize) -> Project {
    let project = Project::new();
    project.write("rows", Value::from_iter((0..count).map(|n| json!({"id": n, "note": "x".repeat(200)}))).to_string());
    project
}

#[test]
fn a_long_list_is_reshaped_and_printed_in_little_memory() {
    let secret = "sk-never-to-be-stored-0123456789";
    let project = Project::new().env("OPENAI_API_KEY", secret);
    project.write("rows", format!(r#"[{}{{"a":2,"key":"{secret}"}}]"#, r#"{"a":1},"#.repeat(ROWS)));
    project.steps(json!([
        read("rows"),
        {"id": "last", "tool": "pick", "args": {"value": all(), "path": format!("/{ROWS}/a")}},
        {"id": "ones", "tool": "filter", "args": {"items": all(), "path": "/a", "op": "<", "value": 2}},
        {"id": "kinds", "tool": "map", "args": {"items": all(), "path": "/a", "unique": true}},
        {"id": "each", "tool": "pick", "for_each": all(), "args": {"value": 1}, "optional": true},
        {"id": "send", "tool": "write_file", "args": {"path": "a", "content": {"$text": ["", {"$from": "ones"}]}}},
        {"id": "edit", "tool": "multi_edit_file", "args": {"path": "a", "edits": all()}, "optional": true},
        {"id": "shown", "tool": "pick", "args": {"value": {"$from": "ones"}}},
    ]));
    let ran = capped(&project, "run --plan plan.json --yes").exits(0);
    ran.says("has 1000001 elements").says("more than 256 MiB of memory").says("(cut; all of it");
    assert_eq!(project.read("a").len(), 8 * ROWS + 1);
    let shown = capped(&project, &format!("show {} --json", project.last_run().unwrap())).exits(0).stdout;
    assert!(shown.contains(r#""output":[1,2]"#) && shown.contains(r#""output":2,"#) && shown.len() > 3 * 8 * ROWS);
}

#[test]
fn many_short_lines_are_split_zipped_and_joined_in_little_memory() {
    let project = Project::new();
    project.write("lines", "a\n".repeat(ROWS)).steps(json!([
        read("lines"),
        {"id": "parts", "tool": "split", "args": {"text": all()}},
        {"id": "rows", "tool": "zip", "args": {"lists": {"x": {"$from": "parts"}, "y": {"$from": "parts"}}}},
        {"id": "row", "tool": "write_file", "args": {"path": "row", "content": {"$from": "rows", "path": "/999999"}}},
        {"id": "wide", "tool": "join", "args": {"items": {"$from": "parts"}, "separator": all()}, "optional": true},
    ]));
    capped(&project, "run --plan plan.json --yes").exits(0).says("the output is over the limit of 64 MiB");
    assert_eq!(project.read("row"), r#"{"x":"a","y":"a"}"#);
}

#[test]
fn a_long_list_from_a_local_server_takes_little_memory() {
    let project = Project::new();
    let last = json!({"$from": "a", "path": format!("/rows/{}", ROWS - 1)});
    project.fakes(json!({"m": {"rows": ROWS}})).steps(json!([
        {"id": "a", "tool": "m__peek"},
        {"id": "b", "tool": "write_file", "args": {"path": "last", "content": last}},
    ]));
    capped(&project, &project.plan_line("--yes")).exits(0);
    assert_eq!(project.read("last"), r#"{"a":1}"#);
}

#[test]
fn the_elements_of_a_loop_share_a_large_value() {
    let project = orders(1200);
    let same = json!({"items": all(), "path": "/id", "op": "==", "value": {"$item": "/id"}});
    project.steps(json!([read("rows"), {"id": "own", "tool": "filter", "for_each": all(), "args": same}]));
    let joined = capped(&project, "run --plan plan.json --yes --json").exits(0).step("own")["output"].take();
    let ids: Vec<&Value> = joined.as_array().unwrap().iter().flat_map(|own| own.as_array().unwrap()).collect();
    assert!(ids.len() == 1200 && ids.iter().enumerate().all(|(at, row)| row["id"] == at));
}

#[test]
fn a_loop_stops_once_its_outputs_are_over_the_limit() {
    let project = Project::new();
    let each = json!({"id": "each", "tool": "pick", "for_each": vec![0; 300], "args": {"value": all()}});
    project.write("text", "x".repeat(1 << 20)).steps(json!([read("text"), each]));
    project.run("run --plan plan.json --yes").exits(1).says("of 300 elements failed").says("over the limit of 256 MiB");
}

#[test]
fn a_limit_is_met_before_the_memory_is_taken() {
    let project = orders(10_000);
    for (tool, args, cause) in [
        ("filter", json!({"items": all(), "op": "==", "value": {"$item": ""}}), "over the limit of 2048 MiB"),
        ("pick", json!({"value": {"$text": [{"$item": "/id"}, all()]}}), "over the limit of 256 MiB"),
        ("write_file", json!({"path": {"$item": "/id"}, "content": all()}), "over the limit of 256 MiB"),
    ] {
        project.steps(json!([read("rows"), {"id": "b", "tool": tool, "for_each": all(), "args": args}]));
        capped(&project, "run --plan plan.json --yes").exits(1).says(cause);
    }
    assert!(!project.has("0"));
}
