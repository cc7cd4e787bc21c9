//! Other products' planning formats: their wire types, catalogs and rules.
//!
//! Invariant: a dialect only translates. It has no checker, scheduler, approval flow or model client of its own, and
//! knows neither the command line nor HTTP.

pub mod coding;
pub mod pack;
pub mod roster;
pub mod todo;
pub mod visual;

/// The patterns are about English, and compile many times faster without all of Unicode's letters.
fn pattern(text: &str) -> regex::Regex {
    let text = &text.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
    #[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
    regex::Regex::new(text).expect("the pattern is valid")
}

/// The field by which a step that someone wrote is to be done only sometimes. A format that lacks it must refuse it.
fn guard_of(step: &serde_json::Value) -> Option<&'static str> {
    planwright_core::plan::GUARD_FIELDS.into_iter().find(|name| !step[name].is_null() && step[name] != "")
}
