//! Submodules in a worktree. They are filled from the user's own checkout, so no network or login is needed.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use planwright_tools::call::CallError;

use super::git::{GITLINK, Git, GitError, names};
use super::repository::reference;

/// Each path that the checkout's index gives to another repository, with its commit.
pub(super) async fn of(checkout: &Git) -> Result<Vec<(String, String)>, GitError> {
    let entry = |line: bstr::BString| {
        let (commit, path) = line.strip_prefix(GITLINK.as_bytes())?.split_once_str("\t")?;
        Some((path.to_str().ok()?.to_owned(), commit.fields().next()?.to_str().ok()?.to_owned()))
    };
    Ok(names(&checkout.feed(&["ls-files", "--stage", "--sparse", "-z"], b"").await?).filter_map(entry).collect())
}

pub(super) fn is_filled(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Fills each one that is filled in `users`, at any depth, and gives the paths of all.
pub(super) async fn fill(worktree: &Path, users: &Path) -> Result<BTreeSet<String>, CallError> {
    let (mut all, mut open) = (BTreeSet::new(), vec![String::new()]);
    while let Some(parent) = open.pop() {
        for (path, commit) in of(&Git::at(worktree.join(&parent))).await? {
            let path = format!("{parent}{path}");
            let (source, folder) = (users.join(&path), worktree.join(&path));
            // A sparse checkout may leave it out.
            if folder.is_dir() && is_filled(&source) {
                let [from, to] = [&source, &folder].map(|place| place.to_string_lossy());
                Git::at(worktree).run(&["clone", "--quiet", "--shared", "--no-checkout", "--", &from, &to]).await?;
                Git::at(&folder).run(&["checkout", "--quiet", "--detach", &commit]).await.map_err(|error| {
                    format!(
                        "the submodule {path} cannot be filled, perhaps for want of `git submodule update`: {error}"
                    )
                })?;
                open.push(format!("{path}/"));
            }
            all.extend(folder.is_dir().then_some(path));
        }
    }
    Ok(all)
}

/// Whether `.gitmodules` names the path, so that others can fetch it.
pub(super) async fn is_declared(checkout: &Git, path: &str) -> Result<bool, GitError> {
    let words = ["config", "--file", ".gitmodules", "--null", "--get-regexp", r"^submodule\..*\.path$"];
    let declared = checkout.look_up(&words).await?.unwrap_or_default();
    Ok(declared.split('\0').any(|entry| entry.split_once('\n').is_some_and(|(_, own)| own == path)))
}

/// Makes sure that a commit of a submodule outlives the worktree. Gives its branch, unless it came from elsewhere.
pub(super) async fn keep(own: &Git, users: &Path, commit: &str, branch: &str) -> Result<Option<String>, CallError> {
    if !is_filled(users) {
        let cause = "has changes, and the project has no checkout of it in which they could be kept";
        let is_fetched = !own.run(&["for-each-ref", "--contains", commit, "refs/remotes"]).await?.is_empty();
        return if is_fetched {
            Ok(None)
        } else {
            Err(format!("the submodule {} {cause}", own.folder.display()).into())
        };
    }
    // It fails where the user's checkout lacks the commit.
    if Git::at(users).run(&["for-each-ref", "--contains", commit]).await.is_ok_and(|holding| !holding.is_empty()) {
        return Ok(None);
    }
    let branch = format!("{}-{}", branch.replace('/', "-"), &commit[..7]);
    let (source, wanted) = (own.folder.to_string_lossy(), format!("HEAD:{}", reference(&branch)));
    let quietly = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
    Git::at(users).run(&[&quietly[..], &["--", &source, &wanted]].concat()).await?;
    Ok(Some(branch))
}

/// Whether a branch or the stash has commits that are neither checked out nor from elsewhere.
pub(super) async fn has_side_work(own: &Git) -> Result<bool, GitError> {
    let words = ["rev-list", "--max-count=1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes", "HEAD"];
    Ok(!own.run(&words).await?.is_empty())
}
