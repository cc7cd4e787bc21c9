//! Numbers with their units: "$40", "15 percent", "an hour and a half", "two levels".

use super::Text;
use crate::english::among;
use crate::lexicon;
use crate::request::{Kind, numbers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    None,
    Money,
    Percent,
    /// A length of time, in so many seconds.
    Time(i64),
    /// One of the lexicon's `UNIT`.
    Measure(&'static str),
    /// A place on a scale such as low, medium, high.
    Step,
    /// "Double" or "half".
    Factor,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    pub value: f64,
    pub unit: Unit,
}

impl Amount {
    pub fn seconds(self) -> Option<i64> {
        if let Unit::Time(each) = self.unit { Some((self.value * each as f64).round() as i64) } else { None }
    }
}

fn unit_of(word: &str) -> Option<Unit> {
    let seconds = lexicon::meaning("PERIOD", word).and_then(|seconds| seconds.parse().ok());
    Some(match word {
        _ if let Some(seconds) = seconds => Unit::Time(seconds),
        "h" => Unit::Time(3600),
        "fortnight" => Unit::Time(14 * 86_400),
        "percent" | "%" => Unit::Percent,
        _ if lexicon::has("MONEY", word) => Unit::Money,
        _ if let Some(unit) = lexicon::meaning("UNIT", word) => Unit::Measure(unit),
        _ if lexicon::has("STEP", word) => Unit::Step,
        _ if lexicon::has("COUNTED", word) => Unit::None,
        _ => return None,
    })
}

/// The amount at a position, and its length. A word such as "more" may stand between the number and its unit.
pub fn at(text: &Text, start: usize) -> Option<(usize, Amount)> {
    let (token, word) =
        (text.tokens.get(start).filter(|token| !token.is_quoted)?, |offset: usize| text.word(start + offset));
    if word(0) == "half"
        && among(word(1), "a an")
        && let Some(unit @ Unit::Time(_)) = unit_of(word(2))
    {
        return Some((3, Amount { value: 0.5, unit }));
    }
    if let Some((length, factor)) = text.phrase("FACTOR", start) {
        return Some((length, Amount { value: factor.parse().ok()?, unit: Unit::Factor }));
    }
    let is_article = among(word(0), "a an another");
    // The tokens know only some units.
    let glued =
        token.lower.find(char::is_alphabetic).filter(|_| token.kind == Kind::Symbol).map(|at| token.lower.split_at(at));
    let glued = glued.and_then(|(digits, unit)| Some(Amount { value: digits.parse().ok()?, unit: unit_of(unit)? }));
    if let Some(amount) = glued {
        return Some((1, amount));
    }
    let number = numbers::of(token)
        .filter(|number| !number.is_ordinal && (token.kind == Kind::Number || number.unit.is_empty()));
    let mut amount = match number {
        Some(number) if number.is_money => return Some((1, Amount { value: number.value, unit: Unit::Money })),
        Some(number) if number.is_percent => return Some((1, Amount { value: number.value, unit: Unit::Percent })),
        Some(number) if !number.unit.is_empty() => {
            return Some((1, Amount { value: number.value, unit: unit_of(&number.unit)? }));
        }
        Some(number) => Amount { value: number.value, unit: Unit::None },
        None if is_article => Amount { value: 1.0, unit: Unit::None },
        None => return None,
    };
    let mut length = 1;
    if (word(1), word(2), word(3)) == ("and", "a", "half") {
        (amount.value, length) = (amount.value + 0.5, 4);
    }
    if word(length) == "dozen" {
        (amount.value, length) = (amount.value * 12.0, length + 1);
    }
    if among(word(length), "cent cents pence") {
        return Some((length + 1, Amount { value: amount.value / 100.0, unit: Unit::Money }));
    }
    let between = usize::from(among(word(length), "more extra additional further whole full"));
    match unit_of(word(length + between)).filter(|unit| !is_article || *unit != Unit::None) {
        Some(unit) => (amount.unit, length) = (unit, length + between + 1),
        None if is_article && length == 1 => return None,
        // In "the one that is late", "one" counts nothing.
        None if word(0) == "one"
            && (among(text.word(start.wrapping_sub(1)), "the that this which each every")
                || start + 1 >= text.tokens.len() && !among(text.word(start.wrapping_sub(1)), "by to up down")) =>
        {
            return None;
        }
        None => {}
    }
    if (word(length), word(length + 1), word(length + 2)) == ("and", "a", "half") {
        (amount.value, length) = (amount.value + 0.5, length + 3);
    }
    Some((length, amount))
}

/// The lower end of "between 5 and 20 kg", with the unit of the upper one.
pub fn range_at(text: &Text, start: usize) -> Option<(usize, Amount)> {
    let (length, low) = at(text, start).filter(|_| text.before(start) == "between")?;
    let (_, high) = at(text, start + length + 1).filter(|_| text.word(start + length) == "and")?;
    let unit = if low.unit == Unit::None { high.unit } else { low.unit };
    (low.value < high.value && !matches!(unit, Unit::Time(_))).then_some((length, Amount { unit, ..low }))
}
