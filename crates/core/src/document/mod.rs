//! Reads JSON and YAML as people really save them, and finds places in them again.

mod decode;
mod locate;
mod strict;
mod wide;

use std::fmt;

use serde_json::Value;

pub use decode::decode;
pub use locate::Place;
use strict::Strict;
pub use wide::json_with_wide_numbers;

use crate::limits;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct SyntaxError {
    pub message: String,
    /// The line and column, counted from 1.
    pub position: Option<(usize, usize)>,
}

impl SyntaxError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }

    /// `FILE:LINE:COLUMN: MESSAGE`.
    pub fn in_file(&self, file: &str) -> String {
        match self.position {
            Some((line, column)) => format!("{file}:{line}:{column}: {}", self.message),
            None => format!("{file}: {}", self.message),
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some((line, column)) => write!(out, "{} at line {line}, column {column}", self.message),
            None => out.write_str(&self.message),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Syntax {
    Json,
    Yaml,
}

/// A file's name and text, kept so that a JSON Pointer can be turned back into a line and column.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    syntax: Syntax,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub source: Source,
    pub value: Value,
}

impl Document {
    /// The content decides between JSON and YAML, since names are often missing or wrong.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, SyntaxError> {
        let text = decode(bytes)?;
        let start = text.trim_start();
        if start.is_empty() {
            return Err(SyntaxError::new("the file is empty"));
        }
        let named_json = name.to_lowercase().ends_with(".json");
        let (value, syntax) = if start.starts_with(['{', '[', '/']) {
            match parse_json(&text) {
                Ok(value) => (value, Syntax::Json),
                Err(error) if named_json => return Err(error),
                Err(error) => (parse_yaml(&text).map_err(|_| error)?, Syntax::Yaml),
            }
        } else {
            (parse_yaml(&text)?, Syntax::Yaml)
        };
        Ok(Self { source: Source { name: name.to_owned(), text, syntax }, value })
    }
}

const JSON_WITH_COMMENTS: jsonc_parser::ParseOptions = jsonc_parser::ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// JSON, with the comments and trailing commas that editors allow.
pub fn parse_json(text: &str) -> Result<Value, SyntaxError> {
    let error = match serde_json::from_str::<Strict>(text) {
        Ok(Strict(value)) => return Ok(value),
        Err(error) => error,
    };
    if error.is_data() {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        return Err(SyntaxError { message: message.to_owned(), position: Some((error.line(), error.column())) });
    }
    // A fault's position is that in the text as it was written.
    let parse = |text: &str| jsonc_parser::parse_to_serde_value::<Strict>(text, &JSON_WITH_COMMENTS);
    match parse(text).and_then(|rounded| json_with_wide_numbers(text).map_or(Ok(rounded), |exact| parse(&exact))) {
        Ok(Strict(value)) => Ok(value),
        Err(error) => Err(SyntaxError {
            message: format!("this is not valid JSON: {}", lower_first(&error.kind().to_string())),
            position: Some((error.line_display(), error.column_display())),
        }),
    }
}

pub fn parse_yaml(text: &str) -> Result<Value, SyntaxError> {
    // A fault's position is that in the text as it was written.
    let exact = wide::yaml_with_wide_numbers(text).map(|exact| read_yaml(&exact));
    exact.and_then(Result::ok).map_or_else(|| read_yaml(text), Ok)
}

fn read_yaml(text: &str) -> Result<Value, SyntaxError> {
    let options = serde_saphyr::options! {
            // `no` and `on` are words, and `007` keeps its zeros.
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            budget: serde_saphyr::budget! {
                max_events: 8_000_000,
                max_nodes: 4_000_000,
                max_depth: limits::NESTING + 1, },
    alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 250_000 },
        };
    serde_saphyr::from_str_with_options::<Strict>(text, options).map(|Strict(value)| value).map_err(|error| {
        let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        SyntaxError {
            message: format!("this is not valid YAML: {cause}"),
            position: error.location().map(|at| (at.line() as usize, at.column() as usize)),
        }
    })
}

/// Each line that is not blank, with its number.
pub fn json_lines(text: &str) -> impl Iterator<Item = (usize, Result<Value, SyntaxError>)> + '_ {
    let numbered = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    numbered.map(|(line, number)| {
        let parsed = parse_json(line).map_err(|error| SyntaxError {
            position: Some((number, error.position.map_or(1, |(_, column)| column))),
            ..error
        });
        (number, parsed)
    })
}

/// The line and column, counted from 1, of a byte offset.
pub fn position_of(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1)
}

fn lower_first(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().map(|first| first.to_lowercase().chain(chars).collect()).unwrap_or_default()
}

/// YAML that reads back as `value`. JSON is YAML too, and stands in for a value that the writer would change.
pub fn to_yaml(value: &Value) -> String {
    let written =
        serde_saphyr::to_string(&wide::Plain(value)).ok().filter(|text| parse_yaml(text).as_ref() == Ok(value));
    written.unwrap_or_else(|| format!("{value:#}\n"))
}
