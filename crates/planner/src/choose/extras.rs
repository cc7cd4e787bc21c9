//! Further tools: for a part of a clause ("the details and the reviews"), for a remark that is a wish in disguise, to
//! read what a step works on, or because like requests had them.

use super::rank::{Around, Query, Ranked, RankedTool, WITHOUT_ITS_NAME, examine, kinship, rank};
use super::{Pick, Reason, may_pick};
use crate::english::verbs::{Act, act_of_stem};
use crate::english::{match_in, terms};
use crate::fill::identity;
use crate::index::{Profile, Slot, SlotType};
use crate::request::{Mood, Span};
use crate::weights::{Features, Question, probability};
use crate::work::Work;

const LEAST_CHANCE: f32 = 0.4;
const MOST_PIECES: usize = 24;
const MOST_SEQUELS: usize = 24;
const LEAST_GAIN: f32 = 0.15;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Piece,
    Remark,
    RunnerUp,
    /// It takes an id that the clause's own tool yields, and knows words of the clause that this does not.
    Sequel,
    Memory,
}

struct Suggestion {
    origin: Origin,
    clause: usize,
    words: Span,
    candidate: RankedTool,
    /// The clause's own tool, on the same words.
    own: Option<RankedTool>,
    /// The likeness of the tool to the words that the clause's own tool leaves over.
    rest_meaning: f32,
    /// How much better it knows some word than the clause's own tool does.
    word_gain: f32,
    /// The clause's own tool has a use for every value of the clause.
    is_own_enough: bool,
    /// Each stem of the tool's name, and how strongly the words hold it.
    held: Vec<f32>,
}

pub(super) fn add(work: &Work<'_>, rankings: &[Ranked<'_>], whole: &Query<'_>, picks: &mut Vec<Pick>) {
    let mut suggestions = suggestions(work, rankings, whole, picks);
    let mut is_first_round = true;
    loop {
        suggestions.retain(|suggestion| is_eligible(work, suggestion, picks));
        let described: Vec<Features> = suggestions.iter().map(|suggestion| features(work, suggestion, picks)).collect();
        let chance = |(suggestion, features): (&Suggestion, &Features)| {
            let insistence = if suggestion.origin == Origin::Memory {
                work.recall.insistence(suggestion.candidate.tool)
            } else {
                0.0
            };
            probability(work.model.score(Question::Extra, features)).max(insistence)
        };
        let chances = suggestions.iter().zip(&described).map(chance);
        let best = chances
            .enumerate()
            .max_by(|left, right| left.1.total_cmp(&right.1))
            .filter(|(_, chance)| *chance >= LEAST_CHANCE);
        // The first round and the last between them show each suggestion with and without its rivals taken.
        for (suggestion, features) in suggestions.iter().zip(described).filter(|_| is_first_round || best.is_none()) {
            work.note(Question::Extra, None, || vec![(features, work.answer_for(suggestion.candidate.tool, picks))]);
        }
        let Some((at, chance)) = best else { return };
        insert(work, suggestions.remove(at), chance, picks);
        is_first_round = false;
    }
}

