//! What a record says of itself: its title, its date, and the values that a call would replace.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::words::Words;
use crate::text::clip;

pub(super) type Fields = Map<String, Value>;

const TITLE_CHARS: usize = 80;
/// The best first.
const TITLES: [&str; 6] = ["title", "subject", "summary", "headline", "name", "label"];
const PROSE: [&str; 5] = ["description", "text", "message", "content", "body"];
/// When the thing itself happens, as against when its record was touched.
const OWN_TIMES: [&str; 6] = ["start", "begin", "due", "when", "scheduled", "deadline"];
const RECORD_TIMES: [&str; 6] = ["created", "updated", "modified", "edited", "changed", "end"];
/// Objects in which a record keeps fields of its own.
const WRAPPERS: [&str; 6] = ["field", "attribute", "property", "data", "value", "detail"];

/// A record as a person knows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The argument that holds the id.
    pub argument: String,
    pub id: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
}

/// What earlier outputs say about one call. The maps' keys are pointers into its arguments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub old: BTreeMap<String, Value>,
    /// The titles of other records whose ids are among the arguments.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub names: BTreeMap<String, String>,
    /// Likewise for the ids among the old values.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub old_names: BTreeMap<String, String>,
}

/// The record's fields, and then those in its wrappers.
pub(super) fn own_fields(record: &Fields) -> Vec<(Words, &Value)> {
    let mut all: Vec<_> = record.iter().map(|(key, value)| (Words::of(key), value)).collect();
    let wrapped = all.iter().filter(|(name, _)| name.is_one_of(&WRAPPERS)).filter_map(|(_, value)| value.as_object());
    let wrapped: Vec<_> = wrapped.flatten().map(|(key, value)| (Words::of(key), value)).collect();
    all.extend(wrapped);
    all
}

/// Whether the field is the object's own id, and not a reference to another record.
pub(super) fn is_own_id(fields: &Fields, key: &str, context: &Words) -> bool {
    let name = Words::of(key);
    let ids = || fields.keys().map(|key| Words::of(key)).filter(Words::is_identifier);
    if !name.is_identifier() || name.kind().is_empty() {
        return name.is_identifier();
    }
    if ids().any(|other| other.is_one_of(&[name.last()])) {
        return false;
    }
    let is_plain_or_named = |other: &Words| other.kind().is_empty() || other.kind().meets(context);
    name.kind().meets(context) || (!ids().any(|other| is_plain_or_named(&other)) && ids().next() == Some(name))
}

/// `kind` holds words for what the record is, which tell its own `thing_name` from its `owner_name`.
pub(super) fn title(record: &Fields, kind: &Words) -> Option<String> {
    let fields = own_fields(record);
    let texts = || fields.iter().filter_map(|(name, value)| Some((name, value.as_str()?.trim())));
    let texts = || texts().filter(|(_, text)| !text.is_empty());
    let is_own = |name: &Words| {
        let owner = name.kind();
        owner.is_empty() || owner.meets(kind) || owner.is_one_of(&["display", "full", "short"])
    };
    let own = |lasts: &[&str]| {
        let named = |last: &&str| texts().find(|(name, _)| name.last() == *last && is_own(name));
        lasts.iter().find_map(named).map(|(_, text)| text.to_owned())
    };
    let of_person = || {
        let part = |names: &[&str]| texts().find(|(name, _)| name.is_one_of(names)).map(|(_, text)| text);
        Some(format!("{} {}", part(&["first name", "given name"])?, part(&["last name", "family name", "surname"])?))
    };
    // With no title, a person knows a record by the first names in it, or by a code of its own.
    let is_name = |(name, text): &(&Words, &str)| {
        let is_capitalised = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
        !name.is_identifier() && (is_capitalised || TITLES.contains(&name.last()))
    };
    let names = || {
        let first: Vec<&str> = texts().filter(is_name).map(|(_, text)| text).take(2).collect();
        (!first.is_empty()).then(|| first.join(", "))
    };
    let title = own(&TITLES).or_else(of_person).or_else(|| own(&PROSE)).or_else(names).or_else(|| own(&["code"]))?;
    Some(clip(title.lines().next().unwrap_or_default(), TITLE_CHARS).into_owned())
}

pub(super) fn date(record: &Fields) -> Option<String> {
    let dated = own_fields(record).into_iter().filter_map(|(name, value)| {
        let date = match value {
            Value::Object(inner) if name.has_any(&OWN_TIMES) => inner.values().find_map(written_date),
            Value::Number(number) if name.has_any(&["at", "date", "time", "timestamp", "due", "created"]) => {
                day_of(number.as_u64()?)
            }
            other => written_date(other),
        };
        Some(((!name.has_any(&OWN_TIMES), name.has_any(&RECORD_TIMES), !name.has_any(&["created"])), date?))
    });
    dated.min_by_key(|(rank, _)| *rank).map(|(_, date)| date)
}

/// A text that opens with a year, a month and a day in digits, in any usual order.
fn written_date(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| text.len() <= 40)?;
    let parts = text.split([' ', 'T']).next()?.split(['-', '/', '.']);
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()).then_some(part.len());
    let lengths: Vec<usize> = parts.map(digits).collect::<Option<_>>()?;
    matches!(lengths[..], [4, 2, 2] | [1 | 2, 1 | 2, 4]).then(|| text.to_owned())
}

/// The time in UTC of a number that is plausibly seconds or milliseconds since 1970.
fn day_of(number: u64) -> Option<String> {
    let seconds = [number, number / 1000].into_iter().find(|seconds| (500_000_000..4_000_000_000).contains(seconds))?;
    let (mut day, mut year, mut month) = (seconds / 86_400, 1970_u64, 1);
    loop {
        // The range above ends before 2100, the next year that breaks this rule.
        let february = if year.is_multiple_of(4) { 29 } else { 28 };
        let length = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
        if day < length {
            let (hour, minute) = (seconds / 3600 % 24, seconds / 60 % 60);
            return Some(format!("{year}-{month:02}-{:02} {hour:02}:{minute:02} UTC", day + 1));
        }
        day -= length;
        (year, month) = if month == 12 { (year + 1, 1) } else { (year, month + 1) };
    }
}

/// The record's value for the field that an argument's path names. Leading names that the record lacks, such as
/// `changes` or `body`, only wrap the arguments.
pub(super) fn old_value<'a>(record: &'a Fields, path: &[&str]) -> Option<&'a Value> {
    let fields = own_fields(record);
    let field = |name: &str| {
        let mut name = Words::of(name);
        let named = |name: &Words| fields.iter().find(|(own, _)| own == name).map(|(_, value)| *value);
        named(&name).or_else(|| (name.0.len() > 1 && name.0.remove(0) == "new").then(|| named(&name))?)
    };
    let (last, outer) = path.split_last()?;
    let opened = outer.iter().enumerate().find_map(|(at, name)| Some((at, field(name)?.as_object()?)));
    match opened {
        Some((at, inner)) => old_value(inner, &path[at + 1..]),
        // In `owner.id` the id is the owner's, and the record's own says nothing about it.
        None if !outer.is_empty() && Words::of(last).is_one_of(&["id"]) => None,
        None if outer.iter().any(|name| field(name).is_some_and(Value::is_null)) => None,
        None => field(last),
    }
}
