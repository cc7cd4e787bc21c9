//! The arguments of one call. They are kept as JSON, and a large value is shared with the other calls that take it.

use serde_json::{Value, json};

use crate::data::{Data, SHARED_BYTES};
use crate::json::{self, Json};
use crate::limits::TREE_BYTES;
use crate::schema::Types;

/// No value of JSON is spelt so.
const HOLE: &str = "?";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    own: String,
    /// Each with the place in `own` where it belongs.
    shared: Vec<(usize, Data)>,
    shared_bytes: usize,
}

impl Arguments {
    /// A bracket or a comma.
    pub(crate) fn push_mark(&mut self, mark: char) {
        self.own.push(mark);
    }

    /// Begins a field of the object that is open.
    pub(crate) fn push_key(&mut self, key: &str) {
        let is_first = self.own.ends_with('{');
        self.own.extend([if is_first { "" } else { "," }, &json::quoted(key), ":"]);
    }

    pub(crate) fn push(&mut self, value: Data) {
        match value.size() {
            ..SHARED_BYTES => self.own.push_str(value.json().view().as_str()),
            bytes => {
                self.shared_bytes += bytes;
                self.shared.push((self.own.len(), value));
            }
        }
    }

    /// About the bytes of their JSON.
    pub fn size(&self) -> usize {
        self.own.len() + self.shared_bytes
    }

    /// The bytes that are not shared.
    pub(crate) fn own_size(&self) -> usize {
        self.own.len() + self.shared.len() * size_of::<(usize, Data)>()
    }

    /// Roughly the memory that [`Self::to_value`] takes.
    pub fn tree_bytes(&self) -> usize {
        self.own_tree_bytes() + self.shared.iter().map(|(_, value)| value.tree_bytes()).sum::<usize>()
    }

    pub(crate) fn own_tree_bytes(&self) -> usize {
        Json::new(&self.own).measure().0
    }

    /// With what `write` gives in the place of each shared value.
    fn joined(&self, capacity: usize, mut write: impl FnMut(&Data, &mut String)) -> String {
        let (mut json, mut copied) = (String::with_capacity(capacity), 0);
        for (at, value) in &self.shared {
            json.push_str(&self.own[std::mem::replace(&mut copied, *at)..*at]);
            write(value, &mut json);
        }
        json + &self.own[copied..]
    }

    /// With what `tree_of` gives in the place of each shared value, which is not written out to be read again.
    fn tree(&self, tree_of: impl Fn(&Data) -> Value) -> Value {
        let json = self.joined(self.own.len(), |_, json| json.push_str(HOLE));
        let mut shared = self.shared.iter();
        filled(Json::new(&json), &mut || shared.next().map(|(_, value)| tree_of(value)).unwrap_or_default())
    }

    /// In one piece.
    pub fn to_data(&self) -> Data {
        Data::written(self.joined(self.size(), |value, json| json.push_str(value.json().view().as_str())))
    }

    pub fn to_value(&self) -> Result<Value, TreeTooLarge> {
        refuse_tree_of(self.tree_bytes())?;
        Ok(self.tree(Data::to_value))
    }

    /// With a small value of the same type in the place of each large one.
    pub(crate) fn outline(&self) -> Result<Value, TreeTooLarge> {
        refuse_tree_of(self.own_tree_bytes())?;
        Ok(self.tree(|value| match value.types() {
            Types::ARRAY => json!([]),
            Types::OBJECT => json!({}),
            // It passes for a pointer, and is not empty.
            Types::STRING => json!("/"),
            _ => json!(0),
        }))
    }

    /// For showing, in about `room` bytes of memory: each large value gives way to a note of its size.
    pub fn abridged(&self, room: usize) -> Value {
        let note = |bytes: usize| Value::from(format!("({bytes} bytes, not shown)"));
        if self.own_tree_bytes() > room { note(self.size()) } else { self.tree(|value| note(value.size())) }
    }
}

/// The tree of `json`, with the `next` value in each hole.
fn filled(json: Json<'_>, next: &mut impl FnMut() -> Value) -> Value {
    match json.as_str() {
        HOLE => next(),
        _ if json.is_list() => json.elements().map(|item| filled(item, next)).collect(),
        _ if json.is_object() => json.fields().map(|(key, field)| (key, filled(field, next))).collect(),
        _ => json.to_value(),
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the call's arguments would take more than {} MiB of memory; pass them as text, or a part at a time", TREE_BYTES >> 20)]
pub struct TreeTooLarge;

fn refuse_tree_of(bytes: usize) -> Result<(), TreeTooLarge> {
    if bytes > TREE_BYTES { Err(TreeTooLarge) } else { Ok(()) }
}

impl From<Value> for Arguments {
    fn from(value: Value) -> Self {
        Self { own: value.to_string(), ..Self::default() }
    }
}
