//! Whether the built-in planner is sure enough of a plan that no language model need be asked.

use planwright_core::plan::Expr;

use crate::Proposal;

/// Below this estimate for a ranked tool, a language model does better.
const SURE: f64 = 0.9;
/// That estimate is about the tool alone. With more values than this, or a second such tool, one is often misplaced.
const MOST_VALUES: usize = 2;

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
            let ranked: Vec<_> = self.explanations.iter().filter(|step| step.confidence.is_some()).collect();
            let has_many = |id: &str| matches!(self.draft.step(id).map(|step| &step.args), Some(Expr::Object(args)) if args.len() > MOST_VALUES);
            let unsure =
                ranked.iter().find(|step| step.confidence < Some(SURE) || has_many(&step.step)).or(ranked.get(1))?;
            Some(format!("the built-in planner is not sure of \"{}\"", unsure.words))
        };
        gap.or_else(question).or_else(tool)
    }
}
