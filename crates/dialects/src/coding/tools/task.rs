//! One task's way from its worktree to the branch. It is the same whether we start the agent or the agent claims it.

use std::path::PathBuf;

use planwright_core::text::{clip, count};
use planwright_tools::call::{CallError, CallInfo};
use planwright_tools::files::FileError;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::git::{Git, Merge};
use super::run_workspace::Base;
use super::{RunWorkspace, agent};

/// An agent ends its reply with this line if it has looked at its work in a browser.
const SEEN: &str = "VISUAL CHECK: PASSED";
const REPORT_CHARS: usize = 4000;

#[derive(Clone, Deserialize)]
pub struct Brief {
    pub title: String,
    pub prompt: String,
    pub visual: Option<String>,
    #[serde(default)]
    pub only_reads: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Wait {
    OldFailure,
    Look,
    Conflict,
    BranchInUse,
}

/// Kept on disk, so that a later attempt or process goes on from here.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    worktree: String,
    /// The files as they were before the agent last had them. Absent until the worktree is ready.
    snapshot: Option<String>,
    commit: String,
    report: String,
    check_passed: bool,
    seen_by: Option<String>,
    conflicts: u32,
    waits: Option<(Wait, String)>,
    /// Written before the branch moves, and true once the branch holds `commit`.
    result: Option<Value>,
}

pub struct TaskWorktree<'a> {
    run_workspace: &'a RunWorkspace,
    name: String,
    brief: Brief,
    base: Base,
    notes: Notes,
}

enum Landing {
    /// With the task's result.
    Merged(Value),
    /// With the files of a first conflict, after which the task is done again on the newer base.
    Conflict(String),
}

fn is_yes(answer: &str) -> bool {
    ["y", "yes", "ok", "done", "accept", "true"].contains(&answer.trim().to_lowercase().as_str())
}

impl<'a> TaskWorktree<'a> {
    pub fn open(run_workspace: &'a RunWorkspace, name: &str, brief: Brief) -> Result<Self, CallError> {
        let notes =
            run_workspace.read_notes(name).unwrap_or_else(|| Notes { worktree: name.to_owned(), ..Notes::default() });
        Ok(Self { run_workspace, name: name.to_owned(), brief, base: run_workspace.base()?, notes })
    }

    pub fn place(&self) -> PathBuf {
        self.run_workspace.place(&self.notes.worktree)
    }

    fn git(&self) -> Git {
        Git(self.run_workspace.folder.join(&self.notes.worktree))
    }

    fn save(&self) -> Result<(), CallError> {
        self.run_workspace.write_notes(&self.name, &self.notes)
    }

    fn hold(&mut self, wait: Wait, question: String) -> CallError {
        self.notes.waits = Some((wait, question.clone()));
        self.save().err().unwrap_or(CallError::asks(question))
    }

    /// Starts from the branch as it now is. Each claim has a worktree of its own, since a lapsed one may still write.
    pub async fn begin(&mut self, claim: Option<&str>) -> Result<(), CallError> {
        let worktree = claim.map_or_else(|| self.name.clone(), |claim| format!("{}.{claim}", self.name));
        self.notes = Notes { worktree, conflicts: self.notes.conflicts, ..Notes::default() };
        self.save()?;
        self.run_workspace.prepare(&self.notes.worktree, &self.run_workspace.tip().await?).await?;
        self.notes.snapshot = Some(self.git().snapshot().await?);
        self.save()
    }

    /// The result of a task that is on the branch already.
    pub async fn merged(&self) -> Result<Option<Value>, CallError> {
        let is_merged = self.notes.result.is_some()
            && self.run_workspace.git.contains(&self.run_workspace.tip().await?, &self.notes.commit).await?;
        Ok(self.notes.result.clone().filter(|_| is_merged))
    }

