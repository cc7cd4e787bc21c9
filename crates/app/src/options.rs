//! What flags, or a program that uses the library, have said.

use std::path::PathBuf;

use serde_json::{Map, Value};

/// Where to work and with which tools. The fields mirror the command line's flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub project: PathBuf,
    /// As `--tools`.
    pub tools: Vec<String>,
    /// As `--config`.
    pub config: Option<PathBuf>,
    /// The state folder, if it is not `.planwright` in the project.
    pub state: Option<PathBuf>,
    /// As `--offline`.
    pub offline: bool,
    /// Whether to plan from, and add to, the memory of past plans. False is `--no-memory`.
    pub memory: bool,
    /// As `--model`.
    pub model: Option<String>,
    /// As `--max-tokens`.
    pub max_tokens: Option<u64>,
    /// Whether the built-in planner may stand in for a model that fails. False is `--no-fallback`.
    pub fallback: bool,
    /// As `--temporal`.
    pub temporal: Option<String>,
    /// What the flags of an extension have said, by its name. A run remembers them.
    #[doc(hidden)]
    pub flags: Map<String, Value>,
}

impl Options {
    pub fn new(project: impl Into<PathBuf>) -> Self {
        Self {
            project: project.into(),
            tools: Vec::new(),
            config: None,
            state: None,
            offline: false,
            memory: true,
            model: None,
            max_tokens: None,
            fallback: true,
            temporal: None,
            flags: Map::new(),
        }
    }
}
