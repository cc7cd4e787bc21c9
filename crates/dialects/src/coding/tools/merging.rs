//! Takes a task's checked work to the run's branch.

use bstr::ByteSlice;
use planwright_tools::call::CallError;
use planwright_tools::system;
use serde_json::Value;

use super::git::Merge;
use super::records::{Base, Wait};
use super::repository::reference;
use super::summary;
use super::task::Task;

pub(super) enum Landing {
    /// With the task's result.
    Merged(Value),
    /// With the files.
    Conflict(String),
}

impl Task<'_> {
    /// The files in which the work conflicts with the branch, if it does.
    pub(super) async fn conflicts(&self) -> Result<Option<String>, CallError> {
        let merged = self.own.repository.git.merge(&self.own.tip().await?, &self.notes.commit, "Trial").await?;
        Ok(if let Merge::Conflicts(files) = merged { Some(summary::some(&files)) } else { None })
    }

    /// Makes the work one commit if all its commits are only our attempts, or if an earlier one holds a secret.
    async fn tidy_history(&mut self, fork: &str) -> Result<(), CallError> {
        let (repository, commit, title) = (&self.own.repository, self.notes.commit.clone(), &self.notes.brief.title);
        let range = format!("{fork}..{commit}");
        let subjects = repository.git.run(&["log", "--format=%s", &range]).await?;
        if subjects.lines().count() < 2 {
            return Ok(());
        }
        let holds_secret = async || {
            let history = repository.git.feed(&["log", "--patch", "--no-ext-diff", "--no-textconv", &range], b"").await;
            history.is_ok_and(|history| repository.secrets.find_in(&history.to_str_lossy()).is_some())
        };
        if subjects.lines().all(|subject| subject.ends_with(title)) || holds_secret().await {
            self.notes.commit =
                repository.git.commit(&format!("{commit}^{{tree}}"), &[fork], &self.notes.brief.title).await?;
            for branch in &self.notes.kept.branches {
                repository.drop_merged(branch, &commit).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn merge(&mut self) -> Result<Landing, CallError> {
        let (own, lock) = (self.own, self.own.repository.lock().await?);
        let (git, tip, branch) = (&own.repository.git, own.tip().await?, &own.branch);
        if git.is_checked_out(&reference(branch)).await? {
            let question =
                format!("{branch} is checked out, so it is not moved. Switch away from it, and answer `retry`.");
            return Err(self.hold(Wait::BranchInUse, question));
        }
        let fork = git.fork(&tip, &self.notes.commit).await?;
        let (files, message) =
            (git.changed_files(&fork, &self.notes.commit).await?, format!("Merge: {}", self.notes.brief.title));
        let merged = match files.is_empty() {
            true => {
                self.notes.commit.clone_from(&fork);
                tip.clone()
            }
            false => {
                self.tidy_history(&fork).await?;
                match git.merge(&tip, &self.notes.commit, &message).await? {
                    Merge::Commit(merged) => merged,
                    Merge::Conflicts(files) => return Ok(Landing::Conflict(summary::some(&files))),
                }
            }
        };
        let result = summary::result(&self.notes, &files);
        (self.notes.result, self.notes.fork, self.notes.merged_at) = (Some(result.clone()), Some(fork), system::now());
        self.notes.tip = Some(merged.clone());
        self.save()?;
        if self.base.fails && self.notes.check_passed {
            own.records.write_base(&Base { fails: false, ..own.base()? })?;
        }
        git.run(&["update-ref", &reference(branch), &merged, &tip]).await?;
        drop(lock);
        self.clear().await.map(|()| Landing::Merged(result))
    }

    /// Removes the worktree of a task that is merged, and the branches that have nothing of their own any more.
    pub(super) async fn clear(&mut self) -> Result<(), CallError> {
        let (title, tip) = (self.notes.brief.title.clone(), self.own.tip().await?);
        match self.is_as_checked {
            true => self.worktree().remove().await?,
            false => self.worktree().retire(&title, &tip).await?,
        }
        for branch in self.notes.kept.branches.clone() {
            if self.own.repository.drop_merged(&branch, &tip).await? {
                self.notes.kept.branches.remove(&branch);
            }
        }
        self.save()
    }
}
