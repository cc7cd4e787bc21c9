//! A run as its workflow holds it, and what clients send to it. Histories hold these types as JSON, so they only ever gain fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwright_core::approval::Consent;
use planwright_core::check::Inputs;
use planwright_core::data::Data;
use planwright_core::output::Output;
use planwright_core::plan::{Answers, Reference};
use planwright_core::run::{Event, Limits, Millis, Progress, Refusal, RunStatus, Snapshot, StepState};
use planwright_core::spares::MadeCall;
use planwright_engine::store::Setup;
use planwright_models::chat::Usage;
use planwright_net::secrets::Secrets;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const STATE_FORMAT: u32 = 2;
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
    /// That of the whole state, when this was taken from it.
    #[serde(default)]
    pub version: Option<u64>,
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
    pub outputs: Vec<StoredOutput>,
    pub usage: Usage,
    /// The latest resumption had `--yes`, which holds until the run comes to wait.
    #[serde(default)]
    pub is_unattended: bool,
    /// One that came between two histories.
    #[serde(default)]
    pub resumption: Option<ResumeUpdate>,
    /// A call's `record` is a position here.
    #[serde(default)]
    pub earlier_calls: Vec<EarlierCall>,
    /// What the plan takes from other runs, by [`name_of`] each reference.
    #[serde(default)]
    pub other_runs: BTreeMap<String, Given>,
}

impl WorkflowState {
    /// `amendment` is the next state, made from the version before its own, with only the outputs that it adds.
    pub fn amended(&self, mut amendment: Self) -> Result<Self, Refusal> {
        if amendment.version != self.version + 1 {
            return Err(Refusal("the run has changed meanwhile, so nothing was decided; look at it again".to_owned()));
        }
        amendment.outputs.splice(..0, self.outputs.iter().cloned());
        Ok(amendment)
    }
}

/// A call from before a retry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlierCall {
    pub made: MadeCall,
    pub digests: Vec<String>,
    /// A step that comes to make the same call gets this one back instead.
    pub is_spare: bool,
}

/// What a step that has succeeded gave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Given {
    pub each: bool,
    pub outputs: Vec<StoredOutput>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<usize>,
}

impl Given {
    /// `outputs` are the run's. With `partial`, those of the step's calls that have succeeded.
    pub fn by(progress: &Progress, outputs: &[StoredOutput], partial: bool) -> Option<Self> {
        if !partial && progress.state != StepState::Succeeded {
            return None;
        }
        let outputs = progress.outputs().map(|at| outputs.get(at.0.parse::<usize>().ok()?).cloned());
        let left_out = if partial { Vec::new() } else { progress.left_out() };
        Some(Self { each: progress.each || partial, outputs: outputs.collect::<Option<_>>()?, left_out })
    }

    pub fn join(&self, mut outputs: Vec<Output>) -> Option<Arc<Output>> {
        if !self.each {
            return outputs.pop().map(Arc::new);
        }
        Some(Arc::new(Output { left_out: self.left_out.clone(), ..Output::list_of(outputs) }))
    }
}

/// Equal for references to the same output.
pub fn name_of(from: &Reference) -> String {
    from.run.as_ref().map_or_else(|| from.output_name(), |run| format!("\n{run}\n{}", from.output_name()))
}

/// An output, with placeholders for its secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredOutput {
    pub place: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// As text, so that a deep value adds no depth to the state.
    Inline(String),
    Stored {
        key: String,
        bytes: usize,
    },
}

impl StoredOutput {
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

/// What a person has decided about a run that may be under way, to be taken whole or not at all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DecisionUpdate {
    pub events: Vec<Event>,
    /// The requests that it closes or opens.
    pub consents: Vec<Consent>,
    pub answers: BTreeMap<String, Answers>,
    /// For the calls that it settles as done.
    pub output: Option<StoredOutput>,
    /// A run that waits goes on only when it is resumed, by a client that has compared its approval.
    pub awaits_resumption: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResumeUpdate {
    pub limits: Limits,
    pub unattended: bool,
}

/// A request's id names its run, so that it can be decided from any machine.
pub fn request_id(run: &str, number: usize) -> String {
    format!("c{}-{number}", run.trim_start_matches('r'))
}

pub fn run_of_request(request: &str) -> Option<String> {
    Some(format!("r-{}", request.strip_prefix("c-")?.rsplit_once('-')?.0))
}
