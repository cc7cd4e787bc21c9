//! Fills a tool's slots from the request and from earlier outputs. A value found nowhere is left open.

mod choices;
mod convert;
mod frames;
mod literals;
mod mention;
mod naming;
mod repeat;
mod suggested;
mod wiring;

use planwright_core::plan::Expr;
use serde_json::Value;

use crate::embedding::{Embedding, Embeddings};
use crate::english::{among, match_in, words};
use crate::index::{Profile, Role, Slot, SlotType};
use crate::request::{Clause, Span};
use crate::weights::{Answer, Features, Model, Question};
use crate::work::Work;

pub use convert::number_value;
pub use mention::{Class, Mention, mentions, overlap};
pub use suggested::sets_state;
pub use wiring::{can_carry, identity};

/// How many tokens away a value may still be shared with another clause.
const REACH: usize = 80;
/// Added to the odds of a value for a required slot: it is shown before it is used, and a question is no better.
const BOLDNESS: f32 = 0.7;
/// The same for a plain value and a tool that only reads, where a wrong guess changes nothing.
const READING_BOLDNESS: f32 = 2.0;
const BEAM: usize = 24;
const OFFERS_TRIED: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Literal(Value),
    /// With `each`, the output is a list and the step is done for each element.
    Output {
        call: usize,
        pointer: String,
        each: bool,
    },
    /// The call's written arguments have it.
    Computed,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub source: Source,
    pub span: Option<Span>,
    class: Option<Class>,
    features: Features,
    /// The log of the odds of this value against leaving the slot open.
    pub margin: f32,
}

impl Candidate {
    pub fn new(source: Source, span: Option<Span>, class: Option<Class>, features: Features) -> Self {
        Self { source, span, class, features, margin: 0.0 }
    }

    /// A value that no words stand for, and that is not ranked.
    pub fn given(source: Source) -> Self {
        Self::new(source, None, None, Features::default())
    }

    /// One stretch of words, or one output, fills one slot of a call.
    fn excludes(&self, other: &Self) -> bool {
        match (&self.span, &other.span) {
            (Some(own), Some(others)) => overlap(own, others),
            _ => matches!(self.source, Source::Output { .. }) && self.source == other.source,
        }
    }
}

/// A call of a tool, with what fills each of its slots.
#[derive(Clone, Debug)]
pub struct Call {
    pub tool: usize,
    pub clause: usize,
    pub values: Vec<Option<Candidate>>,
    /// For a call that an intent has laid down whole.
    pub written: Option<Written>,
    pub when: Vec<Expr>,
    /// It is made only if the calls before it have succeeded.
    pub follows: bool,
}

#[derive(Clone, Debug)]
pub struct Written {
    pub args: Expr,
    pub for_each: Option<Expr>,
    /// What it does, where the request's words do not say.
    pub title: Option<String>,
}

impl Call {
    /// Each slot of the tool, with its value if it has one.
    pub fn slots<'a>(&'a self, work: &'a Work<'_>) -> impl Iterator<Item = (&'a Slot, &'a Option<Candidate>)> {
        work.index.profiles[self.tool].slots().iter().zip(&self.values)
    }

    pub fn new(tool: usize, clause: usize, values: Vec<Option<Candidate>>) -> Self {
        Self { tool, clause, values, written: None, when: Vec::new(), follows: false }
    }

    /// The stretches of the request that its slots have taken.
    pub fn uses<'a>(&'a self, work: &'a Work<'_>) -> impl Iterator<Item = (&'a Slot, &'a Span)> {
        let slots = work.index.profiles[self.tool].slots();
        slots.iter().zip(&self.values).filter_map(|(slot, value)| Some((slot, value.as_ref()?.span.as_ref()?)))
    }
}

/// The words that a call is made from.
#[derive(Clone)]
pub struct Scope<'a> {
    pub clause: &'a Clause,
    pub clause_at: usize,
    /// Its own words first, and then the context that belongs to it.
    pub region: Vec<Span>,
    /// For a step that yields an argument, the end of "from A to B" that the argument is.
    role: Option<Role>,
    is_implied: bool,
    pub refers_back: bool,
    pub means_each: bool,
}

