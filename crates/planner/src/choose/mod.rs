//! Picks the tools for a request: the best one for each clause, and then any further ones that it needs.

mod admission;
mod carried;
mod extras;
mod fit;
mod pick;
mod rank;
mod restated;
mod shortlist;

pub use pick::{Choice, Pick, Reason, Unmet};
pub use rank::whole_clause;
pub use rank::{Around, Query, examine, kinship, weighted_mean};
pub use shortlist::shortlist;

use std::collections::BTreeMap;

use crate::english::{among, words};
use crate::request::{Clause, Mood};
use crate::work::Work;
use admission::{is_admissible, may_pick};
use fit::best_fitting;
use rank::{CANDIDATES, Ranked, rank};

/// `settled` has the clauses that need no pick, each with a tool that stands for its steps.
pub fn choose(work: &Work<'_>, settled: &BTreeMap<usize, Option<usize>>) -> Choice {
    let (clauses, everything) = (&work.request.clauses, whole_clause(work));
    let whole = Query::new(work, &everything, everything.span.clone());
    let (mut picks, mut rankings): (Vec<Pick>, Vec<Ranked<'_>>) = (Vec::new(), Vec::new());
    let mut previous = None;
    for (at, clause) in clauses.iter().enumerate() {
        if let Some(stand_in) = settled.get(&at) {
            previous = *stand_in;
            rankings.push(Ranked {
                query: Query::new(work, clause, clause.span.start..clause.span.start),
                candidates: Vec::new(),
            });
            continue;
        }
        // In "create and switch to a branch" the first verb borrows the second one's object.
        let borrowed = clauses
            .get(at + 1)
            .filter(|next| clause.span.len() == 1 && next.span.start == clause.span.end + 1 && next.span.len() > 1);
        let query = Query::new(work, clause, clause.span.start..borrowed.map_or(clause.span.end, |next| next.span.end));
        let around = Around { whole: &whole, previous };
        let mut candidates = rank(work, &query, around, CANDIDATES, &[]);
        candidates.retain(|candidate| may_pick(work, &query, candidate.tool));
        admission::keep_doers(work, &query, &mut candidates);
        if let Some(pair) = carried::picks(work, at, around, &candidates, &picks) {
            picks.extend(pair);
            candidates.clear();
        } else if let Some(pick) = restated::ditto(work, at, &picks)
            .or_else(|| restated::parallel(work, at, &picks))
            .filter(|_| settled.is_empty())
        {
            picks.push(pick);
            candidates.clear();
        } else if only_shows_output(work, clause, &picks) {
            candidates.clear();
        } else if clause.asks() {
            picks.extend(best_fitting(work, at, &query, &candidates, &picks));
        }
        previous = picks.last().filter(|pick| pick.clause == at).map(|pick| pick.tool).or(previous);
        rankings.push(Ranked { query, candidates });
    }
    extras::add(work, &rankings, &whole, &mut picks);
    let unmet = share_out_context(work, &rankings, &mut picks);
    restated::join(work, &mut picks);
    Choice { picks, unmet }
}

/// "Show them to me" needs no step, since a run shows what its last steps yield.
fn only_shows_output(work: &Work<'_>, clause: &Clause, earlier: &[Pick]) -> bool {
    let Some(verb) =
        clause.verb.filter(|verb| among(work.request.word(*verb), "show display print tell give return report"))
    else {
        return false;
    };
    let is_empty = |at: usize| work.request.tokens[at].is_function_word() || words::ANAPHORS.has(work.request.word(at));
    (verb + 1..clause.span.end).all(is_empty)
        && earlier
            .last()
            .is_some_and(|last| work.index.profiles[last.tool].reads || work.index.profiles[last.tool].runs_code())
}

/// Gives each clause without a tool to the pick beside it that it says most about. Returns those that asked in vain.
fn share_out_context(work: &Work<'_>, rankings: &[Ranked<'_>], picks: &mut [Pick]) -> Vec<Unmet> {
    let mut unmet = Vec::new();
    for (at, Ranked { query, candidates }) in rankings.iter().enumerate() {
        if query.clause.mood == Mood::Prohibition
            || query.span.is_empty()
            || picks.iter().any(|pick| pick.clause == at && pick.reason == Reason::Asked)
        {
            continue;
        }
        let asked = || picks.iter().enumerate().filter(|(_, pick)| pick.reason == Reason::Asked);
        let before = asked()
            .rfind(|(_, pick)| pick.clause < at)
            .map(|(nth, pick)| (nth, query.quick_score(work, pick.tool) + 0.1));
        let after =
            asked().find(|(_, pick)| pick.clause > at).map(|(nth, pick)| (nth, query.quick_score(work, pick.tool)));
        let again = asked().rfind(|(_, pick)| {
            candidates.first().is_some_and(|best| best.tool == pick.tool) && pick.clause < at && query.clause.asks()
        });
        let owner = again
            .map(|(nth, _)| (nth, f32::MAX))
            .or(before)
            .into_iter()
            .chain(after.filter(|_| !query.clause.asks() || before.is_none()))
            .max_by(|left, right| left.1.total_cmp(&right.1));
        if let Some((nth, _)) = owner {
            picks[nth].region.push(query.clause.span.clone());
        }
        if query.clause.asks() {
            unmet.push(Unmet {
                clause: at,
                closest: candidates.iter().take(3).map(|candidate| candidate.tool).collect(),
            });
        }
    }
    unmet
}
