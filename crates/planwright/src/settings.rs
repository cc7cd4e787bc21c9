//! `planwright.toml`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use planwright_core::policy::Policy;
use planwright_core::tool::Effect;
use planwright_engine::notify::Notify;
use planwright_models::chat::{ModelId, Tuning};
use planwright_planner::model::{self, Strategy};
use planwright_tools::files;
use planwright_tools::sources::{Location, Overrides, SourceOptions, coding, optional_duration, visual};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::error::{Error, Kind};

pub const FILE_NAME: &str = "planwright.toml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// As `--tools`, but relative to the settings file.
    pub tools: Vec<String>,
    pub jobs: Option<NonZeroUsize>,
    pub offline: bool,
    pub memory: Option<bool>,
    /// A folder that holds the embedding model, which is then never downloaded.
    pub embedding_model: Option<PathBuf>,
    /// As `--model`.
    pub model: Option<String>,
    pub max_tokens: Option<u64>,
    pub max_revisions: Option<u32>,
    pub fallback: Option<bool>,
    /// By a pattern of `PROVIDER/NAME`. The last that fits decides.
    pub models: IndexMap<String, ModelSettings>,
    pub serve: ServeSettings,
    pub mcp: McpSettings,
    pub gate: GateSettings,
    pub code: coding::Settings,
    pub roster: RosterSettings,
    pub visual: visual::Settings,
    pub temporal: TemporalSettings,
    pub notify: Option<Notify>,
    /// After this long, a request for consent counts as refused.
    #[serde(deserialize_with = "optional_duration")]
    pub consent_timeout: Option<Duration>,
    pub idempotent: Vec<String>,
    pub sources: IndexMap<String, SourceOptions>,
    pub effects: IndexMap<String, Effect>,
    pub policy: Policy,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    strategy: Option<Strategy>,
    context: Option<NonZeroUsize>,
    catalog_tokens: Option<usize>,
    attempts: Option<u32>,
    constrained: Option<bool>,
    #[serde(deserialize_with = "optional_duration")]
    timeout: Option<Duration>,
    retries: Option<u32>,
    command: Vec<String>,
}

impl ModelSettings {
    pub fn tuning(self) -> Tuning {
        Tuning {
            context: self.context.map(Into::into),
            timeout: self.timeout,
            retries: self.retries,
            command: self.command,
        }
    }

    pub fn planning(self) -> model::Options {
        model::Options {
            strategy: self.strategy,
            catalog_tokens: self.catalog_tokens,
            attempts: self.attempts.unwrap_or(3),
            constrained: self.constrained.unwrap_or(true),
            most_room: None,
            most_tools: None,
            hints: None,
            unchecked: false,
            allows_cycles: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TemporalSettings {
    /// As `--temporal`.
    pub address: Option<String>,
    pub task_queue: Option<String>,
    /// Where outputs go that are too large for a history: a folder, or `s3://BUCKET/PREFIX`.
    pub outputs: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServeSettings {
    /// Names, besides those of this machine's loopback, by which the server may be reached.
    pub hosts: Vec<String>,
    /// Requests a second, for each token, that do more than read.
    pub writes_per_second: Option<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpSettings {
    /// An agent's plan whose tools all declare that they only read needs no approval.
    pub run_reads_unasked: bool,
    /// Whether a person may be asked through the MCP client.
    pub elicitation: Option<bool>,
}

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

pub struct SettingsFile {
    pub path: PathBuf,
    pub text: String,
    pub settings: Settings,
}

impl SettingsFile {
    pub fn read(path: &Path, project: &Path) -> Result<Self, Error> {
        let bad = |message| Error::new(Kind::BadSettings, message);
        let text = files::read_text(path).map_err(bad)?;
        let shown = path.strip_prefix(project).unwrap_or(path).display().to_string();
        let mut settings: Settings = files::parse_toml(&shown, &text).map_err(bad)?;
        let folder = path.parent().unwrap_or(project);
        // What lies inside the project stays relative, so that the project can be moved with its runs.
        let anchor = |from: &mut String| {
            let anchored = Location { from: std::mem::take(from), name: None }.anchored(folder).from;
            *from = Path::new(&anchored)
                .strip_prefix(project)
                .map_or(anchored.clone(), |inner| inner.display().to_string());
        };
        settings
            .tools
            .iter_mut()
            .chain(settings.sources.values_mut().filter_map(|source| source.from.as_mut()))
            .for_each(anchor);
        settings.embedding_model = settings.embedding_model.map(|model| folder.join(model));
        Ok(Self { path: path.to_owned(), text, settings })
    }
}

impl Settings {
    /// What may hold before the file is trusted: rules that can only restrict.
    pub fn untrusted(self) -> Self {
        Self {
            policy: Policy { allow: Vec::new(), ..self.policy },
            offline: self.offline,
            memory: self.memory,
            max_tokens: self.max_tokens,
            mcp: McpSettings { run_reads_unasked: false, ..self.mcp },
            gate: GateSettings { default_action: self.gate.default_action, ..GateSettings::default() },
            ..Self::default()
        }
    }

    pub fn of_model(&self, id: &ModelId) -> ModelSettings {
        let found = self.models.iter().rev().find(|(pattern, _)| WildMatch::new(pattern).matches(&id.to_string()));
        found.map(|(_, settings)| settings.clone()).unwrap_or_default()
    }

    /// Whether the settings speak of this very model or provider, and not merely of every model.
    pub fn names_model(&self, id: &ModelId) -> bool {
        let provider = format!("{}/", id.provider);
        let fits =
            |pattern: &String| pattern.starts_with(&provider) && WildMatch::new(pattern).matches(&id.to_string());
        self.models.keys().any(fits)
    }

    pub fn locations(&self) -> Vec<Location> {
        let listed = self.tools.iter().map(|from| Location { from: from.clone(), name: None });
        let named = self
            .sources
            .iter()
            .filter_map(|(name, source)| Some(Location { from: source.from.clone()?, name: Some(name.clone()) }));
        listed.chain(named).collect()
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { sources: self.sources.clone(), effects: self.effects.clone(), idempotent: self.idempotent.clone() }
    }
}
