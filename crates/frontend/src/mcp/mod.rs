//! What any MCP server of ours needs: its transport, and ways to ask the person behind a client.

pub mod asking;
mod transport;

pub use transport::{Context, Progress, SESSION_HEADER, Sender, about, over_http, response, sender, typed, unquoted};
