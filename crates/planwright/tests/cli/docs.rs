//! The manual's examples and links.

use std::path::PathBuf;

use serde_json::json;

use crate::support::comfy::{pattern, png};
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

/// A project with the files that the examples name, and one finished run.
fn as_the_manual_has_it() -> Project {
    let project = Project::new();
    let digest = json!({"inputs": {"repo": {"type": "string", "default": "."}}, "steps": [{"id": "a", "tool": "pick", "args": {"value": {"$input": "repo"}}}]});
    let report = blocks("yaml").into_iter().find(|block| block.contains("word:")).unwrap();
    let service = json!({"openapi": "3.0.0", "paths": {"/orders": {"delete": {"operationId": "cancelOrder"}}}});
    project
        .write("report.yaml", report)
        .write("openapi.yaml", service.to_string())
        .write("docs/spec.md", "Export the orders.");
    project.write("street.png", png(8, pattern(1))).write("car.png", png(8, pattern(3)));
    project.write("plan.json", digest.to_string()).run_plan().exits(0);
    project
}

#[test]
fn every_command_that_is_shown_runs_or_has_those_flags() {
    // These need a peer or a call in doubt, and have tests of their own.
    let needs_more = ["serve", "--temporal", "login", "logout", "--model", "answer", "eval", "commits"];
    for block in blocks("sh").into_iter().filter(|block| block.contains("planwright ")) {
        let project = as_the_manual_has_it();
        let run = project.last_run().unwrap();
        for line in block.lines().filter_map(|line| line.strip_prefix("planwright ")) {
            let mut words = line.split(" #").next().unwrap().split(" > ").next().unwrap().replace("RUN", &run);
            if words.contains("DIGEST") {
                words = words.replace(
                    "DIGEST",
                    project.run("check plans/digest.yaml --json").json()["digest"].as_str().unwrap(),
                );
            }
            if needs_more.iter().any(|word| words.contains(word)) {
                // The flags before it are read first.
                project.run(&format!("{words} --help")).exits(0);
                continue;
            }
            // With no one to ask, a plan is left waiting for approval.
            let ran = project.run(&words);
            assert!(matches!(ran.code, Some(0 | 3)), "{words}: {}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
fn every_plan_and_setting_that_is_shown_is_accepted() {
    let project = Project::new();
    for plan in blocks("yaml").into_iter().filter(|block| block.contains("steps:")) {
        project
            .write("src/a.txt", "TODO\n")
            .write("plan.yaml", &plan)
            .run("check plan.yaml --model ollama/any")
            .exits(0);
        // A plan with model steps can only be checked here.
        if project.run("check plan.yaml").code == Some(0) {
            project.run("run --plan plan.yaml --yes").exits(0);
        }
    }
    for settings in blocks("toml") {
        let project = Project::new();
        project
            .write("shown.toml", &settings)
            .run("tools --json --offline --config shown.toml --tools builtin")
            .never_says("bad_settings");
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