fn suggestions(work: &Work<'_>, rankings: &[Ranked<'_>], whole: &Query<'_>, picks: &[Pick]) -> Vec<Suggestion> {
    let (mut all, mut pieces_left) = (Vec::new(), MOST_PIECES);
    let mut suggest = |origin, clause: usize, query: &Query<'_>, candidate: &RankedTool, own: Option<&RankedTool>| {
        if !may_pick(work, query, candidate.tool) || (origin != Origin::Memory && work.is_in_kit(candidate.tool)) {
            return;
        }
        if origin != Origin::Memory && candidate.features.get(WITHOUT_ITS_NAME) > 0.0 {
            return;
        }
        // A word inside a quotation is a part of a value, and names no tool.
        let quoted = work.request.tokens[query.span.clone()].iter().filter(|token| token.is_quoted);
        let quoted: Vec<String> = quoted.flat_map(|token| terms(&token.text)).collect();
        let is_only_quoted = |stem: &str| match_in(stem, &quoted) > 0.0 && match_in(stem, &query.words) == 0.0;
        let name = work.index.profiles[candidate.tool].name.iter();
        let held = name.map(|stem| if is_only_quoted(stem) { 0.0 } else { query.holds(stem) }).collect();
        let is_unsaid = work.index.profiles[candidate.tool].name.iter().any(|stem| query.holds(stem) == 0.0);
        if work.recall.is_hearsay(candidate.tool)
            && is_unsaid
            && (origin == Origin::Memory || candidate.trial.missing > 0)
        {
            return;
        }
        let own_name = own.map_or(&[][..], |own| &work.index.profiles[own.tool].name);
        let rest = work.request.tokens[query.span.clone()]
            .iter()
            .filter(|token| token.is_word() && !token.is_name && !token.is_function_word());
        let rest: Vec<&str> = rest
            .filter(|token| match_in(&token.stem, own_name) == 0.0 && act_of_stem(&token.stem) != Some(Act::Look))
            .map(|token| token.lower.as_str())
            .collect();
        let embeddings = work.planner.embeddings.embed_transient(&[rest.join(" ")]);
        let rest_meaning = if rest.is_empty() {
            0.0
        } else {
            embeddings[0].similarity(&work.index.profiles[candidate.tool].embedding)
        };
        let of_clause = picks
            .iter()
            .find(|pick| pick.clause == clause)
            .and_then(|pick| rankings[clause].candidates.iter().find(|candidate| candidate.tool == pick.tool));
        all.push(Suggestion {
            word_gain: own.map_or(0.0, |own| word_gain(work, query, candidate.tool, own.tool)),
            is_own_enough: of_clause.is_some_and(|own| own.trial.unused == 0),
            origin,
            clause,
            words: query.span.clone(),
            candidate: candidate.clone(),
            own: own.cloned(),
            rest_meaning,
            held,
        });
    };
    for (at, Ranked { query, candidates }) in
        rankings.iter().enumerate().filter(|(_, ranked)| ranked.query.clause.mood != Mood::Prohibition)
    {
        let own = picks.iter().find(|pick| pick.clause == at).map(|pick| pick.tool);
        let is_own = |candidate: &&RankedTool| Some(candidate.tool) == own;
        match own {
            Some(_) => candidates
                .iter()
                .for_each(|candidate| suggest(Origin::RunnerUp, at, query, candidate, candidates.iter().find(is_own))),
            None if !query.clause.asks() => {
                candidates.iter().take(1).for_each(|candidate| suggest(Origin::Remark, at, query, candidate, None))
            }
            None => {}
        }
        if let Some((own, tool)) =
            candidates.iter().find(is_own).and_then(|own| Some((own, sequel(work, query, own.tool)?)))
        {
            suggest(
                Origin::Sequel,
                at,
                query,
                &examine(work, query, Around { whole, previous: None }, tool),
                Some(own),
            );
        }
        for piece in query.clause.pieces.iter().filter(|_| query.clause.pieces.len() > 1 && !candidates.is_empty()) {
            let is_inside_name = work.mentions.iter().any(|mention| {
                mention.is_strong() && mention.span.start < piece.start && piece.start < mention.span.end
            });
            if has_topic(work, piece) && !is_inside_name && pieces_left > 0 {
                pieces_left -= 1;
                let query = Query::new(work, query.clause, piece.clone());
                let candidates = rank(work, &query, Around { whole, previous: own }, 6, own.as_slice());
                let mut others = candidates.iter().filter(|candidate| Some(candidate.tool) != own);
                if let Some(candidate) = others.next() {
                    suggest(Origin::Piece, at, &query, candidate, candidates.iter().find(is_own));
                }
            }
        }
    }
    for tool in work.recall.favourites() {
        let likeliest =
            rankings.iter().enumerate().filter(|(_, ranked)| !ranked.query.span.is_empty()).max_by(|left, right| {
                left.1.query.quick_score(work, tool).total_cmp(&right.1.query.quick_score(work, tool))
            });
        if let Some((at, Ranked { query, .. })) = likeliest {
            suggest(Origin::Memory, at, query, &examine(work, query, Around { whole, previous: None }, tool), None);
        }
    }
    all
}

