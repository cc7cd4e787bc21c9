use serde_json::{Value, json};

use crate::support::provider::{Provider, Turn, fails, says};
use crate::support::{Project, eventually};

const MODEL: &str = "model = 'openai/gpt-5'\n";

fn write(id: &str, path: &str) -> Value {
    json!({"id": id, "tool": "write_file", "args": {"path": path, "content": {"$from": "look"}}})
}

fn adds(steps: Value) -> Turn {
    says(json!({"steps": steps}))
}

/// Reads a list, plans from it, and ends with a step that waits for all of that.
fn looking(provider: &Provider, settings: &str) -> Project {
    let project = provider.project();
    project.write("failing.txt", "alpha beta").settings(&format!("{MODEL}{settings}")).steps(json!([
        {"id": "look", "tool": "read_file", "args": {"path": "failing.txt"}},
        {"id": "think", "tool": "replan", "args": {"goal": "write a note for each", "input": {"$from": "look"}}},
        {"id": "last", "tool": "list_files", "args": {"path": "notes"}, "needs": ["think"]},
    ]));
    project
}

#[test]
fn a_revision_is_shown_and_asked_about_even_with_yes() {
    let provider = Provider::playing([
        adds(json!([write("look", "x")])),
        adds(json!([write("s4", "notes/alpha"), write("s5", "notes/beta")])),
    ]);
    let project = looking(&provider, "");
    let asked = project.run_plan().exits(3).statuses("succeeded succeeded pending pending pending").json();
    assert_eq!(asked["approvals"][0]["revision"], json!({"number": 1, "added": ["s4", "s5"]}));
    assert!(
        provider.prompts()[0].contains("alpha beta")
            && provider.prompts()[1].contains("duplicate-id")
            && !project.has("notes")
    );
    project
        .on_run("show RUN")
        .exits(0)
        .says("Revision 1 adds:")
        .says("notes/beta")
        .says("`last` also waits for `s4`, `s5`");
    let ran = project.on_run("approve RUN --json").exits(0);
    assert_eq!(
        [&ran.step("last")["output"], &ran.json()["usage"]["calls"]],
        [&json!(["notes/alpha", "notes/beta"]), &json!(2)]
    );
}

#[test]
fn at_a_terminal_a_revision_can_be_refused() {
    let project = looking(&Provider::playing([adds(json!([write("s4", "notes/alpha")]))]), "");
    let screen = project.on_terminal("run --plan plan.json --yes").answer("Go ahead?", "n").exits(1);
    assert!(screen.contains("notes/alpha") && screen.contains("rejected") && !project.has("notes"), "{screen}");
}

#[test]
fn allow_rules_approve_a_revision_only_if_they_name_all_of_it() {
    let rule = "policy.allow = [{ tool = 'write_file', args = { path = 'notes/*' } }]";
    let project = looking(&Provider::playing([adds(json!([write("s4", "notes/alpha")]))]), rule);
    project.run_plan().exits(0).says("as your `allow` rules permit");
    looking(&Provider::playing([adds(json!([write("s4", "notes/alpha"), write("s5", "beta")]))]), rule)
        .run_plan()
        .exits(3);
}

#[test]
fn nothing_to_do_needs_no_approval_and_a_failed_planner_fails_its_step() {
    let project = looking(&Provider::playing([adds(json!([]))]), "");
    assert_eq!(project.write("notes/old", "").run_plan().exits(0).step("think")["output"], json!({"added": []}));
    looking(&Provider::playing([fails(401, json!("no"))]), "")
        .run_plan()
        .exits(1)
        .statuses("succeeded failed skipped")
        .says("was refused");
}

#[test]
fn revisions_are_bounded() {
    let again = |id: &str| adds(json!([{"id": id, "tool": "replan", "args": {"goal": "write a note"}}]));
    let provider = Provider::playing(["a", "b", "c"].map(again));
    looking(&provider, "max_revisions = 2\npolicy.allow = ['replan']")
        .run_plan()
        .exits(1)
        .says("`max_revisions` allows, which is 2");
    assert_eq!(provider.requests().len(), 2);
}

#[test]
fn a_crash_or_a_cancel_while_the_model_thinks_loses_nothing() {
    let provider = Provider::playing([Turn::Hangs]);
    let project = looking(&provider, "");
    let running = project.start(&project.plan_line("--yes"));
    eventually("the model was asked", || provider.requests().len() == 1);
    running.kill();
    let resumed = project.start(&format!("resume {} --json", project.last_run().unwrap()));
    eventually("the model was asked again", || provider.requests().len() == 2);
    project.on_run("cancel RUN").exits(0);
    assert_eq!(resumed.wait().exits(1).step("look")["attempts"], 1);
}

#[test]
fn a_failed_run_is_planned_again_and_keeps_its_finished_work() {
    let copy =
        |from: &str| json!({"id": "s5", "tool": "write_file", "args": {"path": "out.txt", "content": {"$from": from}}});
    let retry = json!({"id": "s4", "tool": "read_file", "args": {"path": "notes.md"}});
    let provider = Provider::playing([adds(json!([copy("look")])), adds(json!([retry, copy("s4")]))]);
    let project = provider.project();
    project.write("notes.md", "found").steps(json!([
        {"id": "once", "tool": "append_file", "args": {"path": "log.txt", "content": "x"}},
        {"id": "look", "tool": "read_file", "args": {"path": "notes.txt"}, "needs": ["once"]},
        write("save", "out.txt"),
    ]));
    project.run_plan().exits(1);
    project.on_run("resume RUN --replan").exits(2).says("needs a language model");
    project
        .on_run("resume RUN --replan --yes --model openai/gpt-5")
        .exits(3)
        .says("the failure of `look` no longer fails the run");
    assert!(provider.prompts()[0].contains("FAILED") && provider.prompts()[1].contains("`look` has no output"));
    project.on_run("approve RUN --json").exits(0).statuses("succeeded failed skipped succeeded succeeded");
    assert_eq!([project.read("log.txt").trim(), &project.read("out.txt")], ["x", "found"]);
    project.on_run("resume RUN --replan --model openai/gpt-5").exits(2).says("only a failed run");
}
