//! A fault in a plan, with its place and a remedy.

use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    BadFilter,
    BadReference,
    BadValue,
    BrokenTool,
    Cycle,
    Denied,
    DuplicateId,
    InvalidArgs,
    InvalidInput,
    LiteralPattern,
    MissingField,
    ShellInjection,
    Syntax,
    TooLarge,
    UnknownArgument,
    UnknownField,
    UnknownInput,
    UnknownStep,
    UnknownTool,
    UnsupportedFormat,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BadFilter => "bad-filter",
            Self::BadReference => "bad-reference",
            Self::BadValue => "bad-value",
            Self::BrokenTool => "broken-tool",
            Self::Cycle => "cycle",
            Self::Denied => "denied",
            Self::DuplicateId => "duplicate-id",
            Self::InvalidArgs => "invalid-args",
            Self::InvalidInput => "invalid-input",
            Self::LiteralPattern => "literal-pattern",
            Self::MissingField => "missing-field",
            Self::ShellInjection => "shell-injection",
            Self::Syntax => "syntax",
            Self::TooLarge => "too-large",
            Self::UnknownArgument => "unknown-argument",
            Self::UnknownField => "unknown-field",
            Self::UnknownInput => "unknown-input",
            Self::UnknownStep => "unknown-step",
            Self::UnknownTool => "unknown-tool",
            Self::UnsupportedFormat => "unsupported-format",
        }
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnostic {
    pub code: Code,
    /// A JSON Pointer into the plan as it was written.
    pub path: String,
    pub message: String,
    pub help: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{}] {}: {} ({})", self.code.as_str(), self.path, self.message, self.help)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Diagnostics {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Diagnostics {
    pub fn error(&mut self, code: Code, path: &str, message: impl Into<String>, help: impl Into<String>) {
        self.errors.push(Diagnostic { code, path: path.to_owned(), message: message.into(), help: help.into() });
    }

    pub fn warning(&mut self, code: Code, path: &str, message: impl Into<String>, help: impl Into<String>) {
        self.warnings.push(Diagnostic { code, path: path.to_owned(), message: message.into(), help: help.into() });
    }

    /// Searching all names for each of thousands of faults would take longer than the check itself.
    pub fn wants_suggestions(&self) -> bool {
        self.errors.len() < 100
    }

    pub fn has(&self, code: Code) -> bool {
        self.errors.iter().any(|error| error.code == code)
    }
}
