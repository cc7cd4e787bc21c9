//! The table of real calls that a person approves.

use console::style;
use planwright_app::describe;
use planwright_core::approval::{Change, Record, Row};
use serde_json::Value;

use super::{safe, stakes, table};

fn quoted(text: &str) -> String {
    describe::data(&Value::from(text))
}

fn record(Record { argument, id, title, date }: &Record) -> Vec<String> {
    let cells = [Some(format!("{argument}: {}", describe::data(id))), title.as_deref().map(quoted), date.clone()];
    cells.into_iter().map(|cell| safe::line(&cell.unwrap_or_default()).into_owned()).collect()
}

fn change(Change { field, old, new, name, old_name }: &Change) -> String {
    let [name, old_name] =
        [name, old_name].map(|name| name.as_deref().map(|name| format!(" ({})", quoted(name))).unwrap_or_default());
    let text = match old {
        Some(old) if old == new => format!("{field}: {}{name} (as it is)", describe::data(new)),
        Some(old) => format!("{field}: {}{old_name} -> {}{name}", describe::data(old), describe::data(new)),
        None => format!("{field}: {}{name}", describe::data(new)),
    };
    safe::line(&text).into_owned()
}

/// The rows of one step, with a line for each change.
fn of_step(rows: &[Row], digits: usize) -> String {
    let Some(first) = rows.first() else { return String::new() };
    let mut lines = Vec::new();
    for row in rows {
        let mut cells = vec![format!("  {:>digits$}", row.row), style(safe::line(&row.tool)).bold().to_string()];
        cells.extend(row.record.as_ref().map_or_else(|| vec![String::new(); 3], record));
        let mut changes = row.changes.iter().map(change);
        let blanks = vec![String::new(); cells.len()];
        lines.push([cells, vec![changes.next().unwrap_or_default()]].concat());
        lines.extend(changes.map(|change| [blanks.clone(), vec![change]].concat()));
    }
    let is_used: Vec<bool> = (0..lines[0].len()).map(|at| lines.iter().any(|line| !line[at].is_empty())).collect();
    let used =
        |line: Vec<String>| line.into_iter().zip(&is_used).filter(|(_, used)| **used).map(|(cell, _)| cell).collect();
    let lines: Vec<Vec<String>> = lines.into_iter().map(used).collect();
    let (step, reason) = (style(safe::line(&first.step)).bold(), safe::line(&first.reason));
    let stakes: String =
        rows.iter().map(|row| stakes::of(&format!("{:>digits$}", row.row), &row.effects, &row.diff)).collect();
    format!("{step} needs your consent: {reason}\n{}{stakes}", table(&lines))
}

pub fn rows(rows: &[Row]) -> String {
    let digits = rows.len().to_string().len();
    rows.chunk_by(|row, next| row.step == next.step).map(|rows| of_step(rows, digits)).collect()
}
