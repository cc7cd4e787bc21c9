//! Takes a large structured result through `rmcp` as one string, since it would make several trees of it.

use planwright_core::data::Data;
use planwright_core::json::quoted;
use serde_json::Value;

const KEY: &str = "planwright/packed";

/// The message with its structured content packed, if it has any that is large.
pub(super) fn pack(line: &str) -> Option<String> {
    let message = Data::parse(Some(line).filter(|line| line.len() > 1 << 20)?).ok()?;
    let text = message.json();
    let (whole, content) = (text.view(), text.view().follow("/result/structuredContent").ok()?);
    let (before, rest) = whole.as_str().split_at(whole.start_of(content));
    let after = &rest[content.as_str().len()..];
    content.is_object().then(|| format!("{before}{{\"{KEY}\":{}}}{after}\n", quoted(content.as_str())))
}

pub(super) fn unpack(content: Value) -> Data {
    content[KEY].as_str().and_then(|json| Data::parse(json).ok()).unwrap_or_else(|| content.into())
}

/// A whole result, as its server sent it, unless that is too large.
pub(super) fn unpack_in(mut result: Value) -> Option<Value> {
    if let Some(content) = result.get_mut("structuredContent").filter(|content| content.get(KEY).is_some()) {
        *content = unpack(content.take()).tree().cloned()?;
    }
    Some(result)
}
