//! Which files and folders a listing, a search or a replacement covers.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use planwright_core::output::Skipped;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::error::FileToolError;
use super::project::Project;
use crate::call::{CallContext, CallError};
use crate::files::cause;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Selection {
    pub path: String,
    pub glob: Option<String>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub depth: Option<usize>,
    pub ignored: bool,
}

pub(super) struct Found {
    /// From the project's root.
    pub name: String,
    /// For a link, where it leads.
    pub path: PathBuf,
    pub is_folder: bool,
    pub is_link: bool,
}

/// An answer that passes over a file in silence looks complete, and is not.
pub(super) fn unreadable(name: &str, error: &std::io::Error) -> String {
    format!("cannot read `{name}`: {}; leave it out with `exclude`", cause(error))
}

fn patterns(given: &[String]) -> Result<Gitignore, FileToolError> {
    let mut builder = GitignoreBuilder::new(".");
    for pattern in given {
        let line = match pattern.as_str() {
            "." | "./" => "*".to_owned(),
            _ if pattern.starts_with("./") => pattern[1..].to_owned(),
            _ if pattern.starts_with('#') => format!("\\{pattern}"),
            _ => pattern.clone(),
        };
        // A name such as `[id].tsx` is also a pattern for other names.
        for line in [line.replace('[', "\\["), line] {
            builder.add_line(None, &line)?;
        }
    }
    Ok(builder.build()?)
}

fn covers(patterns: &Gitignore, name: &str, is_folder: bool) -> bool {
    !name.is_empty() && !patterns.is_empty() && patterns.matched_path_or_any_parents(name, is_folder).is_ignore()
}

/// What one walk has met.
#[derive(Default)]
struct Walked {
    found: Vec<Found>,
    /// Every folder that it entered, whether it fits or not.
    folders: HashSet<String>,
    unreadable: Vec<(String, io::Error)>,
    /// The ignored folders that [`Ignored::Within`] kept it out of.
    passed: Vec<String>,
}

/// Which of the things that git ignores a walk takes in.
enum Ignored {
    None,
    All,
    /// The files of these folders, and all that is in a folder with one of these names.
    Within {
        folders: HashSet<String>,
        names: Vec<String>,
    },
}

