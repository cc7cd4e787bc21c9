//! Whether the built-in planner is sure enough of a plan that no language model need be asked.

use crate::Proposal;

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
