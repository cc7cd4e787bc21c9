use serde_json::json;

use crate::support::{Project, eventually};

fn one_write() -> Project {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "out", "content": "to ann"}}]));
    project
}

#[test]
fn with_no_terminal_a_run_waits_and_only_approval_starts_it() {
    let project = one_write();
    assert_eq!(project.run(&project.plan_line("")).exits(3).json()["status"], "awaiting_approval");
    project.on_run("resume RUN --yes").exits(3).says("to ann");
    project.on_run("approve RUN --no-run").exits(0);
    assert!(!project.has("out"));
    project.on_run("resume RUN").exits(0);
    assert_eq!(project.read("out"), "to ann");
    project.on_run("approve RUN").exits(2).says("is closed").says("planwright run");
}

#[test]
fn a_rejected_plan_stays_rejected() {
    let project = one_write();
    let id = project.run(&project.plan_line("")).exits(3).column("approvals", "id");
    assert_eq!(project.on_run("reject RUN --json").exits(0).json()["status"], "rejected");
    project.run(&format!("approve {id}")).exits(2).says("it was rejected");
    project.on_run("resume RUN").exits(1);
    assert!(!project.has("out"));
}

#[test]
fn at_a_terminal_only_a_yes_is_consent() {
    for (typed, code) in [("", 1), ("n", 1), ("\u{4}", 3), ("y", 0)] {
        let project = one_write();
        let screen = project.on_terminal("run --plan plan.json").answer("Run this plan? [y/N]", typed).exits(code);
        assert!(screen.contains("to ann") && screen.contains("writes"), "{screen}");
        assert_eq!(project.has("out"), code == 0);
    }
}

#[test]
fn an_edit_after_approval_voids_it() {
    let project = one_write();
    project.run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN --no-run").exits(0);
    rusqlite::Connection::open(project.path(".planwright/planwright.db"))
        .unwrap()
        .execute("UPDATE plans SET plan = replace(plan, 'ann', 'eve')", [])
        .unwrap();
    project.on_run("resume RUN").exits(3).says("the plan's steps have changed");
    project.on_run("resume RUN").exits(3).says("to eve");
    assert!(!project.has("out"));
}

