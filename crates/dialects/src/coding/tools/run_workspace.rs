//! One run's branch, and the folder outside the project that holds its worktrees and notes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use planwright_core::digest::sha256;
use planwright_core::plan::duration;
use planwright_core::text::count;
use planwright_net::secrets::Secrets;
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError, cause};
use planwright_tools::{process, system};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::Settings;
use super::git::{Git, GitError, forget_outer_repository};

const USUAL_TIMEOUT: Duration = Duration::from_mins(30);
const KEPT_BYTES: usize = 1 << 20;
/// Of each stream, in a failure. Both must fit the length to which errors are cut.
const SHOWN_BYTES: usize = 1700;

pub(super) fn branch_of(run: &str) -> String {
    format!("planwright/{run}")
}

/// Removes the worktrees and notes that a run has left. Its branch stays.
pub async fn remove_work(project: &Path, run: &str) {
    let (folder, git) = (folder_of_run(run), Git(project.to_owned()));
    for worktree in std::fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
    {
        git.remove_worktree(&worktree).await;
    }
    let _ = std::fs::remove_dir_all(folder);
}

fn folder_of_run(run: &str) -> PathBuf {
    system::data_folder().join("work").join(files::safe_name(run))
}

/// What the first step has found out.
#[derive(Serialize, Deserialize)]
pub(super) struct Base {
    pub commit: String,
    pub check: String,
    /// The check has not passed on the branch yet, so its failure says nothing about a task.
    pub fails: bool,
}

/// How a command has failed.
pub(super) struct Failure {
    pub message: String,
    /// The shell could not find or start a program.
    did_not_start: bool,
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure.message)
    }
}

pub struct RunWorkspace {
    pub(super) settings: Settings,
    pub(super) run: String,
    pub(super) git: Git,
    pub(super) folder: PathBuf,
    /// The project's path inside its repository.
    prefix: String,
    lock: PathBuf,
}

impl RunWorkspace {
    pub async fn open(project: &Path, settings: &Settings, run: &str) -> Result<Self, CallError> {
        let git = Git(project.to_owned());
        let places = git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix"]).await;
        let places = places.map_err(|error| GitError::NoRepository(error.into()))?;
        let (repository, prefix) = places.split_once('\n').unwrap_or((&places, ""));
        let (folder, lock) =
            (folder_of_run(run), system::data_folder().join("locks").join(sha256(repository.as_bytes())));
        process::create_private_folder(&folder).map_err(FileError::cannot("make", &folder))?;
        Ok(Self { settings: settings.clone(), run: run.to_owned(), git, folder, prefix: prefix.to_owned(), lock })
    }

    pub fn branch(&self) -> String {
        branch_of(&self.run)
    }

    pub(super) fn reference(&self) -> String {
        format!("refs/heads/{}", self.branch())
    }

    pub(super) async fn tip(&self) -> Result<String, CallError> {
        self.git
            .commit_at(&self.reference())
            .await?
            .ok_or_else(|| format!("the branch {} is gone, or `start_work` has not run", self.branch()).into())
    }

    /// Git's list of worktrees is not safe for several writers, and merges must take turns.
    pub(super) async fn lock(&self) -> Result<File, FileError> {
        files::lock(&self.lock).await.map_err(FileError::cannot("lock", &self.lock))
    }

