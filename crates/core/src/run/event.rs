//! What the machine is told, and what it asks its driver to do.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Call, CallId, Hold, Limits, Millis, OutputRef, StepSpec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Approved,
    /// What was approved has changed, so the run must be approved again.
    /// The steps in `no_longer_repeatable` were queued again after a crash on a promise that no longer holds.
    ApprovalVoided {
        no_longer_repeatable: Vec<String>,
    },
    Rejected,
    Cancelled,
    /// A driver has taken the run and starts work.
    Resumed {
        limits: Limits,
    },
    /// Calls in flight may still end, but no more are started.
    Paused,
    /// The driver is gone, and nothing is known of the calls that were in flight.
    Interrupted,
    /// A time asked for with [`Effect::Wake`] has come.
    Tick,
    Resolved {
        step: String,
        resolution: Resolution,
    },
    /// A person has answered one of the step's questions.
    Answered {
        step: String,
    },
    ConsentDecided {
        step: String,
        granted: bool,
    },
    /// Consent for all the step's calls but these.
    ConsentLimited {
        step: String,
        left_out: Vec<usize>,
    },
    /// No one has decided in time, which counts as a refusal.
    ConsentExpired {
        step: String,
    },
    HandleStored {
        call: CallId,
        attempt: u32,
        handle: String,
    },
    CallEnded {
        call: CallId,
        attempt: u32,
        outcome: Outcome,
    },
    /// Someone outside decides a call that is in doubt or held, or one that no tool makes.
    Settled {
        call: CallId,
        settlement: Settlement,
    },
    /// `specs` is the whole new plan. The steps in `replaced`, and new ones, start afresh.
    Revised {
        specs: Vec<StepSpec>,
        replaced: Vec<String>,
    },
    /// A run that has ended is to be taken up again. The driver has made these records of its calls.
    RetryAsked {
        records: Vec<(CallId, i64)>,
    },
    /// The retry is approved.
    Retried(Retry),
    /// Of the calls that a step is about to get, these were made before a retry, and are not made again.
    Kept {
        step: String,
        elements: Option<usize>,
        calls: Vec<(usize, Call)>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// `elements` is the length of a `for_each`. With `consent`, a person must first see the real values.
    Ready {
        elements: Option<usize>,
        consent: bool,
        /// The elements that follow calls which a person left out.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        left_out: Vec<usize>,
    },
    Skip,
    Unanswered,
    Failed {
        error: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded {
        output: OutputRef,
    },
    /// The tool said that it failed, or was never reached.
    Failed {
        error: String,
    },
    /// The call may or may not have had its effect: it timed out, or its connection broke.
    Unknown {
        reason: String,
    },
    /// The call is known to have done nothing, and no retry is used up.
    NotStarted,
    /// The worker that had the call is gone, as a whole driver is with [`Event::Interrupted`].
    Lost,
    /// The call has stopped where it can safely be made again, and no retry is used up.
    Held(Hold),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    Retry,
    Done {
        output: OutputRef,
    },
    Failed {
        error: String,
    },
    /// A person's reply to a call that is held.
    Answer {
        answer: String,
    },
    /// Work that was done outside needs a person's word.
    Ask {
        question: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    /// Work out the step's values, and reply with [`Event::Resolved`].
    Resolve { step: String },
    /// Show a person the real values of these steps in one request, and reply for each with [`Event::ConsentDecided`].
    AskConsent { steps: Vec<String> },
    /// Reply with [`Event::CallEnded`].
    Call { call: CallId, attempt: u32, timeout_ms: Option<u64> },
    /// Find out from the handle what became of the attempt, and reply with [`Event::CallEnded`].
    LookUp { call: CallId, attempt: u32, handle: String, timeout_ms: Option<u64> },
    /// Tell the tool to stop.
    Abort { call: CallId },
    /// Send [`Event::Tick`] at this time.
    Wake { at: Millis },
}

/// The event does not fit the state, which it has left unchanged. Late and doubled events end here.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    /// The whole plan from now on.
    pub specs: Vec<StepSpec>,
    /// The steps that start afresh.
    pub restarted: BTreeSet<String>,
    /// The steps that keep their calls, each with the failed ones to make again.
    pub reopened: BTreeMap<String, Vec<usize>>,
}
