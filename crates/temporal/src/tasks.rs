//! What a workflow asks of a worker, and what it gets back. Histories hold these, so they only ever gain fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use planwright_core::check::Inputs;
use planwright_core::output::Output;
use planwright_core::plan::Answers;
use planwright_core::policy::Policy;
use planwright_core::prepare::{Obstacle, Prepared};
use planwright_core::run::{CallId, Outcome, Resolution};
use planwright_core::tool::Tool;
use planwright_models::chat::Usage;
use planwright_runtime::call::Occasion;
use planwright_runtime::remote::Kept;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The most that a request for consent may show, since the run keeps it.
const SHOWN_BYTES: usize = 256 << 10;

/// What a step that has succeeded gave.
#[derive(Clone, Serialize, Deserialize)]
pub struct Given {
    pub each: bool,
    pub outputs: Vec<Kept>,
}

impl Given {
    pub fn join(&self, mut outputs: Vec<Output>) -> Option<Arc<Output>> {
        if self.each { Some(Output::list_of(outputs)) } else { outputs.pop() }.map(Arc::new)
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
}

#[derive(Serialize, Deserialize)]
pub struct ResolveTask {
    pub material: Material,
    pub policy: Policy,
    pub unattended: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Judged {
    pub resolution: Resolution,
    /// Why a person must be asked, and the calls to show.
    pub doubt: Option<(String, Vec<Value>)>,
}

impl Judged {
    pub fn failed(error: String) -> Self {
        Self { resolution: Resolution::Failed { error }, doubt: None }
    }

    pub fn of(prepared: Result<Prepared, Obstacle>, show: impl FnOnce(&[Value]) -> Vec<Value>) -> Self {
        let prepared = match prepared {
            Ok(prepared) => prepared,
            Err(obstacle) => return Self { resolution: obstacle.into_resolution(), doubt: None },
        };
        let doubt = prepared.doubt.clone().map(|reason| (reason, show(prepared.resolved.calls())));
        let shown = doubt.iter().flat_map(|(_, calls)| calls).map(planwright_core::output::size_of).sum::<usize>();
        if shown > SHOWN_BYTES {
            return Self::failed(format!(
                "the step needs consent, and on Temporal a request shows at most {} KiB of values",
                SHOWN_BYTES >> 10
            ));
        }
        Self { resolution: prepared.resolution(), doubt }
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
    pub occasion: Occasion,
    pub attempt: u32,
    pub timeout_ms: Option<u64>,
    /// The most bytes of output that the history can take.
    pub room: usize,
    pub tokens_left: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub result: Result<Kept, Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Serialize, Deserialize)]
pub struct Handle {
    pub call: CallId,
    pub attempt: u32,
    pub handle: String,
}
