//! Turns the picked tools into a draft: calls, the steps that they imply, their order, and the gaps.

mod conditions;
mod gaps;
mod implied;
mod order;
mod referring;
mod steps;

use std::collections::BTreeSet;

use planwright_core::plan::{Draft, Expr, Provenance, Step};
use planwright_core::schema::Types;

use crate::choose::{Choice, Pick, Reason, whole_clause};
use crate::fill::{self, Call, Scope, Source, overlap};
use crate::{Declined, Explanation, Proposal, Work};
use gaps::gap;
use order::Link;
use steps::step_id;
pub use steps::{ask_for, mend};

struct Builder<'a> {
    work: &'a Work<'a>,
    calls: Vec<Call>,
    /// The pick behind each call.
    picks: Vec<Pick>,
}

pub fn assemble(work: &Work<'_>, Choice { mut picks, unmet }: Choice) -> Result<Proposal, Declined> {
    work.recall.reorder(&mut picks, &work.request);
    let mut builder = Builder { work, calls: Vec::new(), picks: Vec::new() };
    for pick in &picks {
        let clause = &work.request.clauses[pick.clause];
        // "If a car goes 100 km in 2 hours, how fast is it?" gives values, and sets no condition.
        let supposition =
            clause.condition.as_ref().filter(|_| builder.calls.is_empty() && work.index.profiles[pick.tool].reads);
        let mut scope =
            Scope::of(work, clause, pick.region.iter().chain(supposition.map(|(words, _)| words)).cloned().collect());
        scope.refers_back |= pick.reason == Reason::Receives;
        for mut call in fill::fill(work, pick.tool, &scope, &builder.calls) {
            if pick.reason == Reason::Receives {
                builder.hand_over(&mut call);
            }
            if scope.refers_back && scope.means_each {
                builder.go_through(&mut call, &scope);
            }
            if scope.refers_back {
                builder.point_back(&mut call);
            }
            builder.spare_earlier_paths(&mut call, &scope);
            builder.supply(&mut call, pick, &scope, &[]);
            builder.add(call, pick);
        }
    }
    let gaps = unmet
        .iter()
        .filter(|unmet| builder.calls.is_empty() || !builder.covers(&work.request.clauses[unmet.clause]))
        .map(|unmet| gap(work, unmet))
        .collect();
    if builder.calls.is_empty() {
        return Err(Declined::NoMatch(gaps));
    }
    let mut draft = Draft::new(&work.request.text, Provenance::new("builtin"), builder.steps(), gaps);
    steps::mend(&mut draft, &work.planner.catalog);
    Ok(Proposal { draft, explanations: builder.explanations() })
}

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
    calls.first().map(|call| steps::arguments(work, call).0).unwrap_or_default()
}

