//! The server entries of Claude Desktop, Claude Code, Cursor, VS Code and Codex.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use planwright_core::basis::sha256;
use planwright_core::document::Document;
use planwright_core::output::text_of;
use planwright_core::plan::duration;
use planwright_core::pointer::join;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Server;
use crate::secrets::{OWN_TOKENS, sounds_secret};
use crate::sources::Surroundings;
use crate::sources::variables::Variables;
use crate::{files, system};

/// A pointer to the fault, and its cause.
type Fault = (String, String);

/// A server as its file describes it, with variables not yet expanded.
#[derive(Clone, Default)]
pub(super) struct Entry {
    pub name: String,
    /// The address, for a server that was named by that alone.
    pub given_as: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    env_file: Option<String>,
    passed_env: Vec<String>,
    cwd: Option<String>,
    url: Option<String>,
    is_legacy_sse: bool,
    headers: BTreeMap<String, String>,
    enabled_tools: Vec<String>,
    disabled_tools: Vec<String>,
    pub start_timeout: Option<Duration>,
    pub call_timeout: Option<Duration>,
}

/// How to reach a server. It may hold secrets, so only its digest is ever written down.
#[derive(Serialize)]
pub(super) enum Launch {
    Stdio { program: String, args: Vec<String>, env: BTreeMap<String, String>, passed_env: Vec<String>, cwd: PathBuf },
    Http { url: String, headers: BTreeMap<String, String> },
}

impl Launch {
    /// Changes with what is started or where calls go, but not when a secret is rotated.
    pub fn fingerprint(&self, surroundings: &Surroundings) -> String {
        let mut described = json!(self);
        for pairs in ["/Stdio/env", "/Http/headers"] {
            described
                .pointer_mut(pairs)
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|pairs| pairs.retain(|name, _| !sounds_secret(name)));
        }
        sha256(surroundings.portable(&described.to_string()).as_bytes())[..12].to_owned()
    }
}

/// The files in which clients keep their servers, where they exist, each with its client's name.
pub fn client_configurations(project: &Path) -> Vec<(&'static str, PathBuf)> {
    let (home, desktop) = (system::home_folder(), "Claude/claude_desktop_config.json");
    let mut candidates = vec![
        ("Claude Code", project.join(".mcp.json")),
        ("Cursor", project.join(".cursor/mcp.json")),
        ("VS Code", project.join(".vscode/mcp.json")),
        ("this project", project.join("mcp.json")),
        ("Claude Code", home.join(".claude.json")),
        ("Cursor", home.join(".cursor/mcp.json")),
        ("Codex", home.join(".codex/config.toml")),
        ("Claude Desktop", home.join("Library/Application Support").join(desktop)),
        ("Claude Desktop", system::user_folder("XDG_CONFIG_HOME", ".config").join(desktop)),
    ];
    let mut seen = std::collections::HashSet::new();
    candidates.retain(|(_, path)| path.is_file() && seen.insert(path.clone()));
    candidates
}

/// Each server's name and the program or host behind it, without starting anything.
pub fn server_names(path: &Path, project: &Path) -> Result<Vec<(String, String)>, String> {
    let name = path.display().to_string();
    let value: Value = match path.extension().is_some_and(|extension| extension == "toml") {
        true => files::parse_toml(&name, &files::read_text(path)?)?,
        false => Document::parse(&name, &files::read_bytes(path)?).map_err(|error| error.in_file(&name))?.value,
    };
    let entries =
        entries_in(&value, project).transpose().map_err(|(pointer, cause)| format!("{name}, at {pointer}: {cause}"))?;
    Ok(entries.unwrap_or_default().into_iter().map(|entry| (entry.name.clone(), entry.summary())).collect())
}

