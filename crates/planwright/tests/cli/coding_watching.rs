//! Seeing what agents do and cost, and having one plan.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::coding::{BUILD, feature, on_branch, repository, scripted, task};
use crate::support::{Project, eventually};

#[test]
fn an_agent_is_seen_while_it_works_and_afterwards() {
    let agent = r#"echo draft > notes; printf 'key: %.9s' $SHOP_TOKEN; sleep 0.1; printf '%s\n' ${SHOP_TOKEN#?????????}
        printf '\033[31mwriting the export\033[0m\n' >&2; until [ -e $LOG/go ]; do sleep 0.02; done; echo finished"#;
    let project = Project::new().env("SHOP_TOKEN", "tok-81c7f0a9d2e4b6");
    let project = repository(project, vec![task("Export orders", &[])], agent, "");
    let running = project.start("code run --plan tasks.json --yes --check 'echo all tests pass'");
    let state = || project.on_run("code status RUN --json").json()["tasks"][0].clone();
    eventually("it had spoken", || project.last_run().is_some() && state()["last_line"] == "writing the export");
    assert_eq!((&state()["status"], &state()["attempt"]), (&json!("running"), &json!(1)));
    project
        .on_run("show RUN")
        .exits(0)
        .says("Export orders  running")
        .says("attempt 1): the agent is working: writing the export");
    project.on_run("code diff RUN 'Export orders'").exits(0).says("+draft");
    assert_eq!(project.on_run("code diff RUN").exits(0).stdout, "");

    let mut follower = project.start(&format!("code logs {} t1 --follow", project.last_run().unwrap()));
    let mut lines = BufReader::new(follower.0.as_mut().unwrap().stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line == "key: [secret:SHOP_TOKEN]"));
    project.write("log/go", "");
    assert!(
        lines
            .collect::<Vec<_>>()
            .ends_with(&["finished", "=== the check `echo all tests pass`", "all tests pass"].map(String::from))
    );
    follower.wait().exits(0);
    running
        .wait()
        .exits(0)
        .says("t1      Export orders  succeeded")
        .says("`echo all tests pass` passes on the merged work");
    project.on_run("code logs RUN t1").exits(0).says("=== attempt 1").says("finished");
    assert_eq!(project.on_run("code diff RUN").stdout.trim_end(), on_branch(&project, "git diff main BRANCH"));
    project.on_run("code logs RUN t9").exits(2).says("there is no task `t9`");
    assert!(!project.stored_text().contains("tok-81c7"));
}

#[test]
fn a_long_log_keeps_its_start_and_its_end() {
    let agent = "echo first; yes $(printf %0999d 0) | head -50000; head -c 3000000 /dev/zero | tr '\\0' x; echo; echo last; touch a";
    let project = scripted(vec![task("a", &[])], agent);
    project.run(BUILD).exits(0);
    let log = project.on_run("code logs RUN a").exits(0).stdout;
    assert!(
        log.len() < 36 << 20
            && ["\nfirst\n", "are left out here\n", "x…\nlast\n"].iter().all(|part| log.contains(part))
    );
}

#[test]
fn each_agents_events_become_words_a_reply_a_cost_or_a_failure() {
    let text = |text: &str| json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    let piece = |text: &str| json!({"type": "message", "role": "assistant", "content": text, "delta": true});
    let claude = json!({"type": "result", "result": "It exports.", "total_cost_usd": 0.25, "usage": {"input_tokens": 9, "output_tokens": 1}});
    let codex = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "It exports."}});
    let events = [
        json!([text("Looking."), text("It exports."), claude]),
        json!([{"type": "turn.started"}, codex, {"type": "turn.completed", "usage": {"input_tokens": 4, "output_tokens": 1}}]),
        json!([piece("Looking."), {"type": "tool_use", "tool_name": "write_file", "parameters": {"file_path": "n2"}}, piece("It ex"), piece("ports."),
            {"type": "result", "stats": {"total_tokens": 7}}]),
        json!([{"type": "result", "is_error": true, "result": "The model is down."}]),
        json!([{"type": "turn.failed", "error": {"message": "The model is down."}}]),
    ];
    let project = scripted((0..5).map(|at| task(&format!("n{at}"), &[])).collect(), "touch $T; cat $LOG/$T.events");
    for (at, events) in events.iter().enumerate() {
        project.write(
            &format!("log/n{at}.events"),
            events.as_array().unwrap().iter().map(|one| format!("{one}\n")).collect::<String>(),
        );
    }
    let ran = project.run(BUILD).exits(1).statuses("succeeded succeeded succeeded succeeded failed failed skipped");
    assert!(["t1", "t2", "t3"].iter().all(|id| ran.step(id)["output"]["report"] == "It exports."));
    assert!(
        ["t4", "t5"]
            .iter()
            .all(|id| ran.step(id)["error"].as_str().unwrap().contains("did no work: The model is down."))
    );
    assert_eq!(project.on_run("code status RUN --json").json()["cost"], json!({"usd": 0.25, "tokens": 22}));
    project.on_run("show RUN").exits(0).says("attempt 1, $0.25").says("attempt 1, 7 tokens");
    project.on_run("code logs RUN t3").exits(0).says("Looking.\n> write_file n2\nIt exports.\n");
}

#[test]
fn the_agent_plans_where_no_model_does_and_its_tasks_hear_of_each_other() {
    let agent = r#"if [ -n "$PLANWRIGHT_PLANNING" ]; then touch stray; cat shared.txt $LOG/.prompt $LOG/reply; else touch $T; echo "made $T"; fi"#;
    let project = scripted(Vec::new(), agent);
    let plan = feature([task("a", &[]), task("b", &[]), task("c", &["a"])]);
    project.write("log/reply", format!("Here it is:\n```json\n{plan:#}\n```\nGood luck."));
    project.run("code run 'export the orders' --yes").exits(0).says("Planned by").never_says("fallback");
    assert_eq!(
        (on_branch(&project, "git diff --name-only main BRANCH").as_str(), project.has("stray")),
        ("a\nb\nc", false)
    );
    assert_eq!(project.shell("git worktree list").lines().count(), 1);
    let prompt = project.read("log/c.prompt");
    assert!(
        ["one task of \"Export\"", "> It exports.", "\"a\" changed a, and reported:\n> made a"]
            .iter()
            .all(|part| prompt.contains(part))
    );
    assert!(!prompt.contains("made b") && project.read("log/.prompt").contains("export the orders"));

    project
        .write("log/reply", "I would rather not.")
        .run("code plan export")
        .exits(0)
        .says("fallback:")
        .says("holds no plan");
    project.run("code plan export --no-fallback").exits(1);
    project
        .write("log/reply", feature([task("a", &["z"])]).to_string())
        .run("code plan export")
        .exits(2)
        .says("/tasks/0/dependsOn/0");
    project.run("code plan export --model builtin").exits(0).says("fallback:");
}
