//! What an agent is told about its task.

use planwright_core::text::clip;
use planwright_tools::files::safe_name;

use super::records::{Base, Brief, Notes};
use super::summary::{files_of, quoted, some};

/// An agent ends its reply with this line if it has looked at its work in a browser.
pub(super) const SEEN: &str = "VISUAL CHECK: PASSED";
/// How many reports of tasks that only read are passed on to those that do not depend on them.
const MOST_FINDINGS: usize = 5;
const REPORT_CHARS: usize = 1500;

fn done_before(notes: &Notes) -> Option<String> {
    let (title, files) = (&notes.brief.title, files_of(notes.result.as_ref()?));
    let (what, report) = match files.is_empty() {
        true => ("only read".to_owned(), notes.report.as_str().into()),
        false => (format!("changed {}", some(&files)), clip(&notes.report, REPORT_CHARS)),
    };
    let report =
        if report.trim().is_empty() { ".".to_owned() } else { format!(", and reported:\n{}", quoted(&report)) };
    Some(format!("The earlier task \"{title}\" {what}{report}"))
}

/// `others` are the notes of the run's tasks.
pub(super) fn of(base: &Base, notes: &Notes, others: &[(String, Notes)]) -> String {
    let Brief { title, prompt, visual, only_reads, builds_on, note, .. } = &notes.brief;
    let mut parts = vec![format!("# {title}\n\n{prompt}")];
    parts.extend(base.title.as_ref().map(|feature| format!("This is one task of \"{feature}\". Others do the rest.")));
    parts.extend(base.acceptance.as_ref().map(|criteria| format!("The whole is done when:\n{}", quoted(criteria))));
    parts.push(if *only_reads {
        "This task only reads: reply with what you find. Changes to files are not merged.".to_owned()
    } else {
        format!(
            "Work in this folder alone, and leave your changes uncommitted. The task is done when `{}` passes. \
            Weaken neither that command nor any test. End with a few lines on what you did.",
            base.check
        )
    });
    parts.extend(visual.as_ref().map(|visual| {
        format!(
            "Verify in a browser: {visual}\nOnly if you have really seen this, end your reply with the line `{SEEN}`."
        )
    }));
    let (needed, mut findings): (Vec<_>, Vec<_>) =
        others.iter().partition(|(name, _)| builds_on.iter().any(|id| safe_name(id) == *name));
    findings.retain(|(_, other)| other.brief.only_reads && other.result.is_some() && !other.report.is_empty());
    let earlier = findings.into_iter().rev().take(MOST_FINDINGS).chain(needed);
    parts.extend(earlier.filter_map(|(_, other)| done_before(other)));
    parts.extend(notes.fault.clone());
    let remarks = notes.remarks.iter().chain(note);
    parts.extend(remarks.map(|words| format!("A person has looked at the work so far, and says:\n{}", quoted(words))));
    parts.join("\n\n") + "\n"
}
