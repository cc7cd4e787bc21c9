//! Ranks the catalog for a stretch of words: a quick pass over every tool, then a close look at the best.

use crate::embedding::Embedding;
use crate::english::verbs::{Act, act_of_stem};
use crate::english::{self, match_in};
use crate::fill::{self, Class, Scope, Trial};
use crate::index::{Profile, SlotType};
use crate::request::{Clause, Kind, Mood, Span, Token};
use crate::weights::{Features, Question, TRIGGERED, shares};
use crate::work::Work;

/// The feature of a tool that has no use for a name in the words, though the catalog could look that name up.
pub(super) const WITHOUT_ITS_NAME: &str = "without_its_name";
const MOST_WORDS: usize = 24;
/// How many tools may join the candidates for what the quick pass does not see, and how far down they are sought.
const MOST_HIDDEN: usize = 5;
const HIDDEN_DEPTH: usize = 80;

/// A stretch of the request, prepared for comparing with tools.
pub struct Query<'a> {
    pub span: Span,
    pub clause: &'a Clause,
    /// The stem of the verb, and the kind of act that it asks for.
    pub verb: Option<String>,
    pub act: Option<Act>,
    terms: Vec<(String, f32)>,
    /// The stems of the plain words, which say what is wanted rather than with which values.
    pub words: Vec<String>,
    word_embeddings: Vec<Embedding>,
    pub as_written: Embedding,
    pub outline: Embedding,
    keyword_scores: Vec<f32>,
    /// What a tool that had every term would score.
    full_score: f32,
}

impl<'a> Query<'a> {
    pub fn new(work: &Work<'_>, clause: &'a Clause, span: Span) -> Self {
        let request = &work.request;
        let joined = |(term, weight): (String, f32)| match term.strip_prefix('+') {
            Some(compound) => work.index.knows(compound).then(|| (compound.to_owned(), weight)),
            None => Some((term, weight)),
        };
        let mut terms: Vec<(String, f32)> = request.query(&span).into_iter().filter_map(joined).collect();
        // What is "mine" is, in an API's words, the authenticated user's.
        let owner = english::stem("authenticated");
        if span.clone().any(|at| request.word(at) == "my") && work.index.knows(&owner) {
            terms.push((owner, 1.0));
        }
        // In "check it out" the verb is the compound, and "check" alone would mislead.
        let phrasal = clause.verb.and_then(|verb| {
            let particle = (verb + 1..span.end.min(verb + 3))
                .map(|at| request.word(at).trim_end_matches("to"))
                .find(|word| english::among(word, "out in up off"))?;
            Some(english::stem(&format!("{}{particle}", request.word(verb))))
                .filter(|compound| work.index.is_in_a_name(compound))
        });
        // No list holds every verb, and in "star fern/docs" the value after it shows one.
        let bare = || match &request.tokens[span.clone()] {
            [first, next, ..] if clause.mood == Mood::Wish && span == clause.span => {
                let is_plain = first.is_word() && !first.is_function_word() && !first.lower.ends_with('s');
                (is_plain && (next.is_quoted || next.kind == Kind::Path)).then(|| first.stem.clone())
            }
            _ => None,
        };
        let verb = phrasal.or(clause.verb.map(|at| request.tokens[at].stem.clone())).or_else(bare);
        let replaced = clause.verb.map(|at| &request.tokens[at].stem).filter(|plain| verb.as_ref() != Some(plain));
        terms.retain(|(term, _)| Some(term) != replaced);
        let compound = verb.clone().filter(|verb| replaced.is_some() && terms.iter().all(|(term, _)| term != verb));
        terms.extend(compound.map(|compound| (compound, 1.0)));
        let act = clause.act.filter(|_| replaced.is_none());
        let is_topic = |token: &Token| !token.is_name || work.index.is_in_a_name(&token.stem);
        let mut plain: Vec<_> = request.tokens[span.clone()]
            .iter()
            .filter(|token| token.is_word() && is_topic(token) && !token.is_function_word())
            .collect();
        plain.truncate(MOST_WORDS);
        let mut texts: Vec<String> = plain.iter().map(|token| token.lower.clone()).collect();
        texts.extend([request.slice(&span).to_owned(), request.outline(&span, is_topic)]);
        let mut word_embeddings = work.planner.embeddings.embed_transient(&texts);
        let (outline, as_written) =
            (word_embeddings.pop().unwrap_or_default(), word_embeddings.pop().unwrap_or_default());
        let full_score = terms.iter().map(|(term, weight)| weight * work.index.rarity(term)).sum::<f32>().max(0.5);
        let (words, keyword_scores) =
            (plain.iter().map(|token| token.stem.clone()).collect(), work.index.keyword_scores(&terms));
        Self { span, clause, verb, act, terms, words, word_embeddings, as_written, outline, keyword_scores, full_score }
    }

