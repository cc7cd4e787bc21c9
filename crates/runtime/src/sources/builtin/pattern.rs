//! What the tools look for in text.

use planwright_core::text::clip;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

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
    /// With no syntax, a line matches if it holds the pattern as text or as a regular expression.
    pub fn new(pattern: &str, syntax: Option<Syntax>, matching: Matching) -> Result<Self, String> {
        let source = match (syntax, || Regex::new(pattern)) {
            (Some(Syntax::Regex), parse) => parse().map(|_| pattern.to_owned()).map_err(|error| {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                format!("`{}` is not a regular expression: {cause}", clip(pattern, 60))
            })?,
            (None, parse) if parse().is_ok() => format!("{}|(?:{pattern})", literal(pattern)),
            _ => literal(pattern),
        };
        let source = if matching.whole_word { format!(r"\b{{start-half}}(?:{source})\b{{end-half}}") } else { source };
        let built = RegexBuilder::new(&source).case_insensitive(matching.ignore_case).build();
        built.map(Self).map_err(|_| "the pattern is too long".to_owned())
    }

    pub fn is_in(&self, line: &str) -> bool {
        self.0.is_match(line) || (!line.is_ascii() && self.0.is_match(&line.nfc().collect::<String>()))
    }
}
