//! The planner's words, read from the text files beside this one.
//!
//! An entry is `CLASS = phrase, phrase`, or `CLASS: meaning = phrase, phrase` where the phrases of a class differ in
//! meaning. `file(s)` stands for both forms. An indented line goes on with the entry above it.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::request::Token;

const TEXTS: [&str; 10] = [
    include_str!("english.txt"),
    include_str!("grammar.txt"),
    include_str!("files.txt"),
    include_str!("records.txt"),
    include_str!("repository.txt"),
    include_str!("services.txt"),
    include_str!("errands.txt"),
    include_str!("speech.txt"),
    include_str!("pictures.txt"),
    include_str!("media.txt"),
];

struct Phrase {
    words: Vec<String>,
    meaning: &'static str,
}

/// The phrases of one class by their first word, the longest first.
type Class = HashMap<String, Vec<Phrase>>;

static CLASSES: LazyLock<HashMap<&'static str, Class>> = LazyLock::new(|| {
    let mut classes: HashMap<&'static str, Class> = HashMap::new();
    let (mut name, mut meaning) = ("", "");
    for line in TEXTS.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with('#')) {
        let phrases = match line.rsplit_once(" = ").filter(|_| !line.starts_with(' ')) {
            Some((head, phrases)) => {
                (name, meaning) = head.split_once(": ").unwrap_or((head, ""));
                phrases
            }
            None => line,
        };
        for form in phrases.split(',').flat_map(forms) {
            let words: Vec<String> = form.split_whitespace().map(str::to_owned).collect();
            if let Some(first) = words.first().cloned() {
                let alike = classes.entry(name).or_default().entry(first).or_default();
                alike.push(Phrase { words, meaning });
                alike.sort_by_key(|phrase| std::cmp::Reverse(phrase.words.len()));
            }
        }
    }
    classes
});

fn forms(phrase: &str) -> Vec<String> {
    let parts = phrase.split_once('(').and_then(|(start, rest)| Some((start, rest.split_once(')')?)));
    match parts {
        Some((start, (optional, end))) => {
            [format!("{start}{end}"), format!("{start}{optional}{end}")].iter().flat_map(|form| forms(form)).collect()
        }
        None => vec![phrase.to_owned()],
    }
}

fn starting_with(class: &str, word: &str) -> &'static [Phrase] {
    debug_assert!(CLASSES.contains_key(class), "the lexicon has no class {class}");
    CLASSES.get(class).and_then(|phrases| phrases.get(word)).map_or(&[], Vec::as_slice)
}

/// The length and the meaning of each phrase of the class that the tokens begin with, the longest first.
pub fn phrases_at<'a>(class: &str, tokens: &'a [Token]) -> impl Iterator<Item = (usize, &'static str)> + use<'a> {
    let is_there = move |phrase: &&Phrase| {
        phrase.words.len() <= tokens.len()
            && phrase.words.iter().zip(tokens).all(|(word, token)| !token.is_quoted && token.lower == *word)
    };
    let candidates = starting_with(class, tokens.first().map_or("", |token| &token.lower));
    candidates.iter().filter(is_there).map(|phrase| (phrase.words.len(), phrase.meaning))
}

/// What a lower-case phrase means in the class, if the class has it.
pub fn meaning(class: &str, phrase: &str) -> Option<&'static str> {
    let candidates = starting_with(class, phrase.split(' ').next().unwrap_or_default());
    candidates.iter().find(|known| known.words.iter().eq(phrase.split(' '))).map(|known| known.meaning)
}

/// The words of a class whose phrases are single words.
pub fn words<T: FromIterator<&'static str>>(class: &str) -> T {
    CLASSES.get(class).into_iter().flat_map(|phrases| phrases.keys()).map(String::as_str).collect()
}

/// Each phrase of a class, with its meaning.
pub fn entries(class: &str) -> impl Iterator<Item = (&'static [String], &'static str)> + use<> {
    let phrases = CLASSES.get(class).into_iter().flat_map(|phrases| phrases.values().flatten());
    phrases.map(|phrase| (phrase.words.as_slice(), phrase.meaning))
}

pub fn has(class: &str, phrase: &str) -> bool {
    meaning(class, phrase).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::tokenizer::tokenize;

    #[test]
    fn optional_endings_stand_for_both_forms() {
        assert_eq!(forms("file(s) name(d)"), ["file name", "file named", "files name", "files named"]);
    }

    #[test]
    fn every_phrase_is_spelt_as_a_request_is_split() {
        let phrases = CLASSES.iter().flat_map(|(name, class)| class.values().flatten().map(move |one| (name, one)));
        let unreachable: Vec<_> = phrases
            .filter(|(_, phrase)| !tokenize(&phrase.words.join(" ")).iter().map(|token| &token.lower).eq(&phrase.words))
            .map(|(name, phrase)| (name, &phrase.words))
            .collect();
        assert!(unreachable.is_empty(), "{unreachable:?}");
    }
}
