//! Who plans a request: a taught plan, else the built-in planner where it is sure, else the model.

use planwright_core::look;
use planwright_models::chat::Usage;
use planwright_planner::Proposal;
use serde_json::json;

use super::proposing::{Ready, Task};
use super::{PlanOptions, Planning};
use crate::Error;

impl Planning {
    /// `unaided` is the built-in planner's way, which begins with the taught plans.
    pub(super) async fn cascade(
        &self,
        task: &Task<'_>,
        ready: &Ready,
        planning: &PlanOptions,
        unaided: impl Fn() -> Result<Proposal, Error>,
    ) -> Result<Proposal, Error> {
        let Some(model) = self.models.for_planning(planning.model.as_deref())? else { return unaided() };
        // A dialect that adjusts the model's task has tried its own ways already.
        if planning.model.is_some() || self.config.options.model.is_some() || planning.adjust.is_some() {
            return self.plan_aided(task, (ready, &model), planning, unaided).await;
        }
        let own = unaided();
        let doubt = match &own {
            Ok(_) if ready.memory.has_rejected(task.request) => {
                Some("the last plan for this request was rejected".to_owned())
            }
            Ok(proposal) => proposal.doubt(),
            Err(_) => Some("the built-in planner has no plan for it".to_owned()),
        };
        let Some(doubt) = doubt else {
            let (mut proposal, name) = (own?, model.id().to_string());
            proposal.draft.steps.iter_mut().for_each(|step| look::set_argument(step, look::FALLBACK, &name));
            let details = &mut proposal.draft.planner.get_or_insert_default().details;
            details.extend([("unasked".to_owned(), name.into()), ("usage".to_owned(), json!(Usage::default()))]);
            return Ok(proposal);
        };
        let mut proposal = self.plan_aided(task, (ready, &model), planning, || own).await?;
        proposal.draft.planner.get_or_insert_default().details.insert("asked_because".to_owned(), doubt.into());
        Ok(proposal)
    }
}
