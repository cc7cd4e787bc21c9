//! Planning with a language model. The model proposes, and the checker decides.

mod audit;
mod budget;
pub mod describe;
mod job;
mod looking;
mod outline;
mod prompt;
mod reply;
mod situation;
mod stepwise;
mod support;
mod whole;

use planwright_core::diagnostic::Diagnostics;
use planwright_core::plan::{Draft, Provenance};
use serde_json::Value;

pub use job::{Failure, Job, Options, Strategy};
pub use looking::without_looks;
pub use situation::{Fate, Occasion, Situation, Told, is_recall};
pub(crate) use support::Evidence;

impl Job<'_> {
    /// A draft that the checker accepts. With a situation, it is the whole revised plan.
    pub async fn propose(mut self) -> Result<Draft, Failure> {
        let strategy = self.options.strategy_for(self.model).await;
        self.note("model", self.model.id().to_string());
        self.note("strategy", strategy);
        let mut draft = match strategy {
            _ if self.planner.index.profiles.is_empty() => Draft::default(),
            Strategy::Whole => whole::plan(&mut self).await?,
            Strategy::Stepwise => stepwise::plan(&mut self).await?,
        };
        for gap in draft.gaps.iter_mut().filter(|gap| gap.closest.is_empty()) {
            gap.closest = self.shortlist(&gap.text, 3).iter().map(|tool| tool.name.clone()).collect();
        }
        // A look at the outputs may show that nothing is left to do.
        let is_asked = self.situation.is_some_and(|situation| matches!(situation.occasion, Occasion::Asked(_)));
        let may_be_empty = is_asked && draft.gaps.is_empty();
        if draft.steps.is_empty() && !may_be_empty && !self.options.unchecked {
            return Err(Failure::NoMatch(draft.gaps));
        }
        let flags = self.review(&draft);
        if !self.options.allows_cycles {
            self.keep_order(&mut draft);
        }
        self.note("usage", self.meter.usage());
        self.record.details.extend((!flags.is_empty()).then(|| ("unsupported".to_owned(), flags.clone().into())));
        let Some(situation) = self.situation else {
            return Ok(Draft::new(self.request, self.record, draft.steps, draft.gaps));
        };
        let mut revised = situation.merge(draft, false, &mut Diagnostics::default());
        if situation.answers_request() {
            revised.planner = Some(self.record);
        } else if !flags.is_empty() {
            revised
                .planner
                .get_or_insert_with(|| Provenance::new("caller"))
                .details
                .insert("unsupported".to_owned(), flags.into());
        }
        Ok(revised)
    }

    fn review(&self, draft: &Draft) -> Vec<Value> {
        let evidence = self.evidence();
        draft
            .steps
            .iter()
            .filter_map(|step| Some(evidence.review(step, self.catalog.get(&step.tool)?)))
            .flatten()
            .collect()
    }

    /// Models forget to order steps. Two tools of one source, of which one writes, may touch the same thing.
    fn keep_order(&self, draft: &mut Draft) {
        let mut ancestors: Vec<std::collections::HashSet<usize>> = Vec::new();
        for at in 0..draft.steps.len() {
            let (earlier, rest) = draft.steps.split_at_mut(at);
            let (step, mut before) = (&mut rest[0], std::collections::HashSet::new());
            for (nth, other) in earlier.iter().enumerate().rev() {
                let may_clash =
                    self.profile(&other.tool).zip(self.profile(&step.tool)).is_some_and(|(first, second)| {
                        let same_path =
                            || other.args.field("path").is_some_and(|path| step.args.field("path") == Some(path));
                        let are_apart = other.tool == step.tool && !first.runs_code() && !same_path();
                        !(first.reads && second.reads) && first.tool.source == second.tool.source && !are_apart
                    });
                let is_ordered = step.needs.contains(&other.id) || step.after.contains(&other.id);
                if !before.contains(&nth) && (is_ordered || may_clash) {
                    step.after.extend((!is_ordered).then(|| other.id.clone()));
                    before.extend(ancestors[nth].iter().chain([&nth]));
                }
            }
            ancestors.push(before);
        }
    }
}
