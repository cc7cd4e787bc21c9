//! Files as people save them.

use serde_json::{Value, json};

use crate::support::Project;

const CLEAN: &str = "name;town\nZoë Müller;Besançon\nAnn;Köln\n";

type Saver = fn(&str) -> Vec<u8>;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

fn western(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}

const SAVERS: [Saver; 7] = [
    |text| format!("\u{feff}{text}").into(),
    |text| text.replace('\n', "\r\n").into(),
    |text| text.replace('\n', "\r").into(),
    |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
    |text| utf16(text, u16::to_be_bytes),
    western,
    |text| western(&text.replace('\n', "\r\n")),
];

fn outputs(content: Vec<u8>) -> Vec<Value> {
    let project = Project::new();
    project.write("people.csv", content).steps(json!([
        {"id": "read", "tool": "read_file", "args": {"path": "people.csv"}},
        {"id": "part", "tool": "read_file", "args": {"path": "people.csv", "tail": 2}},
        {"id": "find", "tool": "search_files", "args": {"path": "people.csv", "pattern": "Müller"}},
        {"id": "split", "tool": "split", "args": {"text": {"$from": "read"}}},
        {"id": "lines", "tool": "jq", "args": {"filter": "lines", "input": {"$from": "read"}}},
        {"id": "table", "tool": "jq", "args": {"filter": "fromcsv", "input": {"$from": "read"}}}
    ]));
    project.run_plan().exits(0).json()["steps"].as_array().unwrap().iter().map(|step| step["output"].clone()).collect()
}

#[test]
fn every_form_reads_like_clean_utf8() {
    let clean = outputs(CLEAN.into());
    assert_eq!([&clean[0], &clean[2][0]["line"], &clean[5][0]["town"]], [&json!(CLEAN), &json!(2), &json!("Besançon")]);
    for (at, save) in SAVERS.iter().enumerate() {
        assert_eq!(outputs(save(CLEAN)), clean, "form {at}");
        assert_eq!(outputs_of_json(save("{\n\"name\": \"Zoë Müller\"\n}\n")), "Zoë Müller", "form {at}");
    }
}

fn outputs_of_json(content: Vec<u8>) -> Value {
    let project = Project::new();
    project.write("a.json", content).steps(json!([
        {"id": "read", "tool": "read_file", "args": {"path": "a.json"}},
        {"id": "name", "tool": "pick", "args": {"value": {"$from": "read", "path": "/name"}}}
    ]));
    project.run_plan().exits(0).step("name")["output"].take()
}

#[test]
fn an_edit_changes_no_other_byte() {
    let edits = [
        (
            "multi_edit_file",
            json!({"edits": [{"old_string": "Besançon\nAnn", "new_string": "Nîmes\nBo"}]}),
            CLEAN.replace("Besançon\nAnn", "Nîmes\nBo"),
        ),
        ("replace_in_files", json!({"old": "Köln", "new": "Liège"}), CLEAN.replace("Köln", "Liège")),
        ("append_file", json!({"content": "Léa;Sète\nBo;Oslo"}), format!("{CLEAN}Léa;Sète\nBo;Oslo\n")),
        ("insert_text", json!({"at": "start", "content": "é"}), format!("é\n{CLEAN}")),
        ("edit_lines", json!({"containing": "Ann"}), CLEAN.replace("Ann;Köln\n", "")),
        ("write_file", json!({"content": "Léa;Sète\n", "keep_format": true}), "Léa;Sète\n".to_owned()),
    ];
    for (at, save) in SAVERS.iter().enumerate() {
        let (project, mut steps) = (Project::new(), Vec::new());
        for (tool, args, _) in &edits {
            project.write(tool, save(CLEAN));
            steps.push(json!({"id": tool, "tool": tool, "args": args}));
            steps.last_mut().unwrap()["args"]["path"] = json!(tool);
        }
        project.steps(steps.into()).run_plan().exits(0);
        for (tool, _, edited) in &edits {
            assert_eq!(std::fs::read(project.path(tool)).unwrap(), save(edited), "{tool}, form {at}");
        }
    }
}

#[test]
fn no_character_is_lost_in_silence() {
    let project = Project::new();
    project.write("people.csv", western(CLEAN)).steps(json!([
        {"id": "add", "tool": "append_file", "args": {"path": "people.csv", "content": "Łukasz;Łódź"}},
        {"id": "sort", "tool": "shell_command", "args": {"exec": "LC_ALL=C sort people.csv"}}
    ]));
    let ran = project.run_plan().exits(1).says("has no `Ł`");
    assert_eq!(ran.step("sort")["output"], "Ann;Köln\nZoë Müller;Besançon\nname;town\n");
    project.write("mixed", ["Köln\n".as_bytes(), &western("Köln\n")].concat()).steps(json!([
        {"id": "read", "tool": "read_file", "args": {"path": "mixed"}},
        {"id": "print", "tool": "shell_command", "args": {"exec": "cat mixed"}}
    ]));
    project.run_plan().exits(3).statuses("failed in_doubt");
    project.write("names.txt", western("Zoë Müller\r\nAndré\r\n"));
    project.run("run 'sort the lines of names.txt in place' --yes --offline").exits(0);
    assert_eq!(std::fs::read(project.path("names.txt")).unwrap(), western("André\r\nZoë Müller\r\n"));
}

#[test]
fn an_append_finds_the_encoding_however_far_in_it_shows() {
    let (project, text) = (Project::new(), format!("{0}café\n{0}", "plain\n".repeat(200_000)));
    project
        .write("a", western(&text))
        .steps(json!([{"id": "a", "tool": "append_file", "args": {"path": "a", "content": "thé"}}]));
    project.run_plan().exits(0);
    assert!(std::fs::read(project.path("a")).unwrap().ends_with(b"plain\nth\xe9\n"));
}

#[test]
fn a_few_western_signs_are_not_taken_for_another_alphabet() {
    for text in ["tea;£3\n", "naïve\n", "µm ± ½"] {
        let project = Project::new();
        project.write("a", western(text)).steps(json!([{"id": "a", "tool": "read_file", "args": {"path": "a"}}]));
        assert_eq!(project.run_plan().exits(0).step("a")["output"], text);
    }
}

#[test]
fn a_stray_nul_hides_no_text() {
    let project = Project::new();
    project
        .write("app.log", "ERROR one\n\0\0\0\0ERROR two\n")
        .steps(json!([{"id": "a", "tool": "search_files", "args": {"pattern": "ERROR", "path": "app.log"}}]));
    assert_eq!(project.run_plan().exits(0).step("a")["output"].as_array().unwrap().len(), 2);
}
