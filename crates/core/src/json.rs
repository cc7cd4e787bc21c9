//! Looks into JSON where it lies. As a tree, a list of small records takes sixty times its text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{Error, IgnoredAny};
use serde_json::Value;

use crate::limits::OUTPUT_NESTING;
use crate::number::Decimal;
use crate::pointer;
use crate::schema::Types;

/// One value, as `serde_json` writes it: without spaces, and with only the escapes that it must have.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

/// Any JSON, in the form that [`Json`] takes.
pub(crate) fn compact(text: &str) -> serde_json::Result<String> {
    serde_json::from_str::<IgnoredAny>(text)?;
    let (bytes, mut json) = (text.as_bytes(), String::with_capacity(text.len()));
    let (mut at, mut copied, mut depth) = (0, 0, 0);
    while at < bytes.len() {
        let start = at;
        at += 1;
        match bytes[start] {
            b'[' | b'{' if depth == OUTPUT_NESTING => return Err(Error::custom("it nests too deeply")),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b' ' | b'\n' | b'\r' | b'\t' => {
                json.push_str(&text[copied..start]);
                copied = at;
            }
            b'"' => {
                let has_escapes;
                (at, has_escapes) = end_of_string(bytes, start);
                if has_escapes {
                    json.push_str(&text[copied..start]);
                    json.push_str(&quoted(&serde_json::from_str::<String>(&text[start..at])?));
                    copied = at;
                }
            }
            _ => {}
        }
    }
    json.push_str(&text[copied..]);
    // To `serde_json` such a key is an order, which could fail only later.
    if json.contains(r#"{"$serde_json::private"#) {
        return Err(Error::custom("it has a reserved key"));
    }
    json.shrink_to_fit();
    Ok(json)
}

