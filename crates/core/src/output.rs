//! What a call gave back.

use std::borrow::Cow;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub value: Value,
    /// The tool's own text, where it is not simply the text of `value`.
    pub text: Option<String>,
}

impl Output {
    pub fn structured(value: Value) -> Self {
        Self { value, text: None }
    }

    /// Text, parsed if it is JSON.
    pub fn from_text(text: String) -> Self {
        match serde_json::from_str(&text) {
            // An id of many digits would come back as a different number.
            Ok(Value::Number(number)) if number.is_f64() && !text.contains('.') => Self::structured(text.into()),
            Ok(value) => Self { value, text: Some(text) },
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
