use serde_json::{Value, json};

use crate::support::Project;

/// Its tool `take` answers with the arguments that it got.
fn with_server() -> Project {
    let project = Project::new();
    let tool = |name: &str, argument: &str| {
        let schema = json!({"type": "object", "properties": {argument: {"type": "string"}}, "required": [argument]});
        json!({"name": name, "description": name, "inputSchema": schema, "annotations": {"readOnlyHint": true}})
    };
    let tools = json!([tool("take", "repo_path"), tool("peek", "repo"), tool("browse", "project_path")]);
    project.write("listed.json", tools.to_string()).fakes(json!({"m": {"tools_file": project.path("listed.json")}}));
    project
}

fn take(project: &Project, args: Value) -> &Project {
    project.steps(json!([{"id": "a", "tool": "m__take", "args": args}]))
}

fn root(project: &Project) -> Value {
    json!(project.path("").components().as_path())
}

#[test]
fn init_fixes_the_repository_and_no_plan_may_give_another() {
    let project = with_server();
    project.run("init --yes").exits(0);
    assert!(project.read("planwright.toml").contains("[sources.\"m\"]\nargs = { repo_path = \".\" }"));
    take(&project, json!({})).run("run --plan plan.json").exits(3).says(r#"repo_path: ".""#);
    assert_eq!(project.on_run("approve RUN --json").exits(0).step("a")["output"]["repo_path"], root(&project));
    take(&project, json!({"repo_path": "."})).run("check plan.json").exits(0);
    for other in [json!("elsewhere"), json!({"$ask": "Where?"})] {
        take(&project, json!({"repo_path": other}))
            .run("check plan.json")
            .exits(2)
            .says("the settings fix `repo_path`");
    }
    project.steps(json!([{"id": "a", "tool": "m__peek"}])).run("check plan.json").exits(2).says("requires");
    let planned = project.run("plan take --json --offline").exits(0);
    assert_eq!(planned.json()["steps"][0]["args"], json!({"repo_path": "."}));
}

#[test]
fn another_fixed_value_needs_another_approval_and_a_misspelt_name_is_told() {
    let project = with_server();
    let settings = |args: &str| project.settings(&format!("tools = ['mcp.json']\nsources.m.args = {{ {args} }}"));
    let digest =
        take(settings("repo_path = 'a'"), json!({})).run("check plan.json --json").exits(0).json()["digest"].clone();
    let approved = format!("run --plan plan.json --approved {}", digest.as_str().unwrap());
    project.run(&approved).exits(0);
    settings("repo_path = 'b'").run(&approved).exits(3).says(r#"was "a" and is now "b""#);
    settings("repo_pth = '.'").run("tools").exits(0).says("`repo_pth`, which none of its tools takes");
}

#[test]
fn a_relative_repository_is_the_projects_wherever_the_server_starts() {
    let project = with_server();
    let output = || take(&project, json!({"repo_path": "."})).run_plan().exits(0).step("a")["output"].clone();
    assert_eq!(output()["repo_path"], ".", "the server starts in the project");
    project
        .write("sub/x", "")
        .write("mcp.json", project.read("mcp.json").replace("\"args\"", "\"cwd\": \"sub\", \"args\""));
    assert_eq!(output()["repo_path"], root(&project));
}

#[test]
fn the_gate_fixes_arguments_too() {
    let project = with_server();
    project.settings("tools = ['mcp.json']\nsources.m.args.repo_path = 'here'");
    let mut agent = project.older_client("mcp --gate", json!({}));
    let token = agent.text("task-planning", json!({"readSkill": true})).rsplit(' ').next().map(str::to_owned);
    agent.call("task-planning", json!({"plan": crate::gate::list("in_progress", "pending"), "skillToken": token}));
    assert!(agent.text("m__take", json!({"planningId": crate::gate::ID})).contains(r#""repo_path": "here""#));
    assert_eq!(agent.call("m__take", json!({"planningId": crate::gate::ID, "repo_path": "there"}))["isError"], true);
}
