//! Tables of the settings that belong to an extension.
#![cfg(test)]

use std::sync::Arc;

use planwright_app::settings::{Section, SettingsTable};
use planwright_app::{Error, Extension, Options, Silent, Workspace};

#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Garden {
    beds: u32,
}

impl SettingsTable for Garden {
    const NAME: &str = "garden";
}

impl Extension for Garden {
    fn section(&self) -> Option<Section> {
        Some(Section::of::<Self>())
    }
}

/// A file that is passed is trusted, and one that is found is not.
fn beds(text: &str, is_passed: bool) -> Result<u32, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("planwright.toml"), text).unwrap();
    let mut options = Options::new(folder.path());
    options.config = is_passed.then(|| "planwright.toml".into());
    Ok(Workspace::open(options, Arc::new(Silent), &[&Garden { beds: 0 }])?.config.table::<Garden>().beds)
}

#[test]
fn a_table_is_read_by_its_owner_once_it_is_trusted() {
    assert_eq!(beds("jobs = 2\n[garden]\nbeds = 3", true).unwrap(), 3);
    assert_eq!(beds("garden.beds = 3", false).unwrap(), 0);
    assert_eq!(beds("", true).unwrap(), 0);
}

#[test]
fn a_fault_is_placed_and_names_the_tables_that_there_are() {
    let fault = |text| beds(text, true).unwrap_err().to_string();
    assert_eq!(fault("\n[garden]\nbed = 3"), "planwright.toml:3:1: unknown field `bed`, expected `beds`");
    assert!(fault("[gardn]").ends_with("`policy`, `garden`"));
    assert!(!fault("[serve]\nhost = 1").contains("garden"));
}
