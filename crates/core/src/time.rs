//! Times as tools write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::{Offset, TimeZone};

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

/// Gives the zone of times that name none. It is asked only when such a time meets one that does.
pub type Zone = fn() -> TimeZone;

pub fn utc() -> TimeZone {
    TimeZone::UTC
}

#[derive(Clone, Copy, Debug)]
pub enum Time {
    Instant(Timestamp),
    /// A day or a time with no offset.
    OnClock(DateTime),
}

impl Time {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // `%Y` also reads one digit, which would make a date of `1/2/3`.
        if text.len() > 100 || !text.as_bytes().windows(4).any(|year| year.iter().all(u8::is_ascii_digit)) {
            return None;
        }
        let in_form = |form: &&str| {
            let parts = strtime::parse(form, text).ok()?;
            let time = parts.to_datetime().ok()?;
            parts.offset().map_or(Some(Self::OnClock(time)), |offset| offset.to_timestamp(time).ok().map(Self::Instant))
        };
        let civil = || match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
            Some((time, zone)) => Some(Self::Instant(time.parse::<DateTime>().ok()?.in_tz(zone).ok()?.timestamp())),
            None => match text.strip_suffix(" UTC") {
                Some(time) => Offset::UTC.to_timestamp(time.parse().ok()?).ok().map(Self::Instant),
                None => text.parse().ok().map(Self::OnClock),
            },
        };
        let as_in_mail = || rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(Self::Instant);
        text.parse()
            .ok()
            .map(Self::Instant)
            .or_else(civil)
            .or_else(as_in_mail)
            .or_else(|| FORMS.iter().find_map(in_form))
    }

    pub fn instant(self, zone: Zone) -> Option<Timestamp> {
        match self {
            Self::Instant(instant) => Some(instant),
            Self::OnClock(time) => zone().to_timestamp(time).ok(),
        }
    }

    pub fn order(self, other: Self, zone: Zone) -> Option<std::cmp::Ordering> {
        match (self, other) {
            (Self::OnClock(own), Self::OnClock(other)) => Some(own.cmp(&other)),
            _ => Some(self.instant(zone)?.cmp(&other.instant(zone)?)),
        }
    }
}
