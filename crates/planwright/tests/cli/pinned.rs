//! What users and their programs rely on, compared with the files in `fixtures/pinned`.
//!
//! After a change that is meant, record them again and read the difference:
//! `RECORD_FROM=$PWD/target/debug/planwright cargo test --test cli pinned::`

use regex::Regex;
use serde_json::{Value, json};

use crate::support::served::AGENT;
use crate::support::{Project, Ran, repository};

#[track_caller]
fn is_pinned(name: &str, actual: &str) {
    let path = repository().join("crates/planwright/tests/fixtures/pinned").join(name);
    if std::env::var_os("RECORD_FROM").is_some() {
        std::fs::write(&path, actual).unwrap();
    }
    let pinned = std::fs::read_to_string(path).unwrap();
    let difference = similar::TextDiff::from_lines(pinned.as_str(), actual);
    assert!(pinned == actual, "{name} has changed:\n{}", difference.unified_diff().context_radius(2));
}

/// JSON with a line for each value at that depth, which is small and still shows where a change is.
fn outline(value: &Value, depth: usize) -> String {
    let lines = |inner: Vec<String>| format!("\n {}\n", inner.join(",\n").replace('\n', "\n "));
    match value {
        Value::Object(fields) if depth > 0 && !fields.is_empty() => {
            let fields = fields.iter().map(|(key, field)| format!("{}: {}", json!(key), outline(field, depth - 1)));
            format!("{{{}}}", lines(fields.collect()))
        }
        Value::Array(items) if depth > 0 && !items.is_empty() => {
            format!("[{}]", lines(items.iter().map(|item| outline(item, depth - 1)).collect()))
        }
        _ => value.to_string(),
    }
}

/// Commands and all that they printed, without what differs from one time to the next.
#[derive(Default)]
struct Transcript(String);

impl Transcript {
    /// `RUN` stands for the newest run.
    fn run(&mut self, project: &Project, line: &str) -> Ran {
        let ran = if line.contains("RUN") { project.on_run(line) } else { project.run(line) };
        let errors: String = ran.stderr.lines().map(|line| format!("2> {line}").trim_end().to_owned() + "\n").collect();
        let printed = format!("$ planwright {line}\n{}{errors}exit {}\n\n", ran.stdout, ran.code.unwrap());
        self.0 += &printed.replace(project.path("").to_str().unwrap().trim_end_matches('/'), "PROJECT");
        ran
    }

