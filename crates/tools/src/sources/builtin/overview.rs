//! A quick look at the project for the planner: names, the starts of files, branches and tables. Nothing is changed,
//! nothing is read that the file tools could not read, and each answer is bounded.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::process::{Command, Stdio};

use planwright_core::document::{parse_json, parse_yaml};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value};

use super::project::Project;
use super::text::Lines;
use crate::sources::jq;

const MOST_ENTRIES: usize = 20_000;
const MOST_IGNORED: usize = 2000;
const MOST_OF_A_FOLDER: usize = 200;
const MOST_TEXT: usize = 1 << 20;
const MOST_DOCUMENT: usize = 16 << 20;
const MOST_TABLES: usize = 50;
const MOST_ROWS: usize = 1000;

/// A path from the project's folder, whether it is a folder, and whether git ignores it.
pub type Entry = (String, bool, bool);

/// A table's name, its columns and its first rows.
pub type Table = (String, Vec<String>, Vec<Value>);

impl Project {
    /// What git does not ignore, and some of the rest, from the shallowest. Folders named in `unopened` are not entered.
    pub fn entries(&self, unopened: &[&str]) -> Vec<Entry> {
        let root = self.unresolved("");
        let mut walk = ignore::WalkBuilder::new(&root);
        walk.hidden(false).require_git(false).git_global(false).parents(false).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".planwright");
        let tracked =
            walk.build().flatten().skip(1).filter(|entry| !self.is_protected(entry.path())).take(MOST_ENTRIES);
        let mut all: Vec<Entry> =
            tracked.map(|entry| (self.relative(entry.path()), entry.path().is_dir(), false)).collect();
        if all.len() == MOST_ENTRIES {
            return all;
        }
        let (known, limit): (HashSet<String>, _) =
            (all.iter().map(|(path, ..)| path.clone()).collect(), all.len() + MOST_IGNORED);
        let mut folders: VecDeque<String> = [String::new()]
            .into_iter()
            .chain(all.iter().filter(|entry| entry.1).map(|entry| entry.0.clone()))
            .collect();
        while let Some(folder) = folders.pop_front().filter(|_| all.len() < limit) {
            let inside = self.admit(&folder).ok().and_then(|path| path.read_dir().ok()).into_iter().flatten().flatten();
            let mut ignored: Vec<_> = inside
                .map(|entry| entry.path())
                .filter(|path| !self.is_protected(path) && !known.contains(&self.relative(path)))
                .take(MOST_OF_A_FOLDER)
                .collect();
            ignored.sort();
            for path in ignored {
                let is_open = path.is_dir() && !path.is_symlink() && !unopened.iter().any(|name| path.ends_with(name));
                folders.extend(is_open.then(|| self.relative(&path)));
                all.push((self.relative(&path), path.is_dir(), true));
            }
        }
        all
    }

    /// Whether there is a folder at the path, or else a file.
    pub fn is_folder(&self, given: &str) -> Option<bool> {
        Some(self.admit(given).ok()?.metadata().ok()?.is_dir())
    }

    fn lines_up_to(&self, given: &str, limit: usize) -> Option<String> {
        let (mut lines, mut text) = (Lines::open(self, &self.admit(given).ok()?).ok()?, String::new());
        while let Some(line) = (text.len() < limit).then(|| lines.next()).flatten() {
            text += &line.ok()?;
        }
        (!lines.is_binary).then_some(text)
    }

    /// The first lines of a text file.
    pub fn opening(&self, given: &str) -> Option<String> {
        self.lines_up_to(given, MOST_TEXT)
    }

    /// What a JSON, TOML or YAML file holds, or the first records of a CSV file.
    pub fn data(&self, given: &str) -> Option<Value> {
        let whole = || self.lines_up_to(given, MOST_DOCUMENT);
        match Path::new(given).extension()?.to_str()?.to_lowercase().as_str() {
            "csv" | "tsv" => Some(jq::first_records(&self.opening(given)?)),
            "json" => parse_json(&whole()?).ok(),
            "yaml" | "yml" => parse_yaml(&whole()?).ok(),
            "toml" => toml::from_str(&whole()?).ok(),
            _ => None,
        }
    }

    pub fn branches(&self) -> Vec<String> {
        let mut git = Command::new("git");
        git.args(["for-each-ref", "--count=2000", "--format=%(refname:lstrip=2)", "refs/heads"])
            .current_dir(self.unresolved(""));
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).stdin(Stdio::null());
        let listed = git.output().map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&listed).lines().map(str::to_owned).collect()
    }

    /// The tables of a SQLite file.
    pub fn tables(&self, given: &str) -> Vec<Table> {
        let file = self.admit(given).ok().filter(|path| path.is_file());
        file.and_then(|path| read_tables(&path).ok()).unwrap_or_default()
    }
}

fn read_tables(path: &Path) -> rusqlite::Result<Vec<Table>> {
    // Even to read, SQLite would otherwise make files beside the database.
    let spelt =
        percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), percent_encoding::NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{spelt}?immutable=1"), flags)?;
    let mut listing = database
        .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite_%'")?;
    let names: Vec<String> = listing.query_map([], |row| row.get(0))?.take(MOST_TABLES).collect::<Result<_, _>>()?;
    let table = |name: String| {
        let mut query =
            database.prepare(&format!("SELECT * FROM \"{}\" LIMIT {MOST_ROWS}", name.replace('"', "\"\"")))?;
        let columns: Vec<String> = query.column_names().map(str::to_owned).collect();
        let record = |row: &rusqlite::Row<'_>| {
            let cell = |at: usize| match row.get_ref(at) {
                Ok(ValueRef::Integer(number)) => number.into(),
                Ok(ValueRef::Real(number)) => number.into(),
                Ok(ValueRef::Text(text)) => String::from_utf8_lossy(text).into(),
                _ => Value::Null,
            };
            Ok(Value::Object(
                columns.iter().enumerate().map(|(at, name)| (name.clone(), cell(at))).collect::<Map<_, _>>(),
            ))
        };
        let rows = query.query_map([], record)?.collect::<Result<_, _>>()?;
        Ok((name, columns, rows))
    };
    names.into_iter().map(table).collect()
}