impl<'a> Scope<'a> {
    pub fn of(work: &Work<'_>, clause: &'a Clause, region: Vec<Span>) -> Self {
        let says = |test: &dyn Fn(&str) -> bool| {
            region[0].clone().any(|at| !work.request.tokens[at].is_quoted && test(work.request.word(at)))
        };
        let ends_in_pointer = among(work.request.word(region[0].end.wrapping_sub(1)), "that this there")
            || clause.verb.is_some_and(|verb| among(work.request.word(verb + 1), "that everything both"));
        Self {
            refers_back: says(&|word| words::ANAPHORS.has(word) || among(word, "its their same")) || ends_in_pointer,
            means_each: says(&|word| among(word, "each every them all those")),
            clause_at: work.request.clauses.iter().position(|other| std::ptr::eq(other, clause)).unwrap_or(usize::MAX),
            clause,
            region,
            role: None,
            is_implied: false,
        }
    }

    pub fn for_producer(&self, role: Option<Role>) -> Self {
        Self { role: role.or(self.role), is_implied: true, ..self.clone() }
    }

    pub fn holds(&self, span: &Span) -> bool {
        self.region.iter().any(|part| overlap(part, span))
    }

    fn is_near(&self, at: usize) -> bool {
        at + REACH > self.region[0].start && at < self.region[0].end + REACH
    }

    /// The tokens that may name a value, which those of a prohibition do not.
    fn reach<'s>(&'s self, work: &'s Work<'_>) -> impl Iterator<Item = usize> + 's {
        let clauses = work.request.clauses.iter().filter(|clause| clause.mood != crate::request::Mood::Prohibition);
        clauses.flat_map(|clause| clause.span.clone()).filter(|at| self.is_near(*at) || self.holds(&(*at..at + 1)))
    }
}

/// What the words around one mention say for one slot.
struct Clue {
    name_before: f32,
    name_after: f32,
    description_nearby: f32,
    value_meaning: f32,
    setting_meaning: f32,
}

impl Clue {
    fn named(&self) -> f32 {
        self.name_before.max(self.name_after)
    }
}

struct Filler<'a> {
    work: &'a Work<'a>,
    tool: usize,
    profile: &'a Profile,
    scope: &'a Scope<'a>,
    earlier: &'a [Call],
    /// A trial is made for many tools, so it goes by keywords alone.
    is_trial: bool,
    mentions: Vec<&'a Mention>,
    value_embeddings: Vec<Embedding>,
    /// For each mention and slot.
    clues: Vec<Vec<Clue>>,
    /// The longest runs of words in scope that the tool's own wording does not account for.
    unexplained: Vec<Span>,
}

impl<'a> Filler<'a> {
    fn new(work: &'a Work<'a>, tool: usize, scope: &'a Scope<'a>, earlier: &'a [Call], is_trial: bool) -> Self {
        let was_used =
            |mention: &Mention| earlier.iter().flat_map(|call| call.uses(work)).any(|(_, used)| *used == mention.span);
        let is_shareable = |mention: &Mention| {
            scope.is_near(mention.span.start)
                && !mention.is_noted()
                && (mention.is_strong() || mention.class == Class::Here || was_used(mention))
        };
        let is_in_reach = |mention: &&Mention| {
            scope.holds(&mention.span)
                || is_shareable(mention)
                || (mention.is_cut == (false, false) && overlap(&scope.clause.span, &mention.span))
        };
        let profile = &work.index.profiles[tool];
        let mentions =
            work.mentions.iter().filter(is_in_reach).take(if profile.slots().is_empty() { 0 } else { 240 }).collect();
        let mut filler = Self {
            work,
            tool,
            profile,
            scope,
            earlier,
            is_trial,
            mentions,
            value_embeddings: Vec::new(),
            clues: Vec::new(),
            unexplained: Vec::new(),
        };
        filler.gather_clues();
        filler.find_unexplained();
        filler
    }

