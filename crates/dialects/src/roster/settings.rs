//! `[roster]` in the settings.

use std::time::Duration;

use indexmap::IndexMap;
use planwright_app::settings::SettingsTable;
use planwright_tools::sources::optional_duration;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RosterSettings {
    /// The skills among the sources are the whole roster.
    pub replace: bool,
    #[serde(deserialize_with = "optional_duration")]
    pub consent_timeout: Option<Duration>,
    /// By skill.
    pub bind: IndexMap<String, OneOrMore<Binding>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a tool's name or pattern, or a table with `tool` and `args`, or a list of these"
)]
pub enum OneOrMore<T> {
    More(Vec<T>),
    One(T),
}

impl<T> OneOrMore<T> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::More(all) => all,
            Self::One(one) => std::slice::from_ref(one),
        }
    }
}

impl SettingsTable for RosterSettings {
    const NAME: &str = "roster";
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Binding {
    Pattern(String),
    /// The planner fills only the other arguments.
    WithArgs {
        tool: String,
        #[serde(default)]
        args: serde_json::Map<String, serde_json::Value>,
    },
}
