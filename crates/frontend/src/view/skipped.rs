//! The files that a search passed over, without which its answer would look complete.

use console::style;
use planwright_app::runs::StepReport;
use planwright_core::output::Skipped;
use planwright_core::text::count;

use super::safe;

const MOST_FILES: usize = 20;

/// The rarest reasons come first, so that a hundred pictures do not hide one unreadable file.
pub fn lines(files: &[Skipped]) -> Vec<String> {
    let mut by_reason = indexmap::IndexMap::<&str, Vec<&Skipped>>::new();
    files.iter().for_each(|file| by_reason.entry(&file.reason).or_default().push(file));
    by_reason.sort_by_key(|_, files| files.len());
    let shown = by_reason.values().flatten().take(MOST_FILES).map(|file| format!("{}: {}", file.path, file.reason));
    let rest = files.len().saturating_sub(MOST_FILES);
    shown.chain((rest > 0).then(|| format!("and {rest} more, which `show --json` lists"))).collect()
}

pub fn of_step(step: &StepReport) -> String {
    let outcomes = std::iter::once(&step.result).chain(&step.elements);
    let files: Vec<Skipped> = outcomes.flat_map(|outcome| outcome.skipped_files.clone()).collect();
    if files.is_empty() {
        return String::new();
    }
    let heading = format!("{} did not search {}:", safe::line(&step.id), count(files.len(), "file"));
    let lines: String = lines(&files).iter().map(|line| format!("  {}\n", safe::line(line))).collect();
    format!("\n{}\n{lines}", style(heading).yellow())
}
