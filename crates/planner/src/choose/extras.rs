//! Further tools: for a part of a clause ("the details and the reviews"), for a remark that is a wish in disguise, to
//! read what a step works on, or because like requests had them.

use super::rank::{Around, Candidate, Query, examine, kinship, rank};
use super::{Pick, Ranked, Reason, may_pick};
use crate::Work;
use crate::english::verbs::Act;
use crate::english::match_in;
use crate::index::Sort;
use crate::request::{Mood, Span};
use crate::weights::{Features, Question, probability};

const LEAST_CHANCE: f32 = 0.45;
const MOST_PIECES: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Piece,
    Remark,
    RunnerUp,
    Memory,
}

struct Suggestion {
    origin: Origin,
    clause: usize,
    words: Span,
    candidate: Candidate,
    /// The score of the clause's own tool on the same words.
    rival_score: Option<f32>,
    /// Each stem of the tool's name, and how strongly the words hold it.
    held: Vec<f32>,
}

pub(super) fn add(work: &Work<'_>, rankings: &[Ranked<'_>], whole: &Query<'_>, picks: &mut Vec<Pick>) {
    let mut suggestions = suggestions(work, rankings, whole, picks);
    let mut is_first_round = true;
    loop {
        suggestions.retain(|suggestion| is_eligible(work, suggestion, picks));
        let described: Vec<Features> = suggestions.iter().map(|suggestion| features(work, suggestion, picks)).collect();
        let chances = described.iter().map(|features| probability(work.model.score(Question::Extra, features)));
        let best = chances.enumerate().max_by(|left, right| left.1.total_cmp(&right.1)).filter(|(_, chance)| *chance >= LEAST_CHANCE);
        // The first round and the last between them show each suggestion with and without its rivals taken.
        for (suggestion, features) in suggestions.iter().zip(described).filter(|_| is_first_round || best.is_none()) {
            work.note(Question::Extra, None, || vec![(features, work.answer_for(suggestion.candidate.tool))]);
        }
        let Some((at, chance)) = best else { return };
        insert(work, suggestions.remove(at), chance, picks);
        is_first_round = false;
    }
}

fn suggestions(work: &Work<'_>, rankings: &[Ranked<'_>], whole: &Query<'_>, picks: &[Pick]) -> Vec<Suggestion> {
    let (mut all, mut pieces_left) = (Vec::new(), MOST_PIECES);
    let mut suggest = |origin, clause, query: &Query<'_>, candidate: &Candidate, rival_score| {
        let held = work.index.profiles[candidate.tool].name.iter().map(|stem| query.holds(stem)).collect();
        all.push(Suggestion { origin, clause, words: query.span.clone(), candidate: candidate.clone(), rival_score, held });
    };
    for (at, Ranked { query, candidates }) in rankings.iter().enumerate().filter(|(_, ranked)| ranked.query.clause.mood != Mood::Prohibition) {
        let own = picks.iter().find(|pick| pick.clause == at).map(|pick| pick.tool);
        let score_of_own = |candidates: &[Candidate]| candidates.iter().find(|candidate| Some(candidate.tool) == own).map(|candidate| candidate.score);
        match own {
            Some(_) => candidates.iter().take(7).for_each(|candidate| suggest(Origin::RunnerUp, at, query, candidate, score_of_own(candidates))),
            None if !query.clause.asks() => candidates.iter().take(1).for_each(|candidate| suggest(Origin::Remark, at, query, candidate, None)),
            None => {}
        }
        for piece in query.clause.pieces.iter().filter(|_| query.clause.pieces.len() > 1) {
            let has_topic = work.request.tokens[piece.clone()].iter().any(|token| token.is_word() && !token.is_function_word() && !token.is_name);
            if has_topic && pieces_left > 0 {
                pieces_left -= 1;
                let query = Query::new(work, query.clause, piece.clone());
                let candidates = rank(work, &query, Around { whole, previous: own }, 6, own.as_slice());
                let mut others = candidates.iter().filter(|candidate| Some(candidate.tool) != own);
                others.next().into_iter().for_each(|candidate| suggest(Origin::Piece, at, &query, candidate, score_of_own(&candidates)));
            }
        }
    }
    for tool in work.recall.favourites() {
        let likeliest = rankings.iter().enumerate().max_by(|left, right| left.1.query.quick_score(work, tool).total_cmp(&right.1.query.quick_score(work, tool)));
        if let Some((at, Ranked { query, .. })) = likeliest {
            suggest(Origin::Memory, at, query, &examine(work, query, Around { whole, previous: None }, tool), None);
        }
    }
    all
}

fn is_eligible(work: &Work<'_>, suggestion: &Suggestion, picks: &[Pick]) -> bool {
    let (tool, clause) = (suggestion.candidate.tool, &work.request.clauses[suggestion.clause]);
    let profile = &work.index.profiles[tool];
    let has_its_verb = clause.verb.is_some_and(|verb| match_in(&work.request.tokens[verb].stem, &profile.name) >= 0.7);
    let takes_output = || profile.slots().iter().any(|slot| slot.required && slot.sort == Sort::Content);
    // A tool that no one asked for may only read, unless the user's own past plans had it.
    let is_harmless = suggestion.origin != Origin::RunnerUp || profile.reads || (has_its_verb && takes_output() && !clause.act.is_some_and(Act::only_reads));
    let is_taken = |pick: &Pick| pick.tool == tool && (suggestion.origin != Origin::Piece || pick.clause == suggestion.clause);
    is_harmless && !picks.iter().any(is_taken) && may_pick(work, clause, tool) && profile.tool.validator().is_ok()
}

