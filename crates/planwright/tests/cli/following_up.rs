//! Corrections in words, and requests that go on from the last run.

use serde_json::json;

use crate::support::Project;
use crate::support::club::{TOOLS, ask, club, with_club, writes};
use crate::support::provider::{Provider, says};
use crate::support::served::AGENT;

const PLAN: &str = "Run this plan?";
const ROWS: &str = "Go ahead?";

#[test]
fn words_at_the_prompt_revise_the_plan_and_show_the_difference() {
    let project = club();
    let screen = project
        .on_terminal(&format!("run {TOOLS} 'list the sessions'"))
        .answer(PLAN, "only the booked ones")
        .answer(PLAN, "not Dev's")
        .answer(PLAN, "make them sparkle nicely")
        .answer(PLAN, "save it as CSV")
        .answer("file be called", "booked.csv")
        .answer(PLAN, "y")
        .exits(0);
    assert!(
        screen.contains("- \"list the sessions\"") && screen.contains("+ \"list the booked sessions\""),
        "{screen}"
    );
    assert!(screen.contains("cannot work that into this plan") && screen.contains("+ write_file"), "{screen}");
    let ids: Vec<String> = project.read("booked.csv").lines().map(|line| line[..2].to_owned()).collect();
    assert_eq!(ids, ["id", "73", "75"]);
}

#[test]
fn words_about_the_real_changes_replace_the_run_before_it_has_written() {
    let project = club();
    let screen = project
        .on_terminal(&format!("run {TOOLS} 'cancel all sessions'"))
        .answer(PLAN, "y")
        .answer(ROWS, "only Cleo's")
        .answer(PLAN, "y")
        .answer(ROWS, "y")
        .exits(0);
    assert!(screen.contains("is cancelled, and has changed nothing"), "{screen}");
    assert_eq!(
        writes(&project),
        ["update_session {id: 73, status: cancelled}", "update_session {id: 75, status: cancelled}"]
    );
}

#[test]
fn a_correction_goes_to_the_command_that_selects_or_is_refused() {
    let project = club();
    let served = project.serve(TOOLS);
    let corrected = |request: &str, words: &str| {
        let plan = served.call(AGENT, "POST /api/v1/plans", json!({"request": request})).is(200);
        let reply = served.call(AGENT, "POST /api/v1/plans/correct", json!({"plan": plan, "words": words}));
        reply.body["plan"]["request"].as_str().map(str::to_owned)
    };
    for (request, words, meant) in [
        (
            "move the sessions an hour later and then cancel them",
            "not Dev's",
            Some("move the sessions an hour later, except Dev's and then cancel them"),
        ),
        ("cancel the sessions, except Dev's", "not Cleo's", Some("cancel the sessions, except Dev's and Cleo's")),
        ("cancel the booked sessions", "only Dev's", Some("cancel Dev's booked sessions")),
        ("cancel the sessions", "only those on Thursday", Some("cancel the sessions on Thursday")),
        ("give Dev's sessions to Ana", "to Cleo instead", Some("give Dev's sessions to Cleo")),
        ("cancel the booked sessions and suspend all novice members", "not Dev's", None),
        ("give Cleo's sessions to Ana", "Dev instead of Cleo", Some("give Dev's sessions to Ana")),
        ("give Cleo's sessions to Ana", "use Dev rather than Ana", Some("give Cleo's sessions to Dev")),
        ("give Cleo's sessions to Ana", "Cleo instead of Dev", None),
        ("cancel Cleo's sessions", "only Dev's", None),
        ("list the sessions", "export them as JSON to x.csv", None),
    ] {
        assert_eq!(corrected(request, words).as_deref(), meant, "{request}: {words}");
    }
}

