//! One list of scenarios, which both drivers must play alike.

use serde_json::{Value, json};

use super::{Server, TOOLS, id, machine_like, record, worker};
use crate::support::{Project, records};

/// A name, settings, steps, and commands, each with the steps' statuses after it. The first gives flags of `run`.
type Scenario = (&'static str, &'static str, Value, &'static [(&'static str, &'static str)]);

fn scenarios() -> Vec<Scenario> {
    let call =
        |id: &str, tool: &str, text: Value| json!({"id": id, "tool": format!("m__{tool}"), "args": {"text": text}});
    let from = |id: &str| json!({"$from": id});
    let blind = json!([call("a", "peek", json!("target")), call("b", "wipe", from("a"))]);
    let slow = json!([{"id": "a", "tool": "m__send", "args": {"seconds": 60}, "timeout": "3s", "retries": 3}, call("b", "peek", from("a"))]);
    // Each call's output is how many calls have been made, so one that is repeated shows.
    let counting = json!([
    {"id": "list", "tool": "pick", "args": {"value": ["x", "bad", "y"]}},
    {"id": "each", "tool": "shell_command", "for_each": from("list"),
     "args": {"argv": ["sh", "-c", "test $0 != bad && echo $0 >> made && grep -c $0 made", {"$item": ""}]}},
    call("last", "send", from("each"))
    ]);

    let on_arguments = "[policy]\ndeny = [{ tool = 'm__plain', args = { text = 'never' } }]";
    const CORRECTED: &[(&str, &str)] = &[
        ("--yes", "succeeded failed skipped"),
        ("retry RUN --yes", "succeeded failed skipped"),
        (r#"retry RUN --set 'list.value=["y", "x", "z"]'"#, "succeeded failed skipped"),
        ("reject REQUEST", "succeeded failed skipped"),
        (r#"retry RUN --yes --set 'list.value=["y", "x", "z"]'"#, "succeeded succeeded succeeded"),
        ("retry RUN --yes --from last", "succeeded succeeded succeeded"),
    ];
    const SHORTENED: &[(&str, &str)] = &[
        ("--yes", "succeeded failed skipped"),
        (r#"retry RUN --yes --set 'list.value=["y", "z"]'"#, "succeeded waiting pending"),
        ("approve REQUEST --yes", "succeeded succeeded succeeded"),
    ];
    vec![
        ("retry", "", counting.clone(), CORRECTED),
        ("retry-by-a-worker", on_arguments, counting.clone(), CORRECTED),
        ("retry-that-may-repeat", "", counting.clone(), SHORTENED),
        ("retry-that-may-repeat-by-a-worker", on_arguments, counting, SHORTENED),
        ("preview", "", blind.clone(), &[("--preview", "succeeded pending"), ("approve RUN", "succeeded succeeded")]),
        (
            "diamond",
            "",
            json!([
                call("a", "peek", json!("3.10")),
                call("b", "send", from("a")),
                call("c", "peek", from("a")),
                call("d", "send", json!({"$text": [from("b"), "+", from("c")]}))
            ]),
            &[("--yes", "succeeded succeeded succeeded succeeded")],
        ),
        (
            "each",
            "",
            json!([{"id": "a", "tool": "m__peek", "for_each": ["x", "y", "z"], "args": {"text": {"$item": ""}}}, call("b", "send", from("a")), {"id": "c", "tool": "m__send", "when": false, "args": {}}]),
            &[("--yes --jobs 2", "succeeded succeeded skipped")],
        ),
        (
            "retries",
            "",
            json!([{"id": "a", "tool": "m__fail", "retries": 2, "args": {}}, call("b", "send", from("a")), {"id": "c", "tool": "m__peek", "after": ["a"], "args": {}}]),
            &[("--yes", "failed skipped succeeded")],
        ),
        (
            "optional",
            "",
            json!([{"id": "a", "tool": "m__fail", "optional": true, "args": {}}, {"id": "b", "tool": "planwright.fail", "optional": true, "args": {"reason": "no"}}]),
            &[("--yes", "failed failed")],
        ),
        (
            "consent",
            "",
            blind.clone(),
            &[
                ("", "pending pending"),
                ("approve RUN --no-run", "pending pending"),
                ("resume RUN", "succeeded waiting"),
                ("approve REQUEST", "succeeded succeeded"),
            ],
        ),
        (
            "refusal",
            "",
            blind.clone(),
            &[("", "pending pending"), ("approve RUN", "succeeded waiting"), ("reject RUN", "succeeded failed")],
        ),
        (
            "rows",
            "",
            records::two_writes(),
            &[
                ("", "pending pending pending pending pending"),
                ("approve RUN", "succeeded succeeded waiting waiting pending"),
                ("approve REQUEST --leave-out 2,4", "succeeded succeeded succeeded skipped succeeded"),
            ],
        ),
        (
            "rows-by-a-worker",
            on_arguments,
            records::two_writes(),
            &[
                ("", "pending pending pending pending pending"),
                ("approve RUN", "succeeded succeeded waiting waiting pending"),
                ("approve REQUEST --leave-out 1", "succeeded succeeded succeeded succeeded succeeded"),
            ],
        ),
        (
            "rows-refused",
            "",
            records::two_writes(),
            &[
                ("", "pending pending pending pending pending"),
                ("approve RUN", "succeeded succeeded waiting waiting pending"),
                ("reject REQUEST", "succeeded succeeded failed failed skipped"),
            ],
        ),
        ("unattended", "", blind.clone(), &[("", "pending pending"), ("approve RUN --yes", "succeeded succeeded")]),
        ("rejected", "", blind.clone(), &[("", "pending pending"), ("reject RUN", "skipped skipped")]),
        (
            "cancelled",
            "",
            blind.clone(),
            &[("", "pending pending"), ("approve RUN", "succeeded waiting"), ("cancel RUN", "succeeded skipped")],
        ),
        (
            "denied",
            "[policy]\ndeny = [{ tool = 'm__wipe', args = { text = 'tar*' } }]",
            blind,
            &[("--yes", "succeeded failed")],
        ),
        (
            "question",
            "",
            json!([call("a", "send", json!({"$ask": "What?"})), call("b", "peek", from("a"))]),
            &[("--yes", "waiting pending"), ("answer RUN a 007", "succeeded succeeded")],
        ),
        (
            "doubt",
            "",
            slow,
            &[("--yes", "in_doubt pending"), ("answer RUN a done --output '\"sent\"'", "succeeded succeeded")],
        ),
        (
            "files",
            "",
            json!([{"id": "a", "tool": "append_file", "args": {"path": "notes", "content": "one"}}, {"id": "b", "tool": "read_file", "needs": ["a"], "args": {"path": "notes"}}]),
            &[("--yes", "succeeded succeeded")],
        ),
    ]
}

/// All that the user is told, but for ids and times, and all that the tools were asked.
fn play(project: &Project, (name, _, steps, commands): &Scenario) -> (String, Vec<Value>) {
    let (mut told, mut run, mut request) = (Vec::new(), String::new(), String::new());
    for (command, statuses) in *commands {
        let line = if run.is_empty() {
            project.steps(steps.clone()).plan_line(command)
        } else {
            format!("{command} --json {TOOLS}")
        };
        let ran = project.run(&line.replace("RUN", &run).replace("REQUEST", &request));
        assert_eq!(ran.column("steps", "status"), *statuses, "{name}: {command}: {}", ran.stdout);
        let mut report = ran.json();
        (run, request) = (id(&ran), report["approvals"][0]["id"].as_str().unwrap_or_default().to_owned());
        blank(&mut report);
        told.push(json!([
            ran.code,
            report["status"],
            report["steps"],
            report["approvals"][0]["reason"],
            report["approvals"][0]["calls"],
            report["approvals"][0]["rows"],
            report["approvals"][0]["retry"],
            report["approvals"][0]["preview"],
            report["earlier_calls"],
            report["approvals"].as_array().map(Vec::len)
        ]));
    }
    let mut calls = project.calls("m");
    calls.sort();
    told.push(json!(calls));
    (run, told)
}

fn blank(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(blank),
        Value::Object(fields) => {
            fields.retain(|name, _| !["started_at", "duration_ms", "earlier_errors"].contains(&name.as_str()));
            fields.values_mut().for_each(blank);
        }
        _ => {}
    }
}

#[test]
fn both_drivers_play_every_scenario_alike() {
    let server = Server::start();
    for scenario in scenarios() {
        let (local, client) = (Project::new(), server.client(scenario.1));
        let machine = machine_like(&client);
        let _worker = worker(&machine);
        let (run, on_temporal) = play(&client, &scenario);
        assert_eq!(
            on_temporal,
            play(local.fakes(json!({"m": {}})).settings(scenario.1), &scenario).1,
            "{}",
            scenario.0
        );
        record(&server, &run, scenario.0);
    }
}
