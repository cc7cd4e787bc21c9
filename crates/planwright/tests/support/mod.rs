//! Drives the real binary in a scratch project, with a scratch home and no address but our own.

#![allow(dead_code, reason = "each test target uses a part of this")]

pub mod club;
pub mod coding;
pub mod comfy;
pub mod http;
pub mod jarvis;
pub mod machine;
pub mod oauth;
pub mod provider;
pub mod records;
pub mod rpc;
pub mod served;
pub mod terminal;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Project {
    root: TempDir,
    env: Vec<(String, String)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { root: TempDir::new().unwrap(), env: Vec::new() };
        fs::create_dir(project.path("")).unwrap();
        fs::create_dir(project.home()).unwrap();
        project
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join("project").join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Another thread may fork while a file is open for writing here, and it could not be run then. So a copy is.
    pub fn script(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(&format!("{name}.text"), content)
            .shell(&format!("cp {name}.text {name}; rm {name}.text; chmod +x {name}"));
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Writes `plan.json`.
    pub fn steps(&self, steps: Value) -> &Self {
        self.write("plan.json", json!({"steps": steps}).to_string())
    }

    /// Writes `planwright.toml`, and trusts it.
    pub fn settings(&self, text: &str) -> &Self {
        self.write("planwright.toml", text).run("trust").exits(0);
        self
    }

    /// Makes a document of these paths, at that address, the source `api` beside the built-in tools.
    pub fn api(&self, url: &str, paths: Value) -> &Self {
        self.write("api.json", json!({"openapi": "3.0.3", "paths": paths}).to_string())
            .settings(&format!("tools = ['builtin']\n[sources.api]\nfrom = 'api.json'\nbase_url = '{url}'"))
    }

    /// Runs a plan of one step, `a`.
    pub fn call(&self, tool: &str, args: Value) -> Ran {
        self.steps(json!([{"id": "a", "tool": tool, "args": args}])).run_plan()
    }

    /// Writes `mcp.json`, with a fake server for each name. Each logs its calls to `NAME.log`.
    pub fn fakes(&self, servers: Value) -> &Self {
        let entry = |(name, options): (&String, &Value)| {
            let mut options = options.clone();
            options["log"] = json!(self.path(&format!("{name}.log")));
            (name.clone(), json!({"command": python(), "args": [fake_server(), options.to_string()]}))
        };
        self.write(
            "mcp.json",
            json!({"mcpServers": servers.as_object().unwrap().iter().map(entry).collect::<Value>()}).to_string(),
        )
    }

    /// What a fake server has logged, apart from starting.
    pub fn calls(&self, server: &str) -> Vec<String> {
        self.read(&format!("{server}.log")).lines().filter(|line| *line != "started").map(str::to_owned).collect()
    }

    pub fn command(&self, line: &str) -> Command {
        // See `cli/pinned.rs`.
        let binary = std::env::var_os("RECORD_FROM").unwrap_or(env!("CARGO_BIN_EXE_planwright").into());
        let mut command = Command::new(binary);
        command.args(shlex::split(line).unwrap()).current_dir(self.path("")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.home());
        for address in [
            "HF_ENDPOINT",
            "COMFYUI_BASE_URL",
            "OPENAI_BASE_URL",
            "ANTHROPIC_BASE_URL",
            "OLLAMA_HOST",
            "OPENROUTER_BASE_URL",
            "GEMINI_BASE_URL",
        ] {
            command.env(address, http::nothing_here());
        }
        command.envs(self.env.iter().cloned()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.start(line).wait()
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        // The command may end without reading it.
        let _ = std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_ref());
        Running(Some(child)).wait()
    }

    /// Runs a line of shell in the project, with no git settings but an identity.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let mut command = Command::new("sh");
        command
            .args(["-ec", line])
            .current_dir(self.path(""))
            .env_clear()
            .env("HOME", self.home())
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.envs(
            ["AUTHOR", "COMMITTER"].iter().flat_map(|role| {
                [(format!("GIT_{role}_NAME"), "Test"), (format!("GIT_{role}_EMAIL"), "test@localhost")]
            }),
        );
        let output = command.output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn start(&self, line: &str) -> Running {
        Running(Some(self.command(line).spawn().unwrap()))
    }

    /// Runs `plan.json` unasked, over the built-in tools and `mcp.json` if there is one.
    pub fn run_plan(&self) -> Ran {
        self.run(&self.plan_line("--yes"))
    }

    pub fn plan_line(&self, flags: &str) -> String {
        format!(
            "run --plan plan.json --json {flags} {}",
            if self.has("mcp.json") { "--tools builtin --tools mcp.json" } else { "" }
        )
    }

    pub fn last_run(&self) -> Option<String> {
        self.run("runs --json").exits(0).json()["runs"][0]["run"].as_str().map(str::to_owned)
    }

    /// Runs a command in which `RUN` stands for the newest run.
    pub fn on_run(&self, line: &str) -> Ran {
        self.run(&line.replace("RUN", &self.last_run().unwrap()))
    }

    /// Every byte that the state folder and the home folder hold.
    pub fn stored_text(&self) -> String {
        fn gather(path: &Path) -> String {
            match fs::read_dir(path) {
                Ok(entries) => entries.map(|entry| gather(&entry.unwrap().path())).collect(),
                Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned(),
            }
        }
        gather(&self.path(".planwright")) + &gather(&self.home())
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// The cases of a file under `suites`.
pub fn cases(name: &str) -> Vec<Value> {
    let lines = fs::read_to_string(repository().join("suites").join(name)).unwrap();
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

pub fn fake_server() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/support/fake_mcp.py")
}

/// The interpreter itself, since a version manager's shim is slow and needs the real home folder.
pub fn python() -> &'static str {
    static PYTHON: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    PYTHON.get_or_init(|| {
        let output = Command::new("python3")
            .args(["-c", "import sys; print(sys.executable)"])
            .output()
            .expect("python3 is installed");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    })
}

/// A process that is killed if the test ends first.
pub struct Running(pub Option<Child>);

impl Running {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.0.as_ref().unwrap()), signal).unwrap();
    }

    pub fn wait(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code(), stdout, stderr }
    }

    pub fn kill(self) {
        self.signal(Signal::KILL);
        self.wait();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Ran {
    /// For a helper whose runs end in different ways: the exit status must be the one for the run's printed status.
    #[track_caller]
    pub fn exits_as_reported(self) -> Self {
        let code = match self.json()["status"].as_str() {
            Some("succeeded") => 0,
            Some("failed" | "cancelled") => 1,
            Some("waiting" | "awaiting_approval") => 3,
            _ => panic!("no run that has ended or waits: {}", self.stdout),
        };
        self.exits(code)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in\nstdout: {}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "`{text}` is in\nstdout: {}\nstderr: {}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}\n{}", self.stdout, self.stderr))
    }

    #[track_caller]
    pub fn step(&self, id: &str) -> Value {
        self.json()["steps"]
            .as_array()
            .and_then(|steps| steps.iter().find(|step| step["id"] == id).cloned())
            .unwrap_or_else(|| panic!("no step {id}: {}", self.stdout))
    }

    /// One field of each entry of a list, joined by spaces.
    #[track_caller]
    pub fn column(&self, list: &str, field: &str) -> String {
        let entries = self.json()[list].as_array().cloned().unwrap_or_else(|| panic!("no {list}: {}", self.stdout));
        entries.iter().map(|entry| entry[field].as_str().unwrap_or("-").to_owned()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn statuses(self, expected: &str) -> Self {
        assert_eq!(self.column("steps", "status"), expected, "{}", self.stdout);
        self
    }
}

/// Waits for something that must happen. The limit is only there to end a broken test.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_mins(2), "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    !state.is_empty() && !state.trim_ascii().starts_with(b"Z")
}