    /// As if the words began with a verb that they only imply.
    pub fn with_verb(mut self, work: &Work<'_>, verb: &str) -> Self {
        if !verb.is_empty() {
            self.terms.push((english::stem(verb), 1.0));
            self.words.insert(0, english::stem(verb));
            let outline = format!("{verb} {}", work.request.outline(&self.span, |_| false));
            let mut embeddings = work.planner.embeddings.embed_transient(&[verb, &outline]);
            self.outline = embeddings.pop().unwrap_or_default();
            self.word_embeddings.splice(0..0, embeddings);
            self.full_score += work.index.rarity(&english::stem(verb));
            self.keyword_scores = work.index.keyword_scores(&self.terms);
        }
        self
    }

    /// "Close issue 3" as "update issue 3", for a tool that has the verb only as a value.
    fn as_an_update(&self, work: &Work<'_>) -> Self {
        let start = self.clause.verb.filter(|verb| self.span.contains(verb)).map_or(self.span.start, |verb| verb + 1);
        let mut query = Self::new(work, self.clause, start..self.span.end).with_verb(work, "update");
        query.as_written = query.outline.clone();
        Self { span: self.span.clone(), verb: Some(english::stem("update")), act: Some(Act::Change), ..query }
    }

    /// How strongly the words hold `stem` or a synonym of it.
    pub fn holds(&self, stem: &str) -> f32 {
        let wanted = [stem.to_owned()];
        self.terms.iter().map(|(term, weight)| weight.max(0.5) * match_in(term, &wanted)).fold(0.0, f32::max)
    }

    /// The share of a tool's name that the words hold, by how telling each part of it is.
    pub fn name_coverage(&self, work: &Work<'_>, profile: &Profile) -> f32 {
        weighted_mean(profile.name.iter().map(|stem| (self.holds(stem), work.index.rarity(stem))))
    }

    fn says_whole_name(&self, profile: &Profile) -> bool {
        profile.name.len() > 1 && profile.name.iter().all(|stem| self.holds(stem) >= 0.7)
    }

    /// For each word, how nearly the tool's name, summary or output says it, from 0 to 1: "actor" is near "cast".
    pub fn nearness(&self, work: &Work<'_>, profile: &Profile) -> Vec<f32> {
        let (words, fields) = (profile.telling_words(), profile.outputs());
        let embeddings = work.planner.embeddings.embed_cached(words, &|_, _| {});
        let of_fields = work.planner.embeddings.embed_cached(&profile.detail_words(), &|_, _| {});
        let of_word = |(stem, embedding): (&String, &Embedding)| {
            let said = fields.iter().filter(|field| field.depth == 1).map(|field| match_in(stem, &field.name));
            let near = embeddings.iter().map(|other| ((embedding.similarity(other) - 0.3) / 0.4).clamp(0.0, 1.0));
            let near_field = of_fields.iter().map(|other| ((embedding.similarity(other) - 0.4) / 0.4).clamp(0.0, 0.9));
            said.chain(near)
                .chain(near_field)
                .fold(match_in(stem, &profile.name).max(match_in(stem, &profile.about)), f32::max)
        };
        self.words.iter().zip(&self.word_embeddings).map(of_word).collect()
    }

    pub fn quick_score(&self, work: &Work<'_>, tool: usize) -> f32 {
        let profile = &work.index.profiles[tool];
        let keywords = self.keyword_scores[tool];
        self.outline.similarity(&profile.embedding)
            + self.as_written.similarity(&profile.embedding)
            + keywords / self.full_score
            + keywords / (keywords + 2.0)
    }
}

