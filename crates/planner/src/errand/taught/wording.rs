//! A request as the phrases that a pattern is matched by.

use jiff::civil::DateTime;

use crate::errand::ground::{Clause, Grounder};
use crate::errand::read::clauses::Command;
use crate::errand::read::mentions::Hit;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Text, times};
use crate::errand::world::World;
use crate::request::Span;

pub struct Wording {
    pub text: Text,
    pub phrases: Vec<Phrase>,
    /// Its conditions, each with whether it has to hold.
    pub guards: Vec<(Span, bool)>,
    /// Which way a change goes, for a time and for a number.
    pub ways: [Option<f64>; 2],
}

impl Wording {
    /// `day` is when it was said, if that was not now.
    pub fn read(world: &World<'_>, text: Text, day: Option<DateTime>) -> Self {
        let grounder = Grounder { world, text: &text };
        let whole = || {
            vec![Command {
                verb: Some(0..1),
                parts: std::iter::once(0..text.tokens.len()).collect(),
                ..Command::default()
            }]
        };
        let commands = Some(grounder.commands()).filter(|commands| !commands.is_empty()).unwrap_or_else(whole);
        let (mut phrases, mut guards, mut parts): (Vec<Phrase>, Vec<(Span, bool)>, Vec<Span>) = Default::default();
        for command in &commands {
            let conditions: Vec<Span> = command.guards.iter().map(|guard| guard.words.clone()).collect();
            let remarks = grounder.phrases(&[&command.remarks[..], &command.asides].concat(), None);
            phrases.extend(grounder.phrases(&command.parts, command.verb.as_ref()));
            phrases.extend(grounder.phrases(&conditions, None));
            phrases.extend(remarks.into_iter().map(|phrase| Phrase { is_optional: true, ..phrase }));
            guards.extend(command.guards.iter().map(|guard| (guard.words.clone(), guard.holds)));
            parts.extend(command.parts.iter().cloned());
        }
        phrases.sort_by_key(|phrase| phrase.span.start);
        phrases.dedup_by_key(|phrase| phrase.span.start);
        phrases.truncate(u128::BITS as usize);
        guards.dedup();
        for phrase in phrases.iter_mut().filter(|phrase| matches!(phrase.meaning, Meaning::Time(_))) {
            let then = day.and_then(|day| times::at(&text, phrase.span.start, day));
            let is_whole = phrase.written == text.slice(&phrase.span);
            if let Some((_, when)) = then.filter(|_| is_whole) {
                phrase.meaning = Meaning::Time(when);
            }
        }
        let clause = Clause::new(world, &text, phrases, parts);
        let ways = [true, false].map(|is_time| clause.way(is_time).map(|(sign, _)| sign));
        let phrases = clause.phrases;
        Self { text, phrases, guards, ways }
    }

    /// Makes one phrase of all that lie in a span.
    pub fn join(&mut self, span: &Span, hits: Vec<Hit>) {
        let is_inside = |phrase: &Phrase| phrase.span.start < span.end && span.start < phrase.span.end;
        let Some(first) = self.phrases.iter().position(is_inside) else { return };
        let Some(last) =
            self.phrases.iter().rfind(|phrase| is_inside(phrase)).cloned().filter(|last| last.span != *span)
        else {
            return;
        };
        let own = self.phrases[first].clone();
        self.phrases.retain(|phrase| !is_inside(phrase));
        let (written, meaning) = (
            self.text.slice(span).to_owned(),
            if own.meaning == Meaning::Text { Meaning::Text } else { Meaning::Word },
        );
        self.phrases.insert(
            first,
            Phrase {
                span: span.clone(),
                written,
                meaning,
                hits,
                head: None,
                is_verb: false,
                is_owner: last.is_owner,
                ..own
            },
        );
    }

    /// The position of the condition that a phrase is in.
    pub fn guard_of(&self, phrase: &Phrase) -> Option<usize> {
        self.guards.iter().position(|(words, _)| words.contains(&phrase.span.start))
    }

    pub fn is_about_many(&self) -> bool {
        let own = || self.phrases.iter().filter(|phrase| self.guard_of(phrase).is_none() && !phrase.is_excepted);
        let is_ordered = own().any(|phrase| matches!(phrase.meaning, Meaning::Order(_)) && !phrase.is_optional);
        let has_noun = own().any(|phrase| phrase.head.is_some() && !phrase.is_optional);
        !is_ordered
            && own().any(|phrase| {
                (!phrase.is_optional || !has_noun)
                    && (phrase.meaning == Meaning::Every || phrase.head.is_some() && phrase.is_plural())
            })
    }
}
