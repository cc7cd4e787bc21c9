//! What every request passes first: its host and origin, its token, its rate and its size.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use planwright_app::settings::ServeSettings;
use planwright_frontend::http::Role;
use planwright_frontend::http::failure::{BODY_BYTES, Failure, Refusal};
use serde_json::json;

use super::{Tokens, mcp, openapi, page};

const READS_PER_SECOND: f64 = 10_000.0;
const WRITES_PER_SECOND: u32 = 200;
const WRONG_TOKENS_PER_SECOND: f64 = 20.0;
/// A client may spend this many seconds' worth at once.
const BURST: f64 = 5.0;

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; \
         connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

struct Bucket {
    per_second: f64,
    /// How much is left, and when that was so.
    level: Mutex<(f64, Instant)>,
}

impl Bucket {
    fn new(per_second: f64) -> Self {
        Self { per_second, level: Mutex::new((BURST * per_second, Instant::now())) }
    }

    fn take(&self) -> Result<(), Refusal> {
        let (left, since) = &mut *self.level.lock();
        let now = Instant::now();
        *left = (*left + (now - std::mem::replace(since, now)).as_secs_f64() * self.per_second)
            .min(BURST * self.per_second);
        if *left < 1.0 {
            return Err(Refusal::busy(format!("there have been more than {} such requests a second", self.per_second)));
        }
        *left -= 1.0;
        Ok(())
    }
}

pub struct Guard {
    tokens: Tokens,
    is_loopback: bool,
    hosts: Vec<String>,
    /// By role, for reading and for the rest, so that an agent cannot crowd out the person.
    buckets: [[Bucket; 2]; 2],
    strangers: Bucket,
}

impl Guard {
    pub fn new(tokens: Tokens, address: SocketAddr, settings: &ServeSettings) -> Self {
        let writes = f64::from(settings.writes_per_second.unwrap_or(WRITES_PER_SECOND));
        Self {
            tokens,
            is_loopback: address.ip().is_loopback(),
            hosts: settings.hosts.clone(),
            buckets: [(); 2].map(|()| [Bucket::new(READS_PER_SECOND), Bucket::new(writes)]),
            strangers: Bucket::new(WRONG_TOKENS_PER_SECOND),
        }
    }

    /// A stranger's page can point a name of its own at this machine, but not an address.
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) if address.is_loopback() || !self.is_loopback => true,
            _ => ["localhost"]
                .into_iter()
                .chain(self.hosts.iter().map(String::as_str))
                .any(|own| own.eq_ignore_ascii_case(name)),
        }
    }

    /// The caller's role, or `None` on a route that is open to all.
    fn check(&self, request: &Request) -> Result<Option<Role>, Refusal> {
        let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let forbidden = |message: &str| Refusal::new(StatusCode::FORBIDDEN, "forbidden", message);
        let host = text(header::HOST).filter(|host| self.is_own_host(host));
        let host =
            host.ok_or_else(|| forbidden("this is not one of the server's hosts; `hosts` under [serve] adds one"))?;
        let is_own_origin = |origin: &str| {
            ["http://", "https://"]
                .iter()
                .any(|scheme| origin.strip_prefix(scheme).is_some_and(|rest| rest.eq_ignore_ascii_case(host)))
        };
        if !text(header::ORIGIN).is_none_or(is_own_origin) {
            return Err(forbidden("requests from other origins are refused"));
        }
        if page::serves(request.uri().path()) || openapi::serves(request.uri().path()) {
            return Ok(None);
        }
        let bearer = text(header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let in_query = || Query::<HashMap<String, String>>::try_from_uri(request.uri()).ok()?.0.remove("token");
        let offered = bearer.map(|(_, token)| token.trim().to_owned()).or_else(in_query);
        let offered = offered.ok_or_else(|| {
            Refusal::new(StatusCode::UNAUTHORIZED, "missing_bearer", "send `Authorization: Bearer TOKEN`")
        })?;
        let Some(role) = self.tokens.role_of(&offered) else {
            self.strangers.take()?;
            return Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "invalid_token",
                "the token is not one of this server's",
            ));
        };
        // Every MCP message is a POST, however little it does.
        let is_write = !request.method().is_safe() && !mcp::serves(request.uri().path());
        self.buckets[role as usize][usize::from(is_write)].take()?;
        if text(header::CONTENT_LENGTH)
            .and_then(|length| length.parse::<usize>().ok())
            .is_some_and(|length| length > BODY_BYTES)
        {
            return Err(Refusal::too_large());
        }
        Ok(Some(role))
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Response {
    let path = request.uri().path().to_owned();
    let response = match guard.check(&request) {
        Ok(role) => {
            role.map(|role| request.extensions_mut().insert(role));
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    let mut response = in_envelope(response, &path).await;
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Writes a refusal, ours or the router's, as JSON.
async fn in_envelope(response: Response, path: &str) -> Response {
    let is_json = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let said = String::from_utf8_lossy(&axum::body::to_bytes(body, 4096).await.unwrap_or_default()).into_owned();
    let (code, message) = match (head.extensions.remove::<Refusal>(), head.status) {
        (Some(refusal), _) => (refusal.code, refusal.message),
        (None, StatusCode::NOT_FOUND) if said.is_empty() => {
            ("not_found", "there is no such route; /openapi.json lists them".to_owned())
        }
        (None, StatusCode::METHOD_NOT_ALLOWED) => {
            ("method_not_allowed", "the route does not take this method".to_owned())
        }
        (None, _) => ("bad_input", said),
    };
    let body = match openapi::failure_format(path) {
        Some(format) => (format.body)(code, message),
        None => json!(Failure { error: message, code: code.to_owned() }),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Response::from_parts(head, body.to_string().into())
}
