//! The user's repository, as far as a run needs to know it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use planwright_core::digest::sha256;
use planwright_net::secrets::Secrets;
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError};
use planwright_tools::{process, system};
use tokio::process::Command;

use super::git::{Git, GitError, forget_outer_repository};
use super::{Settings, copies};

pub(super) struct Repository {
    /// At the project, which may lie inside the repository.
    pub git: Git,
    pub top: PathBuf,
    /// The project's path from the top.
    pub prefix: String,
    /// The files that the settings name for copying, from the top.
    pub copied: BTreeSet<String>,
    pub secrets: Secrets,
    lock: PathBuf,
}

impl Repository {
    pub async fn open(project: &Path, settings: &Settings) -> Result<Self, GitError> {
        let git = Git::at(project);
        let words = ["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel", "--show-prefix"];
        let places = git.run(&words).await.map_err(|error| match error {
            GitError::Failed { .. } => GitError::NoRepository(error.into()),
            other => other,
        })?;
        let mut places = places.lines();
        let [store, top, prefix] = std::array::from_fn(|_| places.next().unwrap_or_default());
        let copied = copies::named_by(&git, &settings.copy).await?;
        Ok(Self {
            git,
            top: top.into(),
            prefix: prefix.to_owned(),
            secrets: copies::secrets(top.as_ref(), &copied),
            copied,
            lock: system::data_folder().join("locks").join(sha256(store.as_bytes())),
        })
    }

    pub async fn head(&self) -> Result<String, CallError> {
        Ok(self.git.commit_at("HEAD").await?.ok_or("the repository has no commit to start from")?)
    }

    /// Git's list of worktrees is not safe for several writers, and merges must take turns.
    pub async fn lock(&self) -> Result<File, FileError> {
        files::lock(&self.lock).await.map_err(FileError::cannot("lock", &self.lock))
    }

    /// Where commands run in a worktree.
    pub fn place_in(&self, worktree: &Path) -> PathBuf {
        worktree.join(&self.prefix).components().collect()
    }

    pub fn command(&self, argv: &[String], keys: &[String], worktree: &Path) -> Command {
        let mut command = process::command(&argv[0], keys);
        forget_outer_repository(&mut command).args(&argv[1..]).current_dir(self.place_in(worktree));
        command.stdin(Stdio::null()).env("PLANWRIGHT_PROJECT", &self.git.folder);
        command
    }

    /// Gives the branch that then holds the commit. `wanted` is not moved if someone works on it, or if that would lose commits.
    pub async fn put_on_branch(&self, wanted: &str, commit: &str) -> Result<String, GitError> {
        let is_free = match self.git.commit_at(&reference(wanted)).await? {
            Some(old) if old == commit => return Ok(wanted.to_owned()),
            Some(old) => self.git.contains(commit, &old).await? && !self.git.is_checked_out(&reference(wanted)).await?,
            None => true,
        };
        let branch = if is_free { wanted.to_owned() } else { format!("{wanted}-{}", &commit[..7]) };
        self.git.run(&["update-ref", &reference(&branch), commit]).await.map(|_| branch)
    }

    /// Deletes a branch that has nothing of its own any more. True if it is gone.
    pub async fn drop_merged(&self, branch: &str, tip: &str) -> Result<bool, GitError> {
        let Some(commit) = self.git.commit_at(&reference(branch)).await? else { return Ok(true) };
        if !self.git.contains(tip, &commit).await? || self.git.is_checked_out(&reference(branch)).await? {
            return Ok(false);
        }
        self.git.run(&["update-ref", "-d", &reference(branch), &commit]).await.map(|_| true)
    }
}

pub(super) fn reference(branch: &str) -> String {
    format!("refs/heads/{branch}")
}
