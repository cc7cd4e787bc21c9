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
