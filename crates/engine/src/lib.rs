//! The store, the trait of a driver, and the embedded driver of the run machine.
//!
//! Invariant: nothing here knows how a plan was made.

pub mod notify;
pub mod remote;
pub mod runner;
pub mod store;