impl Builder<'_> {
    /// Adds a call and returns its position, or that of an earlier call that it only says more about.
    fn add(&mut self, mut call: Call, pick: &Pick) -> usize {
        let profiles = &self.work.index.profiles;
        for (slot, value) in profiles[call.tool].slots().iter().zip(&mut call.values) {
            // One output where a list is wanted would have to be wrapped, and its type is not known well enough.
            let is_single = |source: &Source| matches!(source, Source::Output { call, pointer, .. } if profiles[self.calls[*call].tool].tool.output().at(pointer).is_ok_and(|shape| !shape.types.overlaps(Types::ARRAY)));
            value.take_if(|offer| slot.is_list && is_single(&offer.source));
        }
        let last_write = self.calls.iter().rposition(|other| !profiles[other.tool].reads).unwrap_or(0);
        // A value that an earlier call of the same tool has taken from other words makes no new call.
        let is_borrowed = |offer: &fill::Offer| {
            offer
                .span
                .as_ref()
                .is_some_and(|span| pick.reason != Reason::Yields && !pick.region.iter().any(|own| overlap(own, span)))
        };
        let agrees = |at: &usize| {
            let is_same = |(old, new): (&Option<fill::Offer>, &Option<fill::Offer>)| {
                old.as_ref().zip(new.as_ref()).is_none_or(|(old, new)| old.source == new.source || is_borrowed(new))
            };
            let builds_on_it = call
                .values
                .iter()
                .flatten()
                .any(|offer| matches!(offer.source, Source::Output { call, .. } if call >= *at));
            let clause = &self.work.request.clauses[call.clause];
            let is_again =
                clause.span.clone().any(|at| self.work.request.word(at) == "again") || clause.condition.is_some();
            self.calls[*at].tool == call.tool
                && self.calls[*at].values.iter().zip(&call.values).all(is_same)
                && !builds_on_it
                && (!is_again || self.calls[*at].clause == call.clause)
        };
        if let Some(at) = (last_write..self.calls.len()).rev().find(agrees) {
            self.calls[at].values.iter_mut().zip(call.values).for_each(|(old, new)| *old = old.take().or(new));
            return at;
        }
        self.calls.push(call);
        self.picks.push(pick.clone());
        self.calls.len() - 1
    }

    fn steps(&self) -> Vec<Step> {
        let (work, mut steps) = (self.work, Vec::new());
        // For each step, those that have ended before it starts, and those of them that have succeeded.
        let mut ancestors: Vec<(BTreeSet<usize>, BTreeSet<usize>)> = Vec::new();
        for (at, call) in self.calls.iter().enumerate() {
            let (args, for_each) = steps::arguments(work, call);
            let title = work.request.slice(&self.picks[at].words).to_owned();
            let mut step = Step {
                id: step_id(at),
                title,
                tool: work.index.profiles[call.tool].tool.name.clone(),
                args,
                for_each,
                when: self.condition(at),
                ..Step::default()
            };
            let (mut ended, mut succeeded) = (BTreeSet::new(), BTreeSet::new());
            for earlier in (0..at).rev() {
                let gives_data = step.references().iter().any(|(_, reference)| reference.step == step_id(earlier));
                let link = if gives_data { Some(Link::Needs) } else { self.link(earlier, at) };
                // A step that a condition may skip must not take the later ones with it.
                match link.map(|link| {
                    if !gives_data && matches!(&steps[earlier], Step { when: Some(_), .. }) {
                        Link::After
                    } else {
                        link
                    }
                }) {
                    Some(Link::Needs) if gives_data || !succeeded.contains(&earlier) => {
                        step.needs.insert(0, step_id(earlier));
                        succeeded.extend(ancestors[earlier].1.iter().copied().chain([earlier]));
                    }
                    Some(Link::After) if !ended.contains(&earlier) => step.after.insert(0, step_id(earlier)),
                    _ => continue,
                }
                ended.extend(ancestors[earlier].0.iter().copied().chain([earlier]));
            }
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
        (is_told || prepares).then_some(Link::Needs).or_else(|| order::link(self.work, first, second, are_siblings))
    }

    /// A condition that no test can hold is put to a person, unless the step only reads.
    fn condition(&self, at: usize) -> Option<Expr> {
        let (work, call) = (self.work, &self.calls[at]);
        let (words, must_hold) = work.request.clauses[call.clause].condition.as_ref()?;
        let is_unconditional =
            |other: &Call| work.request.clauses[other.clause].condition.as_ref().is_none_or(|(own, _)| own != words);
        let subject = self.calls[..at].iter().rposition(is_unconditional);
        // A condition about some other file or place is not about the last step's output.
        let is_about = |subject: &usize| {
            let mut named =
                work.request.tokens[words.clone()].iter().filter(|token| token.kind == crate::request::Kind::Path);
            named.all(|token| {
                self.calls[*subject]
                    .values
                    .iter()
                    .flatten()
                    .any(|offer| offer.source == Source::Literal(token.text.as_str().into()))
            })
        };
        let tested = subject.filter(is_about).and_then(|subject| {
            conditions::test(work, words, *must_hold, &step_id(subject), &work.index.profiles[self.calls[subject].tool])
        });
        let asked = || {
            Expr::Ask(format!(
                "Is it {} that {}? (yes or no)",
                if *must_hold { "true" } else { "false" },
                work.request.slice(words)
            ))
        };
        tested.or_else(|| (!work.index.profiles[call.tool].reads).then(asked))
    }

    fn explanations(&self) -> Vec<Explanation> {
        let explain = |(at, pick): (usize, &Pick)| Explanation {
            step: step_id(at),
            words: self.work.request.slice(&pick.words).to_owned(),
            added: match pick.reason {
                Reason::Asked | Reason::Receives => None,
                Reason::Prepares => Some("it reads what the next step works on".to_owned()),
                Reason::Remembered => Some("approved plans for like requests had it".to_owned()),
                Reason::Yields => Some("it yields an argument that the request does not give".to_owned()),
            },
            confidence: Some((f64::from(pick.confidence) * 100.0).round() / 100.0),
            runners_up: pick.runners_up.iter().map(|tool| self.work.index.profiles[*tool].tool.name.clone()).collect(),
        };
        self.picks.iter().enumerate().map(explain).collect()
    }
}
