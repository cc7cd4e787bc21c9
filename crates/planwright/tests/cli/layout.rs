//! What ARCHITECTURE.md says of the crates.

use std::path::{Path, PathBuf};

use crate::support::repository;

/// Each may use only those before it, and none of those named beside it.
const CRATES: [(&str, &str); 11] = [
    ("core", "tokio reqwest rusqlite"),
    ("net", ""),
    ("models", ""),
    ("planner", "tokio rusqlite"),
    ("tools", "planwright-planner"),
    ("engine", "planwright-planner"),
    ("temporal", "planwright-planner"),
    ("app", "axum clap console rmcp"),
    ("frontend", "planwright-temporal"),
    ("dialects", "planwright-temporal"),
    ("planwright", ""),
];

#[test]
fn each_crate_uses_only_those_before_it() {
    assert_eq!(std::fs::read_dir(repository().join("crates")).unwrap().count(), CRATES.len());
    for (at, (name, barred)) in CRATES.into_iter().enumerate() {
        let manifest = std::fs::read_to_string(repository().join("crates").join(name).join("Cargo.toml")).unwrap();
        for used in manifest.parse::<toml::Table>().unwrap()["dependencies"].as_table().unwrap().keys() {
            let is_before = |own: &str| CRATES[..at].iter().any(|(earlier, _)| *earlier == own);
            let is_allowed = used.strip_prefix("planwright-").is_none_or(is_before);
            assert!(is_allowed && barred.split(' ').all(|barred| barred != used), "{name} uses {used}");
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// The source files whose text passes the test, each as `CRATE/src/PATH`.
fn sources_where(holds: impl Fn(&str) -> bool) -> Vec<String> {
    let crates = repository().join("crates");
    let mut found: Vec<String> = CRATES
        .iter()
        .flat_map(|(name, _)| files_in(&crates.join(name).join("src")))
        .filter(|path| path.extension() == Some("rs".as_ref()) && !path.ends_with("tests.rs"))
        .filter(|path| holds(&std::fs::read_to_string(path).unwrap()))
        .map(|path| path.strip_prefix(&crates).unwrap().display().to_string())
        .collect();
    found.sort();
    found
}

fn only_in(places: &[&str], words: &[&str]) {
    let found = sources_where(|text| words.iter().any(|word| text.contains(word)));
    let strays: Vec<&String> =
        found.iter().filter(|file| places.iter().all(|place| !file.starts_with(place))).collect();
    assert!(!found.is_empty() && strays.is_empty(), "{words:?} belong in {places:?}, but are in {strays:?}");
}

#[test]
fn a_dialect_is_named_only_in_its_folder_and_where_it_is_registered() {
    let folders =
        std::fs::read_dir(repository().join("crates/dialects/src")).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let is_named = |text: &str| {
            let mut paths = text.match_indices(&format!("{name}::")).map(|(at, _)| at).collect::<Vec<_>>();
            paths.retain(|at| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '_'));
            !paths.is_empty() || text.contains(&format!("== \"{name}\"")) || text.contains(&format!("builtin:{name}"))
        };
        let mut naming = sources_where(is_named);
        // The planner's grammar has these as English words.
        naming.retain(|file| !file.starts_with(&format!("dialects/src/{name}/")) && !file.starts_with("planner/"));
        assert_eq!(naming, ["dialects/src/lib.rs"], "{name}");
    }
    only_in(&["dialects/src/visual/"], &["ComfyUI"]);
    only_in(&["dialects/src/coding/"], &["code_task", "code claim", "builtin:code"]);
    only_in(&["dialects/src/roster/"], &["Jarvis", "jarvis"]);
    only_in(&["dialects/src/todo/"], &["MCP-Gateway", "hecklist"]);
    only_in(&["dialects/src/pack/"], &["helmdeck"]);
}

#[test]
fn one_file_chooses_the_driver() {
    only_in(&["app/src/temporal.rs"], &["planwright_temporal", "feature = \"temporal\""]);
    only_in(&["engine/", "app/src/host.rs"], &["Embedded"]);
}

#[test]
fn there_is_one_http_client() {
    only_in(&["net/src/http.rs"], &["Client::builder", " Client::new", "::Client::new", "ClientBuilder"]);
}

#[test]
fn only_the_front_ends_print() {
    only_in(
        &["frontend/src/cli/", "planwright/src/", "tools/src/sources/jq/child.rs"],
        &["println!", "print!", "stdout().lock", "stderr().lock"],
    );
}

#[test]
fn only_one_module_knows_the_platform() {
    only_in(&["tools/src/process/"], &["os::unix", "signal::unix", "rustix::"]);
}
