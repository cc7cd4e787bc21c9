//! Turns the picked tools into a draft: calls, the steps that they imply, their order, and the gaps.

mod conditions;
mod implied;
mod order;
mod steps;

use std::collections::BTreeSet;

use planwright_core::plan::{Draft, Expr, Gap, Provenance, Step};
use planwright_core::schema::Types;

use crate::choose::{Choice, Pick, Reason, Unmet, whole_clause};
use crate::english::verbs::{Act, act_of_stem};
use crate::english::{among, match_in, words};
use crate::fill::{self, Call, Scope, Source, overlap};
use crate::index::{Role, Slot, Sort};
use crate::request::{Clause, Mood, Span};
use crate::{Declined, Explanation, Proposal, Work};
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

fn gap(work: &Work<'_>, unmet: &Unmet) -> Gap {
    Gap {
        text: work.request.slice(&work.request.clauses[unmet.clause].span).to_owned(),
        reason: "no tool fits".to_owned(),
        closest: unmet.closest.iter().map(|tool| work.index.profiles[*tool].tool.name.clone()).collect(),
    }
}

impl Builder<'_> {
    /// Gives the whole output of the last call to this one's content.
    fn hand_over(&self, call: &mut Call) {
        let content = self.work.index.profiles[call.tool]
            .slots()
            .iter()
            .position(|slot| slot.required && slot.sort == Sort::Content);
        if let Some((at, last)) = content.zip(self.calls.len().checked_sub(1)) {
            call.values[at] = Some(fill::Offer::new(
                Source::Output { call: last, pointer: String::new(), each: false },
                None,
                None,
                Default::default(),
            ));
        }
    }

    /// In "list the files and read each of them", the first required slot takes each element of the last output.
    fn go_through(&self, call: &mut Call, scope: &Scope<'_>) {
        let (profiles, Some(last)) = (&self.work.index.profiles, self.calls.len().checked_sub(1)) else { return };
        let list = profiles[self.calls[last].tool].tool.output();
        let Some((at, slot)) = profiles[call.tool].slots().iter().enumerate().find(|(_, slot)| slot.required) else {
            return;
        };
        let is_given =
            call.values[at].as_ref().and_then(|offer| offer.span.as_ref()).is_some_and(|span| scope.holds(span));
        let takes_the_list =
            slot.is_list || matches!(slot.sort, Sort::Content | Sort::Command) || !profiles[call.tool].reads;
        if !is_given && !takes_the_list && list.types.is_only(Types::ARRAY) && list.element().types.is_only(slot.types)
        {
            call.values[at] = Some(fill::Offer::new(
                Source::Output { call: last, pointer: String::new(), each: true },
                None,
                None,
                Default::default(),
            ));
        }
    }

    /// In "search a.txt and save the matches to a file", that file is a new one, and a.txt must not be overwritten.
    fn spare_earlier_paths(&self, call: &mut Call, scope: &Scope<'_>) {
        let (profile, request) = (&self.work.index.profiles[call.tool], &self.work.request);
        let is_indefinite = |at: usize| {
            among(request.word(at), "a an another") && (at + 1..at + 4).any(|noun| request.word(noun) == "file")
        };
        if profile.reads || !scope.region.iter().flat_map(Clone::clone).any(is_indefinite) {
            return;
        }
        let was_used = |span: &Span| {
            !scope.holds(span)
                && self
                    .calls
                    .iter()
                    .flat_map(|earlier| earlier.values.iter().flatten())
                    .any(|offer| offer.span.as_ref() == Some(span))
        };
        for (slot, value) in profile.slots().iter().zip(&mut call.values) {
            value.take_if(|offer| {
                slot.sort.is_path() && slot.role != Some(Role::Source) && offer.span.as_ref().is_some_and(was_used)
            });
        }
    }

    /// In "make a folder and move a.txt there", an open slot takes the value of its kind that the last call had.
    fn point_back(&self, call: &mut Call) {
        let (profiles, Some(last)) = (&self.work.index.profiles, self.calls.last()) else { return };
        for (at, slot) in
            profiles[call.tool].slots().iter().enumerate().filter(|(_, slot)| slot.required && !slot.is_list)
        {
            let is_akin = |other: &Slot| {
                !other.is_list && (other.label == slot.label || (other.sort.is_path() && slot.sort.is_path()))
            };
            let given = profiles[last.tool]
                .slots()
                .iter()
                .zip(&last.values)
                .filter(|(other, _)| is_akin(other))
                .filter_map(|(_, offer)| offer.as_ref());
            let unused = given
                .rev()
                .find(|offer| offer.span.is_some() && call.values.iter().flatten().all(|own| own.span != offer.span));
            call.values[at] = call.values[at].take().or(unused.cloned());
        }
    }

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

    /// Whether a clause with no tool of its own is served all the same: it gave values to a step, or only asks to be
    /// shown what a step yields.
    fn covers(&self, clause: &Clause) -> bool {
        let (work, tokens) = (self.work, &self.work.request.tokens[clause.span.clone()]);
        let has_act_of_its_own = matches!(clause.act, Some(Act::Remove | Act::Send | Act::Run))
            || clause.verb.is_some_and(|verb| words::PRONOUNS.has(work.request.word(verb + 1)));
        if !has_act_of_its_own
            && self.calls.iter().flat_map(|call| call.uses(work)).any(|(_, used)| overlap(used, &clause.span))
        {
            return true;
        }
        // "Include the statistics" is what has set `include_stats`.
        let sets_a_flag = |call: &Call| {
            let flags = work.index.profiles[call.tool]
                .slots()
                .iter()
                .zip(&call.values)
                .filter(|(slot, value)| slot.sort == Sort::Flag && value.is_some());
            flags
                .filter_map(|(slot, _)| slot.name.last())
                .any(|subject| subject.len() > 2 && tokens.iter().any(|token| token.stem.starts_with(subject)))
        };
        if !has_act_of_its_own && self.calls.iter().any(sets_a_flag) {
            return true;
        }
        let is_known = |stem: &str| {
            let mut profiles = self.calls.iter().map(|call| &work.index.profiles[call.tool]);
            profiles.any(|profile| {
                [&profile.name, &profile.about]
                    .into_iter()
                    .chain(profile.outputs().iter().map(|field| &field.name))
                    .any(|stems| match_in(stem, stems) > 0.0)
            })
        };
        let names_no_new_act = clause.act == Some(Act::Compute)
            && clause.verb.is_some_and(|verb| is_known(&work.request.tokens[verb].stem));
        let only_looks = names_no_new_act
            || clause.act == Some(Act::Look)
            || clause.mood == Mood::Wish
            || clause.verb.is_some_and(|verb| among(work.request.word(verb), "return report output inform"));
        let mut topic = tokens.iter().filter(|token| {
            token.kind != crate::request::Kind::Punctuation
                && !token.is_function_word()
                && Some(token.bytes.start) != clause.verb.map(|verb| work.request.tokens[verb].bytes.start)
        });
        only_looks
            && topic.all(|token| {
                words::ANAPHORS.has(&token.lower)
                    || act_of_stem(&token.stem) == Some(Act::Look)
                    || (token.is_word() && is_known(&token.stem))
            })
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
