//! Numbers as people write them, and sums as people expect them.

use jaq_json::{Num, Val};
use jaq_std::ValT;
use planwright_core::number::{self, written};

use super::{Outcome, json, quoted};

/// Digits, with a sign, a point and an exponent at most. Where a float would change them, they are kept.
pub(super) fn plain(text: &str) -> Option<Val> {
    let fraction = || {
        let exact = number::as_json(text)?;
        let float = text.parse().ok().filter(|float: &f64| float.is_finite())?;
        Some(if number::is_wide(exact.as_str()) { Num::Dec(exact.to_string().into()) } else { Num::Float(float) })
    };
    Num::from_str_radix(text, 10).or_else(fraction).map(Val::Num)
}

pub(super) fn plain_number(value: &Val) -> Outcome {
    match value {
        Val::Num(_) => Ok(value.clone()),
        _ => plain(json::text(value).trim()).ok_or_else(|| not_a_number(value)),
    }
}

/// Whether it has more than the 17 digits with which any float can be written.
pub(super) fn has_long_fraction(value: &Val) -> bool {
    let Val::Num(Num::Dec(text)) = value else { return false };
    text.len() > 18 && number::Decimal::parse(text).is_some_and(|exact| exact.significant_digits() > 17)
}

fn not_a_number(value: &Val) -> String {
    format!("{} is not a number", quoted(value))
}

pub(super) fn number(value: &Val) -> Outcome {
    match value {
        Val::Num(_) => Ok(value.clone()),
        _ => written(&json::text(value)).and_then(|found| plain(&found.plain)).ok_or_else(|| not_a_number(value)),
    }
}

pub(super) fn total(cells: &[Val]) -> Outcome {
    let (mut exact, mut rough, mut is_wide) = (Some(Decimal::default()), 0.0, false);
    let (mut with_comma, mut ambiguous) = (None, None);
    for cell in cells {
        let value = match cell {
            Val::Null => continue,
            Val::Num(_) => cell.clone(),
            _ if json::text(cell).trim().is_empty() => continue,
            _ => {
                let found = written(&json::text(cell)).ok_or_else(|| not_a_number(cell))?;
                with_comma = with_comma.or(found.has_decimal_comma.then_some(cell));
                ambiguous = ambiguous.or(found.is_ambiguous.then_some(cell));
                plain(&found.plain).ok_or_else(|| not_a_number(cell))?
            }
        };
        is_wide |= matches!(value, Val::Num(Num::BigInt(_))) || has_long_fraction(&value);
        rough += value.as_f64().unwrap_or(f64::NAN);
        exact = exact.and_then(|sum| sum.plus(Decimal::of(&value)?));
    }
    if let Some((comma, other)) = with_comma.zip(ambiguous) {
        return Err(format!("{} has a decimal comma, so {} can be read in two ways", quoted(comma), quoted(other)));
    }
    // Past 38 digits, the sum of floats is as near as a result can be anyway.
    let rough = (!is_wide).then(|| rough.into());
    exact.and_then(Decimal::value).or(rough).ok_or_else(|| "the total has more than 38 digits".to_owned())
}

#[derive(Clone, Copy, Default)]
struct Decimal {
    digits: i128,
    places: u32,
}

impl Decimal {
    fn of(number: &Val) -> Option<Self> {
        // A float is printed as the shortest decimal that gives it, which is the one that was written.
        let (digits, power) = number::Decimal::parse(&number.to_string())?.scaled()?;
        let digits = digits.checked_mul(10i128.checked_pow(power.max(0).try_into().ok()?)?)?;
        Some(Self { digits, places: power.min(0).unsigned_abs().try_into().ok()? })
    }

    fn plus(self, other: Self) -> Option<Self> {
        let places = self.places.max(other.places);
        let scaled = |one: Self| one.digits.checked_mul(10i128.checked_pow(places - one.places)?);
        Some(Self { digits: scaled(self)?.checked_add(scaled(other)?)?, places })
    }

    fn value(self) -> Option<Val> {
        let unit = 10i128.checked_pow(self.places)?;
        match self.digits % unit {
            0 => Some(Val::Num(Num::from_integral(self.digits / unit))),
            fraction => {
                let (sign, places) = (if self.digits < 0 { "-" } else { "" }, self.places as usize);
                let text =
                    format!("{sign}{}.{:0places$}", (self.digits / unit).unsigned_abs(), fraction.unsigned_abs());
                plain(text.trim_end_matches('0'))
            }
        }
    }
}
