//! How well a word of a request fits the name or the description of a tool, an argument or a field.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::english::{self, stem, stems};
use crate::lexicon;

const AKIN: f32 = 0.75;

/// The groups of the lexicon's `AKIN` that a stem is in.
fn groups(wanted: &str) -> &'static [&'static str] {
    static BY_STEM: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
        let mut by_stem: HashMap<String, Vec<&str>> = HashMap::new();
        lexicon::entries("AKIN").for_each(|(words, group)| by_stem.entry(stem(&words[0])).or_default().push(group));
        by_stem
    });
    BY_STEM.get(wanted).map_or(&[], Vec::as_slice)
}

pub fn is_in(class: &str, wanted: &str) -> bool {
    static STEMS: LazyLock<HashMap<&str, Vec<String>>> = LazyLock::new(|| {
        let of = |class| {
            (class, lexicon::entries(class).map(|(words, _)| words.iter().map(|word| stem(word)).collect()).collect())
        };
        ["BLAND", "PEOPLE", "WORKERS", "TITLE_FIELD", "KEY_ARGUMENT", "ENDED", "UNDER_WAY", "TYING", "SUMS"]
            .map(of)
            .into()
    });
    STEMS[class].iter().any(|known| known == wanted)
}

/// Whether two stems are forms of one word, as those of "assign" and "assignee" or of "price" and "reprice" are.
pub fn is_same_word(left: &str, right: &str) -> bool {
    let grows = |short: &str, long: &str| {
        let ending = long.strip_prefix(short).filter(|_| short.len() >= 4);
        ending.is_some_and(|ending| english::among(ending, "e ee er or l al ment at ed d ler ag"))
            || short.len() >= 4
                && long.strip_prefix("re").is_some_and(|rest| rest == short || Some(rest) == short.strip_suffix('e'))
    };
    left == right || grows(left, right) || grows(right, left)
}

/// From 0 to 1.
pub fn closeness(word: &str, names: &[String]) -> f32 {
    let own = groups(word);
    let to = |name: &String| {
        if is_same_word(word, name) {
            1.0
        } else if groups(name).iter().any(|group| own.contains(group)) {
            AKIN
        } else {
            0.0
        }
    };
    names.iter().map(to).fold(0.0, f32::max)
}

/// The stems of a name and of what is said about it.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    pub name: Vec<String>,
    pub about: Vec<String>,
}

impl Naming {
    /// `noun` is the kind of record, which `order_date` repeats to no purpose.
    pub fn new(name: &str, description: &str, noun: &[String]) -> Self {
        let mut own = english::terms(name);
        if own.iter().any(|word| !noun.contains(word)) {
            own.retain(|word| !noun.contains(word));
        }
        Self { name: if own.is_empty() { stems(name) } else { own }, about: english::terms(description) }
    }

    pub fn is(&self, group: &str) -> bool {
        self.name.iter().any(|word| groups(word).contains(&group))
    }

    pub fn has(&self, class: &str) -> bool {
        self.name.iter().any(|word| is_in(class, word))
    }

    pub fn says(&self, words: &str) -> bool {
        words.split(' ').map(stem).any(|word| self.name.contains(&word) || self.about.contains(&word))
    }

    /// How well a word of the request names this.
    pub fn fit(&self, word: &str) -> f32 {
        let by_name = closeness(word, &self.name) * if is_in("BLAND", word) { 0.6 } else { 1.0 };
        let is_described = self.about.iter().any(|other| is_same_word(word, other));
        by_name.max(if is_described { 0.45 } else { 0.0 })
    }

    /// The words that tell this from its neighbours.
    pub fn telling(&self) -> impl Iterator<Item = &String> {
        self.name.iter().filter(|word| !is_in("BLAND", word))
    }
}

pub fn is_akin(word: &str, group: &str) -> bool {
    groups(word).contains(&group)
}
