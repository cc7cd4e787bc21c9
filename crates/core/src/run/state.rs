//! The machine's state. Stores keep these types as JSON, so a change here needs a migration.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
pub type Millis = u64;

/// Names an output in the driver's store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputRef(pub String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepSpec {
    pub id: String,
    pub needs: Vec<String>,
    pub after: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unless_failed: Vec<String>,
    pub optional: bool,
    pub retries: u32,
    pub timeout_ms: Option<u64>,
    /// Whether a call with an unknown outcome may be made again.
    pub repeatable: bool,
    /// A call stores a handle before it acts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stores_handle: bool,
    pub priority: i64,
    pub queue: String,
    /// A person or an agent completes the step, and no tool is called.
    pub outside: bool,
    /// The step is expected to ask for consent, and does so together with the others that are.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_ask: bool,
}

/// The most calls at once, in all and for each queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub jobs: usize,
    pub queues: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Unapproved,
    /// Approved, but no driver starts work.
    Paused,
    Driven,
    Rejected,
    Cancelled,
    /// The run had ended, and is as it was then, but a retry awaits approval.
    RetryAsked {
        was_cancelled: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Pending,
    /// The driver is working out the step's values.
    Resolving,
    NeedsAnswer,
    /// It needs consent, which is asked for once the other steps that will need it are ready too.
    Gathering(Planned),
    NeedsConsent(Planned),
    Calling,
    Succeeded,
    Failed {
        error: String,
    },
    Skipped(SkipCause),
}

/// The calls that a step is about to make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planned {
    /// The length of a `for_each`.
    pub elements: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<usize>,
}

impl StepState {
    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed { .. } | Self::Skipped(_))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipCause {
    Condition,
    /// A person left out all its calls.
    LeftOut,
    /// The step at the root of the trouble failed.
    Failed(String),
    /// The step at the root was skipped by its own condition, or left out.
    Skipped(String),
    Rejected,
    Cancelled,
}

impl fmt::Display for SkipCause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Condition => out.write_str("its condition does not hold"),
            Self::LeftOut => out.write_str("a person left it out"),
            Self::Failed(step) => write!(out, "`{step}` failed"),
            Self::Skipped(step) => write!(out, "`{step}` was skipped"),
            Self::Rejected => out.write_str("the plan was rejected"),
            Self::Cancelled => out.write_str("the run was cancelled"),
        }
    }
}

/// One call of a step: the only one, at element 0, or that of one element of a `for_each`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CallId {
    pub step: String,
    pub element: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub state: CallState,
    /// Counts every start, so that a late result of an earlier attempt is recognised.
    pub attempt: u32,
    /// Counts only the attempts that use up `retries`.
    pub failures: u32,
    /// What the attempt stored before it acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    /// Why the attempt before failed, for a tool that can do better with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    /// What a person has said to the call's own question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// Names the driver's record of the call as it was made, since a retry may change what its arguments came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<i64>,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    #[default]
    Queued,
    Running,
    /// It was running when its driver stopped, and has a handle to look up.
    Detached,
    BackingOff {
        until: Millis,
        error: String,
    },
    Outside,
    /// The tool cannot go on without a person.
    Held(Hold),
    InDoubt {
        reason: String,
    },
    Succeeded {
        output: OutputRef,
    },
    Failed {
        error: String,
    },
    /// A person gave consent for other calls and not for this one, which is never made.
    LeftOut,
    /// A retry makes it once its step has its values, and any consent, again.
    Reopened,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    /// The call is made again with the answer.
    Question(String),
    /// Something must be mended elsewhere, such as a sign-in. The call is made again whenever the run is resumed.
    Obstacle(String),
}

impl CallState {
    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Succeeded { .. } | Self::Failed { .. } | Self::LeftOut)
    }

    /// Whether it moves on without a person.
    pub(super) fn is_busy(&self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Detached | Self::BackingOff { .. })
    }

    pub fn status(&self) -> StepStatus {
        match self {
            Self::Queued | Self::Reopened => StepStatus::Pending,
            Self::Running | Self::Detached | Self::BackingOff { .. } => StepStatus::Running,
            Self::Outside | Self::Held(_) => StepStatus::Waiting,
            Self::InDoubt { .. } => StepStatus::InDoubt,
            Self::Succeeded { .. } => StepStatus::Succeeded,
            Self::Failed { .. } => StepStatus::Failed,
            Self::LeftOut => StepStatus::Skipped,
        }
    }
}

/// How far one step has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub state: StepState,
    /// Whether the calls are the elements of a `for_each`.
    pub each: bool,
    pub calls: Vec<Call>,
}

impl Progress {
    pub fn status(&self) -> StepStatus {
        match self.state {
            StepState::Pending | StepState::Resolving | StepState::Gathering(_) => StepStatus::Pending,
            StepState::NeedsAnswer | StepState::NeedsConsent(_) => StepStatus::Waiting,
            StepState::Succeeded => StepStatus::Succeeded,
            StepState::Failed { .. } => StepStatus::Failed,
            StepState::Skipped(_) => StepStatus::Skipped,
            StepState::Calling => [StepStatus::Running, StepStatus::InDoubt, StepStatus::Waiting]
                .into_iter()
                .find(|status| self.calls.iter().any(|call| call.state.status() == *status))
                .unwrap_or(StepStatus::Pending),
        }
    }

    /// Whether the step has come as far as its calls, even if it has none.
    pub fn is_reached(&self) -> bool {
        !self.calls.is_empty() || self.state == StepState::Succeeded
    }

    /// The elements whose calls a person left out.
    pub fn left_out(&self) -> Vec<usize> {
        (0..self.calls.len()).filter(|at| self.calls[*at].state == CallState::LeftOut).collect()
    }

    /// The outputs of the calls that succeeded, in the elements' order.
    pub fn outputs(&self) -> impl Iterator<Item = &OutputRef> {
        self.calls.iter().filter_map(|call| match &call.state {
            CallState::Succeeded { output } => Some(output),
            _ => None,
        })
    }
}

/// All that must be kept to go on with a run. Everything else in the machine is derived from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub phase: Phase,
    pub limits: Limits,
    pub specs: Vec<StepSpec>,
    /// One for each of `specs`.
    pub progress: Vec<Progress>,
}

macro_rules! statuses {
    ($name:ident { $($variant:ident = $text:literal),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $name { $(#[serde(rename = $text)] $variant),* }

        impl $name {
            pub const NAMES: &[&str] = &[$($text),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }

            pub fn parse(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)* _ => None }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(self.as_str())
            }
        }
    };
}

statuses!(RunStatus {
    AwaitingApproval = "awaiting_approval",
    Running = "running",
    Waiting = "waiting",
    Succeeded = "succeeded",
    Failed = "failed",
    Rejected = "rejected",
    Cancelled = "cancelled"
});

statuses!(StepStatus {
    Pending = "pending",
    Running = "running",
    Waiting = "waiting",
    Succeeded = "succeeded",
    Failed = "failed",
    Skipped = "skipped",
    InDoubt = "in_doubt"
});

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Rejected | Self::Cancelled)
    }
}
