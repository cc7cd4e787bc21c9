//! The comparisons of `$test` and of the `filter` tool.

use std::cmp::Ordering;
use std::collections::HashMap;

use regex::Regex;

use crate::json::Json;
use crate::number::{Decimal, written};
use crate::text::clip;
use crate::time::{Time, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
    Matches,
}

impl Op {
    pub const ALL: [Self; 8] = [
        Self::Equal,
        Self::NotEqual,
        Self::Less,
        Self::AtMost,
        Self::Greater,
        Self::AtLeast,
        Self::Contains,
        Self::Matches,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
            Self::Contains => "contains",
            Self::Matches => "matches",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|op| op.as_str() == text)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CompareError {
    #[error("`{pattern}` is not a regular expression: {cause}")]
    BadPattern { pattern: String, cause: String },
    /// Each side is described by its type, or by its text.
    #[error("`{}` compares two numbers, two times or two texts, not {left} and {right}", op.as_str())]
    Unlike { op: Op, left: String, right: String },
    #[error("`{}` and `{}` cannot be put in order: {cause}", clip(left, 40), clip(right, 40))]
    NoOrder { left: String, right: String, cause: &'static str },
}

/// A value, with what it stands for.
struct Side<'a> {
    json: Json<'a>,
    meaning: Meaning,
}

enum Meaning {
    Number(Decimal),
    Time(Time),
    Other,
}

impl<'a> Side<'a> {
    fn of(json: Json<'a>) -> Self {
        let meaning = match json.string() {
            None => json.number().map(Meaning::Number),
            Some(text) => number(&text).map(Meaning::Number).or_else(|| Time::parse(&text).map(Meaning::Time)),
        };
        Self { json, meaning: meaning.unwrap_or(Meaning::Other) }
    }
}

/// An operator with its right side, which is read once for many values.
pub struct Comparison<'a> {
    op: Op,
    right: Side<'a>,
    pattern: Option<Regex>,
    zone: Zone,
}

impl<'a> Comparison<'a> {
    pub fn new(op: Op, right: Json<'a>, zone: Zone) -> Result<Self, CompareError> {
        let pattern = (op == Op::Matches).then(|| pattern(&right.text())).transpose()?;
        Ok(Self { op, right: Side::of(right), pattern, zone })
    }

    pub fn holds(&self, left: Json<'_>) -> Result<bool, CompareError> {
        let right = &self.right;
        Ok(match self.op {
            Op::Equal => self.equal(left, right),
            Op::NotEqual => !self.equal(left, right),
            Op::Less => self.order(left)?.is_lt(),
            Op::AtMost => self.order(left)?.is_le(),
            Op::Greater => self.order(left)?.is_gt(),
            Op::AtLeast => self.order(left)?.is_ge(),
            Op::Contains if left.is_list() => left.elements().any(|item| self.equal(item, right)),
            Op::Contains if left.is_object() => left.child(&right.json.text()).is_some(),
            Op::Contains => !left.is_null() && left.text().contains(right.json.text().as_ref()),
            Op::Matches => self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(&left.text())),
        })
    }

    fn order(&self, left: Json<'_>) -> Result<Ordering, CompareError> {
        let right = &self.right;
        let as_texts = || Some(left.string()?.cmp(&right.json.string()?));
        let order = match (Side::of(left).meaning, &right.meaning) {
            (Meaning::Number(left), Meaning::Number(right)) => Some(left.cmp(right)),
            (Meaning::Time(left), Meaning::Time(right)) => left.order(*right, self.zone),
            // A year is the start of a time.
            (Meaning::Time(_), Meaning::Number(_)) if right.json.text().len() == 4 => as_texts(),
            // Among names, `1984` is one more.
            (Meaning::Number(_), Meaning::Other) if right.json.text().starts_with(char::is_alphabetic) => as_texts(),
            (Meaning::Time(_) | Meaning::Other, Meaning::Other) => match left.string().zip(right.json.string()) {
                Some((left, right)) => Some(order_of_texts(&left, &right)?),
                None => None,
            },
            _ => None,
        };
        order.ok_or_else(|| {
            let [left, right] = [left, right.json].map(|side| match side.string() {
                Some(text) => format!("the text `{}`", clip(&text, 40)),
                None => side.types().to_string(),
            });
            CompareError::Unlike { op: self.op, left, right }
        })
    }

    /// Two texts are never equal as numbers, since `007` may be another id than `7`, and `1.10` another version than `1.1`.
    fn equal(&self, left: Json<'_>, right: &Side<'_>) -> bool {
        let is_equal = |left, right| self.equal(left, &Side::of(right));
        match &right.meaning {
            _ if left.as_str() == right.json.as_str() => true,
            Meaning::Time(time) if left.is_string() => {
                matches!(Side::of(left).meaning, Meaning::Time(own) if own.order(*time, self.zone) == Some(Ordering::Equal))
            }
            Meaning::Number(_) if left.is_string() && right.json.is_string() => false,
            Meaning::Number(number) => {
                !has_leading_zero(left)
                    && !has_leading_zero(right.json)
                    && matches!(Side::of(left).meaning, Meaning::Number(own) if own == *number)
            }
            _ if left.is_list() && right.json.is_list() => {
                left.elements().count() == right.json.elements().count()
                    && left.elements().zip(right.json.elements()).all(|(left, right)| is_equal(left, right))
            }
            _ if left.is_object() && right.json.is_object() => {
                let (own, other): (HashMap<_, _>, HashMap<_, _>) =
                    (left.fields().collect(), right.json.fields().collect());
                own.len() == other.len()
                    && own.iter().all(|(key, left)| other.get(key).is_some_and(|right| is_equal(*left, *right)))
            }
            _ => false,
        }
    }
}

