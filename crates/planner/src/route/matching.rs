//! Scores a stretch of speech against each tool's description and example phrases.

use super::cuts::Speech;
use super::examples::{grams, plain_words};
use crate::Planner;
use crate::english;
use crate::request::Span;

/// The words that say what is wanted come first, and the rest is mostly its subject.
const HEAD_WORDS: usize = 4;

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
    let (embeddings, said) = (planner.embeddings.embed_transient(&texts), plain_words(&texts[0]));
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
        if !planner.embeddings.are_available() {
            return 0.15 + 0.5 * by_words + 0.35 * by_opening + 0.5 * by_phrase;
        }
        let nearness = |embedding: &crate::embedding::Embedding| {
            let mut all: Vec<f32> =
                profile.phrase_embeddings.iter().map(|phrase| embedding.similarity(phrase)).collect();
            // A description is further from any request than an example is.
            all.push(embedding.similarity(&profile.embedding) + 0.1);
            all.sort_by(|left, right| right.total_cmp(left));
            let nearest = &all[..all.len().min(2)];
            0.5 * all[0] + 0.5 * nearest.iter().sum::<f32>() / nearest.len() as f32
        };
        0.7 * ((1.0 - head_share) * nearness(&embeddings[0]) + head_share * nearness(&embeddings[1]))
            + 0.2 * by_words
            + 0.25 * by_opening
            + 0.2 * by_phrase
    };
    (0..index.profiles.len())
        .map(|tool| Match { tool, score: score(tool) })
        .fold(Match { tool: usize::MAX, score: 0.0 }, Match::or_better)
}
