//! One request to a model, and what both strategies do for it.

use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::check::check_read;
use planwright_core::diagnostic::{Diagnostic, Diagnostics};
use planwright_core::plan::{self, Draft, Gap, Provenance};
use planwright_core::policy::Policy;
use planwright_core::tool::Tool;
use planwright_models::chat::{Form, Meter, Model, ModelError, Question, estimate_tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::budget::Shown;
use super::reply;
use super::situation::Situation;
use super::support::Evidence;
use crate::index::Profile;
use crate::{Planner, Setting};

/// For the tools that are ranked for the request.
const CATALOG_TOKENS: usize = 2400;
/// An errand also needs tools that its words do not name, so a service within this many tokens is shown whole.
const SERVICE_TOKENS: usize = 8000;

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
    /// The plan is held to the request and the shapes. A caller with a format of its own has its own rules instead.
    pub audits: bool,
    /// The plan may look first, since its run can be completed.
    pub may_look: bool,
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
    /// The task takes a model that can write a whole plan.
    TooSmall,
    /// The checker's faults in the model's last attempt.
    Invalid(Diagnostics),
}

/// One request to plan, or one run to revise.
pub struct Job<'a> {
    pub planner: &'a Planner,
    /// The planner's, with any shapes that this run has seen.
    pub catalog: Arc<Catalog>,
    pub setting: Setting<'a>,
    pub policy: &'a Policy,
    pub model: &'a Model,
    pub meter: &'a Meter,
    pub options: Options,
    pub request: &'a str,
    pub situation: Option<&'a Situation>,
    /// A plan for the request as it stood before a person corrected it, and their words.
    pub correction: Option<(&'a Draft, &'a str)>,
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

    /// The request, and whatever else the model was told that values may come from.
    pub(super) fn evidence(&self) -> Evidence {
        let earlier = self
            .situation
            .filter(|situation| !situation.answers_request())
            .map(|situation| situation.outputs().map(str::to_owned).chain([situation.draft.to_json().to_string()]));
        let own = [
            Some(self.request.to_owned()),
            self.options.hints.clone(),
            self.correction.map(|(plan, _)| json!(plan.steps).to_string()),
        ];
        Evidence::of(&own.into_iter().flatten().chain(earlier.into_iter().flatten()).collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn profile(&self, tool: &str) -> Option<&Profile> {
        self.planner.index.position(tool).map(|at| &self.planner.index.profiles[at])
    }

    pub(super) fn catalog_budget(&self) -> usize {
        self.options
            .catalog_tokens
            .map_or(CATALOG_TOKENS.min(self.model.context() / 3), |chosen| chosen.min(self.model.context() * 2 / 3))
    }

    /// The tools of the service that the request is most likely about, if there is room for them, and their tokens.
    pub(super) fn service(&self, in_full: &dyn Fn(&Tool) -> String) -> Option<(Vec<String>, usize)> {
        let looked = self.situation.into_iter().flat_map(|situation| &situation.draft.steps);
        let looked = looked.filter_map(|step| self.catalog.get(&step.tool).cloned());
        let best = looked.chain(self.shortlist(self.request, 6)).find(|tool| tool.is_live())?;
        let (mut names, mut tokens) = (Vec::new(), 0);
        for tool in self.catalog.tools().filter(|tool| tool.source == best.source) {
            tokens += estimate_tokens(&in_full(tool)) + 1;
            (tokens <= SERVICE_TOKENS.min(self.model.context() / 4) && self.options.catalog_tokens.is_none())
                .then_some(())?;
            names.push(tool.name.clone());
        }
        Some((names, tokens))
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
        // Where there is jq, the other glue would only take room.
        let has_jq = self.options.audits && self.catalog.tools().any(|tool| tool.is_jq());
        let usable =
            |tool: &&Arc<Tool>| !(self.policy.forbids(&tool.name) || has_jq && tool.reshapes() && !tool.is_jq());
        let all: Vec<Arc<Tool>> = self.catalog.tools().filter(usable).cloned().collect();
        let named = |name: &String| all.iter().find(|tool| tool.name == *name).cloned();
        // No tool's brief form is shorter than about ten tokens.
        let likely = self.shortlist(self.request, most.min(budget / 10));
        let mut likely: Vec<Arc<Tool>> = likely.iter().filter_map(|tool| named(&tool.name)).collect();
        // Glue is never asked for by its purpose, yet a whole plan may need it.
        let glue = all.iter().filter(|tool| tool.glue && most == usize::MAX).cloned();
        let at = likely.len().min(if has_jq { 3 } else { 10 });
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
    pub(super) fn task(&self) -> String {
        if let Some(situation) = self.situation {
            return situation.task(self.request, self.model.context().min(24_000) * 2 / 3);
        }
        let hints = self.options.hints.as_ref().map(|hints| format!("\nContext: {hints}"));
        let correction = self.correction.map(|(plan, words)| {
            let steps: Vec<_> = plan.steps.iter().take_while(|step| step.tool != planwright_core::look::TOOL).collect();
            format!(
                "\nThe person saw a plan that began as {}, and said {}. Write the whole plan with that correction.",
                json!(steps),
                json!(words)
            )
        });
        format!("Request: {}{}{}", self.request, hints.unwrap_or_default(), correction.unwrap_or_default())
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

    /// The steps that the model wrote, in a runnable order, if they pass against the whole catalog, and the checker's
    /// warnings about them.
    pub(super) fn check(&self, written: &Value) -> Result<(Draft, Vec<Diagnostic>), Diagnostics> {
        let (mut own, mut faults) = plan::read(written);
        if written["steps"] == json!([]) || self.options.unchecked {
            reply::keep_unread_guards(&mut own.steps, written, &faults);
            return Ok((own, Vec::new()));
        }
        if self.options.allows_cycles {
            let mut unordered = own.clone();
            unordered.steps.iter_mut().for_each(|step| (step.needs, step.after) = Default::default());
            return check_read(unordered, faults, &self.catalog, self.policy).map(|_| (own, Vec::new()));
        }
        let whole =
            self.situation.map_or_else(|| own.clone(), |situation| situation.merge(own.clone(), true, &mut faults));
        let checked = check_read(whole, faults, &self.catalog, self.policy)?;
        let is_own = |warning: &&Diagnostic| {
            let at = warning.path.split('/').nth(2).and_then(|at| at.parse::<usize>().ok());
            at.is_some_and(|at| at < own.steps.len())
        };
        let warnings = checked.warnings().iter().filter(is_own).cloned().collect();
        let is_new = |id: &str| self.situation.is_none_or(|situation| situation.draft.step(id).is_none());
        own.steps = checked.steps().iter().filter(|step| is_new(&step.id)).cloned().collect();
        Ok((own, warnings))
    }
}
