//! What is asked of one file's lines: their order, their numbers, a section.

use super::intent::{Holds, Order, Place, Selection, Source, Summary, Window};
use super::operators;
use super::words::Words;
use crate::audit::Role;
use crate::english::{among, stems};

/// Whether each line of the files is a number.
fn holds_numbers(words: &Words<'_>, files: &[Place]) -> bool {
    let is_numbers = |text: &str| {
        text.split_whitespace().next().is_some()
            && text.lines().all(|line| line.trim().is_empty() || line.trim().parse::<f64>().is_ok())
    };
    files.iter().all(|file| words.context.project.text(file.original()).is_some_and(|text| is_numbers(&text)))
}

/// "The sum of the numbers in a.txt", "the largest number in it".
pub fn of_numbers(words: &mut Words<'_>) -> Option<Selection> {
    let files = words.take_places("<place>", &|place| !place.is_folder && place.exists);
    let mut selection = Selection::new(Source::Text(files.clone()), Holds::Text);
    selection.summary =
        words.take("(SUMMARY)", Role::Operator).map(|found| Summary::named(found[0].meaning, String::new()));
    if let Some(best) = operators::take_superlative(words) {
        (selection.order, selection.window) =
            (Some(Order { field: String::new(), is_numeric: true, descends: best.descends }), best.window);
    }
    let is_named = words.strike("number|numbers|value|values", Role::Operator) || selection.summary.is_some();
    (is_named && !files.is_empty() && holds_numbers(words, &files) && !selection.is_plain()).then_some(selection)
}

/// "The Install section of the README": from its heading to the next one of the same rank.
pub fn section(words: &mut Words<'_>) -> Option<Selection> {
    let file = words.take_places("of|in|from <place>", &|place| place.path.ends_with(".md")).pop()?;
    let title = words.take_any(&["^ section NAMED|on|about? <rest> $", "<word> <text>? section $"], Role::Value)?;
    let wanted: Vec<String> =
        stems(&words.text(&title.span)).into_iter().filter(|stem| !among(stem, "section call on about the")).collect();
    let (text, mut is_code) = (words.context.project.text(file.original())?, false);
    let rank = |(at, line): (usize, &str)| {
        is_code ^= line.starts_with("```");
        let rank = line.len() - line.trim_start_matches('#').len();
        (rank > 0 && !is_code).then(|| (at + 1, rank, wanted.iter().all(|stem| stems(line).contains(stem))))
    };
    let headings: Vec<(usize, usize, bool)> = text.lines().enumerate().filter_map(rank).collect();
    let (first, own, _) = *crate::project::table::only(headings.iter().filter(|heading| heading.2))?;
    let next = headings.iter().find(|(at, rank, _)| *at > first && *rank <= own);
    let window = next.map_or(Window::From(first), |(at, ..)| Window::Range(first, at - 1));
    Some(Selection { window: Some(window), ..Selection::new(Source::Text(vec![file]), Holds::Text) })
}

pub fn take_line_order(words: &mut Words<'_>, selection: &mut Selection) {
    let direction =
        operators::take_direction(words).or_else(|| words.strike("in? reverse order?", Role::Operator).then_some(true));
    let is_numeric = words.strike("numerically", Role::Operator)
        || matches!(&selection.source, Source::Text(files) if holds_numbers(words, files));
    if words.strike("SORT", Role::Operator) || direction.is_some() {
        let field = if selection.holds == Holds::Hits { "text" } else { "" };
        selection.order = Some(Order { field: field.to_owned(), is_numeric, descends: direction == Some(true) });
    }
    selection.is_distinct =
        words.strike("DISTINCT", Role::Operator) | words.strike("DELETE|removing|dropping DUPLICATES", Role::Operator);
}
