//! Types each `console` block of the guide and the README at a terminal, and compares what is printed.

use std::net::TcpStream;
use std::process::Command;

use regex::Regex;

use crate::support::http::free_address;
use crate::support::{Project, Running, eventually, python, repository};
use crate::with_embedding_model;

const SHOP_PORT: &str = "8801";
const RUN: &str = r"r-[0-9a-z]{8}";

/// Each command with the lines that are shown after it.
fn commands(page: &str) -> Vec<(String, Vec<String>)> {
    let text = std::fs::read_to_string(repository().join(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("console\n"));
    let mut found: Vec<(String, Vec<String>)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => found.push((command.to_owned(), Vec::new())),
            None => found.last_mut().unwrap().1.push(line.to_owned()),
        }
    }
    found
}

/// `…` is any text, ids and dates are any of their kind, and a column has any width. All else must be there to the letter.
fn pattern(shown: &[String]) -> Regex {
    let line = |line: &String| match line.as_str() {
        "…" => r"(?:.*\n)*?".to_owned(),
        _ => regex::escape(line).replace(r"\-", "-").replace('…', ".*") + r" *\n",
    };
    let mut whole: String = shown.iter().map(line).collect();
    for kind in [RUN, r"\d{4}-\d\d-\d\d"] {
        whole = Regex::new(kind).unwrap().replace_all(&whole, kind).into_owned();
    }
    let whole = Regex::new("  +").unwrap().replace_all(&whole, "  +");
    Regex::new(&format!("^{whole}$")).unwrap()
}

fn type_in(project: &Project, line: &str, shown: &[String]) -> String {
    let says = |words: &str| shown.iter().any(|line| line.starts_with(words) || line.ends_with(words));
    if let Some(line) = line.strip_suffix(" < /dev/null") {
        let ran = project.run(line).exits(3);
        return ran.stdout + &ran.stderr;
    }
    let mut terminal = project.on_terminal(line);
    for (question, answer) in shown.iter().filter_map(|line| line.split_once("[y/N] ")) {
        terminal = terminal.answer(&format!("{question}[y/N] "), answer);
    }
    terminal.exits(if says("error: ") { 2 } else { i32::from(says(" failed.")) }).replace('\r', "")
}

fn follow(page: &str) {
    let (project, shop) = (with_embedding_model().env("TERM", "dumb"), free_address());
    let port = shop.port().to_string();
    // What an earlier try in the checkout has left is not copied.
    let office = repository().join("examples/office");
    project.shell(&format!("here=$PWD; cd '{}'; cp -R .mcp.json *.py *.yaml notes $here", office.display()));
    project.write("shop.yaml", project.read("shop.yaml").replace(SHOP_PORT, &port));
    let (mut servers, mut digest, commands) = (Vec::new(), String::new(), commands(page));
    assert!(commands.len() > 5);
    let run_id = Regex::new(RUN).unwrap();
    for (line, shown) in commands {
        let printed = if let Some(line) = line.strip_prefix("planwright ") {
            let run = project.last_run().unwrap_or_default();
            type_in(&project, &run_id.replace(line, run).replace("DIGEST", &digest), &shown)
        } else if let Some(line) = line.strip_prefix("python3 ").and_then(|line| line.strip_suffix(" &")) {
            let arguments = line.replace(SHOP_PORT, &port);
            let server = Command::new(python()).args(arguments.split(' ')).current_dir(project.path("")).spawn();
            servers.push(Running(Some(server.unwrap())));
            eventually("the shop listens", || TcpStream::connect(shop).is_ok());
            String::new()
        } else {
            project.shell(&line) + "\n"
        };
        assert!(
            pattern(&shown).is_match(&printed),
            "$ {line}\n{printed}\nis not as {page} has it:\n{}",
            shown.join("\n")
        );
        digest = printed.split_once("digest ").map_or(digest, |(_, rest)| rest.trim().to_owned());
    }
}

#[test]
fn the_guide_is_true() {
    follow("docs/guide.md");
}

#[test]
fn the_readme_is_true() {
    follow("README.md");
}
