//! The run as a pure machine: `apply(time, event) -> effects`.
//!
//! It owns readiness, limits, retries, skipping and consent. A driver records each event and its effects, and only
//! then acts on them. The machine holds references to outputs, never the outputs.

mod calls;
mod consent;
mod event;
mod machine;
mod retry;
mod revise;
mod state;
mod steps;

pub use event::{Effect, Event, Outcome, Refusal, Resolution, Retry, Settlement};
pub use machine::{Change, Run};
pub use state::{
    Call, CallId, CallState, Hold, Limits, Millis, OutputRef, Phase, Planned, Progress, RunStatus, SkipCause, Snapshot,
    StepSpec, StepState, StepStatus,
};
