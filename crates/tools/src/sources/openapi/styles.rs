//! How OpenAPI writes a value in a path, a query, a header or a form. A value can never reach outside its own place.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use planwright_core::output::text_of;
use serde_json::Value;

use super::error::RequestError;
use super::operation::Parameter;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn written(value: &Value, explode: bool, write: impl Fn(&str) -> String) -> Vec<String> {
    let text = |value: &Value| write(&text_of(value));
    match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) if explode => {
            fields.iter().map(|(key, field)| format!("{}={}", write(key), text(field))).collect()
        }
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| [write(key), text(field)]).collect(),
        scalar => vec![text(scalar)],
    }
}

pub(super) fn flat(value: &Value, explode: bool) -> Vec<String> {
    written(value, explode, str::to_owned)
}

/// A `greedy` value keeps its slashes.
pub(super) fn segment(parameter: &Parameter, value: &Value, is_greedy: bool) -> Result<String, RequestError> {
    let (name, explode) = (&parameter.name, parameter.explode);
    let parts =
        written(value, explode, |text| if is_greedy { encoded(text).replace("%2F", "/") } else { encoded(text) });
    let joined = parts.join(",");
    // URLs resolve these however they are encoded, so they would name another resource.
    if joined.split('/').any(|part| ["", ".", ".."].contains(&part)) {
        return Err(RequestError::BadSegment { argument: parameter.argument.clone(), value: joined });
    }
    Ok(match parameter.style.as_str() {
        "label" if explode => format!(".{}", parts.join(".")),
        "label" => format!(".{joined}"),
        "matrix" if explode && value.is_object() => format!(";{}", parts.join(";")),
        "matrix" if explode => parts.iter().map(|part| format!(";{name}={part}")).collect(),
        "matrix" => format!(";{name}={joined}"),
        _ => joined,
    })
}

/// `a[b][0]=c`, which is how the servers that take nested values at all read them.
fn bracketed(name: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| bracketed(&format!("{name}[{key}]"), field)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| bracketed(&format!("{name}[{at}]"), item)).collect()
        }
        Value::Null => vec![(name.to_owned(), String::new())],
        scalar => vec![(name.to_owned(), text_of(scalar).into_owned())],
    }
}

pub(super) fn pairs(name: &str, style: &str, explode: bool, value: &Value) -> Vec<(String, String)> {
    let joined = |separator: &str| vec![(name.to_owned(), flat(value, false).join(separator))];
    match (value, style) {
        (_, "deepObject") => bracketed(name, value),
        (Value::Object(fields), _) if explode => {
            fields.iter().map(|(key, field)| (key.clone(), text_of(field).into_owned())).collect()
        }
        (Value::Array(_), _) if explode => flat(value, false).into_iter().map(|item| (name.to_owned(), item)).collect(),
        (_, "spaceDelimited") => joined(" "),
        (_, "tabDelimited") => joined("\t"),
        (_, "pipeDelimited") => joined("|"),
        _ => joined(","),
    }
}
