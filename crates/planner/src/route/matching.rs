//! Scores a stretch of speech against each tool's description and example phrases.

use std::collections::{HashMap, HashSet};

use super::cuts::Speech;
use crate::Planner;
use crate::english::{self, among, split_words, words};
use crate::index::Index;
use crate::request::Span;

/// The words that say what is wanted come first, and the rest is mostly its subject.
const HEAD_WORDS: usize = 4;
const LONGEST_OPENING: usize = 3;

/// The wording of the catalog's example phrases.
#[derive(Default)]
pub(crate) struct Examples {
    /// For a phrase's first words, the tool of each phrase that has them.
    openings: HashMap<String, Vec<usize>>,
    verbs: HashSet<String>,
    /// For each tool, the words and pairs of words of each of its phrases.
    grams: Vec<Vec<HashSet<String>>>,
    /// In how many tools' phrases each of those is.
    holders: HashMap<String, usize>,
}

/// Speech recognisers drop apostrophes, so "what's", "whats" and "what is" are made the same.
fn plain_words(text: &str) -> Vec<String> {
    let spelt_out =
        |word: String| match word.strip_suffix('s').filter(|stem| among(stem, "what where how who when it that there"))
        {
            Some(stem) => vec![stem.to_owned(), "is".to_owned()],
            None => vec![word],
        };
    split_words(&text.replace('\'', "")).into_iter().flat_map(spelt_out).collect()
}

fn grams(said: &[String]) -> HashSet<String> {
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
                let has_object = phrase.get(1).is_some_and(|next| {
                    words::DETERMINERS.has(next) || words::PRONOUNS.has(next) || among(next, "up down to")
                });
                examples.verbs.extend(has_object.then(|| phrase[0].clone()));
            }
            examples.grams.push(phrases.iter().map(|phrase| grams(phrase)).collect());
            for gram in examples.grams[tool].iter().flatten().collect::<HashSet<_>>() {
                *examples.holders.entry(gram.clone()).or_default() += 1;
            }
        }
        examples
    }

    pub fn is_verb(&self, word: &str) -> bool {
        self.verbs.contains(word)
    }

    /// How far the first words alone point at the tool, from 0 to 1.
    fn opening(&self, said: &[String], tool: usize) -> f32 {
        let shares = (1..=said.len().min(LONGEST_OPENING))
            .filter_map(|length| Some((length, self.openings.get(&said[..length].join(" "))?)));
        let share = |(length, tools): (usize, &Vec<usize>)| {
            tools.iter().filter(|own| **own == tool).count() as f32 / (tools.len() as f32 + 1.0 / length as f32)
        };
        shares.map(share).fold(0.0, f32::max)
    }

    /// How much of one of the tool's phrases the words repeat, from 0 to 1. A word that no phrase has is only a subject.
    fn overlap(&self, said: &HashSet<String>, tool: usize) -> f32 {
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

#[derive(Clone, Copy)]
pub struct Match {
    pub tool: usize,
    pub score: f32,
}

impl Match {
    pub fn or_better(self, other: Self) -> Self {
        if other.score > self.score { other } else { self }
    }
}

/// The texts that are embedded for a stretch: all of it, and its head.
pub fn views(speech: &Speech<'_>, span: &Span) -> [String; 2] {
    [span.clone(), span.start..span.end.min(span.start + HEAD_WORDS)].map(|part| speech.words(&part).to_lowercase())
}

pub fn best(planner: &Planner, speech: &Speech<'_>, span: &Span) -> Match {
    let (index, texts) = (&planner.index, views(speech, span));
    let (meanings, said) = (planner.meanings.passing(&texts), plain_words(&texts[0]));
    // Later words count for less.
    let terms: Vec<(String, f32)> = english::terms(&texts[0])
        .into_iter()
        .zip(0..)
        .map(|(term, at): (_, u16)| (term, 3.0 / (3.0 + f32::from(at))))
        .collect();
    let keywords = index.keyword_scores(&terms);
    let all_terms = terms.iter().map(|(term, weight)| weight * index.rarity(term)).sum::<f32>().max(0.5);
    let said_grams = grams(&said);
    let head_share = if speech.dictates(span) { 0.6 } else { 0.2 };
    let score = |tool: usize| {
        let profile = &index.profiles[tool];
        let (by_words, by_opening) = (keywords[tool] / all_terms, speech.examples.opening(&said, tool));
        let by_phrase = speech.examples.overlap(&said_grams, tool);
        if !planner.meanings.are_available() {
            return 0.15 + 0.5 * by_words + 0.35 * by_opening + 0.5 * by_phrase;
        }
        let nearness = |meaning: &crate::meaning::Meaning| {
            let mut all: Vec<f32> = profile.phrase_meanings.iter().map(|phrase| meaning.similarity(phrase)).collect();
            // A description is further from any request than an example is.
            all.push(meaning.similarity(&profile.meaning) + 0.1);
            all.sort_by(|left, right| right.total_cmp(left));
            let nearest = &all[..all.len().min(2)];
            0.5 * all[0] + 0.5 * nearest.iter().sum::<f32>() / nearest.len() as f32
        };
        0.7 * ((1.0 - head_share) * nearness(&meanings[0]) + head_share * nearness(&meanings[1]))
            + 0.2 * by_words
            + 0.25 * by_opening
            + 0.2 * by_phrase
    };
    (0..index.profiles.len())
        .map(|tool| Match { tool, score: score(tool) })
        .fold(Match { tool: usize::MAX, score: 0.0 }, Match::or_better)
}
