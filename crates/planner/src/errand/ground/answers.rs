//! What a question asks for: which kind of record, and which of its fields.

use super::clause::{Choice, Clause, Use};
use super::search::Partial;
use crate::english::among;
use crate::errand::intent::{Deed, Selection};
use crate::errand::naming::closeness;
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
        let Some(object) = object else { return Vec::new() };
        let mut kinds: Vec<usize> =
            object.head.map_or_else(|| object.hits.iter().map(|hit| hit.kind).collect(), |kind| vec![kind]);
        kinds.dedup();
        kinds
    }

    /// As in "the email of Ana", "Ana's email" and "the order numbers".
    fn is_asked_for(&self, at: usize) -> bool {
        let is_in_row = |phrase: &&Phrase| may_name_field(phrase);
        let start = at - self.phrases[..at].iter().rev().take_while(is_in_row).count();
        let end = at + self.phrases[at..].iter().take_while(is_in_row).count();
        let Some(before) = self.phrases[..start].last().filter(|_| end > at) else { return false };
        let is_attached = before.span.end == self.phrases[start].span.start;
        before.is_verb && among(self.text.word(self.phrases[end - 1].span.end), "of for")
            || end == self.phrases.len() && is_attached && (before.is_owner || before.head.is_some())
    }

    /// The fields that a word may ask for. It accounts for the other words of their names, and for a "total" before it.
    pub(super) fn answers(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (phrase, Some(table)) = (&self.phrases[at], self.world.table(kind)) else { return Vec::new() };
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
            if fit(phrase, field) == 0.0 || is_later_word && summary.is_none() {
                return None;
            }
            let rest = (at + 1..self.phrases.len()).take_while(|next| {
                let word = &self.phrases[*next];
                self.phrases[next - 1].span.end == word.span.start && may_name_field(word) && fit(word, field) > 0.0
            });
            let rest: Vec<usize> = rest.collect();
            let unsaid = field.naming.name.len().saturating_sub(1 + rest.len());
            let explains = rest.iter().copied().chain(summary.map(|_| at - 1)).fold(0, |mask, word| mask | 1 << word);
            let score = 4.0 * fit(phrase, field) - 1.0 - 0.55 * unsaid as f32;
            Some(Choice::new(Use::Answer(place, summary), score, explains))
        };
        table.top().filter_map(choice).collect()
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
            [(field, Some(summary))] => Ok(Deed::Summarise(summary, field)),
            ref all if all.iter().all(|(_, summary)| summary.is_none()) => {
                Ok(Deed::Show(all.iter().map(|(field, _)| *field).collect()))
            }
            _ => Err("ask for one total or average at a time".to_owned()),
        }
    }
}
