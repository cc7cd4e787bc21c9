//! The ways in which a phrase can be the value of an argument.

use planwright_core::schema::Types;
use serde_json::{Value, json};

use super::clause::{Choice, Clause, Mask, Use, without_un};
use super::filters::{identifies, worth};
use crate::english::among;
use crate::errand::intent::{Moment, NewValue};
use crate::errand::naming;
use crate::errand::read::mentions::{Likeness, likeness};
use crate::errand::read::phrase::Meaning;
use crate::errand::read::{Amount, Unit};
use crate::errand::service::{Action, Argument, Deed};
use crate::errand::table::{Field, Holds, stems_of};
use crate::lexicon;
use crate::request::Kind;

/// An argument, with the field that it sets if that is known.
pub struct Place<'a> {
    pub action: &'a Action,
    pub arg: &'a Argument,
    pub field: Option<(usize, &'a Field)>,
    /// How well the words around the phrase name it.
    pub label: f32,
}

impl Place<'_> {
    /// The field's value on the record that is acted on.
    pub fn own(&self) -> Option<usize> {
        self.field.filter(|_| !self.action.creates()).map(|(at, _)| at)
    }
}

/// A value, how well it fits, and the words that it accounts for.
pub type Candidate = (NewValue, f32, Mask);

pub fn number(value: f64) -> Value {
    // What arithmetic adds to `19.99 * 100` lies in the last of a float's digits. A number that is exact has none there.
    let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    match if value.fract() == 0.0 { value } else { rounded } {
        whole if whole.fract() == 0.0 && whole.abs() < 9e15 => json!(whole as i64),
        fraction => json!(fraction),
    }
}

