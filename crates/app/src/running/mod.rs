//! Drives runs, gives them the steps that a planner adds, and puts right those that have ended.

pub mod amending;
mod completion;
mod correcting;
pub mod driving;
mod looking;
mod previewing;
pub mod replacing;
mod retried_steps;
pub mod retrying;
pub mod revising;
mod unchanged;
pub mod undoing;

pub use driving::{Driven, Driving};
pub use unchanged::require_digest;
