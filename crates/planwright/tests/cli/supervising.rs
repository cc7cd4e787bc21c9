//! No run keeps `serve` from starting, or from driving the others.

use serde_json::{Value, json};

use crate::support::served::PERSON;
use crate::support::{Project, eventually};

fn approved(project: &Project, flags: &str, steps: Value) -> String {
    let run = project.steps(steps).run(&project.plan_line(flags)).exits(3).json()["run"].as_str().unwrap().to_owned();
    project.run(&format!("approve {run} --no-run")).exits(0);
    run
}

fn light() -> Value {
    json!([{"id": "a", "tool": "pick", "args": {"value": 1}}])
}

#[test]
fn a_run_whose_driver_is_blocked_holds_up_no_other() {
    let project = Project::new();
    let blocked = approved(project.write("own.toml", ""), "--config own.toml", light());
    // Its driver reads the settings that the run remembers, and nothing ever comes through this pipe.
    project.shell("rm own.toml; mkfifo own.toml");
    let waiting = approved(&project, "", light());
    let served = project.serve("");
    served.reaches(&waiting, "succeeded");
    served.reaches(&served.start(light()), "succeeded");
    assert_eq!(served.get(&format!("runs/{blocked}"))["status"], "waiting");
}

#[test]
fn steps_that_take_a_large_output_run_and_ask_like_any_other() {
    let project = Project::new();
    let rows: Value = (0..2000).map(|n| json!({"n": n, "name": format!("f{n}"), "pad": "x".repeat(600)})).collect();
    project.write("rows.json", rows.to_string()).write("f1", "");
    let served = project.serve("");
    let run = served.start(json!([
        {"id": "rows", "tool": "read_file", "args": {"path": "rows.json"}},
        {"id": "few", "tool": "filter", "args": {"items": {"$from": "rows"}, "path": "/n", "op": "<", "value": 2}},
        {"id": "each", "tool": "write_file", "for_each": ["a", "b"], "args": {"path": {"$item": ""}, "content": {"$from": "rows", "path": "/7/name"}}},
        {"id": "drop", "tool": "delete_files", "args": {"paths": [{"$from": "rows", "path": "/1/name"}]}}
    ]));
    eventually("only the deletion waits", || {
        project.on_run("show RUN --json").exits(0).column("steps", "status") == "succeeded succeeded succeeded waiting"
    });
    assert!(project.has("f1") && project.read("a") == "f7" && project.read("b") == "f7");
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    served.reaches(&run, "succeeded");
    assert_eq!(project.on_run("show RUN --json").exits(0).step("few")["output"].as_array().unwrap().len(), 2);
    assert!(!project.has("f1"));
}

#[test]
fn a_run_that_took_the_server_down_is_named_and_left_alone() {
    let project = Project::new();
    project.settings("idempotent = ['shell_command']");
    let exec = "test -e mended || { echo x >> tries; kill -9 $PPID; }";
    let deadly = approved(&project, "", json!([{"id": "a", "tool": "shell_command", "args": {"exec": exec}}]));
    assert_eq!(project.run("serve --listen 127.0.0.1:0").code, None);
    for _ in 0..2 {
        let sound = approved(&project, "", light());
        let served = project.serve("");
        served.reaches(&sound, "succeeded");
        assert!(served.get(&format!("runs/{deadly}/brief"))["stalled"].as_str().unwrap().contains("left alone"));
        served.process.signal(rustix::process::Signal::TERM);
        served.process.wait().exits(0).says(&format!("planwright resume {deadly}"));
    }
    assert_eq!(project.read("tries"), "x\n");
    project.write("mended", "").run(&format!("resume {deadly}")).exits(0);
}

#[test]
fn runs_that_cannot_be_read_are_named_and_the_others_go_on() {
    let project = Project::new();
    project.settings("consent_timeout = '1h'");
    let [listing, plan, request, sound] = [(); 4].map(|()| approved(&project, "", light()));
    let damage = "UPDATE runs SET title = x'ff' WHERE key = 1; UPDATE plans SET specs = '{' WHERE run = 2;
        UPDATE consents SET subject = '{}', expires_at = 1, decided_at = NULL WHERE run = 3";
    rusqlite::Connection::open(project.path(".planwright/planwright.db")).unwrap().execute_batch(damage).unwrap();
    let served = project.serve("");
    served.reaches(&sound, "succeeded");
    served.process.signal(rustix::process::Signal::TERM);
    served.process.wait().exits(0).says(&listing).says(&plan).says(&request);
}

#[test]
fn an_idle_server_hears_what_another_process_decides() {
    let project = Project::new();
    let served = project.serve("");
    let run = served.submit(json!([{"id": "a", "tool": "write_file", "args": {"path": "out", "content": "x"}}]));
    project.run(&format!("approve {run} --no-run")).exits(0);
    eventually("the server has driven it", || project.has("out"));
}
