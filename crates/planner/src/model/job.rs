//! One request to a model, and what both strategies do for it.

use std::sync::Arc;

use planwright_core::check::check_read;
use planwright_core::diagnostic::Diagnostics;
use planwright_core::plan::{self, Draft, Gap, Provenance};
use planwright_core::policy::Policy;
use planwright_core::tool::Tool;
use planwright_models::chat::{Form, Meter, Model, ModelError, Question};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::budget::Shown;
use super::reply;
use super::situation::Situation;
use super::support::Evidence;
use crate::{Planner, Setting};

/// With the rules, the examples and the schema, this keeps a prompt under 4,000 tokens.
pub(super) const CATALOG_TOKENS: usize = 2400;

/// Below this many billions of parameters, a model is not trusted with a whole plan.
const SMALL_MODEL: f32 = 6.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    Whole,
    Stepwise,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// Without one, the model's size decides.
    pub strategy: Option<Strategy>,
    pub catalog_tokens: Option<usize>,
    /// How often the model may write the plan.
    pub attempts: u32,
    /// Whether the provider gets a schema for the reply.
    pub constrained: bool,
    /// A limit on the tokens of each reply.
    pub most_room: Option<u64>,
    pub most_tools: Option<usize>,
    /// Hints from the caller, which the model reads after the request.
    pub hints: Option<String>,
    /// The model's first plan is returned even if the checker would refuse it, for a caller that deals with that itself.
    pub unchecked: bool,
    /// A cycle among `needs` is no fault, for a caller that collapses it.
    pub allows_cycles: bool,
}

impl Options {
    pub async fn strategy_for(&self, model: &Model) -> Strategy {
        match self.strategy {
            Some(chosen) => chosen,
            None if model.billions().await.is_some_and(|size| size < SMALL_MODEL) => Strategy::Stepwise,
            None => Strategy::Whole,
        }
    }
}

#[derive(Debug)]
pub enum Failure {
    NoMatch(Vec<Gap>),
    Model(ModelError),
    /// The checker's faults in the model's last attempt.
    Invalid(Diagnostics),
}

/// One request to plan, or one run to revise.
pub struct Job<'a> {
    pub planner: &'a Planner,
    pub setting: Setting<'a>,
    pub policy: &'a Policy,
    pub model: &'a Model,
    pub meter: &'a Meter,
    pub options: Options,
    pub request: &'a str,
    pub situation: Option<&'a Situation>,
    /// Gathers what the plan will say about its making.
    pub record: Provenance,
}

