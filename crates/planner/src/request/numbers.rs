//! Numbers as people write them: `$1,200`, `5%`, `80kg`, `2 million`, `three`, `second`.

use std::sync::LazyLock;

use planwright_core::number::as_float;
use regex::Regex;

use super::{Kind, Token};
use crate::english::{among, words};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Number {
    pub value: f64,
    pub is_money: bool,
    pub is_percent: bool,
    pub is_ordinal: bool,
    /// Letters that follow the digits with no space.
    pub unit: String,
}

#[expect(clippy::expect_used, reason = "the patterns are constants that every test uses")]
pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([$€£¥])?(-?(?:[0-9]{1,3}(?:,[0-9]{3})+(?-u:\b)|[0-9]+)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)(?: (thousand|million|billion))?( ?%| percent(?-u:\b)|[a-zA-Z°][a-zA-Z/^2²]*)?",
    )
});
static PHONE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\+[0-9](?:[ -]?[0-9]){6,14}|\(?[0-9]{3}\)?[ -][0-9]{3}-[0-9]{4})"));

const CARDINALS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";
const OTHERS: [(&str, f64); 13] = [
    ("thirty", 30.0),
    ("forty", 40.0),
    ("fifty", 50.0),
    ("sixty", 60.0),
    ("seventy", 70.0),
    ("eighty", 80.0),
    ("ninety", 90.0),
    ("hundred", 100.0),
    ("thousand", 1000.0),
    ("dozen", 12.0),
    ("single", 1.0),
    ("twice", 2.0),
    ("half", 0.5),
];

/// A pattern for a number in digits, such as `1.5` or `7:30`, or in up to two words.
pub(crate) fn spoken_pattern() -> String {
    let word = CARDINALS.split(' ').chain(OTHERS.map(|(word, _)| word)).collect::<Vec<_>>().join("|");
    format!(r"\d+(?:[.:,]\d+)*|(?:{word})(?:[ -](?:{word}))?")
}

/// The value and the length of a number in several words at the start of a text: "forty-five", "two hundred and ten".
fn compound(text: &str) -> Option<(f64, usize)> {
    let (mut thousands, mut rest, mut room, mut at, mut end, mut count) = (0.0, 0.0, f64::MAX, 0, 0, 0);
    for piece in text.split_inclusive([' ', '-']).take(12) {
        let word = piece.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        let lower = word.to_lowercase();
        match of_word(&lower).filter(|_| !among(&lower, "dozen single twice half zero")) {
            None if lower == "and" && (100.0..f64::MAX).contains(&room) => {}
            Some(1000.0) if rest > 0.0 && thousands == 0.0 => (thousands, rest, room) = (rest * 1000.0, 0.0, 1000.0),
            Some(100.0) if (1.0..100.0).contains(&rest) => (rest, room) = (rest * 100.0, 100.0),
            Some(value) if value < room.min(100.0) => {
                (rest, room) = (rest + value, if value >= 20.0 { 10.0 } else { 0.0 })
            }
            _ => break,
        }
        (end, count) = if lower == "and" { (end, count) } else { (at + word.len(), count + 1) };
        at += piece.len();
        if piece.len() != word.len() + 1 {
            break;
        }
    }
    (count > 1).then_some((thousands + rest, end))
}

pub(super) fn recognize(text: &str) -> Option<(usize, Kind)> {
    if let Some((_, length)) = compound(text) {
        return Some((length, Kind::Word));
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || "$€£¥-+(".contains(c)) {
        return None;
    }
    let is_whole = |length: usize| {
        let mut after = text[length..].chars();
        match (after.next(), after.next()) {
            // A hyphen joins a unit in `5-star`, but a code in `10-K` and `12-345`.
            (Some('-'), Some(next)) => next.is_lowercase(),
            (Some('.' | '/' | '_' | '^' | '*'), Some(next)) => !next.is_alphanumeric() && next != '*',
            (next, _) => !next.is_some_and(char::is_alphanumeric),
        }
    };
    if let Some(phone) = PHONE.find(text).filter(|phone| is_whole(phone.len())) {
        return Some((phone.len(), Kind::Phone));
    }
    let found = NUMBER.find(text).filter(|found| is_whole(found.len()))?;
    let unit = parse(found.as_str())?.unit;
    (unit.is_empty() || words::UNITS.iter().any(|(units, _)| among(&unit, units)))
        .then_some((found.len(), Kind::Number))
}

fn parse(text: &str) -> Option<Number> {
    let parts = NUMBER.captures(text)?;
    let part = |at: usize| parts.get(at).map_or("", |part| part.as_str().trim());
    let (is_money, suffix) = (!part(1).is_empty(), part(4).to_lowercase());
    let scale = match (part(3), suffix.as_str()) {
        ("thousand", _) | (_, "k") => 1e3,
        ("million", _) => 1e6,
        ("billion", _) => 1e9,
        (_, "m") if is_money => 1e6,
        _ => 1.0,
    };
    let (is_percent, is_ordinal) = (among(&suffix, "% percent"), among(&suffix, "st nd rd th"));
    let unit = if is_percent || is_ordinal || scale > 1.0 { String::new() } else { suffix };
    // What a float would change is no quantity but a code, which is passed on as it is written.
    let digits = part(2).replace(',', "");
    let value = as_float(&digits).filter(|value| value.abs() < 9e15 || digits.contains(['e', 'E']))? * scale;
    Some(Number { value, is_money, is_percent, is_ordinal, unit })
}

/// The number that a token is, in digits or as a word.
pub fn of(token: &Token) -> Option<Number> {
    match token.kind {
        Kind::Number => parse(&token.text),
        Kind::Word if let Some((value, _)) = compound(&token.lower) => Some(Number { value, ..Number::default() }),
        Kind::Word => {
            let (word, unit) = token.lower.split_once('-').unwrap_or((&token.lower, ""));
            let ordinal = ORDINALS.split(' ').position(|one| one == word).map(|at| at as f64 + 1.0);
            let value = of_word(word).or(ordinal)?;
            Some(Number { value, is_ordinal: ordinal.is_some(), unit: unit.to_owned(), ..Number::default() })
        }
        _ => None,
    }
}

pub(super) fn of_word(word: &str) -> Option<f64> {
    let cardinal = CARDINALS.split(' ').position(|one| one == word).map(|at| at as f64);
    cardinal.or_else(|| OTHERS.iter().find(|(other, _)| *other == word).map(|(_, value)| *value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::tokenizer::tokenize;

    #[test]
    fn a_number_in_several_words_is_one_number() {
        for (text, expected) in [
            ("forty-five", &[45.0][..]),
            ("Ninety nine, please", &[99.0]),
            ("two hundred and ten", &[210.0]),
            ("three thousand five hundred", &[3500.0]),
            ("one hundred and then two", &[100.0, 2.0]),
            ("one two", &[1.0, 2.0]),
            ("twenty and five", &[20.0, 5.0]),
            ("five-star", &[5.0]),
        ] {
            assert_eq!(
                tokenize(text).iter().filter_map(of).map(|number| number.value).collect::<Vec<_>>(),
                expected,
                "{text}"
            );
        }
    }
}