fn has_topic(work: &Work<'_>, piece: &Span) -> bool {
    work.request.tokens[piece.clone()]
        .iter()
        .any(|token| token.is_word() && !token.is_function_word() && !token.is_name)
}

fn word_gain(work: &Work<'_>, query: &Query<'_>, tool: usize, own: usize) -> f32 {
    let [new, old] = [tool, own].map(|tool| query.nearness(work, &work.index.profiles[tool]));
    let gains = query.words.iter().zip(new.iter().zip(old)).filter(|(stem, _)| act_of_stem(stem) != Some(Act::Look));
    gains.map(|(_, (new, old))| (new - old).max(0.0)).sum::<f32>().min(1.5)
}

/// In "the author of the newest book", the tool that tells an author, given the id of the book that `own` finds.
fn sequel(work: &Work<'_>, query: &Query<'_>, own: usize) -> Option<usize> {
    let (profiles, producer) = (&work.index.profiles, &work.index.profiles[own]);
    if !producer.reads || producer.outputs().len() < 2 {
        return None;
    }
    let follows = |tool: &usize| {
        let profile = &profiles[*tool];
        profile.reads
            && kinship(work, profile, producer) > 0.0
            && consumes(profile, producer)
            && profile.slots().iter().filter(|slot| slot.required).count() == 1
    };
    let gains =
        (0..profiles.len()).filter(follows).take(MOST_SEQUELS).map(|tool| (tool, word_gain(work, query, tool, own)));
    let promise = |(tool, gain): &(usize, f32)| gain + 0.3 * query.quick_score(work, *tool);
    gains
        .filter(|(_, gain)| *gain > LEAST_GAIN)
        .max_by(|left, right| promise(left).total_cmp(&promise(right)))
        .map(|(tool, _)| tool)
}

/// How much of the tool's name the words hold that no picked tool accounts for.
fn new_name_words(work: &Work<'_>, suggestion: &Suggestion, picks: &[Pick]) -> f32 {
    let by = |stem: &str, other: &Profile| {
        other
            .slots()
            .iter()
            .map(|slot| match_in(stem, &slot.name))
            .fold(match_in(stem, &other.name), f32::max)
            .max(0.5 * match_in(stem, &other.about))
    };
    let explained = |stem: &str| picks.iter().map(|pick| by(stem, &work.index.profiles[pick.tool])).fold(0.0, f32::max);
    let nouns = work.index.profiles[suggestion.candidate.tool]
        .name
        .iter()
        .zip(&suggestion.held)
        .filter(|(stem, _)| act_of_stem(stem) != Some(Act::Look));
    nouns.map(|(stem, held)| held * (1.0 - explained(stem)) * work.index.rarity(stem)).sum::<f32>().min(2.0)
}

/// Whether `consumer` has an argument that `producer` yields under the very same name.
fn consumes(consumer: &Profile, producer: &Profile) -> bool {
    let is_key = |slot: &&Slot| {
        slot.name.len() > 1
            && (slot.required || slot.slot_type == SlotType::Id)
            && !producer.slots().iter().any(|own| own.name == slot.name)
    };
    consumer
        .slots()
        .iter()
        .filter(is_key)
        .any(|slot| producer.outputs().iter().any(|field| identity(slot, field, producer) > 0.6))
}

/// The picks of the suggestion's clause that write, and whose arguments may have to be looked up first.
fn unprepared_writers<'a>(
    work: &'a Work<'_>,
    suggestion: &'a Suggestion,
    picks: &'a [Pick],
) -> impl Iterator<Item = &'a Profile> {
    let may_lack = suggestion
        .own
        .as_ref()
        .is_some_and(|own| own.trial.missing + own.trial.producible > 0 && !own.trial.lacks_content);
    let neighbours =
        picks.iter().filter(|pick| pick.clause == suggestion.clause).map(|pick| &work.index.profiles[pick.tool]);
    // Where to write is the user's choice, and no look-up tells it.
    let takes_path = |writer: &Profile| writer.slots().iter().any(|slot| slot.required && slot.slot_type.is_path());
    neighbours.filter(move |other| !other.reads && !takes_path(other) && (may_lack || other.slots().is_empty()))
}

