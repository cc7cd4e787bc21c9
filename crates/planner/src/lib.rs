//! The built-in planner, which needs no language model, and the planner that asks one (`model`).
//!
//! The built-in planner is a compiler:
//!
//! | Stage | From | To |
//! |---|---|---|
//! | `request` | Text | Tokens with typed values, in clauses |
//! | `parse` | Clauses, with the `lexicon` and the `project` | Intents |
//! | `ground` | Intents; for other clauses the tools that `choose` ranks and the values that `fill` finds | Calls |
//! | `audit` | Calls and words | What each word became, and the gaps |
//! | `lower` | Calls | A draft, for the checker |
//!
//! Invariant: nothing here runs a tool, reads a file or asks the clock.

mod audit;
mod choose;
mod compile;
mod english;
mod errand;
pub mod evaluate;
mod fill;
mod ground;
mod index;
mod lexicon;
mod lower;
pub mod meaning;
pub mod memory;
pub mod model;
mod parse;
pub mod project;
mod request;
pub mod route;
pub mod weights;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use jiff::ZonedDateTime;
use jiff::civil::Date;
use planwright_core::catalog::Catalog;
use planwright_core::plan::{Draft, Gap};
use planwright_core::policy::Policy;
use planwright_core::tool::Tool;
use serde::Serialize;

pub use audit::{Mark, NO_TOOL, Role};
pub use english::terms;
use fill::Mention;
use ground::Kit;
use index::Index;
use meaning::Meanings;
use memory::{Memory, Recall};
use project::Project;
use request::Request;
use weights::{Answer, Asked, Features, Model, Question, Weights};

/// Each clause is ranked against the whole catalog, so their number bounds the time that a request takes.
pub const MOST_CLAUSES: usize = 60;

pub struct Planner {
    catalog: Arc<Catalog>,
    index: Index,
    meanings: Meanings,
    weights: Arc<Weights>,
    examples: OnceLock<route::Examples>,
    kit: OnceLock<Kit>,
    services: OnceLock<Vec<errand::Service>>,
}

/// What a request is planned with, apart from the catalog.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub now: &'a ZonedDateTime,
    pub memory: &'a Memory,
    pub project: &'a dyn Project,
}

pub struct Proposal {
    pub draft: Draft,
    /// One for each step.
    pub explanations: Vec<Explanation>,
    /// What each word of the request became, once its corrections had been applied.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Explanation {
    pub step: String,
    /// The part of the request that the step came from.
    pub words: String,
    /// Why the step is there, if the request does not ask for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added: Option<String>,
    /// The estimated chance that the tool is the right one.
    pub confidence: Option<f64>,
    pub runners_up: Vec<String>,
}

#[derive(Debug)]
pub enum Declined {
    /// No part of the request fits a tool.
    NoMatch(Vec<Gap>),
    TooManyClauses(usize),
}

/// All that the parts of the planner share while they work on one request.
struct Work<'a> {
    planner: &'a Planner,
    index: &'a Index,
    request: Request,
    mentions: Vec<Mention>,
    recall: Recall,
    today: Date,
    project: &'a dyn Project,
    abilities: parse::Abilities,
    model: &'a Model,
    asked: Option<RefCell<Vec<Asked>>>,
}

impl Work<'_> {
    /// Whether the grammar has its own way to the tool, so that words which it could not read hardly ask for it.
    fn is_in_kit(&self, tool: usize) -> bool {
        self.index.profiles[tool].is_built_in()
            || self.planner.kit().covers(&self.index.profiles[tool], tool, self.abilities)
    }

    /// Keeps a question for fitting, if anyone is listening.
    fn note(
        &self,
        question: Question,
        argument: Option<(&str, &str)>,
        options: impl FnOnce() -> Vec<(Features, Answer)>,
    ) {
        if let Some(asked) = &self.asked {
            let argument = argument.map(|(tool, pointer)| (tool.to_owned(), pointer.to_owned()));
            asked.borrow_mut().push(Asked { question, argument, options: options() });
        }
    }

    fn answer_for(&self, tool: usize, picks: &[choose::Pick]) -> Answer {
        Answer::Tool(self.index.profiles[tool].tool.name.clone(), picks.iter().filter(|pick| pick.tool == tool).count())
    }
}

impl Planner {
    /// Indexes the catalog. `progress` hears of the texts that have to be embedded because no cache has them.
    pub fn new(catalog: Arc<Catalog>, policy: &Policy, meanings: Meanings, progress: &dyn Fn(usize, usize)) -> Self {
        let index = Index::new(catalog.tools().filter(|tool| !policy.forbids(&tool.name)), &meanings, progress);
        Self { catalog, index, meanings, weights: Weights::shipped(), examples: OnceLock::new(), kit: OnceLock::new(), services: OnceLock::new() }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn set_weights(&mut self, weights: Arc<Weights>) {
        self.weights = weights;
    }

    fn kit(&self) -> &Kit {
        self.kit.get_or_init(|| Kit::new(&self.index))
    }

    fn services(&self) -> &[errand::Service] {
        self.services.get_or_init(|| {
            let can = self.kit().abilities(&self.index, &Request::read(""));
            errand::services(&self.index, |tool| self.kit().covers(&self.index.profiles[tool], tool, can))
        })
    }

    fn work<'a>(&'a self, text: &str, setting: Setting<'a>) -> Work<'a> {
        let request = Request::read(text);
        let recall = setting.memory.recall(&request, &self.index, &self.meanings);
        let model =
            if self.meanings.are_available() { &self.weights.with_meanings } else { &self.weights.keywords_only };
        let mut mentions = fill::mentions(&request);
        // "Use `sort_list`" names a tool, and gives it no value.
        mentions.retain(|mention| mention.class == fill::Class::Phrase || self.index.position(&mention.text).is_none());
        let (Setting { now, project, .. }, abilities) = (setting, self.kit().abilities(&self.index, &request));
        Work {
            planner: self,
            index: &self.index,
            mentions,
            request,
            recall,
            today: now.date(),
            project,
            abilities,
            model,
            asked: None,
        }
    }

    /// As [`Self::plan`], with every question that was asked on the way.
    pub fn plan_aloud(&self, request: &str, setting: Setting<'_>) -> (Result<Proposal, Declined>, Vec<Asked>) {
        let work = Work { asked: Some(RefCell::default()), ..self.work(request, setting) };
        (compile::plan(&work, request), work.asked.unwrap_or_default().into_inner())
    }

    /// The tools that the request most likely needs, best first.
    pub fn shortlist(&self, request: &str, limit: usize, setting: Setting<'_>) -> Vec<Arc<Tool>> {
        let ranked = choose::shortlist(&self.work(request, setting), limit);
        ranked.into_iter().map(|at| self.index.profiles[at].tool.clone()).collect()
    }

    /// The arguments that `words`, a part of `request`, give to a tool that a person has chosen for them.
    pub fn arguments_for(
        &self,
        tool: &str,
        request: &str,
        words: &str,
        setting: Setting<'_>,
    ) -> Option<planwright_core::plan::Expr> {
        Some(lower::arguments_alone(&self.work(request, setting), self.index.position(tool)?, words))
    }
}
