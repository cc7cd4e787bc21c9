//! `planwright.toml`.

use std::any::Any;
use std::fmt::Debug;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use planwright_core::document::{SyntaxError, position_of};
use planwright_core::policy::Policy;
use planwright_core::tool::Effect;
use planwright_engine::notify::Notify;
use planwright_models::chat::{ModelId, Tuning};
use planwright_planner::model::{self, Strategy};
use planwright_tools::files;
use planwright_tools::sources::{Location, Overrides, SourceOptions, optional_duration};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, ValueDeserializer};
use wildmatch::WildMatch;

use crate::{Error, Kind};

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

    pub temporal: TemporalSettings,
    pub notify: Option<Notify>,
    /// After this long, a request for consent counts as refused.
    #[serde(deserialize_with = "optional_duration")]
    pub consent_timeout: Option<Duration>,
    pub idempotent: Vec<String>,
    pub sources: IndexMap<String, SourceOptions>,
    pub effects: IndexMap<String, Effect>,
    pub policy: Policy,
    #[serde(skip)]
    tables: Vec<Arc<dyn AnyTable>>,
}

/// A table of the settings that an extension reads.
pub trait SettingsTable: DeserializeOwned + Debug + Default + Send + Sync + 'static {
    const NAME: &str;

    /// What may hold before the file is trusted.
    fn untrusted(&self) -> Self {
        Self::default()
    }
}

trait AnyTable: Any + Debug + Send + Sync {
    fn untrusted(&self) -> Arc<dyn AnyTable>;
}

impl<T: SettingsTable> AnyTable for T {
    fn untrusted(&self) -> Arc<dyn AnyTable> {
        Arc::new(SettingsTable::untrusted(self))
    }
}

/// How to read one [`SettingsTable`].
#[derive(Clone, Copy)]
pub struct Section {
    name: &'static str,
    read: fn(ValueDeserializer<'_>) -> Result<Arc<dyn AnyTable>, toml::de::Error>,
}

impl Section {
    pub fn of<T: SettingsTable>() -> Self {
        Self { name: T::NAME, read: |table| Ok(Arc::new(T::deserialize(table)?)) }
    }
}

fn parse(text: &str, sections: &[Section]) -> Result<Settings, SyntaxError> {
    let located = |error: toml::de::Error| SyntaxError {
        message: error.message().trim().to_owned(),
        position: error.span().map(|span| position_of(text, span.start)),
    };
    let (mut root, mut tables) = (DeTable::parse(text).map_err(located)?, Vec::new());
    for section in sections {
        if let Some(table) = root.get_mut().remove(section.name) {
            tables.push((section.read)(table.into()).map_err(located)?);
        }
    }
    let keys: Vec<_> = root.get_ref().keys().map(|key| key.span()).collect();
    let settings = Settings::deserialize(toml::Deserializer::from(root)).map_err(|error| {
        let lists_keys =
            error.span().is_some_and(|span| keys.contains(&span)) && error.message().starts_with("unknown field");
        let mut fault = located(error);
        fault.message.extend(sections.iter().filter(|_| lists_keys).map(|section| format!(", `{}`", section.name)));
        fault
    })?;
    Ok(Settings { tables, ..settings })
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
    pass_env: Vec<String>,
}

impl ModelSettings {
    pub fn tuning(self) -> Tuning {
        Tuning {
            context: self.context.map(Into::into),
            timeout: self.timeout,
            retries: self.retries,
            command: self.command,
            pass_env: self.pass_env,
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
            audits: true,
            may_look: false,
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
    /// Saved plans that are listed as tools of their own.
    pub expose: Vec<String>,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub text: String,
    pub settings: Settings,
}

impl SettingsFile {
    pub fn read(path: &Path, project: &Path, sections: &[Section]) -> Result<Self, Error> {
        let bad = |message| Error::new(Kind::BadSettings, message);
        let text = files::read_text(path).map_err(|error| bad(error.to_string()))?;
        let shown = path.strip_prefix(project).unwrap_or(path).display().to_string();
        let mut settings = parse(&text, sections).map_err(|fault| bad(fault.in_file(&shown)))?;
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
            tables: self.tables.iter().map(|table| table.untrusted()).collect(),
            ..Self::default()
        }
    }

    pub(crate) fn table<T: SettingsTable>(&self) -> Arc<T> {
        let as_own = |table: &Arc<dyn AnyTable>| Arc::<dyn Any + Send + Sync>::downcast(table.clone()).ok();
        self.tables.iter().find_map(as_own).unwrap_or_default()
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
