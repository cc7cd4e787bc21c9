//! The HTTP client for tool sources.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Response};

/// Built on first use, because loading the system's certificates takes longer than most commands do.
pub fn client() -> Result<Client, String> {
    static CLIENT: OnceLock<Result<Client, String>> = OnceLock::new();
    let build = || {
        // Credentials travel in headers of any name, so no redirect may carry them to another origin.
        let same_origin = Policy::custom(|attempt| match attempt.previous() {
            [first, ..] if first.origin() == attempt.url().origin() && attempt.previous().len() <= 5 => {
                attempt.follow()
            }
            _ => attempt.stop(),
        });
        let builder = Client::builder().redirect(same_origin).connect_timeout(Duration::from_secs(10));
        builder
            .user_agent(concat!("planwright/", env!("CARGO_PKG_VERSION")))
            .build()
            .map_err(|error| root_cause(&error))
    };
    CLIENT.get_or_init(build).clone()
}

/// The innermost cause, which unlike the outer ones says what happened and holds no URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |error| Error::source(*error)).last().unwrap_or(error);
    innermost.downcast_ref::<std::io::Error>().map_or_else(|| innermost.to_string(), crate::files::cause)
}

pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed_name = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be the name of a header"))?;
    let value = HeaderValue::try_from(value)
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
