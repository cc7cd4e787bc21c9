//! The linear models behind the planner's decisions. `docs/ranking.md` says how their weights are fitted.
//!
//! A feature is a general property, such as how much of a tool's name the words cover. None names a tool or a value.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::english::WordMap;

/// A name, and for a feature that is a pairing of two classes, a second one.
pub type Feature = (&'static str, &'static str);

#[derive(Clone, Debug, Default)]
pub struct Features(pub Vec<(Feature, f32)>);

impl Features {
    pub fn add(&mut self, name: &'static str, value: f32) {
        if value != 0.0 {
            self.0.push(((name, ""), value));
        }
    }

    pub fn flag(&mut self, name: &'static str, holds: bool) {
        self.add(name, f32::from(u8::from(holds)));
    }

    pub fn pair(&mut self, first: &'static str, second: &'static str) {
        self.0.push(((first, second), 1.0));
    }

    pub fn get(&self, name: &str) -> f32 {
        self.0.iter().find(|(feature, _)| *feature == (name, "")).map_or(0.0, |(_, value)| *value)
    }
}

/// The questions that the planner asks itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Which of these tools suits these words best?
    Rank,
    /// Does the best tool really do what was asked?
    Fit,
    /// Does the request need this further tool too?
    Extra,
    /// Which value, if any, belongs in this argument?
    Value,
    /// Is this leftover value meant for another call of the tool?
    Again,
    /// Which tool, if any, yields this missing argument?
    Producer,
}

/// By question, and by feature as `name` or `first & second`.
pub type Table = BTreeMap<Question, BTreeMap<String, f32>>;

/// The one feature whose weight is set and not fitted: no labelled suite has a tool that declares triggers.
pub const TRIGGERED: &str = "triggered";
const TRIGGERED_WEIGHT: f32 = 6.0;

#[derive(Default)]
pub struct Model(BTreeMap<Question, WordMap<String, Vec<(String, f32)>>>);

impl Model {
    pub fn new(table: &Table) -> Self {
        let mut model = Self::default();
        for question in [Question::Rank, Question::Fit] {
            model.0.entry(question).or_default().insert(TRIGGERED.to_owned(), vec![(String::new(), TRIGGERED_WEIGHT)]);
        }
        for (question, weights) in table {
            for (feature, weight) in weights {
                let (first, second) = feature.split_once(" & ").unwrap_or((feature, ""));
                model
                    .0
                    .entry(*question)
                    .or_default()
                    .entry(first.to_owned())
                    .or_default()
                    .push((second.to_owned(), *weight));
            }
        }
        model
    }

    pub fn score(&self, question: Question, features: &Features) -> f32 {
        let Some(weights) = self.0.get(&question) else { return 0.0 };
        let weight = |(first, second): Feature| Some(weights.get(first)?.iter().find(|(known, _)| known == second)?.1);
        features.0.iter().filter_map(|(feature, value)| Some(weight(*feature)? * value)).sum()
    }
}

pub struct Weights {
    pub with_embeddings: Model,
    pub keywords_only: Model,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tables {
    #[serde(rename = "with_meanings")]
    pub with_embeddings: Table,
    pub keywords_only: Table,
}

impl Tables {
    pub fn shipped() -> Self {
        #[expect(clippy::expect_used, reason = "every test reads this file")]
        serde_json::from_str(include_str!("weights.json")).expect("the weights are JSON")
    }
}

impl Weights {
    pub fn new(tables: &Tables) -> Self {
        Self { with_embeddings: Model::new(&tables.with_embeddings), keywords_only: Model::new(&tables.keywords_only) }
    }

    pub fn shipped() -> Arc<Self> {
        static SHIPPED: LazyLock<Arc<Weights>> = LazyLock::new(|| Arc::new(Weights::new(&Tables::shipped())));
        SHIPPED.clone()
    }
}

pub fn probability(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}

/// Each score's share of the belief.
pub fn shares(scores: &[f32]) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = scores.iter().map(|score| (score - top).exp()).sum();
    scores.iter().map(|score| (score - top).exp() / total).collect()
}

/// One question that was asked while planning, kept so that weights can be fitted to the right answers.
pub struct Asked {
    pub question: Question,
    /// The tool and the pointer of the argument, for questions about values.
    pub argument: Option<(String, String)>,
    pub options: Vec<(Features, Answer)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Nothing,
    /// A tool, and how often the plan already has it.
    Tool(String, usize),
    Value(serde_json::Value),
    /// The output of a step with this tool, at this pointer.
    Output(String, String),
}
