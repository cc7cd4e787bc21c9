//! MCP-Gateway's todo gate: an agent's tools work only while it keeps a checklist.

pub mod bundled;
mod checklist;
mod reply;
mod sessions;
pub mod skills;

pub use reply::Reply;
pub use sessions::{Happening, Listed, Sessions};

pub const PLANNING_TOOL: &str = "task-planning";
pub const PLANNING_ID: &str = "planningId";
