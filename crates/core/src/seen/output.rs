//! What one call's output adds to its tool's shape, with bounded work however large the output is.

use std::borrow::Cow;

use serde_json::Value;

use super::{IN_TEXT, data_in, shape_with};
use crate::data::Data;

/// How much of a large output is read.
const START_BYTES: usize = 256 << 10;

/// `known`, which may be null, widened by `output`. `None` if that holds no list or object, as "Nothing found" does not.
pub fn shape_after(known: &Value, output: &Data) -> Option<Value> {
    let (data, is_text) = match output.large_json() {
        Some(json) => (Cow::Owned(start_of_json(json)?), false),
        None => match &**output {
            Value::String(text) => (Cow::Owned(data_in_start(text)?), true),
            data @ (Value::Array(_) | Value::Object(_)) => (Cow::Borrowed(data), false),
            _ => return None,
        },
    };
    let mut shape = shape_with(known, &data);
    if is_text {
        shape[IN_TEXT] = true.into();
    }
    Some(shape)
}

fn data_in_start(text: &str) -> Option<Value> {
    if text.len() <= START_BYTES {
        return data_in(text);
    }
    let start = &text[..text.floor_char_boundary(START_BYTES)];
    let as_json = || start_of_json(&start[start.find(['[', '{'])?..]);
    start.rsplit_once('\n').and_then(|(lines, _)| data_in(lines)).or_else(as_json)
}

/// Cuts the JSON at a comma, and closes what is open there.
fn start_of_json(json: &str) -> Option<Value> {
    let (mut open, mut cut, mut is_quoted, mut is_escaped) = (Vec::new(), None, false, false);
    for (at, byte) in json.bytes().take(START_BYTES).enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'[' => open.push(']'),
            b'{' => open.push('}'),
            b']' | b'}' => drop(open.pop()),
            b',' if open.len() <= crate::limits::OUTPUT_NESTING => cut = Some((at, open.clone())),
            _ => {}
        }
    }
    let (at, open) = cut?;
    serde_json::from_str(&json[..at].chars().chain(open.into_iter().rev()).collect::<String>()).ok()
}
