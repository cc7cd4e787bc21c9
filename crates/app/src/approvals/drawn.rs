//! What a person was looking at, and decisions that hold only while it is still so.

use planwright_core::approval::{Consent, Subject};
use planwright_core::check::Inputs;
use planwright_core::digest::digest_of;
use planwright_core::plan::{self, Draft};
use planwright_engine::store::{RunKey, Store};
use serde_json::json;

use crate::{Error, Kind};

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
