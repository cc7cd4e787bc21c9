//! The phrases of one command or condition, and the ways in which each may be used.

use planwright_core::compare::Op;

use super::idioms;
use crate::english::{among, words};
use crate::errand::intent::{NewValue, Order, Selection, Test};
use crate::errand::naming::Naming;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Text, leaning};
use crate::errand::world::World;
use crate::lexicon;
use crate::request::{Span, Token};

/// A set of phrases, by their positions.
pub type Mask = u128;
pub const MOST_PHRASES: usize = Mask::BITS as usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    /// It says which tool, field or argument is meant, so something else has to account for it.
    Label,
    Filter(Test),
    Order(Order),
    Set(usize, NewValue),
    Count(Op, f64),
    /// A field that a question asks for, or else its `sum` or its `mean`.
    Answer(usize, Option<&'static str>),
    /// The records of the command before.
    Earlier,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub usage: Use,
    pub score: f32,
    /// The labels that it accounts for.
    pub explains: Mask,
    /// Which records pass, where that is known.
    pub rows: Option<Vec<bool>>,
    /// It names records, and does not describe them.
    pub identifies: bool,
    /// Why it cannot be acted on, should it turn out to be what is meant.
    pub objection: Option<String>,
    /// No record has its words.
    pub is_unfound: bool,
    /// Its words could nearly as well select other records.
    pub is_guess: bool,
}

impl Choice {
    pub fn new(usage: Use, score: f32, explains: Mask) -> Self {
        Self {
            usage,
            score,
            explains,
            rows: None,
            identifies: false,
            objection: None,
            is_unfound: false,
            is_guess: false,
        }
    }
}

#[derive(Clone)]
pub struct Clause<'a> {
    pub world: &'a World<'a>,
    pub text: &'a Text,
    pub phrases: Vec<Phrase>,
    /// The words that must all be used.
    pub parts: Vec<Span>,
    /// What "it" and "them" stand for.
    pub earlier: Option<Selection>,
}

impl<'a> Clause<'a> {
    pub fn new(world: &'a World<'a>, text: &'a Text, mut phrases: Vec<Phrase>, parts: Vec<Span>) -> Self {
        idioms::apply(world, text, &mut phrases, &parts);
        Self { world, text, phrases, parts, earlier: None }
    }

    pub fn verb(&self) -> Option<&Phrase> {
        self.phrases.iter().find(|phrase| phrase.is_verb)
    }

    pub fn verb_is(&self, words: &str) -> bool {
        self.verb().is_some_and(|verb| among(&verb.written.to_lowercase(), words))
    }

    /// Whether "a" or "another" brings in a noun, whatever stands between them.
    pub fn is_indefinite(&self, noun: &Phrase) -> bool {
        let before = self.phrases.iter().rev().skip_while(|other| other.span != noun.span).skip(1);
        let modifiers = before.take_while(|other| other.is_modifier && !other.is_verb && noun.lead.is_empty());
        modifiers.chain([noun]).any(|word| word.lead.last().is_some_and(|cue| among(cue, "a an another")))
    }

    /// Whether the command gives a value itself, and need not take one from a remark.
    pub fn has_own_value(&self) -> bool {
        let gives = |phrase: &Phrase| {
            phrase.is_value() && phrase.lean > -1.0 && phrase.meaning != Meaning::Pronoun
                || phrase.is_verb && !lexicon::has("DEED", &phrase.written.to_lowercase())
        };
        self.phrases.iter().any(|phrase| !phrase.is_optional && gives(phrase))
    }

    pub fn is_subject(&self, at: usize) -> bool {
        leaning::is_subject(&self.phrases, at, self.text)
    }

    /// The position of the noun for records that the verb governs, as in "close Ana's newest ticket".
    pub fn object(&self) -> Option<usize> {
        let start = self.verb().map_or(self.parts.first()?.start, |verb| verb.span.end);
        let own = |phrase: &Phrase| {
            !phrase.is_optional && phrase.span.start >= start && self.parts[0].contains(&phrase.span.start)
        };
        let is_last = |at: usize| {
            self.phrases
                .get(at + 1)
                .is_none_or(|next| next.head.is_none() || next.span.start != self.phrases[at].span.end)
        };
        let at = (0..self.phrases.len()).find(|at| {
            own(&self.phrases[*at]) && self.phrases[*at].head.is_some() && !self.phrases[*at].is_owner && is_last(*at)
        })?;
        // "The name of the Alpha board" is about the board.
        let first = self.phrases.iter().find(|phrase| own(phrase)).filter(|first| {
            first.meaning == Meaning::Word && !first.is_value() && first.head.is_none() && !first.is_modifier
        });
        let is_part = first.is_some_and(|first| self.text.word(first.span.end) == "of");
        let is_cut = |phrase: &Phrase| {
            let lead = phrase.lead.iter().filter(|word| !among(word, "up down out off back over"));
            let follows_every = self
                .phrases
                .iter()
                .any(|every| every.meaning == Meaning::Every && self.text.word(every.span.end) == "of");
            lead.into_iter().any(|word| {
                words::PREPOSITIONS.has(word) && !(word == "of" && (follows_every || is_part))
                    || among(word, "that which who")
            }) || phrase.meaning == Meaning::Pronoun
                || phrase.meaning == Meaning::Every && phrase.written.len() > 5
        };
        (!self.phrases[..=at].iter().filter(|phrase| own(phrase)).any(is_cut)).then_some(at)
    }

