//! Dates and times of day, relative ones too.

use std::sync::LazyLock;

use jiff::Span;
use jiff::civil::{Date, Time, Weekday};
use regex::Regex;

use super::numbers::{of_word, pattern};
use super::{Kind, Request};
use crate::english::verbs::{Act, act_of};
use crate::lexicon;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    let (day, year, unit) = (r"[0-9]{1,2}(?:st|nd|rd|th)?\b", r"(?:(?:, ?| )[0-9]{4})?", "(?:day|week|month|year)s?");
    let (count, weekday) = ("(?:[0-9]{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten)", WEEKDAYS.join("|"));
    let forms = [
        r"[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}(?:[T ][0-9]{2}:[0-9:]{2,5}(?:Z|[-+][0-9:]{5})?)?".to_owned(),
        r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}".to_owned(),
        format!(r"{month}\.? {day}{year}"),
        format!("{day} (?:of )?{month}{year}"),
        format!("(?:(?:next|last|this|coming) )?(?:{weekday})"),
        format!("day after tomorrow|today|tonight|tomorrow|yesterday|{count} {unit} (?:ago|from now|from today)"),
    ];
    pattern(&format!(r"(?i-u)^(?:{})\b", forms.join("|")))
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^(?:([0-9]{1,2})(?::([0-9]{2}))?(?::[0-9]{2})? ?([ap])(?:m\b|\.m\.)|([0-9]{1,2}):([0-9]{2})(?::[0-9]{2})?\b|(noon|midnight)\b)",
    )
});

pub(super) fn recognize(text: &str) -> Option<(usize, Kind)> {
    let date = DATE.find(text).map(|found| (found.len(), Kind::Date));
    // A date may also be the start of a file's name.
    let goes_on = |length: usize| {
        text[length..].strip_prefix(['.', '-', '/']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    };
    date.or_else(|| TIME.find(text).map(|found| (found.len(), Kind::Time))).filter(|(length, _)| !goes_on(*length))
}

pub struct Day {
    pub date: Date,
    /// Whether the text means this date to any reader. "June 5" does not, and "tomorrow" does only today.
    pub is_spelt_out: bool,
    pub is_relative: bool,
}

/// Which way a date without a year, or a weekday, lies from today.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tense {
    Past,
    Future,
}

/// The tense of the clause that a token is in. It is past if that speaks of what has happened or has been recorded.
pub fn tense_at(request: &Request, at: usize) -> Tense {
    let span =
        request.clauses.iter().map(|clause| clause.span.clone()).find(|span| span.contains(&at)).unwrap_or(at..at);
    let says = |class: &str| span.clone().any(|at| lexicon::has(class, request.word(at)));
    let makes = span
        .clone()
        .next()
        .and_then(|first| act_of(request.word(first)))
        .is_some_and(|act| matches!(act, Act::Create | Act::Change));
    if !says("FUTURE") && (says("PAST") || says("RECORDED") && !makes) { Tense::Past } else { Tense::Future }
}

/// `None` where the text is ambiguous, as 01/02/2024 is, or names no real date.
pub fn day_of(text: &str, today: Date, tense: Tense) -> Option<Day> {
    let words = crate::english::split_words(text);
    let numbers: Vec<i16> = words.iter().filter_map(|word| word.parse().ok()).collect();
    let month =
        words.iter().find_map(|word| MONTHS.iter().position(|month| word.starts_with(month))).map(|at| at as i16 + 1);
    let on = |year: i16, month: i16, day: i16| Date::new(year, i8::try_from(month).ok()?, i8::try_from(day).ok()?).ok();
    let (date, is_spelt_out) = match (month, numbers.as_slice()) {
        (Some(month), &[day, year]) => (on(year, month, day)?, true),
        (Some(month), &[day]) => {
            let is_in_tense = |date: &Date| if tense == Tense::Past { *date <= today } else { *date >= today };
            let other_year = today.year() + if tense == Tense::Past { -1 } else { 1 };
            (on(today.year(), month, day).filter(is_in_tense).or(on(other_year, month, day))?, false)
        }
        (None, &[year @ 1000..=9999, month, day, ..]) => (on(year, month, day)?, true),
        (None, &[day @ 13..=31, month, year] | &[month, day @ 13..=31, year]) => (on(year, month, day)?, false),
        (None, &[day, month, year]) => (on(year, month, day).filter(|_| day == month)?, false),
        _ => return Some(Day { date: relative(&words, today, tense)?, is_spelt_out: false, is_relative: true }),
    };
    Some(Day { date, is_spelt_out, is_relative: false })
}

fn relative(words: &[String], today: Date, tense: Tense) -> Option<Date> {
    let has = |word: &str| words.iter().any(|one| one == word);
    if let Some(at) = WEEKDAYS.iter().position(|weekday| has(weekday)) {
        let weekday = Weekday::from_monday_zero_offset(at as i8).ok()?;
        return if has("this") && today.weekday() == weekday {
            Some(today)
        } else {
            let is_past = has("last") || (tense == Tense::Past && !has("next") && !has("coming"));
            today.nth_weekday(if is_past { -1 } else { 1 }, weekday).ok()
        };
    }
    let span = match words {
        [count, unit, ..] if has("ago") || has("from") => {
            let count = count.parse().ok().or(of_word(count).map(|count| count as i64)).unwrap_or(1)
                * if has("ago") { -1 } else { 1 };
            span_of(count, unit)?
        }
        _ if has("tomorrow") => Span::new().days(1 + i64::from(has("after"))),
        _ => Span::new().days(-i64::from(has("yesterday"))),
    };
    today.checked_add(span).ok()
}

pub fn span_of(count: i64, unit: &str) -> Option<Span> {
    match unit.trim_end_matches('s') {
        "day" => Span::new().try_days(count).ok(),
        "week" => Span::new().try_weeks(count).ok(),
        "month" => Span::new().try_months(count).ok(),
        "year" => Span::new().try_years(count).ok(),
        _ => None,
    }
}

pub fn time_of(text: &str) -> Option<Time> {
    let parts = TIME.captures(text)?;
    let number = |at: usize| parts.get(at).and_then(|part| part.as_str().parse::<i8>().ok());
    let is = |at: usize, word: &str| parts.get(at).is_some_and(|part| part.as_str().eq_ignore_ascii_case(word));
    let hour = number(1)
        .map(|hour| hour % 12 + if is(3, "p") { 12 } else { 0 })
        .or(number(4))
        .unwrap_or(if is(6, "noon") { 12 } else { 0 });
    Time::new(hour, number(2).or(number(5)).unwrap_or(0), 0, 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_date_lies_on_the_side_of_today_that_its_words_or_the_tense_say() {
        let sunday = date(2030, 12, 29);
        for (text, tense, expected) in [
            ("December 13", Tense::Past, Some("2030-12-13")),
            ("December 13", Tense::Future, Some("2031-12-13")),
            ("3rd of May 2024", Tense::Future, Some("2024-05-03")),
            ("friday", Tense::Past, Some("2030-12-27")),
            ("next friday", Tense::Past, Some("2031-01-03")),
            ("this sunday", Tense::Future, Some("2030-12-29")),
            ("day after tomorrow", Tense::Future, Some("2030-12-31")),
            ("two weeks ago", Tense::Future, Some("2030-12-15")),
            ("13/02/2024", Tense::Past, Some("2024-02-13")),
            ("01/02/2024", Tense::Past, None),
            ("February 30 2024", Tense::Past, None),
        ] {
            assert_eq!(day_of(text, sunday, tense).map(|day| day.date.to_string()).as_deref(), expected, "{text}");
        }
    }
}
