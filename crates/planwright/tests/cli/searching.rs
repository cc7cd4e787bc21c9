//! What a search means, which files it covers, and what it says of the others.

use serde_json::{Value, json};

use crate::support::{Project, Ran};

fn search(project: &Project, args: Value) -> Ran {
    project.steps(json!([{"id": "a", "tool": "search_files", "args": args}])).run_plan().exits_as_reported()
}

fn paths(list: &Value) -> String {
    let paths = list.as_array().into_iter().flatten().map(|entry| entry["path"].as_str().unwrap());
    paths.filter(|path| *path != "plan.json").collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn finds(project: &Project, mut args: Value, expected: &str) {
    args.as_object_mut().unwrap().entry("pattern").or_insert("needle".into());
    assert_eq!(paths(&search(project, args.clone()).exits(0).step("a")["output"]), expected, "{args}");
}

#[test]
fn a_pattern_is_text_unless_a_regular_expression_is_asked_for() {
    let project = Project::new();
    project.write("a", "[TODO] 1.5").write("b", "Done 125").write("c", "Zoe\u{308}").write("d", "Zoë");
    finds(&project, json!({"pattern": "[TODO]"}), "a");
    finds(&project, json!({"pattern": "1.5"}), "a");
    finds(&project, json!({"pattern": "1.5", "syntax": "regex"}), "a b");
    for pattern in ["Zoë", "Zoe\u{308}"] {
        finds(&project, json!({"pattern": pattern}), "c d");
        finds(&project, json!({"pattern": format!("^{pattern}$"), "syntax": "regex"}), "c d");
    }
    project.run("run 'find \"1.5\" in the files' --offline --yes").exits(0).says("a:1:").never_says("125");
}

#[test]
fn a_stray_nul_hides_no_text() {
    let project = Project::new();
    project.write("log", format!("needle\n{}cut\0short\nneedle\n", "an ordinary line\n".repeat(100)));
    finds(&project, json!({}), "log log");
}

#[test]
fn an_approval_is_void_only_if_the_pattern_now_means_something_else() {
    let project = Project::new();
    // The digests are those that the checker printed while a pattern was read both ways.
    let plan =
        |pattern: &str| project.steps(json!([{"id": "a", "tool": "search_files", "args": {"pattern": pattern}}]));
    plan("to-do f(").run("check plan.json").exits(0).never_says("warning");
    project
        .run("run --plan plan.json --approved db997c4bf29df4f65255748bfcb42dc339fdd5bd2bb63e18947bdf83dea548c2")
        .exits(0);

    plan("TODO|FIXME").run("check plan.json").exits(0).says("literal-pattern").says("syntax: regex");
    let stale =
        project.run("run --plan plan.json --approved c4d79875730917043e0afd99c42c7585edf2e00576a542326ea12d2dc4db7988");
    stale.exits(3).says("in `a`, the pattern is searched for as plain text").never_says("no note");

    project.on_run("approve RUN --no-run").exits(0);
    let store = rusqlite::Connection::open(project.path(".planwright/planwright.db")).unwrap();
    store.execute("UPDATE consents SET subject = json_remove(subject, '$.basis.literal_searches')", []).unwrap();
    project.on_run("resume RUN").exits(3).says("no longer as a regular expression");
    project.on_run("approve RUN").exits(0);

    let from_input = json!({"inputs": {"p": {}}, "steps": [{"id": "a", "tool": "search_files", "args": {"pattern": {"$input": "p"}}}]});
    project.write("plan.json", from_input.to_string()).run("check plan.json").exits(0).says("literal-pattern");
}

#[test]
fn a_pattern_that_names_ignored_files_finds_them() {
    let project = Project::new();
    project.write(".gitignore", "*.log\nvendor\nout/\n*.tmp\n");
    for name in ["a.js", "a.log", "src/b.log", "src/b.js", "src/c.tmp", "vendor/c.js", "out/d.txt", "out/e.js"] {
        project.write(name, "needle");
    }
    finds(&project, json!({"glob": "*.log"}), "a.log src/b.log");
    finds(&project, json!({"include": ["*.log", "*.js"]}), "a.js a.log src/b.js src/b.log");
    finds(&project, json!({"glob": "*.txt"}), "out/d.txt");
    finds(&project, json!({"include": ["out", "src"]}), "out/d.txt out/e.js src/b.js");
    finds(&project, json!({"glob": "*.js"}), "a.js src/b.js");
    project.on_run("show RUN").exits(0).says("vendor/: git ignores the folder");
    finds(&project, json!({"glob": "**/*"}), "a.js src/b.js");
    finds(&project, json!({"path": "a.log"}), "a.log");
}

#[test]
fn files_of_secrets_are_searched_only_by_name() {
    let project = Project::new();
    for name in [".env", ".env.example", "app/.env.local", "app/main.py", "app/secrets.json", "app/tls.pem"] {
        project.write(name, "needle");
    }
    project.write("deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\nneedle");
    std::os::unix::fs::symlink(".env", project.path("link")).unwrap();
    finds(&project, json!({}), ".env.example app/main.py");
    finds(&project, json!({"include": ["app"], "glob": "*"}), "app/main.py");
    finds(&project, json!({"path": ".env"}), ".env");
    finds(&project, json!({"glob": ".env*"}), ".env .env.example app/.env.local");
    finds(&project, json!({"glob": "*.{pem,py}"}), "app/main.py app/tls.pem");
    finds(&project, json!({"include": ["*.pem", "app"]}), "app/main.py app/tls.pem");
    finds(&project, json!({"include": ["deploy"]}), "deploy");

    let project = Project::new();
    project.write(".env", "PASSWORD=swordfish # TODO").write("a.py", "# TODO one");
    project
        .run("run 'find the TODO comments and save them to todo.txt' --offline --yes")
        .exits(0)
        .says(".env: it may hold");
    assert!(project.read("todo.txt") == "a.py:1:# TODO one\n" && !project.stored_text().contains("swordfish"));
}

#[test]
fn each_file_that_was_skipped_is_reported_to_the_user_and_to_no_step() {
    let project = Project::new();
    project
        .write("d/a", "needle")
        .write("d/.env", "")
        .write("d/picture", [b"\x89PNG\r\n\x1a\n".as_slice(), &[0; 500]].concat());
    project.write("d/one-line", "x".repeat((64 << 20) + 1)).steps(json!([
        {"id": "a", "tool": "search_files", "for_each": ["d"], "args": {"pattern": "needle", "path": {"$item": ""}}},
        {"id": "b", "tool": "write_file", "args": {"path": "found", "content": {"$from": "a", "path": "/0"}}},
    ]));
    let step = project.run_plan().exits(0).step("a");
    assert_eq!(step["output"], json!([[{"path": "d/a", "line": 1, "text": "needle"}]]));
    assert_eq!(
        [paths(&step["skipped_files"]), project.read("found")],
        ["d/.env d/one-line d/picture", "d/a:1:needle\n"]
    );
    project
        .on_run("show RUN")
        .exits(0)
        .says("did not search 3 files")
        .says("d/picture: it is not text")
        .says("over the limit");
    search(&project, json!({"pattern": "x", "path": "d/picture"})).exits(1).says("was not searched, as it is not text");
}
