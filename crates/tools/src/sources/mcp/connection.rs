//! One open connection to a server of either protocol era, over stdio or Streamable HTTP.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planwright_net::http::{self, Purpose};
use planwright_net::secrets::Secrets;
use reqwest::Url;
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams,
    ProtocolVersion, ReadResourceRequest, ReadResourceRequestParams,
};
use rmcp::service::{ClientLifecycleMode, PeerRequestOptions, RunningService, serve_client_with_lifecycle};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransport, StreamableHttpClientTransportConfig};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};

use super::error::{ConnectError, handshake_cause};
use super::http::{Http, LONGEST_MESSAGE};
use super::launch::{Launch, from_home};
use super::listener::Listener;
use super::sanitize::{NEEDS_TASK, UNREADABLE};
use crate::call::{CallContext, CallError};
use crate::process::{self, Group, Tail};

/// A listing this young is still the live one, so that runs which start together share it.
const FRESH: Duration = Duration::from_secs(1);
const MOST_PAGES: usize = 10_000;
/// A server takes up its roots in the background, and refuses calls until then.
const TIME_FOR_ROOTS: Duration = Duration::from_millis(150);
/// How often a server may ask to be called again with a state of its own.
const MOST_ROUNDS: usize = 10;

/// The inner error is the call's own. After the outer one, the tool has not run.
pub(super) type Reply = Result<Result<Value, CallError>, ConnectError>;
type Client = RunningService<RoleClient, Listener>;

pub(super) struct Connection {
    client: Client,
    child: Option<(Group, Tail)>,
    /// With when it was taken.
    listing: Mutex<Option<(Arc<Listing>, Instant)>>,
    /// Calls that start together list the tools once.
    refreshing: tokio::sync::Mutex<()>,
}

#[derive(Default, PartialEq, Eq)]
pub struct Listing {
    pub definitions: Vec<Value>,
    pub warnings: Vec<String>,
    /// How long the server says that it holds.
    pub lifetime: Option<Duration>,
}

