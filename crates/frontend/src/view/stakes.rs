//! What is at stake in files, for the person who approves.

use console::style;
use planwright_app::runs::StepStake;
use planwright_core::approval::FileEffect;

use super::safe;

const MOST_EFFECTS: usize = 30;
const MOST_DIFF_LINES: usize = 40;

pub fn diff(diff: &str, most: usize) -> String {
    let mut text = String::new();
    for line in diff.lines().take(most).map(safe::line) {
        let coloured = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            _ => style(line).dim(),
        };
        text += &format!("      {coloured}\n");
    }
    if let more @ 1.. = diff.lines().count().saturating_sub(most) {
        text += &format!("      {}\n", style(format!("… {more} more lines of the diff; --preview shows all")).dim());
    }
    text
}

/// `owner` is a step or a row. What destroys something comes first where there are too many to list.
pub fn of(owner: &str, effects: &[FileEffect], changes: &str) -> String {
    let mut effects: Vec<&FileEffect> = effects.iter().collect();
    let is_harmless = |effect: &FileEffect| matches!(effect, FileEffect::Harmless(_));
    if effects.len() > MOST_EFFECTS {
        effects.sort_by_key(|effect| is_harmless(effect));
    }
    let line = |effect: &&FileEffect| {
        let shown = style(safe::line(effect.text()));
        format!("  {} {}\n", style(safe::line(owner)).dim(), if is_harmless(effect) { shown } else { shown.yellow() })
    };
    let more = effects.len().checked_sub(MOST_EFFECTS + 1).map(|more| format!("  … and {} more\n", more + 1));
    effects.iter().take(MOST_EFFECTS).map(line).chain(more).collect::<String>() + &diff(changes, MOST_DIFF_LINES)
}

pub fn of_steps(all: &[StepStake]) -> String {
    all.iter().map(|one| of(&one.step, &one.stake.effects, &one.stake.diff)).collect()
}
