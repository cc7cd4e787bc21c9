//! Takes every digit of a number through the parsers and writers that know only floats.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use crate::number;

/// `serde_json` reads an object with this one key as the number that its string spells.
pub(super) const NUMBER_KEY: &str = "$serde_json::private::Number";

/// The text with such an object in the place of each number that needs one. `None` if none does.
fn rewritten(text: &str, numbers: impl Iterator<Item = Range<usize>>) -> Option<String> {
    let (mut exact, mut copied) = (String::new(), 0);
    for span in numbers {
        let written = text.get(span.clone())?.replace('_', "");
        if let Some(number) = number::as_json(&written).filter(|number| number::is_wide(number.as_str())) {
            exact += &format!(r#"{}{{"{NUMBER_KEY}": "{number}"}}"#, text.get(copied..span.start)?);
            copied = span.end;
        }
    }
    (copied > 0).then(|| exact + &text[copied..])
}

/// Spares most documents a second reading.
fn may_have_wide_numbers(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '_')
        .any(|run| run.len() > 15 || run.contains(".00000"))
}

/// For JSON with comments or other slips.
pub fn json_with_wide_numbers(text: &str) -> Option<String> {
    let mut scanner = may_have_wide_numbers(text).then(|| jsonc_parser::Scanner::new(text, &Default::default()))?;
    let numbers = std::iter::from_fn(|| {
        let is_number = matches!(scanner.scan().ok()??, Token::Number(_));
        Some(is_number.then(|| scanner.token_start()..scanner.token_end()))
    });
    rewritten(text, numbers.flatten())
}

pub(super) fn yaml_with_wide_numbers(text: &str) -> Option<String> {
    let events = may_have_wide_numbers(text).then(|| Parser::new_from_str(text))?.map_while(Result::ok);
    // For each open mapping, whether a key comes next. `None` for a list.
    let mut open: Vec<Option<bool>> = Vec::new();
    let numbers = events.filter_map(|(event, span)| {
        let (opens, is_number) = match &event {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
                return None;
            }
            Event::SequenceStart { .. } => (Some(None), false),
            Event::MappingStart { .. } => (Some(Some(true)), false),
            // With a leading zero it is read as text.
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag: None, .. } => (
                None,
                !matches!(value.trim_start_matches(['-', '+']).as_bytes(), [b'0', b'0'..=b'9' | b'_', ..] | [b'_', ..]),
            ),
            Event::Scalar { .. } | Event::Alias { .. } => (None, false),
            _ => return None,
        };
        let is_key = open.last_mut().and_then(Option::as_mut).is_some_and(|next| std::mem::replace(next, !*next));
        open.extend(opens);
        span.byte_range().filter(|_| is_number && !is_key)
    });
    rewritten(text, numbers)
}

/// A value for the writer of another format than JSON. A number that it would change is an error.
pub(super) struct Plain<'a>(pub &'a Value);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(number) if let Some(whole) = number.as_i128() => out.serialize_i128(whole),
            Value::Number(number) => {
                out.serialize_f64(number::as_float(number.as_str()).ok_or(Error::custom("too many digits"))?)
            }
            Value::Array(items) => out.collect_seq(items.iter().map(Self)),
            Value::Object(fields) => out.collect_map(fields.iter().map(|(key, field)| (key, Self(field)))),
            other => other.serialize(out),
        }
    }
}