impl Job<'_> {
    pub(super) fn note(&mut self, name: &str, value: impl Serialize) {
        self.record.details.insert(name.to_owned(), json!(value));
    }

    pub(super) fn note_repair(&mut self, repair: &str) {
        let repairs = self.record.details.entry("repairs").or_insert(json!([])).as_array_mut();
        repairs
            .filter(|all| all.iter().all(|known| known != repair))
            .into_iter()
            .for_each(|all| all.push(repair.into()));
    }

    pub(super) fn evidence(&self) -> Evidence {
        Evidence::of(&self.task(false))
    }

    pub(super) fn catalog_budget(&self) -> usize {
        self.options
            .catalog_tokens
            .map_or(CATALOG_TOKENS.min(self.model.context() / 3), |chosen| chosen.min(self.model.context() * 2 / 3))
    }

    pub(super) fn shortlist(&self, words: &str, limit: usize) -> Vec<Arc<Tool>> {
        self.planner.shortlist(words, limit, self.setting)
    }

    /// At most `most` tools within `budget` tokens, those in `first` ahead of the request's own shortlist.
    pub(super) fn show(
        &mut self,
        first: &[String],
        most: usize,
        budget: usize,
        in_full: &dyn Fn(&Tool) -> String,
    ) -> Shown {
        let usable = |tool: &&Arc<Tool>| !self.policy.forbids(&tool.name);
        let all: Vec<Arc<Tool>> = self.planner.catalog().tools().filter(usable).cloned().collect();
        let named = |name: &String| all.iter().find(|tool| tool.name == *name).cloned();
        // No tool's brief form is shorter than about ten tokens.
        let mut likely = self.shortlist(self.request, most.min(budget / 10));
        // Glue is never asked for by its purpose, yet a whole plan may need it.
        let glue = all.iter().filter(|tool| tool.glue && most == usize::MAX).cloned();
        let at = likely.len().min(10);
        likely.splice(at..at, glue);
        let mut seen = std::collections::HashSet::new();
        let ranked: Vec<Arc<Tool>> = first
            .iter()
            .filter_map(named)
            .chain(likely)
            .filter(|tool| seen.insert(tool.name.clone()))
            .take(most.max(first.len()))
            .collect();
        let shown = Shown::fit(&all, &ranked, budget, in_full);
        self.record.details.shift_remove("context");
        if let Some(record) = shown.record() {
            self.note("context", record);
        }
        shown
    }

    /// The request, after whatever the run has come to so far.
    pub(super) fn task(&self, in_full: bool) -> String {
        let today =
            if in_full { format!("Today is {}.\n", self.setting.now.strftime("%A, %Y-%m-%d")) } else { String::new() };
        let Some(situation) = self.situation else {
            let hints = self.options.hints.as_ref().map(|hints| format!("\nContext: {hints}")).unwrap_or_default();
            return format!("{today}{}{}{hints}", if in_full { "Request: " } else { "" }, self.request);
        };
        let aim = if situation.asked_by.is_some() {
            "Plan only this"
        } else {
            "Plan another way to do what is still undone of this"
        };
        let advice = format!(
            "\nReply with new steps only, from the id {}. They may take the output of any step that succeeded. Repeat none of those. If there is nothing to do, reply with no steps.",
            situation.new_id(0)
        );
        let so_far = situation.describe(self.model.context().min(24_000) * 2 / 3);
        format!(
            "{today}The steps so far:\n{so_far}\n\n{aim}: {}{}",
            self.request,
            if in_full { advice.as_str() } else { "" }
        )
    }

    pub(super) fn new_id(&self, at: usize) -> String {
        self.situation.map_or_else(|| format!("s{}", at + 1), |situation| situation.new_id(at))
    }

    pub(super) async fn ask(
        &mut self,
        question: Question,
        form: Option<&Form>,
        is_wanted: fn(&Value) -> bool,
    ) -> Result<Value, ModelError> {
        let question = Question { max_reply_tokens: self.options.most_room, ..question };
        let answer = self.model.json(&question, form, is_wanted, self.meter).await?;
        if let Some(reasoning) = answer.value.get("reasoning") {
            self.note("reasoning", reasoning);
        }
        answer.repairs.iter().for_each(|repair| self.note_repair(repair));
        Ok(answer.value)
    }

    /// The steps that the model wrote, in a runnable order, if they pass against the whole catalog.
    pub(super) fn check(&self, written: &Value) -> Result<Draft, Diagnostics> {
        let (mut own, mut faults) = plan::read(written);
        if written["steps"] == json!([]) || self.options.unchecked {
            reply::keep_unread_guards(&mut own.steps, written, &faults);
            return Ok(own);
        }
        if self.options.allows_cycles {
            let mut unordered = own.clone();
            unordered.steps.iter_mut().for_each(|step| (step.needs, step.after) = Default::default());
            return check_read(unordered, faults, self.planner.catalog(), self.policy).map(|_| own);
        }
        let whole =
            self.situation.map_or_else(|| own.clone(), |situation| situation.merge(own.clone(), true, &mut faults));
        let checked = check_read(whole, faults, self.planner.catalog(), self.policy)?;
        own.steps = checked.steps().iter().filter(|step| own.step(&step.id).is_some()).cloned().collect();
        Ok(own)
    }
}