/// `None` if the document is no client configuration.
pub(crate) fn servers_in(
    value: &Value,
    path: &Path,
    surroundings: &Surroundings,
) -> Option<Result<Vec<Server>, Fault>> {
    let folder = path.parent().unwrap_or(path);
    let in_editor_folder = folder.file_name().is_some_and(|name| name == ".vscode" || name == ".cursor");
    let owner = folder.parent().filter(|owner| in_editor_folder && *owner != system::home_folder());
    let workspace = owner.unwrap_or(&surroundings.project);
    let entries = entries_in(value, &surroundings.project)?;
    Some(entries.map(|entries| entries.into_iter().map(|entry| Server::new(entry, workspace, surroundings)).collect()))
}

fn entries_in(value: &Value, project: &Path) -> Option<Result<Vec<Entry>, Fault>> {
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
            let table =
                table.as_object().ok_or_else(|| (at.to_string(), "expected a map from names to servers".to_owned()))?;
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
    fn get<T: Default>(&self, key: &str, wanted: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T, Fault> {
        match &self.value[key] {
            Value::Null => Ok(T::default()),
            value => read(value).ok_or_else(|| (join(&self.path, key), format!("`{key}` must be {wanted}"))),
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
            return Err((fields.path.clone(), format!("the server `{name}` has neither `command` nor `url`")));
        }
        Ok(entry)
    }

    pub fn overridden_by(mut self, surroundings: &Surroundings) -> Self {
        let options = surroundings.overrides.of(&self.name);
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

    /// Later arguments and a URL's path are left out, because people put keys there.
    fn summary(&self) -> String {
        match (&self.command, &self.url) {
            (Some(command), _) => {
                let first = self.args.iter().take(2).find(|arg| !arg.starts_with('-'));
                format!("{command} {}", first.map_or("", String::as_str)).trim_end().to_owned()
            }
            (None, url) => url
                .as_deref()
                .and_then(|url| Some(reqwest::Url::parse(url).ok()?.origin().ascii_serialization()))
                .unwrap_or_default(),
        }
    }

    pub fn launch(&self, workspace: &Path, surroundings: &Surroundings) -> Result<Launch, String> {
        let variables = Variables { workspace, secrets: &surroundings.secrets };
        let Some(command) = &self.command else {
            if self.is_legacy_sse {
                return Err(
                    "it uses the retired HTTP+SSE transport; give the URL of its Streamable HTTP endpoint".to_owned()
                );
            }
            let url = variables.expand(self.url.as_deref().unwrap_or_default())?;
            for (name, value) in reqwest::Url::parse(&url)
                .iter()
                .flat_map(reqwest::Url::query_pairs)
                .filter(|(name, _)| sounds_secret(name))
            {
                surroundings.secrets.add(&format!("{}.{name}", self.name), &value);
            }
            return Ok(Launch::Http { url, headers: variables.expand_all(&self.name, &self.headers)? });
        };
        let mut env = match &self.env_file {
            Some(file) => {
                variables.expand_all(&self.name, &read_env_file(&workspace.join(variables.expand(file)?))?)?
            }
            None => BTreeMap::new(),
        };
        env.extend(variables.expand_all(&self.name, &self.env)?);
        env.retain(|name, _| !OWN_TOKENS.contains(&name.as_str()));
        let cwd = workspace.join(variables.expand(self.cwd.as_deref().unwrap_or_default())?);
        let mut words = vec![variables.expand(command)?];
        // Some clients accept a whole command line in `command`.
        if self.args.is_empty() && !cwd.join(&words[0]).exists() {
            words = shlex::split(&words[0]).filter(|split| !split.is_empty()).unwrap_or(words);
        }
        let program = words.remove(0);
        for arg in &self.args {
            words.push(variables.expand(arg)?);
        }
        Ok(Launch::Stdio { program, args: words, env, passed_env: self.passed_env.clone(), cwd })
    }
}

fn read_env_file(path: &Path) -> Result<BTreeMap<String, String>, String> {
    let text = files::read_text(path)?;
    let pairs =
        text.lines().map(str::trim).filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('='));
    Ok(pairs
        .map(|(name, value)| {
            (name.trim_start_matches("export ").trim().to_owned(), value.trim().trim_matches(['"', '\'']).to_owned())
        })
        .collect())
}
