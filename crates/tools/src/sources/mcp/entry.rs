//! One server, as Claude Desktop, Claude Code, Cursor, VS Code, Codex, Gemini CLI, opencode, Zed or Continue describes it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use planwright_core::output::text_of;
use planwright_core::plan::duration;
use planwright_core::pointer::join;
use regex::{Captures, Regex};
use serde_json::{Map, Value};
use wildmatch::WildMatch;

use crate::sources::SourceContext;

#[derive(Clone, Debug, thiserror::Error)]
pub enum EntryError {
    #[error("expected a map from names to servers")]
    NotAMap,
    #[error("`{key}` must be {wanted}")]
    WrongType { key: String, wanted: &'static str },
    #[error("the server `{name}` has neither `command` nor `url`")]
    NoAddress { name: String },
    #[error("`{{file:...}}` is not read; put the value in an environment variable, and write `{{env:NAME}}`")]
    FileVariable,
}

/// A pointer to the fault, and its cause.
pub(super) type Fault = (String, EntryError);

/// Its variables are all written as `${NAME}`, and are not yet expanded.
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
    /// `None` for all.
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
    /// Patterns of `SERVER_TOOL`, each with whether it switches on. The last that fits decides.
    switches: Vec<(String, bool)>,
    pub start_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
}

struct Fields<'a> {
    value: &'a Value,
    path: String,
}

impl Fields<'_> {
    /// Reads the first of `keys` that is there, since each client has a name of its own.
    fn get<T: Default>(
        &self,
        keys: &[&str],
        wanted: &'static str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<T, Fault> {
        let Some(key) = keys.iter().find(|key| !self.value[key].is_null()) else { return Ok(T::default()) };
        read(&self.value[key])
            .ok_or_else(|| (join(&self.path, key), EntryError::WrongType { key: (*key).into(), wanted }))
    }

    fn text(&self, keys: &[&str]) -> Result<Option<String>, Fault> {
        self.get(keys, "a string", |value| value.as_str().map(|text| Some(text.to_owned())))
    }

    fn list(&self, keys: &[&str]) -> Result<Option<Vec<String>>, Fault> {
        // Codex may give a variable as a table with its name.
        let word = |item: &Value| scalar(item.get("name").unwrap_or(item));
        self.get(keys, "a list of strings", |value| value.as_array()?.iter().map(word).collect::<Option<_>>().map(Some))
    }

    fn map(&self, keys: &[&str]) -> Result<BTreeMap<String, String>, Fault> {
        let read = |map: &Map<String, Value>| {
            map.iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| Some((name.clone(), scalar(value)?)))
                .collect()
        };
        self.get(keys, "a map from names to strings", |value| value.as_object().and_then(read))
    }

    fn time(&self, key: &str) -> Result<Option<Duration>, Fault> {
        self.get(&[key], "a number of seconds", |value| duration::read(value).map(Some))
    }

    fn inner(&self, key: &str) -> Self {
        Self { value: &self.value[key], path: join(&self.path, key) }
    }
}

/// People write ports and flags without quotes.
fn scalar(value: &Value) -> Option<String> {
    (!value.is_array() && !value.is_object()).then(|| text_of(value).into_owned())
}

/// Rewrites `$NAME`, opencode's `{env:NAME}` and Continue's `${{ secrets.NAME }}`. Inside a word, as in a password, `$` is itself.
fn with_braces(text: &str) -> String {
    #[expect(clippy::expect_used, reason = "the pattern is a constant that the tests use")]
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r"(?x-u) \$\{\{\s*(?:secrets|env)\.(?<secret>\w+)\s*\}\} | \$\{[\x20-\x7c]*?\} | \{env:(?<env>\w+)\}
            | (?<before>^|[\s=:/,@]) \$(?<bare>[A-Za-z_]\w*)";
        Regex::new(forms).expect("a valid pattern")
    });
    let rewrite = |found: &Captures<'_>| {
        let is_variable =
            |name: &str| !name.contains(|c: char| c.is_ascii_lowercase()) || std::env::var_os(name).is_some();
        let bare = found.name("bare").filter(|name| is_variable(name.as_str()));
        let before = found.name("before").map_or("", |before| before.as_str());
        found
            .name("secret")
            .or(found.name("env"))
            .or(bare)
            .map_or(found[0].to_owned(), |name| format!("{before}${{{}}}", name.as_str()))
    };
    VARIABLE.replace_all(text, rewrite).into_owned()
}

impl Entry {
    pub fn at_url(name: &str, url: &str) -> Self {
        Self { name: name.to_owned(), url: Some(url.to_owned()), ..Self::default() }
    }

