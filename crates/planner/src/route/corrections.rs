//! What a speaker takes back.

use std::sync::LazyLock;

use regex::Regex;

use crate::english::{among, words};
use crate::request::numbers::{pattern, spoken_pattern};

/// "Five minutes, actually make it ten" as "ten minutes".
pub(super) fn amended(text: &str) -> String {
    static AMENDS: LazyLock<Regex> = LazyLock::new(|| {
        let (lead, number) = (r"(?:(?:actually|no|wait|sorry),? )+(?:make (?:it|that)|i mean)", spoken_pattern());
        pattern(&format!(
            r"(?i)\b(?:{number})\b(?<unit>(?: \w+)??),? {lead} (?<new>{number})\b(?<new_unit> (?:second|minute|hour|degree|percent)s?\b)?"
        ))
    });
    let amend = |found: &regex::Captures<'_>| {
        format!("{}{}", &found["new"], found.name("new_unit").map_or(&found["unit"], |unit| unit.as_str()))
    };
    AMENDS.replace_all(text, amend).into_owned()
}

/// The text in pieces. The last request of each piece but the last has been taken back.
pub(super) fn around_retractions(text: &str) -> Vec<&str> {
    static RETRACTS: LazyLock<Regex> = LazyLock::new(|| {
        let (hesitation, end) = (r"\b(?:actually|no|oh|wait),? ", r"(?:[,.]|$)");
        pattern(&format!(
            r"(?i)(?:[,.] |{hesitation})+(?:never ?mind|forget (?:it|that){end})|(?:{hesitation})+cancel (?:it|that){end}|\b(?:scratch that|no,? wait|wait,? no)\b"
        ))
    });
    // In "a table with no wait" and "remind me to scratch that off", the words go on with the request.
    let breaks_off = |before: &str| {
        let last = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
        let is_quoted = before.matches(['"', '“', '”']).count() % 2 == 1;
        !is_quoted
            && (among(&last, "on off up down")
                || !(words::PREPOSITIONS.has(&last) || among(&last, "saying say has have is there's")))
    };
    let (mut pieces, mut start) = (Vec::new(), 0);
    for found in RETRACTS.find_iter(text).filter(|found| breaks_off(&text[..found.start()])) {
        pieces.push(&text[start..found.start()]);
        start = found.end();
    }
    pieces.push(&text[start..]);
    pieces
}
