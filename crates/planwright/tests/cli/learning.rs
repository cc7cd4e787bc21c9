use serde_json::{Value, json};

use crate::planning::brief;
use crate::support::Project;

fn catalog(project: &Project, description: &str) {
    let tool = |name: &str, description: &str| {
        let properties = json!({"service": {"type": "string"}, "stage": {"type": "string"}});
        json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties, "required": ["service", "stage"]}})
    };
    let tools = [
        tool("run_checks", "Run the checks of a service"),
        tool("deploy", description),
        tool("print_label", "Print a shipping label"),
    ];
    project.write("tools.json", json!(tools).to_string());
}

fn taught() -> Project {
    let project = Project::new();
    catalog(&project, "Deploy a service");
    let past = |service: &str, stage: &str| {
        let steps =
            ["run_checks", "deploy"].map(|tool| json!({"tool": tool, "args": {"service": service, "stage": stage}}));
        format!("{}\n", json!({"request": format!("yeet {service} onto {stage}"), "steps": steps}))
    };
    project
        .write("past.jsonl", past("Billing", "Canary") + &past("Search", "Beta"))
        .run("learn past.jsonl --tools tools.json")
        .exits(0)
        .says("Learnt 2 plans");
    project
}

fn planned(project: &Project, line: &str) -> String {
    let ran = project.run(&format!("plan --json {line}"));
    let plan = ran.json();
    ran.exits(if plan["steps"].is_array() { 0 } else { 2 });
    brief(&plan)
}

#[test]
fn past_plans_teach_tools_order_and_the_place_of_values_but_no_values() {
    let (project, request) = (taught(), "'yeet Atlas onto Prod' --tools tools.json");
    assert_eq!(planned(&project, request), "run_checks service=Atlas stage=Prod; deploy service=Atlas stage=Prod <s1");
    assert_eq!(planned(&project, &format!("{request} --no-memory")), "no_match");
    assert!(!planned(&project, "'yeet Atlas' --tools tools.json").contains("Beta"));
    catalog(&project, "Delete a service");
    assert!(!planned(&project, request).contains("deploy"), "a tool that has changed is not proposed from memory");
}

#[test]
fn entries_are_listed_exported_and_forgotten() {
    let project = taught();
    let newest = project.run("memory list search --json").exits(0).json()["entries"][0]["id"].clone();
    let exported = project.run("memory export").exits(0).stdout;
    project.run(&format!("memory forget {newest}")).exits(0);
    project.run("memory list").exits(0).says("Billing").never_says("Search");
    project.run("memory forget 99").exits(2);
    project.run("memory forget --all").exits(0).says("Forgot 1 plan");
    project
        .write("bad.jsonl", format!("{exported}{{\"request\": \"x\"}}"))
        .run("learn bad.jsonl")
        .exits(2)
        .says("bad.jsonl:3");
    assert_eq!(project.run("memory export").exits(0).stdout, "");
    project.write("again.jsonl", &exported).run("learn again.jsonl --tools tools.json").exits(0);
    assert_eq!(project.run("memory export").exits(0).stdout, exported);
}

#[test]
fn a_correction_at_the_prompt_is_run_and_learnt() {
    let project = Project::new();
    project.write("log.txt", "old\n");
    let terminal = project
        .on_terminal("run \"put 'milk' in list.txt and read other.txt\"")
        .answer("[y/N]", "tool s1 append_fiel")
        .answer("the closest name", "tool s1 append_file");
    terminal.answer("[y/N]", "set s1 path=log.txt").answer("[y/N]", "drop s2").answer("[y/N]", "y").exits(0);
    assert_eq!(project.read("log.txt"), "old\nmilk\n");
    assert!(
        planned(&project, "\"put 'eggs' in other.txt and read list.txt\"")
            .starts_with("append_file path=other.txt content=eggs")
    );
}

#[test]
fn a_rejected_plan_counts_against_itself() {
    let project = Project::new();
    let tool = |name: &str| json!({"name": name, "description": "Send a message to the team"});
    let request = "'send a message to the team' --tools tools.json";
    let first = planned(
        project.write("tools.json", json!([tool("chat_send_message"), tool("sms_send_message")]).to_string()),
        request,
    );
    project.run(&format!("run {request}")).exits(3);
    project.on_run("reject RUN").exits(0);
    let second = planned(&project, request);
    assert!(second != first && second.ends_with("send_message"), "{first}, then {second}");
}

#[test]
fn only_a_plan_that_someone_looked_at_is_remembered_and_memory_can_be_off() {
    let (project, entries) =
        (Project::new(), |project: &Project| project.run("memory list --json").exits(0).json()["total"].clone());
    project.run("run --yes 'list the files'").exits(0);
    project.write("off.toml", "memory = false").run("run 'list all files' --config off.toml").exits(3);
    project.on_run("approve RUN").exits(0);
    assert_eq!(entries(&project), 0);
    project.run("run 'list all files'").exits(3);
    project.on_run("approve RUN").exits(0);
    assert_eq!(entries(&project), 1);
}

#[test]
fn memory_holds_no_secret() {
    let project = Project::new().env("SERVICE_TOKEN", "from-the-environment");
    let args: Value = json!({"user": "ann", "auth": {"api_key": "in-an-argument"}, "note": "from-the-environment"});
    project.write("past.jsonl", json!({"request": "log in as ann with password hunter2 and in-an-argument", "steps": [{"tool": "read_file", "args": args}]}).to_string());
    project.run("learn past.jsonl").exits(0);
    let stored = project.stored_text();
    assert!(
        stored.contains("log in as ann")
            && !["hunter2", "in-an-argument", "from-the-environment"].iter().any(|secret| stored.contains(secret))
    );
}

#[test]
fn a_correction_holds_for_its_request_and_moves_no_other() {
    let project = Project::new();
    project.write("notes.txt", "a\n").write("docs/notes.md", "b\n").write("todo.txt", "c\n");
    let others = ["'show todo.txt'", "'list the files in docs'", "'show the plans'"];
    let before = others.map(|request| planned(&project, request));
    let terminal = project.on_terminal("run 'show the notes'").answer("[y/N]", "set s1 path=docs/notes.md");
    terminal.answer("[y/N]", "y").exits(0);
    for _ in 0..2 {
        assert_eq!(planned(&project, "'Show the notes!'"), "read_file path=docs/notes.md");
        project.run("run 'show the notes'").exits(3);
        project.on_run("approve RUN").exits(0);
    }
    assert_eq!(others.map(|request| planned(&project, request)), before);
}

#[test]
fn approved_plans_do_not_make_an_impossible_request_possible() {
    let project = Project::new();
    project.write("src/a.py", "# TODO\n").run("run 'find the TODOs in src and save them to a.txt'").exits(3);
    project.on_run("approve RUN").exits(0);
    let plan = project.run("plan --json 'find the TODOs in src and fax them to a.txt'").exits(0);
    assert_eq!([plan.column("steps", "tool"), plan.column("gaps", "text")], ["search_files", "fax them to a.txt"]);
}
