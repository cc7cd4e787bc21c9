//! Plans that people keep: saved, approved once, keyed, previewed, told of and pruned.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::club::{TOOLS, ask, club};
use crate::support::http::{Server, mcp, reply};
use crate::support::{Project, eventually, repository};

fn digest(project: &Project, file: &str) -> String {
    project.run(&format!("check {file} --json")).exits(0).json()["digest"].as_str().unwrap().to_owned()
}

fn appending() -> Project {
    let project = Project::new();
    project.write("add.yaml", "inputs: {line: {type: string}}\nsteps:\n- {id: a, tool: append_file, args: {path: out.txt, content: {$input: line}}}");
    project
}

#[test]
fn a_run_is_saved_with_typed_inputs_and_becomes_a_tool() {
    let project = Project::new();
    project.steps(json!([
        {"id": "a", "tool": "shell_command", "args": {"exec": "echo hi"}},
        {"id": "b", "tool": "write_file", "args": {"path": "x.txt", "content": "one"}, "needs": ["a"]},
        {"id": "c", "tool": "read_file", "args": {"path": "x.txt"}, "needs": ["b"]}]));
    project.run_plan().exits(0);
    assert_eq!(project.on_run("save RUN plans/jot.yaml --json").exits(0).json()["inputs"], json!(["path", "content"]));
    project.on_run("save RUN plans/jot.yaml").exits(2).says("--force");
    project.run("run --plan plans/jot.yaml --input content=007 --input path=y.txt --yes").exits(0);
    assert_eq!(project.read("y.txt"), "007");
    project.run("run --plan plans/jot.yaml --input path= --yes").exits(2).says("the input `path`");

    project.steps(json!([
        {"id": "j", "tool": "jot", "args": {"content": "inner"}},
        {"id": "k", "tool": "write_file", "args": {"path": "z.txt", "content": {"$from": "j"}}}]));
    let waiting = project.run("run --plan plan.json --tools builtin --tools plans --json").exits(3);
    assert_eq!(waiting.column("steps", "id"), "j.a j.b j.c k");
    project.on_run("approve RUN").exits(0);
    assert_eq!(project.read("z.txt"), "inner");

    project
        .write("plans/ping.yaml", "steps: [{id: a, tool: pong}]")
        .write("plans/pong.yaml", "steps: [{id: a, tool: ping}]");
    project.run("check plans/ping.yaml --tools plans").exits(2).says("pong -> ping -> pong");
}

#[test]
fn the_planner_picks_a_saved_plan_and_shows_its_steps() {
    let project = Project::new();
    let plans = repository().join("examples/plans");
    let planned = project
        .run(&format!("plan 'sort the downloads folder' --json --tools builtin --tools {}", plans.display()))
        .exits(0);
    assert!(planned.column("steps", "id").starts_with("s1.files s1.documents"), "{}", planned.stdout);
}

#[test]
fn a_digest_approves_any_inputs_until_something_changes() {
    let project = appending();
    let approved = digest(&project, "add.yaml");
    let run = |line: &str| project.run(&format!("run --plan add.yaml --approved {approved} --input line={line}"));
    run("a").exits(0);
    run("b").exits(0);
    project.settings("policy.confirm = ['append_file']");
    run("c").exits(3).says("the policy");
    project
        .run(&format!("run --plan add.yaml --approved {} --input line=d", digest(&project, "add.yaml")))
        .exits(3)
        .says("needs your consent");
    project.settings("").write("add.yaml", project.read("add.yaml").replace("out.txt", "other.txt"));
    run("e").exits(3).says("was \"out.txt\" and is now \"other.txt\"");
    project.run("run --plan add.yaml --approved abc --input line=f").exits(2);
    assert_eq!((project.read("out.txt").as_str(), project.has("other.txt")), ("a\nb\n", false));
}

