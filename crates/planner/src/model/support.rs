//! Whether the request supports a value that a model wrote. The checker knows what is valid, not what is invented.

use std::collections::HashSet;

use planwright_core::output::text_of;
use planwright_core::plan::{Expr, Step};
use planwright_core::pointer::join;
use planwright_core::schema::Shape;
use planwright_core::tool::Tool;
use serde_json::{Value, json};

use crate::english::terms;
use crate::lower::ask_for;
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, numbers};

/// Percentages, prefixes, and the steps between seconds, minutes, hours, days, weeks, months and years.
const CONVERSIONS: [f64; 9] = [1.0, 100.0, 1e3, 1e6, 60.0, 3600.0, 24.0, 7.0, 12.0];

/// The words that values may come from: the request, and any outputs that the model was shown.
pub struct Evidence {
    lower: String,
    stems: HashSet<String>,
    numbers: Vec<f64>,
    speaks_of_time: bool,
}

impl Evidence {
    pub fn of(text: &str) -> Self {
        let tokens = tokenize(text);
        let digits =
            text.split(|c: char| !c.is_ascii_digit() && c != '.').filter_map(|run| run.trim_matches('.').parse().ok());
        Self {
            lower: text.to_lowercase(),
            stems: terms(text).into_iter().collect(),
            numbers: tokens.iter().filter_map(numbers::of).map(|number| number.value).chain(digits).collect(),
            speaks_of_time: tokens.iter().any(|token| matches!(token.kind, Kind::Date | Kind::Time)),
        }
    }

