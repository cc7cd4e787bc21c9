//! What the ranking has to beat: for each clause, the tool with the best sum of BM25 and the embeddings' cosine.

use std::collections::HashMap;

use planwright_core::catalog::Catalog;
use planwright_core::text::clip;
use planwright_models::embed::{Embedder, Keep, Vector};
use planwright_planner::evaluate::{Case, Links, Scores};
use planwright_planner::terms;
use serde_json::json;

const JOINTS: [&str; 9] = [". ", "? ", "! ", "; ", "\n", ", and ", " and then ", ", then ", " and also "];

pub struct Baseline {
    names: Vec<String>,
    documents: Vec<Vec<String>>,
    holders: HashMap<String, f32>,
    vectors: Vec<Vector>,
}

impl Baseline {
    pub fn new(catalog: &Catalog, embedder: &Embedder) -> Result<Self, String> {
        let texts: Vec<String> =
            catalog.tools().map(|tool| format!("{}: {}", words_of(&tool.name), clip(&tool.description, 320))).collect();
        let documents: Vec<Vec<String>> = texts.iter().map(|text| terms(text)).collect();
        let mut holders = HashMap::new();
        for document in &documents {
            for (_, term) in document.iter().enumerate().filter(|(at, term)| !document[..*at].contains(term)) {
                *holders.entry(term.clone()).or_default() += 1.0;
            }
        }
        let vectors = embedder
            .embed(&texts.iter().map(String::as_str).collect::<Vec<_>>(), Keep::OnDisk, &|_, _| {})
            .map_err(|error| error.to_string())?;
        Ok(Self { names: catalog.tools().map(|tool| tool.name.clone()).collect(), documents, holders, vectors })
    }

    fn best(&self, clause: &str, embedding: &Vector) -> Option<&str> {
        let (query, all) = (terms(clause), self.documents.len() as f32);
        let usual_length = self.documents.iter().map(Vec::len).sum::<usize>() as f32 / all;
        let bm25 = |document: &Vec<String>| -> f32 {
            let of_term = |term: &String| {
                let (count, holders) =
                    (document.iter().filter(|own| *own == term).count() as f32, self.holders.get(term)?);
                let damping = 1.2 * (0.25 + 0.75 * document.len() as f32 / usual_length);
                Some((1.0 + (all - holders + 0.5) / (holders + 0.5)).ln() * count / (count + damping))
            };
            query.iter().filter_map(of_term).sum()
        };
        let keywords: Vec<f32> = self.documents.iter().map(bm25).collect();
        let top = keywords.iter().copied().fold(f32::EPSILON, f32::max);
        let score = |at: &usize| 0.5 * keywords[*at] / top + embedding.similarity(&self.vectors[*at]);
        (0..self.names.len())
            .max_by(|left, right| score(left).total_cmp(&score(right)))
            .map(|at| self.names[at].as_str())
    }

    /// It never declines, and it is told when a request needs just one step, which the planner is not.
    pub fn score(&self, case: &Case, embedder: &Embedder) -> Result<Scores, String> {
        let mut clauses = vec![case.request.as_str()];
        for joint in JOINTS.iter().filter(|_| case.steps.len() > 1) {
            clauses = clauses.iter().flat_map(|clause| clause.split(joint)).collect();
        }
        clauses.retain(|clause| terms(clause).len() > 1 || clause.len() == case.request.len());
        let embeddings = embedder.embed(&clauses, Keep::OnDisk, &|_, _| {}).map_err(|error| error.to_string())?;
        let tools = clauses.iter().zip(&embeddings).filter_map(|(clause, embedding)| self.best(clause, embedding));
        let steps: Vec<_> = tools.map(|tool| json!({"tool": tool})).collect();
        let mut scores = case.score(&json!({"steps": steps}), Links::None);
        scores.retain(|metric, _| *metric == "node_f1");
        Ok(scores)
    }
}

/// `issueEditIssue` as "issue edit issue".
fn words_of(name: &str) -> String {
    let previous = std::iter::once(' ').chain(name.chars());
    let spaced = previous.zip(name.chars()).flat_map(|(previous, c)| {
        let gap = (c.is_uppercase() && previous.is_lowercase()).then_some(' ');
        gap.into_iter().chain([if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' }])
    });
    spaced.collect()
}
