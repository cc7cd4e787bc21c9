use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::Project;

pub fn call(project: &Project, tool: &str, args: Value) -> Value {
    let step = project.steps(json!([{"id": "a", "tool": tool, "args": args}])).run_plan().exits_as_reported().step("a");
    step.get("output").unwrap_or(&step["error"]).clone()
}

#[test]
fn file_tools_stay_inside_the_project_and_out_of_the_state() {
    let project = Project::new();
    std::fs::write(project.home().join("private"), "needle").unwrap();
    symlink(project.home(), project.path("door")).unwrap();
    symlink(project.home().join("new"), project.path("dangling")).unwrap();
    symlink(project.home().join("private"), project.path("window")).unwrap();
    let absolute = project.home().join("private").display().to_string();
    for path in [
        "../home/private",
        "door/private",
        "window",
        "dangling",
        "absent/../../home/new",
        &absolute,
        ".planwright/id",
        "x/../.planwright/new",
    ] {
        for (tool, args) in
            [("read_file", json!({"path": path})), ("write_file", json!({"path": path, "content": "x"}))]
        {
            assert!(
                call(&project, tool, args).as_str().unwrap().contains("where the built-in tools do not go"),
                "{tool} {path}"
            );
        }
    }
    assert_eq!(
        call(&project, "search_files", json!({"pattern": "needle"})).as_array().unwrap().len(),
        1,
        "only the plan holds the pattern"
    );
    assert_eq!(call(&project, "list_files", json!({})), json!(["plan.json"]));
    assert!(!project.home().join("new").exists());
}

#[test]
fn searching_and_listing_skip_what_git_ignores() {
    let project = Project::new();
    project
        .write(".gitignore", "built\n")
        .write("src/a.rs", "one\n// TODO f(x)\r\n")
        .write("src/deep/b.md", "todo")
        .write("src/built/c.rs", "TODO")
        .write("src/d.bin", "TODO\0");
    assert_eq!(
        call(&project, "search_files", json!({"pattern": "TODO", "path": "src"})),
        json!([{"path": "src/a.rs", "line": 2, "text": "// TODO f(x)"}])
    );
    assert_eq!(project.on_run("show RUN --step a").exits(0).stdout, "src/a.rs:2:// TODO f(x)\n");
    assert_eq!(call(&project, "search_files", json!({"pattern": "f(x)", "path": "src"}))[0]["line"], 2);
    assert_eq!(
        call(
            &project,
            "search_files",
            json!({"pattern": "^TO.O", "syntax": "regex", "glob": "*.md", "ignore_case": true})
        )[0]["path"],
        "src/deep/b.md"
    );
    assert_eq!(call(&project, "list_files", json!({"path": "src"})), json!(["src/a.rs", "src/d.bin", "src/deep/b.md"]));
    assert_eq!(
        call(&project, "list_files", json!({"path": "src", "recursive": false})),
        json!(["src/a.rs", "src/d.bin", "src/deep/"])
    );
    assert_eq!(
        call(&project, "list_files", json!({"path": "nowhere"})),
        "cannot read `nowhere`: no such file or directory"
    );
}