    fn embeddings(&self) -> Option<&Embeddings> {
        Some(&self.work.planner.embeddings).filter(|embeddings| !self.is_trial && embeddings.are_available())
    }

    fn model(&self) -> &Model {
        if self.is_trial { &self.work.planner.weights.keywords_only } else { self.work.model }
    }

    fn gather_clues(&mut self) {
        let (slots, tokens) = (self.profile.slots(), &self.work.request.tokens);
        let (mut of_slots, mut of_settings) = (Vec::new(), Vec::new());
        if let Some(embeddings) = self.embeddings() {
            // A phrase goes by its last word, which has been embedded already.
            let value = |mention: &&'a Mention| {
                if matches!(mention.class, Class::Phrase | Class::Rest | Class::Measure) {
                    tokens[mention.span.end - 1].lower.as_str()
                } else if mention.number.is_some() {
                    ""
                } else {
                    &mention.text
                }
            };
            let setting = |mention: &&'a Mention| {
                if mention.is_strong() || mention.number.is_some() { mention.setting.as_str() } else { "" }
            };
            let texts: Vec<&str> = self.mentions.iter().map(value).chain(self.mentions.iter().map(setting)).collect();
            let embedded = embeddings
                .embed_transient(&texts)
                .into_iter()
                .zip(&texts)
                .map(|(embedding, text)| if text.is_empty() { Embedding::default() } else { embedding });
            of_slots = embeddings.embed_cached(&slots.iter().map(Slot::text).collect::<Vec<_>>(), &|_, _| {});
            let mut embedded: Vec<Embedding> = embedded.collect();
            of_settings = embedded.split_off(self.mentions.len());
            self.value_embeddings = embedded;
        }
        // A word that every slot has, or that the tool's name has, tells little about which slot is meant.
        let telling = |stem: &String| {
            (if self.profile.name.contains(stem) { 0.6 } else { 1.0 })
                / (slots.iter().filter(|slot| slot.name.contains(stem)).count().max(1) as f32).sqrt()
        };
        let telling_about = |stem: &String| {
            (if self.profile.name.contains(stem) { 0.3 } else { 1.0 })
                / slots.iter().filter(|slot| slot.about.contains(stem)).count().max(1) as f32
        };
        let found = |nearby: &[(String, f32)], stems: &[String], telling: &dyn Fn(&String) -> f32| {
            let matches = nearby
                .iter()
                .map(|(stem, weight)| (stem, weight * match_in(stem, stems)))
                .filter(|(_, strength)| *strength > 0.0);
            matches.map(|(stem, strength)| strength * telling(stem)).sum::<f32>().min(1.5)
        };
        let similarity = |left: Option<&Embedding>, right: Option<&Embedding>| {
            left.zip(right).map_or(0.0, |(left, right)| left.similarity(right))
        };
        let clue = |nth: usize, mention: &Mention, at: usize, slot: &Slot| Clue {
            name_before: found(&mention.before, &slot.name, &telling),
            name_after: found(&mention.after, &slot.name, &telling),
            description_nearby: found(&mention.before, &slot.about, &telling_about)
                + found(&mention.after, &slot.about, &telling_about),
            value_meaning: similarity(self.value_embeddings.get(nth), of_slots.get(at)),
            setting_meaning: similarity(of_settings.get(nth), of_slots.get(at)),
        };
        self.clues = self
            .mentions
            .iter()
            .enumerate()
            .map(|(nth, mention)| slots.iter().enumerate().map(|(at, slot)| clue(nth, mention, at, slot)).collect())
            .collect();
    }

    fn find_unexplained(&mut self) {
        let (tokens, profile) = (&self.work.request.tokens, self.profile);
        let is_explained = |stem: &str| {
            let in_slots = profile.slots().iter().any(|slot| match_in(stem, &slot.name) >= 0.7);
            in_slots || match_in(stem, &profile.name) >= 0.7 || profile.about.iter().take(30).any(|own| own == stem)
        };
        for at in self.scope.region.iter().flat_map(Span::clone).filter(|at| Some(*at) != self.scope.clause.verb) {
            let token = &tokens[at];
            let is_plain = token.is_word()
                && !token.is_function_word()
                && !words::ANAPHORS.has(&token.lower)
                && !among(&token.lower, "folder directory");
            match self.unexplained.last_mut().filter(|run| run.end == at) {
                _ if !is_plain || is_explained(&token.stem) => {}
                Some(run) => run.end += 1,
                None => self.unexplained.push(at..at + 1),
            }
        }
    }

    fn is_producible(&self, slot: &Slot) -> bool {
        if self.profile.invents(slot) {
            return false;
        }
        let index = self.work.index;
        let producers =
            slot.name.last().filter(|_| slot.name.len() > 1).map_or(&[][..], |last| index.producers_of(last));
        let mut others =
            producers.iter().filter(|tool| **tool != self.tool).take(200).map(|tool| &index.profiles[*tool]);
        others.any(|producer| {
            producer.outputs().iter().any(|field| identity(slot, field, producer) > 0.6)
                && !producer.slots().iter().any(|own| own.name == slot.name)
        })
    }

    fn answer(&self, source: &Source) -> Answer {
        match source {
            Source::Literal(value) => Answer::Value(value.clone()),
            Source::Computed => Answer::Nothing,
            Source::Output { call, pointer, .. } => {
                Answer::Output(self.work.index.profiles[self.earlier[*call].tool].tool.name.clone(), pointer.clone())
            }
        }
    }

    fn mention_of(&self, candidate: &Candidate) -> Option<&'a Mention> {
        let is_its = |mention: &&Mention| {
            Some(&mention.span) == candidate.span.as_ref() && Some(mention.class) == candidate.class
        };
        self.mentions.iter().copied().find(is_its)
    }

    /// A step that was added to look something up is there for a name in the words, at the right end of "from A to B".
    fn aim_at_subject(&self, slot: &Slot, candidates: &mut [Candidate]) {
        for candidate in candidates.iter_mut().filter(|_| matches!(slot.slot_type, SlotType::Query | SlotType::Name)) {
            let Some(mention) = self.mention_of(candidate) else { continue };
            let is_name = mention.is_quoted || (mention.class == Class::Name && mention.is_strong());
            candidate.margin += if is_name { 3.0 } else { 0.0 };
            candidate.margin += match (self.scope.role, mention.cue) {
                (Some(Role::Source), "from") | (Some(Role::Target), "to") => 4.0,
                (Some(Role::Source), "to") | (Some(Role::Target), "from") => -8.0,
                _ => 0.0,
            };
        }
    }

    /// The offers for each slot, best first.
    fn candidates(&self) -> Vec<Vec<Candidate>> {
        let for_slot = |(at, slot): (usize, &Slot)| {
            let mut candidates = self.literal_candidates(at);
            // A name is no id, where a change could look the id up by it.
            if slot.slot_type == SlotType::Id && !self.profile.reads && self.is_producible(slot) {
                candidates.retain(|candidate| !matches!(&candidate.source, Source::Literal(Value::String(text)) if text.chars().all(|c| c.is_alphabetic() || c == ' ')));
            }
            candidates.extend(self.output_candidates(at));
            let mut open = Features::default();
            open.pair("open", if slot.required { "required" } else { "optional" });
            open.flag(
                "open_though_subject",
                at == 0
                    && self.profile.slots().iter().all(|slot| !slot.required)
                    && matches!(slot.slot_type, SlotType::Query | SlotType::Name | SlotType::Id),
            );
            open.flag("open_flag", slot.slot_type == SlotType::Flag);
            open.flag("open_with_default", slot.default.is_some());
            open.flag("open_but_producible", slot.required && self.is_producible(slot));
            open.add("open_among_many", if slot.required { 0.0 } else { (self.profile.slots().len() as f32).ln() });
            let baseline = self.model().score(Question::Value, &open);
            let boldness = |candidate: &Candidate| match self.mention_of(candidate) {
                _ if !slot.required || self.is_trial => 0.0,
                Some(mention)
                    if self.profile.reads
                        && slot.slot_type != SlotType::Id
                        && mention.is_strong()
                        && self.scope.holds(&mention.span) =>
                {
                    READING_BOLDNESS
                }
                _ => BOLDNESS,
            };
            for candidate in &mut candidates {
                candidate.margin =
                    self.model().score(Question::Value, &candidate.features) - baseline + boldness(candidate);
            }
            self.heed_names(slot, &mut candidates);
            self.heed_verb(slot, &mut candidates);
            self.follow_edits(slot, &mut candidates);
            // A search has to be for something, and a name beside its verb is the likeliest.
            let is_unmet = slot.slot_type == SlotType::Query
                && !self.is_trial
                && candidates.iter().all(|candidate| candidate.margin <= 0.0);
            if (self.scope.is_implied || is_unmet) && slot.required {
                self.aim_at_subject(slot, &mut candidates);
            }
            candidates.sort_by(|left, right| right.margin.total_cmp(&left.margin));
            if !self.is_trial {
                let options = || {
                    candidates
                        .iter()
                        .map(|candidate| (candidate.features.clone(), self.answer(&candidate.source)))
                        .chain([(open, Answer::Nothing)])
                        .collect()
                };
                self.work.note(Question::Value, Some((&self.profile.tool.name, &slot.pointer)), options);
            }
            // A value from another clause only stands in where the call's own words give none.
            let is_own = |candidate: &Candidate| candidate.span.as_ref().is_none_or(|span| self.scope.holds(span));
            if candidates
                .iter()
                .any(|candidate| candidate.margin > 1.0 && candidate.span.is_some() && is_own(candidate))
            {
                candidates.retain(is_own);
            }
            candidates
        };
        self.profile.slots().iter().enumerate().map(for_slot).collect()
    }
}

