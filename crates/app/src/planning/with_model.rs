//! Planning with a language model, and what becomes of a request when it fails.

use planwright_core::diagnostic::Code;
use planwright_core::plan::Provenance;
use planwright_models::chat::{Fault, Meter, Model, Usage};
use planwright_planner::model::{Failure, Job};
use planwright_planner::{Explanation, Proposal};
use serde_json::json;

use super::proposing::{Ready, Task, no_match};
use super::{PlanOptions, Planning};
use crate::{Error, Kind};

impl Planning {
    pub fn job<'a>(&'a self, request: &'a str, ready: &'a Ready, model: &'a Model, meter: &'a Meter) -> Job<'a> {
        Job {
            planner: &ready.planner,
            catalog: ready.planner.catalog().clone(),
            setting: ready.setting(),
            policy: &self.config.settings.policy,
            model,
            meter,
            options: self.models.options(model.id()),
            request,
            situation: None,
            correction: None,
            record: Provenance::new("model"),
        }
    }

    pub fn explain_failure(&self, failure: Failure, request: &str, ready: &Ready, model: &Model) -> Error {
        match failure {
            Failure::NoMatch(gaps) => no_match(request, &gaps, ready)
                .noting(gaps.iter().map(|gap| format!("{}: \"{}\": {}", model.id(), gap.text, gap.reason))),
            Failure::Model(error) => Error::new(Kind::ModelFailed, self.host.secrets.hide(&error.message))
                .timed_out(error.fault == Fault::TimedOut),
            Failure::TooSmall => Error::new(Kind::ModelFailed, format!("{} is too small a model for this", model.id())),
            Failure::Invalid(faults) => Error::from(faults).preceded_by(&format!("{} wrote no valid plan", model.id())),
        }
    }

    /// `unaided` gives the built-in planner's plan, should the model fail.
    pub(super) async fn plan_aided(
        &self,
        task: &Task<'_>,
        (ready, model): (&Ready, &Model),
        planning: &PlanOptions,
        unaided: impl FnOnce() -> Result<Proposal, Error>,
    ) -> Result<Proposal, Error> {
        let meter = self.models.meter(Usage::default());
        let mut job = Job {
            situation: task.situation,
            correction: task.correction,
            ..self.job(task.request, ready, model, &meter)
        };
        (job.options.audits, job.options.may_look) = (planning.adjust.is_none(), planning.catalog.is_none());
        planning.adjust.iter().for_each(|adjust| adjust(&mut job.options));
        let failure = match self.models.waiting_for(model, job.propose()).await {
            Ok(draft) => {
                let explain = |step: &planwright_core::plan::Step| Explanation {
                    step: step.id.clone(),
                    words: step.title.clone(),
                    ..Explanation::default()
                };
                let explanations = draft.steps.iter().map(explain).collect();
                return Ok(Proposal { draft, explanations, marks: Vec::new() });
            }
            Err(failure) => failure,
        };
        // That nothing fits, or that the policy forbids it, is an answer and no failure of the model.
        let is_answer = matches!(failure, Failure::NoMatch(_))
            || matches!(&failure, Failure::Invalid(faults) if faults.has(Code::Denied));
        // A model that is gone will not come back, so a fallback would hide it from now on.
        let is_gone = matches!(&failure, Failure::Model(error) if error.fault == Fault::NotFound);
        let error = self.explain_failure(failure, task.request, ready, model).with("usage", meter.usage());
        if is_answer || is_gone || planning.no_fallback || !self.config.may_fall_back() {
            return Err(error);
        }
        let Ok(mut proposal) = unaided() else { return Err(error) };
        self.host.front.warn(&format!("the built-in planner made this plan, as a fallback: {error}"));
        let planner = proposal.draft.planner.get_or_insert_default();
        planner.fallback =
            Some(std::iter::once(error.to_string()).chain(planner.fallback.take()).collect::<Vec<_>>().join("; "));
        planner.details.insert("usage".to_owned(), json!(meter.usage()));
        Ok(proposal)
    }
}