    /// The position of the noun that a bare number follows, alone or in a row of them.
    pub fn numbered_noun(&self, at: usize) -> Option<usize> {
        let is_number = |place: usize| self.text.word(place).trim_start_matches('#').parse::<u64>().is_ok();
        let own = Some(&self.phrases[at].span).filter(|span| span.len() == 1 && is_number(span.start))?;
        let before = (0..own.start).rfind(|place| !is_number(*place) && !among(self.text.word(*place), ", and or"))?;
        let is_noun = |phrase: &Phrase| phrase.head.is_some() && phrase.span.end == before + 1;
        self.phrases.iter().position(is_noun).filter(|_| is_number(before + 1) && self.phrases[at].op.is_none())
    }

    /// As each of "#8, #11 and #14".
    pub fn is_in_row_of_signs(&self, at: usize) -> bool {
        let has_sign = |place: usize| self.text.tokens.get(place).is_some_and(Token::is_number_sign);
        let (own, joins) = (self.phrases[at].span.start, |place: usize| among(self.text.word(place), ", and or"));
        let (before, after) = ((0..own).rfind(|place| !joins(*place)), (own + 1..).find(|place| !joins(*place)));
        has_sign(own) && before.into_iter().chain(after).any(has_sign)
    }

    pub fn mask(&self, test: impl Fn(&Phrase) -> bool) -> Mask {
        self.phrases.iter().enumerate().filter(|(_, phrase)| test(phrase)).fold(0, |mask, (at, _)| mask | 1 << at)
    }

    /// The positions of the words that are no part of a name or a quotation.
    pub fn plain_words(&self) -> impl Iterator<Item = usize> {
        let is_name = |at: &usize| {
            self.phrases.iter().any(|phrase| {
                phrase.span.contains(at)
                    && (phrase.meaning == Meaning::Text || phrase.meaning == Meaning::Word && phrase.is_value())
            })
        };
        self.parts.iter().flat_map(Span::clone).filter(move |at| !is_name(at))
    }

    pub fn says(&self, words: &str) -> bool {
        self.plain_words().any(|at| among(self.text.word(at), words))
    }

    /// How near a label stands to a value, from 0 to 1.
    fn nearness(&self, label: usize, value: usize) -> f32 {
        let (word, own) = (&self.phrases[label], &self.phrases[value]);
        let between = &self.phrases[label.min(value) + 1..label.max(value)];
        let gap = if label < value {
            own.span.start.saturating_sub(word.span.end)
        } else {
            word.span.start.saturating_sub(own.span.end)
        };
        let is_parted =
            between.iter().any(|other| other.is_value() || other.head.is_some() || other.meaning == Meaning::Every)
                || word.is_optional != own.is_optional;
        let adds = self.verb().is_some_and(|verb| self.text.phrase("ADDING", verb.span.start).is_some());
        let is_ahead = label > value && (word.follows("and , with") || word.follows("to") && !adds || gap > 3);
        let is_owned = label > value + 1 && self.phrases[label - 1].is_owner;
        if word.is_verb {
            0.6
        } else if adds && is_owned {
            // "Add it to Ana's notes."
            0.8
        } else if own.is_optional && !word.is_optional && !self.has_own_value() {
            // "It is Ana's now, so change the owner."
            0.8
        } else if self.parts.iter().any(|part| part.contains(&word.span.start) != part.contains(&own.span.start))
            && label > value
            && self.phrases.get(label + 1).is_some_and(Phrase::is_value)
        {
            0.2
        } else if is_parted || is_ahead || gap > 6 || label < value && own.follows(",") && !word.follows(",") {
            0.4
        } else {
            1.0
        }
    }

    /// How well the words around a phrase name a field, and which words those are.
    pub fn label(&self, at: usize, naming: &Naming) -> (f32, Mask) {
        self.label_among(at, naming, |word| !word.is_verb)
    }

