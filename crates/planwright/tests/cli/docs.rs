//! The manual's examples and links.

use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::json;

use crate::support::comfy::Comfy;
use crate::support::http::free_address;
use crate::support::oauth::guarded;
use crate::support::provider::{Provider, says};
use crate::support::{Project, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let paths = ["", "docs"]
        .iter()
        .flat_map(|folder| std::fs::read_dir(repository().join(folder)).unwrap())
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension() == Some("md".as_ref()))
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks(language: &str) -> Vec<String> {
    let of_page = |text: &str| {
        text.split("```")
            .skip(1)
            .step_by(2)
            .filter_map(|block| block.strip_prefix(&format!("{language}\n")).map(str::to_owned))
            .collect::<Vec<_>>()
    };
    let found: Vec<String> = pages().iter().flat_map(|(_, text)| of_page(text)).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn every_command_that_is_shown_runs() {
    std::thread::scope(|scope| {
        for block in blocks("sh") {
            scope.spawn(move || follow(&block));
        }
    });
}

/// Runs a block's commands in order, in one project, as a reader would.
fn follow(block: &str) {
    let lines: Vec<&str> = block.lines().filter_map(|line| line.strip_prefix("planwright ")).collect();
    if lines.is_empty() {
        return;
    }
    let project = as_the_manual_has_it(block);
    for line in lines {
        let line = line.split(" #").next().unwrap().split(" > ").next().unwrap().trim();
        let mut line = line.replace("SERVER", "web").replace("SUITE", "suites/files");
        if line.contains("DIGEST") {
            let checked = project.run("check plans/digest.yaml --json").exits(0).json();
            line = line.replace("DIGEST", checked["digest"].as_str().unwrap());
        }
        println!("planwright {line}");
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["serve", ..] => serves(&project, &line),
            ["answer", _, step, verdict, ..] => settles_a_doubt(&line, step, verdict),
            [_, "--temporal", address, ..] => seeks_temporal(&project, &line, address),
            ["login", .., "--no-browser"] => {
                project.sign_in_by_hand(&line, str::to_owned).exits(0);
            }
            ["init", ..] => {
                project.run(&format!("{line} --yes")).exits(0);
            }
            ["run", ..] | ["code" | "visual", "run", ..] if !line.contains("--approved") => {
                project.run(&line).exits(3).says("awaiting approval");
                project.on_run("approve RUN").exits(0);
            }
            _ if line.contains("RUN") => {
                project.on_run(&line).exits(0);
            }
            _ => {
                project.run(&line).exits(0);
            }
        }
    }
}

/// A project with what the block's commands name. Servers, models and agents are stand-ins, and suites have one case.
fn as_the_manual_has_it(block: &str) -> Project {
    if block.contains("SERVER") {
        let (_, _, project) = guarded();
        project.settings("tools = ['mcp.json']");
        return project;
    }
    let summary = json!({"steps": [
        {"id": "a", "tool": "read_file", "args": {"path": "README.md"}},
        {"id": "b", "tool": "summarize", "args": {"text": {"$from": "a"}}},
        {"id": "c", "tool": "write_file", "args": {"path": "short.txt", "content": {"$from": "b"}}},
    ]});
    let provider = Provider::playing([says(summary), says("It is a shop.")]);
    let project = Comfy::start().equip(Project::new()).env("OLLAMA_HOST", provider.url());
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let project = project.env("PATH", &path);

    let text = json!({"type": "string"});
    let log = json!({"name": "git_log", "description": "Shows the commit logs", "annotations": {"readOnlyHint": true},
        "inputSchema": {"type": "object", "required": ["repo_path"], "properties": {"repo_path": text, "max_count": {"type": "integer"}}}});
    project.write("git.json", json!([log]).to_string()).fakes(json!({"git": {"tools_file": "git.json"}}));
    let service = json!({"openapi": "3.0.0", "paths": {"/orders": {"delete": {"operationId": "cancelOrder"}}}});
    let report = blocks("yaml").into_iter().find(|block| block.contains("word:")).unwrap();
    for (name, content) in [
        (".mcp.json", project.read("mcp.json")),
        ("openapi.yaml", service.to_string()),
        ("gitea.json", service.to_string()),
        ("release.yaml", report.clone()),
        ("report.yaml", report),
        ("src/a.rs", "// FIXME\n".into()),
        ("README.md", "A shop.".into()),
        ("docs/spec.md", "Export the orders.".into()),
        ("suites/everyday/projects/tiny.sh", "echo apple > a.txt".into()),
    ] {
        project.write(name, content);
    }
    let labelled = |request, tool| json!({"request": request, "steps": [{"id": "s1", "tool": tool}]});
    for (name, case) in [
        ("everyday/tuning-a", json!({"request": "read a.txt", "project": "tiny", "says": ["apple"]})),
        ("files/cases", labelled("read a.txt", "read_file")),
        ("servers/cases", labelled("show the commit logs of .", "git__git_log")),
        ("gitea/cases", labelled("cancel an order", "cancelOrder")),
    ] {
        project.write(&format!("suites/{name}.jsonl"), case.to_string());
    }
    project.shell("mv photo.png street.png; mv mask.png car.png");
    if block.contains("code run") {
        let agent = "#!/bin/sh\ncat > \"$PLANWRIGHT_TASK.txt\"; echo done";
        project.script("bin/claude", agent).script("agent.sh", agent);
        project.script("bin/npm", "#!/bin/sh").script("bin/make", "#!/bin/sh");
        project.write("package.json", json!({"scripts": {"test": "true"}}).to_string());
        project.shell("git init -q; git add .; git commit -qm first");
    }
    if block.contains("--model") {
        project.settings("models.'ollama/*'.strategy = 'whole'");
    }
    if block.contains("RUN") {
        let digest = json!({"inputs": {"repo": {"type": "string", "default": "."}}, "steps": [{"id": "a", "tool": "pick", "args": {"value": {"$input": "repo"}}}]});
        project.write("plan.json", digest.to_string()).run("run --plan plan.json --yes").exits(0);
    }
    project
}

