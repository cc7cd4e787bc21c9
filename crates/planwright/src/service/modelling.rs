//! Which language model is asked, and what becomes of a request when it fails.

use std::sync::Arc;

use planwright_core::diagnostic::Code;
use planwright_core::plan::{Draft, Provenance};
use planwright_models::chat::{Fault, Meter, Model, ModelId, Provider, Usage};
use planwright_planner::Explanation;
use planwright_planner::model::{self, Failure, Job, Situation};
use planwright_tools::agents::Agents;
use serde_json::json;

use super::planning::{Ready, no_match};
use super::{Planning, Service};
use crate::error::{Error, Kind};

/// The name of the planner that needs no model.
pub const BUILTIN: &str = "builtin";

impl Service {
    pub(super) fn check_model_names(&self) -> Result<(), Error> {
        for (name, kind) in [(&self.options.model, Kind::BadInput), (&self.settings.model, Kind::BadSettings)] {
            name.iter()
                .filter(|name| *name != BUILTIN)
                .try_for_each(|name| name.parse::<ModelId>().map(drop))
                .map_err(|cause| Error::new(kind, cause))?;
        }
        Ok(())
    }

    pub(super) fn open_model(&self, name: &str) -> Result<Arc<Model>, String> {
        let id: ModelId = name.parse()?;
        let tuning = self.settings.of_model(&id).tuning();
        let secrets = self.secrets.clone();
        let hide = Box::new(move |text: &str| secrets.distinctive().hide(text));
        Model::open(id, tuning, Arc::new(Agents(self.secrets.clone())), hide)
            .map(Arc::new)
            .map_err(|error| error.message)
    }

    /// The model for model steps and revisions. `--model builtin` is about planning, and leaves it to the settings.
    pub(super) fn model(&self) -> Result<Option<Arc<Model>>, Error> {
        let name = [&self.options.model, &self.settings.model].into_iter().flatten().find(|name| *name != BUILTIN);
        let opened = self.model.get_or_init(|| name.map(|name| self.open_model(name)).transpose());
        opened.clone().map_err(|cause| Error::new(Kind::BadSettings, cause))
    }

    /// `None` is the built-in planner.
    pub(super) fn planning_model(&self, named: Option<&str>) -> Result<Option<Arc<Model>>, Error> {
        match (named, self.options.model.as_deref()) {
            (Some(BUILTIN), _) | (None, Some(BUILTIN)) => Ok(None),
            (Some(name), _) => self.open_model(name).map(Some).map_err(Error::bad_input),
            (None, _) => self.model(),
        }
    }

    /// A client may choose only among the providers that have a key or settings here, and a command only by settings.
    pub fn admit_model(&self, name: &str) -> Result<(), Error> {
        let is_own = [&self.options.model, &self.settings.model].into_iter().flatten().any(|own| own == name);
        if is_own || name == BUILTIN {
            return Ok(());
        }
        let id: ModelId = name.parse().map_err(Error::bad_input)?;
        let shares_provider = self
            .model()
            .ok()
            .flatten()
            .is_some_and(|own| own.id().provider == id.provider && id.provider != Provider::Cli);
        if id.provider.is_set_up() || shares_provider || self.settings.names_model(&id) {
            return Ok(());
        }
        Err(Error::bad_input(format!("this server has no key or settings for the provider `{}`", id.provider)))
    }

    /// The planner that a request gets if it names none.
    pub fn default_model(&self) -> &str {
        self.options.model.as_deref().or(self.settings.model.as_deref()).unwrap_or(BUILTIN)
    }

    pub(super) fn model_options(&self, id: &ModelId) -> model::Options {
        self.settings.of_model(id).planning()
    }

    pub(super) fn meter(&self, spent: Usage) -> Arc<Meter> {
        Arc::new(Meter::new(self.options.max_tokens.or(self.settings.max_tokens), spent))
    }

    pub(super) async fn waiting_for<T>(&self, model: &Model, work: impl Future<Output = T>) -> T {
        self.front.waiting(Some(&format!("Asking {}", model.id())));
        let result = work.await;
        self.front.waiting(None);
        result
    }

    pub(super) fn job<'a>(
        &'a self,
        request: &'a str,
        situation: Option<&'a Situation>,
        ready: &'a Ready,
        model: &'a Model,
        meter: &'a Meter,
    ) -> Job<'a> {
        Job {
            planner: &ready.planner,
            setting: ready.setting(),
            policy: &self.settings.policy,
            model,
            meter,
            options: self.model_options(model.id()),
            request,
            situation,
            record: Provenance::new("model"),
        }
    }

    pub(super) fn explain_failure(&self, failure: Failure, request: &str, ready: &Ready, model: &Model) -> Error {
        match failure {
            Failure::NoMatch(gaps) => no_match(request, &gaps, ready)
                .noting(gaps.iter().map(|gap| format!("{}: \"{}\": {}", model.id(), gap.text, gap.reason))),
            Failure::Model(error) => Error::new(Kind::ModelFailed, self.secrets.hide(&error.message))
                .with("timed_out", error.fault == Fault::TimedOut),
            Failure::Invalid(faults) => Error::from(faults).preceded_by(&format!("{} wrote no valid plan", model.id())),
        }
    }

    pub(super) async fn plan_aided(
        &self,
        request: &str,
        ready: &Ready,
        model: &Model,
        planning: &Planning,
    ) -> Result<(Draft, super::planning::Explained), Error> {
        let meter = self.meter(Usage::default());
        let mut job = self.job(request, None, ready, model, &meter);
        planning.adjust.iter().for_each(|adjust| adjust(&mut job.options));
        let failure = match self.waiting_for(model, job.propose()).await {
            Ok(draft) => {
                let explain = |step: &planwright_core::plan::Step| Explanation {
                    step: step.id.clone(),
                    words: step.title.clone(),
                    ..Explanation::default()
                };
                let explanations = draft.steps.iter().map(explain).collect();
                return Ok((draft, (explanations, Vec::new())));
            }
            Err(failure) => failure,
        };
        // That nothing fits, or that the policy forbids it, is an answer and no failure of the model.
        let is_answer = matches!(failure, Failure::NoMatch(_))
            || matches!(&failure, Failure::Invalid(faults) if faults.has(Code::Denied));
        let error = self.explain_failure(failure, request, ready, model).with("usage", meter.usage());
        if is_answer || planning.no_fallback || !self.may_fall_back() {
            return Err(error);
        }
        let Ok((mut draft, explanations)) = self.plan_unaided(request, ready) else { return Err(error) };
        self.front.warn(&format!("the built-in planner made this plan, as a fallback: {error}"));
        let planner = draft.planner.get_or_insert_default();
        planner.fallback =
            Some(std::iter::once(error.to_string()).chain(planner.fallback.take()).collect::<Vec<_>>().join("; "));
        planner.details.insert("usage".to_owned(), json!(meter.usage()));
        Ok((draft, explanations))
    }
}
