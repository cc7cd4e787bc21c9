//! Selects records by something that is said of other records: those that they point to, or that point to them.

use super::clause::{Choice, Clause, Mask, Use};
use crate::errand::intent::{Lookup, Test};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::{Amount, Unit};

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

    /// The same said of `kind`, through one link.
    pub(super) fn across(&self, at: usize, kind: usize, known: &Known) -> Vec<Known> {
        let (phrase, (_, nouns)) = (&self.phrases[at], self.nouns(at, known.kind));
        let has_nouns = nouns != 0;
        // Of two nouns for one kind, each has its own phrases.
        let own = self.noun_of(at).filter(|noun| self.phrases[*noun].head == Some(known.kind));
        let others = own.map_or(0, |own| self.mask(|other| other.head == Some(known.kind)) & !(1 << own));
        let nouns = nouns & !if self.has_many(kind, known.kind) { others } else { 0 };
        let is_person = known.is_name
            && self.world.service.kinds[known.kind].is_people()
            && (phrase.is_owner || phrase.follows("with from for by to of"));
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
                test: Test::Linked(own, Box::new(lookup)),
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
        let is_had = self.is_had(at) || matches!(known.test, Test::Linked(..)) && known.explains != 0;
        for (place, _, key) in
            self.links(known.kind).filter(|(_, other, _)| *other == kind && (known.is_name || has_nouns || is_had))
        {
            let (label, labels) = self.label(at, &self.world.field(known.kind, place).naming);
            let is_asked_for = labels | nouns != 0 || phrase.follows("of on for with") || self.is_subject(at) || is_had;
            let mut own = through(key, place, false, label - 1.8, labels);
            if let Test::Linked(_, lookup) = &mut own.test
                && let Some(past) =
                    self.so_far(at, known.kind).filter(|_| !known.is_name || matches!(known.test, Test::Linked(..)))
            {
                lookup.test = Test::All(vec![lookup.test.clone(), past]);
            }
            found.extend(is_asked_for.then_some(own));
        }
        found
    }

    /// Whether a value stands for records that another has, as in "with a dog" and "has two cats".
    fn is_had(&self, at: usize) -> bool {
        let is_attached = |at: &usize| *at > 0 && self.phrases[at - 1].span.end == self.phrases[*at].span.start;
        let opening = &self.phrases[(0..=at).rfind(|at| !is_attached(at)).unwrap_or_default()];
        let is_counted = matches!(opening.meaning, Meaning::Amount(_)) || opening.follows("a an");
        self.phrases[at].is_exact()
            && (is_counted || self.phrases[at].is_plural() || opening.is_negated)
            && (self.phrases[..=at].iter().any(|phrase| phrase.follows("with has have had"))
                || self.text.before(opening.span.start) == "without")
            && !opening.follows("in on at for from to of by")
    }

    /// The same said of `kind`, through one link, or else through a kind between the two.
    pub(super) fn reach(&self, at: usize, kind: usize, known: &Known) -> Vec<Known> {
        let mut found = self.across(at, kind, known);
        // In "the inspections of Ana's hives", she may be linked to both.
        let owned = self.phrases.get(at + 1).and_then(|next| next.head).filter(|_| self.phrases[at].is_owner);
        if let Some(middle) = owned.filter(|middle| !found.is_empty() && ![kind, known.kind].contains(middle)) {
            let halves = self.across(at, middle, known).into_iter().map(|half| Known { is_name: false, ..half });
            found.extend(halves.flat_map(|half| self.across(at, kind, &half)));
        } else if found.is_empty() {
            // A kind that points to both has a record for each time that they met, so it counts only if it is named.
            let points = |from: usize, to: usize| self.links(from).any(|(_, other, _)| other == to);
            let is_between = |middle: usize| {
                points(kind, middle) && points(middle, known.kind)
                    || points(known.kind, middle) && points(middle, kind) && self.nouns(at, known.kind).1 != 0
                    || self.nouns(at, middle).1 != 0
            };
            let middles = self.world.tables().map(|(middle, _)| middle);
            let halves = middles
                .filter(|middle| ![kind, known.kind].contains(middle) && is_between(*middle))
                .flat_map(|middle| self.across(at, middle, known));
            found = halves.flat_map(|half| self.across(at, kind, &Known { score: half.score - 0.6, ..half })).collect();
        }
        // "Without a reminder since May" denies that there is any such record.
        let deny = |known: Known| {
            let is_denied = known.explains & self.denied_nouns() & !(1 << at) != 0;
            Known { test: known.test.negated_if(is_denied), ..known }
        };
        found.into_iter().map(deny).collect()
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
        let is_anyone = self.world.service.kinds[kind].is_people()
            && (self.says("everyone anyone everybody anybody") || self.asks_who());
        let is_sort = |word: &Phrase| word.is_plural() && word.hits.iter().any(|hit| hit.kind == kind);
        let is_named = self.nouns(at, kind).1 != 0 || is_anyone || before.iter().any(is_sort);
        let Some(other) =
            nearest.filter(|other| *other != kind && is_named && !matches!(after[0].meaning, Meaning::Order(_)))
        else {
            return Vec::new();
        };
        // In "more than 20 pets", no word says that the number is a weight.
        let is_count =
            modified.is_some() && matches!(after[0].meaning, Meaning::Amount(Amount { unit: Unit::None, .. }));
        let known = |choice: Choice| match choice.usage {
            Use::Filter(test) if !is_count || choice.explains != 0 => Some(Known {
                kind: other,
                test,
                score: choice.score + 0.6,
                explains: choice.explains,
                is_name: false,
                is_one: false,
            }),
            _ => None,
        };
        let linked =
            self.descriptions(at, other).into_iter().filter_map(known).flat_map(|known| self.reach(at, kind, &known));
        linked.map(|known| Choice::new(Use::Filter(known.test), known.score, known.explains)).collect()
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