pub fn weighted_mean(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (sum, total) = pairs.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
    if total > 0.0 { sum / total } else { 0.0 }
}

#[derive(Clone)]
pub struct RankedTool {
    pub tool: usize,
    pub features: Features,
    pub score: f32,
    /// Its share of the belief among the candidates.
    pub share: f32,
    pub trial: Trial,
}

/// What lies around the words being ranked.
#[derive(Clone, Copy)]
pub struct Around<'a> {
    pub whole: &'a Query<'a>,
    /// The tool that was picked last.
    pub previous: Option<usize>,
}

/// The `count` most promising tools and those of `also`, best first.
pub fn rank(work: &Work<'_>, query: &Query<'_>, around: Around<'_>, count: usize, also: &[usize]) -> Vec<RankedTool> {
    let profiles = &work.index.profiles;
    let quick = |tool: usize| query.quick_score(work, tool) + 0.3 * around.whole.quick_score(work, tool);
    let mut scored: Vec<(usize, f32)> = (0..profiles.len()).map(|tool| (tool, quick(tool))).collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    let mut tools: Vec<usize> = scored.iter().take(count).map(|(tool, _)| *tool).collect();
    let sets_state = |tool: &usize| query.act != Some(Act::Look) && fill::sets_state(work, query.clause, *tool);
    let tells = |tool: &usize| {
        let fields = || profiles[*tool].outputs().iter().filter(|field| field.depth == 1);
        let is_told = |stem: &String| fields().any(|field| field.name.contains(stem));
        query.act.is_none_or(Act::only_reads) && profiles[*tool].tells_details() && query.words.iter().any(is_told)
    };
    let is_said = |tool: &usize| {
        let opens_with_verb =
            query.act.is_none() && query.verb.is_some() && profiles[*tool].about.first() == query.verb.as_ref();
        opens_with_verb || query.says_whole_name(&profiles[*tool])
    };
    let further = scored.iter().skip(count).take(HIDDEN_DEPTH).map(|(tool, _)| *tool);
    let hidden: Vec<usize> =
        further.filter(|tool| is_said(tool) || sets_state(tool) || tells(tool)).take(MOST_HIDDEN).collect();
    for tool in also.iter().copied().chain(work.recall.favourites()).chain(hidden) {
        tools.extend((!tools.contains(&tool)).then_some(tool));
    }
    // Embedding these together is quicker than one tool at a time.
    work.planner
        .embeddings
        .embed_cached(&tools.iter().flat_map(|tool| profiles[*tool].telling_words()).collect::<Vec<_>>(), &|_, _| {});
    let update = tools.iter().any(sets_state).then(|| query.as_an_update(work));
    let look_at = |tool: usize| match &update {
        Some(update) if sets_state(&tool) => {
            let whole = if around.whole.span.len() <= query.span.len() + 2 { update } else { around.whole };
            examine(work, update, Around { whole, ..around }, tool)
        }
        _ => examine(work, query, around, tool),
    };
    let mut candidates: Vec<RankedTool> = tools.into_iter().map(look_at).collect();
    candidates.sort_by(|left, right| right.score.total_cmp(&left.score));
    let believed = shares(&candidates.iter().map(|candidate| candidate.score).collect::<Vec<_>>());
    candidates.iter_mut().zip(believed).for_each(|(candidate, share)| candidate.share = share);
    candidates
}

