//! What a run's approval covers, as its workflow needs it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use planwright_core::approval::{Consent, Coverage, StepCalls};
use planwright_core::digest::tool_digest;
use planwright_core::plan::{self, Step};
use planwright_core::policy::Policy;
use planwright_core::resolve::Resolved;
use planwright_core::tool::Tool;
use serde_json::Value;

/// What the approval covers.
pub(super) struct Approved {
    pub steps: HashMap<String, Step>,
    /// Each with the digest of its definition.
    pub tools: BTreeMap<String, (String, Tool)>,
    pub policy: Policy,
    /// The calls of the steps that have begun, so that a `for_each` is worked out once.
    pub calls: HashMap<String, Resolved>,
    /// What to show of each step that is about to ask for consent.
    pub to_confirm: HashMap<String, StepCalls>,
    /// The steps that must ask for consent because of a retry, each with the reason.
    pub insists: HashMap<String, String>,
    pub coverage: Coverage,
}

impl Approved {
    pub fn of(plan: &Value, request: &Consent) -> Result<Self, String> {
        let snapshot = request.subject.snapshot().ok_or("the request is not about the plan")?;
        let (draft, faults) = plan::read(plan);
        if let Some(fault) = faults.errors.first() {
            return Err(format!("the run's plan is damaged: {fault}"));
        }
        let tool = |name: &String| snapshot.tool(name).map(|tool| (name.clone(), (tool_digest(&tool), tool)));
        let names: BTreeSet<&String> = draft.steps.iter().map(|step| &step.tool).collect();
        let tools = names.into_iter().map(tool).collect::<Option<_>>().ok_or("a tool's definition is missing")?;
        let policy = snapshot.policy().ok_or("the run's policy cannot be read")?;
        let steps = draft.steps.into_iter().map(|step| (step.id.clone(), step)).collect();
        Ok(Self {
            steps,
            tools,
            policy,
            calls: HashMap::new(),
            to_confirm: HashMap::new(),
            insists: HashMap::new(),
            coverage: request.coverage(),
        })
    }

    pub fn tool(&self, step: &str) -> &(String, Tool) {
        &self.tools[&self.steps[step].tool]
    }
}
