//! `undo`.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::served::{AGENT, PERSON};

/// Every path with its kind, mode and content.
pub fn picture(project: &Project) -> String {
    project.shell(
        "find . -name .planwright -prune -o -print | LC_ALL=C sort | while IFS= read -r path; do
           ls -ld \"$path\" | cut -c1-10; echo \"$path\"; readlink \"$path\" || test -d \"$path\" || cksum < \"$path\"
         done",
    )
}

fn in_order(mut steps: Value) -> Value {
    for (at, step) in steps.as_array_mut().unwrap().iter_mut().enumerate() {
        step["id"] = format!("s{at}").into();
        step["needs"] = Vec::from_iter(at.checked_sub(1).map(|before| format!("s{before}"))).into();
    }
    steps
}

fn call(tool: &str, args: Value) -> Value {
    json!({"tool": tool, "args": args})
}

/// A project, and a plan that changes it in every way that the file tools can.
pub fn upheaval() -> Project {
    let project = Project::new();
    project
        .write("picture.bin", [0xFF, 0, 1, 2])
        .write("run.sh", "echo a\r\n")
        .write("log", "one\n")
        .write("left", "L")
        .write("right", "R");
    project.write("old/deep/a.txt", "a").write("docs/b.txt", "b\n");
    project.shell(
        "chmod 751 run.sh; chmod 600 picture.bin; chmod 700 old/deep; mkdir old/empty; ln -s deep/a.txt old/link",
    );
    project.steps(in_order(json!([
        call("write_file", json!({"path": "picture.bin", "content": "text"})),
        call("append_file", json!({"path": "log", "content": "two"})),
        call("multi_edit_file", json!({"path": "log", "edits": [{"old_string": "one", "new_string": "1"}]})),
        call("replace_in_files", json!({"path": "run.sh", "old": "a", "new": "b"})),
        call("delete_files", json!({"paths": ["old"]})),
        call("move_files", json!({"paths": ["docs"], "to": "new/inner/"})),
        call("append_file", json!({"path": "new/inner/docs/b.txt", "content": "more"})),
        call("move_files", json!({"paths": ["left"], "to": "right", "overwrite": true})),
        call("copy_files", json!({"paths": ["run.sh"], "to": "old"})),
        call("append_file", json!({"path": "made/fresh", "content": "x"})),
    ])));
    project
}

#[test]
fn every_change_goes_back_byte_for_byte_once_it_is_agreed() {
    let project = upheaval();
    let before = picture(&project);
    project.run_plan().exits(0);
    let after = picture(&project);
    project.on_run("undo RUN").exits(3).says("restore  picture.bin").says("remove   made/fresh").says("--yes");
    let line = format!("undo {}", project.last_run().unwrap());
    project.on_terminal(&line).answer("Undo this? [y/N]", "n").exits(1);
    assert_eq!(picture(&project), after);
    project.on_terminal(&line).answer("Undo this? [y/N]", "y").exits(0);
    assert_eq!(picture(&project), before);
    project.write("log", "later").on_run("undo RUN --yes").exits(0).says("no change to files");
    project.on_run("show RUN").exits(0).says("have been taken back");
    project.on_run("retry RUN --from s1 --yes").exits(2).says("has been undone");
}

#[test]
fn what_has_changed_since_is_kept_and_named() {
    let project = upheaval();
    project.run_plan().exits(0);
    project.write("run.sh", "mine").write("made/other", "mine").write("left", "mine");
    let said = project.on_run("undo RUN --yes --json").exits(1).json();
    let kept = said["files"].as_array().unwrap().iter().filter(|file| file["action"] == "keep");
    assert_eq!(
        kept.map(|file| file["path"].as_str().unwrap()).collect::<Vec<_>>(),
        ["left", "made", "right", "run.sh"]
    );
    // What was moved from `left` has no other home than `right`.
    let contents = ["run.sh", "made/other", "left", "right", "log", "docs/b.txt"].map(|name| project.read(name));
    assert_eq!(contents, ["mine", "mine", "mine", "L", "one\n", "b\n"]);
    project.shell("rm left made/other");
    project.on_run("undo RUN --yes").exits(1).says("run.sh");
    assert_eq!([project.read("left"), project.read("right")], ["L", "R"]);
}