    pub fn prompt(&self, last_error: Option<&str>) -> String {
        let Brief { title, prompt, visual, only_reads } = &self.brief;
        let mut parts = vec![format!("# {title}\n\n{prompt}")];
        parts.push(if *only_reads {
            "This task only reads: reply with what you find. Changes to files are dropped.".to_owned()
        } else {
            format!(
                "Work in this folder alone, and leave your changes uncommitted. The task is done when `{}` passes.",
                self.base.check
            )
        });
        parts.extend(visual.as_ref().map(|visual| format!(
            "Verify in a browser: {visual}\nOnly if you have really seen this, end your reply with the line `{SEEN}`.")));
        let findings: Vec<String> = self.run_workspace.read_notes("@findings").unwrap_or_default();
        parts.extend(findings.iter().rev().take(5).map(|found| format!("An earlier task reported:\n{found}")));
        parts.extend(
            last_error.map(|error| format!("The last attempt is still in this folder, and was not accepted: {error}")),
        );
        parts.join("\n\n") + "\n"
    }

    pub(super) async fn have_done(&mut self, info: &CallInfo, say: &(dyn Fn(&str) + Sync)) -> Result<Value, CallError> {
        if let Some(result) = self.merged().await? {
            self.run_workspace.clear(&self.notes.worktree).await?;
            return Ok(result);
        }
        if let Some(((wait, question), answer)) = self.notes.waits.clone().zip(info.answer.as_deref()) {
            let is_retry = answer.trim() == "retry" && self.run_workspace.settings.agent.is_some();
            match wait {
                Wait::Look if is_yes(answer) => self.notes.seen_by = Some("a person".to_owned()),
                Wait::Look => return Err(format!("a person looked at it in a browser, and said: {answer}").into()),
                Wait::OldFailure if is_yes(answer) => {}
                Wait::BranchInUse => {}
                Wait::Conflict if is_yes(answer) || answer.trim() == "merged" => self
                    .check(false)
                    .await
                    .map_err(|error| self.hold(wait, format!("{}\n{question}", error.into_message())))?,
                Wait::Conflict if is_retry => self.notes.snapshot = None,
                Wait::OldFailure if is_retry => {}
                _ => return Err(CallError::asks(question)),
            }
            if !is_retry || wait == Wait::BranchInUse {
                if let Landing::Merged(result) = self.look_and_merge().await? {
                    return Ok(result);
                }
                self.notes.snapshot = None;
            }
        }
        loop {
            if self.notes.snapshot.is_none() || !self.place().is_dir() {
                say("preparing the worktree");
                self.begin(None).await?;
            }
            say("the agent is working");
            self.run_agent(info).await.map_err(|error| self.failure(error.into_message(), info))?;
            say("checking");
            match self.check(info.failures >= info.retries).await {
                Err(CallError::Failed(error)) => return Err(self.failure(error, info)),
                other => other?,
            }
            match self.look_and_merge().await? {
                Landing::Merged(result) => return Ok(result),
                Landing::Conflict(_) => self.notes.snapshot = None,
            }
        }
    }

    fn failure(&self, error: String, info: &CallInfo) -> CallError {
        let is_last = info.failures >= info.retries;
        CallError::Failed(if is_last {
            format!("{error}\nThe attempt is left in {}", self.place().display())
        } else {
            error
        })
    }

    async fn run_agent(&mut self, info: &CallInfo) -> Result<(), CallError> {
        let settings = &self.run_workspace.settings;
        let agent = settings.agent.as_deref().ok_or("the task must be claimed and done again")?;
        // An agent that was killed may have held git's lock on this worktree.
        let _ = std::fs::remove_file(
            self.git().run(&["rev-parse", "--path-format=absolute", "--git-path", "index.lock"]).await?,
        );
        let last_error =
            info.last_error.as_deref().filter(|_| self.notes.conflicts == 0 || !self.notes.commit.is_empty());
        let file = self.run_workspace.write(&format!("{}.md", self.name), &self.prompt(last_error))?;
        let policy = self.run_workspace.write(&format!("{}.toml", self.name), agent::POLICY)?;
        let launch = agent::launch(agent, &file.to_string_lossy(), &policy.to_string_lossy());
        let mut command = self.run_workspace.command(
            &launch.argv,
            &[launch.keys, settings.pass_env.clone()].concat(),
            &self.notes.worktree,
        );
        command.env("PLANWRIGHT_PROMPT_FILE", &file).env("PLANWRIGHT_TASK", self.brief.title.replace('\0', ""));
        command.env("PLANWRIGHT_ATTEMPT", (info.failures + 1).to_string());
        if launch.reads_stdin {
            command.stdin(std::fs::File::open(&file).map_err(FileError::cannot("read", &file))?);
        }
        let reply = agent::read_reply(&self.run_workspace.finish("the agent", &mut command).await?)?;
        // Only the last line counts, since an agent may repeat its prompt.
        let has_seen = reply.lines().last().is_some_and(|line| line.trim_matches(['`', '*', ' ', '.']) == SEEN);
        self.take_report(&reply, has_seen);
        Ok(())
    }

