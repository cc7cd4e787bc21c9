use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::builtin::call;
use crate::support::Project;

#[track_caller]
fn fails(project: &Project, tool: &str, args: Value, cause: &str) {
    let ran = project.steps(json!([{"id": "a", "tool": tool, "args": args}])).run_plan().exits(1);
    let step = ran.step("a");
    assert!(step["status"] == "failed" && step["error"].as_str().unwrap().contains(cause), "{args}: {step}");
}

fn with(mut args: Value, more: Value) -> Value {
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    args
}

fn tree(project: &Project) -> String {
    project.shell(
        "find . -name .planwright -prune -o ! -name plan.json ! -name . -print | cut -c3- | LC_ALL=C sort | xargs",
    )
}

fn mode(project: &Project, name: &str) -> u32 {
    project.path(name).metadata().unwrap().permissions().mode() & 0o777
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_part_of_a_file_is_read() {
    let project = Project::new();
    project.write("a", "\u{feff}one\r\ntwo\r\nthree\r\nfour").write("wide", utf16("é\nü\n")).write("binary", "a\0b");
    for (part, text) in [
        (json!({"head": 1}), "one\n"),
        (json!({"tail": 2}), "three\nfour"),
        (json!({"tail": 9}), "one\ntwo\nthree\nfour"),
        (json!({"start_line": 2, "end_line": 3}), "two\nthree\n"),
        (json!({"start_line": 4, "end_line": 99}), "four"),
        (json!({"path": "wide", "tail": 1}), "ü\n"),
    ] {
        assert_eq!(call(&project, "read_file", with(json!({"path": "a"}), part)), text);
    }
    assert_eq!(call(project.write("j", "\u{feff}[1]\r\n"), "read_file", json!({"path": "j"})), json!([1]));
    fails(&project, "read_file", json!({"path": "a", "start_line": 5}), "no line 5: it has 4 lines");
    fails(&project, "read_file", json!({"path": "a", "start_line": 3, "end_line": 2}), "comes before");
    fails(&project, "read_file", json!({"path": "a", "head": 1, "tail": 1}), "not several");
    fails(&project, "read_file", json!({"path": "binary", "head": 1}), "not text");
}

#[test]
fn a_file_over_the_limit_is_still_searched_and_read_in_part() {
    let project = Project::new();
    project.write("log/big", format!("{}\n", "x".repeat(1 << 20)).repeat(65) + "needle\n");
    assert_eq!(call(&project, "search_files", json!({"pattern": "needle", "path": "log"}))[0]["line"], 66);
    assert_eq!(call(&project, "read_file", json!({"path": "log/big", "tail": 1})), "needle\n");
    fails(&project, "replace_in_files", json!({"old": "needle", "new": "", "path": "log"}), "over the limit");
}

#[test]
fn a_listing_is_narrowed() {
    let project = Project::new();
    project.write(".gitignore", "built\n");
    for name in
        ["a.py", "built/x.py", "src/b.py", "src/[id].ts", "src/legacy/c.py", "src/tests/test_b.py", "tests/d.py"]
    {
        project.write(name, "");
    }
    for (args, found) in [
        (json!({"include": ["*.py"], "exclude": ["tests", "src/legacy"]}), "a.py src/b.py"),
        (json!({"include": ["tests"]}), "src/tests/test_b.py tests/d.py"),
        (json!({"include": ["./tests"]}), "tests/d.py"),
        (json!({"include": ["test_*", "[id].ts"]}), "src/[id].ts src/tests/test_b.py"),
        (json!({"path": "src", "exclude": ["src/legacy/", "*.ts"]}), "src/b.py src/tests/test_b.py"),
        (json!({"path": "src", "depth": 1}), "src/[id].ts src/b.py"),
        (json!({"path": "a.py", "exclude": ["*.py"]}), ""),
        (json!({"kind": "folders", "depth": 1}), "src/ tests/"),
        (json!({"kind": "folders", "ignored": true}), "built/ src/ src/legacy/ src/tests/ tests/"),
        (json!({"kind": "all", "include": ["legacy"]}), "src/legacy/ src/legacy/c.py"),
    ] {
        let names: Vec<&str> = found.split_whitespace().collect();
        assert_eq!(call(&project, "list_files", args.clone()), json!(names), "{args}");
    }
}

#[test]
fn a_search_finds_what_was_meant() {
    let project = Project::new();
    project.write("d/a", "[TODO] one\nOld\nconcat cat\nconcat\nMu\u{308}ller\n").write("d/b", b"\n\n\n\n\nM\xfcller\n");
    project.write("d/c", utf16("\n\n\n\n\n\nMüller")).write("d/e", "a\rb\rreturns\r");
    for (args, lines) in [
        (json!({"pattern": "[TODO]", "syntax": "text"}), json!([1])),
        (json!({"pattern": "^con.at$", "syntax": "regex"}), json!([4])),
        (json!({"pattern": "CAT", "whole_word": true, "ignore_case": true}), json!([3])),
        (json!({"pattern": "Müller"}), json!([5, 6, 7])),
        (json!({"pattern": "Müller", "exclude": ["b"], "include": ["a", "b"]}), json!([5])),
        (json!({"pattern": "returns"}), json!([3])),
    ] {
        let found = call(&project, "search_files", with(json!({"path": "d"}), args.clone()));
        assert_eq!(found.as_array().unwrap().iter().map(|hit| hit["line"].clone()).collect::<Value>(), lines, "{args}");
    }
    fails(&project, "search_files", json!({"pattern": "f(", "syntax": "regex"}), "not a regular expression: unclosed");
}

#[test]
fn files_and_folders_are_described() {
    let project = Project::new();
    project.write("d/a", "one two\nthree").write("d/e/b", "\0\0").shell("TZ=UTC touch -t 202001020304 d/a");
    let found = call(&project, "file_info", json!({"paths": ["d/a", "d/e/b", "d/"]}));
    let expected =
        json!({"path": "d/a", "kind": "file", "bytes": 13, "modified": "2020-01-02T03:04:00Z", "lines": 2, "words": 3});
    assert_eq!(found[0], expected);
    assert_eq!(found[1]["lines"], Value::Null);
    assert_eq!(json!([found[2]["kind"], found[2]["bytes"], found[2]["lines"]]), json!(["folder", 15, 2]));
    fails(&project, "file_info", json!({"paths": ["absent"]}), "no such file");
}

#[test]
fn the_destination_is_a_folder_or_a_new_name() {
    for (tool, args, after) in [
        ("move_files", json!({"paths": ["a"], "to": "new/c"}), "b d d/x new new/c"),
        ("move_files", json!({"paths": ["a"], "to": "new/"}), "b d d/x new new/a"),
        ("move_files", json!({"paths": ["a", "d/x"], "to": "d"}), "b d d/a d/x"),
        ("move_files", json!({"paths": ["a", "d/", "d/x"], "to": "new"}), "b new new/a new/d new/d/x"),
        ("move_files", json!({"paths": ["a"], "to": "b", "overwrite": true}), "b d d/x"),
        ("move_files", json!({"paths": [], "to": "new/"}), "a b d d/x"),
        ("copy_files", json!({"paths": ["d"], "to": "e"}), "a b d d/x e e/x"),
        ("delete_files", json!({"paths": ["d/x", "d", "a", "./a"]}), "b"),
        ("make_folder", json!({"path": "d/e/f"}), "a b d d/e d/e/f d/x"),
        ("make_folder", json!({"path": "d"}), "a b d d/x"),
    ] {
        let project = Project::new();
        project.write("a", "1").write("b", "2").write("d/x", "3");
        project.steps(json!([{"id": "a", "tool": tool, "args": args}])).run_plan().exits(0);
        assert_eq!(tree(&project), after, "{tool} {args}");
    }
}

#[test]
fn a_copy_keeps_bytes_modes_and_links() {
    let project = Project::new();
    project.script("d/run", b"\xff\0\r\n").write("old", "x");
    symlink(project.home(), project.path("d/door")).unwrap();
    assert_eq!(call(&project, "copy_files", json!({"paths": ["d"], "to": "e"})), json!([{"from": "d", "to": "e"}]));
    call(&project, "copy_files", json!({"paths": ["e/run"], "to": "old", "overwrite": true}));
    assert_eq!(std::fs::read(project.path("old")).unwrap(), b"\xff\0\r\n");
    assert_eq!(mode(&project, "old"), mode(&project, "d/run"));
    assert_eq!(project.path("e/door").read_link().unwrap(), project.home());
}

#[test]
fn one_fault_leaves_everything_as_it_was() {
    let project = Project::new();
    project.write("a", "1").write("b", "2").write("d/b", "3").write("e/d/x", "").shell("mkdir p; mkfifo p/pipe");
    let before = tree(&project);
    for (tool, args, cause) in [
        ("move_files", json!({"paths": ["a", "b"], "to": "d"}), "`d/b` exists already"),
        ("move_files", json!({"paths": ["b", "d/b"], "to": "new"}), "would both become `new/b`"),
        ("move_files", json!({"paths": ["d"], "to": "d/inner"}), "into itself"),
        ("move_files", json!({"paths": ["d"], "to": "e", "overwrite": true}), "never replaced"),
        ("move_files", json!({"paths": ["a", "d"], "to": "b"}), "`b` is a file"),
        ("copy_files", json!({"paths": ["a", "p"], "to": "new/deep"}), "not a regular file"),
        ("copy_files", json!({"paths": ["b", "p"], "to": "d", "overwrite": true}), "not a regular file"),
        ("delete_files", json!({"paths": ["a", "absent"]}), "no such file"),
        ("make_folder", json!({"path": "a"}), "`a` is a file"),
    ] {
        fails(&project, tool, args, cause);
        assert_eq!((tree(&project), project.read("d/b")), (before.clone(), "3".to_owned()));
    }
}

#[test]
fn the_tools_keep_to_the_project_and_out_of_git() {
    let project = Project::new();
    project.write("a", "x\n").write(".git/config", "x\n").write("inner/.git/HEAD", "x\n");
    std::fs::write(project.home().join("private"), "x\n").unwrap();
    symlink(project.home(), project.path("door")).unwrap();
    symlink(".git", project.path("side")).unwrap();
    let before = tree(&project);
    for path in ["../home/private", "door/private", ".git/config", "side/config", ".planwright/id"] {
        for (tool, args) in [
            ("file_info", json!({"paths": [path]})),
            ("copy_files", json!({"paths": [path], "to": "b"})),
            ("move_files", json!({"paths": ["a"], "to": path, "overwrite": true})),
            ("delete_files", json!({"paths": [path]})),
            ("make_folder", json!({"path": path})),
            ("insert_text", json!({"path": path, "content": "y", "at": "end"})),
            ("edit_lines", json!({"path": path, "start_line": 1})),
            ("replace_in_files", json!({"path": path, "old": "x", "new": "y"})),
        ] {
            fails(&project, tool, args, "where the built-in tools do not go");
        }
    }
    fails(&project, "copy_files", json!({"paths": ["door"], "to": "b"}), "outside the project");
    fails(&project, "delete_files", json!({"paths": ["inner"]}), "holds `inner/.git`");
    for root in [".", "inner/..", "../project"] {
        fails(&project, "delete_files", json!({"paths": [root]}), "the project itself");
    }
    assert_eq!(tree(&project), before);
    assert_eq!(call(&project, "delete_files", json!({"paths": ["door/"]})), json!({"deleted": ["door"]}));
    assert_eq!(std::fs::read_to_string(project.home().join("private")).unwrap(), "x\n");
}

#[test]
fn lines_are_inserted_removed_and_replaced() {
    let (project, insert, edit) = (Project::new(), "insert_text", "edit_lines");
    project.script("f", "");
    let executable = mode(&project, "f");
    for (old, tool, args, new) in [
        ("\u{feff}a\r\nb", insert, json!({"at": "start", "content": "x\ny\n"}), "\u{feff}x\r\ny\r\na\r\nb"),
        ("#!/bin/sh\na\n", insert, json!({"at": "start", "content": "x"}), "#!/bin/sh\nx\na\n"),
        ("#![no_std]\n", insert, json!({"at": "start", "content": "x"}), "x\n#![no_std]\n"),
        ("a", insert, json!({"at": "end", "content": "x"}), "a\nx\n"),
        ("a\nb\n", insert, json!({"line": 2, "content": ""}), "a\n\nb\n"),
        ("a\nb.\n", insert, json!({"before": ".", "content": "x"}), "a\nx\nb.\n"),
        ("a\rb", insert, json!({"after": "b", "content": "x"}), "a\rb\rx\r"),
        ("\u{feff}a\nb\n", edit, json!({"containing": "a"}), "\u{feff}b\n"),
        ("a\r\n\r\nb\r\n \r\n", edit, json!({"matching": r"^\s*$", "all": true}), "a\r\nb\r\n"),
        ("a\r\nab", edit, json!({"containing": "a", "all": true, "replacement": "$0"}), "$0\r\n$0"),
        ("a\nb\nc\n", edit, json!({"start_line": -2, "end_line": -1}), "a\n"),
        ("a\nb\nc\n", edit, json!({"start_line": 1, "end_line": 2, "replacement": "x"}), "x\nc\n"),
    ] {
        call(project.write("f", old), tool, with(json!({"path": "f"}), args.clone()));
        assert_eq!(project.read("f"), new, "{args}");
    }
    assert_eq!(mode(&project, "f"), executable);
    call(&project, insert, json!({"path": "new/g", "at": "end", "content": "x"}));
    assert_eq!(project.read("new/g"), "x\n");
    call(project.write("wide", utf16("é\r\n")), insert, json!({"path": "wide", "line": 1, "content": "ü"}));
    assert_eq!(std::fs::read(project.path("wide")).unwrap(), utf16("ü\r\né\r\n"));

    project.write("f", "a1\na2\n");
    for (tool, args, cause) in [
        (insert, json!({"after": "a", "content": "x"}), "2 lines of `f` have `a`: line 1 `a1`, line 2 `a2`"),
        (insert, json!({"line": 4, "content": "x"}), "no line 4"),
        (insert, json!({"path": "absent", "at": "start", "content": "x"}), "no such file"),
        (edit, json!({"containing": "a"}), "set `all`"),
        (edit, json!({"containing": "z", "all": true}), "no line of `f` has `z`"),
        (edit, json!({"start_line": 0}), "no line 0"),
        (edit, json!({"start_line": -3}), "no line -3"),
        (edit, json!({"start_line": 2, "end_line": 1}), "comes before"),
    ] {
        fails(&project, tool, with(json!({"path": "f"}), args), cause);
    }
    assert_eq!(project.read("f"), "a1\na2\n");
}

#[test]
fn text_is_replaced_across_files_or_not_at_all() {
    let project = Project::new();
    project.write("d/a", "\u{feff}Cat concat\r\ncat\r\n").write("d/tests/b", "cat").write("d/bin", "cat\0");
    project.write("d/old", b"cat \xc3\xa9 \xe9");
    symlink("tests/b", project.path("d/link")).unwrap();
    let args = json!({"path": "d", "old": "cat", "new": "$1\nx", "whole_word": true, "ignore_case": true});
    fails(&project, "replace_in_files", args.clone(), "`d/old` is not text in a known encoding");
    let args = with(args, json!({"exclude": ["tests", "old"]}));
    assert_eq!(call(&project, "replace_in_files", args.clone()), json!([{"path": "d/a", "replacements": 2}]));
    assert_eq!([project.read("d/a"), project.read("d/tests/b")], ["\u{feff}$1\r\nx concat\r\n$1\r\nx\r\n", "cat"]);
    fails(&project, "replace_in_files", args, "`cat` is nowhere in the chosen files of `d`");
}

#[test]
fn a_preview_shows_the_edits_as_a_diff() {
    let project = Project::new();
    project.write("d/a", "one\n").steps(json!([
        {"id": "a", "tool": "insert_text", "args": {"path": "d/a", "at": "end", "content": "two"}},
        {"id": "b", "tool": "replace_in_files", "needs": ["a"], "args": {"path": "d", "old": "two", "new": "three"}}]));
    project.run("run --plan plan.json --preview").exits(3).says("+two").says("-two").says("+three");
    assert_eq!(project.read("d/a"), "one\n");
}

#[test]
fn a_write_asks_again_if_its_path_comes_from_another_step() {
    let project = Project::new();
    project.write("a", "1").steps(json!([
        {"id": "names", "tool": "pick", "args": {"value": ["a"]}},
        {"id": "content", "tool": "write_file", "args": {"path": "b", "content": {"$from": "names"}}},
        {"id": "each", "tool": "write_file", "for_each": {"$from": "names"}, "args": {"path": {"$item": ""}, "content": ""}},
        {"id": "whole", "tool": "copy_files", "args": {"paths": {"$from": "names"}, "to": "c/"}}]));
    project.run(&project.plan_line("")).exits(3);
    project
        .on_run("approve RUN --json")
        .exits(3)
        .statuses("succeeded succeeded waiting waiting")
        .says("paths come from");
    assert_eq!(project.read("a"), "1");
    project.run_plan().exits(0);
}

#[test]
fn a_write_is_not_lost_to_an_append_beside_it() {
    let project = Project::new();
    project.write("log", "old\n".repeat(1 << 20)).steps(json!([
        {"id": "a", "tool": "append_file", "args": {"path": "log", "content": "more"}},
        {"id": "b", "tool": "write_file", "args": {"path": "log", "content": "new\n"}}]));
    project.run_plan().exits(0);
    assert!(["new\n", "new\nmore\n"].contains(&project.read("log").as_str()));
}
