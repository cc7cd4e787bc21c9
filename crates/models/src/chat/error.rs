//! Why a model gave no usable reply.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The model's name, address or key is missing or malformed, so nothing was sent.
    Setup,
    /// The provider refused the request, and would do so again: a bad key, a spent quota.
    Rejected,
    /// The provider has no such model or route.
    NotFound,
    /// The provider does not take a schema for this model, or not this one.
    SchemaRejected,
    /// The prompt does not fit the model's context.
    TooLong,
    /// The provider may answer if it is asked again, after the wait that it names.
    Transient(Option<Duration>),
    TimedOut,
    /// The model, or a filter in front of it, declined.
    Refused,
    /// The reply reached its limit of tokens.
    CutOff,
    /// The reply has no answer, perhaps for its thoughts. To callers it is `Unusable`.
    Empty,
    /// The reply is empty, or holds no JSON where some is wanted.
    Unusable,
    /// The cap on tokens is reached.
    Spent,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub fault: Fault,
    pub message: String,
}

impl Fault {
    pub fn because(self, message: impl Into<String>) -> ModelError {
        ModelError { fault: self, message: message.into() }
    }
}
