//! A worktree from its making to its removal. It goes only when all the work in it is kept elsewhere.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bstr::{BStr, ByteSlice};
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError};
use planwright_tools::{process, system};

use super::git::{Entry, GITLINK, Git, listed};
use super::records::{Contents, Kept, Mark, Records};
use super::repository::Repository;
use super::snapshot::{IGNORED, Snapshot, is_agents_own, is_inner_repository, scan};
use super::submodules;

/// What tools make again by themselves. Most others say so with a `CACHEDIR.TAG` or a `pyvenv.cfg`.
const CACHES: [&str; 3] = ["node_modules", "__pycache__", ".DS_Store"];

pub(super) struct Worktree<'a> {
    pub repository: &'a Repository,
    pub records: &'a Records,
    pub contents: &'a mut Contents,
    pub kept: &'a mut Kept,
    /// The name for a branch that keeps its work.
    pub branch: String,
}

fn is_cache(path: &Path) -> bool {
    path.file_name().is_some_and(|name| CACHES.iter().any(|cache| name == *cache))
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|sign| path.join(sign).exists())
}

/// From the top of the worktree. `within` is a submodule's path, or empty.
fn path_in(within: &str, path: &BStr) -> String {
    if within.is_empty() { path.to_string() } else { format!("{within}/{path}") }
}

/// Takes a worktree away with all that it holds.
pub(super) async fn remove(repository: &Repository, folder: &Path) -> Result<(), CallError> {
    if !folder.exists() {
        return Ok(());
    }
    // Deleting a large tree takes seconds, for which no one need wait.
    let trash = system::data_folder().join("trash");
    process::create_private_folder(&trash).map_err(FileError::cannot("make", &trash))?;
    let (_lock, trash) = (repository.lock().await?, trash.join(system::new_id("w", 12)));
    fs::rename(folder, &trash).map_err(FileError::cannot("remove", folder))?;
    let mut deleting = process::command("rm", &[]);
    deleting.arg("-rf").arg(&trash).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // What is left behind costs only room.
    let _ = process::detach(&mut deleting);
    let _ = repository.git.run(&["worktree", "remove", "--force", "--force", &folder.to_string_lossy()]).await;
    Ok(())
}

