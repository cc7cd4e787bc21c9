//! From calls to a draft: steps with their arguments, in the order that their effects demand.

mod arguments;
mod order;

use std::collections::BTreeSet;

use planwright_core::plan::{Draft, Expr, Gap, Provenance, Step};

use crate::Explanation;
use crate::choose::{Pick, Reason, whole_clause};
use crate::fill::{self, Scope, Written};
use crate::ground::{Graph, step_id};
use crate::work::Work;
use order::Link;

pub use arguments::{ask_for, repair};

/// The arguments of one tool, from those words of the request that `words` repeats.
pub fn arguments_alone(work: &Work<'_>, tool: usize, words: &str) -> Expr {
    let everything = whole_clause(work);
    let clause = work
        .request
        .clauses
        .iter()
        .find(|clause| work.request.slice(&clause.span).contains(words))
        .unwrap_or(&everything);
    let calls = fill::fill(work, tool, &Scope::of(work, clause, vec![clause.span.clone()]), &[]);
    calls.first().map(|call| arguments::of(work, call).args).unwrap_or_default()
}

impl Graph<'_> {
    pub fn draft(&self, request: &str, gaps: Vec<Gap>) -> Draft {
        let mut draft = Draft::new(request, Provenance::new("builtin"), self.steps(), gaps);
        repair(&mut draft, &self.work.planner.catalog);
        draft
    }

    pub fn steps(&self) -> Vec<Step> {
        let (work, mut steps, mut may_be_skipped) = (self.work, Vec::new(), Vec::<bool>::new());
        // For each step, those that have ended before it starts, and those of them that have succeeded.
        let mut ancestors: Vec<(BTreeSet<usize>, BTreeSet<usize>)> = Vec::new();
        for (at, call) in self.calls.iter().enumerate() {
            let Written { args, for_each, title } = call.written.clone().unwrap_or_else(|| arguments::of(work, call));
            let title = title.unwrap_or_else(|| work.request.slice(&self.picks[at].words).to_owned());
            let mut step = Step {
                id: step_id(at),
                title,
                tool: work.index.profiles[call.tool].tool.name.clone(),
                args,
                for_each,
                when: if call.when.len() > 1 {
                    Some(Expr::List(call.when.clone()))
                } else {
                    call.when.first().cloned()
                },
                ..Step::default()
            };
            let (mut ended, mut succeeded) = (BTreeSet::new(), BTreeSet::new());
            for earlier in (0..at).rev() {
                let gives_data = step.references().iter().any(|(_, reference)| reference.step == step_id(earlier));
                let link = if gives_data { Some(Link::Needs) } else { self.link(earlier, at) };
                // A step that a condition may skip must not take the later ones with it.
                match link.map(|link| {
                    // Steps under one condition are skipped together or not at all.
                    let is_its_sequel = call.follows && self.calls[earlier].clause == call.clause
                        || !call.when.is_empty() && self.calls[earlier].when == call.when;
                    if !gives_data && !is_its_sequel && may_be_skipped[earlier] { Link::After } else { link }
                }) {
                    Some(Link::Needs) if gives_data || !succeeded.contains(&earlier) => {
                        step.needs.insert(0, step_id(earlier));
                        succeeded.extend(ancestors[earlier].1.iter().copied().chain([earlier]));
                    }
                    Some(Link::After) if !ended.contains(&earlier) => {
                        step.after.insert(0, step_id(earlier));
                        step.unless_failed.extend((link == Some(Link::Needs)).then(|| step_id(earlier)));
                    }
                    _ => continue,
                }
                ended.extend(ancestors[earlier].0.iter().copied().chain([earlier]));
            }
            may_be_skipped.push(step.when.is_some() || succeeded.iter().any(|earlier| may_be_skipped[*earlier]));
            ancestors.push((ended, succeeded));
            steps.push(step);
        }
        steps
    }

    fn link(&self, earlier: usize, later: usize) -> Option<Link> {
        let (first, second, clauses) = (&self.calls[earlier], &self.calls[later], &self.work.request.clauses);
        let is_told = first.clause < second.clause
            && clauses[first.clause + 1..=second.clause].iter().any(|clause| clause.follows);
        let prepares = self.picks[earlier].reason == Reason::Prepares && first.clause == second.clause;
        let are_siblings = first.tool == second.tool && first.clause == second.clause;
        (is_told || prepares || second.follows)
            .then_some(Link::Needs)
            .or_else(|| order::link(self.work, first, second, are_siblings))
    }

    pub fn explanations(&self) -> Vec<Explanation> {
        let explain = |(at, pick): (usize, &Pick)| Explanation {
            step: step_id(at),
            words: self.work.request.slice(&pick.words).to_owned(),
            added: match pick.reason {
                Reason::Parsed | Reason::Asked | Reason::Receives => None,
                Reason::Prepares => Some("it reads what the next step works on".to_owned()),
                Reason::Remembered => Some("approved plans for like requests had it".to_owned()),
                Reason::Yields => Some("it yields an argument that the request does not give".to_owned()),
            },
            confidence: (pick.reason != Reason::Parsed).then(|| (f64::from(pick.confidence) * 100.0).round() / 100.0),
            runners_up: pick.runners_up.iter().map(|tool| self.work.index.profiles[*tool].tool.name.clone()).collect(),
        };
        self.picks.iter().enumerate().map(explain).collect()
    }
}
