//! The comparisons of `$test` and of the `filter` tool.

use std::cmp::Ordering;

use regex::Regex;
use serde_json::Value;

use crate::output::text_of;
use crate::schema::Types;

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

/// An operator with its right side, so that a pattern is compiled once for many values.
pub struct Comparison<'a> {
    op: Op,
    right: &'a Value,
    pattern: Option<Regex>,
}

impl<'a> Comparison<'a> {
    pub fn new(op: Op, right: &'a Value) -> Result<Self, String> {
        let pattern = (op == Op::Matches).then(|| pattern(&text_of(right))).transpose()?;
        Ok(Self { op, right, pattern })
    }

    pub fn holds(&self, left: &Value) -> Result<bool, String> {
        let right = self.right;
        let ordered = || {
            order(left, right).ok_or_else(|| {
                let (left, right) = (Types::of(left), Types::of(right));
                format!("`{}` compares two numbers or two strings, not {left} and {right}", self.op.as_str())
            })
        };
        Ok(match self.op {
            Op::Equal => equal(left, right),
            Op::NotEqual => !equal(left, right),
            Op::Less => ordered()?.is_lt(),
            Op::AtMost => ordered()?.is_le(),
            Op::Greater => ordered()?.is_gt(),
            Op::AtLeast => ordered()?.is_ge(),
            Op::Contains => match left {
                Value::Array(items) => items.iter().any(|item| equal(item, right)),
                Value::Object(fields) => fields.contains_key(text_of(right).as_ref()),
                Value::Null => false,
                _ => text_of(left).contains(text_of(right).as_ref()),
            },
            Op::Matches => self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(&text_of(left))),
        })
    }
}

pub fn pattern(text: &str) -> Result<Regex, String> {
    Regex::new(text).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("`{text}` is not a regular expression: {cause}")
    })
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => match (left.as_i128(), right.as_i128()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
        },
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

/// Unlike `==` on values, this takes 1 and 1.0 for the same number.
fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(_), Value::Number(_)) => order(left, right) == Some(Ordering::Equal),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| equal(left, right)))
        }
        _ => left == right,
    }
}

/// Whether a value lets a `when` pass.
pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}
