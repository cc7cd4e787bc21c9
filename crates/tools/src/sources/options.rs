//! What the settings may say about sources and their tools.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use indexmap::IndexMap;
use planwright_core::plan::duration;
use planwright_core::tool::{Effect, Tool};
use serde::{Deserialize, Deserializer, de};
use wildmatch::WildMatch;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceOptions {
    /// Adds the source under this table's name.
    pub from: Option<String>,
    pub enabled: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Fixed for every tool of the source that has an argument of that name.
    pub args: BTreeMap<String, serde_json::Value>,
    pub base_url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// A value for each OpenAPI security scheme.
    pub credentials: BTreeMap<String, String>,
    pub max_calls: Option<NonZeroUsize>,
    #[serde(deserialize_with = "optional_duration")]
    pub timeout: Option<Duration>,
    #[serde(deserialize_with = "optional_duration")]
    pub start_timeout: Option<Duration>,
    /// Provider keys that the source's processes may inherit.
    pub pass_env: Vec<String>,
}

static DEFAULT_OPTIONS: SourceOptions = SourceOptions {
    from: None,
    enabled: true,
    include: Vec::new(),
    exclude: Vec::new(),
    args: BTreeMap::new(),
    base_url: None,
    headers: BTreeMap::new(),
    credentials: BTreeMap::new(),
    max_calls: None,
    timeout: None,
    start_timeout: None,
    pass_env: Vec::new(),
};

impl Default for SourceOptions {
    fn default() -> Self {
        DEFAULT_OPTIONS.clone()
    }
}

pub fn optional_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let read = duration::read(&serde_json::Value::deserialize(deserializer)?);
    read.map(Some).ok_or_else(|| de::Error::custom(r#"expected a time such as "30s", or a number of seconds"#))
}

impl SourceOptions {
    /// Gives a warning for each fixed argument that no tool has.
    pub(super) fn fix_arguments(&self, source: &str, tools: &mut [Tool]) -> Vec<String> {
        let mut warnings = Vec::new();
        for (name, value) in &self.args {
            let fixed = tools.iter_mut().map(|tool| tool.fix(name, value)).filter(|has_it| *has_it).count();
            if fixed == 0 && !tools.is_empty() {
                warnings.push(format!("`args` under [sources.{source}] fixes `{name}`, which none of its tools takes"));
            }
        }
        warnings
    }

    /// A server's tool may be named with or without its `SERVER__` prefix.
    pub(super) fn admits(&self, tool: &str) -> bool {
        let bare = tool.split_once("__").map_or(tool, |(_, bare)| bare);
        let names = |pattern: &String| [tool, bare].iter().any(|name| WildMatch::new(pattern).matches(name));
        (self.include.is_empty() || self.include.iter().any(names)) && !self.exclude.iter().any(names)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub sources: IndexMap<String, SourceOptions>,
    /// By a pattern of names. The last that fits decides.
    pub effects: IndexMap<String, Effect>,
    /// Patterns of tools that may be called again after a crash.
    pub idempotent: Vec<String>,
}

impl Overrides {
    pub fn of(&self, source: &str) -> &SourceOptions {
        self.sources.get(source).unwrap_or(&DEFAULT_OPTIONS)
    }

    pub(super) fn effect_of(&self, tool: &str) -> Option<Effect> {
        self.effects.iter().rev().find(|(pattern, _)| WildMatch::new(pattern).matches(tool)).map(|(_, effect)| *effect)
    }

    pub(super) fn apply(&self, tool: &mut Tool) {
        let names = |pattern: &str| WildMatch::new(pattern).matches(&tool.name);
        if let Some(effect) = self.effect_of(&tool.name) {
            // A source that called the tool harmless cannot be believed about repeating it either.
            tool.idempotent &= tool.effect() != Effect::Reads;
            tool.declared_effect = Some(effect);
        }
        tool.idempotent |= self.idempotent.iter().any(|pattern| names(pattern));
    }
}
