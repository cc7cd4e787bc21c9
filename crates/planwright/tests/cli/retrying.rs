//! `retry`, and what `show` tells of a failure.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::served::{AGENT, PERSON};

/// Opens a ticket for a member of staff, and refuses anyone else.
const DESK: &str = "#!/bin/sh\ngrep -qx \"$2\" staff || { echo \"no such person: $2\" >&2; exit 1; }\necho \"$1 $2\" >> tickets\necho \"opened $1\"\n";

fn weekly(list: Value, prefix: &str) -> Value {
    json!([
        {"id": "read", "tool": "read_file", "args": {"path": "rows.csv"}},
        {"id": "rows", "tool": "jq", "args": {"filter": "fromcsv", "input": {"$from": "read"}}},
        {"id": "open", "tool": "shell_command", "for_each": list,
         "args": {"argv": ["./desk", {"$text": [prefix, {"$item": "/title"}]}, {"$item": "/owner"}]}},
        {"id": "tell", "tool": "append_file", "args": {"path": "told", "content": {"$from": "open"}}}
    ])
}

fn desk(rows: &str, steps: Value) -> Project {
    let project = Project::new();
    project
        .script("desk", DESK)
        .write("staff", "ana\nbo\n")
        .write("rows.csv", format!("title,owner\n{rows}"))
        .steps(steps);
    project
}

fn failed() -> Project {
    let project = desk("gate,ana\nshed,boo\nroof,bo\n", weekly(json!({"$from": "rows"}), ""));
    project.run("run --plan plan.json --yes --key w1 --json").exits(1).statuses("succeeded succeeded failed skipped");
    project
}

fn tickets(project: &Project) -> String {
    let mut lines: Vec<String> = project.read("tickets").lines().map(str::to_owned).collect();
    lines.sort();
    lines.join(", ")
}

