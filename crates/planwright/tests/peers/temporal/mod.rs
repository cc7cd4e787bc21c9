//! The second driver, against a real Temporal server. Clients and workers have folders of their own.

mod changes;
mod dialects;
mod faults;
mod keeping;
mod limits;
mod revisions;
mod scenarios;

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::installed;
use crate::support::served::PERSON;
use crate::support::{Project, Ran, Running, eventually};

const TOOLS: &str = "--tools builtin --tools mcp.json";

struct Server {
    address: String,
    folder: Project,
    process: Option<Running>,
}

impl Server {
    fn start() -> Self {
        let address = crate::support::http::free_address().to_string();
        let mut server = Self { address, folder: Project::new(), process: None };
        server.restart();
        server
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(installed("temporal/bin/temporal"));
        command.args(shlex::split(words).unwrap()).current_dir(self.folder.path("")).env_clear();
        command.env("HOME", self.folder.home()).env("TEMPORAL_ADDRESS", &self.address).stdin(Stdio::null());
        command
    }

    /// Kills the server, if it is up, and starts it on the same database file.
    fn restart(&mut self) {
        self.process.take().into_iter().for_each(Running::kill);
        let port = self.address.rsplit(':').next().unwrap();
        let mut command = self
            .command(&format!("server start-dev --ip 127.0.0.1 --port {port} --headless --db-filename temporal.db"));
        self.process = Some(Running(Some(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())));
        eventually("Temporal is up", || self.command("workflow list").output().unwrap().status.success());
    }

    fn history(&self, run: &str) -> Vec<u8> {
        self.command(&format!("workflow show --output json --workflow-id {run}")).output().unwrap().stdout
    }

    /// A project whose runs live on this server, in a task queue of its own.
    fn client(&self, settings: &str) -> Project {
        let project = Project::new();
        let queue = project.home().parent().unwrap().file_name().unwrap().to_string_lossy().replace('.', "");
        project
            .fakes(json!({"m": {}}))
            .settings(&format!("{settings}\n[temporal]\naddress = '{}'\ntask_queue = '{queue}'\n", self.address));
        // A path inside the project would be a different one for each machine.
        let log = project.home().join("m.log");
        std::os::unix::fs::symlink(&log, project.path("m.log")).unwrap();
        project.write(
            "mcp.json",
            project.read("mcp.json").replace(project.path("m.log").to_str().unwrap(), log.to_str().unwrap()),
        );
        project
    }
}

/// Another machine with the client's settings.
fn machine_like(client: &Project) -> Project {
    let machine = Project::new();
    machine.write("mcp.json", client.read("mcp.json")).settings(&client.read("planwright.toml"));
    machine
}

fn worker(machine: &Project) -> Running {
    machine.start(&format!("worker {TOOLS}"))
}

fn id(ran: &Ran) -> String {
    ran.json()["run"].as_str().unwrap().to_owned()
}

/// A call of the fake server that lasts until the client's folder has `go`.
fn held(client: &Project, tool: &str) -> Value {
    json!({"id": tool, "tool": format!("m__{tool}"), "args": {"text": "once", "until": client.path("go")}})
}

#[test]
fn without_a_server_the_address_is_named_and_nothing_runs() {
    let (project, closed) = (Project::new(), crate::support::http::free_address());
    project.steps(json!([{"id": "a", "tool": "write_file", "args": {"path": "out", "content": "x"}}]));
    project
        .run(&project.plan_line(&format!("--yes --temporal {closed}")))
        .exits(1)
        .says(&format!("cannot reach Temporal at {closed}"))
        .says("Connection refused")
        .never_says("tonic");
    project.run("worker").exits(2).says("--temporal");
    assert!(!project.has("out") && !project.has(".planwright"));
}

#[test]
fn temporals_key_reaches_no_message_tool_or_history() {
    let (server, key) = (Server::start(), "hush-hush-hush-hush");
    let client = server.client("").env("TEMPORAL_CONFIG_FILE", "temporal.toml");
    client.write("temporal.toml", format!("[profile.default]\napi_key = {key}"));
    client.run("runs").exits(2).says("line 2").never_says(key);
    client.run("doctor").exits(1).says("Temporal's own settings");
    let settings = format!("\u{feff}[profile.default]\r\napi_key = '{key}'\r\ntls.disabled = true");
    client.write("temporal.toml", &settings);
    let host =
        machine_like(&client).env("TEMPORAL_CONFIG_FILE", "temporal.toml").env("TEMPORAL_TLS_CLIENT_KEY_DATA", "");
    host.write("temporal.toml", &settings);
    let _worker = worker(&host);
    client.steps(json!([{"id": "a", "tool": "shell_command", "args": {"exec": "cat temporal.toml; echo ${TEMPORAL_TLS_CLIENT_KEY_DATA-unset}"}}]));
    let run = id(&client.run(&client.plan_line("--yes")).exits(0).never_says(key));
    client.run(&format!("show {run} --step a")).says("[secret:TEMPORAL_API_KEY]").says("unset");
}

