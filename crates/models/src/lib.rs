//! The embedder.
//!
//! Invariant: nothing here knows what a plan or a tool is.

pub mod embed;
