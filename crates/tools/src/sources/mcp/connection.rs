//! One open connection to a server of either protocol era, over stdio or Streamable HTTP.

use std::collections::{HashMap, HashSet};
use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::run::Hold;
use planwright_net::http::{self, HttpError, Purpose};
use planwright_net::secrets::Secrets;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientConfig, ClientRequest, Implementation, ListToolsRequest,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, ProtocolVersion,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, NotificationContext, PeerRequestOptions, RunningService,
    serve_client_with_lifecycle,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransport, StreamableHttpClientTransportConfig};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Value, json};

use super::launch::Launch;
use crate::call::{Attempt, CallContext, CallError};
use crate::files;
use crate::process::{self, Group, Tail};

/// A listing this young is still the live one, so that runs which start together share it.
const FRESH: Duration = Duration::from_secs(1);
const MOST_PAGES: usize = 10_000;
/// A reply holds its output twice, as text and as structure.
const LONGEST_MESSAGE: usize = 3 * OUTPUT_BYTES;
/// How often a server may ask to be called again with a state of its own.
const MOST_ROUNDS: usize = 10;

#[derive(Clone, Default)]
struct Listener(Arc<Mutex<HashMap<ProgressToken, Arc<dyn Attempt>>>>);

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("planwright", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        if let Some(attempt) = self.0.lock().get(&progress.progress_token) {
            attempt.report_progress(progress.progress, progress.total, progress.message);
        }
    }
}

type Client = RunningService<RoleClient, Listener>;

pub(super) struct Connection {
    client: Client,
    child: Option<(Group, Tail)>,
    /// With when it was taken.
    listing: Mutex<Option<(Arc<Listing>, Instant)>>,
}

#[derive(Default, PartialEq, Eq)]
pub struct Listing {
    pub definitions: Vec<Value>,
    pub warnings: Vec<String>,
}

/// Each message continues the sentence "the server NAME ...".
#[derive(Debug, thiserror::Error)]
pub(super) enum ConnectError {
    #[error("wants credentials")]
    SignIn { challenge: Option<String> },
    #[error("cannot be started: `{program}`: {}; {advice}", files::cause(source))]
    CannotStart { program: String, source: io::Error, advice: &'static str },
    #[error("has no pipes")]
    NoPipes,
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("ended before it answered ({status}){stderr}")]
    Ended { status: ExitStatus, stderr: String },
    #[error("does not speak MCP: {cause}")]
    NotMcp { cause: String },
    #[error("cannot be reached: {cause}; check its `url`")]
    Unreachable { cause: String },
    #[error("did not list its tools: {cause}")]
    NotListed { cause: String },
    #[error("did not list its tools in time")]
    ListTimedOut,
}

