//! Why an errand cannot be completed once its records have been read.

#[derive(Debug, thiserror::Error)]
pub enum CompletionError {
    #[error("the plan has no such step")]
    NoSuchStep,
    #[error("`request` must be text")]
    NoRequest,
    #[error("the plan's steps were rearranged, so it cannot be completed; ask again")]
    Rearranged,
    #[error("the tools that it reads with are gone")]
    ToolsGone,
    #[error("`{tool}` cannot be asked for its next page")]
    NoNextPage { tool: String },
    #[error("`{tool}` returned {instead}")]
    NoRecords { tool: String, instead: String },
    #[error("the search found no {kind}")]
    NoneFound { kind: String },
    #[error("no field of the records is the `{argument}` that `{tool}` wants")]
    NoIdentifier { tool: String, argument: String },
    /// No reading of the request fits the records, for this reason.
    #[error("{reason}")]
    Unclear { reason: String, strange: Vec<StrangeWord> },
}

/// A word that neither the tools nor the records have.
#[derive(Debug)]
pub struct StrangeWord {
    pub word: String,
    /// The names of kinds, fields and arguments that are nearest to it in meaning, the nearest first.
    pub labels: Vec<String>,
}
