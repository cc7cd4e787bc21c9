//! Turns the files of a checkout into a tree, without touching its index.

use std::collections::HashSet;
use std::path::PathBuf;

use bstr::{BStr, ByteSlice};
use planwright_tools::call::CallError;
use planwright_tools::files::FileError;
use planwright_tools::system;

use super::git::{Entry, Git, GitError, listed};
use super::records::Mark;

pub(super) const IGNORED: [u8; 2] = *b"!!";
const UNTRACKED: [u8; 2] = *b"??";

/// All that differs from the commit, with each ignored folder and each inner repository as one entry.
pub(super) async fn scan(checkout: &Git) -> Result<Vec<Entry>, GitError> {
    checkout.status(&["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"]).await
}

pub(super) fn is_inner_repository(entry: &Entry) -> bool {
    entry.code == UNTRACKED && entry.path.ends_with_str("/")
}

/// aider keeps its history and caches beside the work.
pub(super) fn is_agents_own(path: &BStr) -> bool {
    let is_own =
        |name: &[u8]| name.starts_with_str(".aider.") && (name.contains_str(".history") || name.contains_str(".cache"));
    path.split_str("/").any(is_own)
}

/// An index of our own, which holds the checkout's files as they are on disk.
pub(super) struct Snapshot {
    git: Git,
    file: PathBuf,
    pub tree: String,
}

impl Snapshot {
    /// `entries` are what [`scan`] gave. Files that are `withheld` never reach the repository, even as loose objects.
    pub async fn take(checkout: &Git, entries: &[Entry], withheld: impl Fn(&BStr) -> bool) -> Result<Self, CallError> {
        let index = checkout.own_file("index").await?;
        let file = index.with_extension(system::new_id("planwright", 8));
        // Git replaces an index and never writes into one. A copy would lose the time by which it tells what may have changed.
        std::fs::hard_link(&index, &file).map_err(FileError::cannot("link", &index))?;
        let mut snapshot = Self { git: checkout.with_index(&file), file, tree: String::new() };
        let is_changed = |entry: &&Entry| {
            let path = entry.path.as_bstr();
            !matches!(entry.code, IGNORED | [_, b' '])
                && !is_inner_repository(entry)
                && !is_agents_own(path)
                && !withheld(path)
        };
        let (gone, there): (Vec<&Entry>, Vec<&Entry>) =
            entries.iter().filter(is_changed).partition(|entry| entry.code == *b" D");
        for (entries, flags) in [(gone, &["--force-remove"][..]), (there, &["--add", "--remove", "--replace"])] {
            if !entries.is_empty() {
                let words = [&["update-index"], flags, &["-z", "--stdin"]].concat();
                snapshot.git.feed(&words, &listed(entries.iter().map(|entry| &entry.path))).await?;
            }
        }
        snapshot.tree = snapshot.git.run(&["write-tree"]).await?;
        Ok(snapshot)
    }

    /// Leaves out what the setup or the check had left at the mark and no one has changed since, and what is `withheld`.
    pub async fn keep_only_work(
        &mut self,
        parent: &str,
        mark: &Mark,
        withheld: impl Fn(&BStr) -> bool,
    ) -> Result<(), GitError> {
        let (at, then) = (mark.at.as_deref().unwrap_or(parent), mark.snapshot.as_deref().unwrap_or(parent));
        let litter = self.git.differences(at, then).await?;
        let litter: HashSet<_> = litter.iter().map(|left| (&left.path, &left.new)).collect();
        let mut changes = self.git.differences(parent, &self.tree).await?;
        changes.retain(|change| withheld(change.path.as_bstr()) || litter.contains(&(&change.path, &change.new)));
        if !changes.is_empty() {
            let lines = changes.iter().map(|change| {
                [format!("{} {}\t", change.old.mode, change.old.object).as_bytes(), &change.path].concat()
            });
            self.git.feed(&["update-index", "--add", "--replace", "-z", "--index-info"], &listed(lines)).await?;
            self.tree = self.git.run(&["write-tree"]).await?;
        }
        Ok(())
    }

    /// Makes `commit`, which has this tree, the one that is checked out.
    pub async fn check_out(self, commit: &str) -> Result<(), CallError> {
        let index = self.file.with_extension("");
        std::fs::rename(&self.file, &index).map_err(FileError::cannot("replace", &index))?;
        Ok(self.git.run(&["update-ref", "--no-deref", "HEAD", commit]).await.map(drop)?)
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        // It is gone already if it has become the index.
        let _ = std::fs::remove_file(&self.file);
    }
}
