use serde_json::json;

use crate::support::{Project, eventually};

fn with_fake() -> Project {
    let project = Project::new();
    project.fakes(json!({"m": {}}));
    project
}

#[test]
fn data_keeps_its_type_and_is_never_expanded_again() {
    let project = with_fake();
    project.steps(json!([
        {"id": "a", "tool": "m__peek", "args": {"text": r#"{"n":7,"s":{"$from":"a"}}"#}},
        {"id": "b", "tool": "m__take", "args": {
            "n": {"$from": "a", "path": "/n"}, "s": {"$from": "a", "path": "/s"},
            "t": {"$text": [{"$from": "a", "path": "/n"}, " isn't odd"]}, "e": ""}},
        {"id": "c", "tool": "m__send", "args": {"text": {"$from": "a", "path": "/nope"}}}
    ]));
    let ran = project.run_plan().exits(1).statuses("succeeded succeeded failed").says("has the fields `n`, `s`");
    assert_eq!(ran.step("b")["output"], json!({"n": 7, "s": {"$from": "a"}, "t": "7 isn't odd", "e": ""}));
    assert!(!project.calls("m").iter().any(|call| call.starts_with("send")));
}

#[test]
fn where_a_string_is_wanted_the_tools_own_text_is_given() {
    let project = Project::new();
    project.write("in.json", "{ \"a\":  1.50 }\r\n").steps(json!([
        {"id": "a", "tool": "read_file", "args": {"path": "in.json"}},
        {"id": "copy", "tool": "write_file", "args": {"path": "copy", "content": {"$from": "a"}}},
        {"id": "l", "tool": "pick", "args": {"value": ["x", "y", {"$literal": {"$ask": "no"}}]}},
        {"id": "m", "tool": "pick", "args": {"value": ["x", "y"]}},
        {"id": "mix", "tool": "write_file", "args": {"path": "mix", "content": {"$text": [{"$from": "m"}, "|", {"$from": "l"}]}}}
    ]));
    project.run_plan().exits(0);
    assert_eq!(project.read("copy"), project.read("in.json"));
    assert_eq!(project.read("mix"), "x\ny|[\"x\",\"y\",{\"$ask\":\"no\"}]");
}

#[test]
fn a_failure_spares_other_branches_and_is_named_by_what_it_skips() {
    let project = with_fake();
    project.steps(json!([
        {"id": "bad", "tool": "m__fail", "args": {"text": "no luck"}},
        {"id": "child", "tool": "m__peek", "needs": ["bad"]},
        {"id": "grandchild", "tool": "m__peek", "needs": ["child"]},
        {"id": "tidy", "tool": "m__peek", "after": ["grandchild"], "args": {"text": {"$from": "bad", "default": "fallback"}}},
        {"id": "other", "tool": "m__peek"}
    ]));
    let ran = project.run_plan().exits(1).statuses("failed skipped skipped succeeded succeeded");
    assert_eq!(
        [&ran.step("bad")["error"], &ran.step("grandchild")["reason"], &ran.step("tidy")["output"]],
        ["no luck", "`bad` failed", "fallback"]
    );
}

#[test]
fn conditions_and_optional_steps_fail_no_run() {
    let project = with_fake();
    let when = |id, when| json!({"id": id, "tool": "m__peek", "when": when});
    project.steps(json!([
        {"id": "n", "tool": "shell_command", "args": {"exec": "echo 3"}},
        {"id": "word", "tool": "shell_command", "args": {"exec": "echo ok"}},
        when("big", json!({"$test": [{"$from": "n"}, ">", 5]})),
        when("both", json!([{"$test": [{"$from": "word"}, "==", "ok"]}, {"$test": [{"$from": "word"}, "matches", "^o"]}])),
        when("empty", json!([true, ""])),
        {"id": "unasked", "tool": "m__peek", "when": false, "args": {"text": {"$ask": "What?"}}},
        {"id": "may_fail", "tool": "m__fail", "optional": true}
    ]));
    project.run_plan().exits(0).statuses("succeeded succeeded skipped succeeded skipped skipped failed");
}

#[test]
fn each_step_starts_as_soon_as_its_own_inputs_exist() {
    // `slow` can end only after the whole chain has, which a barrier between levels would never allow.
    let (project, done) = (with_fake(), "chain-done");
    let mut steps = vec![
        json!({"id": "slow", "tool": "m__peek", "args": {"text": "slow", "until": done}}),
        json!({"id": "c0", "tool": "m__peek"}),
    ];
    steps
        .extend((1..5).map(|at| json!({"id": format!("c{at}"), "tool": "m__peek", "needs": [format!("c{}", at - 1)]})));
    steps.push(json!({"id": "last", "tool": "write_file", "args": {"path": done, "content": ""}, "needs": ["c4"]}));
    steps.push(
        json!({"id": "join", "tool": "m__send", "args": {"text": "join"}, "needs": ["slow", "last"], "timeout": 30}),
    );
    steps[0]["timeout"] = json!("30s");
    project.steps(steps.into()).run_plan().exits(0);
    assert_eq!(project.calls("m").iter().filter(|call| *call == "send join").count(), 1);
}

#[test]
fn limits_and_priorities_decide_the_order() {
    let project = Project::new();
    let step = |id: &str, priority| json!({"id": id, "tool": "shell_command", "priority": priority, "args": {"exec": format!("printf {id} >> log; sleep 0.02; printf {id} >> log")}});
    project.steps(json!([{"id": "go", "tool": "list_files"}, step("a", 0), step("b", 5), step("c", 1)]));
    project.run(&project.plan_line("--yes --jobs 1")).exits(0);
    assert_eq!(project.read("log"), "bbccaa");
    project.write("log", "").settings("[sources.builtin]\nmax_calls = 1").run_plan().exits(0);
    assert_eq!(project.read("log"), "bbccaa");
}

#[test]
fn for_each_keeps_the_order_and_a_status_for_each_element() {
    let project = with_fake();
    project.write("a", "first").steps(json!([
        {"id": "all", "tool": "m__peek", "for_each": [{"t": "x", "s": 0.1}, {"t": "y", "s": 0}], "args": {"text": {"$item": "/t"}, "seconds": {"$item": "/s"}}},
        {"id": "none", "tool": "m__send", "for_each": [], "args": {"text": {"$item": ""}}},
        {"id": "some", "tool": "read_file", "for_each": ["a", "missing"], "args": {"path": {"$item": ""}}}
    ]));
    let ran = project.run_plan().exits(1).statuses("succeeded succeeded failed").says("1 of 2 elements failed");
    assert_eq!([ran.step("all")["output"].clone(), ran.step("none")["output"].clone()], [json!(["x", "y"]), json!([])]);
    assert_eq!(
        [&ran.step("some")["elements"][0]["output"], &ran.step("some")["elements"][1]["status"]],
        ["first", "failed"]
    );
}

#[test]
fn a_failed_call_is_retried_as_often_as_allowed() {
    let project = Project::new();
    let flaky = |file: &str, retries| json!({"id": file, "tool": "shell_command", "retries": retries, "args": {"exec": format!("echo . >> {file}; test $(wc -l < {file}) -ge 3")}});
    let ran =
        project.steps(json!([flaky("enough", 2), flaky("few", 1)])).run_plan().exits(1).statuses("succeeded failed");
    assert_eq!([&ran.step("enough")["attempts"], &ran.step("few")["attempts"]], [3, 2]);
}

#[test]
fn a_timeout_reaches_the_tool_and_repeats_only_what_is_safe() {
    let project = with_fake();
    let stall = |tool: &str| json!({"id": tool, "tool": format!("m__{tool}"), "args": {"seconds": 60}, "timeout": 0.5, "retries": 1});
    project
        .steps(json!([stall("peek"), stall("send"), stall("plain")]))
        .run_plan()
        .exits(3)
        .statuses("failed in_doubt in_doubt")
        .says("timed out after 500ms");
    let count = |call: &str| project.calls("m").iter().filter(|logged| *logged == call).count();
    assert_eq!([count("peek"), count("send"), count("plain")], [2, 1, 1]);
    assert!(count("cancelled") >= 3);
}

#[test]
fn cancelling_reaches_the_tool_of_another_process() {
    let project = with_fake();
    project.steps(json!([{"id": "a", "tool": "m__peek", "args": {"seconds": 90}}, {"id": "b", "tool": "m__send", "after": ["a"]}]));
    let running = project.start(&project.plan_line("--yes"));
    eventually("the call began", || project.calls("m") == ["peek"]);
    assert_eq!(project.on_run("cancel RUN --json").exits(0).json()["status"], "cancelled");
    running.wait().exits(1).statuses("failed skipped");
    assert_eq!(project.calls("m"), ["peek", "cancelled"]);
}

#[test]
fn a_large_output_is_passed_whole_and_shown_short() {
    let project = with_fake();
    project.steps(json!([{"id": "a", "tool": "m__big"}, {"id": "b", "tool": "m__big"}, {"id": "c", "tool": "write_file", "args": {"path": "out", "content": {"$from": "a"}}}]));
    let ran = project.run("run --plan plan.json --yes --tools builtin --tools mcp.json").exits(0).says("--step b");
    assert!(ran.stdout.len() < 2000);
    assert_eq!([project.read("out").len(), project.on_run("show RUN --step b").exits(0).stdout.len()], [5_000_000; 2]);
}

#[test]
fn inputs_are_read_by_their_schemas_before_anything_runs() {
    let project = Project::new();
    let inputs = json!({"code": {"type": "string"}, "n": {"type": "integer", "default": 2}});
    project.write("plan.json", json!({"inputs": inputs, "steps": [{"id": "a", "tool": "pick", "args": {"value": [{"$input": "code"}, {"$input": "n"}]}}]}).to_string());
    assert_eq!(
        project.run(&project.plan_line("--yes --input code=007")).exits(0).step("a")["output"],
        json!(["007", 2])
    );
    project.run_plan().exits(2).says("the input `code` has no value");
    project.run(&project.plan_line("--yes --input code=x --input n=many")).exits(2).says("invalid-input");
    project.run(&project.plan_line("--yes --input code=x --input cod=y")).exits(2).says("the closest name is `code`");
}

#[test]
fn a_question_waits_for_a_fitting_answer() {
    let project = with_fake();
    project.steps(json!([{"id": "a", "tool": "m__take", "args": {"n": {"$ask": "How many?"}, "t": {"$ask": "Which code?"}}}, {"id": "b", "tool": "m__peek"}]));
    project.run_plan().exits(3).statuses("waiting succeeded").says("How many?");
    project.on_run("answer RUN a lots").exits(2).says("an integer is wanted");
    project.on_run("answer RUN a 007 --arg t --json").exits(3);
    assert_eq!(project.on_run("answer RUN a -4 --json").exits(0).step("a")["output"], json!({"n": -4, "t": "007"}));
    project.on_run("answer RUN a 5").exits(2).says("no open question");
}

#[test]
fn a_plan_can_use_an_earlier_runs_output_and_a_finished_run_calls_nothing() {
    let project = with_fake();
    project.steps(json!([{"id": "a", "tool": "m__send", "args": {"text": "kept"}}])).run_plan().exits(0);
    let (earlier, log) = (project.last_run().unwrap(), project.read("m.log"));
    assert_eq!(project.on_run("resume RUN --json").exits(0).step("a")["output"], "kept");
    let from = |run: &str| json!([{"id": "a", "tool": "pick", "args": {"value": {"$from": "a", "run": run}}}]);
    assert_eq!(project.steps(from(&earlier)).run_plan().exits(0).step("a")["output"], "kept");
    project.steps(from("r-nothing")).run_plan().exits(2).says("there is no run `r-nothing`");
    assert_eq!(project.read("m.log"), log);
    assert_eq!(project.run("runs --json").exits(0).json()["runs"][1]["run"], earlier);
}

#[test]
fn an_elements_own_text_survives_a_for_each() {
    let project = Project::new();
    project.write("version", "3.10\n").steps(json!([
        {"id": "all", "tool": "read_file", "for_each": ["version"], "args": {"path": {"$item": ""}}},
        {"id": "one", "tool": "write_file", "args": {"path": "one", "content": {"$from": "all", "path": "/0"}}},
        {"id": "each", "tool": "write_file", "for_each": {"$from": "all"}, "args": {"path": "each", "content": {"$item": ""}}},
        {"id": "whole", "tool": "write_file", "args": {"path": "whole", "content": {"$from": "all"}}}
    ]));
    project.run_plan().exits(0);
    assert_eq!(["one", "each", "whole"].map(|file| project.read(file)), ["3.10\n"; 3]);
}

#[test]
fn output_that_cannot_be_written_fails_the_command() {
    let full = std::fs::File::create("/dev/full").unwrap();
    crate::support::Running(Some(Project::new().command("tools").stdout(full).spawn().unwrap()))
        .wait()
        .exits(1)
        .says("cannot write to standard output");
}

#[test]
fn a_log_of_both_streams_has_each_failure_once() {
    let project = Project::new();
    project.steps(json!([{"id": "a", "tool": "read_file", "args": {"path": {"$text": ["ab", "sent"]}}}]));
    let log = std::fs::File::create(project.path("log")).unwrap();
    project.command("run --plan plan.json --yes").stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
    let failures =
        project.read("log").lines().filter(|line| line.contains("read_file") && line.contains("failed")).count();
    assert_eq!(failures, 1, "{}", project.read("log"));
}

#[test]
fn a_test_takes_a_commands_output_without_its_newline() {
    let pick = |id: &str, test| json!({"id": id, "tool": "pick", "args": {"value": {"$test": test}}});
    let mut each = pick("d", json!([{"$item": ""}, "==", "x"]));
    each["for_each"] = json!({"$from": "c"});
    let ran = Project::new()
        .steps(json!([{"id": "a", "tool": "shell_command", "args": {"exec": "echo main"}}, pick("b", json!([["main", "dev"], "contains", {"$from": "a"}])),
            {"id": "c", "tool": "shell_command", "for_each": ["x"], "args": {"argv": ["echo", {"$item": ""}]}}, each]))
        .run_plan().exits(0);
    assert_eq!(json!([ran.step("b")["output"], ran.step("d")["output"]]), json!([true, [true]]));
}

#[test]
fn an_output_too_deep_to_read_back_fails_its_step_and_not_the_store() {
    let project = Project::new();
    project.write("deep.json", "[".repeat(126) + &"]".repeat(126));
    project.steps(json!([{"id": "a", "tool": "read_file", "args": {"path": "deep.json"}}, {"id": "b", "tool": "pick", "args": {"value": [[[{"$from": "a"}]]]}}]));
    project.run("run --plan plan.json --yes").exits(1).says("nests more than 127 levels");
}
