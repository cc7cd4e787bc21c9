//! The built-in planner, which needs no language model, and the planner that asks one (`model`).
//!
//! The built-in planner is a compiler:
//!
//! | Stage | From | To |
//! |---|---|---|
//! | `request` | Text | Tokens with typed values, in clauses |
//! | `parse` | Clauses, with the `lexicon` and the `project` | Intents |
//! | `ground` | Intents; for other clauses the tools that `choose` ranks and the values that `fill` finds | Calls |
//! | `audit` | Calls and words | What each word became, and the gaps |
//! | `lower` | Calls | A draft, for the checker |
//!
//! Invariant: nothing here runs a tool, reads a file or asks the clock.

mod audit;
pub mod chain;
mod choose;
mod compile;
mod correcting;
mod doubt;
pub mod embedding;
mod english;
mod errand;
pub mod evaluate;
mod export;
mod fill;
mod ground;
mod index;
mod lexicon;
mod lower;
pub mod memory;
pub mod model;
mod parse;
mod planner;
pub mod project;
mod proposal;
mod request;
pub mod route;
pub mod sequel;
pub mod weights;
mod work;

pub use audit::{Mark, NO_TOOL, Role};
pub use correcting::is_one_call;
pub use english::terms;
pub use errand::error::CompletionError;
pub use errand::{is_in_doubt, listed_by, settle_after_look};
pub use parse::{agenda, pictures};
pub use planner::Planner;
pub use proposal::{Declined, Explanation, Proposal};
pub use request::clauses::MOST_CLAUSES;
pub use request::reckoning::Reckoning;
pub use work::Setting;
