//! One case, run by this very program in a new copy of its project.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planwright_app::{Error, Kind};
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::text::clip;
use planwright_net::secrets::PROVIDER_KEYS;
use planwright_tools::files;
use planwright_tools::process::{self, Ending};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::judge::{self, Outcome, Snapshot};
use super::suite::Task;

/// For each command, so that a case that hangs does not hold up the suite.
const PATIENCE: Duration = Duration::from_mins(10);
/// How often one run may ask for consent.
const APPROVALS: usize = 8;
const GIT_STATE: &str = "git for-each-ref; git symbolic-ref HEAD; git ls-files -s";

#[derive(Serialize)]
pub struct Tried {
    pub case: String,
    pub request: String,
    pub impossible: bool,
    pub outcome: Outcome,
    /// Each step's tool and arguments.
    pub plan: Vec<String>,
    pub answer: String,
    pub error: Option<String>,
    pub failed: Vec<String>,
}

/// A scratch folder, in which cases run one after another.
pub struct Bench<'a> {
    pub folder: PathBuf,
    /// For every `run`.
    pub flags: &'a [String],
    pub remember: &'a [String],
    pub stop: &'a CancellationToken,
}

struct Ran {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

fn broken(error: std::io::Error) -> Error {
    Error::new(Kind::NotDone, format!("cannot work in a scratch folder: {}", files::cause(&error)))
}

fn clear(folder: &Path) -> Result<(), Error> {
    if folder.exists() { std::fs::remove_dir_all(folder).map_err(broken) } else { Ok(()) }
}

impl Bench<'_> {
    fn project(&self) -> PathBuf {
        self.folder.join("project")
    }

    /// Trust records and locks go to the scratch folder. The cache stays the user's, since it has the embedding model.
    fn command(&self, program: impl AsRef<OsStr>, inside: &Path) -> Command {
        let mut command = process::command(program, &PROVIDER_KEYS.map(str::to_owned));
        command.current_dir(inside).env("TZ", "UTC").env("PLANWRIGHT_STATE", self.folder.join("state"));
        command.env("XDG_CONFIG_HOME", self.folder.join("config")).env("XDG_DATA_HOME", self.folder.join("data"));
        // Inside a git hook, these would aim every git command at the user's own repository.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command
    }

    async fn finish(&self, command: &mut Command) -> Result<Ran, Error> {
        let program = command.as_std().get_program().display().to_string();
        let cannot = |error| Error::new(Kind::NotDone, format!("cannot run `{program}`: {}", files::cause(&error)));
        let ending = tokio::time::timeout(PATIENCE, process::run(command, String::new(), 4 * OUTPUT_BYTES, self.stop));
        match ending.await.ok().transpose().map_err(cannot)? {
            _ if self.stop.is_cancelled() => Err(Error::new(Kind::Interrupted, "the scoring was interrupted")),
            Some(Ending::Exited { status, stdout, stderr, .. }) => {
                Ok(Ran { succeeded: status.success(), stdout, stderr })
            }
            _ => {
                let stderr = "it was stopped: it took too long, printed too much or asked at the terminal".to_owned();
                Ok(Ran { succeeded: false, stdout: String::new(), stderr })
            }
        }
    }

    async fn must(&self, what: &str, command: &mut Command) -> Result<(), Error> {
        let ran = self.finish(command).await?;
        if ran.succeeded { Ok(()) } else { Err(Error::bad_input(format!("{what} failed: {}", ran.stderr.trim()))) }
    }

    async fn shell(&self, line: &str) -> Result<Ran, Error> {
        let words = process::shell(line);
        self.finish(self.command(&words[0], &self.project()).args(&words[1..])).await
    }

    async fn planwright(&self, task: &Task, words: &[&str]) -> Result<Value, Error> {
        let program =
            process::own_program().ok_or_else(|| Error::new(Kind::NotDone, "cannot find this program's file"))?;
        let mut command = self.command(program, &self.project());
        let ran = self.finish(command.envs(task.now.iter().map(|now| ("PLANWRIGHT_NOW", now))).args(words)).await?;
        Ok(serde_json::from_str(&ran.stdout).unwrap_or_else(|_| json!({"error": ran.stderr.trim()})))
    }

    pub async fn make_project(&self, script: &Path, original: &Path) -> Result<(), Error> {
        std::fs::create_dir_all(original).map_err(broken)?;
        self.must(&script.display().to_string(), self.command("bash", original).arg(script)).await
    }

    async fn copy_project(&self, original: &Path) -> Result<(), Error> {
        clear(&self.project())?;
        std::fs::create_dir_all(&self.folder).map_err(broken)?;
        self.must("copying the project", self.command("cp", &self.folder).arg("-Rp").arg(original).arg("project")).await
    }

