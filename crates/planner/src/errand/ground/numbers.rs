//! New values that are numbers or places on a scale, given outright or from the old value.

use planwright_core::schema::Types;
use serde_json::Value;

use super::changes::{Candidate, Place, number};
use super::clause::Clause;
use super::measures::{in_unit, scale};
use crate::english::among;
use crate::errand::intent::NewValue;
use crate::errand::naming::{self, closeness};
use crate::errand::read::phrase::Meaning;
use crate::errand::read::{Amount, Unit};
use crate::errand::service::Deed;
use crate::errand::table::{Field, Holds};

impl Clause<'_> {
    /// "Up one level", and "escalate it" where nothing else is said.
    pub(super) fn step(&self, at: usize, place: &Place<'_>, amount: Option<Amount>) -> Option<Candidate> {
        let (phrase, (sign, ways)) = (&self.phrases[at], self.way(false)?);
        let held: Vec<Value> = place.field?.1.values.iter().map(|(value, _)| value.clone()).collect();
        let scale =
            scale(if place.arg.choices.is_empty() { &held } else { &place.arg.choices }, &place.arg.slot.description)?;
        let is_unit = |other: &crate::errand::read::phrase::Phrase| {
            other.span.start == phrase.span.end && closeness(&other.stems[0], &place.arg.naming.name) > 0.0
        };
        let (by, fit) = match amount {
            Some(Amount { value, unit: Unit::Step }) => (value, 2.0),
            Some(Amount { value, unit: Unit::None })
                if self.phrases.iter().any(is_unit) || place.label > 0.0 && phrase.follows("by up down") =>
            {
                (value, 1.5)
            }
            None if phrase.is_verb
                && (place.label > 0.0
                    || self.verb_is("escalate promote demote upgrade downgrade deprioritize deprioritise")) =>
            {
                (1.0, -1.0)
            }
            _ => return None,
        };
        let next = self.mask(|other| other.meaning == Meaning::Order("next") && other.lean > 0.0);
        Some((
            NewValue::Step { field: place.own()?, scale, by: (sign * by) as i64 },
            fit + if phrase.lean < 0.0 && fit > 0.0 { 0.75 } else { 0.0 },
            ways | next,
        ))
    }

    pub(super) fn amount(&self, at: usize, place: &Place<'_>, amount: Amount) -> Option<Candidate> {
        let (phrase, arg, way) = (&self.phrases[at], place.arg, self.way(false));
        if !(arg.takes(Types::NUMBER) && arg.selector.is_none()
            || arg.slot.types.is_only(Types::NUMBER)
            || place.field.is_some_and(|(_, field)| field.holds == Holds::Number))
            || !arg.choices.is_empty() && arg.choices.iter().all(Value::is_string)
        {
            return None;
        }
        let is_delta = arg.naming.name.iter().any(|word| among(word, "delta chang adjust increment differ"))
            || arg.naming.says("negative");
        let is_goal =
            phrase.lead.last().is_some_and(|word| among(word, "to at")) || phrase.meaning == Meaning::State("zero");
        let is_relative = !is_goal
            && (way.is_some() || amount.unit == Unit::Factor || phrase.follows("by"))
            && place.action.deed == Deed::Update;
        let (sign, ways) = way.unwrap_or((1.0, 0));
        let alone = f32::from(
            place
                .action
                .args
                .iter()
                .filter(|other| other.takes(Types::NUMBER) && !other.is_key() && other.selector.is_none())
                .count()
                == 1,
        ) * 0.4;
        // An amount that is given or taken is no goal, so its place says nothing against it.
        let candidate = |value: NewValue, fit: f32| {
            Some((
                value,
                1.0 + fit + alone + if phrase.lean < 0.0 && (is_relative || is_delta) { 0.75 } else { 0.0 },
                ways,
            ))
        };
        // "By two days" and "back a day" move a time, unless the words are about a length.
        let mut fields = place.action.kind.into_iter().flat_map(|kind| self.world.fields(kind));
        let has_times = fields.any(|field| field.form().is_some()) || place.field.is_none();
        let is_shift = !is_goal && !is_relative && place.action.deed == Deed::Update && self.way(true).is_some();
        if amount.seconds().is_some()
            && (is_relative && place.field.is_some() || is_shift)
            && place.label < 0.5
            && has_times
            && !(self.is_lengthened() && arg.naming.is("length"))
        {
            return None;
        }
        let is_unlikely = amount.unit == Unit::None && is_relative && place.label == 0.0 && arg.naming.is("money");
        let candidate = |value: NewValue, fit: f32| {
            candidate(value, fit).map(|(value, fit, ways)| (value, if is_unlikely { fit.min(0.0) } else { fit }, ways))
        };
        let linear = |factor: f64, plus: f64| Some(NewValue::Linear { field: place.own()?, factor, plus });
        match (in_unit(amount, &arg.naming), amount.unit) {
            (Some((value, fit)), _) if is_delta && is_goal => {
                let fields = self
                    .world
                    .fields(place.action.kind?)
                    .iter()
                    .enumerate()
                    .filter(|(_, field)| field.holds == Holds::Number);
                let own: Vec<String> = place.action.object.iter().chain(&arg.naming.about).cloned().collect();
                let fit_of =
                    |field: &Field| field.naming.telling().map(|word| closeness(word, &own) - 0.5).sum::<f32>();
                let (field, _) = fields
                    .filter(|(_, field)| fit_of(field) > 0.0)
                    .max_by(|left, right| fit_of(left.1).total_cmp(&fit_of(right.1)))?;
                candidate(NewValue::Linear { field, factor: -1.0, plus: value }, fit)
            }
            (Some((value, fit)), _) if is_delta => {
                candidate(NewValue::Literal(number(if value < 0.0 { value } else { sign * value })), fit)
                    .filter(|_| way.is_some() || value < 0.0 || self.verb_is("put adjust"))
            }
            (Some((value, fit)), _) if is_relative && !arg.slot.required => {
                candidate(linear(1.0, sign * value).filter(|_| way.is_some())?, fit)
            }
            (Some((value, fit)), _) if is_relative && place.own().is_some() => {
                candidate(linear(1.0, sign * value)?, fit)
            }
            (Some((value, _)), _) if value.fract() != 0.0 && arg.slot.types.is_only(Types::INTEGER) => None,
            (Some((value, fit)), _) => candidate(NewValue::Literal(number(value)), fit),
            (None, Unit::Percent) if is_relative && way.is_some() => {
                candidate(linear(1.0 + sign * amount.value / 100.0, 0.0)?, 0.6 * f32::from(arg.naming.is("money")))
            }
            (None, Unit::Percent | Unit::Factor) if place.action.deed == Deed::Other && arg.naming.is("money") => {
                let sums = self.world.fields(place.action.kind?).iter().enumerate().filter(|(_, field)| {
                    field.holds == Holds::Number && !field.is_in_list() && field.naming.is("money")
                });
                let whole: Vec<usize> = sums
                    .filter(|(_, field)| field.naming.telling().all(|word| naming::is_akin(word, "money")))
                    .map(|(at, _)| at)
                    .collect();
                let factor = if amount.unit == Unit::Percent { amount.value / 100.0 } else { amount.value };
                candidate(
                    NewValue::Linear { field: *whole.first().filter(|_| whole.len() == 1)?, factor, plus: 0.0 },
                    0.5,
                )
            }
            (None, Unit::Factor) if is_relative => candidate(linear(amount.value, 0.0)?, 0.0),
            _ => None,
        }
    }
}
