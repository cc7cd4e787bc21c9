//! The ways in which numbers, times, superlatives and states can select records.

use jiff::ToSpan;
use planwright_core::compare::Op;
use planwright_core::output::text_of;
use serde_json::Value;

use super::clause::{Choice, Clause, Mask, Use};
use crate::english::{among, terms};
use crate::errand::intent::{Order, Test};
use crate::errand::naming::{Naming, closeness, is_akin, is_in};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::read::times::{self, Bound, Side, When};
use crate::errand::read::{Amount, Unit};
use crate::errand::table::{Field, Holds};
use crate::lexicon;

/// The seconds in the unit that a length of time is counted in.
pub fn time_unit(naming: &Naming) -> Option<i64> {
    let units = [
        ("second sec", 1),
        ("minute min", 60),
        ("hour hr", 3600),
        ("day", 86_400),
        ("week", 604_800),
        ("month", 2_592_000),
    ];
    let among = |words: &[String]| {
        units
            .iter()
            .find(|(names, _)| terms(names).iter().any(|name| words.contains(name)))
            .map(|(_, seconds)| *seconds)
    };
    let named: Vec<String> =
        naming.name.iter().skip(usize::from(naming.name.len() > 1 && naming.name[0] == "min")).cloned().collect();
    among(&named).or_else(|| among(&naming.about))
}

/// An amount in the unit of a field or an argument, and how well the two units agree.
pub fn in_unit(amount: Amount, naming: &Naming) -> Option<(f64, f32)> {
    let is_percent = naming.says("percent percentage pct");
    let is_money = naming.says("usd eur gbp dollars euros pounds cents pence")
        || naming.telling().any(|word| is_akin(word, "money") || is_in("SUMS", word))
        || naming.name.iter().any(|word| among(word, "amount valu"));
    let in_cents = if naming.says("cents pence") { 100.0 } else { 1.0 };
    match (amount.unit, time_unit(naming).filter(|_| !is_money)) {
        (Unit::Time(_), Some(unit)) => Some((amount.seconds()? as f64 / unit as f64, 1.0)),
        (Unit::Percent, _) if is_percent => Some((amount.value, 1.0)),
        (Unit::Money, None)
            if !is_percent && (is_money || !naming.is("stock") && !naming.says("units quantity times")) =>
        {
            Some((amount.value * in_cents, if is_money { 1.0 } else { -1.0 }))
        }
        (Unit::Measure(own), None) if !is_money && !is_percent => {
            let words = || naming.name.iter().chain(&naming.about);
            let stated = words().find_map(|word| {
                lexicon::entries("UNIT").find(|(unit, _)| unit[0].len() > 1 && crate::english::stem(&unit[0]) == *word)
            });
            let is_measured = terms(own).iter().any(|measure| closeness(measure, &naming.name) > 0.0);
            stated
                .map_or(Some(if is_measured { 1.0 } else { -0.6 }), |(_, unit)| (unit == own).then_some(1.5))
                .map(|fit| (amount.value, fit))
        }
        (Unit::None, _) => Some((amount.value * in_cents, if is_money { 0.1 } else { 0.0 })),
        _ => None,
    }
}

/// A field's values from the lowest to the highest, if they have such an order.
pub fn scale(values: &[Value], description: &str) -> Option<Vec<Value>> {
    let rank = |value: &Value| lexicon::meaning("SCALE", &text_of(value).to_lowercase());
    let (mut sorted, said) = (values.to_vec(), description.to_lowercase());
    let says = |phrases: [&str; 6]| phrases.iter().any(|words| said.contains(words));
    if values.len() < 2 {
        return None;
    }
    if values.iter().all(|value| rank(value).is_some()) {
        sorted.sort_by_key(rank);
    } else if !says(["lowest to", "low to", "slowest to", "smallest to", "ascending", "least to"]) {
        if !says(["highest to", "high to", "fastest to", "largest to", "descending", "most to"]) {
            return None;
        }
        sorted.reverse();
    }
    Some(sorted)
}

