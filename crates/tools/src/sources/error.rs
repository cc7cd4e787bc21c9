//! Why a source cannot be opened.

use planwright_net::http::HttpError;
use reqwest::StatusCode;

use super::variables::VariableError;
use crate::files::FileError;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("`{origin}` is not a URL: {cause}")]
    NotUrl { origin: String, cause: String },
    #[error("the URL of `{host}` holds a secret; put it in an environment variable and write `${{NAME}}` in its place")]
    SecretInUrl { host: String },
    #[error("cannot fetch {origin}: {source}")]
    Unreachable { origin: String, source: HttpError },
    #[error("cannot fetch {origin}: the server answered {status}")]
    NotServed { origin: String, status: StatusCode },
    #[error("{place}: {cause}")]
    Invalid { place: String, cause: String },
    #[error("{origin} holds no tools: expected {}, or {last}", formats.join(", "))]
    UnknownFormat { origin: String, formats: Vec<&'static str>, last: &'static str },
    /// With the faults of the skills and plans that it may have been meant to hold.
    #[error("{}", .0.join("; "))]
    NothingUsable(Vec<String>),
    /// From a kind of source that another crate brings.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}
