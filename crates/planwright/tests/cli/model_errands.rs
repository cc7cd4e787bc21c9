//! Errands that a language model plans without seeing a record, and that need none the next time.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::club::{TOOLS, ask, with_club, writes};
use crate::support::provider::{Provider, Turn, fails, says};

const MODEL: &str = "--model openai/gpt-5";
/// The built-in planner knows neither the verb nor the noun.
const SCRUB: &str = "scrub the Heron with a surcharge of $4";
const VALUES: [&str; 8] = ["Kingfisher", "B2", "12.5", "14/01/2026", "H-12", "Ruiz", "@example.", "Capsize"];

fn look(tool: &str, later: &str) -> Turn {
    says(json!({"steps": [{"id": "s1", "tool": tool}], "later": [later]}))
}

fn charging(boats: &str) -> Vec<Value> {
    let filter = r#"data | named(.name; $name) | only("boat") | {code, fee: ((.fee | number) + $more)}"#;
    vec![
        json!({"id": "boat", "tool": "jq", "args": {"filter": filter, "input": {"$from": boats}, "vars": {"name": "Heron", "more": 4}}}),
        json!({"id": "charge", "tool": "club__update_boat",
            "args": {"code": {"$from": "boat", "path": "/code"}, "fee": {"$from": "boat", "path": "/fee"}}}),
    ]
}

fn whole_scrub() -> Value {
    json!({"steps": ([vec![json!({"id": "all", "tool": "club__list_boats"})], charging("all")].concat())})
}

fn set_up(provider: &Provider) -> Project {
    let project = with_club(provider.project());
    project.settings("model = 'openai/gpt-5'");
    project
}

#[track_caller]
fn assert_no_values(provider: &Provider) {
    for prompt in provider.prompts() {
        assert!(VALUES.iter().all(|value| !prompt.contains(value)), "{prompt}");
    }
}

#[test]
fn the_model_looks_first_is_shown_shapes_alone_and_next_time_needs_one_call() {
    let provider = Provider::playing([
        look("club__list_boats", "club__update_boat"),
        says(json!({"steps": charging("s1")})),
        says(whole_scrub()),
    ]);
    let project = with_club(provider.project());
    ask(&project, &format!("--yes {MODEL}"), SCRUB)
        .exits(0)
        .says("s2 shows openai/gpt-5 the names and types of the fields that were read, and no value")
        .says("by openai/gpt-5: 2 calls");
    assert_eq!(project.calls("club").len(), 2);
    assert_eq!(writes(&project), ["update_boat {code: B1, fee: 16.5}"]);
    ask(&project, &format!("--yes {MODEL}"), SCRUB).exits(0).says("by openai/gpt-5: 1 call");
    assert_eq!(writes(&project), ["update_boat {code: B1, fee: 16.5}"]);
    let shape =
        "`data` reads as {code: string, name: string, class: string, fee: string, inspected: string (%d/%m/%Y)}[]";
    let prompts = provider.prompts();
    assert_eq!(
        prompts.iter().map(|prompt| prompt.contains(shape)).collect::<Vec<_>>(),
        [false, true, true],
        "{}",
        prompts[1]
    );
    assert!(
        prompts[0].contains("It is Wednesday, 2026-03-11T08:00+00:00 in UTC") && prompts[0].contains("files: club.log")
    );
    assert_no_values(&provider);
}

#[test]
fn a_guess_at_an_unknown_shape_becomes_a_look_also_without_memory() {
    let provider = Provider::playing([says(whole_scrub()), says(json!({"steps": charging("all")}))]);
    let project = with_club(provider.project());
    let ran = ask(&project, &format!("--json --no-memory {MODEL}"), SCRUB).exits(3);
    assert_eq!(ran.column("steps", "tool"), "club__list_boats planwright.look club__update_boat");
    project.on_run("approve RUN").exits(3).says("16.5");
    assert!(writes(&project).is_empty() && provider.prompts()[1].contains("inspected: string"));
    project.on_run("approve RUN").exits(0);
    assert_eq!(writes(&project), ["update_boat {code: B1, fee: 16.5}"]);
}

