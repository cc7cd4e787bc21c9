//! Files that others write to, link to or own, and projects that move.

use std::io::Write;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::{Project, Running, eventually};

fn append(content: &str) -> Value {
    json!({"id": "append", "tool": "append_file", "args": {"path": "log", "content": content}})
}

#[test]
fn an_append_reaches_the_file_that_another_program_has_open() {
    let project = Project::new();
    let mut log = std::fs::File::options().create(true).append(true).open(project.path("log")).unwrap();
    log.write_all(b"before\n").unwrap();
    project.steps(json!([append("ours")])).run_plan().exits(0);
    log.write_all(b"after\n").unwrap();
    assert_eq!(project.read("log"), "before\nours\nafter\n");
}

#[test]
fn writers_of_one_file_lose_nothing_also_from_a_project_above() {
    let project = Project::new();
    let words = |letter: &str| (0..15).map(|at| format!("{letter}{at};")).collect::<Vec<_>>();
    let editing = |path: &str, letter: &str| {
        let edits = json!([{"old_string": {"$item": ""}, "new_string": ""}]);
        json!({"steps": [{"id": "a", "tool": "multi_edit_file", "for_each": words(letter), "args": {"path": path, "edits": edits}}]}).to_string()
    };
    project.write("inner/list", [words("a"), words("b"), words("c")].concat().concat());
    project
        .write("a.json", editing("inner/list", "a"))
        .write("b.json", editing("inner/list", "b"))
        .write("inner/c.json", editing("list", "c"));
    let all = ["--plan a.json", "--plan b.json", "--project inner --plan c.json"]
        .map(|flags| project.start(&format!("run --yes {flags}")));
    all.into_iter().for_each(|running| drop(running.wait().exits(0)));
    assert_eq!(project.read("inner/list"), "");
    let write = json!({"id": "write", "tool": "write_file", "args": {"path": "log", "content": "new\n"}});
    project.write("log", "old\n".repeat(200_000)).steps(json!([append("more"), write])).run_plan().exits(0);
    assert!(["new\n", "new\nmore\n"].contains(&project.read("log").as_str()));
}

#[test]
fn an_edit_keeps_links_and_owners_and_leaves_a_read_only_file_alone() {
    let project = Project::new();
    let edit = |path: &str| json!([{"id": "a", "tool": "replace_in_files", "args": {"path": path, "old": "old", "new": "newer"}}]);
    project.shell("echo old > linked; ln linked other; echo old > theirs; echo old > log; chmod 444 log");
    project.steps(edit("linked")).run_plan().exits(0);
    assert_eq!(project.read("other"), "newer\n");
    project.on_run("undo RUN --yes").exits(0);
    assert_eq!(project.read("other"), "old\n");
    if std::os::unix::fs::chown(project.path("theirs"), Some(65534), Some(65534)).is_ok() {
        project.steps(edit("theirs")).run_plan().exits(0);
        assert_eq!(project.path("theirs").metadata().unwrap().uid(), 65534);
    }
    let write = json!([{"id": "a", "tool": "write_file", "args": {"path": "log", "content": "x"}}]);
    let copy = json!([{"id": "a", "tool": "copy_files", "args": {"paths": ["other"], "to": "log", "overwrite": true}}]);
    for steps in [edit("log"), json!([append("x")]), write, copy] {
        project.steps(steps).run_plan().exits(1).says("is read-only");
    }
    assert_eq!(project.read("log"), "old\n");
}

#[test]
fn after_a_kill_no_append_is_lost_doubled_or_doubted_and_nothing_is_left_lying() {
    let mut ticks = append("tick");
    ticks["for_each"] = json!([1, 2, 3]);
    let save =
        json!({"id": "save", "tool": "write_file", "args": {"path": "saved", "content": "x"}, "needs": ["append"]});
    for point in 1.. {
        let project = Project::new();
        let mut command = project.steps(json!([ticks, save])).command(&project.plan_line("--yes"));
        if Running(Some(command.env("PLANWRIGHT_CRASH_POINT", point.to_string()).spawn().unwrap())).wait().code
            == Some(0)
        {
            return assert!(point > 20);
        }
        let Some(killed) = project.last_run() else { continue };
        let unapproved = project.on_run("show RUN --json").exits(0).json()["status"] == "awaiting_approval";
        // Another run adds the same lines in the meantime.
        project.run_plan().exits(0);
        let resumed = project
            .run(&format!("{} {killed} --json", if unapproved { "approve" } else { "resume" }))
            .exits_as_reported();
        let doubts = resumed.step("append")["elements"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|call| call["status"] == "in_doubt")
            .count();
        assert!(
            doubts <= 1 && project.read("log") == "tick\n".repeat(6 - doubts),
            "at point {point}: {}",
            resumed.stdout
        );
        assert_eq!(project.shell("ls -A | grep -c planwright-. || true"), "0", "at point {point}");
    }
}

#[test]
fn a_project_that_is_moved_during_a_run_is_not_made_again() {
    let project = Project::new();
    let wait = json!({"id": "wait", "tool": "shell_command", "args": {"exec": "touch began; until test -e go; do sleep 0.02; done"}});
    let mut last = append("new");
    last["needs"] = json!(["wait"]);
    project.write("site/log", "old\n").write("site/plan.json", json!({"steps": [wait, last]}).to_string());
    let running = project.start("run --project site --plan plan.json --yes");
    eventually("the run began", || project.has("site/began"));
    project.shell("mv site moved; touch moved/go");
    running.wait().exits(3).says("has been moved");
    assert!(!project.has("site"));
    project.run("trust --project moved").exits(0);
    let run = project.run("runs --project moved --json").exits(0).column("runs", "run");
    project.run(&format!("resume {run} --project moved")).exits(0);
    assert_eq!(project.read("moved/log"), "old\nnew\n");
}
