//! What ARCHITECTURE.md says of the crates.

use std::path::{Path, PathBuf};

use crate::support::repository;

#[test]
fn each_crate_depends_only_on_those_below_it() {
    let allowed = [
        ("core", ""),
        ("net", "core"),
        ("models", "core net"),
        ("planner", "core net models"),
        ("tools", "core net models"),
        ("engine", "core net models tools"),
        ("dialects", "core"),
        ("temporal", "core net models tools engine"),
        ("planwright", "core net models planner tools engine dialects temporal"),
    ];
    assert_eq!(std::fs::read_dir(repository().join("crates")).unwrap().count(), allowed.len());
    for (name, below) in allowed {
        let manifest: toml::Table = std::fs::read_to_string(repository().join("crates").join(name).join("Cargo.toml"))
            .unwrap()
            .parse()
            .unwrap();
        for dependency in manifest["dependencies"].as_table().unwrap().keys() {
            let is_ours =
                dependency.strip_prefix("planwright-").is_none_or(|used| below.split(' ').any(|name| name == used));
            let does_io = ["tokio", "reqwest", "rusqlite"].contains(&dependency.as_str());
            assert!(is_ours && !(does_io && ["core", "dialects"].contains(&name)), "{name} uses {dependency}");
        }
    }
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("tests"));
    paths
        .flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] })
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .collect()
}

#[test]
fn only_one_module_knows_the_platform() {
    let knows = |path: &PathBuf| {
        ["os::unix", "signal::unix", "rustix::"]
            .iter()
            .any(|name| std::fs::read_to_string(path).unwrap().contains(name))
    };
    let knowing: Vec<PathBuf> = sources(&repository().join("crates")).into_iter().filter(knows).collect();
    let module = repository().join("crates/tools/src/process");
    assert!(!knowing.is_empty() && knowing.iter().all(|path| path.starts_with(&module)), "{knowing:?}");
}