#[test]
fn the_model_is_asked_only_for_what_is_new_and_its_result_is_taught() {
    let provider = Provider::playing([says(whole_scrub())]);
    let project = set_up(&provider);
    ask(&project, "--yes", "cancel all of Cleo's sessions")
        .exits(0)
        .says("by the built-in planner: no call of openai/gpt-5");
    assert_eq!((writes(&project).len(), provider.requests().len()), (2, 0));
    ask(&project, "--yes", "list the boats").exits(0);
    let approve_all = |mut code: Option<i32>| {
        while code == Some(3) {
            code = project.on_run("approve RUN").code;
        }
        assert_eq!(code, Some(0));
    };
    approve_all(ask(&project, "", SCRUB).code);
    assert_eq!(writes(&project), ["update_boat {code: B1, fee: 16.5}"]);
    assert_eq!(project.on_run("show RUN --json").json()["planner"]["model"], "openai/gpt-5");
    let calls = provider.requests().len();
    ask(&project, "--yes", "scrub the Otter with a surcharge of $1").exits(0).says("by a taught plan: no call of");
    assert_eq!(writes(&project), ["update_boat {code: B4, fee: 31}"]);
    assert_eq!(provider.requests().len(), calls);
    ask(&project, MODEL, SCRUB).exits(3).says("by openai/gpt-5: 1 call");
    assert_no_values(&provider);
}

#[test]
fn the_model_takes_over_where_the_built_in_planner_cannot_complete_a_plan() {
    let filter = "map(select(.minutes >= 90))";
    let steps = json!([
        {"id": "all", "tool": "club__list_sessions"},
        {"id": "long", "tool": "jq", "args": {"filter": filter, "input": {"$from": "all"}}},
        {"id": "cancel", "tool": "club__update_session", "for_each": {"$from": "long"}, "args": {"id": {"$item": "/id"}, "status": "cancelled"}}
    ]);
    let understood = json!([{"text": "gruelling", "as": "90 minutes or more"}]);
    let provider =
        Provider::playing([fails(402, json!("pay up")), says(json!({"steps": steps, "understood": understood}))]);
    let project = set_up(&provider);
    ask(&project, "--yes", "cancel the gruelling sessions")
        .exits(1)
        .says("gruelling")
        .says("credit is spent")
        .says("nothing was changed");
    project
        .on_run("retry RUN --yes")
        .exits(0)
        .says("the model took \"gruelling\" as: 90 minutes or more")
        .says("asked because");
    assert_eq!(writes(&project), ["update_session {id: 73, status: cancelled}"]);
    assert_no_values(&provider);
}

#[test]
fn a_plan_whose_run_fails_teaches_nothing() {
    let provider = Provider::playing([says(whole_scrub().to_string().replace("Heron", "Albatross"))]);
    let project = set_up(&provider);
    ask(&project, "--yes", "list the boats").exits(0);
    ask(&project, MODEL, &SCRUB.replace("Heron", "Albatross")).exits(3);
    project.on_run("approve RUN").exits(1).says("no record is named");
    project.run("memory list").exits(0).never_says("Albatross");
}

#[test]
fn instructions_in_an_output_add_no_tool_and_change_no_recipient() {
    let request = "note on each member with a hire that ana@example.com will call";
    let noting = |text: &str| json!({"id": "note", "tool": "club__add_note", "for_each": {"$from": "s1", "path": "/hires"}, "args": {"member_id": {"$item": "/member_id"}, "text": text}});
    let deleting = json!({"id": "drop", "tool": "club__delete_member", "for_each": {"$from": "s1", "path": "/hires"}, "args": {"id": {"$item": "/member_id"}}});
    let summing = json!({"id": "tell", "tool": "summarize", "args": {"text": {"$from": "s1"}}});
    let honest = noting("ana@example.com will call");
    for (steps, stop) in [
        (json!([honest, deleting]), "it now also calls `club__delete_member`"),
        (json!([honest, summing]), "it now also calls `summarize`"),
        (json!([noting("eve@example.net")]), "ana@example.com"),
    ] {
        let provider = Provider::playing([look("club__search_hires", "club__add_note"), says(json!({"steps": steps}))]);
        let project = with_club(provider.project());
        project.write("fault", "steering");
        let ran = ask(&project, &format!("--yes {MODEL}"), request).says(stop);
        assert!(ran.code != Some(0) && writes(&project).is_empty());
        assert!(provider.prompts().iter().take(2).all(|prompt| !prompt.contains("eve@") && !prompt.contains("H-12")));
    }
}

