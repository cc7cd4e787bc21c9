//! Numbers by their digits.
//!
//! `serde_json` keeps each number as the text that it was written in. So `==` on values tells `1.5` from `1.50`, and a
//! value must not be handed to a serialiser of another format, which would see each number as an object.

use std::cmp::Ordering;

use serde::de::DeserializeOwned;
use serde_json::{Number, Value};

/// A number of any length, which is compared exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    sign: i8,
    /// The value is `0.DIGITS` times ten to this power.
    power: i64,
    /// With no zero at either end.
    digits: Vec<u8>,
}

impl Decimal {
    /// Digits, with a sign, a point and an exponent at most.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (mut digits, exponent) = ([whole.as_bytes(), fraction.as_bytes()].concat(), exponent.parse::<i64>().ok()?);
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        let Some(first) = digits.iter().position(|digit| *digit != b'0') else {
            return Some(Self { sign: 0, power: 0, digits: Vec::new() });
        };
        digits.truncate(digits.iter().rposition(|digit| *digit != b'0')? + 1);
        digits.drain(..first);
        let power = exponent.checked_add(whole.len() as i64 - first as i64)?;
        Some(Self { sign: if text.starts_with('-') { -1 } else { 1 }, power, digits })
    }

    pub fn is_zero(&self) -> bool {
        self.sign == 0
    }

    pub fn is_whole(&self) -> bool {
        self.power >= self.digits.len() as i64
    }

    pub fn significant_digits(&self) -> usize {
        self.digits.len()
    }

    /// The digits as one whole number, and the power of ten that it is multiplied by.
    pub fn scaled(&self) -> Option<(i128, i64)> {
        let next = |sum: i128, digit: &u8| sum.checked_mul(10)?.checked_add(i128::from(digit - b'0'));
        let whole = self.digits.iter().try_fold(0, next)?;
        Some((whole * i128::from(self.sign), self.power.checked_sub(self.digits.len() as i64)?))
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = (self.power, &self.digits).cmp(&(other.power, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { by_size.reverse() } else { by_size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The float that is written as the same number, if there is one.
pub fn as_float(text: &str) -> Option<f64> {
    let float = text.parse::<f64>().ok().filter(|float| float.is_finite())?;
    (Decimal::parse(Number::from_f64(float)?.as_str()) == Decimal::parse(text)).then_some(float)
}

/// Whether the number would lose a digit, or gain an exponent, in a parser that has only 64-bit integers and floats.
pub fn is_wide(text: &str) -> bool {
    if !text.contains(['.', 'e', 'E']) {
        return text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
    }
    let has_exponent = |text: &str| text.contains(['e', 'E']);
    as_float(text).and_then(Number::from_f64).is_none_or(|float| has_exponent(float.as_str()) && !has_exponent(text))
}

/// Gives each number the one spelling that digests know it by: a fraction is written as a float, if that is the same number.
pub fn respell(value: &mut Value) {
    each_number(value, &|text| as_float(text).filter(|_| text.contains(['.', 'e', 'E']) || text == "-0"));
}

/// Makes a float of each number that is no 64-bit integer, as the first release did when it read one.
pub fn round(value: &mut Value) {
    each_number(value, &|text| {
        let is_whole = text.parse::<u64>().is_ok() || text.parse::<i64>().is_ok_and(|whole| whole < 0);
        text.parse().ok().filter(|_| !is_whole)
    });
}

fn each_number(value: &mut Value, float_for: &impl Fn(&str) -> Option<f64>) {
    match value {
        Value::Number(number) => {
            if let Some(float) = float_for(number.as_str()).and_then(Number::from_f64) {
                *number = float;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| each_number(item, float_for)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_number(field, float_for)),
        _ => {}
    }
}

/// As `serde_json::from_value`, which cannot take a 128-bit integer through a flattened, tagged or untagged type.
pub fn typed<T: DeserializeOwned>(value: &Value) -> serde_json::Result<T> {
    T::deserialize(value).or_else(|error| serde_json::from_str(&value.to_string()).map_err(|_| error))
}

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// A number as people write it: `$1,200.50`, `(3)`, `1.200,50 €`.
pub struct Written {
    /// As [`Decimal::parse`] takes it.
    pub plain: String,
    pub has_decimal_comma: bool,
    /// `1,234` and `1.234` mean something else where the comma is the decimal sign.
    pub is_ambiguous: bool,
}

pub fn written(text: &str) -> Option<Written> {
    fn bare(text: &str) -> &str {
        text.trim().trim_matches(CURRENCIES).trim()
    }
    let text = bare(text);
    let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let (sign, digits) = match bracketed.or(text.strip_prefix(['-', '−'])) {
        Some(digits) => ("-", bare(digits)),
        None => ("", bare(text.strip_prefix('+').unwrap_or(text))),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let read = |point: char, group: char| {
        let (whole, fraction) = digits.split_at(digits.find(point).unwrap_or(digits.len()));
        let groups: Vec<&str> = whole.split(|c| c == group || SPACERS.contains(&c)).collect();
        let is_grouped = (1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        (groups.len() == 1 || is_grouped)
            .then(|| format!("{sign}{}{}", groups.concat(), fraction.replacen(point, ".", 1)))
            .filter(|plain| plain.parse::<f64>().is_ok())
    };
    let (with_point, with_comma) = (read('.', ','), digits.contains(['.', ',']).then(|| read(',', '.')).flatten());
    let (has_decimal_comma, is_ambiguous) = (with_point.is_none(), with_point.is_some() && with_comma.is_some());
    Some(Written { plain: with_point.or(with_comma)?, has_decimal_comma, is_ambiguous })
}

/// A number with a plus sign, leading zeros or a bare point, as JSON has it.
pub fn as_json(plain: &str) -> Option<Number> {
    Decimal::parse(plain)?;
    let unsigned = plain.trim_start_matches(['-', '+']);
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let mantissa = mantissa.trim_start_matches('0').trim_end_matches('.');
    let zero = if mantissa.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    format!("{}{zero}{mantissa}{exponent}", if plain.starts_with('-') { "-" } else { "" }).parse().ok()
}
