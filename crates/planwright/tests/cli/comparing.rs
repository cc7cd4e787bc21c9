//! Numbers and times that arrive as text.

use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn a_filter_and_a_test_compare_by_meaning() {
    let cases = json!([
        ["9.50", ">", "100", false],
        ["250.00", ">", 100, true],
        [250, ">=", "250.00", true],
        ["-3", "<", "-20", false],
        ["$1,200.50", ">", "$900", true],
        ["89014103211118510721", ">", "89014103211118510720", true],
        ["0.10000000000000000001", ">", 0.1, true],
        ["250.00", "==", 250, true],
        [["7", "8"], "contains", 8, true],
        ["007", "==", "7", false],
        ["007", "==", 7, false],
        ["1.10", "!=", "1.1", true],
        [{"a": [1], "b": 2}, "==", {"b": 2.0, "a": [1]}, true],
        ["2026-03-10T18:30:00+09:00", ">", "2026-03-10T12:00:00Z", false],
        ["2026-03-10T08:15:00-07:00", ">", "2026-03-10T12:00:00Z", true],
        ["2026-03-10T12:00:00.5Z", ">", "2026-03-10T12:00:00Z", true],
        ["2026-03-10 21:00:00 +0900", "==", "Tue, 10 Mar 2026 12:00:00 GMT", true],
        ["2026-03-09T15:00:00Z", ">=", "2026-03-10", true],
        ["2026-03-10T05:00:00+14:01", ">=", "2026-03-10", false],
        ["2026-03-10", ">=", "2026", true],
        ["2026-03-10", "<", "2026-04", true],
        ["pear", ">", "apple", true],
        ["1984", "<", "M", true],
        ["9%", "<", "10%", true],
        ["1.25 kg", "<", "1.5kg", true],
        ["-3 °C", "<", "-20 °C", false],
        ["INV-0009", "<", "INV-0010", true],
        ["09:30", "<", "10:00", true],
        ["900 MB", "<", "1 GB", null],
        ["v1.9", "<", "v1.10", null],
        ["USD 95", "<", "USD 120", null],
        ["31/01/2026", "<", "01/02/2026", null],
        ["n/a", ">", "100", null],
        ["soon", ">", "2026-03-10T12:00:00Z", null],
    ]);
    let cases = cases.as_array().unwrap();
    let steps = |(at, case): (usize, &Value)| {
        let left = json!({"$from": "cases", "path": format!("/{at}/0")});
        let filter = json!({"items": [left], "op": case[1], "value": case[2]});
        [
            json!({"id": format!("f{at}"), "tool": "filter", "args": filter}),
            json!({"id": format!("t{at}"), "tool": "pick", "args": {"value": {"$test": [left, case[1], case[2]]}}}),
        ]
    };
    let given = json!({"id": "cases", "tool": "pick", "args": {"value": cases}});
    let project = Project::new().env("TZ", "Asia/Tokyo");
    let ran = project.steps(cases.iter().enumerate().flat_map(steps).chain([given]).collect()).run_plan().exits(1);
    for (at, case) in cases.iter().enumerate() {
        let kept = ran.step(&format!("f{at}"))["output"].as_array().map(|kept| !kept.is_empty());
        assert_eq!([&json!(kept), &ran.step(&format!("t{at}"))["output"]], [&case[3]; 2], "{case}");
    }
    ran.says("not the text `n/a` and the text `100`");
}

#[test]
fn a_blank_cell_passes_no_comparison_of_order() {
    let args = json!({"items": ["", "5", null, "50"], "op": "<", "value": "10"});
    assert_eq!(crate::builtin::call(&Project::new(), "filter", args), json!(["5"]));
}

#[test]
fn the_planner_compares_by_meaning_too() {
    let project = Project::new().env("TZ", "UTC");
    let rows = json!([
        {"name": "East", "total": "9.50", "created": "2026-03-11T08:00:00+09:00"},
        {"name": "West", "total": "250.00", "created": "2026-03-10T20:00:00-07:00"},
        {"name": "Home", "total": "75.00", "created": "2026-03-11T01:00:00Z"},
    ]);
    project.write("orders.json", rows.to_string());
    for (request, names) in [
        ("show the orders in orders.json with a total over 100", "West"),
        ("sort orders.json by total", "East Home West"),
        ("show the orders in orders.json created before 2026-03-11", "East"),
        ("show the orders in orders.json sorted by created", "East Home West"),
    ] {
        let ran = project.run(&format!("run '{request}' --offline --yes --json")).exits(0).json();
        let answer = ran["steps"].as_array().unwrap().last().unwrap()["output"].as_array().unwrap();
        assert_eq!(
            Vec::from_iter(answer.iter().map(|row| row["name"].as_str().unwrap())).join(" "),
            names,
            "{request}"
        );
    }
}
