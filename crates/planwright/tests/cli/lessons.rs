//! Questions and errands over three kinds of record, of which each has many of the next.

use serde_json::{Value, json};

use crate::lending::{answer, ids_found, run};
use crate::support::Project;
use crate::support::http::{Server, reply};

fn records(kind: &str) -> Value {
    let parent = |(id, name, town, email, credit): (u32, &str, &str, Option<&str>, f64)| json!({"id": id, "name": name, "town": town, "email": email, "credit": credit, "notes": (id == 1).then_some("has a key"), "last_billed": (id > 1).then(|| format!("2026-0{id}-01")), "active": id < 3});
    let pupil = |(id, name, parent, instrument, born, grade): (u32, &str, u32, &str, &str, u32)| json!({"id": id, "name": name, "parent_id": parent, "instrument": instrument, "born": born, "grade": grade, "tags": if id == 11 { vec!["exam", "choir"] } else { vec![] }});
    let lesson = |(id, pupil, date, fee, status, paid): (u32, u32, &str, f64, &str, bool)| json!({"id": id, "pupil_id": pupil, "date": date, "fee": fee, "status": status, "paid": paid});
    match kind {
        "/parents" => json!(
            [
                (1, "Ida Moss", "Bath", Some("ida@example.com"), 10.0),
                (2, "Jon Park", "Wells", None, 0.0),
                (3, "Kay Lowe", "Bath", Some("kay@example.com"), 5.0),
            ]
            .map(parent)
        ),
        "/pupils" => json!(
            [
                (11, "Ali", 1, "piano", "2015-04-02", 3),
                (12, "Bea", 1, "violin", "2012-08-19", 6),
                (13, "Cal", 2, "piano", "2017-01-30", 2),
            ]
            .map(pupil)
        ),
        _ => json!(
            [
                (101, 11, "2026-03-02", 20.1, "done", false),
                (102, 11, "2026-03-16", 30.0, "booked", true),
                (103, 11, "2026-03-23", 25.0, "booked", true),
                (104, 13, "2026-03-04", 40.0, "done", true),
                (105, 12, "2026-03-18", 20.2, "booked", false),
            ]
            .map(lesson)
        ),
    }
}

fn school() -> (Server, Project) {
    let server =
        Server::start(|seen, _| reply(200, if seen.method == "GET" { records(&seen.target) } else { json!({}) }));
    let [text, number, key] = ["string", "number", "integer"].map(|name| json!({"type": name}));
    let day = json!({"type": "string", "format": "date"});
    let mut paths = json!({});
    for (kind, required, fields) in [
        (
            "Parent",
            "name",
            json!({"name": text, "town": text, "email": text, "credit": number, "notes": text, "active": {"type": "boolean"}}),
        ),
        (
            "Pupil",
            "name",
            json!({"name": text, "parent_id": key, "instrument": {"enum": ["piano", "violin"]}, "born": day, "grade": key, "tags": {"type": "array", "items": text}}),
        ),
        (
            "Lesson",
            "date",
            json!({"pupil_id": key, "date": day, "fee": number, "minutes": key, "status": {"enum": ["booked", "done"]}, "paid": {"type": "boolean"}}),
        ),
    ] {
        let body = |required: &[&str]| json!({"required": true, "content": {"application/json": {"schema": {"type": "object", "properties": fields, "required": required}}}});
        let (path, id) = (
            format!("/{}s", kind.to_lowercase()),
            json!([{"name": "id", "in": "path", "required": true, "schema": key}]),
        );
        paths[&path] = json!({"get": {"operationId": format!("list{kind}s")},
            "post": {"operationId": format!("create{kind}"), "requestBody": body(&[required])}});
        paths[&format!("{path}/{{id}}")] = json!({
            "patch": {"operationId": format!("update{kind}"), "parameters": id, "requestBody": body(&[])},
            "delete": {"operationId": format!("delete{kind}"), "parameters": id}});
    }
    let project = Project::new().env("PLANWRIGHT_NOW", "2026-03-11T08:00:00Z").env("TZ", "UTC");
    project.api(&server.url, paths);
    (server, project)
}

#[test]
fn all_that_is_said_of_a_linked_record_holds_of_the_same_one() {
    let (_server, project) = school();
    for (request, wanted) in [
        ("which pupils have no upcoming lessons", vec![13]),
        ("list the pupils with no unpaid past lessons", vec![12, 13]),
        ("list the pupils with an unpaid booked lesson", vec![12]),
        ("list the pupils with a lesson that is not booked", vec![11, 13]),
        ("list the pupils with a booked lesson but no done lessons", vec![12]),
        ("which pupils have had a lesson", vec![11, 13]),
        ("list the parents with no unpaid lessons", vec![2, 3]),
        ("list the parents with more than one pupil", vec![1]),
        ("list the parents with fewer than 2 pupils", vec![2, 3]),
        ("list the pupils with more than 21 lessons", vec![]),
        ("list the pupils with at least two booked lessons", vec![11]),
        ("who has no email", vec![2]),
        ("parents not billed since 15 February", vec![1, 2]),
        ("lessons not paid in March", vec![101, 105]),
        ("which pupil has the most lessons", vec![11]),
        ("list the pupils whose lessons are all paid", vec![13]),
        ("which pupils have only booked lessons", vec![12]),
    ] {
        assert_eq!(ids_found(&project, request), wanted, "{request}");
    }
}