#[test]
fn a_change_between_two_steps_is_not_thrown_away_and_commands_are_listed() {
    let project = Project::new();
    project.fakes(json!({"m": {}})).write("notes", "old\n").write("log", "old\n").steps(in_order(json!([
        call("write_file", json!({"path": "notes", "content": "new\n"})),
        call("append_file", json!({"path": "log", "content": "ours"})),
        call("shell_command", json!({"exec": "echo theirs >> notes; echo theirs >> log"})),
        call("append_file", json!({"path": "notes", "content": "last"})),
        call("m__send", json!({})),
        call("m__peek", json!({})),
    ])));
    project.run_plan().exits(0);
    let said = project.on_run("undo RUN --yes").exits(1).says("cannot be taken back: s2, 1 call of shell_command");
    said.says("s4, 1 call of m__send").never_says("m__peek");
    assert_eq!([project.read("notes"), project.read("log")], ["new\ntheirs\nlast\n", "old\nours\ntheirs\n"]);
}

#[test]
fn files_that_changed_places_change_back_and_a_waiting_run_is_cancelled() {
    let project = Project::new();
    let moving = |from: &str, to: &str| call("move_files", json!({"paths": [from], "to": to}));
    let asking = call("read_file", json!({"path": {"$ask": "Which?"}}));
    project.write("a", "A").write("b", "B").steps(in_order(json!([
        moving("a", "t"),
        moving("b", "a"),
        moving("t", "b"),
        asking
    ])));
    let before = picture(&project);
    project.run_plan().exits(3);
    project.on_run("undo RUN --yes").exits(0).says("is cancelled first");
    assert_eq!(picture(&project), before);
    assert_eq!(project.on_run("show RUN --json").exits(0).json()["status"], "cancelled");
}

#[test]
fn a_file_that_was_added_to_and_moved_is_never_lost() {
    let (moving, adding) = (
        |from: &str, to: &str| call("move_files", json!({"paths": [from], "to": to})),
        |path: &str| call("append_file", json!({"path": path, "content": "more"})),
    );
    for steps in
        [json!([adding("a"), moving("a", "b")]), json!([moving("a", "b"), adding("b"), moving("b", "c"), adding("c")])]
    {
        let project = Project::new();
        let before = picture(project.write("a", "precious\n").steps(in_order(steps)));
        project.run_plan().exits(0);
        project.on_run("undo RUN --yes").exits(0);
        assert_eq!(picture(&project), before);
    }
    let project = Project::new();
    let by_hand = call("shell_command", json!({"exec": "echo mine >> a"}));
    project.steps(in_order(json!([adding("a"), by_hand, moving("a", "b"), moving("b", "c")]))).run_plan().exits(0);
    project.on_run("undo RUN --yes").exits(1);
    assert_eq!(project.read("c"), "more\nmine\n");
}

#[test]
fn a_deleted_name_of_a_linked_file_comes_back_as_it_was() {
    let project = Project::new();
    project.shell("echo old > a; ln a b");
    project.steps(in_order(json!([call("delete_files", json!({"paths": ["a"]}))]))).run_plan().exits(0);
    project.write("b", "new").on_run("undo RUN --yes").exits(0);
    assert_eq!([project.read("a"), project.read("b")], ["old\n", "new"]);
}

#[test]
fn copies_are_one_for_each_file_and_prune_frees_them() {
    let project = Project::new();
    let write = json!([{"id": "a", "tool": "write_file", "for_each": ["v1", "v2", "v3"], "args": {"path": "notes", "content": {"$item": ""}}}]);
    project.write("notes", "ten years of notes").steps(write).run_plan().exits(0);
    assert_eq!(project.shell("find .planwright/undo -path '*/copies/*' -type f -exec cat {} +"), "ten years of notes");
    project.run("prune --keep 0").exits(0);
    assert!(!project.stored_text().contains("ten years of notes"));
}

