//! One server: its connection, made when it is needed and again when it is lost, and its tools.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use planwright_core::plan::duration;
use planwright_core::run::Hold;
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use serde_json::Value;

use super::connection::{self, Connection, Listing};
use super::entry::Entry;
use super::error::ConnectError;
use super::launch::{Launch, LaunchError};
use super::places::{self, names_project};
use super::{cache, login, names};
use crate::call::{CallContext, CallError};
use crate::pacing::{Busy, Pacer, Refusal, Setback};
use crate::sources::{Freshness, Overrides, SourceContext, definitions};

/// Long enough for a package runner to download the server.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// For a server that the command can do without. An older server may ignore our first ten seconds of probing.
const BRIEF_START_TIMEOUT: Duration = Duration::from_secs(12);
/// New sessions for one request.
const MOST_RENEWALS: usize = 3;

pub struct Server {
    entry: Entry,
    /// An error here, such as an unset variable, concerns this server alone.
    launch: Result<Launch, LaunchError>,
    fingerprint: String,
    secrets: Secrets,
    project: PathBuf,
    /// The names of the arguments that the settings fix.
    fixed: Vec<String>,
    pub(super) overrides: Overrides,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    pacer: Pacer,
}

impl Server {
    pub(super) fn new(entry: Entry, workspace: &Path, context: &SourceContext) -> Self {
        let entry = entry.overridden_by(context);
        let launch = entry.launch(workspace, context);
        let fingerprint = launch.as_ref().map(|launch| launch.fingerprint(context)).unwrap_or_default();
        let (secrets, project) = (context.secrets.clone(), context.project.clone());
        let fixed = context.overrides.of(&entry.name).args.keys().cloned().collect();
        let (overrides, connection, pacer) = (context.overrides.clone(), Default::default(), Pacer::default());
        Self { launch, fingerprint, entry, secrets, project, fixed, overrides, connection, pacer }
    }

    /// For an entry that cannot be read, which costs the others nothing.
    pub(super) fn broken(name: &str, cause: String, context: &SourceContext) -> Self {
        Self {
            launch: Err(LaunchError::BadEntry(cause)),
            ..Self::new(Entry::at_url(name, ""), &context.project, context)
        }
    }

    /// Whether `.` in this argument would reach another folder than the project, were it passed as it is.
    fn would_miss_project(&self, argument: &str) -> bool {
        matches!(&self.launch, Ok(Launch::Stdio { cwd, .. }) if *cwd != self.project && names_project(argument))
    }

    /// A launcher may change the folder unseen, so a fixed argument is spelt out wherever the server starts.
    pub(super) fn with_whole_paths(&self, mut args: Value) -> Value {
        for (name, value) in args.as_object_mut().into_iter().flatten() {
            if self.url().is_none() && (self.fixed.contains(name) || self.would_miss_project(name)) {
                places::anchor(value, &self.project);
            }
        }
        args
    }

    pub(crate) fn at_url(name: &str, url: &str, context: &SourceContext) -> Self {
        let mut entry = Entry::at_url(name, url);
        entry.given_as = Some(url.to_owned());
        Self::new(entry, &context.project, context)
    }

    pub(crate) fn name(&self) -> &str {
        &self.entry.name
    }