/// The best way to give each slot an offer of its own, by a beam search.
fn assign(candidates: &[Vec<Candidate>]) -> Vec<Option<Candidate>> {
    let mut beam: Vec<(f32, Vec<Option<&Candidate>>)> = vec![(0.0, Vec::new())];
    for for_slot in candidates {
        let mut longer = Vec::new();
        for (total, chosen) in &beam {
            let is_free = |candidate: &&Candidate| {
                candidate.margin > 0.0 && !chosen.iter().flatten().any(|other| candidate.excludes(other))
            };
            for candidate in for_slot.iter().filter(is_free).take(OFFERS_TRIED).map(Some).chain([None]) {
                longer.push((
                    total + candidate.map_or(0.0, |candidate| candidate.margin),
                    [&chosen[..], &[candidate]].concat(),
                ));
            }
        }
        longer.sort_by(|left, right| right.0.total_cmp(&left.0));
        longer.truncate(BEAM);
        beam = longer;
    }
    beam.swap_remove(0).1.into_iter().map(Option::<&Candidate>::cloned).collect()
}

/// One call, or several where the words name several things for it.
pub fn fill(work: &Work<'_>, tool: usize, scope: &Scope<'_>, earlier: &[Call]) -> Vec<Call> {
    let filler = Filler::new(work, tool, scope, earlier, false);
    let candidates = filler.candidates();
    let assigned = assign(&candidates);
    let mut calls = filler.framed(&candidates, &assigned).unwrap_or_else(|| filler.repeat(&candidates, assigned));
    calls.iter_mut().for_each(|values| filler.split_owned_name(values));
    calls.into_iter().map(|values| Call::new(tool, scope.clause_at, values)).collect()
}

