//! `[visual]` in the settings.

use std::path::PathBuf;

use planwright_app::settings::SettingsTable;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `COMFYUI_BASE_URL` overrules it.
    pub url: Option<String>,
    pub workflows: Option<PathBuf>,
    pub output: Option<String>,
    pub checkpoint: Option<String>,
    /// A workflow that makes a mask from `image` and `prompt`.
    pub mask_workflow: Option<String>,
    pub vision_model: Option<String>,
    pub search_tool: Option<String>,
    pub trusted_hosts: Vec<String>,
    /// A step's own evaluation must pass before the next step starts.
    pub strict: bool,
    pub allow_legacy_refs: bool,
    pub allow_model_download: bool,
    /// Patterns of repositories or addresses.
    pub download_sources: Vec<String>,
    /// ComfyUI's own folder of models.
    pub models_dir: Option<PathBuf>,
}

impl SettingsTable for Settings {
    const NAME: &str = "visual";
}
