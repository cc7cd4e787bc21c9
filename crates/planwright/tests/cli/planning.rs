//! These plan on keywords alone, since no model can be downloaded here. `peers` plans with the model.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::http::{Server, reply};

/// Each step as `tool name=value ... <needs`.
pub fn brief(plan: &Value) -> String {
    let step = |step: &Value| {
        let value = |value: &Value| match (value["$from"].as_str(), value.get("$ask")) {
            (Some(from), _) => format!("@{from}{}", value["path"].as_str().unwrap_or_default()),
            (_, Some(_)) => "?".to_owned(),
            _ => value.as_str().map_or(value.to_string(), str::to_owned),
        };
        let args: String =
            step["args"].as_object().unwrap().iter().map(|(name, given)| format!(" {name}={}", value(given))).collect();
        let needs: String =
            step["needs"].as_array().unwrap().iter().map(|id| format!(" <{}", id.as_str().unwrap())).collect();
        format!("{}{args}{needs}", step["tool"].as_str().unwrap())
    };
    plan["steps"].as_array().map_or_else(
        || plan["code"].as_str().unwrap().to_owned(),
        |steps| steps.iter().map(step).collect::<Vec<_>>().join("; "),
    )
}

#[track_caller]
pub fn check(project: &Project, flags: &str, cases: &[(&str, &str)]) {
    project.write(
        "requests.jsonl",
        cases.iter().map(|(request, _)| format!("{}\n", json!({"request": request}))).collect::<String>(),
    );
    let ran = project.run(&format!("plan --batch requests.jsonl --offline {flags}")).exits(0);
    let plans: Vec<String> = ran.stdout.lines().map(|line| brief(&serde_json::from_str(line).unwrap())).collect();
    let wrong: Vec<_> = cases.iter().zip(&plans).filter(|((_, expected), got)| expected != got).collect();
    assert!(wrong.is_empty() && plans.len() == cases.len(), "{wrong:#?}");
}

#[test]
fn the_main_job_runs_from_words_to_a_file() {
    let project = Project::new();
    project.write("crates/a.rs", "fine\n// TODO: tidy\n");
    let screen = project
        .on_terminal("run 'find the TODO comments in crates and save them to todo.txt'")
        .answer("[y/N]", "y")
        .exits(0);
    assert!(screen.contains("search_files") && screen.contains("created todo.txt"), "{screen}");
    assert_eq!(project.read("todo.txt"), "crates/a.rs:2:// TODO: tidy\n");
}

#[test]
fn requests_are_split_ordered_and_wired() {
    check(
        &Project::new(),
        "",
        &[
            ("write 'hi' to a file", "write_file path=? content=hi"),
            (
                "find TODO in src and save them to a file",
                "search_files pattern=TODO path=src; write_file path=? content=@s1 <s1",
            ),
            ("list the files in src and save them to a file", "list_files path=src; write_file path=? content=@s1 <s1"),
            ("read x.md and y.md", "read_file path=x.md; read_file path=y.md"),
            ("read x.md, then read y.md", "read_file path=x.md; read_file path=y.md <s1"),
            ("write \"rock and roll\" to m.txt", "write_file path=m.txt content=rock and roll"),
            (
                "write 'a' to n.txt and read n.txt and read o.txt",
                "write_file path=n.txt content=a; read_file path=n.txt <s1; read_file path=o.txt",
            ),
            ("save it to z.txt after reading y.md", "read_file path=y.md; write_file path=z.txt content=@s1 <s1"),
            ("before you write 'b' to p.txt, read p.txt", "read_file path=p.txt; write_file path=p.txt content=b <s1"),
            ("Hello! I am tidying up. Please read q.txt, but don't write to it. Thanks", "read_file path=q.txt"),
            (
                "list the files in docs and read each of them",
                r#"list_files path=docs; read_file path={"$item":""} <s1"#,
            ),
            ("create the file empty.txt", "write_file path=empty.txt content="),
            ("delete junk.txt", r#"delete_files paths=["junk.txt"]"#),
        ],
    );
}

fn travel() -> Project {
    let project = Project::new();
    let tool = |name: &str, description: &str, properties: Value| {
        let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
        json!({"name": name, "description": description, "inputSchema": {"type": "object", "required": required, "properties": properties}})
    };
    let text = |description: &str| json!({"type": "string", "description": description});
    let returning = |mut tool: Value, properties: Value| {
        (tool["outputSchema"] = json!({"type": "object", "properties": properties}), tool).1
    };
    let found = || json!({"results": {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}}}});
    let tools = [
        returning(
            tool("get_weather", "Get the weather in a city", json!({"city": text("The city")})),
            json!({"temperature": {"type": "number"}}),
        ),
        tool(
            "find_trains",
            "Find trains between two cities",
            json!({"origin": text("City"), "destination": text("City"), "date": {"type": "string", "format": "date"}, "class": {"enum": ["standard", "sleeper"]}}),
        ),
        returning(tool("search_hotels", "Search for hotels by name", json!({"query": text("The name")})), found()),
        returning(tool("create_hotel", "Create a hotel", json!({"query": text("The name")})), found()),
        tool("get_hotel_reviews", "Get the reviews of a hotel", json!({"hotel_id": {"type": "integer"}})),
        tool(
            "send_email",
            "Send an email",
            json!({"to": {"type": "string", "format": "email"}, "body": text("The text")}),
        ),
    ];
    project.write("tools.json", json!(tools).to_string());
    project
}

