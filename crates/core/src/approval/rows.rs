//! One call as a row of the table that a person approves, and the numbers by which rows are left out.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::{Argument, flatten};
use super::{Facts, Record};
use crate::run::{Run, StepState};

const MOST_NUMBERS: usize = 1_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepCalls {
    pub step: String,
    pub tool: String,
    pub reason: String,
    /// The real arguments: one set, or one for each element of a `for_each`. Null for one that is already left out.
    pub calls: Vec<Value>,
    /// One for each of `calls`, or none at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Facts>,
}

impl StepCalls {
    /// A retry keeps some of a step's calls, and does not ask about those.
    pub fn drop_kept(&mut self, machine: &Run) {
        if let Some(StepState::NeedsConsent(planned)) = machine.progress(&self.step).map(|progress| &progress.state) {
            planned.left_out.iter().for_each(|element| self.calls[*element] = Value::Null);
        }
    }
}

/// What a call does to one file, in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum FileEffect {
    /// It only makes a file, or adds to one.
    Harmless(String),
    Other(String),
}

impl FileEffect {
    pub fn text(&self) -> &str {
        let (Self::Harmless(text) | Self::Other(text)) = self;
        text
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    /// Counted from 1 over the whole request.
    pub row: usize,
    pub step: String,
    pub element: usize,
    pub tool: String,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
    /// Every argument but the record's id.
    pub changes: Vec<Change>,
    /// What the call does to files, such as "replaces notes.txt (2 kB)". A front end that can see them fills this in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<FileEffect>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value>,
    pub new: Value,
    /// The title of the record that `new` is the id of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Likewise for `old`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_name: Option<String>,
}

impl Row {
    pub(super) fn of(number: usize, step: &StepCalls, element: usize) -> Self {
        let Facts { record, mut old, mut names, mut old_names } = step.facts.get(element).cloned().unwrap_or_default();
        let change = |argument: Argument<'_>| Change {
            field: argument.path.join("."),
            old: old.remove(&argument.pointer),
            new: argument.value.clone(),
            name: names.remove(&argument.pointer),
            old_name: old_names.remove(&argument.pointer),
        };
        let is_id = |change: &Change| {
            record.as_ref().is_some_and(|record| record.argument == change.field && record.id == change.new)
        };
        let changes = flatten(&step.calls[element]).into_iter().map(change).filter(|change| !is_id(change)).collect();
        let (step, tool, reason) = (step.step.clone(), step.tool.clone(), step.reason.clone());
        Self { row: number, step, element, tool, reason, record, changes, effects: Vec::new(), diff: String::new() }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("`{0}` is not a list of rows, such as `2,5-7`")]
pub struct NotRows(String);

/// Reads a list such as `2, 5-7`, which names at least one row.
pub fn read_row_numbers(typed: &str) -> Result<Vec<usize>, NotRows> {
    let unreadable = || NotRows(typed.trim().to_owned());
    let mut numbers = Vec::new();
    for part in typed.split([',', ' ']).filter(|part| !part.is_empty()) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        match (first.parse::<usize>(), last.parse::<usize>()) {
            (Ok(first), Ok(last)) if first <= last && last - first < MOST_NUMBERS - numbers.len() => {
                numbers.extend(first..=last)
            }
            _ => return Err(unreadable()),
        }
    }
    if numbers.is_empty() { Err(unreadable()) } else { Ok(numbers) }
}
