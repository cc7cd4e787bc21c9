//! What a workflow asks of a worker, and what it gets back. Histories hold these, so they only ever gain fields.

use std::collections::BTreeMap;

use planwright_core::approval::{Facts, Upstream};
use planwright_core::check::Inputs;
use planwright_core::output::{Output, size_of};
use planwright_core::plan::{self, Answers, Step};
use planwright_core::policy::Policy;
use planwright_core::prepare::{Obstacle, Prepared};
use planwright_core::resolve::Omission;
use planwright_core::run::{CallId, Outcome, Resolution};
use planwright_core::tool::Tool;
use planwright_models::chat::Usage;
use planwright_tools::call::CallInfo;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::state::{Given, StoredOutput};

/// The most that a request for consent may show, since the run keeps it.
const SHOWN_BYTES: usize = 256 << 10;

pub fn read_step(step: &Value) -> Option<Step> {
    let (mut draft, faults) = plan::read(&json!({"steps": [step]}));
    draft.steps.pop().filter(|_| faults.errors.is_empty())
}

/// A step upstream of one that may ask for consent, whose output may name the records.
#[derive(Serialize, Deserialize)]
pub struct Earlier {
    pub step: Value,
    pub computes: bool,
    pub given: Given,
}

impl Earlier {
    pub fn with(&self, outputs: Vec<Output>) -> Option<Upstream> {
        Some(Upstream { step: read_step(&self.step)?, computes: self.computes, output: self.given.join(outputs)? })
    }
}

/// All that a worker needs to work out a step's values, where the workflow cannot see them.
#[derive(Serialize, Deserialize)]
pub struct Material {
    pub step: Value,
    pub tool: Tool,
    pub answers: Answers,
    pub inputs: Inputs,
    pub given: BTreeMap<String, Given>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub omissions: Vec<Omission>,
}

#[derive(Serialize, Deserialize)]
pub struct ResolveTask {
    pub material: Material,
    pub policy: Policy,
    pub unattended: bool,
    #[serde(default)]
    pub reviews_writes: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upstream: Vec<Earlier>,
    /// A retry has spare calls, which are known by their digests.
    #[serde(default)]
    pub wants_digests: bool,
    /// A reason to confirm the step that its values alone do not give.
    #[serde(default)]
    pub insists: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Judged {
    pub resolution: Resolution,
    /// Why a person must be asked, and the calls to show.
    #[serde(rename = "doubt")]
    pub to_confirm: Option<(String, Vec<Value>)>,
    /// What is known about each of those calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Facts>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub digests: Vec<Option<String>>,
}

impl Judged {
    fn plain(resolution: Resolution) -> Self {
        Self { resolution, to_confirm: None, facts: Vec::new(), digests: Vec::new() }
    }

    pub fn failed(error: impl ToString) -> Self {
        Self::plain(Resolution::Failed { error: error.to_string() })
    }

    pub fn of(
        prepared: Result<Prepared, Obstacle>,
        insists: Option<String>,
        show: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> Self {
        let prepared = match prepared {
            Ok(prepared) => Prepared { confirm_reason: insists.or(prepared.confirm_reason), ..prepared },
            Err(obstacle) => return Self::plain(obstacle.into_resolution()),
        };
        let to_confirm = prepared.confirm_reason.clone().map(|reason| (reason, show(&prepared.resolved.calls())));
        let shown = to_confirm.iter().flat_map(|(_, calls)| calls).map(size_of).sum::<usize>();
        if shown > SHOWN_BYTES {
            return Self::failed(format!(
                "the step needs consent, and on Temporal a request shows at most {} KiB of values",
                SHOWN_BYTES >> 10
            ));
        }
        Self { to_confirm, ..Self::plain(prepared.resolution()) }
    }

    /// Adds what `name` knows of the calls that are shown. Old values give way if there is no room for them.
    pub fn named(mut self, name: impl FnOnce(&[Value]) -> Vec<Facts>) -> Self {
        let fits = |facts: &[Facts]| size_of(&json!(facts)) <= SHOWN_BYTES;
        let mut facts = self.to_confirm.as_ref().map(|(_, calls)| name(calls)).unwrap_or_default();
        if !fits(&facts) {
            facts.iter_mut().for_each(|facts| facts.old.clear());
        }
        if fits(&facts) {
            self.facts = facts;
        }
        self
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Args(Value),
    Derive(Box<Material>),
    LookUp(String),
}

#[derive(Serialize, Deserialize)]
pub struct CallTask {
    pub tool: String,
    /// Of the definition that was approved.
    pub digest: String,
    pub job: Job,
    #[serde(rename = "occasion")]
    pub info: CallInfo,
    pub attempt: u32,
    pub timeout_ms: Option<u64>,
    /// No one was asked about the step itself, so a `confirm` rule of the worker's has not been met.
    #[serde(default)]
    pub lacks_consent: bool,
    /// The most bytes of output that the history can take.
    pub room: usize,
    pub tokens_left: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub result: Result<StoredOutput, Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Serialize, Deserialize)]
pub struct Handle {
    pub call: CallId,
    pub attempt: u32,
    pub handle: String,
}
