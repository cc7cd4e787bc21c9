//! Git, by commands that change no checkout but our own worktrees.

use std::io;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use planwright_tools::files::cause;
use planwright_tools::process::{self, Group, Tail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// The user's hooks and signing key are for the user's own commits, and their habits must not change what git prints.
const CONFIG: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "commit.gpgSign=false",
    "core.quotePath=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "submodule.recurse=false",
    "diff.relative=false",
    "color.ui=false",
];
const MOST_BYTES: u64 = 256 << 20;
/// The mode of an entry that points at a commit of another repository.
pub(super) const GITLINK: &str = "160000";

/// When we are started from a git hook, these would point every command at the user's own checkout.
pub(super) fn forget_outer_repository(command: &mut Command) -> &mut Command {
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"].into_iter().fold(command, Command::env_remove)
}

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git, which coding tasks need: {}", cause(.0))]
    NotStarted(#[from] io::Error),
    #[error("git {command} failed: {stderr}")]
    Failed { command: String, stderr: String },
    #[error("git {0} printed more than {most} MiB", most = MOST_BYTES >> 20)]
    TooLong(String),
    #[error("{0}; merging needs git 2.38 or later")]
    CannotMerge(Box<Self>),
    #[error("coding tasks need a git repository: {0}")]
    NoRepository(Box<Self>),
}

impl planwright_tools::call::Failure for GitError {}

#[derive(Clone)]
pub(super) struct Git {
    pub folder: PathBuf,
    /// In the place of the checkout's own.
    index: Option<PathBuf>,
}

pub(super) enum Merge {
    Commit(String),
    Conflicts(Vec<String>),
}

/// A line of `git status`.
pub(super) struct Entry {
    /// Its two letters: the index against the commit, and the file against the index.
    pub code: [u8; 2],
    /// A folder ends in a slash.
    pub path: BString,
}

/// How one path differs between two trees. A side that lacks it has a mode of zeros.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Difference {
    pub path: BString,
    pub old: Version,
    pub new: Version,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Version {
    pub mode: String,
    pub object: String,
}

impl Version {
    pub fn exists(&self) -> bool {
        self.mode.contains(|digit| digit != '0')
    }
}

pub(super) fn names(printed: &[u8]) -> impl Iterator<Item = BString> {
    printed.split_str("\0").filter(|name| !name.is_empty()).map(BString::from)
}

/// As git reads a list with `-z`.
pub(super) fn listed<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> Vec<u8> {
    items.into_iter().flat_map(|item| [item.as_ref(), b"\0"].concat()).collect()
}