fn is_eligible(work: &Work<'_>, suggestion: &Suggestion, picks: &[Pick]) -> bool {
    let tool = suggestion.candidate.tool;
    let profile = &work.index.profiles[tool];
    let (is_named, trial) = (new_name_words(work, suggestion, picks) > 0.1, &suggestion.candidate.trial);
    let is_warranted = match suggestion.origin {
        // A tool that no one asked for may only read, unless the user's own past plans had it.
        Origin::RunnerUp => profile.reads && (is_named || unprepared_writers(work, suggestion, picks).next().is_some()),
        Origin::Sequel => picks.iter().filter(|pick| pick.clause == suggestion.clause).count() == 1,
        // A piece that only holds a value, as "and a height of 5" does, says more about the step that is there.
        Origin::Piece => is_named || profile.slots().is_empty() || trial.is_self_contained && !suggestion.is_own_enough,
        Origin::Remark | Origin::Memory => true,
    };
    let may_repeat = suggestion.origin == Origin::Piece && suggestion.own.is_some();
    let is_taken = |pick: &Pick| pick.tool == tool && (!may_repeat || pick.clause == suggestion.clause);
    !picks.iter().any(is_taken) && is_warranted && profile.tool.validator().is_ok()
}

fn features(work: &Work<'_>, suggestion: &Suggestion, picks: &[Pick]) -> Features {
    let Suggestion { origin, candidate, own, .. } = suggestion;
    let (profile, mut features) = (&work.index.profiles[candidate.tool], Features::default());
    let group = match origin {
        Origin::Piece => "piece",
        Origin::Remark => "remark",
        Origin::RunnerUp => "runner_up",
        Origin::Sequel => "sequel",
        Origin::Memory => "memory",
    };
    let others = || picks.iter().map(|pick| &work.index.profiles[pick.tool]);
    let (of, of_own) = (
        |name: &str| candidate.features.get(name),
        |name: &str| own.as_ref().map_or(0.0, |own| own.features.get(name)),
    );
    let follows_on = others().any(|other| consumes(profile, other));
    let has_follower =
        others().any(|other| others().any(|producer| consumes(other, producer) && consumes(profile, producer)));
    let flag = |holds: bool| f32::from(u8::from(holds));
    let measures = [
        ("bias", 1.0),
        (
            "fit",
            probability(
                work.model.score(Question::Fit, &candidate.features) + work.model.score(Question::Fit, &bias()),
            ),
        ),
        ("share", candidate.share),
        ("lead", own.as_ref().map_or(0.0, |own| ((candidate.score - own.score) / 4.0).clamp(-2.0, 2.0))),
        ("new_name_words", new_name_words(work, suggestion, picks)),
        ("name_coverage", of("name_coverage")),
        ("name_worst_gap", of("name_worst_gap")),
        ("request_name_coverage", of("request_name_coverage")),
        ("outline_meaning", of("outline_meaning")),
        ("likeness_to_picks", others().map(|other| other.embedding.similarity(&profile.embedding)).fold(0.0, f32::max)),
        ("kinship", others().map(|other| kinship(work, profile, other)).fold(0.0, f32::max)),
        ("first_pick", flag(picks.is_empty())),
        ("words_are_own_arguments", of_own("words_in_slots") + of_own("words_in_text")),
        ("values_are_own_arguments", of_own("values_used")),
        ("required_missing", of("required_missing")),
        ("values_used", of("values_used")),
        ("head_in_name", of("head_in_name")),
        ("head_gain", of("head_known") - of_own("head_known")),
        ("word_gain", suggestion.word_gain),
        ("own_is_enough", flag(suggestion.is_own_enough)),
        ("own_words_unknown", of_own("words_unknown")),
        ("rest_meaning", suggestion.rest_meaning),
        ("follows_on", flag(follows_on && !has_follower)),
        (
            "follows_on_by_rest",
            if follows_on && !has_follower { suggestion.rest_meaning + of("words_in_outputs") } else { 0.0 },
        ),
        ("takes_nothing", of("takes_nothing")),
        ("follows_a_mere_look_up", if follows_on && !has_follower { of_own("mere_look_up") } else { 0.0 }),
        ("ignores_a_name", of("ignores_a_name")),
        ("takes_an_ignored_name", of_own("ignores_a_name") * (1.0 - of("ignores_a_name"))),
        ("lacks_plain_value", of("lacks_plain_value")),
        ("memory_mass", work.recall.mass),
        ("new_name_words_with_memory", work.recall.mass * new_name_words(work, suggestion, picks)),
        (
            "twin_of_a_pick",
            others()
                .filter(|other| other.reads == profile.reads)
                .map(|other| (other.embedding.similarity(&profile.embedding) - 0.6).max(0.0) * 2.5)
                .fold(0.0, f32::max),
        ),
        ("memory_rivalry", work.recall.rivalry(candidate.tool, picks)),
    ];
    features.0.extend(measures.into_iter().map(|(name, value)| ((group, name), value)));

    let has_reader = others().any(|other| other.reads && kinship(work, profile, other) > 0.5);
    let writers = || unprepared_writers(work, suggestion, picks).filter(|_| profile.reads && !has_reader);
    let prepares = |acts: &[Act]| {
        writers()
            .filter(|other| other.act.is_some_and(|act| acts.contains(&act)))
            .map(|other| kinship(work, profile, other))
            .fold(0.0, f32::max)
    };
    features.add("reads_what_is_changed", prepares(&[Act::Change, Act::Remove]));
    features.add("reads_what_is_made", prepares(&[Act::Create, Act::Send]));
    features.add(
        "reads_for_a_writer",
        writers()
            .map(|other| other.embedding.similarity(&profile.embedding).max(kinship(work, profile, other)))
            .fold(0.0, f32::max),
    );
    features.flag("deprecated", profile.is_deprecated);
    work.recall.describe(candidate.tool, &mut features);
    features
}

