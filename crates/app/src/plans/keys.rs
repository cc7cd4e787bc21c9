//! `--key`: which submissions are one run.

use std::collections::HashMap;

use planwright_core::approval::SubmissionKey;
use planwright_core::check::Plan;
use planwright_core::digest::digest_of;
use planwright_core::plan::Step;
use serde_json::{Value, json};

use super::{Submission, Submissions};
use crate::Error;

/// What the steps call, and with what. Their names, titles, order of waiting and patience make no other plan.
fn work_of(plan: &Plan) -> Value {
    let places: HashMap<&str, usize> = plan.steps().iter().map(|step| step.id.as_str()).zip(0..).collect();
    let work = |step: &Step| {
        let mut step = step.clone();
        step.rename(&|id| places.get(id).map(usize::to_string));
        json!([step.tool, step.args, step.for_each, step.when])
    };
    plan.steps().iter().map(work).collect()
}

fn key_for(submission: &Submission, steps: Value, key: &str) -> SubmissionKey {
    let steps = digest_of(steps);
    let name = digest_of(json!(["--key", submission.request.as_ref().unwrap_or(&steps), key]));
    SubmissionKey { name, fingerprint: digest_of(json!([steps, submission.chosen])) }
}

impl Submissions {
    /// Makes the same plan and key one run, however often they are submitted.
    pub fn keyed(&self, submission: Submission, text: &str) -> Result<Submission, Error> {
        self.host.refuse_secrets(text, "the key")?;
        let key = key_for(&submission, work_of(&submission.plan), text);
        // Stores of version 2 know a plan by its steps as they are written.
        let written = key_for(&submission, json!(submission.plan.steps()), text);
        let is_stored_so = match self.submitted(&written) {
            Ok(run) => run.is_some(),
            Err(_) => written.name != key.name,
        };
        Ok(Submission {
            key: Some(if is_stored_so { written } else { key }),
            key_text: Some(text.to_owned()),
            ..submission
        })
    }
}
