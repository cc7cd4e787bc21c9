//! What a call gave back.

mod values;

pub use values::{nesting_of, size_of, text_of};

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::{Data, List};
use crate::schema::Types;

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub value: Data,
    /// The tool's own text, where it is not simply the text of `value`.
    pub text: Option<String>,
    /// For a `for_each`, each element's own text, so that `3.10` is not passed on as `3.1`.
    pub element_texts: Vec<Option<String>>,
    /// For a `for_each`, the calls that a person left out, in order. The list has nothing for them.
    pub left_out: Vec<usize>,
    /// What the tool passed over. The user is told, and no later step.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// For a list that was read only as far as its plan takes it: how many elements it has. `path` then points to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<usize>,
}

/// Added to the output of a write, for where the new thing is. The second is for a record that has the first as a field.
pub const LOCATION: [&str; 2] = ["location", "_location"];
/// Added to an MCP tool's structured content, for the files and links that came beside it.
pub const ATTACHMENTS: &str = "_attachments";

impl Output {
    pub fn structured(value: Value) -> Self {
        Self::of(value.into(), None)
    }

    pub fn with_text(value: Value, text: Option<String>) -> Self {
        Self::of(value.into(), text)
    }

    pub fn of(value: Data, text: Option<String>) -> Self {
        Self { value, text, element_texts: Vec::new(), left_out: Vec::new(), skipped: Vec::new() }
    }

    /// The output of a `for_each`. As text, it is a line for each element that has a text of its own.
    pub fn list_of(elements: Vec<Self>) -> Self {
        let are_texts = elements.iter().all(|element| match element.value.types() {
            Types::STRING => true,
            Types::ARRAY | Types::OBJECT => false,
            _ => element.text.is_some(),
        });
        let needs_text = are_texts && elements.iter().any(|element| element.text.is_some());
        let text = needs_text.then(|| elements.iter().map(Self::as_text).collect::<Vec<_>>().join("\n"));
        let (mut values, mut element_texts, mut skipped) = (List::new(usize::MAX), Vec::new(), BTreeSet::new());
        for element in elements {
            // With no limit, it takes every element.
            let _ = values.push(element.value.json().view());
            element_texts.push(element.text);
            skipped.extend(element.skipped);
        }
        Self { element_texts, skipped: skipped.into_iter().collect(), ..Self::of(values.finish(), text) }
    }

    /// About the bytes that it holds.
    pub fn size(&self) -> usize {
        self.value.size() + self.element_texts.iter().chain([&self.text]).flatten().map(String::len).sum::<usize>()
    }

    /// Where in the list the output of a call is, unless the call was left out.
    pub fn place_of(&self, call: usize) -> Option<usize> {
        self.left_out.binary_search(&call).err().map(|earlier| call - earlier)
    }

    /// The own text of the element at `/N`.
    pub fn element_text(&self, pointer: &str) -> Option<&str> {
        self.element_texts.get(pointer.strip_prefix('/')?.parse::<usize>().ok()?)?.as_deref()
    }

    /// Text, parsed if it is JSON.
    pub fn from_text(text: String) -> Self {
        match Data::parse(&text) {
            // A short hash such as `12e3456` is no number.
            Ok(value) if value.types().is_only(Types::NUMBER) && text.contains(['e', 'E']) && !text.contains('.') => {
                Self::structured(text.into())
            }
            Ok(value) => Self::of(value, Some(text)),
            Err(_) => Self::structured(text.into()),
        }
    }

    /// The output where a string is wanted.
    pub fn as_text(&self) -> Cow<'_, str> {
        self.text.as_deref().map_or_else(|| self.value.text(), Cow::Borrowed)
    }
}
