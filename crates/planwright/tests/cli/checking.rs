use serde_json::{Value, json};

use crate::support::Project;

fn faults(steps: Value) -> Vec<String> {
    let report = Project::new().steps(steps).run("check plan.json --json").exits(2).json();
    assert_eq!(report["ok"], false);
    let describe = |error: &Value| {
        format!("{} {}: {} / {}", error["code"], error["path"], error["message"], error["help"]).replace('"', "")
    };
    report["errors"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn every_fault_is_reported_at_once_with_a_remedy() {
    let found = faults(json!([
        {"id": "a", "tool": "read_fiel", "neds": ["b"]},
        {"id": "a", "tool": "write_file", "args": {"path": 7, "contents": "x"}},
        {"id": "found", "tool": "search_files", "args": {"pattern": "x"}, "after": ["ghost"], "timeout": "soon"},
        {"id": "c", "tool": "read_file", "args": {"path": {"$from": "found", "path": "/0/pth"}}},
        {"id": "d", "tool": "join", "args": {"items": {"$from": "found", "path": "/0/line"}, "separator": {"$form": "c"}}},
        {"id": "e", "tool": "pick", "args": {"value": [{"$item": ""}, {"$input": "repo"}, {"$test": [1, "=", 2]}]}}
    ]));
    let expected = [
        "unknown-field /steps/0/neds: a step has no field `neds` / the closest name is `needs`",
        "unknown-tool /steps/0/tool: the catalog has no tool `read_fiel` / the closest name is `read_file`",
        "duplicate-id /steps/1/id",
        "invalid-args /steps/1/args/path",
        "invalid-args /steps/1/args/contents: `write_file` takes no argument `contents` / the closest name is `content`",
        "invalid-args /steps/1/args: `write_file` requires the argument `content`",
        "bad-value /steps/2/timeout",
        "unknown-step /steps/2/after/0",
        "bad-reference /steps/3/args/path/path: the output of `found` has nothing at `/0/pth` / the closest name is `path`",
        "bad-reference /steps/4/args/items: this gives an integer, but a list is wanted",
        "unknown-field /steps/4/args/separator/$form",
        "bad-reference /steps/5/args/value/0",
        "unknown-input /steps/5/args/value/1/$input",
        "bad-value /steps/5/args/value/2/$test/1",
    ];
    for start in expected {
        assert!(found.iter().any(|fault| fault.starts_with(start)), "no `{start}` in {found:#?}");
    }
    assert_eq!(found.len(), expected.len(), "{found:#?}");
}

#[test]
fn a_cycle_is_shown_as_a_path_over_every_kind_of_edge() {
    let found = faults(json!([
        {"id": "a", "tool": "list_files", "after": ["b"]},
        {"id": "b", "tool": "list_files", "needs": ["c"]},
        {"id": "c", "tool": "pick", "args": {"value": {"$from": "a"}}},
        {"id": "behind", "tool": "list_files", "needs": ["c"]}
    ]));
    assert_eq!(found.len(), 1);
    assert!(
        found[0].contains("cycle")
            && found[0].contains("a -> b -> c -> a")
            && found[0].contains("`c` takes a value from `a`"),
        "{found:?}"
    );
}

#[test]
fn a_title_is_no_id() {
    let twin = |id| json!({"id": id, "title": "Add tests", "tool": "list_files"});
    let found = faults(json!([twin("x"), twin("y"), {"id": "z", "tool": "list_files", "needs": ["Add tests"]}]));
    assert!(found[0].contains("that is the title of `x`, `y`"), "{found:?}");
}

#[test]
fn faults_are_placed_in_yaml_and_json() {
    let project = Project::new();
    project
        .write("plan.yaml", "steps:\n  - id: a\n    tool: read_fiel\n")
        .run("check plan.yaml")
        .exits(2)
        .says("plan.yaml:3:5")
        .says("tool: read_fiel");
    project
        .write("plan.json", "{\"steps\": [\n  {\"id\": \"a\",\n   \"tool\": \"nope\"}]}")
        .run("check plan.json")
        .exits(2)
        .says("plan.json:3:4");
    project.write("cut.json", "{\"steps\": [\n{\"id\" 1").run("check cut.json").exits(2).says("cut.json:2:");
    project
        .write("twice.json", r#"{"steps": [], "steps": []}"#)
        .run("check twice.json")
        .exits(2)
        .says("`steps` appears twice");
    project
        .write("new.json", r#"{"format": 2, "steps": []}"#)
        .run("check new.json")
        .exits(2)
        .says("unsupported-format");
    assert_eq!(project.run("check absent.json --json").exits(2).json()["code"], "bad_input");
}

#[test]
fn a_plan_has_one_digest_however_it_is_saved() {
    let (project, yaml) =
        (Project::new(), "# A note\nsteps:\n  - tool: read_file\n    id: a\n    args: {path: café.txt}\n");
    let utf16: Vec<u8> = format!("\u{feff}{yaml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let commented = "// Mine\n{\"id\": \"p\", \"steps\": [{\"id\": \"a\", \"tool\": \"read_file\", \"args\": {\"path\": \"café.txt\"},},]}";
    let digest =
        |bytes: &[u8]| project.write("PLAN.TXT", bytes).run("check PLAN.TXT --json").exits(0).json()["digest"].clone();
    let clean = digest(yaml.as_bytes());
    for variant in [&utf16[..], format!("\u{feff}{}", yaml.replace('\n', "\r\n")).as_bytes(), commented.as_bytes()] {
        assert_eq!(digest(variant), clean);
    }
    assert_ne!(digest(yaml.replace("café", "cafe").as_bytes()), clean);
}

#[test]
fn runaway_input_is_refused() {
    let project = Project::new();
    project.write("deep.json", "[".repeat(100_000)).run("check deep.json").exits(2).says("nesting");
    let laughs: String =
        (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))).collect();
    project
        .write("laughs.yaml", format!("a0: &a0 x\n{laughs}"))
        .run("check laughs.yaml")
        .exits(2)
        .says("not valid YAML");
}

#[test]
fn an_output_that_reaches_exec_is_warned_about() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "list_files"}, {"id": "b", "tool": "shell_command", "args": {"exec": {"$text": ["wc ", {"$from": "a"}]}}}]));
    assert_eq!(project.run("check plan.json --json").exits(0).column("warnings", "code"), "shell-injection");
}

