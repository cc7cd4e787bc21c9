//! What the planner answers.

use planwright_core::plan::{Draft, Gap};
use serde::Serialize;

use crate::audit::Mark;

pub struct Proposal {
    pub draft: Draft,
    /// One for each step.
    pub explanations: Vec<Explanation>,
    /// What each word of the request became, once its corrections had been applied.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Explanation {
    pub step: String,
    /// The part of the request that the step came from.
    pub words: String,
    /// Why the step is there, if the request does not ask for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<String>,
    /// The estimated chance that the tool is the right one.
    pub confidence: Option<f64>,
    pub runners_up: Vec<String>,
}

#[derive(Debug)]
pub enum Declined {
    /// No part of the request fits a tool.
    NoMatch(Vec<Gap>),
    TooManyClauses(usize),
}

/// Below this estimate for a ranked tool, a language model does better.
const SURE: f64 = 0.9;

impl Proposal {
    /// Why a language model should be asked instead, if there is a reason.
    pub fn doubt(&self) -> Option<String> {
        let planner = self.draft.planner.as_ref().map(|planner| &planner.details);
        if planner.is_some_and(|details| details.contains_key(crate::memory::TAUGHT)) {
            return None;
        }
        let gap = self.draft.gaps.first().map(|gap| format!("the built-in planner has no step for \"{}\"", gap.text));
        let question = || {
            let asks = self.draft.steps.iter().any(crate::is_in_doubt);
            asks.then(|| "the built-in planner lacks a value".to_owned())
        };
        let tool = || {
            let unsure = self.explanations.iter().find(|step| step.confidence.is_some_and(|chance| chance < SURE))?;
            Some(format!("the built-in planner is not sure of \"{}\"", unsure.words))
        };
        gap.or_else(question).or_else(tool)
    }
}
