//! A tool's arguments as slots to fill, each with a guess at what type of thing it takes.

use planwright_core::pointer::join;
use planwright_core::schema::{Shape, Types};
use planwright_core::text::clip;
use planwright_core::tool::Tool;
use serde_json::Value;

use crate::english::{self, among, split_words};

const MOST_SLOTS: usize = 40;
const DEEPEST: usize = 2;
const SOURCES: &str =
    "from source src origin start begin initial old pickup departure since min minimum lower base original";
const TARGETS: &str =
    "to target dest dst destination end final new dropoff return until max maximum upper arrival recipient output";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotType {
    File,
    Folder,
    /// A file or a folder.
    Path,
    Glob,
    Url,
    Email,
    Phone,
    Date,
    Time,
    Zone,
    Id,
    Command,
    Formula,
    Place,
    Currency,
    Query,
    Content,
    Name,
    Year,
    Money,
    Percent,
    Count,
    Quantity,
    Flag,
    Structure,
    Other,
}

impl SlotType {
    pub fn is_path(self) -> bool {
        matches!(self, Self::File | Self::Folder | Self::Path)
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Year | Self::Money | Self::Percent | Self::Count | Self::Quantity)
    }
}

/// Which end of a "from A to B" a slot is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Target,
}

#[derive(Clone, Debug)]
pub struct Slot {
    /// Into the arguments. A `0` stands for the one element of a list of objects.
    pub pointer: String,
    /// The name in words, such as "start date".
    pub label: String,
    pub name: Vec<String>,
    pub description: String,
    pub about: Vec<String>,
    /// Of one element, if the slot is a list.
    pub types: Types,
    pub is_list: bool,
    pub required: bool,
    pub choices: Vec<Value>,
    pub default: Option<Value>,
    pub bounds: (Option<f64>, Option<f64>),
    pub format: String,
    pub slot_type: SlotType,
    pub role: Option<Role>,
}

impl Slot {
    /// What is embedded for it.
    pub fn text(&self) -> String {
        format!("{}: {}", self.label, clip(&self.description, 120))
    }

    pub fn mentions(&self, words: &str) -> bool {
        let description = self.description.to_lowercase();
        words.split(' ').any(|word| description.contains(word) || self.label.contains(word))
    }
}

pub(super) fn of(tool: &Tool, tool_name: &[String]) -> Vec<Slot> {
    let mut slots = Vec::new();
    gather(&tool.input(), "", true, 0, &mut slots);
    // A huge schema is cut, but never by a required slot.
    let mut room = MOST_SLOTS;
    slots.retain(|slot| slot.required || room.checked_sub(1).inspect(|left| room = *left).is_some());
    let has_glob = slots.iter().any(|slot| slot.label.contains("glob"));
    for slot in &mut slots {
        slot.slot_type = type_of(slot, tool_name, !has_glob && tool.description.contains("glob"));
    }
    slots
}

fn gather(owner: &Shape<'_>, base: &str, owner_is_required: bool, depth: usize, slots: &mut Vec<Slot>) {
    let required = owner.required();
    let undeclared = required.iter().copied().filter(|name| !owner.field_names().contains(name)).collect::<Vec<_>>();
    for name in owner.field_names().into_iter().chain(undeclared) {
        let (shape, pointer) = (owner.child_or_any(name), join(base, name));
        let is_list = shape.types.is_only(Types::ARRAY);
        let element = if is_list { shape.element() } else { shape.clone() };
        // The fields of an optional object are each optional, though the schema may then want more of them.
        let is_required = owner_is_required
            && (required.contains(&name)
                || (depth > 0 && required.is_empty() && slots.iter().all(|slot| !slot.pointer.starts_with(base))));
        if !element.field_names().is_empty() && depth < DEEPEST && slots.len() < 4 * MOST_SLOTS {
            gather(&element, &if is_list { join(&pointer, 0) } else { pointer }, is_required, depth + 1, slots);
            continue;
        }
        let examples =
            shape.keyword("examples").map(|examples| format!(" For example {examples}.")).unwrap_or_default();
        let description = format!("{}{examples}", shape.text("description"));
        let (words, number) = (split_words(name), |keyword: &str| element.keyword(keyword).and_then(Value::as_f64));
        let says = |list: &str, ending: &str| {
            words.iter().any(|word| among(word, list)) || matches!(&words[..], [_, .., last] if last == ending)
        };
        let role = if says(SOURCES, "in") { Some(Role::Source) } else { says(TARGETS, "out").then_some(Role::Target) };
        slots.push(Slot {
            pointer,
            name: Some(english::terms(name)).filter(|stems| !stems.is_empty()).unwrap_or_else(|| words.clone()),
            about: english::terms(&clip(&description, 240)),
            label: words.join(" "),
            description,
            types: element.types,
            is_list,
            required: is_required,
            choices: element.choices().into_iter().filter(|choice| !choice.is_null()).cloned().collect(),
            default: shape.keyword("default").filter(|default| !default.is_null()).cloned(),
            bounds: (number("minimum"), number("maximum")),
            format: element.text("format").to_owned(),
            slot_type: SlotType::Other,
            role,
        });
    }
}

