//! Errands over a server that declares no outputs: what they change, and when they stop.

use serde_json::json;

use crate::support::Project;
use crate::support::club::{TOOLS, ask, club, writes};
use crate::support::http::{Server, reply};

/// One project for all, so that the later requests are planned with the shapes that the earlier ones saw.
fn each_does(cases: &[(&str, &[&str])]) {
    let project = club();
    for (request, expected) in cases {
        let ran = ask(&project, "--yes", request);
        assert_eq!(writes(&project), *expected, "{request}\n{}{}", ran.stdout, ran.stderr);
        ran.exits(0);
    }
}

#[test]
fn records_are_selected_through_links_pages_and_tables() {
    each_does(&[
        ("lend the Grey Swan to Dev", &["create_hire {boat_code: B3, member_id: 5}"]),
        ("extend the hires of double boats by 2 days", &["extend_hire {days: 2, hire_id: H-13}"]),
        ("give Dev's sessions to Cleo", &["update_session {coach_email: cleo@example.com, id: 74}"]),
        ("set the fee to 10 for boats not inspected since January", &["update_boat {code: B3, fee: 10}"]),
        ("return the hire that is due first", &["return_hire {hire_id: H-15}"]),
        ("delete suspended members", &["delete_member {id: 3}"]),
        (
            "suspend everyone with an overdue hire",
            &["update_member {id: 1, suspended: true}", "update_member {id: 4, suspended: true}"],
        ),
        ("add a note 'pay the fee' to every novice member except Ana", &["add_note {member_id: 3, text: pay the fee}"]),
    ]);
}

#[test]
fn new_values_follow_from_old_ones_and_keep_the_tools_forms() {
    each_does(&[
        ("move Ana up a level", &["update_member {id: 1, level: club}"]),
        (
            "raise the fee of all doubles by 10%",
            &["update_boat {code: B2, fee: 22}", "update_boat {code: B3, fee: 19.8}"],
        ),
        ("give the Heron the same fee as the Otter", &["update_boat {code: B1, fee: 30}"]),
        ("mark the Otter as inspected today", &["update_boat {code: B4, inspected: 11/03/2026}"]),
        ("push the Steering session back by 2 hours", &["update_session {id: 74, starts: 2026-03-12T13:00:00Z}"]),
        ("make the Steering session 15 minutes longer", &["update_session {id: 74, minutes: 60}"]),
        (
            "book a 30-minute session called Rigging with Dev for the first free slot tomorrow",
            &[
                "create_session {coach_email: dev@example.com, minutes: 30, starts: 2026-03-12T10:30:00Z, title: Rigging}",
            ],
        ),
    ]);
}

#[test]
fn what_has_ended_is_not_acted_on_again() {
    each_does(&[
        ("Ana brought back the Heron", &["return_hire {hire_id: H-12}"]),
        (
            "extend Ana's hires by a week",
            &["extend_hire {days: 7, hire_id: H-12}", "extend_hire {days: 7, hire_id: H-13}"],
        ),
        ("cancel Cleo's sessions tomorrow", &["update_session {id: 73, status: cancelled}"]),
        ("cancel Cleo's next session", &["update_session {id: 73, status: cancelled}"]),
    ]);
}

#[test]
fn a_false_condition_and_all_of_nothing_succeed_and_say_so() {
    let project = club();
    ask(&project, "--yes", "if Ana has more than 2 boats out, suspend her")
        .exits(0)
        .says("\"suspend her\" was not done")
        .says("\"Ana has more than 2 boats out\" gave 2");
    assert!(writes(&project).is_empty());
    ask(&project, "--yes", "extend Dev's overdue hires by a day").exits(0).says("Nothing matched");
    assert!(writes(&project).is_empty());
    ask(&project, "--yes", "if Ana has more than 2 boats out, suspend her; otherwise move her up a level").exits(0);
    assert_eq!(writes(&project), ["update_member {id: 1, level: club}"]);
}

#[test]
fn the_one_of_several_is_a_question_even_with_a_yes() {
    let project = club();
    ask(&project, "--yes", "suspend Ben").exits(3).says("1. Ben Okoye (id 2)").says("2. Ben Marsh (id 3)");
    assert!(writes(&project).is_empty());
    let steps = project.on_run("show RUN --json").exits(0).json()["steps"].take();
    let asking = steps.as_array().unwrap().iter().find(|step| step["status"] == "waiting").unwrap();
    project.on_run(&format!("answer RUN {} 2", asking["id"].as_str().unwrap())).exits(0);
    assert_eq!(writes(&project), ["update_member {id: 3, suspended: true}"]);
}

