//! A call's arguments as a flat list of fields, and which of them says what the call acts on.

use serde_json::{Map, Value};

use super::words::Words;
use crate::pointer::join;
use crate::tool::Tool;

const FIELD_NAMES: [&str; 6] = ["field", "field name", "property", "attribute", "column", "column name"];
const VALUE_NAMES: [&str; 3] = ["value", "new value", "field value"];
const CHANGING_VERBS: [&str; 9] = ["update", "edit", "set", "change", "modify", "patch", "put", "rename", "move"];
const ADDING_VERBS: [&str; 13] = [
    "create",
    "add",
    "new",
    "insert",
    "append",
    "log",
    "post",
    "send",
    "reply",
    "forward",
    "comment",
    "copy",
    "duplicate",
];

pub(super) struct Argument<'a> {
    /// Where the value is in the call's arguments.
    pub pointer: String,
    /// The names that lead to the field that is given the value.
    pub path: Vec<&'a str>,
    pub value: &'a Value,
}

impl Argument<'_> {
    pub fn name(&self) -> Words {
        Words::of(self.path.last().copied().unwrap_or_default())
    }
}

/// Objects are opened, and a field that is named by one argument and given its value by another is one entry.
pub(super) fn flatten(args: &Value) -> Vec<Argument<'_>> {
    let mut all = Vec::new();
    if args.as_object().is_none_or(|fields| !fields.is_empty()) {
        gather(Argument { pointer: String::new(), path: Vec::new(), value: args }, &mut all);
    }
    all
}

fn gather<'a>(outer: Argument<'a>, all: &mut Vec<Argument<'a>>) {
    let is_pair = |item: &Value| item.as_object().is_some_and(|fields| fields.len() == 2 && pair_in(fields).is_some());
    match outer.value {
        Value::Object(fields) if !fields.is_empty() => {
            let pair = pair_in(fields);
            for (key, value) in fields {
                let name = match &pair {
                    Some(pair) if pair.field_key == key => continue,
                    Some(pair) if pair.value_key == key => pair.field,
                    _ => key,
                };
                let path = [&outer.path[..], &[name]].concat();
                gather(Argument { pointer: join(&outer.pointer, key), path, value }, all);
            }
        }
        Value::Array(items) if !items.is_empty() && items.iter().all(is_pair) => {
            for (at, value) in items.iter().enumerate() {
                gather(Argument { pointer: join(&outer.pointer, at), path: outer.path.clone(), value }, all);
            }
        }
        _ => all.push(outer),
    }
}

struct Pair<'a> {
    field_key: &'a str,
    field: &'a str,
    value_key: &'a str,
}

fn pair_in(fields: &Map<String, Value>) -> Option<Pair<'_>> {
    let named = |names: &[&str]| fields.iter().find(|(key, _)| Words::of(key).is_one_of(names));
    let ((field_key, field), (value_key, _)) = (named(&FIELD_NAMES)?, named(&VALUE_NAMES)?);
    Some(Pair { field_key, field: field.as_str()?, value_key })
}

/// Whether the tool makes something new. Its arguments then replace nothing in a record that it refers to.
pub(super) fn only_adds(tool: &Tool) -> bool {
    let name = Words::of_tool(&tool.name);
    name.has_any(&ADDING_VERBS) && !name.has_any(&CHANGING_VERBS)
}

/// An id as text, since one tool may give a number where the next takes a string.
pub(super) fn id_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The argument that identifies what the call acts on: of several ids, the one whose kind the tool is named after.
pub(super) fn subject<'l, 'a>(arguments: &'l [Argument<'a>], tool: &Tool) -> Option<&'l Argument<'a>> {
    let (tool_name, required) = (Words::of_tool(&tool.name), tool.input().required());
    let is_required = |argument: &Argument<'_>| argument.path.first().is_some_and(|name| required.contains(name));
    let may_identify = |argument: &&Argument<'_>| {
        let ids = argument.value.as_array().map_or(std::slice::from_ref(argument.value), Vec::as_slice);
        !ids.is_empty() && ids.iter().all(|id| id_text(id).is_some())
    };
    let rank = |argument: &&Argument<'_>| {
        let name = argument.name();
        let is_own = name.kind().is_empty() || name.kind().meets(&tool_name);
        (argument.path.len(), !is_own, !is_required(argument), name.identifier_rank())
    };
    let candidates = || arguments.iter().filter(may_identify);
    let by_name = candidates().filter(|argument| argument.name().is_identifier()).min_by_key(rank);
    let first_required = || candidates().find(|argument| required.first().is_some_and(|name| argument.path == [*name]));
    by_name.or_else(|| first_required().filter(|_| !only_adds(tool)))
}