/// How well a tool's slots and the words' values suit each other.
#[derive(Clone, Default)]
pub struct Trial {
    pub found_share: f32,
    /// Required slots that nothing fills, and those that another tool could.
    pub missing: usize,
    pub producible: usize,
    /// The words themselves plainly give a value that the tool needs, or any value if it needs none.
    pub has_own_value: bool,
    /// They give every value that it needs, so a call of it would not repeat an earlier one.
    pub is_self_contained: bool,
    pub lacks_content: bool,
    /// It lacks a value that the words would show plainly, such as a time or a number.
    pub lacks_plain_value: bool,
    /// Whether the words name someone or something that no slot takes.
    pub ignores_a_name: bool,
    pub used_share: f32,
    pub unused: usize,
}

pub fn trial(work: &Work<'_>, tool: usize, scope: &Scope<'_>) -> Trial {
    let filler = Filler::new(work, tool, scope, &[], true);
    let (slots, candidates) = (filler.profile.slots(), filler.candidates());
    let mut assigned = assign(&candidates);
    filler.split_owned_name(&mut assigned);
    // In "in Oslo and Lima" the second is one more of a kind, and no target, unless "between" makes it one.
    let has_between = scope.region.iter().flat_map(Clone::clone).any(|at| work.request.word(at) == "between");
    let is_only_listed = |slot: &Slot, candidate: &Candidate| {
        slot.role == Some(Role::Target)
            && !has_between
            && candidate.span.as_ref().is_some_and(|span| work.request.word(span.start.wrapping_sub(1)) == "and")
    };
    let open: Vec<&Slot> = slots
        .iter()
        .zip(&assigned)
        .filter(|(slot, value)| slot.required && value.as_ref().is_none_or(|candidate| is_only_listed(slot, candidate)))
        .map(|(slot, _)| slot)
        .collect();
    let producible = open.iter().filter(|slot| filler.is_producible(slot)).count();
    let sureness: f32 = slots
        .iter()
        .zip(&assigned)
        .filter(|(slot, _)| slot.required)
        .filter_map(|(_, candidate)| candidate.as_ref())
        .map(|candidate| (candidate.margin / 4.0).min(1.0))
        .sum();
    let required = slots.iter().filter(|slot| slot.required).count();
    let values: Vec<&&Mention> =
        filler.mentions.iter().filter(|mention| mention.is_strong() && scope.holds(&mention.span)).collect();
    // A value counts as used if it is, or if it would do as well as one that is, for another call.
    let takers = || {
        candidates.iter().zip(&assigned).flat_map(|(all, chosen)| {
            all.iter()
                .filter(move |candidate| chosen.as_ref().is_some_and(|chosen| candidate.margin >= chosen.margin - 1.0))
        })
    };
    let is_used = |mention: &Mention| {
        takers().any(|candidate| candidate.span.as_ref().is_some_and(|span| overlap(span, &mention.span)))
    };
    let used = values.iter().filter(|mention| is_used(mention)).count();
    let is_own = |candidate: &Candidate| {
        let least =
            if matches!(candidate.class, Some(Class::Phrase | Class::Rest | Class::NumberWord)) { 2.0 } else { 0.0 };
        candidate.margin > least && candidate.span.as_ref().is_some_and(|span| scope.holds(span))
    };
    Trial {
        has_own_value: (slots.iter().zip(&assigned))
            .any(|(slot, candidate)| (slot.required || required == 0) && candidate.as_ref().is_some_and(is_own)),
        is_self_contained: required > 0
            && slots
                .iter()
                .zip(&assigned)
                .all(|(slot, candidate)| !slot.required || candidate.as_ref().is_some_and(is_own)),
        found_share: if required == 0 { 0.0 } else { sureness / required as f32 },
        missing: open.len() - producible,
        producible,
        lacks_content: open.iter().any(|slot| slot.slot_type == SlotType::Content),
        lacks_plain_value: open.iter().any(|slot| {
            slot.slot_type.is_numeric()
                || matches!(slot.slot_type, SlotType::Time | SlotType::Url | SlotType::Formula | SlotType::Query)
        }),
        ignores_a_name: values.iter().any(|mention| {
            (mention.class == Class::Name || mention.is_quoted)
                && !mention.stems.iter().all(|stem| work.index.is_in_a_name(stem))
                && !is_used(mention)
        }),
        used_share: used as f32 / values.len().max(1) as f32,
        unused: values.len() - used,
    }
}