impl Selection {
    /// In the order of their names. A link counts only where it leads to a file that the tools may use.
    pub fn walk(&self, project: &Project, stop: &CancellationToken) -> Result<Vec<Found>, CallError> {
        let walked = self.walk_with(project, if self.ignored { Ignored::All } else { Ignored::None }, stop)?;
        walked.unreadable.first().map_or(Ok(walked.found), |(name, error)| Err(unreadable(name, error).into()))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &String> {
        self.glob.iter().chain(&self.include)
    }

    /// As [`Self::walk`], with the ignored files that a pattern names, and apart from them what cannot be read.
    ///
    /// `*.js` does not ask for `node_modules`. So an ignored folder is entered only if a pattern has its name, or if
    /// nothing else fits.
    pub fn files_to_search(
        &self,
        project: &Project,
        stop: &CancellationToken,
    ) -> Result<(Vec<Found>, Vec<Skipped>), CallError> {
        let mut walked = self.walk_with(project, if self.ignored { Ignored::All } else { Ignored::None }, stop)?;
        let naming: Vec<&String> = self.patterns().filter(|pattern| pattern.contains(char::is_alphanumeric)).collect();
        if !self.ignored && !naming.is_empty() {
            let is_entered =
                |name: &&str| walked.folders.iter().any(|folder| folder.split('/').any(|own| own == *name));
            let parts = naming.iter().flat_map(|pattern| pattern.split('/'));
            let names: Vec<String> = parts.filter(|part| !is_entered(part)).map(str::to_owned).collect();
            let usual: HashSet<String> =
                walked.found.drain(..).filter(|found| !found.is_folder).map(|found| found.name).collect();
            let ignored = match usual.is_empty() {
                true => Ignored::All,
                false => Ignored::Within { folders: walked.folders, names: names.clone() },
            };
            // `include: [src]` says where to look, and names none of the files there.
            let named = patterns(&Vec::from_iter(self.include.iter().filter(|one| naming.contains(one)).cloned()))?;
            let is_named = |name: &str| {
                self.glob.as_ref().is_some_and(|glob| naming.contains(&glob))
                    || named.matched(name, false).is_ignore()
                    || name.split('/').any(|part| names.iter().any(|own| own == part))
            };
            walked = self.walk_with(project, ignored, stop)?;
            walked.found.retain(|found| usual.contains(&found.name) || is_named(&found.name));
            walked.passed.retain(|_| self.glob.is_some() || naming.iter().any(|pattern| pattern.contains('*')));
        }
        walked.found.retain(|found| !found.is_folder);
        let skipped =
            |(path, error)| Skipped { path, reason: format!("it cannot be read: {}", cause(&error)), kept: None };
        let passed =
            |path| Skipped { path, reason: "git ignores the folder; name it to search it".to_owned(), kept: None };
        let skipped = walked.unreadable.into_iter().map(skipped).chain(walked.passed.into_iter().map(passed));
        Ok((walked.found, skipped.collect()))
    }

    fn walk_with(&self, project: &Project, ignored: Ignored, stop: &CancellationToken) -> Result<Walked, CallError> {
        let (root, start) = (project.admit("")?, project.admit(&self.path)?);
        start.metadata().map_err(FileToolError::io("read", &self.path))?;
        let (include, exclude) = (patterns(&self.include)?, patterns(&self.exclude)?);
        let glob = self.glob.as_deref().map(|glob| glob.trim_start_matches("./"));
        let glob = glob.map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
        let glob = glob.transpose().map_err(|error| error.to_string())?.map(|glob| glob.compile_matcher());
        if start.is_file() && covers(&exclude, &project.relative(&start), false) {
            return Ok(Walked::default());
        }

        let mut walk = ignore::WalkBuilder::new(&start);
        let obeys_git = matches!(ignored, Ignored::None);
        walk.standard_filters(obeys_git).hidden(false).require_git(false).git_global(false);
        walk.parents(start != root && obeys_git).max_depth(self.depth).sort_by_file_name(Ord::cmp);
        let (pass, passed) = std::sync::mpsc::channel();
        walk.filter_entry(move |entry| {
            let name = entry.path().strip_prefix(&root).unwrap_or(Path::new("")).to_string_lossy();
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_open = match &ignored {
                Ignored::Within { folders, names } if is_folder => {
                    folders.contains(&*name) || name.split('/').any(|part| names.iter().any(|own| own == part))
                }
                _ => true,
            };
            let is_wanted = entry.file_name() != ".git"
                && entry.file_name() != ".planwright"
                && !covers(&exclude, &name, is_folder);
            if is_wanted && !is_open {
                let _ = pass.send(format!("{name}/"));
            }
            is_wanted && is_open
        });

        let mut walked = Walked::default();
        for entry in walk.build() {
            if stop.is_cancelled() {
                return Err(CallContext::stopped());
            }
            let entry = match entry {
                Ok(entry) => entry,
                Err(ignore::Error::WithPath { path, err })
                    if path.starts_with(&start) && !project.is_in_state_folder(&path) =>
                {
                    match err.io_error().map(std::io::Error::kind) {
                        None | Some(ErrorKind::NotFound) => {}
                        Some(kind) if path == start => {
                            return Err(FileToolError::io("read", &self.path)(kind.into()).into());
                        }
                        Some(kind) => walked.unreadable.push((project.relative(&path), kind.into())),
                    }
                    continue;
                }
                // What is left are faults in ignore files, which git passes over too.
                Err(_) => continue,
            };
            let Some(kind) = entry.file_type().filter(|_| !project.is_in_state_folder(entry.path())) else { continue };
            let (name, is_folder, is_link) = (project.relative(entry.path()), kind.is_dir(), kind.is_symlink());
            let spellings =
                [entry.file_name().as_ref(), name.as_ref(), entry.path().strip_prefix(&start).unwrap_or(entry.path())];
            let is_named = |path: &&Path| self.glob.as_deref() == path.to_str();
            let fits =
                glob.as_ref().is_none_or(|glob| spellings.iter().any(|path| glob.is_match(path) || is_named(path)))
                    && (self.include.is_empty() || covers(&include, &name, is_folder));
            if is_folder {
                walked.folders.insert(name.clone());
            }
            if !fits {
                continue;
            }
            let path = if is_link {
                project.admit(&name).ok().filter(|target| target.is_file())
            } else {
                (kind.is_file() || (is_folder && entry.depth() > 0)).then(|| entry.into_path())
            };
            walked.found.extend(path.map(|path| Found { name, path, is_folder, is_link }));
        }
        Ok(Walked { passed: passed.try_iter().collect(), ..walked })
    }
}
