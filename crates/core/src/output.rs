//! What a call gave back.

use std::borrow::Cow;

use serde_json::Value;

use crate::data::Data;

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub value: Data,
    /// The tool's own text, where it is not simply the text of `value`.
    pub text: Option<String>,
    /// For a `for_each`, each element's own text, so that `3.10` is not passed on as `3.1`.
    pub element_texts: Vec<Option<String>>,
    /// For a `for_each`, the calls that a person left out, in order. The list has nothing for them.
    pub left_out: Vec<usize>,
}

impl Output {
    pub fn structured(value: Value) -> Self {
        Self::of(value.into(), None)
    }

    pub fn with_text(value: Value, text: Option<String>) -> Self {
        Self::of(value.into(), text)
    }

    pub fn of(value: Data, text: Option<String>) -> Self {
        Self { value, text, element_texts: Vec::new(), left_out: Vec::new() }
    }

    /// The output of a `for_each`. As text, it is a line for each element that has a text of its own.
    pub fn list_of(elements: Vec<Self>) -> Self {
        let are_texts = elements.iter().all(|element| {
            element.value.is_string()
                || (element.text.is_some() && !element.value.is_object() && !element.value.is_array())
        });
        let needs_text = are_texts && elements.iter().any(|element| element.text.is_some());
        let text = needs_text.then(|| elements.iter().map(Self::as_text).collect::<Vec<_>>().join("\n"));
        let (values, element_texts): (Vec<Value>, _) =
            elements.into_iter().map(|element| (element.value.into_value(), element.text)).unzip();
        Self { value: Value::from(values).into(), text, element_texts, left_out: Vec::new() }
    }

    /// Where in the list the output of a call is, unless the call was left out.
    pub fn place_of(&self, call: usize) -> Option<usize> {
        self.left_out.binary_search(&call).err().map(|earlier| call - earlier)
    }

    /// The own text of the element at `/N`.
    pub fn element_text(&self, pointer: &str) -> Option<&str> {
        self.element_texts.get(pointer.strip_prefix('/')?.parse::<usize>().ok()?)?.as_deref()
    }

    /// Text, parsed if it is JSON.
    pub fn from_text(text: String) -> Self {
        match Data::parse(&text) {
            // An id of many digits would come back as a different number.
            Ok(value) if value.large_json().is_none() && value.is_f64() && !text.contains('.') => {
                Self::structured(text.into())
            }
            Ok(value) => Self::of(value, Some(text)),
            Err(_) => Self::structured(text.into()),
        }
    }

    /// The output where a string is wanted.
    pub fn as_text(&self) -> Cow<'_, str> {
        self.text.as_deref().map_or_else(|| text_of(&self.value), Cow::Borrowed)
    }
}

/// A string is itself, a list of strings is lines, and any other value is JSON.
pub fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into()
        }
        other => other.to_string().into(),
    }
}

/// Roughly the bytes that a value takes, without writing it out.
pub fn size_of(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(size_of).sum::<usize>() + 2,
        Value::Object(fields) => fields.iter().map(|(key, inner)| key.len() + size_of(inner)).sum::<usize>() + 2,
        _ => 4,
    }
}

/// How many lists and objects lie around the innermost value.
pub fn nesting_of(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting_of).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting_of).max().unwrap_or(0),
        _ => 0,
    }
}
