//! Follows one path back through a run's changes, from what is there now to what was there first.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::journal::Change;
use super::state::{State, digest_of_part};

/// For the digest of a content, the files that begin with it.
pub(super) type Sources = HashMap<String, Vec<PathBuf>>;

/// A state of the path, and for a file one that begins with its content, if there is one.
#[derive(Clone)]
pub(super) struct Version {
    pub state: State,
    pub source: Option<PathBuf>,
}

impl Version {
    fn is(&mut self, state: &State, sources: &mut Sources) -> io::Result<bool> {
        if let (Some(source), State::File { digest: None, .. }) = (&self.source, &self.state) {
            self.state.read(source)?;
            sources.entry(self.state.digest().cloned().unwrap_or_default()).or_default().push(source.clone());
        }
        Ok(self.state.is_like(state))
    }

    /// A change that did not lead here was never made, or has been taken back, or has been written over.
    fn step_back(&mut self, change: &Change, folder: &Path, sources: &mut Sources) -> io::Result<()> {
        match change {
            Change::Replaced { before, after, copy, .. } => {
                if self.is(after, sources)? {
                    *self = Self { state: before.clone(), source: copy.as_ref().map(|copy| folder.join(copy)) };
                }
            }
            Change::Appended { offset, bytes: added, digest: tail, .. } => {
                if let (State::File { bytes, digest, .. }, Some(source)) = (&mut self.state, &self.source)
                    && *bytes == offset + added
                    && digest_of_part(source, *offset, *added).is_ok_and(|found| found == *tail)
                {
                    (*bytes, *digest) = (*offset, None);
                }
            }
        }
        Ok(())
    }
}

pub(super) enum Finding {
    /// It is as it was before the run.
    AsItWas,
    /// It is as the run left it, and was this at first.
    Was(Version),
    ChangedSince,
}

/// Whether the run moved the file away after something else had changed it, which the path itself no longer shows.
fn was_moved_after_outside_change(changes: &[Change]) -> bool {
    // A change is on record before it is made, so the path may be as before it or as after.
    let (mut possible, mut is_broken) = (Vec::<State>::new(), false);
    for change in changes {
        let file_of = |bytes| State::File { bytes, digest: None, mode: None };
        let (before, after) = match change {
            Change::Replaced { before, after, .. } => (before.clone(), after.clone()),
            Change::Appended { offset, bytes, .. } => (file_of(*offset), file_of(offset + bytes)),
        };
        let fits = |state: &State| match state.digest().zip(before.digest()) {
            None if length(state).is_some() => length(state) == length(&before),
            _ => state.is_like(&before),
        };
        is_broken |= !possible.is_empty() && !possible.iter().any(fits);
        if is_broken && matches!(change, Change::Replaced { moved_to: Some(_), .. }) {
            return true;
        }
        possible = vec![before, after];
    }
    false
}

/// `changes` are the path's own, oldest first, and `folder` is the run's.
pub(super) fn follow(path: &Path, changes: &[Change], folder: &Path, sources: &mut Sources) -> io::Result<Finding> {
    if was_moved_after_outside_change(changes) {
        return Ok(Finding::ChangedSince);
    }
    let mut version = Version { state: State::without_digest(path)?, source: Some(path.to_owned()) };
    let is_first = |version: &mut Version, sources: &mut Sources| match changes.first() {
        Some(Change::Replaced { before, .. }) => version.is(before, sources),
        Some(Change::Appended { offset, .. }) => {
            Ok(matches!(version.state, State::File { bytes, .. } if bytes == *offset))
        }
        None => Ok(true),
    };
    // A length alone says that nothing has changed only where nothing but appends has been.
    let is_conclusive = matches!(changes.first(), Some(Change::Replaced { .. }))
        || changes.iter().all(|change| matches!(change, Change::Appended { .. }));
    let (is_as_it_was, now) = (is_conclusive && is_first(&mut version, sources)?, version.state.clone());
    // Even then the way back may pass a content that was moved here from another path.
    changes.iter().rev().try_for_each(|change| version.step_back(change, folder, sources))?;
    if is_as_it_was {
        return Ok(match changes.first() {
            // The folder was removed and has been made again, which leaves its mode to put back.
            Some(Change::Replaced { before: before @ State::Folder { .. }, .. }) if *before != now => {
                Finding::Was(Version { state: before.clone(), source: None })
            }
            _ => Finding::AsItWas,
        });
    }
    Ok(match is_first(&mut version, sources)? {
        false => Finding::ChangedSince,
        true if version.source.as_deref() == Some(path) && length(&version.state) == length(&now) => Finding::AsItWas,
        true => Finding::Was(version),
    })
}

pub(super) fn length(state: &State) -> Option<u64> {
    if let State::File { bytes, .. } = state { Some(*bytes) } else { None }
}
