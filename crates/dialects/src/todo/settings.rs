//! `[gate]` in the settings.

use std::path::PathBuf;
use std::time::Duration;

use planwright_app::settings::SettingsTable;
use planwright_tools::sources::optional_duration;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Allow,
    Confirm,
    Deny,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    /// Instead of the project.
    pub allowed_dirs: Vec<PathBuf>,
    /// For a path outside the allowed folders.
    pub path_guard: Option<Action>,
    /// For a call that no rule names.
    pub default_action: Option<Action>,
    #[serde(deserialize_with = "optional_duration")]
    pub confirm_timeout: Option<Duration>,
    #[serde(deserialize_with = "optional_duration")]
    pub expiry: Option<Duration>,
    pub share_plans: bool,
}

impl SettingsTable for GateSettings {
    const NAME: &str = "gate";

    fn untrusted(&self) -> Self {
        Self { default_action: self.default_action, ..Self::default() }
    }
}
