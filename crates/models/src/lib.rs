//! The embedder, and the client for language models.
//!
//! Invariant: nothing here knows what a plan or a tool is.

pub mod chat;
pub mod embed;
