//! Planwright as an MCP server, over any transport.

mod exposed;
mod planner;
mod run_view;

pub use planner::PlannerServer;
