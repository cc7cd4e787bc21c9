//! Planning with a language model, and what becomes of a request when it fails.

use planwright_core::diagnostic::Code;
use planwright_core::plan::{Draft, Provenance};
use planwright_models::chat::{Fault, Meter, Model, Usage};
use planwright_planner::Explanation;
use planwright_planner::model::{Failure, Job, Situation};
use serde_json::json;

use super::proposing::{Ready, no_match};
use super::{PlanOptions, Planning};
use crate::{Error, Kind};

impl Planning {
    pub fn job<'a>(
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
            policy: &self.config.settings.policy,
            model,
            meter,
            options: self.models.options(model.id()),
            request,
            situation,
            record: Provenance::new("model"),
        }
    }

    pub fn explain_failure(&self, failure: Failure, request: &str, ready: &Ready, model: &Model) -> Error {
        match failure {
            Failure::NoMatch(gaps) => no_match(request, &gaps, ready)
                .noting(gaps.iter().map(|gap| format!("{}: \"{}\": {}", model.id(), gap.text, gap.reason))),
            Failure::Model(error) => Error::new(Kind::ModelFailed, self.host.secrets.hide(&error.message))
                .timed_out(error.fault == Fault::TimedOut),
            Failure::Invalid(faults) => Error::from(faults).preceded_by(&format!("{} wrote no valid plan", model.id())),
        }
    }

    pub async fn plan_aided(
        &self,
        request: &str,
        ready: &Ready,
        model: &Model,
        planning: &PlanOptions,
    ) -> Result<(Draft, super::proposing::Explained), Error> {
        let meter = self.models.meter(Usage::default());
        let mut job = self.job(request, None, ready, model, &meter);
        planning.adjust.iter().for_each(|adjust| adjust(&mut job.options));
        let failure = match self.models.waiting_for(model, job.propose()).await {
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
        if is_answer || planning.no_fallback || !self.config.may_fall_back() {
            return Err(error);
        }
        let Ok((mut draft, explanations)) = self.plan_unaided(request, ready) else { return Err(error) };
        self.host.front.warn(&format!("the built-in planner made this plan, as a fallback: {error}"));
        let planner = draft.planner.get_or_insert_default();
        planner.fallback =
            Some(std::iter::once(error.to_string()).chain(planner.fallback.take()).collect::<Vec<_>>().join("; "));
        planner.details.insert("usage".to_owned(), json!(meter.usage()));
        Ok((draft, explanations))
    }
}
