//! One run's branch, with the worktrees that start from it and the commands that run in them.

use std::path::Path;

use planwright_tools::call::CallError;
use planwright_tools::files::FileError;
use planwright_tools::process;
use tokio::process::Command;

use super::Settings;
use super::records::{Base, Contents, Kept, Records};
use super::repository::{Repository, reference};
use super::running::{Failure, Runner};
use super::worktree::{self, Worktree};

const BRANCH_FOLDER: &str = "planwright";

pub struct RunWorkspace {
    pub(super) settings: Settings,
    pub(super) run: String,
    pub(super) repository: Repository,
    pub(super) records: Records,
    pub(super) branch: String,
}

/// Removes the worktrees, notes and logs of a run. Its branch stays, and work that is not on it gets a branch of its own.
pub async fn remove_work(project: &Path, run: &str) -> Result<(), CallError> {
    if !Records::of(run).0.exists() {
        return Ok(());
    }
    let own = RunWorkspace::open(project, &Settings::default(), run).await?;
    let (records, start) = (&own.records, own.records.base().unwrap_or_default().commit);
    let tip = own.tip().await.unwrap_or(start);
    let mut has_unseen_files = false;
    for (task, mut notes) in records.all_notes() {
        let named = notes.kept.files.clone();
        for contents in notes.abandoned.iter_mut().chain([&mut notes.contents]) {
            let message = format!("Unfinished: {}", notes.brief.title);
            own.worktree(&task, contents, &mut notes.kept).retire(&message, &tip).await?;
        }
        has_unseen_files |= notes.kept.files != named;
    }
    let left = std::fs::read_dir(&records.0).into_iter().flatten().flatten().map(|entry| entry.path());
    for folder in left.filter(|path| path.join(".git").exists()) {
        worktree::remove(&own.repository, &folder).await?;
    }
    if has_unseen_files {
        return Err(format!(
            "its worktrees had files that no branch can hold, which are now in {}",
            records.aside_folder().display()
        )
        .into());
    }
    Ok(std::fs::remove_dir_all(&records.0).map_err(FileError::cannot("remove", &records.0))?)
}

impl RunWorkspace {
    pub async fn open(project: &Path, settings: &Settings, run: &str) -> Result<Self, CallError> {
        let (repository, records) = (Repository::open(project, settings).await?, Records::of(run));
        process::create_private_folder(&records.0).map_err(FileError::cannot("make", &records.0))?;
        let branch = match records.base().and_then(|base| base.branch) {
            Some(branch) => branch,
            // A branch of that very name leaves no room for any below it.
            None if repository.git.commit_at(&reference(BRANCH_FOLDER)).await?.is_some() => {
                format!("{BRANCH_FOLDER}-{run}")
            }
            None => format!("{BRANCH_FOLDER}/{run}"),
        };
        Ok(Self { settings: settings.clone(), run: run.to_owned(), repository, records, branch })
    }

    pub(super) async fn tip(&self) -> Result<String, CallError> {
        let tip = self.repository.git.commit_at(&reference(&self.branch)).await?;
        tip.ok_or_else(|| format!("the branch {} is gone, or `start_work` has not run", self.branch).into())
    }

    pub(super) fn base(&self) -> Result<Base, CallError> {
        let lost = || format!("{} has lost its notes, or `start_work` has not run", self.records.0.display()).into();
        self.records.base().ok_or_else(lost)
    }

    pub(super) fn worktree<'a>(&'a self, task: &str, contents: &'a mut Contents, kept: &'a mut Kept) -> Worktree<'a> {
        let branch = format!("{}-{task}", self.branch);
        Worktree { repository: &self.repository, records: &self.records, contents, kept, branch }
    }

    pub(super) fn runner(&self, step: &str) -> Runner<'_> {
        let log = Some(self.records.log_folder(step));
        Runner { secrets: &self.repository.secrets, timeout: self.settings.timeout, log }
    }

    pub(super) fn command(&self, argv: &[String], keys: &[String], worktree: &Path) -> Command {
        let mut command = self.repository.command(argv, keys, worktree);
        command.env("PLANWRIGHT_RUN", &self.run);
        command
    }

    /// `role` is what the line is for, as in "the check".
    pub(super) async fn shell(
        &self,
        step: &str,
        role: &str,
        line: &str,
        worktree: &Worktree<'_>,
        variables: &[(&str, &str)],
    ) -> Result<(), Failure> {
        let (runner, what) = (self.runner(step), format!("{role} `{line}`"));
        let mut command = self.command(&process::shell(line), &[], &worktree.folder());
        runner.announce(&what);
        runner.run(&what, command.envs(variables.iter().copied()), None).await.map(drop).map_err(|mut failure| {
            for path in &worktree.contents.empty_submodules {
                failure.message += &format!("\nThe submodule {path} is empty here, as it is in the project.");
            }
            failure
        })
    }

    /// Copies the settings' files into a new worktree, and runs the setup.
    pub(super) async fn set_up(&self, step: &str, worktree: &mut Worktree<'_>) -> Result<(), CallError> {
        worktree.copy_in()?;
        if let Some(setup) = &self.settings.setup {
            self.shell(step, "the setup", setup, worktree, &[]).await?;
            worktree.note_filled_submodules();
        }
        Ok(())
    }

    /// Runs the check in a worktree that no one works in.
    pub(super) async fn check_at(
        &self,
        step: &str,
        commit: &str,
        base: &Base,
    ) -> Result<Result<(), Failure>, CallError> {
        let (mut contents, mut kept) =
            (Contents { worktree: format!("@{step}"), ..Contents::default() }, Kept::default());
        let mut worktree = self.worktree(step, &mut contents, &mut kept);
        let checking = async {
            worktree.make(commit, &base.commit).await?;
            self.set_up(step, &mut worktree).await?;
            Ok(self.shell(step, "the check", &base.check, &worktree, &[]).await)
        };
        let checked = checking.await;
        worktree::remove(&self.repository, &worktree.folder()).await.and(checked)
    }
}