#[test]
fn the_api_corrects_a_plan_with_the_model_only_where_the_compiler_cannot() {
    let provider = Provider::playing([says(
        json!({"steps": [{"id": "a", "tool": "search_files", "args": {"pattern": "TODO", "path": "src", "whole_word": true}}]}),
    )]);
    let project = provider.project();
    project.write("src/a.py", "# TODO x").settings("model = 'openai/gpt-5'");
    let served = project.serve("--offline");
    let plan = served
        .call(AGENT, "POST /api/v1/plans", json!({"request": "find TODO in src and save it to found.txt"}))
        .is(200);
    let correct =
        |words: &str| served.call(AGENT, "POST /api/v1/plans/correct", json!({"plan": plan, "words": words})).is(200);
    let table = correct("save it as CSV");
    assert_eq!(table["plan"]["steps"][2]["args"]["path"], "found.csv");
    assert!(
        table["difference"].to_string().contains("- write_file") && table["difference"].to_string().contains("tocsv")
    );
    assert_eq!(correct("FIXME instead")["plan"]["steps"][0]["args"]["pattern"], "FIXME");
    assert!(provider.requests().is_empty());
    correct("I am after the bare marker, as people write it");
    assert!(provider.prompts()[0].contains("and said \"I am after the bare marker"));
}

#[test]
fn a_request_goes_on_from_the_last_runs_records_and_reads_nothing_again() {
    let project = club();
    ask(&project, "--yes --continue", "now cancel them").exits(2).says("no run here");
    ask(&project, "--yes", "list Cleo's booked sessions").exits(0);
    ask(&project, "--yes --continue", "now move them two hours later").exits(0);
    assert_eq!(project.calls("club").len(), 2);
    assert_eq!(
        writes(&project),
        [
            "update_session {id: 73, starts: 2026-03-12T11:00:00Z}",
            "update_session {id: 75, starts: 2026-03-19T11:00:00Z}"
        ]
    );
    ask(&project, "--yes --continue", "save them to moved.csv").exits(0);
    assert!(
        project.read("moved.csv").contains("73,Race starts,cleo@example.com,2026-03-12T11:00:00Z")
            && project.calls("club").is_empty()
    );

    ask(&project, "--yes", "cancel Cleo's booked sessions").exits(0);
    ask(&project, "--yes --continue", "cancel Dev's sessions").exits(2);
    ask(&project, "--yes --continue", "save them to gone.json").exits(0);
    assert_eq!(project.read("gone.json").matches(r#""status":"cancelled""#).count(), 2);

    ask(&project, "--yes", "how many sessions are booked").exits(0);
    ask(&project, "--yes --continue", "now cancel them").exits(2).says("no list of whole records");
    assert!(project.calls("club").is_empty());
}

#[test]
fn files_that_were_listed_are_meant_and_not_those_that_are_there_by_now() {
    let project = Project::new();
    project.write("logs/a.log", "").run("run --yes 'list the files in logs'").exits(0);
    project.write("logs/b.log", "").run("run --yes --continue 'now delete them'").exits(0);
    assert!(!project.has("logs/a.log") && project.has("logs/b.log"));
}

#[test]
fn a_model_goes_on_from_the_shape_of_the_last_result() {
    let step = json!({"id": "s2", "tool": "club__update_session", "for_each": {"$from": "s1"}, "args": {"id": {"$item": "/id"}, "status": "cancelled"}});
    let provider = Provider::playing([says(json!({"steps": [step]}))]);
    let project = with_club(provider.project());
    ask(&project, "--yes", "list Dev's sessions").exits(0);
    ask(&project, "--yes --continue --model openai/gpt-5", "we can do without those").exits(0);
    assert_eq!(project.calls("club").len(), 1);
    assert_eq!(writes(&project), ["update_session {id: 74, status: cancelled}"]);
    let prompt = provider.prompts().remove(0);
    assert!(
        prompt.contains("(the result of \"list Dev's sessions\") succeeded -> {id: integer")
            && !prompt.contains("Steering"),
        "{prompt}"
    );
}