#[test]
fn an_invalid_plan_calls_nothing() {
    let project = Project::new();
    project.steps(
        json!([{"id": "a", "tool": "write_file", "args": {"path": "x", "content": ""}}, {"id": "b", "tool": "nope"}]),
    );
    assert_eq!(project.run_plan().exits(2).json()["code"], "invalid_plan");
    assert!(!project.has("x") && project.last_run().is_none());
}

#[test]
fn the_published_schema_accepts_what_is_planned_and_refuses_a_misspelling() {
    let project = Project::new();
    let schema = jsonschema::validator_for(&project.run("schema").exits(0).json()).unwrap();
    assert!(
        schema.is_valid(
            &project
                .run("plan --json --explain 'find TODO in src and if there are any save them to a.txt'")
                .exits(0)
                .json()
        )
    );
    assert!(!schema.is_valid(&json!({"steps": [{"id": "a", "tool": "x", "neds": []}]})));
    assert!(
        !schema.is_valid(&json!({"steps": [{"id": "a", "tool": "x", "args": {"y": {"$from": "b", "pth": "/c"}}}]}))
    );
}

#[test]
fn an_output_that_a_shell_would_run_is_warned_about_by_any_way() {
    let from = json!({"$from": "a"});
    for (args, is_warned) in [
        (json!({"argv": ["bash", "-c", from]}), true),
        (json!({"exec": "sh", "stdin": from}), true),
        (from.clone(), true),
        (json!({"argv": ["sh", "-c", "cat $1", "sh", from]}), false),
    ] {
        let steps = json!([{"id": "a", "tool": "pick", "args": {"value": 1}}, {"id": "b", "tool": "shell_command", "args": args}]);
        let warnings = Project::new().steps(steps).run("check plan.json --json").exits(0).column("warnings", "code");
        assert_eq!(warnings == "shell-injection", is_warned, "{args}");
    }
}
