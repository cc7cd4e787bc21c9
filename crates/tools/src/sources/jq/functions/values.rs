//! What the functions take and give. An error is a text, since a filter can catch it as a value.

use jaq_core::Cv;
use jaq_json::Val;

use crate::sources::jq::json::quoted;
use crate::sources::jq::step::Step;

pub(super) type Outcome = Result<Val, String>;

pub(super) type Call<'a> = Cv<'a, Step>;

pub(super) fn list<'v>(function: &str, value: &'v Val) -> Result<&'v [Val], String> {
    match value {
        Val::Arr(items) => Ok(items),
        other => Err(format!("`{function}` takes a list, but got {}", quoted(other))),
    }
}

pub(super) fn text<'v>(function: &str, value: &'v Val) -> Result<&'v str, String> {
    let text = if let Val::TStr(bytes) = value { str::from_utf8(bytes).ok() } else { None };
    text.ok_or_else(|| format!("`{function}` takes text, but got {}", quoted(value)))
}
