//! Streamable HTTP for the requests after the handshake. `rmcp`'s own client hides a refusal's status where its body
//! is JSON-RPC, and gives no way to repair a reply.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::StreamExt;
use futures::stream::BoxStream;
use planwright_core::limits::OUTPUT_BYTES;
use planwright_core::text::clip;
use planwright_net::http;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Response, StatusCode};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, HttpStatusError, InsufficientScopeError, SseError, StreamableHttpClient, StreamableHttpError,
    StreamableHttpPostResponse,
};
use serde_json::{Value, json};
use sse_stream::{Sse, SseStream};

use super::sanitize::{fault_in, repaired, unreadable};
use crate::pacing::Refusal;

/// A reply holds its output twice, as text and as structure.
pub(super) const LONGEST_MESSAGE: usize = 3 * OUTPUT_BYTES;

pub(super) type TransportError = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

#[derive(Clone)]
pub(super) struct Http(pub reqwest::Client);

fn events(response: Response, id: Value) -> Events {
    // The bytes since the last whole event.
    let (pending, limit) = (Arc::new(AtomicUsize::new(0)), LONGEST_MESSAGE);
    let counted = pending.clone();
    let bounded = response.bytes_stream().map(move |chunk| match chunk {
        Ok(bytes) if counted.fetch_add(bytes.len(), Ordering::Relaxed) > limit => {
            Err(std::io::Error::other(http::HttpError::TooLarge { limit }))
        }
        other => other.map_err(std::io::Error::other),
    });
    let repair = move |event: Result<Sse, SseError>| {
        let is_too_large = pending.swap(0, Ordering::Relaxed) > limit;
        let mut event = match event {
            // `rmcp` takes a stream up again after its connection has broken.
            Err(error @ SseError::Body(_)) if !is_too_large => return Err(error),
            Err(error) => Sse::default().data(unreadable(&id, error).to_string()),
            Ok(event) => event,
        };
        let is_message = event.event.as_deref().is_none_or(|kind| kind == "message");
        if let Some(data) = event.data.as_mut().filter(|data| is_message && !data.trim().is_empty()) {
            let text = repaired(data);
            let is_reply = !text.contains("\"method\"") || text.contains("\"result\"");
            *data = fault_in(&text)
                .filter(|_| is_reply)
                .map_or_else(|| text.to_string(), |fault| unreadable(&id, fault).to_string());
        }
        Ok(event)
    };
    SseStream::from_bytes_stream(bounded).map(repair).boxed()
}

/// The reply that a refusal stands for, unless it concerns the connection.
fn refusal(
    id: &Value,
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
    has_session: bool,
) -> Result<Value, TransportError> {
    let challenge = headers.get("www-authenticate").and_then(|text| text.to_str().ok()).map(str::to_owned);
    let reply: Value = serde_json::from_str(body).unwrap_or_default();
    // The protocol says 404 for a session that the server does not know, and many servers say 400.
    let is_about_session =
        reply["id"] != *id && ["session", "initializ"].iter().any(|word| body.to_lowercase().contains(word));
    match (status, challenge) {
        (StatusCode::UNAUTHORIZED, Some(challenge)) => {
            Err(TransportError::AuthRequired(AuthRequiredError::new(challenge)))
        }
        (StatusCode::FORBIDDEN, Some(challenge)) => {
            Err(TransportError::InsufficientScope(InsufficientScopeError::new(challenge, None)))
        }
        (StatusCode::NOT_FOUND, _) if has_session => Err(TransportError::SessionExpired),
        _ if has_session && status.is_client_error() && is_about_session && Refusal::of(status).is_none() => {
            Err(TransportError::SessionExpired)
        }
        _ if Refusal::of(status).is_some() => Err(HttpStatusError::new(
            status.as_u16(),
            http::wait_asked(headers).map(|wait| wait.as_secs_f64().to_string()),
        )
        .into()),
        _ => {
            let code = if http::leaves_doubt(status) || status.is_redirection() {
                ErrorCode::INTERNAL_ERROR
            } else {
                ErrorCode::INVALID_REQUEST
            };
            let said = reply["error"]["message"]
                .as_str()
                .map_or_else(|| format!("HTTP {status}: {}", clip(body.trim(), 300)), str::to_owned);
            Ok(json!({"jsonrpc": "2.0", "id": id, "error": {"code": code.0, "message": said}}))
        }
    }
}

impl StreamableHttpClient for Http {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, TransportError> {
        let id = match &message {
            ClientJsonRpcMessage::Request(own)
                if !matches!(own.request, ClientRequest::InitializeRequest(_) | ClientRequest::DiscoverRequest(_)) =>
            {
                json!(own.id)
            }
            _ => return self.0.post_message(uri, message, session, token, headers).await,
        };
        let mut request = self.0.post(&*uri).header("accept", "text/event-stream, application/json").json(&message);
        request = token
            .iter()
            .fold(request.headers(headers.into_iter().collect()), |request, token| request.bearer_auth(token));
        let response = session
            .iter()
            .fold(request, |request, session| request.header("mcp-session-id", &**session))
            .send()
            .await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::to_owned);
        if status == StatusCode::ACCEPTED {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        if status.is_success() && header("content-type").is_some_and(|kind| kind.starts_with("text/event-stream")) {
            return Ok(StreamableHttpPostResponse::Sse(events(response, id), header("mcp-session-id")));
        }
        let reply = match http::read_body(response, LONGEST_MESSAGE).await {
            Ok(body) if status.is_success() => match serde_json::from_str(&repaired(&String::from_utf8_lossy(&body))) {
                Ok(reply) => return Ok(StreamableHttpPostResponse::Json(reply, header("mcp-session-id"))),
                Err(fault) => unreadable(&id, fault),
            },
            Err(cause) if status.is_success() => unreadable(&id, cause),
            body => {
                refusal(&id, status, &headers, &String::from_utf8_lossy(&body.unwrap_or_default()), session.is_some())?
            }
        };
        Ok(StreamableHttpPostResponse::Json(serde_json::from_value(reply)?, None))
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), TransportError> {
        self.0.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, TransportError> {
        self.0.get_stream_with_max_sse_event_size(uri, session, last_event, token, headers, LONGEST_MESSAGE).await
    }
}
