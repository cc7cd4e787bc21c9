//! The calls for a tool that was picked by its rank, with their values.

use planwright_core::plan::Expr;
use planwright_core::schema::Types;

use super::flow::Flow;
use super::graph::Given;
use super::kit::local_folder;
use super::{Graph, step_id};
use crate::choose::{Pick, Reason};
use crate::english::among;
use crate::fill::{self, Call, Candidate, Scope, Source, overlap};
use crate::parse::intent::{Check, Condition};

impl Graph<'_> {
    pub(super) fn add_pick(&mut self, pick: &Pick, condition: Option<&Condition>) {
        let (work, clause) = (self.work, &self.work.request.clauses[pick.clause]);
        let profile = &work.index.profiles[pick.tool];
        self.current = (pick.clause, pick.words.clone());
        // "If a car goes 100 km in 2 hours, how fast is it?" gives values, and sets no condition.
        let is_untestable = condition.is_none_or(|condition| condition.check == Check::Unknown);
        let supposition = clause.condition.as_ref().filter(|_| is_untestable && profile.reads).map(|(words, _)| words);
        let mut scope = Scope::of(work, clause, pick.region.iter().chain(supposition).cloned().collect());
        scope.refers_back |= pick.reason == Reason::Receives;
        let calls = fill::fill(work, pick.tool, &scope, &self.calls);
        let supposes = supposition
            .is_some_and(|words| calls.iter().flat_map(|call| call.uses(work)).any(|(_, used)| overlap(used, words)));
        let guard = clause
            .condition
            .as_ref()
            .zip(condition)
            .filter(|_| !supposes)
            .map(|(words, condition)| self.guard(words, condition));
        let first = self.calls.len();
        for mut call in calls {
            if pick.reason == Reason::Receives {
                self.hand_over(&mut call);
            }
            if scope.refers_back && scope.means_each {
                self.go_through(&mut call, &scope);
            }
            if scope.refers_back {
                self.point_back(&mut call);
            }
            self.spare_earlier_paths(&mut call, &scope);
            let goes_through =
                call.values.iter().flatten().any(|value| matches!(value.source, Source::Output { each: true, .. }));
            if profile.tool.takes_any_words
                && !goes_through
                && let Err(reason) = self.give_text(&mut call, pick, scope.refers_back)
            {
                return self.refusals.push((pick.clause, reason));
            }
            self.supply(&mut call, pick, &scope, &[]);
            self.take_the_one(&mut call, &scope);
            for (_, value) in
                profile.slots().iter().zip(&mut call.values).filter(|(slot, _)| local_folder(profile, slot))
            {
                value.get_or_insert_with(|| Candidate::given(Source::Literal(".".into())));
            }
            let value = Expr::output(step_id(self.add(call, pick)), "");
            self.given.insert(pick.clause, Given { value, has_fields: false, is_of_one_file: false });
        }
        if let Some(guard) = guard {
            self.apply(&guard, first);
        }
    }

    /// A change must not land on whichever record happens to come first, so the list has to hold exactly one.
    fn take_the_one(&mut self, call: &mut Call, scope: &Scope<'_>) {
        let (work, profile) = (self.work, &self.work.index.profiles[call.tool]);
        let says_first = scope.region[0].clone().any(|at| among(work.request.word(at), "first top"));
        for (slot, candidate) in profile.slots().iter().zip(&mut call.values).filter(|_| !profile.reads && !says_first)
        {
            let Some(Candidate { source, .. }) = candidate else { continue };
            let Source::Output { call: producer, pointer, each: false } = source.clone() else { continue };
            let Some((list, inner)) =
                format!("{pointer}/").split_once("/0/").map(|(list, inner)| (list.to_owned(), inner.to_owned()))
            else {
                continue;
            };
            let mut flow = Flow::of(Expr::output(step_id(producer), list));
            let what = flow.var("what", slot.label.trim_end_matches(" id"));
            if let Ok(Expr::From(_)) = self.finish(flow.then(format!("only({what})"), "the one that was found")) {
                let pointer = format!("/{inner}").trim_end_matches('/').to_owned();
                *source = Source::Output { call: self.calls.len() - 1, pointer, each: false };
            }
        }
    }

    /// Adds a call and returns its position, or that of an earlier call that it only says more about.
    pub(super) fn add(&mut self, mut call: Call, pick: &Pick) -> usize {
        let profiles = &self.work.index.profiles;
        for (slot, value) in profiles[call.tool].slots().iter().zip(&mut call.values) {
            // One output where a list is wanted would have to be wrapped, and its type is not known well enough.
            let is_single = |source: &Source| matches!(source, Source::Output { call, pointer, .. } if profiles[self.calls[*call].tool].tool.output().at(pointer).is_ok_and(|shape| !shape.types.overlaps(Types::ARRAY)));
            value.take_if(|candidate| slot.is_list && is_single(&candidate.source));
        }
        let last_write = self.calls.iter().rposition(|other| !profiles[other.tool].reads).unwrap_or(0);
        // A value that an earlier call of the same tool has taken from other words makes no new call.
        let is_borrowed = |candidate: &fill::Candidate| {
            candidate
                .span
                .as_ref()
                .is_some_and(|span| pick.reason != Reason::Yields && !pick.region.iter().any(|own| overlap(own, span)))
        };
        let agrees = |at: &usize| {
            let is_same = |(old, new): (&Option<fill::Candidate>, &Option<fill::Candidate>)| {
                old.as_ref().zip(new.as_ref()).is_none_or(|(old, new)| {
                    old.source == new.source || is_borrowed(new) && self.picks[*at].words != pick.words
                })
            };
            let builds_on_it = call
                .values
                .iter()
                .flatten()
                .any(|candidate| matches!(candidate.source, Source::Output { call, .. } if call >= *at));
            let clause = &self.work.request.clauses[call.clause];
            let is_again =
                clause.span.clone().any(|at| self.work.request.word(at) == "again") || clause.condition.is_some();
            self.calls[*at].tool == call.tool
                && self.calls[*at].written.is_none()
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
}
