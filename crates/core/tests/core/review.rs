//! How the rows of a request name their records.

use std::sync::Arc;

use planwright_core::approval::*;
use planwright_core::output::Output;
use planwright_core::plan::{self, Step};
use planwright_core::resolve::resolve;
use planwright_core::tool::Tool;
use serde_json::{Value, json};

/// An earlier step: its id, its tool, the steps that it takes from, and its output.
type Earlier<'a> = (&'a str, &'a str, &'a [&'a str], Value);

fn step(written: Value) -> Step {
    let (mut draft, faults) = plan::read(&json!({"steps": [written]}));
    assert!(faults.errors.is_empty(), "{faults:?}");
    draft.steps.remove(0)
}

/// A line for each row of the step `write`, whose tool requires its first argument.
fn rows(earlier: &[Earlier<'_>], mut write: Value) -> Vec<String> {
    let first = write["args"].as_object().unwrap().keys().next().unwrap().clone();
    write["id"] = json!("write");
    let write = step(write);
    let tool = Tool::new(
        &write.tool,
        "",
        json!({"type": "object", "required": Vec::from_iter((first != "$item").then_some(first))}),
    );
    let of = |(id, tool, taken, output): &Earlier<'_>| {
        let input: Value = taken.iter().map(|id| json!({"$from": id})).collect();
        let step = step(json!({"id": id, "tool": tool, "args": {"input": input}}));
        Upstream { step, computes: *tool == "jq", output: Arc::new(Output::structured(output.clone())) }
    };
    let all: Vec<Upstream> = earlier.iter().map(of).collect();
    let named = |id: &str| all.iter().position(|earlier| earlier.step.id == id);
    let resolved =
        resolve(&write, &tool, &Default::default(), &mut |from| Some(all[named(&from.step)?].output.clone()));
    let calls = resolved.unwrap().calls();
    let reached = upstream_of(&write, |id| Some(&all[named(id)?].step));
    let upstream: Vec<Upstream> = reached.iter().map(|step| of(&earlier[named(&step.id).unwrap()])).collect();
    let facts = name_records(&write, &tool, &calls, &upstream);
    let line = |row: &Row| {
        let record = row.record.iter().map(|record| {
            let known = [&record.title, &record.date].into_iter().flatten().map(|text| format!(" {text}"));
            format!("[{}{}]", record.id, known.collect::<String>())
        });
        let changes = row.changes.iter().map(|Change { field, old, new, name, old_name }| {
            let [name, old_name] =
                [name, old_name].map(|name| name.as_ref().map(|name| format!("({name})")).unwrap_or_default());
            let old = old.as_ref().map(|old| format!("{old}{old_name}>")).unwrap_or_default();
            format!("{field}:{old}{new}{name}")
        });
        record.chain(changes).collect::<Vec<_>>().join(" ").replace('"', "")
    };
    Review::of([StepCalls { calls, facts, ..StepCalls::default() }]).unwrap().rows().iter().map(line).collect()
}

fn item(path: &str) -> Value {
    json!({"$item": path})
}

fn from(step: &str, path: &str) -> Value {
    json!({"$from": step, "path": path})
}

fn jobs() -> Value {
    json!([
        {"id": 1, "created_at": "2026-01-01", "title": "Oil", "due_on": "2026-02-01", "state": "open", "owner_id": 2},
        {"id": 2, "created_at": "2026-01-02", "title": "Wax", "due_on": "2026-02-02", "state": "held", "owner_id": 2}
    ])
}

fn people() -> Value {
    json!({"people": [{"id": 1, "name": "Ana", "state": "away"}, {"id": 2, "name": "Ben", "state": "here"}]})
}

fn reads() -> Vec<Earlier<'static>> {
    vec![("people", "s__find_people", &[], people()), ("jobs", "s__list_jobs", &[], jobs())]
}

