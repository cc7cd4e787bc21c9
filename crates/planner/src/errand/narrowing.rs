//! Puts a selection's tests into a search's own arguments. They are tested again on the records.

use jiff::{ToSpan, ZonedDateTime};
use planwright_core::output::text_of;
use planwright_core::plan::Expr;
use serde_json::Value;

use super::ground::moments::stated_form;
use super::intent::{Selection, Test};
use super::naming::closeness;
use super::read::phrase::{Meaning, Phrase};
use super::read::times::Bound;
use super::reads::Args;
use super::service::{Argument, Lister};
use super::table::{Form, Table};
use crate::english::{among, stem};

/// Whether an argument bounds a time from below, if it bounds one at all.
fn is_lower(arg: &Argument) -> Option<bool> {
    let has = |words: &str| arg.slot.label.split(' ').any(|word| among(word, words));
    match (has("min from after since start gte"), has("max to before until end lte")) {
        (true, false) => Some(true),
        (false, true) => Some(false),
        _ => None,
    }
}

fn bounds_field(arg: &Argument, table: &Table, field: usize) -> bool {
    let own: Vec<&String> = arg.naming.telling().filter(|word| !among(word, "min max gte lte")).collect();
    let is_alone = table.fields.iter().filter(|field| field.form().is_some()).count() == 1;
    is_alone || !own.is_empty() && own.iter().all(|word| closeness(word, &table.fields[field].naming.name) >= 1.0)
}

/// The argument's value for a bound, so wide that no record within the bound is lost.
pub fn bound(arg: &Argument, from: Option<Bound>, until: Option<Bound>, now: &ZonedDateTime) -> Option<Value> {
    let (form, is_lower) = (stated_form(arg)?, is_lower(arg)?);
    // "Now" moves, and a plan may be run again.
    let Bound::At(time) = (if is_lower { from } else { until })? else { return None };
    let slack = match (is_lower, &form) {
        (true, _) if !arg.slot.label.contains("after") && (form.has_clock() || now.offset().is_zero()) => 0,
        (true, _) => -1,
        (false, Form::Text(_))
            if !form.has_clock() && (time.time() != jiff::civil::Time::midnight() || !now.offset().is_zero()) =>
        {
            1
        }
        (false, _) => 0,
    };
    form.write(time.checked_add(slack.days()).ok()?, now.time_zone())
}

fn all_tests(tests: &[Test]) -> Vec<&Test> {
    tests.iter().flat_map(|test| if let Test::All(inner) = test { all_tests(inner) } else { vec![test] }).collect()
}

/// The choices of a search that the words before its noun name, as in "the open issues", before any record is read.
pub fn by_choices(phrases: &[Phrase], kind: usize, lister: &Lister) -> Args {
    let is_plain = |phrase: &Phrase| {
        !phrase.is_negated
            && !phrase.is_excepted
            && !phrase.is_model
            && !phrase.follows("or")
            && phrase.joiner.is_none()
    };
    let nouns: Vec<usize> = (0..phrases.len()).filter(|at| phrases[*at].head == Some(kind)).collect();
    let ([noun], true) = (&nouns[..], phrases.iter().all(is_plain)) else { return Args::new() };
    let choice = |phrase: &Phrase| {
        let is_it = |choice: &&Value| text_of(choice).replace('_', " ").to_lowercase() == phrase.written;
        let found: Vec<_> = lister
            .args
            .iter()
            .filter(|arg| !arg.slot.is_list)
            .filter_map(|arg| Some((arg.name()?, arg.slot.choices.iter().find(is_it)?)))
            .collect();
        let [(name, value)] = found[..] else { return None };
        (phrase.is_modifier && !phrase.is_verb && phrase.meaning != Meaning::Every && !phrase.follows("and ,"))
            .then(|| (name.to_owned(), Expr::Literal(value.clone())))
    };
    let is_listed = phrases[..*noun].iter().any(|phrase| phrase.follows("and ,"));
    phrases[..*noun].iter().rev().map_while(choice).filter(|_| !is_listed).collect()
}

/// `looked_up` gives the value of a test that goes through another kind.
pub fn arguments(
    selection: &Selection,
    lister: &Lister,
    table: &Table,
    now: &ZonedDateTime,
    looked_up: &mut dyn FnMut(&Test) -> Option<Expr>,
) -> Args {
    let mut args = Args::new();
    for test in all_tests(&selection.tests) {
        let Some(field) = test.field() else { continue };
        for arg in lister.args.iter().filter(|arg| arg.paging().is_none() && !arg.slot.is_list) {
            let is_own = table.field_for(arg) == Some(field) && is_lower(arg).is_none() && !arg.takes_search_words();
            let is_searched = arg.takes_search_words()
                && table.fields[field].naming.name.iter().any(|word| {
                    arg.naming.about.contains(word)
                        || table.title() == Some(field) && arg.naming.says("title name") && *word == stem("name")
                });
            let value = match test {
                Test::Within(_, from, until) if bounds_field(arg, table, field) => {
                    bound(arg, *from, *until, now).map(Expr::Literal)
                }
                Test::OneOf(_, values)
                    if let [value] = &values[..]
                        && is_own
                        && (arg.slot.choices.is_empty() || arg.slot.choices.contains(value)) =>
                {
                    Some(Expr::Literal(value.clone()))
                }
                Test::OneOf(_, values)
                    if let [value @ Value::String(_)] = &values[..]
                        && is_searched =>
                {
                    Some(Expr::Literal(value.clone()))
                }
                Test::Holds(_, _, text) if is_searched => Some(Expr::Literal(text.clone().into())),
                Test::Linked(..)
                    if is_own || is_searched && table.fields[field].holds == super::table::Holds::Address =>
                {
                    looked_up(test)
                }
                _ => None,
            };
            if let Some((name, value)) = arg.name().zip(value) {
                args.entry(name.to_owned()).or_insert(value);
            }
        }
    }
    args
}
