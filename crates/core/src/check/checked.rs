//! A plan that has passed the checker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::plan::{Draft, Step};
use crate::prepare;
use crate::run::StepSpec;
use crate::tool::Tool;

/// A plan that has passed the checker, with its steps in a runnable order and their implied edges written out.
///
/// It cannot be deserialised or built elsewhere, so holding one proves the check.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Plan {
    pub(super) draft: Draft,
    #[serde(skip)]
    pub(super) tools: BTreeMap<String, Arc<Tool>>,
    #[serde(skip)]
    pub(super) warnings: Vec<Diagnostic>,
    /// The tools that a `confirm` rule is about.
    #[serde(skip)]
    pub(super) confirmed: BTreeSet<String>,
}

impl Plan {
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn into_draft(self) -> Draft {
        self.draft
    }

    pub fn steps(&self) -> &[Step] {
        &self.draft.steps
    }

    /// The definitions that the plan was checked against.
    pub fn tools(&self) -> &BTreeMap<String, Arc<Tool>> {
        &self.tools
    }

    /// The tool of one of this plan's own steps.
    pub fn tool(&self, step: &Step) -> &Arc<Tool> {
        &self.tools[&step.tool]
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub fn with_id(mut self, id: String) -> Self {
        self.draft.id = id;
        self
    }

    /// What the run machine needs to know of each step.
    pub fn specs(&self) -> Vec<StepSpec> {
        let spec = |step: &Step| StepSpec {
            id: step.id.clone(),
            needs: step.needs.clone(),
            after: step.after.clone(),
            unless_failed: step.unless_failed.clone(),
            optional: step.optional,
            retries: step.retries,
            timeout_ms: step.timeout.map(|timeout| timeout.as_millis() as u64),
            repeatable: self.tool(step).is_repeatable(),
            stores_handle: self.tool(step).stores_handle,
            priority: step.priority,
            queue: self.tool(step).source.clone(),
            outside: self.tool(step).outside,
            may_ask: self.confirmed.contains(&step.tool) || prepare::may_ask(step, self.tool(step)),
        };
        self.steps().iter().map(spec).collect()
    }
}
