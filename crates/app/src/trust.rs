//! Which found settings and state folders the user trusts. The record is kept outside every project.

use std::io;
use std::path::{Path, PathBuf};

use planwright_core::digest::digest_of;
use planwright_tools::{files, process, sources, system};
use serde_json::json;

use crate::settings::SettingsFile;

/// A place together with what is in it, so that other content in the same place is not trusted.
pub struct Claim {
    place: PathBuf,
    content: String,
}

/// A random mark in each state folder, which tells it from a stranger's folder that has come to the same path.
const STATE_MARK: &str = "id";

impl Claim {
    /// Also covers the project's own files that the settings name, as far as they start commands or say where keys go.
    pub fn settings(file: &SettingsFile) -> Self {
        let folder = file.path.parent().unwrap_or(&file.path);
        let own = file.settings.locations().into_iter().filter(|location| Path::new(&location.from).is_relative());
        let reached = own.filter_map(|location| sources::what_is_reached(&folder.join(location.from), folder));
        Self {
            place: file.path.clone(),
            content: std::iter::once(file.text.clone()).chain(reached).collect::<Vec<_>>().join("\0"),
        }
    }

    pub fn state(folder: &Path) -> Self {
        Self { place: folder.to_owned(), content: files::read_text(&folder.join(STATE_MARK)).unwrap_or_default() }
    }

    fn record(&self) -> PathBuf {
        system::config_folder().join("trusted").join(digest_of(json!([self.place.to_string_lossy(), self.content])))
    }

    pub fn is_trusted(&self) -> bool {
        self.record().is_file()
    }

    pub fn trust(&self) -> io::Result<()> {
        files::write_whole(&self.record(), format!("{}\n", self.place.display()).as_bytes())
    }

    pub fn revoke(&self) -> io::Result<()> {
        std::fs::remove_file(self.record())
    }
}

/// Makes a state folder that is trusted from the moment it appears, also when several processes try at once.
pub fn create_state_folder(folder: &Path) -> io::Result<()> {
    let claim = Claim { place: folder.to_owned(), content: system::new_id("s", 26) };
    claim.trust().map_err(|error| {
        let (records, cause) = (system::config_folder(), files::cause(&error));
        io::Error::other(format!("trust cannot be recorded in {}: {cause}", records.display()))
    })?;
    let staged = folder.with_extension(&claim.content);
    process::create_private_folder(&staged)?;
    std::fs::write(staged.join(".gitignore"), "*\n")?;
    files::write_whole(&staged.join(STATE_MARK), claim.content.as_bytes())?;
    std::fs::rename(&staged, folder).or_else(|error| {
        std::fs::remove_dir_all(&staged).and_then(|()| claim.revoke())?;
        if folder.is_dir() { Ok(()) } else { Err(error) }
    })
}
