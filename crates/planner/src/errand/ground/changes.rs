//! The ways in which a phrase can be the value of an argument.

use planwright_core::schema::Types;
use serde_json::{Value, json};

use super::clause::{Choice, Clause, Mask, Use, without_un};
use super::filters::{identifies, worth};
use super::links::Known;
use super::measures::{in_unit, scale};
use crate::english::{among, stem};
use crate::errand::intent::{Lookup, Moment, NewValue, Test};
use crate::errand::naming::{self, closeness};
use crate::errand::read::mentions::{Hit, Likeness, likeness};
use crate::errand::read::phrases::Meaning;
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
        self.field.filter(|_| self.action.subject.is_some()).map(|(at, _)| at)
    }
}

/// A value, how well it fits, and the words that it accounts for.
pub type Offer = (NewValue, f32, Mask);

pub fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!((value * 1e6).round() / 1e6) }
}

impl Clause<'_> {
    pub fn changes(&self, at: usize, action: &Action) -> Vec<Choice> {
        let (phrase, mut found) = (&self.phrases[at], Vec::new());
        let is_new = action.subject.is_none();
        if phrase.op.is_some() && !is_new || phrase.is_excepted || phrase.holds.is_some() && !is_new || phrase.lean <= -1.0 && !is_new && !phrase.is_model && !(phrase.is_negated && phrase.follows("as to")) {
            return found;
        }
        let has_own = self.has_own_value();
        for (nth, arg) in action.args.iter().enumerate().filter(|(nth, arg)| action.subject != Some(*nth) && !arg.is_given) {
            let table = action.kind.and_then(|kind| self.world.table(kind)).filter(|_| action.object.is_empty() || action.deed == Deed::Update || is_new);
            let field = table.and_then(|table| table.field_for(arg).map(|at| (at, &table.fields[at])));
            let (label, labels) = self.label(at, &arg.naming);
            let place = Place { action, arg, field, label };
            for (value, fit, more) in self.offers(at, &place).into_iter().filter(|(value, ..)| self.is_offered(at, value, &place)) {
                let lean = if is_new { 0.5 } else if arg.slot.required && action.deed != Deed::Update { phrase.lean.max(0.0) } else { phrase.lean };
                let score = fit + 1.5 * label + 1.5 * lean + 0.3 * f32::from(arg.slot.required);
                // A remark's value is taken only if the command has none of its own.
                let score = if phrase.is_optional && !is_new && !arg.slot.required && has_own || fit < 0.0 { score / 10.0 - 1.5 } else { score };
                found.extend(self.for_list(value, &place).map(|value| Choice::new(Use::Set(nth, value), score, labels | more)));
            }
        }
        found
    }

    /// Whether something in the sentence says that the phrase is a new value. That it could be one is not enough.
    fn is_offered(&self, at: usize, value: &NewValue, place: &Place<'_>) -> bool {
        let phrase = &self.phrases[at];
        let is_needed = place.action.deed != Deed::Update || place.arg.slot.required;
        // A remark's values stand in any order, and "called X" more often selects than renames.
        let is_loose = phrase.is_optional && !self.world.is_choice(&phrase.stems) || phrase.names == Some("title");
        let is_marked = phrase.lean > if is_loose { 0.9 } else { 0.0 } || phrase.is_verb || phrase.is_model || place.label > 0.5 || phrase.names == Some("text");
        let is_last = phrase.lean > -0.3 && !is_loose;
        match value {
            _ if is_needed || is_marked => true,
            NewValue::Linear { .. } | NewValue::Step { .. } | NewValue::Time(Moment::Plus(..) | Moment::PlusMonths(..) | Moment::Free(_), _) | NewValue::Literal(Value::Bool(_) | Value::Null) => true,
            NewValue::Time(..) => is_last && self.verb_is("reschedule schedule book rebook set make put"),
            _ => is_last && (phrase.is_value() && !phrase.hits.is_empty() || self.world.is_choice(&phrase.stems)) && phrase.follows("in on under at with"),
        }
    }

    /// "Clear the due date" and "unassign it", where the tool takes a blank.
    fn blank(&self, at: usize, place: &Place<'_>) -> Option<Offer> {
        let (phrase, arg) = (&self.phrases[at], place.arg);
        let word = if phrase.is_verb { without_un(&phrase.stems[0])? } else { &phrase.stems[0] };
        let is_asked = phrase.meaning == Meaning::Word && !phrase.is_value() && self.takes_away() && closeness(word, &arg.naming.telling().cloned().collect::<Vec<_>>()) > 0.0;
        let value = match () {
            () if !is_asked || place.action.deed != Deed::Update || arg.slot.is_list => return None,
            () if arg.takes(Types::NULL) && arg.slot.types != Types::ANY => Value::Null,
            () if arg.takes(Types::STRING) && arg.naming.says("empty blank") => "".into(),
            () => return None,
        };
        Some((NewValue::Literal(value), 1.5, 0))
    }

    fn offers(&self, at: usize, place: &Place<'_>) -> Vec<Offer> {
        let phrase = &self.phrases[at];
        if phrase.is_model {
            return self.copies(at, place);
        }
        if place.arg.slot.types.is_only(Types::BOOLEAN) || place.field.is_some_and(|(_, field)| field.holds == Holds::Flag) {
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
        if let Some(offers) = self.references(at, place) {
            return offers;
        }
        let amount = match phrase.meaning {
            Meaning::Amount(amount) => Some(amount),
            Meaning::State("zero") if phrase.follows("to as") || phrase.written.contains("zero") => Some(Amount { value: 0.0, unit: Unit::None }),
            _ => None,
        };
        let known = self.known_value(at, place);
        let text = known.is_none().then(|| self.free_text(at, place)).flatten();
        [known, self.step(at, place, amount), amount.and_then(|amount| self.amount(at, place, amount)), text].into_iter().flatten().collect()
    }

    fn takes_away(&self) -> bool {
        self.verb().is_some_and(|verb| among(&verb.written.to_lowercase(), "remove drop clear delete strip") || without_un(&verb.stems[0]).is_some()) || self.verb_is("take") && self.says("off")
    }

    /// A list that the tool replaces whole keeps its other values.
    fn for_list(&self, value: NewValue, place: &Place<'_>) -> Option<NewValue> {
        let says = |word: &str| place.arg.naming.name.iter().chain([&place.action.verb]).any(|own| *own == stem(word));
        let (adds, removes) = (says("add"), says("remove") || says("delete") || without_un(&place.action.verb).is_some());
        let is_many = place.arg.slot.is_list || place.field.is_some_and(|(_, field)| field.is_in_list() && field.path.len() == 2);
        match place.own() {
            _ if !is_many || place.action.subject.is_none() => Some(value),
            _ if adds || removes => (removes == self.takes_away()).then_some(value),
            _ if self.verb_is("set replace") => Some(value),
            Some(field) if place.arg.slot.is_list => Some(NewValue::Edited { field, value: Box::new(value), adds: !self.takes_away() }),
            _ => (place.action.deed != Deed::Update).then_some(value),
        }
    }

    fn flag(&self, at: usize, place: &Place<'_>) -> Option<Offer> {
        let (phrase, naming) = (&self.phrases[at], &place.arg.naming);
        let word = phrase.stems.last().filter(|_| matches!(phrase.meaning, Meaning::Word | Meaning::State(_)))?;
        let denied = without_un(word).or(word.strip_prefix("de")).or(word.strip_prefix("in")).filter(|rest| naming.fit(word) == 0.0 && naming.fit(rest) > 0.0);
        let is_switch = naming.is("enabled") && naming::is_akin(word, "disabled") || naming.is("disabled") && naming::is_akin(word, "enabled");
        let fit = if is_switch { 0.75 } else { naming.fit(denied.unwrap_or(word)) };
        let is_off = |at: usize| self.text.phrase("FLAG", at).is_some_and(|(_, meaning)| meaning == "off") && self.text.word(at) != "take";
        let is_undone = self.verb().is_some_and(|verb| !phrase.is_verb && (without_un(&verb.stems[0]).is_some_and(|rest| naming.fit(rest) > 0.0) || naming::is_akin(&verb.stems[0], "disabled")));
        let is_denied = denied.is_some() || is_switch || phrase.is_negated || is_undone || self.plain_words().any(is_off);
        let switches = self.mask(|other| lexicon::has("FLAG", &other.written.to_lowercase()) || other.is_verb && (is_undone || naming::is_akin(&other.stems[0], "enabled")));
        let is_plain_verb = phrase.is_verb && lexicon::has("DEED", &phrase.written.to_lowercase());
        (fit > 0.0 && !is_plain_verb && phrase.head.is_none() && (fit > 0.7 || !phrase.is_exact())).then(|| (NewValue::Literal((!is_denied).into()), 2.0 * fit - 0.4 + if phrase.lean < 0.0 { 0.6 } else { 0.0 }, switches))
    }

    /// `None` if the argument names no other record.
    fn references(&self, at: usize, place: &Place<'_>) -> Option<Vec<Offer>> {
        let (world, phrase, arg) = (self.world, &self.phrases[at], place.arg);
        let linked = place.field.and_then(|(_, field)| field.link).map(|(kind, field)| (kind, Some(field)));
        let named = arg.refers_to.map(|kind| (kind, world.table(kind).and_then(|table| table.identifier_for(arg))));
        let is_own_address = place.action.kind.is_some_and(|kind| world.service.kinds[kind].is_people() && place.action.object.is_empty()) && arg.naming.telling().next().is_none();
        let people = world.tables().filter(|(kind, _)| world.service.kinds[*kind].is_people() && !is_own_address && place.field.is_none_or(|(_, field)| field.cells.is_empty()));
        let is_role = arg.naming.is("owner") && arg.takes(Types::STRING) && place.field.is_none();
        let by_role = people.filter(|_| arg.takes_address() || is_role).map(|(kind, table)| (kind, table.identifier_for(arg)));
        let targets: Vec<_> = linked.or(named).map_or_else(|| by_role.collect(), |one| vec![one]);
        if targets.is_empty() && !arg.takes_address() {
            return None;
        }
        let (token, mut found) = (&self.text.tokens[phrase.span.start], Vec::new());
        let is_free = arg.takes_address() && token.kind == Kind::Email;
        let is_stranger = phrase.hits.iter().all(|hit| targets.iter().all(|(kind, _)| *kind != hit.kind));
        found.extend(is_free.then(|| (NewValue::Literal(token.text.clone().into()), if is_stranger && linked.is_some() { 0.5 } else { 2.2 }, 0)));
        let preference = 0.6 * f32::from(arg.naming.is("owner")) - 0.6 * f32::from(arg.naming.is("author") && place.action.subject.is_some());
        let preference = if place.action.subject.is_none() && phrase.follows("for from") { -preference } else { preference };
        for (kind, field) in targets.iter().filter(|_| !is_free && !phrase.is_verb) {
            let (is_beside, nouns) = self.nouns(at, *kind);
            let is_number = matches!(phrase.meaning, Meaning::Amount(_));
            // "Our designer" is a person too, if there is just one.
            let is_role = |hit: &Hit| hit.likeness == Likeness::Whole && hit.kind == *kind && world.service.kinds[*kind].is_people() && phrase.follows("the our") && !phrase.is_modifier && !is_number && self.text.word(phrase.span.end) != "team";
            for hit in phrase.hits.iter().filter(|hit| hit.kind == *kind && (identifies(world, *kind, hit.field) || is_role(hit)) && (!is_number || is_beside || place.label > 0.5)) {
                let lookup = field.map(|field| Lookup { kind: *kind, test: Test::OneOf(hit.field, hit.values.clone()), field, words: phrase.written.clone(), is_one: true });
                let is_title = world.table(*kind).and_then(|table| table.title()) == Some(hit.field);
                found.extend(lookup.map(|lookup| (NewValue::Looked(lookup), worth(hit.likeness) + 0.3 + 0.3 * f32::from(is_title) + f32::from(is_beside) + preference, nouns)));
            }
            for hit in phrase.hits.iter().filter(|hit| is_stranger && !is_number && identifies(world, hit.kind, hit.field) && !world.service.kinds[hit.kind].is_people()) {
                let known = Known { kind: hit.kind, test: Test::OneOf(hit.field, hit.values.clone()), score: worth(hit.likeness), explains: nouns, is_name: true, is_one: true };
                let inner = self.across(at, *kind, &known).into_iter().filter(|_| self.links(*kind).any(|(_, other, _)| other == hit.kind));
                let lookup = |known: Known| Some((NewValue::Looked(Lookup { kind: *kind, test: known.test, field: (*field)?, words: phrase.written.clone(), is_one: true }), known.score - 0.5, known.explains));
                found.extend(inner.filter_map(lookup));
            }
            let unseen = field.filter(|_| phrase.follows("to with for")).and_then(|field| self.unseen_person(at, *kind, field));
            found.extend(unseen.map(|lookup| (NewValue::Looked(lookup), 1.4 + preference, nouns)));
            found.extend(self.given_key(at, arg, *kind).map(|key| (NewValue::Literal(key), 2.5, nouns)));
        }
        // With no directory, an address that the records already hold will do.
        let seen = phrase.hits.iter().filter(|hit| found.is_empty() && arg.takes_address() && is_stranger && !is_own_address && hit.values.len() == 1 && place.field.is_some_and(|(at, _)| Some(hit.kind) == place.action.kind && hit.field == at));
        let seen: Vec<Offer> = seen.map(|hit| (NewValue::Literal(hit.values[0].clone()), 1.0 + preference, 0)).collect();
        found.sort_by(|left, right| right.1.total_cmp(&left.1));
        found.dedup_by(|later, first| matches!((&later.0, &first.0), (NewValue::Looked(one), NewValue::Looked(other)) if one.kind == other.kind));
        Some([found, seen].concat())
    }

    /// An id that the request states in the tool's own form, where no records were read to check it against.
    pub fn given_key(&self, at: usize, arg: &Argument, kind: usize) -> Option<Value> {
        let (phrase, token) = (&self.phrases[at], &self.text.tokens[self.phrases[at].span.start]);
        if self.world.table(kind).is_some_and(|table| table.count.is_some()) || phrase.span.len() > 1 || phrase.op.is_some() || phrase.is_negated || phrase.is_excepted {
            return None;
        }
        let outline = |text: &str| text.trim_matches(['.', ',', ')', '(', '"', '\'', '`']).replace(|c: char| c.is_ascii_digit(), "");
        let is_like_example = token.kind == Kind::Symbol && token.text.contains(char::is_numeric) && arg.slot.description.split(' ').any(|word| word.contains(char::is_numeric) && outline(word) == outline(&token.text));
        let follows_noun = |place: usize| place > 0 && self.phrases[place - 1].head == Some(kind) && self.phrases[place - 1].span.end == self.phrases[place].span.start;
        let is_numbered = token.text.starts_with('#') || follows_noun(at) || phrase.joiner.is_some() && follows_noun(at - 1);
        match token.text.trim_start_matches('#').parse::<u64>() {
            Ok(id) if is_numbered && arg.slot.types.is_only(Types::NUMBER) => Some(id.into()),
            _ => is_like_example.then(|| token.text.clone().into()),
        }
    }

    /// One of the values that the tool allows or that the records hold, however the request spells it.
    fn known_value(&self, at: usize, place: &Place<'_>) -> Option<Offer> {
        let phrase = &self.phrases[at];
        let is_plain_verb = phrase.is_verb && (place.action.deed != Deed::Update || lexicon::entries("DEED").any(|(words, deed)| deed == "change" && words.join(" ") == phrase.written.to_lowercase()));
        if is_plain_verb || phrase.head.is_some() && !phrase.is_exact() || matches!(phrase.meaning, Meaning::Time(_) | Meaning::Every) {
            return None;
        }
        let held = place.field.iter().filter(|(_, field)| field.holds == Holds::Category && place.arg.slot.choices.is_empty()).flat_map(|(_, field)| &field.values);
        let said = stems_of(&phrase.written.as_str().into());
        let all = place.arg.choices.iter().chain(held.map(|(value, _)| value)).filter_map(|value| Some((likeness(&said, &stems_of(value), false)?, value)));
        let all: Vec<_> = all.filter(|(likeness, value)| *likeness == Likeness::Whole || stems_of(value).len() == 1 || !self.world.is_label(&said[0]) && !phrase.is_verb && !self.text.tokens[phrase.span.start].is_quoted).collect();
        let &(best, value) = all.iter().reduce(|best, other| if other.0 > best.0 { other } else { best })?;
        let is_clear = all.iter().all(|(likeness, other)| *likeness < best || stems_of(other) == stems_of(value));
        is_clear.then(|| (NewValue::Literal(value.clone()), worth(best) + 0.2 * f32::from(place.arg.naming.is("state")), 0))
    }

    fn free_text(&self, at: usize, place: &Place<'_>) -> Option<Offer> {
        let (phrase, arg) = (&self.phrases[at], place.arg);
        let token = &self.text.tokens[phrase.span.start];
        let is_unread = place.field.is_none_or(|(_, field)| field.cells.is_empty());
        let is_closed = !arg.choices.is_empty() || ["state", "rank"].iter().any(|group| arg.naming.is(group)) || arg.naming.is("owner");
        if !arg.takes(Types::STRING) || is_closed || place.field.is_some_and(|(_, field)| field.holds == Holds::Number) || arg.is_key() && arg.slot.label.ends_with("id") {
            return None;
        }
        if token.kind == Kind::Email && !token.is_quoted && !arg.naming.says("email") {
            return None;
        }
        let is_title = arg.naming.telling().all(|word| naming::is_in("TITLE_FIELD", word)) && arg.naming.has("TITLE_FIELD");
        let (is_prose, is_new) = (arg.naming.is("text") || arg.naming.says("reason"), place.action.deed != Deed::Update);
        let is_bare = matches!(phrase.meaning, Meaning::Word) && !phrase.is_verb && !phrase.is_guessed && phrase.head.is_none() && (!self.world.is_known(&phrase.stems[0]) || phrase.is_value() && phrase.stems.len() > 1);
        let is_numeral = matches!(phrase.meaning, Meaning::Amount(Amount { unit: Unit::None, .. })) && token.kind == Kind::Number && !is_title && !is_prose;
        let is_marked = token.is_quoted || phrase.names.is_some();
        let is_labelled = place.label >= if is_new || !is_marked && phrase.lean <= 0.0 { 0.55 } else { 0.35 };
        let is_record = phrase.hits.iter().any(|hit| hit.likeness == Likeness::Whole && identifies(self.world, hit.kind, hit.field));
        if is_record && !is_marked && (place.label < 0.7 || phrase.lean < 0.0) {
            return None;
        }
        let fit = match phrase.names {
            _ if phrase.meaning != Meaning::Text && !(is_bare && (is_labelled || is_title && place.action.subject.is_none() && token.is_name)) && !(is_numeral && place.label >= 0.7) => return None,
            Some("title") if is_title => 2.5 + 0.6 * f32::from(arg.naming.is("title")),
            Some("text") if is_prose => 3.0,
            Some(_) if !is_labelled => return None,
            _ if token.kind == Kind::Phone && arg.naming.is("phone") => 2.5,
            _ if is_unread && !is_title && !is_prose && !token.is_quoted && token.kind == Kind::Word => return None,
            _ if is_labelled => if is_bare { 0.2 } else { 0.9 },
            _ if token.is_quoted && is_new && (is_title || is_prose) => 1.0 + 0.6 * f32::from(is_title == place.action.subject.is_none()),
            _ if is_title && place.action.subject.is_none() && token.kind != Kind::Email => 0.6,
            _ => return None,
        };
        Some((NewValue::Literal(phrase.written.clone().into()), fit, 0))
    }

    /// "Up one level", and "escalate it" where nothing else is said.
    fn step(&self, at: usize, place: &Place<'_>, amount: Option<Amount>) -> Option<Offer> {
        let (phrase, (sign, ways)) = (&self.phrases[at], self.way(false)?);
        let held: Vec<Value> = place.field?.1.values.iter().map(|(value, _)| value.clone()).collect();
        let scale = scale(if place.arg.choices.is_empty() { &held } else { &place.arg.choices }, &place.arg.slot.description)?;
        let is_unit = |other: &crate::errand::read::phrases::Phrase| other.span.start == phrase.span.end && closeness(&other.stems[0], &place.arg.naming.name) > 0.0;
        let (by, fit) = match amount {
            Some(Amount { value, unit: Unit::Step }) => (value, 2.0),
            Some(Amount { value, unit: Unit::None }) if self.phrases.iter().any(is_unit) || place.label > 0.0 && phrase.follows("by up down") => (value, 1.5),
            None if phrase.is_verb && (place.label > 0.0 || self.verb_is("escalate promote demote upgrade downgrade deprioritize deprioritise")) => (1.0, -1.0),
            _ => return None,
        };
        let next = self.mask(|other| other.meaning == Meaning::Order("next") && other.lean > 0.0);
        Some((NewValue::Step { field: place.own()?, scale, by: (sign * by) as i64 }, fit + if phrase.lean < 0.0 && fit > 0.0 { 0.75 } else { 0.0 }, ways | next))
    }

    fn amount(&self, at: usize, place: &Place<'_>, amount: Amount) -> Option<Offer> {
        let (phrase, arg, way) = (&self.phrases[at], place.arg, self.way(false));
        if !(arg.takes(Types::NUMBER) && arg.selector.is_none() || arg.slot.types.is_only(Types::NUMBER) || place.field.is_some_and(|(_, field)| field.holds == Holds::Number)) || !arg.choices.is_empty() && arg.choices.iter().all(Value::is_string) {
            return None;
        }
        let is_delta = arg.naming.name.iter().any(|word| among(word, "delta chang adjust increment differ")) || arg.naming.says("negative");
        let is_goal = phrase.lead.last().is_some_and(|word| among(word, "to at")) || phrase.meaning == Meaning::State("zero");
        let is_relative = !is_goal && (way.is_some() || amount.unit == Unit::Factor || phrase.follows("by")) && place.action.deed == Deed::Update;
        let (sign, ways) = way.unwrap_or((1.0, 0));
        let alone = f32::from(place.action.args.iter().filter(|other| other.takes(Types::NUMBER) && !other.is_key() && other.selector.is_none()).count() == 1) * 0.4;
        // An amount that is given or taken is no goal, so its place says nothing against it.
        let offer = |value: NewValue, fit: f32| Some((value, 1.0 + fit + alone + if phrase.lean < 0.0 && (is_relative || is_delta) { 0.75 } else { 0.0 }, ways));
        // "By two days" moves a time, unless the words are about a length.
        let has_times = place.field.and(place.action.kind).into_iter().flat_map(|kind| self.world.fields(kind)).any(|field| field.form().is_some());
        if amount.seconds().is_some() && is_relative && place.label < 0.5 && has_times && !(self.is_lengthened() && arg.naming.is("length")) {
            return None;
        }
        let is_unlikely = amount.unit == Unit::None && is_relative && place.label == 0.0 && arg.naming.is("money");
        let offer = |value: NewValue, fit: f32| offer(value, fit).map(|(value, fit, ways)| (value, if is_unlikely { fit.min(0.0) } else { fit }, ways));
        let linear = |factor: f64, plus: f64| Some(NewValue::Linear { field: place.own()?, factor, plus });
        match (in_unit(amount, &arg.naming), amount.unit) {
            (Some((value, fit)), _) if is_delta && is_goal => {
                let fields = self.world.fields(place.action.kind?).iter().enumerate().filter(|(_, field)| field.holds == Holds::Number);
                let own: Vec<String> = place.action.object.iter().chain(&arg.naming.about).cloned().collect();
                let fit_of = |field: &Field| field.naming.telling().map(|word| closeness(word, &own) - 0.5).sum::<f32>();
                let (field, _) = fields.filter(|(_, field)| fit_of(field) > 0.0).max_by(|left, right| fit_of(left.1).total_cmp(&fit_of(right.1)))?;
                offer(NewValue::Linear { field, factor: -1.0, plus: value }, fit)
            }
            (Some((value, fit)), _) if is_delta => offer(NewValue::Literal(number(if value < 0.0 { value } else { sign * value })), fit).filter(|_| way.is_some() || value < 0.0 || self.verb_is("put adjust")),
            (Some((value, fit)), _) if is_relative && !arg.slot.required => offer(linear(1.0, sign * value).filter(|_| way.is_some())?, fit),
            (Some((value, fit)), _) if is_relative && place.own().is_some() => offer(linear(1.0, sign * value)?, fit),
            (Some((value, _)), _) if value.fract() != 0.0 && arg.slot.types.is_only(Types::INTEGER) => None,
            (Some((value, fit)), _) => offer(NewValue::Literal(number(value)), fit),
            (None, Unit::Percent) if is_relative && way.is_some() => offer(linear(1.0 + sign * amount.value / 100.0, 0.0)?, 0.6 * f32::from(arg.naming.is("money"))),
            (None, Unit::Percent | Unit::Factor) if place.action.deed == Deed::Other && arg.naming.is("money") => {
                let sums = self.world.fields(place.action.kind?).iter().enumerate().filter(|(_, field)| field.holds == Holds::Number && !field.is_in_list() && field.naming.is("money"));
                let whole: Vec<usize> = sums.filter(|(_, field)| field.naming.telling().all(|word| naming::is_akin(word, "money"))).map(|(at, _)| at).collect();
                let factor = if amount.unit == Unit::Percent { amount.value / 100.0 } else { amount.value };
                offer(NewValue::Linear { field: *whole.first().filter(|_| whole.len() == 1)?, factor, plus: 0.0 }, 0.5)
            }
            (None, Unit::Factor) if is_relative => offer(linear(amount.value, 0.0)?, 0.0),
            _ => None,
        }
    }

    /// "The same price as X".
    fn copies(&self, at: usize, place: &Place<'_>) -> Vec<Offer> {
        let (world, phrase) = (self.world, &self.phrases[at]);
        let is_whoever = self.says("whoever") && place.arg.naming.is("owner");
        let hits = phrase.hits.iter().filter(|hit| identifies(world, hit.kind, hit.field) && (place.label >= 0.5 || is_whoever));
        let copy = |hit: &Hit| {
            let (table, (is_beside, nouns)) = (world.table(hit.kind)?, self.nouns(at, hit.kind));
            let field = table.field_for(place.arg)?;
            let lookup = Lookup { kind: hit.kind, test: Test::OneOf(hit.field, hit.values.clone()), field, words: phrase.written.clone(), is_one: true };
            let value = self.form_of(place).map_or(NewValue::Looked(lookup.clone()), |form| NewValue::Time(Moment::Of(lookup), form));
            Some((value, worth(hit.likeness) + 2.0 + f32::from(is_beside) - 1.5 * phrase.lean, nouns | self.mask(|word| among(&word.written, "day time date") || is_whoever && word.is_model && !word.is_value() && !word.is_negated && word.span.end <= phrase.span.start && !world.is_label(&word.stems[0]))))
        };
        hits.filter_map(copy).collect()
    }
}
