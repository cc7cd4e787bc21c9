//! Small helpers for names and messages.

use std::borrow::Cow;

/// The candidate that `wanted` is most likely a misspelling of.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = clip(wanted, 200).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // A live server's tool is easily written without its `SERVER__` prefix.
        let bare = candidate.split_once("__").map_or(candidate.as_str(), |(_, bare)| bare);
        let distance = |name: &str| {
            let longest = name.chars().count().max(wanted.chars().count()).max(1);
            1.0 - strsim::osa_distance(&wanted, name) as f64 / longest as f64
        };
        let contained = wanted.len() > 2 && bare.len() > 2 && (bare.contains(&wanted) || wanted.contains(bare));
        distance(&candidate).max(distance(bare) - 0.01) + if contained { 0.25 } else { 0.0 }
    };
    let scored = candidates.into_iter().map(|candidate| (candidate, likeness(candidate)));
    let best = scored.reduce(|best, next| if next.1 > best.1 { next } else { best })?;
    (best.1 >= 0.5).then_some(best.0)
}

/// A remedy that names the closest candidate, or else lists them.
pub fn suggest<'a>(wanted: &str, kind: &str, candidates: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest(wanted, candidates.clone()) {
        Some(name) => format!("the closest name is `{name}`"),
        None if candidates.clone().next().is_none() => format!("there are no {kind}"),
        None => format!("the {kind} are {}", quoted_list(candidates)),
    }
}

pub fn quoted_list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("`{name}`")).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut. By that mark the redactor finds a cut secret.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `12 bytes`, `2 kB`, `1.5 MB`.
pub fn size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(unit, _)| bytes as f64 >= *unit) {
        Some((unit, name)) => format!("{} {name}", (10.0 * bytes as f64 / unit).round() / 10.0),
        None => count(bytes as usize, "byte"),
    }
}

/// A time that something took, as a person reads it.
pub fn elapsed(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..120_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => format!("{} min", millis / 60_000),
    }
}

/// Resolves `.` and `..` by spelling alone, so that two spellings of one path compare equal.
pub fn normal_path(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

pub fn first_sentence(text: &str) -> &str {
    let line = text.trim().lines().next().unwrap_or_default();
    line.find(". ").map_or(line, |end| &line[..=end])
}

/// Stands where the middle of a stream was left out.
pub const CUT: &str = "\n[...]\n";

/// The lower-case words of prose or of a name such as `getHTTPStatus_v2`.
pub fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut chars = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        let starts_word = c.is_uppercase()
            && (previous.is_lowercase()
                || (previous.is_uppercase() && chars.peek().is_some_and(|next| next.is_lowercase() && *next != 's')));
        // Scripts that are written without spaces are indexed character by character.
        let is_ideograph = |c: char| c >= '\u{2e80}';
        if !word.is_empty()
            && (!c.is_alphanumeric()
                || starts_word
                || c.is_numeric() != previous.is_numeric()
                || is_ideograph(c)
                || is_ideograph(previous))
        {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        previous = c;
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}
