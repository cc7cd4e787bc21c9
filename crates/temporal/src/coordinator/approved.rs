//! What a run's approval covers, as its workflow needs it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use planwright_core::approval::{Consent, Coverage, StepCalls};
use planwright_core::digest::tool_digest;
use planwright_core::hints::{self, Hints};
use planwright_core::plan::{self, Step};
use planwright_core::policy::Policy;
use planwright_core::resolve::Resolved;
use planwright_core::tool::Tool;
use serde_json::Value;

use super::error::Rejection;

/// What the approval covers.
pub(super) struct Approved {
    pub steps: HashMap<String, Step>,
    /// Each with the digest of its definition.
    pub tools: BTreeMap<String, (String, Tool)>,
    pub policy: Policy,
    pub hints: HashMap<String, Hints>,
    /// The calls of the steps that have begun, so that a `for_each` is worked out once.
    pub calls: HashMap<String, Resolved>,
    /// What to show of each step that is about to ask for consent.
    pub to_confirm: HashMap<String, StepCalls>,
    /// The steps that must ask for consent because of a retry, each with the reason.
    pub insists: HashMap<String, String>,
    pub coverage: Coverage,
}

impl Approved {
    pub fn of(plan: &Value, request: Option<&Consent>) -> Result<Self, Rejection> {
        let lacks = |part: &str| Rejection::Damaged(format!("it lacks {part}"));
        let snapshot =
            request.and_then(|request| request.subject.snapshot()).ok_or_else(|| lacks("its request for approval"))?;
        let (draft, faults) = plan::read(plan);
        if let Some(fault) = faults.errors.first() {
            return Err(Rejection::Damaged(fault.to_string()));
        }
        let tool = |name: &String| snapshot.tool(name).map(|tool| (name.clone(), (tool_digest(&tool), tool)));
        let names: BTreeSet<&String> = draft.steps.iter().map(|step| &step.tool).collect();
        let tools = names.into_iter().map(tool).collect::<Option<_>>().ok_or_else(|| lacks("a tool's definition"))?;
        let policy = snapshot.policy().ok_or_else(|| lacks("its policy"))?;
        let hints = hints::of(draft.steps.iter());
        let steps = draft.steps.into_iter().map(|step| (step.id.clone(), step)).collect();
        Ok(Self {
            steps,
            tools,
            policy,
            hints,
            calls: HashMap::new(),
            to_confirm: HashMap::new(),
            insists: HashMap::new(),
            coverage: request.map(Consent::coverage).unwrap_or_default(),
        })
    }

    pub fn tool(&self, step: &str) -> &(String, Tool) {
        &self.tools[&self.steps[step].tool]
    }
}
