//! Works out what taking a run back would do, and does it. Each path goes to its first state in one move, and what is
//! to do is always read off the files, so after a kill the same command goes on.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::history::{self, Finding, Sources, Version, length};
use super::journal::{self, Change, Line};
use super::state::{State, digest_of_part};
use super::{COPIES, UNDONE, folder_of, private_folder_of};
use crate::files;
use crate::process::{crash_point, inode};
use crate::sources::builtin::{EditLock, Project};

const CHANGED: &str = "it has changed since";

/// What becomes of one path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reversal {
    pub path: String,
    /// `restore`, `remove` or `keep`.
    pub action: &'static str,
    /// The size of a file as it will be, or as it is if it is removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    /// Why it is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

pub struct Restoring {
    root: PathBuf,
    folder: PathBuf,
    private: PathBuf,
    /// Each path that goes back, with what it is now and what it was.
    back: BTreeMap<PathBuf, (State, Version)>,
    kept: BTreeMap<PathBuf, String>,
    /// The steps that the journal knows.
    pub steps: HashSet<String>,
}

impl Restoring {
    pub fn of(project: &Project, state: &Path, run: &str) -> io::Result<Self> {
        let (back, kept, steps) = Default::default();
        let mut restoring = Self {
            root: project.root().to_owned(),
            folder: folder_of(state, run),
            private: private_folder_of(run),
            back,
            kept,
            steps,
        };
        let (mut histories, mut sources) = (BTreeMap::<PathBuf, Vec<Change>>::new(), Sources::new());
        for line in journal::read(&restoring.folder)? {
            let Line::Begun { step, changes, .. } = line else { continue };
            restoring.steps.insert(step);
            for change in changes {
                let (Change::Replaced { path, .. } | Change::Appended { path, .. }) = &change;
                if let Change::Replaced { before: State::File { digest: Some(digest), .. }, copy, .. } = &change {
                    let copies = copy.iter().map(PathBuf::from).chain([Path::new(COPIES).join(digest)]);
                    sources.entry(digest.clone()).or_default().extend(copies.map(|copy| restoring.folder.join(copy)));
                }
                histories.entry(project.root().join(path)).or_default().push(change);
            }
        }
        // The copies go once all is back, and what has happened to the files after that is no longer ours.
        if !restoring.folder.join(COPIES).exists() {
            return Ok(restoring);
        }
        for (path, changes) in &histories {
            // A folder on the way may have become a link, which leads to other files.
            let is_diverted =
                path.ancestors().skip(1).take_while(|above| *above != project.root()).any(Path::is_symlink);
            match history::follow(path, changes, &restoring.folder, &mut sources) {
                Ok(Finding::AsItWas) => {}
                Ok(Finding::Was(first)) if !is_diverted => {
                    restoring.back.insert(path.clone(), (State::without_digest(path)?, first));
                }
                Ok(_) => restoring.keep(path, CHANGED),
                Err(error) => restoring.keep(path, &files::cause(&error)),
            }
        }
        restoring.find_contents(&sources);
        restoring.keep_moved(&histories);
        restoring.keep_folders_in_use();
        Ok(restoring)
    }

    fn keep(&mut self, path: &Path, reason: &str) {
        self.back.remove(path);
        self.kept.insert(path.to_owned(), reason.to_owned());
    }

    fn find_contents(&mut self, sources: &Sources) {
        let mut lost = Vec::new();
        for (path, (_, first)) in &mut self.back {
            if let State::File { bytes, digest: Some(digest), .. } = &first.state {
                let holds = |file: &&PathBuf| digest_of_part(file, 0, *bytes).is_ok_and(|found| found == *digest);
                first.source =
                    first.source.iter().chain(sources.get(digest).into_iter().flatten()).find(holds).cloned();
            }
            if first.state == State::Special || length(&first.state).is_some() && first.source.is_none() {
                lost.push(path.clone());
            }
        }
        lost.iter().for_each(|path| self.keep(path, "what it held is no longer to be had"));
    }

    /// A file that was moved stays where it is, if it cannot go back.
    fn keep_moved(&mut self, histories: &BTreeMap<PathBuf, Vec<Change>>) {
        let (mut open, mut seen): (Vec<PathBuf>, _) = (self.kept.keys().cloned().collect(), HashSet::new());
        while let Some(path) = open.pop() {
            for change in histories.get(&path).into_iter().flatten() {
                let Change::Replaced { moved_to: Some(to), .. } = change else { continue };
                let to = self.root.join(to);
                if self.back.contains_key(&to) {
                    self.keep(&to, "what was moved here cannot go back");
                }
                open.extend(seen.insert(to.clone()).then_some(to));
            }
        }
    }

