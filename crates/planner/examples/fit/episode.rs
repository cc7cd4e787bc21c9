//! Cases with their catalogs and memories, and what comes of planning them.

use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::policy::Policy;
use planwright_planner::embedding::Embeddings;
use planwright_planner::evaluate::{Case, Links, Scores};
use planwright_planner::memory::Memory;
use planwright_planner::weights::{Question, Weights};
use planwright_planner::{Planner, Setting};
use serde_json::{Value, json};

use crate::labels::label;
use crate::regression::Example;

pub const EVERY_QUESTION: &[Question] =
    &[Question::Rank, Question::Fit, Question::Extra, Question::Value, Question::Again, Question::Producer];

#[derive(Clone)]
pub struct Entry {
    pub case: Case,
    /// Its position among the episode's catalogs.
    pub catalog: usize,
    pub is_held_out: bool,
}

pub struct Episode {
    pub name: String,
    /// Of each case.
    pub weight: f32,
    pub is_reported: bool,
    /// The questions that its labels can answer.
    pub teaches: &'static [Question],
    pub planners: Vec<Planner>,
    /// The cases take these in turn.
    pub memories: Vec<Memory>,
    pub entries: Vec<Entry>,
    pub links: Links,
}

pub struct Played {
    pub is_held_out: bool,
    pub scores: Scores,
    pub examples: Vec<(Question, Example)>,
    pub miss: Option<String>,
}

fn brief(steps: impl Iterator<Item = (Value, Value)>) -> String {
    steps.map(|(tool, args)| format!("{tool} {args}")).collect::<Vec<_>>().join("; ").replace('"', "")
}

impl Episode {
    pub fn new(
        name: &str,
        weight: f32,
        catalogs: &[Arc<Catalog>],
        entries: Vec<Entry>,
        embeddings: &Embeddings,
    ) -> Self {
        let planner =
            |catalog: &Arc<Catalog>| Planner::new(catalog.clone(), &Policy::default(), embeddings.clone(), &|_, _| {});
        Self {
            name: name.to_owned(),
            weight,
            is_reported: true,
            teaches: EVERY_QUESTION,
            planners: catalogs.iter().map(planner).collect(),
            memories: vec![Memory::default()],
            entries,
            links: Links::None,
        }
    }

    pub fn play(&mut self, weights: &Arc<Weights>, is_chosen: impl Fn(&Entry) -> bool) -> Vec<Played> {
        self.planners.iter_mut().for_each(|planner| planner.set_weights(weights.clone()));
        let play = |(at, Entry { case, catalog, is_held_out }): (usize, &Entry)| {
            let setting = Setting {
                now: &jiff::Timestamp::constant(1_704_067_200, 0).to_zoned_datetime(jiff::tz::TimeZone::UTC),
                memory: &self.memories[at % self.memories.len()],
                project: &planwright_planner::project::Nowhere,
            };
            let (proposed, asked) = self.planners[*catalog].plan_with_questions(&case.request, setting);
            let answer = proposed.map_or(json!({"code": "no_match"}), |proposal| proposal.draft.to_json());
            let scores = case.score(&answer, self.links);
            let miss = scores.values().any(|score| *score < 1.0).then(|| {
                let wanted = brief(case.steps.iter().map(|step| (json!(step.tool), json!(step.args))));
                let steps = answer["steps"].as_array().into_iter().flatten();
                let got = brief(steps.map(|step| (step["tool"].clone(), step["args"].clone())));
                format!("#{at} {}\n    want {wanted}\n    got  {got}", case.request.replace('\n', " "))
            });
            let is_one_chain =
                self.links == Links::Data && asked.iter().filter(|asked| asked.question == Question::Rank).count() == 1;
            let examples = asked
                .into_iter()
                .filter(|asked| self.teaches.contains(&asked.question))
                .flat_map(|asked| std::iter::repeat(asked.question).zip(label(case, asked, is_one_chain)));
            Played { is_held_out: *is_held_out, scores, examples: examples.collect(), miss }
        };
        self.entries.iter().enumerate().filter(|(_, entry)| is_chosen(entry)).map(play).collect()
    }
}
