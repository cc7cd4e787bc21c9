//! Whether the best of the ranked tools does what a clause asks.

use super::pick::{Pick, Reason};
use super::rank::{Query, RankedTool, kinship};
use crate::english::verbs::{Act, act_of_stem};
use crate::lexicon;
use crate::request::Mood;
use crate::weights::{Features, Question, probability};
use crate::work::Work;

/// Below this estimated chance that the best tool does what was asked, the planner declines.
const LEAST_FIT: f32 = 0.42;

/// What one rejection of a like plan takes from a tool's rank.
const REJECTION_PENALTY: f32 = 2.5;

pub(super) fn best_fitting(
    work: &Work<'_>,
    at: usize,
    query: &Query<'_>,
    candidates: &[RankedTool],
    earlier: &[Pick],
) -> Option<Pick> {
    work.note(Question::Rank, None, || {
        candidates
            .iter()
            .map(|candidate| (candidate.features.clone(), work.answer_for(candidate.tool, earlier)))
            .collect()
    });
    // Without embeddings, a tool that shares no word with the clause could only be a guess.
    let has_ground = |candidate: &RankedTool| {
        work.planner.embeddings.are_available()
            || candidate.features.get("keywords") > 0.0
            || work.recall.vouches_for(candidate.tool)
    };
    let usable = || {
        candidates
            .iter()
            .filter(|candidate| has_ground(candidate) && work.index.profiles[candidate.tool].tool.validator().is_ok())
    };
    // In "convert the interest" the noun recalls the step before, and the verb asks for another.
    let has_its_verb = |candidate: &RankedTool| {
        ["verb_in_name", "looking_verb_in_name"].iter().any(|name| candidate.features.get(name) == 1.0)
    };
    let is_telling = query.clause.verb.is_some_and(|verb| !lexicon::has("LIGHT_VERB", work.request.word(verb)));
    let is_kin = |candidate: &RankedTool, pick: &Pick| {
        kinship(work, &work.index.profiles[candidate.tool], &work.index.profiles[pick.tool]) > 0.0
    };
    let is_echo = |candidate: &RankedTool| {
        query.act != Some(Act::Look)
            && earlier.iter().any(|pick| pick.tool == candidate.tool || is_telling && is_kin(candidate, pick))
            && candidate.features.get("verb_in_text") + candidate.features.get("looking_verb_in_text") == 0.0
            && usable().take(4).any(has_its_verb)
    };
    let usable = || usable().filter(|candidate| !is_echo(candidate));
    let best = usable().next()?;
    let standing =
        |candidate: &RankedTool| candidate.score - REJECTION_PENALTY * work.recall.rejections(candidate.tool);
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
    let fit = |candidate: &RankedTool| {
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
fn fit_features(work: &Work<'_>, query: &Query<'_>, candidate: &RankedTool, earlier: &[Pick]) -> Features {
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
