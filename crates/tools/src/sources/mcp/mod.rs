//! Live MCP servers, started when they are first needed.

mod cache;
mod clients;
mod config;
mod connection;
mod launch;
pub mod login;
mod names;
mod packing;
mod places;
mod result;
mod sanitize;
mod summary;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::plan::duration;
use planwright_core::run::Hold;
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use serde_json::Value;

use super::{Freshness, SourceContext, definitions};
use crate::call::{CallContext, CallError, CallResult, Caller};
use config::Entry;
use connection::{ConnectError, Connection};
use launch::{Launch, LaunchError};

pub use clients::{client_configurations, server_names};
pub(super) use config::is_configuration;
pub(super) use connection::Listing;
pub(super) use places::names_project;

/// Long enough for a package runner to download the server.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// For a server that the command can do without. An older server may ignore our first ten seconds of probing.
const BRIEF_START_TIMEOUT: Duration = Duration::from_secs(12);

/// `None` if the document is no client configuration.
pub(super) fn servers_in(
    value: &Value,
    path: &Path,
    context: &SourceContext,
) -> Option<Result<Vec<Server>, config::Fault>> {
    let folder = path.parent().unwrap_or(path);
    let in_editor_folder = folder.file_name().is_some_and(|name| name == ".vscode" || name == ".cursor");
    let owner = folder.parent().filter(|owner| in_editor_folder && *owner != crate::system::home_folder());
    let workspace = owner.unwrap_or(&context.project);
    let entries = config::entries_in(value, &context.project)?;
    Some(entries.map(|entries| entries.into_iter().map(|entry| Server::new(entry, workspace, context)).collect()))
}

pub struct Server {
    entry: Entry,
    /// An error here, such as an unset variable, concerns this server alone.
    launch: Result<Launch, LaunchError>,
    fingerprint: String,
    secrets: Secrets,
    project: PathBuf,
    /// The names of the arguments that the settings fix.
    fixed: Vec<String>,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
}

impl Server {
    fn new(entry: Entry, workspace: &Path, context: &SourceContext) -> Self {
        let entry = entry.overridden_by(context);
        let launch = entry.launch(workspace, context);
        let fingerprint = launch.as_ref().map(|launch| launch.fingerprint(context)).unwrap_or_default();
        let (secrets, project) = (context.secrets.clone(), context.project.clone());
        let fixed = context.overrides.of(&entry.name).args.keys().cloned().collect();
        Self { launch, fingerprint, entry, secrets, project, fixed, connection: Default::default() }
    }

    /// Whether `.` in this argument would reach another folder than the project, were it passed as it is.
    fn would_miss_project(&self, argument: &str) -> bool {
        matches!(&self.launch, Ok(Launch::Stdio { cwd, .. }) if *cwd != self.project && names_project(argument))
    }

    /// A launcher may change the folder unseen, so a fixed argument is spelt out wherever the server starts.
    fn with_whole_paths(&self, mut args: Value) -> Value {
        for (name, value) in args.as_object_mut().into_iter().flatten() {
            if self.url().is_none() && (self.fixed.contains(name) || self.would_miss_project(name)) {
                places::anchor(value, &self.project);
            }
        }
        args
    }

    pub(super) fn at_url(name: &str, url: &str, context: &SourceContext) -> Self {
        let mut entry = Entry::at_url(name, url);
        entry.given_as = Some(url.to_owned());
        Self::new(entry, &context.project, context)
    }

    pub(super) fn name(&self) -> &str {
        &self.entry.name
    }

    pub(super) fn url(&self) -> Option<&str> {
        match &self.launch {
            Ok(Launch::Http { url, .. }) => Some(url),
            _ => None,
        }
    }

    /// Says how to sign in, and leaves the next call to connect anew.
    async fn ask_to_sign_in(&self, challenge: Option<&str>) -> CallError {
        self.connection.lock().await.take();
        if let (Some(url), Some(challenge)) = (self.url(), challenge) {
            login::note_challenge(url, challenge);
        }
        CallError::Held(Hold::Obstacle(self.named(self.sign_in_advice())))
    }

    async fn failure(&self, error: ConnectError) -> CallError {
        match error {
            ConnectError::SignIn { challenge } => self.ask_to_sign_in(challenge.as_deref()).await,
            other => self.named(other).into(),
        }
    }

    fn sign_in_advice(&self) -> String {
        let has_own = matches!(&self.launch, Ok(Launch::Http { headers, .. }) if connection::has_credentials(headers));
        let name = self.entry.given_as.as_deref().unwrap_or(self.name());
        let command = format!("run `planwright login {}`", shlex::try_quote(name).unwrap_or_default());
        format!("wants credentials, or refuses those it got; {}", if has_own { "mend its `headers`" } else { &command })
    }

    pub(super) fn may_own(&self, tool: &str) -> bool {
        names::may_belong_to(tool, self.name())
    }

    pub(super) fn call_timeout(&self) -> Option<Duration> {
        self.entry.call_timeout
    }

    fn named(&self, cause: impl std::fmt::Display) -> String {
        format!("the server `{}` {cause}", self.name())
    }

