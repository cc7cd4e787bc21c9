//! The HTTP client for tool sources.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Response, StatusCode};

pub fn client() -> Result<Client, String> {
    client_for(&Method::GET)
}

/// Built on first use, because loading the system's certificates takes longer than most commands do.
pub fn client_for(method: &Method) -> Result<Client, String> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 2] = [OnceLock::new(), OnceLock::new()];
    let only_reads = method.is_safe();
    // Credentials travel in headers of any name, so no redirect may carry them to another origin. And a write follows
    // only the redirects that keep its method, or the reply to a GET would pass for its own.
    let redirects = Policy::custom(move |attempt| {
        let keeps_method = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let is_near = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if is_near && attempt.previous().len() <= 5 && (only_reads || keeps_method) {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let build = || {
        let builder = Client::builder().redirect(redirects).connect_timeout(Duration::from_secs(10));
        builder
            .user_agent(concat!("planwright/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| root_cause(&error))
    };
    CLIENTS[usize::from(only_reads)].get_or_init(build).clone()
}

/// Whether a server that answered so may have acted before it broke down. Only 501 and 503 say that it did not begin.
pub fn leaves_doubt(status: StatusCode) -> bool {
    status.is_server_error() && !matches!(status, StatusCode::NOT_IMPLEMENTED | StatusCode::SERVICE_UNAVAILABLE)
}

pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed_name = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be the name of a header"))?;
    let value = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| format!("the header `{name}` cannot hold a line break or control character"))?;
    Ok((parsed_name, value))
}

pub fn headers(pairs: &BTreeMap<String, String>) -> Result<HeaderMap, String> {
    pairs.iter().map(|(name, value)| header(name, value)).collect()
}

pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| root_cause(&error.without_url()))? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(format!("the reply is over the limit of {} MiB", limit >> 20));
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
