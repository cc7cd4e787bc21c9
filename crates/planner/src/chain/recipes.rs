//! Pipelines: what they are made of, how they show the way to a product, and when one does all of a chain.

use super::offers::{Offers, first_sentence};
use super::topics::{self, Topics};
use crate::english::among;

/// A clause of a pipeline's description is one of its parts from this fit on.
const NAMES_A_PART: f32 = 0.3;

/// The parts in the order in which the description tells them: by name, or else in words.
fn parts_of(offers: &Offers, at: usize) -> Vec<usize> {
    let (offer, mut parts) = (&offers.all[at], Vec::new());
    let listed = offer.declared.parts.iter().flatten().filter_map(|name| offers.tools().find(|tool| offers.all[*tool].tool.name == *name));
    let named = |words: &str| {
        let mut found: Vec<_> = offers.tools().filter_map(|tool| Some((words.find(&offers.all[tool].tool.name)?, tool))).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, tool)| tool).collect::<Vec<_>>()
    };
    let mut listed: Vec<usize> = listed.collect();
    if !listed.is_empty() {
        let told = named(&offer.tool.description);
        if listed.iter().all(|part| told.contains(part)) {
            listed.sort_by_key(|part| told.iter().position(|own| own == part));
        }
        return listed;
    }
    let mut depth = 0;
    let text = offer.tool.description.split(". ").next().unwrap_or_default();
    let clauses = text.split(|mark| {
        depth += i32::from(mark == '(') - i32::from(mark == ')');
        depth == 0 && ",;".contains(mark)
    });
    for clause in clauses {
        let mut said = Topics::default();
        said.add(topics::of_text(&first_sentence(clause)), 1.0);
        let takes_last = |tool: usize| parts.last().is_none_or(|last: &usize| offers.all[*last].makes.iter().any(|kind| offers.all[tool].takes(kind)));
        let fits = offers.tools().filter(|tool| takes_last(*tool)).map(|tool| (offers.fit(&said, &Topics::default(), tool), tool));
        let fittest = fits.max_by(|left, right| left.0.total_cmp(&right.0)).filter(|(fit, _)| *fit >= NAMES_A_PART);
        let own = Some(named(clause)).filter(|own| !own.is_empty()).unwrap_or(Vec::from_iter(fittest.map(|(_, tool)| tool)));
        parts.extend(own);
    }
    parts.dedup();
    parts
}

/// Gives each pipeline its parts, and their ends where it declares none.
pub(super) fn resolve(offers: &mut Offers) {
    for at in 0..offers.all.len() {
        let parts = if offers.all[at].is_pipeline() { parts_of(offers, at) } else { continue };
        let (Some(first), Some(last)) = (parts.first(), parts.iter().rfind(|part| offers.all[**part].makes.iter().any(|kind| kind != "text")).or(parts.last())) else { continue };
        let (takes, makes) = (offers.all[*first].takes.clone(), offers.all[*last].makes.clone());
        let offer = &mut offers.all[at];
        let titled = topics::kinds_in(offer.declared.title.rsplit('→').next().unwrap_or_default());
        if offer.declared.accepts.is_empty() {
            offer.takes = takes;
        }
        if offer.declared.produces.is_empty() {
            offer.makes = if titled.is_empty() { makes } else { titled };
        }
        offer.parts = parts;
    }
}

/// How far a pipeline's own name goes beyond what is asked for, less how much of that it has.
fn distance(offers: &Offers, at: usize, wanted: &Topics) -> f32 {
    let offer = &offers.all[at];
    let mut own = Topics::default();
    own.add(topics::of_text(&offer.declared.title).into_iter().chain(offer.name.iter().cloned()), 1.0);
    own.add(offer.parts.iter().flat_map(|part| offers.all[*part].family.iter().cloned()).filter(|topic| topic == "slides"), 0.3);
    own.add(offer.takes.iter().filter(|kind| *kind == "audio").cloned(), 1.0);
    own.add(offer.declared.accepts.iter().flat_map(|kind| topics::of_text(kind)).filter(|topic| topic == "template"), 1.0);
    let features = ["narrate", "slides", "template", "composition", "cite", "audio", "pr", "diff", "branch"];
    let differs = |topic: &&str| if wanted.weight(topic) > 0.2 { 1.0 - own.weight(topic).ceil() } else { 0.7 * own.weight(topic) };
    features.iter().map(differs).sum::<f32>() + 0.01 * offer.parts.len() as f32
}

/// The tools that make a product, as the nearest pipeline has them, without those that fetch or polish its text.
pub(super) fn makers(offers: &Offers, product: &str, source: Option<&str>, wanted: &Topics) -> Option<Vec<usize>> {
    let tail = |at: usize| {
        let shapes = |part: &&usize| offers.all[**part].makes.iter().any(|kind| !among(kind, "text clone")) || offers.all[**part].makes.is_empty();
        let parts: Vec<usize> = offers.all[at].parts.iter().filter(shapes).copied().collect();
        let start = parts.iter().position(|part| !offers.all[*part].makes.is_empty()).unwrap_or_default();
        let is_last = |nth: &usize| offers.all[parts[*nth]].makes(product) && parts.get(nth + 1).is_none_or(|next| !offers.all[*next].takes(product) || offers.all[*next].makes(product));
        let end = (start..parts.len()).find(is_last).map_or(parts.len(), |last| last + 1);
        parts[start..end].to_vec()
    };
    let cost = |at: usize| {
        let starts_from_words = offers.all[at].takes.iter().any(|kind| kind == "description");
        let is_from_words = source.is_none_or(|kind| among(kind, "topic audio"));
        distance(offers, at, wanted) + if starts_from_words == is_from_words { 0.0 } else if is_from_words { 0.5 } else { 3.0 }
    };
    let making = offers.pipelines().filter(|at| offers.all[*at].makes(product) && !tail(*at).is_empty());
    making.min_by(|left, right| cost(*left).total_cmp(&cost(*right))).map(tail)
}

/// The pipeline that takes the request's input, does every step of the chain once, and ends in the same product.
pub(super) fn covering(offers: &Offers, chain: &[usize], source: &str, wanted: &Topics) -> Option<usize> {
    let last = &offers.all[*chain.last()?];
    let is_once = chain.iter().enumerate().all(|(at, tool)| !chain[..at].contains(tool));
    let covers = |at: &usize| {
        let offer = &offers.all[*at];
        let ends_alike = offer.parts.last() == chain.last() || offer.makes.iter().any(|kind| kind != "text" && last.makes(kind));
        // It may add polish to the text. Anything else that it adds would be work that nobody asked for.
        let is_harmless = |part: &usize| chain.contains(part) || among_kinds(&offers.all[*part].makes, "text blog") && offer.parts.first() != Some(part) || offers.all[*part].takes("text") && offers.all[*part].makes("text");
        offer.takes(source) && ends_alike && chain.iter().all(|tool| offer.parts.contains(tool)) && offer.parts.iter().all(is_harmless)
    };
    let cost = |at: &usize| distance(offers, *at, wanted) + 0.1 * offers.all[*at].parts.len() as f32;
    offers.pipelines().filter(covers).min_by(|left, right| cost(left).total_cmp(&cost(right))).filter(|_| is_once)
}

fn among_kinds(kinds: &[String], allowed: &str) -> bool {
    kinds.iter().all(|kind| among(kind, allowed))
}
