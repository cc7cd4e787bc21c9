//! Finds the file of data or settings that a clause is about.

use serde_json::Value;

use super::intent::Place;
use super::words::Words;
use crate::audit::Role;
use crate::project::names::extension_of;
use crate::project::settings;

pub fn is_table(path: &str) -> bool {
    matches!(extension_of(path).as_str(), "csv" | "tsv")
}

pub fn is_document(path: &str) -> bool {
    matches!(extension_of(path).as_str(), "json" | "toml" | "yaml" | "yml")
}

/// The one list of records that an object holds, with the keys that lead to it.
pub fn only_list(document: &Value) -> Option<(Vec<String>, &Value)> {
    let is_records = |value: &Value| value.as_array().is_some_and(|rows| rows.first().is_some_and(Value::is_object));
    crate::project::table::only(settings::keys(document).into_iter().filter(|(_, value)| is_records(value)))
}

/// Each file that the words may name and `fits` accepts, with the words as they are once it has been taken.
pub fn named_files<'a>(words: &Words<'a>, fits: &dyn Fn(&str) -> bool) -> Vec<(Place, Words<'a>)> {
    let mut all = Vec::new();
    for at in words.span.clone() {
        for (end, place) in words.places_at(at) {
            // Of several files that a word could name, only some may be able to answer.
            let able: Vec<&String> = place.rivals.iter().filter(|path| fits(path)).collect();
            let place = if let [only] = able[..] {
                Place { sureness: place.sureness, ..words.context.place(only, None) }
            } else {
                place
            };
            if place.exists && !place.is_folder && fits(&place.path) {
                let mut rest = words.clone();
                rest.claim(&(at..end), Role::Place);
                rest.rely_on(&place);
                all.push((place, rest));
            }
        }
    }
    all.sort_by_key(|(place, _)| std::cmp::Reverse(place.sureness));
    all.extend(
        words.context.nearest_place(|place| !place.is_folder && fits(&place.path)).map(|place| (place, words.clone())),
    );
    all
}

/// The first of some files for which `read` uses every word.
pub fn first_file<'a, T>(
    words: &mut Words<'a>,
    files: Vec<(Place, Words<'a>)>,
    read: &dyn Fn(&mut Words<'_>, &Place) -> Option<T>,
) -> Option<T> {
    let mut nearest = None;
    for (place, mut rest) in files {
        let found = read(&mut rest, &place);
        if found.is_some() && rest.is_spent() && rest.objection.is_none() {
            *words = rest;
            return found;
        }
        nearest.get_or_insert(rest);
    }
    if let Some(rest) = nearest {
        *words = rest;
    }
    None
}