/// How well a field fits the measures that a word such as "cheapest" speaks of, from 0 to 1.
fn measuredness(measures: &[String], field: &Field) -> f32 {
    let is_sum = field.naming.has("SUMS") && measures.iter().any(|measure| is_akin(measure, "money"));
    measures.iter().map(|measure| closeness(measure, &field.naming.name)).fold(0.4 * f32::from(is_sum), f32::max)
}

/// What sort of time is meant where no word names the field.
#[derive(Clone, Copy, PartialEq)]
enum Sought {
    Origin,
    Occasion,
    Deadline,
}

impl Clause<'_> {
    pub(super) fn times(&self, kind: usize) -> impl Iterator<Item = (usize, &Field)> {
        self.world.fields(kind).iter().enumerate().filter(|(_, field)| field.form().is_some() && !field.is_in_list())
    }

    /// Whether every record's time has passed, as far as is known.
    pub fn is_past(&self, field: &Field) -> bool {
        let tomorrow = self.world.now.datetime().saturating_add(1.day());
        if field.cells.is_empty() {
            field.naming.is("made")
                || field.naming.is("changed")
                || field.naming.has("ENDED") && !field.naming.is("end")
        } else {
            field.form().is_some() && field.times.iter().flatten().all(|time| *time < tomorrow)
        }
    }

    /// For a field that holds only days, today still lies ahead.
    fn start_for(&self, field: &Field, from: Option<Bound>) -> Option<Bound> {
        let is_today = from == Some(Bound::Now) && field.form().is_some_and(|form| !form.has_clock());
        if is_today { Some(Bound::At(self.world.now.date().into())) } else { from }
    }

    fn time_score(&self, at: usize, kind: usize, field: &Field, sought: Sought) -> (f32, Mask) {
        let ((label, labels), naming, is_past) = (self.label(at, &field.naming), &field.naming, self.is_past(field));
        let is_occasion = naming.is("start") || naming.telling().next().is_none();
        // Only a word for it selects by a time that most records lack, such as that of an ending.
        let is_aside = labels == 0 && field.has_blanks() && is_past && self.times(kind).count() > 1;
        let prior = match sought {
            Sought::Origin if naming.is("made") => 1.4,
            Sought::Origin if is_occasion => 0.85,
            Sought::Origin if is_past && !field.has_blanks() && !naming.is("changed") => 0.75,
            Sought::Occasion if is_occasion => 1.4,
            Sought::Occasion if naming.is("due") || !is_past => 0.8 - 0.6 * f32::from(naming.is("end")),
            Sought::Occasion if naming.is("made") => 0.25,
            Sought::Deadline if naming.is("due") => 1.4,
            Sought::Deadline if naming.is("end") => 1.0,
            Sought::Deadline if !is_past => {
                if naming.is("start") {
                    0.3
                } else {
                    0.45
                }
            }
            Sought::Deadline => -2.0,
            _ => -0.35,
        };
        (
            0.5 - 0.6 * f32::from(is_aside)
                + prior * if labels == 0 { 1.0 } else { 0.5 }
                + 2.5 * label
                + 0.5 * f32::from(self.times(kind).count() == 1),
            labels,
        )
    }

    pub(super) fn by_time(&self, at: usize, kind: usize, when: &When) -> Vec<Choice> {
        let (phrase, now) = (&self.phrases[at], self.world.now.datetime());
        // It is the rest of a date that was not understood as one.
        if self.phrases[..at]
            .last()
            .is_some_and(|last| matches!(last.meaning, Meaning::Time(_)) && last.span.end == phrase.span.start)
        {
            return Vec::new();
        }
        let choice = |(place, field): (usize, &Field)| {
            let period = when.on(if self.is_past(field) { Side::Past } else { Side::Nearest });
            if period.clock.is_some() && (period.day.is_none() || !field.form()?.has_clock()) {
                return None;
            }
            // "More than a week ago" is before that day.
            let (from, until) = match phrase.op {
                Some(Op::Greater) => (None, period.from),
                Some(Op::AtLeast) => (None, period.until),
                Some(Op::Less) => (period.until, None),
                Some(_) => (period.from, None),
                // A record may be stamped a little after our clock's now.
                None => (period.from, period.until.filter(|until| *until != Bound::Now || !self.is_past(field))),
            };
            let is_over = |bound: Option<Bound>| {
                matches!(bound, Some(Bound::Now))
                    || matches!(bound, Some(Bound::At(end)) if end <= now.saturating_add(1.day()))
            };
            let meant = when.on(Side::Nearest);
            let is_behind = is_over(meant.until) || meant.until.is_none() || phrase.op.is_some();
            let has_occasion = self.times(kind).any(|(_, other)| other.naming.is("start"));
            let (score, labels) = self.time_score(
                at,
                kind,
                field,
                if is_behind && !has_occasion { Sought::Origin } else { Sought::Occasion },
            );
            Some(Choice::new(
                Use::Filter(Test::Within(place, self.start_for(field, from), until).negated_if(phrase.is_negated)),
                score,
                labels,
            ))
        };
        self.times(kind).filter_map(choice).collect()
    }

    fn number_score(&self, at: usize, field: &Field, measures: &[String]) -> (f32, Mask) {
        let (label, labels) = self.label(at, &field.naming);
        let is_said = |word: &String| {
            is_akin(word, "money")
                || self
                    .phrases
                    .iter()
                    .flat_map(|phrase| &phrase.stems)
                    .any(|said| closeness(said, std::slice::from_ref(word)) > 0.0)
        };
        let unsaid = field.naming.telling().filter(|word| !is_said(word)).count().min(2)
            + usize::from(field.naming.is("limit") && !self.says("limit max maximum cap"));
        let measured = measuredness(measures, field);
        (0.8 + 2.0 * label + measured - 0.55 * unsaid as f32 - f32::from(field.is_in_list()), labels)
    }

    pub(super) fn by_amount(&self, at: usize, kind: usize, amount: Amount) -> Vec<Choice> {
        let (phrase, mut found) = (&self.phrases[at], Vec::new());
        let numbers = || self.world.fields(kind).iter().enumerate().filter(|(_, field)| field.holds == Holds::Number);
        for (place, field) in numbers() {
            let Some((value, agreement)) = in_unit(amount, &field.naming) else { continue };
            let (score, labels) = self.number_score(at, field, &phrase.measures);
            let test = Test::Number(place, phrase.op.unwrap_or(Op::Equal), value).negated_if(phrase.is_negated);
            let is_told = phrase.op.is_some()
                || self.label(at, &field.naming).0 > 0.5 && !field.is_in_list()
                || agreement > 0.5 && phrase.lean <= -1.0;
            found.extend(
                is_told.then(|| {
                    Choice::new(Use::Filter(test), score + agreement - f32::from(phrase.op.is_none()), labels)
                }),
            );
        }
        let [Some(then), Some(ahead)] = [-1, 1].map(|sign| times::away(self.world.now.datetime(), amount, sign)) else {
            return found;
        };
        let is_late = self.phrases.iter().any(|other| matches!(other.meaning, Meaning::State("overdue")));
        let day_after = |time: jiff::civil::DateTime| {
            Some(Bound::At(time.saturating_add(i64::from(matches!(amount.unit, Unit::Time(86_400..))).days())))
        };
        // "More than 15 hours" is an age only where some word says so.
        let is_age = phrase.measures.iter().any(|measure| measure == "age");
        let is_span = is_age
            || is_late
            || phrase.is_negated
            || phrase.follows("for after within in by")
            || among(self.text.word(phrase.span.end), "old ago");
        for (place, field) in self.times(kind).filter(|_| is_span) {
            let is_ahead = phrase.follows("in within") && !phrase.is_negated && !self.is_past(field);
            let (from, until) = match phrase.op {
                Some(Op::Less | Op::AtMost) | None if is_ahead && (phrase.op.is_some() || phrase.follows("within")) => {
                    (Some(Bound::Now), day_after(ahead))
                }
                _ if is_ahead => continue,
                Some(Op::Greater) => (None, Some(Bound::At(then))),
                Some(Op::AtLeast) => (None, day_after(then)),
                None if phrase.is_negated => (None, Some(Bound::At(then))),
                Some(Op::Less | Op::AtMost) => (Some(Bound::At(then)), Some(Bound::Now)),
                None if phrase.follows("within") => (Some(Bound::At(then)), Some(Bound::Now)),
                _ => continue,
            };
            let (score, labels) =
                self.time_score(at, kind, field, if is_late || is_ahead { Sought::Deadline } else { Sought::Origin });
            found.push(Choice::new(
                Use::Filter(Test::Within(place, self.start_for(field, from), until)),
                score - 0.5 + f32::from(is_age),
                labels | self.mask(|word| among(&word.written, "old ago")),
            ));
        }
        found
    }

    pub(super) fn by_order(&self, at: usize, kind: usize, meaning: &str) -> Vec<Choice> {
        let (own, mut found) = (&self.phrases[at], Vec::new());
        let is_count = |other: &Phrase| {
            other.op.is_none() && (other.span.end == own.span.start || other.span.start == own.span.end)
        };
        let counted = self.phrases.iter().enumerate().find_map(|(place, other)| match other.meaning {
            Meaning::Amount(Amount { value, unit: Unit::None }) if is_count(other) && value >= 1.0 => {
                Some((value as usize, 1 << place))
            }
            _ => None,
        });
        let (count, counter) = counted.unwrap_or((1, 0));
        let mut add =
            |field: usize, is_descending: bool, scale: Vec<Value>, side: Option<Test>, (score, labels): (f32, Mask)| {
                found.push(Choice::new(
                    Use::Order(Order { field, is_descending, scale, count, side, counted: None }),
                    score + 2.0 * f32::from(counter != 0),
                    labels | counter,
                ));
            };
        let (way, measures) = meaning.split_once(' ').unwrap_or((meaning, ""));
        if among(&own.written, "oldest youngest") {
            let is_oldest = own.written == "oldest";
            for (place, field) in self.world.fields(kind).iter().enumerate() {
                match field.holds {
                    Holds::Number if field.naming.name == ["age"] => add(place, is_oldest, Vec::new(), None, (2.4, 0)),
                    Holds::Time(_) if field.naming.is("birth") => add(place, !is_oldest, Vec::new(), None, (2.4, 0)),
                    _ => {}
                }
            }
            if !is_oldest {
                return found;
            }
        }
        if !among(way, "up down") {
            let has_period =
                self.phrases.iter().any(|other| matches!(other.meaning, Meaning::Time(_)) && other.lean <= 0.0);
            for (place, field) in self.times(kind) {
                let side = match way {
                    "next" => Some(Test::Within(place, self.start_for(field, Some(Bound::Now)), None)),
                    "last" | "newest"
                        if !has_period && !self.is_past(field) && (way == "last" || own.written.contains("recent")) =>
                    {
                        Some(Test::Within(place, None, Some(Bound::Now)))
                    }
                    _ => None,
                };
                let has_occasion = self.times(kind).any(|(_, other)| other.naming.is("start"));
                let is_origin = among(way, "newest oldest") || !has_occasion && among(&own.written, "first last");
                add(
                    place,
                    among(way, "last newest"),
                    Vec::new(),
                    side,
                    self.time_score(at, kind, field, if is_origin { Sought::Origin } else { Sought::Occasion }),
                );
            }
            return found;
        }
        for (place, field) in self.world.fields(kind).iter().enumerate().filter(|(_, field)| !field.is_in_list()) {
            let (score, labels) = self.number_score(at, field, &terms(measures));
            let is_measured = measuredness(&terms(measures), field) > 0.0;
            let values: Vec<Value> = field.values.iter().map(|(value, _)| value.clone()).collect();
            match field.holds {
                Holds::Number if labels != 0 || is_measured => {
                    add(place, way == "down", Vec::new(), None, (score, labels))
                }
                Holds::Category
                    if labels != 0
                        && let Some(scale) = scale(&values, "") =>
                {
                    add(place, way == "down", scale, None, (score, labels))
                }
                Holds::Time(_)
                    if among(&own.written, "most longest")
                        && self.phrases.get(at + 1).is_some_and(|next| next.meaning == Meaning::State("overdue")) =>
                {
                    add(place, false, Vec::new(), None, self.time_score(at, kind, field, Sought::Deadline));
                }
                _ => {}
            }
        }
        found
    }

    pub(super) fn by_state(&self, at: usize, kind: usize, state: &str) -> Vec<Choice> {
        let (phrase, fields) = (&self.phrases[at], self.world.fields(kind));
        let filter = |test: Test, (score, labels): (f32, Mask)| {
            Choice::new(Use::Filter(test.negated_if(phrase.is_negated)), score, labels)
        };
        let is_named =
            |field: &Field| field.holds == Holds::Flag && closeness(&phrase.stems[0], &field.naming.name) > 0.0;
        if let Some(flag) = fields.iter().position(is_named) {
            return vec![filter(Test::Empty(flag).negated_if(true), (2.0, self.label(at, &fields[flag].naming).1))];
        }
        let of_time = |(place, field): (usize, &Field)| {
            let now = if field.form()?.has_clock() { Bound::Now } else { Bound::At(self.world.now.date().into()) };
            let (test, sought) = match state {
                "future" => (Test::Within(place, Some(now), None), Sought::Occasion),
                "passed" if phrase.written.contains("past") || phrase.written == "previous" => {
                    (Test::Within(place, None, Some(now)), Sought::Occasion)
                }
                _ => (Test::Within(place, None, Some(now)), Sought::Deadline),
            };
            let open = self.has_ended(kind).filter(|_| state == "overdue").map(|ended| ended.negated_if(true));
            Some(filter(
                Test::All(std::iter::once(test).chain(open).collect()),
                self.time_score(at, kind, field, sought),
            ))
        };
        // "Returned late" compares two dates of a record that has ended, and so is not overdue.
        let has_ended = |before: &Phrase| before.stems.iter().any(|word| is_in("ENDED", word));
        let is_of_the_end = at.checked_sub(1).map(|before| &self.phrases[before]).is_some_and(|before| {
            has_ended(before) && !before.is_verb && !before.is_negated && phrase.lead.len() <= before.lead.len()
        });
        match state {
            "overdue" if is_of_the_end && phrase.joiner.is_none() && !phrase.is_modifier => Vec::new(),
            "open" | "ended" | "overdue" if self.is_blind(kind) => Vec::new(),
            "ended" if phrase.hits.iter().any(|hit| hit.kind == kind) && !phrase.is_negated => Vec::new(),
            "open" | "ended" => self
                .has_ended(kind)
                .map(|ended| filter(ended.negated_if(state == "open"), (2.2, 0)))
                .into_iter()
                .collect(),
            "zero" => {
                let naming = |field: &Field| {
                    f32::from(
                        phrase.written == "sold out"
                            && field.naming.name.last().is_some_and(|word| is_akin(word, "stock")),
                    )
                };
                let numbers = fields.iter().enumerate().filter(|(_, field)| field.holds == Holds::Number);
                let scored = numbers.map(|(place, field)| (place, self.number_score(at, field, &[]), naming(field)));
                scored
                    .filter(|(_, (_, labels), own)| *labels != 0 || *own > 0.0)
                    .map(|(place, score, _)| filter(Test::Number(place, Op::AtMost, 0.0), score))
                    .collect()
            }
            _ => self.times(kind).filter_map(of_time).collect(),
        }
    }
}
