//! Finds out what a file, folder or URL holds.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use planwright_core::document::Document;
use planwright_core::limits::DOCUMENT_BYTES;
use planwright_net::http::{self, HttpError, Purpose};
use planwright_net::secrets::sounds_secret;
use reqwest::Url;
use serde_json::Value;

use super::error::OpenError;
use super::variables::Variables;
use super::{BUILTIN, Location, Reach, Source, SourceContext, SourceOpener, builtin, mcp, openapi, saved, skills};
use crate::files::{self, FileError};

impl Location {
    pub fn of(from: &str) -> Self {
        Self { from: from.to_owned(), name: None }
    }

    pub fn is_url(&self) -> bool {
        self.from.starts_with("http://") || self.from.starts_with("https://")
    }

    /// The name that it was given, else its file's stem or its address's domain.
    fn source_name(&self, context: &SourceContext) -> String {
        self.name.clone().unwrap_or_else(|| {
            if !self.is_url() {
                return stem(&context.project.join(&self.from).file_name().unwrap_or_default().to_string_lossy());
            }
            let variables = Variables { workspace: &context.project, secrets: &context.secrets };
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
pub(super) fn named_apart(locations: &[Location], context: &SourceContext) -> Vec<Location> {
    let described =
        |location: &Location| (location.source_name(context), location.clone().anchored(&context.project).from);
    let all: Vec<(String, String)> = locations.iter().map(described).collect();
    let named = |(location, (name, place)): (&Location, &(String, String))| {
        let is_shared = all.iter().any(|(other, elsewhere)| other == name && elsewhere != place);
        let own = Path::new(place).strip_prefix(&context.project).ok().and_then(Path::to_str).unwrap_or(place);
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
    openapi::is_description(&value).then(|| openapi::addresses(value, path, project))?
}

pub(super) async fn open(
    location: &Location,
    openers: &[Arc<dyn SourceOpener>],
    context: &SourceContext,
) -> Result<Vec<Source>, OpenError> {
    if location.from == BUILTIN {
        let caller = Arc::new(builtin::Builtin::new(context));
        return Ok(vec![Source::new(BUILTIN, "built-in tools", BUILTIN, builtin::tools(), Reach::Direct(caller))]);
    }
    if let Some(source) = openers.iter().find_map(|opener| opener.open_named(&location.from, context)) {
        return Ok(vec![source]);
    }
    if location.is_url() {
        return open_url(location, openers, context).await;
    }
    let path = context.project.join(&location.from);
    let shown = path.strip_prefix(&context.project).ok().filter(|inner| !inner.as_os_str().is_empty()).unwrap_or(&path);
    let origin = shown.display().to_string();
    let name = location.source_name(context);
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
            (Err(OpenError::NothingUsable(skills)), Err(OpenError::NothingUsable(plans))) => {
                Err(OpenError::NothingUsable([skills, plans].concat()))
            }
            (skills, plans) => Ok(skills.into_iter().chain(plans).collect()),
        };
    }
    let (mut value, source) = files::read_document(&path, &origin)?;
    let place = |pointer: &str| {
        source.as_ref().map_or_else(|| format!("{origin}, at {pointer}"), |source| source.describe(pointer))
    };
    if openapi::is_description(&value) {
        openapi::bundle::add_files(&mut value, &path, &context.project);
        let source = openapi::open(&name, &origin, value, None, context);
        return Ok(vec![source.map_err(|(pointer, cause)| invalid(place(&pointer), cause))?]);
    }
    if saved::is_plan(&value) {
        return Ok(vec![saved::open(&name, &origin, &[path])?]);
    }
    let document = super::Document { name: &name, origin: &origin, path: &path, value: &value };
    if let Some(source) = openers.iter().find_map(|opener| opener.open_document(&document, context)) {
        return Ok(vec![source?]);
    }
    match mcp::servers_in(&value, &path, &place, context) {
        Some(servers) => {
            let servers = servers.map_err(|(pointer, cause)| invalid(place(&pointer), cause))?;
            Ok(servers.into_iter().map(|server| server_source(server, &origin)).collect())
        }
        None => from_definitions(&name, &origin, &value, &place, openers).map(|source| vec![source]),
    }
}

fn invalid(place: String, cause: impl ToString) -> OpenError {
    OpenError::Invalid { place, cause: cause.to_string() }
}

fn server_source(server: mcp::Server, origin: &str) -> Source {
    let server = Arc::new(server);
    Source::new(server.name(), "MCP server", origin, Vec::new(), Reach::Server(server.clone()))
}

fn stem(file_name: &str) -> String {
    file_name.trim_start_matches('.').split('.').next().unwrap_or_default().to_owned()
}

fn from_definitions(
    name: &str,
    origin: &str,
    value: &Value,
    place: &dyn Fn(&str) -> String,
    openers: &[Arc<dyn SourceOpener>],
) -> Result<Source, OpenError> {
    let Some(read) = super::read_definitions(value, openers) else {
        let mut formats = vec![
            "an MCP client configuration (`mcpServers`)",
            "an OpenAPI document (`openapi`)",
            "a list of tool definitions (`tools`)",
        ];
        formats.extend(openers.iter().filter_map(|opener| opener.format()));
        let last = formats.pop().unwrap_or_default();
        return Err(OpenError::UnknownFormat { origin: origin.to_owned(), formats, last });
    };
    let mut faults = read.faults.iter().take(20).map(|(pointer, cause)| invalid(place(pointer), cause));
    if read.tools.is_empty() {
        return Err(faults.next().unwrap_or_else(|| invalid(origin.to_owned(), "the list of tools is empty")));
    }
    let reach = Reach::None("holds only its definition; pass the server's own configuration to run it");
    let warnings = faults.map(|fault| fault.to_string()).collect();
    Ok(Source { warnings, ..Source::new(name, "tool definitions", origin, read.tools, reach) })
}

/// A URL that answers a GET with a document is that document; any other is taken for an MCP endpoint.
///
/// A fetched document never counts as a client configuration, which could start commands.
async fn open_url(
    location: &Location,
    openers: &[Arc<dyn SourceOpener>],
    context: &SourceContext,
) -> Result<Vec<Source>, OpenError> {
    let origin = &location.from;
    refuse_written_secret(origin)?;
    let variables = Variables { workspace: &context.project, secrets: &context.secrets };
    let url = Url::parse(&variables.expand(origin)?)
        .map_err(|error| OpenError::NotUrl { origin: origin.clone(), cause: error.to_string() })?;
    let name = location.source_name(context);
    let headers = variables.expand_all(&name, &context.overrides.of(&name).headers)?;
    let headers = http::headers(&headers)?;
    let request = http::client(Purpose::Read)?
        .get(url.clone())
        .headers(headers.clone())
        .header("accept", "application/json, application/yaml, */*");
    let names_file = [".json", ".yaml", ".yml"].iter().any(|ending| url.path().to_lowercase().ends_with(ending));
    let unreachable = |source: HttpError| OpenError::Unreachable { origin: origin.clone(), source };
    let fetched = async {
        let response =
            request.timeout(Duration::from_secs(30)).send().await.map_err(|error| unreachable(error.into()))?;
        let is_stream = response
            .headers()
            .get("content-type")
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        if !response.status().is_success() || is_stream {
            return Err(OpenError::NotServed { origin: origin.clone(), status: response.status() });
        }
        http::read_body(response, DOCUMENT_BYTES).await.map_err(unreachable)
    };
    let parsed =
        fetched.await.and_then(|bytes| Ok(Document::parse(origin, &bytes).map_err(FileError::syntax(origin))?));
    let source = match parsed {
        Ok(Document { source, mut value }) if openapi::is_description(&value) => {
            openapi::bundle::add_fetched(&mut value, &url, &headers).await;
            let opened = openapi::open(&name, origin, value, Some(&url), context);
            return Ok(vec![opened.map_err(|(pointer, cause)| invalid(source.describe(&pointer), cause))?]);
        }
        other => other.and_then(|Document { source, value }| {
            from_definitions(&name, origin, &value, &|pointer| source.describe(pointer), openers)
        }),
    };
    match source {
        Err(_) if !names_file => Ok(vec![server_source(mcp::Server::at_url(&name, origin, context), origin)]),
        other => other.map(|source| vec![source]),
    }
}

/// A run remembers its sources, so a secret written into one would reach the store.
fn refuse_written_secret(written: &str) -> Result<(), OpenError> {
    let Ok(url) = Url::parse(written) else { return Ok(()) };
    let is_written = |value: &str| !value.is_empty() && !value.starts_with('$');
    if url.password().is_some_and(is_written)
        || url.query_pairs().any(|(name, value)| sounds_secret(&name) && is_written(&value))
    {
        return Err(OpenError::SecretInUrl { host: url.host_str().unwrap_or_default().to_owned() });
    }
    Ok(())
}
