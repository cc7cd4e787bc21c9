//! Matches what people call a file or a folder against what the project has.

use super::{Entry, Project};
use crate::english::{split_words, stem, stems};
use crate::lexicon;

pub fn name_of(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// In lower case. That of `.gitignore` is `gitignore`.
pub fn extension_of(path: &str) -> String {
    name_of(path).rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
}

/// The name without its extension.
pub fn title_of(path: &str) -> &str {
    let name = name_of(path);
    name.rsplit_once('.').map(|(title, _)| title).filter(|title| !title.is_empty()).unwrap_or(name)
}

pub fn joined(folder: &str, name: &str) -> String {
    match folder.trim_end_matches('/') {
        "" | "." => name.to_owned(),
        folder => format!("{folder}/{name}"),
    }
}

pub fn lies_in(path: &str, folder: &str) -> bool {
    folder == "." || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Of several that match, those that the project tracks.
fn preferred<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<&'a Entry> {
    let mut all: Vec<&Entry> = entries.collect();
    if all.iter().any(|entry| !entry.is_ignored) {
        all.retain(|entry| !entry.is_ignored);
    }
    all
}

/// The entries whose path ends in what was written, whatever its case.
pub fn ending_in<'a>(project: &'a dyn Project, written: &str, folder: &str) -> Vec<&'a Entry> {
    let wanted = written.to_lowercase();
    let ends_so = |entry: &&Entry| {
        let path = entry.path.to_lowercase();
        lies_in(&entry.path, folder)
            && path.strip_suffix(&wanted).is_some_and(|start| start.is_empty() || start.ends_with('/'))
    };
    let all = preferred(project.entries().iter().filter(ends_so));
    let direct: Vec<&Entry> =
        all.iter().copied().filter(|entry| entry.path.eq_ignore_ascii_case(&joined(folder, written))).collect();
    if direct.is_empty() { all } else { direct }
}

/// How well words such as "app log" describe an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// They give only its kind, as "the log" does.
    Kind,
    /// They give a part of its name.
    Part,
    /// They give its whole name, in another form or under another name.
    Variant,
    Whole,
}

fn fit(entry: &Entry, words: &[String]) -> Option<Fit> {
    let title = if entry.is_folder { name_of(&entry.path) } else { title_of(&entry.path) };
    let (own, folders) = (stems(title), stems(folder_of(&entry.path)));
    let extension = if entry.is_folder { String::new() } else { extension_of(&entry.path) };
    let is_kind = |word: &str| {
        word == extension
            || lexicon::meaning("KIND", word)
                .is_some_and(|kind| kind.split(' ').any(|one| one.strip_prefix("*.") == Some(&extension)))
    };
    let is_alias = |word: &str| {
        lexicon::meaning("ALIAS", word).is_some_and(|all| all.split(' ').any(|one| title.eq_ignore_ascii_case(one)))
    };
    let (mut named, mut has_kind) = (0, false);
    if words.concat() == split_words(title).concat() {
        return Some(Fit::Whole);
    }
    for word in words {
        if own.contains(&stem(word)) {
            named += 1;
        } else if is_alias(word) {
            named += own.len();
        } else if is_kind(word) {
            has_kind = true;
        } else if words.len() == 1 || !folders.contains(&stem(word)) {
            return None;
        }
    }
    match named {
        0 => has_kind.then_some(Fit::Kind),
        _ if named >= own.len() => Some(Fit::Variant),
        _ => Some(Fit::Part),
    }
}

/// The entries that the words describe best.
pub fn described<'a>(
    project: &'a dyn Project,
    text: &str,
    folder: &str,
    is_folder: Option<bool>,
) -> Option<(Fit, Vec<&'a Entry>)> {
    let words = split_words(text);
    // Stemming every name of a large project for every word would be slow.
    let beginnings: Vec<String> = words.iter().map(|word| word.chars().take(3).collect()).collect();
    let has_other_names = words.iter().any(|word| lexicon::has("ALIAS", word) || lexicon::has("KIND", word));
    let is_near = |entry: &&Entry| {
        let path = entry.path.to_lowercase();
        lies_in(&entry.path, folder)
            && entry.path != folder
            && is_folder.is_none_or(|wanted| wanted == entry.is_folder)
            && (has_other_names || beginnings.iter().all(|beginning| path.contains(beginning)))
    };
    let fitting: Vec<(Fit, &Entry)> =
        project.entries().iter().filter(is_near).filter_map(|entry| Some((fit(entry, &words)?, entry))).collect();
    let best = fitting.iter().map(|(fit, _)| *fit).max().filter(|_| !words.is_empty())?;
    let all = preferred(fitting.iter().filter(|(fit, _)| *fit == best).map(|(_, entry)| *entry));
    // "The README" is the project's own, though folders have theirs.
    let outermost: Vec<&Entry> = all.iter().copied().filter(|entry| !entry.path.contains('/')).collect();
    Some((best, if outermost.is_empty() || best < Fit::Variant { all } else { outermost }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::fake::Files;

    #[test]
    fn words_find_the_entries_that_they_describe() {
        let paths = ["README.md", "docs/README.md", "logs/app.log", "src/app.py", "LICENSE", "data/sales-2024.csv"];
        let project = Files::new(&paths.map(|path| (path, "")));
        for (words, expected) in [
            ("readme", "README.md"),
            ("docs readme", "docs/README.md"),
            ("app log", "logs/app.log"),
            ("app", "logs/app.log src/app.py"),
            ("licence", "LICENSE"),
            ("sales csv", "data/sales-2024.csv"),
            ("documentation", "docs"),
            ("invoice", ""),
        ] {
            let found = described(&project, words, ".", None).map(|(_, all)| all).unwrap_or_default();
            assert_eq!(found.iter().map(|entry| &*entry.path).collect::<Vec<_>>().join(" "), expected, "{words}");
        }
    }
}
