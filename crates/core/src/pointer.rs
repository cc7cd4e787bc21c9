//! JSON Pointers (RFC 6901).

use std::fmt::{Display, Write};

use serde_json::Value;

use crate::text::{closest, quoted_list};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PointerError {
    #[error("`{0}` is not a JSON Pointer, which looks like `/results/0/id`")]
    Malformed(String),
    /// `reached` is the start of the pointer that does exist, and `found` says what is there.
    #[error("nothing is at `{pointer}`: {} {found}", if reached.is_empty() { "it".to_owned() } else { format!("`{reached}`") })]
    Missing { pointer: String, reached: String, found: String },
    #[error("the arguments have no place `{0}`")]
    CannotSet(String),
}

/// The pointer to `token` inside `parent`.
pub fn join(parent: &str, token: impl Display) -> String {
    let mut joined = String::with_capacity(parent.len() + 16);
    joined.extend([parent, "/"]);
    let _ = write!(joined, "{token}");
    match &joined[parent.len() + 1..] {
        token if token.contains(['~', '/']) => format!("{parent}/{}", token.replace('~', "~0").replace('/', "~1")),
        _ => joined,
    }
}

pub fn tokens(pointer: &str) -> impl Iterator<Item = String> + '_ {
    pointer.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~"))
}

pub fn is_valid(pointer: &str) -> bool {
    let escapes_are_known = pointer.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
    (pointer.is_empty() || pointer.starts_with('/')) && escapes_are_known
}

/// Whether `pointer` is `ancestor` or lies inside it.
pub fn is_within(pointer: &str, ancestor: &str) -> bool {
    pointer.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Puts `new` at `pointer`, making the objects on the way. Null removes a field.
pub fn set(value: &mut Value, pointer: &str, new: &Value) -> Result<(), PointerError> {
    let (mut here, mut tokens) = (value, tokens(pointer).peekable());
    while let Some(token) = tokens.next() {
        if let (Value::Object(fields), true) = (&mut *here, new.is_null() && tokens.peek().is_none()) {
            fields.shift_remove(&token);
            return Ok(());
        }
        let next = match here {
            Value::Object(_) | Value::Null => Some(&mut here[&token]),
            Value::Array(items) => token.parse().ok().and_then(|index: usize| items.get_mut(index)),
            _ => None,
        };
        here = next.ok_or_else(|| PointerError::CannotSet(pointer.to_owned()))?;
    }
    *here = new.clone();
    Ok(())
}

/// Follows `pointer`, or says where it stopped and what is there instead.
pub fn follow<'a>(value: &'a Value, pointer: &str) -> Result<&'a Value, PointerError> {
    let child = |here: &'a Value, token: &str| match here {
        Value::Array(items) => items.get(token.parse::<usize>().ok()?),
        _ => here.get(token),
    };
    walk(value, pointer, child, |here, wanted| match here {
        Value::Object(fields) => has_fields(fields.keys().map(String::as_str), wanted),
        Value::Array(items) => has_elements(items.len()),
        other => format!("is {}", crate::schema::Types::of(other)),
    })
}

/// As [`follow`], for values of any form. `contents` continues a sentence about one that lacks a token.
pub(crate) fn walk<T: Copy>(
    mut here: T,
    pointer: &str,
    child: impl Fn(T, &str) -> Option<T>,
    contents: impl Fn(T, &str) -> String,
) -> Result<T, PointerError> {
    if !is_valid(pointer) {
        return Err(PointerError::Malformed(pointer.to_owned()));
    }
    for (token, (walked, _)) in tokens(pointer).zip(pointer.match_indices('/')) {
        here = child(here, &token).ok_or_else(|| PointerError::Missing {
            pointer: pointer.to_owned(),
            reached: pointer[..walked].to_owned(),
            found: contents(here, &token),
        })?;
    }
    Ok(here)
}

pub(crate) fn has_fields<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> String {
    if names.clone().next().is_none() {
        return "is an empty object".to_owned();
    }
    let hint = closest(wanted, names.clone()).map(|name| format!(" (the closest is `{name}`)"));
    format!("has the fields {}{}", quoted_list(names), hint.unwrap_or_default())
}

pub(crate) fn has_elements(count: usize) -> String {
    if count == 0 { "is an empty list".to_owned() } else { format!("is a list of {count}") }
}
