use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Project, Running, eventually, fake_server, is_alive, python};
use crate::undoing::{picture, upheaval};

/// Each `mark` leaves a line and cannot be repeated. Each `append` can be looked up after a crash.
fn side_effects() -> Value {
    let mark = |id: &str, needs: &[&str]| json!({"id": id, "tool": "shell_command", "args": {"exec": format!("echo {id} >> marks; echo {id}")}, "needs": needs});
    json!([
        mark("a", &[]),
        {"id": "append", "tool": "append_file", "args": {"path": "appended", "content": {"$from": "a"}}},
        {"id": "each", "tool": "shell_command", "needs": ["a"], "for_each": ["x", "y"], "args": {"argv": ["tee", "-a", "marks"], "stdin": {"$text": [{"$item": ""}, "\n"]}}},
        {"id": "save", "tool": "write_file", "args": {"path": "saved", "content": "whole"}, "needs": ["each"]},
        mark("z", &["append", "save"])
    ])
}

#[test]
fn a_crash_at_any_commit_loses_no_step_and_repeats_no_unsafe_call() {
    let mut doubts = 0;
    for point in 1.. {
        let project = Project::new();
        let mut command = project.steps(side_effects()).command(&project.plan_line("--yes"));
        if Running(Some(command.env("PLANWRIGHT_CRASH_POINT", point.to_string()).spawn().unwrap())).wait().code
            == Some(0)
        {
            assert!(point > 16 && doubts > 3, "only {point} points and {doubts} doubts were tried");
            return;
        }
        if project.last_run().is_none() {
            assert!(!project.has("marks"));
            continue;
        }
        let before = project.on_run("show RUN --json").exits(0).json();
        if before["status"] == "awaiting_approval" {
            assert!(!project.has("marks"), "something ran unapproved at point {point}");
            project.on_run("approve RUN --no-run").exits(0);
        }
        let mut report = project.on_run("resume RUN --json").exits_as_reported().json();
        while report["status"] == "waiting" {
            // As a person would: look at what really happened, and say so.
            let step = report["steps"].as_array().unwrap().iter().find(|step| step["status"] == "in_doubt").unwrap();
            let element = step["elements"]
                .as_array()
                .map(|all| all.iter().position(|element| element["status"] == "in_doubt").unwrap());
            let id = step["id"].as_str().unwrap();
            assert!(
                id != "append" || !project.has("appended"),
                "an edit that was made can be looked up, at point {point}"
            );
            let (name, mark) = element.map_or((id.to_owned(), id), |at| (format!("each[{at}]"), ["x", "y"][at]));
            let verdict = if project.read("marks").lines().any(|line| line == mark) {
                format!("done --output '\"{mark}\"'")
            } else {
                "retry".to_owned()
            };
            report = project.on_run(&format!("answer RUN '{name}' {verdict} --json")).exits_as_reported().json();
            doubts += 1;
        }
        assert_eq!(report["status"], "succeeded", "at point {point}: {report}");
        let mut marks: Vec<String> = project.read("marks").lines().map(str::to_owned).collect();
        marks.sort();
        assert_eq!(
            [marks.join(" "), project.read("appended"), project.read("saved")],
            ["a x y z", "a\n", "whole"],
            "at point {point}"
        );
        for (earlier, later) in before["steps"].as_array().unwrap().iter().zip(report["steps"].as_array().unwrap()) {
            assert!(earlier["status"] != "succeeded" || earlier == later, "at point {point}, {earlier} became {later}");
        }
    }
}

fn stalled(tool: &str) -> (Project, Running) {
    let project = Project::new();
    project.fakes(json!({"m": {}})).steps(json!([
        {"id": "a", "tool": format!("m__{tool}"), "args": {"text": "once", "until": "go"}},
        {"id": "b", "tool": "pick", "args": {"value": {"$from": "a"}}}
    ]));
    let running = project.start(&project.plan_line("--yes"));
    eventually("the call began", || project.calls("m").len() == 1);
    (project, running)
}

#[test]
fn two_resumes_after_a_kill_leave_one_send_and_a_step_in_doubt() {
    let (project, running) = stalled("send");
    running.kill();
    assert_eq!(project.run("runs --json").exits(0).json()["runs"][0]["interrupted"], true);
    let line = format!("resume {} --json", project.last_run().unwrap());
    for resumed in [project.start(&line), project.start(&line)] {
        resumed.wait().exits(3).statuses("in_doubt pending");
    }
    project.on_run("answer RUN a maybe").exits(2).says("`retry`, `done` or `failed`");
    assert_eq!(
        project.on_run("answer RUN a done --output '{\"id\": 7}' --json").exits(0).step("b")["output"],
        json!({"id": 7})
    );
    assert_eq!(project.calls("m"), ["send once"]);
}

#[test]
fn a_step_in_doubt_can_be_failed_without_resuming_first() {
    let (project, running) = stalled("plain");
    running.kill();
    project.on_run("answer RUN a failed --json").exits(1).statuses("failed skipped");
}

