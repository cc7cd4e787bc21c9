//! The offers for a slot with a fixed set of values: an enum's choices, or a flag.

use planwright_core::output::text_of;
use planwright_core::schema::Types;
use serde_json::Value;

use super::{Candidate, Filler, Source};
use crate::choose::weighted_mean;
use crate::english::{self, among, match_in, words};
use crate::index::Slot;
use crate::request::{Kind, Span};
use crate::weights::Features;

impl Filler<'_> {
    /// As "on" is in "turn on the lamp" and "turn the lamp on", and is not in "the lamp on the desk".
    fn is_particle(&self, at: usize) -> bool {
        let next = self.work.request.tokens.get(at + 1);
        self.scope.clause.verb.is_some_and(|verb| verb + 1 == at)
            || next.is_none_or(|next| {
                next.kind == Kind::Punctuation
                    || words::PREPOSITIONS.has(&next.lower)
                    || among(&next.lower, "and then please")
            })
    }

    /// `choices` are the slot's enum, or else the values that are only suggested for it.
    pub(super) fn choice_candidates(&self, at: usize, choices: &[Value]) -> Vec<Candidate> {
        let (slot, tokens, mut candidates) = (&self.profile.slots()[at], &self.work.request.tokens, Vec::new());
        for (nth, mention) in self.mentions.iter().enumerate() {
            let is_it = |choice: &&Value| {
                mention.number.as_ref().is_some_and(|number| text_of(choice).parse() == Ok(number.value))
            };
            if let Some(choice) = slot.choices.iter().find(is_it) {
                let mut features = Features::default();
                self.describe_value(mention, slot, &mut features);
                self.describe_surroundings(nth, at, &mut features);
                features.add("numeric_choice", 1.0);
                candidates.push(Candidate::new(
                    Source::Literal(choice.clone()),
                    Some(mention.span.clone()),
                    Some(mention.class),
                    features,
                ));
            }
        }
        let texts: Vec<String> =
            slot.choices.iter().take(40).map(|choice| english::split_words(&text_of(choice)).join(" ")).collect();
        let embeddings =
            self.embeddings().map(|embeddings| embeddings.embed_cached(&texts, &|_, _| {})).unwrap_or_default();
        for (nth, choice) in
            choices.iter().enumerate().filter(|(_, choice)| text_of(choice).parse::<f64>().is_err()).take(400)
        {
            let (text, stems) = (text_of(choice).to_lowercase(), english::terms(&text_of(choice)));
            let holds = |at: usize| {
                let token = &tokens[at];
                let is_abbreviated = text.len() >= 3 && token.lower.starts_with(&text) && !token.is_function_word();
                let is_switch = among(&text, "on off up down") && (text == "off" || self.is_particle(at));
                // Small words such as `in` and `us` are choices only where they are quoted.

                let is_whole = token.lower == text && (!token.is_function_word() || token.is_quoted || is_switch);
                let parts = if token.is_word() && !token.lower.contains('-') {
                    vec![token.stem.clone()]
                } else {
                    english::terms(&token.text)
                };
                if is_whole {
                    1.0
                } else {
                    weighted_mean(stems.iter().map(|stem| (match_in(stem, &parts), 1.0))).max(if is_abbreviated {
                        0.6
                    } else {
                        0.0
                    })
                }
            };
            let mut found = self.scope.reach(self.work).filter(|at| holds(*at) > 0.0).peekable();
            if found.peek().is_none() && slot.required && nth < embeddings.len() {
                let mut features = Features::default();
                features.add("unspoken_choice", 1.0);
                features.add(
                    "unspoken_choice_meaning",
                    self.value_embeddings
                        .iter()
                        .map(|embedding| embedding.similarity(&embeddings[nth]))
                        .fold(0.0, f32::max),
                );
                candidates.push(Candidate::new(Source::Literal(choice.clone()), None, None, features));
            }
            while let Some(start) = found.next() {
                let mut span = start..start + 1;
                while let Some(next) = found.next_if(|next| {
                    let is_beside =
                        *next == span.end || *next == span.end + 1 && !among(&tokens[span.end].lower, ", and or");
                    is_beside && stems.len() > 1
                }) {
                    span.end = next + 1;
                }
                let (mut features, held) = (Features::default(), span.clone().map(holds).sum::<f32>().min(1.0));
                let kind = if slot.choices.is_empty() { "suggested" } else { "choice" };
                features.add(kind, 1.0);
                features.0.push(((kind, "held"), held));
                features.0.extend((held == 1.0).then_some(((kind, "whole"), 1.0)));
                features.0.extend((span.len() > 1).then_some(((kind, "several_words"), 1.0)));
                features.0.extend(slot.is_list.then_some(((kind, "list"), 1.0)));
                features.flag("choice_in_tool_name", stems.iter().all(|stem| self.profile.name.contains(stem)));
                features.flag("choice_denied", self.is_denied(start));
                features.flag(
                    "choice_slot_named",
                    tokens[start.saturating_sub(3)..(span.end + 2).min(tokens.len())]
                        .iter()
                        .any(|token| slot.name.contains(&token.stem)),
                );
                self.describe_place(&span, slot, &mut features);
                candidates.push(Candidate::new(Source::Literal(choice.clone()), Some(span), None, features));
            }
        }
        candidates
    }

    fn is_denied(&self, at: usize) -> bool {
        (at.saturating_sub(3)..at)
            .any(|before| among(self.work.request.word(before), "no not without excluding exclude don't never non"))
    }

    pub(super) fn flag_candidates(&self, slot: &Slot) -> Vec<Candidate> {
        let is_telling = |stem: &&String| {
            !among(stem, "includ show use enabl allow true fals default whether") && !self.profile.name.contains(stem)
        };
        let (name, about): (Vec<&String>, Vec<&String>) =
            (slot.name.iter().filter(is_telling).collect(), slot.about.iter().filter(is_telling).collect());
        let tokens = &self.work.request.tokens;
        let positions: Vec<usize> =
            self.scope.region.iter().flat_map(Span::clone).filter(|at| tokens[*at].is_word()).collect();
        // Words such as "all" and "every" carry no meaning elsewhere, but here they may be the whole point.
        let spoken = |at: &usize| {
            english::split_words(&tokens[*at].lower).iter().map(|word| english::stem(word)).collect::<Vec<_>>()
        };
        let said: Vec<String> = positions.iter().flat_map(spoken).collect();
        let (name, about) = if slot.label.ends_with(" all") { Default::default() } else { (name, about) };
        let says_all = slot.label.split(' ').any(|word| word == "all")
            && said.iter().any(|word| among(word, "all everi each everywher"));
        let coverage = |stems: &[&String]| weighted_mean(stems.iter().map(|stem| (match_in(stem, &said), 1.0)));
        let anchor = |stems: &[&String]| {
            positions.iter().copied().find(|at| stems.iter().any(|stem| match_in(stem, &spoken(at)) > 0.0))
        };
        let Some(at) = anchor(&name).or(anchor(&about)).or(positions.first().copied().filter(|_| says_all)) else {
            return Vec::new();
        };
        let truth =
            !self.is_denied(at) && !(at + 1..at + 4).any(|after| among(self.work.request.word(after), "false off"));
        let spelt = slot.choices.iter().find(|choice| text_of(choice).eq_ignore_ascii_case(&truth.to_string()));
        let mut features = Features::default();
        features.add("flag", 1.0);
        features.add("flag_named", if says_all { 1.0 } else { coverage(&name) });
        features.add("flag_described", coverage(&about));
        features.flag("flag_as_default", slot.default == Some(truth.into()));
        let value = spelt.filter(|_| !slot.types.is_only(Types::BOOLEAN)).cloned().unwrap_or(truth.into());
        vec![Candidate::new(Source::Literal(value), None, None, features)]
    }
}
