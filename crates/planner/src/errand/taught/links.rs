//! Finds where a taught plan holds the values of its request, and puts other values there.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use planwright_core::{pointer, seen};
use regex::Regex;
use serde_json::Value;

use crate::english::split_words;
use crate::errand::ground::number;
use crate::errand::read::times::{Bound, Period};
use crate::errand::read::{Amount, Unit};
use crate::errand::table::Form;
use crate::request::numbers::pattern;

const DAY: i64 = 86_400;

/// A literal in a plan's steps.
#[derive(Clone, Debug)]
pub struct Site {
    pub pointer: String,
    pub value: Value,
    /// It is a filter or a command, in which a value must stay a value.
    pub is_code: bool,
}

pub fn sites(steps: &Value) -> Vec<Site> {
    fn gather(value: &Value, place: String, is_code: bool, found: &mut Vec<Site>) {
        match value {
            Value::Object(fields) if ["$from", "$item", "$input"].iter().any(|form| fields.contains_key(*form)) => {}
            Value::Object(fields) => fields.iter().for_each(|(key, inner)| {
                gather(
                    inner,
                    pointer::join(&place, key),
                    is_code || crate::english::among(key, "filter exec command script sql"),
                    found,
                )
            }),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| gather(item, pointer::join(&place, at), is_code, found))
            }
            Value::String(text) if text.starts_with('/') && place.ends_with("/path") && !text.contains('.') => {}
            Value::String(_) | Value::Number(_) => found.push(Site { pointer: place, value: value.clone(), is_code }),
            _ => {}
        }
    }
    let mut found = Vec::new();
    for (at, step) in steps.as_array().into_iter().flatten().enumerate() {
        ["args", "for_each", "when"]
            .iter()
            .for_each(|key| gather(&step[key], format!("/{at}/{key}"), false, &mut found));
    }
    found
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    AsWritten,
    Lower,
    Upper,
    Title,
    /// Lower or upper case, with this between the words.
    Joined(char, bool),
}

impl Spelling {
    const ALL: [Self; 7] = [
        Self::AsWritten,
        Self::Lower,
        Self::Upper,
        Self::Title,
        Self::Joined('_', false),
        Self::Joined('_', true),
        Self::Joined('-', false),
    ];

    fn apply(self, text: &str) -> String {
        let title = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        match self {
            Self::AsWritten => text.to_owned(),
            Self::Lower => text.to_lowercase(),
            Self::Upper => text.to_uppercase(),
            Self::Title => text.split(' ').map(title).collect::<Vec<_>>().join(" "),
            Self::Joined(mark, false) => split_words(text).join(&mark.to_string()),
            Self::Joined(mark, true) => split_words(text).join(&mark.to_string()).to_uppercase(),
        }
    }
}

/// How a number in the plan follows from an amount.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    factor: f64,
    plus: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Text(Spelling),
    Number(Scaling),
    /// So many seconds from the start of a period, or from its end.
    Time {
        from_end: bool,
        seconds: i64,
        form: Form,
    },
    /// So many seconds from the start of the day, and so many times a length that the request gives.
    Today {
        seconds: i64,
        lengths: i64,
        form: Form,
    },
}

/// One place that a value of the request went to.
#[derive(Clone, Debug)]
pub struct Link {
    pub site: usize,
    /// `None` for the whole literal.
    pub bytes: Option<Range<usize>>,
    pub rule: Rule,
}

pub enum Given<'a> {
    Text(&'a str),
    Amount(Amount),
    Period(Period),
    Nothing,
}

fn is_quoted_at(code: &str, at: usize) -> bool {
    code[..at].replace("\\\\", "").replace("\\\"", "").matches('"').count() % 2 == 1
}