#[test]
fn a_digest_notices_a_server_that_has_changed_a_tool() {
    let project = Project::new();
    let is_new = Arc::new(AtomicBool::new(false));
    let flag = is_new.clone();
    let server = Server::start(move |seen, _| mcp(seen, if flag.load(Ordering::Relaxed) { "Shout" } else { "Echo" }));
    project.settings(&format!("tools = ['{}/mcp']", server.url)).steps(json!([{"id": "a", "tool": "remote__echo"}]));
    let line = format!("run --plan plan.json --approved {}", digest(&project, "plan.json"));
    project.run(&line).exits(0);
    is_new.store(true, Ordering::Relaxed);
    project.run(&line).exits(3).says("was \"Echo\" and is now \"Shout\"");
    assert_eq!(server.seen().iter().filter(|seen| seen.body.contains("tools/call")).count(), 1);
}

#[test]
fn one_key_makes_one_run_from_any_number_of_processes() {
    let project = appending();
    let line = "run --plan add.yaml --key monday --yes --json --input line=";
    let starts: Vec<_> = (0..8).map(|_| project.start(&format!("{line}a"))).collect();
    let runs: std::collections::HashSet<String> =
        starts.into_iter().map(|start| start.wait().exits(0).json()["run"].to_string()).collect();
    project.run(&format!("{line}b")).exits(2).says("other inputs");
    project.write("next/copy.yaml", project.read("add.yaml"));
    project.run(&format!("{line}a").replace("add.yaml", "next/copy.yaml")).exits(0);
    project.run("prune --keep 0").exits(0);
    project.run(&format!("{line}a")).exits(2).says("pruned");
    assert_eq!((runs.len(), project.read("out.txt").as_str()), (1, "a\n"));
}

#[test]
fn a_preview_only_reads_and_its_approval_uses_the_values_shown() {
    let project = Project::new();
    project.write("in.txt", "new\n").write("out.txt", "old\n").steps(json!([
        {"id": "r", "tool": "read_file", "args": {"path": "in.txt"}},
        {"id": "w", "tool": "write_file", "args": {"path": "out.txt", "content": {"$from": "r"}}},
        {"id": "s", "tool": "shell_command", "args": {"argv": ["tee", "copy.txt"], "stdin": {"$from": "r"}}, "needs": ["w"]},
        {"id": "t", "tool": "write_file", "args": {"path": "last.txt", "content": {"$from": "s"}}}]));
    project
        .run("run --plan plan.json --preview --yes")
        .exits(3)
        .says("-old")
        .says("+new")
        .says("stdin: \"new\\n\"")
        .says("not known yet");
    project.on_run("resume RUN --yes").exits(3);
    assert_eq!((project.read("out.txt").as_str(), project.has("copy.txt")), ("old\n", false));
    project.write("in.txt", "newer\n").write("out.txt", "edited\n");
    project.on_run("approve RUN").exits(3).says("has changed since the preview");
    project.on_run("show RUN").exits(0).says("-edited");
    project.on_run("approve RUN").exits(0);
    assert_eq!(["out.txt", "last.txt"].map(|file| project.read(file)), ["new\n", "new\n"]);
}

#[test]
fn a_preview_shows_each_change_on_top_of_those_before_it() {
    let project = Project::new();
    project.write("f.txt", "old\n").steps(json!([
        {"id": "a", "tool": "write_file", "args": {"path": "f.txt", "content": "one\n"}},
        {"id": "b", "tool": "multi_edit_file", "args": {"path": "f.txt", "edits": [{"old_string": "one", "new_string": "uno"}]}, "needs": ["a"]}]));
    project.run("run --plan plan.json --preview").exits(3).says("-one").says("+uno").never_says("would fail");
    project.steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "../f.txt", "content": ""}}]));
    project.run("run --plan plan.json --preview").exits(3).says("would fail");
}