#[test]
fn a_request_that_is_not_wholly_understood_changes_nothing() {
    let project = club();
    for request in [
        "cancel Cleo's outdoor sessions",
        "suspend Gordon",
        "delete the Heron",
        "delete Ana's note",
        "remove Ana's email",
        "Ana and Dev have paid, so both can go",
        "cancel both sessions",
        "email Ana the invoice",
    ] {
        let ran = ask(&project, "--yes", request);
        assert!(ran.code != Some(0) && writes(&project).is_empty(), "{request}\n{}", ran.stdout);
    }
    ask(&project, "--yes", "cancel Cleo's outdoor sessions").exits(1).says("`outdoor`").says("nothing was changed");
}

#[test]
fn a_list_that_fails_or_holds_no_records_stops_before_any_write() {
    for (fault, cause) in
        [("out of order", "out of order"), ("nothing", "returned nothing"), ("prose", "returned prose")]
    {
        let project = club();
        ask(project.write("fault", fault), "--yes", "return all of Ana's hires").exits(1).says(cause);
        assert!(writes(&project).is_empty());
    }
}

#[test]
fn a_list_that_has_changed_its_shape_stops_a_plan_that_was_made_for_the_old_one() {
    let project = club();
    ask(&project, "--yes", "return all overdue hires").exits(0);
    project.run(&format!("plan {TOOLS} 'return all overdue hires'")).exits(0).never_says("planwright.look");
    ask(project.write("fault", "renamed"), "--yes", "return all overdue hires").exits(1).says("due");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_list_that_is_cut_is_searched_again_or_not_acted_on() {
    let project = club();
    ask(project.write("capped", ""), "--yes", "cancel the Steering session").exits(0);
    assert!(project.calls("club").contains(&r#"list_sessions {"query": "Steering"}"#.to_owned()));
    assert_eq!(writes(&project), ["update_session {id: 74, status: cancelled}"]);
    ask(&project, "--yes", "cancel all of Cleo's sessions").exits(1).says("only a part of its list");
    assert!(writes(&project).is_empty());
}

#[test]
fn the_first_approval_shows_the_reads_and_the_second_the_real_changes() {
    let project = club();
    ask(&project, "", "cancel all of Cleo's sessions").exits(3).says("planwright.look").says("club__update_session");
    assert!(project.calls("club").is_empty());
    project.on_run("approve RUN").exits(3).says("\"Race starts\"").says("status: \"booked\" -> \"cancelled\"");
    assert!(writes(&project).is_empty());
    project.on_run("approve RUN --leave-out 1").exits(0);
    assert_eq!(writes(&project), ["update_session {id: 75, status: cancelled}"]);
}

#[test]
fn values_that_only_the_completed_plan_has_are_shown_before_they_are_written() {
    let project = club();
    ask(
        &project,
        "",
        "if Ana has an overdue hire, book a 20-minute session called Rigging with zoe@example.com on Friday at 10am",
    )
    .exits(3);
    project.on_run("approve RUN").exits(3).says("2026-03-13T10:00:00Z");
    assert!(writes(&project).is_empty());
    project.on_run("approve RUN").exits(0);
    assert_eq!(writes(&project).len(), 1);
}

#[test]
fn a_preview_looks_and_shows_the_real_calls() {
    let project = club();
    ask(&project, "--preview", "cancel all of Cleo's sessions").exits(3).says(r#"id: 75  status: "cancelled""#);
    assert!(writes(&project).is_empty());
    project.on_run("approve RUN").exits(0);
    assert_eq!(writes(&project).len(), 2);
}

/// A tracker whose issues have both an id and a number, and a milestone with a state of its own.
fn tracker() -> (Project, Server) {
    let issue = |id: u32, number: u32, title: &str, milestone: Option<&str>| {
        let milestone = milestone.map(|title| json!({"id": 1, "title": title, "state": "open"}));
        json!({"id": id, "number": number, "title": title, "state": "open", "milestone": milestone, "due_date": "2026-04-01T12:00:00Z"})
    };
    let issues = json!([issue(2, 1, "Slow search", Some("v1")), issue(3, 2, "Typo", None), issue(9, 3, "Crash", None)]);
    let server =
        Server::start(move |seen, _| reply(200, if seen.method == "GET" { issues.clone() } else { json!({}) }));
    let parameter =
        |name: &str, kind: &str| json!({"name": name, "in": "path", "required": true, "schema": {"type": kind}});
    let (owner, repo) = (parameter("owner", "string"), parameter("repo", "string"));
    let state =
        json!({"name": "state", "in": "query", "schema": {"type": "string", "enum": ["closed", "open", "all"]}});
    let fields = json!({"state": {"type": "string"}, "milestone": {"type": "integer"}, "due_date": {"type": "string", "format": "date-time"}});
    let body = json!({"content": {"application/json": {"schema": {"type": "object", "properties": fields}}}});
    let document = json!({"openapi": "3.0.0", "servers": [{"url": server.url}], "paths": {
        "/repos/{owner}/{repo}/issues": {"parameters": [owner, repo], "get": {"operationId": "issueListIssues", "parameters": [state]}},
        "/repos/{owner}/{repo}/issues/{index}": {
            "parameters": [owner, repo, parameter("index", "integer")],
            "patch": {"operationId": "issueEditIssue", "requestBody": body},
            "delete": {"operationId": "issueDelete"}
        }
    }});
    let project = Project::new().env("TZ", "UTC");
    project.write("tracker.json", document.to_string());
    (project, server)
}

#[test]
fn an_api_is_asked_for_the_state_that_is_meant_and_changed_by_the_number_that_it_takes() {
    for (request, expected) in [
        ("close issue 3 in ana/app", &[r#"PATCH /repos/ana/app/issues/3 {"state":"closed"}"#][..]),
        (
            "close all open issues in milestone v1 of ana/app",
            &["GET /repos/ana/app/issues?state=open ", r#"PATCH /repos/ana/app/issues/1 {"state":"closed"}"#],
        ),
        (
            "postpone issue 3 in ana/app by two days",
            &[
                "GET /repos/ana/app/issues?state=all ",
                r#"PATCH /repos/ana/app/issues/3 {"due_date":"2026-04-03T12:00:00Z"}"#,
            ],
        ),
    ] {
        let (project, server) = tracker();
        project.run(&format!("run --yes --offline --tools tracker.json '{request}'")).exits(0);
        let calls: Vec<String> =
            server.seen().iter().map(|seen| format!("{} {} {}", seen.method, seen.target, seen.body)).collect();
        assert_eq!(calls, expected, "{request}");
    }
}

#[test]
fn a_word_before_the_noun_selects_in_a_list_and_in_what_is_saved() {
    let project = club();
    ask(&project, "--yes", "list the booked sessions").exits(0).says("Steering").never_says("Sculling");
    ask(&project, "--yes", "list the overdue hires and save them to late.csv").exits(0);
    let ids: Vec<String> = project.read("late.csv").lines().map(|line| line[..4].to_owned()).collect();
    assert_eq!(ids, ["hire", "H-12", "H-15"]);
}

#[test]
fn what_is_listed_can_be_acted_on_in_the_same_request() {
    let project = club();
    ask(&project, "--yes", "list Dev's sessions, and then cancel them").exits(0);
    assert_eq!(writes(&project), ["update_session {id: 74, status: cancelled}"]);
}

#[test]
fn what_is_not_needed_is_what_goes() {
    let project = club();
    for request in [
        "We don't need the Steering sessions. Cancel all future ones.",
        "I don't want Dev's sessions. Cancel all future ones.",
        "We don't need any more Steering sessions. Cancel all future ones.",
    ] {
        ask(&project, "--yes --no-memory", request).exits(0);
        assert_eq!(writes(&project), ["update_session {id: 74, status: cancelled}"], "{request}");
    }
}

#[test]
fn what_is_put_off_comes_later() {
    let project = club();
    for request in ["put off the Steering session by two days", "put the Steering session off by two days"] {
        ask(&project, "--yes --no-memory", request).exits(0);
        assert_eq!(writes(&project), ["update_session {id: 74, starts: 2026-03-14T11:00:00Z}"], "{request}");
    }
}
