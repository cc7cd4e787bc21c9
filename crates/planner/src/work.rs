//! What one request is planned with.

use std::cell::RefCell;

use jiff::ZonedDateTime;
use jiff::civil::Date;

use crate::fill::{self, Mention};
use crate::index::Index;
use crate::memory::{Memory, Recall};
use crate::project::Project;
use crate::request::Request;
use crate::weights::{Answer, Asked, Features, Model, Question};
use crate::{Planner, parse};

/// What a request is planned with, apart from the catalog.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub now: &'a ZonedDateTime,
    pub memory: &'a Memory,
    pub project: &'a dyn Project,
}

/// All that the parts of the planner share while they work on one request.
pub(crate) struct Work<'a> {
    pub planner: &'a Planner,
    pub index: &'a Index,
    pub request: Request,
    pub mentions: Vec<Mention>,
    pub recall: Recall,
    pub today: Date,
    pub project: &'a dyn Project,
    pub abilities: parse::Abilities,
    pub model: &'a Model,
    pub asked: Option<RefCell<Vec<Asked>>>,
}

impl Work<'_> {
    /// Whether the grammar has its own way to the tool, so that words which it could not read hardly ask for it.
    pub(crate) fn is_in_kit(&self, tool: usize) -> bool {
        self.index.profiles[tool].is_built_in()
            || self.planner.kit().covers(&self.index.profiles[tool], tool, self.abilities)
    }

    /// Keeps a question for fitting, if questions are being recorded.
    pub(crate) fn note(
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
}

impl Planner {
    pub(crate) fn work<'a>(&'a self, text: &str, setting: Setting<'a>) -> Work<'a> {
        let request = Request::read(text);
        let recall = setting.memory.recall(&request, &self.index, &self.embeddings);
        let model =
            if self.embeddings.are_available() { &self.weights.with_embeddings } else { &self.weights.keywords_only };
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
}
