//! Tells the names of fields from keys that are data, such as ids and addresses, which no shape may keep.

use indexmap::IndexMap;
use serde_json::Value;

const LONGEST_NAME: usize = 48;

/// Whether it is spelt as the name of a field or column is: a few words, and no more digits than `sha256` has.
pub(super) fn is_spelt_as_name(key: &str) -> bool {
    let is_annotation = key.starts_with(['@', '$']);
    let bare = key.trim_start_matches(['@', '$', '_']);
    let numbers: Vec<&str> = bare.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let is_like_id = || bare.contains('-') || !bare.contains(char::is_lowercase);
    key.len() <= LONGEST_NAME
        && bare.starts_with(char::is_alphabetic)
        && bare.chars().all(|c| c.is_alphanumeric() || "_- ()%?".contains(c) || (is_annotation && c == '.'))
        && bare.split(' ').count() <= 4
        && (numbers.is_empty() || matches!(numbers[..], [number] if number.len() <= 3 && !is_like_id()))
}

/// Of the keys that the objects at one place have, each with its values, those that name fields.
pub(super) fn names<'a>(fields: &IndexMap<&'a str, Vec<&Value>>, objects: usize, is_in_list: bool) -> Vec<&'a str> {
    let is_name = |key: &str, values: &[&Value]| {
        // "Due date" heads a column in each row, and "Ana Silva" is one row's own.
        let is_column = is_in_list && values.len() >= objects.min(2);
        is_spelt_as_name(key) && (!key.contains(' ') || is_column) && !values.iter().all(|value| repeats(value, key))
    };
    let names: Vec<&str> = fields.iter().filter(|(key, values)| is_name(key, values)).map(|(key, _)| *key).collect();
    let are_numbered = names.iter().all(|name| name.ends_with(|c: char| c.is_ascii_digit()));
    let is_map = names.len() * 2 <= fields.len() || are_numbered || hold_like_records(fields);
    if is_map { Vec::new() } else { names }
}

/// A record that is filed under its own id or name.
fn repeats(value: &Value, key: &str) -> bool {
    value.as_object().is_some_and(|record| record.values().any(|inner| inner == key))
}

/// Two may be a start and an end, but more records of one kind are a collection.
fn hold_like_records(fields: &IndexMap<&str, Vec<&Value>>) -> bool {
    let mut values = fields.values().flatten().map(|value| value.as_object());
    let Some(Some(first)) = values.next() else { return false };
    fields.len() > 2 && values.all(|other| other.is_some_and(|other| other.keys().eq(first.keys())))
}