#[test]
fn a_person_is_told_when_an_unattended_run_cannot_start() {
    let project = Project::new();
    project.settings("notify = 'cat >> told'").steps(json!([{"id": "a", "tool": "renamed"}]));
    project.run("run --plan plan.json").exits(2);
    project.run_plan().exits(2);
    assert_eq!(told(&project), ["failed failed"]);
}

#[test]
fn the_pack_dialect_keeps_the_steps_after_a_saved_plan() {
    let project = Project::new();
    project.write("plans/nightly.yaml", "request: make the nightly report\nsteps: [{id: a, tool: list_files}, {id: b, tool: read_file, args: {path: x}}]");
    let line =
        "plan --dialect pack --json --tools builtin --tools plans 'make the nightly report, then write \"x\" to y.txt'";
    assert_eq!(project.run(line).exits(0).column("steps", "tool"), "list_files read_file write_file");
}

fn told(project: &Project) -> Vec<String> {
    project
        .read("told")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .map(|news| format!("{} {}", news["event"], news["status"]).replace('"', ""))
        .collect()
}

#[test]
fn a_person_is_told_once_of_each_wait_failure_and_end() {
    let (project, hook) = (appending(), Server::start(|_, _| reply(500, "")));
    project.settings(&format!("[notify]\ncommand = 'cat >> told'\nwebhook = '{}'", hook.url));
    project.run("run --plan add.yaml --input 'line=$(touch hacked)'").exits(3).says("the webhook answered 500");
    project.on_run("resume RUN").exits(3);
    project.on_run("approve RUN").exits(0);
    project.steps(json!([{"id": "a", "tool": "read_file", "args": {"path": "$(touch hacked)"}}])).run_plan().exits(1);
    assert_eq!(told(&project), ["waiting awaiting_approval", "ended succeeded", "failed failed"]);
    assert!(hook.seen()[2].json()["text"].as_str().unwrap().contains("touch hacked") && !project.has("hacked"));
    let served = project.serve("");
    served.submit(json!([{"id": "a", "tool": "list_files"}]));
    eventually("the server told of the wait", || told(&project).len() == 4);
}

#[test]
fn an_expired_request_is_a_refusal() {
    let project = appending();
    project.settings("consent_timeout = '1ms'").run("run --plan add.yaml --input line=a").exits(3);
    project.on_run("approve RUN").exits(2).says("rejected");
    assert!(!project.has("out.txt"));
}

#[test]
fn runs_are_filtered_exported_and_pruned_but_never_unfinished_ones() {
    let project = appending().env("API_TOKEN", "hush-hush-hush-hush").env("USER", "ada");
    project.write("secret.txt", "hush-hush-hush-hush").steps(json!([
        {"id": "r", "tool": "read_file", "args": {"path": "secret.txt"}},
        {"id": "w", "tool": "write_file", "for_each": ["a"], "args": {"path": {"$item": ""}, "content": {"$from": "r"}}}]));
    let first = project.run_plan().exits(0).json()["run"].take();
    let record = project.on_run("export RUN").exits(0).never_says("hush").json();
    assert_eq!(json!([record["decisions"][0]["by"], record["decisions"][0]["account"]]), json!(["--yes", "ada"]));
    assert_eq!(
        json!([record["calls"][1]["args"], record["calls"][1]["output"]["change"]]),
        json!([{"path": "a", "content": "[secret:API_TOKEN]"}, "created"])
    );
    project.run("run --plan add.yaml --input line=needle --yes").exits(0);
    project
        .steps(json!([{"id": "a", "tool": "pick", "args": {"value": {"$from": "r", "run": first}}}]))
        .run("run --plan plan.json")
        .exits(3);
    let listed = |flags: &str| project.run(&format!("runs --json {flags}")).exits(0).column("runs", "plan_name");
    assert_eq!(
        ["--plan add.yaml", "--status awaiting_approval", "--older-than 1d", "--since 1d"].map(listed),
        ["add", "plan", "", "plan add plan"]
    );
    project.run("prune").exits(2);
    project.run("prune --older-than 1ms --dry-run").exits(0).says("Would remove 1 run");
    project.run("prune --older-than 1ms").exits(0).says("Removed 1 run");
    assert_eq!(listed(""), "plan plan");
    assert!(!project.stored_text().contains("needle"));
    project.on_run("approve RUN").exits(0);
}

