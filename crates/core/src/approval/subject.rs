//! What a person is asked about. Stores and histories hold these as JSON, so they only ever gain fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Review;
use crate::check::Inputs;
use crate::digest::ApprovalSnapshot;
use crate::retry::Fate;
use crate::run::{Millis, Retry};

/// What a person is asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Subject {
    /// `changes` says what has moved since an earlier request for the same run.
    Plan {
        #[serde(rename = "basis")]
        snapshot: ApprovalSnapshot,
        inputs: Inputs,
        changes: Vec<String>,
        revision: Option<Revision>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        preview: Vec<Previewed>,
    },
    Step(Review),
    /// A run that has ended stays as it is until this is approved.
    Retry(Box<AskedRetry>),
    /// One call that an agent makes outside any run. Its caller waits only until `expires_at`.
    Call {
        tool: String,
        reason: String,
        args: Value,
        expires_at: Millis,
        #[serde(default)]
        asker: Asker,
    },
}

/// The agent that makes a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asker {
    /// What its client calls itself.
    pub agent: String,
    /// The short name of its session.
    pub session: String,
}

impl Subject {
    /// A plan that has not been asked about before.
    pub fn plan(snapshot: ApprovalSnapshot, inputs: Inputs, changes: Vec<String>) -> Self {
        Self::Plan { snapshot, inputs, changes, revision: None, preview: Vec::new() }
    }

    /// Keeps of real calls only which steps were asked about, and why.
    pub fn forget_values(&mut self) {
        if let Self::Step(review) = self {
            review.forget_values();
        }
    }

    /// What an approval of a plan covers. `None` for any other request.
    pub fn snapshot(&self) -> Option<&ApprovalSnapshot> {
        if let Self::Plan { snapshot, .. } = self { Some(snapshot) } else { None }
    }
}

/// A step that writes, as a preview shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub step: String,
    pub tool: String,
    /// `None` while its values wait for a step that has not run.
    pub calls: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    /// Counted from 1.
    pub number: u32,
    /// The ids of the new steps.
    pub added: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AskedRetry {
    pub plan: Value,
    #[serde(rename = "basis")]
    pub snapshot: ApprovalSnapshot,
    pub inputs: Inputs,
    /// How the plan, the policy and the tools differ from those that were approved.
    pub changes: Vec<String>,
    pub steps: Vec<RetriedStep>,
    pub retry: Retry,
    /// The run's `--key`, as the corrected plan has it.
    pub key: Option<SubmissionKey>,
    /// The approval also covers values that are not known yet.
    pub unattended: bool,
}

/// What a retry does with one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RetriedStep {
    pub step: String,
    pub tool: String,
    pub fate: Fate,
    /// How many of its calls have succeeded.
    pub succeeded: usize,
    /// Whether an effect that one of them had will, or may, be had again.
    pub repeats: bool,
    /// The arguments of the first calls that are made again, where they are known.
    pub calls: Vec<Value>,
    /// The same in words, with the real arguments where they are known.
    pub lines: Vec<String>,
}

/// Makes a submission that is sent twice count once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubmissionKey {
    pub name: String,
    /// Tells a repeat from another submission under the same name.
    pub fingerprint: String,
}