/// JavaScript writes half of a surrogate pair when a string is cut inside an emoji.
pub fn without_lone_surrogates(line: &str) -> Cow<'_, str> {
    #[expect(clippy::expect_used, reason = "the pattern is a constant that the tests use")]
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("a valid pattern")
    });
    if !line.contains(r"\ud") && !line.contains(r"\uD") {
        return line.into();
    }
    ESCAPE
        .replace_all(line, |found: &Captures<'_>| if found.get(1).is_some() { r"\ufffd" } else { &found[0] }.to_owned())
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// Also whether the string has escapes.
fn end_of_string(json: &[u8], start: usize) -> (usize, bool) {
    let (mut at, mut has_escapes) = (start + 1, false);
    while at < json.len() {
        match json[at] {
            b'"' => return (at + 1, has_escapes),
            b'\\' => (at, has_escapes) = (at + 2, true),
            _ => at += 1,
        }
    }
    (json.len(), has_escapes)
}

/// Where the value or key that begins at `start` ends.
fn end_of(json: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0_usize);
    while at < json.len() {
        match json[at] {
            b'"' => at = end_of_string(json, at).0 - 1,
            b',' | b':' | b']' | b'}' if depth == 0 => break,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at
}

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    pub(crate) fn new(json: &'a str) -> Self {
        Self(json)
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }

    fn first_byte(self) -> u8 {
        self.0.as_bytes().first().copied().unwrap_or(b'n')
    }

    pub fn is_null(self) -> bool {
        self.first_byte() == b'n'
    }

    pub fn is_list(self) -> bool {
        self.first_byte() == b'['
    }

    pub fn is_object(self) -> bool {
        self.first_byte() == b'{'
    }

    pub fn is_string(self) -> bool {
        self.first_byte() == b'"'
    }

    pub fn types(self) -> Types {
        match self.first_byte() {
            b'[' => Types::ARRAY,
            b'{' => Types::OBJECT,
            b'"' => Types::STRING,
            _ => Types::of(&self.to_value()),
        }
    }

    pub fn number(self) -> Option<Decimal> {
        matches!(self.first_byte(), b'-' | b'0'..=b'9').then(|| Decimal::parse(self.0))?
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inner.contains('\\') { serde_json::from_str(self.0).ok().map(Cow::Owned) } else { Some(inner.into()) }
    }

    /// The elements of a list, or the keys and values of an object in turn, from the one that begins at `at`.
    pub(crate) fn parts_from(self, mut at: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let start = Some(at).filter(|at| at + 1 < self.0.len())?;
            at = end_of(self.0.as_bytes(), start) + 1;
            self.0.get(start..at - 1).map(Self)
        })
    }

    /// Where `part`, which lies inside this value, begins.
    pub fn start_of(self, part: Self) -> usize {
        part.0.as_ptr() as usize - self.0.as_ptr() as usize
    }

    /// Nothing unless it is a list.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.parts_from(if self.is_list() { 1 } else { self.0.len() })
    }

    /// Nothing unless it is an object.
    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut parts = self.parts_from(if self.is_object() { 1 } else { self.0.len() });
        std::iter::from_fn(move || parts.next()?.string().zip(parts.next()))
    }

    /// Of a key that is repeated, the last counts.
    pub fn child(self, token: &str) -> Option<Self> {
        if self.is_list() {
            return self.elements().nth(token.parse().ok()?);
        }
        self.fields().filter(|(key, _)| key == token).last().map(|(_, field)| field)
    }

    /// Follows `pointer`, or says where it stopped and what is there instead.
    pub fn follow(self, pointer: &str) -> Result<Self, pointer::PointerError> {
        pointer::walk(self, pointer, Self::child, Self::contents)
    }

    pub(crate) fn contents(self, wanted: &str) -> String {
        match self.first_byte() {
            b'{' => {
                let names: Vec<_> = self.fields().map(|(key, _)| key).take(10_000).collect();
                pointer::has_fields(names.iter().map(AsRef::as_ref), wanted)
            }
            b'[' => pointer::has_elements(self.elements().count()),
            _ => format!("is {}", self.types()),
        }
    }

    /// As [`crate::output::text_of`].
    pub fn text(self) -> Cow<'a, str> {
        if !self.is_list() || !self.elements().all(Self::is_string) {
            return self.string().unwrap_or(self.0.into());
        }
        let mut text = String::with_capacity(self.0.len());
        self.elements().filter_map(Self::string).for_each(|line| text.extend([&*line, "\n"]));
        text.pop();
        text.into()
    }

    /// Whether it lets a `when` pass.
    pub fn is_truthy(self) -> bool {
        match self.string() {
            Some(text) => !text.trim().is_empty(),
            None => !["null", "false", "[]", "{}"].contains(&self.0) && !self.number().is_some_and(|n| n.is_zero()),
        }
    }

    /// Roughly the memory that it takes as a tree, and how many lists and objects lie around its innermost value.
    pub fn measure(self) -> (usize, usize) {
        let (json, mut at) = (self.0.as_bytes(), 0);
        let (mut bytes, mut depth, mut deepest) = (json.len(), 0_usize, 0);
        while at < json.len() {
            match json[at] {
                b'"' => at = end_of_string(json, at).0 - 1,
                b'[' | b'{' => (bytes, depth, deepest) = (bytes + 400, depth + 1, deepest.max(depth + 1)),
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => bytes += 130,
                b':' => bytes += 70,
                _ => {}
            }
            at += 1;
        }
        (bytes, deepest)
    }

    pub fn to_value(self) -> Value {
        self.start(&mut { usize::MAX })
    }

    /// The tree of about the first `room` bytes.
    pub(crate) fn start(self, room: &mut usize) -> Value {
        let mut take = |part: Self| (*room > 0).then(|| part.start(room));
        let value = match self.first_byte() {
            b'[' => self.elements().map_while(take).collect(),
            b'{' => self.fields().map_while(|(key, field)| Some((key, take(field)?))).collect(),
            b'"' => self.string().into(),
            _ => serde_json::from_str(self.0).unwrap_or_default(),
        };
        *room = room.saturating_sub(if self.is_list() || self.is_object() { 4 } else { self.0.len() + 4 });
        value
    }
}
