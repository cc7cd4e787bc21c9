//! Reads the value forms, such as `$from`, out of JSON.

use serde_json::{Map, Value};

use super::expr::looks_like_form;
use super::{Expr, Reference};
use crate::compare::Op;
use crate::diagnostic::{Code, Diagnostics};
use crate::pointer::{self, join};
use crate::text::{quoted_list, suggest};

pub(super) fn read_value(value: &Value, path: &str, faults: &mut Diagnostics) -> Expr {
    match value {
        Value::Array(items) => Expr::List(read_items(items, path, faults)),
        Value::Object(fields) => match fields.keys().find_map(|key| Some((key, looks_like_form(key)?))) {
            // What could not be read counts as not yet known, so that one fault is reported once.
            Some((key, form)) => read_form(fields, key, form, path, faults).unwrap_or(Expr::Ask(String::new())),
            None => Expr::Object(
                fields.iter().map(|(key, field)| (key.clone(), read_inner(field, path, key, faults))).collect(),
            ),
        },
        scalar => Expr::Literal(scalar.clone()),
    }
}

fn read_items(items: &[Value], path: &str, faults: &mut Diagnostics) -> Vec<Expr> {
    items.iter().enumerate().map(|(at, item)| read_inner(item, path, at, faults)).collect()
}

/// A scalar has no faults, and so needs no path.
fn read_inner(value: &Value, parent: &str, token: impl std::fmt::Display, faults: &mut Diagnostics) -> Expr {
    if value.is_array() || value.is_object() {
        read_value(value, &join(parent, token), faults)
    } else {
        Expr::Literal(value.clone())
    }
}

fn read_form(fields: &Map<String, Value>, key: &str, form: &str, path: &str, faults: &mut Diagnostics) -> Option<Expr> {
    let (value, at) = (&fields[key], join(path, key));
    if key != form {
        let help = format!("write `{form}`, or wrap the object in `$literal` if it is data");
        faults.error(Code::UnknownField, &at, format!("`{key}` is no value form"), help);
        return None;
    }
    let known: &[&str] =
        if form == "$from" { &["$from", "path", "default", "run", "each", "partial"] } else { &[form] };
    refuse_unknown_fields(fields, known, &format!("`{form}`"), path, faults);
    let (read, wanted, example) = match (form, value) {
        ("$literal", _) => return Some(Expr::Literal(value.clone())),
        ("$from", _) => return read_reference(fields, path, faults),
        ("$item", _) => return read_pointer(value, &at, faults).map(Expr::Item),
        ("$text", Value::Array(parts)) => return Some(Expr::Text(read_items(parts, &at, faults))),
        ("$test", Value::Array(parts)) if parts.len() == 3 => return read_test(parts, &at, faults),
        ("$text", _) => (None, "a list of parts", r#"["Found ", {"$from": "s1"}]"#),
        ("$test", _) => (None, "a list of three", r#"[{"$from": "s1"}, ">", 0]"#),
        ("$ask", _) => (name_of(value).map(Expr::Ask), "a question", r#""Which city?""#),
        _ => (name_of(value).map(Expr::Input), "the name of an input", r#""repo""#),
    };
    if read.is_none() {
        faults.error(
            Code::BadValue,
            &at,
            format!("`{form}` takes {wanted}"),
            format!(r#"for example {{"{form}": {example}}}"#),
        );
    }
    read
}

fn read_reference(fields: &Map<String, Value>, path: &str, faults: &mut Diagnostics) -> Option<Expr> {
    let mut name = |key: &str, wanted: &str| {
        let name = name_of(fields.get(key)?);
        if name.is_none() {
            faults.error(
                Code::BadReference,
                &join(path, key),
                format!("`{key}` takes the id of {wanted}"),
                "write the id as a string",
            );
        }
        name
    };
    let (step, run) = (name("$from", "a step"), name("run", "a run"));
    let inner =
        fields.get("path").map_or(Some(String::new()), |inner| read_pointer(inner, &join(path, "path"), faults));
    let default = fields.get("default").map(|default| read_value(default, &join(path, "default"), faults));
    let [each, partial] = ["each", "partial"].map(|key| {
        let flag = fields.get(key).map_or(Some(false), Value::as_bool);
        if flag.is_none() {
            faults.error(
                Code::BadValue,
                &join(path, key),
                format!("`{key}` is true or false"),
                "write it without quotes",
            );
        }
        flag
    });
    Some(Expr::From(Box::new(Reference { step: step?, path: inner?, default, run, each: each?, partial: partial? })))
}

fn read_pointer(value: &Value, path: &str, faults: &mut Diagnostics) -> Option<String> {
    let help = match value.as_str() {
        Some(text) if pointer::is_valid(text) => return Some(text.to_owned()),
        Some(text) if !text.starts_with('/') => {
            let parts: Vec<&str> = text.split(['.', '[', ']']).filter(|part| !["", "$"].contains(part)).collect();
            format!("write `/{}`", parts.join("/"))
        }
        _ => "a pointer looks like `/results/0/id`, with `~0` for `~` and `~1` for `/`".to_owned(),
    };
    faults.error(Code::BadReference, path, format!("{value} is not a JSON Pointer"), help);
    None
}

fn read_test(parts: &[Value], path: &str, faults: &mut Diagnostics) -> Option<Expr> {
    let [left, right] = [0, 2].map(|at| Box::new(read_value(&parts[at], &join(path, at), faults)));
    let op = parts[1].as_str().and_then(Op::parse);
    if op.is_none() {
        let help = format!("the operators are {}", quoted_list(Op::ALL.map(Op::as_str)));
        faults.error(Code::BadValue, &join(path, 1), format!("{} is no operator", parts[1]), help);
    }
    Some(Expr::Test(left, op?, right))
}

/// YAML reads `id: 1` as a number, which is still a fine name.
pub(super) fn name_of(value: &Value) -> Option<String> {
    match value {
        Value::String(name) if !name.trim().is_empty() => Some(name.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub(super) fn refuse_unknown_fields(
    fields: &Map<String, Value>,
    known: &[&str],
    owner: &str,
    path: &str,
    faults: &mut Diagnostics,
) {
    for key in fields.keys().filter(|key| !known.contains(&key.as_str())) {
        let help = suggest(key, "fields", known.iter().copied());
        faults.error(Code::UnknownField, &join(path, key), format!("{owner} has no field `{key}`"), help);
    }
}