impl Worktree<'_> {
    pub fn folder(&self) -> PathBuf {
        self.records.0.join(&self.contents.worktree)
    }

    fn git(&self, within: &str) -> Git {
        Git::at(self.folder().join(within))
    }

    pub fn is_ready(&self) -> bool {
        self.contents.mark.snapshot.is_some() && self.folder().is_dir()
    }

    /// Makes it anew, in the place of one that was never ready. `base` is the commit at which the run began.
    pub async fn make(&mut self, commit: &str, base: &str) -> Result<(), CallError> {
        let (repository, folder) = (self.repository, self.folder());
        remove(repository, &folder).await?;
        let lock = repository.lock().await?;
        let place = folder.to_string_lossy();
        repository.git.run(&["worktree", "add", "--quiet", "--force", "--force", "--detach", &place, commit]).await?;
        drop(lock);
        self.contents.link = fs::read_to_string(folder.join(".git")).ok();
        self.bring_work_outside_sparse_checkout(base).await?;
        if !repository.place_in(&folder).is_dir() {
            return Err(format!("`{}` is not in the commit; commit the project first", repository.prefix).into());
        }
        self.contents.empty_submodules = submodules::fill(&folder, &repository.top).await?;
        self.note_filled_submodules();
        Ok(())
    }

    async fn bring_work_outside_sparse_checkout(&self, base: &str) -> Result<(), CallError> {
        let mut changes = self.git("").differences(base, "HEAD").await?;
        changes.retain(|change| {
            change.new.exists() && self.folder().join(change.path.to_path_lossy()).symlink_metadata().is_err()
        });
        if !changes.is_empty() {
            let restore = ["--literal-pathspecs", "checkout", "--quiet", "--ignore-skip-worktree-bits", "HEAD"];
            let words = [&restore[..], &["--pathspec-from-file=-", "--pathspec-file-nul"]].concat();
            self.git("").feed(&words, &listed(changes.iter().map(|change| &change.path))).await?;
        }
        Ok(())
    }

    pub fn copy_in(&mut self) -> Result<(), FileError> {
        for name in self.repository.copied.iter().filter(|name| self.repository.top.join(name).is_file()) {
            let (source, copy) = (self.repository.top.join(name), self.folder().join(name));
            // A link in its place would lead the copy out of the worktree.
            let _ = files::remove(&copy);
            let copied = copy.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(&source, &copy));
            copied.map_err(FileError::cannot("copy", &source))?;
            self.contents.copied.insert(name.clone());
        }
        Ok(())
    }

    /// The setup or an agent may have filled one.
    pub fn note_filled_submodules(&mut self) {
        let folder = self.folder();
        let filled = self.contents.empty_submodules.extract_if(.., |path| submodules::is_filled(&folder.join(path)));
        self.contents.submodules.extend(filled.map(|path| (path, Mark::default())));
    }

    /// The submodules that are filled, each before the one around it, and then the worktree itself.
    fn repositories(&mut self) -> Vec<String> {
        self.note_filled_submodules();
        let folder = self.folder();
        // Git would take a folder that has lost its `.git` for a part of the repository around it.
        let own = self.contents.submodules.keys().rev().filter(|path| submodules::is_filled(&folder.join(path)));
        own.cloned().chain([String::new()]).collect()
    }

    fn mark_of(&mut self, within: &str) -> &mut Mark {
        self.contents.submodules.get_mut(within).unwrap_or(&mut self.contents.mark)
    }

    fn is_copied(&self, within: &str, path: &BStr) -> bool {
        self.contents.copied.contains(&path_in(within, path))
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

    fn set_aside(&mut self, name: &str) -> Result<(), FileError> {
        let (name, aside) = (name.trim_end_matches('/'), self.records.aside_folder());
        let mut places = (1..).map(|nth| aside.join(format!("{}.{nth}", self.contents.worktree)).join(name));
        let (source, place) =
            (self.folder().join(name), places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default());
        let moved = place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(&source, &place));
        moved.map_err(FileError::cannot("move", &source))?;
        self.kept.files.insert(name.to_owned(), place.display().to_string());
        Ok(())
    }

    /// A generator may have put a repository of its own in the place of ours. An agent that was killed may have left a lock.
    pub async fn mend(&mut self) -> Result<(), CallError> {
        let path = self.folder().join(".git");
        if let Some(link) = self.contents.link.clone().filter(|_| !path.is_file()) {
            if path.exists() {
                self.set_aside(".git")?;
            }
            fs::write(&path, link).map_err(FileError::cannot("write", &path))?;
        }
        let _ = fs::remove_file(self.git("").own_file("index.lock").await?);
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

    /// Puts a commit of the work on a branch, unless `tip` holds it. Gives that branch.
    pub async fn keep(&mut self, commit: &str, tip: &str) -> Result<Option<String>, CallError> {
        if self.repository.git.contains(tip, commit).await? {
            return Ok(None);
        }
        let branch =
            self.repository.put_on_branch(self.contents.branch.as_ref().unwrap_or(&self.branch), commit).await?;
        self.kept.branches.insert(branch.clone());
        self.contents.branch = Some(branch.clone());
        Ok(Some(branch))
    }

    /// Removes a worktree whose work has just been committed and is on a branch. What git does not take is set aside.
    pub async fn remove(&mut self) -> Result<(), CallError> {
        let (folder, Contents { copied, ignored, .. }) = (self.folder(), self.contents.clone());
        let is_changed =
            |name: &&String| fs::read(folder.join(name)).ok() != fs::read(self.repository.top.join(name)).ok();
        let names: Vec<&String> = copied.iter().filter(is_changed).chain(ignored.difference(&copied)).collect();
        for name in names.into_iter().filter(|name| folder.join(name).symlink_metadata().is_ok()) {
            self.set_aside(name)?;
        }
        remove(self.repository, &folder).await?;
        *self.contents = Contents { worktree: self.contents.worktree.clone(), ..Contents::default() };
        Ok(())
    }

    /// Keeps all the work that it holds, and removes it. Gives the work's commit, if it was ready for any.
    pub async fn retire(&mut self, message: &str, tip: &str) -> Result<Option<String>, CallError> {
        let commit = if self.is_ready() { Some(self.commit(message).await?) } else { None };
        if let Some(commit) = &commit {
            self.keep(commit, tip).await?;
        }
        self.remove().await.map(|()| commit)
    }
}