    /// The same for an argument, which the verb may name too.
    pub fn label_of_value(&self, at: usize, naming: &Naming) -> (f32, Mask) {
        self.label_among(at, naming, |_| true)
    }

    fn label_among(&self, at: usize, naming: &Naming, counts: impl Fn(&Phrase) -> bool) -> (f32, Mask) {
        let (mut best, mut rest, mut mask) = (0.0_f32, 0.0, 0);
        for (other, word) in self
            .phrases
            .iter()
            .enumerate()
            .filter(|(other, word)| *other != at && word.meaning == Meaning::Word && counts(word))
        {
            let (fit, nearness) =
                (word.stems.iter().map(|stem| naming.fit(stem)).fold(1.0, f32::min), self.nearness(other, at));
            // A word that narrows the selection must not pass for a label, nor must a value.
            let narrows = word.head.is_none()
                && (word.lean <= -1.0 && word.is_exact()
                    || word.is_modifier
                        && !word.is_verb
                        && nearness < 1.0
                        && (fit < 0.7 || !self.phrases[at].is_modifier));
            if fit == 0.0
                || word.head.is_some() && fit < 0.7
                || word.is_negated
                || narrows
                || fit < 0.7 && word.is_exact() && !word.is_verb
            {
                continue;
            }
            let weight = fit * nearness * if word.is_optional { 0.8 } else { 1.0 };
            (rest, best, mask) = (rest + weight.min(best), best.max(weight), mask | 1 << other);
            mask |= if fit >= 0.7 { self.tail_of_name(other) } else { 0 };
        }
        (best + 0.3 * rest, mask)
    }

    /// The word that people add to a field's name, as in "due date" and "phone number".
    pub fn tail_of_name(&self, at: usize) -> Mask {
        let end = self.phrases[at].span.end;
        self.mask(|next| {
            next.span.start == end
                && !next.is_value()
                && next.head.is_none()
                && among(&next.written, "date number address")
        })
    }

    /// The nouns of a kind, and whether one stands right beside a phrase.
    pub fn nouns(&self, at: usize, kind: usize) -> (bool, Mask) {
        let mask = self.mask(|phrase| {
            phrase.meaning == Meaning::Word
                && !phrase.is_verb
                && phrase.stems.iter().all(|word| self.world.service.kinds[kind].is_called(word))
        });
        let own = &self.phrases[at].span;
        let touches = |other: &Phrase| other.span.end == own.start || other.span.start == own.end;
        (mask & self.mask(touches) != 0, mask)
    }

    /// Which way a change goes, as 1 or -1, and the words that say so.
    pub fn way(&self, is_time: bool) -> Option<(f64, Mask)> {
        let sign = |meaning: &str| if meaning == "up" { 1.0 } else { -1.0 };
        let is_free = |at: &usize| {
            !self.phrases.iter().any(|phrase| {
                phrase.span.contains(at)
                    && matches!(phrase.meaning, Meaning::Time(_) | Meaning::State(_) | Meaning::Order(_))
            })
        };
        let particle = |at: usize| {
            let (word, meaning) = (self.text.word(at), self.text.phrase("WAY", at)?.1);
            match word {
                _ if self.text.word(at + 1) == "than" => None,
                // In "put off" it is a part of the verb, which has its own way.
                _ if self.text.phrase("WAY_OF_VERB", at.saturating_sub(1)).is_some_and(|(length, _)| length > 1) => {
                    None
                }
                "up" if is_time => self.verb_is("move bring pull").then_some(-1.0),
                "off" if is_time && self.verb_is("put hold push") => Some(1.0),
                "back" if is_time => (!self.verb_is("bring pull")).then_some(1.0),
                "back" | "next" | "out" if !is_time && meaning == "up" => None,
                _ => Some(sign(meaning)),
            }
        };
        let of_verb = |at: usize| Some(sign(self.text.phrase("WAY_OF_VERB", at)?.1));
        let words = || self.plain_words().filter(is_free);
        let sign = words().find_map(particle).or_else(|| words().find_map(of_verb))?;
        let says_it = |phrase: &Phrase| {
            let word = phrase.written.to_lowercase();
            phrase.meaning == Meaning::Word
                && (lexicon::has("WAY", &word)
                    || lexicon::has("WAY_OF_VERB", &word)
                    || word == "forward" && self.verb_is("bring pull"))
        };
        Some((sign, self.mask(says_it)))
    }
}

/// "Unassigned" is "assigned", denied.
pub fn without_un(word: &str) -> Option<&str> {
    word.strip_prefix("un").filter(|rest| rest.len() >= 3)
}
