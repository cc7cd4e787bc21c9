//! The project as the planner sees it. Each thing is looked at when it is first asked for, and once for a request.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use planwright_planner::project::{self, Entry, Sample};
use planwright_tools::sources::builtin::Project;
use serde_json::Value;

const MOST_DATABASES: usize = 4;

pub(super) struct Glance {
    files: Project,
    entries: OnceLock<Vec<Entry>>,
    texts: Mutex<HashMap<String, Option<Arc<str>>>>,
    data: Mutex<HashMap<String, Option<Arc<Value>>>>,
    branches: OnceLock<Vec<String>>,
    tables: OnceLock<Vec<Sample>>,
}

impl Glance {
    pub fn new(files: Project) -> Self {
        let (entries, texts, data, branches, tables) = Default::default();
        Self { files, entries, texts, data, branches, tables }
    }
}

impl project::Project for Glance {
    fn entries(&self) -> &[Entry] {
        let entry = |(path, is_folder, is_ignored)| Entry { path, is_folder, is_ignored };
        self.entries.get_or_init(|| self.files.entries(&project::INSTALLED).into_iter().map(entry).collect())
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        let is_folder = self.files.is_folder(path)?;
        let is_ignored =
            self.entries().iter().any(|entry| entry.is_ignored && std::path::Path::new(path).starts_with(&entry.path));
        Some(Entry { path: path.to_owned(), is_folder, is_ignored })
    }

    fn text(&self, path: &str) -> Option<Arc<str>> {
        self.texts.lock().entry(path.to_owned()).or_insert_with(|| self.files.opening(path).map(Arc::from)).clone()
    }

    fn data(&self, path: &str) -> Option<Arc<Value>> {
        self.data.lock().entry(path.to_owned()).or_insert_with(|| self.files.data(path).map(Arc::new)).clone()
    }

    fn branches(&self) -> &[String] {
        self.branches.get_or_init(|| self.files.branches())
    }

    fn tables(&self) -> &[Sample] {
        self.tables.get_or_init(|| {
            let is_database =
                |entry: &&Entry| [".db", ".sqlite", ".sqlite3"].iter().any(|ending| entry.path.ends_with(ending));
            let tables = self
                .entries()
                .iter()
                .filter(is_database)
                .take(MOST_DATABASES)
                .flat_map(|entry| self.files.tables(&entry.path));
            tables.map(|(name, columns, rows)| Sample { name, columns, rows }).collect()
        })
    }
}
