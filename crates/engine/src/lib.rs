//! The store, the trait of a driver, and the embedded driver of the run machine.
//!
//! Invariant: nothing here knows how a plan was made.

pub mod attempt;
pub mod driver;
pub mod embedded;
mod loaded;
pub mod notify;
pub mod past_calls;
pub mod store;