fn features(work: &Work<'_>, suggestion: &Suggestion, picks: &[Pick]) -> Features {
    let Suggestion { origin, candidate, .. } = suggestion;
    let (profile, mut features) = (&work.index.profiles[candidate.tool], Features::default());
    let group = match origin {
        Origin::Piece => "piece",
        Origin::Remark => "remark",
        Origin::RunnerUp => "runner_up",
        Origin::Memory => "memory",
    };
    let others = || picks.iter().map(|pick| &work.index.profiles[pick.tool]);
    let neighbours = || picks.iter().filter(|pick| pick.clause == suggestion.clause).map(|pick| &work.index.profiles[pick.tool]);
    let explained = |stem: &String| {
        let by = |other: &crate::index::Profile| other.slots().iter().map(|slot| match_in(stem, &slot.name)).fold(match_in(stem, &other.name), f32::max).max(0.5 * match_in(stem, &other.about));
        others().map(by).fold(0.0, f32::max)
    };
    let news = profile.name.iter().zip(&suggestion.held).map(|(stem, held)| held * (1.0 - explained(stem)) * work.index.rarity(stem));
    let of = |name: &str| candidate.features.get(name);
    let measures = [
        ("bias", 1.0),
        ("fit", probability(work.model.score(Question::Fit, &candidate.features) + work.model.score(Question::Fit, &bias()))),
        ("share", candidate.share),
        ("lead", suggestion.rival_score.map_or(0.0, |rival| ((candidate.score - rival) / 4.0).clamp(-2.0, 2.0))),
        ("new_name_words", news.sum::<f32>().min(2.0)),
        ("name_coverage", of("name_coverage")),
        ("request_name_coverage", of("request_name_coverage")),
        ("outline_meaning", of("outline_meaning")),
        ("likeness_to_picks", others().map(|other| other.meaning.similarity(&profile.meaning)).fold(0.0, f32::max)),
        ("kinship", others().map(|other| kinship(work, profile, other)).fold(0.0, f32::max)),
        ("first_pick", f32::from(u8::from(picks.is_empty()))),
    ];
    features.0.extend(measures.into_iter().map(|(name, value)| ((group, name), value)));

    let writers = || neighbours().filter(|other| !other.reads);
    let prepares = |act: &[Act]| writers().filter(|other| profile.reads && other.act.is_some_and(|own| act.contains(&own))).map(|other| kinship(work, profile, other)).fold(0.0, f32::max);
    let has_reader = others().any(|other| other.reads && kinship(work, profile, other) > 0.5);
    features.add("reads_what_is_changed", if has_reader { 0.0 } else { prepares(&[Act::Change, Act::Remove]) });
    features.add("reads_what_is_made", if has_reader { 0.0 } else { prepares(&[Act::Create, Act::Send]) });
    features.flag("writer_has_no_schema", profile.reads && !has_reader && writers().any(|other| other.slots().is_empty() && kinship(work, profile, other) > 0.5));
    let lacks_content = |tool: usize| crate::fill::trial(work, tool, &crate::fill::Scope::of(work, &work.request.clauses[suggestion.clause], vec![suggestion.words.clone()])).lacks_content;
    let is_first = picks.iter().all(|pick| pick.clause >= suggestion.clause);
    let feeds = *origin == Origin::RunnerUp && is_first && picks.iter().filter(|pick| pick.clause == suggestion.clause).count() == 1
        && picks.iter().filter(|pick| pick.clause == suggestion.clause).any(|pick| if profile.reads { lacks_content(pick.tool) } else { work.index.profiles[pick.tool].reads && candidate.trial.lacks_content });
    features.flag("feeds_content", feeds);
    features.add("feeds_content_by_rank", if feeds { suggestion.rival_score.map_or(0.0, |rival| (candidate.score - rival) / 4.0) } else { 0.0 });
    features.add("feeds_content_with_values", if feeds { of("values_used") } else { 0.0 });
    features.add("required_missing", of("required_missing"));
    features.add("values_used", of("values_used"));
    features.add("head_in_name", of("head_in_name"));
    features.flag("deprecated", profile.is_deprecated);
    features.add("memory_mass", work.recall.mass);
    work.recall.describe(candidate.tool, &mut features);
    features
}

fn bias() -> Features {
    Features(vec![(("bias", ""), 1.0), (("is_command", ""), 1.0)])
}

fn insert(work: &Work<'_>, Suggestion { origin, clause, words, candidate, .. }: Suggestion, confidence: f32, picks: &mut Vec<Pick>) {
    let reads = work.index.profiles[candidate.tool].reads;
    let prepares = reads && picks.iter().any(|pick| pick.clause == clause && !work.index.profiles[pick.tool].reads);
    let reason = match origin {
        Origin::RunnerUp if prepares => Reason::Prepares,
        Origin::Memory if picks.iter().any(|pick| pick.clause == clause) => Reason::Remembered,
        _ => Reason::Asked,
    };
    let mut region = vec![words.clone()];
    if origin == Origin::Piece {
        // A piece takes along the pieces after it, which give its details; the first piece is only itself.
        for own in picks.iter_mut().filter(|pick| pick.clause == clause && pick.region[0].contains(&words.start)) {
            let Span { start, end } = own.region[0];
            (own.region[0], region[0]) = if words.start == start { (words.end.min(end)..end, words.clone()) } else { (start..words.start, words.start..end) };
        }
    }
    let place = |pick: &Pick| (pick.clause, pick.region[0].start);
    let before_it = |pick: &Pick| place(pick) < (clause, words.start) || (place(pick) == (clause, words.start) && !prepares);
    let at = picks.iter().rposition(before_it).map_or(0, |last| last + 1);
    picks.insert(at, Pick { tool: candidate.tool, clause, words, region, reason, confidence, runners_up: Vec::new() });
}