pub fn of_text(sites: &[Site], written: &str) -> Vec<Link> {
    let mut found = Vec::new();
    for (at, site) in sites.iter().enumerate() {
        let Some(text) = site.value.as_str() else { continue };
        // A word that is already in lower case does not show that the plan lowers it, but a filter that lowers the other side does.
        let lowers = site.pointer.contains("/vars/") || site.is_code;
        let is_lowered = |other: &Site| {
            other.is_code
                && other.pointer.split('/').nth(1) == site.pointer.split('/').nth(1)
                && other.value.as_str().is_some_and(|code| code.contains("downcase"))
        };
        let first = (lowers && sites.iter().any(is_lowered)).then_some(Spelling::Lower);
        for spelling in first.into_iter().chain(Spelling::ALL) {
            let spelt = spelling.apply(written);
            let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric() && c != '_');
            let is_word = |start: &usize| {
                is_edge(text[..*start].chars().next_back()) && is_edge(text[start + spelt.len()..].chars().next())
            };
            let is_value = |start: &usize| {
                !site.pointer.ends_with("/filter") || is_quoted_at(text, *start) && text[..*start].ends_with(['"', '^'])
            };
            let places: Vec<usize> =
                text.match_indices(&spelt).map(|(start, _)| start).filter(is_word).filter(is_value).collect();
            found.extend(places.iter().map(|start| Link {
                site: at,
                bytes: (spelt != text).then_some(*start..start + spelt.len()),
                rule: Rule::Text(spelling),
            }));
            if !places.is_empty() {
                break;
            }
        }
    }
    found
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^\w.\[$:%-])([0-9]+(?:\.[0-9]+)?)\b"));
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{2}[/.][0-9]{2}[/.][0-9]{4})(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2})?(?:Z|[-+][0-9]{2}:[0-9]{2})?)?|\b1[0-9]{9}\b",
    )
});

fn base(amount: Amount) -> f64 {
    amount.seconds().map_or(amount.value, |seconds| seconds as f64)
}

pub fn of_amount(sites: &[Site], amount: Amount) -> Vec<Link> {
    let scaling = |factor: f64, plus: f64| Scaling { factor, plus };
    let scalings = match amount.unit {
        Unit::Time(_) => [1.0, 60.0, 3600.0, 86_400.0, 604_800.0, 2_592_000.0, 0.001]
            .into_iter()
            .flat_map(|unit| [scaling(1.0 / unit, 0.0), scaling(-1.0 / unit, 0.0)])
            .collect(),
        Unit::Percent => vec![
            scaling(1.0, 0.0),
            scaling(-1.0, 0.0),
            scaling(0.01, 0.0),
            scaling(0.01, 1.0),
            scaling(-0.01, 1.0),
            scaling(1.0, 100.0),
            scaling(-1.0, 100.0),
        ],
        _ => vec![scaling(1.0, 0.0), scaling(-1.0, 0.0), scaling(100.0, 0.0)],
    };
    let fitting = |number: f64| {
        scalings
            .iter()
            .copied()
            .find(|scaling| (base(amount) * scaling.factor + scaling.plus - number).abs() < 1e-9)
            .map(Rule::Number)
    };
    let (mut whole, mut inner) = (Vec::new(), Vec::new());
    // The size of a page is the plan's own choice.
    let is_paging = |site: &Site| {
        site.pointer.rsplit('/').next().is_some_and(|name| crate::lexicon::has("PAGING", &split_words(name).join(" ")))
            && !site.pointer.contains("/vars/")
    };
    for (at, site) in sites.iter().enumerate().filter(|(_, site)| !is_paging(site)) {
        let text = site.value.as_str().unwrap_or_default();
        whole.extend(site.value.as_f64().or(text.parse().ok()).and_then(fitting).map(|rule| Link {
            site: at,
            bytes: None,
            rule,
        }));
        let numbers = NUMBER.captures_iter(text).filter_map(|found| found.get(1)).filter(|found| {
            found.len() < text.len() && !TIME.find_iter(text).any(|time| time.range().contains(&found.start()))
        });
        inner.extend(numbers.filter_map(|found| {
            Some(Link { site: at, bytes: Some(found.range()), rule: fitting(found.as_str().parse().ok()?)? })
        }));
    }
    // Code has small numbers and units of its own, so a number in it counts only if it stands alone.
    let is_clear = inner.len() == 1 || amount.value > 3.0 && inner.windows(2).all(|pair| pair[0].rule == pair[1].rule);
    let is_needed = whole.is_empty() || amount.value > 3.0 && amount.seconds().is_none();
    [whole, if is_clear && is_needed { inner } else { Vec::new() }].concat()
}

/// A site, the bytes in it if it holds more, and the ways to read them on the user's clock.
type WrittenTime = (usize, Option<Range<usize>>, Vec<(Form, DateTime)>);