#[test]
fn a_read_is_repeated_after_a_kill_or_ctrl_c_by_one_runner() {
    for signal in [Signal::KILL, Signal::INT, Signal::TERM] {
        let (project, running) = stalled("peek");
        running.signal(signal);
        assert_eq!(running.wait().code, (signal != Signal::KILL).then_some(130));
        let line = format!("resume {} --json", project.last_run().unwrap());
        let both = [project.start(&line), project.start(&line)];
        project.write("go", "");
        both.into_iter().for_each(|resumed| drop(resumed.wait().exits(0)));
        assert_eq!(project.calls("m").iter().filter(|call| *call == "peek once").count(), 2);
    }
}

#[test]
fn ctrl_c_leaves_an_unfinished_send_in_doubt() {
    let (project, running) = stalled("send");
    running.signal(Signal::INT);
    running.wait().exits(130).statuses("in_doubt pending");
    project.write("go", "").on_run("answer RUN a retry").exits(0);
}

#[test]
fn no_descendant_outlives_us_however_we_end() {
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let project = Project::new();
        let wrapped =
            format!("'{}' '{}' '{}'; true", python(), fake_server().display(), json!({"pids": "pids", "log": "m.log"}));
        project.write("mcp.json", json!({"mcpServers": {"m": {"command": "sh", "args": ["-c", wrapped]}}}).to_string()).steps(json!([
            {"id": "a", "tool": "m__peek", "args": {"until": "go"}},
            {"id": "b", "tool": "shell_command", "args": {"exec": "(trap '' TERM; sleep 300) & echo $! > shell-pid; until test -e go; do sleep 0.05; done"}}
        ]));
        let running = project.start(&project.plan_line("--yes"));
        eventually("both calls began", || project.calls("m") == ["peek"] && project.read("shell-pid").ends_with('\n'));
        let pids = format!("{} {}", project.read("pids"), project.read("shell-pid"));
        assert_eq!(pids.split_whitespace().filter(|pid| is_alive(pid)).count(), 3);
        match signal {
            Some(signal) => running.signal(signal),
            None => _ = project.write("go", ""),
        }
        running.wait();
        eventually("all descendants ended", || !pids.split_whitespace().any(is_alive));
    }
}

#[test]
fn many_first_runs_at_once_share_one_store() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "append_file", "args": {"path": "log", "content": "x"}, "when": false}]));
    let all: Vec<Running> = (0..8).map(|_| project.start(&project.plan_line("--yes"))).collect();
    all.into_iter().for_each(|running| drop(running.wait().exits(0)));
    assert_eq!(project.run("runs --json").exits(0).column("runs", "status"), ["succeeded"; 8].join(" "));
}

pub fn survives(project: &Project, line: &str, point: usize) -> bool {
    let mut command = project.command(line);
    Running(Some(command.env("PLANWRIGHT_CRASH_POINT", point.to_string()).spawn().unwrap())).wait().code.is_some()
}

#[test]
fn a_crash_at_any_commit_of_a_retry_repeats_nothing_that_succeeded() {
    let steps = json!([
        {"id": "read", "tool": "read_file", "args": {"path": "names.json"}},
        {"id": "each", "tool": "append_file", "for_each": {"$from": "read"}, "args": {"path": {"$item": ""}, "content": "x"}},
        {"id": "last", "tool": "append_file", "args": {"path": "last", "content": "x"}, "needs": ["each"]}
    ]);
    let (mut ways, mut point) = (vec!["--set each.path=b", "--reread"], 0);
    while let Some(flags) = ways.last().copied() {
        point += 1;
        let project = Project::new();
        project.write("names.json", r#"["a", "../b"]"#).steps(steps.clone()).run_plan().exits(1);
        let line = format!("retry {} --yes {flags}", project.last_run().unwrap());
        let has_survived = survives(project.write("names.json", r#"["b", "a"]"#), &line, point);
        let next = match project.on_run("show RUN --json").exits(0).json()["status"].as_str().unwrap() {
            "failed" => line,
            "awaiting_approval" => "approve RUN".to_owned(),
            _ => "resume RUN".to_owned(),
        };
        project.on_run(&next).exits(0);
        assert_eq!(["a", "b", "last"].map(|name| project.read(name)), ["x\n"; 3], "{flags} at point {point}");
        if has_survived {
            assert!(point > 15);
            (point, _) = (0, ways.pop());
        }
    }
}

#[test]
fn a_crash_at_any_point_of_an_undo_loses_nothing() {
    for point in 1.. {
        let project = upheaval();
        let before = picture(&project);
        project.run_plan().exits(0);
        let has_survived = survives(&project, &format!("undo {} --yes", project.last_run().unwrap()), point);
        project.on_run("undo RUN --yes").exits(0);
        assert_eq!(picture(&project), before, "at point {point}");
        if has_survived {
            return assert!(point > 20);
        }
    }
}

#[test]
fn a_run_that_was_killed_at_any_point_can_be_undone() {
    for point in 1.. {
        let project = upheaval();
        let before = picture(&project);
        if survives(&project, &project.plan_line("--yes"), point) {
            return assert!(point > 50);
        }
        if project.last_run().is_some() {
            project.on_run("undo RUN --yes").exits(0);
        }
        assert_eq!(picture(&project), before, "at point {point}");
    }
}
