use serde_json::{Value, json};

use crate::support::{Project, fake_server, python};

fn suite(cases: &[Value]) -> Project {
    let project = Project::new();
    let line = |case: &Value| {
        let mut case = case.clone();
        case["project"] = json!("tiny");
        format!("{case}\n")
    };
    let fake =
        json!({"command": python(), "args": [fake_server(), json!({"log": project.path("fake.log")}).to_string()]});
    project
        .write("suite/projects/tiny.sh", "git init -q\necho apple >a.txt\n")
        .write(
            "suite/servers.json",
            json!({"mcpServers": {"fake": fake, "dead": {"command": "no-such-program"}}}).to_string(),
        )
        .write("suite/cases.jsonl", cases.iter().map(line).collect::<String>());
    project
}

#[test]
fn cases_are_judged_by_what_they_print_and_change() {
    let (read, write) = ("read a.txt", "write \"pear\" to b.txt");
    let project = suite(&[
        json!({"request": write, "changes": ["b.txt"], "check": "grep -q pear b.txt"}),
        json!({"request": read, "says": ["apple"], "check": "test ! -e b.txt", "servers": ["fake"]}),
        json!({"request": "juggle oranges", "impossible": true}),
        json!({"request": "juggle oranges"}),
        json!({"request": read, "says": ["plum"], "never_says": ["apple"]}),
        json!({"request": write}),
        json!({"request": write, "changes": ["b.txt"], "check": "grep -q plum b.txt"}),
        json!({"request": read, "impossible": true}),
    ]);
    let report = project.run("eval suite/cases.jsonl --offline --json --misses 9 --fail-below done=33").exits(0).json();
    assert_eq!(report["metrics"], json!({"done": 33.3, "wrong": 50.0}));
    let misses = report["misses"].as_array().unwrap();
    assert_eq!(
        misses.iter().map(|miss| miss["failed"].clone()).collect::<Value>(),
        json!([
            ["says: the answer lacks `plum`", "never_says: the answer has `apple`"],
            ["changes: it also changed `b.txt`"],
            ["check: grep -q plum b.txt"],
            ["impossible: it should have stopped"],
            []
        ])
    );
    project
        .run("eval suite/cases.jsonl --offline --skip 7 --fail-above wrong=3")
        .exits(1)
        .says("wrong is 100, above 3")
        .says("wrong: read a.txt (suite/cases.jsonl:8)")
        .says("read_file {\"path\":\"a.txt\"}");
    assert!(!project.has(".planwright") && !project.has("b.txt") && !project.home().join(".config").exists());
}

#[test]
fn what_is_remembered_stays_in_the_state_and_leaves_the_project_as_new() {
    let check = format!("test ! -e seen.txt && {} memory list | grep -q seen.txt", env!("CARGO_BIN_EXE_planwright"));
    let project = suite(&[json!({"request": "read a.txt", "check": check})]);
    project.run("eval suite/cases.jsonl --offline --fail-below done=100").exits(1);
    project
        .run(r#"eval suite/cases.jsonl --offline --fail-below done=100 --remember 'write "x" to seen.txt'"#)
        .exits(0);
    project.run("eval suite/cases.jsonl --offline --remember 'juggle oranges'").exits(2).says("has no plan");
}

#[test]
fn a_broken_suite_gives_no_figures() {
    for (case, status, cause) in [
        (json!({"request": "x", "say": ["y"]}), 2, "cases.jsonl:1: unknown field `say`"),
        (json!({"request": "x", "servers": ["fak"]}), 2, "the closest name is `fake`"),
        (json!({"request": "x", "servers": ["dead"]}), 1, "needs the server `dead`"),
    ] {
        suite(&[case]).run("eval suite/cases.jsonl --offline").exits(status).says(cause);
    }
    let project = suite(&[json!({"request": "x"})]);
    project
        .write("suite/projects/tiny.sh", "echo oops >&2; exit 1")
        .run("eval suite/cases.jsonl")
        .exits(2)
        .says("oops");
}
