//! The tools that a plan may use.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::schema::dangling_reference;
use crate::tool::Tool;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    tools: IndexMap<String, Arc<Tool>>,
    /// Tools that a plan may name, but that no list shows and no planner picks.
    unlisted: BTreeMap<String, Arc<Tool>>,
    /// Tools whose schemas cannot be used, with the reason.
    set_aside: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CatalogError {
    #[error("the tool `{tool}` of `{from}` is left out, because `{holder}` already has a tool of that name")]
    NameTaken { tool: String, from: String, holder: String },
    #[error("the tool `{tool}` is set aside: {reason}")]
    SetAside { tool: String, reason: String },
}

impl Catalog {
    /// Adds a tool, or says why it is left out. One broken tool never costs the others.
    pub fn add(&mut self, mut tool: Tool) -> Result<(), CatalogError> {
        if let Some(holder) = self.tools.get(&tool.name) {
            return Err(CatalogError::NameTaken { tool: tool.name, from: tool.source, holder: holder.source.clone() });
        }
        if let Some(reference) = dangling_reference(&tool.input_schema) {
            let reason = format!("its schema refers to `{reference}`, which it does not define");
            self.set_aside.insert(tool.name.clone(), reason.clone());
            return Err(CatalogError::SetAside { tool: tool.name, reason });
        }
        tool.output_schema.take_if(|schema| dangling_reference(schema).is_some());
        self.tools.insert(tool.name.clone(), Arc::new(tool));
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name).or_else(|| self.unlisted.get(name))
    }

    pub fn add_unlisted(&mut self, tool: Tool) {
        self.unlisted.insert(tool.name.clone(), Arc::new(tool));
    }

    pub fn set_seen_output(&mut self, name: &str, shape: serde_json::Value) {
        if let Some(tool) = self.tools.get_mut(name) {
            Arc::make_mut(tool).seen_output = Some(shape);
        }
    }

    pub fn why_set_aside(&self, name: &str) -> Option<&str> {
        self.set_aside.get(name).map(String::as_str)
    }

    pub fn tools(&self) -> impl ExactSizeIterator<Item = &Arc<Tool>> + Clone {
        self.tools.values()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tools.keys().map(String::as_str)
    }

    pub fn len(&self) -> usize {
        self.tools.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }
}
