//! The one HTTP client. Each purpose has its own rule for redirects, and all take their proxy from the environment.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, NoProxy, Proxy, Response, StatusCode};

#[derive(Clone, Debug, thiserror::Error)]
pub enum HttpError {
    #[error("{cause}")]
    Setup { cause: String },
    /// The cause holds no URL, in which there may be a secret.
    #[error("{cause}")]
    Transport { cause: String },
    #[error("`{name}` cannot be the name of a header")]
    HeaderName { name: String },
    #[error("the header `{name}` cannot hold a line break or control character")]
    HeaderValue { name: String },
    #[error("the server sent nothing for {} s", .0.as_secs())]
    Silent(Duration),
    #[error("the reply is over the limit of {} MiB", limit >> 20)]
    TooLarge { limit: usize },
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport { cause: root_cause(&error.without_url()) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Follows redirects within the origin only, since credentials travel in headers of any name.
    Read,
    /// As `Read`, but only the redirects that keep the method, or the reply to a GET would pass for the write's own.
    Write,
    /// Follows none: a provider's key and the prompt go to the address that was set, and nowhere else.
    Model,
    /// Follows any, since hubs send files from other hosts. It is for requests without a key, of a file with a known hash.
    Download,
}

impl Purpose {
    pub fn of(method: &Method) -> Self {
        if method.is_safe() { Self::Read } else { Self::Write }
    }

    fn redirects(self) -> Policy {
        match self {
            Self::Model => Policy::none(),
            Self::Download => Policy::limited(10),
            Self::Read | Self::Write => Policy::custom(move |attempt| {
                let keeps_method =
                    matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
                let keeps_origin =
                    attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
                if keeps_origin && attempt.previous().len() <= 5 && (self == Self::Read || keeps_method) {
                    attempt.follow()
                } else {
                    attempt.stop()
                }
            }),
        }
    }
}

/// Built on first use, because loading the system's certificates takes longer than most commands do.
pub fn client(purpose: Purpose) -> Result<Client, HttpError> {
    static CLIENTS: [OnceLock<Result<Client, HttpError>>; 4] = [const { OnceLock::new() }; 4];
    let build = || {
        let builder = Client::builder()
            .redirect(purpose.redirects())
            .user_agent(concat!("planwright/", env!("CARGO_PKG_VERSION")));
        let builder = proxies().into_iter().fold(builder.no_proxy(), |builder, proxy| builder.proxy(proxy));
        let builder = match purpose {
            // A download has no deadline of its own, and planning waits for it on a machine that is offline.
            Purpose::Download => builder.connect_timeout(Duration::from_secs(5)).read_timeout(Duration::from_mins(1)),
            _ => builder.connect_timeout(Duration::from_secs(10)),
        };
        builder.build().map_err(|error| HttpError::Setup { cause: root_cause(&error) })
    };
    CLIENTS[purpose as usize].get_or_init(build).clone()
}

/// Those of the usual variables. A proxy cannot reach this machine's own servers, and must not see what they are sent.
fn proxies() -> Vec<Proxy> {
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let exempt = variable("NO_PROXY").unwrap_or_default();
    if exempt.split(',').any(|host| host.trim() == "*") {
        return Vec::new();
    }
    let exempt = NoProxy::from_string(&format!("localhost,127.0.0.0/8,::1,0.0.0.0,{exempt}"));
    let all = [
        variable("HTTP_PROXY").map(Proxy::http),
        variable("HTTPS_PROXY").map(Proxy::https),
        variable("ALL_PROXY").map(Proxy::all),
    ];
    all.into_iter().flatten().flatten().map(|proxy| proxy.no_proxy(exempt.clone())).collect()
}

/// The wait in a `Retry-After`: seconds, or a date.
pub fn read_wait(text: &str) -> Option<Duration> {
    let until = || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}

/// How long a busy server asks its client to wait.
pub fn wait_asked(headers: &HeaderMap) -> Option<Duration> {
    let read = |name: &str| read_wait(headers.get(name)?.to_str().ok()?);
    let reset = || {
        let stated = read("ratelimit-reset").or(read("x-ratelimit-reset"))?;
        // Some count from now, and some from 1970.
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
        let wait = if stated > now / 2 { stated.saturating_sub(now) } else { stated };
        is_out_of_calls(headers).then_some(wait).filter(|wait| *wait < now)
    };
    read("retry-after-ms").map(|wait| wait / 1000).or(read("retry-after")).or_else(reset)
}

pub fn is_out_of_calls(headers: &HeaderMap) -> bool {
    ["ratelimit-remaining", "x-ratelimit-remaining"]
        .iter()
        .any(|name| headers.get(*name).is_some_and(|left| left == "0"))
}

/// Whether nothing listened, as while a server restarts.
pub fn was_refused(error: &(dyn std::error::Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |error| std::error::Error::source(*error));
    causes.any(|cause| {
        cause.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::ConnectionRefused)
    })
}

/// Whether a server that answered so may have acted before it broke down. Only 501 and 503 say that it did not begin.
pub fn leaves_doubt(status: StatusCode) -> bool {
    status.is_server_error() && !matches!(status, StatusCode::NOT_IMPLEMENTED | StatusCode::SERVICE_UNAVAILABLE)
}

pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), HttpError> {
    let parsed_name = HeaderName::try_from(name).map_err(|_| HttpError::HeaderName { name: name.into() })?;
    let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| HttpError::HeaderValue { name: name.into() })?;
    Ok((parsed_name, value))
}

pub fn headers(pairs: &BTreeMap<String, String>) -> Result<HeaderMap, HttpError> {
    pairs.iter().map(|(name, value)| header(name, value)).collect()
}

/// Gives up on a server that is silent for that long.
pub async fn within<T>(silence: Duration, work: impl Future<Output = T>) -> Result<T, HttpError> {
    tokio::time::timeout(silence, work).await.map_err(|_| HttpError::Silent(silence))
}

pub async fn read_body(response: Response, limit: usize) -> Result<Vec<u8>, HttpError> {
    read_body_within(response, limit, Duration::MAX).await
}

pub async fn read_body_within(mut response: Response, limit: usize, silence: Duration) -> Result<Vec<u8>, HttpError> {
    let mut body = Vec::new();
    while let Some(chunk) = within(silence, response.chunk()).await?? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(HttpError::TooLarge { limit });
        }
    }
    Ok(body)
}

/// The innermost cause, which unlike the outer ones says what happened and holds no URL.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let text = std::iter::successors(Some(error), |error| std::error::Error::source(*error))
        .last()
        .unwrap_or(error)
        .to_string();
    text.split_once(" (os error").map_or(text.clone(), |(cause, _)| cause.to_lowercase())
}
