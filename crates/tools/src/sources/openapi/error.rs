//! Why an operation cannot become a tool, or cannot be called.

use planwright_net::http::HttpError;

use crate::call::Failure;
use crate::sources::variables::VariableError;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("this is OpenAPI {version}, and only Swagger 2.0 and OpenAPI 3.x are supported")]
    Version { version: String },
    #[error("the document has no `paths`")]
    NoPaths,
    #[error("`{method}` is no HTTP method")]
    BadMethod { method: String },
    #[error("a parameter lacks `name` or `in`")]
    NamelessParameter,
    #[error("it refers to a file that cannot be used: {cause}")]
    UnusableFile { cause: String },
    #[error("it refers to `{reference}`, which the document does not define")]
    UndefinedReference { reference: String },
    #[error("its references lead in a circle")]
    CircularReference,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("the document gives no full address; set `base_url` under [sources.{service}]")]
    NoAddress { service: String },
    #[error("the service's base URL is not a URL")]
    BadAddress,
    #[error("`{argument}` cannot be `{value}`, as it is part of the path")]
    BadSegment { argument: String, value: String },
    #[error("for `{scheme}`, set the environment variable `{variable}`")]
    UnsetScheme { scheme: String, variable: String },
    #[error("no credential is set: {0}")]
    NoCredential(Box<Self>),
    #[error(transparent)]
    Variable(#[from] VariableError),
    #[error(transparent)]
    Http(#[from] HttpError),
}

impl Failure for RequestError {}
