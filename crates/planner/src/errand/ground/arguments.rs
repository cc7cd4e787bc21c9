//! Puts a reading's new values together as the arguments of one call.

use planwright_core::pointer;

use super::clause::{Clause, Use};
use super::search::Partial;
use crate::english::among;
use crate::errand::intent::{self, NewValue, Selection, Test};
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::service::{Action, Deed};

impl Clause<'_> {
    pub(super) fn values(
        &self,
        action: &Action,
        partial: &Partial<'_>,
        target: Option<&Selection>,
        score: &mut f32,
    ) -> Result<Vec<(usize, NewValue)>, String> {
        let mut values: Vec<(usize, NewValue)> = Vec::new();
        for choice in &partial.chosen {
            let Use::Set(arg, value) = &choice.usage else { continue };
            match values.iter_mut().find(|(known, _)| known == arg) {
                Some((_, NewValue::Several(all))) => all.push(value.clone()),
                Some((_, NewValue::Edited { value: one, .. })) if let NewValue::Edited { value: more, .. } = value => {
                    **one = NewValue::Several(vec![(**one).clone(), (**more).clone()])
                }
                Some((_, one)) => *one = NewValue::Several(vec![one.clone(), value.clone()]),
                None => values.push((*arg, value.clone())),
            }
        }
        let takes_object = action.args.iter().any(|arg| {
            !arg.slot.required && arg.naming.name.iter().any(|word| action.object.contains(word)) && arg.slot.is_list
        });
        if values.is_empty() && (action.deed == Deed::Update || takes_object) {
            return Err("it does not say what the new value is".to_owned());
        }
        if !self.settle_ends(action, &mut values) {
            return Err("it gives a length, but no start".to_owned());
        }
        for (at, _) in &values {
            let (outer, _) = action.args[*at].slot.pointer.rsplit_once('/').unwrap_or_default();
            let is_set = |name: &&str| {
                values
                    .iter()
                    .any(|(other, _)| action.args[*other].slot.pointer.starts_with(&pointer::join(outer, name)))
            };
            let is_part = !action.args[*at].slot.required
                && !outer.is_empty()
                && action.tool.input().at(outer).is_ok_and(|whole| !whole.required().iter().all(is_set));
            if is_part && action.args.iter().all(|arg| !arg.slot.required || !arg.slot.pointer.starts_with(outer)) {
                return Err(format!("it gives only a part of `{}`", &outer[1..]));
            }
        }
        let table = action.kind.and_then(|kind| self.world.table(kind)).filter(|_| action.deed == Deed::Update);
        for (at, arg) in action
            .args
            .iter()
            .enumerate()
            .filter(|(at, arg)| arg.slot.required && !arg.is_given && action.subject != Some(*at))
        {
            if values.iter().all(|(set, _)| *set != at) {
                let kept = table.and_then(|table| table.field_for(arg)).map(NewValue::Own);
                let value = arg.slot.default.clone().map(NewValue::Literal).or(kept).unwrap_or(NewValue::Ask);
                *score -= if value == NewValue::Ask { 2.0 } else { 0.0 };
                values.push((at, value));
            }
        }
        let needs_record = |value: &NewValue| {
            !matches!(
                value,
                NewValue::Literal(_) | NewValue::Looked(_) | NewValue::Ask | NewValue::Time(intent::Moment::At(_), _)
            )
        };
        if target.is_some_and(|target| target.tests.iter().any(Test::is_given))
            && values.iter().any(|(_, value)| needs_record(value))
        {
            return Err("the records have to be read".to_owned());
        }
        let is_doubled = values.len() > 1
            && action.deed == Deed::Update
            && self.phrases.iter().zip(&partial.chosen).any(|(phrase, choice)| {
                matches!(choice.usage, Use::Set(..)) && phrase.lean < 0.0 && !among(&phrase.lead.concat(), "by")
            });
        *score -= f32::from(is_doubled);
        // In "close the ones in the first batch", one change is asked for, and the rest selects.
        let is_place = |phrase: &Phrase| {
            phrase.lean < 0.0
                && !phrase.is_model
                && phrase.follows("in on of from under")
                && !phrase.follows("by and with")
        };
        let sets: Vec<&Phrase> = self
            .phrases
            .iter()
            .zip(&partial.chosen)
            .filter(|(_, choice)| matches!(choice.usage, Use::Set(..)))
            .map(|(phrase, _)| phrase)
            .collect();
        // In "cancel hers tomorrow", the verb is the change, and the time says which.
        let is_when = |phrase: &Phrase| {
            matches!(phrase.meaning, Meaning::Time(_)) && phrase.lean < 1.0 && sets.iter().any(|other| other.is_verb)
        };
        if let Some(phrase) = sets
            .iter()
            .find(|phrase| (is_place(phrase) || is_when(phrase)) && sets.len() > 1 && action.deed == Deed::Update)
        {
            return Err(format!("\"{}\" selects no record, and is no new value", phrase.written));
        }
        values.sort_by_key(|(at, _)| *at);
        Ok(values)
    }
}
