//! The text, size and depth of a JSON value.

use std::borrow::Cow;

use serde_json::Value;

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
        Value::Number(number) => number.as_str().len().max(4),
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