#[test]
fn the_digest_example_reports_what_is_new_since_its_last_success() {
    let project = Project::new();
    project.shell(&format!("cp {}/examples/plans/commit-digest.yaml .; git init -q", repository().display()));
    project.shell("GIT_COMMITTER_DATE=\"$(($(date +%s) - 600)) +0000\" git commit -q --allow-empty -m 'First thing'");
    let line = format!("run --plan commit-digest.yaml --json --approved {}", digest(&project, "commit-digest.yaml"));
    project.run(&line).exits(0).statuses("succeeded succeeded");
    project.run("prune --keep 0").exits(0);
    project.run(&line).exits(0).statuses("succeeded skipped");
    project.shell("git commit -q --allow-empty -m 'Second thing'");
    project.run(&line).exits(0);
    assert_eq!(
        ["First thing", "Second thing"].map(|commit| project.shell("cat digests/*").matches(commit).count()),
        [1, 1]
    );
}

#[test]
fn the_health_example_reports_only_a_failure() {
    let (project, service) = (Project::new(), Server::start(|_, nth| reply(if nth == 0 { 200 } else { 503 }, "{}")));
    project.shell(&format!("cp {}/examples/health/* .", repository().display()));
    let line = format!("run --plan health.yaml --config planwright.toml --yes --input url={}", service.url);
    project.run(&line).exits(0);
    assert!(!project.has("alerts.jsonl"));
    project.run(&line).exits(1);
    assert!(project.read("alerts.jsonl").contains("503"));
}

#[test]
fn the_downloads_example_moves_what_its_preview_showed() {
    let project = Project::new();
    project.write("-a $x.PDF", "").write("b.png", "").write("c.txt", "");
    let plan = repository().join("examples/plans/sort-downloads.yaml");
    project.run(&format!("run --plan {} --preview", plan.display())).exits(3).says("b.png").says("Documents");
    project.write("late.pdf", "").on_run("approve RUN").exits(0);
    assert_eq!(["Documents/-a $x.PDF", "Pictures/b.png", "c.txt", "late.pdf"].map(|file| project.has(file)), [true; 4]);
}

#[test]
fn a_saved_plan_that_fails_or_is_skipped_stops_what_needs_it_and_keeps_its_rules() {
    let project = Project::new();
    project.write("plans/checks.yaml", "inputs: {full: {type: boolean}, line: {type: string, default: 'true'}}\nsteps: [{id: test, tool: shell_command, when: {$input: full}, args: {argv: [{$input: line}]}}]");
    let run = |outer: serde_json::Value| {
        let mut step = json!({"id": "c", "tool": "checks"});
        step.as_object_mut().unwrap().extend(outer.as_object().unwrap().clone());
        project.steps(json!([step, {"id": "deploy", "tool": "pick", "args": {"value": 1}, "needs": ["c"]}]));
        project.run("run --plan plan.json --tools builtin --tools plans --json --yes")
    };
    run(json!({"args": {"full": true, "line": "false"}})).exits(1).statuses("failed skipped");
    run(json!({"args": {"full": false}})).exits(0).statuses("skipped succeeded");
    run(json!({"args": {"full": true}, "when": false})).exits(0).statuses("skipped skipped");
    project.settings("[policy]\nconfirm = ['checks']\ndeny = [{ tool = 'checks', args = { line = 'rm*' } }]");
    run(json!({"args": {"full": true}})).exits(3).statuses("waiting pending");
    run(json!({"args": {"full": true, "line": {"$text": ["r", "m"]}}})).exits(2).says("not known yet");
}