#[test]
fn a_question_gets_the_field_the_count_or_the_total_that_it_asks_for() {
    let (_server, project) = school();
    for (request, wanted) in [
        ("how many pupils are there", json!(3)),
        ("what is Ida's email", json!([{"name": "Ida Moss", "email": "ida@example.com"}])),
        ("what is the name of the youngest pupil", json!([{"name": "Cal"}])),
        ("what are the names of the parents with no email", json!([{"name": "Jon Park"}])),
        ("what is the total fee of the unpaid lessons", json!(40.3)),
        ("what is the average credit of the parents in Bath", json!(7.5)),
        ("how many lessons are done or unpaid", json!(3)),
        ("how many lessons are done or have a fee over 28", json!(3)),
        ("total fee of the lessons that are done or not paid", json!(80.3)),
        ("when was Bea born", json!([{"name": "Bea", "born": "2012-08-19"}])),
        ("how many pupils are not tagged exam", json!(2)),
        ("what tags does Ali have", json!([{"name": "Ali", "tags": ["exam", "choir"]}])),
        ("is lesson 104 booked", json!([{"id": 104, "status": "done"}])),
        ("is lesson 101 paid", json!([{"id": 101, "paid": false}])),
        ("how many lessons have a fee between 25 and 30", json!(2)),
    ] {
        assert_eq!(answer(&project, request), wanted, "{request}");
    }
}

#[test]
fn a_change_reaches_the_record_that_is_named_and_makes_no_other() {
    for (request, call, body) in [
        ("add 20 to Ida's credit", "PATCH /parents/1", json!({"credit": 30})),
        ("bring Ali's next lesson forward by 2 days", "PATCH /lessons/102", json!({"date": "2026-03-14"})),
        ("create a parent named Ted Bell in Wells", "POST /parents", json!({"name": "Ted Bell", "town": "Wells"})),
        ("add 'pays late' to the notes of Ida", "PATCH /parents/1", json!({"notes": "has a key\npays late"})),
        ("add 'pays late' to Kay's notes", "PATCH /parents/3", json!({"notes": "pays late"})),
        ("replace the exam tag with band on Ali", "PATCH /pupils/11", json!({"tags": ["choir", "band"]})),
        ("create a pupil called Eve on violin", "POST /pupils", json!({"name": "Eve", "instrument": "violin"})),
        ("make Kay active", "PATCH /parents/3", json!({"active": true})),
        ("clear Ida's notes", "PATCH /parents/1", json!({"notes": ""})),
        ("add a parent named Jo Park with a credit of 40", "POST /parents", json!({"name": "Jo Park", "credit": 40})),
        ("move lesson 102 back a day", "PATCH /lessons/102", json!({"date": "2026-03-17"})),
        ("create a pupil called Eve for Kay", "POST /pupils", json!({"name": "Eve", "parent_id": 3})),
        ("delete the pupils with no upcoming lessons", "DELETE /pupils/13", Value::Null),
    ] {
        let (server, project) = school();
        run(&project, request).exits(0);
        let writes = server.seen().into_iter().filter(|seen| seen.method != "GET");
        let writes: Vec<_> = writes
            .map(|seen| (format!("{} {}", seen.method, seen.target), seen.body.parse().unwrap_or(Value::Null)))
            .collect();
        assert_eq!(writes, [(call.to_owned(), body)], "{request}");
    }
}

#[test]
fn what_is_no_such_change_writes_nothing() {
    for (request, status) in [
        ("lessons that are not paid", 0),
        ("paid lessons in March", 0),
        ("pupils not tagged exam", 0),
        ("piano pupils born before 2016", 0),
        ("remove Ida from Ali", 1),
        ("are there any violin pupils in Wells", 2),
        ("set Ida's notes to blank", 1),
        ("set Ida's credit to 5 and keep her notes", 1),
        ("remove the parent from Ali", 1),
        ("add ida@example.org as the email of Ida", 1),
        ("delete the lessons that are not done or paid", 1),
    ] {
        let (server, project) = school();
        run(&project, request).exits(status);
        assert!(server.seen().iter().all(|seen| seen.method == "GET"), "{request}");
    }
}
