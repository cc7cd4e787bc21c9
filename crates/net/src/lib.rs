//! The one HTTP client and the one redactor.
//!
//! Invariant: nothing here knows what a plan is.

pub mod http;
pub mod secrets;