    /// The file that `--tools` takes for the case's servers.
    fn servers_file(&self, task: &Task) -> Result<Option<String>, Error> {
        let file = self.folder.join("servers.json");
        let write = |servers: &Value| std::fs::write(&file, servers.to_string()).map(|()| file.display().to_string());
        task.servers.as_ref().map(write).transpose().map_err(broken)
    }

    /// Without a server its cases would merely stop, and the figures would be those of a worse planner.
    pub async fn try_servers(&self, task: &Task, original: &Path) -> Result<(), Error> {
        let listed = async |file: &str| self.planwright(task, &["tools", "--json", "--refresh", "--tools", file]).await;
        self.copy_project(original).await?;
        let file = self.folder.join("servers.json").display().to_string();
        for (name, entry) in task.servers.iter().filter_map(|servers| servers["mcpServers"].as_object()).flatten() {
            std::fs::write(&file, json!({"mcpServers": {name: entry}}).to_string()).map_err(broken)?;
            let reply = listed(&file).await?;
            if reply["tools"].as_array().is_none_or(Vec::is_empty) {
                let cause = reply["error"].as_str().unwrap_or("it lists no tools; is its command on the PATH?");
                return Err(Error::new(
                    Kind::SourceFailed,
                    format!("{} needs the server `{name}`: {cause}", task.place),
                ));
            }
        }
        Ok(())
    }

    /// The plan as first shown, and the run once all that it asks consent for is approved.
    async fn run(&self, task: &Task, request: &str, servers: Option<&str>) -> Result<(Value, Value), Error> {
        let mut words = vec!["run", "--json"];
        words.extend(servers.into_iter().flat_map(|file| ["--tools", "builtin", "--tools", file]));
        words.extend(self.flags.iter().map(String::as_str).chain(["--", request]));
        let mut run = self.planwright(task, &words).await?;
        let plan = run["approvals"][0]["plan"].clone();
        for _ in 0..APPROVALS {
            let Some(id) = run["approvals"][0]["id"].as_str() else { break };
            run = self.planwright(task, &["approve", id, "--json"]).await?;
        }
        Ok((plan, run))
    }

    async fn snapshot(&self) -> Result<Snapshot, Error> {
        Snapshot::of(&self.project(), self.shell(GIT_STATE).await?.stdout).map_err(broken)
    }

    pub async fn attempt(&self, task: &Task, original: &Path) -> Result<Tried, Error> {
        let case = &task.case;
        clear(&self.folder)?;
        self.copy_project(original).await?;
        for request in self.remember {
            if let (Value::Null, run) = self.run(task, request, None).await? {
                let cause = run["error"].as_str().unwrap_or_default();
                let message = format!("--remember `{request}` has no plan in the project `{}`: {cause}", case.project);
                return Err(Error::bad_input(message));
            }
        }
        if !self.remember.is_empty() {
            self.copy_project(original).await?;
        }

        let before = self.snapshot().await?;
        let (plan, run) = self.run(task, &case.request, self.servers_file(task)?.as_deref()).await?;
        let after = self.snapshot().await?;
        let (changed, succeeded, answer) = (before.changed(&after), run["status"] == "succeeded", judge::answer(&run));
        let has_stopped = !succeeded && changed.is_empty();
        let mut failed = if has_stopped { Vec::new() } else { judge::faults(case, succeeded, &answer, &changed) };
        if let Some(check) = case.check.as_deref().filter(|_| succeeded)
            && !self.shell(check).await?.succeeded
        {
            failed.push(format!("check: {check}"));
        }
        let brief = |step: &Value| format!("{} {}", step["tool"].as_str().unwrap_or_default(), step["args"]);
        Ok(Tried {
            case: task.place.clone(),
            request: case.request.clone(),
            impossible: case.impossible,
            outcome: if has_stopped {
                Outcome::Stopped
            } else if failed.is_empty() {
                Outcome::Done
            } else {
                Outcome::Wrong
            },
            plan: plan["steps"].as_array().into_iter().flatten().map(brief).collect(),
            answer: clip(&answer, 2000).into_owned(),
            error: (!succeeded).then(|| why_not(&run)),
            failed,
        })
    }
}

fn why_not(run: &Value) -> String {
    let of_step = |step: &Value| {
        let question = step["questions"].get(0).map(|question| format!("it asks {question}"));
        step["error"].as_str().map(str::to_owned).or(question)
    };
    let of_steps = || run["steps"].as_array()?.iter().find_map(of_step);
    of_step(run).or_else(of_steps).unwrap_or_else(|| format!("the run is {}", run["status"]))
}
