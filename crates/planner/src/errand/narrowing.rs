//! Puts a selection's tests into a search's own arguments. They are tested again on the records.

use jiff::{ToSpan, ZonedDateTime};
use planwright_core::plan::Expr;
use serde_json::Value;

use super::ground::moments::stated_form;
use super::intent::{Selection, Test};
use super::naming::closeness;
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
        (false, Form::Text(_)) if !form.has_clock() && (time.time() != jiff::civil::Time::midnight() || !now.offset().is_zero()) => 1,
        (false, _) => 0,
    };
    form.write(time.checked_add(slack.days()).ok()?, now.time_zone())
}

fn all_tests(tests: &[Test]) -> Vec<&Test> {
    tests.iter().flat_map(|test| if let Test::All(inner) = test { all_tests(inner) } else { vec![test] }).collect()
}

/// `looked_up` gives the value of a test that goes through another kind.
pub fn arguments(selection: &Selection, lister: &Lister, table: &Table, now: &ZonedDateTime, looked_up: &mut dyn FnMut(&Test) -> Option<Expr>) -> Args {
    let mut args = Args::new();
    for test in all_tests(&selection.tests) {
        let Some(field) = test.field() else { continue };
        for arg in lister.args.iter().filter(|arg| arg.paging().is_none() && !arg.slot.is_list) {
            let is_own = table.field_for(arg) == Some(field) && is_lower(arg).is_none() && !arg.takes_search_words();
            let is_searched = arg.takes_search_words() && table.fields[field].naming.name.iter().any(|word| arg.naming.about.contains(word) || table.title() == Some(field) && arg.naming.says("title name") && *word == stem("name"));
            let value = match test {
                Test::Within(_, from, until) if bounds_field(arg, table, field) => bound(arg, *from, *until, now).map(Expr::Literal),
                Test::OneOf(_, values) if let [value] = &values[..] && is_own && (arg.slot.choices.is_empty() || arg.slot.choices.contains(value)) => Some(Expr::Literal(value.clone())),
                Test::OneOf(_, values) if let [value @ Value::String(_)] = &values[..] && is_searched => Some(Expr::Literal(value.clone())),
                Test::Holds(_, _, text) if is_searched => Some(Expr::Literal(text.clone().into())),
                Test::Linked(..) if is_own || is_searched && table.fields[field].holds == super::table::Holds::Address => looked_up(test),
                _ => None,
            };
            if let Some((name, value)) = arg.name().zip(value) {
                args.entry(name.to_owned()).or_insert(value);
            }
        }
    }
    args
}
