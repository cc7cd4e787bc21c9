//! Which of the records that were read pass a test. It only guides the choice of a reading: the plan's `jq` decides.

use std::borrow::Cow;
use std::collections::HashMap;

use jiff::civil::DateTime;
use planwright_core::compare::Op;
use planwright_core::output::text_of;
use serde_json::Value;

use crate::errand::intent::{Lookup, Order, Selection, Test};
use crate::errand::read::times::Bound;
use crate::errand::table::Field;
use crate::errand::world::World;

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

pub fn compare(left: f64, op: Op, right: f64) -> bool {
    match op {
        Op::Less => left < right,
        Op::AtMost => left <= right,
        Op::Greater => left > right,
        Op::AtLeast => left >= right,
        Op::NotEqual => left != right,
        _ => left == right,
    }
}

fn combine(world: &World<'_>, kind: usize, tests: &[Test], needs_all: bool) -> Option<Vec<bool>> {
    let start = vec![needs_all; world.table(kind)?.count?];
    tests.iter().try_fold(start, |known, test| {
        let pairs = known.into_iter().zip(rows(world, kind, test)?);
        Some(pairs.map(|(one, other)| if needs_all { one && other } else { one || other }).collect())
    })
}

/// How many of the records that are looked up hold each value.
fn tally<'w>(world: &'w World<'_>, lookup: &Lookup) -> Option<HashMap<Cow<'w, str>, f64>> {
    let theirs = world.field(lookup.kind, lookup.field).cells.iter().zip(rows(world, lookup.kind, &lookup.test)?);
    let mut counts = HashMap::new();
    for value in theirs.filter(|(_, passes)| *passes).flat_map(|(cell, _)| cell) {
        *counts.entry(text_of(value)).or_default() += 1.0;
    }
    Some(counts)
}

/// `None` where no records were read.
pub fn rows(world: &World<'_>, kind: usize, test: &Test) -> Option<Vec<bool>> {
    world.table(kind)?.count?;
    let cells = |field: usize| world.field(kind, field).cells.iter();
    let each = |field: usize, passes: &dyn Fn(&Value) -> bool| {
        Some(cells(field).map(|cell| cell.iter().any(passes)).collect())
    };
    match test {
        Test::Given(_) => None,
        Test::OneOf(field, values) => each(*field, &|value| values.contains(value)),
        Test::Holds(field, place, text) => each(*field, &|value| {
            let (own, text) = (text_of(value).to_lowercase(), text.to_lowercase());
            match *place {
                "start" => own.starts_with(&text),
                "end" => own.ends_with(&text),
                _ => own.contains(&text),
            }
        }),
        Test::Number(field, op, bound) => {
            each(*field, &|value| number(value).is_some_and(|own| compare(own, *op, *bound)))
        }
        Test::Fields(left, op, right) => {
            let first = |cell: &[Value]| number(cell.first()?);
            let passes = |(one, other): (&Vec<Value>, &Vec<Value>)| {
                first(one).zip(first(other)).is_some_and(|(one, other)| compare(one, *op, other))
            };
            Some(cells(*left).zip(cells(*right)).map(passes).collect())
        }
        Test::Within(field, from, until) => {
            let [from, until] = [from, until]
                .map(|bound| bound.map(|bound| if let Bound::At(time) = bound { time } else { world.now.datetime() }));
            let passes =
                |time: DateTime| from.is_none_or(|from| time >= from) && until.is_none_or(|until| time < until);
            Some(world.field(kind, *field).times.iter().map(|time| time.is_some_and(passes)).collect())
        }
        Test::Empty(field) => Some(
            cells(*field)
                .map(|cell| cell.iter().all(|value| value == false || value == "false" || number(value) == Some(0.0)))
                .collect(),
        ),
        Test::Linked(field, lookup) => {
            let keys = tally(world, lookup)?;
            each(*field, &|value| keys.contains_key(&text_of(value)))
        }
        Test::Counted(field, lookup, op, bound) => {
            let keys = tally(world, lookup)?;
            each(*field, &|value| compare(keys.get(&text_of(value)).copied().unwrap_or_default(), *op, *bound))
        }
        Test::Not(inner) => Some(rows(world, kind, inner)?.into_iter().map(|passes| !passes).collect()),
        Test::Any(tests) => combine(world, kind, tests, false),
        Test::All(tests) => combine(world, kind, tests, true),
    }
}

pub fn count(rows: &[bool]) -> usize {
    rows.iter().filter(|passes| **passes).count()
}

fn rank(field: &Field, order: &Order, row: usize) -> Option<f64> {
    Some(match field.cells[row].first()? {
        _ if field.form().is_some() => field.times[row]?.duration_since(DateTime::ZERO).as_secs_f64(),
        value if order.scale.is_empty() => number(value)?,
        value => order.scale.iter().position(|step| step == value)? as f64,
    })
}

/// The positions of the records that a selection takes.
pub fn selected(world: &World<'_>, selection: &Selection) -> Option<Vec<usize>> {
    let side = selection.order.iter().flat_map(|order| &order.side);
    let tests: Vec<Test> = selection.tests.iter().chain(side).cloned().collect();
    let passing = combine(world, selection.kind, &tests, true)?;
    let passing = (0..passing.len()).filter(|row| passing[*row]);
    let Some(order) = &selection.order else { return Some(passing.collect()) };
    let counts = order.counted.as_ref().and_then(|lookup| tally(world, lookup));
    let field = world.field(selection.kind, order.field);
    let ranked = passing.filter_map(|row| {
        let rank = match &counts {
            Some(counts) => counts.get(&text_of(field.cells[row].first()?)).copied().unwrap_or_default(),
            None => rank(field, order, row)?,
        };
        Some((if order.is_descending { -rank } else { rank }, row))
    });
    let mut ranked: Vec<(f64, usize)> = ranked.collect();
    ranked.sort_by(|left, right| left.0.total_cmp(&right.0));
    let last = ranked.get(order.count - 1).map_or(f64::MAX, |(rank, _)| *rank);
    Some(ranked.into_iter().take_while(|(rank, _)| *rank <= last).map(|(_, row)| row).collect())
}
