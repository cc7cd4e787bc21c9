//! What the planner knows of English. Nothing here is about any one tool or catalog.

pub mod verbs;
pub mod words;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

/// FNV-1a, for tables that ranking reads in its innermost loops. Their keys are our own, so no input can crowd them.
pub struct WordHasher(u64);

impl Default for WordHasher {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub type WordMap<K, V> = HashMap<K, V, BuildHasherDefault<WordHasher>>;
type Words = HashSet<&'static str, BuildHasherDefault<WordHasher>>;

/// A class of single words from the lexicon.
pub struct WordSet(LazyLock<Words>);

impl WordSet {
    pub const fn new(make: fn() -> Words) -> Self {
        Self(LazyLock::new(make))
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

/// Whether `word` is one of the space-separated `words`.
pub fn among(word: &str, words: &str) -> bool {
    words.split(' ').any(|one| one == word)
}

pub fn stem(word: &str) -> String {
    static STEMMER: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    // The stemmer takes `news` for the plural of `new`.
    if word == "news" { word.to_owned() } else { STEMMER.stem(word).into_owned() }
}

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
