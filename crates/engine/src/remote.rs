//! The seam to a driver that keeps runs elsewhere. Histories hold these types as JSON, so they only ever gain fields.

use std::collections::BTreeMap;
use std::time::Duration;

use planwright_core::check::Inputs;
use planwright_core::data::Data;
use planwright_core::output::Output;
use planwright_core::plan::Answers;
use planwright_core::run::{CallId, Event, Limits, Millis, RunStatus, Snapshot, StepSpec};
use planwright_models::chat::Usage;
use planwright_net::secrets::Secrets;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::{Consent, Setup, Subject};

pub const STATE_FORMAT: u32 = 1;
/// Longer than a local one, since a namespace holds the runs of a whole team.
pub const ID_CHARS: usize = 12;

/// What a list shows of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub id: String,
    pub title: String,
    pub status: RunStatus,
    pub plan_name: Option<String>,
    pub series: Option<String>,
    pub created_at: Millis,
    pub updated_at: Millis,
}

/// A whole run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkflowState {
    pub format: u32,
    pub heading: Heading,
    /// Grows with every change.
    pub version: u64,
    /// Of the submission, where it had a key.
    pub fingerprint: Option<String>,
    pub setup: Setup,
    pub inputs: Inputs,
    pub plan: Value,
    pub snapshot: Snapshot,
    pub consents: Vec<Consent>,
    pub answers: BTreeMap<String, Answers>,
    /// An `OutputRef` is a position here.
    pub outputs: Vec<Kept>,
    pub usage: Usage,
    /// The latest resumption had `--yes`, which holds until the run comes to wait.
    #[serde(default)]
    pub is_unattended: bool,
    /// One that came between two histories.
    #[serde(default)]
    pub resumption: Option<Resumption>,
}

/// An output, with placeholders for its secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub place: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// As text, so that a deep value adds no depth to the image.
    Inline(String),
    Stored {
        key: String,
        bytes: usize,
    },
}

impl Kept {
    pub fn inline(mut output: Output, secrets: &Secrets) -> Self {
        let secrets = secrets.hide_in(&mut output);
        let skipped =
            if output.skipped.is_empty() { String::new() } else { format!("\n{}", serde_json::json!(output.skipped)) };
        Self { place: Place::Inline(format!("{}\n{}{skipped}", output.value, Value::from(output.text))), secrets }
    }

    pub fn read(written: &str) -> Option<Output> {
        let mut lines = written.split('\n');
        let output =
            Output::of(Data::parse_own(lines.next()?.to_owned()).ok()?, serde_json::from_str(lines.next()?).ok()?);
        Some(Output { skipped: serde_json::from_str(lines.next().unwrap_or("[]")).ok()?, ..output })
    }

    pub fn inline_text(&self) -> Option<&str> {
        if let Place::Inline(text) = &self.place { Some(text) } else { None }
    }
}

/// What a person has decided, to be taken whole or not at all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DecisionUpdate {
    pub events: Vec<Event>,
    /// The requests that it closes or opens.
    pub consents: Vec<Consent>,
    pub answers: BTreeMap<String, Answers>,
    /// For the calls that it settles as done.
    pub output: Option<Kept>,
    /// A run that waits goes on only when it is resumed, by a client that has compared its approval.
    pub awaits_resumption: bool,
    /// In the place of all the rest.
    pub renewal: Option<Renewal>,
}

/// Voids a run's approval, and asks for one of the policy and the tools as they now are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Renewal {
    pub subject: Subject,
    pub specs: Vec<StepSpec>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resumption {
    pub limits: Limits,
    pub unattended: bool,
}

#[derive(Default)]
pub struct Observation {
    /// `None` if the run is still at the version that was known.
    pub image: Option<WorkflowState>,
    /// The queues in which a call has waited for some seconds.
    pub unserved: Vec<String>,
    /// The latest word of each call in flight on how far it is.
    pub notes: Vec<(CallId, String)>,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("the run is not there")]
    NotFound,
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Failed(String),
}

/// Each method blocks until the service has answered.
pub trait Remote: Send + Sync {
    /// False if a run of that id is there already.
    fn start(&self, image: &WorkflowState) -> Result<bool, RemoteError>;
    fn look(&self, run: &str, known_version: Option<u64>) -> Result<Observation, RemoteError>;
    /// Returns early if the run ends.
    fn wait(&self, run: &str, longest: Duration);
    fn decide(&self, run: &str, update: &DecisionUpdate) -> Result<(), RemoteError>;
    fn resume(&self, run: &str, resumption: &Resumption) -> Result<(), RemoteError>;
    /// Gives `visit` the runs whose ids start with `prefix` while it wants more: those not ended, then the latest to end.
    fn list(&self, prefix: &str, visit: &mut dyn FnMut(Heading) -> bool) -> Result<(), RemoteError>;
    fn read(&self, output: &Kept) -> Result<Output, RemoteError>;
}

/// A request's id names its run, so that it can be decided from any machine.
pub fn request_id(run: &str, number: usize) -> String {
    format!("c{}-{number}", run.trim_start_matches('r'))
}

pub fn run_of_request(request: &str) -> Option<String> {
    Some(format!("r-{}", request.strip_prefix("c-")?.rsplit_once('-')?.0))
}
