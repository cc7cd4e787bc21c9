//! What a person was looking at, and decisions that hold only while it is still so.

use planwright_core::check::Inputs;
use planwright_core::digest::digest_of;
use planwright_core::plan::{self, Draft};
use planwright_core::run::{Event, RunStatus};
use planwright_engine::store::{Consent, Decision, RunKey, Store, Subject};
use serde_json::json;

use super::Service;
use super::deciding::conflict;
use crate::error::{Error, Kind};

/// Covers more than a plan's own `digest` does: the run's inputs, and the answers that `draft` has in their places.
pub fn drawn_digest(digest: &str, inputs: &Inputs, draft: &Draft) -> String {
    digest_of(json!([digest, inputs, draft.steps]))
}

/// `seen` is the digest of the plan or of its view. The rows of any other request never change, so its id is enough.
pub(super) fn require_as_seen(store: &Store, run: RunKey, consent: &Consent, seen: &str) -> Result<(), Error> {
    let (digest, inputs, mut draft) = match &consent.subject {
        Subject::Plan { snapshot, inputs, .. } => (snapshot.digest(), inputs, store.record(run)?.draft),
        Subject::Retry(asked) => (asked.snapshot.digest(), &asked.inputs, plan::read(&asked.plan).0),
        Subject::Step(_) | Subject::Call { .. } => return Ok(()),
    };
    for step in draft.steps.iter_mut().filter(|step| !step.questions().is_empty()) {
        step.answer(&store.answers(run, &step.id)?);
    }
    if seen == digest || seen == drawn_digest(&digest, inputs, &draft) {
        return Ok(());
    }
    Err(Error::new(Kind::Changed, "the plan is not the one that was shown, so nothing was decided; look at it again"))
}

impl Service {
    /// Cancels the run that awaits this request, so that a corrected plan can take its place and only one of them runs.
    pub fn withdraw(&self, request: &str, is_agent: bool) -> Result<(), Error> {
        let (store, run) = (self.store()?, self.find_run_for(&self.run_of(request)?.id, is_agent)?);
        self.record(run.key, |machine| {
            let is_open = store.consent(request)?.is_some_and(|consent| consent.decision == Decision::Pending);
            // Another run in the place of a retry would repeat what this one has done.
            if machine.can_be_retried() && is_open {
                return Err(conflict("a retry is corrected by another retry, and not by a new run".to_owned()));
            }
            if !is_open || machine.status() != RunStatus::AwaitingApproval {
                let fate = match machine.status() {
                    RunStatus::AwaitingApproval => "has changed",
                    RunStatus::Cancelled => "was withdrawn",
                    RunStatus::Rejected => "was rejected",
                    _ => "was approved",
                };
                let message = format!("the original plan {fate} meanwhile, so this correction of it was not submitted");
                return Err(conflict(message).with("run", &run.id));
            }
            store.void_pending_consents(run.key)?;
            Ok(vec![Event::Cancelled])
        })?;
        self.touch(&run);
        Ok(())
    }
}