const TEXTS: [(SlotType, &str); 17] = [
    (SlotType::Zone, "timezone tz zone"),
    (SlotType::Glob, "glob"),
    (SlotType::Url, "url uri link website"),
    (SlotType::Email, "email"),
    (SlotType::Phone, "phone mobile"),
    (SlotType::Id, "id ids uuid sha hash sku"),
    (SlotType::Date, "date datetime timestamp birthdate birthday deadline due since until checkin checkout"),
    (SlotType::Time, "time"),
    (SlotType::Folder, "dir directory folder cwd repo repository"),
    (SlotType::File, "file files filename filepath"),
    (SlotType::Path, "path paths"),
    (SlotType::Command, "exec command cmd script sql"),
    (SlotType::Formula, "function expression equation formula"),
    (SlotType::Currency, "currency"),
    (SlotType::Place, "city location country address origin destination region area state place where"),
    (SlotType::Query, "query q keyword keywords search term pattern topic"),
    (SlotType::Content, "content text message body data description note comment string subject"),
];

const NUMBERS: [(SlotType, &str); 5] = [
    (SlotType::Id, "id ids"),
    (SlotType::Year, "year"),
    (SlotType::Percent, "percent percentage rate probability"),
    (SlotType::Money, "price amount cost budget principal income salary investment bill balance"),
    (SlotType::Count, "count limit number num quantity top results size"),
];

fn type_of(slot: &Slot, tool_name: &[String], patterns_are_globs: bool) -> SlotType {
    let words: Vec<&str> = slot.label.split(' ').collect();
    let named = |table: &[(SlotType, &str)]| {
        table.iter().find(|(_, list)| words.iter().any(|word| among(word, list))).map(|(slot_type, _)| *slot_type)
    };
    let about_files = tool_name.iter().any(|stem| among(stem, "file directori folder"));
    if slot.types.is_only(Types::BOOLEAN) {
        return SlotType::Flag;
    }
    if slot.types.is_only(Types::OBJECT) || slot.types.is_only(Types::ARRAY) {
        return SlotType::Structure;
    }
    if slot.types.is_only(Types::NUMBER) {
        return named(&NUMBERS).unwrap_or(SlotType::Quantity);
    }
    let by_format = match slot.format.as_str() {
        "date" | "date-time" => Some(SlotType::Date),
        "time" => Some(SlotType::Time),
        "email" => Some(SlotType::Email),
        "uri" | "url" => Some(SlotType::Url),
        "uuid" => Some(SlotType::Id),
        _ => slot.description.contains("YYYY").then_some(SlotType::Date),
    };
    let opening = split_words(&clip(&slot.description, 40));
    let described = || {
        TEXTS
            .iter()
            .find(|(slot_type, list)| {
                !matches!(slot_type, SlotType::Command | SlotType::Content)
                    && opening.iter().take(3).any(|word| among(word, list))
            })
            .map(|(slot_type, _)| *slot_type)
    };
    match by_format.or_else(|| named(&TEXTS)) {
        _ if about_files && among(&slot.label, "source destination src dest from to target") => SlotType::Path,
        // One of several accepted forms, as in `username_or_id`, says little about what to look for.
        Some(_) if words.contains(&"or") => SlotType::Name,
        Some(SlotType::Query) if patterns_are_globs && words.contains(&"pattern") => SlotType::Glob,
        Some(SlotType::Path) => match (slot.mentions("folder director"), slot.mentions("file")) {
            (true, true) => SlotType::Path,
            (true, false) => SlotType::Folder,
            (false, true) => SlotType::File,
            _ if patterns_are_globs || tool_name.iter().any(|stem| among(stem, "directori folder")) => SlotType::Folder,
            _ if tool_name.iter().any(|stem| among(stem, "read write edit")) => SlotType::File,
            _ => SlotType::Path,
        },
        Some(slot_type) => slot_type,
        None if words.iter().any(|word| among(word, "name title")) => SlotType::Name,
        // A number that is given as text tells things apart, and counts nothing.
        None if slot.types.is_only(Types::STRING) && words.len() > 1 && words.last() == Some(&"number") => SlotType::Id,
        None if slot.types == Types::ANY && words.first() == Some(&"number") => SlotType::Count,
        None => described().unwrap_or(SlotType::Other),
    }
}