fn serves(project: &Project, line: &str) {
    let served = project.serve(line.trim_start_matches("serve"));
    served.get("runs");
    served.process.signal(Signal::TERM);
    served.process.wait().exits(0);
}

/// Each line gets a run of its own, in which that step or element is in doubt.
fn settles_a_doubt(line: &str, step: &str, verdict: &str) {
    let project = Project::new();
    let dies_once = json!({"exec": "test -e called || { touch called; kill -9 $$; }"});
    project.steps(match step {
        "'upload[3]'" => json!([{"id": "upload", "tool": "shell_command", "args": {"exec": {"$item": ""}},
            "for_each": ["true", "true", "true", dies_once["exec"]]}]),
        _ => json!([{"id": step, "tool": "shell_command", "args": dies_once}]),
    });
    project.run_plan().exits(3).statuses("in_doubt");
    project.on_run(line).exits(i32::from(verdict == "failed"));
}

/// Temporal has no stand-in, so these go as far as the connection. `peers` runs them against the real one.
fn seeks_temporal(project: &Project, line: &str, address: &str) {
    let closed = free_address().to_string();
    let ran = project.run(&line.replace(address, &closed));
    if cfg!(feature = "temporal") {
        ran.exits(1).says(&closed);
    } else {
        ran.exits(2).says("--features temporal");
    }
}

#[test]
fn every_plan_that_is_shown_runs() {
    let revision = json!({"steps": [{"id": "issue", "tool": "pick", "args": {"value": "no test fails"}}]});
    let project = Provider::playing([says(revision)]).project();
    project.write("Makefile", "test:\n");
    for plan in blocks("yaml").into_iter().filter(|block| block.contains("steps:")) {
        project.write("src/a.txt", "TODO\n").write("plan.yaml", &plan);
        let replans = plan.contains("replan");
        project.run("run --plan plan.yaml --yes --model openai/gpt-5").exits(if replans { 3 } else { 0 });
        if replans {
            project.on_run("approve RUN").exits(0);
        }
    }
}

#[test]
fn every_setting_that_is_shown_is_accepted() {
    for settings in blocks("toml") {
        let project = Project::new();
        project
            .write("shown.toml", &settings)
            .run("tools --json --offline --config shown.toml --tools builtin")
            .exits(0);
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        for link in
            text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace([',', '`', '\''], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{link} in {}", page.display());
        }
    }
}

#[test]
fn completions_and_man_pages_are_made_from_the_flags() {
    let project = Project::new();
    project
        .write("complete.bash", project.run("completions bash").exits(0).says("--approved").stdout)
        .shell("bash -n complete.bash");
    project.run("man pages").exits(0);
    assert!(project.read("pages/planwright-run.1").contains("preview"));
}
