//! Tells the work in a worktree from all else there, and commits it.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use planwright_tools::call::CallError;

use super::git::{Entry, GITLINK, listed};
use super::records::Mark;
use super::snapshot::{IGNORED, Snapshot, is_agents_own, is_inner_repository, scan};
use super::submodules;
use super::worktree::Worktree;

/// What tools make again by themselves. Most others say so with a `CACHEDIR.TAG` or a `pyvenv.cfg`.
const CACHES: [&str; 3] = ["node_modules", "__pycache__", ".DS_Store"];

pub(super) fn is_cache(path: &Path) -> bool {
    path.file_name().is_some_and(|name| CACHES.iter().any(|cache| name == *cache))
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| path.join(sign).exists())
}

/// From the top of the worktree. `within` is a submodule's path, or empty.
fn path_in(within: &str, path: &BStr) -> String {
    if within.is_empty() { path.to_string() } else { format!("{within}/{path}") }
}

impl Worktree<'_> {
    fn mark_of(&mut self, within: &str) -> &mut Mark {
        self.contents.submodules.get_mut(within).unwrap_or(&mut self.contents.mark)
    }

    fn is_copied(&self, within: &str, path: &BStr) -> bool {
        self.contents.copied.contains(&path_in(within, path))
    }

    /// Marks it after a check, and notes what has changed since the work was committed.
    pub async fn mark_leftovers(&mut self) -> Result<(), CallError> {
        let before = self.contents.mark.snapshot.clone().unwrap_or_default();
        self.mark(false).await?;
        let (git, Mark { snapshot, at }) = (self.git(""), self.contents.mark.clone());
        if let Some((now, at)) = snapshot.zip(at).filter(|(now, at)| now != at) {
            let changed: HashSet<BString> =
                git.differences(&before, &now).await?.into_iter().map(|one| one.path).collect();
            let left = git.differences(&at, &now).await?.into_iter().filter(|one| changed.contains(&one.path));
            self.contents.leftovers.extend(left.map(|one| (one.path.to_string(), one.old.exists())));
        }
        Ok(())
    }

    /// Takes all that is there now for what the setup or the check has left. With `is_untouched`, nothing has run there yet.
    pub async fn mark(&mut self, is_untouched: bool) -> Result<(), CallError> {
        for within in self.repositories() {
            let git = self.git(&within);
            let (at, entries) =
                (git.run(&["rev-parse", "HEAD"]).await?, if is_untouched { Vec::new() } else { scan(&git).await? });
            let left = entries.iter().filter(|entry| entry.code == IGNORED || is_inner_repository(entry));
            let left = left.map(|entry| path_in(&within, entry.path.as_bstr()));
            self.contents.by_products.extend(left.filter(|path| !self.contents.ignored.contains(path)));
            let snapshot = match entries.iter().all(|entry| entry.code == IGNORED) {
                true => at.clone(),
                false => Snapshot::take(&git, &entries, |path| self.is_copied(&within, path)).await?.tree.clone(),
            };
            *self.mark_of(&within) = Mark { snapshot: Some(snapshot), at: Some(at) };
        }
        Ok(())
    }

    /// Git would store only a pointer to a folder that has a `.git`. Its files become ours, and its history is set aside.
    async fn scan_into_inner_repositories(&mut self, within: &str) -> Result<Vec<Entry>, CallError> {
        let git = self.git(within);
        loop {
            let entries = scan(&git).await?;
            let inner = entries.iter().filter(|entry| is_inner_repository(entry));
            let mut inner: Vec<String> = inner.map(|entry| path_in(within, entry.path.as_bstr())).collect();
            inner.retain(|path| !self.contents.by_products.contains(path));
            // Git says nothing of one in a folder that it tracks.
            let paths = entries.iter().map(|entry| path_in(within, entry.path.as_bstr()));
            let around =
                |path: String| path.match_indices('/').map(|(at, _)| path[..=at].to_owned()).collect::<Vec<_>>();
            let folders: BTreeSet<String> =
                paths.flat_map(|path| around(path.trim_end_matches('/').to_owned())).collect();
            let is_known = |folder: &String| self.contents.submodules.contains_key(folder.trim_end_matches('/'));
            inner.extend(
                folders
                    .into_iter()
                    .filter(|folder| !is_known(folder) && submodules::is_filled(&self.folder().join(folder))),
            );
            if inner.is_empty() {
                return Ok(entries);
            }
            inner.iter().try_for_each(|path| self.set_aside(&format!("{path}.git")))?;
        }
    }

    /// A pointer that was added to the index is a new submodule, or else the mistake of adding an inner repository.
    async fn sort_out_new_pointers(&mut self) -> Result<(), CallError> {
        let (git, at) = (self.git(""), self.contents.mark.at.clone().unwrap_or("HEAD".to_owned()));
        for added in
            git.staged_since(&at).await?.iter().filter(|one| one.new.mode == GITLINK && one.old.mode != GITLINK)
        {
            let path = added.path.to_string();
            if submodules::is_declared(&git, &path).await? {
                self.contents.empty_submodules.insert(path);
            } else {
                git.feed(&["update-index", "--force-remove", "-z", "--stdin"], &listed([&added.path])).await?;
            }
        }
        Ok(())
    }

    /// The commit on which the work builds: the agent's own last, unless one of its commits holds a copied file.
    async fn parent(&self, within: &str, mark: &Mark) -> Result<String, CallError> {
        let git = self.git(within);
        let head = git.run(&["rev-parse", "HEAD"]).await?;
        let Some(at) = mark.at.as_ref().filter(|at| **at != head && !self.contents.copied.is_empty()) else {
            return Ok(head);
        };
        let touched =
            git.feed(&["log", "--format=", "--name-only", "--no-renames", "-z", &format!("{at}..{head}")], b"").await?;
        let has_copy = touched.split_str("\0").any(|path| self.is_copied(within, path.as_bstr()));
        Ok(if has_copy { at.clone() } else { head })
    }

    async fn commit_in(&mut self, within: &str, message: &str) -> Result<String, CallError> {
        let (git, mark) = (self.git(within), self.mark_of(within).clone());
        let entries = self.scan_into_inner_repositories(within).await?;
        let ignored = entries.iter().filter(|entry| entry.code == IGNORED && !is_agents_own(entry.path.as_bstr()));
        for path in ignored.map(|entry| path_in(within, entry.path.as_bstr())) {
            if !self.contents.by_products.contains(&path) && !is_cache(&self.folder().join(&path)) {
                self.contents.ignored.insert(path);
            }
        }
        let (parent, is_copied) = (self.parent(within, &mark).await?, |path: &BStr| self.is_copied(within, path));
        let mut snapshot = Snapshot::take(&git, &entries, is_copied).await?;
        snapshot.keep_only_work(&parent, &mark, is_copied).await?;
        let is_same = snapshot.tree == git.run(&["rev-parse", &format!("{parent}^{{tree}}")]).await?;
        let commit = if is_same { parent } else { git.commit(&snapshot.tree, &[&parent], message).await? };
        snapshot.check_out(&commit).await?;
        Ok(commit)
    }

    /// Commits the work, and so nothing that was copied in or that the setup or the check has left behind.
    pub async fn commit(&mut self, message: &str) -> Result<String, CallError> {
        self.mend().await?;
        self.sort_out_new_pointers().await?;
        let (mut commit, repositories) = (String::new(), self.repositories());
        let is_written_to = |path: &&String| {
            !repositories.contains(path)
                && fs::read_dir(self.folder().join(path)).is_ok_and(|mut all| all.next().is_some())
        };
        if let Some(path) =
            self.contents.empty_submodules.iter().chain(self.contents.submodules.keys()).find(is_written_to)
        {
            return Err(format!(
                "{path} is a submodule that is not checked out, so no branch can hold the files in it"
            )
            .into());
        }
        for within in repositories {
            commit = self.commit_in(&within, message).await?;
            if !within.is_empty() && self.mark_of(&within).at.as_ref() != Some(&commit) {
                let branch =
                    submodules::keep(&self.git(&within), &self.repository.top.join(&within), &commit, &self.branch)
                        .await?;
                self.kept.submodules.extend(branch.map(|branch| (within, branch)));
            }
        }
        Ok(commit)
    }

    /// The tree of the work as it now is. Nothing is changed, so an agent may be at work meanwhile.
    pub async fn tree(&self) -> Result<String, CallError> {
        let (git, is_copied) = (self.git(""), |path: &BStr| self.is_copied("", path));
        let mut snapshot = Snapshot::take(&git, &scan(&git).await?, is_copied).await?;
        snapshot.keep_only_work(&self.parent("", &self.contents.mark).await?, &self.contents.mark, is_copied).await?;
        Ok(snapshot.tree.clone())
    }
}
