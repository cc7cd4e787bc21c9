//! What taking a run back would do, or has done.

use console::style;
use planwright_app::running::undoing::UndoReport;
use planwright_core::text::{count, size};

use super::{safe, table};

pub fn changes(undoing: &UndoReport) -> String {
    let mut rows = Vec::new();
    for file in &undoing.files {
        let action = if file.reason.is_some() { style(file.action).red().bold() } else { style(file.action).yellow() };
        let note = file.reason.clone().or(file.bytes.map(size)).unwrap_or_default();
        rows.push(vec![format!("  {action}"), safe::line(&file.path).into_owned(), safe::line(&note).into_owned()]);
    }
    let mut text = table(&rows);
    for step in &undoing.lasting {
        let why = if step.lacks_copies { ", of which no copies were kept" } else { "" };
        let what = format!("{}, {} of {}{why}", step.step, count(step.calls, "call"), step.tool);
        text += &format!("  {} {}\n", style("cannot be taken back:").red().bold(), safe::line(&what));
    }
    if undoing.cancels && !undoing.changes_nothing() {
        text += "  The run has not ended, and is cancelled first.\n";
    }
    text
}

/// `shown` is what the person saw before.
pub fn result(undoing: &UndoReport, shown: &UndoReport) -> String {
    let surprises = if undoing.files == shown.files { String::new() } else { format!("\n{}", changes(undoing)) };
    let kept = undoing.files.iter().filter(|file| file.reason.is_some()).count();
    let (run, back) = (&undoing.run, count(undoing.files.len() - kept, "path"));
    surprises
        + &match (undoing.changes_nothing(), kept) {
            (true, 0) => format!("Run {run} has no change to files that can be taken back.\n"),
            (true, kept) => format!("Nothing was changed, with {} kept.\n", count(kept, "path")),
            (false, 0) => format!("Took back the changes of run {run} to {back}.\n"),
            (false, kept) => format!("Took back the changes of run {run} to {back}, but not to {kept} more.\n"),
        }
}
