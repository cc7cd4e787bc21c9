//! Temporal's errors, in words for a person.

use planwright_core::run::Refusal;
use planwright_engine::driver::RunError;
use planwright_engine::store::StoreError;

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

pub(crate) fn unreachable(cause: String) -> RunError {
    StoreError(cause).into()
}

pub(crate) fn refused(cause: String) -> RunError {
    Refusal(cause).into()
}

pub(crate) fn failed(error: impl std::error::Error) -> RunError {
    unreachable(format!("Temporal has not answered as it should: {}", cause(error)))
}
