//! What the planner may know of the project that a request is about. The caller does the looking.

pub(crate) mod names;
pub(crate) mod settings;
pub(crate) mod table;
pub(crate) mod tasks;

use std::sync::Arc;

use serde_json::Value;

/// Folders of other people's files, which no request for ignored files means.
pub const INSTALLED: [&str; 6] = ["node_modules", "target", "vendor", "venv", ".venv", ".tox"];

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// From the project's folder, with `/` between its parts.
    pub path: String,
    pub is_folder: bool,
    /// A `.gitignore` hides it.
    pub is_ignored: bool,
}

/// The first rows of a table in one of the project's databases.
#[derive(Clone, Debug)]
pub struct Sample {
    pub name: String,
    pub columns: Vec<String>,
    /// An object for each row.
    pub rows: Vec<Value>,
}

/// Each answer may be partial: what the planner does not find, it does not assume to be absent.
pub trait Project: Sync {
    fn entries(&self) -> &[Entry] {
        &[]
    }

    /// One path, whether or not [`Self::entries`] has it.
    fn entry(&self, path: &str) -> Option<Entry> {
        self.entries().iter().find(|entry| entry.path == path).cloned()
    }

    /// The start of a text file.
    fn text(&self, _path: &str) -> Option<Arc<str>> {
        None
    }

    /// What a JSON, TOML, YAML or CSV file holds. A CSV file is a list of objects.
    fn data(&self, _path: &str) -> Option<Arc<Value>> {
        None
    }

    fn branches(&self) -> &[String] {
        &[]
    }

    fn tables(&self) -> &[Sample] {
        &[]
    }
}

/// For planning with no project.
pub struct Nowhere;

impl Project for Nowhere {}

#[cfg(test)]
pub(crate) mod fake {
    use super::*;

    /// A project made of paths and their texts.
    pub struct Files {
        entries: Vec<Entry>,
        texts: Vec<(&'static str, &'static str)>,
        branches: Vec<String>,
    }

    impl Files {
        pub fn new(texts: &[(&'static str, &'static str)]) -> Self {
            let mut entries = Vec::new();
            for (path, _) in texts {
                let folders = path.match_indices('/').map(|(at, _)| (&path[..at], true));
                for (path, is_folder) in folders.chain([(*path, false)]) {
                    let entry = Entry { path: path.to_owned(), is_folder, is_ignored: false };
                    entries.extend((!entries.contains(&entry)).then_some(entry));
                }
            }
            Self { entries, texts: texts.to_vec(), branches: vec!["main".into(), "feature/search".into()] }
        }
    }

    impl Project for Files {
        fn entries(&self) -> &[Entry] {
            &self.entries
        }

        fn text(&self, path: &str) -> Option<Arc<str>> {
            self.texts.iter().find(|(own, _)| *own == path).map(|(_, text)| (*text).into())
        }

        fn data(&self, path: &str) -> Option<Arc<Value>> {
            serde_json::from_str(&self.text(path)?).ok().map(Arc::new)
        }

        fn branches(&self) -> &[String] {
            &self.branches
        }
    }
}