pub fn examine(work: &Work<'_>, query: &Query<'_>, around: Around<'_>, tool: usize) -> RankedTool {
    let (profile, mut features) = (&work.index.profiles[tool], Features::default());
    wording(work, query, tool, &mut features);
    objects(work, query, profile, &mut features);
    acts(work, query, tool, &mut features);
    let trial = fill::trial(work, tool, &Scope::of(work, query.clause, vec![query.span.clone()]));
    let previous = around.previous.map(|previous| &work.index.profiles[previous]);
    // What the words say of the step before is not missing: its output will fill it.
    let is_about_previous = |stem: &String| {
        let yields = |previous: &Profile| {
            previous.outputs().iter().any(|field| field.name.contains(stem)) || previous.name.contains(stem)
        };
        previous.is_some_and(yields) && act_of_stem(stem) != Some(Act::Look)
    };
    let refers_back = query.span.clone().any(|at| english::words::ANAPHORS.has(work.request.word(at)));
    let is_fed =
        previous.is_some() && trial.missing > 0 && (refers_back || query.words.iter().skip(1).any(is_about_previous));
    features.add("required_found", trial.found_share);
    features.add("required_missing", (trial.missing - usize::from(is_fed)).min(3) as f32);
    features.flag("fed_by_previous", is_fed);
    features.flag("ignores_a_name", trial.ignores_a_name && trial.producible == 0 && !profile.slots().is_empty());
    features.flag(
        "ignores_a_name_needing_nothing",
        trial.ignores_a_name && profile.slots().iter().all(|slot| !slot.required),
    );
    features.flag("can_look_up_a_name", trial.ignores_a_name && trial.producible > 0);
    subjects(work, query, tool, &trial, previous.is_some(), &mut features);
    // A tool that turns a name into ids is seldom wanted for itself, if the words ask for more than it says.
    features.add("mere_look_up", if work.index.is_look_up(tool) { 1.0 - features.get("words_in_text") } else { 0.0 });
    features.flag("lacks_plain_value", trial.lacks_plain_value && !is_fed);
    features.flag(
        "ignores_what_is_referred_to",
        previous.is_some() && refers_back && trial.missing + trial.producible == 0,
    );
    features.add("required_producible", trial.producible.min(2) as f32);
    features.add("values_used", trial.used_share);
    features.add("values_left", trial.unused.min(3) as f32);
    features.flag("takes_nothing", profile.slots().is_empty());
    features.add("request_meaning", around.whole.outline.similarity(&profile.embedding));
    features.add("request_name_coverage", around.whole.name_coverage(work, profile));
    features.flag("deprecated", profile.is_deprecated);
    if let Some(previous) = previous {
        // "Encrypt the invoice" speaks of the step before, while "read b.txt" asks for it again.
        let (is_again, has_its_verb) = (
            previous.tool.name == profile.tool.name,
            features.get("verb_in_name") + features.get("looking_verb_in_text") > 0.0,
        );
        features.flag("again_by_its_verb", is_again && has_its_verb && !trial.is_self_contained);
        features.flag(
            "again_by_another_verb",
            is_again && !has_its_verb && query.act.is_none_or(|act| !act.only_reads()) && query.verb.is_some(),
        );
        features.add(
            "kin_of_previous",
            if previous.tool.name == profile.tool.name { 0.0 } else { kinship(work, profile, previous) },
        );
        let likeness = if previous.tool.name == profile.tool.name {
            0.0
        } else {
            previous.embedding.similarity(&profile.embedding)
        };
        features.add("twin_of_previous", (likeness - 0.6).max(0.0) * 2.5);
    }
    work.recall.describe(tool, &mut features);
    RankedTool { tool, score: work.model.score(Question::Rank, &features), share: 0.0, features, trial }
}

