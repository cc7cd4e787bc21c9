//! Temporal's errors, in words for a person.

use planwright_core::run::Refusal;
use planwright_engine::driver::RunError;
use planwright_engine::store::StoreError;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TemporalError {
    /// One of the SDK's many errors, with its causes.
    #[error("{0}")]
    Sdk(String),
    #[error("Temporal's own settings cannot be used: {0}")]
    Settings(String),
    #[error(
        "cannot reach Temporal at {address}; is this its gRPC port (usually 7233), and are TLS and the API key right? The cause: {cause}"
    )]
    Unreachable { address: String, cause: String },
    #[error("no reply")]
    NoReply,
    #[error("cannot keep outputs in {place}: {cause}")]
    OutputStore { place: String, cause: String },
    #[error("the history names no task queue")]
    NoTaskQueue,
}

impl From<TemporalError> for RunError {
    fn from(error: TemporalError) -> Self {
        unreachable(error)
    }
}

pub(crate) fn sdk(error: impl std::error::Error) -> TemporalError {
    TemporalError::Sdk(cause(error))
}

/// An error with its causes, each said once.
pub(crate) fn cause(error: impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |error| error.source()).map(without_dump);
    causes.fold(without_dump(&error), |said, next| if said.contains(&next) { said } else { format!("{said}: {next}") })
}

/// A gRPC status goes on with its headers and the structure of its causes.
fn without_dump(error: &dyn std::error::Error) -> String {
    let said = error.to_string();
    let end =
        [", details: ", ", metadata: ", ", source: ", ": tonic::"].iter().filter_map(|dump| said.find(dump)).min();
    said[..end.unwrap_or(said.len())].replace("Status { ", "")
}

pub(crate) fn unreachable(cause: impl ToString) -> RunError {
    StoreError::Remote(cause.to_string()).into()
}

pub(crate) fn refused(cause: impl ToString) -> RunError {
    Refusal(cause.to_string()).into()
}

pub(crate) fn failed(error: impl std::error::Error) -> RunError {
    unreachable(format!("Temporal has not answered as it should: {}", cause(error)))
}
