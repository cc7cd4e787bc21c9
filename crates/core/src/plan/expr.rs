//! The values of a plan: plain data, and the forms that stand for values not yet known.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::compare::Op;
use crate::pointer::join;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Literal(Value),
    List(Vec<Expr>),
    Object(IndexMap<String, Expr>),
    From(Box<Reference>),
    Text(Vec<Expr>),
    Test(Box<Expr>, Op, Box<Expr>),
    Item(String),
    Ask(String),
    Input(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub step: String,
    pub path: String,
    pub default: Option<Expr>,
    /// An earlier run that holds the step.
    pub run: Option<String>,
    /// Of a step that goes through the same `for_each`, the output for the current element.
    pub each: bool,
    /// Of a `for_each`, the outputs of the elements that succeeded, however the step has ended.
    pub partial: bool,
}

impl Reference {
    /// Equal for references to the same output of one run. No step's id holds a line break.
    pub fn output_name(&self) -> String {
        if self.partial { format!("{}\npartial", self.step) } else { self.step.clone() }
    }
}

impl Default for Expr {
    fn default() -> Self {
        Self::Object(IndexMap::new())
    }
}

impl Expr {
    pub fn output(step: impl Into<String>, path: impl Into<String>) -> Self {
        Self::From(Box::new(Reference { step: step.into(), path: path.into(), ..Reference::default() }))
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Object(fields) => fields.get(name),
            _ => None,
        }
    }

    /// Calls `see` on this value and on each inside it that is no literal, with its pointer as written.
    pub fn visit<'a>(&'a self, path: &str, see: &mut impl FnMut(&str, &'a Self)) {
        see(path, self);
        let mut enter = |inner: &'a Self, path: &dyn Fn() -> String| {
            if !matches!(inner, Self::Literal(_)) {
                inner.visit(&path(), see);
            }
        };
        match self {
            Self::List(items) => items.iter().enumerate().for_each(|(at, item)| enter(item, &|| join(path, at))),
            Self::Object(fields) => fields.iter().for_each(|(key, field)| enter(field, &|| join(path, key))),
            Self::Text(parts) => {
                parts.iter().enumerate().for_each(|(at, part)| enter(part, &|| format!("{path}/$text/{at}")))
            }
            Self::Test(left, _, right) => {
                enter(left, &|| format!("{path}/$test/0"));
                enter(right, &|| format!("{path}/$test/2"));
            }
            Self::From(reference) => {
                reference.default.iter().for_each(|default| enter(default, &|| join(path, "default")))
            }
            Self::Literal(_) | Self::Item(_) | Self::Ask(_) | Self::Input(_) => {}
        }
    }

    /// Calls `change` on each value inside this one, and then on this one.
    pub fn transform(&mut self, change: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(inner) | Self::Text(inner) => inner.iter_mut().for_each(|value| value.transform(change)),
            Self::Object(fields) => fields.values_mut().for_each(|value| value.transform(change)),
            Self::Test(left, _, right) => [left, right].into_iter().for_each(|value| value.transform(change)),
            Self::From(reference) => reference.default.iter_mut().for_each(|value| value.transform(change)),
            Self::Literal(_) | Self::Item(_) | Self::Ask(_) | Self::Input(_) => {}
        }
        change(self);
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.visit("", &mut |_, inner| found |= test(inner));
        found
    }

    /// Whether the value differs from one element of a `for_each` to the next.
    pub fn is_per_element(&self) -> bool {
        self.any(&|inner| matches!(inner, Self::Item(_)) || matches!(inner, Self::From(from) if from.each))
    }

    /// The value that the tokens of a pointer from [`Self::visit`] lead to.
    pub(super) fn at_mut(&mut self, tokens: &[String]) -> Option<&mut Self> {
        let Some((token, rest)) = tokens.split_first() else { return Some(self) };
        match self {
            Self::List(items) => items.get_mut(token.parse::<usize>().ok()?)?.at_mut(rest),
            Self::Object(fields) => fields.get_mut(token)?.at_mut(rest),
            Self::From(reference) => reference.default.as_mut()?.at_mut(rest),
            Self::Text(parts) => parts.get_mut(rest.first()?.parse::<usize>().ok()?)?.at_mut(&rest[1..]),
            Self::Test(left, _, right) => if rest.first()? == "0" { left } else { right }.at_mut(&rest[1..]),
            _ => None,
        }
    }

    /// The plain data, with null wherever a value is not known yet. Those places are added to `unknown`.
    pub fn known_part(&self, path: &str, unknown: &mut BTreeSet<String>) -> Value {
        match self {
            Self::Literal(value) => value.clone(),
            Self::List(items) => {
                items.iter().enumerate().map(|(at, item)| item.known_part(&join(path, at), unknown)).collect()
            }
            Self::Object(fields) => {
                fields.iter().map(|(key, field)| (key.clone(), field.known_part(&join(path, key), unknown))).collect()
            }
            _ => {
                unknown.insert(path.to_owned());
                Value::Null
            }
        }
    }
}

fn needs_quoting(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(needs_quoting),
        Value::Object(fields) => {
            fields.iter().any(|(key, inner)| looks_like_form(key).is_some() || needs_quoting(inner))
        }
        _ => false,
    }
}

impl Serialize for Expr {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Literal(value) if needs_quoting(value) => serializer.collect_map([("$literal", value)]),
            Self::Literal(value) => value.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Object(fields) => fields.serialize(serializer),
            Self::Text(parts) => serializer.collect_map([("$text", parts)]),
            Self::Test(left, op, right) => serializer.collect_map([("$test", (left, op.as_str(), right))]),
            Self::Item(path) => serializer.collect_map([("$item", path)]),
            Self::Ask(question) => serializer.collect_map([("$ask", question)]),
            Self::Input(name) => serializer.collect_map([("$input", name)]),
            Self::From(reference) => {
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry("$from", &reference.step)?;
                if !reference.path.is_empty() {
                    map.serialize_entry("path", &reference.path)?;
                }
                if let Some(default) = &reference.default {
                    map.serialize_entry("default", default)?;
                }
                if let Some(run) = &reference.run {
                    map.serialize_entry("run", run)?;
                }
                if reference.partial {
                    map.serialize_entry("partial", &true)?;
                }
                if reference.each {
                    map.serialize_entry("each", &true)?;
                }
                map.end()
            }
        }
    }
}

const FORMS: [&str; 7] = ["$from", "$text", "$test", "$item", "$ask", "$input", "$literal"];

/// The form that `key` is, or is a slip of the finger away from. Other keys, such as `$gt`, are data.
pub(super) fn looks_like_form(key: &str) -> Option<&'static str> {
    if !key.starts_with('$') || key.len() > 12 {
        return None;
    }
    if let Some(form) = FORMS.into_iter().find(|form| *form == key) {
        return Some(form);
    }
    let lower = key.to_lowercase();
    let near = FORMS.into_iter().map(|form| (strsim::osa_distance(&lower, form), form));
    near.min().filter(|(distance, _)| *distance <= 1).map(|(_, form)| form)
}