/// Where things are found by name and read by id, the words name a thing and a detail of it, and seldom the tool.
fn subjects(work: &Work<'_>, query: &Query<'_>, tool: usize, trial: &Trial, follows: bool, features: &mut Features) {
    let (profile, kinds, tokens) = (&work.index.profiles[tool], work.index.kinds_found_by_name(), &work.request.tokens);
    if kinds.is_empty() || !profile.reads {
        return;
    }
    let is_look_up = work.index.is_look_up(tool);
    let way = match (trial.producible > 0, trial.ignores_a_name) {
        (true, true) => "by_name",
        (true, false) if follows => "by_earlier_id",
        (true, false) => "by_id",
        (false, true) if profile.slots().iter().all(|slot| !slot.required) => WITHOUT_ITS_NAME,
        (false, false) if is_look_up => "look_up",
        (false, _) => return,
    };
    let ids = profile
        .slots()
        .iter()
        .filter(|slot| slot.required && slot.slot_type == SlotType::Id)
        .flat_map(|slot| &slot.name);
    let own: Vec<String> =
        ids.chain(profile.name.iter().filter(|_| is_look_up)).filter(|stem| kinds.contains(stem)).cloned().collect();
    // "The film Alien" and "the Alien collection" say what kind of thing has the name.
    let names = work.mentions.iter().filter(|mention| {
        mention.is_strong()
            && (mention.class == Class::Name || mention.is_quoted)
            && fill::overlap(&mention.span, &query.span)
    });
    let beside =
        names.flat_map(|name| [name.span.start.wrapping_sub(1), name.span.end]).filter_map(|at| tokens.get(at));
    let labels: Vec<&String> = beside.map(|token| &token.stem).filter(|stem| match_in(stem, kinds) >= 0.7).collect();
    let is_its = |stem: &String| match_in(stem, &own) >= 0.7;
    let said = || query.words.iter().filter(|stem| match_in(stem, kinds) >= 0.7);
    features.flag(way, true);
    features.flag("kind_labelled", labels.iter().any(|label| is_its(label)));
    features.flag("other_kind_labelled", !labels.is_empty() && !labels.iter().any(|label| is_its(label)));
    features.flag("other_kind_said", said().next().is_some() && !said().any(is_its));
    if trial.producible > 0 {
        let is_detail =
            |(stem, _): &(&String, f32)| match_in(stem, kinds) < 0.7 && act_of_stem(stem) != Some(Act::Look);
        let details: Vec<f32> =
            query.words.iter().zip(query.nearness(work, profile)).filter(is_detail).map(|(_, near)| near).collect();
        let is_aspect = |stem: &&String| act_of_stem(stem).is_none() && *stem != "id" && !own.contains(stem);
        let aspects: Vec<f32> = profile.name.iter().filter(is_aspect).map(|stem| query.holds(stem)).collect();
        features.add("detail_known", details.iter().copied().fold(0.0, f32::max));
        features.add("details_known", weighted_mean(details.iter().map(|near| (*near, 1.0))));
        features.add("first_detail_known", details.iter().copied().take(2).fold(0.0, f32::max));
        features.add("detail_in_text", features.get("keywords"));
        features.add("detail_meaning", features.get("outline_meaning"));
        features.flag("is_the_thing_itself", aspects.is_empty());
        features.add("aspect_said", weighted_mean(aspects.into_iter().map(|held| (held, 1.0))));
        features.add("further_needs", (trial.missing + trial.producible - 1) as f32);
    }
}

/// How much of a tool's name, verbs apart, it shares with another's.
pub fn kinship(work: &Work<'_>, profile: &Profile, other: &Profile) -> f32 {
    let nouns = profile.name.iter().filter(|stem| act_of_stem(stem).is_none() || other.name.contains(stem));
    weighted_mean(nouns.map(|stem| (match_in(stem, &other.name), work.index.rarity(stem))))
}

