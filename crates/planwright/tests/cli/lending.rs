//! Errands over a service whose lists have pages and whose records point to each other.

use serde_json::{Value, json};

use crate::support::http::{Seen, Server, reply};
use crate::support::{Project, Ran};

fn records(path: &str) -> Vec<Value> {
    let loan = |(id, who, due, returned): (u32, u32, &str, Option<&str>)| {
        let status = if returned.is_some() { "returned" } else { "out" };
        json!({"id": id, "borrower_id": who, "due_date": due, "status": status, "returned_at": returned})
    };
    let loans = [
        (101, 1, "2026-03-01", None),
        (102, 2, "2026-03-02", Some("2026-03-04")),
        (103, 2, "2026-04-01", None),
        (104, 2, "2026-02-20", None),
        (105, 1, "2026-03-05", None),
    ];
    let reminder = |id: u32, loan: u32, day: &str| json!({"id": id, "loan_id": loan, "sent_on": day});
    match path {
        "/people" => vec![
            json!({"id": 1, "name": "Maya Chen"}),
            json!({"id": 2, "name": "Priya Nair"}),
            json!({"id": 3, "name": "Tom Becker"}),
        ],
        "/reminders" => vec![reminder(1, 101, "2026-03-10"), reminder(2, 104, "2026-02-22")],
        _ => loans.map(loan).to_vec(),
    }
}

fn page(seen: &Seen) -> Value {
    let (all, page) = (
        records(seen.target.split('?').next().unwrap()),
        seen.query("page").map_or(1, |page| page.parse::<usize>().unwrap()),
    );
    json!({"data": all.chunks(2).nth(page - 1).unwrap_or_default(), "total": all.len()})
}

fn desk() -> (Server, Project) {
    let server = Server::start(|seen, _| reply(200, page(seen)));
    let (number, day) = (json!({"type": "integer"}), json!({"type": "string", "format": "date"}));
    let list = |name: &str, fields: Value| {
        let data = json!({"type": "array", "items": {"type": "object", "properties": fields}});
        let schema = json!({"type": "object", "properties": {"data": data, "total": number}});
        json!({"get": {"operationId": name, "responses": {"200": {"content": {"application/json": {"schema": schema}}}},
            "parameters": [{"name": "page", "in": "query", "schema": {"type": "integer", "default": 1}}]}})
    };
    let loan = json!({"id": number, "due_date": day, "returned_at": day, "status": {"enum": ["out", "returned"]},
        "borrower_id": {"type": "integer", "description": "The person who has it"}});
    let project = Project::new().env("PLANWRIGHT_NOW", "2026-03-11T08:00:00Z").env("TZ", "UTC");
    project.api(
        &server.url,
        json!({"/loans": list("listLoans", loan),
            "/people": list("listPeople", json!({"id": number, "name": {"type": "string"}})),
            "/reminders": list("listReminders", json!({"id": number, "loan_id": number, "sent_on": day}))}),
    );
    (server, project)
}

pub fn run(project: &Project, request: &str) -> Ran {
    project.run(&format!("run --yes --offline --no-memory --json {}", shlex::try_quote(request).unwrap()))
}

pub fn answer(project: &Project, request: &str) -> Value {
    let steps = run(project, request).exits(0).json()["steps"].take();
    steps.as_array().unwrap().last().unwrap()["output"].clone()
}

pub fn ids_found(project: &Project, request: &str) -> Vec<u64> {
    answer(project, request).as_array().unwrap().iter().map(|record| record["id"].as_u64().unwrap()).collect()
}

#[test]
fn records_are_selected_by_those_that_are_linked_to_them_or_are_not() {
    let (_server, project) = desk();
    for (request, wanted) in [
        ("show the overdue loans with a reminder in the last 7 days", vec![101]),
        ("show the overdue loans without a reminder in the last 7 days", vec![104, 105]),
        ("show overdue loans that have not had a reminder in the last 7 days", vec![104, 105]),
        ("show the overdue loans with no reminders", vec![105]),
        ("show Priya's overdue loans", vec![104]),
        ("list the people with no overdue loans", vec![3]),
        ("show the overdue loans with borrower_id 1", vec![101, 105]),
    ] {
        assert_eq!(ids_found(&project, request), wanted, "{request}");
    }
    run(&project, "which loans were returned late?").exits(1).says("`late`");
}

#[test]
fn a_list_that_is_saved_is_whole_and_filtered_or_the_request_stops() {
    let (_server, project) = desk();
    let ids = |file: &str| project.read(file).lines().map(|line| line[..3].to_owned()).collect::<Vec<_>>().join(" ");
    run(&project, "save the overdue loans to late.csv").exits(0);
    assert_eq!(ids("late.csv"), "id, 101 104 105");
    run(&project, "list the loans and save them to all.csv, then copy all.csv to copy.csv").exits(0);
    assert_eq!(ids("copy.csv"), "id, 101 102 103 104 105");
    for (request, lost) in [
        ("find the overdue loans and save them to a.csv, then copy a.csv to b.csv", "overdue"),
        ("list the loans that are overdue and save them to a.txt", "overdue"),
        ("list the people in sales and save them to a.txt", "sales"),
    ] {
        let gaps = run(&project, request).exits(2).json()["gaps"].take();
        assert!(gaps[0]["reason"].as_str().unwrap().contains(lost), "{request}: {gaps}");
    }
}
