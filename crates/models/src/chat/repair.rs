//! Finds the JSON in a reply, and repairs its syntax. It never closes a bracket: what is cut off stays an error.

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::{Fault, ModelError};

const THOUGHTS: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("[REASONING]", "[/REASONING]"),
];
/// Each candidate may be read to the reply's end, so their number bounds the time.
const MOST_CANDIDATES: usize = 200;

#[derive(Debug)]
pub struct Found {
    pub value: Value,
    /// What had to be repaired, for the record.
    pub repairs: Vec<&'static str>,
}

/// What follows a block of reasoning that `text` starts with. A block that never ends leaves nothing.
fn after_thought(text: &str) -> Option<&str> {
    let (_, end) = THOUGHTS.iter().find(|(start, _)| text.starts_with(start))?;
    Some(text.split_once(end).map_or("", |(_, rest)| rest))
}

pub(super) fn without_thoughts(text: &str) -> &str {
    let text = text.trim();
    after_thought(text).map_or(text, without_thoughts)
}

/// The last value in the text that `is_wanted`, outside any block of reasoning. A model that drafts corrects later.
pub(super) fn find_json(text: &str, is_wanted: impl Fn(&Value) -> bool) -> Result<Found, ModelError> {
    let (mut rest, mut found, mut candidates) = (text.trim(), None, 0);
    while let Some(at) = rest.find(['{', '[', '<']).filter(|_| candidates < MOST_CANDIDATES) {
        rest = &rest[at..];
        if let Some(after) = after_thought(rest) {
            rest = after;
        } else if THOUGHTS.iter().any(|(_, end)| rest.starts_with(end)) {
            // Some chat templates open the block themselves, so that only its end is in the reply.
            (found, rest) = (None, &rest[1..]);
        } else if looks_like_json(rest) {
            candidates += 1;
            let Some((length, repaired)) = balanced(rest) else {
                // A list is no second try at an object, but prose such as "[1, the user's text]".
                if rest.starts_with('[') && found.as_ref().is_some_and(|found: &Found| found.value.is_object()) {
                    rest = &rest[1..];
                    continue;
                }
                return Err(Fault::CutOff.because("the reply ends in the middle of its JSON"));
            };
            let (written, after) = rest.split_at(length);
            let is_wrapped = written.len() != text.trim().len();
            found = parse(written, &repaired, is_wrapped).filter(|found| is_wanted(&found.value)).or(found);
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    found.ok_or_else(|| Fault::Unusable.because("the reply holds no JSON of the form that was asked for"))
}

/// Tells `{"a": 1}` and `[{...}]` from braces and brackets in prose.
fn looks_like_json(text: &str) -> bool {
    let inside = text[1..].trim_start();
    let after_name = inside.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    match text.as_bytes()[0] {
        b'{' => inside.is_empty() || inside.starts_with(['"', '\'', '}', '/']) || after_name.starts_with(':'),
        b'[' => inside.starts_with(['"', '\'', '{', '[', ']', '-']) || inside.starts_with(|c: char| c.is_ascii_digit()),
        _ => false,
    }
}

/// The length of the bracketed value that `text` starts with, and the value with what JSON5 parsers refuse respelt.
fn balanced(text: &str) -> Option<(usize, String)> {
    let (mut repaired, mut depth, mut quote, mut at) = (String::new(), 0, None, 0);
    loop {
        let rest = &text[at..];
        let first = rest.chars().next()?;
        let word = &rest[..rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len())];
        let (length, respelt) = match (quote, first) {
            (Some(_), '\\') => (1 + rest[1..].chars().next()?.len_utf8(), None),
            (Some(_), '\n') => (1, Some("\\n")),
            (Some(_), '\r') => (1, Some("\\r")),
            (Some(_), '\t') => (1, Some("\\t")),
            (None, '/') if rest.starts_with("//") => (rest.find('\n')?, Some("")),
            (_, _) if !word.is_empty() => {
                let literal = [("True", "true"), ("False", "false"), ("None", "null")]
                    .into_iter()
                    .find(|(python, _)| *python == word);
                (word.len(), literal.filter(|_| quote.is_none()).map(|(_, json)| json))
            }
            _ => (first.len_utf8(), None),
        };
        repaired += respelt.unwrap_or(&rest[..length]);
        at += length;
        match (quote, first) {
            (Some(open), _) if open == first => quote = None,
            (None, '"' | '\'') => quote = Some(first),
            (None, '{' | '[') => depth += 1,
            (None, '}' | ']') if depth == 1 => return Some((at, repaired)),
            (None, '}' | ']') => depth -= 1,
            _ => {}
        }
    }
}

fn parse(written: &str, repaired: &str, is_wrapped: bool) -> Option<Found> {
    let mut repairs = Vec::from_iter(is_wrapped.then_some("dropped the text around the JSON"));
    let value = serde_json::from_str(written).ok().or_else(|| {
        repairs.push("mended the JSON's syntax");
        let options = ParseOptions::default();
        if planwright_core::document::json_with_wide_numbers(repaired).is_none() {
            return jsonc_parser::parse_to_serde_value(repaired, &options).ok();
        }
        // Only the syntax tree keeps all the digits of a number.
        jsonc_parser::parse_to_ast(repaired, &Default::default(), &options).ok()?.value.map(Value::from)
    })?;
    Some(Found { value, repairs })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    fn noise() -> impl Strategy<Value = String> {
        let pieces = "{¦}¦[¦]¦\"¦'¦\\¦,¦:¦```¦json¦\n¦<think>¦</think>¦steps¦é¦//¦ ".split('¦').collect::<Vec<_>>();
        prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
    }

    #[test]
    fn repairs_the_syntax_and_leaves_strings_and_digits_alone() {
        for (reply, wanted) in [
            ("{a: 'None \u{1f600}', b: None, // why\n c: [True,],}", r#"{"a":"None 😀","b":null,"c":[true]}"#),
            ("{\"a\": \"```json\n[1]\n```\"}", r#"{"a":"```json\n[1]\n```"}"#),
            ("{id: 123456789012345678901234567890}", r#"{"id":123456789012345678901234567890}"#),
        ] {
            assert_eq!(super::find_json(reply, |_| true).unwrap().value.to_string(), wanted);
        }
    }

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_string_in_a_reply_is_kept_whatever_it_holds_and_a_cut_reply_is_never_completed(text in noise(), cut in 1..9_usize) {
            let (value, is_plan) = (json!({"steps": [{"text": text}]}), |value: &serde_json::Value| value["steps"].is_array());
            let written = value.to_string();
            let found = super::find_json(&format!("<think>{{}}</think>Here:\n```json\n{written}\n```"), is_plan);
            prop_assert_eq!(found.ok().map(|found| found.value), Some(value));
            let start: String = written.chars().take(written.chars().count() - cut).collect();
            prop_assert!(super::find_json(&start, is_plan).is_err());
            let _ = super::find_json(&text, is_plan);
        }
    }
}
