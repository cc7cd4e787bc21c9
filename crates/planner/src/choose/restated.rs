//! Clauses that go back to an earlier one: "do the same for Lima", and a closing "can you work that out?".

use super::{Pick, Reason};
use crate::english::among;
use crate::fill::{self, Scope};
use crate::work::Work;

/// The tool of the picks so far, for a clause that asks for the same again. After several tools it is not clear which.
pub(super) fn ditto(work: &Work<'_>, at: usize, earlier: &[Pick]) -> Option<Pick> {
    let (span, last) = (&work.request.clauses[at].span, earlier.last()?);
    let says_so = among(work.request.word(span.start), "do repeat")
        && among(work.request.word(span.start + 1), "the")
        && work.request.word(span.start + 2) == "same";
    (says_so && earlier.iter().all(|pick| pick.tool == last.tool)).then(|| Pick {
        clause: at,
        words: span.clone(),
        region: vec![span.clone()],
        ..last.clone()
    })
}

/// The tool of the clause before, for one that has the same verb and then only a name: "research X, then research Y".
pub(super) fn parallel(work: &Work<'_>, at: usize, earlier: &[Pick]) -> Option<Pick> {
    let (request, last) =
        (&work.request, earlier.last().filter(|last| last.clause + 1 == at && last.reason == Reason::Asked)?);
    let verb = |clause: usize| {
        let (verb, span) = request.clauses[clause].verb.zip(Some(&request.clauses[clause].span))?;
        let rest = &request.tokens[verb + 1..span.end];
        (!rest.is_empty() && rest.iter().all(|token| token.is_name)).then(|| request.word(verb))
    };
    let span = &request.clauses[at].span;
    let is_parallel = request.clauses[at].asks() && verb(at).is_some() && verb(at) == verb(last.clause);
    is_parallel.then(|| Pick { clause: at, words: span.clone(), region: vec![span.clone()], ..last.clone() })
}

/// Gives the words of a pick that has no values of its own to the nearest pick of the same tool. A call made for them
/// could only repeat that one, with borrowed values.
pub(super) fn join(work: &Work<'_>, picks: &mut Vec<Pick>) {
    let mut at = picks.len();
    while let Some(next) = at.checked_sub(1) {
        at = next;
        let others = (0..at).rev().chain(at + 1..picks.len());
        let Some(other) = others.into_iter().find(|other| may_join(work, picks, at, *other)) else { continue };
        let pick = &picks[at];
        let scope = Scope::of(work, &work.request.clauses[pick.clause], pick.region.clone());
        if !fill::trial(work, pick.tool, &scope).has_own_value {
            let region = pick.region.clone();
            picks[other].region.extend(region);
            picks.remove(at);
        }
    }
}

fn may_join(work: &Work<'_>, picks: &[Pick], own: usize, other: usize) -> bool {
    let (profiles, clauses) = (&work.index.profiles, &work.request.clauses);
    let (pick, between) = (&picks[own], &picks[own.min(other)..=own.max(other)]);
    if picks[other].tool != pick.tool || profiles[pick.tool].slots().is_empty() {
        return false;
    }
    let is_plain = |pick: &Pick| pick.reason == Reason::Asked && clauses[pick.clause].condition.is_none();
    let says = |words: &str| clauses[pick.clause].span.clone().any(|at| among(work.request.word(at), words));
    // After a change the same call gives something else, and "it" may be what a step between them gave.
    let may_differ = between.iter().filter(|step| step.tool != pick.tool).any(|step| {
        let profile = &profiles[step.tool];
        !profile.reads && (profile.act.is_some() || profile.tool.declared_effect.is_some()) || says("it them its their")
    });
    let (first, last) = (between[0].clause, between[between.len() - 1].clause);
    let is_covered = |clause: &crate::request::Clause| {
        picks.iter().flat_map(|pick| &pick.region).any(|span| fill::overlap(span, &clause.span))
    };
    is_plain(pick)
        && is_plain(&picks[other])
        && !says("again another")
        && !may_differ
        && clauses.get(first..last).is_some_and(|clauses| clauses.iter().all(is_covered))
}
