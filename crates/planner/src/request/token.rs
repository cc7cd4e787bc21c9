//! A word or a value of a request.

use std::ops::Range;

use crate::english::words;

/// Positions in a request's tokens.
pub type Span = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Date,
    Time,
    Path,
    Glob,
    Url,
    Email,
    Phone,
    /// An id, a code or a term of a formula: `AB-123`, `snake_case`, `3x^2`.
    Symbol,
    /// A quotation that is none of the above.
    Text,
    /// A list or an object in brackets.
    Structure,
    Punctuation,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub bytes: Range<usize>,
    /// Without quotation marks.
    pub text: String,
    pub lower: String,
    pub stem: String,
    pub kind: Kind,
    pub is_quoted: bool,
    /// Capitalised where grammar does not ask for it.
    pub is_name: bool,
}

impl Token {
    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word && !self.is_quoted
    }

    pub fn is_function_word(&self) -> bool {
        self.is_word() && !self.is_name && words::FUNCTION.has(&self.lower)
    }

    /// Whether it can hardly be anything but a value.
    pub fn is_value(&self) -> bool {
        self.is_quoted || !matches!(self.kind, Kind::Word | Kind::Punctuation)
    }

    pub fn ends_sentence(&self) -> bool {
        self.kind == Kind::Punctuation
            && matches!(self.text.as_str(), "." | "?" | "!" | ";" | "\n" | "。" | "？" | "！")
    }

    pub fn has_extension(&self) -> bool {
        self.text.rsplit('/').next().is_some_and(|name| name.contains('.') && !name.ends_with('.'))
    }

    /// Such as `#17`.
    pub fn is_number_sign(&self) -> bool {
        !self.is_quoted && self.text.strip_prefix('#').is_some_and(|digits| digits.parse::<u64>().is_ok())
    }

    pub fn kind_word(&self) -> Option<&'static str> {
        Some(match self.kind {
            Kind::Path if self.has_extension() => "file",
            Kind::Path => "folder",
            Kind::Glob => "files",
            Kind::Url => "url",
            Kind::Email => "email",
            Kind::Phone => "phone",
            Kind::Text => "text",
            _ => return None,
        })
    }
}

/// Consecutive positions as spans.
pub fn runs(positions: impl IntoIterator<Item = usize>) -> Vec<Span> {
    let mut runs: Vec<Span> = Vec::new();
    for at in positions {
        match runs.last_mut().filter(|run| run.end == at) {
            Some(run) => run.end += 1,
            None => runs.push(at..at + 1),
        }
    }
    runs
}
