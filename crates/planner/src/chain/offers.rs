//! What each tool is about, takes and makes: as its catalog says, or else as its first sentence does.

use std::collections::HashMap;
use std::sync::Arc;

use planwright_core::tool::Tool;

use super::topics::{self, Topics, is_kind, kinds_in};
use crate::english::among;
use crate::request::{Stretch, Token};

/// What a catalog says of a tool in place of a schema.
#[derive(Default)]
pub struct Declared {
    pub accepts: Vec<String>,
    pub produces: Vec<String>,
    /// The names of the tools that it runs, if it is a pipeline, as far as they are listed.
    pub parts: Option<Vec<String>>,
    pub title: String,
}

pub(super) struct Offer {
    pub tool: Arc<Tool>,
    pub declared: Declared,
    /// The topics of its name: those of its family, and then its own.
    pub family: Vec<String>,
    pub name: Vec<String>,
    /// The topics of the verbs that it is named and described by.
    pub acts: Vec<String>,
    pub about: Topics,
    pub takes: Vec<String>,
    pub makes: Vec<String>,
    /// In the order in which a pipeline runs them.
    pub parts: Vec<usize>,
}

/// Without what stands in brackets.
pub(super) fn first_sentence(description: &str) -> String {
    let mut depth = 0;
    let outside = description.chars().filter(|mark| {
        depth += i32::from("([".contains(*mark)) - i32::from(")]".contains(*mark));
        depth == 0 && !")]".contains(*mark)
    });
    let plain: String = outside.collect();
    plain.split(". ").next().unwrap_or_default().to_owned()
}

/// "Convert a deck to a video" takes a deck, "generate an image from a prompt" takes a prompt, and "clone a repository"
/// makes a clone.
fn ends_of(sentence: &str) -> (Vec<String>, Vec<String>) {
    let verb = topics::of_text(sentence.split(' ').next().unwrap_or_default());
    let sentence = [" via ", " with ", " using "]
        .iter()
        .fold(sentence, |words, mark| words.split(mark).next().unwrap_or_default());
    let parted = |marks: &[&str]| marks.iter().find_map(|mark| sentence.split_once(mark));
    if verb.iter().any(|topic| topic == "clone") {
        (vec!["repo".to_owned()], verb)
    } else if let Some(place) =
        parted(&[" in a ", " from a ", " to a "]).filter(|(_, place)| kinds_in(place).contains(&"clone".to_owned()))
    {
        (kinds_in(place.1), vec!["text".to_owned()])
    } else if let Some((made, taken)) = parted(&[" from "]).filter(|_| verb.iter().any(|topic| topic == "make")) {
        (kinds_in(taken), kinds_in(made))
    } else if verb.iter().any(|topic| among(topic, "launch click form")) || sentence.contains(':') {
        (Vec::new(), Vec::new())
    } else if let Some((taken, made)) = parted(&[" into ", " → ", " and return ", " and capture ", " to "]) {
        (kinds_in(taken), kinds_in(made))
    } else {
        (Vec::new(), Vec::new())
    }
}

/// A word for the format says less than one for the content: Marp markdown is slides, and a project's key is a project.
fn telling(kinds: Vec<String>) -> Vec<String> {
    let is_format = |kind: &String| among(kind, "text artifact page");
    let has_content = kinds.iter().any(|kind| !is_format(kind));
    kinds.into_iter().filter(|kind| !has_content || !is_format(kind)).collect()
}

pub(super) fn kinds_named(name: &str) -> Vec<String> {
    telling(kinds_in(name))
}

impl Offer {
    pub fn of(tool: Arc<Tool>, declared: Declared) -> Self {
        let (family, name) = tool.name.split_once('.').unwrap_or(("", &tool.name));
        let (family, name) = (topics::of_text(family), topics::of_text(&name.replace('-', " ")));
        let (sentence, mut about) = (first_sentence(&tool.description), Topics::default());
        about.add(topics::of_text(&tool.description), 0.2);
        about.add(declared.accepts.iter().chain(&declared.produces).flat_map(|kind| kinds_in(kind)), 0.5);
        about.add(tool.triggers.iter().flat_map(|phrase| topics::of_text(phrase)), 0.6);
        about.add(topics::of_text(&sentence), 0.7);
        about.add(family.iter().chain(&name).cloned(), 1.0);
        about.add(
            declared.accepts.iter().flat_map(|input| topics::of_text(input)).filter(|topic| topic == "template"),
            1.0,
        );
        let (taken, made) = ends_of(&sentence);
        let kinds = |listed: &[String], said: Vec<String>| match listed {
            [] => telling(said),
            _ => listed.iter().flat_map(|kind| kinds_named(kind)).collect(),
        };
        let (takes, makes) = (kinds(&declared.accepts, taken), kinds(&declared.produces, made));
        let openings =
            tool.triggers.iter().chain([&sentence]).filter_map(|words| topics::of_text(words).into_iter().next());
        let acts = openings.chain(family.iter().chain(&name).cloned()).collect();
        Self { tool, declared, family, name, acts, about, takes, makes, parts: Vec::new() }
    }

    pub fn is_pipeline(&self) -> bool {
        self.declared.parts.is_some()
    }

    /// A post is text too, and any text will do for a description.
    pub fn takes(&self, kind: &str) -> bool {
        let fits =
            |own: &String| own == kind || kind == "blog" && own == "text" || kind == "topic" && own == "description";
        self.takes.iter().any(fits)
    }

    pub fn takes_template(&self) -> bool {
        self.about.weight("template") == 1.0
    }

    pub fn takes_task(&self) -> bool {
        self.declared.accepts.iter().any(|name| name == "task")
    }

    pub fn makes(&self, kind: &str) -> bool {
        self.makes.iter().any(|own| own == kind)
    }

