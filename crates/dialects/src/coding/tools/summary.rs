//! What a finished run has changed and what was checked, in words. It claims no more than was done.

use planwright_core::text::{clip, count};
use serde_json::{Value, json};

use super::records::{Base, Kept, Notes, Wait};
use super::transcript::Cost;

const MOST_NAMES: usize = 12;
const REPORT_CHARS: usize = 600;

/// The first few, and how many more there are.
pub(super) fn some(names: &[String]) -> String {
    let rest = names.len().saturating_sub(MOST_NAMES);
    let shown = names[..names.len() - rest].join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}

pub(super) fn files_of(result: &Value) -> Vec<String> {
    serde_json::from_value(result["files"].clone()).unwrap_or_default()
}

pub(super) fn quoted(text: &str) -> String {
    text.trim().lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// Where a task's work is that the run's branch does not hold, a sentence for each place.
pub(super) fn kept(kept: &Kept) -> Vec<String> {
    let branches = kept.branches.iter().map(|branch| format!("An attempt that was not merged is kept on {branch}."));
    let submodules = kept.submodules.iter().map(|(path, branch)| {
        format!("The submodule {path} has new commits on its branch {branch}; push that before you share this work.")
    });
    let files = kept.files.iter().take(MOST_NAMES).map(|(name, place)| match name.strip_suffix(".git") {
        Some(folder) => format!("The files of ./{folder} are committed, and its own git history is kept in {place}."),
        None => format!("{name} is ignored, was copied in, or changed during a check, so it is not committed; it is kept in {place}."),
    });
    let rest = kept.files.len().checked_sub(MOST_NAMES + 1).map(|rest| format!("So are {} more.", rest + 1));
    branches.chain(submodules).chain(files).chain(rest).collect()
}

/// A task's output.
pub(super) fn result(notes: &Notes, files: &[String]) -> Value {
    let Notes { brief, commit, report, check_passed, seen_by, .. } = notes;
    let check = if *check_passed { "the check passed" } else { "the check fails, as it did on the base" };
    let seen_by = seen_by.as_ref().filter(|_| brief.visual.is_some());
    let seen = seen_by.map(|looker| format!("; seen by {looker}")).unwrap_or_default();
    let mut lines = vec![format!("{} changed; {check}{seen}", count(files.len(), "file"))];
    lines.extend(brief.only_reads.then(|| report.clone()));
    json!({"commit": commit, "files": files, "check_passed": check_passed, "seen_by": seen_by, "report": report,
        "summary": lines.join("\n").trim_end()})
}

fn change(notes: &Notes, result: &Value) -> String {
    let files: Vec<String> = files_of(result).iter().map(|file| format!("`{file}`")).collect();
    let (what, report) = match notes.brief.only_reads {
        true => ("only read".to_owned(), notes.report.as_str().into()),
        false => (some(&files), clip(&notes.report, REPORT_CHARS)),
    };
    let by_hand = if notes.by_hand { " (finished by hand)" } else { "" };
    let report: String = quoted(&report).lines().map(|line| format!("  {line}\n")).collect();
    format!("- **{}**{by_hand}: {what}\n{report}", notes.brief.title)
}

/// In Markdown, for a pull request.
pub(super) fn description(base: &Base, tasks: &[(String, Notes)], size: &str) -> String {
    let merged: Vec<(&Notes, &Value)> =
        tasks.iter().filter_map(|(_, notes)| Some((notes, notes.result.as_ref()?))).collect();
    let titles = |holds: &dyn Fn(&Notes) -> bool| -> Vec<String> {
        merged.iter().filter(|(notes, _)| holds(notes)).map(|(notes, _)| notes.brief.title.clone()).collect()
    };
    let mut text = format!("# {}\n\n", base.title.as_deref().unwrap_or("Changes"));
    text += &format!("{}.\n\n", if size.is_empty() { "No file changed" } else { size });
    text.extend(merged.iter().map(|(notes, result)| change(notes, result)));

    let dropped = tasks.iter().filter(|(_, notes)| notes.result.is_none());
    text.extend(
        dropped.map(|(_, notes)| format!("- **{}** was begun, and then dropped or split.\n", notes.brief.title)),
    );

    text += &format!("\n## Checked\n\n- `{}` passes on the merged work.\n", base.check);
    for (notes, _) in &merged {
        let seen = notes.brief.visual.as_ref().zip(notes.seen_by.as_ref());
        text.extend(seen.map(|(visual, looker)| format!("- In a browser, by {looker}: {visual}\n")));
    }
    let reviewed = titles(&|notes| notes.accepted.contains(&Wait::Review));
    text.extend((!reviewed.is_empty()).then(|| format!("- Reviewed by a person: {}.\n", reviewed.join(", "))));

    let mut open: Vec<String> = base
        .acceptance
        .iter()
        .map(|criteria| {
            format!(
                "The acceptance criteria, beyond what that command covers:\n  {}",
                quoted(criteria).replace('\n', "\n  ")
            )
        })
        .collect();
    let failing = titles(&|notes| !notes.check_passed && !notes.brief.only_reads);
    open.extend(failing.iter().map(|title| format!("{title} was accepted while the check still failed.")));
    for (notes, _) in &merged {
        let accepted = |weakening| format!("{} was accepted although it {weakening}.", notes.brief.title);
        open.extend(notes.weakenings.iter().map(accepted));
    }
    text.extend((!open.is_empty()).then_some("\n## Not checked\n\n"));
    text + &open.iter().map(|line| format!("- {line}\n")).collect::<String>()
}

pub(super) fn cost(tasks: &[(String, Notes)]) -> Cost {
    tasks.iter().fold(Cost::default(), |sum, (_, notes)| sum.plus(notes.cost))
}

/// What only concerns whoever has run it.
pub(super) fn for_the_author(tasks: &[(String, Notes)]) -> String {
    let lines =
        tasks.iter().flat_map(|(task, notes)| kept(&notes.kept).into_iter().map(move |line| format!("{task}: {line}")));
    lines
        .chain(cost(tasks).in_words().map(|cost| format!("The agents have reported {cost}.")))
        .map(|line| line + "\n")
        .collect()
}