#[test]
fn typed_values_go_to_their_arguments_and_ids_are_looked_up() {
    // A zone in which midnight is hours away.
    let zone =
        if (6..18).contains(&jiff::Timestamp::now().in_tz("UTC").unwrap().hour()) { "UTC" } else { "Etc/GMT-12" };
    let tomorrow = jiff::Timestamp::now().in_tz(zone).unwrap().date().tomorrow().unwrap();
    check(
        &travel().env("TZ", zone),
        "--tools tools.json",
        &[
            ("get the weather in Oslo and Lima", "get_weather city=Oslo; get_weather city=Lima"),
            (
                "find sleeper trains to Vienna from Hamburg on 3 March 2031",
                "find_trains origin=Hamburg destination=Vienna date=2031-03-03 class=sleeper",
            ),
            (
                "find trains from Bern to Graz tomorrow",
                &format!("find_trains origin=Bern destination=Graz date={tomorrow} class=?"),
            ),
            ("find trains from Bern to Graz on 01/02/2031", "find_trains origin=Bern destination=Graz date=? class=?"),
            (
                "get the reviews of the hotel Bristol",
                "search_hotels query=Bristol; get_hotel_reviews hotel_id=@s1/results/0/id <s1",
            ),
            ("get the reviews of hotel 42", "get_hotel_reviews hotel_id=42"),
        ],
    );
}

#[test]
fn a_condition_becomes_a_test_or_else_a_question() {
    let when = |request: &str| {
        travel().run(&format!("plan --json --offline --tools tools.json \"{request}\"")).exits(0).step("s2")["when"]
            .clone()
    };
    assert_eq!(
        when("get the weather in Oslo and if the temperature is above 30, send an email to a@example.com"),
        json!({"$test": [{"$from": "s1", "path": "/temperature"}, ">", 30.0]})
    );
    assert!(
        when("get the weather in Oslo and send an email to a@example.com if my boss agrees")["$ask"]
            .as_str()
            .unwrap()
            .contains("my boss agrees")
    );
}

#[test]
fn a_gap_is_listed_and_blocks_the_run_until_allowed() {
    let (project, request) = (Project::new(), "'read a.txt and fax it to the office'");
    assert_eq!(
        project.write("a.txt", "hi").run(&format!("plan --json {request}")).exits(0).column("gaps", "text"),
        "fax it to the office"
    );
    project.run(&format!("run --yes {request}")).exits(2).says("not covered").says("--allow-gaps");
    project.run(&format!("run --yes --allow-gaps {request}")).exits(0).says("succeeded.\n\nhi\n");
}

