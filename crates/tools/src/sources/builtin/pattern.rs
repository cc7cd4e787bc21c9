//! What the tools look for in text.

use planwright_core::text::clip;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::error::FileToolError;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Syntax {
    Text,
    Regex,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Matching {
    ignore_case: bool,
    whole_word: bool,
}

pub(super) struct Pattern(pub Regex);

/// An accent may be stored as part of its letter or after it, and a line may end in three ways.
fn literal(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let mut forms = vec![text.clone(), text.nfc().collect(), text.nfd().collect()];
    forms.dedup();
    forms.iter().map(|form| regex::escape(form).replace('\n', r"(?:\r\n|\n|\r)")).collect::<Vec<_>>().join("|")
}

impl Pattern {
    pub fn new(pattern: &str, syntax: Syntax, matching: Matching) -> Result<Self, FileToolError> {
        let source = match syntax {
            Syntax::Text => literal(pattern),
            // A line is also tried with its accents composed.
            Syntax::Regex => Regex::new(pattern).map(|_| pattern.nfc().collect()).map_err(|error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                FileToolError::Regex { pattern: clip(pattern, 60).into(), cause: cause.into() }
            })?,
        };
        let source = if matching.whole_word { format!(r"\b{{start-half}}(?:{source})\b{{end-half}}") } else { source };
        let built = RegexBuilder::new(&source).case_insensitive(matching.ignore_case).build();
        built.map(Self).map_err(|_| FileToolError::PatternTooLong)
    }

    pub fn is_in(&self, line: &str) -> bool {
        self.0.is_match(line) || (!line.is_ascii() && self.0.is_match(&line.nfc().collect::<String>()))
    }
}