impl Clause<'_> {
    pub fn changes(&self, at: usize, action: &Action) -> Vec<Choice> {
        let (phrase, mut found) = (&self.phrases[at], Vec::new());
        let is_new = action.creates();
        // "The bug label" is a value for the tool that takes a label off.
        let is_part = phrase.is_modifier
            && self
                .phrases
                .get(at + 1)
                .is_some_and(|next| next.head.is_some() && action.object.contains(&next.stems[0]));
        let may_be_set =
            phrase.lean > -1.0 || phrase.is_model || is_part || phrase.is_negated && phrase.follows("as to");
        let only_selects = phrase.op.is_some() || phrase.holds.is_some() || !may_be_set;
        if phrase.is_excepted || only_selects && !is_new {
            return found;
        }
        let has_own = self.has_own_value();
        for (nth, arg) in
            action.args.iter().enumerate().filter(|(nth, arg)| action.subject != Some(*nth) && !arg.is_given)
        {
            let table = action
                .makes
                .or(action.kind)
                .and_then(|kind| self.world.table(kind))
                .filter(|_| action.object.is_empty() || action.deed == Deed::Update || is_new);
            let field = table.and_then(|table| table.field_for(arg).map(|at| (at, &table.fields[at])));
            let (label, labels) = self.label_of_value(at, &arg.naming);
            // The records may have another name for it, and for what it points to.
            let (other, more) = field.map_or((0.0, 0), |(_, field)| self.label(at, &field.naming));
            let (label, labels) = (label.max(other), labels | more);
            let place = Place { action, arg, field, label };
            for (value, fit, more) in
                self.candidates(at, &place).into_iter().filter(|(value, ..)| self.is_offered(at, value, &place))
            {
                let lean = if is_new {
                    0.5
                } else if arg.slot.required && action.deed != Deed::Update {
                    phrase.lean.max(0.0)
                } else {
                    phrase.lean
                };
                let score = fit + 1.5 * label + 1.5 * lean + 0.3 * f32::from(arg.slot.required);
                // A remark's value is taken only if the command has none of its own.
                let score = if phrase.is_optional && !is_new && !arg.slot.required && has_own || fit < 0.0 {
                    score / 10.0 - 1.5
                } else {
                    score
                };
                found.extend(
                    self.for_list(at, value, &place)
                        .map(|value| Choice::new(Use::Set(nth, value), score, labels | more)),
                );
            }
        }
        found
    }

    /// Whether something in the sentence says that the phrase is a new value. That it could be one is not enough.
    fn is_offered(&self, at: usize, value: &NewValue, place: &Place<'_>) -> bool {
        let phrase = &self.phrases[at];
        let is_needed = place.action.deed != Deed::Update || place.arg.slot.required;
        // A remark's values stand in any order, and "called X" more often selects than renames.
        let is_loose = phrase.is_optional
            && !self.world.is_choice(&phrase.stems)
            && (phrase.hits.is_empty()
                || self.has_own_value()
                || matches!(value, NewValue::Literal(_)) && !phrase.is_exact())
            || phrase.names == Some("title");
        let is_marked = phrase.lean > if is_loose { 0.9 } else { 0.0 }
            || phrase.is_verb
            || phrase.is_model
            || place.label > 0.5
            || phrase.names == Some("text");
        let is_last = phrase.lean > -0.3 && !is_loose;
        match value {
            _ if is_needed || is_marked => true,
            NewValue::Linear { .. }
            | NewValue::Step { .. }
            | NewValue::Time(Moment::Plus(..) | Moment::PlusMonths(..) | Moment::Free(_), _)
            | NewValue::Literal(Value::Bool(_) | Value::Null) => true,
            NewValue::Time(..) => is_last && self.verb_is("reschedule schedule book rebook set make put"),
            _ => {
                is_last
                    && (phrase.is_value() && !phrase.hits.is_empty() || self.world.is_choice(&phrase.stems))
                    && phrase.follows("in on under at with")
            }
        }
    }

    fn candidates(&self, at: usize, place: &Place<'_>) -> Vec<Candidate> {
        let phrase = &self.phrases[at];
        if phrase.is_model {
            return self.copies(at, place);
        }
        if place.arg.slot.types.is_only(Types::BOOLEAN)
            || place.field.is_some_and(|(_, field)| field.holds == Holds::Flag)
        {
            return self.flag(at, place).into_iter().collect();
        }
        if phrase.is_negated {
            return Vec::new();
        }
        if let Some(blank) = self.blank(at, place) {
            return vec![blank];
        }
        if let Some(form) = self.form_of(place) {
            return self.moments(at, place, &form);
        }
        if let Some(candidates) = self.references(at, place) {
            return candidates;
        }
        let amount = match phrase.meaning {
            Meaning::Amount(amount) => Some(amount),
            Meaning::State("zero") if phrase.follows("to as") || phrase.written.contains("zero") => {
                Some(Amount { value: 0.0, unit: Unit::None })
            }
            _ => None,
        };
        let known = self.known_value(at, place);
        let text = known.is_none().then(|| self.login(at, place).or_else(|| self.free_text(at, place))).flatten();
        [known, self.step(at, place, amount), amount.and_then(|amount| self.amount(at, place, amount)), text]
            .into_iter()
            .flatten()
            .collect()
    }

    fn flag(&self, at: usize, place: &Place<'_>) -> Option<Candidate> {
        let (phrase, naming) = (&self.phrases[at], &place.arg.naming);
        let word = phrase.stems.last().filter(|_| matches!(phrase.meaning, Meaning::Word | Meaning::State(_)))?;
        let denied = without_un(word)
            .or(word.strip_prefix("de"))
            .or(word.strip_prefix("in"))
            .filter(|rest| naming.fit(word) == 0.0 && naming.fit(rest) > 0.0);
        let is_switch = naming.is("enabled") && naming::is_akin(word, "disabled")
            || naming.is("disabled") && naming::is_akin(word, "enabled");
        let fit = if is_switch { 0.75 } else { naming.fit(denied.unwrap_or(word)) };
        let is_off = |at: usize| {
            self.text.phrase("FLAG", at).is_some_and(|(_, meaning)| meaning == "off") && self.text.word(at) != "take"
        };
        let is_undone = self.verb().is_some_and(|verb| {
            !phrase.is_verb
                && (without_un(&verb.stems[0]).is_some_and(|rest| naming.fit(rest) > 0.0)
                    || naming::is_akin(&verb.stems[0], "disabled"))
        });
        // In "the queen was not seen", the "not" stands before another word of the flag's name.
        let denied_part = self.mask(|other| {
            other.is_negated
                && other.stems[0] != *word
                && [&other.stems[0], word].iter().all(|own| naming.name.contains(own))
        });
        let is_denied = denied_part != 0
            || denied.is_some()
            || is_switch
            || phrase.is_negated
            || is_undone
            || self.plain_words().any(is_off);
        let switches = self.mask(|other| {
            lexicon::has("FLAG", &other.written.to_lowercase())
                || other.is_verb && (is_undone || naming::is_akin(&other.stems[0], "enabled"))
        });
        let is_plain_verb = phrase.is_verb && lexicon::has("DEED", &phrase.written.to_lowercase());
        (fit > 0.0 && !is_plain_verb && phrase.head.is_none() && (fit > 0.7 || !phrase.is_exact())).then(|| {
            (
                NewValue::Literal((!is_denied).into()),
                2.0 * fit - 0.4 + if phrase.lean < 0.0 { 0.6 } else { 0.0 },
                switches | denied_part,
            )
        })
    }

    /// One of the values that the tool allows or that the records hold, however the request spells it.
    fn known_value(&self, at: usize, place: &Place<'_>) -> Option<Candidate> {
        let phrase = &self.phrases[at];
        let is_plain_verb = phrase.is_verb
            && (place.action.deed != Deed::Update && !place.arg.slot.required
                || lexicon::entries("DEED")
                    .any(|(words, deed)| deed == "change" && words.join(" ") == phrase.written.to_lowercase()));
        if is_plain_verb
            || self.text.tokens[phrase.span.start].is_function_word() && phrase.span.len() == 1 && !phrase.is_exact()
            || phrase.head.is_some() && !phrase.is_exact()
            || matches!(phrase.meaning, Meaning::Time(_) | Meaning::Every)
        {
            return None;
        }
        let held = place
            .field
            .iter()
            .filter(|(_, field)| field.holds == Holds::Category && place.arg.slot.choices.is_empty())
            .flat_map(|(_, field)| &field.values);
        let said = stems_of(&phrase.written.as_str().into());
        let all = place
            .arg
            .choices
            .iter()
            .chain(held.map(|(value, _)| value))
            .filter_map(|value| Some((likeness(&said, &stems_of(value), false)?, value)));
        let all: Vec<_> = all
            .filter(|(likeness, value)| {
                *likeness == Likeness::Whole
                    || stems_of(value).len() == 1
                    || !self.world.is_label(&said[0])
                        && !phrase.is_verb
                        && !self.text.tokens[phrase.span.start].is_quoted
            })
            .collect();
        let &(best, value) = all.iter().reduce(|best, other| if other.0 > best.0 { other } else { best })?;
        let is_clear = all.iter().all(|(likeness, other)| *likeness < best || stems_of(other) == stems_of(value));
        is_clear
            .then(|| (NewValue::Literal(value.clone()), worth(best) + 0.2 * f32::from(place.arg.naming.is("state")), 0))
    }

    /// A person's name on the service, spelt as any record has it. The service refuses one that it does not know.
    fn login(&self, at: usize, place: &Place<'_>) -> Option<Candidate> {
        let is_login = |field: &Field| field.naming.name.last().is_some_and(|word| among(word, "login usernam handl"));
        let (phrase, arg) = (&self.phrases[at], place.arg);
        let is_wanted = arg.takes(Types::STRING)
            && arg.naming.is("owner")
            && place.field.is_some_and(|(_, field)| {
                is_login(field) || field.cells.iter().all(Vec::is_empty) && !field.cells.is_empty()
            });
        let seen = phrase
            .hits
            .iter()
            .find(|hit| hit.likeness == Likeness::Whole && is_login(self.world.field(hit.kind, hit.field)));
        let is_said = self.is_strange(at)
            && phrase.span.len() == 1
            && phrase.lean >= 1.0
            && place.field.is_some_and(|(_, field)| is_login(field));
        let value = seen
            .map(|hit| hit.values[0].clone())
            .or_else(|| is_said.then(|| phrase.written.trim_start_matches('@').into()))?;
        is_wanted.then_some((NewValue::Literal(value), 2.0, 0))
    }

    fn free_text(&self, at: usize, place: &Place<'_>) -> Option<Candidate> {
        let (phrase, arg) = (&self.phrases[at], place.arg);
        let token = &self.text.tokens[phrase.span.start];
        let is_unread = place.field.is_none_or(|(_, field)| field.cells.is_empty());
        let is_closed = !arg.choices.is_empty()
            || ["state", "rank"].iter().any(|group| arg.naming.is(group))
            || arg.naming.is("owner");
        if !arg.takes(Types::STRING)
            || is_closed
            || place.field.is_some_and(|(_, field)| field.holds == Holds::Number)
            || arg.is_key() && arg.slot.label.ends_with("id")
        {
            return None;
        }
        if token.kind == Kind::Email && !token.is_quoted && !arg.naming.says("email") {
            return None;
        }
        let is_title =
            arg.naming.telling().all(|word| naming::is_in("TITLE_FIELD", word)) && arg.naming.has("TITLE_FIELD");
        let (is_prose, is_new) =
            (arg.naming.is("text") || arg.naming.says("reason"), place.action.deed != Deed::Update);
        let is_bare = matches!(phrase.meaning, Meaning::Word)
            && !phrase.is_verb
            && (!phrase.is_optional || token.is_name || place.label > 0.7)
            && !phrase.is_guessed
            && (place.label >= 0.7 || !self.world.is_choice(&phrase.stems))
            && (token.is_name || !["DEED", "PROVISO", "BLANK"].iter().any(|class| lexicon::has(class, &token.lower)))
            && phrase.head.is_none()
            && (!self.world.is_known(&phrase.stems[0]) || phrase.is_value() && phrase.stems.len() > 1);
        let is_numeral = matches!(phrase.meaning, Meaning::Amount(Amount { unit: Unit::None, .. }))
            && token.kind == Kind::Number
            && !is_title
            && !is_prose;
        let is_marked = token.is_quoted || phrase.names.is_some();
        let is_labelled = place.label >= if is_new || !is_marked && phrase.lean <= 0.0 { 0.55 } else { 0.35 };
        let is_record = phrase
            .hits
            .iter()
            .any(|hit| hit.likeness == Likeness::Whole && identifies(self.world, hit.kind, hit.field));
        // "Add 20 to Omar's balance" makes no record called Omar.
        let is_known = token.is_name || phrase.hits.iter().any(|hit| identifies(self.world, hit.kind, hit.field));
        let is_another =
            (is_title || is_known) && place.action.creates() && (phrase.is_owner || phrase.follows("to of"));
        if !is_marked && (is_another || is_record && (place.label < 0.7 || phrase.lean < 0.0)) {
            return None;
        }
        let fit = match phrase.names {
            _ if phrase.meaning != Meaning::Text
                && !(is_bare && (is_labelled || is_title && place.action.subject.is_none() && token.is_name))
                && !(is_numeral && place.label >= 0.7) =>
            {
                return None;
            }
            Some("title") if is_title => 2.5 + 0.6 * f32::from(arg.naming.is("title")),
            Some("text") if is_prose => 3.0,
            Some(_) if !is_labelled => return None,
            _ if token.kind == Kind::Phone && arg.naming.is("phone") => 2.5,
            _ if is_unread && !is_title && !is_prose && !token.is_quoted && token.kind == Kind::Word => return None,
            _ if is_labelled => {
                if is_bare {
                    0.2
                } else {
                    0.9
                }
            }
            _ if token.is_quoted && is_new && (is_title || is_prose) => {
                1.0 + 0.6 * f32::from(is_title == place.action.creates())
            }
            _ if is_title && place.action.subject.is_none() && token.kind != Kind::Email => 0.6,
            _ => return None,
        };
        Some((NewValue::Literal(phrase.written.clone().into()), fit, 0))
    }
}
