//! Picks the tools for a request: the best one for each clause, and then any further ones that it needs.

mod admission;
mod carried;
mod extras;
mod rank;
mod restated;
mod shortlist;

pub use rank::{Around, Candidate, Query, examine, kinship, weighted_mean};
pub use shortlist::shortlist;

use std::collections::BTreeMap;

use crate::english::verbs::{Act, act_of_stem};
use crate::english::{among, words};
use crate::request::{Clause, Mood, Span};
use crate::weights::{Features, Question, probability};
use crate::{Work, lexicon};
use admission::{is_admissible, may_pick};
use rank::rank;

const CANDIDATES: usize = 12;
/// Below this estimated chance that the best tool does what was asked, the planner declines.
const LEAST_FIT: f32 = 0.42;
/// What one rejection of a like plan takes from a tool's rank.
const REJECTION_PENALTY: f32 = 2.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// An intent of the grammar's is done with it.
    Parsed,
    /// The request asks for it.
    Asked,
    /// The request asks for it, and for it to take the output of the step before.
    Receives,
    /// It reads what the step beside it works on.
    Prepares,
    /// Approved plans for like requests had it.
    Remembered,
    /// It yields an argument of a later step.
    Yields,
}

#[derive(Clone, Debug)]
pub struct Pick {
    pub tool: usize,
    pub clause: usize,
    /// The words that it was picked for.
    pub words: Span,
    /// Where its values are looked for first.
    pub region: Vec<Span>,
    pub reason: Reason,
    pub confidence: f32,
    pub runners_up: Vec<usize>,
}

/// A clause that asks for something that no tool does.
pub struct Unmet {
    pub clause: usize,
    pub closest: Vec<usize>,
}

#[derive(Default)]
pub struct Choice {
    pub picks: Vec<Pick>,
    pub unmet: Vec<Unmet>,
}

/// One clause with the tools ranked for it. The query of a settled clause has no words.
struct Ranked<'a> {
    query: Query<'a>,
    candidates: Vec<Candidate>,
}

/// The whole request as one clause.
pub fn whole_clause(work: &Work<'_>) -> Clause {
    let span = 0..work.request.tokens.len();
    Clause {
        pieces: vec![span.clone()],
        span,
        mood: Mood::Wish,
        verb: None,
        act: None,
        follows: false,
        condition: None,
    }
}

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

fn best_fitting(
    work: &Work<'_>,
    at: usize,
    query: &Query<'_>,
    candidates: &[Candidate],
    earlier: &[Pick],
) -> Option<Pick> {
    work.note(Question::Rank, None, || {
        candidates
            .iter()
            .map(|candidate| (candidate.features.clone(), work.answer_for(candidate.tool, earlier)))
            .collect()
    });
    // Without embeddings, a tool that shares no word with the clause could only be a guess.
    let has_ground = |candidate: &Candidate| {
        work.planner.meanings.are_available()
            || candidate.features.get("keywords") > 0.0
            || work.recall.vouches_for(candidate.tool)
    };
    let usable = || {
        candidates
            .iter()
            .filter(|candidate| has_ground(candidate) && work.index.profiles[candidate.tool].tool.validator().is_ok())
    };
    // In "convert the interest" the noun recalls the step before, and the verb asks for another.
    let has_its_verb = |candidate: &Candidate| {
        ["verb_in_name", "looking_verb_in_name"].iter().any(|name| candidate.features.get(name) == 1.0)
    };
    let is_telling = query.clause.verb.is_some_and(|verb| !lexicon::has("LIGHT_VERB", work.request.word(verb)));
    let is_kin = |candidate: &Candidate, pick: &Pick| {
        kinship(work, &work.index.profiles[candidate.tool], &work.index.profiles[pick.tool]) > 0.0
    };
    let is_echo = |candidate: &Candidate| {
        query.act != Some(Act::Look)
            && earlier.iter().any(|pick| pick.tool == candidate.tool || is_telling && is_kin(candidate, pick))
            && candidate.features.get("verb_in_text") + candidate.features.get("looking_verb_in_text") == 0.0
            && usable().take(4).any(has_its_verb)
    };
    let usable = || usable().filter(|candidate| !is_echo(candidate));
    let best = usable().next()?;
    let standing = |candidate: &Candidate| candidate.score - REJECTION_PENALTY * work.recall.rejections(candidate.tool);
    // A plan is often rejected for other reasons than its tool, so a rival must suit the words' values as well.
    let unrejected = usable()
        .take(3)
        .filter(|rival| rival.trial.missing <= best.trial.missing)
        .max_by(|left, right| standing(left).total_cmp(&standing(right)).then(right.tool.cmp(&left.tool)))?;
    work.note(Question::Fit, None, || {
        let features =
            std::iter::once(fit_features(work, query, best, earlier)).chain(std::iter::repeat_with(Features::default));
        features.zip(usable().take(5).map(|candidate| work.answer_for(candidate.tool, earlier))).collect()
    });
    let fit = |candidate: &Candidate| {
        probability(work.model.score(Question::Fit, &fit_features(work, query, candidate, earlier)))
    };
    let chosen = [unrejected, best].into_iter().find(|candidate| fit(candidate) >= LEAST_FIT)?;
    Some(Pick {
        tool: chosen.tool,
        clause: at,
        words: query.clause.span.clone(),
        region: vec![query.span.clone()],
        reason: Reason::Asked,
        confidence: fit(chosen) * chosen.share.sqrt() / (1.0 + work.recall.rejections(chosen.tool)),
        runners_up: candidates
            .iter()
            .map(|candidate| candidate.tool)
            .filter(|tool| *tool != chosen.tool)
            .take(3)
            .collect(),
    })
}

/// No feature here compares the tool with its rivals: a tool is no better for being alone in its catalog.
fn fit_features(work: &Work<'_>, query: &Query<'_>, candidate: &Candidate, earlier: &[Pick]) -> Features {
    let mut features = candidate.features.clone();
    features.add("bias", 1.0);
    features.flag("is_command", query.clause.mood == Mood::Command);
    features.flag("is_question", query.clause.mood == Mood::Question);
    features.flag("has_no_topic", query.words.iter().all(|stem| act_of_stem(stem) == Some(Act::Look)));
    features.flag("follows_a_pick", !earlier.is_empty());
    let since_last_write = earlier.iter().rposition(|pick| !work.index.profiles[pick.tool].reads).unwrap_or(0);
    let is_repeat = !candidate.trial.is_self_contained
        && earlier[since_last_write..].iter().any(|pick| pick.tool == candidate.tool);
    features.flag("repeat_with_values", is_repeat && candidate.trial.used_share > 0.0);
    features.flag("repeat_without_values", is_repeat && candidate.trial.used_share == 0.0);
    features.add("memory_mass", work.recall.mass);
    // A miss matters less where the name is looked up, since then the request's words are spread over two tools.
    let (looks_up, known) = (features.get("can_look_up_a_name"), features.get("head_near_text"));
    features.add("looks_up_what_is_asked", looks_up * known);
    features.flag("lacks_everything", candidate.trial.missing > 0 && !candidate.trial.has_own_value);
    features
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
        owner.into_iter().for_each(|(nth, _)| picks[nth].region.push(query.clause.span.clone()));
        if query.clause.asks() {
            unmet.push(Unmet {
                clause: at,
                closest: candidates.iter().take(3).map(|candidate| candidate.tool).collect(),
            });
        }
    }
    unmet
}