fn bias() -> Features {
    Features(vec![(("bias", ""), 1.0), (("is_command", ""), 1.0)])
}

fn insert(
    work: &Work<'_>,
    Suggestion { origin, clause, words, candidate, own, .. }: Suggestion,
    confidence: f32,
    picks: &mut Vec<Pick>,
) {
    let reads = work.index.profiles[candidate.tool].reads;
    let prepares = reads && picks.iter().any(|pick| pick.clause == clause && !work.index.profiles[pick.tool].reads);
    // In "the reviews of the top film", the film comes first.
    let goes_first = prepares
        || (origin == Origin::RunnerUp
            && own.is_some_and(|own| {
                own.trial.missing + own.trial.producible > candidate.trial.missing + candidate.trial.producible
            }));
    let reason = match origin {
        Origin::RunnerUp if prepares => Reason::Prepares,
        Origin::Memory if picks.iter().any(|pick| pick.clause == clause) => Reason::Remembered,
        _ => Reason::Asked,
    };
    let mut region = vec![words.clone()];
    if origin == Origin::Piece && picks.iter().all(|pick| pick.clause != clause) {
        region[0] = work.request.clauses[clause].span.clone();
    } else if origin == Origin::Piece {
        // A piece takes along the pieces after it, which give its details; the first takes only bare values.
        for own in picks.iter_mut().filter(|pick| pick.clause == clause && pick.region[0].contains(&words.start)) {
            let Span { start, end } = own.region[0];
            (own.region[0], region[0]) = if words.start == start {
                let later = work.request.clauses[clause].pieces.iter().filter(|piece| piece.start >= words.end);
                let cut = later.take_while(|piece| !has_topic(work, piece)).last().map_or(words.end, |piece| piece.end);
                (cut.min(end)..end, start..cut)
            } else {
                (start..words.start, words.start..end)
            };
        }
    }
    let place = |pick: &Pick| (pick.clause, pick.region[0].start);
    let before_it =
        |pick: &Pick| place(pick) < (clause, words.start) || (place(pick) == (clause, words.start) && !goes_first);
    let at = picks.iter().rposition(before_it).map_or(0, |last| last + 1);
    picks.insert(at, Pick { tool: candidate.tool, clause, words, region, reason, confidence, runners_up: Vec::new() });
}
