//! The server entries of Claude Desktop, Claude Code, Cursor, VS Code and Codex.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use planwright_core::output::text_of;
use planwright_core::plan::duration;
use planwright_core::pointer::join;
use serde_json::{Map, Value};

use crate::sources::SourceContext;

#[derive(Debug, thiserror::Error)]
pub enum EntryError {
    #[error("expected a map from names to servers")]
    NotAMap,
    #[error("`{key}` must be {wanted}")]
    WrongType { key: String, wanted: &'static str },
    #[error("the server `{name}` has neither `command` nor `url`")]
    NoAddress { name: String },
}

/// A pointer to the fault, and its cause.
pub(super) type Fault = (String, EntryError);

/// A server as its file describes it, with variables not yet expanded.
#[derive(Clone, Default)]
pub(super) struct Entry {
    pub name: String,
    /// The address, for a server that was named by that alone.
    pub given_as: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub env_file: Option<String>,
    pub passed_env: Vec<String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub is_legacy_sse: bool,
    pub headers: BTreeMap<String, String>,
    enabled_tools: Vec<String>,
    disabled_tools: Vec<String>,
    pub start_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
}

pub(crate) fn is_configuration(value: &Value, project: &Path) -> bool {
    entries_in(value, project).is_some()
}

pub(super) fn entries_in(value: &Value, project: &Path) -> Option<Result<Vec<Entry>, Fault>> {
    if value.get("openapi").is_some() {
        return None;
    }
    // A project's own entries come last, so that they replace the user's.
    let own = format!("{}/mcpServers", join("/projects", project.display()));
    let places = ["/mcpServers", "/servers", "/mcp/servers", "/mcp_servers", &own];
    let tables: Vec<_> = places.into_iter().filter_map(|at| Some((at, value.pointer(at)?))).collect();
    let read = || {
        let mut entries: Vec<Entry> = Vec::new();
        for (at, table) in &tables {
            let table = table.as_object().ok_or_else(|| (at.to_string(), EntryError::NotAMap))?;
            for (name, entry) in
                table.iter().filter(|(_, entry)| entry["disabled"] != true && entry["enabled"] != false)
            {
                entries.retain(|earlier| earlier.name != *name);
                entries.push(Entry::read(name, &Fields { value: entry, path: join(at, name) })?);
            }
        }
        entries.retain(|entry| !entry.is_our_own());
        Ok(entries)
    };
    (!tables.is_empty()).then(read)
}

impl Entry {
    /// A client's file may be a tool source and also be where `init --client` has registered Planwright itself.
    fn is_our_own(&self) -> bool {
        let is_us = self
            .command
            .as_deref()
            .and_then(|command| Path::new(command).file_stem())
            .is_some_and(|name| name == "planwright");
        is_us && self.args.iter().any(|word| word == "mcp") && self.args.iter().all(|word| word != "--gate")
    }
}

struct Fields<'a> {
    value: &'a Value,
    path: String,
}

impl Fields<'_> {
    fn get<T: Default>(&self, key: &str, wanted: &'static str, read: impl Fn(&Value) -> Option<T>) -> Result<T, Fault> {
        match &self.value[key] {
            Value::Null => Ok(T::default()),
            value => {
                read(value).ok_or_else(|| (join(&self.path, key), EntryError::WrongType { key: key.into(), wanted }))
            }
        }
    }

    fn text(&self, key: &str) -> Result<Option<String>, Fault> {
        self.get(key, "a string", |value| value.as_str().map(|text| Some(text.to_owned())))
    }

    fn list(&self, key: &str) -> Result<Vec<String>, Fault> {
        self.get(key, "a list of strings", |value| value.as_array()?.iter().map(scalar).collect())
    }

    fn map(&self, key: &str) -> Result<BTreeMap<String, String>, Fault> {
        let read = |map: &Map<String, Value>| {
            map.iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| Some((name.clone(), scalar(value)?)))
                .collect()
        };
        self.get(key, "a map from names to strings", |value| value.as_object().and_then(read))
    }

    fn time(&self, key: &str) -> Result<Option<Duration>, Fault> {
        self.get(key, "a number of seconds", |value| duration::read(value).map(Some))
    }
}

/// People write ports and flags without quotes.
fn scalar(value: &Value) -> Option<String> {
    (!value.is_array() && !value.is_object()).then(|| text_of(value).into_owned())
}

impl Entry {
    pub fn at_url(name: &str, url: &str) -> Self {
        Self { name: name.to_owned(), url: Some(url.to_owned()), ..Self::default() }
    }

    fn read(name: &str, fields: &Fields<'_>) -> Result<Self, Fault> {
        let mut headers = fields.map("headers")?;
        headers.extend(fields.map("http_headers")?);
        headers.extend(
            fields.map("env_http_headers")?.into_iter().map(|(header, variable)| (header, format!("${{{variable}}}"))),
        );
        headers.extend(
            fields
                .text("bearer_token_env_var")?
                .map(|variable| ("Authorization".to_owned(), format!("Bearer ${{{variable}}}"))),
        );
        let entry = Self {
            given_as: None,
            name: name.to_owned(),
            command: fields.text("command")?,
            args: fields.list("args")?,
            env: fields.map("env")?,
            env_file: fields.text("envFile")?,
            passed_env: fields.list("env_vars")?,
            cwd: fields.text("cwd")?,
            url: fields.text("url")?.or(fields.text("serverUrl")?).or(fields.text("httpUrl")?),
            is_legacy_sse: fields.value["type"] == "sse",
            headers,
            enabled_tools: fields.list("enabled_tools")?,
            disabled_tools: fields.list("disabled_tools")?,
            start_timeout: fields.time("startup_timeout_sec")?,
            call_timeout: fields.time("tool_timeout_sec")?,
        };
        if entry.command.is_none() && entry.url.is_none() {
            return Err((fields.path.clone(), EntryError::NoAddress { name: name.into() }));
        }
        Ok(entry)
    }

    pub fn overridden_by(mut self, context: &SourceContext) -> Self {
        let options = context.overrides.of(&self.name);
        self.url = self.url.map(|url| options.base_url.clone().unwrap_or(url));
        self.headers.extend(options.headers.clone());
        self.passed_env.extend(options.pass_env.clone());
        self.start_timeout = options.start_timeout.or(self.start_timeout);
        self.call_timeout = options.timeout.or(self.call_timeout);
        self
    }

    pub fn offers(&self, tool: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|name| name == tool);
        (self.enabled_tools.is_empty() || lists(&self.enabled_tools)) && !lists(&self.disabled_tools)
    }
}
