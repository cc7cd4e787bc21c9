//! Spoken arithmetic, as a `jq` filter.

use std::sync::LazyLock;

use regex::Regex;

use super::super::Words;
use crate::audit::Role;
use crate::english::among;
use crate::request::numbers;

/// "12*7" as three tokens.
pub fn spaced(text: &str) -> String {
    static TIGHT: LazyLock<Regex> = LazyLock::new(|| numbers::pattern(r"([0-9)]) ?([-+/x×÷^*]) ?"));
    TIGHT.replace_all(text, "$1 $2 ").replace('*', "times").replace('/', "over").replace('(', " ( ").replace(')', " ) ")
}

/// Each reading gives where its words end, and the filter for them.
type Read = Option<(usize, String)>;

fn number(words: &Words<'_>, at: usize) -> Read {
    let read = |at: usize| {
        words
            .is_free(at)
            .then(|| numbers::of(words.token(at)))
            .flatten()
            .filter(|number| number.unit.is_empty() && !number.is_ordinal)
    };
    let (first, mut end) = (read(at)?, at + 1);
    let mut digits = first.value.to_string();
    if words.word(end) == "point" && read(end + 1).is_some() {
        (digits, end) = (digits + ".", end + 1);
        while let Some(digit) = read(end) {
            (digits, end) = (format!("{digits}{}", digit.value), end + 1);
        }
    }
    let end = end + usize::from(words.word(end) == "percent");
    match (first.is_percent || words.word(end - 1) == "percent", words.word(end)) {
        (true, "of") => operand(words, end + 1).map(|(end, whole)| (end, format!("({digits} * {whole} / 100)"))),
        // "80 plus 10 percent" means a share of the 80, or of nothing.
        (true, _) => None,
        (false, _) => Some((end, format!("({digits})"))),
    }
}

fn operand(words: &Words<'_>, at: usize) -> Read {
    let at = at + usize::from(among(words.word(at), "the a"));
    let (end, base) = if let Some((next, root)) = words.phrase_at("ROOT", at) {
        operand(words, next).map(|(end, inner)| (end, format!("({inner} | {root})")))?
    } else if let Some((next, factor)) = words.phrase_at("SHARE", at) {
        operand(words, next).map(|(end, inner)| (end, format!("({factor} * {inner})")))?
    } else if among(words.word(at), "minus negative") {
        operand(words, at + 1).map(|(end, inner)| (end, format!("(0 - {inner})")))?
    } else if words.word(at) == "(" {
        chain(words, at + 1)
            .filter(|(end, _)| words.word(*end) == ")")
            .map(|(end, inner)| (end + 1, format!("({inner})")))?
    } else {
        number(words, at)?
    };
    match (words.phrase_at("POWER", end), words.phrase_at("ARITHMETIC", end)) {
        (Some((end, power)), _) => Some((end, format!("pow({base}; {power})"))),
        (_, Some((next, "^"))) => operand(words, next).map(|(end, power)| (end, format!("pow({base}; {power})"))),
        _ => Some((end, base)),
    }
}

/// The filter's own precedence is the usual one.
fn chain(words: &Words<'_>, at: usize) -> Read {
    let (mut end, mut filter) = operand(words, at)?;
    while let Some((next, operator)) = words.phrase_at("ARITHMETIC", end) {
        let (after, right) = operand(words, next)?;
        (end, filter) = (after, format!("{filter} {operator} {right}"));
    }
    Some((end, filter))
}

/// "Subtract 4 from 9", "the sum of 1, 2 and 3".
fn reckoning(words: &Words<'_>, at: usize) -> Read {
    let (start, operator) = words.phrase_at("RECKON", at)?;
    let (mut end, first) = chain(words, start)?;
    let mut all = vec![first];
    while let joint @ ("," | "and" | "to" | "by" | "with" | "from" | "between") = words.word(end) {
        let (after, next) = chain(words, end + 1 + usize::from(words.word(end + 1) == "and"))?;
        all.insert(if joint == "from" { 0 } else { all.len() }, next);
        end = after;
    }
    (all.len() > 1).then(|| (end, format!("({})", all.join(&format!(") {operator} (")))))
}

pub fn take(words: &mut Words<'_>) -> Option<String> {
    let read = |at: usize| Some((at, reckoning(words, at).or_else(|| chain(words, at))?));
    let (start, (end, filter)) = words.span.clone().find_map(read)?;
    words.claim(&(start..end), Role::Value);
    words.strike("RECKON_FILLER", Role::Filler);
    // Past 2^53 a float no longer holds every whole number, and below it only the last digits of a fraction are noise.
    let checked = r#"if isnan or isinfinite then error("that has no value") elif fabs > 9e15 then error("that is too large to be exact")
        elif . == floor then floor elif fabs < 1e6 and fabs > 1e-3 then (. * 1e9 | round) / 1e9 else . end"#;
    Some(format!("{filter} | {}", checked.split_whitespace().collect::<Vec<_>>().join(" ")))
}