#[test]
fn a_file_with_a_secret_goes_back_but_is_never_in_the_state_folder() {
    let project = Project::new().env("API_TOKEN", "tok-0123456789-abcdefghij");
    let line = "token=tok-0123456789-abcdefghij\n";
    let wide: Vec<u8> = format!("\u{feff}{line}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("keys/wide", wide);
    project.write("settings", line).write("keys/one", line).write("keys/other", "plain").steps(in_order(json!([
        call("write_file", json!({"path": "settings", "content": "token="})),
        call("delete_files", json!({"paths": ["keys"]})),
    ])));
    let before = picture(&project);
    project.run_plan().exits(0);
    assert_eq!(project.shell("grep -rl tok-0123 . || true"), "");
    assert_eq!(project.shell("grep -rla 't.o.k.-.0.1.2.3' . || true"), "");
    project.on_run("undo RUN --yes").exits(0);
    assert_eq!(picture(&project), before);
    assert!(!project.stored_text().contains("tok-0123"));
}

#[test]
fn over_http_a_person_undoes_what_was_shown() {
    let project = Project::new();
    let served = project.write("notes", "old").serve("");
    let run = served.start(in_order(json!([
        call("write_file", json!({"path": "notes", "content": "new"})),
        call("write_file", json!({"path": "other", "content": "new"})),
    ])));
    served.reaches(&run, "succeeded");
    crate::support::eventually("the run was let go", || {
        served.call(PERSON, &format!("GET runs/{run}/undo"), Value::Null).status == 200
    });
    let (line, shown) = (format!("POST runs/{run}/undo"), served.get(&format!("runs/{run}/undo")));
    served.call(AGENT, &line, Value::Null).is(403);
    project.shell("rm other");
    served.call(PERSON, &line, json!({"digest": shown["digest"]})).is(409);
    assert_eq!(project.read("notes"), "new");
    assert_eq!(
        served.call(PERSON, &line, Value::Null).is(200)["files"],
        json!([{"path": "notes", "action": "restore", "bytes": 3}])
    );
    assert_eq!(project.read("notes"), "old");
}

fn any_call() -> impl Strategy<Value = Value> {
    let path = || prop::sample::select(vec!["a", "a", "b", "b", "c", "d", "d/a", "d/e", "d/e/b", "n/a"]);
    (0..10, path(), path(), prop::sample::select(vec!["one\n", "two\n", ""])).prop_map(|(kind, path, to, text)| {
        let mut step = match kind {
            0 => call("write_file", json!({"path": path, "content": text})),
            1 | 6 => call("append_file", json!({"path": path, "content": text})),
            2 => call("replace_in_files", json!({"path": path, "old": "o", "new": text})),
            3 => call("delete_files", json!({"paths": [path]})),
            4 => call("make_folder", json!({"path": path})),
            5 => call("copy_files", json!({"paths": [path], "to": to, "overwrite": true})),
            _ => call("move_files", json!({"paths": [path], "to": to, "overwrite": true})),
        };
        step["optional"] = true.into();
        step
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("SCHEDULES").map_or(60, |count| count.parse().unwrap()),
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_changes_go_back_whenever_the_run_and_the_undo_are_killed(
        calls in prop::collection::vec(any_call(), 3..14),
        points in (5..160_usize, 1..20_usize),
    ) {
        let (project, mut steps) = (Project::new(), in_order(calls.into()));
        for step in steps.as_array_mut().unwrap() {
            step["after"] = step["needs"].take();
        }
        project.write("a", "one\n").write("b", "one\n").write("d/a", "two\n").write("d/e/b", "other").shell("chmod 750 b d/e");
        let before = picture(project.steps(steps));
        crate::crashes::survives(&project, &project.plan_line("--yes"), points.0);
        crate::crashes::survives(&project, &format!("undo {} --yes", project.last_run().unwrap()), points.1);
        project.on_run("undo RUN --yes").exits(0);
        prop_assert_eq!(picture(&project), before);
    }
}
