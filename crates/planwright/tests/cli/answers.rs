use serde_json::{Value, json};

use crate::support::Project;

/// What `run` prints after the run's status. `show` must end in the same way.
fn answer(steps: Value) -> String {
    let project = Project::new();
    project.write("a.txt", "TODO one\nsecret middle\n").write("t.csv", "who;sum\nAna;0,1\nLi;0,2\n").steps(steps);
    let ran = project.run("run --plan plan.json --yes");
    let has_failed = ran.stdout.contains(&format!("Run {} failed", project.last_run().unwrap()));
    let printed = ran.exits(has_failed.into()).stdout;
    let (_, answer) = printed.split_once("\nRun r-").unwrap().1.split_once('\n').unwrap();
    assert!(project.on_run("show RUN").exits(0).stdout.ends_with(answer));
    answer.trim().to_owned()
}

fn read(path: &str) -> Value {
    json!({"id": "r", "tool": "read_file", "args": {"path": path}})
}

fn jq(title: &str, filter: &str) -> Value {
    json!({"id": filter, "title": title, "tool": "jq", "args": {"input": {"$from": "r"}, "filter": filter}})
}

#[test]
fn a_run_ends_with_what_was_asked_for() {
    let search =
        |pattern: &str| json!({"id": "r", "tool": "search_files", "args": {"pattern": pattern, "path": "a.txt"}});
    let write = json!({"id": "w", "title": "save them", "tool": "write_file", "when": {"$from": "r"},
        "args": {"path": "out.txt", "content": "x"}});
    for (steps, expected) in [
        (json!([read("t.csv"), jq("", "fromcsv | map(.sum) | total")]), "0.3"),
        (json!([read("t.csv"), jq("", "fromcsv")]), "who  sum\nAna  0,1\nLi   0,2"),
        (
            json!([read("a.txt"), jq("how many", "lines | length"), jq("which", "lines")]),
            "how many: 2\n\nwhich:\n  TODO one\n  secret middle",
        ),
        (json!([search("TODO"), jq("", ".[:1]")]), "a.txt:1:TODO one"),
        (json!([{"id": "s", "tool": "shell_command", "args": {"exec": "echo '[1, 2]'"}}]), "[1, 2]"),
        (json!([search("absent")]), "Nothing matched."),
        (json!([search("absent"), write]), "\"save them\" was not done, because its condition does not hold: from r."),
        (json!([read("a.txt"), jq("", "\"\\u001b[2J\"")]), "\\u001b[2J"),
    ] {
        assert_eq!(answer(steps), expected);
    }
    let failed = answer(json!([read("a.txt"), jq("", "error(\"no\")")]));
    assert!(failed.starts_with("To go on") && !failed.contains("TODO"), "{failed}");
    let changed = answer(json!([search("TODO"), write]));
    assert!(changed.contains("out.txt") && !changed.contains(['\n', '{']), "{changed}");
    assert!(
        answer(json!([read("a.txt"), jq("", "[range(999)]")])).contains("199\n(cut; all of it: planwright show r-")
    );
}

#[test]
fn a_jq_step_is_shown_in_words_with_its_filter_beneath() {
    let project = Project::new();
    let mut step = jq("keep those with Ana", "map(select(.who == \"Ana\"))");
    step["id"] = json!("k");
    let shown = project.steps(json!([read("t.csv"), step])).run("run --plan plan.json").exits(3).stdout;
    let lines: Vec<String> = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[1..4], ["k jq keep those with Ana reads", "map(select(.who == \"Ana\"))", "input: from r"]);
}
