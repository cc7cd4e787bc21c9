//! Pipelines: what they are made of, how they show the way to a product, and when one does all of a chain.

use super::offers::{Offers, first_sentence};
use super::scene::Scene;
use super::topics::{self, Topics};
use crate::english::among;

/// A clause of a pipeline's description is one of its parts from this fit on.
const NAMES_A_PART: f32 = 0.3;

/// Where a description names a part. Deep inside a bracket it only compares.
fn mention(words: &str, name: &str) -> Option<usize> {
    words.find(name).filter(|at| words[..*at].ends_with('(') || words[..*at].rfind('(') <= words[..*at].rfind(')'))
}

/// The parts in the order in which the description tells them: by name, or else in words.
fn parts_of(offers: &Offers, at: usize) -> Vec<usize> {
    let (offer, mut parts) = (&offers.all[at], Vec::new());
    let listed = offer
        .declared
        .parts
        .iter()
        .flatten()
        .filter_map(|name| offers.tools().find(|tool| offers.all[*tool].tool.name == *name));
    let named = |words: &str| {
        let mut found: Vec<_> =
            offers.tools().filter_map(|tool| Some((mention(words, &offers.all[tool].tool.name)?, tool))).collect();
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
        let takes_last = |tool: usize| {
            parts
                .last()
                .is_none_or(|last: &usize| offers.all[*last].makes.iter().any(|kind| offers.all[tool].takes(kind)))
        };
        let fits = offers
            .tools()
            .filter(|tool| takes_last(*tool))
            .map(|tool| (offers.fit(&said, &Topics::default(), tool), tool));
        let fittest = fits.max_by(|left, right| left.0.total_cmp(&right.0)).filter(|(fit, _)| *fit >= NAMES_A_PART);
        let own =
            Some(named(clause)).filter(|own| !own.is_empty()).unwrap_or(Vec::from_iter(fittest.map(|(_, tool)| tool)));
        parts.extend(own);
    }
    parts.dedup();
    parts
}