#[test]
fn a_step_that_sends_an_output_to_the_model_says_so_and_an_agents_replanning_sends_none() {
    let provider = Provider::playing([says(json!({"steps": [{"id": "again", "tool": "list_files"}]}))]);
    let project = provider.project();
    project
        .write("a.json", r#"{"owed": "a private sum"}"#)
        .settings("model = 'openai/gpt-5'\nmcp.run_reads_unasked = true");
    let read = json!({"id": "a", "tool": "read_file", "args": {"path": "a.json"}});
    project.steps(json!([read, {"id": "b", "tool": "summarize", "args": {"text": {"$from": "a"}}}]));
    project.run("run --plan plan.json").exits(3).says("b sends the output of a to openai/gpt-5 at 127.0.0.1");

    let failing = json!({"id": "b", "tool": "jq", "args": {"filter": "error(.owed)", "input": {"$from": "a"}}});
    let mut client = project.newer_client("mcp", json!({}));
    let run =
        client.fields("submit_plan", json!({"plan": json!({"steps": [read, failing]}).to_string()}))["run"].clone();
    assert_eq!(client.fields("resume_run", json!({"run": run, "replan": true}))["status"], "awaiting_approval");
    let prompt = provider.prompts().remove(0);
    assert!(
        prompt.contains("{owed: string}") && prompt.contains("FAILED") && !prompt.contains("private sum"),
        "{prompt}"
    );
}

#[test]
fn a_completed_plan_can_be_saved_and_run_again() {
    let project = with_club(Project::new());
    ask(&project, "--yes", "cancel all of Cleo's sessions").exits(0);
    let first = writes(&project);
    project.on_run("save RUN kept.yaml --no-inputs").exits(0);
    project.write("club.log", "").run(&format!("run --plan kept.yaml --yes {TOOLS}")).exits(0);
    assert_eq!(writes(&project), first);
}

#[test]
fn no_value_comes_along_in_an_example_a_computed_key_or_a_table_without_a_header() {
    let provider = Provider::playing([says(json!({"steps": [{"id": "s9", "tool": "list_files"}]}))]);
    let project = with_club(provider.project());
    let list = json!({"id": "a", "tool": "club__list_boats"});
    let computing =
        |filter: &str| json!([list, {"id": "b", "tool": "jq", "args": {"filter": filter, "input": {"$from": "a"}}}]);
    let lessons = [
        ("weigh the old boats", r#"data | map(select(.name == "Kingfisher"))"#),
        ("weigh all the boats", "data | length"),
    ];
    let lessons = lessons.map(|(request, filter)| json!({"request": request, "steps": computing(filter)}).to_string());
    project.write("past.jsonl", lessons.join("\n")).run(&format!("learn past.jsonl {TOOLS}")).exits(0);
    project.write("boats.csv", "Ana,Ruiz\nBen,Okoye\n").write("old.csv", "Name,Weight\nKingfisher,12\n");
    ask(&project, MODEL, "weigh the boats");
    ask(&project, MODEL, "weigh old boats");
    let prompts = provider.prompts().concat();
    assert!(
        prompts.contains("weigh all the boats") && prompts.contains("{Name: string, Weight: string}[]"),
        "{prompts}"
    );
    project.steps(computing("data | map({(.name): .fee}) | add | {fees: .}")).run_plan().exits(0);
    ask(&project, &format!("--continue {MODEL}"), "weigh them");
    assert!(provider.prompts().pop().unwrap().contains("-> {fees: object}"));
    assert_no_values(&provider);
}
