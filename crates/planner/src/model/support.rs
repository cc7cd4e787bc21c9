//! Whether the request supports a value that a model wrote. The checker knows what is valid, not what is invented.

use std::collections::HashSet;

use planwright_core::output::text_of;
use planwright_core::plan::{Expr, Step};
use planwright_core::pointer::join;
use planwright_core::schema::Shape;
use planwright_core::tool::Tool;
use serde_json::{Value, json};

use crate::english::terms;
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

    /// Whether the text stands there letter for letter, and not as a part of a longer word or number.
    pub fn quotes(&self, text: &str) -> bool {
        let lower = text.trim().to_lowercase();
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
        if lower.contains('@') && sole_kind(&lower) == Some(Kind::Email) {
            return self
                .lower
                .split(|c: char| !c.is_alphanumeric() && !"@.-_+".contains(c))
                .any(|word| word.trim_matches('.') == lower);
        }
        let stands_alone = |(at, _): (usize, &str)| {
            is_edge(self.lower[..at].chars().next_back()) && is_edge(self.lower[at + lower.len()..].chars().next())
        };
        self.lower.match_indices(&lower).any(stands_alone)
            || lower.parse().is_ok_and(|number| self.numbers.contains(&number))
    }

    pub fn speaks_of_time(&self) -> bool {
        self.speaks_of_time
    }

    /// Whether it has the amount in some unit, or as the factor of a change by so many percent.
    pub fn has_amount(&self, amount: f64) -> bool {
        let in_days = [86_400.0, 604_800.0].map(|unit| amount / unit);
        let factors = [1.0 + amount / 100.0, 1.0 - amount / 100.0];
        [amount].iter().chain(&in_days).chain(&factors).any(|number| self.converts_to(*number))
    }

    pub fn has_number_of(&self, words: &str) -> bool {
        Self::of(words).numbers.iter().any(|number| self.converts_to(*number))
    }

    fn has_number(&self, number: f64) -> bool {
        // "A ticket", "the first", "from rest".
        number == 0.0 || number == 1.0 || self.converts_to(number)
    }

    fn converts_to(&self, number: f64) -> bool {
        let is_near = |left: f64, right: f64| (left.abs() - right.abs()).abs() <= 1e-9 * right.abs();
        let converts = |given: f64| {
            CONVERSIONS.iter().any(|factor| is_near(given * factor, number) || is_near(given / factor, number))
        };
        self.numbers.iter().copied().any(converts)
    }

    pub fn has_text(&self, text: &str) -> bool {
        let lower = text.trim().to_lowercase();
        match sole_kind(text) {
            Some(Kind::Email) => self.quotes(text),
            _ if self.lower.contains(&lower) => true,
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

    /// A flag for each value without support.
    pub fn review(&self, step: &Step, tool: &Tool) -> Vec<Value> {
        let is_own = |(place, value): &(String, Value)| {
            !self.supports(value, &tool.input().at(place).unwrap_or_else(|_| Shape::any()))
        };
        // A filter is the model's own by its nature, and is shown whole.
        let values = literals(&step.args).into_iter().filter(|_| !tool.reshapes() && !tool.outside).filter(is_own);
        values
            .map(|(place, value)| json!({"step": step.id, "argument": place.trim_start_matches('/'), "value": value}))
            .collect()
    }
}

/// Each text, number and truth that is written out in a value, with its pointer.
pub fn literals(value: &Expr) -> Vec<(String, Value)> {
    fn gather(value: &Expr, place: String, found: &mut Vec<(String, Value)>) {
        let mut value = value.clone();
        spread(&mut value);
        match value {
            Expr::Literal(leaf) => found.push((place, leaf)),
            Expr::List(items) => items.iter().enumerate().for_each(|(at, item)| gather(item, join(&place, at), found)),
            Expr::Object(fields) => fields.iter().for_each(|(name, inner)| gather(inner, join(&place, name), found)),
            Expr::Text(parts) => {
                parts.iter().enumerate().for_each(|(at, part)| gather(part, format!("{place}/$text/{at}"), found));
            }
            Expr::Test(left, _, right) => {
                [left, right].iter().for_each(|side| gather(side, format!("{place}/$test"), found));
            }
            Expr::From(from) => from.default.iter().for_each(|default| gather(default, place.clone(), found)),
            Expr::Item(_) | Expr::Ask(_) | Expr::Input(_) => {}
        }
    }
    let mut found = Vec::new();
    gather(value, String::new(), &mut found);
    found
}

/// The plain data of a value.
pub fn known(value: &Expr) -> Value {
    value.known_part("", &mut Default::default())
}

fn leaves(step: &Step) -> Vec<Value> {
    literals(&step.args).into_iter().map(|(_, value)| value).collect()
}

pub fn is_quoted_in(description: &str, value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| ['"', '\'', '`'].iter().any(|mark| description.contains(&format!("{mark}{text}{mark}"))))
}

pub fn is_date(value: &Value) -> bool {
    value.as_str().and_then(sole_kind) == Some(Kind::Date)
}

/// Opens plain data by one level, so that a question can stand for one part of it.
pub fn spread(expr: &mut Expr) {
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

pub fn sole_kind(text: &str) -> Option<Kind> {
    match tokenize(text.get(..text.len().min(300))?).as_slice() {
        [only] => Some(only.kind),
        [first, ..] if first.kind == Kind::Date && text.len() <= 30 => Some(Kind::Date),
        _ => None,
    }
}
