//! The value of an output. As a tree, JSON takes twenty times its text, so a large one is parsed only when it is looked into.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::output::{nesting_of, size_of};

const LARGE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Data {
    tree: OnceLock<Value>,
    /// A list or an object, as `serde_json` writes it: without spaces, and with only the escapes that it must have.
    json: Option<Box<RawValue>>,
}

fn is_large(json: &str) -> bool {
    json.len() >= LARGE_BYTES && json.trim_start().starts_with(['[', '{'])
}

impl Data {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        if !is_large(json) {
            return serde_json::from_str::<Value>(json).map(Self::from);
        }
        let (mut reader, mut compact) = (serde_json::Deserializer::from_str(json), Vec::new());
        serde_transcode::transcode(&mut reader, &mut serde_json::Serializer::new(&mut compact))?;
        reader.end()?;
        Self::keep(String::from_utf8(compact).map_err(serde::de::Error::custom)?)
    }

    /// As [`Self::parse`] but quicker, for what `serde_json` has written of a value within the limit on nesting.
    pub fn parse_own(json: &str) -> serde_json::Result<Self> {
        if is_large(json) { Self::keep(json.trim_start().to_owned()) } else { Self::parse(json) }
    }

    fn keep(json: String) -> serde_json::Result<Self> {
        let json = RawValue::from_string(json)?;
        // To `serde_json` such a key is an order, which could fail only later.
        if json.get().contains("$serde_json::private") {
            return serde_json::from_str::<Value>(json.get()).map(Self::from);
        }
        Ok(Self { tree: OnceLock::new(), json: Some(json) })
    }

    /// The JSON of a large list or object.
    pub fn large_json(&self) -> Option<&str> {
        self.json.as_deref().map(RawValue::get)
    }

    /// False only if no string or key holds `text`.
    pub fn may_contain(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        self.large_json().is_none_or(|json| json.contains(&quoted[1..quoted.len() - 1]))
    }

    pub fn size(&self) -> usize {
        self.large_json().map_or_else(|| size_of(self), str::len)
    }

    /// Whether it nests deeper than `levels`, which is at least what the parser accepts.
    pub fn nests_past(&self, levels: usize) -> bool {
        self.json.is_none() && nesting_of(self) > levels
    }

    pub fn into_value(mut self) -> Value {
        std::mem::take(&mut *self)
    }
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self { tree: value.into(), json: None }
    }
}

impl Deref for Data {
    type Target = Value;

    #[expect(clippy::expect_used, reason = "`serde_json` wrote it, within the nesting that it reads")]
    fn deref(&self) -> &Value {
        self.tree.get_or_init(|| serde_json::from_str(self.large_json().unwrap_or("null")).expect("it is JSON"))
    }
}

impl DerefMut for Data {
    #[expect(clippy::expect_used, reason = "looking into it has made the tree")]
    fn deref_mut(&mut self) -> &mut Value {
        let _: &Value = self;
        self.json = None;
        self.tree.get_mut().expect("there is a tree")
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.json {
            Some(json) => json.serialize(serializer),
            None => (**self).serialize(serializer),
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.large_json() {
            Some(json) => out.write_str(json),
            None => (**self).fmt(out),
        }
    }
}