    fn take_report(&mut self, report: &str, has_seen: bool) {
        self.notes.report = clip(report, REPORT_CHARS).into_owned();
        self.notes.seen_by = has_seen.then(|| "the agent".to_owned());
    }

    /// Judges the work of the agent that holds a claim.
    pub async fn hand_in(&mut self, claim: &str, report: &str, has_seen: bool) -> Result<Value, CallError> {
        if let Some(result) = self.merged().await? {
            return Ok(result);
        }
        if !self.notes.worktree.ends_with(claim) {
            return Err("the claim has no worktree; release it, and claim again".into());
        }
        self.take_report(report, has_seen);
        self.notes.conflicts = 0;
        self.check(false).await?;
        let (place, branch) = (self.place(), self.run_workspace.branch());
        match self.look_and_merge().await? {
            Landing::Merged(result) => Ok(result),
            Landing::Conflict(files) => Err(format!("the work conflicts with newer work in {files}; in {} run `git merge {branch}`, resolve, commit, and hand it in again", place.display()).into()),
        }
    }

    /// Commits the work and runs the check. With `may_ask`, a failure that the base had too goes to a person.
    async fn check(&mut self, may_ask: bool) -> Result<(), CallError> {
        let (git, snapshot) = (self.git(), self.notes.snapshot.clone().ok_or("the worktree is not ready")?);
        if git.commit_at("MERGE_HEAD").await?.is_some() {
            return Err("a merge is under way in the worktree; resolve it and commit first".into());
        }
        if self.brief.only_reads {
            if git.snapshot().await? != snapshot {
                self.notes.report += "\nThe task only reads, so the agent's changes to files were dropped.";
            }
            git.run(&[
                "checkout",
                "--quiet",
                "--force",
                "--detach",
                &git.run(&["merge-base", "HEAD", &self.run_workspace.tip().await?]).await?,
            ])
            .await?;
            git.run(&["add", "--all"]).await?;
            git.run(&["read-tree", "--reset", "-u", &snapshot]).await?;
        }
        self.notes.commit = git.commit_since(&snapshot, &self.brief.title).await?;
        if !self.brief.only_reads
            && git.changed_files(&self.run_workspace.tip().await?, &self.notes.commit).await?.is_empty()
        {
            return Err("nothing has changed, so the task is not done".into());
        }
        let checked = self
            .run_workspace
            .shell("the check", &self.base.check, &self.notes.worktree, &[])
            .await
            .map_err(|failure| failure.message);
        (self.notes.snapshot, self.notes.check_passed) = (Some(git.snapshot().await?), checked.is_ok());
        self.save()?;
        match checked {
            Err(failure) if !self.base.fails => Err(failure.into()),
            Err(_) if self.brief.only_reads => Ok(()),
            Err(failure) if may_ask => Err(self.hold(Wait::OldFailure, format!(
                "The check already failed on the base, so it cannot judge this task. Look at {}, and answer `accept`, `retry` or `failed`. Now {failure}",
                self.place().display()))),
            Err(failure) => Err(format!("the check already failed on the base, and still {failure}").into()),
            Ok(_) => Ok(()),
        }
    }

