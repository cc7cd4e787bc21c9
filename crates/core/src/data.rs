//! The value of an output. A list or an object stays the text that it is, which its clones and its large parts share.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{self, Json};
use crate::limits::TREE_BYTES;
use crate::output::{nesting_of, size_of, text_of};
use crate::pointer::{self, PointerError};
use crate::schema::Types;

/// Anything shorter is copied, so that it does not keep a large output in memory.
pub(crate) const SHARED_BYTES: usize = 1 << 10;
/// Up to here, no tree is too large.
const LARGE_BYTES: usize = 1 << 20;
/// An index knows where one in so many elements of a list begins.
const STRIDE: usize = 16;

/// Dereferencing it makes a tree of any size, so code that may meet a large output calls [`Self::tree`] or [`Self::json`].
#[derive(Clone, Debug)]
pub struct Data {
    tree: OnceLock<Arc<Value>>,
    written: Option<(Arc<Written>, Range<usize>)>,
}

#[derive(Debug)]
struct Written {
    json: String,
    /// By where a long list or object begins, so that many looks into it do not each read it all.
    indexes: Mutex<HashMap<usize, Arc<Index>>>,
}

#[derive(Debug)]
struct Index {
    /// Of the keys of an object, or of some elements of a list.
    starts: Vec<usize>,
    parts: usize,
}

/// JSON that is borrowed where it is written already.
pub struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    pub fn view(&self) -> Json<'_> {
        Json::new(&self.0)
    }
}

impl Written {
    fn index(&self, of: Json<'_>) -> Arc<Index> {
        let make = || {
            let (stride, mut index) = (if of.is_list() { STRIDE } else { 2 }, Index { starts: Vec::new(), parts: 0 });
            for part in of.parts_from(1) {
                index.starts.extend((index.parts.is_multiple_of(stride)).then(|| of.start_of(part)));
                index.parts += 1;
            }
            Arc::new(index)
        };
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        indexes.entry(Json::new(&self.json).start_of(of)).or_insert_with(make).clone()
    }

    fn child<'a>(&self, of: Json<'a>, token: &str) -> Option<Json<'a>> {
        if of.as_str().len() < 4 * SHARED_BYTES || !(of.is_list() || of.is_object()) {
            return of.child(token);
        }
        if of.is_list() {
            let at: usize = token.parse().ok()?;
            return of.parts_from(*self.index(of).starts.get(at / STRIDE)?).nth(at % STRIDE);
        }
        let (key, index, json) = (json::quoted(token), self.index(of), of.as_str());
        let at = index.starts.iter().rposition(|start| json[*start..].starts_with(&key))?;
        // The next key tells where the value ends, which spares reading a long one.
        let end = index.starts.get(at + 1).map_or(json.len(), |next| *next) - 1;
        json.get(index.starts[at] + key.len() + 1..end).map(Json::new)
    }
}

impl Data {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        if json.trim_start().starts_with(['[', '{']) {
            json::compact(json).map(Self::written)
        } else {
            serde_json::from_str::<Value>(json).map(Self::from)
        }
    }

    /// As [`Self::parse`] but quicker, for what `serde_json` has written.
    pub fn parse_own(mut json: String) -> serde_json::Result<Self> {
        if !json.starts_with(['[', '{']) {
            return Self::parse(&json);
        }
        json.truncate(json.trim_end().len());
        serde_json::from_str::<serde::de::IgnoredAny>(&json).map(|_| Self::written(json))
    }

    /// `json` has the form that [`Json`] takes.
    pub(crate) fn written(json: String) -> Self {
        let whole = 0..json.len();
        Self { tree: OnceLock::new(), written: Some((Arc::new(Written { json, indexes: Mutex::default() }), whole)) }
    }

    fn view(&self) -> Option<Json<'_>> {
        self.written.as_ref().map(|(written, span)| Json::new(&written.json[span.clone()]))
    }

    pub fn json(&self) -> Text<'_> {
        Text(self.view().map_or_else(|| (**self).to_string().into(), |json| json.as_str().into()))
    }

    /// The JSON of a large list or object.
    pub fn large_json(&self) -> Option<&str> {
        self.view().filter(|json| !json.is_string()).map(Json::as_str).filter(|json| json.len() >= LARGE_BYTES)
    }

    /// False only if no string, key or number holds `text`.
    pub fn may_contain(&self, text: &str) -> bool {
        let quoted = json::quoted(text);
        self.view().is_none_or(|json| json.as_str().contains(&quoted[1..quoted.len() - 1]))
    }

    pub fn size(&self) -> usize {
        self.view().map_or_else(|| size_of(self), |json| json.as_str().len())
    }

    pub fn types(&self) -> Types {
        self.view().map_or_else(|| Types::of(self), Json::types)
    }

    /// As [`text_of`].
    pub fn text(&self) -> Cow<'_, str> {
        self.view().map_or_else(|| text_of(self), Json::text)
    }

    pub fn nests_past(&self, levels: usize) -> bool {
        self.view().map_or_else(|| nesting_of(self), |json| json.measure().1) > levels
    }

    /// Roughly the memory that a tree of it takes.
    pub fn tree_bytes(&self) -> usize {
        if self.types() == Types::STRING { self.size() } else { self.json().view().measure().0 }
    }

    /// `None` if that would take more memory than the limit allows.
    pub fn tree(&self) -> Option<&Value> {
        (self.large_json().is_none() || self.tree_bytes() <= TREE_BYTES).then(|| &**self)
    }

    /// For showing a large list or object: the tree of its start. `None` for any other value.
    pub fn start(&self) -> Option<Value> {
        self.large_json().map(|json| Json::new(json).start(&mut { LARGE_BYTES }))
    }

    /// The number of elements, if it is a list.
    pub fn length(&self) -> Option<usize> {
        match self.written.as_ref().zip(self.view()) {
            Some(((written, _), json)) => json.is_list().then(|| written.index(json).parts),
            None => self.as_array().map(Vec::len),
        }
    }

    /// The part at `pointer`, or where that stopped and what is there instead.
    pub fn follow(&self, pointer: &str) -> Result<Self, PointerError> {
        if pointer.is_empty() {
            return Ok(self.clone());
        }
        let Some(((written, _), json)) = self.written.as_ref().zip(self.view()) else {
            return pointer::follow(self, pointer).map(|part| part.clone().into());
        };
        let part = pointer::walk(json, pointer, |of, token| written.child(of, token), Json::contents)?;
        if part.as_str().len() < SHARED_BYTES {
            return Ok(Self::written(part.as_str().to_owned()));
        }
        let start = Json::new(&written.json).start_of(part);
        Ok(Self { tree: OnceLock::new(), written: Some((written.clone(), start..start + part.as_str().len())) })
    }

    /// Has `change` see all of it: a large list or object piece by piece, with its keys as strings.
    pub fn change(&mut self, change: &mut impl FnMut(&mut Value)) {
        let Some(json) = self.view() else { return change(self) };
        let mut changed = String::with_capacity(json.as_str().len());
        write_changed(json, change, &mut changed);
        *self = Self::written(changed);
    }

    /// A tree that is not kept here.
    pub fn to_value(&self) -> Value {
        self.view().map_or_else(|| (**self).clone(), Json::to_value)
    }

    pub fn into_value(mut self) -> Value {
        std::mem::take(&mut *self)
    }
}

