//! An argument of a tool, with the words that name it and the values that it allows.

use std::sync::LazyLock;

use planwright_core::schema::Types;
use regex::Regex;
use serde_json::Value;

use crate::english::among;
use crate::errand::naming::Naming;
use crate::index::Slot;
use crate::lexicon;
use crate::request::numbers::pattern;

#[derive(Clone)]
pub struct Argument {
    pub slot: Slot,
    pub naming: Naming,
    /// Those of its schema, or else those that its description lists.
    pub choices: Vec<Value>,
    /// The kind whose records it names.
    pub refers_to: Option<usize>,
    /// For a tool that takes a field's name and a value: the argument for the name, and the name.
    pub selector: Option<(String, String)>,
    /// The request's `OWNER/NAME` fills it.
    pub is_given: bool,
}

impl Argument {
    pub(super) fn of(slot: &Slot, noun: &[String]) -> Self {
        let choices = if slot.choices.is_empty() { listed_in(&slot.description) } else { slot.choices.clone() };
        let is_inner = slot.pointer.rfind('/') > Some(0);
        let outer = slot.pointer.split('/').nth(1).filter(|outer| {
            is_inner && !among(&outer.to_lowercase(), "body changes fields data patch input updates update attributes")
        });
        let own = slot.pointer.rsplit('/').next().unwrap_or_default();
        let name = format!("{} {own}", outer.filter(|_| !slot.pointer.contains("/0/")).unwrap_or_default());
        let naming = Naming::new(&name, &slot.description, noun);
        Self { slot: slot.clone(), naming, choices, refers_to: None, selector: None, is_given: false }
    }

    /// `None` if it lies inside another.
    pub fn name(&self) -> Option<&str> {
        self.slot.pointer.strip_prefix('/').filter(|name| !name.contains(['/', '~']))
    }

    pub fn is_key(&self) -> bool {
        self.slot.label.rsplit(' ').next().is_some_and(|last| lexicon::has("KEY_ARGUMENT", last))
    }

    pub fn takes(&self, types: Types) -> bool {
        self.slot.types.overlaps(types)
    }

    pub fn paging(&self) -> Option<&'static str> {
        let is_time = self.slot.slot_type == crate::index::SlotType::Date || self.naming.says("date time");
        lexicon::meaning("PAGING", &self.slot.label).filter(|role| match *role {
            "cursor" => !is_time,
            _ => self.takes(Types::NUMBER),
        })
    }

    pub fn takes_search_words(&self) -> bool {
        self.takes(Types::STRING)
            && lexicon::has("TEXT_ARGUMENT", self.slot.label.rsplit(' ').next().unwrap_or_default())
    }

    pub fn takes_address(&self) -> bool {
        self.slot.format == "email"
            || self.slot.label.contains("email") && !self.is_key()
            || self.naming.about.iter().take(4).any(|word| word == "email")
                && !self.is_key()
                && self.choices.is_empty()
                && !self.naming.is("title")
                && !self.naming.is("text")
    }
}

/// The values in "One of: red, green or blue".
fn listed_in(description: &str) -> Vec<Value> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"['"`]?[\w-]+(?: [\w-]+)??['"`]?"#;
        pattern(&format!(
            r"(?i)(?:^|: |\(|one of |either |values are )({value}(?:(?:,? (?:or|and) |, | ?\| ?| ?/ ?){value})+)\)?(?:\.|;|$)"
        ))
    });
    static BETWEEN: LazyLock<Regex> = LazyLock::new(|| pattern(r",? (?:or|and) |, |\||/"));
    let Some(list) = LIST.captures(description).and_then(|found| found.get(1)) else { return Vec::new() };
    let values: Vec<&str> =
        BETWEEN.split(list.as_str()).map(|value| value.trim_matches([' ', '\'', '"', '`'])).collect();
    // "Street and number, optional" is prose, and so is "DD/MM/YYYY".
    let is_prose =
        list.start() == 0 && values.iter().any(|value| value.contains(' ') || value.starts_with(char::is_uppercase));
    if is_prose || list.as_str().contains("YY") { Vec::new() } else { values.into_iter().map(Value::from).collect() }
}
