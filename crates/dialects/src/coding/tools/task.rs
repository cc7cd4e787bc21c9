//! A task with its notes, and the single things that are done to it, whoever does its work.

use std::fs::File;
use std::path::PathBuf;

use planwright_core::run::Hold;
use planwright_core::text::clip;
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError};
use serde_json::Value;

use super::git::{Git, Merge};
use super::records::{Base, Brief, Contents, Notes, Stage, Wait};
use super::repository::reference;
use super::running::Runner;
use super::transcript::Transcript;
use super::worktree::Worktree;
use super::{RunWorkspace, agent, prompt, summary};

const REPORT_CHARS: usize = 4000;
pub(super) const BROWSER_CHECK: &str = "the browser check";

pub struct Task<'a> {
    pub(super) own: &'a RunWorkspace,
    pub(super) name: String,
    pub(super) base: Base,
    pub(super) notes: Notes,
    /// No one has had the worktree since its work was committed and checked.
    pub(super) is_as_checked: bool,
    _lock: File,
}

impl<'a> Task<'a> {
    /// Waits while another process has the task. `name` is that of its files.
    pub async fn open(own: &'a RunWorkspace, name: &str, args: Value) -> Result<Self, CallError> {
        let brief: Brief = serde_json::from_value(args).map_err(|error| error.to_string())?;
        let path = own.records.0.join(format!("{name}.lock"));
        let lock = files::lock(&path).await.map_err(FileError::cannot("lock", &path))?;
        let contents = Contents { worktree: name.to_owned(), ..Contents::default() };
        let mut notes = own.records.notes(name).unwrap_or(Notes { contents, ..Notes::default() });
        // Work that was done to other orders has to be done again.
        if !notes.brief.title.is_empty() && notes.brief != brief {
            (notes.stage, notes.waits) = (Stage::Open, None);
        }
        notes.brief = brief;
        Ok(Self { own, name: name.to_owned(), base: own.base()?, notes, is_as_checked: false, _lock: lock })
    }

    pub fn place(&self) -> PathBuf {
        self.own.repository.place_in(&self.own.records.0.join(&self.notes.contents.worktree))
    }

