//! From a request to a checked plan, and what is learnt from the verdicts on plans.

mod cascade;
pub mod continuing;
pub mod correcting;
pub mod editing;
mod glance;
mod indexer;
mod lessons;
mod proposing;
mod with_model;

pub use indexer::Indexer;
pub use lessons::Lessons;
pub use proposing::{PlanOptions, Planning, Proposal, Ready, admit};