fn wording(work: &Work<'_>, query: &Query<'_>, tool: usize, features: &mut Features) {
    let (profile, rarity) = (&work.index.profiles[tool], |stem: &str| work.index.rarity(stem));
    let keywords = query.keyword_scores[tool];
    features.add("keywords_share", keywords / query.full_score);
    features.add("keywords", keywords / (keywords + 2.0));
    features.add("meaning", query.as_written.similarity(&profile.embedding));
    let described = query.outline.similarity(&profile.embedding);
    features.add(
        "outline_meaning",
        profile.phrase_embeddings.iter().map(|phrase| query.outline.similarity(phrase) - 0.1).fold(described, f32::max),
    );
    features.add("name_meaning", query.outline.similarity(&profile.name_embedding));
    features.add("written_name_meaning", query.as_written.similarity(&profile.name_embedding));
    features.add("name_coverage", query.name_coverage(work, profile));
    features.add(
        "name_exact",
        weighted_mean(profile.name.iter().map(|stem| (f32::from(u8::from(query.words.contains(stem))), rarity(stem)))),
    );
    features.flag("whole_name_said", query.says_whole_name(profile));
    features.add("name_found", profile.name.iter().map(|stem| query.holds(stem) * rarity(stem)).sum::<f32>().min(3.0));

    let name_embeddings = work.planner.embeddings.embed_cached(&profile.name_words, &|_, _| {});
    let closeness = |similarity: f32| ((similarity - 0.3) / 0.5).clamp(0.0, 1.0);
    let nearest = |embedding: &Embedding, others: &[Embedding]| {
        others.iter().map(|other| closeness(embedding.similarity(other))).fold(0.0, f32::max)
    };
    let softly: Vec<(f32, f32)> = (profile.name.iter().zip(&name_embeddings))
        .map(|(stem, embedding)| (query.holds(stem).max(nearest(embedding, &query.word_embeddings)), rarity(stem)))
        .collect();
    features.add("name_coverage_soft", weighted_mean(softly.iter().copied()));
    features.add("name_worst_gap", softly.iter().map(|(held, rarity)| (1.0 - held) * rarity).fold(0.0, f32::max));

    let in_slots = |stem: &str| {
        profile
            .slots()
            .iter()
            .map(|slot| match_in(stem, &slot.name).max(0.6 * match_in(stem, &slot.about)))
            .fold(0.0, f32::max)
    };
    let in_outputs = |stem: &str| {
        profile
            .outputs()
            .iter()
            .map(|field| match_in(stem, &field.name) / field.depth.max(1) as f32)
            .fold(0.0, f32::max)
    };
    let in_text = |stem: &str| match_in(stem, &profile.name).max(match_in(stem, &profile.about));
    let over_words = |measure: &dyn Fn(usize, &str) -> f32| {
        weighted_mean(query.words.iter().enumerate().map(|(at, stem)| (measure(at, stem), rarity(stem))))
    };
    features.add("words_in_text", over_words(&|_, stem| in_text(stem)));
    features.add("words_in_slots", over_words(&|_, stem| in_slots(stem) * (1.0 - in_text(stem))));
    features.add("words_in_outputs", over_words(&|_, stem| in_outputs(stem) * (1.0 - in_text(stem))));
    let is_known = |at: usize, stem: &str| {
        in_text(stem)
            .max(in_slots(stem))
            .max(in_outputs(stem))
            .max(nearest(&query.word_embeddings[at], &name_embeddings))
    };
    features.flag(
        "nothing_but_verb_known",
        query.words.iter().enumerate().all(|(at, stem)| act_of_stem(stem).is_some() || is_known(at, stem) < 0.3)
            && query.words.len() > 1,
    );
    features.add("words_near_name", over_words(&|at, _| nearest(&query.word_embeddings[at], &name_embeddings)));

    // What is asked for is named first: "the slope of the line", not "the line".
    let opening = query.words.iter().enumerate().filter(|(_, stem)| act_of_stem(stem).is_none());
    let heads: Vec<(usize, &String)> = opening.take(2).collect();
    let over_heads =
        |measure: &dyn Fn(usize, &str) -> f32| weighted_mean(heads.iter().map(|(at, stem)| (measure(*at, stem), 1.0)));
    features.add("head_in_name", over_heads(&|_, stem| match_in(stem, &profile.name)));
    features.add("head_known", over_heads(&|_, stem| in_text(stem).max(in_outputs(stem)).max(0.5 * in_slots(stem))));
    features.add("head_meaning", over_heads(&|at, _| query.word_embeddings[at].similarity(&profile.embedding)));
    features.add("head_in_outputs", over_heads(&|_, stem| in_outputs(stem) * (1.0 - in_text(stem))));
    let nearness = query.nearness(work, profile);
    features.add("words_near_text", over_words(&|at, _| nearness[at]));
    features.add("head_near_text", over_heads(&|at, _| nearness[at]));
    let unknown = |(at, stem): (usize, &String)| (1.0 - is_known(at, stem).max(nearness[at])) * rarity(stem);
    features.add("head_worst_gap", heads.iter().copied().map(unknown).fold(0.0, f32::max));
    features.add("words_unknown", query.words.iter().enumerate().map(unknown).sum::<f32>().min(4.0) / 2.0);
    let names_tool = |at: usize| {
        let token = &work.request.tokens[at];
        token.kind != Kind::Word
            && (token.text == profile.tool.name || profile.tool.name.ends_with(&format!("__{}", token.text)))
    };
    features.flag("named", query.span.clone().any(names_tool));
    let opens_with = |trigger: &String| {
        let mut words = trigger.split_whitespace().zip(query.span.start..).peekable();
        words.peek().is_some() && words.all(|(word, at)| at < query.span.end && work.request.word(at) == word)
    };
    features.flag(TRIGGERED, profile.tool.triggers.iter().any(opens_with));
}

