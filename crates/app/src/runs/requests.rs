//! A request for consent, as people and programs see it.

use planwright_core::approval::{Consent, Previewed, RetriedStep, Review, Revision, Row, StepCalls, Subject};
use planwright_core::check::Inputs;
use planwright_core::plan::Draft;
use planwright_tools::sources::builtin::Stake;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Serialize)]
pub struct StepStake {
    pub step: String,
    #[serde(flatten)]
    pub stake: Stake,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Request {
    Plan {
        id: String,
        digest: String,
        #[schema(value_type = Object)]
        plan: Box<Draft>,
        #[schema(value_type = Object)]
        inputs: Inputs,
        changes: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(value_type = Option<Object>)]
        revision: Option<Revision>,
        /// After a preview: the steps that would write.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        #[schema(value_type = Vec<Object>)]
        preview: Vec<Previewed>,
        /// For a retry: each step that it bears on, with `fate`, `repeats` and `lines` for a person.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schema(value_type = Option<Vec<Object>>)]
        retry: Option<Vec<RetriedStep>>,
        /// What steps do to files, as those now are: each has `step`, `effects` and perhaps `diff`.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        #[schema(value_type = Vec<Object>)]
        stakes: Vec<StepStake>,
    },
    /// The real calls of all the steps that were ready together. `step`, `tool` and `reason` are the first one's.
    Step {
        id: String,
        step: String,
        tool: String,
        reason: String,
        /// The arguments of each row's call.
        calls: Vec<Value>,
        /// Each has `row`, `step`, `element`, `tool`, `reason`, `changes`, and `record` if one is known.
        #[schema(value_type = Vec<Object>)]
        rows: Vec<Row>,
    },
}

impl Request {
    /// `draft` is the plan as the run's report shows it.
    pub(super) fn of(Consent { id, subject, .. }: Consent, draft: &Draft) -> Self {
        match subject {
            Subject::Plan { snapshot, inputs, changes, revision, preview } => Self::Plan {
                id,
                digest: snapshot.digest(),
                plan: Box::new(draft.clone()),
                inputs,
                changes,
                revision,
                preview,
                retry: None,
                stakes: Vec::new(),
            },
            Subject::Retry(asked) => Self::Plan {
                id,
                digest: asked.snapshot.digest(),
                plan: Box::new(draft.clone()),
                inputs: asked.inputs,
                changes: asked.changes,
                revision: None,
                preview: Vec::new(),
                retry: Some(asked.steps),
                stakes: Vec::new(),
            },
            Subject::Step(review) => Self::of_review(id, review),
            Subject::Call { tool, reason, args, .. } => {
                let first = StepCalls { tool, reason, calls: vec![args], ..StepCalls::default() };
                Self::of_review(id, Review { first, others: Vec::new() })
            }
        }
    }

    fn of_review(id: String, review: Review) -> Self {
        let calls = review.steps().flat_map(|step| &step.calls).filter(|args| !args.is_null()).cloned().collect();
        let (rows, StepCalls { step, tool, reason, .. }) = (review.rows(), review.first);
        Self::Step { id, step, tool, reason, calls, rows }
    }
}