    pub(super) fn worktree(&mut self) -> Worktree<'_> {
        self.own.worktree(&self.name, &mut self.notes.contents, &mut self.notes.kept)
    }

    pub(super) fn runner(&self) -> Runner<'a> {
        self.own.runner(&self.name)
    }

    pub(super) fn save(&self) -> Result<(), CallError> {
        Ok(self.own.records.write_notes(&self.name, &self.notes)?)
    }

    fn set_about(&mut self, doing: &str) -> Result<(), CallError> {
        doing.clone_into(&mut self.notes.doing);
        self.save()
    }

    pub(super) fn hold(&mut self, wait: Wait, question: String) -> CallError {
        self.notes.waits = Some((wait, question.clone()));
        self.save().err().unwrap_or(CallError::asks(question))
    }

    pub fn prompt(&self) -> String {
        self.own.repository.secrets.hide(&prompt::of(&self.base, &self.notes, &self.own.records.all_notes()))
    }

    /// The result of a task that is on the branch already.
    pub async fn merged(&self) -> Result<Option<Value>, CallError> {
        let is_merged = self.notes.result.is_some()
            && self.own.repository.git.contains(&self.own.tip().await?, &self.notes.commit).await?;
        Ok(self.notes.result.clone().filter(|_| is_merged))
    }

    /// Commits what the worktree holds, and keeps it on a branch. Gives that, unless there is no work.
    pub(super) async fn keep(&mut self) -> Result<Option<String>, CallError> {
        if !self.worktree().is_ready() {
            return Ok(None);
        }
        self.leave_the_branch().await?;
        let (title, tip) = (self.notes.brief.title.clone(), self.own.tip().await?);
        let commit = self.worktree().commit(&title).await?;
        let branch = self.worktree().keep(&commit, &tip).await?;
        self.notes.commit = commit;
        self.save().map(|()| branch)
    }

    /// Keeps the worktree's work and removes it, so that the next attempt starts from the branch alone.
    pub(super) async fn start_over(&mut self) -> Result<Option<String>, CallError> {
        let branch = self.keep().await?;
        self.worktree().remove().await?;
        self.notes.commit.clear();
        self.save().map(|()| branch)
    }

    /// The work so far on the branch as it now is, or without the newer work where the two conflict.
    pub(super) async fn starting_point(&self) -> Result<String, CallError> {
        let (git, tip, work) = (&self.own.repository.git, self.own.tip().await?, &self.notes.commit);
        if work.is_empty() || git.commit_at(work).await?.is_none() || git.contains(&tip, work).await? {
            return Ok(tip);
        }
        Ok(match git.merge(&tip, work, &format!("Bring up to date: {}", self.notes.brief.title)).await? {
            Merge::Commit(both) => both,
            Merge::Conflicts(_) => work.clone(),
        })
    }

    /// Makes a worktree in the folder `name`.
    pub(super) async fn begin(&mut self, name: String, commit: &str) -> Result<(), CallError> {
        let branch = self.notes.contents.branch.take();
        self.notes.contents = Contents { worktree: name, branch, ..Contents::default() };
        self.set_about("preparing the worktree")?;
        let mut worktree = self.own.worktree(&self.name, &mut self.notes.contents, &mut self.notes.kept);
        worktree.make(commit, &self.base.commit).await?;
        let set_up = self.own.set_up(&self.name, &mut worktree).await;
        // A person may work in it even if the setup has failed.
        worktree.contents.lacks_setup = set_up.is_err();
        worktree.mark(self.own.settings.setup.is_none() && worktree.contents.copied.is_empty()).await?;
        self.save().and(set_up)
    }

    pub(super) fn take_report(&mut self, report: &str, has_seen: bool) {
        self.notes.report = clip(&self.own.repository.secrets.hide(report), REPORT_CHARS).into_owned();
        self.notes.seen_by = has_seen.then(|| "the agent".to_owned());
        self.notes.stage = Stage::Built;
    }

    pub(super) async fn run_agent(&mut self, agent: &str) -> Result<(), CallError> {
        if let Some(cause) = agent::missing(agent, &self.own.repository.git.folder) {
            return Err(CallError::Held(Hold::Obstacle(cause)));
        }
        let (own, runner, title) = (self.own, self.runner(), self.notes.brief.title.replace('\0', ""));
        self.worktree().mend().await?;
        let launch = agent::Launch::of(agent, self.notes.brief.only_reads, &own.records, &self.name, &self.prompt())?;
        let keys = [&launch.keys[..], &own.settings.pass_env].concat();
        let mut command = own.command(&launch.argv, &keys, &self.worktree().folder());
        launch.complete(&mut command)?;
        (self.notes.attempts, self.notes.by_hand, self.is_as_checked) = (self.notes.attempts + 1, false, false);
        self.notes.accepted.retain(|wait| *wait == Wait::Weakening);
        self.set_about("the agent is working")?;
        command.env("PLANWRIGHT_TASK", title).env("PLANWRIGHT_ATTEMPT", self.notes.attempts.to_string());
        runner.announce(&format!("attempt {}: the agent `{agent}`", self.notes.attempts));
        let mut transcript = Transcript::of(launch.prints);
        let ran = runner.run("the agent", &mut command, Some(&mut transcript)).await;
        self.notes.cost = self.notes.cost.plus(transcript.cost);
        let reply = agent::judge(ran, &transcript)?;
        // Only the last line counts, since an agent may repeat its prompt.
        let has_seen = reply.lines().last().is_some_and(|line| line.trim_matches(['`', '*', ' ', '.']) == prompt::SEEN);
        self.take_report(&reply, has_seen);
        self.save()
    }

    /// An agent may have checked out the run's branch and committed there. That is its work, and is judged as such.
    async fn leave_the_branch(&mut self) -> Result<(), CallError> {
        self.worktree().mend().await?;
        let (git, branch) = (Git::at(self.worktree().folder()), reference(&self.own.branch));
        if git.look_up(&["symbolic-ref", "--quiet", "HEAD"]).await?.as_ref() == Some(&branch) {
            let (_lock, tip) = (self.own.repository.lock().await?, self.own.tip().await?);
            let last = self.own.records.all_notes().into_iter().rev().find_map(|(_, notes)| notes.tip);
            git.run(&["update-ref", "--no-deref", "HEAD", &tip]).await?;
            git.run(&["update-ref", &branch, last.as_ref().unwrap_or(&self.base.commit), &tip]).await?;
        }
        Ok(())
    }

    async fn commit(&mut self) -> Result<String, CallError> {
        self.leave_the_branch().await?;
        let (title, tip) = (self.notes.brief.title.clone(), self.own.tip().await?);
        if Git::at(self.worktree().folder()).commit_at("MERGE_HEAD").await?.is_some() {
            return Err("a merge is under way in the worktree; resolve it and commit first".into());
        }
        let commit = self.worktree().commit(&title).await?;
        // What a check that was cut off has left cannot be told from work, and a task that only reads has none.
        let is_apart = if self.notes.stage == Stage::Checking {
            commit != self.notes.commit
        } else {
            self.notes.brief.only_reads && !self.own.repository.git.contains(&tip, &commit).await?
        };
        if !is_apart {
            return Ok(commit);
        }
        let start = if self.notes.stage == Stage::Checking { self.notes.commit.clone() } else { tip.clone() };
        self.worktree().retire(&title, &tip).await?;
        self.begin(self.notes.contents.worktree.clone(), &start).await.map(|()| start)
    }

    /// Commits the work, and runs the check unless it has judged this very commit. A failure that the base had too is no error.
    pub(super) async fn check(&mut self) -> Result<(), CallError> {
        let commit = self.commit().await?;
        self.is_as_checked = true;
        if self.notes.stage == Stage::Checked && commit == self.notes.commit {
            return Ok(());
        }
        let git = &self.own.repository.git;
        let fork = git.fork(&self.own.tip().await?, &commit).await?;
        if !self.notes.brief.only_reads && git.differences(&fork, &commit).await?.is_empty() {
            return Err(self.nothing_changed().into());
        }
        (self.notes.commit, self.notes.fork, self.notes.stage) = (commit, Some(fork), Stage::Checking);
        self.notes.seen_by.take_if(|looker| looker == BROWSER_CHECK);
        self.set_about("checking")?;
        let checked = self.run("the check", &self.base.check.clone(), &[]).await?;
        self.notes.check_passed = checked.is_ok();
        self.notes.old_failure = checked.clone().err().filter(|_| self.base.fails);
        let failure = checked.err().filter(|_| !self.base.fails);
        self.notes.stage = if failure.is_some() { Stage::Built } else { Stage::Checked };
        self.save()?;
        failure.map_or(Ok(()), |failure| Err(failure.into()))
    }

    fn nothing_changed(&self) -> String {
        let mut message = "nothing has changed, so the task is not done".to_owned();
        let ignored = Vec::from_iter(self.notes.contents.ignored.iter().cloned());
        message.extend((!ignored.is_empty()).then(|| format!("; git ignores {}", summary::some(&ignored))));
        let said = planwright_tools::process::last_lines(&self.notes.report);
        message + &if said.is_empty() { said } else { format!(". The agent said:\n{said}") }
    }

    /// Runs a line of shell on the work. What it leaves behind is no part of that.
    pub(super) async fn run(
        &mut self,
        role: &str,
        line: &str,
        variables: &[(&str, &str)],
    ) -> Result<Result<(), String>, CallError> {
        let mut worktree = self.own.worktree(&self.name, &mut self.notes.contents, &mut self.notes.kept);
        let ran = self.own.shell(&self.name, role, line, &worktree, variables).await;
        worktree.mark_leftovers().await?;
        Ok(ran.map_err(|failure| failure.message))
    }
}
