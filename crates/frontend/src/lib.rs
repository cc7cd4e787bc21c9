//! What the native front ends and the dialects share: the terminal, the HTTP server's state, and MCP's ways of asking.
//!
//! Invariant: a front end reads a request, calls the application and shows the result. It decides nothing.

pub mod cli;
mod dialect;
pub mod http;
pub mod mcp;
pub mod view;

pub use dialect::{ClientEdit, Dialect, FailureFormat, Invocation, PlanFormat, Planned};
