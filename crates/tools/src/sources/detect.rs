//! Finds out what a file, folder or URL holds.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use planwright_core::document::Document;
use planwright_core::limits::DOCUMENT_BYTES;
use planwright_net::http::{self, Purpose};
use planwright_net::secrets::sounds_secret;
use reqwest::Url;
use serde_json::Value;

use super::variables::Variables;
use super::{BUILTIN, Location, Reach, Source, SourceContext, SourceKind, builtin, mcp, openapi, saved, skills};
use crate::files;

impl Location {
    pub fn of(from: &str) -> Self {
        Self { from: from.to_owned(), name: None }
    }

    pub fn is_url(&self) -> bool {
        self.from.starts_with("http://") || self.from.starts_with("https://")
    }

    /// The name that it was given, else its file's stem or its address's domain.
    fn source_name(&self, surroundings: &SourceContext) -> String {
        self.name.clone().unwrap_or_else(|| {
            if !self.is_url() {
                return stem(&surroundings.project.join(&self.from).file_name().unwrap_or_default().to_string_lossy());
            }
            let variables = Variables { workspace: &surroundings.project, secrets: &surroundings.secrets };
            let url = variables.expand(&self.from).ok().and_then(|url| Url::parse(&url).ok());
            let host = url.as_ref().and_then(Url::domain).filter(|host| *host != "localhost");
            host.and_then(|host| host.rsplit('.').nth(1).or(Some(host))).unwrap_or("remote").to_owned()
        })
    }

    /// The same place, seen from any folder.
    pub fn anchored(mut self, folder: &Path) -> Self {
        if self.from.split(':').next() != Some(BUILTIN) && !self.is_url() {
            let home = self.from.strip_prefix("~/").map(|rest| crate::system::home_folder().join(rest));
            self.from = home
                .unwrap_or_else(|| folder.join(&self.from))
                .components()
                .collect::<std::path::PathBuf>()
                .display()
                .to_string();
        }
        self
    }
}

/// Credentials and headers are found by a source's name, so sources that would share one are each named by their whole place.
pub(super) fn named_apart(locations: &[Location], surroundings: &SourceContext) -> Vec<Location> {
    let described = |location: &Location| {
        (location.source_name(surroundings), location.clone().anchored(&surroundings.project).from)
    };
    let all: Vec<(String, String)> = locations.iter().map(described).collect();
    let named = |(location, (name, place)): (&Location, &(String, String))| {
        let is_shared = all.iter().any(|(other, elsewhere)| other == name && elsewhere != place);
        let own = Path::new(place).strip_prefix(&surroundings.project).ok().and_then(Path::to_str).unwrap_or(place);
        // The rest of an address may hold a key.
        let digest = planwright_core::digest::sha256(place.as_bytes());
        let own = if location.is_url() { format!("{name}-{}", &digest[digest.len() - 6..]) } else { own.to_owned() };
        let words = own.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let whole = is_shared.then(|| words.collect::<Vec<_>>().join("-"));
        Location { name: location.name.clone().or(whole), ..location.clone() }
    };
    locations.iter().zip(&all).map(named).collect()
}

/// What in a source's file says which programs are started, or where calls and their credentials go.
pub fn what_is_reached(path: &Path, project: &Path) -> Option<String> {
    let (value, _) = files::read_document(path, "").ok()?;
    if mcp::is_configuration(&value, project) {
        return files::read_text(path).ok();
    }
    let paths = value.get("openapi").and(value["paths"].as_object())?.values();
    let operations = paths.clone().filter_map(Value::as_object).flat_map(|item| item.values());
    let servers = [&value].into_iter().chain(paths).chain(operations).filter_map(|holder| holder.get("servers"));
    Some(servers.map(Value::to_string).collect())
}

pub(super) async fn open(
    location: &Location,
    kinds: &[Arc<dyn SourceKind>],
    surroundings: &SourceContext,
) -> Result<Vec<Source>, String> {
    if location.from == BUILTIN {
        let caller = Arc::new(builtin::Builtin::new(surroundings));
        return Ok(vec![Source::new(BUILTIN, "built-in tools", BUILTIN, builtin::tools(), Reach::Direct(caller))]);
    }
    if let Some(source) = kinds.iter().find_map(|kind| kind.open_named(&location.from, surroundings)) {
        return Ok(vec![source]);
    }
    if location.is_url() {
        return open_url(location, kinds, surroundings).await;
    }
    let path = surroundings.project.join(&location.from);
    let shown =
        path.strip_prefix(&surroundings.project).ok().filter(|inner| !inner.as_os_str().is_empty()).unwrap_or(&path);
    let origin = shown.display().to_string();
    let name = location.source_name(surroundings);
    if path.is_dir() || skills::is_skill_file(&path) {
        // A skill's own data files are no plans, and their faults are not ours to report.
        let mut files = files::under(&path, &["yaml", "yml", "json"]);
        files.retain(|file| {
            !file
                .ancestors()
                .take_while(|folder| folder.starts_with(&path))
                .any(|folder| folder.join("SKILL.md").exists())
        });
        return match (skills::open(&name, &origin, &path), saved::open(&name, &origin, &files)) {
            (Err(cause), Err(fault)) => Err(fault.map_or(cause.clone(), |fault| format!("{cause}; {fault}"))),
            (skills, plans) => Ok(skills.into_iter().chain(plans).collect()),
        };
    }
    let (value, source) = files::read_document(&path, &origin).map_err(|error| error.to_string())?;
    let place = |pointer: &str| {
        source.as_ref().map_or_else(|| format!("{origin}, at {pointer}"), |source| source.describe(pointer))
    };
    if saved::is_plan(&value) {
        return Ok(vec![saved::open(&name, &origin, &[path]).map_err(Option::unwrap_or_default)?]);
    }
    let document = super::Document { name: &name, origin: &origin, path: &path, value: &value };
    if let Some(source) = kinds.iter().find_map(|kind| kind.open_document(&document, surroundings)) {
        return Ok(vec![source?]);
    }
    match mcp::servers_in(&value, &path, surroundings) {
        Some(servers) => {
            let servers = servers.map_err(|(pointer, cause)| format!("{}: {cause}", place(&pointer)))?;
            Ok(servers.into_iter().map(|server| server_source(server, &origin)).collect())
        }
        None => from_document(&name, &origin, &value, None, &place, kinds, surroundings).map(|source| vec![source]),
    }
}