    /// Whether its output only says that it was done.
    pub fn gives_receipt(&self) -> bool {
        !self.declared.produces.is_empty() && !self.makes.iter().any(|kind| is_kind(kind))
    }
}

pub(super) struct Offers {
    pub all: Vec<Offer>,
    rarity: HashMap<String, f32>,
}

impl Offers {
    pub fn new(mut all: Vec<Offer>) -> Self {
        // A tool works in the place that its family works in, or that one of its family makes, if it speaks of that.
        for (at, place) in (0..all.len()).flat_map(|at| ["clone", "project"].map(|place| (at, place))) {
            let has_kin = all.iter().any(|other| other.family == all[at].family && other.takes(place));
            let offer = &mut all[at];
            if has_kin
                && offer.declared.accepts.is_empty()
                && offer.about.has(place)
                && !offer.makes(place)
                && !offer.takes(place)
            {
                offer.takes.push(place.to_owned());
            }
        }
        let (mut uses, tools) = (HashMap::<String, f32>::new(), all.iter().filter(|offer| !offer.is_pipeline()));
        for (topic, weight) in tools.clone().flat_map(|offer| &offer.about.0) {
            *uses.entry(topic.clone()).or_default() += weight;
        }
        let count = tools.count() as f32;
        let rarity =
            uses.into_iter().map(|(topic, uses)| (topic, (1.0 + count / uses.max(1.0)).ln() / (1.0 + count).ln()));
        Self { rarity: rarity.collect(), all }
    }

    /// From 0, for a topic that no tool has, to 1 for one that a single tool has.
    pub fn rarity(&self, topic: &str) -> f32 {
        self.rarity.get(topic).copied().unwrap_or_default()
    }

    /// The words that name a template, as a tool that takes one sets them in backticks in its description.
    pub fn templates_among(&self, words: Stretch<'_>) -> Vec<String> {
        let takers = || self.tools().map(|at| &self.all[at]).filter(|offer| offer.takes_template());
        let is_listed = |token: &&Token| {
            let is_odd = token.is_word() && token.lower.len() > 6 && !crate::lexicon::has("TOPIC", &token.lower);
            is_odd && takers().any(|offer| offer.tool.description.contains(&format!("`{}`", token.lower)))
        };
        words.tokens().iter().filter(is_listed).map(|token| token.text.clone()).collect()
    }

    pub fn family_takes(&self, offer: &Offer, kind: &str) -> bool {
        self.tools().any(|at| self.all[at].family == offer.family && self.all[at].takes(kind))
    }

    pub fn tools(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.all.len()).filter(|at| !self.all[*at].is_pipeline())
    }

    pub fn pipelines(&self) -> impl Iterator<Item = usize> {
        (0..self.all.len()).filter(|at| !self.all[*at].parts.is_empty())
    }

    /// How well the words fit a tool: by how many of them it has, and by how much of its name they say.
    pub fn fit(&self, said: &Topics, context: &Topics, at: usize) -> f32 {
        let offer = &self.all[at];
        let share = |parts: &mut dyn Iterator<Item = (f32, f32)>| {
            let (met, all) = parts.fold((0.0, 0.0), |(met, all), (weight, share)| (met + weight * share, all + weight));
            met / f32::max(all, 0.3)
        };
        let recall = share(
            &mut said.0.iter().map(|(topic, weight)| (weight * self.rarity(topic).max(0.1), offer.about.weight(topic))),
        );
        let named = offer.family.iter().map(|topic| (topic, 0.6)).chain(offer.name.iter().map(|topic| (topic, 1.0)));
        let is_said = |topic: &str| (1.4 * said.weight(topic)).min(1.0).max(context.weight(topic));
        let precision = share(&mut named.map(|(topic, weight)| (weight * self.rarity(topic), is_said(topic))));
        let nearby = share(
            &mut context.0.iter().map(|(topic, weight)| (weight * self.rarity(topic), offer.about.weight(topic))),
        );
        0.6 * recall + 0.4 * precision + 0.12 * nearby
    }

    /// The fewest tools that turn one kind of content into what a tool takes. The most particular tool goes first.
    pub fn bridge(&self, from: &str, to: &Offer) -> Option<Vec<usize>> {
        if to.takes(from) {
            return Some(Vec::new());
        }
        let mut first: Vec<usize> = self
            .tools()
            .filter(|at| self.all[*at].takes.iter().any(|own| own == from) && !self.all[*at].makes(from))
            .collect();
        // A step that nobody asked for may fetch or shape content, and may not keep or publish it.
        first.retain(|at| {
            self.all[*at].name.iter().all(|topic| !among(topic, "save write delete publish promote commit push list"))
        });
        first.sort_by_key(|at| self.all[*at].takes.len());
        let feeds = |at: usize, next: &Offer| self.all[at].makes.iter().any(|kind| next.takes(kind));
        let direct = first.iter().find(|at| feeds(**at, to)).map(|at| vec![*at]);
        // What is in a repository is read from a clone of it.
        let cloned = || {
            let fetch = *first.iter().find(|at| self.all[**at].makes("clone"))?;
            Some([vec![fetch], self.bridge("clone", to)?].concat())
        };
        // Content is fetched as text, and then given its shape.
        let shaped = || {
            let shaping = self
                .tools()
                .filter(|at| {
                    self.all[*at].takes("text")
                        && feeds(*at, to)
                        && self.all[*at].name.iter().all(|topic| !among(topic, "save promote"))
                })
                .min_by_key(|at| self.all[*at].takes.len())?;
            Some(vec![*first.iter().find(|at| self.all[**at].makes("text"))?, shaping])
        };
        direct.or_else(cloned).or_else(shaped)
    }
}
