//! Lengths of time, written as `"30s"` or as a number of seconds.

use std::time::Duration;

use serde::Serializer;
use serde_json::Value;

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];
const LONGEST: Duration = Duration::from_secs(365 * 86_400);

pub fn read(value: &Value) -> Option<Duration> {
    let millis = match value {
        Value::Number(seconds) => seconds.as_f64()? * 1000.0,
        Value::String(text) => millis_of(text.trim())?,
        _ => return None,
    };
    let duration = Duration::from_millis(millis.round() as u64);
    (!duration.is_zero() && duration <= LONGEST).then_some(duration)
}

/// Adds up parts such as `1m 30s`.
fn millis_of(mut text: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0.0;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c| !is_digit(c)).unwrap_or(text.len()));
        let (unit, rest) = rest.split_at(rest.find(is_digit).unwrap_or(rest.len()));
        let unit = match unit.trim() {
            "" | "sec" | "second" | "seconds" => "s",
            "min" | "minute" | "minutes" => "m",
            "hour" | "hours" => "h",
            "day" | "days" => "d",
            short => short,
        };
        total += number.parse::<f64>().ok()? * UNITS.iter().find(|(name, _)| *name == unit)?.1 as f64;
        text = rest;
    }
    Some(total)
}

pub fn format(duration: Duration) -> String {
    let millis = duration.as_millis() as u64;
    let (unit, size) = UNITS.into_iter().find(|(_, size)| millis.is_multiple_of(*size)).unwrap_or(("ms", 1));
    format!("{}{unit}", millis / size)
}

pub(super) fn serialize<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format(duration.unwrap_or_default()))
}
