//! The arguments of one call. They are kept as JSON, and a large value is shared with the other calls that take it.

use serde_json::Value;

use crate::data::{Data, SHARED_BYTES};
use crate::json::{self, Json};
use crate::limits::TREE_BYTES;
use crate::schema::Types;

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

    fn joined(&self, capacity: usize, mut write: impl FnMut(&Data, &mut String)) -> Data {
        let (mut json, mut copied) = (String::with_capacity(capacity), 0);
        for (at, value) in &self.shared {
            json.push_str(&self.own[std::mem::replace(&mut copied, *at)..*at]);
            write(value, &mut json);
        }
        json.push_str(&self.own[copied..]);
        Data::written(json)
    }

    /// In one piece.
    pub fn to_data(&self) -> Data {
        self.joined(self.size(), |value, json| json.push_str(value.json().view().as_str()))
    }

    pub fn to_value(&self) -> Result<Value, String> {
        refuse_tree_of(self.tree_bytes())?;
        Ok(self.to_data().into_value())
    }

    /// With a small value of the same type in the place of each large one.
    pub(crate) fn outline(&self) -> Result<Value, String> {
        refuse_tree_of(self.own_tree_bytes())?;
        let stand_in = |value: &Data| match value.types() {
            Types::ARRAY => "[]",
            Types::OBJECT => "{}",
            // It passes for a pointer, and is not empty.
            Types::STRING => "\"/\"",
            _ => "0",
        };
        Ok(self.joined(self.own.len(), |value, json| json.push_str(stand_in(value))).into_value())
    }

    /// For showing, in about `room` bytes of memory: each large value gives way to a note of its size.
    pub fn abridged(&self, room: usize) -> Value {
        let note = |bytes: usize| format!("({bytes} bytes, not shown)");
        if self.own_tree_bytes() > room {
            return note(self.size()).into();
        }
        self.joined(self.own.len(), |value, json| json.push_str(&json::quoted(&note(value.size())))).into_value()
    }
}

fn refuse_tree_of(bytes: usize) -> Result<(), String> {
    if bytes > TREE_BYTES {
        return Err(format!(
            "the call's arguments would take more than {} MiB of memory; pass them as text, or a part at a time",
            TREE_BYTES >> 20
        ));
    }
    Ok(())
}

impl From<Value> for Arguments {
    fn from(value: Value) -> Self {
        Self { own: value.to_string(), ..Self::default() }
    }
}