pub(super) fn has_credentials(headers: &std::collections::BTreeMap<String, String>) -> bool {
    headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

fn wants_sign_in(error: &ServiceError) -> bool {
    error.is_authorization_required() || error.auth_challenge().is_some()
}

impl Connection {
    pub async fn open(launch: &Launch, secrets: &Secrets) -> Result<Self, ConnectError> {
        let probing = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let connection = match Self::handshake(launch, probing, secrets).await {
            // Some older servers exit, or answer nonsense, when the first request is not `initialize`. `rmcp`
            // falls back only after a proper error or silence, and cannot start the process again.
            Err(ConnectError::Ended { .. } | ConnectError::NotMcp { .. } | ConnectError::Unreachable { .. }) => {
                Self::handshake(launch, ClientLifecycleMode::Initialize, secrets).await
            }
            other => other,
        }?;
        connection.refresh().await?;
        Ok(connection)
    }

    pub fn listing(&self) -> Arc<Listing> {
        self.listing.lock().as_ref().map(|(listing, _)| listing.clone()).unwrap_or_default()
    }

    /// A server may change its tools while it runs.
    pub async fn refresh(&self) -> Result<Arc<Listing>, ConnectError> {
        if self.listing.lock().as_ref().is_none_or(|(_, taken)| taken.elapsed() > FRESH) {
            match self.list_tools().await {
                Ok(listing) => *self.listing.lock() = Some((Arc::new(listing), Instant::now())),
                Err(error) if wants_sign_in(&error) => {
                    return Err(ConnectError::SignIn { challenge: error.auth_challenge().map(str::to_owned) });
                }
                Err(error) => {
                    return Err(ConnectError::NotListed { cause: self.explain(&error).await });
                }
            }
        }
        Ok(self.listing())
    }

    async fn handshake(launch: &Launch, mode: ClientLifecycleMode, secrets: &Secrets) -> Result<Self, ConnectError> {
        let (client, child) = match launch {
            Launch::Stdio { program, args, env, passed_env, cwd } => {
                let mut command = process::command(program, passed_env);
                let mut group = Group::spawn(command.args(args).envs(env).current_dir(cwd)).map_err(|source| {
                    let advice = if cwd.is_dir() {
                        "install it, or give its full path in `command`"
                    } else {
                        "its `cwd` is not a folder"
                    };
                    ConnectError::CannotStart { program: program.clone(), source, advice }
                })?;
                let stderr = Tail::of(group.child.stderr.take());
                let (stdout, stdin) =
                    group.child.stdout.take().zip(group.child.stdin.take()).ok_or(ConnectError::NoPipes)?;
                let transport =
                    AsyncRwTransport::new_client(super::sanitize::sanitized(stdout, LONGEST_MESSAGE), stdin)
                        .with_max_line_length(LONGEST_MESSAGE);
                match serve_client_with_lifecycle(Listener::default(), transport, mode).await {
                    Ok(client) => (client, Some((group, stderr))),
                    Err(error) => {
                        return Err(match (with_stderr(String::new(), &stderr).await, group.child.try_wait()) {
                            (stderr, Ok(Some(status))) => ConnectError::Ended { status, stderr },
                            (stderr, _) => ConnectError::NotMcp { cause: handshake_cause(&error) + &stderr },
                        });
                    }
                }
            }
            Launch::Http { url, headers } => {
                let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                config.custom_headers =
                    headers.iter().map(|(name, value)| http::header(name, value)).collect::<Result<_, _>>()?;
                (config.max_sse_event_size, config.max_json_response_size) = (LONGEST_MESSAGE, LONGEST_MESSAGE);
                // The run machine owns the limit on calls at once.
                config.max_concurrent_requests = 1024;
                let plain = http::client(Purpose::Write)?;
                let signed = if has_credentials(headers) {
                    Ok(None)
                } else {
                    super::login::signed_in(url, plain.clone(), secrets).await
                };
                let served = match signed.map_err(|_| ConnectError::SignIn { challenge: None })? {
                    Some(signed) => {
                        let transport = StreamableHttpClientTransport::with_client(signed, config);
                        serve_client_with_lifecycle(Listener::default(), transport, mode).await
                    }
                    None => {
                        let transport = StreamableHttpClientTransport::with_client(plain, config);
                        serve_client_with_lifecycle(Listener::default(), transport, mode).await
                    }
                };
                let client = served.map_err(|error| {
                    if error.is_authorization_required() || error.auth_challenge().is_some() {
                        ConnectError::SignIn { challenge: error.auth_challenge().map(str::to_owned) }
                    } else {
                        ConnectError::Unreachable { cause: handshake_cause(&error) }
                    }
                })?;
                (client, None)
            }
        };
        Ok(Self { client, child, listing: Mutex::default() })
    }

    /// Reads each page as plain JSON, so that one malformed tool does not cost the others.
    async fn list_tools(&self) -> Result<Listing, ServiceError> {
        let mut listing = Listing::default();
        if self.client.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
            listing.warnings.push("does not declare that it has tools".to_owned());
        }
        let (mut cursor, mut cursors, mut names) = (None, HashSet::new(), HashSet::new());
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let page = json!(self.client.send_request(ClientRequest::ListToolsRequest(request)).await?);
            let tools = page["tools"].as_array().ok_or(ServiceError::UnexpectedResponse)?;
            listing.definitions.extend(tools.iter().filter(|tool| names.insert(tool["name"].to_string())).cloned());
            let Some(next) = page["nextCursor"].as_str() else { return Ok(listing) };
            if !cursors.insert(next.to_owned()) || cursors.len() == MOST_PAGES {
                listing.warnings.push(format!(
                    "repeats its cursor or never ends its list, so only its first {} tools are known",
                    listing.definitions.len()
                ));
                return Ok(listing);
            }
            cursor = Some(next.to_owned());
        }
    }

    pub fn is_open(&self) -> bool {
        !self.client.is_closed() && !self.client.is_transport_closed()
    }

    /// The `tools/call` result, as JSON. A call that is held has the server's challenge as its obstacle.
    pub async fn call(&self, tool: &str, args: Value, context: &CallContext) -> Result<Value, CallError> {
        let mut params = CallToolRequestParams::new(tool.to_owned());
        params.arguments = Some(if let Value::Object(fields) = args { fields } else { Default::default() });
        for _ in 0..MOST_ROUNDS {
            let reply = self.call_once(params.clone(), context).await?;
            if reply["resultType"] != "input_required" {
                return Ok(reply);
            }
            if reply["inputRequests"].as_object().is_some_and(|requests| !requests.is_empty()) {
                return Err("the tool asks for input in the middle of its call, which a plan cannot give"
                    .to_owned()
                    .into());
            }
            params.request_state = reply["requestState"].as_str().map(str::to_owned);
        }
        Err(CallError::Unknown(format!("the tool had no result after {MOST_ROUNDS} rounds")))
    }

    async fn call_once(&self, params: CallToolRequestParams, context: &CallContext) -> Result<Value, CallError> {
        let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        let mut pending = match self.client.send_cancellable_request(request, PeerRequestOptions::no_options()).await {
            Ok(pending) => pending,
            Err(error) => return Err(CallError::Failed(self.explain(&error).await)),
        };
        let listeners = &self.client.service().0;
        listeners.lock().insert(pending.progress_token.clone(), context.attempt.clone());
        let reply = context.stop.run_until_cancelled(&mut pending.rx).await;
        listeners.lock().remove(&pending.progress_token);
        let Some(reply) = reply else {
            let _ = tokio::time::timeout(
                Duration::from_millis(500),
                pending.cancel(Some("stopped by Planwright".to_owned())),
            )
            .await;
            return Err(CallContext::stopped());
        };
        match reply.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(json!(result)),
            // This is how a remote server's 500 arrives when it has a JSON-RPC body.
            Err(ServiceError::McpError(error))
                if self.child.is_none() && error.code == rmcp::model::ErrorCode::INTERNAL_ERROR =>
            {
                Err(CallError::Unknown(error.message.into_owned()))
            }
            Err(ServiceError::McpError(error)) => Err(CallError::Failed(error.message.into_owned())),
            Err(error) if wants_sign_in(&error) => {
                Err(CallError::Held(Hold::Obstacle(error.auth_challenge().unwrap_or_default().to_owned())))
            }
            Err(error) => Err(CallError::Unknown(self.explain(&error).await)),
        }
    }

    async fn explain(&self, error: &ServiceError) -> String {
        let cause = match error {
            ServiceError::TransportClosed => "the connection to the server closed".to_owned(),
            ServiceError::McpError(error) => error.message.to_string(),
            other => http::root_cause(other),
        };
        match &self.child {
            Some((_, stderr)) => with_stderr(cause, stderr).await,
            None => cause,
        }
    }

    /// Closes the server's input, and signals it only if it lingers.
    pub async fn close(mut self) {
        let _ = self.client.close_with_timeout(Duration::from_millis(500)).await;
        if let Some((group, _)) = self.child {
            group.stop(Duration::from_millis(500)).await;
        }
    }
}

fn handshake_cause(error: &ClientInitializeError) -> String {
    let cause = match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => return handshake_cause(fallback),
        ClientInitializeError::TransportError { error, .. } => http::root_cause(error.error.as_ref()),
        other => other.to_string(),
    };
    planwright_core::text::clip(&cause, 300).into_owned()
}

async fn with_stderr(cause: String, stderr: &Tail) -> String {
    match stderr.text().await {
        text if text.is_empty() => cause,
        text => format!("{cause}; it last wrote: {text}"),
    }
}
