//! A plan that was taught once, filled with the values of other requests.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::club::{TOOLS, ask, club, writes};

const TAUGHT: &str = "scrub the Heron with a surcharge of $4";

/// The built-in planner knows neither the verb nor the noun.
fn lesson() -> Value {
    let filter = "data | map(select(.name == $name)) | .[0] | {code, fee: ((.fee | tonumber) + 4)}";
    json!({"request": TAUGHT, "steps": [
        {"id": "boats", "tool": "club__list_boats"},
        {"id": "boat", "tool": "jq", "args": {"filter": filter, "input": {"$from": "boats"}, "vars": {"name": "Heron"}}},
        {"id": "charge", "tool": "club__update_boat",
            "args": {"code": {"$from": "boat", "path": "/code"}, "fee": {"$from": "boat", "path": "/fee"}}}
    ]})
}

fn taught(lesson: &Value) -> Project {
    let project = club();
    project.write("lessons.jsonl", lesson.to_string()).run(&format!("learn lessons.jsonl {TOOLS}")).exits(0);
    project
}

#[test]
fn another_request_of_the_kind_gets_the_same_steps_and_names_their_source_until_it_is_forgotten() {
    let (project, request) = (taught(&lesson()), "Please scrub the Grey Swan with a surcharge of $7.50");
    ask(&project, "--yes", request).exits(0).says(TAUGHT);
    assert_eq!(writes(&project), ["update_boat {code: B3, fee: 25.5}"]);
    assert_eq!(project.run(&format!("plan {TOOLS} --json '{request}'")).exits(0).json()["planner"]["pattern"], TAUGHT);
    project.run("memory list").exits(0).says(TAUGHT);
    project.run("memory forget 1").exits(0);
    assert_ne!(ask(&project, "--yes", request).code, Some(0));
    assert!(writes(&project).is_empty());
}

#[test]
fn a_plan_that_was_approved_teaches_as_one_that_was_learnt_does() {
    let project = club();
    project.write("plan.json", lesson().to_string()).run(&format!("run --plan plan.json {TOOLS}")).exits(3);
    project.on_run("approve RUN").exits(3);
    ask(&project, "--yes", "scrub the Otter with a surcharge of $1").exits(0);
    assert_eq!(writes(&project), ["update_boat {code: B4, fee: 31}"]);
}

#[test]
fn a_word_that_the_pattern_has_no_place_for_is_never_lost() {
    let project = taught(&lesson());
    for request in [
        "scrub the Otter with a surcharge of $5 unless it is a quad",
        "scrub all boats except the Otter with a surcharge of $5",
        "scrub the Otter and the Heron with a surcharge of $5",
        "scrub the Otter with a surcharge of 5%",
        "scrub the Otter with a surcharge of $5 tomorrow",
        "don't scrub the Otter with a surcharge of $5",
    ] {
        let ran = ask(&project, "--yes", request);
        assert!(ran.code != Some(0) && writes(&project).is_empty(), "{request}\n{}", ran.stdout);
    }
}

#[test]
fn element_0_of_a_taught_plan_means_the_only_one() {
    let filter = r#"map(select(.title | contains($title))) | .[0].id"#;
    let project = taught(&json!({"request": "park the 'Steering' session", "steps": [
        {"id": "all", "tool": "club__list_sessions"},
        {"id": "one", "tool": "jq", "args": {"filter": filter, "input": {"$from": "all"}, "vars": {"title": "Steering"}}},
        {"id": "park", "tool": "club__update_session", "args": {"id": {"$from": "one"}, "minutes": 0}}
    ]}));
    ask(&project, "--yes", "park the 'Capsize' session").exits(0);
    assert_eq!(writes(&project), ["update_session {id: 75, minutes: 0}"]);
    ask(&project, "--yes", "park the 'Sculling' session").exits(3).says("found 2");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_date_follows_the_day_that_it_is_said_on() {
    let project = taught(&json!({"request": "stamp boat B1 for tomorrow", "day": "2026-01-20T09:00:00", "steps": [
        {"tool": "club__update_boat", "args": {"code": "B1", "inspected": "21/01/2026"}}
    ]}));
    ask(&project, "--yes", "stamp boat B4 for Friday").exits(0);
    assert_eq!(writes(&project), ["update_boat {code: B4, inspected: 13/03/2026}"]);
}
