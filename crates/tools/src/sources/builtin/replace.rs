//! Exact replacements in one text.

use planwright_core::encoding::plain;
use planwright_core::text::clip;
use serde::Deserialize;

use super::error::PathError;
use super::text::Text;

#[derive(Deserialize)]
pub struct Edit {
    #[serde(alias = "oldString")]
    old_string: String,
    #[serde(alias = "newString")]
    new_string: String,
    #[serde(default, alias = "replaceAll")]
    replace_all: bool,
    /// Of several matches, the one nearest to this line is taken.
    #[serde(alias = "startLine")]
    start_line: Option<usize>,
}

/// The new text and the number of replacements.  Line endings stay as they are.
pub(super) fn apply(old: &Text, edits: &[Edit]) -> Result<(String, usize), PathError> {
    let (mut text, mut replacements) = (old.body.clone(), 0);
    for edit in edits {
        let shown = clip(&edit.old_string, 60);
        let found = matches_in(&text, &plain(&edit.old_string), old.newline);
        let line_of = |start: usize| plain(&text[..start]).matches('\n').count() + 1;
        let chosen = match (found.len(), edit.start_line) {
            (0, _) => return Err(PathError::TextAbsent { text: shown.into() }),
            (times, _) if times == 1 || edit.replace_all => found,
            (_, Some(line)) => {
                found.into_iter().min_by_key(|place| line_of(place.start).abs_diff(line)).into_iter().collect()
            }
            (times, None) => {
                return Err(PathError::TextRepeated { text: shown.into(), times });
            }
        };
        let (mut edited, mut end) = (String::with_capacity(text.len()), 0);
        let new = old.with_own_newlines(&edit.new_string);
        for place in &chosen {
            edited.extend([&text[end..place.start], &new]);
            end = place.end;
        }
        (text, replacements) = (edited + &text[end..], replacements + chosen.len());
    }
    Ok((text, replacements))
}

/// Where `wanted` stands, with either line ending in the place of each of its own.
fn matches_in(text: &str, wanted: &str, newline: &str) -> Vec<std::ops::Range<usize>> {
    // The positions, in the text without them, of the line feeds that had a carriage return.
    let feeds: Vec<usize> = text.match_indices("\r\n").zip(0..).map(|((at, _), before)| at - before).collect();
    let original = |at: usize| at + feeds.partition_point(|feed| *feed < at);
    text.replace(if newline == "\r" { "\r" } else { "\r\n" }, "\n")
        .match_indices(wanted)
        .filter(|_| !wanted.is_empty())
        .map(|(at, _)| original(at)..original(at + wanted.len()))
        .collect()
}

impl Edit {
    /// Why the edit is most likely a mistake of an agent's, coming after these others.
    pub fn likely_mistake(&self, earlier: &[Self]) -> Option<&'static str> {
        if self.old_string.is_empty() {
            Some("`old_string` is empty")
        } else if self.old_string == self.new_string {
            Some("`old_string` and `new_string` are the same")
        } else {
            let is_inside = earlier.iter().any(|other| other.new_string.contains(&self.old_string));
            is_inside.then_some("`old_string` lies inside an earlier `new_string`")
        }
    }
}