    pub(super) fn read_notes<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.folder.join(format!("{name}.json"))).ok()?).ok()
    }

    pub(super) fn write_notes(&self, name: &str, notes: &impl Serialize) -> Result<(), CallError> {
        self.write(&format!("{name}.json"), &json!(notes).to_string()).map(drop)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<PathBuf, CallError> {
        let path = self.folder.join(name);
        let written = files::write_whole(&path, Secrets::from_environment().hide(text).as_bytes());
        written.map_err(FileError::cannot("write", &path))?;
        Ok(path)
    }

    pub(super) fn base(&self) -> Result<Base, CallError> {
        self.read_notes("@base")
            .ok_or_else(|| format!("{} has lost its notes, or `start_work` has not run", self.folder.display()).into())
    }

    pub(super) fn note_base(&self, base: &Base) -> Result<(), CallError> {
        self.write_notes("@base", base)
    }

    /// Where commands run in a worktree.
    pub(super) fn place(&self, worktree: &str) -> PathBuf {
        self.folder.join(worktree).join(&self.prefix).components().collect()
    }

    /// Makes a fresh worktree, and runs the setup in it.
    pub(super) async fn prepare(&self, worktree: &str, commit: &str) -> Result<(), CallError> {
        let lock = self.lock().await?;
        self.git.add_worktree(&self.folder.join(worktree), commit).await?;
        drop(lock);
        if !self.place(worktree).is_dir() {
            return Err(format!("`{}` is not in the commit; commit the project first", self.prefix).into());
        }
        match &self.settings.setup {
            Some(setup) => Ok(self.shell("the setup", setup, worktree, &[]).await.map(drop)?),
            None => Ok(()),
        }
    }

    pub(super) async fn clear(&self, worktree: &str) -> Result<(), CallError> {
        let _lock = self.lock().await?;
        self.git.remove_worktree(&self.folder.join(worktree)).await;
        Ok(())
    }

    pub(super) fn command(&self, argv: &[String], keys: &[String], worktree: &str) -> Command {
        let mut command = process::command(&argv[0], keys);
        forget_outer_repository(&mut command).args(&argv[1..]).current_dir(self.place(worktree)).stdin(Stdio::null());
        command.env("PLANWRIGHT_RUN", &self.run).env("PLANWRIGHT_PROJECT", &self.git.0);
        command
    }

    pub(super) async fn shell(
        &self,
        role: &str,
        line: &str,
        worktree: &str,
        variables: &[(&str, &str)],
    ) -> Result<String, Failure> {
        self.finish(
            &format!("{role} `{line}`"),
            self.command(&process::shell(line), &[], worktree).envs(variables.iter().copied()),
        )
        .await
    }

    /// What the command printed, or how it failed.
    pub(super) async fn finish(&self, what: &str, command: &mut Command) -> Result<String, Failure> {
        let timeout = self.settings.timeout.unwrap_or(USUAL_TIMEOUT);
        let captured = process::capture(command, KEPT_BYTES, tokio::time::sleep(timeout)).await;
        let (status, streams) = captured.map_err(|error| Failure {
            message: format!("cannot run {what}: {}", cause(&error)),
            did_not_start: true,
        })?;
        let secrets = Secrets::from_environment();
        let [said, complained] = streams.map(|stream| secrets.hide(&stream.text()));
        let ending = match status {
            Some(status) if status.success() => return Ok(said),
            Some(status) => format!("failed ({status})"),
            None => format!("timed out after {}", duration::format(timeout)),
        };
        let end_of = |text: &str| process::end_of(text, SHOWN_BYTES);
        let printed = format!("{}\n{}", end_of(&said), end_of(&complained));
        Err(Failure {
            message: format!("{what} {ending}:\n{}", printed.trim()).trim_end_matches([':', '\n']).to_owned(),
            did_not_start: status.is_some_and(process::found_no_program),
        })
    }

    async fn check_at(&self, worktree: &str, commit: &str, check: &str) -> Result<Result<String, Failure>, CallError> {
        self.prepare(worktree, commit).await?;
        let checked = self.shell("the check", check, worktree, &[]).await;
        self.clear(worktree).await.map(|()| checked)
    }

    pub(super) async fn start(&self, answer: Option<&str>) -> Result<Value, CallError> {
        let check = self.settings.check.as_deref().or(answer).filter(|check| !check.trim().is_empty());
        let check =
            check.ok_or_else(|| CallError::asks("No test command was found. Which command checks the work?"))?;
        let commit = match self.git.commit_at(&self.reference()).await? {
            Some(earlier) => earlier,
            None => self.git.commit_at("HEAD").await?.ok_or("the repository has no commit to start from")?,
        };
        let failure = match self.check_at("@base", &commit, check).await? {
            Err(Failure { message, did_not_start: true }) if answer.map(str::trim) != Some("accept") => {
                let choices = match self.settings.check {
                    Some(_) => {
                        "Install it and answer `retry`, or answer `accept` if the tasks will bring it. \
                        What a fresh worktree lacks needs a `setup` command."
                    }
                    None => "Which command checks the work?",
                };
                return Err(CallError::asks(format!("The check lacks a program: {message}\n{choices}")));
            }
            checked => checked.err().map(|failure| failure.message),
        };
        self.note_base(&Base { commit: commit.clone(), check: check.to_owned(), fails: failure.is_some() })?;
        self.git.run(&["update-ref", &self.reference(), &commit]).await?;
        let mut summary = format!("{} starts at {}, where ", self.branch(), &commit[..10]);
        summary += &failure
            .as_ref()
            .map_or("the check passes".to_owned(), |failure| format!("already, before any task, {failure}"));
        if !self.git.run(&["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]).await?.is_empty() {
            summary += "\nYour uncommitted changes are no part of it.";
        }
        Ok(
            json!({"branch": self.branch(), "commit": commit, "check": check, "passed": failure.is_none(), "summary": summary}),
        )
    }

    pub(super) async fn check_branch(&self, acceptance: Option<&str>) -> Result<Value, CallError> {
        let (base, tip, branch) = (self.base()?, self.tip().await?, self.branch());
        let old = if base.fails { ", as it did before any task" } else { "" };
        self.check_at("@merged", &tip, &base.check).await?.map_err(|failure| {
            format!("the work is merged into {branch}, but is not done{old}: {}", failure.message)
        })?;
        let files = self.git.changed_files(&base.commit, &tip).await?;
        let review = acceptance.map(|criteria| format!("\nReview it for: {criteria}")).unwrap_or_default();
        let summary = format!(
            "{branch} changes {}, and passes `{}`.{review}\nTo take it: git merge {branch}",
            count(files.len(), "file"),
            base.check
        );
        Ok(json!({"branch": branch, "commit": tip, "files": files, "summary": summary}))
    }
}
