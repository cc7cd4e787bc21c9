//! How the catalog's example phrases are worded.

use std::collections::{HashMap, HashSet};

use crate::english::{self, among, split_words};
use crate::index::Index;

const LONGEST_OPENING: usize = 3;

#[derive(Default)]
pub(crate) struct Examples {
    /// For a phrase's first words, the tool of each phrase that has them.
    pub openings: HashMap<String, Vec<usize>>,
    /// For each tool, the words and pairs of words of each of its phrases.
    pub grams: Vec<Vec<HashSet<String>>>,
    /// In how many tools' phrases each of those is.
    pub holders: HashMap<String, usize>,
}

/// Speech recognisers drop apostrophes, so "what's", "whats" and "what is" are made the same.
pub(super) fn plain_words(text: &str) -> Vec<String> {
    let spelt_out =
        |word: String| match word.strip_suffix('s').filter(|stem| among(stem, "what where how who when it that there"))
        {
            Some(stem) => vec![stem.to_owned(), "is".to_owned()],
            None => vec![word],
        };
    split_words(&text.replace('\'', "")).into_iter().flat_map(spelt_out).collect()
}

pub(super) fn grams(said: &[String]) -> HashSet<String> {
    let stems: Vec<String> = said
        .iter()
        .map(|word| if word.starts_with(char::is_numeric) { "0".to_owned() } else { english::stem(word) })
        .collect();
    stems.windows(2).map(|pair| pair.join(" ")).chain(stems.iter().cloned()).collect()
}

impl Examples {
    pub fn of(index: &Index) -> Self {
        let mut examples = Self::default();
        for (tool, profile) in index.profiles.iter().enumerate() {
            let phrases: Vec<Vec<String>> = profile
                .tool
                .phrases
                .iter()
                .chain([&profile.tool.description])
                .map(|phrase| plain_words(phrase))
                .collect();
            for phrase in &phrases {
                (1..=phrase.len().min(LONGEST_OPENING))
                    .for_each(|length| examples.openings.entry(phrase[..length].join(" ")).or_default().push(tool));
            }
            examples.grams.push(phrases.iter().map(|phrase| grams(phrase)).collect());
            for gram in examples.grams[tool].iter().flatten().collect::<HashSet<_>>() {
                *examples.holders.entry(gram.clone()).or_default() += 1;
            }
        }
        examples
    }

    /// How far the first words alone point at the tool, from 0 to 1.
    pub(super) fn opening(&self, said: &[String], tool: usize) -> f32 {
        let shares = (1..=said.len().min(LONGEST_OPENING))
            .filter_map(|length| Some((length, self.openings.get(&said[..length].join(" "))?)));
        let share = |(length, tools): (usize, &Vec<usize>)| {
            tools.iter().filter(|own| **own == tool).count() as f32 / (tools.len() as f32 + 1.0 / length as f32)
        };
        shares.map(share).fold(0.0, f32::max)
    }

    /// How much of one of the tool's phrases the words repeat, from 0 to 1. A word that no phrase has is only a subject.
    pub(super) fn overlap(&self, said: &HashSet<String>, tool: usize) -> f32 {
        // Whole hundredths, so that the order of a set cannot change a sum.
        let weight = |gram: &String| {
            self.holders
                .get(gram)
                .map_or(30, |holders| (100.0 * (1.0 + self.grams.len() as f32 / *holders as f32).ln()) as u32)
        };
        let own: u32 = said.iter().map(weight).sum();
        let dice = |phrase: &HashSet<String>| {
            2.0 * phrase.intersection(said).map(weight).sum::<u32>() as f32
                / (own + phrase.iter().map(weight).sum::<u32>()).max(1) as f32
        };
        self.grams[tool].iter().map(dice).fold(0.0, f32::max)
    }
}