impl Git {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), index: None }
    }

    pub fn with_index(&self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self.clone() }
    }

    /// What the command printed, and its complaint if it said no. A status above 1 is an error.
    async fn ask(&self, words: &[&str], input: &[u8]) -> Result<(Vec<u8>, Option<GitError>), GitError> {
        let mut command = process::command("git", &[]);
        forget_outer_repository(&mut command).arg("-C").arg(&self.folder);
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        let mut group = Group::spawn(command.args(CONFIG.iter().flat_map(|pair| ["-c", pair])).args(words))?;
        let (complaint, child) = (Tail::of(group.child.stderr.take()), &mut group.child);
        let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::Error::other("no pipe"))?;
        let (mut printed, mut stdout) = (Vec::new(), stdout.take(MOST_BYTES));
        let reading = async {
            // A command may end without reading its input.
            let writing = async move { stdin.write_all(input).await.unwrap_or_default() };
            tokio::join!(writing, stdout.read_to_end(&mut printed)).1
        };
        let name = words.iter().find(|word| !word.starts_with('-') && !word.contains('=')).unwrap_or(&"").to_string();
        if reading.await? as u64 == MOST_BYTES {
            return Err(GitError::TooLong(name));
        }
        let status = child.wait().await?;
        if status.success() {
            return Ok((printed, None));
        }
        let failed = GitError::Failed { command: name, stderr: complaint.text().await.replace('\n', " ") };
        if status.code() == Some(1) { Ok((printed, Some(failed))) } else { Err(failed) }
    }

    pub async fn feed(&self, words: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        let (printed, refusal) = self.ask(words, input).await?;
        refusal.map_or(Ok(printed), Err)
    }

    pub async fn run(&self, words: &[&str]) -> Result<String, GitError> {
        Ok(self.feed(words, b"").await?.trim_end().to_str_lossy().into_owned())
    }

    /// `None` if the command says no.
    pub async fn look_up(&self, words: &[&str]) -> Result<Option<String>, GitError> {
        let (printed, refusal) = self.ask(words, b"").await?;
        Ok(refusal.is_none().then(|| printed.trim_end().to_str_lossy().into_owned()))
    }

    pub async fn commit_at(&self, name: &str) -> Result<Option<String>, GitError> {
        self.look_up(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]).await
    }

    pub async fn contains(&self, tip: &str, commit: &str) -> Result<bool, GitError> {
        Ok(tip == commit || self.look_up(&["merge-base", "--is-ancestor", commit, tip]).await?.is_some())
    }

    /// A file of git's own for this checkout, such as `index`.
    pub async fn own_file(&self, name: &str) -> Result<PathBuf, GitError> {
        self.run(&["rev-parse", "--path-format=absolute", "--git-path", name]).await.map(PathBuf::from)
    }

    /// Of the whole checkout, by paths from its top. It takes no lock, so an agent may be at work there.
    pub async fn status(&self, flags: &[&str]) -> Result<Vec<Entry>, GitError> {
        let words = [&["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"], flags].concat();
        let entry = |line: BString| Some(Entry { code: *line.first_chunk()?, path: line.get(3..)?.into() });
        Ok(names(&self.feed(&words, b"").await?).filter_map(entry).collect())
    }

    async fn raw_differences(&self, command: &[&str], sides: &[&str]) -> Result<Vec<Difference>, GitError> {
        let words = [command, &["--no-renames", "--ignore-submodules=none", "-z"], sides].concat();
        let fields: Vec<BString> = names(&self.feed(&words, b"").await?).collect();
        let difference = |pair: &[BString]| {
            let head: Vec<&str> = pair[0].to_str().ok()?.trim_start_matches(':').split(' ').collect();
            let version =
                |at: usize| Some(Version { mode: head.get(at)?.to_string(), object: head.get(at + 2)?.to_string() });
            Some(Difference { path: pair[1].clone(), old: version(0)?, new: version(1)? })
        };
        Ok(fields.chunks_exact(2).filter_map(difference).collect())
    }

    pub async fn differences(&self, from: &str, to: &str) -> Result<Vec<Difference>, GitError> {
        self.raw_differences(&["diff-tree", "-r"], &[from, to]).await
    }

    pub async fn staged_since(&self, commit: &str) -> Result<Vec<Difference>, GitError> {
        self.raw_differences(&["diff-index", "--cached"], &[commit]).await
    }

    pub async fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String, GitError> {
        let has_identity = self.run(&["var", "GIT_COMMITTER_IDENT"]).await.is_ok()
            && self.run(&["var", "GIT_AUTHOR_IDENT"]).await.is_ok();
        let mut words = if has_identity {
            Vec::new()
        } else {
            vec!["-c", "user.name=Planwright", "-c", "user.email=planwright@localhost"]
        };
        words.extend(["commit-tree", tree].into_iter().chain(parents.iter().flat_map(|parent| ["-p", parent])));
        Ok(self.feed(&words, format!("{message}\n").as_bytes()).await?.trim_end().to_str_lossy().into_owned())
    }

    /// The commit at which `commit` leaves the history of `tip`.
    pub async fn fork(&self, tip: &str, commit: &str) -> Result<String, GitError> {
        self.run(&["merge-base", tip, commit]).await
    }

    pub async fn changed_files(&self, from: &str, to: &str) -> Result<Vec<String>, GitError> {
        Ok(self.differences(from, to).await?.iter().map(|difference| difference.path.to_string()).collect())
    }

    /// Moves no branch.
    pub async fn merge(&self, tip: &str, commit: &str, message: &str) -> Result<Merge, GitError> {
        if self.contains(commit, tip).await? {
            return Ok(Merge::Commit(commit.to_owned()));
        }
        let merged = self.ask(&["merge-tree", "--write-tree", "--name-only", "--no-messages", tip, commit], b"").await;
        let (printed, conflict) = merged.map_err(|error| match error {
            GitError::Failed { ref stderr, .. } if stderr.contains("usage:") => GitError::CannotMerge(error.into()),
            other => other,
        })?;
        let printed = printed.to_str_lossy();
        match conflict {
            Some(error) if printed.is_empty() => Err(error),
            Some(_) => Ok(Merge::Conflicts(printed.lines().skip(1).map(str::to_owned).collect())),
            None => self.commit(printed.trim_end(), &[tip, commit], message).await.map(Merge::Commit),
        }
    }

    pub async fn is_checked_out(&self, reference: &str) -> Result<bool, GitError> {
        let worktrees = self.run(&["worktree", "list", "--porcelain"]).await?;
        Ok(worktrees.lines().any(|line| line.strip_prefix("branch ") == Some(reference)))
    }
}
