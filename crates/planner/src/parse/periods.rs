//! Stretches of past time: "since March 3", "in 2024", "in the last two weeks".

use jiff::ToSpan;
use jiff::civil::Date;

use super::intent::{Filter, Period, Test};
use super::words::Words;
use crate::audit::Role;
use crate::english::among;
use crate::request::dates::{self, Tense};
use crate::request::{Kind, numbers};
use planwright_core::compare::Op;

/// The day, month or year that is named here, as its first day, the day after it, and where its words end.
fn stretch_at(words: &Words<'_>, at: usize, latest: Date) -> Option<(Date, Date, usize)> {
    let (token, today) = (words.is_free(at).then(|| words.token(at))?, words.context.today);
    let year_at = |at: usize| {
        let number = words.is_free(at).then(|| numbers::of(words.token(at))).flatten()?;
        (1900.0..2200.0).contains(&number.value).then_some(number.value as i16)
    };
    let month = |year: i16, month: i8, end: usize| {
        let first = Date::new(year, month, 1).ok()?;
        Some((first, first.checked_add(1.month()).ok()?, end))
    };
    if token.kind == Kind::Date {
        let day = dates::day_of(&token.text, today, Tense::Past)?;
        let date = if day.is_relative { day.date } else { dates::day_of(&token.text, latest, Tense::Past)?.date };
        return Some((date, date.tomorrow().ok()?, at + 1));
    }
    if let Some((end, number)) = words.phrase_at("MONTH", at) {
        let number: i8 = number.parse().ok()?;
        let year = year_at(end).unwrap_or(latest.year() - i16::from(number > latest.month()));
        return month(year, number, end + usize::from(year_at(end).is_some()));
    }
    if let Some((year, number)) = token.text.split_once('-').filter(|(year, _)| year.len() == 4) {
        return month(year.parse().ok()?, number.parse().ok()?, at + 1);
    }
    if among(&token.lower, "this last") {
        let (first, length) = match words.word(at + 1) {
            "week" => (today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?, 1.week()),
            "month" => (today.first_of_month(), 1.month()),
            "year" => (today.first_of_year(), 1.year()),
            _ => return None,
        };
        let first = if token.lower == "last" { first.checked_sub(length).ok()? } else { first };
        return Some((first, first.checked_add(length).ok()?, at + 2));
    }
    let first = Date::new(
        year_at(at).filter(|_| {
            among(words.word(at.wrapping_sub(1)), "in during from since before after for of between and")
        })?,
        1,
        1,
    )
    .ok()?;
    Some((first, first.checked_add(1.year()).ok()?, at + 1))
}

fn recent(words: &mut Words<'_>) -> Option<Period> {
    let patterns = [
        ("in|over|within|from|during|for the last|past <n>? PERIOD", true),
        ("older than <n>? PERIOD", false),
        ("newer than <n>? PERIOD", true),
    ];
    patterns.into_iter().find_map(|(pattern, is_since)| {
        words.take_with(pattern, Role::Operator, |words, found| {
            let length = dates::span_of(words.count(&found[0]).unwrap_or(1) as i64, words.word(found.span.end - 1))?;
            let day = Some(words.context.today.checked_sub(length).ok()?);
            Some(if is_since { Period { from: day, until: None } } else { Period { from: None, until: day } })
        })
    })
}

/// A date without a year is the last such one up to `latest`.
pub fn take(words: &mut Words<'_>, latest: Date) -> Option<Period> {
    let mut period = recent(words);
    for at in words.span.clone() {
        let Some((first, after, mut end)) = stretch_at(words, at, latest) else { continue };
        let lead = at.wrapping_sub(1 + usize::from(words.word(at.wrapping_sub(1)) == "the"));
        let cue = if words.is_free(lead) { words.word(lead) } else { "" };
        let is_range =
            among(words.word(end), "to until till through - and") && (words.word(end) != "and" || cue == "between");
        let known = period.get_or_insert_default();
        match (cue, stretch_at(words, end + 1, latest).filter(|_| is_range)) {
            (_, Some((_, last, range_end))) => {
                (*known, end) = (Period { from: Some(first), until: Some(last) }, range_end)
            }
            ("since", _) => known.from = Some(first),
            ("after", _) => known.from = Some(after),
            ("before", _) => known.until = Some(first),
            ("until" | "till" | "through" | "by", _) => known.until = Some(after),
            // Two separate days are more than one period can hold.
            _ if *known != Period::default() => continue,
            _ => *known = Period { from: Some(first), until: Some(after) },
        }
        let has_cue = among(cue, "since after before until till through by between from in on during for of");
        words.claim(&(if has_cue { lead } else { at }..end), Role::Operator);
    }
    period
}

impl Period {
    pub fn filters(&self, field: &str) -> Vec<Filter> {
        let bounds = [(Op::AtLeast, self.from), (Op::Less, self.until)];
        bounds.into_iter().filter_map(|(op, day)| Some(Filter::new(field, Test::Text(op, day?.to_string())))).collect()
    }
}
