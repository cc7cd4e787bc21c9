//! The values that a slot is known to take, though its schema has no enum.

use planwright_core::output::text_of;
use planwright_core::schema::Types;
use serde_json::Value;

use crate::english::{self, among};
use crate::index::{Slot, SlotType};
use crate::request::Clause;
use crate::work::Work;

const MOST_KIN: usize = 300;
const LONGEST_VALUE: usize = 3;

/// Those that its description quotes or lists, and for a state, those that the enums of kindred tools have.
pub(super) fn values(work: &Work<'_>, tool: usize, slot: &Slot) -> Vec<Value> {
    let is_free_text = matches!(slot.slot_type, SlotType::Other | SlotType::Name | SlotType::Query | SlotType::Content);
    if !slot.types.overlaps(Types::STRING) || !(is_free_text || is_state(slot)) {
        return Vec::new();
    }
    let mut values: Vec<Value> = described(&slot.description).into_iter().map(Value::from).collect();
    if values.is_empty() && is_state(slot) {
        let (profiles, own) = (&work.index.profiles, &work.index.profiles[tool]);
        let is_kin = |name: &[String]| {
            name.iter().any(|stem| english::verbs::act_of_stem(stem).is_none() && own.name.contains(stem))
        };
        let kin = profiles.iter().filter(|other| other.reads && is_kin(&other.name)).take(MOST_KIN);
        for choice in kin
            .flat_map(|other| other.slots())
            .filter(|other| other.label == slot.label)
            .flat_map(|other| &other.choices)
        {
            values.extend((!values.contains(choice)).then(|| choice.clone()));
        }
    }
    values
}

fn described(description: &str) -> Vec<&str> {
    let is_value = |text: &&str| {
        text.starts_with(char::is_alphabetic)
            && text.split(' ').count() <= LONGEST_VALUE
            && !among(text, "etc true false")
    };
    let quoted = |mark: char| -> Vec<&str> {
        let opens = |(at, _): &(usize, &str)| !description[..*at].ends_with(char::is_alphanumeric);
        let inner = |(at, _): (usize, &str)| Some(description[at + 1..].split_once(mark)?.0);
        description.match_indices(mark).filter(opens).filter_map(inner).filter(is_value).collect()
    };
    let quoted: Vec<&str> = ['\'', '"', '`'].into_iter().flat_map(quoted).collect();
    let openings = ["e.g.", "such as ", "one of ", "can be ", "either ", "like ", ": ", "("];
    let lower = description.to_ascii_lowercase();
    let listed =
        openings.iter().find_map(|opening| description.get(lower.find(opening)? + opening.len()..)).unwrap_or_default();
    let members =
        listed.split(['.', ')']).next().unwrap_or_default().split(',').flat_map(|member| member.split(" or "));
    let members: Vec<&str> = members.map(str::trim).filter(is_value).collect();
    if quoted.is_empty() && members.len() > 1 { members } else { quoted }
}

pub(super) fn is_state(slot: &Slot) -> bool {
    among(&slot.label, "state status")
}

/// Whether a verb says to make something so: "close" says `closed`, and "reopen" says `open`.
pub(super) fn brings_about(verb: &str, state: &[String]) -> bool {
    matches!(state, [only] if only == verb || Some(only.as_str()) == verb.strip_prefix("re"))
}

/// Whether the clause's verb is a state or a flag that the tool can set on something that exists.
pub fn sets_state(work: &Work<'_>, clause: &Clause, tool: usize) -> bool {
    let profile = &work.index.profiles[tool];
    let Some(verb) = clause.verb.filter(|_| !profile.reads && profile.act == Some(english::verbs::Act::Change)) else {
        return false;
    };
    let verb = &work.request.tokens[verb].stem;
    profile.slots().iter().any(|slot| {
        let has_it =
            |choices: &[Value]| choices.iter().any(|choice| brings_about(verb, &english::terms(&text_of(choice))));
        slot.slot_type == SlotType::Flag && slot.name == std::slice::from_ref(verb)
            || is_state(slot) && (has_it(&slot.choices) || slot.choices.is_empty() && has_it(&values(work, tool, slot)))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_description_gives_the_values_that_it_quotes_or_lists() {
        for (description, values) in [
            ("The user's order, 'asc' or 'desc'.", &["asc", "desc"][..]),
            ("The kind of fuel (e.g., gas, diesel, etc.)", &["gas", "diesel"]),
            ("Can be low, medium or very high. Default is low.", &["low", "medium", "very high"]),
            ("The city (in full)", &[]),
        ] {
            assert_eq!(super::described(description), values);
        }
    }
}
