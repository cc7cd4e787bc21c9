//! The tools that mean something to helmdeck itself.

use planwright_core::tool::Tool;
use serde_json::Value;

pub(super) const RUN_PIPELINE: &str = "helmdeck__pipeline-run";

/// Whether a tool is this planner, which no plan may call.
pub fn is_recursive(tool: &str) -> bool {
    tool == NAME || tool == "helmdeck__plan"
}

/// A pack catalog names its packs, and gives its pipelines an `id`.
pub fn is_pipeline(tool: &Tool) -> bool {
    tool.entry.get("id").is_some()
}

/// A list in an entry's `metadata`.
pub fn listed<'a>(tool: &'a Tool, field: &str) -> Vec<&'a str> {
    tool.entry["metadata"][field].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

pub const NAME: &str = "helmdeck.plan";
