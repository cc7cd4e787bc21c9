//! What several dialects need to read other people's words and steps.

/// The patterns are about English, and compile many times faster without all of Unicode's letters.
pub fn pattern(text: &str) -> regex::Regex {
    let text = &text.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
    #[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
    regex::Regex::new(text).expect("the pattern is valid")
}

/// The field by which a step that someone wrote is to be done only sometimes. A format that lacks it must refuse it.
pub fn guard_of(step: &serde_json::Value) -> Option<&'static str> {
    planwright_core::plan::GUARD_FIELDS.into_iter().find(|name| !step[name].is_null() && step[name] != "")
}
