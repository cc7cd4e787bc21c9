//! jaq's values as JSON and as text.

use std::borrow::Cow;
use std::io;

use jaq_json::{Num, Val};
use jaq_std::ValT;
use planwright_core::limits::{OUTPUT_BYTES, OUTPUT_NESTING};
use planwright_core::number;
use serde::ser::{Error, Serialize, SerializeMap, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// Up to here a float holds every whole number.
const EXACT: f64 = (1u64 << 53) as f64;

struct Json<'a> {
    value: &'a Val,
    levels_left: usize,
}

impl<'a> Json<'a> {
    fn of(value: &'a Val) -> Self {
        // Several results gain one level.
        Self { value, levels_left: OUTPUT_NESTING - 1 }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let inner = |value| Self { value, levels_left: self.levels_left - 1 };
        match self.value {
            Val::Null => out.serialize_unit(),
            Val::Bool(truth) => out.serialize_bool(*truth),
            Val::Num(Num::Int(whole)) => out.serialize_i64(*whole as i64),
            Val::Num(Num::BigInt(whole)) => number::as_json(&whole.to_string()).serialize(out),
            Val::Num(Num::Dec(digits)) if let Some(exact) = number::as_json(digits).filter(is_wide) => {
                exact.serialize(out)
            }
            Val::Num(_) => match self.value.as_f64().unwrap_or(f64::NAN) {
                number if !number.is_finite() => Err(Error::custom("holds no finite number, as after dividing by 0")),
                number if number.fract() == 0.0 && number.abs() <= EXACT => out.serialize_i64(number as i64),
                number => out.serialize_f64(number),
            },
            Val::TStr(bytes) | Val::BStr(bytes) => out.serialize_str(&String::from_utf8_lossy(bytes)),
            _ if self.levels_left == 0 => Err(Error::custom("nests too deeply")),
            Val::Arr(items) => out.collect_seq(items.iter().map(inner)),
            Val::Obj(fields) => {
                let mut map = out.serialize_map(None)?;
                fields.iter().try_for_each(|(key, value)| map.serialize_entry(&text(key), &inner(value)))?;
                map.end()
            }
        }
    }
}

fn is_wide(number: &serde_json::Number) -> bool {
    number::is_wide(number.as_str())
}

pub(super) fn to_json(value: &Val) -> Result<String, String> {
    serde_json::to_string(&Json::of(value)).map_err(|error| format!("the value {error}"))
}

/// A string is itself, and any other value is JSON.
pub(super) fn text(value: &Val) -> Cow<'_, str> {
    match value.as_bytes() {
        Some(bytes) => String::from_utf8_lossy(bytes),
        None => to_json(value).unwrap_or_else(|_| value.to_string()).into(),
    }
}

/// A value as a message shows it.
pub(super) fn quoted(value: &Val) -> String {
    planwright_core::text::clip(&to_json(value).unwrap_or_else(|_| value.to_string()), 100).into_owned()
}

pub(super) fn from_json(value: Value) -> Result<Val, String> {
    parse(value.to_string().as_bytes())
}

pub(super) fn parse(json: &[u8]) -> Result<Val, String> {
    jaq_json::read::parse_single(json).map_err(|error| error.to_string())
}

/// The elements of a list that is written without spaces, each parsed when it is asked for.
pub(super) fn elements(list: &Val) -> Result<impl Iterator<Item = Result<Val, String>> + use<>, String> {
    let (json, mut at) = (list.try_as_bytes_owned().map_err(|error| error.to_string())?, 1);
    Ok(std::iter::from_fn(move || {
        let rest = json.get(at..).filter(|rest| !rest.starts_with(b"]"))?;
        let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<&RawValue>();
        let element = values.next()?;
        at = if element.is_ok() { at + values.byte_offset() + 1 } else { json.len() };
        Some(element.map_err(|error| error.to_string()).and_then(|element| parse(element.get().as_bytes())))
    }))
}

pub(super) fn string(text: &str) -> Val {
    Val::utf8_str(text.to_owned())
}

/// A filter's results, written as they come so that an endless stream of them meets the limit.
#[derive(Default)]
pub(super) struct Results {
    json: Vec<u8>,
    count: usize,
}

impl Results {
    pub fn push(&mut self, result: &Val) -> Result<(), String> {
        self.json.push(if self.count == 0 { b'[' } else { b',' });
        self.count += 1;
        serde_json::to_writer(self, &Json::of(result)).map_err(|error| format!("the filter's result {error}"))
    }

    pub fn into_json(mut self) -> Vec<u8> {
        match self.count {
            0 => self.json.extend(b"null"),
            1 => drop(self.json.drain(..1)),
            _ => self.json.push(b']'),
        }
        self.json
    }
}

impl io::Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.json.len() + bytes.len() > OUTPUT_BYTES {
            return Err(io::Error::other(format!("is over the limit of {} MiB", OUTPUT_BYTES >> 20)));
        }
        self.json.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
