//! Git, by commands that change no checkout but our own worktrees.

use std::path::{Path, PathBuf};

use planwright_tools::files::cause;
use planwright_tools::process::{self, Ending};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

/// The user's hooks and signing key are for the user's own commits.
const CONFIG: [&str; 4] =
    ["core.hooksPath=/dev/null", "commit.gpgSign=false", "core.quotePath=true", "core.fsmonitor=false"];

/// When we are started from a git hook, these would point every command at the user's own checkout.
pub(super) fn forget_outer_repository(command: &mut Command) -> &mut Command {
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"].into_iter().fold(command, Command::env_remove)
}

#[derive(Debug, thiserror::Error)]
pub(super) enum GitError {
    #[error("cannot run git: {}", cause(.0))]
    NotStarted(#[from] std::io::Error),
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} failed")]
    SaidNo(String),
    #[error("git {0} did not end as it should")]
    Stopped(String),
    #[error("{0}; merging needs git 2.38 or later")]
    CannotMerge(Box<Self>),
    #[error("coding tasks need a git repository: {0}")]
    NoRepository(Box<Self>),
}

impl planwright_tools::call::Failure for GitError {}

pub(super) struct Git(pub PathBuf);

pub(super) enum Merge {
    Commit(String),
    Conflicts(Vec<String>),
}

impl Git {
    /// Whether the command said yes, and what it printed. A status above 1 is an error.
    async fn ask(&self, words: &[&str], input: &str) -> Result<(bool, String), GitError> {
        let mut command = process::command("git", &[]);
        forget_outer_repository(&mut command)
            .current_dir(&self.0)
            .args(CONFIG.iter().flat_map(|pair| ["-c", pair]))
            .args(words);
        let ending = process::run(&mut command, input.to_owned(), 256 << 20, &CancellationToken::new()).await;
        match ending? {
            Ending::Exited { status, stdout, .. } if matches!(status.code(), Some(0 | 1)) => {
                Ok((status.success(), stdout.trim_end().to_owned()))
            }
            Ending::Exited { stderr, .. } => Err(GitError::Failed { command: words[0].to_owned(), stderr }),
            _ => Err(GitError::Stopped(words[0].to_owned())),
        }
    }

    pub async fn run(&self, words: &[&str]) -> Result<String, GitError> {
        self.feed(words, "").await
    }

    async fn feed(&self, words: &[&str], input: &str) -> Result<String, GitError> {
        let (succeeded, printed) = self.ask(words, input).await?;
        succeeded.then_some(printed).ok_or_else(|| GitError::SaidNo(words.join(" ")))
    }

    pub async fn commit_at(&self, name: &str) -> Result<Option<String>, GitError> {
        let (exists, commit) =
            self.ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")], "").await?;
        Ok(exists.then_some(commit))
    }

    pub async fn contains(&self, tip: &str, commit: &str) -> Result<bool, GitError> {
        Ok(self.ask(&["merge-base", "--is-ancestor", commit, tip], "").await?.0)
    }

    /// The tree of every file that is not ignored, as it now is on disk.
    pub async fn snapshot(&self) -> Result<String, GitError> {
        self.run(&["add", "--all", "--", ":/", ":(top,exclude,glob)**/.aider*", ":(top,exclude,glob)**/.aider*/**"])
            .await?;
        let tree = self.run(&["write-tree"]).await?;
        self.run(&["reset", "--quiet"]).await.map(|_| tree)
    }

    /// Commits what has changed since a snapshot, and so nothing that the setup or the check has left behind.
    pub async fn commit_since(&self, snapshot: &str, message: &str) -> Result<String, GitError> {
        let changes = self.run(&["diff-tree", "-r", "--no-renames", snapshot, &self.snapshot().await?]).await?;
        let entry = |line: &str| {
            let (head, path) = line.split_once('\t')?;
            let fields: Vec<&str> = head.split(' ').collect();
            Some(format!("{} {}\t{path}\n", fields.get(1)?, fields.get(3)?))
        };
        self.feed(
            &["update-index", "--add", "--replace", "--index-info"],
            &changes.lines().filter_map(entry).collect::<String>(),
        )
        .await?;
        let tree = self.run(&["write-tree"]).await?;
        if tree != self.run(&["rev-parse", "HEAD^{tree}"]).await? {
            let commit = self.commit(&tree, &["HEAD"], message).await?;
            self.run(&["update-ref", "--no-deref", "HEAD", &commit]).await?;
        }
        self.run(&["rev-parse", "HEAD"]).await
    }

    async fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String, GitError> {
        let has_identity = self.run(&["var", "GIT_COMMITTER_IDENT"]).await.is_ok()
            && self.run(&["var", "GIT_AUTHOR_IDENT"]).await.is_ok();
        let mut words = if has_identity {
            Vec::new()
        } else {
            vec!["-c", "user.name=Planwright", "-c", "user.email=planwright@localhost"]
        };
        words.extend(["commit-tree", tree].into_iter().chain(parents.iter().flat_map(|parent| ["-p", parent])));
        self.feed(&words, &format!("{message}\n")).await
    }

    /// The files that `commit` changes, of its own.
    pub async fn changed_files(&self, tip: &str, commit: &str) -> Result<Vec<String>, GitError> {
        let names = self.run(&["diff", "--no-relative", "--name-only", "-z", &format!("{tip}...{commit}")]).await?;
        Ok(names.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Moves no branch.
    pub async fn merge(&self, tip: &str, commit: &str, message: &str) -> Result<Merge, GitError> {
        if self.contains(commit, tip).await? {
            return Ok(Merge::Commit(commit.to_owned()));
        }
        let merged = self.ask(&["merge-tree", "--write-tree", "--name-only", "--no-messages", tip, commit], "").await;
        let (is_clean, printed) = merged.map_err(|error| GitError::CannotMerge(error.into()))?;
        if !is_clean {
            return Ok(Merge::Conflicts(printed.lines().skip(1).map(str::to_owned).collect()));
        }
        self.commit(&printed, &[tip, commit], message).await.map(Merge::Commit)
    }

    pub async fn is_checked_out(&self, reference: &str) -> Result<bool, GitError> {
        Ok(self
            .run(&["worktree", "list", "--porcelain"])
            .await?
            .lines()
            .any(|line| line.strip_prefix("branch ") == Some(reference)))
    }

    pub async fn add_worktree(&self, folder: &Path, commit: &str) -> Result<(), GitError> {
        self.remove_worktree(folder).await;
        self.run(&["worktree", "add", "--quiet", "--force", "--force", "--detach", &folder.to_string_lossy(), commit])
            .await
            .map(drop)
    }

    /// A worktree that cannot be removed costs only room.
    pub async fn remove_worktree(&self, folder: &Path) {
        if folder.exists() {
            let _ = self.run(&["worktree", "remove", "--force", "--force", &folder.to_string_lossy()]).await;
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}
