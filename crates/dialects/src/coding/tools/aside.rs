//! Removes a worktree, once all in it that may be someone's work is on a branch or has been set aside.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use planwright_tools::call::CallError;

use super::committing::is_cache;
use super::git::Git;
use super::records::Contents;
use super::submodules;
use super::worktree::{self, Worktree};

impl Worktree<'_> {
    /// Copies that were changed, and new files in an ignored folder that is there only for the copies.
    fn changes_among_copies(&self) -> Vec<String> {
        let (folder, top, Contents { copied, by_products, .. }) =
            (self.folder(), &self.repository.top, &*self.contents);
        let holds_copy = |name: &&String| name.ends_with('/') && copied.iter().any(|file| file.starts_with(*name));
        let walk = |name: &String| {
            let mut walk = ignore::WalkBuilder::new(folder.join(name));
            walk.standard_filters(false).filter_entry(|entry| !is_cache(entry.path())).build().flatten()
        };
        let beside = by_products.iter().filter(holds_copy).filter(|name| !is_cache(&folder.join(name))).flat_map(walk);
        let name = |path: &Path| Some(path.strip_prefix(&folder).ok()?.to_str()?.to_owned()).filter(|_| path.is_file());
        let all: BTreeSet<String> =
            beside.filter_map(|entry| name(entry.path())).chain(copied.iter().cloned()).collect();
        all.into_iter().filter(|name| fs::read(folder.join(name)).ok() != fs::read(top.join(name)).ok()).collect()
    }

    /// Repositories that the setup has cloned and someone has changed, and the stores of submodules that have more branches.
    async fn changes_in_other_repositories(&mut self) -> Result<Vec<String>, CallError> {
        let (folder, mut names) = (self.folder(), Vec::new());
        for name in self.contents.by_products.iter().filter(|name| submodules::is_filled(&folder.join(name))) {
            let changes = Git::at(folder.join(name)).status(&[]).await;
            names.extend(changes.is_ok_and(|changes| !changes.is_empty()).then(|| name.clone()));
        }
        for within in self.repositories().into_iter().filter(|within| !within.is_empty()) {
            if submodules::has_side_work(&self.git(&within)).await? {
                let (store, name) =
                    (self.git(&within).run(&["rev-parse", "--absolute-git-dir"]).await?, format!("{within}/.git"));
                let place = self.move_aside(store.as_ref(), &name)?;
                self.kept.files.insert(name, place.display().to_string());
            }
        }
        Ok(names)
    }

    /// For a worktree whose work has just been committed, and is on a branch.
    pub async fn remove(&mut self) -> Result<(), CallError> {
        let (folder, Contents { copied, ignored, mut leftovers, .. }) = (self.folder(), self.contents.clone());
        if !leftovers.is_empty() && folder.is_dir() {
            // Some have been changed again since, and are committed.
            let uncommitted = self.git("").status(&["--untracked-files=all"]).await?;
            let uncommitted: BTreeSet<String> = uncommitted.iter().map(|entry| entry.path.to_string()).collect();
            leftovers.retain(|name, _| {
                uncommitted.contains(name) && !Path::new(name).ancestors().any(|part| is_cache(&folder.join(part)))
            });
        }
        let mut names = [self.changes_in_other_repositories().await?, self.changes_among_copies()].concat();
        names.extend(ignored.difference(&copied).cloned());
        // A check's new files are nearly always its own, so no one is told of those.
        for (name, is_told) in names.into_iter().map(|name| (name, true)).chain(leftovers) {
            match folder.join(&name) {
                path if path.symlink_metadata().is_err() => {}
                _ if is_told => self.set_aside(&name)?,
                path => drop(self.move_aside(&path, &name)?),
            }
        }
        worktree::remove(self.repository, &folder).await?;
        *self.contents = Contents { worktree: self.contents.worktree.clone(), ..Contents::default() };
        Ok(())
    }

    /// Keeps all the work that it holds, and removes it.
    pub async fn retire(&mut self, message: &str, tip: &str) -> Result<(), CallError> {
        if self.is_ready() {
            let commit = self.commit(message).await?;
            self.keep(&commit, tip).await?;
        }
        self.remove().await
    }
}
