//! Conditions that the agenda itself can settle: "if milk is on my list", "if it is after six".

use jiff::civil::DateTime;
use planwright_core::compare::Op;
use serde_json::Value;

use super::super::Words;
use super::chore::{Chore, Entries};
use super::lists;
use super::moments::Moment;
use crate::audit::Role;
use crate::errand::read::Text;
use crate::request::Kind;

/// The words hold if `field` of what the chore gives compares so with `value`, unless they are denied.
#[derive(Debug, PartialEq)]
pub struct Probe {
    pub chore: Chore,
    pub field: &'static str,
    pub op: Op,
    pub value: Value,
    pub is_denied: bool,
}

fn on_the_clock(words: &mut Words<'_>, text: &Text, now: DateTime) -> Option<(Chore, &'static str, Op, Value)> {
    words.take("^ it|it's|its|today|time", Role::Reference)?;
    if let Some(day) = words.span.clone().find(|at| words.is_free(*at) && words.token(*at).kind == Kind::Date) {
        let name = Some(words.word(day))
            .filter(|name| name.ends_with("day") && !name.contains(' ') && !["today", "yesterday"].contains(name))?;
        words.claim(&(day..day + 1), Role::Value);
        return Some((Chore::TellTime(Vec::new()), "weekday", Op::Equal, name.into()));
    }
    // "After six" may be either half of the day, which only the speaker knows.
    let [clock] = Moment::take(words, text, words.span.clone(), now, false)?.clocks[..] else { return None };
    let is_later = words.take("after|past|later", Role::Condition).is_some();
    (is_later || words.take("before|earlier", Role::Condition).is_some()).then_some(())?;
    words.strike("than", Role::Filler);
    let minutes = i32::from(clock.hour()) * 60 + i32::from(clock.minute());
    Some((Chore::TellTime(Vec::new()), "minutes", if is_later { Op::AtLeast } else { Op::Less }, minutes.into()))
}

fn on_the_agenda(words: &mut Words<'_>) -> Option<(Chore, &'static str, Op, Value)> {
    let list = lists::take_list(words);
    let kind = if list.is_some() { "item" } else { words.take("(KEPT)", Role::Place)?[0].meaning };
    let mut entries = Entries { list: list.filter(|name| !name.is_empty()), ..Entries::of(kind) };
    let is_empty = words.strike("EMPTY", Role::Condition);
    words.strike(
        "is|are|there|there's|has|have|contains|i|we|running|set|anything|something|already|yet|still|any",
        Role::Condition,
    );
    if kind == "item" && !words.is_spent() {
        entries.texts = Some(lists::take_items(words, "")).filter(
            |items| matches!(&items[..], [only] if !only.contains(char::is_numeric) && !only.contains(" or ")),
        )?;
    }
    Some((Chore::Show(entries), "count", if is_empty { Op::Equal } else { Op::Greater }, 0.into()))
}

/// `said` is what follows the "if".
pub fn probe(said: &str, now: DateTime) -> Option<Probe> {
    let read = |words: &mut Words<'_>, text: &Text| {
        let is_denied = words.take("NOT", Role::Condition).is_some();
        let (chore, field, op, value) = words.attempt(on_the_agenda).or_else(|| on_the_clock(words, text, now))?;
        Some(Probe { chore, field, op, value, is_denied })
    };
    super::with_words(said, now, read).ok()
}
