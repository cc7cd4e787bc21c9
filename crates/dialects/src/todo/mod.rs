//! MCP-Gateway's todo gate: an agent's tools work only while it keeps a checklist.

mod bundled;
mod checklist;
mod dialect;
mod gate;
mod hiding;
mod mcp;
mod names;
mod over_http;
mod paths;
mod reply;
mod routes;
mod sessions;
mod settings;
mod skills;
mod tools;

pub use dialect::Todo;
use reply::Reply;
use sessions::{Happening, Listed, Sessions};
