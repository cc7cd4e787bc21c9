//! What is learnt from outputs that no schema describes.

use planwright_core::output::Output;
use planwright_core::seen::{data_in, shape_after, shape_of, shape_with, time_form};
use serde_json::{Value, json};

#[test]
fn times_share_a_form_only_where_it_is_certain() {
    let cases: [(&[&str], Option<&str>); 19] = [
        (&["2025-03-01", ""], Some("%Y-%m-%d")),
        (&["2025-03-01 09:30"], Some("%Y-%m-%d %H:%M")),
        (&["2025-03-01T09:30:00Z", "0001-01-01T00:00:00Z"], Some("%Y-%m-%dT%H:%M:%SZ")),
        (&["2025-03-01T09:30:00Z", "2025-03-01T09:30:00.250Z"], Some("%Y-%m-%dT%H:%M:%S%.fZ")),
        (&["2025-03-01T09:30:00+02:00"], Some("%Y-%m-%dT%H:%M:%S%:z")),
        (&["2025/03/01"], Some("%Y/%m/%d")),
        (&["01/03/2025", "13/03/2025"], Some("%d/%m/%Y")),
        (&["01/03/2025 10:00", "3/13/2025 11:00"], Some("%m/%d/%Y %H:%M")),
        (&["01/03/2025", "02/03/2025"], None),
        (&["01-03-2025"], None),
        (&["21-03-2025"], Some("%d-%m-%Y")),
        (&["01.03.2025"], Some("%d.%m.%Y")),
        (&["3 May 2025", "4 June 2025"], Some("%d %B %Y")),
        (&["Mar 3, 2025"], Some("%b %d, %Y")),
        (&["Sat, 1 Mar 2025 09:30:00 +0100"], Some("%a, %d %b %Y %H:%M:%S %z")),
        (&["1.2.3"], None),
        (&["2025-02-30"], None),
        (&["2025-03-01", "2025-03-01 09:30"], None),
        (&[""], None),
    ];
    for (texts, form) in cases {
        assert_eq!(time_form(texts.iter().copied()), form, "{texts:?}");
    }
}

#[test]
fn text_gives_its_data_and_prose_gives_none() {
    let rows = json!([{"id": "1", "name": "a, b"}, {"id": "2", "name": ""}]);
    for text in [
        rows.to_string(),
        format!("Found 2.\n\n{rows:#}\n"),
        format!("Found 2: {rows}"),
        format!("Here:\n```json\n{rows}\n```\nAnything else?"),
        format!("{}\n{}\n", rows[0], rows[1]),
        "Two rows\n\n| **id** | name |\n|---|:-:|\n| 1 | a, b |\n| 2 | |\n\nThat is all.".to_owned(),
        "id,name\r\n1,\"a, b\"\r\n2,\r\n".to_owned(),
        "Rows:\nid\tname\n1\ta, b\n2\t\n".to_owned(),
    ] {
        assert_eq!(data_in(&text).as_ref(), Some(&rows), "{text}");
    }
    assert_eq!(data_in("id,name\n"), Some(json!([])));
    for prose in [
        "",
        "Nothing was found.",
        "Sorry, no luck\nPlease, try again",
        "See note [1]",
        "red,green,blue",
        "1,Ana\n2,Ben",
        "id,name\n1,a,b",
        "[{\"id\": 1}]\nand 20 more",
        "{\"id\": 1\n{\"id\": 2}",
        "| a | b |\n|---|---|\n| 1 | 2 |\n\n| c | d |\n|---|---|\n| 3 | 4 |",
    ] {
        assert_eq!(data_in(prose), None, "{prose}");
    }
}

#[test]
fn a_shape_has_names_types_and_formats_and_grows_with_what_is_seen() {
    let first =
        json!([{"id": 1, "by": "a@b.org", "due": "01/02/2025", "tags": []}, {"id": 2.5, "by": null, "note": ""}]);
    let known = shape_of(&first);
    assert_eq!(known["items"]["properties"]["id"], json!({"type": "number"}));
    assert_eq!(known["items"]["properties"]["by"], json!({"type": ["string", "null"], "format": "email"}));
    assert_eq!(known["items"]["properties"]["due"].get("format"), None);
    assert_eq!(shape_with(&known, &json!([])), known);
    assert_eq!(shape_with(&known, &first), known);

    let more = shape_with(&known, &json!([{"by": "Ana", "due": "21/02/2025", "tags": ["x"], "note": "c@d.org"}]));
    let expected = json!({
        "id": {"type": "number"},
        "by": {"type": ["string", "null"]},
        "due": {"type": "string", "format": "time", "pattern_of_time": "%d/%m/%Y"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "note": {"type": "string", "format": "email"},
    });
    assert_eq!(more["items"]["properties"], expected);
    assert_eq!(shape_with(&more, &first), more);
}

#[test]
fn keys_that_are_data_are_not_kept() {
    let record = json!({"size": 1});
    for map in [
        json!({"ana@b.org": record}),
        json!({"U024BE7LH": record, "T-1": record}),
        json!({"u1": record, "u2": record}),
        json!({"2025-03-01": record, "notes.md": record}),
        json!({"Ana Silva": record}),
        json!({"ana": record, "ben": record, "cy": record}),
    ] {
        let expected = json!({"type": "object", "additionalProperties": shape_of(&record)});
        assert_eq!(shape_of(&map), expected, "{map}");
    }
    assert_eq!(shape_of(&json!({"ana": {"login": "ana"}})).get("properties"), None);
    let row = shape_of(&json!([{"Due date": 1, "sha256": 2, "start": record, "end": record}]));
    assert_eq!(row["items"]["properties"].as_object().unwrap().len(), 4);
}

#[test]
fn a_shape_is_bounded() {
    let name = |at: usize| format!("{}{}", char::from(b'a' + (at / 26) as u8), char::from(b'a' + (at % 26) as u8));
    let wide =
        |from: usize, inner: &dyn Fn(usize) -> Value| (from..from + 150).map(|at| (name(at), inner(at))).collect();
    let large: Value = wide(0, &|at| wide(at, &|_| json!(1)));
    assert!(shape_of(&large).to_string().len() < 40_000);
    assert!(shape_of(&(0..100).fold(json!(1), |inner, _| json!([inner]))).to_string().len() < 300);
}

#[test]
fn the_start_of_a_large_output_gives_its_shape() {
    let row = json!({"id": 1, "note": "a \"quoted\", [open"});
    let large = Output::from_text(json!({"rows": vec![&row; 50_000]}).to_string());
    assert!(large.value.large_json().is_some());
    assert_eq!(shape_after(&Value::Null, &large.value), Some(shape_of(&json!({"rows": [row]}))));
    let lines = shape_after(&Value::Null, &Output::from_text(format!("{row}\n").repeat(50_000)).value).unwrap();
    assert_eq!([&lines["in_text"], &lines["items"]], [&json!(true), &shape_of(&row)]);
}