pub(super) fn has_credentials(headers: &std::collections::BTreeMap<String, String>) -> bool {
    headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

impl Connection {
    /// `root` is the folder that the server is offered.
    pub async fn open(launch: &Launch, root: Option<&Url>, secrets: &Secrets) -> Result<Self, ConnectError> {
        let probing = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let connection = match Self::handshake(launch, root, probing, secrets).await {
            // Some older servers exit, or answer nonsense, when the first request is not `initialize`. `rmcp`
            // falls back only after a proper error or silence, and cannot start the process again.
            Err(ConnectError::Ended { .. } | ConnectError::NotMcp { .. } | ConnectError::Unreachable { .. }) => {
                Self::handshake(launch, root, ClientLifecycleMode::Initialize, secrets).await
            }
            other => other,
        }?;
        connection.refresh().await?;
        if connection.client.service().was_asked_for_roots.load(Ordering::Relaxed) {
            tokio::time::sleep(TIME_FOR_ROOTS).await;
        }
        Ok(connection)
    }

    pub fn listing(&self) -> Arc<Listing> {
        self.listing.lock().as_ref().map(|(listing, _)| listing.clone()).unwrap_or_default()
    }

    /// Whether the server has said that its tools have changed, or that their list would not hold this long.
    pub fn is_stale(&self) -> bool {
        let has_expired = |(listing, taken): &(Arc<Listing>, Instant)| {
            listing.lifetime.is_some_and(|time| taken.elapsed() > time.max(FRESH))
        };
        self.client.service().has_new_tools.load(Ordering::Relaxed)
            || self.listing.lock().as_ref().is_none_or(has_expired)
    }

    /// A server may change its tools while it runs, and need not say so.
    pub async fn refresh(&self) -> Result<Arc<Listing>, ConnectError> {
        self.list_if(|| {
            self.is_stale() || self.listing.lock().as_ref().is_none_or(|(_, taken)| taken.elapsed() > FRESH)
        })
        .await
    }

    pub async fn current(&self) -> Result<Arc<Listing>, ConnectError> {
        self.list_if(|| self.is_stale()).await
    }

    async fn list_if(&self, is_needed: impl Fn() -> bool) -> Result<Arc<Listing>, ConnectError> {
        let _one_at_a_time = self.refreshing.lock().await;
        if is_needed() {
            // Until a new list has come, the old one counts as stale, also if this is given up on.
            self.client.service().has_new_tools.store(false, Ordering::Relaxed);
            self.listing.lock().take();
            match self.list_tools().await {
                Ok(listing) => *self.listing.lock() = Some((Arc::new(listing), Instant::now())),
                Err(error) if let Some(known) = ConnectError::of_request(&error) => return Err(known),
                Err(error) => return Err(ConnectError::NotListed { cause: self.explain(&error).await }),
            }
        }
        Ok(self.listing())
    }

    async fn handshake(
        launch: &Launch,
        root: Option<&Url>,
        mode: ClientLifecycleMode,
        secrets: &Secrets,
    ) -> Result<Self, ConnectError> {
        let listener = Listener { root: root.cloned(), ..Listener::default() };
        let (client, child) = match launch {
            Launch::Stdio { program, args, env, passed_env, cwd } => {
                let mut command = process::command(program, passed_env);
                command
                    .args(args.iter().map(|word| from_home(word)))
                    .envs(env.iter().map(|(name, value)| (name, from_home(value))));
                let mut group = Group::spawn(command.current_dir(cwd)).map_err(|source| {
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
                match serve_client_with_lifecycle(listener, transport, mode).await {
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
                // A new session may have other tools, so it is made with a listing.
                config.reinit_on_expired_session = false;
                let plain = Http(http::client(Purpose::Write)?);
                let signed = if has_credentials(headers) {
                    Ok(None)
                } else {
                    super::login::signed_in(url, plain.clone(), secrets).await
                };
                let served = match signed.map_err(|_| ConnectError::SignIn { challenge: None })? {
                    Some(signed) => {
                        let transport = StreamableHttpClientTransport::with_client(signed, config);
                        serve_client_with_lifecycle(listener, transport, mode).await
                    }
                    None => {
                        let transport = StreamableHttpClientTransport::with_client(plain, config);
                        serve_client_with_lifecycle(listener, transport, mode).await
                    }
                };
                (served.map_err(|error| ConnectError::of_remote_handshake(&error))?, None)
            }
        };
        Ok(Self { client, child, listing: Mutex::default(), refreshing: Default::default() })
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
            for tool in tools.iter().filter(|tool| names.insert(tool["name"].to_string())) {
                if tool["_meta"][NEEDS_TASK] == true {
                    listing.warnings.push(format!(
                        "runs {} only as a task, which is not supported, so it is set aside",
                        tool["name"]
                    ));
                } else {
                    listing.definitions.push(tool.clone());
                }
            }
            listing.lifetime =
                page["ttlMs"].as_u64().map(Duration::from_millis).into_iter().chain(listing.lifetime).min();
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

    /// The `tools/call` result, as JSON.
    pub async fn call(&self, tool: &str, args: Value, context: &CallContext) -> Reply {
        let mut params = CallToolRequestParams::new(tool.to_owned());
        params.arguments = Some(if let Value::Object(fields) = args { fields } else { Default::default() });
        for _ in 0..MOST_ROUNDS {
            let reply =
                match self.ask(ClientRequest::CallToolRequest(CallToolRequest::new(params.clone())), context).await? {
                    Ok(reply) if reply["resultType"] == "input_required" => reply,
                    ended => return Ok(ended),
                };
            let requests = || reply["inputRequests"].as_object().into_iter().flatten();
            if requests().any(|(_, request)| request["method"] != "roots/list") {
                return Ok(Err("the tool asks for input in the middle of its call, which a plan cannot give".into()));
            }
            let roots = requests().map(|(key, _)| (key.clone(), json!(self.client.service().roots())));
            params.input_responses = requests().next().map(|_| roots.collect());
            params.request_state = reply["requestState"].as_str().map(str::to_owned);
        }
        Ok(Err(CallError::Unknown(format!("the tool had no result after {MOST_ROUNDS} rounds"))))
    }

    /// The `resources/read` result, as JSON.
    pub async fn read(&self, uri: &str, context: &CallContext) -> Reply {
        if self.client.peer_info().is_some_and(|server| server.capabilities.resources.is_none()) {
            return Ok(Err("the server has no resources".into()));
        }
        self.ask(
            ClientRequest::ReadResourceRequest(ReadResourceRequest::new(ReadResourceRequestParams::new(uri))),
            context,
        )
        .await
    }

    async fn ask(&self, request: ClientRequest, context: &CallContext) -> Reply {
        let mut pending = match self.client.send_cancellable_request(request, PeerRequestOptions::no_options()).await {
            Ok(pending) => pending,
            Err(error) => return Ok(Err(CallError::Failed(self.explain(&error).await))),
        };
        let attempts = &self.client.service().attempts;
        attempts.lock().insert(pending.progress_token.clone(), context.attempt.clone());
        let reply = context.stop.run_until_cancelled(&mut pending.rx).await;
        attempts.lock().remove(&pending.progress_token);
        let Some(reply) = reply else {
            let cancelling = pending.cancel(Some("stopped by Planwright".to_owned()));
            let _ = tokio::time::timeout(Duration::from_millis(500), cancelling).await;
            return Ok(Err(CallContext::stopped()));
        };
        // This is how a remote server's 500 arrives.
        let leaves_doubt =
            |code: ErrorCode| code.0 == UNREADABLE || self.child.is_none() && code == ErrorCode::INTERNAL_ERROR;
        Ok(match reply.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(json!(result)),
            Err(ServiceError::McpError(error)) if leaves_doubt(error.code) => {
                Err(CallError::Unknown(error.message.into_owned()))
            }
            Err(ServiceError::McpError(error)) => Err(CallError::Failed(error.message.into_owned())),
            Err(error) if let Some(known) = ConnectError::of_request(&error) => return Err(known),
            Err(error) => Err(CallError::Unknown(self.explain(&error).await)),
        })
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

async fn with_stderr(cause: String, stderr: &Tail) -> String {
    match stderr.text().await {
        text if text.is_empty() => cause,
        text => format!("{cause}; it last wrote: {text}"),
    }
}
