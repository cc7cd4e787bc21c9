//! The tools that a request most likely needs, for a person to browse or a language model to choose from.

use std::collections::HashMap;

use super::rank::{Around, Query, rank};
use super::whole_clause;
use crate::request::Mood;
use crate::weights::shares;
use crate::work::Work;

const MOST_QUERIES: usize = 16;
/// A tool is more likely wanted when others of its server are.
const SERVER_BONUS: f32 = 0.04;
/// Softens each ranking, since a shortlist is for the second and third guesses too.
const TEMPERATURE: f32 = 2.0;

pub fn shortlist(work: &Work<'_>, limit: usize) -> Vec<usize> {
    let (everything, profiles) = (whole_clause(work), &work.index.profiles);
    let whole = Query::new(work, &everything, everything.span.clone());
    let clauses = || work.request.clauses.iter().filter(|clause| clause.mood != Mood::Prohibition);
    let pieces = clauses()
        .filter(|clause| clause.pieces.len() > 1)
        .flat_map(|clause| clause.pieces.iter().map(move |piece| (clause, piece.clone(), 0.5)));
    let whole_too = (clauses().count() != 1).then(|| (&everything, everything.span.clone(), 1.0));
    let parts = whole_too
        .into_iter()
        .chain(clauses().map(|clause| (clause, clause.span.clone(), if clause.asks() { 1.0 } else { 0.5 })))
        .chain(pieces);

    let mut belief = vec![0.0_f32; profiles.len()];
    for (clause, span, weight) in parts.take(MOST_QUERIES) {
        let candidates = rank(
            work,
            &Query::new(work, clause, span),
            Around { whole: &whole, previous: None },
            limit.clamp(12, 30),
            &[],
        );
        let softened = shares(&candidates.iter().map(|candidate| candidate.score / TEMPERATURE).collect::<Vec<_>>());
        candidates.iter().zip(softened).for_each(|(candidate, share)| belief[candidate.tool] += weight * share);
    }
    let server_of = |tool: usize| profiles[tool].tool.name.split_once("__").map(|(server, _)| server);
    let mut servers: HashMap<&str, f32> = HashMap::new();
    for (tool, server) in (0..profiles.len()).filter_map(|tool| Some((tool, server_of(tool)?))) {
        let best = servers.entry(server).or_default();
        *best = best.max(belief[tool]);
    }
    let score = |tool: usize| {
        let likeness = whole.quick_score(work, tool);
        belief[tool] + likeness * (0.01 + SERVER_BONUS * server_of(tool).map_or(0.0, |server| servers[server].min(1.0)))
    };
    let mut scored: Vec<(usize, f32)> = (0..profiles.len()).map(|tool| (tool, score(tool))).collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    scored.into_iter().take(limit).map(|(tool, _)| tool).collect()
}
