//! Tests that a request leaves unsaid: a record that is closed is not closed again, and one "from" a person came in.

use planwright_core::output::text_of;
use serde_json::Value;

use super::clause::Clause;
use crate::english::{among, split_words, stem};
use crate::errand::intent::{NewValue, Test};
use crate::errand::naming::{closeness, is_akin, is_in};
use crate::errand::read::phrase::Phrase;
use crate::errand::service::{Action, Deed};
use crate::errand::table::{Field, Holds, stems_of};
use crate::lexicon;

impl Clause<'_> {
    fn state(&self, kind: usize) -> Option<(usize, &Field)> {
        self.world.table(kind)?.top().find(|(_, field)| field.holds == Holds::Category && field.naming.is("state"))
    }

    /// The flag, or the time with blanks, whose name says that something has happened.
    fn mark(&self, kind: usize, is_named: impl Fn(&str) -> bool) -> Option<Test> {
        let is_mark = |field: &Field| {
            // From a shape, only the name is known.
            field.holds == Holds::Flag
                || field.cells.is_empty()
                || field.form().is_some() && field.has_blanks() && self.is_past(field)
        };
        let (at, _) = self.world.table(kind)?.top().find(|(_, field)| {
            is_mark(field) && !field.naming.is("due") && field.naming.name.iter().any(|word| is_named(word))
        })?;
        Some(Test::Empty(at).negated_if(true))
    }

    /// Whether the records have a state whose values are not known, as they are not from a shape.
    pub(super) fn is_blind(&self, kind: usize) -> bool {
        self.state(kind).is_some_and(|(_, field)| field.values.is_empty())
    }

    pub(super) fn in_state(&self, kind: usize, is_named: impl Fn(&[String]) -> bool) -> Option<Test> {
        let (at, field) = self.state(kind)?;
        let values: Vec<Value> =
            field.values.iter().filter(|(_, stems)| is_named(stems)).map(|(value, _)| value.clone()).collect();
        (!values.is_empty()).then_some(Test::OneOf(at, values))
    }

    /// That nothing more will happen to a record: by its state, by a flag, or by the time at which it ended.
    pub(super) fn has_ended(&self, kind: usize) -> Option<Test> {
        // What is paid for may still have to be done.
        let goes_on = self
            .in_state(kind, |stems| stems.iter().any(|word| is_akin(word, "done") || is_akin(word, "sent")))
            .is_some();
        let is_ending = |word: &str| is_in("ENDED", word) && !(goes_on && word == "paid");
        let is_switch = |(_, field): &(usize, &Field)| {
            field.holds == Holds::Flag && field.naming.name.iter().all(|word| among(word, "is open activ"))
        };
        let is_off = || self.world.table(kind)?.top().find(is_switch).map(|(at, _)| Test::Empty(at));
        self.in_state(kind, |stems| is_ending(&stems.concat())).or_else(|| self.mark(kind, is_ending)).or_else(is_off)
    }

    /// "Unpaid" is any state before "paid", where a tool lists the states in the order that a record goes through them.
    pub(super) fn not_yet(&self, kind: usize, field: usize, word: &str) -> Option<Test> {
        let (table, _) = self.world.table(kind).zip(self.state(kind).filter(|(state, _)| *state == field))?;
        let (service, is_word) = (self.world.service, |value: &Value| stems_of(value) == [word]);
        let actions = service.actions.iter().filter(|action| action.kind == Some(kind)).flat_map(|action| &action.args);
        let mut args = actions.chain(service.kinds[kind].listers.iter().flat_map(|lister| &lister.args));
        let listed = &args.find(|arg| table.field_for(arg) == Some(field) && arg.choices.iter().any(is_word))?.choices;
        let is_alphabetical = listed.is_sorted_by_key(|value| text_of(value).to_lowercase());
        let earlier: Vec<_> = listed
            .iter()
            .take_while(|value| !is_word(value))
            .map(stems_of)
            .filter(|stems| !is_in("ENDED", &stems.concat()))
            .collect();
        self.in_state(kind, |stems| !is_alphabetical && earlier.iter().any(|other| other == stems))
    }

    /// The states that a tool's description wants or rules out: "Cancel a new or held X", "A closed X cannot be moved".
    fn stated(&self, action: &Action, kind: usize) -> Option<Test> {
        let about = &self.world.service.kinds[kind];
        let of_sentence = |(nth, sentence): (usize, &str)| {
            let words = split_words(sentence);
            let stems: Vec<String> = words.iter().map(|word| stem(word)).collect();
            let is_denial = words.iter().any(|word| lexicon::has("REFUSING", word));
            let is_limit = words.iter().any(|word| among(word, "only must"));
            let said = match stems.iter().position(|word| about.is_called(word)) {
                _ if is_denial && (is_limit || words.iter().any(|word| among(word, "not unless isn"))) => {
                    return None;
                }
                _ if is_denial && (action.deed != Deed::Update || stems.iter().any(|word| about.is_called(word))) => {
                    &stems[..]
                }
                _ if action.deed == Deed::Update => return None,
                _ if is_limit => &stems[..],
                Some(noun) if nth == 0 && noun > 0 => &stems[1..noun],
                _ => return None,
            };
            let is_result = |value: &[String]| !is_denial && closeness(&action.verb, value) > 0.0;
            let by_value = self.in_state(kind, |value| {
                !value.is_empty() && said.windows(value.len()).any(|run| run == value) && !is_result(value)
            });
            let is_open = !is_denial && said.iter().any(|word| is_in("UNDER_WAY", word));
            by_value
                .map(|test| test.negated_if(is_denial))
                .or_else(|| Some(self.has_ended(kind).filter(|_| is_open)?.negated_if(true)))
        };
        let tests: Vec<Test> =
            action.tool.description.split(['.', ';', '\n']).enumerate().filter_map(of_sentence).collect();
        (!tests.is_empty()).then_some(Test::All(tests))
    }

    /// The records that an action can still be meant for, where the request does not go by their state.
    pub(super) fn eligible(
        &self,
        action: &Action,
        kind: usize,
        values: &[(usize, NewValue)],
        is_one: bool,
    ) -> Option<Test> {
        let is_verb = |word: &str| closeness(word, std::slice::from_ref(&action.verb)) > 0.0;
        let done = || {
            self.in_state(kind, |stems| is_verb(&stems.concat()))
                .or_else(|| self.mark(kind, |word| is_verb(word) && is_in("ENDED", word)))
        };
        let is_for_open = ["cancelled", "done", "extend", "returned"].iter().any(|group| is_akin(&action.verb, group));
        let changes_course = |(at, value): &(usize, NewValue)| match value {
            NewValue::Time(..) => {
                ["start", "due", "end"].iter().any(|group| action.args[*at].naming.is(group))
                    || action.args[*at].naming.telling().next().is_none()
            }
            NewValue::Literal(state) => {
                action.args[*at].naming.is("state") && is_akin(&stem(&text_of(state).to_lowercase()), "cancelled")
            }
            _ => false,
        };
        let as_set = || {
            let ([(at, NewValue::Literal(value))], table) = (values, self.world.table(kind)?) else { return None };
            let field = table.field_for(&action.args[*at]).filter(|_| !is_one)?;
            (table.fields[field].holds == Holds::Flag || table.fields[field].naming.is("state"))
                .then(|| Test::OneOf(field, vec![value.clone()]))
        };
        let excluded = match action.deed {
            Deed::Other if is_for_open => self.has_ended(kind).or_else(done),
            Deed::Other => done(),
            Deed::Update if values.iter().any(changes_course) => self.has_ended(kind),
            Deed::Update => as_set(),
            Deed::Create | Deed::Remove => None,
        };
        self.stated(action, kind).or(excluded.map(|test| test.negated_if(true)))
    }

    /// Where one field holds the other party either way, another says which way the record went.
    pub(super) fn direction(&self, kind: usize, party: usize, phrase: &Phrase) -> Option<Test> {
        let (table, field) = (self.world.table(kind)?, self.world.field(kind, party));
        let is_party = field.holds == Holds::Address
            || field.link.is_some_and(|(other, _)| self.world.service.kinds[other].is_people());
        let way = match phrase.lead.last().map(String::as_str) {
            _ if !is_party || field.naming.is("owner") || phrase.is_negated || phrase.is_excepted => return None,
            Some("to") => ["out", "sent"],
            Some("from") => ["in", "receiv"],
            _ if phrase.is_owner || self.text.word(phrase.span.end) == "sent" => ["in", "receiv"],
            _ => return None,
        };
        table.top().filter(|(_, field)| field.holds == Holds::Category && field.values.len() == 2).find_map(
            |(at, field)| {
                let going = |starts: [&str; 2]| {
                    field.values.iter().find(|(_, stems)| starts.iter().any(|start| stems.concat().starts_with(start)))
                };
                going(["in", "receiv"]).and(going(["out", "sent"])).filter(|_| !field.naming.is("state"))?;
                Some(Test::OneOf(at, vec![going(way)?.0.clone()]))
            },
        )
    }
}