    async fn look(&mut self) -> Result<(), CallError> {
        let Some(visual) = self.brief.visual.clone().filter(|_| self.notes.seen_by.as_deref() != Some("a person"))
        else {
            return Ok(());
        };
        if let Some(command) = &self.run_workspace.settings.browser_check {
            let variables = [("PLANWRIGHT_VISUAL", visual.as_str())];
            let looked = self.run_workspace.shell("the browser check", command, &self.notes.worktree, &variables).await;
            (self.notes.snapshot, self.notes.seen_by) =
                (Some(self.git().snapshot().await?), Some("the browser check".to_owned()));
            self.save()?;
            looked?;
        }
        if self.notes.seen_by.is_some() {
            return Ok(());
        }
        let question = format!(
            "Nothing could verify this in a browser: {visual} The work is in {}. Answer `yes` if it holds, or say what is wrong.",
            self.place().display()
        );
        Err(self.hold(Wait::Look, question))
    }

    async fn look_and_merge(&mut self) -> Result<Landing, CallError> {
        self.look().await?;
        let (run_workspace, lock) = (self.run_workspace, self.run_workspace.lock().await?);
        let (tip, branch) = (run_workspace.tip().await?, run_workspace.branch());
        if run_workspace.git.is_checked_out(&run_workspace.reference()).await? {
            return Err(self.hold(
                Wait::BranchInUse,
                format!("{branch} is checked out, so it is not moved. Switch away from it, and answer `retry`."),
            ));
        }
        let files = run_workspace.git.changed_files(&tip, &self.notes.commit).await?;
        let merge = if files.is_empty() {
            self.notes.commit.clone_from(&tip);
            Merge::Commit(tip.clone())
        } else {
            self.git().merge(&tip, &self.notes.commit, &format!("Merge: {}", self.brief.title)).await?
        };
        let merged = match merge {
            Merge::Commit(merged) => merged,
            Merge::Conflicts(files) => return self.conflict(files.join(", ")).map(Landing::Conflict),
        };
        let result = self.result(&files);
        self.notes.result = Some(result.clone());
        self.save()?;
        if self.base.fails && self.notes.check_passed {
            run_workspace.note_base(&Base { fails: false, ..run_workspace.base()? })?;
        }
        if self.brief.only_reads && !self.notes.report.is_empty() {
            let earlier: Vec<String> = run_workspace.read_notes("@findings").unwrap_or_default();
            run_workspace.write_notes("@findings", &[earlier, vec![self.notes.report.clone()]].concat())?;
        }
        run_workspace.git.run(&["update-ref", &run_workspace.reference(), &merged, &tip]).await?;
        drop(lock);
        run_workspace.clear(&self.notes.worktree).await?;
        Ok(Landing::Merged(result))
    }

    fn conflict(&mut self, files: String) -> Result<String, CallError> {
        self.notes.conflicts += 1;
        if self.notes.conflicts == 1 && (self.run_workspace.settings.agent.is_some() || self.notes.waits.is_none()) {
            return Ok(files);
        }
        Err(self.hold(Wait::Conflict, format!(
            "The work conflicts with newer work in {files}. In {} run `git merge {}`, resolve and commit, and answer `merged`; or answer `retry` or `failed`.",
            self.place().display(), self.run_workspace.branch())))
    }

    fn result(&self, files: &[String]) -> Value {
        let Notes { commit, report, check_passed, seen_by, .. } = &self.notes;
        let check = if *check_passed { "the check passed" } else { "the check fails, as it did on the base" };
        let seen_by = seen_by.as_ref().filter(|_| self.brief.visual.is_some());
        let seen = seen_by.map(|looker| format!("; seen by {looker}")).unwrap_or_default();
        let found = if self.brief.only_reads { report } else { "" };
        let summary = format!("{}: {} changed; {check}{seen}\n{found}", self.brief.title, count(files.len(), "file"));
        json!({"commit": commit, "files": files, "check_passed": check_passed, "seen_by": seen_by, "report": report, "summary": summary.trim_end()})
    }
}
