//! The configurations of the MCP clients on this machine.

use std::path::{Path, PathBuf};

use super::config::{EntryError, entries_in};
use crate::files::{self, FileError};
use crate::system;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{name}, at {pointer}: {cause}")]
    Entry { name: String, pointer: String, cause: EntryError },
}

/// The files in which clients keep their servers, where they exist, each with its client's name.
pub fn client_configurations(project: &Path) -> Vec<(&'static str, PathBuf)> {
    let (home, desktop) = (system::home_folder(), "Claude/claude_desktop_config.json");
    let mut candidates = vec![
        ("Claude Code", project.join(".mcp.json")),
        ("Cursor", project.join(".cursor/mcp.json")),
        ("VS Code", project.join(".vscode/mcp.json")),
        ("this project", project.join("mcp.json")),
        ("Claude Code", home.join(".claude.json")),
        ("Cursor", home.join(".cursor/mcp.json")),
        ("Codex", home.join(".codex/config.toml")),
        ("Claude Desktop", home.join("Library/Application Support").join(desktop)),
        ("Claude Desktop", system::user_folder("XDG_CONFIG_HOME", ".config").join(desktop)),
    ];
    let mut seen = std::collections::HashSet::new();
    candidates.retain(|(_, path)| path.is_file() && seen.insert(path.clone()));
    candidates
}

/// Each server's name and the command or host behind it, without starting anything.
pub fn server_names(path: &Path, project: &Path) -> Result<Vec<(String, String)>, ConfigError> {
    let name = path.display().to_string();
    let (value, _) = files::read_document(path, &name)?;
    let entries = entries_in(&value, project).transpose().map_err(|(pointer, cause)| ConfigError::Entry {
        name,
        pointer,
        cause,
    })?;
    Ok(entries.unwrap_or_default().into_iter().map(|entry| (entry.name.clone(), entry.summary())).collect())
}
