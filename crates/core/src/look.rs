//! The step at which a plan that looks first is completed from what it has read.

use serde_json::{Value, json};

use crate::plan::{Expr, Step};
use crate::tool::{Effect, Tool};

pub const TOOL: &str = "planwright.look";
/// The argument that names the language model which completes the plan, from the shapes of the outputs alone.
pub const MODEL: &str = "model";
/// Likewise, for a model that is asked only if the built-in planner cannot complete the plan.
pub const FALLBACK: &str = "fallback";

/// The planner, and no caller, completes this step.
pub fn tool() -> Tool {
    let text = json!({"type": "string"});
    let properties = json!({"request": text, "now": text, MODEL: text, FALLBACK: text});
    let schema = json!({"type": "object", "properties": properties, "required": ["request", "now"]});
    let mut tool = Tool::new(TOOL, "Complete the plan from what its earlier steps have read.", schema);
    (tool.declared_effect, tool.source, tool.outside) = (Some(Effect::Reads), TOOL.to_owned(), true);
    tool.identity = Some(Default::default());
    tool
}

/// Whether the planner can still complete the plan at the look in this place: it knows the earlier steps by their
/// places, and fills in the later ones.
pub fn can_complete(steps: &[Step], at: usize) -> bool {
    let (done, open) = steps.split_at(at + 1);
    let is_open = |step: &Step| matches!(&step.for_each, Some(Expr::From(from)) if from.step == steps[at].id);
    open.iter().all(is_open) && done.iter().enumerate().all(|(nth, step)| step.id == format!("s{}", nth + 1))
}

/// Any other step stays as it is.
pub fn set_argument(step: &mut Step, name: &str, text: &str) {
    if let (TOOL, Expr::Object(args)) = (step.tool.as_str(), &mut step.args) {
        args.insert(name.to_owned(), Expr::Literal(text.into()));
    }
}

/// An argument of a look, as it is written. `None` for any other step.
pub fn argument<'a>(step: &'a Step, name: &str) -> Option<&'a str> {
    match step.args.field(name).filter(|_| step.tool == TOOL)? {
        Expr::Literal(Value::String(text)) => Some(text),
        _ => None,
    }
}
