//! The columns of some records, and the values seen in them.

use std::collections::BTreeSet;

use planwright_core::output::text_of;
use serde_json::Value;

use crate::english::{among, split_words, stems};
use crate::lexicon;

const MOST_COLUMNS: usize = 80;
const MOST_VALUES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cells {
    Numbers,
    /// Each begins with a year and a month, so that they sort as text.
    Dates,
    Truths,
    Texts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub stems: Vec<String>,
    pub cells: Cells,
    pub values: BTreeSet<String>,
    pub has_repeats: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The stems of what one of the records is called.
    pub nouns: Vec<String>,
    pub columns: Vec<Column>,
}

pub fn is_true(cell: &str) -> bool {
    ["true", "yes", "y", "1"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

fn cells_of(name: &str, values: &BTreeSet<String>) -> Cells {
    let is_number = |cell: &str| cell.trim_matches([' ', '$', '€', '£', '%']).replace(',', "").parse::<f64>().is_ok();
    let is_date = |cell: &str| {
        cell.split_once('-').is_some_and(|(year, rest)| {
            year.len() == 4
                && is_number(year)
                && rest.get(..2).is_some_and(|month| month.parse::<u8>().is_ok_and(|month| month <= 12))
        })
    };
    let is_truth = |cell: &str| {
        cell != "1" && is_true(cell) || ["false", "no", "n"].iter().any(|word| cell.eq_ignore_ascii_case(word))
    };
    if values.is_empty() {
        Cells::Texts
    } else if values.iter().all(|cell| is_date(cell)) {
        Cells::Dates
    } else if values.iter().all(|cell| is_truth(cell)) {
        Cells::Truths
    } else if (name.ends_with("ed") || name.starts_with("is_") || among(name, "paid active done open"))
        && values.iter().all(|cell| among(cell, "0 1"))
    {
        // Databases keep a truth as 0 or 1, under a name such as `returned`.
        Cells::Truths
    } else if 4 * values.iter().filter(|cell| is_number(cell)).count() >= 3 * values.len() {
        // A stray "n/a" does not make a column one of texts. The step that meets it says so.
        Cells::Numbers
    } else {
        Cells::Texts
    }
}

impl Table {
    /// `None` unless there are records, and each is an object.
    pub fn of(name: &str, records: &[Value]) -> Option<Self> {
        let rows = Some(records).filter(|rows| !rows.is_empty() && rows.iter().all(Value::is_object))?;
        let mut names: Vec<String> = Vec::new();
        for key in rows.iter().take(50).filter_map(Value::as_object).flat_map(|row| row.keys()) {
            names.extend((!names.contains(key) && names.len() < MOST_COLUMNS).then(|| key.clone()));
        }
        Some(Self::with_columns(name, &names, rows))
    }

    pub fn with_columns(name: &str, columns: &[String], rows: &[Value]) -> Self {
        let column = |name: &String| {
            let cells = rows
                .iter()
                .map(|row| &row[name])
                .filter(|cell| !cell.is_null() && !cell.is_array() && !cell.is_object());
            let texts: Vec<String> = cells
                .map(|cell| text_of(cell).into_owned())
                .filter(|text| !text.trim().is_empty())
                .take(MOST_VALUES)
                .collect();
            let values: BTreeSet<String> = texts.iter().cloned().collect();
            let has_repeats = values.len() < texts.len();
            Column { name: name.clone(), stems: stems(name), cells: cells_of(name, &values), values, has_repeats }
        };
        Self { nouns: stems(name), columns: columns.iter().map(column).collect() }
    }

    /// The column that the words name: in full, by another name for it, or by a part that no other column has.
    pub fn column(&self, words: &str) -> Option<&Column> {
        let said = stems(words);
        let in_full = self.columns.iter().find(|column| column.stems == said || column.stems.concat() == said.concat());
        let by_part = || {
            let is_noun = said.iter().all(|stem| self.nouns.contains(stem));
            only(self.columns.iter().filter(|column| !is_noun && said.iter().all(|stem| column.stems.contains(stem))))
        };
        let by_alias = || self.named_among(lexicon::meaning("COLUMN_ALIAS", &words.to_lowercase())?, |_| true);
        in_full.or_else(by_part).or_else(by_alias).filter(|_| !said.is_empty())
    }

    /// The column that has the earliest of some space-separated names, or of several the one with a later name too.
    pub fn named_among(&self, names: &str, fits: impl Fn(&Column) -> bool) -> Option<&Column> {
        let wanted = stems(names);
        let having = |stem: &String| {
            self.columns.iter().filter(|column| fits(column) && column.stems.contains(stem)).collect::<Vec<_>>()
        };
        let found = wanted.iter().map(having).find(|columns| !columns.is_empty())?;
        let shared = |column: &Column| column.stems.iter().filter(|stem| wanted.contains(stem)).count();
        let most = found.iter().map(|column| shared(column)).max()?;
        only(found.into_iter().filter(|column| shared(column) == most))
    }

    /// The columns that hold amounts of something, unlike ids and years.
    pub fn measures(&self) -> impl Iterator<Item = &Column> {
        let is_label =
            |column: &Column| split_words(&column.name).last().is_some_and(|word| lexicon::has("LABEL_COLUMN", word));
        self.columns.iter().filter(move |column| column.cells == Cells::Numbers && !is_label(column))
    }

    pub fn dates(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| column.cells == Cells::Dates)
    }

    /// Each column that holds the words as a value, with the values as they are spelt there.
    pub fn holding(&self, words: &str) -> Vec<(&Column, Vec<String>)> {
        let (lower, said) = (words.to_lowercase(), stems(words));
        let beginning: String = lower.chars().take(3).collect();
        let is_same = |value: &str| value.to_lowercase() == lower;
        let is_form = |value: &str| value.to_lowercase().starts_with(&beginning) && stems(value) == said;
        let is_part = |value: &str| {
            value.to_lowercase().contains(&beginning)
                && stems(value).windows(said.len().max(1)).any(|part| part == said)
        };
        // "Paid" and "paid." are one value, but "Al" is not "Als".
        let is_spelling = |value: &str| is_same(value) || is_same(value.trim_end_matches('.'));
        let tests: [&dyn Fn(&str) -> bool; 3] = [&is_spelling, &is_form, &is_part];
        let found = tests.into_iter().map(|test| {
            let texts = self.columns.iter().filter(|column| column.cells == Cells::Texts);
            let all = texts
                .map(|column| (column, column.values.iter().filter(|value| test(value)).cloned().collect::<Vec<_>>()));
            all.filter(|(_, values)| !values.is_empty()).collect::<Vec<_>>()
        });
        found.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
    }
}

/// The one element, if there is exactly one.
pub fn only<T>(all: impl IntoIterator<Item = T>) -> Option<T> {
    let mut all = all.into_iter();
    all.next().filter(|_| all.next().is_none())
}
