//! What a model's plan is sent back for, though the checker accepts it.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::club::{ask, club, with_club, writes};
use crate::support::provider::{Provider, says};

/// A club whose shapes have been seen.
fn known_club(provider: &Provider) -> Project {
    let project = with_club(provider.project());
    let read = |name: &str| json!({"id": name, "tool": format!("club__{name}")});
    project.steps(["list_sessions", "search_hires", "list_members"].map(read).into());
    project.run_plan().exits(0);
    project
}

fn cancelling(filter: &str, vars: Value) -> Value {
    json!({"steps": [
        {"id": "all", "tool": "club__list_sessions"},
        {"id": "some", "tool": "jq", "args": {"filter": filter, "input": {"$from": "all"}, "vars": vars}},
        {"id": "cancel", "tool": "club__update_session", "for_each": {"$from": "some"}, "args": {"id": {"$item": "/id"}, "status": "cancelled"}}
    ]})
}

const BY_COACH: &str = "map(select(.coach_email | mentions($who)))";
const FLAGS: &str = "--yes --no-fallback --model openai/gpt-5";

#[test]
fn each_kind_of_fault_goes_back_to_the_model_and_never_runs() {
    let dev = || json!({"who": "dev"});
    let direct =
        json!({"steps": [{"id": "a", "tool": "club__update_session", "args": {"id": 74, "status": "cancelled"}}]});
    let mut guessed_path = cancelling(BY_COACH, dev());
    guessed_path["steps"][2]["args"]["id"] = json!({"$item": "/session_id"});
    let mut wrapped = cancelling(BY_COACH, dev());
    wrapped["steps"][2]["when"] = json!({"$from": "hires"});
    wrapped["steps"].as_array_mut().unwrap().push(json!({"id": "hires", "tool": "club__search_hires"}));
    let cases = [
        ("cancel dev's sessions", direct, "`74`, at `/id` of `a`, is not in the request"),
        ("cancel dev's sessions", cancelling(BY_COACH, json!({"who": "dev@example.org"})), "`dev@example.org`"),
        ("cancel dev's sessions", cancelling(".", json!({})), "the words \"dev\""),
        ("cancel dev's booked sessions", cancelling(BY_COACH, dev()), "the words \"booked\""),
        ("cancel dev's sessions over 75 minutes", cancelling(BY_COACH, dev()), "75 minutes"),
        ("cancel dev's sessions tomorrow", cancelling(BY_COACH, dev()), "tomorrow"),
        ("cancel dev's sessions except Steering", cancelling(BY_COACH, dev()), "Steering"),
        ("cancel dev's next session", cancelling(BY_COACH, dev()), "the words \"next\""),
        ("cancel dev's sessions", cancelling(&BY_COACH.replace("coach_email", "coach"), dev()), "takes `.coach`"),
        ("cancel my session", cancelling("map(select(.id == $n))", json!({"n": 73})), "`73`, at `/filter`"),
        (
            "cancel jason@example.com's sessions",
            cancelling(BY_COACH, json!({"who": "son@example.com"})),
            "`son@example.com`",
        ),
        ("cancel the sessions of the absent coach", cancelling("map(select(.coach_email))", json!({})), "absent"),
        ("cancel dev's session", cancelling(&format!("[{BY_COACH}[0]]"), dev()), "gives no order"),
        ("cancel dev's sessions", guessed_path, "takes `.session_id`"),
        ("cancel dev's sessions", wrapped, "an object around the list `hires`"),
    ];
    let provider = Provider::playing(cases.iter().flat_map(|(_, plan, _)| [says(plan), says(plan)]));
    let project = known_club(&provider);
    for (at, (request, _, fault)) in cases.iter().enumerate() {
        let ran = ask(&project, FLAGS, request);
        let repair = provider.prompts().remove(2 * at + 1);
        assert!(repair.split("The checker refused").nth(1).unwrap().contains(fault), "{request}: {repair}");
        assert!(ran.code != Some(0) && writes(&project).is_empty(), "{request}");
    }
}

#[test]
fn a_mended_plan_runs() {
    let provider =
        Provider::playing([says(cancelling(".", json!({}))), says(cancelling(BY_COACH, json!({"who": "dev"})))]);
    let project = known_club(&provider);
    ask(&project, FLAGS, "cancel dev's sessions").exits(0).says("2 calls");
    assert_eq!(writes(&project), ["update_session {id: 74, status: cancelled}"]);
}

#[test]
fn the_first_of_several_is_not_taken_for_the_one() {
    let provider = Provider::playing([says(json!({"steps": [
        {"id": "found", "tool": "club__list_sessions", "args": {"query": "Sculling basics"}},
        {"id": "cancel", "tool": "club__update_session", "args": {"id": {"$from": "found", "path": "/0/id"}, "status": "cancelled"}}
    ]}))]);
    let project = known_club(&provider);
    ask(&project, FLAGS, "cancel the Sculling basics session").exits(3).says("but found 2");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_path_that_nothing_gave_becomes_a_question() {
    let copying = |to: &str| {
        says(json!({"steps": [{"id": "a", "tool": "copy_files", "args": {"paths": ["docs/guide.md"], "to": to}}]}))
    };
    let provider = Provider::playing([copying("backup/guide.md"), copying("spare/place.md")]);
    let project = provider.project();
    project.write("docs/guide.md", "x");
    let to = |request: &str| {
        project.run(&format!("plan '{request}' --json --model openai/gpt-5")).exits(0).step("a")["args"]["to"].clone()
    };
    assert_eq!(to("keep the manual in backup too"), "backup/guide.md");
    assert!(to("keep the manual elsewhere too")["$ask"].is_string());
}

#[test]
fn a_condition_on_an_object_around_a_list_is_refused_if_declared_and_never_holds_for_an_empty_one() {
    let project = club();
    let output = json!({"type": "object", "properties": {"events": {"type": "array"}, "total": {"type": "integer"}}});
    project.write(
        "tools.json",
        json!([{"name": "find", "inputSchema": {"type": "object"}, "outputSchema": output}]).to_string(),
    );
    project.write(
        "plan.json",
        json!({"steps": [{"id": "a", "tool": "find"}, {"id": "b", "tool": "find", "when": {"$from": "a"}}]})
            .to_string(),
    );
    project.run("check plan.json --tools tools.json").exits(2).says("with the path `/events`");
    for (found, status) in
        [("{events: [], total: 0}", "skipped"), ("{events: [1]}", "succeeded"), ("{id: 1, tags: []}", "succeeded")]
    {
        project.steps(json!([{"id": "a", "tool": "jq", "args": {"filter": found}}, {"id": "b", "tool": "list_files", "when": {"$from": "a"}}]));
        assert_eq!(project.run_plan().exits(0).step("b")["status"], status);
    }
}

#[test]
fn a_list_with_offsets_is_read_whole() {
    let project = club();
    project.steps(json!([{"id": "a", "tool": "club__list_members"}]));
    let ran = project.run_plan().exits(0);
    assert_eq!(ran.step("a")["output"]["members"].as_array().unwrap().len(), 5);
}