fn number(text: &str) -> Option<Decimal> {
    Decimal::parse(text).or_else(|| Decimal::parse(&written(text)?.plain))
}

/// A number and the unit after it, as in `12.5 kg` or `9%`.
fn amount(text: &str) -> Option<(Decimal, &str)> {
    let (digits, unit) = text.split_at(text.rfind(|c: char| c.is_ascii_digit())? + 1);
    Some((number(digits)?, unit.trim()))
}

/// Refuses an order by characters that a reader of the two texts would not take for right.
fn order_of_texts(left: &str, right: &str) -> Result<Ordering, CompareError> {
    let refuse = |cause| Err(CompareError::NoOrder { left: left.to_owned(), right: right.to_owned(), cause });
    match amount(left).zip(amount(right)) {
        Some(((left, unit), (right, other))) if unit == other => Ok(left.cmp(&right)),
        Some(_) => refuse("they begin with numbers, but not of one unit"),
        None if has_year_last(left) || has_year_last(right) => {
            refuse("the day or the month may come first; read them in `jq` with `strptime`")
        }
        None if order_of_digits(left, right).is_some_and(|order| order == left.cmp(right).reverse()) => {
            refuse("their characters and their numbers disagree; `jq` can go by either")
        }
        None => Ok(left.cmp(right)),
    }
}

/// Begins with a date such as `31/01/26` or `31.01.2026`. `1.2.26` is rather a version.
fn has_year_last(text: &str) -> bool {
    let date = text.split(|c: char| !c.is_ascii_digit() && !"/.-".contains(c)).next().unwrap_or_default();
    match date.split(['/', '.', '-']).map(str::len).collect::<Vec<_>>()[..] {
        [1 | 2, 1 | 2, year] => year == 4 || (year == 2 && date.contains('/')),
        _ => false,
    }
}

/// That of the whole numbers in which two texts first differ, if they do so in digits.
fn order_of_digits(left: &str, right: &str) -> Option<Ordering> {
    let differs_at = left.bytes().zip(right.bytes()).position(|(left, right)| left != right)?;
    let start = left.as_bytes()[..differs_at].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    let digits = |text: &str| Decimal::parse(text.get(start..)?.split(|c: char| !c.is_ascii_digit()).next()?);
    Some(digits(left)?.cmp(&digits(right)?))
}

/// Such a text is a code, whose zeros count.
fn has_leading_zero(value: Json<'_>) -> bool {
    matches!(value.as_str().as_bytes(), [b'"', b'0', b'0'..=b'9', ..])
}

pub fn pattern(text: &str) -> Result<Regex, CompareError> {
    Regex::new(text).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        CompareError::BadPattern { pattern: text.to_owned(), cause: cause.to_owned() }
    })
}
