//! What a speaker takes back.

use std::sync::LazyLock;

use regex::Regex;

const NUMBER: &str =
    r"\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|fifteen|twenty|thirty|forty|fifty|sixty";

fn pattern(text: &str) -> Option<Regex> {
    Regex::new(&format!("(?i){text}")).ok()
}

/// "Five minutes, actually make it ten" as "ten minutes".
pub(super) fn amended(text: &str) -> String {
    static AMENDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let lead = r"(?:(?:actually|no|wait|sorry),? )+(?:make (?:it|that)|i mean)";
        pattern(&format!(
            r"\b(?:{NUMBER})\b(?<unit>(?: \w+)??),? {lead} (?<new>{NUMBER})\b(?<new_unit> (?:second|minute|hour|degree|percent)s?\b)?"
        ))
    });
    let amend = |found: &regex::Captures<'_>| {
        format!("{}{}", &found["new"], found.name("new_unit").map_or(&found["unit"], |unit| unit.as_str()))
    };
    AMENDS.as_ref().map_or(text.into(), |amends| amends.replace_all(text, amend)).into_owned()
}

/// The text in pieces. The last request of each piece but the last has been taken back.
pub(super) fn around_retractions(text: &str) -> Vec<&str> {
    static RETRACTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let lead = r"(?:[,.]|\b(?:actually|no|oh|wait),?) ";
        pattern(&format!(
            r"(?:{lead})+(?:never ?mind|(?:forget|cancel) (?:it|that)(?:[,.]|$))|\b(?:scratch that|no,? wait|wait,? no)\b"
        ))
    });
    RETRACTS.as_ref().map_or(vec![text], |retracts| retracts.split(text).collect())
}
