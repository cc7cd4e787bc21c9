//! Clauses that have no tool of their own and need none.

use crate::english::verbs::{Act, act_of_stem};
use crate::english::{among, match_in, words};
use crate::fill::{Call, overlap};
use crate::ground::Graph;
use crate::index::SlotType;
use crate::request::{Clause, Mood};

impl Graph<'_> {
    /// Whether a clause with no tool of its own is served all the same: it gave values to a step, or only asks to be
    /// shown what a step yields.
    pub(super) fn covers(&self, clause: &Clause) -> bool {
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
            let flags = call.slots(work).filter(|(slot, value)| slot.slot_type == SlotType::Flag && value.is_some());
            flags
                .filter_map(|(slot, _)| slot.name.last())
                .any(|subject| subject.len() > 2 && tokens.iter().any(|token| token.stem.starts_with(subject)))
        };
        if !has_act_of_its_own && self.calls.iter().filter(|call| call.written.is_none()).any(sets_a_flag) {
            return true;
        }
        let is_known = |stem: &str| {
            let mut profiles =
                self.calls.iter().filter(|call| call.written.is_none()).map(|call| &work.index.profiles[call.tool]);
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
}
