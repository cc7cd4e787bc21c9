//! A worktree, and how it is made.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use bstr::ByteSlice;
use planwright_tools::call::CallError;
use planwright_tools::files::{self, FileError};
use planwright_tools::{process, system};

use super::git::{Git, listed};
use super::records::{Contents, Kept, Mark, Records};
use super::repository::Repository;
use super::submodules;

pub(super) struct Worktree<'a> {
    pub repository: &'a Repository,
    pub records: &'a Records,
    pub contents: &'a mut Contents,
    pub kept: &'a mut Kept,
    /// The name for a branch that keeps its work.
    pub branch: String,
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

    pub fn git(&self, within: &str) -> Git {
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
    pub fn repositories(&mut self) -> Vec<String> {
        self.note_filled_submodules();
        let folder = self.folder();
        // Git would take a folder that has lost its `.git` for a part of the repository around it.
        let own = self.contents.submodules.keys().rev().filter(|path| submodules::is_filled(&folder.join(path)));
        own.cloned().chain([String::new()]).collect()
    }

    /// Moves what is at `source` out of the worktree, where it had this name, and gives its new place.
    pub fn move_aside(&self, source: &Path, name: &str) -> Result<PathBuf, FileError> {
        let aside = self.records.aside_folder();
        let mut places = (1..).map(|nth| aside.join(format!("{}.{nth}", self.contents.worktree)).join(name));
        let place = places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
        let moved = place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(source, &place));
        moved.map(|()| place).map_err(FileError::cannot("move", source))
    }

    /// Likewise, so that a person is told.
    pub fn set_aside(&mut self, name: &str) -> Result<(), FileError> {
        let name = name.trim_end_matches('/');
        let place = self.move_aside(&self.folder().join(name), name)?;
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
}
