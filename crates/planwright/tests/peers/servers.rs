use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Project, Running, eventually};
use crate::{equipped, installed};

fn ask(project: &Project, request: &str) -> crate::support::Ran {
    project.run(&format!("run --yes --json --tools mcp.json \"{request}\"")).exits(0)
}

#[test]
fn words_become_work_on_the_filesystem_server() {
    let project = equipped();
    project.write("letter.txt", "dear all\n");
    ask(&project, "make a folder called sent and move letter.txt there");
    ask(&project, "read sent/letter.txt and save it to copy.txt");
    assert_eq!([project.read("sent/letter.txt"), project.read("copy.txt")], ["dear all\n"; 2]);
    project
        .steps(json!([{"id": "a", "tool": "fs__read_text_file", "args": {"path": "absent"}}]))
        .run_plan()
        .exits(1)
        .says("ENOENT");
}

#[test]
fn words_become_work_on_the_git_and_time_servers() {
    let project = equipped();
    let git = |words: &str| {
        let done = Command::new("git")
            .args(words.split(' '))
            .current_dir(project.path(""))
            .env("HOME", project.home())
            .output()
            .unwrap();
        String::from_utf8(done.stdout).unwrap()
    };
    ["init -q", "config user.name Test", "config user.email test@example.com"]
        .into_iter()
        .for_each(|words| drop(git(words)));
    ask(project.write("a.txt", "a"), "stage a.txt in this repo and commit it with the message 'first and best'");
    assert_eq!(git("log --format=%s"), "first and best\n");
    let times = ask(&project, "what time is it in Lisbon and Nairobi?");
    assert_eq!(
        [&times.step("s1")["output"]["timezone"], &times.step("s2")["output"]["timezone"]],
        ["Europe/Lisbon", "Africa/Nairobi"]
    );
}

fn exercise_everything(project: &Project) {
    project.steps(json!([
        {"id": "weather", "tool": "all__get-structured-content", "args": {"location": "Chicago"}},
        {"id": "sum", "tool": "all__get-sum", "args": {"a": {"$from": "weather", "path": "/temperature"}, "b": 0}},
        {"id": "image", "tool": "all__get-tiny-image"},
        {"id": "long", "tool": "all__trigger-long-running-operation", "args": {"duration": 60, "steps": 600}, "timeout": 1, "optional": true}
    ]));
    let ran = project.run_plan().exits(0).statuses("succeeded succeeded succeeded failed");
    assert!(
        ran.step("sum")["output"].as_str().unwrap().contains(&ran.step("weather")["output"]["temperature"].to_string())
    );
    assert_eq!(ran.step("image")["output"][1]["mimeType"], "image/png");
    project
        .write("plan.json", project.read("plan.json").replace("/temperature", "/conditions"))
        .run_plan()
        .exits(2)
        .says("this gives a string, but a number is wanted");
}

#[test]
fn the_everything_server_works_over_stdio() {
    let project = Project::new();
    exercise_everything(project.write(
        "mcp.json",
        json!({"mcpServers": {"all": {"command": installed("node_modules/.bin/mcp-server-everything")}}}).to_string(),
    ));
}

/// Starts a server on a free port, which it reads from `PORT`, and gives the URL of its endpoint.
pub fn serve(command: &mut Command) -> (Running, String) {
    let address = crate::support::http::free_address();
    let server = Running(Some(
        command.env("PORT", address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
    ));
    eventually("the server listened", || TcpStream::connect(address).is_ok());
    (server, format!("http://{address}/mcp"))
}

#[test]
fn the_older_era_works_over_http() {
    let project = Project::new();
    let (_server, url) =
        serve(Command::new(installed("node_modules/.bin/mcp-server-everything")).arg("streamableHttp"));
    exercise_everything(
        project.write("mcp.json", json!({"mcpServers": {"all": {"type": "http", "url": url}}}).to_string()),
    );
    project.run(&format!("tools --tools {url}")).exits(0).says("remote__echo");
}

#[test]
fn the_newer_era_works_over_http() {
    let script = "
import os
from mcp.server.mcpserver import Context, MCPServer
server = MCPServer('new')
@server.tool()
def about(context: Context) -> str:
    headers = context.request_context.request.headers
    return headers['mcp-protocol-version'] + ' ' + headers['x-team']
server.run('streamable-http', host='127.0.0.1', port=int(os.environ['PORT']))";
    let (project, (_server, url)) =
        (Project::new().env("TEAM", "blue"), serve(Command::new(installed("python/bin/python")).args(["-c", script])));
    project
        .write("mcp.json", json!({"mcpServers": {"new": {"url": url, "headers": {"X-Team": "${TEAM}"}}}}).to_string());
    assert_eq!(
        project.steps(json!([{"id": "a", "tool": "new__about"}])).run_plan().exits(0).step("a")["output"]["result"],
        "2026-07-28 blue"
    );
}

#[test]
fn the_example_packs_are_chosen_by_their_keywords_and_no_topic_is_lost() {
    let project = equipped();
    for (intent, expected) in [
        (
            "remember I prefer React, then research SSR and draft a blog post",
            "helmdeck.memory_store research.deep blog.draft",
        ),
        ("remember this, draft a blog, and generate a cover image", "helmdeck.memory_store blog.draft image.generate"),
        ("look into heat pumps and make slides", "helmdeck__pipeline-run"),
        ("research Rust, then research Zig, then draft a blog post", "research.deep research.deep blog.draft"),
    ] {
        let ran = project.run(&format!("plan --dialect pack --json '{intent}'")).exits(0);
        assert_eq!(ran.column("steps", "tool"), expected, "{intent}");
    }
}
