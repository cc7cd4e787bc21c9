//! New values that come from other records: the id of one that is named, or a copy of its field.

use planwright_core::schema::Types;
use serde_json::Value;

use super::changes::{Candidate, Place};
use super::clause::Clause;
use super::filters::{identifies, worth};
use super::links::Known;
use crate::english::among;
use crate::errand::intent::{Lookup, Moment, NewValue, Test};
use crate::errand::read::mentions::{Hit, Likeness};
use crate::errand::read::phrase::Meaning;
use crate::errand::service::Argument;
use crate::request::Kind;

impl Clause<'_> {
    /// `None` if the argument names no other record.
    pub(super) fn references(&self, at: usize, place: &Place<'_>) -> Option<Vec<Candidate>> {
        let (world, phrase, arg) = (self.world, &self.phrases[at], place.arg);
        let linked = place.field.and_then(|(_, field)| field.link).map(|(kind, field)| (kind, Some(field)));
        let named = arg.refers_to.map(|kind| (kind, world.table(kind).and_then(|table| table.identifier_for(arg))));
        let is_own_address = place
            .action
            .kind
            .is_some_and(|kind| world.service.kinds[kind].is_people() && place.action.object.is_empty())
            && arg.naming.telling().next().is_none();
        let people = world.tables().filter(|(kind, _)| {
            world.service.kinds[*kind].is_people()
                && !is_own_address
                && place.field.is_none_or(|(_, field)| field.cells.is_empty())
        });
        let is_role = arg.naming.is("owner") && arg.takes(Types::STRING) && place.field.is_none();
        let by_role =
            people.filter(|_| arg.takes_address() || is_role).map(|(kind, table)| (kind, table.identifier_for(arg)));
        let targets: Vec<_> = linked.or(named).map_or_else(|| by_role.collect(), |one| vec![one]);
        if targets.is_empty() && !arg.takes_address() {
            return None;
        }
        let (token, mut found) = (&self.text.tokens[phrase.span.start], Vec::new());
        let is_free = arg.takes_address() && token.kind == Kind::Email;
        let is_stranger = phrase.hits.iter().all(|hit| targets.iter().all(|(kind, _)| *kind != hit.kind));
        found.extend(is_free.then(|| {
            (NewValue::Literal(token.text.clone().into()), if is_stranger && linked.is_some() { 0.5 } else { 2.2 }, 0)
        }));
        let preference = 0.6 * f32::from(arg.naming.is("owner"))
            - 0.6 * f32::from(arg.naming.is("author") && !place.action.creates());
        let preference = if place.action.creates() && phrase.follows("for from") { -preference } else { preference };
        for (kind, field) in targets.iter().filter(|_| !is_free && !phrase.is_verb) {
            let (is_beside, nouns) = self.nouns(at, *kind);
            let is_number = matches!(phrase.meaning, Meaning::Amount(_));
            // "Our designer" is a person too, if there is just one.
            let is_role = |hit: &Hit| {
                hit.likeness == Likeness::Whole
                    && hit.kind == *kind
                    && world.service.kinds[*kind].is_people()
                    && phrase.follows("the our")
                    && !phrase.is_modifier
                    && !is_number
                    && self.text.word(phrase.span.end) != "team"
            };
            for hit in phrase.hits.iter().filter(|hit| {
                hit.kind == *kind
                    && (identifies(world, *kind, hit.field) || is_role(hit))
                    && (!is_number || is_beside || place.label > 0.5)
            }) {
                let lookup = field.map(|field| Lookup {
                    kind: *kind,
                    test: Test::OneOf(hit.field, hit.values.clone()),
                    field,
                    words: phrase.written.clone(),
                    is_one: true,
                });
                let is_title = world.table(*kind).and_then(|table| table.title()) == Some(hit.field);
                found.extend(lookup.map(|lookup| {
                    (
                        NewValue::Looked(lookup),
                        worth(hit.likeness) + 0.3 + 0.3 * f32::from(is_title) + f32::from(is_beside) + preference,
                        nouns,
                    )
                }));
            }
            for hit in phrase.hits.iter().filter(|hit| {
                is_stranger
                    && !is_number
                    && identifies(world, hit.kind, hit.field)
                    && !world.service.kinds[hit.kind].is_people()
            }) {
                let known = Known {
                    kind: hit.kind,
                    test: Test::OneOf(hit.field, hit.values.clone()),
                    score: worth(hit.likeness),
                    explains: nouns,
                    is_name: true,
                    is_one: true,
                };
                let inner = self
                    .across(at, *kind, &known)
                    .into_iter()
                    .filter(|_| self.links(*kind).any(|(_, other, _)| other == hit.kind));
                let lookup = |known: Known| {
                    Some((
                        NewValue::Looked(Lookup {
                            kind: *kind,
                            test: known.test,
                            field: (*field)?,
                            words: phrase.written.clone(),
                            is_one: true,
                        }),
                        known.score - 0.5,
                        known.explains,
                    ))
                };
                found.extend(inner.filter_map(lookup));
            }
            let unseen =
                field.filter(|_| phrase.follows("to with for")).and_then(|field| self.unseen_person(at, *kind, field));
            found.extend(unseen.map(|lookup| (NewValue::Looked(lookup), 1.4 + preference, nouns)));
            found.extend(self.given_key(at, arg, *kind).map(|key| (NewValue::Literal(key), 2.5, nouns)));
        }
        // With no directory, an address that the records already hold will do.
        let seen = phrase.hits.iter().filter(|hit| {
            found.is_empty()
                && arg.takes_address()
                && is_stranger
                && !is_own_address
                && hit.values.len() == 1
                && place.field.is_some_and(|(at, _)| Some(hit.kind) == place.action.kind && hit.field == at)
        });
        let seen: Vec<Candidate> =
            seen.map(|hit| (NewValue::Literal(hit.values[0].clone()), 1.0 + preference, 0)).collect();
        found.sort_by(|left, right| right.1.total_cmp(&left.1));
        found.dedup_by(|later, first| matches!((&later.0, &first.0), (NewValue::Looked(one), NewValue::Looked(other)) if one.kind == other.kind));
        Some([found, seen].concat())
    }

    /// An id that the request states in the tool's own form, where no records were read to check it against.
    pub fn given_key(&self, at: usize, arg: &Argument, kind: usize) -> Option<Value> {
        let (phrase, token) = (&self.phrases[at], &self.text.tokens[self.phrases[at].span.start]);
        if self.world.table(kind).is_some_and(|table| table.count.is_some())
            || phrase.span.len() > 1
            || phrase.op.is_some()
            || phrase.is_negated
            || phrase.is_excepted
        {
            return None;
        }
        let outline = |text: &str| {
            text.trim_matches(['.', ',', ')', '(', '"', '\'', '`']).replace(|c: char| c.is_ascii_digit(), "")
        };
        let is_like_example = token.kind == Kind::Symbol
            && token.text.contains(char::is_numeric)
            && arg
                .slot
                .description
                .split(' ')
                .any(|word| word.contains(char::is_numeric) && outline(word) == outline(&token.text));
        let follows_noun = |place: usize| {
            place > 0
                && self.phrases[place - 1].head == Some(kind)
                && self.phrases[place - 1].span.end == self.phrases[place].span.start
        };
        let is_numbered =
            token.text.starts_with('#') || follows_noun(at) || phrase.joiner.is_some() && follows_noun(at - 1);
        match token.text.trim_start_matches('#').parse::<u64>() {
            Ok(id) if is_numbered && arg.slot.types.is_only(Types::NUMBER) => Some(id.into()),
            _ => is_like_example.then(|| token.text.clone().into()),
        }
    }

    /// "The same price as X".
    pub(super) fn copies(&self, at: usize, place: &Place<'_>) -> Vec<Candidate> {
        let (world, phrase) = (self.world, &self.phrases[at]);
        let is_whoever = self.says("whoever") && place.arg.naming.is("owner");
        let hits = phrase
            .hits
            .iter()
            .filter(|hit| identifies(world, hit.kind, hit.field) && (place.label >= 0.7 || is_whoever));
        let copy = |hit: &Hit| {
            let (table, (is_beside, nouns)) = (world.table(hit.kind)?, self.nouns(at, hit.kind));
            let field = table.field_for(place.arg)?;
            let lookup = Lookup {
                kind: hit.kind,
                test: Test::OneOf(hit.field, hit.values.clone()),
                field,
                words: phrase.written.clone(),
                is_one: true,
            };
            let value = self
                .form_of(place)
                .map_or(NewValue::Looked(lookup.clone()), |form| NewValue::Time(Moment::Of(lookup), form));
            Some((
                value,
                worth(hit.likeness) + 2.0 + f32::from(is_beside) - 1.5 * phrase.lean,
                nouns
                    | self.mask(|word| {
                        among(&word.written, "day time date")
                            || is_whoever
                                && word.is_model
                                && !word.is_value()
                                && !word.is_negated
                                && word.span.end <= phrase.span.start
                                && !world.is_label(&word.stems[0])
                    }),
            ))
        };
        hits.filter_map(copy).collect()
    }
}