    pub(crate) fn url(&self) -> Option<&str> {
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

    async fn setback(&self, error: ConnectError) -> Setback {
        match error {
            ConnectError::SignIn { challenge } => self.ask_to_sign_in(challenge.as_deref()).await.into(),
            ConnectError::Busy(busy) => Setback::Busy(Busy { cause: self.named(&busy.cause), ..busy }),
            other => self.named(other).into(),
        }
    }

    fn sign_in_advice(&self) -> String {
        let has_own = matches!(&self.launch, Ok(Launch::Http { headers, .. }) if connection::has_credentials(headers));
        let name = self.entry.given_as.as_deref().unwrap_or(self.name());
        let command = format!("run `planwright login {}`", shlex::try_quote(name).unwrap_or_default());
        format!("wants credentials, or refuses those it got; {}", if has_own { "mend its `headers`" } else { &command })
    }

    pub(crate) fn may_own(&self, tool: &str) -> bool {
        names::may_belong_to(tool, self.name())
    }

    pub(crate) fn call_timeout(&self) -> Option<Duration> {
        self.entry.call_timeout
    }

    pub(super) fn named(&self, cause: impl std::fmt::Display) -> String {
        format!("the server `{}` {cause}", self.name())
    }

    pub(crate) async fn listing(&self, freshness: Freshness, is_optional: bool) -> Result<Arc<Listing>, CallError> {
        let launch = self.launch.as_ref().map_err(|cause| self.named(format!("cannot be started: {cause}")))?;
        let open = self.connection.try_lock().ok().and_then(|slot| slot.clone());
        if let Some(open) = open.as_ref().filter(|open| freshness == Freshness::Cached && !open.is_stale()) {
            return Ok(open.listing());
        }
        if freshness == Freshness::Cached && open.is_none() {
            match cache::read(launch) {
                Some(cache::Cached::Tools(definitions) | cache::Cached::ToolsFor(definitions, _)) => {
                    return Ok(Arc::new(Listing { definitions, ..Listing::default() }));
                }
                Some(cache::Cached::Silence) if is_optional => {
                    return Err(self
                        .named("did not answer a moment ago and is left out; `planwright doctor` tries it again")
                        .into());
                }
                _ => {}
            }
        }
        let context = CallContext::outside_any_run();
        let list = |connection: Arc<Connection>| async move {
            let refreshed = tokio::time::timeout(START_TIMEOUT, connection.refresh()).await;
            refreshed.unwrap_or(Err(ConnectError::ListTimedOut)).map(Ok)
        };
        let timeout = if is_optional { BRIEF_START_TIMEOUT } else { START_TIMEOUT };
        let attempt = || async {
            self.attempt(timeout, &context, &list).await.map_err(|setback| match setback {
                // Only a run waits for a server that does not listen.
                Setback::Busy(busy) if busy.refusal == Refusal::NotListening && freshness == Freshness::Cached => {
                    busy.cause.into()
                }
                other => other,
            })
        };
        self.pacer.send(&context, attempt).await
    }

    /// Does `work` on an open connection, once the server is not too busy.
    pub(super) async fn exchange<T, Done: Future<Output = Result<Result<T, CallError>, ConnectError>>>(
        &self,
        context: &CallContext,
        work: impl Fn(Arc<Connection>) -> Done,
    ) -> Result<T, CallError> {
        self.pacer.send(context, || self.attempt(START_TIMEOUT, context, &work)).await
    }

    async fn attempt<T, Done: Future<Output = Result<Result<T, CallError>, ConnectError>>>(
        &self,
        start_timeout: Duration,
        context: &CallContext,
        work: &impl Fn(Arc<Connection>) -> Done,
    ) -> Result<T, Setback> {
        let mut renewals = 0..MOST_RENEWALS;
        loop {
            let connected = context.stop.run_until_cancelled(self.connect(start_timeout)).await;
            let connection = connected.ok_or_else(|| self.named("had not started yet"))??;
            let error = match work(connection.clone()).await {
                Ok(done) => return Ok(done?),
                Err(error) => error,
            };
            // A server that comes back may be another version, also if it keeps no sessions.
            if matches!(
                error,
                ConnectError::LostSession | ConnectError::Busy(Busy { refusal: Refusal::NotListening, .. })
            ) {
                self.connection.lock().await.take_if(|open| Arc::ptr_eq(open, &connection));
            }
            if !matches!(error, ConnectError::LostSession) || renewals.next().is_none() {
                return Err(self.setback(error).await);
            }
        }
    }

    /// The tools, and warnings about them.
    pub(crate) fn tools_in(&self, listing: &Listing) -> (Vec<Tool>, Vec<String>) {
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

    async fn connect(&self, default_timeout: Duration) -> Result<Arc<Connection>, Setback> {
        let mut slot = self.connection.lock().await;
        if let Some(open) = slot.as_ref().filter(|connection| connection.is_open()) {
            return Ok(open.clone());
        }
        let launch = self.launch.as_ref().map_err(|cause| self.named(cause))?;
        let timeout = self.entry.start_timeout.unwrap_or(default_timeout);
        tracing::info!(server = self.name(), is_remote = self.url().is_some(), "starting an MCP server");
        let root = launch.root(&self.project);
        let Ok(opened) = tokio::time::timeout(timeout, Connection::open(launch, root.as_ref(), &self.secrets)).await
        else {
            cache::write(launch, &cache::Cached::Silence);
            let advice = format!("if it is only slow, set `start_timeout` under [sources.{}]", self.name());
            return Err(self.named(format!("did not answer within {}; {advice}", duration::format(timeout))).into());
        };
        let connection = match opened {
            Ok(connection) => Arc::new(connection),
            Err(error) => {
                drop(slot);
                return Err(self.setback(error).await);
            }
        };
        let (listing, tools) = (connection.listing(), connection.listing().definitions.clone());
        // SDKs send 0 for a server whose author has not chosen, and planning would then start each server every time.
        let lifetime = listing.lifetime.filter(|time| !time.is_zero());
        cache::write(
            launch,
            &lifetime.map_or(cache::Cached::Tools(tools.clone()), |time| cache::Cached::ToolsFor(tools, time)),
        );
        Ok(slot.insert(connection).clone())
    }

    pub(crate) async fn close(&self) {
        if let Some(connection) = self.connection.lock().await.take().and_then(Arc::into_inner) {
            connection.close().await;
        }
    }
}
