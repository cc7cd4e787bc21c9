//! Selects records by those that point to them: whether there is one, how many there are, and what is true of them.
//!
//! All that is said of one such noun holds of the same record, and a "no" before it denies the whole.

use planwright_core::compare::Op;

use super::clause::{Choice, Clause, Use};
use super::filters::identifies;
use crate::english::among;
use crate::errand::intent::{Lookup, Order, Test};
use crate::errand::naming::is_akin;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::times::Bound;
use crate::errand::read::{Amount, Unit};
use crate::errand::table::Holds;
use crate::project::table::only;

/// A test that goes through a link, taken apart.
struct Quantified {
    field: usize,
    lookup: Lookup,
    count: Option<(Op, f64)>,
    is_denied: bool,
}

impl Quantified {
    fn into_test(self) -> Test {
        let test = match self.count {
            Some((op, count)) => Test::Counted(self.field, Box::new(self.lookup), op, count),
            None => Test::Linked(self.field, Box::new(self.lookup)),
        };
        test.negated_if(self.is_denied)
    }
}

impl Clause<'_> {
    /// Whether a record of `kind` may have many of `other`, through one link or two.
    pub(super) fn has_many(&self, kind: usize, other: usize) -> bool {
        let points = |from: usize, to: usize| self.links(from).any(|(_, target, _)| target == to);
        other != kind
            && !points(kind, other)
            && (points(other, kind) || self.links(other).any(|(_, middle, _)| points(middle, kind)))
    }

    /// The position of the noun that a phrase stands before.
    fn modified(&self, at: usize) -> Option<usize> {
        self.phrases[at].is_modifier.then_some(())?;
        (at + 1..self.phrases.len()).find(|next| self.phrases[*next].head.is_some() && !self.phrases[*next].is_modifier)
    }

    /// The position of the noun that a phrase is, or stands before, or else follows.
    pub(super) fn noun_of(&self, at: usize) -> Option<usize> {
        self.modified(at).or_else(|| self.phrases[..=at].iter().rposition(|phrase| phrase.head.is_some()))
    }

    fn is_dependent(&self, noun: usize, kind: usize) -> bool {
        self.phrases[noun].head.is_some_and(|other| self.has_many(kind, other))
    }

    /// The clause with the "no" of "no overdue tasks" on the noun, if it has such words. "Not overdue" keeps its own.
    pub(super) fn with_denied_nouns(&self, kind: usize) -> Option<Self> {
        let denied = |at: usize| {
            let phrase = &self.phrases[at];
            let is_outer = phrase.is_negated && !among(self.text.before(phrase.span.start), "not non");
            self.modified(at).filter(|noun| is_outer && self.is_dependent(*noun, kind)).map(|noun| (at, noun))
        };
        let moves: Vec<(usize, usize)> = (0..self.phrases.len()).filter_map(denied).collect();
        let mut clause = (!moves.is_empty()).then(|| self.clone())?;
        for (at, noun) in moves {
            (clause.phrases[at].is_negated, clause.phrases[noun].is_negated) = (false, true);
        }
        Some(clause)
    }

    /// "Have had a visit" and "has flown" leave out what is still to come, or was called off.
    pub(super) fn so_far(&self, at: usize, other: usize) -> Option<Test> {
        let is_participle = |phrase: &Phrase| {
            phrase.head == Some(other)
                && phrase.is_guessed
                && ["ed", "wn", "en"].iter().any(|end| phrase.written.ends_with(end))
        };
        let is_perfect =
            self.phrases[..=at].iter().any(|phrase| phrase.follows("had")) || self.phrases.iter().any(is_participle);
        let (place, _) = self.times(other).find(|(_, field)| is_perfect && !self.is_past(field))?;
        let past = Test::Within(place, None, Some(Bound::Now));
        let is_said = self.phrases.iter().any(|phrase| is_akin(&phrase.stems[0], "cancelled"));
        let cancelled = self.in_state(other, |stems| !is_said && is_akin(&stems.concat(), "cancelled"));
        Some(Test::All(std::iter::once(past).chain(cancelled.map(|test| test.negated_if(true))).collect()))
    }

    /// Every record of `other`, with the key of `kind` that they point to.
    fn all_of(&self, at: usize, other: usize, kind: usize, words: &str) -> Option<(usize, Lookup)> {
        let (field, _, key) = only(self.links(other).filter(|(_, target, _)| *target == kind))?;
        let test = self.so_far(at, other).unwrap_or(Test::Empty(field).negated_if(true));
        Some((key, Lookup { kind: other, test, field, words: words.to_owned(), is_one: false }))
    }

    /// "With reminders" and "with no reminders", where no more is said of them.
    pub(super) fn by_presence(&self, at: usize, kind: usize) -> Option<Choice> {
        let phrase = &self.phrases[at];
        let is_described = self.phrases.get(at + 1).is_some_and(|next| {
            !phrase.is_negated
                || matches!(next.meaning, Meaning::Time(_) | Meaning::Amount(_))
                || next.follows("that which")
        });
        let is_modified = self.phrases[..at].last().is_some_and(|last| last.is_modifier);
        (!is_described && !is_modified && (phrase.is_negated || phrase.follows("with has have had"))).then_some(())?;
        let (key, lookup) = self.all_of(at, phrase.head.filter(|other| *other != kind)?, kind, &phrase.written)?;
        Some(Choice::new(Use::Filter(Test::Linked(key, Box::new(lookup)).negated_if(phrase.is_negated)), 0.5, 0))
    }

    /// The kind that a number counts where a value stands for it, as in "more than one dog".
    fn counted_sort(&self, at: usize, kind: usize) -> Option<usize> {
        let next = self.phrases.get(at + 1).filter(|next| next.span.start == self.phrases[at].span.end)?;
        let hit = next.hits.iter().find(|hit| self.has_many(kind, hit.kind)).filter(|_| next.is_exact())?;
        Some(hit.kind)
    }

    /// "With more than two pets".
    fn by_count(&self, at: usize, kind: usize) -> Option<Choice> {
        let (phrase, noun) = (&self.phrases[at], self.modified(at));
        let Meaning::Amount(Amount { value, unit: Unit::None }) = phrase.meaning else { return None };
        // "With two lamps" may be one record whose quantity is 2.
        let has_no_quantity = |other: &usize| {
            self.world.fields(*other).iter().all(|field| field.holds != Holds::Number || !field.naming.is("stock"))
        };
        let other =
            noun.map_or_else(|| self.counted_sort(at, kind).filter(has_no_quantity), |noun| self.phrases[noun].head)?;
        let (key, lookup) = self.all_of(at, other, kind, &self.phrases[noun.unwrap_or(at + 1)].written)?;
        let is_denied = phrase.is_negated || noun.is_some_and(|noun| self.phrases[noun].is_negated);
        let test = Test::Counted(key, Box::new(lookup), phrase.op.unwrap_or(Op::Equal), value).negated_if(is_denied);
        Some(Choice::new(Use::Filter(test), 1.5, noun.map_or(0, |noun| 1 << noun)))
    }

    /// "The most pets".
    fn by_most(&self, at: usize, kind: usize) -> Option<Choice> {
        let Meaning::Order(way @ ("up" | "down")) = self.phrases[at].meaning else { return None };
        let noun = &self.phrases[self.modified(at).filter(|noun| *noun == at + 1)?];
        (noun.is_plural() && among(&self.phrases[at].written, "most fewest least")).then_some(())?;
        let (field, lookup) = self.all_of(at, noun.head?, kind, &noun.written)?;
        let (is_descending, counted) = (way == "down", Some(lookup));
        let order = Order { field, is_descending, scale: Vec::new(), count: 1, side: None, counted };
        Some(Choice::new(Use::Order(order), 1.5, 1 << (at + 1)))
    }

    /// What stands before such a noun is about its records. A field of `kind` itself will do only if the noun names it.
    pub(super) fn confine_to_dependents(&self, at: usize, kind: usize, found: &mut Vec<Choice>) {
        let is_number = matches!(self.phrases[at].meaning, Meaning::Amount(Amount { unit: Unit::None, .. }));
        match self.modified(at).filter(|noun| self.is_dependent(*noun, kind)) {
            Some(noun) => found.retain(|choice| choice.explains & 1 << noun != 0),
            None if is_number && self.counted_sort(at, kind).is_some() => found.retain(|choice| choice.explains != 0),
            None => return,
        }
        found.extend(self.by_count(at, kind).or_else(|| self.by_most(at, kind)));
    }

    /// `None` unless the test describes, and does not name, records that point to those of `kind`.
    fn quantified(&self, kind: usize, test: &Test) -> Option<Quantified> {
        let (field, lookup, count) = match test {
            Test::Not(inner) => {
                return self.quantified(kind, inner).map(|own| Quantified { is_denied: !own.is_denied, ..own });
            }
            Test::Linked(field, lookup) => (*field, lookup, None),
            Test::Counted(field, lookup, op, count) => (*field, lookup, Some((*op, *count))),
            _ => return None,
        };
        let is_name = matches!(lookup.test, Test::OneOf(field, _) if identifies(self.world, lookup.kind, field));
        (self.world.field(lookup.kind, lookup.field).link == Some((kind, field)) && !is_name).then(|| Quantified {
            field,
            lookup: (**lookup).clone(),
            count,
            is_denied: false,
        })
    }

    /// Whether a record may pass this test and another of the same field, as one with a dog may have a cat too.
    pub(super) fn is_about_many(&self, kind: usize, test: &Test) -> bool {
        self.quantified(kind, test).is_some()
    }

    /// "With only active hives" and "whose hives are all active" have some, and no others. Other tests stay as they are.
    pub(super) fn of_every_one(&self, at: usize, kind: usize, test: Test) -> Result<Test, String> {
        let Some(some) = self.quantified(kind, &test).filter(|own| own.count.is_none()) else { return Ok(test) };
        // From the noun of the records that are selected, or the last "and" or "but".
        let opens = |phrase: &Phrase| phrase.head == Some(kind) || phrase.follows("and but");
        let start = self.phrases[..=at].iter().rposition(opens).unwrap_or(at);
        let is_universal = |phrase: &Phrase| {
            phrase.head != Some(kind) && phrase.follows("only")
                || phrase.meaning == Meaning::Every && among(&phrase.written, "all every each")
        };
        let is_counted = self.phrases[start..at].iter().any(|phrase| matches!(phrase.meaning, Meaning::Amount(_)));
        if is_counted || !self.phrases[start..=at].iter().any(is_universal) {
            return Ok(test);
        }
        let is_plain = !self.phrases[start..].iter().any(|phrase| phrase.is_negated || phrase.joiner == Some("or"));
        if !is_plain || self.is_about_many(some.lookup.kind, &some.lookup.test) {
            return Err(format!("\"all\" or \"only\" cannot be tested together with \"{}\"", self.phrases[at].written));
        }
        let others = Lookup { test: some.lookup.test.clone().negated_if(true), ..some.lookup };
        Ok(Test::All(vec![test, Test::Linked(some.field, Box::new(others)).negated_if(true)]))
    }

    /// One test for two phrases that describe the same record, at the positions `first` and `second`. `is_whole` says
    /// that the earlier test is itself made of several.
    pub(super) fn of_one_record(
        &self,
        kind: usize,
        (first, earlier): (usize, &Test),
        (second, later): (usize, &Test),
        is_whole: bool,
    ) -> Option<Test> {
        let noun = self.noun_of(second).filter(|noun| self.is_dependent(*noun, kind));
        let is_attached = self.phrases[first].span.end == self.phrases[second].span.start;
        (is_attached || noun.is_some() && noun == self.noun_of(first)).then_some(())?;
        let has_or =
            (self.phrases[first].span.end..self.phrases[second].span.start).any(|at| self.text.word(at) == "or");
        self.merged(kind, earlier, later, has_or.then_some("or").or(self.phrases[second].joiner), is_whole)
    }

    fn merged(&self, kind: usize, earlier: &Test, later: &Test, joiner: Option<&str>, is_whole: bool) -> Option<Test> {
        let (mut all, own) = (self.quantified(kind, earlier)?, self.quantified(kind, later)?);
        let is_same_link = (all.lookup.kind, all.lookup.field) == (own.lookup.kind, own.lookup.field);
        (is_same_link && (all.count.is_none() || own.count.is_none())).then_some(())?;
        // The parts of one phrase's test, as of "overdue", stay together under an "or".
        let mut tests = match all.lookup.test {
            Test::All(tests) if is_whole => tests,
            test => vec![test],
        };
        let (last, next) = (tests.pop()?, own.lookup.test);
        let is_rival = matches!((&last, &next), (Test::OneOf(one, _), Test::OneOf(other, _)) if one == other);
        match (self.merged(all.lookup.kind, &last, &next, joiner, is_whole), joiner) {
            (Some(inner), _) => tests.push(inner),
            (None, Some("or")) => tests.push(Test::Any(vec![last, next])),
            // One record is not both "booked and cancelled".
            (None, Some(_)) if is_rival => return None,
            (None, _) => tests.extend([last, next]),
        }
        all.lookup.test = Test::All(tests);
        Some(
            Quantified { count: all.count.or(own.count), is_denied: all.is_denied || own.is_denied, ..all }.into_test(),
        )
    }
}
