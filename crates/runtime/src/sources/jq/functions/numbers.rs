//! Numbers as people write them, and sums as people expect them.

use jaq_json::{Num, Val};
use jaq_std::ValT;

use super::{Outcome, json, quoted};

const CURRENCIES: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Digits, with a sign, a point and an exponent at most.
pub(super) fn plain(text: &str) -> Option<Val> {
    let fraction = || text.parse().ok().filter(|number: &f64| number.is_finite()).map(Num::Float);
    text.parse().ok().map(Num::from_integral::<i128>).or_else(fraction).map(Val::Num)
}

pub(super) fn plain_number(value: &Val) -> Outcome {
    match value {
        Val::Num(_) => Ok(value.clone()),
        _ => plain(json::text(value).trim()).ok_or_else(|| not_a_number(value)),
    }
}

fn not_a_number(value: &Val) -> String {
    format!("{} is not a number", quoted(value))
}

pub(super) fn number(value: &Val) -> Outcome {
    match value {
        Val::Num(_) => Ok(value.clone()),
        _ => written(&json::text(value)).map(|found| found.value).ok_or_else(|| not_a_number(value)),
    }
}

pub(super) struct Written {
    value: Val,
    has_decimal_comma: bool,
    /// `1,234` and `1.234` mean something else where the comma is the decimal sign.
    is_ambiguous: bool,
}

pub(super) fn written(text: &str) -> Option<Written> {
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
            .then(|| plain(&format!("{sign}{}{}", groups.concat(), fraction.replacen(point, ".", 1))))?
    };
    let (with_point, with_comma) = (read('.', ','), digits.contains(['.', ',']).then(|| read(',', '.')).flatten());
    let (has_decimal_comma, is_ambiguous) = (with_point.is_none(), with_point.is_some() && with_comma.is_some());
    Some(Written { value: with_point.or(with_comma)?, has_decimal_comma, is_ambiguous })
}

pub(super) fn total(cells: &[Val]) -> Outcome {
    let (mut exact, mut rough) = (Some(Decimal::default()), 0.0);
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
                found.value
            }
        };
        rough += value.as_f64().unwrap_or(f64::NAN);
        exact = exact.and_then(|sum| sum.plus(Decimal::of(&value)?));
    }
    if let Some((comma, other)) = with_comma.zip(ambiguous) {
        return Err(format!("{} has a decimal comma, so {} can be read in two ways", quoted(comma), quoted(other)));
    }
    // Past 38 digits, the sum of the floats is as near as a result can be anyway.
    Ok(exact.and_then(Decimal::value).unwrap_or(rough.into()))
}

#[derive(Clone, Copy, Default)]
struct Decimal {
    digits: i128,
    places: u32,
}

impl Decimal {
    fn of(number: &Val) -> Option<Self> {
        // A float is printed as the shortest decimal that gives it, which is the one that was written.
        let text = if number.is_int() { number.to_string() } else { number.as_f64()?.to_string() };
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        Some(Self { digits: format!("{whole}{fraction}").parse().ok()?, places: fraction.len() as u32 })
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
            _ => plain(&format!("{}e-{}", self.digits, self.places)),
        }
    }
}