#[test]
fn saved_plans_that_inherit_along_many_paths_stay_small_and_faults_point_at_the_written_step() {
    let project = Project::new();
    project.write("plans/maybe.yaml", "steps: [{id: p, tool: pick, when: true, args: {value: 1}}]");
    let step = |at: usize| json!({"id": format!("s{at}"), "tool": "maybe", "needs": (at.saturating_sub(2)..at).map(|at| format!("s{at}")).collect::<Vec<_>>()});
    project.steps((0..60).map(step).collect()).run("check plan.json --tools builtin --tools plans").exits(0);
    project.write("plans/two.yaml", "inputs: {c: {type: string}}\nsteps: [{id: p, tool: pick, args: {value: 1}}, {id: q, tool: shell_command, args: {exec: {$input: c}}}]");
    project.steps(json!([{"id": "a", "tool": "two", "args": {"c": "sudo ls"}}, {"id": "b", "tool": "maybe"}]));
    assert_eq!(
        project.run("check plan.json --json --tools builtin --tools plans").exits(2).column("errors", "path"),
        "/steps/0"
    );
}

#[test]
fn a_preview_under_a_known_key_writes_nothing() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "out", "content": "x"}}]));
    project.run(&project.plan_line("--key k")).exits(3);
    project.on_run("approve RUN --no-run").exits(0);
    project.run(&project.plan_line("--key k --preview")).exits(3);
    assert!(!project.has("out"));
}

#[test]
fn saving_keeps_an_empty_list_of_elements_and_a_list_input_takes_one_number() {
    let project = Project::new();
    project.write(
        "plan.json",
        json!({"inputs": {"ids": {"type": "array", "items": {"type": "integer"}}},
        "steps": [{"id": "a", "tool": "pick", "for_each": [], "args": {"value": {"$input": "ids"}}}]})
        .to_string(),
    );
    project.run(&project.plan_line("--yes --input ids=5")).exits(0);
    project.on_run("save RUN kept.yaml").exits(0);
    assert!(project.read("kept.yaml").contains("for_each: []"), "{}", project.read("kept.yaml"));
}

#[test]
fn saving_makes_no_input_of_what_joins_the_steps() {
    let project = Project::new();
    project.write("a.txt", "TODO: one\n").steps(json!([
        {"id": "a", "tool": "search_files", "args": {"pattern": "TODO", "syntax": "text", "ignore_case": true}},
        {"id": "b", "tool": "filter", "args": {"items": {"$from": "a"}, "path": "/line", "op": "==", "value": 1}},
        {"id": "c", "tool": "jq", "args": {"filter": "map(.text)", "input": {"$from": "b"}}},
        {"id": "d", "tool": "join", "args": {"items": {"$from": "c"}, "separator": ", "}},
        {"id": "e", "tool": "write_file", "args": {"path": "out.txt", "content": {"$from": "d"}}}]));
    project.run_plan().exits(0);
    assert_eq!(project.on_run("save RUN kept.yaml --json").exits(0).json()["inputs"], json!(["pattern", "path"]));
}

#[test]
fn a_saved_errand_counts_its_days_from_each_run_and_asks_for_any_other_date() {
    let project = club();
    ask(&project, "--yes", "list tomorrow's sessions").exits(0).says("Steering");
    project.on_run(&format!("save RUN daily.yaml {TOOLS}")).exits(0);
    ask(&project, "--yes", "list the sessions on Thursday").exits(0).says("Steering");
    project.on_run(&format!("save RUN thursday.yaml {TOOLS}")).exits(0);

    let project = project.env("PLANWRIGHT_NOW", "2026-03-18T08:00:00Z");
    let again = |file: &str| project.run(&format!("run {TOOLS} --yes --plan {file}"));
    again("daily.yaml").exits(0).says("Capsize drill").never_says("Steering");
    again("thursday.yaml").exits(2).says("date1");
}
