//! Gives a clause its tool: the one that its fitted label names, or another whose own wording is nearer.

use std::sync::Arc;

use planwright_core::tool::Tool;

use super::Examples;
use super::examples::{grams, plain_words};
use super::fitted::Fitted;
use crate::embedding::Embedding;
use crate::english;
use crate::request::tokenizer::tokenize;
use crate::{Planner, Setting};

/// The least probability with which a label is taken, and with which a mere remark is taken for a request.
const LIKELY: f32 = 0.4;
const SURE: f32 = 0.9;
/// The least nearness with which a tool that has no label gets a clause, and with which it gets a remark.
const FITS: f32 = 0.45;
const STANDS_ALONE: f32 = 0.6;
/// A tool of the user's own is more specific than a labelled one, so it may be this much further.
const LEAD: f32 = 0.05;
/// From this overlap on, the words are one of a tool's own examples.
const REPEATS: f32 = 0.85;
const SHORTEST_EXAMPLE: usize = 3;

pub(super) struct Match {
    pub tool: Option<Arc<Tool>>,
    pub label: Option<String>,
    pub is_sure: bool,
}

impl Planner {
    /// How near the words are to each tool's description and example phrases. From 0.6 on, they surely ask for it.
    pub(crate) fn nearness(&self, text: &str, embedding: &Embedding) -> Vec<f32> {
        let (index, said) = (&self.index, plain_words(text));
        let examples = self.examples.get_or_init(|| Examples::of(index));
        // The words that say what is wanted come first, and the rest is mostly its subject.
        let terms: Vec<(String, f32)> = english::terms(text)
            .into_iter()
            .zip(0..)
            .map(|(term, at): (_, u16)| (term, 3.0 / (3.0 + f32::from(at))))
            .collect();
        let (keywords, said_grams) = (index.keyword_scores(&terms), grams(&said));
        let all_terms = terms.iter().map(|(term, weight)| weight * index.rarity(term)).sum::<f32>().max(0.5);
        let score = |tool: usize| {
            let profile = &index.profiles[tool];
            let (by_words, by_opening) = (keywords[tool] / all_terms, examples.opening(&said, tool));
            let by_phrase = examples.overlap(&said_grams, tool);
            if embedding.values().is_none() {
                return 0.15 + 0.5 * by_words + 0.35 * by_opening + 0.5 * by_phrase;
            }
            let mut all: Vec<f32> =
                profile.phrase_embeddings.iter().map(|phrase| embedding.similarity(phrase)).collect();
            // A description is further from any request than an example is.
            all.push(embedding.similarity(&profile.embedding) + 0.1);
            all.sort_by(|left, right| right.total_cmp(left));
            let nearest = &all[..all.len().min(2)];
            let by_meaning = 0.5 * all[0] + 0.5 * nearest.iter().sum::<f32>() / nearest.len() as f32;
            0.7 * by_meaning + 0.2 * by_words + 0.25 * by_opening + 0.2 * by_phrase
        };
        (0..index.profiles.len()).map(score).collect()
    }

    /// As [`Self::shortlist`], without the tools that share no word with the query and are far from its meaning. Those
    /// whose names hold it come first.
    pub fn matching(&self, query: &str, setting: Setting<'_>) -> Vec<Arc<Tool>> {
        let lower = query.trim().to_lowercase();
        let terms: Vec<(String, f32)> = english::terms(query).into_iter().map(|term| (term, 1.0)).collect();
        let embedding = self.embeddings.embed_transient(std::slice::from_ref(&lower)).pop().unwrap_or_default();
        let (keywords, near) = (self.index.keyword_scores(&terms), self.nearness(&lower, &embedding));
        let is_named = |tool: &Tool| tool.name.to_lowercase().contains(&lower);
        let mut tools = self.shortlist(query, self.index.profiles.len(), setting);
        tools.retain(|tool| {
            is_named(tool) || self.index.position(&tool.name).is_some_and(|at| keywords[at] > 0.0 || near[at] >= FITS)
        });
        tools.sort_by_key(|tool| !is_named(tool));
        tools
    }

    fn repeated_example(&self, text: &str) -> Option<usize> {
        let (examples, said) = (self.examples.get_or_init(|| Examples::of(&self.index)), plain_words(text));
        let said_grams = (said.len() >= SHORTEST_EXAMPLE).then(|| grams(&said))?;
        let mut tools = (0..self.index.profiles.len()).filter(|tool| examples.overlap(&said_grams, *tool) >= REPEATS);
        tools.next().filter(|_| tools.next().is_none())
    }

    fn match_one(&self, text: &str, embedding: &Embedding, fitted: &Fitted) -> Match {
        let guess = fitted.guess(&tokenize(text), embedding).filter(|guess| guess.probability >= LIKELY);
        let labelled = guess.and_then(|guess| self.index.position(&guess.label.name));
        let profiles = &self.index.profiles;
        let own: Vec<usize> = (0..profiles.len()).filter(|at| !fitted.has_label(&profiles[*at].tool.name)).collect();
        let near = if own.is_empty() { Vec::new() } else { self.nearness(&text.to_lowercase(), embedding) };
        let nearest = own.into_iter().max_by(|left, right| near[*left].total_cmp(&near[*right]));
        let nearer = nearest.filter(|tool| near[*tool] >= labelled.map_or(FITS, |usual| FITS.max(near[usual] - LEAD)));
        let (tool, is_sure) = match (self.repeated_example(text), nearer) {
            (Some(tool), _) => (Some(tool), true),
            (None, Some(tool)) => (Some(tool), near[tool] >= STANDS_ALONE),
            (None, None) => (labelled, guess.is_some_and(|guess| guess.probability >= SURE)),
        };
        let label = guess.map(|guess| guess.label.name.clone());
        Match { tool: tool.map(|tool| profiles[tool].tool.clone()), label, is_sure }
    }

    pub(super) fn match_all(&self, texts: &[String], fitted: &Fitted) -> Vec<Match> {
        let lower: Vec<String> = texts.iter().map(|text| text.to_lowercase()).collect();
        let embeddings = self.embeddings.embed_transient(&lower);
        texts.iter().zip(&embeddings).map(|(text, embedding)| self.match_one(text, embedding, fitted)).collect()
    }
}
