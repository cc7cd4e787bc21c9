//! What is at hand when a clause is read, and so which tool it means.

use super::asks::{Ask, Role, Value};
use super::joints::ACTIONS;
use super::offers::{Offer, Offers, first_sentence};
use super::topics::{self, Topics};
use crate::Planner;
use crate::english::among;
use crate::request::Stretch;

/// The share of a score that goes by the meaning of the words.
const BY_MEANING: f32 = 0.4;
/// Kinds that are places of work. They stay from step to step, and a tool that works in one is useless without it.
pub(super) const PLACES: &str = "clone project";

pub(super) struct Scene<'a> {
    pub planner: &'a Planner,
    pub offers: &'a Offers,
    /// Of the whole request.
    pub wanted: Topics,
    pub unwanted: Vec<String>,
    /// What remarks and earlier steps were about.
    pub context: Topics,
    /// The kinds of content that the user has, or that a step has made.
    pub kinds: Vec<String>,
    /// Values and subjects of remarks, which wait for a step.
    pub values: Vec<Value>,
    pub subject: Option<String>,
    /// Their words, which the step's title repeats, so that none is dropped unseen.
    pub remarks: Vec<String>,
}

impl Scene<'_> {
    pub fn has(&self, kind: &str) -> bool {
        self.kinds.iter().any(|own| own == kind)
    }

    fn by_verb(ask: &Ask<'_>, offer: &Offer) -> f32 {
        let best = |weight: &dyn Fn(&str) -> f32| ask.verb.iter().map(|topic| weight(topic)).fold(0.0, f32::max);
        match (
            best(&|topic| f32::from(offer.acts.iter().any(|own| own == topic))),
            best(&|topic| offer.about.weight(topic)),
        ) {
            _ if ask.verb.is_empty() => 0.0,
            (1.0, _) if ask.has_verb("make read") => 0.05,
            (1.0, _) => 0.2,
            (_, 0.5..) => 0.0,
            _ if ask.has_verb("make read") => -0.05,
            _ if ask.has_verb("delete") => -0.5,
            _ => -0.15,
        }
    }

    fn by_input(&self, ask: &Ask<'_>, offer: &Offer, last: Option<&Offer>) -> f32 {
        let values = || ask.values.iter().chain(&self.values).map(|value| value.kind);
        let is_there = |kind: &str| self.has(kind) || ask.topics.weight(kind) > 0.2 || values().any(|own| own == kind);
        let place =
            offer.takes.iter().find(|kind| among(kind, PLACES) && !offer.takes("text") && !offer.takes("composition"));
        let by_place =
            match place.map(String::as_str) {
                Some(place) if is_there(place) && !values().any(|kind| among(kind, "page http")) => {
                    if place == "clone" { 0.15 } else { 0.25 }
                }
                Some("clone") if is_there("project") || ask.topics.has("artifact") => -0.4,
                Some("clone") if is_there("repo") || is_there("file") => 0.0,
                Some(_) => -0.12,
                None if offer.takes.is_empty()
                    || offer.takes.iter().any(|kind| is_there(kind) || among(kind, "text topic description")) =>
                {
                    0.0
                }
                None => -0.12,
            };
        let takes_last =
            last.is_some_and(|last| last.makes.iter().any(|kind| !among(kind, "text clone") && offer.takes(kind)));
        let has_use_for = |kind: &str| {
            offer.about.has(kind)
                || offer.takes.is_empty() && !among(kind, "email project http")
                || self.offers.bridge(kind, offer).is_some()
        };
        let strays = values()
            .filter(|kind| among(kind, "page http repo document email selector project") && !has_use_for(kind))
            .count();
        let is_named_for_value = values().any(|kind| {
            let is_typed =
                kind == "email" && (ask.has_verb("memory") || ask.topics.has("form") || ask.head.has("field"));
            among(kind, "http email") && !is_typed && offer.family.iter().any(|topic| topic == kind)
                || among(kind, "image document") && offer.takes(kind)
        });
        // Whoever has a picture or a recording does not ask for a new one.
        let makes_anew = values().any(|kind| {
            among(kind, "image audio video") && offer.makes(kind) && !offer.takes(kind) && offer.name == ["make"]
        });
        let changes = offer
            .name
            .iter()
            .any(|topic| among(topic, "make commit push write delete send save publish comment solve replace"));
        let lists_one =
            offer.name == ["list"] && ask.values.iter().any(|value| value.kind == "file" && value.text.contains('.'));
        // Of two tools that run code, the one for a language needs that language to be named.
        let is_misaddressed =
            offer.family == ["email"] && !ask.topics.has("email") && values().any(|kind| kind == "http")
                || offer.about.weight("desktop") > 0.5
                    && values().any(|kind| among(kind, "page http"))
                    && !self.wanted.has("desktop");
        let is_unnamed_twin = offer.name == ["run"]
            && offer.takes.is_empty()
            && !offer.family.iter().any(|topic| self.wanted.has(topic))
            && !ask.topics.has("compute");
        let stays_on_screen = offer.about.weight("desktop") > 0.5 && self.context.has("desktop");
        let needs_number = offer.declared.accepts.iter().any(|name| name.ends_with("number"))
            && !values().any(|kind| among(kind, "issue pr"));
        let is_off_screen = offer.about.weight("desktop") > 0.5
            && !["desktop", "launch", "click"].iter().any(|topic| self.wanted.has(topic) || self.context.has(topic));
        let by_value =
            0.3 * f32::from(is_named_for_value) - 0.25 * f32::from(needs_number) - 0.3 * f32::from(is_off_screen)
                + 0.2 * f32::from(stays_on_screen)
                - 0.5
                    * f32::from(
                        makes_anew
                            || is_misaddressed
                            || changes && ask.role == Role::Question && !ask.head.opens("can|could|would|will"),
                    );
        by_place + by_value + if takes_last && ask.values.is_empty() { 0.1 } else { 0.0 }
            - 0.25 * strays.min(1) as f32
            - 0.2 * f32::from(lists_one || is_unnamed_twin)
    }

    /// With a vague verb, the tool must have something to do with the object too.
    fn by_object(&self, ask: &Ask<'_>, offer: &Offer) -> f32 {
        let verb = topics::in_order(ask.head.opening("TOPIC").map_or(ask.head.until(ask.head.start), |hit| hit.phrase));
        let is_vague = |topic: &String| {
            verb.contains(topic) && (ask.has_vague_verb() && !among(topic, "clone publish research") && verb.len() == 1)
        };
        let objects =
            || ask.topics.0.iter().filter(|(topic, weight)| **weight > 0.2 && !is_vague(topic)).map(|(topic, _)| topic);
        let objects = || objects().filter(|topic| !among(topic, "read make") || !ask.head.opens("ANY_WORK"));
        let is_met = ask.refers_back()
            && ask.values.is_empty()
            && offer.about.weight("desktop") > 0.5
            && self.context.has("desktop")
            || objects().any(|topic| offer.about.weight(topic) >= 0.5 || offer.takes(topic));
        let names_family = objects().any(|topic| offer.family.contains(topic) && self.offers.rarity(topic) > 0.75);
        let series = self.wanted.has("click")
            && !self.wanted.has("desktop")
            && !self.wanted.has("test")
            && ask.values.iter().chain(&self.values).any(|value| value.kind == "page");
        match ask.has_vague_verb() && !is_met && (objects().next().is_some() || !ask.has_verb("check list")) {
            _ if series && offer.about.weight("series") > 0.5 => 1.0,
            true => -0.45,
            false => 0.15 * f32::from(names_family),
        }
    }

    /// A tool that takes any task in words suits a clause that no narrower one does, if the request wants what it makes.
    fn by_task(&self, ask: &Ask<'_>, offer: &Offer) -> f32 {
        let has_input =
            ask.values.iter().chain(&self.values).any(|value| offer.takes(value.kind) || value.kind == "issue")
                || self.has("issue")
                || self.context.has("repo");
        let is_wanted = ask.topics.has("solve")
            || offer.makes.iter().any(|kind| self.wanted.has(kind) || self.unwanted.contains(kind));
        let is_narrower = ask.topics.weight("list") > 0.5 && !ask.topics.has("solve")
            || ask.head.len() < 2 && self.values.is_empty()
            || ask.has_verb("clone commit push list search comment send email")
            || ask.role == Role::Question && !ask.topics.has("solve")
            || ask.head.opens("get|fetch|read|show|see|grab|pull|look|any")
                && !ask.topics.has("solve")
                && (self.values.is_empty() || !ask.topics.has("pr"))
            || ask.has_verb("make")
                && self.values.is_empty()
                && ["pr", "issue", "release"].iter().any(|kind| ask.topics.weight(kind) > 0.7);
        let suits = offer.takes_task()
            && has_input
            && is_wanted
            && !is_narrower
            && !self.has("clone")
            && !self.wanted.has("commit");
        if suits { 0.7 - self.by_object(ask, offer).min(0.0) } else { 0.0 }
    }

    pub fn best(&self, ask: &Ask<'_>, last: Option<&Offer>) -> Option<(f32, usize)> {
        let named = ask.head.tokens().iter().map(|token| token.kind_word().unwrap_or(&token.lower));
        let text = named.collect::<Vec<_>>().join(" ");
        let embedding = self.planner.embeddings.embed_transient(&[&text]).pop().unwrap_or_default();
        let near = self.planner.nearness(&text, &embedding);
        let score = |at: usize| {
            let offer = &self.offers.all[at];
            let by_words = self.offers.fit(&ask.topics, &self.context, at) + BY_MEANING * near[at];
            by_words
                + Self::by_verb(ask, offer)
                + self.by_object(ask, offer)
                + self.by_input(ask, offer, last)
                + self.by_task(ask, offer)
        };
        self.offers.tools().map(|at| (score(at), at)).max_by(|left, right| left.0.total_cmp(&right.0))
    }

    /// The tool that names a service or an errand where it says what it does.
    pub fn tool_for(&self, errand: Stretch<'_>) -> Option<usize> {
        let reach = if errand.opens("ERRAND") { 1 } else { 8 };
        self.offers.tools().find(|at| {
            let tool = &self.offers.all[*at].tool;
            let opening = first_sentence(&tool.description).to_lowercase();
            let name = tool.name.to_lowercase();
            opening.split(' ').take(reach).chain(name.split(['.', '_', '-'])).any(|word| word == errand.first())
        })
    }

    /// Whether the clause is one more action for a tool that does a series of them.
    pub fn continues(ask: &Ask<'_>, last: &Offer) -> bool {
        let is_its_own =
            |topic: &String| among(topic, ACTIONS) && last.about.has(topic) && !among(topic, "send email save");
        last.about.weight("series") > 0.5
            && (ask.verb.iter().any(is_its_own)
                || ask.topics.has("selector")
                || ask.head.opens("grab|get|wait|read|pull"))
    }
}
