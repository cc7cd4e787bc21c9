//! Times and lengths of time, as seconds.

use jaq_json::{Num, Val};
use jiff::civil::DateTime;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::{Outcome, numbers, quoted, text};

/// Forms in which day and month cannot be mistaken for each other. The first two are git's.
const FORMS: [&str; 11] = [
    "%Y-%m-%d %H:%M:%S%.f %z",
    "%a %b %d %H:%M:%S %Y %z",
    "%Y-%m-%d %H:%M:%S%.f %:z",
    "%a %b %d %Y %H:%M:%S GMT%z",
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y/%m/%d",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
];

fn seconds(length: SignedDuration) -> Val {
    if length.subsec_nanos() == 0 {
        Val::Num(Num::from_integral(length.as_secs()))
    } else {
        length.as_secs_f64().into()
    }
}

/// A call outside any run is given no time.
pub(super) fn now(given: &Val) -> Outcome {
    if *given == Val::Null { Ok(Val::Num(Num::from_integral(crate::system::now() / 1000))) } else { from_date(given) }
}

pub(super) fn from_date(value: &Val) -> Outcome {
    if matches!(value, Val::Num(_)) {
        return Ok(value.clone());
    }
    let time = time_of(text("fromdate", value)?.trim());
    let time = time
        .ok_or_else(|| format!("{} is not a date such as 2025-03-31; `strptime` reads other forms", quoted(value)))?;
    Ok(seconds(time.duration_since(Timestamp::UNIX_EPOCH)))
}

fn time_of(text: &str) -> Option<Timestamp> {
    let in_form = |form: &&str| {
        let parts = strtime::parse(form, text).ok()?;
        parts.offset().unwrap_or(Offset::UTC).to_timestamp(parts.to_datetime().ok()?).ok()
    };
    let civil = || {
        let (time, zone) = text.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((text, "UTC"));
        Some(time.trim_end_matches(" UTC").parse::<DateTime>().ok()?.in_tz(zone).ok()?.timestamp())
    };
    let as_in_mail = || rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    text.parse().ok().or_else(civil).or_else(as_in_mail).or_else(|| FORMS.iter().find_map(in_form))
}

pub(super) fn duration(value: &Val) -> Outcome {
    numbers::plain_number(value).or_else(|_| {
        let span: Option<Span> = text("duration", value)?.trim().parse().ok();
        let span = span.ok_or_else(|| format!("{} is not a length of time such as 90m or PT2H", quoted(value)))?;
        let length = span.to_duration(SpanRelativeTo::days_are_24_hours());
        length.map(seconds).map_err(|_| format!("{} has no fixed length, since months and years differ", quoted(value)))
    })
}