    fn keep_folders_in_use(&mut self) {
        let is_going = |(_, (now, first)): &(&PathBuf, &(State, Version))| is_folder(now) && !is_folder(&first.state);
        for folder in self.back.iter().rev().filter(is_going).map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let goes = |path: &PathBuf| self.back.get(path).is_some_and(|(_, first)| first.state == State::Absent);
            if !fs::read_dir(&folder).is_ok_and(|all| all.flatten().all(|entry| goes(&entry.path()))) {
                self.keep(&folder, "it is not empty");
            }
        }
    }

    pub fn reversals(&self, project: &Project) -> Vec<Reversal> {
        let name = |path: &Path, state: &State| project.relative(path) + if is_folder(state) { "/" } else { "" };
        let back = self.back.iter().map(|(path, (now, first))| {
            let (action, state) =
                if first.state == State::Absent { ("remove", now) } else { ("restore", &first.state) };
            Reversal { path: name(path, state), action, bytes: length(state), reason: None }
        });
        let kept = self.kept.iter().map(|(path, reason)| Reversal {
            path: project.relative(path),
            action: "keep",
            bytes: None,
            reason: Some(reason.clone()),
        });
        back.chain(kept).collect()
    }

    /// Afterwards the reversals also name what could not be done.
    pub fn perform(&mut self, lock: &EditLock) -> io::Result<()> {
        // After a kill, nothing may be left to do but to free the copies.
        let has_begun = self.folder.join(UNDONE).exists() && self.folder.join(COPIES).exists();
        if self.back.is_empty() && !has_begun {
            return Ok(());
        }
        File::create(self.folder.join(UNDONE))?.sync_all()?;
        let moves = self.secure_contents()?;
        let is_moved: HashSet<&PathBuf> = moves.values().collect();
        let mut faults = BTreeMap::new();
        let mut attempt = |path: &PathBuf, work: &dyn Fn() -> io::Result<()>| {
            if !faults.contains_key(path)
                && let Err(error) = work()
            {
                faults.insert(path.clone(), files::cause(&error));
            }
            crash_point();
        };
        for (path, (now, first)) in &self.back {
            let is_in_the_way = *now != State::Absent && !is_folder(now) && length(&first.state).is_none();
            if is_in_the_way && !is_moved.contains(path) {
                attempt(path, &|| fs::remove_file(path));
            }
            if let State::Folder { mode } = first.state {
                // It must take files for now, and is no more open to others than it was.
                attempt(path, &|| {
                    fs::create_dir_all(path)
                        .and_then(|()| fs::set_permissions(path, inode::permissions(mode.unwrap_or(0) | 0o700)))
                });
            }
        }
        for (path, source) in &moves {
            attempt(path, &|| {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                // The two places may be on different disks.
                fs::rename(source, path).or_else(|_| {
                    put_back(lock, &self.root, path, &self.back[path].1).and_then(|()| fs::remove_file(source))
                })
            });
        }
        for (path, (now, first)) in self.back.iter().rev().filter(|(path, _)| !moves.contains_key(*path)) {
            if is_folder(now) && !is_folder(&first.state) {
                attempt(path, &|| fs::remove_dir(path));
            }
            attempt(path, &|| put_back(lock, &self.root, path, first));
        }
        faults.iter().for_each(|(path, cause)| self.keep(path, &format!("it cannot be put back: {cause}")));
        if self.kept.is_empty() {
            // In one move, since a part of the copies would pass for all.
            let freed = self.folder.join("freed");
            fs::rename(self.folder.join(COPIES), &freed)?;
            let _ = [freed, self.private.clone()].map(|copies| files::remove(&copies));
        }
        Ok(())
    }

    /// Makes sure that no content is only in a file which is about to go, or at the start of a longer one. Gives the files that are simply renamed back.
    fn secure_contents(&mut self) -> io::Result<BTreeMap<PathBuf, PathBuf>> {
        let going: BTreeSet<PathBuf> = self
            .back
            .iter()
            .filter(|(_, (_, first))| first.state == State::Absent)
            .map(|(path, _)| path.clone())
            .collect();
        let (mut moves, mut uses) = (BTreeMap::new(), BTreeMap::<PathBuf, usize>::new());
        self.back
            .values()
            .filter_map(|(_, first)| first.source.clone())
            .for_each(|source| *uses.entry(source).or_default() += 1);
        for (path, (now, first)) in &mut self.back {
            let (Some(source), State::File { bytes, digest: Some(digest), mode }) =
                (first.source.clone(), &first.state)
            else {
                continue;
            };
            let is_copy = source.starts_with(&self.folder) || source.starts_with(&self.private);
            let is_whole = State::without_digest(&source)? == State::File { bytes: *bytes, digest: None, mode: *mode };
            if *now == State::Absent
                && is_whole
                && (is_copy || going.contains(&source))
                && !path.starts_with(&source)
                && uses[&source] == 1
            {
                moves.insert(path.clone(), source);
            } else if source != *path && !(is_copy && length(&State::without_digest(&source)?) == Some(*bytes)) {
                let copy = self.folder.join(COPIES).join(digest);
                let mut secured = File::create(&copy)?;
                io::copy(&mut File::open(&source)?.take(*bytes), &mut secured).and_then(|_| secured.sync_all())?;
                first.source = Some(copy);
            }
        }
        Ok(moves)
    }
}

fn is_folder(state: &State) -> bool {
    matches!(state, State::Folder { .. })
}

fn put_back(lock: &EditLock, root: &Path, path: &Path, first: &Version) -> io::Result<()> {
    match (&first.state, &first.source) {
        // Another program may have the file open, to add to it.
        (State::File { bytes, .. }, Some(source)) if source == path => {
            File::options().write(true).open(path)?.set_len(*bytes)?
        }
        (State::File { bytes, mode, .. }, Some(source)) => {
            lock.stage(root, path, File::open(source)?.take(*bytes), *mode)?.put_in_place()?
        }
        (State::Link { target }, _) => inode::make_link(Path::new(target), path)?,
        _ => {}
    }
    match first.state {
        // Only a file's owner may set its mode, even to what it is.
        State::File { mode: Some(mode), .. } | State::Folder { mode: Some(mode) }
            if inode::mode(&path.metadata()?) != mode =>
        {
            fs::set_permissions(path, inode::permissions(mode))
        }
        _ => Ok(()),
    }
}