#[test]
fn runs_are_listed_keyed_and_served_from_any_machine() {
    let server = Server::start();
    let client = server.client("");
    let (other, host) = (machine_like(&client), machine_like(&client));
    let _worker = worker(&host);
    client.steps(json!([{"id": "a", "tool": "append_file", "args": {"path": "out", "content": "x"}}]));
    let runs =
        [(); 3].map(|()| client.start(&client.plan_line("--yes --key monday"))).map(|run| id(&run.wait().exits(0)));
    assert!(runs[0] == runs[1] && runs[1] == runs[2] && host.read("out") == "x\n" && !client.has("out"), "{runs:?}");
    client.steps(json!([{"id": "a", "tool": "pick", "args": {"value": 1}}]));
    let waiting = id(&client.run(&client.plan_line("--key monday")).exits(3));
    eventually("both are listed", || {
        other.run("runs --json").column("runs", "status") == "awaiting_approval succeeded"
    });
    assert_eq!(other.run("runs --json --status succeeded").column("runs", "run"), runs[0]);
    other.run(&format!("show {}", &runs[0][..8])).exits(0).says("append_file");
    other.run("show r-nothing").exits(2).says("no run");
    other.run(&format!("undo {} --yes", runs[0])).exits(2).says("not available on Temporal");

    let served = other.serve(TOOLS);
    eventually("the inbox has the other's run", || served.get("inbox").to_string().contains(&waiting));
    let own = served.start(json!([{"id": "a", "tool": "pick", "args": {"value": 7}}]));
    served.reaches(&own, "succeeded");
    assert_eq!(client.run(&format!("show {own} --step a")).exits(0).stdout.trim(), "7");
    client.run(&format!("reject {waiting}")).exits(0);
    served.reaches(&waiting, "rejected");

    let plan = json!({"steps": [{"id": "a", "tool": "pick", "args": {"value": 8}}]});
    let original = served.call(PERSON, "POST runs", json!({"plan": plan})).is(201);
    let correction = json!({"plan": plan, "replaces": original["approvals"][0]["id"]});
    let run = served.call(PERSON, "POST runs", correction.clone()).is(201)["run"].as_str().unwrap().to_owned();
    served.call(PERSON, "POST runs", correction).is(409);
    served.reaches(original["run"].as_str().unwrap(), "cancelled");
    let seen = json!({"digest": served.get(&format!("runs/{run}/view"))["digest"]}).to_string();
    let headers = [&format!("Authorization: Bearer {PERSON}"), "Idempotency-Key: once"];
    for _ in 0..2 {
        served.send(&format!("POST /api/v1/runs/{run}/approve"), &headers, &seen).is(200);
    }
    served.reaches(&run, "succeeded");
}

/// Each release has a folder. To record another: `PLANWRIGHT_RECORD=FOLDER` makes the scenarios and the faults write theirs there.
#[test]
fn histories_that_earlier_releases_wrote_still_replay() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let inside = |folder| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let recorded: Vec<_> = inside(crate::script("temporal/histories")).flat_map(inside).collect();
    assert!(recorded.len() >= 20);
    for path in recorded {
        let history = std::fs::read_to_string(&path).unwrap();
        assert_eq!(runtime.block_on(planwright_temporal::replay(history.as_bytes())), Ok(()), "{}", path.display());
        let tampered = history.replace("\"planwright.call\"", "\"another.call\"");
        assert!(tampered == history || runtime.block_on(planwright_temporal::replay(tampered.as_bytes())).is_err());
    }
}

fn record(server: &Server, run: &str, name: &str) {
    if let Some(folder) = std::env::var_os("PLANWRIGHT_RECORD") {
        let target =
            planwright_temporal::Target { address: server.address.clone(), task_queue: String::new(), outputs: None };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let history: Value =
            serde_json::from_slice(&runtime.block_on(planwright_temporal::history(&target, run)).unwrap()).unwrap();
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.history")), history.to_string()).unwrap();
    }
}