/// What the verb acts on, against what the tool's name ends in: `issueDeleteLabel` deletes a label, and no issue.
fn objects(work: &Work<'_>, query: &Query<'_>, profile: &Profile, features: &mut Features) {
    let tokens = &work.request.tokens;
    let is_plain = |at: &usize| tokens[*at].is_word() && !tokens[*at].is_function_word() && !tokens[*at].is_name;
    let start = query.clause.verb.filter(|verb| query.span.contains(verb)).map_or(query.span.start, |verb| verb + 1);
    let object: Vec<&Token> =
        (start..query.span.end).skip_while(|at| !is_plain(at)).take_while(is_plain).map(|at| &tokens[at]).collect();
    let mut nouns = english::split_words(&profile.tool.name);
    nouns.retain(|word| english::verbs::act_of(word).is_none() && !english::words::FUNCTION.has(word) && word != "id");
    let Some(noun) = nouns.last() else { return };
    let stem = [english::stem(noun)];
    let named = object.iter().rfind(|token| match_in(&token.stem, &stem) > 0.0);
    features.flag("object_ends_name", named.is_some());
    features.add("name_ending_said", query.holds(&stem[0]));
    if let Some(token) = named.filter(|_| profile.reads) {
        let is_plural = |word: &str| word.ends_with('s') && !word.ends_with("ss");
        let gives_many =
            is_plural(noun) || profile.name_words.iter().any(|word| english::among(word, "list all search"));
        features.add("same_number", if is_plural(&token.lower) == gives_many { 0.5 } else { -0.5 });
    }
    let unsaid = profile.name.iter().filter(|stem| act_of_stem(stem).is_none() && query.holds(stem) == 0.0);
    features.add("nouns_unsaid", unsaid.map(|stem| work.index.rarity(stem)).sum::<f32>().min(2.0));
    let summary = english::terms(profile.summary());
    features.add(
        "summary_coverage",
        weighted_mean(summary.iter().map(|stem| (query.holds(stem), work.index.rarity(stem)))),
    );
}

fn acts(work: &Work<'_>, query: &Query<'_>, tool: usize, features: &mut Features) {
    let profile = &work.index.profiles[tool];
    let Some(verb) = &query.verb else {
        features.flag("no_verb_but_writes", !profile.reads);
        return;
    };
    let (act, in_name, in_text) = (query.act, match_in(verb, &profile.name), match_in(verb, &profile.about));
    let is_empty_verb = act.is_some_and(Act::only_reads);
    features.add(if is_empty_verb { "looking_verb_in_name" } else { "verb_in_name" }, in_name);
    features.add(if is_empty_verb { "looking_verb_in_text" } else { "verb_in_text" }, in_text.max(in_name));
    features.flag("verb_opens_text", !is_empty_verb && profile.about.first() == Some(verb));
    features.flag("verb_nowhere", !is_empty_verb && in_name + in_text == 0.0);
    features
        .flag("neither_verb_nor_name", !is_empty_verb && in_name + in_text == 0.0 && features.get("name_exact") == 0.0);
    if let Some(act) = act {
        features.flag("same_act", profile.act == Some(act));
        features.flag("looks_but_tool_writes", act.only_reads() && !profile.reads && profile.act.is_some());
        features.flag("changes_but_tool_reads", !act.only_reads() && profile.reads);
        features.flag(
            "other_change",
            !act.only_reads() && profile.act.is_some_and(|other| other != act && !other.only_reads()),
        );
    }
}

pub(super) const CANDIDATES: usize = 12;

/// One clause with the tools ranked for it. The query of a settled clause has no words.
pub(super) struct Ranked<'a> {
    pub query: Query<'a>,
    pub candidates: Vec<RankedTool>,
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
