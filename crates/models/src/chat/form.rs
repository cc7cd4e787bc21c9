//! The form that a reply must have: the part of JSON Schema that can guide decoding.
//!
//! Bounds, patterns and conditions are left out, so a reply must still be checked against the original schema.

use planwright_core::schema::{Shape, Types};
use serde_json::Value;

/// Also ends the walk through a schema that refers to itself.
const DEEPEST: usize = 5;
const MOST_FIELDS: usize = 200;
const MOST_CHOICES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Any,
    /// An object with any fields.
    Map,
    Text,
    /// A text of at most so many characters, where the provider can enforce that.
    Brief(usize),
    Integer,
    Number,
    Boolean,
    Choice(Vec<Value>),
    List {
        item: Box<Form>,
        least: usize,
        most: Option<usize>,
    },
    Record(Vec<Field>),
    Either(Vec<Form>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub form: Form,
    pub required: bool,
}

impl Form {
    pub fn of(shape: &Shape<'_>) -> Self {
        Self::derive(shape, 0, &mut { MOST_FIELDS })
    }

    fn derive(shape: &Shape<'_>, depth: usize, fields_left: &mut usize) -> Self {
        let choices: Vec<Value> = shape.choices().into_iter().filter(|choice| !choice.is_null()).cloned().collect();
        let are_plain = choices.iter().all(|choice| !choice.is_array() && !choice.is_object());
        if (1..=MOST_CHOICES).contains(&choices.len()) && are_plain && shape.has_only_choices() {
            return Self::Choice(choices);
        }
        let (names, is) = (shape.field_names(), |types| shape.types.is_only(types));
        let is_object = is(Types::OBJECT) || (shape.types == Types::ANY && !names.is_empty());
        if is_object {
            if names.is_empty() || depth == DEEPEST || names.len() > *fields_left {
                return Self::Map;
            }
            *fields_left -= names.len();
            // Of alternatives such as "`id` or `url`", none is required by itself.
            let required = shape.always_required();
            let field = |name: &str| {
                Self::derive(&shape.child_or_any(name), depth + 1, fields_left).named(name, required.contains(&name))
            };
            return Self::Record(names.into_iter().map(field).collect());
        }
        if is(Types::ARRAY) && depth < DEEPEST {
            return Self::derive(&shape.element(), depth + 1, fields_left).listed();
        }
        let scalars = [
            (Types::STRING, Self::Text),
            (Types::INTEGER, Self::Integer),
            (Types::NUMBER, Self::Number),
            (Types::BOOLEAN, Self::Boolean),
        ];
        scalars.into_iter().find(|(types, _)| is(*types)).map_or(Self::Any, |(_, form)| form)
    }

    pub fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        Self::Choice(names.into_iter().map(Value::from).collect())
    }

    pub fn listed(self) -> Self {
        Self::List { item: Box::new(self), least: 0, most: None }
    }

    pub fn named(self, name: &str, required: bool) -> Field {
        Field { name: name.to_owned(), form: self, required }
    }

    /// The same form, where each value inside it may also be one of `others`.
    pub fn admitting(self, others: &[Self]) -> Self {
        let widen = |inner: Self| Self::Either([&[inner.admitting(others)], others].concat());
        match self {
            Self::List { item, least, most } => Self::List { item: Box::new(widen(*item)), least, most },
            Self::Record(fields) => {
                Self::Record(fields.into_iter().map(|field| Field { form: widen(field.form), ..field }).collect())
            }
            other => other,
        }
    }

    /// The same form, with every text held to `most` characters.
    pub fn brief(self, most: usize) -> Self {
        match self {
            Self::Text => Self::Brief(most),
            Self::List { item, least, most: count } => {
                Self::List { item: Box::new(item.brief(most)), least, most: count }
            }
            Self::Record(fields) => {
                Self::Record(fields.into_iter().map(|field| Field { form: field.form.brief(most), ..field }).collect())
            }
            Self::Either(forms) => Self::Either(forms.into_iter().map(|form| form.brief(most)).collect()),
            other => other,
        }
    }

    /// The same form, with whatever is nested deeper than `depth` left open.
    pub(super) fn cut_at(&self, depth: usize) -> Self {
        match self {
            Self::Record(_) | Self::List { .. } | Self::Either(_) if depth == 0 => Self::Any,
            Self::Choice(choices) if depth == 0 && choices.iter().all(Value::is_string) => Self::Text,
            Self::List { item, least, most } => {
                Self::List { item: Box::new(item.cut_at(depth - 1)), least: *least, most: *most }
            }
            Self::Record(fields) => Self::Record(
                fields.iter().map(|field| field.form.cut_at(depth - 1).named(&field.name, field.required)).collect(),
            ),
            Self::Either(forms) => Self::Either(forms.iter().map(|form| form.cut_at(depth)).collect()),
            other => other.clone(),
        }
    }

    /// This form and every form inside it, each with its depth.
    pub(super) fn parts(&self) -> Vec<(&Self, usize)> {
        let mut all = vec![(self, 0)];
        let mut at = 0;
        while let Some(&(form, depth)) = all.get(at) {
            match form {
                Self::List { item, .. } => all.push((item, depth + 1)),
                Self::Record(fields) => all.extend(fields.iter().map(|field| (&field.form, depth + 1))),
                Self::Either(forms) => all.extend(forms.iter().map(|form| (form, depth))),
                _ => {}
            }
            at += 1;
        }
        all
    }
}
