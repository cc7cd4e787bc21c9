//! Finds the titles of the other records that a call refers to, such as the owners before and after it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::arguments::id_text;
use super::record::{self, Fields, is_own_id};
use super::words::Words;

/// The records that one tool gave, over all its pages.
#[derive(Default)]
pub(super) struct Listing<'a> {
    /// The words of the tool's name.
    context: Words,
    /// `None` where different records have the id.
    by_id: HashMap<String, Option<&'a Fields>>,
    /// The ids by which they refer to other records.
    references: HashSet<String>,
}

impl<'a> Listing<'a> {
    pub fn of(tool: &str, outputs: impl Iterator<Item = &'a Value>) -> Self {
        let mut listing = Self { context: Words::of_tool(tool), ..Self::default() };
        outputs.for_each(|output| listing.add(output));
        listing
    }

    fn add(&mut self, value: &'a Value) {
        let fields = match value {
            Value::Array(items) => return items.iter().for_each(|item| self.add(item)),
            Value::Object(fields) => fields,
            _ => return,
        };
        let own = fields.iter().find(|(key, _)| Words::of(key).last() == "id" && is_own_id(fields, key, &self.context));
        let Some((key, id)) = own.and_then(|(key, id)| Some((key, id_text(id)?))) else {
            return fields.values().for_each(|inner| self.add(inner));
        };
        let known = self.by_id.entry(id).or_insert(Some(fields));
        *known = known.filter(|known| *known == fields);
        for (_, value) in fields.iter().filter(|(other, _)| *other != key) {
            self.add_references(value);
        }
    }

    /// Any value may be an id, whatever its field is called.
    fn add_references(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add_references(item)),
            Value::Object(fields) => fields.values().for_each(|inner| self.add_references(inner)),
            _ => self.references.extend(id_text(value)),
        }
    }

    /// Neither `list_user_posts` nor `list_posts_by_user` gives users.
    pub fn is_of(&self, kind: &Words) -> bool {
        let is_link = |word: &String| ["by", "for", "of", "in", "from", "with"].contains(&word.as_str());
        !kind.is_empty() && self.context.0.split(is_link).next().is_some_and(|head| head.ends_with(&kind.0))
    }

    /// Whether an id that was taken from these records can only be that of one of them.
    pub fn has_only_as_own(&self, id: &Value) -> bool {
        id_text(id).is_some_and(|id| self.by_id.contains_key(&id) && !self.references.contains(&id))
    }

    pub fn title(&self, id: &Value) -> Option<String> {
        record::title((*self.by_id.get(&id_text(id)?)?)?, &self.context)
    }
}
