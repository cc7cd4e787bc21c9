//! Times and lengths of time, as seconds.

use jaq_json::{Num, Val};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use planwright_core::time::{self, Time};

use super::{Outcome, numbers, quoted, text};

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
    let time = Time::parse(text("fromdate", value)?).and_then(|time| time.instant(time::utc));
    let time = time
        .ok_or_else(|| format!("{} is not a date such as 2025-03-31; `strptime` reads other forms", quoted(value)))?;
    Ok(seconds(time.duration_since(Timestamp::UNIX_EPOCH)))
}

/// A time with an offset as the user's clock shows it, so that it can be set against a day. Anything else stays.
pub(super) fn local(value: &Val) -> Val {
    match text("local", value).ok().and_then(Time::parse) {
        Some(Time::Instant(instant)) => Val::utf8_str(TimeZone::system().to_datetime(instant).to_string()),
        _ => value.clone(),
    }
}

pub(super) fn duration(value: &Val) -> Outcome {
    numbers::plain_number(value).or_else(|_| {
        let span: Option<Span> = text("duration", value)?.trim().parse().ok();
        let span = span.ok_or_else(|| format!("{} is not a length of time such as 90m or PT2H", quoted(value)))?;
        let length = span.to_duration(SpanRelativeTo::days_are_24_hours());
        length.map(seconds).map_err(|_| format!("{} has no fixed length, since months and years differ", quoted(value)))
    })
}
