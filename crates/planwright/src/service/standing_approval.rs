//! An approval that is given once, as a digest, for many runs.

use std::path::PathBuf;

use planwright_core::check::Plan;
use planwright_core::digest::{ApprovalSnapshot, differences};
use planwright_core::run::RunStatus;
use planwright_engine::store::{RunSummary, Subject};
use planwright_tools::{files, process, system};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Service;
use crate::error::{Error, Kind};

/// What a digest stood for. It only explains a mismatch, and never approves anything.
#[derive(Serialize, Deserialize)]
struct Covered {
    #[serde(rename = "basis")]
    snapshot: ApprovalSnapshot,
    plan: Value,
}

fn place_of(digest: &str) -> PathBuf {
    system::cache_folder().join("digests").join(digest)
}

fn outline(plan: &Plan) -> Value {
    json!({"inputs": plan.draft().inputs, "steps": plan.steps().iter().map(|step| (&step.id, json!(step))).collect::<Value>()})
}

impl Service {
    /// The plan's digest. What it covers is noted, so that a later difference can be shown.
    pub fn note_digest(&self, plan: &Plan) -> String {
        let snapshot = ApprovalSnapshot::of(plan, &self.settings.policy);
        let digest = snapshot.digest();
        if !place_of(&digest).exists() {
            let text = self.secrets.hide(&json!(Covered { snapshot, plan: outline(plan) }).to_string());
            let _ = process::write_private(&place_of(&digest), text.as_bytes());
        }
        digest
    }

    /// How the plan, the policy or the tools differ from what the digest covers. Empty if they do not.
    pub fn changes_since(&self, digest: &str, plan: &Plan) -> Result<Vec<String>, Error> {
        let digest = digest.trim().to_lowercase();
        if digest.len() != 64 || !digest.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(Error::bad_input(
                "`--approved` takes the whole digest that `planwright check` prints: 64 hexadecimal digits",
            ));
        }
        let now = self.note_digest(plan);
        if now == digest {
            return Ok(Vec::new());
        }
        let mut lines = ApprovalSnapshot::of(plan, &self.settings.policy).changes_since_release(&digest);
        if let Some(then) =
            files::read_bytes(&place_of(&digest)).ok().and_then(|bytes| serde_json::from_slice::<Covered>(&bytes).ok())
        {
            differences("the plan", "", &then.plan, &outline(plan), &mut lines);
            lines.extend(then.snapshot.changes_around(&ApprovalSnapshot::of(plan, &self.settings.policy)));
        }
        let unknown = if lines.is_empty() { "; this machine has no note of what the approved one covered" } else { "" };
        lines.push(format!("the digest is now {now}{unknown}"));
        Ok(lines)
    }

    /// Decides about a run that was just submitted, unless its key led to one that is decided or that asks about something else.
    pub fn decide_submitted(&self, run: &RunSummary, digest: &str, approves: bool, by: &str) -> Result<(), Error> {
        let consent = self.store()?.plan_consent(run.key)?;
        let is_same = matches!(&consent.subject, Subject::Plan { snapshot, preview, revision: None, .. } if snapshot.digest() == digest && preview.is_empty());
        match (is_same && run.status == RunStatus::AwaitingApproval).then(|| self.decide(&consent.id, approves, by)) {
            Some(Err(error)) if error.kind() != Kind::Conflict => Err(error),
            _ => Ok(()),
        }
    }
}
