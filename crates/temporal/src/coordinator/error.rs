//! Why a workflow does not take a state or a decision, or cannot order a call.

use planwright_core::approval::NotDecided;
use planwright_core::run::Refusal;

use crate::wire::Unreadable;

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    Machine(#[from] Refusal),
    #[error(transparent)]
    Consent(#[from] NotDecided),
    #[error("a newer release started this run")]
    NewerRelease,
    #[error("the run is damaged: {0}")]
    Damaged(String),
    #[error("the run is running")]
    Running,
    #[error("the step's values are too large for one of Temporal's payloads")]
    TooLarge,
    #[error("the decision does not say who made it")]
    Anonymous,
    #[error("the decision covers only a part of its request; upgrade this client")]
    Partial,
    #[error("the decision names no open request")]
    NoOpenRequest,
    #[error("`{0}` has been answered meanwhile")]
    Answered(String),
}
