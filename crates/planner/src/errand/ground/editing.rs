//! What a change makes of the value that a field already has: it is cleared, added to or replaced.

use planwright_core::schema::Types;
use serde_json::Value;

use super::changes::{Candidate, Place};
use super::clause::{Clause, without_un};
use crate::english::{among, stem};
use crate::errand::intent::NewValue;
use crate::errand::naming::closeness;
use crate::errand::read::phrase::{Meaning, Phrase};
use crate::errand::service::Deed;
use crate::errand::table::Holds;

impl Clause<'_> {
    /// "Clear the due date" and "unassign it", where the tool takes a blank.
    pub(super) fn blank(&self, at: usize, place: &Place<'_>) -> Option<Candidate> {
        let (phrase, arg) = (&self.phrases[at], place.arg);
        let word = if phrase.is_verb { without_un(&phrase.stems[0])? } else { &phrase.stems[0] };
        let is_asked = phrase.meaning == Meaning::Word
            && !phrase.is_value()
            && self.takes_away()
            && closeness(word, &arg.naming.telling().cloned().collect::<Vec<_>>()) > 0.0;
        let value = if !is_asked || place.action.deed != Deed::Update || arg.slot.is_list {
            return None;
        } else if arg.takes(Types::NULL) && arg.slot.types != Types::ANY {
            Value::Null
        } else if arg.takes(Types::STRING) && (arg.naming.says("empty blank") || arg.naming.is("text")) {
            "".into()
        } else {
            return None;
        };
        Some((NewValue::Literal(value), 1.5, self.tail_of_name(at)))
    }

    fn takes_away(&self) -> bool {
        self.verb().is_some_and(|verb| {
            among(&verb.written.to_lowercase(), "remove drop clear delete strip wipe erase")
                || without_un(&verb.stems[0]).is_some()
        }) || self.verb_is("take") && self.says("off")
    }

    /// What is added to a field does not take the place of what it holds, and what is removed is not put there.
    fn for_one(&self, at: usize, value: NewValue, place: &Place<'_>) -> Option<NewValue> {
        let text = place.field.filter(|(_, field)| field.holds != Holds::Category || field.naming.is("text"));
        let is_unread = place.action.deed == Deed::Update && place.field.is_none() && !self.world.has_records();
        match (&value, text.filter(|_| place.action.deed == Deed::Update)) {
            (NewValue::Looked(_), _) if place.action.deed == Deed::Update && self.takes_away() => {
                self.phrases[at].follows("to").then_some(value)
            }
            (NewValue::Literal(Value::String(text)), Some((field, about))) if self.verb_is("add append") => {
                Some(NewValue::Added { field, text: text.clone(), is_prose: about.naming.is("text") })
            }
            // Only the records can tell whether there is a field to add to.
            (NewValue::Literal(Value::String(_)), None) if is_unread && self.verb_is("add append") => None,
            _ => Some(value),
        }
    }

    /// A list that the tool replaces whole keeps its other values.
    pub(super) fn for_list(&self, at: usize, value: NewValue, place: &Place<'_>) -> Option<NewValue> {
        let says = |word: &str| place.arg.naming.name.iter().chain([&place.action.verb]).any(|own| *own == stem(word));
        let (adds, removes) =
            (says("add"), says("remove") || says("delete") || without_un(&place.action.verb).is_some());
        let is_many =
            place.arg.slot.is_list || place.field.is_some_and(|(_, field)| field.is_in_list() && field.path.len() == 2);
        match place.own() {
            _ if place.action.creates() => Some(value),
            _ if !is_many => self.for_one(at, value, place),
            Some(field)
                if place.arg.slot.is_list
                    && let Some(former) = self.former(at, place, field) =>
            {
                Some(NewValue::Edited { field, value: Box::new(value), adds: true, former })
            }
            _ if adds || removes => (removes == self.takes_away()).then_some(value),
            _ if self.verb_is("set replace")
                || place.arg.naming.is("owner") && self.verb_is("reassign give hand pass transfer move") =>
            {
                Some(value)
            }
            Some(field) if place.arg.slot.is_list => {
                Some(NewValue::Edited { field, value: Box::new(value), adds: !self.takes_away(), former: Vec::new() })
            }
            _ => (place.action.deed != Deed::Update).then_some(value),
        }
    }

    /// The one value of a list that is to give way, as in "replace the winter tag with seasonal".
    fn former(&self, at: usize, place: &Place<'_>, field: usize) -> Option<Vec<Value>> {
        self.verb_is("replace change swap switch rename").then_some(())?;
        let names_list = |word: &Phrase| !word.is_plural() && closeness(&word.stems[0], &place.arg.naming.name) > 0.0;
        let beside = |other: usize| [other.wrapping_sub(1), other + 1].map(|near| self.phrases.get(near));
        let is_labelled = |other: &usize| {
            beside(*other).into_iter().flatten().any(|word| names_list(word) && !word.written.ends_with("ed"))
        };
        let mut hits = (0..at).filter(is_labelled).flat_map(|other| &self.phrases[other].hits);
        hits.find(|hit| Some(hit.kind) == place.action.kind && hit.field == field).map(|hit| hit.values.clone())
    }
}