/// Gives each pipeline its parts, and their ends where it declares none.
pub(super) fn resolve(offers: &mut Offers) {
    for at in 0..offers.all.len() {
        let parts = if offers.all[at].is_pipeline() { parts_of(offers, at) } else { continue };
        let (Some(first), Some(last)) = (
            parts.first(),
            parts.iter().rfind(|part| offers.all[**part].makes.iter().any(|kind| kind != "text")).or(parts.last()),
        ) else {
            continue;
        };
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

/// How far a pipeline's own name goes beyond what is asked for, and how much of that it lacks.
fn distance(scene: &Scene<'_>, at: usize) -> f32 {
    let (offers, offer) = (scene.offers, &scene.offers.all[at]);
    let mut own = Topics::default();
    own.add(topics::of_text(&offer.declared.title).into_iter().chain(offer.name.iter().cloned()), 1.0);
    own.add(
        offer.parts.iter().flat_map(|part| offers.all[*part].family.iter().cloned()).filter(|topic| topic == "slides"),
        0.3,
    );
    own.add(offer.makes.iter().filter(|kind| *kind == "diff").cloned(), 0.1);
    own.add(
        offer
            .declared
            .accepts
            .iter()
            .flat_map(|kind| topics::of_text(kind))
            .filter(|topic| among(topic, "template audio")),
        1.0,
    );
    let features = ["narrate", "slides", "template", "composition", "cite", "audio", "pr", "diff", "branch"];
    let differs = |topic: &&str| match (scene.unwanted.iter().any(|own| own == topic), scene.wanted.has(topic)) {
        (true, _) => 3.0 * own.weight(topic),
        (false, true) => 1.0 - own.weight(topic).ceil(),
        (false, false) => 0.7 * own.weight(topic),
    };
    features.iter().map(differs).sum::<f32>() + 0.01 * offer.parts.len() as f32
}

/// The tools that make a product, as the nearest pipeline has them. Those that fetch, polish or publish are left out
/// unless the words ask for them, and so are those that make what there is already.
pub(super) fn makers(
    scene: &Scene<'_>,
    product: &str,
    given: Option<&str>,
    source: Option<&str>,
    said: &Topics,
) -> Option<Vec<usize>> {
    let offers = scene.offers;
    let tail = |at: usize| {
        let is_needed = |part: &usize| {
            let offer = &offers.all[*part];
            let shapes = offer.makes.iter().any(|kind| !among(kind, "text clone")) && !offer.about.has("publish")
                || offer.name.iter().any(|topic| among(topic, "render narrate audience outline"));
            let polishes =
                offer.takes("text") && offer.makes("text") && offer.name.iter().all(|topic| said.weight(topic) > 0.2);
            let reads_clone = given == Some("repo")
                && offers.all[at].takes("repo")
                && (offer.makes("clone") || offer.takes("clone") && offer.makes.is_empty());
            (shapes || polishes || reads_clone)
                && !offer.name.iter().any(|topic| topic == "render" && scene.unwanted.contains(topic))
        };
        let parts: Vec<usize> = offers.all[at].parts.iter().copied().filter(is_needed).collect();
        let is_there = |part: &usize| {
            source.is_some_and(|kind| {
                !among(kind, "text blog") && offers.all[*part].makes.first().is_some_and(|own| own == kind)
            })
        };
        parts[parts.iter().position(is_there).map_or(0, |there| (there + 1).min(parts.len() - 1))..].to_vec()
    };
    let cost = |at: usize| {
        let offer = &offers.all[at];
        let starts_from_words = offer.takes.iter().any(|kind| kind == "description");
        let is_from_words = source.is_none_or(|kind| among(kind, "topic audio"))
            || given == Some("text") && !["slides", "narrate", "cite"].iter().any(|topic| scene.wanted.has(topic));
        let passes = |kind: &&str| offer.takes(kind) || offer.parts.iter().any(|part| offers.all[*part].takes(kind));
        let by_source = match source.filter(|kind| among(kind, "slides composition project")) {
            Some(kind) => {
                if passes(&kind) {
                    0.0
                } else {
                    3.0
                }
            }
            None if starts_from_words == is_from_words => 0.0,
            None => {
                if is_from_words {
                    0.5
                } else {
                    3.0
                }
            }
        };
        let lacks_input = offer.takes.iter().all(|kind| among(kind, "composition project"))
            && source.is_none_or(|kind| !offer.takes(kind));
        let polish = f32::from(
            said.weight("cite") > 0.2 && !offer.parts.iter().any(|part| offers.all[*part].about.weight("cite") == 1.0),
        );
        let is_for_it = given
            .is_some_and(|kind| among(kind, "repo audio") && offer.takes(kind) && !offer.declared.accepts.is_empty());
        distance(scene, at) - 2.5 * f32::from(is_for_it) + by_source + polish + 3.0 * f32::from(lacks_input)
    };
    let making = offers.pipelines().filter(|at| offers.all[*at].makes(product) && !tail(*at).is_empty());
    making.min_by(|left, right| cost(*left).total_cmp(&cost(*right))).map(tail)
}

/// The pipeline that takes the request's input, does every step of the chain once, and ends in the same product.
pub(super) fn covering(scene: &Scene<'_>, chain: &[usize], source: &str) -> Option<usize> {
    let offers = scene.offers;
    let last = &offers.all[*chain.last()?];
    // A pipeline reads its own clone.
    let chain: Vec<usize> = chain
        .iter()
        .copied()
        .filter(|tool| source != "repo" || offers.all[*tool].name != ["read"] || !offers.all[*tool].takes("clone"))
        .collect();
    let is_once = chain.iter().enumerate().all(|(at, tool)| !chain[..at].contains(tool));
    let is_product = |kind: &String| among(kind, "video slides audio blog pr diff branch");
    let covers = |at: &usize| {
        let offer = &offers.all[*at];
        let is_made =
            offer.makes.iter().any(|kind| is_product(kind) && chain.iter().any(|tool| offers.all[*tool].makes(kind)));
        let ends_alike = offer.parts.last() == chain.last() && is_made
            || offer.makes.iter().any(|kind| is_product(kind) && last.makes(kind));
        let is_asked_for = offer
            .makes
            .iter()
            .all(|kind| !among(kind, "pr branch") || scene.wanted.has(kind) && !scene.unwanted.contains(kind));
        // It may check and polish. Anything else that it adds would be work that nobody asked for.
        let is_harmless = |part: &usize| {
            let own = &offers.all[*part];
            let is_ruled_out = own.name.iter().any(|topic| scene.unwanted.contains(topic));
            chain.contains(part)
                || !is_ruled_out
                    && (own.makes.is_empty()
                        || own.takes("blog")
                            && (own.makes("text") || own.makes("blog"))
                            && offer.makes("blog")
                            && offer.parts.first() != Some(part))
        };
        let is_told =
            |tool: &usize| offers.all[*tool].name.iter().all(|topic| topic == "promote" && offer.about.has(topic));
        let has_all = chain.iter().all(|tool| offer.parts.contains(tool) || is_told(tool))
            && !(scene.wanted.has("export") && offer.makes("slides"));
        offer.takes(source) && ends_alike && is_asked_for && has_all && offer.parts.iter().all(is_harmless)
    };
    let is_made_for_it = |at: usize| source == "audio" && !offers.all[at].declared.accepts.is_empty();
    let cost = |at: &usize| {
        distance(scene, *at) + 0.1 * offers.all[*at].parts.len() as f32 - 3.0 * f32::from(is_made_for_it(*at))
    };
    let is_several = chain.len() > 1
        || last.takes_task() && last.makes.iter().any(|kind| scene.wanted.has(kind))
        || last.makes("blog")
            && source == "text"
            && last.name.iter().any(|topic| topic == "audience")
            && !scene.wanted.has("audience");
    offers
        .pipelines()
        .filter(covers)
        .min_by(|left, right| cost(left).total_cmp(&cost(right)))
        .filter(|_| is_once && is_several)
}
