//! "Save the git log to log.txt": one clause that needs two tools, one to get the thing and one to write it.

use super::fit::best_fitting;
use super::rank::{Around, CANDIDATES, Query, RankedTool, rank};
use super::{Pick, Reason, is_admissible, may_pick};
use crate::english::verbs::Act;
use crate::english::{among, words};
use crate::index::{Profile, SlotType};
use crate::request::{Clause, Kind, Mood, Span};
use crate::work::Work;

/// The words for what is carried, and for where it goes, if the clause ends in a file to put something in.
fn split(work: &Work<'_>, clause: &Clause) -> Option<(Span, Span)> {
    let (request, verb) = (&work.request, clause.verb.filter(|_| matches!(clause.act, Some(Act::Create) | None))?);
    let last = &request.tokens[clause.span.end - 1];
    let is_light =
        |at: &usize| words::DETERMINERS.has(request.word(*at)) || among(request.word(*at), "file new called named");
    let joint = (verb + 2..clause.span.end - 1)
        .rfind(|at| !is_light(at))
        .filter(|at| among(request.word(*at), "to into in as"))?;
    let object = &request.tokens[verb + 1..joint];
    let names_a_thing = among(&object[0].lower, "the all every each my our a an")
        || object.iter().any(|token| token.kind == Kind::Path && !token.is_quoted);
    let is_given = (verb + 1..joint).any(|at| words::ANAPHORS.has(request.word(at)))
        || object.iter().take(3).any(|token| token.is_quoted);
    (last.kind == Kind::Path && last.has_extension() && names_a_thing && !is_given)
        .then_some((verb + 1..joint, joint..clause.span.end))
}

fn writes_content(profile: &Profile) -> bool {
    let requires =
        |test: fn(SlotType) -> bool| profile.slots().iter().any(|slot| slot.required && test(slot.slot_type));
    !profile.reads
        && requires(|slot_type| slot_type == SlotType::Content)
        && requires(|slot_type| matches!(slot_type, SlotType::File | SlotType::Path))
}

pub(super) fn picks(
    work: &Work<'_>,
    at: usize,
    around: Around<'_>,
    ranked: &[RankedTool],
    earlier: &[Pick],
) -> Option<[Pick; 2]> {
    let (clause, profiles) = (&work.request.clauses[at], &work.index.profiles);
    let (object, destination) = split(work, clause)?;
    // A tool that has the very verb, such as one that copies, needs no help.
    let has_own_tool = ranked.first().is_some_and(|best| {
        let profile = &profiles[best.tool];
        !writes_content(profile)
            && !profile.reads
            && clause.verb.is_some_and(|verb| {
                [&profile.name, &profile.about].iter().any(|stems| stems.contains(&work.request.tokens[verb].stem))
            })
    });
    // "Save the list to x", after a step that lists, means that step's output.
    let topic = || work.request.tokens[object.clone()].iter().filter(|token| !token.is_function_word());
    let is_earlier_output = !earlier.is_empty() && topic().count() <= 2 && topic().all(|token| token.is_word());
    if has_own_tool || is_earlier_output {
        return None;
    }
    let wish = Clause {
        span: object.clone(),
        pieces: Vec::new(),
        mood: Mood::Wish,
        verb: None,
        act: Some(Act::Look),
        ..clause.clone()
    };
    let is_whole_file =
        topic().all(|token| token.kind == Kind::Path || among(&token.lower, "contents content text copy file"));
    let query = Query::new(work, &wish, object.clone()).with_verb(work, if is_whole_file { "read" } else { "" });
    let mut readers = rank(work, &query, around, CANDIDATES, &[]);
    readers.retain(|candidate| profiles[candidate.tool].reads && may_pick(work, &query, candidate.tool));
    let reader = best_fitting(work, at, &query, &readers, earlier)?;

    let verb =
        if clause.verb.is_some_and(|verb| among(work.request.word(verb), "append add")) { "append" } else { "write" };
    let query = Query::new(work, clause, destination.clone()).with_verb(work, verb);
    let writers = rank(work, &query, around, CANDIDATES, &[]);
    let writer = writers
        .iter()
        .find(|candidate| writes_content(&profiles[candidate.tool]) && is_admissible(work, &query, candidate.tool))?;
    let writer = Pick {
        tool: writer.tool,
        words: clause.span.clone(),
        region: vec![destination],
        reason: Reason::Receives,
        runners_up: Vec::new(),
        ..reader.clone()
    };
    Some([reader, writer])
}