    fn masked(self) -> String {
        let masks = [
            (r"\b([rc])-[0-9a-z]{8}\b", "$1-ID"),
            (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?", "TIME"),
            (r#"(_ms": ?)\d+"#, "${1}0"),
            (r"\(\d[\d.]* m?s\b", "(LENGTH"),
            (r#"("builtin:jq": ?)\d+"#, "${1}CORES"),
        ];
        masks.iter().fold(self.0, |text, (from, to)| Regex::new(from).unwrap().replace_all(&text, *to).into_owned())
    }
}

#[test]
fn the_help_of_every_command() {
    const SHARED: &str = "Options of every command:";
    let section = |help: &str, title: &str| {
        help.split("\n\n").find(|section| section.starts_with(title)).unwrap_or_default().trim_end().to_owned()
    };
    let project = Project::new();
    let shared = section(&project.run("run --help").exits(0).stdout, SHARED);
    let (mut all, mut commands) = (format!("{shared}\n"), vec![String::new()]);
    while let Some(command) = commands.pop() {
        let help = project.run(&format!("{command} --help")).exits(0).stdout;
        all += &format!("\n$ planwright{command} --help\n{}", help.replace(&shared, "(as above)"));
        let is_list =
            |part: &&str| part.starts_with("Commands:") || command.is_empty() && part.contains("$ planwright");
        let listed = help.split("\n\n").filter(is_list).flat_map(str::lines);
        let names: Vec<_> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
        if command.split(' ').count() <= 2 {
            assert!(help.contains(&format!(" planwright{command} ")) && help.contains("xample"), "{help}");
        }
        commands.extend(
            names.into_iter().filter(|name| !["", "help"].contains(name)).rev().map(|name| format!("{command} {name}")),
        );
    }
    is_pinned("help.txt", &all);
}

#[test]
fn the_openapi_document() {
    let project = Project::new();
    let mut document = project.serve("--offline").call(AGENT, "GET /openapi.json", Value::Null).is(200);
    document.sort_all_objects();
    is_pinned("openapi.json", &outline(&document, 3).replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn the_definitions_that_mcp_clients_get() {
    for (command, name) in [("mcp --offline", "mcp.json"), ("mcp --gate --offline", "mcp-gate.json")] {
        let project = Project::new();
        let mut client = project.newer_client(command, json!({}));
        let said = json!({
            "server": client.request("server/discover", json!({})),
            "tools": client.request("tools/list", json!({}))["tools"],
        });
        is_pinned(name, &outline(&said, 2).replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}

#[test]
fn the_tools_that_are_built_in() {
    for source in ["builtin", "builtin:code", "builtin:visual"] {
        let listed = Project::new().run(&format!("tools --json --offline --tools {source}")).exits(0).json();
        is_pinned(&format!("tools-{}.json", source.trim_start_matches("builtin:")), &outline(&listed, 2));
    }
}

/// A digest that changes voids the approvals that users keep in scripts.
#[test]
fn the_digests_that_approvals_name() {
    // A visual digest covers ComfyUI's address, which is not used before approval.
    let project = Project::new().env("COMFYUI_BASE_URL", "127.0.0.1:0");
    let files = json!({"inputs": {"word": {"type": "string", "default": "TODO"}}, "steps": [
        {"id": "find", "tool": "search_files", "args": {"pattern": {"$input": "word"}, "path": "."}},
        {"id": "save", "tool": "write_file", "args": {"path": "found.txt", "content": "x"}, "needs": ["find"]},
        {"id": "tell", "tool": "shell_command", "args": {"exec": "git push"}, "needs": ["save"]},
    ]});
    project.write("files.json", files.to_string());
    let coding = json!({"steps": [
        {"id": "base", "tool": "start_work"},
        {"id": "t1", "tool": "code_task", "args": {"title": "a", "prompt": "Do a."}, "needs": ["base"]},
        {"id": "merged", "tool": "check_branch", "needs": ["t1"]},
    ]});
    project.write("coding.json", coding.to_string());
    project.write("none.toml", "").write(
        "policy.toml",
        "[policy]\nallow = [{ command = 'chmod +x' }]\nconfirm = ['write_*', { command = 'git push' }]\n\
         deny = [{ tool = 'write_file', args = { path = 'keys/*' }, reason = 'by hand' }]",
    );
    project.shell("git init -q -b main; git add .; git commit -qm first");
    let mut digests = String::new();
    for settings in ["none.toml", "policy.toml"] {
        for command in [
            "run --plan files.json",
            "run --plan files.json --input word=FIXME",
            "run --plan coding.json --tools builtin:code",
            "visual run 'draw a lighthouse, then make it a watercolour'",
        ] {
            let line = format!("{command} --config {settings} --offline --json");
            let waiting = project.run(&line).exits(3).json();
            digests += &format!("{} {line}\n", waiting["approvals"][0]["digest"].as_str().unwrap());
        }
    }
    is_pinned("digests.txt", &digests);
}

#[test]
fn what_is_said_of_a_wrong_setting() {
    let (project, mut transcript) = (Project::new(), Transcript::default());
    for (name, settings) in [
        ("unknown", "job = 4"),
        ("unknown-table", "[visuals]\nstrict = true"),
        ("ill-typed", "jobs = 'many'"),
        ("no-table", "code = 3"),
        ("code-unknown", "[code]\nagents = 'codex'"),
        ("code-ill-typed", "jobs = 4\n[code]\ntimeout = 'soon'"),
        ("visual-unknown", "[visual]\nstrikt = true"),
        ("visual-ill-typed", "[visual]\nstrict = 'yes'"),
        ("gate-unknown", "[gate]\nguard = 'deny'"),
        ("gate-ill-typed", "[gate]\npath_guard = 'never'"),
        ("roster-unknown", "[roster]\nbinds = 1"),
        ("roster-ill-typed", "[roster.bind]\ntell-time = 3"),
    ] {
        project.write(&format!("{name}.toml"), settings);
        transcript.run(&project, &format!("tools --config {name}.toml")).exits(2);
    }
    transcript.run(&project, "tools --json --config code-unknown.toml").exits(2);
    project.write("planwright.toml", "[visual]\nstrikt = true");
    transcript.run(&project, "tools").exits(2);
    is_pinned("settings.txt", &transcript.masked());
}

#[test]
fn a_run_from_its_plan_to_its_record() {
    for (flag, name) in [("", "story.txt"), (" --json", "story-json.txt")] {
        let (project, mut transcript) = (Project::new().env("USER", "ana"), Transcript::default());
        project.settings("offline = true\n[policy]\nconfirm = ['write_file']").write("notes.txt", "milk\n").steps(
            json!([
                {"id": "read", "tool": "read_file", "args": {"path": "notes.txt"}},
                {"id": "save", "tool": "write_file", "args": {"path": "copy.txt", "content": {"$from": "read"}}},
                {"id": "more", "tool": "read_file", "args": {"path": "missing.txt"}, "needs": ["save"]},
            ]),
        );
        project.write("wrong.json", json!({"steps": [{"id": "a", "tool": "read_fil"}]}).to_string());
        for (line, status) in [
            ("run --plan plan.json", 3),
            ("show RUN", 0),
            ("approve RUN", 3),
            ("approve RUN", 1),
            ("retry RUN --set more.path=copy.txt --yes", 0),
            ("show RUN", 0),
        ] {
            transcript.run(&project, &format!("{line}{flag}")).exits(status);
        }
        let record = project.on_run(&format!("export RUN{flag}")).exits(0).json();
        is_pinned("export.txt", &Transcript(outline(&record, 2)).masked());
        for (line, status) in [
            ("run 'read notes.txt' --yes", 0),
            ("run --plan plan.json", 3),
            ("reject RUN", 0),
            ("runs", 0),
            ("approve RUN", 2),
            ("show r-none", 2),
            ("run --plan wrong.json", 2),
        ] {
            transcript.run(&project, &format!("{line}{flag}")).exits(status);
        }
        is_pinned(name, &transcript.masked());
    }
}