    /// Whether a text is longer than the whole request, as when a model has forgotten to close a string.
    pub fn is_outrun_by(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.len() > self.lower.len())
    }

    /// A list or an object is supported if all that it holds is.
    pub fn supports(&self, value: &Value, shape: &Shape<'_>) -> bool {
        match value {
            _ if shape.keyword("default") == Some(value) || shape.choices().contains(&value) => true,
            Value::Null | Value::Bool(_) => true,
            Value::Number(number) => number.as_f64().is_some_and(|number| self.has_number(number)),
            Value::String(text) => self.has_text(text),
            Value::Array(items) => items.iter().all(|item| self.supports(item, &shape.element())),
            Value::Object(fields) => fields.iter().all(|(name, inner)| self.supports(inner, &shape.child_or_any(name))),
        }
    }

    /// A stricter test, for a value that could as well be left out: the request itself says it.
    pub fn states(&self, value: &Value, name: &str, shape: &Shape<'_>) -> bool {
        match value {
            Value::Null => false,
            Value::Bool(given) => {
                // The last word of `include_stats` is what it is about.
                let subject = terms(name).pop().is_some_and(|stem| {
                    self.stems.iter().any(|own| own.starts_with(&stem) || (own.len() > 3 && stem.starts_with(own)))
                });
                subject && shape.keyword("default").unwrap_or(&Value::Bool(false)) != given
            }
            Value::Number(number) => number.as_f64().is_some_and(|number| {
                self.numbers.iter().any(|given| *given == number || (given / 100.0 - number).abs() < 1e-12)
            }),
            Value::String(text) => {
                let own = terms(text);
                let is_said = !own.is_empty() && own.iter().all(|stem| self.stems.contains(stem));
                is_said
                    || (self.speaks_of_time && is_date(value))
                    || (text.len() > 3 && self.lower.contains(&text.to_lowercase()))
            }
            Value::Array(items) => {
                !items.is_empty() && items.iter().all(|item| self.states(item, name, &shape.element()))
            }
            Value::Object(fields) => !fields.is_empty() && self.supports(value, shape),
        }
    }

    /// Whether the request has the value more than once, so that two arguments may both take it.
    pub fn repeats(&self, value: &Value) -> bool {
        let text = text_of(value).to_lowercase();
        self.lower
            .split(|c: char| !c.is_alphanumeric() && c != '.')
            .filter(|word| word.trim_end_matches('.') == text)
            .count()
            > 1
    }

    /// Whether the step has a value from the request that none of the others has.
    pub fn adds_to(&self, step: &Step, others: &[Step]) -> bool {
        let plain =
            |value: &Value| value.as_f64().map_or_else(|| text_of(value).to_lowercase(), |number| number.to_string());
        let used: Vec<String> = others.iter().flat_map(leaves).map(|value| plain(&value)).collect();
        let is_used = |value: &Value| used.contains(&plain(value));
        leaves(step).iter().any(|value| !value.is_boolean() && !is_used(value) && self.states(value, "", &Shape::any()))
    }

    fn has_number(&self, number: f64) -> bool {
        let is_near = |left: f64, right: f64| (left.abs() - right.abs()).abs() <= 1e-9 * right.abs();
        let converts = |given: f64| {
            CONVERSIONS.iter().any(|factor| is_near(given * factor, number) || is_near(given / factor, number))
        };
        // "A ticket", "the first", "from rest".
        number == 0.0 || number == 1.0 || self.numbers.iter().copied().any(converts)
    }

    pub fn has_text(&self, text: &str) -> bool {
        let lower = text.trim().to_lowercase();
        if self.lower.contains(&lower) {
            return true;
        }
        match sole_kind(text) {
            Some(Kind::Email) => false,
            Some(Kind::Phone) => self
                .lower
                .replace(|c: char| !c.is_ascii_digit(), "")
                .contains(&lower.replace(|c: char| !c.is_ascii_digit(), "")),
            Some(Kind::Url) => {
                lower.split('/').nth(2).is_some_and(|host| self.lower.contains(host.trim_start_matches("www.")))
            }
            Some(Kind::Date | Kind::Time) if self.speaks_of_time => true,
            _ => {
                let own = terms(text);
                2 * own.iter().filter(|stem| self.stems.contains(*stem)).count() >= own.len()
            }
        }
    }

    /// Turns an invented address into a question, and returns a flag for each other value without support.
    pub fn review(&self, step: &mut Step, tool: &Tool) -> Vec<Value> {
        let (mut flags, mut pending) = (Vec::new(), vec![(String::new(), &mut step.args, tool.input())]);
        while let Some((path, expr, shape)) = pending.pop() {
            spread(expr);
            match expr {
                Expr::Literal(value) if !self.supports(value, &shape) => {
                    if matches!(value.as_str().and_then(sole_kind), Some(Kind::Email | Kind::Phone | Kind::Url)) {
                        *expr = ask_for(
                            path.rsplit('/').find(|name| name.parse::<usize>().is_err()).unwrap_or_default(),
                            &shape,
                        );
                    } else {
                        flags.push(json!({"step": step.id, "argument": path.trim_start_matches('/'), "value": value}));
                    }
                }
                Expr::Object(fields) => {
                    pending.extend(
                        fields
                            .iter_mut()
                            .rev()
                            .map(|(name, inner)| (join(&path, name), inner, shape.child_or_any(name))),
                    );
                }
                Expr::List(items) => {
                    pending.extend(
                        items.iter_mut().enumerate().rev().map(|(at, inner)| (join(&path, at), inner, shape.element())),
                    );
                }
                _ => {}
            }
        }
        flags
    }
}

/// The plain data of a value.
pub fn known(value: &Expr) -> Value {
    value.known_part("", &mut Default::default())
}

fn leaves(step: &Step) -> Vec<Value> {
    let (mut found, mut pending) = (Vec::new(), vec![known(&step.args)]);
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.into_iter().map(|(_, inner)| inner)),
            leaf => found.push(leaf),
        }
    }
    found
}

pub fn is_date(value: &Value) -> bool {
    value.as_str().and_then(sole_kind) == Some(Kind::Date)
}

/// Opens plain data by one level, so that a question can stand for one part of it.
fn spread(expr: &mut Expr) {
    match expr {
        Expr::Literal(Value::Array(items)) => *expr = Expr::List(items.drain(..).map(Expr::Literal).collect()),
        Expr::Literal(Value::Object(fields)) if !fields.keys().any(|name| name.starts_with('$')) => {
            *expr = Expr::Object(
                std::mem::take(fields).into_iter().map(|(name, inner)| (name, Expr::Literal(inner))).collect(),
            );
        }
        _ => {}
    }
}

fn sole_kind(text: &str) -> Option<Kind> {
    match tokenize(text.get(..text.len().min(300))?).as_slice() {
        [only] => Some(only.kind),
        [first, ..] if first.kind == Kind::Date && text.len() <= 30 => Some(Kind::Date),
        _ => None,
    }
}