fn with(step: Earlier<'static>) -> Vec<Earlier<'static>> {
    [reads(), vec![step]].concat()
}

#[test]
fn a_record_beside_its_arguments_names_the_row_and_the_arguments_do_not() {
    let chosen = json!([{"record": jobs()[1], "args": {"job_id": "2", "title": "Polish", "owner_id": 1}}]);
    let args =
        json!({"job_id": item("/args/job_id"), "title": item("/args/title"), "owner_id": item("/args/owner_id")});
    let earlier = with(("pick", "jq", &["people", "jobs"], chosen));
    let expected = ["[2 Wax 2026-02-02] title:Wax>Polish owner_id:2>1"];
    assert_eq!(rows(&earlier, json!({"tool": "s__assign", "for_each": from("pick", ""), "args": args})), expected);
    let whole = json!({"tool": "s__update_job", "for_each": from("pick", ""), "args": item("/args")});
    assert_eq!(rows(&earlier, whole), expected);
    let one = json!({"tool": "s__remove", "args": {"id": from("pick", "/0/args/job_id")}});
    assert_eq!(rows(&earlier, one), ["[2 Wax 2026-02-02]"]);
}

#[test]
fn paths_straight_into_records_name_them_and_the_records_that_other_ids_stand_for() {
    let args = json!({"owner_id": from("people", "/people/0/id"), "job_id": item("/id"), "state": "held"});
    assert_eq!(
        rows(&reads(), json!({"tool": "s__update_job", "for_each": from("jobs", ""), "args": args})),
        [
            "[1 Oil 2026-02-01] owner_id:2>1(Ana) state:open>held",
            "[2 Wax 2026-02-02] owner_id:2>1(Ana) state:held>held"
        ]
    );
}

#[test]
fn equal_ids_in_two_tables_are_told_apart_or_left_unnamed() {
    let write = |tool: &str| json!({"tool": tool, "for_each": from("ids", ""), "args": {"id": item(""), "state": "x"}});
    let both = with(("ids", "jq", &["people", "jobs"], json!([2])));
    assert_eq!(rows(&both, write("s__update_job")), ["[2 Wax 2026-02-02] state:held>x"]);
    assert_eq!(rows(&both, write("s__update")), ["id:2 state:x"]);
    let mut chain = with(("ids", "jq", &["jobs"], json!([2])));
    chain[1].2 = &["people"];
    assert_eq!(rows(&chain, write("s__update")), ["[2 Wax 2026-02-02] state:held>x"]);
}

#[test]
fn an_id_that_only_happens_to_be_equal_names_nothing() {
    let literal = json!({"tool": "s__update_job", "args": {"job_id": 1, "state": from("people", "/people/0/state")}});
    assert_eq!(rows(&reads(), literal), ["job_id:1 state:away"]);
    let referred = json!({"tool": "s__update_owner", "args": {"id": from("jobs", "/1/owner_id"), "state": "x"}});
    assert_eq!(rows(&reads(), referred), ["id:2 state:x"]);
}

#[test]
fn a_number_is_not_taken_for_another_records_id() {
    let notes = json!([
        {"id": 3, "number": 1, "title": "First", "user": {"id": 3, "name": "Ana"}},
        {"id": 9, "number": 3, "title": "Third", "user": {"id": 3, "name": "Ana"}}
    ]);
    let chosen = json!([{"record": notes[1], "args": {"index": 3}}]);
    let earlier: [Earlier<'_>; 2] = [("notes", "listNotes", &[], notes), ("pick", "jq", &["notes"], chosen)];
    let args = json!({"owner": "me", "index": item("/args/index"), "body": {"title": "New"}});
    let write = json!({"tool": "editNote", "for_each": from("pick", ""), "args": args});
    assert_eq!(rows(&earlier, write), ["[3 Third] owner:me body.title:Third>New"]);
}

#[test]
fn old_values_come_from_the_record_as_it_was_read() {
    let changed = json!([{"id": 2, "title": "Wax", "state": "done"}]);
    let args = json!({"id": item("/id"), "state": item("/state")});
    let write = json!({"tool": "s__update", "for_each": from("set", ""), "args": args});
    let earlier = with(("set", "jq", &["people", "jobs"], changed));
    assert_eq!(rows(&earlier, write), ["[2 Wax 2026-02-02] state:held>done"]);
}

#[test]
fn fields_are_found_however_the_arguments_and_the_record_wrap_them() {
    let record = json!({"key": "A-1", "fields": {"summary": "Oil", "dueAt": 1_772_454_600, "dueDate": null,
        "start": {"time": "9"}, "end": {"time": "10"}}});
    for (mut args, expected) in [
        (json!({"field": "summary", "new_value": "x"}), "summary:Oil>x"),
        (json!({"changes": [{"field": "summary", "value": "x"}]}), "changes.summary:Oil>x"),
        (json!({"patch": {"due_date": "x", "end": {"time": "11"}}}), "patch.due_date:null>x patch.end.time:10>11"),
        (json!({"new_summary": "x", "other": 1}), "new_summary:Oil>x other:1"),
    ] {
        args["key"] = from("get", "/key");
        let found = rows(&[("get", "get", &[], record.clone())], json!({"tool": "edit", "args": args}));
        assert_eq!(found, [format!("[A-1 Oil 2026-03-02 12:30 UTC] {expected}")]);
    }
}

#[test]
fn what_is_added_to_a_record_replaces_nothing() {
    let write = json!({"tool": "s__add_note", "args": {"job_id": from("jobs", "/0/id"), "title": "Soon"}});
    assert_eq!(rows(&reads(), write), ["[1 Oil 2026-02-01] title:Soon"]);
}

#[test]
fn a_list_of_ids_and_a_natural_key_are_named_too() {
    let many = json!({"tool": "s__close_jobs", "args": {"job_ids": from("ids", "")}});
    assert_eq!(rows(&with(("ids", "jq", &["jobs"], json!([2, 1]))), many), ["[[2,1] Wax; Oil]"]);
    let found = json!([{"handle": "ana", "first_name": "Ana", "last_name": "Li", "role": "guest"}]);
    let write = json!({"tool": "set_role", "args": {"handle": from("who", "/0/handle"), "role": "host"}});
    assert_eq!(rows(&[("who", "find", &[], found)], write), ["[ana Ana Li] role:guest>host"]);
}

#[test]
fn a_record_with_no_title_is_known_by_the_names_in_it() {
    let found = json!({"id": "X-1", "state": "NEW", "firm": "Acme Mills", "contact_name": "Ana Li", "town": "Oslo"});
    let write = json!({"tool": "drop", "args": {"id": from("get", "/id")}});
    assert_eq!(rows(&[("get", "get", &[], found)], write), ["[X-1 Acme Mills, Ana Li]"]);
}

#[test]
fn row_numbers_are_read_strictly() {
    assert_eq!(read_row_numbers(" 2, 5-7 9"), Ok(vec![2, 5, 6, 7, 9]));
    for typed in ["", ",", "a", "3-1", "-2", "1-", "1 - 3", "1.5", "0-18446744073709551615"] {
        assert!(read_row_numbers(typed).is_err(), "{typed}");
    }
}

#[test]
fn an_id_that_a_filter_picked_is_named_with_the_one_that_it_replaces() {
    let write = || json!({"tool": "update_job", "args": {"id": from("jobs", "/0/id"), "owner_id": from("pick", "")}});
    let with = |source: &'static [&'static str], people: Value| {
        let earlier = [
            ("jobs", "list_jobs", &[][..], jobs()),
            ("people", "list_people", &[][..], people),
            ("pick", "jq", source, json!(1)),
        ];
        rows(&earlier, write())
    };
    assert_eq!(with(&["people"], people()), ["[1 Oil 2026-02-01] owner_id:2(Ben)>1(Ana)"]);
    // The filter may have taken a team's id, or have taken it from either list.
    let in_teams = json!([{"id": 1, "name": "Ana", "team": 2}, {"id": 2, "name": "Ben", "team": 1}]);
    assert_eq!(with(&["people"], in_teams), ["[1 Oil 2026-02-01] owner_id:2>1"]);
    assert_eq!(with(&["people", "jobs"], people()), ["[1 Oil 2026-02-01] owner_id:2>1"]);
}