fn write_changed(json: Json<'_>, change: &mut impl FnMut(&mut Value), out: &mut String) {
    let text = json.as_str();
    if text.len() < LARGE_BYTES / 16 || !(json.is_list() || json.is_object()) {
        let mut piece = json.to_value();
        change(&mut piece);
        return out.push_str(&piece.to_string());
    }
    out.push_str(&text[..1]);
    for part in json.parts_from(1) {
        write_changed(part, change, out);
        // A comma, a colon, or the closing bracket.
        out.push_str(&text[json.start_of(part) + part.as_str().len()..][..1]);
    }
}

impl From<Value> for Data {
    fn from(value: Value) -> Self {
        Self { tree: Arc::new(value).into(), written: None }
    }
}

impl From<Json<'_>> for Data {
    fn from(json: Json<'_>) -> Self {
        Self::written(json.as_str().to_owned())
    }
}

impl Deref for Data {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.tree.get_or_init(|| Arc::new(self.view().map(Json::to_value).unwrap_or_default()))
    }
}

impl DerefMut for Data {
    #[expect(clippy::expect_used, reason = "looking into it has made the tree")]
    fn deref_mut(&mut self) -> &mut Value {
        let _: &Value = self;
        self.written = None;
        Arc::make_mut(self.tree.get_mut().expect("there is a tree"))
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.view() {
            // Only a tree can be indented.
            Some(json) if json.as_str().len() < LARGE_BYTES / 16 => json.to_value().serialize(out),
            Some(json) => {
                serde_json::from_str::<&RawValue>(json.as_str()).map_err(serde::ser::Error::custom)?.serialize(out)
            }
            None => (**self).serialize(out),
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.view() {
            Some(json) => out.write_str(json.as_str()),
            None => (**self).fmt(out),
        }
    }
}

/// A list that is written as its elements come, and that refuses to grow past a limit.
pub struct List {
    json: String,
    limit: usize,
}

impl List {
    pub fn new(limit: usize) -> Self {
        Self { json: "[".to_owned(), limit }
    }

    pub fn push(&mut self, element: Json<'_>) -> Result<(), OutputTooLarge> {
        self.push_written(&[element.as_str()])
    }

    pub fn push_text(&mut self, text: &str) -> Result<(), OutputTooLarge> {
        self.push_written(&[&json::quoted(text)])
    }

    pub fn push_value(&mut self, value: &Value) -> Result<(), OutputTooLarge> {
        self.push_written(&[&value.to_string()])
    }

    /// Adds an object if there are `keys`, one for each cell and each from [`json::quoted`], and else a list.
    pub fn push_row(&mut self, keys: Option<&[String]>, cells: &[Json<'_>]) -> Result<(), OutputTooLarge> {
        let mut parts = vec![if keys.is_some() { "{" } else { "[" }];
        for (at, cell) in cells.iter().enumerate() {
            parts.extend((at > 0).then_some(","));
            parts.extend(keys.and_then(|keys| keys.get(at)).into_iter().flat_map(|key| [key.as_str(), ":"]));
            parts.push(cell.as_str());
        }
        parts.push(if keys.is_some() { "}" } else { "]" });
        self.push_written(&parts)
    }

    fn push_written(&mut self, parts: &[&str]) -> Result<(), OutputTooLarge> {
        if self.json.len() + parts.iter().map(|part| part.len()).sum::<usize>() >= self.limit {
            return Err(OutputTooLarge { limit: self.limit });
        }
        parts.iter().for_each(|part| self.json.push_str(part));
        self.json.push(',');
        Ok(())
    }

    pub fn finish(mut self) -> Data {
        self.json.truncate(self.json.len().max(2) - 1);
        self.json.push(']');
        self.json.shrink_to_fit();
        Data::written(self.json)
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the output is over the limit of {} MiB", limit >> 20)]
pub struct OutputTooLarge {
    pub limit: usize,
}