#[test]
fn odd_requests_get_a_clear_answer() {
    let project = Project::new();
    let declined = project.run("plan --json 'book a flight to Lisbon'").exits(2).json();
    assert_eq!((&declined["code"], declined["closest"].as_array().unwrap().len()), (&json!("no_match"), 3));
    project.run("plan ' '").exits(2).says("the request is empty");
    project.run(&format!("plan {}", "a".repeat(10_001))).exits(2).says("the limit is 10000");
    project.run(&format!("plan '{}'", "read a.txt. ".repeat(61))).exits(2).says("61 clauses");
    project.run("plan 查看明天的天气").exits(2).says("English only");
    project
        .write("t.json", r#"[{"name": "water_plants"}]"#)
        .run("plan --tools t.json 'water the plants'")
        .exits(0)
        .says("water_plants");
}

#[test]
fn a_batch_answers_every_line_in_order() {
    let project = Project::new();
    let own =
        json!({"request": "water the plants", "tools": [{"name": "water_plants", "description": "Water the plants"}]});
    project.write("in.jsonl", format!("\u{feff}{{\"request\": \"read a.txt\"}}\r\n\r\nnot json\r\n{own}\r\n{{}}\r\n{{\"request\": \"sing a song\"}}"));
    let lines = |command: &str| {
        project
            .run(command)
            .exits(0)
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect::<Vec<Value>>()
    };
    assert_eq!(
        lines("plan --batch in.jsonl --json").iter().map(brief).collect::<Vec<_>>(),
        ["read_file path=a.txt", "bad_input", "water_plants", "bad_input", "no_match"]
    );
    let ranked = lines("tools --batch in.jsonl --json --limit 1");
    assert_eq!([&ranked[0]["tools"][0]["name"], &ranked[2]["tools"][0]["name"]], ["read_file", "water_plants"]);
}

#[test]
fn a_plan_is_written_in_each_format_with_text_kept_as_text() {
    let (project, request) = (Project::new(), r#"'read a.txt and then write `x"] | <b>#` to b.txt'"#);
    for file in ["plan.yaml", "plan.json"] {
        project
            .run(&format!("plan {request} --explain --out {file}"))
            .exits(0)
            .says("from \"read a.txt\"")
            .says("action     read\n  place      a.txt\n");
        project.run(&format!("check {file}")).exits(0).says("2 steps");
    }
    project
        .run(&format!("plan {request} --format mermaid"))
        .exits(0)
        .says("n0 --> n1")
        .never_says("<b>")
        .never_says("x\\\"]");
    project.run(&format!("plan {request} --format dot")).exits(0).says("n0 -> n1").says(r#"x\\\"]"#);
    project.run(&format!("plan {request} --format markdown")).exits(0).says(r"\| \<b\>");
}

#[test]
fn without_the_model_the_planner_says_that_it_goes_by_keywords() {
    let mirror = Server::start(|_, _| reply(200, "not the model"));
    let project = Project::new().env("HF_ENDPOINT", &mirror.url);
    let fallback = |flags: &str| {
        project
            .run(&format!("plan --json 'read a.txt' {flags}"))
            .exits(0)
            .says("warning: planning on keywords alone")
            .json()["planner"]["fallback"]
            .to_string()
    };
    assert!(fallback("--offline").contains("offline") && mirror.seen().is_empty());
    assert!(fallback("").contains("not the file that this release expects"));
    assert!(!project.stored_text().contains("not the model"));
}

#[test]
fn eval_scores_cases_and_can_fail_a_build() {
    let (project, step) =
        (Project::new(), |path: &str| json!([{"id": "s1", "tool": "read_file", "args": {"path": path}}]));
    let cases = [
        json!({"request": "read a.txt", "steps": step("a.txt")}),
        json!({"request": "read b.txt", "steps": step("c.txt")}),
        json!({"request": "sing a song", "steps": []}),
    ];
    project.write("cases/cases.jsonl", cases.map(|case| format!("{case}\n")).concat());
    let report = project.run("eval cases --json --fail-below node_f1=100").exits(0).json();
    assert_eq!(
        report["metrics"],
        json!({"node_f1": 100.0, "exact_tools": 100.0, "arg_f1": 50.0, "exact_plan": 50.0, "declined": 100.0})
    );
    project
        .run("eval cases --fail-below arg_f1=60")
        .exits(1)
        .says("arg_f1 is 50, below 60")
        .says("read b.txt")
        .never_says("read a.txt");
    project.run("eval cases --fail-below speed=1").exits(2).says("no metric `speed`");
}

#[test]
fn an_unknown_first_action_is_a_gap_and_not_passed_over() {
    let ran = Project::new().run("plan 'juggle oranges, then read a.txt' --offline --json").exits(0);
    assert_eq!([ran.column("steps", "tool"), ran.column("gaps", "text")], ["read_file", "juggle oranges"]);
}

#[test]
fn no_jumble_of_words_and_marks_breaks_a_planner() {
    let pieces: Vec<&str> = "read¦save it to¦ ¦ ¦ and ¦ then ¦,¦.¦\"¦'¦`¦“¦(¦)¦a.txt¦/¦if ¦each ¦not ¦-1¦9999999999999999999¦3pm¦31 feb¦next ¦é¦İ¦ß¦😀¦\n¦timer¦draw ¦$¦%¦http://¦@".split('¦').collect();
    let mut seed = 7_u64;
    let mut pick = |among: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % among
    };
    let requests: Vec<String> =
        (0..600).map(|_| (0..=pick(16)).map(|_| pieces[pick(pieces.len())]).collect()).collect();
    let project = Project::new();
    project.write(
        "requests.jsonl",
        requests.iter().map(|request| format!("{}\n", json!({"request": request}))).collect::<String>(),
    );
    for dialect in ["", "--dialect roster", "--dialect visual", "--dialect pack"] {
        let ran = project.run(&format!("plan --batch requests.jsonl --json --offline {dialect}")).exits(0);
        assert_eq!(ran.stdout.lines().count(), requests.len(), "{dialect}");
    }
}

#[test]
fn a_switch_is_read_from_its_particle_and_a_time_is_put_in_the_arguments_unit() {
    let tool = |name: &str, about: &str, argument: &str, schema| json!({"name": name, "description": about, "inputSchema": {"type": "object", "properties": {argument: schema}, "required": [argument]}});
    let project = Project::new();
    project.write(
        "tools.json",
        json!([
            tool("switch_lights", "Turn the lights on or off.", "state", json!({"enum": ["on", "off"]})),
            tool("set_timer", "Set a timer.", "minutes", json!({"type": "number", "description": "The period."}))
        ])
        .to_string(),
    );
    check(
        &project,
        "--tools tools.json",
        &[
            ("turn off the lights on the porch", "switch_lights state=off"),
            ("turn the lights on", "switch_lights state=on"),
            ("set a timer for 2 hours", "set_timer minutes=120"),
            ("set a timer for 2h", "set_timer minutes=120"),
            ("set a timer for 1 hour 30 minutes", "set_timer minutes=90"),
        ],
    );
}

#[test]
fn a_condition_keeps_the_whole_text_that_it_looks_for() {
    let project = Project::new();
    let last = |condition: &str| {
        let words = format!("read a.txt and if it {condition}, write \"x\" to b.txt");
        let mut plan = project.run(&format!("plan --json '{words}'")).exits(0).json();
        assert_eq!(
            brief(&plan).trim_end_matches(" <s1"),
            "read_file path=a.txt; write_file path=b.txt content=x",
            "{words}"
        );
        plan["steps"][1]["when"].take()
    };
    for text in ["build failed", "disk full", "error 404"] {
        assert_eq!(last(&format!("contains {text}"))["$test"][2], text);
    }
}

#[test]
fn a_ranked_tool_is_explained_and_a_word_that_it_does_not_use_is_a_gap() {
    let plan =
        |request: &str| travel().run(&format!("plan --explain --offline --tools tools.json '{request}'")).exits(0);
    plan("get the weather in Oslo")
        .says("confidence")
        .says("runners-up")
        .says("value      Oslo")
        .never_says("not covered");
    for (request, words) in [
        ("get the weather in Oslo every morning", "every morning"),
        ("get the weather in Oslo on 2031-03-03", "2031-03-03"),
        ("search for hotels named Bristol except the cheapest", "except"),
    ] {
        plan(request).says(&format!("no step would use \"{words}\"")).says(&format!("unused     {words}"));
    }
}

fn office() -> Project {
    let project = Project::new().env("PLANWRIGHT_NOW", "2030-12-29T12:00:00Z").env("TZ", "UTC");
    let tool = |name: &str, description: &str, required: &[&str], properties: Value| json!({"name": name, "description": description, "inputSchema": {"type": "object", "required": required, "properties": properties}});
    let (text, day) = (json!({"type": "string"}), json!({"type": "string", "format": "date"}));
    let mut meetings = tool("search_meetings", "Search for meetings by name", &["query"], json!({"query": text}));
    meetings["outputSchema"] = json!({"type": "array", "items": {"type": "object", "properties": {"id": text}}});
    let tools = [
        tool("list_invoices", "List invoices", &["from_date"], json!({"from_date": day})),
        tool("book_room", "Book a room", &["date"], json!({"date": day})),
        tool("set_volume", "Set the volume", &["percent"], json!({"percent": {"type": "integer"}})),
        tool(
            "list_issues",
            "List the issues of a repository",
            &["owner", "repo"],
            json!({"owner": text, "repo": text}),
        ),
        tool("list_pods", "List the pods", &["namespace"], json!({"namespace": text})),
        tool("lint_code", "Lint the code of a repository", &["repo_path"], json!({"repo_path": text})),
        tool("fork_repository", "Fork a repository", &["repo"], json!({"repo": text})),
        tool("add_tag", "Add a tag", &[], json!({"name": {"type": "string", "pattern": "^[a-z]+$"}})),
        tool("cancel_meeting", "Cancel a meeting", &["meeting_id"], json!({"meeting_id": text})),
        meetings,
    ];
    project.write("tools.json", json!(tools).to_string());
    project
}

#[test]
fn a_stated_value_is_used_as_it_was_meant_or_is_asked_about() {
    check(
        &office(),
        "--tools tools.json",
        &[
            ("list the invoices from December 13", "list_invoices from_date=2030-12-13"),
            ("book a room on December 13", "book_room date=2031-12-13"),
            ("set the volume to forty-five", "set_volume percent=45"),
            ("list the issues of fern/docs", "list_issues owner=fern repo=docs"),
            ("list the pods in namespace billing", "list_pods namespace=billing"),
            ("lint the code", "lint_code repo_path=."),
            ("fork the repository", "fork_repository repo=?"),
            ("add a tag called \"Not Allowed\"", "add_tag name=?"),
        ],
    );
}

#[test]
fn a_change_never_lands_on_the_first_of_several_records() {
    let plan = office().run("plan --json --offline --tools tools.json 'cancel the meeting \"Budget\"'").exits(0);
    assert_eq!(plan.column("steps", "tool"), "search_meetings jq cancel_meeting");
    assert_eq!(plan.step("s2")["args"]["filter"], "only($what)");
    assert_eq!(plan.step("s3")["args"]["meeting_id"], json!({"$from": "s2", "path": "/id"}));
}

#[test]
fn work_on_a_file_that_no_tool_does_is_not_passed_over() {
    let project = Project::new();
    project.write("notes.txt", "a");
    for request in [
        "proofread notes.txt and save it to b.txt",
        "rewrite notes.txt in a friendly tone and save it to b.txt",
        "anonymize notes.txt, move it to docs",
        "polish notes.txt and delete it",
    ] {
        project.run(&format!("run '{request}' --yes")).exits(2);
    }
    project.run("run 'file notes.txt is finished, copy it to b.txt' --yes").exits(0);
}
