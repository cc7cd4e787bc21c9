//! From a JSON Pointer to a place in the text. This runs only when there is a fault to show.

use std::collections::HashMap;
use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_saphyr::granit_parser::{Event, Parser};

use super::{JSON_WITH_COMMENTS, Source, Syntax};
use crate::pointer;

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub bytes: Range<usize>,
    pub line: usize,
    pub column: usize,
}

type Spans = HashMap<String, Range<usize>>;

impl Source {
    /// The place of each pointer, or of its nearest ancestor where the pointer names something absent.
    pub fn locate<'a>(&self, pointers: impl IntoIterator<Item = &'a str>) -> Vec<Place> {
        let mut spans = Spans::new();
        match self.syntax {
            Syntax::Yaml => yaml_spans(&self.text, &mut spans),
            Syntax::Json => {
                let parsed = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &JSON_WITH_COMMENTS);
                if let Some(root) = parsed.ok().and_then(|parsed| parsed.value) {
                    json_spans(&root, String::new(), None, &mut spans);
                }
            }
        }
        let newlines = self.text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts: Vec<usize> = std::iter::once(0).chain(newlines).collect();
        let place = |mut path: &str| {
            while !spans.contains_key(path) && !path.is_empty() {
                path = path.rsplit_once('/').map_or("", |(parent, _)| parent);
            }
            let bytes = spans.get(path).cloned().unwrap_or(0..0);
            let line = line_starts.partition_point(|start| *start <= bytes.start);
            let before = self.text.get(line_starts[line - 1]..bytes.start).unwrap_or_default();
            Place { line, column: before.chars().count() + 1, bytes }
        };
        pointers.into_iter().map(place).collect()
    }

    /// `FILE:LINE:COLUMN` of one pointer.
    pub fn describe(&self, pointer: &str) -> String {
        match self.locate([pointer]).first() {
            Some(place) => format!("{}:{}:{}", self.name, place.line, place.column),
            None => self.name.clone(),
        }
    }
}

/// A scalar is marked with its key; a container, which may fill pages, by its key or opening alone.
fn mark(key: Option<Range<usize>>, value: Range<usize>, scalar: bool) -> Range<usize> {
    match (key, scalar) {
        (Some(key), true) => key.start..value.end.max(key.end),
        (Some(key), false) => key,
        (None, true) => value,
        (None, false) => value.start..value.end.min(value.start + 1),
    }
}

fn json_spans(value: &ast::Value<'_>, path: String, key: Option<Range<usize>>, spans: &mut Spans) {
    let scalar = match value {
        ast::Value::Object(object) => {
            for field in &object.properties {
                let key = field.name.start()..field.name.end();
                json_spans(&field.value, pointer::join(&path, field.name.as_str()), Some(key), spans);
            }
            false
        }
        ast::Value::Array(array) => {
            for (index, item) in array.elements.iter().enumerate() {
                json_spans(item, pointer::join(&path, index), None, spans);
            }
            false
        }
        _ => true,
    };
    spans.insert(path, mark(key, value.start()..value.end(), scalar));
}

enum Open {
    List { path: String, next: usize },
    Map { path: String, key: Option<(String, Range<usize>)> },
}

fn yaml_spans(text: &str, spans: &mut Spans) {
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let bytes = span.byte_range().unwrap_or(0..0);
        let scalar = match &event {
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                open.pop();
                continue;
            }
            Event::Scalar { value, .. } => Some(value.as_ref()),
            Event::Alias { .. } => Some(""),
            Event::SequenceStart { .. } | Event::MappingStart { .. } => None,
            _ => continue,
        };
        let (path, key) = match open.last_mut() {
            None => (String::new(), None),
            Some(Open::List { path, next }) => {
                *next += 1;
                (pointer::join(path, *next - 1), None)
            }
            Some(Open::Map { path, key }) => match key.take() {
                Some((name, key_bytes)) => (pointer::join(path, name), Some(key_bytes)),
                None => {
                    *key = Some((scalar.unwrap_or_default().to_owned(), bytes));
                    continue;
                }
            },
        };
        spans.insert(path.clone(), mark(key, bytes, scalar.is_some()));
        match event {
            Event::SequenceStart { .. } => open.push(Open::List { path, next: 0 }),
            Event::MappingStart { .. } => open.push(Open::Map { path, key: None }),
            _ => {}
        }
    }
}