fn server_source(server: mcp::Server, origin: &str) -> Source {
    let server = Arc::new(server);
    Source::new(server.name(), "MCP server", origin, Vec::new(), Reach::Server(server.clone()))
}

fn stem(file_name: &str) -> String {
    file_name.trim_start_matches('.').split('.').next().unwrap_or_default().to_owned()
}

fn from_document(
    name: &str,
    origin: &str,
    value: &Value,
    url: Option<&Url>,
    place: &dyn Fn(&str) -> String,
    kinds: &[Arc<dyn SourceKind>],
    surroundings: &SourceContext,
) -> Result<Source, String> {
    if value.get("swagger").is_some() {
        return Err(format!("{}: this is Swagger 2.0; convert it to OpenAPI 3.0 or 3.1", place("/swagger")));
    }
    if value.get("openapi").is_some() {
        return openapi::open(name, origin, value, url, surroundings)
            .map_err(|(pointer, cause)| format!("{}: {cause}", place(&pointer)));
    }
    let Some(read) = super::read_definitions(value, kinds) else {
        let mut formats = vec![
            "an MCP client configuration (`mcpServers`)",
            "an OpenAPI document (`openapi`)",
            "a list of tool definitions (`tools`)",
        ];
        formats.extend(kinds.iter().filter_map(|kind| kind.format()));
        let last = formats.pop().unwrap_or_default();
        return Err(format!("{origin} holds no tools: expected {}, or {last}", formats.join(", ")));
    };
    let mut faults = read.faults.iter().take(20).map(|(pointer, cause)| format!("{}: {cause}", place(pointer)));
    if read.tools.is_empty() {
        return Err(faults.next().unwrap_or_else(|| format!("{origin}: the list of tools is empty")));
    }
    let reach = Reach::None("holds only its definition; pass the server's own configuration to run it");
    Ok(Source { warnings: faults.collect(), ..Source::new(name, "tool definitions", origin, read.tools, reach) })
}

/// A URL that answers a GET with a document is that document; any other is taken for an MCP endpoint.
///
/// A fetched document never counts as a client configuration, which could start commands.
async fn open_url(
    location: &Location,
    kinds: &[Arc<dyn SourceKind>],
    surroundings: &SourceContext,
) -> Result<Vec<Source>, String> {
    let origin = &location.from;
    refuse_written_secret(origin)?;
    let variables = Variables { workspace: &surroundings.project, secrets: &surroundings.secrets };
    let url = Url::parse(&variables.expand(origin).map_err(|error| error.to_string())?)
        .map_err(|error| format!("`{origin}` is not a URL: {error}"))?;
    let name = location.source_name(surroundings);
    let headers =
        variables.expand_all(&name, &surroundings.overrides.of(&name).headers).map_err(|error| error.to_string())?;
    let headers = http::headers(&headers).map_err(|error| error.to_string())?;
    let request = http::client(Purpose::Read)
        .map_err(|error| error.to_string())?
        .get(url.clone())
        .headers(headers)
        .header("accept", "application/json, application/yaml, */*");
    let names_file = [".json", ".yaml", ".yml"].iter().any(|ending| url.path().to_lowercase().ends_with(ending));
    let fetched = async {
        let response = request
            .timeout(Duration::from_secs(30))
            .send()
            .await
            .map_err(|error| http::root_cause(&error.without_url()))?;
        let is_stream = response
            .headers()
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        if !response.status().is_success() || is_stream {
            return Err(format!("the server answered {}", response.status()));
        }
        http::read_body(response, DOCUMENT_BYTES).await.map_err(|error| error.to_string())
    };
    let mut is_document = names_file;
    let source = fetched.await.map_err(|cause| format!("cannot fetch {origin}: {cause}")).and_then(|bytes| {
        let Document { source, value } = Document::parse(origin, &bytes).map_err(|error| error.in_file(origin))?;
        is_document |= value.get("openapi").or(value.get("swagger")).is_some();
        from_document(&name, origin, &value, Some(&url), &|pointer| source.describe(pointer), kinds, surroundings)
    });
    match source {
        Err(_) if !is_document => Ok(vec![server_source(mcp::Server::at_url(&name, origin, surroundings), origin)]),
        other => other.map(|source| vec![source]),
    }
}

/// A run remembers its sources, so a secret written into one would reach the store.
fn refuse_written_secret(written: &str) -> Result<(), String> {
    let Ok(url) = Url::parse(written) else { return Ok(()) };
    let is_written = |value: &str| !value.is_empty() && !value.starts_with('$');
    if url.password().is_some_and(is_written)
        || url.query_pairs().any(|(name, value)| sounds_secret(&name) && is_written(&value))
    {
        let host = url.host_str().unwrap_or_default();
        return Err(format!(
            "the URL of `{host}` holds a secret; put it in an environment variable and write `${{NAME}}` in its place"
        ));
    }
    Ok(())
}
