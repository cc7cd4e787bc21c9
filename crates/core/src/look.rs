//! The step at which a plan that looks first is completed from what it has read.

use serde_json::json;

use crate::tool::{Effect, Tool};

pub const TOOL: &str = "planwright.look";

/// The planner, and no caller, completes this step.
pub fn tool() -> Tool {
    let text = json!({"type": "string"});
    let schema = json!({"type": "object", "properties": {"request": text, "now": text}, "required": ["request", "now"]});
    let mut tool = Tool::new(TOOL, "Complete the plan from what its earlier steps have read.", schema);
    (tool.declared_effect, tool.source, tool.outside) = (Some(Effect::Reads), TOOL.to_owned(), true);
    tool.identity = Some(Default::default());
    tool
}
