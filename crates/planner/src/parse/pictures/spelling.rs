//! Mends slips in the words that decide what is done, such as "remvoe" and "backround".

use crate::lexicon;
use crate::request::Request;

const CLASSES: [&str; 7] =
    ["PIC_VERB", "PIC_BACKGROUND", "PIC_COLOURING", "PIC_LIGHT", "PIC_STYLE", "PIC_VIDEO", "PICTURE"];

/// The shorter a word, the likelier that a slip in it is another word: "carton" and "untie" are meant.
fn meant(word: &str, opens_clause: bool) -> Option<String> {
    let class_of = |word: &str| CLASSES.into_iter().find(|class| lexicon::has(class, word));
    if !(if opens_clause { 4 } else { 5 }..16).contains(&word.len())
        || !word.bytes().all(|letter| letter.is_ascii_lowercase())
        || class_of(word).is_some()
    {
        return None;
    }
    let swapped =
        (1..word.len() - 1).map(|at| [&word[..at], &word[at + 1..at + 2], &word[at..=at], &word[at + 2..]].concat());
    let filled = (1..=word.len())
        .flat_map(|at| ('a'..='z').map(move |letter| format!("{}{letter}{}", &word[..at], &word[at..])));
    let is_long = |other: &String| {
        other.len() >= if opens_clause { 6 } else { 8 }
            && (!other.ends_with("ing") || other == "lighting")
            && !other.ends_with('s')
    };
    let mut all = swapped.chain(filled.filter(is_long));
    all.find(|other| class_of(other).is_some_and(|class| class != "PIC_VERB" || other.len() > 5 || other.len() == 4))
}

pub(super) fn mended(instruction: &str) -> String {
    let request = Request::read(instruction);
    let mut text = request.text.clone();
    for (at, token) in request.tokens.iter().enumerate().rev().filter(|(_, token)| token.is_word() && !token.is_quoted)
    {
        let is_known =
            token.is_function_word() || token.is_name || crate::english::verbs::act_of(&token.lower).is_some();
        let opens_clause = at == 0
            || lexicon::has("PIC_LEAD", request.word(at - 1))
                && (request.word(at - 1) != "and" || lexicon::has("PIC_OWNED", request.word(at + 1)));
        let is_verb = |word: &String| {
            !opens_clause || word.len() >= 8 || lexicon::has("PIC_VERB", word) || word.len() == token.lower.len()
        };
        if let Some(word) = meant(&token.lower, opens_clause).filter(|word| !is_known && is_verb(word)) {
            text.replace_range(token.bytes.clone(), &word);
        }
    }
    text
}
