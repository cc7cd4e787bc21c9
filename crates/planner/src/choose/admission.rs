//! What no score may overrule: nothing is deleted unasked, a look never writes, and a change is never just a look.

use super::rank::{Query, RankedTool};
use crate::english::verbs::{Act, act_of_stem};
use crate::english::{among, match_in, split_words};
use crate::index::Profile;
use crate::request::{Clause, Mood};
use crate::work::Work;
use crate::{fill, lexicon};

/// The built-in tools take almost any words, so where the grammar has not led to one, only a person's example may.
pub(super) fn may_pick(work: &Work<'_>, query: &Query<'_>, tool: usize) -> bool {
    (!work.index.profiles[tool].is_built_in() || work.recall.has_example_of(tool)) && is_admissible(work, query, tool)
}

pub(super) fn is_admissible(work: &Work<'_>, query: &Query<'_>, tool: usize) -> bool {
    let (clause, profile) = (query.clause, &work.index.profiles[tool]);
    let removes = |stem: &String| act_of_stem(stem) == Some(Act::Remove);
    let forbids = |other: &Clause| {
        let stems: Vec<&String> = work.request.tokens[other.span.clone()]
            .iter()
            .filter(|token| token.is_word())
            .map(|token| &token.stem)
            .collect();
        let names_its_verb = profile.name.iter().any(|stem| act_of_stem(stem).is_some() && stems.contains(&stem));
        other.mood == Mood::Prohibition
            && names_its_verb
            && clause.verb.is_none_or(|verb| !profile.name.contains(&work.request.tokens[verb].stem))
    };
    let is_declared = profile.tool.declared_effect.is_some();
    let has_its_verb = |stems: &[String]| query.verb.as_ref().is_some_and(|verb| match_in(verb, stems) >= 0.7);
    let lacks_its_verb = !has_its_verb(&profile.name) && !has_its_verb(&profile.about);
    let is_at_odds = match query.act {
        Some(Act::Remove) => {
            profile.act != Some(Act::Remove) && lacks_its_verb && !fill::sets_state(work, clause, tool)
        }
        Some(Act::Look) if is_declared && !profile.reads && profile.act.is_some_and(|act| act != Act::Look) => {
            !has_its_verb(&profile.name)
        }
        Some(Act::Change | Act::Send) if is_declared && profile.reads => lacks_its_verb,
        Some(Act::Create)
            if is_declared && profile.reads && query.verb.as_ref().is_some_and(|verb| among(verb, "creat add")) =>
        {
            !has_its_verb(&profile.name)
        }
        Some(_) => {
            profile.act == Some(Act::Remove)
                && !profile.reads
                && !work.request.tokens.iter().any(|token| removes(&token.stem))
        }
        None => false,
    };
    let says_its_verb =
        |verb: &String| profile.name.contains(verb) || (profile.about.contains(verb) && query.act != Some(Act::Look));
    !profile.tool.glue
        && (!profile.tool.takes_any_words || query.verb.as_ref().is_some_and(says_its_verb))
        && clause.mood != Mood::Prohibition
        && !work.request.clauses.iter().any(forbids)
        && (!is_at_odds || work.recall.vouches_for(tool))
        && (!deletes(profile) || asks_to_delete(work, query, profile))
}

/// "Follow ana" asks for the tool that follows, where there is one, and not for a list of followers.
pub(super) fn keep_doers(work: &Work<'_>, query: &Query<'_>, candidates: &mut Vec<RankedTool>) {
    let Some(verb) = query.verb.as_ref().filter(|_| query.act.is_none_or(|act| !act.only_reads())) else { return };
    let profile = |candidate: &RankedTool| &work.index.profiles[candidate.tool];
    let does_it = |candidate: &RankedTool| {
        let profile = profile(candidate);
        let makes_one = query.act.is_none()
            && profile.act == Some(Act::Create)
            && profile.name.last() == Some(verb)
            && candidate.trial.missing == 0;
        let is_described_so = query.act.is_none() && profile.about.first() == Some(verb);
        !profile.reads && (is_described_so || makes_one || fill::sets_state(work, query.clause, candidate.tool))
    };
    if candidates.iter().any(does_it) {
        let only_looks = |profile: &Profile| {
            profile.reads && profile.tool.declared_effect.is_some() && profile.about.first() != Some(verb)
        };
        candidates.retain(|candidate| !only_looks(profile(candidate)) || work.recall.vouches_for(candidate.tool));
    }
}

/// By its HTTP method, its name, or the first word of its description.
fn deletes(profile: &Profile) -> bool {
    let opening = split_words(profile.tool.description.split_whitespace().next().unwrap_or_default());
    profile.tool.binding.starts_with("DELETE ")
        || !profile.reads && profile.name_words.iter().chain(&opening).any(|word| lexicon::has("DELETING", word))
}

/// Closing, archiving and stopping keep the thing, so they are no words of removal.
fn asks_to_delete(work: &Work<'_>, query: &Query<'_>, profile: &Profile) -> bool {
    let clause = query.clause;
    let undoes = query.verb.as_ref().is_some_and(|verb| verb.starts_with("un") && profile.about.first() == Some(verb));
    let tokens = &work.request.tokens[..clause.span.end];
    let removes_at = |at: usize| {
        tokens[at].text == profile.tool.name
            || ["DELETING", "REMOVING"].iter().any(|class| lexicon::phrases_at(class, &tokens[at..]).next().is_some())
    };
    // A general verb leaves it to the other words: "process the cancellation".
    let Some(verb) =
        clause.verb.filter(|verb| !among(&tokens[*verb].lower, "make do perform process request use run call"))
    else {
        return undoes || clause.span.clone().any(removes_at);
    };
    // What follows the deleting word of a name is what is deleted, as in `delete_archive`.
    let before_deleting = profile.name_words.iter().take_while(|word| !lexicon::has("DELETING", word)).count();
    let is_its_own = profile.name[..before_deleting].contains(&tokens[verb].stem)
        && (act_of_stem(&tokens[verb].stem).is_some() || before_deleting == profile.name.len());

    let takes_off =
        tokens[verb].lower == "take" && (verb..clause.span.end).any(|at| among(&tokens[at].lower, "off out"));
    removes_at(verb) || is_its_own || undoes || takes_off
}
