//! Selects records by something that is said of other records: those that they point to, or that point to them.

use super::clause::{Choice, Clause, Mask, Use};
use crate::errand::intent::{Lookup, Test};
use crate::errand::read::phrase::Meaning;

/// What a phrase says of one kind's records.
#[derive(Clone)]
pub struct Known {
    pub kind: usize,
    pub test: Test,
    pub score: f32,
    pub explains: Mask,
    /// It names records, and does not describe them.
    pub is_name: bool,
    /// It must name exactly one.
    pub is_one: bool,
}

impl Clause<'_> {
    /// Each field of a kind that points to another, with that kind and its key.
    pub(super) fn links(&self, kind: usize) -> impl Iterator<Item = (usize, usize, usize)> {
        self.world
            .fields(kind)
            .iter()
            .enumerate()
            .filter_map(|(at, field)| field.link.map(|(other, key)| (at, other, key)))
    }

    pub(super) fn denied_nouns(&self) -> Mask {
        self.mask(|phrase| phrase.is_negated && phrase.head.is_some())
    }

    /// "With no reminders": the records that none of the noun's kind points to.
    pub(super) fn unlinked(&self, at: usize, kind: usize) -> Vec<Choice> {
        let phrase = &self.phrases[at];
        // A time after the noun says which of them are missing.
        let is_bare =
            self.phrases.get(at + 1).is_none_or(|next| !matches!(next.meaning, Meaning::Time(_) | Meaning::Amount(_)));
        let Some(other) = phrase.head.filter(|other| phrase.is_negated && is_bare && *other != kind) else {
            return Vec::new();
        };
        let link = crate::project::table::only(self.links(other).filter(|(_, target, _)| *target == kind));
        let choice = |(field, _, key): (usize, usize, usize)| {
            let any = Test::Empty(field).negated_if(true);
            let lookup = Lookup { kind: other, test: any, field, words: phrase.written.clone(), is_one: false };
            Choice::new(Use::Filter(Test::Linked(key, Box::new(lookup)).negated_if(true)), 0.5, 0)
        };
        link.map(choice).into_iter().collect()
    }

    /// The same said of `kind`, through one link.
    pub(super) fn across(&self, at: usize, kind: usize, known: &Known) -> Vec<Known> {
        let (phrase, (_, nouns)) = (&self.phrases[at], self.nouns(at, known.kind));
        let is_person = known.is_name
            && self.world.service.kinds[known.kind].is_people()
            && (phrase.is_owner || phrase.follows("with from for by to of"));
        // "Without a reminder since May" denies that there is any such record.
        let is_denied = nouns & self.denied_nouns() & !(1 << at) != 0;
        let through = |own: usize, theirs: usize, is_one: bool, score: f32, labels: Mask| {
            let lookup = Lookup {
                kind: known.kind,
                test: known.test.clone(),
                field: theirs,
                words: phrase.written.clone(),
                is_one,
            };
            Known {
                kind,
                test: Test::Linked(own, Box::new(lookup)).negated_if(is_denied),
                score: known.score + score,
                explains: known.explains | labels | nouns,
                is_name: known.is_name,
                is_one: false,
            }
        };
        let mut found = Vec::new();
        for (place, _, key) in self.links(kind).filter(|(_, other, _)| *other == known.kind) {
            let field = self.world.field(kind, place);
            let (label, labels) = self.label(at, &field.naming);
            let label = if labels & !known.explains == 0 { 0.0 } else { label };
            let score =
                1.5 * label + self.role(at, field) + 0.6 * f32::from(is_person) - if known.is_name { 0.2 } else { 1.2 };
            found.push(through(place, key, known.is_one, score, labels));
        }
        for (place, _, key) in
            self.links(known.kind).filter(|(_, other, _)| *other == kind && (known.is_name || nouns != 0))
        {
            let (label, labels) = self.label(at, &self.world.field(known.kind, place).naming);
            let is_asked_for = labels | nouns != 0 || phrase.follows("of on for with") || self.is_subject(at);
            found.extend(is_asked_for.then(|| through(key, place, false, label - 1.8, labels)));
        }
        found
    }

    /// The same said of `kind`, through one link, or else through a kind between the two.
    pub(super) fn reach(&self, at: usize, kind: usize, known: &Known) -> Vec<Known> {
        let direct = self.across(at, kind, known);
        if !direct.is_empty() {
            return direct;
        }
        // A kind that points to both has a record for each time that they met, so it counts only if it is named.
        let is_ahead = |middle: usize| {
            self.links(kind).any(|(_, other, _)| other == middle)
                && self.links(middle).any(|(_, other, _)| other == known.kind)
        };
        let middles = self.world.tables().map(|(middle, _)| middle).filter(|middle| {
            ![kind, known.kind].contains(middle) && (is_ahead(*middle) || self.nouns(at, *middle).1 != 0)
        });
        let halves = middles.flat_map(|middle| self.across(at, middle, known));
        halves.flat_map(|half| self.across(at, kind, &Known { score: half.score - 0.6, ..half })).collect()
    }

    /// A number, a time or a state that stands by the noun of a linked kind: "from a blocked account".
    pub(super) fn of_linked(&self, at: usize, kind: usize) -> Vec<Choice> {
        let (before, after) = self.phrases.split_at(at);
        let modified = after
            .iter()
            .take_while(|next| next.span == after[0].span || next.lead.is_empty() || next.lead == after[0].lead)
            .find_map(|next| next.head)
            .filter(|_| after[0].is_modifier);
        let nearest =
            modified.or_else(|| before.iter().rev().find_map(|earlier| earlier.head).filter(|_| !after[0].is_modifier));
        let is_anyone = self.world.service.kinds[kind].is_people() && self.says("everyone anyone everybody anybody");
        let is_named = self.nouns(at, kind).1 != 0 || is_anyone;
        let Some(other) =
            nearest.filter(|other| *other != kind && is_named && !matches!(after[0].meaning, Meaning::Order(_)))
        else {
            return Vec::new();
        };
        // "With no overdue tasks" denies that there is one, and does not ask for a task that is not overdue.
        let denies_any = after[0].is_negated
            && modified.is_some()
            && crate::english::among(self.text.before(after[0].span.start), "no without any");
        if denies_any && after.get(1).is_none_or(|noun| noun.head.is_none()) {
            return Vec::new();
        }
        let affirmed = |test: Test| match test {
            _ if !denies_any => Some(test),
            Test::Not(inner) => Some(*inner),
            _ => None,
        };
        let known = |choice: Choice| match choice.usage {
            Use::Filter(test) => Some(Known {
                kind: other,
                test: affirmed(test)?,
                score: choice.score + 0.6,
                explains: choice.explains,
                is_name: false,
                is_one: false,
            }),
            _ => None,
        };
        let linked =
            self.descriptions(at, other).into_iter().filter_map(known).flat_map(|known| self.reach(at, kind, &known));
        linked
            .map(|known| Choice::new(Use::Filter(known.test.negated_if(denies_any)), known.score, known.explains))
            .collect()
    }

    /// The nouns of the things that a kind's records are about, which a request may use for the records themselves.
    pub(super) fn stand_ins(&self, kind: usize) -> Mask {
        let near: Vec<usize> = self
            .links(kind)
            .map(|(_, other, _)| other)
            .filter(|other| !self.world.service.kinds[*other].is_people())
            .collect();
        let is_near = |head: usize| {
            head != kind
                && (near.contains(&head)
                    || near.iter().flat_map(|middle| self.links(*middle)).any(|(_, other, _)| other == head))
        };
        let is_said = self.phrases.iter().any(|phrase| phrase.head == Some(kind));
        self.mask(|phrase| {
            !is_said && phrase.head.is_some_and(|head| is_near(head) && !self.world.service.kinds[head].is_people())
        })
    }
}
