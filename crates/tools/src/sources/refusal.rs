//! A step for work that nothing can do, so that it fails in its own place and the rest of the plan goes on.

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::tool::{Effect, Tool};
use serde_json::{Value, json};

use super::{Reach, Source};
use crate::call::{CallContext, CallResult, Caller};

pub const TOOL: &str = "planwright.fail";

struct Refusal;

pub(super) fn source() -> Source {
    let schema = json!({"type": "object", "properties": {"reason": {"type": "string"}}, "required": ["reason"]});
    let mut tool = Tool::new(TOOL, "Fail with a reason.", schema);
    tool.declared_effect = Some(Effect::Reads);
    Source::new(TOOL, "refusals", TOOL, vec![tool], Reach::Direct(Arc::new(Refusal)))
}

impl Caller for Refusal {
    fn call<'a>(&'a self, _tool: &'a str, args: Value, _context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move { Err(args["reason"].as_str().unwrap_or_default().into()) })
    }
}
