//! A JSON Schema of what was seen: names, types and formats, and never a value.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::{keys, times};

/// At a shape's root: the tool gives text, and this is the shape of the data in that text.
pub const IN_TEXT: &str = "in_text";
/// Beside `"format": "time"`: the `strftime` form.
pub const PATTERN_OF_TIME: &str = "pattern_of_time";
/// On a string that has only been empty, or a date whose day and month could not be told apart.
const UNDECIDED: &str = "format_undecided";

const DEEPEST: usize = 8;
const MOST_FIELDS: usize = 100;
/// Fields in a whole shape.
const MOST_PLACES: usize = 1000;
/// Values that are looked at for one place.
const SAMPLE: usize = 200;
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];

pub fn shape_of(value: &Value) -> Value {
    shape_with(&Value::Null, value)
}

/// The shape of `value` together with all that `known` was made from.
pub fn shape_with(known: &Value, value: &Value) -> Value {
    let mut room = MOST_PLACES.saturating_sub(places_in(known));
    describe(known, &[value], Place { depth: 0, is_in_list: false }, &mut room)
}

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    is_in_list: bool,
}

fn places_in(shape: &Value) -> usize {
    let fields = shape["properties"].as_object().into_iter().flat_map(Map::values);
    let others = ["items", "additionalProperties"].into_iter().filter_map(|keyword| shape.get(keyword));
    fields.map(|field| 1 + places_in(field)).chain(others.map(places_in)).sum()
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::String(_) => "string",
        Value::Number(number) if number.as_str().contains(['.', 'e']) => "number",
        Value::Number(_) => "integer",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    }
}

fn has_type(shape: &Value, name: &str) -> bool {
    shape["type"] == name || shape["type"].as_array().is_some_and(|all| all.iter().any(|own| own == name))
}

/// At most `SAMPLE` of the `count` values, evenly spread, since a sorted list's start may be unlike its end.
fn sample<'a>(values: impl Iterator<Item = &'a Value>, count: usize) -> Vec<&'a Value> {
    values.step_by(count.div_ceil(SAMPLE).max(1)).collect()
}

fn describe(known: &Value, values: &[&Value], place: Place, room: &mut usize) -> Value {
    let mut shape = known.as_object().cloned().unwrap_or_default();
    let is_seen = |name: &str| has_type(known, name) || values.iter().any(|value| type_of(value) == name);
    let types: Vec<&str> =
        TYPES.into_iter().filter(|name| is_seen(name) && !(*name == "integer" && is_seen("number"))).collect();
    shape.insert("type".to_owned(), if let [single] = types[..] { single.into() } else { types.into() });

    let texts: Vec<&str> = values.iter().filter_map(|value| value.as_str()).map(str::trim).collect();
    if !texts.is_empty() {
        describe_texts(known, texts, &mut shape);
    }
    if place.depth < DEEPEST {
        let lists = values.iter().filter_map(|value| value.as_array());
        let elements = sample(lists.clone().flatten(), lists.map(Vec::len).sum());
        if !elements.is_empty() {
            let inner = Place { depth: place.depth + 1, is_in_list: true };
            shape.insert("items".to_owned(), describe(&known["items"], &elements, inner, room));
        }
        describe_fields(known, values, place, room, &mut shape);
    }
    shape.into()
}

fn describe_fields(known: &Value, values: &[&Value], place: Place, room: &mut usize, shape: &mut Map<String, Value>) {
    let objects: Vec<_> = values.iter().filter_map(|value| value.as_object()).collect();
    let mut fields: IndexMap<&str, Vec<&Value>> = IndexMap::new();
    for (key, value) in objects.iter().flat_map(|object| object.iter().take(SAMPLE)) {
        fields.entry(key).or_default().push(value);
    }
    let is_known_map = known.get("additionalProperties").is_some() && known.get("properties").is_none();
    let names: IndexSet<&str> = if is_known_map || fields.len() >= SAMPLE {
        IndexSet::new()
    } else {
        keys::names(&fields, objects.len(), place.is_in_list).into_iter().collect()
    };
    let inner = Place { depth: place.depth + 1, ..place };
    let (mut properties, mut others) = (known["properties"].as_object().cloned().unwrap_or_default(), Vec::new());
    for (key, values) in fields {
        let is_new = !properties.contains_key(key);
        if is_new && (!names.contains(key) || *room == 0 || properties.len() >= MOST_FIELDS) {
            others.extend(values);
            continue;
        }
        *room -= usize::from(is_new);
        properties.insert(key.to_owned(), describe(&known["properties"][key], &values, inner, room));
    }
    if !properties.is_empty() {
        shape.insert("properties".to_owned(), properties.into());
    }
    if !others.is_empty() {
        let others = sample(others.iter().copied(), others.len());
        let described = describe(&known["additionalProperties"], &others, Place { is_in_list: true, ..inner }, room);
        shape.insert("additionalProperties".to_owned(), described);
    }
}

/// A format is kept only while every text fits it.
fn describe_texts(known: &Value, mut texts: Vec<&str>, shape: &mut Map<String, Value>) {
    texts.retain(|text| !text.is_empty());
    let is_open = !has_type(known, "string") || known[UNDECIDED] == true;
    let known_form = known[PATTERN_OF_TIME].as_str();
    if (texts.is_empty() && !is_open) || known_form.is_some_and(|form| times::all_fit(form, &texts)) {
        return;
    }
    shape.retain(|keyword, _| !["format", PATTERN_OF_TIME, UNDECIDED].contains(&keyword.as_str()));
    // Whole seconds say nothing of fractions, and "May" nothing of how other months are written.
    let refines = |form: &&str| known_form.is_some_and(|known| known == form.replace("%.f", "").replace("%B", "%b"));
    if texts.is_empty() {
        shape.insert(UNDECIDED.to_owned(), true.into());
    } else if (is_open || known["format"] == "email") && texts.iter().all(|text| is_email(text)) {
        shape.insert("format".to_owned(), "email".into());
    } else if let Some(form) = times::time_form(texts.iter().copied()).filter(|form| is_open || refines(form)) {
        shape.extend([("format".to_owned(), "time".into()), (PATTERN_OF_TIME.to_owned(), form.into())]);
    } else if is_open && times::first_form(&texts).is_some() {
        shape.insert(UNDECIDED.to_owned(), true.into());
    }
}

fn is_email(text: &str) -> bool {
    let is_made_of = |part: &str, marks: &str| part.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    text.split_once('@').is_some_and(|(user, host)| {
        let ends_in_word = host.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
        !user.is_empty() && is_made_of(user, "._-+'%=") && is_made_of(host, ".-") && ends_in_word
    })
}