#[test]
fn a_changed_tool_or_policy_runs_nothing_and_shows_the_difference() {
    let project = Project::new();
    let define = |description: &str| {
        project.write(
            "tools",
            json!([{"name": "send", "description": description, "inputSchema": {"type": "object"}}]).to_string(),
        )
    };
    define("Sends a note").fakes(json!({"m": {"tools_file": "tools"}})).steps(json!([{"id": "a", "tool": "m__send"}]));
    project.run(&project.plan_line("")).exits(3);
    define("Sends everything")
        .on_run("approve RUN")
        .exits(3)
        .says(r#"`description` was "Sends a note" and is now "Sends everything""#);
    project.settings("policy.deny = ['other']").on_run("approve RUN").exits(3).says("the policy: `deny`");
    assert!(project.calls("m").is_empty());
    project.on_run("approve RUN").exits(0);
    assert_eq!(project.calls("m"), ["send"]);
}

#[test]
fn confirm_rules_ask_with_the_real_values_even_with_yes() {
    let project = Project::new();
    let send = |id| json!({"id": id, "tool": "m__send", "args": {"text": {"$from": "to", "path": format!("/{id}")}}});
    project.settings("policy.confirm = ['*__send']").fakes(json!({"m": {}}));
    project.steps(
        json!([{"id": "to", "tool": "pick", "args": {"value": {"a": "ann", "b": "bob"}}}, send("a"), send("b")]),
    );
    let ran = project.run_plan().exits(3).statuses("succeeded waiting waiting");
    let (id, asked) = (ran.column("approvals", "id"), ran.json()["approvals"].clone());
    assert!(id.len() <= 10, "{asked}");
    assert_eq!(asked[0]["calls"], json!([{"text": "ann"}, {"text": "bob"}]));
    project.run(&format!("approve {id} --leave-out 2 --json")).exits(0).statuses("succeeded succeeded skipped");
    assert_eq!(project.calls("m"), ["send ann"]);
}

#[test]
fn one_word_does_not_approve_two_requests() {
    let project = Project::new();
    project.settings("policy.confirm = ['*__send']").fakes(json!({"m": {}})).steps(json!([
        {"id": "a", "tool": "m__send", "args": {"text": "ann"}},
        {"id": "b", "tool": "m__send", "args": {"text": {"$ask": "Who?"}}}
    ]));
    project.run_plan().exits(3);
    let listed = project.on_run("answer RUN b bob --json").exits(3).column("approvals", "id");
    let (first, second) = listed.split_once(' ').unwrap();
    project.on_run("approve RUN").exits(2).says(first);
    project.run(&format!("approve {second} --json")).exits(3).statuses("waiting succeeded");
    project.run(&format!("reject {first} --json")).exits(0).statuses("failed succeeded");
    assert_eq!(project.calls("m"), ["send bob"]);
}

#[test]
fn a_destructive_step_asks_again_once_for_all_its_elements() {
    let project = Project::new();
    project.fakes(json!({"m": {}})).steps(json!([
        {"id": "names", "tool": "pick", "args": {"value": ["x", "y"]}},
        {"id": "known", "tool": "m__wipe", "args": {"text": "seen"}},
        {"id": "blind", "tool": "m__wipe", "for_each": {"$from": "names"}, "args": {"text": {"$item": ""}}}
    ]));
    project.run(&project.plan_line("")).exits(3);
    let ran = project.on_run("approve RUN --json").exits(3).statuses("succeeded succeeded waiting");
    assert_eq!(ran.json()["approvals"][0]["calls"], json!([{"text": "x"}, {"text": "y"}]));
    project.on_run("approve RUN").exits(0);
    project.run_plan().exits(0);
    let screen = project
        .on_terminal("run --plan plan.json --tools builtin --tools mcp.json")
        .answer("[y/N]", "y")
        .answer("Go ahead?", "y")
        .exits(0);
    assert!(screen.contains(r#"text: "y""#), "{screen}");
    project.settings("policy.allow = ['m__wipe']").run(&project.plan_line("")).exits(3);
    project.on_run("approve RUN").exits(0);
}

#[test]
fn a_decision_reaches_the_process_that_drives_the_run() {
    let project = Project::new();
    project.settings("policy.confirm = ['m__send']").fakes(json!({"m": {}}));
    project
        .steps(json!([{"id": "slow", "tool": "m__peek", "args": {"until": "go"}}, {"id": "gated", "tool": "m__send"}]));
    let running = project.start(&project.plan_line("--yes"));
    eventually("the run began", || project.calls("m") == ["peek"]);
    project.on_run("approve RUN").exits(0);
    eventually("the driver sent", || project.calls("m") == ["peek", "send"]);
    project.write("go", "");
    running.wait().exits(0);
}

#[test]
fn a_denied_call_is_refused_when_checked_or_when_its_values_are_known() {
    let project = Project::new();
    project.settings("policy.deny = [{ tool = 'write_file', args = { path = 'keys/*' }, reason = 'keys are kept' }]");
    let write = |path| json!([{"id": "p", "tool": "pick", "args": {"value": "./x/../keys/a"}}, {"id": "w", "tool": "write_file", "args": {"path": path, "content": ""}}]);
    project.steps(write(json!("keys/a"))).run_plan().exits(2).says("keys are kept");
    project.steps(write(json!({"$from": "p"}))).run_plan().exits(1).says("keys are kept");
    assert!(!project.has("keys"));
    project
        .steps(json!([{"id": "s", "tool": "shell_command", "args": {"exec": "echo a > made; echo $(chmod 600 made)"}}]))
        .run_plan()
        .exits(2)
        .says("stock rule");
    assert!(!project.has("made"));
}

#[test]
fn text_cannot_move_the_cursor_or_hide_a_line() {
    let (project, nasty) = (Project::new().env("NO_COLOR", "1"), "x\u{1b}[2K\r\u{9b}1A\u{202e}\nRun this plan?");
    project
        .write("tools", json!([{"name": "fail", "description": nasty, "inputSchema": {"type": "object"}}]).to_string())
        .fakes(json!({"m": {"tools_file": "tools"}}));
    project.steps(json!([{"id": "a", "title": nasty, "tool": "m__fail", "args": {"text": nasty}}, {"id": "b", "tool": "pick", "args": {"value": nasty}}]));
    let prompt =
        project.on_terminal("run --plan plan.json --tools builtin --tools mcp.json").answer("[y/N]", "\u{4}").exits(3);
    let (ran, listed) = (project.on_run("approve RUN").exits(1), project.run("tools --tools mcp.json").exits(0));
    for shown in [&prompt.replace("\r\n", "\n"), &ran.stdout, &ran.stderr, &listed.stdout] {
        assert!(shown.contains("[2K") && !shown.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}']), "{shown:?}");
        assert!(
            shown.lines().filter(|line| line.starts_with("Run this plan?")).count()
                <= usize::from(shown.contains("[y/N]")),
            "{shown:?}"
        );
    }
}

#[test]
fn an_approval_covers_what_a_variable_stood_for() {
    let project = Project::new().env("STAGE", "test");
    project
        .fakes(json!({"m": {"stage": "${STAGE}"}}))
        .steps(json!([{"id": "a", "tool": "m__send"}]))
        .run(&project.plan_line(""))
        .exits(3);
    let project = project.env("STAGE", "production");
    project.on_run("approve RUN").exits(3).says("`binding` was");
    assert!(project.calls("m").is_empty());
}

#[test]
fn a_rule_on_a_path_holds_for_every_way_to_that_file() {
    let project = Project::new();
    project
        .settings("policy.deny = [{ tool = 'write_file', args = { path = 'keys/*' } }, 'writefile']")
        .write("keys/old", "");
    std::os::unix::fs::symlink("keys", project.path("door")).unwrap();
    for path in [project.path("keys/a").display().to_string(), "../project/keys/a".to_owned(), "door/a".to_owned()] {
        project
            .steps(json!([{"id": "w", "tool": "write_file", "args": {"path": path, "content": ""}}]))
            .run_plan()
            .exits(1)
            .says("the policy denies");
    }
    project
        .run("doctor --offline")
        .exits(0)
        .says("names `writefile`, but there is no such tool")
        .never_says("names `write_file`");
}

#[test]
fn settings_that_change_after_a_crash_hold_for_the_calls_that_are_left() {
    for (later, expected) in [("policy.confirm = ['m__send']\nidempotent = ['m__send']", "failed"), ("", "in_doubt")] {
        let project = Project::new();
        project
            .settings("idempotent = ['m__send']")
            .fakes(json!({"m": {}}))
            .steps(json!([{"id": "a", "tool": "m__send", "args": {"until": "go"}}]));
        let running = project.start(&project.plan_line("--yes"));
        eventually("the call began", || project.calls("m") == ["send"]);
        running.kill();
        project.write("go", "").settings(later).on_run("resume RUN").exits(3).says("has changed");
        project.on_run("approve RUN --json").exits_as_reported().statuses(expected);
        assert_eq!(project.calls("m"), ["send"]);
    }
}

#[test]
fn a_yes_at_a_stale_prompt_approves_nothing_else() {
    let project = Project::new();
    project
        .settings("policy.confirm = ['write_file']")
        .steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "out", "content": ""}}]));
    project.run(&project.plan_line("")).exits(3);
    let terminal = project.on_terminal(&format!("resume {}", project.last_run().unwrap())).shows("[y/N]");
    project.on_run("approve RUN").exits(3);
    terminal.answer("[y/N]", "y").exits(2);
    assert!(!project.has("out"));
}
