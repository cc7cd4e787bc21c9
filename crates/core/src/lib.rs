//! The plan, its checker and the run machine.
//!
//! Invariant: no I/O, async, clock or randomness, so the same input always gives the same decision.

pub mod approval;
pub mod arguments;
pub mod catalog;
pub mod check;
pub mod compare;
pub mod data;
pub mod diagnostic;
pub mod digest;
pub mod document;
pub mod encoding;
pub mod hints;
pub mod jq;
pub mod json;
pub mod limits;
pub mod look;
mod message;
pub mod number;
pub mod output;
pub mod plan;
pub mod pointer;
pub mod policy;
pub mod prepare;
pub mod resolve;
pub mod retry;
pub mod run;
pub mod schema;
pub mod search;
pub mod seen;
pub mod spares;
pub mod text;
pub mod time;

pub mod tool;
pub mod wrapper;
