//! The configurations of the MCP clients on this machine.

use std::path::{Path, PathBuf};

use super::config::entries_in;
use super::entry::EntryError;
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
    let settings = system::user_folder("XDG_CONFIG_HOME", ".config");
    let mut candidates = vec![
        ("Claude Code", project.join(".mcp.json")),
        ("Cursor", project.join(".cursor/mcp.json")),
        ("VS Code", project.join(".vscode/mcp.json")),
        ("Gemini CLI", project.join(".gemini/settings.json")),
        ("opencode", project.join("opencode.json")),
        ("opencode", project.join("opencode.jsonc")),
        ("Zed", project.join(".zed/settings.json")),
        ("this project", project.join("mcp.json")),
        ("Claude Code", home.join(".claude.json")),
        ("Cursor", home.join(".cursor/mcp.json")),
        ("Codex", system::user_folder("CODEX_HOME", ".codex").join("config.toml")),
        ("Gemini CLI", home.join(".gemini/settings.json")),
        ("opencode", settings.join("opencode/opencode.json")),
        ("opencode", settings.join("opencode/opencode.jsonc")),
        ("Zed", settings.join("zed/settings.json")),
        ("Continue", home.join(".continue/config.yaml")),
        ("Windsurf", home.join(".codeium/windsurf/mcp_config.json")),
        ("Claude Desktop", home.join("Library/Application Support").join(desktop)),
        ("Claude Desktop", settings.join(desktop)),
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
    Ok(entries.unwrap_or_default().into_values().flatten().map(|entry| (entry.name.clone(), entry.summary())).collect())
}
