//! Remembers the shapes of a run's outputs.

use std::collections::HashMap;

use planwright_core::digest::tool_digest;

use planwright_core::output::Output;
use planwright_core::seen::shape_after;
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use planwright_tools::sources::{BUILTIN, model};

use crate::store::{Result, Store};

/// More calls of one tool in one run would tell little, and a long `for_each` would pay for each.
const MOST_LOOKS: usize = 50;

/// By a tool's name, the digest of its definition and how many of its outputs were looked at.
#[derive(Default)]
pub(super) struct Watcher(HashMap<String, (String, usize)>);

impl Watcher {
    pub fn see(&mut self, store: &Store, tool: &Tool, output: &Output, secrets: &Secrets) -> Result<()> {
        // What these give depends on their arguments, and not on the tool.
        let is_own = tool.binding == BUILTIN || tool.is_jq() || tool.source == model::SOURCE;
        if is_own || tool.output_schema.is_some() {
            return Ok(());
        }
        let (digest, looks) = self.0.entry(tool.name.clone()).or_insert_with(|| (tool_digest(tool), 0));
        *looks += 1;
        if *looks > MOST_LOOKS {
            return Ok(());
        }
        let known = store.shape(&tool.name, digest)?.unwrap_or_default();
        let Some(shape) = shape_after(&known, &output.value).filter(|shape| *shape != known) else { return Ok(()) };
        let text = shape.to_string();
        if secrets.hide(&text) == text { store.put_shape(&tool.name, digest, &shape) } else { Ok(()) }
    }
}
