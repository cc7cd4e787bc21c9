//! What an approval says of the files that a plan touches.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::served::{AGENT, PERSON};

#[test]
fn replacing_differs_from_creating_even_where_the_content_is_not_known() {
    let project = Project::new();
    project.steps(json!([
        {"id": "a", "tool": "list_files"},
        {"id": "b", "tool": "write_file", "args": {"path": "notes.txt", "content": {"$from": "a"}}}
    ]));
    project.run("run --plan plan.json").exits(3).says("b creates notes.txt");
    project.write("notes.txt", "x".repeat(2000)).on_run("show RUN").exits(0).says("b replaces notes.txt (2 kB)");
    let asked = project.run("run --plan plan.json --json").exits(3).json();
    assert_eq!(asked["approvals"][0]["stakes"], json!([{"step": "b", "effects": ["replaces notes.txt (2 kB)"]}]));
}

#[test]
fn an_edit_shows_its_diff_and_a_removal_its_extent() {
    let project = Project::new().env("API_TOKEN", "tok-0123456789-abcdefghij");
    project.write("a.txt", "key tok-0123456789-abcdefghij\ncolour\n").write("old/1", "12").write("old/2", "345").write("b", "").steps(json!([
        {"id": "edit", "tool": "replace_in_files", "args": {"path": "a.txt", "old": "colour", "new": "color"}},
        {"id": "gone", "tool": "delete_files", "args": {"paths": ["old"]}},
        {"id": "over", "tool": "copy_files", "args": {"paths": ["b"], "to": "a.txt", "overwrite": true}, "needs": ["edit"]}
    ]));
    let screen = project.on_terminal("run --plan plan.json").answer("[y/N]", "n").exits(1);
    for told in ["edits a.txt", "-colour", "+color", "deletes old (2 files, 5 bytes)", "replaces a.txt (37 bytes)"] {
        assert!(screen.contains(told) && !screen.contains("tok-0123"), "{told}: {screen}");
    }
}

#[test]
fn a_path_from_an_output_asks_again_and_says_what_is_there() {
    let project = Project::new();
    project.write("notes.txt", "keep me\n").steps(json!([
        {"id": "a", "tool": "pick", "args": {"value": "notes.txt"}},
        {"id": "b", "tool": "write_file", "args": {"path": {"$from": "a"}, "content": "gone\n"}}
    ]));
    project.run("run --plan plan.json").exits(3);
    project.on_run("approve RUN").exits(3).says("replaces notes.txt (8 bytes)").says("-keep me");
    assert_eq!(project.read("notes.txt"), "keep me\n");
}

#[test]
fn a_file_that_appears_after_the_plan_was_shown_is_asked_about() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "notes", "content": "new"}}]));
    project.run("run --plan plan.json").exits(3).says("creates notes");
    project.write("notes", "mine").on_run("approve RUN").exits(3).says("would be replaced");
    assert_eq!(project.read("notes"), "mine");
    project.on_run("approve RUN").exits(0);
    assert_eq!(project.read("notes"), "new");
}

#[test]
fn an_agent_learns_nothing_of_a_file_by_proposing_to_replace_it() {
    let project = Project::new();
    let served = project.write("notes", "private words").write(".env", "WORD=private words").serve("");
    let write = |path: &str| json!({"id": path, "tool": "write_file", "args": {"path": path, "content": ""}});
    let plan = json!({"plan": {"steps": [write("notes"), write(".env")]}});
    let submitted = served.call(AGENT, "POST runs", plan.clone()).is(201);
    assert!(!submitted.to_string().contains("private"));
    let views = ["", "/brief", "/view"]
        .map(|view| (format!("GET runs/{}{view}", submitted["run"].as_str().unwrap()), Value::Null));
    for (line, body) in views.into_iter().chain([("POST plans/view".to_owned(), plan)]) {
        let told = |token| served.call(token, &line, body.clone()).is(200).to_string().matches("private words").count();
        assert_eq!([told(AGENT), told(PERSON)], [0, 1], "{line}");
    }
}