#[test]
fn a_failure_shows_its_call_and_names_the_next_command() {
    let project = failed();
    let run = project.last_run().unwrap();
    for (command, status) in [("resume RUN", 1), ("show RUN", 0), ("run --plan plan.json --yes --key w1", 1)] {
        let said = project
            .on_run(command)
            .exits(status)
            .says(r#"open[1] failed  argv: ["./desk","shed","boo"]"#)
            .says("no such person: boo");
        assert!(said.stdout.ends_with(&format!("  planwright retry {run}\n")), "{}", said.stdout);
    }
    project.on_run("answer RUN 'open[1]' retry").exits(2).says("planwright retry");
    project.on_run("show RUN --step open").exits(2).says(r#"open[2] succeeded  argv: ["./desk","roof","bo"]"#);
    let shown = project.on_run("show RUN --json").exits(0);
    assert_eq!(shown.step("read")["args"], json!({"path": "rows.csv"}));
    assert_eq!(shown.step("open")["elements"][1]["args"], json!({"argv": ["./desk", "shed", "boo"]}));
    assert_eq!(shown.json()["next"], format!("planwright retry {run}"));
}

#[test]
fn only_what_failed_or_was_skipped_is_called_again() {
    let project = failed();
    project.on_run("retry RUN --yes --json").exits(1).statuses("succeeded succeeded failed skipped");
    project.write("staff", "ana\nbo\nboo\n").on_run("retry RUN --yes --json").exits(0);
    assert_eq!(tickets(&project), "gate ana, roof bo, shed boo");
    assert_eq!(project.read("told").matches("opened").count(), 3);
    let shown = project.on_run("show RUN --json").exits(0);
    let elements = shown.step("open")["elements"].take();
    assert_eq!([&elements[0]["attempts"], &elements[1]["attempts"]], [1, 3]);
    assert_eq!(elements[1]["earlier_errors"].as_array().unwrap().len(), 2);
    assert_eq!(shown.column("earlier_calls", "status"), "failed failed");
    project.on_run("retry RUN --yes").exits(2).says("nothing of the run");
}

#[test]
fn a_correction_is_for_the_failed_element_and_waits_for_approval() {
    let project = failed();
    project.on_run("retry RUN --set open.nonsense=1").exits(2).says("has no argument `nonsense`");
    project.on_run("retry RUN --set 'open[0].argv.2=bo'").exits(2).says("no call that has failed");
    project.on_run("retry RUN --set open.argv.9=bo").exits(2).says("no place");
    project
        .on_run("retry RUN --set open.argv.2=ana")
        .exits(3)
        .says(r#"open[1] is called again with argv: ["./desk","shed","ana"]"#);
    project.on_run("reject RUN --json").exits(0).statuses("succeeded succeeded failed skipped");
    assert_eq!(project.on_run("show RUN --json").exits(0).json()["status"], "failed");
    project.on_run("retry RUN --set open.argv.2=bo --json").exits(3);
    assert_eq!(tickets(&project), "gate ana, roof bo");
    // The step is destructive and takes outputs, so it asks again, about the one call.
    let asking = project.on_run("approve RUN --json").exits(3).json();
    assert_eq!(asking["approvals"][0]["calls"], json!([{"argv": ["./desk", "shed", "bo"]}]));
    project.on_run("approve RUN").exits(0);
    assert_eq!(tickets(&project), "gate ana, roof bo, shed bo");
    let shown = project.on_run("show RUN --json").exits(0);
    assert_eq!(shown.step("open")["elements"][0]["args"]["argv"][2], "ana");
    assert_eq!(shown.json()["earlier_calls"][0]["args"]["argv"][2], "boo");
    project.run("run --plan plan.json --yes --key w1").exits(0).says("no second one");
}

#[test]
fn elements_are_picked_and_corrected_one_by_one() {
    let project = desk("a,x\nb,y\nc,z\n", weekly(json!({"$from": "rows"}), ""));
    project.run_plan().exits(1);
    project.on_run("retry RUN --step read --yes").exits(2).says("--from read");
    project.write("staff", "ana\nbo\nx\ny\n").on_run("retry RUN --step 'open[1]' --yes").exits(1);
    assert_eq!(tickets(&project), "b y");
    project.on_run("retry RUN --set 'open[2].argv.2=bo' --yes").exits(0);
    assert_eq!(tickets(&project), "a x, b y, c bo");
}

#[test]
fn mended_data_is_read_again_and_no_row_is_done_twice() {
    let project = failed();
    project.write("rows.csv", "title,owner\npond,ana\nroof,bo\nshed,bo\ngate,ana\n");
    project.on_run("retry RUN --reread --yes").exits(0);
    assert_eq!(tickets(&project), "gate ana, pond ana, roof bo, shed bo");
    assert_eq!(
        project.read("told").split_whitespace().filter(|word| *word != "opened").collect::<Vec<_>>(),
        ["pond", "roof", "shed", "gate"]
    );
}

#[test]
fn a_corrected_call_is_known_again_when_the_data_is_read_anew() {
    let project = desk("a,x\nb,y\n", weekly(json!({"$from": "rows"}), ""));
    project.run_plan().exits(1);
    project.on_run("retry RUN --set 'open[0].argv.2=ana' --yes").exits(1);
    project.write("rows.csv", "title,owner\nb,bo\na,x\n").on_run("retry RUN --reread --yes").exits(0);
    assert_eq!(tickets(&project), "a ana, b bo");
}

#[test]
fn from_a_step_says_first_what_it_repeats() {
    let project = failed();
    let said = project.on_run("retry RUN --from rows").exits(3);
    assert!(said.stdout.starts_with("Repeats: open has made 2 calls of shell_command"), "{}", said.stdout);
    project.write("staff", "ana\nbo\nboo\n").on_run("approve RUN --yes").exits(0);
    assert_eq!(tickets(&project), "gate ana, gate ana, roof bo, roof bo, shed boo");
    project.on_run("retry RUN --from tell --yes").exits(0).says("Repeats: tell");
    assert_eq!(project.read("told").matches("opened").count(), 6);
}

#[test]
fn a_corrected_plan_keeps_what_is_done_and_takes_over_the_key() {
    let rows = |owner: &str| json!([{"title": "gate", "owner": "ana"}, {"title": "shed", "owner": owner}]);
    let project = desk("", weekly(rows("boo"), ""));
    project.run("run --plan plan.json --yes --key w1").exits(1);
    project.steps(json!([{"id": "a", "tool": "no_such"}])).on_run("retry RUN --plan plan.json --yes").exits(2);
    project.steps(weekly(rows("bo"), "new-")).on_run("retry RUN --plan plan.json --yes").exits(2).says("one at a time");
    let mut renamed = weekly(rows("bo"), "");
    (renamed[2]["id"], renamed[3]["args"]["content"]["$from"]) = (json!("file"), json!("file"));
    project.steps(renamed).on_run("retry RUN --plan plan.json --yes").exits(0);
    project.run("run --plan plan.json --yes --key w1").exits(0).says("no second one");
    assert_eq!(tickets(&project), "gate ana, shed bo");
}

#[test]
fn corrected_arguments_leave_the_finished_elements_as_they_were() {
    let project = failed();
    project.write("staff", "ana\nbo\nboo\n").steps(weekly(json!({"$from": "rows"}), "new-"));
    project.on_run("retry RUN --plan plan.json --yes").exits(0);
    assert_eq!(tickets(&project), "gate ana, new-shed boo, roof bo");
    assert_eq!(project.on_run("show RUN --json").exits(0).step("open")["elements"][0]["args"]["argv"][1], "gate");
}

#[test]
fn an_input_is_shown_and_can_be_corrected() {
    let project = desk("", json!([]));
    let steps =
        json!([{"id": "open", "tool": "shell_command", "args": {"argv": ["./desk", "gate", {"$input": "owner"}]}}]);
    project.write("plan.json", json!({"inputs": {"owner": {"type": "string"}}, "steps": steps}).to_string());
    project.run("run --plan plan.json --yes --input owner=boo").exits(1);
    project.on_run("show RUN").exits(0).says(r#"input owner: "boo""#);
    assert_eq!(
        project.on_run("retry RUN --input owner=bo --yes --json").exits(0).json()["inputs"],
        json!({"owner": "bo"})
    );
    assert_eq!(tickets(&project), "gate bo");
}

#[test]
fn a_later_step_reads_the_successes_of_a_loop() {
    let mut steps = weekly(json!({"$from": "rows"}), "");
    steps[3]["args"]["content"]["partial"] = true.into();
    let project = desk("gate,ana\nshed,boo\nroof,bo\n", steps);
    project.run_plan().exits(1).statuses("succeeded succeeded failed succeeded");
    let told = project.read("told");
    assert_eq!(told.split_whitespace().collect::<Vec<_>>(), ["opened", "gate", "opened", "roof"]);
    project.on_run("retry RUN --set open.argv.2=bo --yes").exits(0).says("`--from tell` runs it again");
    assert_eq!(project.read("told"), told);
    let single = json!([{"id": "a", "tool": "list_files"}, {"id": "b", "tool": "pick", "args": {"value": {"$from": "a", "partial": true}}}]);
    project.steps(single).run("check plan.json").exits(2).says("`partial`");
}

#[test]
fn a_retry_asks_at_the_prompt_and_a_confirm_rule_asks_again() {
    let project = failed();
    let line = format!("retry {}", project.last_run().unwrap());
    project.write("staff", "boo\n").on_terminal(&line).answer("Retry? [y/N]", "n").exits(1);
    project.settings("policy.confirm = ['shell_command']").on_run("retry RUN --yes").exits(3).says("changed:");
    assert_eq!(tickets(&project), "gate ana, roof bo");
    project.on_run("retry RUN --yes").exits(2).says("has not ended");
    project.on_run("cancel RUN").exits(0);
    project.on_terminal(&line).answer("Retry? [y/N]", "y").answer("Go ahead?", "y").exits(0);
    assert_eq!(tickets(&project), "gate ana, roof bo, shed boo");
}

#[test]
fn retries_started_together_make_the_call_once() {
    let project = failed();
    let line = format!("retry {} --set open.argv.2=bo --yes", project.last_run().unwrap());
    let all: Vec<_> = (0..4).map(|_| project.start(&line)).collect();
    assert!(all.into_iter().map(|running| running.wait().code).collect::<Vec<_>>().contains(&Some(0)));
    assert_eq!(tickets(&project), "gate ana, roof bo, shed bo");
}

#[test]
fn an_agent_asks_for_a_retry_and_a_person_approves_it() {
    let steps = json!([{"id": "open", "tool": "shell_command", "for_each": ["ana", "boo"], "args": {"argv": ["./desk", "t", {"$item": ""}]}}]);
    let project = desk("", json!([]));
    let served = project.serve("");
    let run = served.start(steps.clone());
    assert_eq!(served.reaches(&run, "failed")["steps"][0]["elements"][1]["args"]["argv"][2], "boo");
    let asked = served.call(AGENT, &format!("POST runs/{run}/retry"), json!({"set": {"open.argv.2": "bo"}})).is(200);
    assert_eq!([&asked["status"], &asked["approvals"][0]["retry"][0]["step"]], ["awaiting_approval", "open"]);
    served.call(AGENT, &format!("POST runs/{run}/approve"), Value::Null).is(403);
    served.call(PERSON, &format!("POST runs/{run}/approve"), Value::Null).is(200);
    served.reaches(&run, "succeeded");
    assert_eq!(tickets(&project), "t ana, t bo");

    let project = desk("", json!([]));
    let mut client = project.older_client("mcp", json!({"elicitation": {}}));
    client.answer = json!({"action": "accept", "content": {"approve": true}});
    let failed = client.fields("submit_plan", json!({"plan": json!({"steps": steps}).to_string()}));
    assert_eq!(failed["steps"][0]["failed_elements"], json!([1]));
    let retried = client.fields("retry_run", json!({"run": failed["run"], "set": r#"{"open[1].argv.2": "bo"}"#}));
    assert_eq!([retried["status"].as_str().unwrap(), &tickets(&project)], ["succeeded", "t ana, t bo"]);
}

fn sh(id: &str, exec: &str, needs: &[&str]) -> Value {
    json!({"id": id, "tool": "shell_command", "args": {"exec": exec}, "needs": needs})
}

#[test]
fn a_finished_write_stays_though_what_it_went_by_is_read_again_or_corrected() {
    let mut steps = weekly(json!({"$from": "rows"}), "");
    steps[3] = json!({"id": "batch", "tool": "append_file", "args": {"path": "batches", "content": {"$text": [{"$input": "by"}, {"$from": "read"}]}}});
    let project = desk("gate,ana\nshed,boo\n", json!([]));
    project
        .write("plan.json", json!({"inputs": {"by": {"default": "a"}}, "steps": steps}).to_string())
        .run_plan()
        .exits(1);
    let batches = project.read("batches");
    project.write("rows.csv", "title,owner\ngate,ana\nshed,bo\n");
    project
        .on_run("retry RUN --reread --input by=b --yes")
        .exits(0)
        .says("`--from batch` runs it again")
        .never_says("Repeats");
    assert_eq!([tickets(&project), project.read("batches")], ["gate ana, shed bo".to_owned(), batches]);
}

#[test]
fn a_finished_row_that_has_changed_is_asked_about_even_with_yes() {
    let project = failed();
    project.write("rows.csv", "title,owner\ngates,ana\nshed,bo\nroof,bo\n");
    project.on_run("retry RUN --reread --step 'open[1]' --yes").exits(2).says("name the whole step");
    project.on_run("retry RUN --reread --yes").exits(3).says("no longer has 1 call that succeeded");
    project.on_run("approve RUN --leave-out 1").exits(0);
    assert_eq!(tickets(&project), "gate ana, roof bo, shed bo");
}

#[test]
fn a_command_that_gives_the_list_is_run_again_when_it_is_named() {
    let mut steps = weekly(json!({"$from": "rows"}), "");
    steps[0] = sh("read", "cat rows.csv", &[]);
    let project = desk("gate,ana\nshed,boo\n", steps);
    project.run_plan().exits(1);
    project
        .write("rows.csv", "title,owner\ngate,ana\nshed,bo\n")
        .on_run("retry RUN --reread --yes")
        .exits(2)
        .says("--reread=STEP");
    project.on_run("retry RUN --reread=read --yes").exits(0);
    assert_eq!(tickets(&project), "gate ana, shed bo");
}

#[test]
fn finished_calls_outlast_a_retry_that_never_came_to_their_step() {
    let project = Project::new();
    let steps = |content: &str| {
        json!([
            {"id": "read", "tool": "read_file", "args": {"path": "names.json"}},
            {"id": "each", "tool": "write_file", "for_each": {"$from": "read"}, "args": {"path": {"$item": ""}, "content": content}}
        ])
    };
    project.write("names.json", r#"["a", "../b"]"#).steps(steps("form")).run_plan().exits(1);
    project.write("a", "filled in").shell("rm names.json");
    project.on_run("retry RUN --reread --yes").exits(1);
    project
        .write("names.json", r#"["a", "b"]"#)
        .on_run("retry RUN --set each.content=other --yes")
        .exits(2)
        .says("one at a time");
    project.on_run("retry RUN --yes").exits(0);
    assert_eq!([project.read("a"), project.read("b")], ["filled in", "form"]);
}

#[test]
fn a_doubt_outlasts_a_retry_and_its_settling_is_remembered() {
    let project = Project::new();
    let steps = |id: &str| {
        json!([
            {"id": "read", "tool": "read_file", "args": {"path": "names.json"}},
            {"id": id, "tool": "shell_command", "for_each": {"$from": "read"},
             "args": {"argv": ["sh", "-c", "test $0 != bad && echo $0 >> marks && { test $0 != b || kill $$; }", {"$item": ""}]}}
        ])
    };
    project.write("names.json", r#"["a", "b", "bad"]"#).steps(steps("each")).run_plan().exits(3);
    project.on_run("cancel RUN").exits(0);
    project.steps(steps("renamed")).on_run("retry RUN --plan plan.json --yes").exits(2).says("in doubt");
    project.on_run("retry RUN --yes").exits(3);
    project.on_run("answer RUN 'each[1]' done").exits(1);
    project.write("names.json", r#"["a", "b", "c"]"#).on_run("retry RUN --reread --yes").exits(0);
    assert_eq!(project.shell("sort marks | xargs"), "a b c");
}

#[test]
fn a_corrected_step_still_comes_before_all_that_followed_it() {
    let project = Project::new();
    let steps = |build: &str| {
        json!([
            sh("build", build, &[]),
            sh("test", "echo x >> tested", &["build"]),
            sh("ship", "test -e open && cat built >> shipped", &["test"])
        ])
    };
    project.steps(steps("echo 1 > built")).run_plan().exits(1);
    project
        .write("open", "")
        .steps(steps("false"))
        .on_run("retry RUN --plan plan.json --yes --json")
        .exits(1)
        .statuses("failed succeeded skipped");
    project.steps(steps("sleep 0.3; echo 2 > built")).on_run("retry RUN --plan plan.json --yes").exits(0);
    assert_eq!([project.read("shipped"), project.read("tested")], ["2\n", "x\n"]);
}

#[test]
fn what_read_a_corrected_write_is_read_again_and_what_added_to_it_is_not_wiped() {
    let project = Project::new();
    let write = json!({"id": "write", "tool": "write_file", "args": {"path": "c", "content": "old"}});
    let read = json!({"id": "read", "tool": "read_file", "args": {"path": "c"}, "needs": ["write"]});
    let send = json!({"id": "send", "tool": "shell_command", "args": {"exec": "test -e open && cat > sent", "stdin": {"$from": "read"}}});
    project.steps(json!([write, read, send])).run_plan().exits(1);
    project.write("open", "").on_run("retry RUN --set write.content=new --yes").exits(0).says("replaces c (3 bytes)");
    assert_eq!(project.read("sent"), "new");
    let append =
        json!({"id": "add", "tool": "append_file", "args": {"path": "c", "content": "row"}, "needs": ["write"]});
    project.steps(json!([write, append, sh("last", "false", &["add"])])).run_plan().exits(1);
    project.on_run("retry RUN --set write.content=head --yes").exits(2).says("--from write");
}

#[test]
fn the_command_that_approves_a_retry_approves_no_later_one() {
    let project = failed();
    let said = project.on_run("retry RUN --set open.argv.2=bo").exits(3).stdout;
    let command = said.lines().last().unwrap().split_whitespace().skip(1).take(2).collect::<Vec<_>>().join(" ");
    project.on_run("retry RUN --set open.argv.2=ana").exits(3);
    project.run(&command).exits(2).says("withdrawn");
}

#[test]
fn an_empty_value_takes_away_an_argument_that_is_no_text() {
    let project = Project::new();
    project.call("shell_command", json!({"exec": "echo done", "ok_codes": [7]})).exits(1);
    project.on_run("retry RUN --set a.ok_codes= --yes").exits(0).says("done");
}