/// The times that a plan spells out.
pub fn times(sites: &[Site], zone: &TimeZone) -> Vec<WrittenTime> {
    let mut found = Vec::new();
    for (at, site) in sites.iter().enumerate() {
        let text = planwright_core::output::text_of(&site.value);
        for time in TIME.find_iter(&text) {
            let clock = if time.as_str().contains(':') { " %H:%M" } else { "" };
            let either = ["%d/%m/%Y", "%m/%d/%Y"].map(|form| Form::Text(format!("{form}{clock}")));
            let forms = match (time.as_str().parse::<i64>(), seen::time_form([time.as_str()])) {
                (Ok(_), _) => vec![Form::Count(1)],
                (_, Some(form)) => vec![Form::Text(form.to_owned())],
                _ => either.into(),
            };
            let value = time.as_str().parse::<i64>().map_or_else(|_| time.as_str().into(), Value::from);
            let instant = value
                .as_i64()
                .and_then(|second| jiff::Timestamp::from_second(second).ok())
                .or(time.as_str().parse().ok());
            let read = |form: Form| {
                Some((form.clone(), instant.map(|instant| zone.to_datetime(instant)).or_else(|| form.read(&value))?))
            };
            found.push((
                at,
                (time.len() < text.len()).then(|| time.range()),
                forms.into_iter().filter_map(read).collect(),
            ));
        }
    }
    found
}

/// How a time in the plan follows from a period: as its start, its end, or the last moment or day in it.
pub fn of_period(period: Period, form: &Form, time: DateTime) -> Option<Rule> {
    let from = |from_end: bool, bound: Option<Bound>, offsets: &[i64]| {
        let Some(Bound::At(bound)) = bound else { return None };
        let seconds = offsets.iter().find(|seconds| {
            form.write(bound.saturating_add(seconds.seconds()), &TimeZone::UTC) == form.write(time, &TimeZone::UTC)
        })?;
        Some(Rule::Time { from_end, seconds: *seconds, form: form.clone() })
    };
    let is_one_day = period.day.is_some() && !period.is_open;
    let at_some_hour = || {
        period
            .day
            .filter(|day| *day == time.date() && is_one_day && period.clock.is_none())
            .map(|day| time.duration_since(day.into()).as_secs())
    };
    from(false, period.from, &[0])
        .or_else(|| from(true, period.until, &[0, -1, -60, -DAY]))
        .or_else(|| from(false, period.from, &[-1, at_some_hour()?]))
        .or_else(|| from(false, period.from, &[-1]))
}

impl Rule {
    fn value(&self, given: &Given<'_>, now: &jiff::ZonedDateTime) -> Option<Value> {
        match (self, given) {
            (Self::Text(spelling), Given::Text(text)) => Some(spelling.apply(text).into()),
            (Self::Number(Scaling { factor, plus }), Given::Amount(amount)) => {
                Some(number(base(*amount) * factor + plus))
            }
            (Self::Time { from_end, seconds, form }, Given::Period(period)) => {
                let Bound::At(bound) = (if *from_end { period.until } else { period.from })? else { return None };
                form.write(bound.checked_add(seconds.seconds()).ok()?, now.time_zone())
            }
            (Self::Today { seconds, lengths, form }, _) => {
                let length = if let Given::Amount(amount) = given { amount.seconds()? } else { 0 };
                form.write(
                    DateTime::from(now.date()).checked_add((seconds + lengths * length).seconds()).ok()?,
                    now.time_zone(),
                )
            }
            _ => None,
        }
    }
}

/// The steps with new values at the links. `None` if one of them cannot stand there safely.
pub fn fill(
    steps: &Value,
    sites: &[Site],
    mut links: Vec<(&Link, &Given<'_>)>,
    now: &jiff::ZonedDateTime,
) -> Option<Value> {
    let mut steps = steps.clone();
    links.sort_by_key(|(link, _)| std::cmp::Reverse(link.bytes.as_ref().map(|bytes| bytes.start)));
    for (link, given) in links {
        let (site, value) = (&sites[link.site], link.rule.value(given, now)?);
        let (text, place) = (planwright_core::output::text_of(&value).into_owned(), steps.pointer_mut(&site.pointer)?);
        let marks = if site.pointer.ends_with("/filter") { " -_@.:/+&,'" } else { "-_@.:/+" };
        if site.is_code
            && (!text.chars().all(|c| c.is_alphanumeric() || marks.contains(c))
                || text.starts_with('-') && value.is_string())
        {
            return None;
        }
        match (&link.bytes, place) {
            (Some(bytes), Value::String(own)) => own.replace_range(bytes.clone(), &text),
            (_, place @ Value::String(_)) => *place = text.into(),
            (_, place) => *place = value,
        }
    }
    Some(steps)
}