#[test]
fn edits_are_all_or_nothing_and_keep_line_endings_and_permissions() {
    let project = Project::new();
    project.write("a", "one\r\ntwo\r\n").write("b", "x x");
    std::fs::set_permissions(project.path("a"), PermissionsExt::from_mode(0o751)).unwrap();
    let edits = |all| json!({"files": [{"path": "a", "edits": [{"old_string": "one\ntwo", "new_string": "1\n2"}]}, {"path": "b", "edits": [{"old_string": "x", "new_string": "y", "replace_all": all}]}]});
    assert!(call(&project, "multi_edit_file", edits(false)).as_str().unwrap().contains("2 times"));
    assert_eq!(project.read("a"), "one\r\ntwo\r\n");
    assert_eq!(call(&project, "multi_edit_file", edits(true)), json!({"modified": ["a", "b"], "replacements": 3}));
    call(&project, "append_file", json!({"path": "b", "content": "z"}));
    assert_eq!([project.read("a"), project.read("b")], ["1\r\n2\r\n", "y y\nz\n"]);
    assert_eq!(project.path("a").metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(
        call(&project, "write_file", json!({"path": "new/deep/c", "content": "é"})),
        json!({"path": "new/deep/c", "change": "created", "bytes": 2})
    );
}

#[test]
fn the_shell_passes_arguments_as_data() {
    let project = Project::new();
    project.write("sub/here", "");
    assert_eq!(call(&project, "shell_command", json!({"argv": ["printf", "[%s]", "it's $(x)", ""]})), "[it's $(x)][]");
    assert_eq!(call(&project, "shell_command", json!({"exec": "cat; ls", "stdin": "in ", "cwd": "sub"})), "in here\n");
    assert_eq!(
        call(&project, "shell_command", json!({"exec": "echo no >&2; exit 4"})),
        "the command exited with status 4: no"
    );
    assert_eq!(call(&project, "shell_command", json!({"exec": "printf fine; exit 1", "ok_codes": [0, 1]})), "fine");
    assert_eq!(call(&project, "shell_command", json!({"exec": "sleep 300 & printf left"})), "left");
}

#[test]
fn glue_reshapes_data() {
    let (project, rows) = (Project::new(), json!([{"n": 1, "k": "a"}, {"n": 5, "k": "a"}, {"k": "b"}]));
    assert_eq!(call(&project, "pick", json!({"value": rows, "path": "/1/n"})), 5);
    assert_eq!(
        call(&project, "filter", json!({"items": rows, "path": "/n", "op": ">=", "value": 2})),
        json!([{"n": 5, "k": "a"}])
    );
    assert!(
        call(&project, "filter", json!({"items": rows, "path": "/m", "op": "==", "value": 2}))
            .as_str()
            .unwrap()
            .contains("has the fields")
    );
    assert_eq!(call(&project, "map", json!({"items": rows, "path": "/k", "unique": true})), json!(["a", "b"]));
    assert_eq!(
        call(&project, "zip", json!({"lists": {"n": [1, 2], "k": ["a", "b"]}})),
        json!([{"n": 1, "k": "a"}, {"n": 2, "k": "b"}])
    );
    assert_eq!(call(&project, "zip", json!({"lists": [[1], []]})), "the lists differ in length: 1 and 0");
    assert_eq!(call(&project, "join", json!({"items": ["a", 2], "separator": ", "})), "a, 2");
    assert_eq!(call(&project, "split", json!({"text": "a\r\n\nb\n"})), json!(["a", "b"]));
}

#[test]
fn appends_from_two_processes_are_all_kept() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "append_file", "for_each": vec!["x"; 40], "args": {"path": "log", "content": {"$item": ""}}}]));
    for running in [(); 2].map(|()| project.start(&project.plan_line("--yes"))) {
        running.wait().exits(0);
    }
    assert_eq!(project.read("log").lines().count(), 80);
}

#[test]
fn a_glob_means_what_it_does_in_a_shell() {
    let project = Project::new();
    project.write("src/a.rs", "").write("src/d/b.rs", "").write("c.ts", "");
    for (glob, found) in [
        ("src/**/*.rs", json!(["src/a.rs", "src/d/b.rs"])),
        ("src/*.rs", json!(["src/a.rs"])),
        ("{a,c}.{rs,ts}", json!(["c.ts", "src/a.rs"])),
    ] {
        let ran = project
            .steps(json!([{"id": "a", "tool": "list_files", "args": {"path": ".", "glob": glob}}]))
            .run_plan()
            .exits(0);
        assert_eq!(ran.step("a")["output"], found, "{glob}");
    }
}

#[test]
fn a_failed_command_shows_both_of_its_streams() {
    let steps =
        json!([{"id": "a", "tool": "shell_command", "args": {"exec": "echo $((6 * 7)); echo $((5 * 7)) >&2; exit 4"}}]);
    assert_eq!(
        Project::new().steps(steps).run_plan().exits(1).step("a")["error"],
        "the command exited with status 4: 42\n35"
    );
}