    pub fn read(name: &str, value: &Value, path: String) -> Result<Self, Fault> {
        let outer = Fields { value, path };
        // Zed and Continue may keep the way to the server one level down.
        let inner = ["command", "transport"].into_iter().find(|key| value[key].is_object()).map(|key| outer.inner(key));
        let fields = inner.as_ref().unwrap_or(&outer);
        let mut words = if fields.value["command"].is_array() {
            fields.list(&["command"])?.unwrap_or_default()
        } else {
            Vec::from_iter(fields.text(&["command", "path"])?)
        };
        let command = (!words.is_empty()).then(|| words.remove(0)).filter(|command| !command.trim().is_empty());
        words.extend(fields.list(&["args"])?.into_iter().flatten());
        let mut headers = fields.inner("requestOptions").map(&["headers"])?;
        headers.extend(fields.map(&["headers"])?.into_iter().chain(fields.map(&["http_headers"])?));
        headers.extend(
            fields
                .map(&["env_http_headers"])?
                .into_iter()
                .map(|(header, variable)| (header, format!("${{{variable}}}"))),
        );
        let token = fields.text(&["bearer_token_env_var"])?;
        headers.extend(token.map(|variable| ("Authorization".to_owned(), format!("Bearer ${{{variable}}}"))));
        // In some clients' files `tools` is no list of names, and an empty `enabled_tools` stands for all.
        let listed = outer.list(&["tools"]).ok().flatten();
        let enabled = outer.list(&["enabled_tools", "enabledTools", "includeTools"])?.filter(|names| !names.is_empty());
        let disabled = ["disabled_tools", "disabledTools", "excludeTools"].map(|key| outer.list(&[key]));
        let entry = Self {
            given_as: None,
            name: name.to_owned(),
            command,
            args: words,
            env: fields.map(&["env", "environment"])?,
            env_file: fields.text(&["envFile"])?,
            passed_env: fields.list(&["env_vars"])?.unwrap_or_default(),
            cwd: fields.text(&["cwd"])?,
            url: fields.text(&["url", "serverUrl", "httpUrl"])?,
            is_legacy_sse: fields.value["type"] == "sse",
            headers,
            enabled_tools: enabled.or(listed),
            disabled_tools: disabled
                .into_iter()
                .collect::<Result<Vec<_>, _>>()?
                .into_iter()
                .flatten()
                .flatten()
                .collect(),
            switches: Vec::new(),
            start_timeout: fields.time("startup_timeout_sec")?,
            call_timeout: fields.time("tool_timeout_sec")?,
        };
        if entry.command.is_none() && entry.url.is_none() {
            return Err((outer.path, EntryError::NoAddress { name: name.into() }));
        }
        if entry.env.values().chain(entry.headers.values()).chain(&entry.args).any(|text| text.contains("{file:")) {
            return Err((outer.path, EntryError::FileVariable));
        }
        Ok(entry.with_braces())
    }

    fn with_braces(mut self) -> Self {
        // A shell expands its own script, with the entry's variables too, and a value put into it would become code.
        let script =
            self.args.iter().position(|word| ["-c", "-lc", "-ec", "-e"].contains(&word.as_str())).map(|at| at + 1);
        let args = self
            .args
            .iter_mut()
            .enumerate()
            .filter(|(at, word)| Some(*at) != script || !word.contains(' '))
            .map(|(_, word)| word);
        let command = self.command.iter_mut().filter(|command| !command.contains(' '));
        let texts = [&mut self.env_file, &mut self.cwd, &mut self.url].into_iter().flatten().chain(command).chain(args);
        texts.chain(self.env.values_mut()).chain(self.headers.values_mut()).for_each(|text| *text = with_braces(text));
        self
    }

    /// opencode's `tools`, which stands beside its servers.
    pub fn switch_tools_by_pattern(&mut self, switches: &Value) {
        let switches = switches.as_object().into_iter().flatten();
        self.switches = switches.filter_map(|(pattern, is_on)| Some((pattern.clone(), is_on.as_bool()?))).collect();
    }

    /// A client's file may be a tool source and also be where `init --client` has registered Planwright itself.
    pub fn is_our_own(&self) -> bool {
        let is_us = self
            .command
            .as_deref()
            .and_then(|command| Path::new(command).file_stem())
            .is_some_and(|name| name == "planwright");
        is_us && self.args.iter().any(|word| word == "mcp") && self.args.iter().all(|word| word != "--gate")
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
        let lists = |names: &[String]| names.iter().any(|name| WildMatch::new(name).matches(tool));
        let switch = self
            .switches
            .iter()
            .rfind(|(pattern, _)| WildMatch::new(pattern).matches(&format!("{}_{tool}", self.name)));
        self.enabled_tools.as_deref().is_none_or(lists)
            && !lists(&self.disabled_tools)
            && switch.is_none_or(|(_, is_on)| *is_on)
    }
}
