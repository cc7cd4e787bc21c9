//! Ties each value of an intent to words of the request.

use planwright_core::output::text_of;
use planwright_core::plan::{Expr, Step};
use planwright_core::schema::Shape;
use planwright_core::tool::Tool;
use serde_json::Value;

use super::asking::Intent;
use crate::english::{among, split_words, terms};
use crate::model::support::{Evidence, is_date, is_quoted_in, known};
use crate::request::tokenizer::tokenize;
use crate::request::{Kind, Token, numbers};

const LONGEST_VALUE: usize = 12;

pub struct Values<'a> {
    pub request: &'a str,
    pub evidence: &'a Evidence,
    /// The compiler's step for the same words.
    pub own: Option<&'a Step>,
    /// No other intent has this tool, so all that the request gives the tool is this one's.
    pub is_alone: bool,
}

impl Values<'_> {
    /// The call, and whether the request supports each value that it requires.
    pub fn ground(&self, intent: &Intent, tool: &Tool) -> (Step, bool) {
        let (input, mut values, mut is_supported) = (tool.input(), intent.values.clone(), true);
        let own = |name: &str| {
            self.own?.args.field(name).filter(|value| !value.any(&|inner| matches!(inner, Expr::Ask(_)))).map(known)
        };
        let required = input.required();
        let mut taken: Vec<Value> = required.iter().filter_map(|name| values.get(*name)).cloned().collect();
        for name in input.field_names() {
            let shape = input.child_or_any(name);
            let given = values
                .get(name)
                .filter(|value| !value.is_null())
                .map(|given| self.as_said(given, own(name), name, &shape));
            let value = if required.contains(&name) {
                // Only the compiler knows what day it is.
                let is_sound = |given: &Value| {
                    (self.evidence.supports(given, &shape)
                        || given
                            .as_array()
                            .is_some_and(|items| items.iter().all(|item| self.is_said(item, name, &shape.element()))))
                        && !(self.evidence.is_outrun_by(given) && own(name).is_some())
                        && !(given.as_f64().is_some_and(|number| !self.is_said(&number.abs().into(), name, &shape))
                            && own(name).is_some_and(|own| self.is_said(&own, name, &shape) && !taken.contains(&own)))
                        && !(is_id(name) && !self.is_said(given, name, &shape) && own(name).is_some())
                        && !(is_date(given) && own(name).as_ref().is_some_and(is_date))
                };
                let chosen = given.clone().filter(is_sound).or_else(|| own(name));
                is_supported &= chosen.is_some();
                chosen.or(given)
            } else {
                let is_stated = |value: &Value| {
                    self.is_said(value, name, &shape)
                        && (value.is_boolean() || !taken.contains(value) || self.evidence.repeats(value))
                };
                // Among several calls, the compiler's choice may be another call's.
                let has_chosen = !self.is_alone
                    && given.as_ref().is_some_and(|given| given.is_boolean() || is_offered(given, &shape));
                let chosen = given.filter(is_stated).or_else(|| own(name).filter(|own| !has_chosen && is_stated(own)));
                taken.extend(chosen.clone());
                chosen
            };
            match value {
                Some(value) => values.insert(name.to_owned(), value),
                None => values.shift_remove(name),
            };
        }
        (Intent { tool: intent.tool.clone(), values }.as_step(), is_supported)
    }

    fn is_said(&self, value: &Value, name: &str, shape: &Shape<'_>) -> bool {
        if is_id(name) {
            return self.evidence.quotes(&text_of(value));
        }
        let words = split_words(self.request);
        // "Without any delay" gives a delay of 0.
        let is_denied = |run: &[String]| {
            among(&run[0], "no without zero")
                && terms(&run[1..].join(" ")).first().is_some_and(|noun| terms(name).contains(noun))
        };
        let is_initials = |text: &str| {
            text.len() > 2
                && words
                    .windows(text.len())
                    .any(|run| run.iter().filter_map(|word| word.chars().next()).eq(text.to_lowercase().chars()))
        };
        self.evidence.states(value, name, shape)
            || value.as_f64() == Some(0.0) && words.windows(3).any(is_denied)
            || value
                .as_str()
                .is_some_and(|text| is_initials(text) || is_offered(value, shape) && self.evidence.quotes(text))
    }

    /// A text in the request's own spelling. A list loses what the request does not say, and gains the choices that it does.
    fn as_said(&self, given: &Value, own: Option<Value>, name: &str, shape: &Shape<'_>) -> Value {
        match given {
            Value::String(text) if shape.choices().is_empty() && !shape.text("description").contains(text.as_str()) => {
                self.spelling_of(text).unwrap_or(text.trim()).into()
            }
            Value::Array(items) => {
                let element = shape.element();
                let said = items.iter().filter(|item| !item.is_string() || self.is_said(item, name, &element));
                let mut said: Vec<Value> = said.map(|item| self.as_said(item, None, name, &element)).collect();
                let choices =
                    own.as_ref().and_then(Value::as_array).filter(|_| self.is_alone && !element.choices().is_empty());
                said.extend(
                    choices.into_iter().flatten().filter(|choice| !said.contains(choice)).cloned().collect::<Vec<_>>(),
                );
                if said.is_empty() { given.clone() } else { said.into() }
            }
            other => other.clone(),
        }
    }

    /// The words that have the same letters, if the text only differs from them in its spaces, dots and underscores.
    fn spelling_of(&self, text: &str) -> Option<&str> {
        let letters = |text: &str| text.replace([' ', '.', '_'], "").to_lowercase();
        let (wanted, tokens) = (letters(text), tokenize(self.request));
        if self.evidence.quotes(text) || !text.contains(char::is_alphabetic) {
            return None;
        }
        let runs = (1..=LONGEST_VALUE).flat_map(|length| tokens.windows(length));
        runs.map(|run| &self.request[run[0].bytes.start..run[run.len() - 1].bytes.end])
            .find(|said| letters(said) == wanted)
    }
}

fn is_id(name: &str) -> bool {
    split_words(name).pop().is_some_and(|last| last == "id")
}

/// Whether the schema lists the value, or its description quotes it.
fn is_offered(value: &Value, shape: &Shape<'_>) -> bool {
    shape.choices().contains(&value) || is_quoted_in(shape.text("description"), value)
}

/// Numbers of one unit that "and" or commas join, as in "for 2 years, 3 years and 5 years".
pub fn coordinated_numbers(request: &str) -> Vec<Vec<f64>> {
    let tokens = tokenize(request);
    let is_number = |at: &usize| tokens[*at].kind == Kind::Number;
    let places: Vec<usize> = (0..tokens.len()).filter(is_number).collect();
    let are_joined = |one: &usize, other: &usize| {
        let (between, unit) = (&tokens[one + 1..*other], tokens.get(other + 1).map(|unit| &unit.stem));
        let is_joint = |token: &Token| among(&token.lower, "and ,");
        between.len() > 1
            && Some(&between[0].stem) == unit
            && between[0].is_word()
            && !between[0].is_function_word()
            && between[1..].iter().all(is_joint)
    };
    let groups = places.chunk_by(are_joined).filter(|group| group.len() > 1);
    groups.map(|group| group.iter().filter_map(|at| Some(numbers::of(&tokens[*at])?.value)).collect()).collect()
}