    pub(super) async fn listing(&self, freshness: Freshness, is_optional: bool) -> Result<Arc<Listing>, CallError> {
        let launch = self.launch.as_ref().map_err(|cause| self.named(format!("cannot be started: {cause}")))?;
        if freshness == Freshness::Cached {
            let open = self.connection.try_lock().ok().and_then(|slot| Some(slot.as_ref()?.listing()));
            if let Some(listing) = open {
                return Ok(listing);
            }
            match cache::read(launch) {
                Some(cache::Cached::Tools(definitions)) => {
                    return Ok(Arc::new(Listing { definitions, warnings: Vec::new() }));
                }
                Some(cache::Cached::Silence) if is_optional => {
                    return Err(self
                        .named("did not answer a moment ago and is left out; `planwright doctor` tries it again")
                        .into());
                }
                _ => {}
            }
        }
        let connection = self.connect(if is_optional { BRIEF_START_TIMEOUT } else { START_TIMEOUT }).await?;
        let refreshed = tokio::time::timeout(START_TIMEOUT, connection.refresh()).await;
        match refreshed.unwrap_or(Err(ConnectError::ListTimedOut)) {
            Ok(listing) => Ok(listing),
            Err(error) => Err(self.failure(error).await),
        }
    }

    /// The tools, and warnings about them.
    pub(super) fn tools_in(&self, listing: &Listing) -> (Vec<Tool>, Vec<String>) {
        let read = definitions::read(&Value::Array(listing.definitions.clone())).unwrap_or_default();
        let faults = read.faults.iter().map(|(_, cause)| format!("on the server `{}`, {cause}", self.name()));
        let warnings = listing.warnings.iter().map(|warning| self.named(warning)).chain(faults).collect();
        let mut tools = read.tools;
        tools.retain(|tool| self.entry.offers(&tool.name));
        let by_name: HashMap<&str, &Value> =
            listing.definitions.iter().filter_map(|entry| Some((entry["name"].as_str()?, entry))).collect();
        for tool in &mut tools {
            tool.entry = by_name.get(tool.name.as_str()).copied().cloned().unwrap_or_default();
            tool.binding = format!("mcp {} {}", self.fingerprint, tool.name);
            // An approval from when such a path meant the server's own folder must not hold.
            if tool.input().field_names().into_iter().any(|name| self.would_miss_project(name)) {
                tool.binding += ", with relative paths read from the project";
            }
            tool.name = names::qualified(self.name(), &tool.name);
        }
        (tools, warnings)
    }

    async fn connect(&self, default_timeout: Duration) -> Result<Arc<Connection>, CallError> {
        let mut slot = self.connection.lock().await;
        if let Some(open) = slot.as_ref().filter(|connection| connection.is_open()) {
            return Ok(open.clone());
        }
        let launch = self.launch.as_ref().map_err(|cause| self.named(cause))?;
        let timeout = self.entry.start_timeout.unwrap_or(default_timeout);
        tracing::info!(server = self.name(), is_remote = self.url().is_some(), "starting an MCP server");
        let Ok(opened) = tokio::time::timeout(timeout, Connection::open(launch, &self.secrets)).await else {
            cache::write(launch, &cache::Cached::Silence);
            let advice = format!("if it is only slow, set `start_timeout` under [sources.{}]", self.name());
            return Err(self.named(format!("did not answer within {}; {advice}", duration::format(timeout))).into());
        };
        let connection = match opened {
            Ok(connection) => Arc::new(connection),
            Err(error) => {
                drop(slot);
                return Err(self.failure(error).await);
            }
        };
        cache::write(launch, &cache::Cached::Tools(connection.listing().definitions.clone()));
        Ok(slot.insert(connection).clone())
    }

    async fn call(
        &self,
        connection: &Connection,
        tool: &str,
        args: Value,
        context: &CallContext,
    ) -> Result<Value, CallError> {
        match connection.call(tool, self.with_whole_paths(args), context).await {
            Err(CallError::Held(Hold::Obstacle(challenge))) => {
                Err(self.ask_to_sign_in(Some(challenge.as_str()).filter(|text| !text.is_empty())).await)
            }
            other => other,
        }
    }

    pub(super) async fn close(&self) {
        if let Some(connection) = self.connection.lock().await.take().and_then(Arc::into_inner) {
            connection.close().await;
        }
    }
}

/// A server, with the listing that an approval was compared with.
pub(super) struct AsListed {
    pub server: Arc<Server>,
    pub listing: Arc<Listing>,
}

impl AsListed {
    fn definition(&self, tool: &str) -> Option<&Value> {
        let is_it = |entry: &&Value| {
            entry["name"].as_str().is_some_and(|name| names::qualified(self.server.name(), name) == tool)
        };
        self.listing.definitions.iter().find(is_it)
    }

    async fn connect(&self, context: &CallContext) -> Result<Arc<Connection>, CallError> {
        let connected = context.stop.run_until_cancelled(self.server.connect(START_TIMEOUT)).await;
        connected.ok_or_else(|| self.server.named("had not started yet"))?
    }
}

impl Caller for AsListed {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let connection = self.connect(&context).await?;
            // A server that died and was started again may have come back as another version.
            let Some(definition) =
                self.definition(tool).filter(|approved| connection.listing().definitions.contains(approved))
            else {
                return Err(self
                    .server
                    .named(format!("has changed `{tool}` since the plan was approved, so it was not called"))
                    .into());
            };
            let reply =
                self.server.call(&connection, definition["name"].as_str().unwrap_or_default(), args, &context).await?;
            result::read(reply, &definition["outputSchema"])
        })
    }

    fn relay<'a>(
        &'a self,
        tool: &'a str,
        args: Value,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Value, CallError>> {
        let name = self.definition(tool).and_then(|definition| definition["name"].as_str()).unwrap_or(tool);
        Box::pin(async move {
            let result = self.server.call(&*self.connect(&context).await?, name, args, &context).await?;
            packing::unpack_in(result)
                .ok_or_else(|| CallError::Unknown("the tool's result is too large to pass on".into()))
        })
    }
}
