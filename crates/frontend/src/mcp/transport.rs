//! What an MCP server needs of its transport, whichever that is.

use std::sync::Arc;

use axum::http::request::Parts;
use futures::future::BoxFuture;
use planwright_core::schema::Shape;
use planwright_tools::call::{Attempt, CallError};
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ProgressNotificationParam, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::http::failure::BODY_BYTES;

pub const SESSION_HEADER: &str = "mcp-session-id";

/// The call with each list or object that was sent as a string read as the tool's schema means it.
pub fn unquoted(mut call: CallToolRequestParams, definitions: &[Value]) -> CallToolRequestParams {
    if let Some(tool) = definitions.iter().find(|tool| tool["name"] == *call.name) {
        let input = Shape::of(&tool["inputSchema"]);
        call.arguments.iter_mut().flatten().for_each(|(name, value)| input.child_or_any(name).unquote(value));
    }
    call
}

pub type Context = RequestContext<RoleServer>;

/// What the HTTP server has found out about a request's sender.
#[derive(Clone, Default)]
pub struct Sender {
    /// Whether the token is a person's. On an agent's token, the agent could answer an elicitation itself.
    pub is_person: bool,
    pub session: String,
    /// What it has called itself in an earlier request, if that is known.
    pub agent: String,
}

/// `None` on standard input and output, where the one client is the person's own program.
pub fn sender(context: &Context) -> Option<Sender> {
    context.extensions.get::<Parts>().map(|request| request.extensions.get().cloned().unwrap_or_default())
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    planwright_core::number::typed(&value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

pub fn response(result: Value) -> Result<CallToolResponse, ErrorData> {
    typed::<CallToolResult>(result).map(Into::into)
}

pub fn about(name: &str, instructions: &str) -> ServerConfig {
    let capabilities = serde_json::from_value(json!({"tools": {}})).unwrap_or_default();
    ServerConfig::new(capabilities)
        .with_server_info(rmcp::model::Implementation::new(name, env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

/// Passes progress on to the client, in order, if it asked for any.
pub struct Progress(Option<(rmcp::model::ProgressToken, mpsc::Sender<ProgressNotificationParam>)>);

impl Progress {
    /// Runs `work`, and sends all that it reports before its result.
    pub async fn during<T, F: Future<Output = T>>(context: &Context, work: impl FnOnce(Arc<Self>) -> F) -> T {
        let (reports, mut reported) = mpsc::channel(64);
        let mut work =
            std::pin::pin!(work(Arc::new(Self(context.meta.get_progress_token().map(|token| (token, reports))))));
        let result = loop {
            tokio::select! {
                result = &mut work => break result,
                Some(report) = reported.recv() => drop(context.peer.notify_progress(report).await),
            }
        };
        while let Ok(report) = reported.try_recv() {
            let _ = context.peer.notify_progress(report).await;
        }
        result
    }
}

impl Attempt for Progress {
    fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        if let Some((token, reports)) = &self.0 {
            let mut report = ProgressNotificationParam::new(token.clone(), done);
            (report.total, report.message) = (total, message);
            // A client that reads too slowly misses some.
            let _ = reports.try_send(report);
        }
    }

    /// A gated call is not resumed after a crash, so there is nothing to keep.
    fn store_handle(&self, _handle: String) -> BoxFuture<'_, Result<(), CallError>> {
        Box::pin(async { Ok(()) })
    }
}

pub fn over_http<S: ServerHandler + Clone>(
    server: S,
    sessions: Option<Arc<LocalSessionManager>>,
) -> StreamableHttpService<S, LocalSessionManager> {
    let mut config = StreamableHttpServerConfig::default();
    // The guard has looked at `Host` and `Origin` already.
    config.allowed_hosts.clear();
    (config.legacy_session_mode, config.json_response, config.max_request_body_bytes) =
        (sessions.is_some(), true, BODY_BYTES);
    StreamableHttpService::new(move || Ok(server.clone()), sessions.unwrap_or_default(), config)
}
