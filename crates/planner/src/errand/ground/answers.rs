//! What a question asks for: which kind of record, and which of its fields.

use super::clause::{Choice, Clause, Use};
use super::search::Partial;
use crate::english::among;
use crate::errand::intent::{Deed, Selection};
use crate::errand::naming::{closeness, is_in};
use crate::errand::read::mentions::Hit;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::table::{Field, Holds};
use crate::lexicon;

fn may_name_field(phrase: &Phrase) -> bool {
    phrase.meaning == Meaning::Word
        && !phrase.is_verb
        && !phrase.is_negated
        && !phrase.is_modifier
        && phrase.hits.is_empty()
        && phrase.head.is_none()
}

fn summary_of(phrase: &Phrase) -> Option<&'static str> {
    lexicon::meaning("SUMMARY", &phrase.written.to_lowercase())
        .filter(|summary| among(summary, "sum mean") && !phrase.is_plural())
}

impl Clause<'_> {
    /// The kinds whose records may be the answer. A value can stand for its records, as "dogs" does for pets.
    pub fn asked_about(&self) -> Vec<usize> {
        let own = || self.phrases.iter().filter(|phrase| !phrase.is_verb);
        let objects = || own().filter(|phrase| !phrase.is_owner && !phrase.is_modifier);
        let is_sort = |phrase: &Phrase| {
            phrase.is_plural() && phrase.is_exact() && !phrase.follows("for from by with in on at to")
        };
        let object = objects()
            .find(|phrase| phrase.head.is_some() || is_sort(phrase))
            .or_else(|| own().find(|phrase| phrase.head.is_some()))
            .or_else(|| objects().chain(own()).find(|phrase| !phrase.hits.is_empty()));
        let people =
            self.world.tables().map(|(kind, _)| kind).filter(|kind| self.world.service.kinds[*kind].is_people());
        if self.asks_who() {
            return people.collect();
        }
        let Some(object) = object else { return Vec::new() };
        let mut kinds: Vec<usize> =
            object.head.map_or_else(|| object.hits.iter().map(|hit| hit.kind).collect(), |kind| vec![kind]);
        kinds.dedup();
        kinds
    }

    /// As in "the email of Ana", "Ana's email", "the order numbers", "how many seats does it have" and "is it paid".
    fn is_asked_for(&self, at: usize) -> bool {
        let is_in_row = |phrase: &&Phrase| may_name_field(phrase);
        let start = at - self.phrases[..at].iter().rev().take_while(is_in_row).count();
        let end = at + self.phrases[at..].iter().take_while(is_in_row).count();
        let Some(last) = self.phrases[at..end].last() else { return false };
        match self.phrases[..start].last() {
            Some(before) if !before.is_verb => {
                let is_one = !before.is_plural() && (before.head.is_some() || !before.hits.is_empty());
                let asks_of_one = self.asks_whether() || self.says("does did") || self.verb_is_question();
                end == self.phrases.len()
                    && before.span.end == self.phrases[start].span.start
                    && (before.is_owner || is_one && (asks_of_one || before.head.is_some() && last.is_plural()))
            }
            _ => among(self.text.word(last.span.end), "of for at does did is was"),
        }
    }

    /// "Who has no email", unlike "who is the oldest pet", says only by this word that it is about people.
    pub(super) fn asks_who(&self) -> bool {
        self.verb().is_some_and(|verb| ["who", "who has", "who have"].contains(&verb.written.to_lowercase().as_str()))
    }

    fn verb_is_question(&self) -> bool {
        self.verb().is_some_and(|verb| lexicon::meaning("LISTING", &verb.written.to_lowercase()) == Some("answer"))
    }

    fn asks_whether(&self) -> bool {
        self.verb().is_none() && among(self.text.word(0), "is are was were")
    }

    /// The fields that a word may ask for. It accounts for the other words of their names, and for a "total" before it.
    pub(super) fn answers(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (phrase, Some(table)) = (&self.phrases[at], self.world.table(kind)) else { return Vec::new() };
        // "Is it broken" is answered with the state that it is in.
        if self.asks_whether() && at + 1 == self.phrases.len() && phrase.is_exact() && !phrase.is_negated {
            let is_own = |hit: &&Hit| hit.kind == kind && table.fields[hit.field].holds == Holds::Category;
            return phrase
                .hits
                .iter()
                .filter(is_own)
                .map(|hit| Choice::new(Use::Answer(hit.field, None), 3.0, 0))
                .collect();
        }
        if !self.is_asked_for(at) {
            return Vec::new();
        }
        let fit = |word: &Phrase, field: &Field| {
            word.stems.iter().map(|stem| closeness(stem, &field.naming.name)).fold(1.0, f32::min)
        };
        let earlier = self.phrases[..at].last().filter(|earlier| !earlier.is_verb);
        let choice = |(place, field): (usize, &Field)| {
            let summary = earlier.and_then(summary_of).filter(|_| field.holds == Holds::Number);
            let is_later_word = earlier.is_some_and(|earlier| {
                earlier.span.end == phrase.span.start && may_name_field(earlier) && fit(earlier, field) > 0.0
            });
            // "The total value" is not the sum of a price for each unit.
            let is_rate = field.naming.name.len() > 1 || field.naming.says("price rate");
            let is_other_sum = summary.or(summary_of(phrase)).is_some() && is_rate && fit(phrase, field) < 1.0;
            if fit(phrase, field) == 0.0 || is_other_sum || is_later_word && summary.is_none() {
                return None;
            }
            let rest = (at + 1..self.phrases.len()).take_while(|next| {
                let word = &self.phrases[*next];
                self.phrases[next - 1].span.end == word.span.start
                    && may_name_field(word)
                    && (fit(word, field) > 0.0 || is_in("BLAND", &word.stems[0]))
            });
            let rest: Vec<usize> = rest.collect();
            let unsaid = field.naming.name.len().saturating_sub(1 + rest.len());
            let explains = rest.iter().copied().chain(summary.map(|_| at - 1)).fold(0, |mask, word| mask | 1 << word);
            let score = 4.0 * fit(phrase, field) - 1.0 - 0.55 * unsaid as f32;
            Some(Choice::new(Use::Answer(place, summary), score, explains))
        };
        let is_own = |(_, field): &(usize, &Field)| field.path[1..].iter().all(String::is_empty);
        table.fields.iter().enumerate().filter(is_own).filter_map(choice).collect()
    }

    pub(super) fn answer(&self, partial: &Partial<'_>, target: Option<&Selection>) -> Result<Deed, String> {
        let asked = self.phrases.iter().zip(&partial.chosen).filter_map(|(phrase, choice)| match choice.usage {
            // "The total of the orders" adds them up, also where `total` is their field.
            Use::Answer(field, None) if target.is_some_and(|target| !target.is_one) => {
                Some((field, summary_of(phrase)))
            }
            Use::Answer(field, summary) => Some((field, summary)),
            _ => None,
        });
        match asked.collect::<Vec<_>>()[..] {
            _ if self.asks_whether() && target.is_none_or(|target| !target.is_one) => {
                Err("ask whether it holds of one record, or ask which records it holds of".to_owned())
            }
            [] if self.asks_whether() => Err("it does not name the field that is asked about".to_owned()),
            [(field, Some(summary))] => Ok(Deed::Summarise(summary, field)),
            ref all if all.iter().all(|(_, summary)| summary.is_none()) => {
                Ok(Deed::Show(all.iter().map(|(field, _)| *field).collect()))
            }
            _ => Err("ask for one total or average at a time".to_owned()),
        }
    }
}
