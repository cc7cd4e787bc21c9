//! A system clock that is set back or ahead.

#![cfg(target_os = "linux")]

use serde_json::json;

use crate::support::machine::DAY;
use crate::support::{Project, eventually};

fn failing_until_told() -> Project {
    let project = Project::new().on_a_made_up_machine();
    project.steps(json!([{"id": "a", "tool": "shell_command", "retries": 20, "args": {"exec": "test -e go"}}]));
    project
}

fn backs_off(project: &Project) -> bool {
    project.last_run().is_some() && project.on_run("show RUN --json").exits(0).stdout.contains("retrying after")
}

#[test]
fn a_retry_comes_though_the_clock_is_set_back_meanwhile() {
    let project = failing_until_told();
    let _running = project.start(&project.plan_line("--yes"));
    eventually("the call has failed", || backs_off(&project));
    project.shift_clock(-DAY).write("go", "");
    eventually("the retry has come", || project.on_run("show RUN --json").exits(0).json()["status"] == "succeeded");
}

#[test]
fn a_retry_comes_after_a_restart_with_the_clock_set_back() {
    let project = failing_until_told();
    let running = project.start(&project.plan_line("--yes"));
    eventually("it was stopped between two calls", || {
        running.signal(rustix::process::Signal::CONT);
        backs_off(&project) && {
            running.signal(rustix::process::Signal::STOP);
            backs_off(&project)
        }
    });
    running.kill();
    let _resumed = project.shift_clock(-DAY).write("go", "").start(&format!("resume {}", project.last_run().unwrap()));
    eventually("the retry has come", || project.on_run("show RUN --json").exits(0).json()["status"] == "succeeded");
}

#[test]
fn a_run_made_while_the_clock_was_ahead_is_no_last_success_and_keeps_its_place() {
    let project = Project::new().on_a_made_up_machine();
    let plan = json!({"inputs": {"run.last_success": {"type": "string", "default": "never"}},
        "steps": [{"id": "a", "tool": "pick", "args": {"value": {"$input": "run.last_success"}}}]});
    project.write("plan.json", plan.to_string());
    let [first, ahead, third, fourth] =
        [-DAY, 365 * DAY, 0, 0].map(|shift| project.shift_clock(shift).run_plan().exits(0).json());
    let second_of = |time: &serde_json::Value| time.as_str().unwrap()[..19].to_owned();
    assert!(second_of(&ahead["created_at"]) > second_of(&fourth["created_at"]));
    assert_eq!(second_of(&third["steps"][0]["output"]), second_of(&first["created_at"]));
    assert_eq!(second_of(&fourth["steps"][0]["output"]), second_of(&third["created_at"]));
    let newest_first = [fourth, third, ahead, first].map(|run| run["run"].as_str().unwrap().to_owned());
    assert_eq!(project.run("runs --json").exits(0).column("runs", "run"), newest_first.join(" "));
}

#[test]
fn a_request_does_not_stay_open_because_the_clock_was_set_back() {
    let project = Project::new().on_a_made_up_machine();
    project.settings("consent_timeout = '1h'").steps(json!([{"id": "a", "tool": "list_files"}]));
    project.run(&project.plan_line("")).exits(3);
    project.shift_clock(-60).on_run("approve RUN").exits(0);
    project.run(&project.plan_line("")).exits(3);
    project.shift_clock(-DAY).on_run("approve RUN").exits(2).says("expired");
}
