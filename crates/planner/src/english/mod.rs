//! What the planner knows of English. Nothing here is about any one tool or catalog.

mod sets;
pub mod verbs;
pub mod words;

pub use planwright_core::text::split_words;
pub use sets::{WordMap, WordSet};

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

/// Whether `word` is one of the space-separated `words`.
pub fn among(word: &str, words: &str) -> bool {
    words.split(' ').any(|one| one == word)
}

pub fn stem(word: &str) -> String {
    static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    // The stemmer takes `news` for the plural of `new`.
    if word == "news" { word.to_owned() } else { STEMMER.stem(word).into_owned() }
}

/// The stems of the words that carry meaning.
pub fn terms(text: &str) -> Vec<String> {
    split_words(text)
        .iter()
        .filter(|word| !words::FUNCTION.has(word) && !word.starts_with(|c: char| c.is_ascii_digit()))
        .map(|word| stem(word))
        .collect()
}

/// The stems of the words that can stand for `stem`.
pub fn synonyms(stem: &str) -> &'static [String] {
    static BY_STEM: LazyLock<WordMap<String, Vec<String>>> = LazyLock::new(|| {
        let mut by_stem: WordMap<String, Vec<String>> = WordMap::default();
        for group in words::SYNONYMS.iter().map(|group| group.split(' ').map(self::stem).collect::<Vec<_>>()) {
            for member in &group {
                let others = by_stem.entry(member.clone()).or_default();
                others.extend(group.iter().filter(|other| *other != member).cloned());
                others.sort();
                others.dedup();
            }
        }
        by_stem
    });
    BY_STEM.get(stem).map_or(&[], Vec::as_slice)
}

/// 1 if `stem` is among `stems`, and less if only a synonym or an abbreviation of it is.
pub fn match_in(stem: &str, stems: &[String]) -> f32 {
    let abbreviates = |short: &str, long: &str| short.len() >= 4 && long.starts_with(short);
    if stems.iter().any(|other| other == stem) {
        1.0
    } else if synonyms(stem).iter().any(|synonym| stems.contains(synonym)) {
        0.7
    } else if stems.iter().any(|other| abbreviates(stem, other) || abbreviates(other, stem)) {
        0.5
    } else {
        0.0
    }
}

pub fn stems(text: &str) -> Vec<String> {
    split_words(text).iter().map(|word| stem(word)).collect()
}
