//! The names by which a call is tied to its checklist.

pub const PLANNING_TOOL: &str = "task-planning";
pub const PLANNING_ID: &str = "planningId";
