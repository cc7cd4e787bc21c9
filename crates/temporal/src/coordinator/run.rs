//! The state of one workflow, and the orders that it has yet to send.

use std::collections::{HashMap, VecDeque};

use planwright_core::approval::Consent;
use planwright_core::run::{Call, CallId, Millis, Phase, Run, RunStatus};
use planwright_core::spares::{MadeCall, Spares};

use super::approved::Approved;
use super::error::Rejection;
use crate::state::{EarlierCall, Heading, STATE_FORMAT, StoredOutput, WorkflowState};
use crate::wire::{PAYLOAD_BYTES, Packed};

#[derive(Clone)]
pub enum Activity {
    /// With how often the step has been asked about, since an answer makes the reply before it stale.
    Resolve(String, u32),
    Call(CallId, u32),
}

pub struct Order {
    pub activity: Activity,
    pub source: String,
    pub task: Packed,
}

pub struct Coordinator {
    /// Its snapshot is stale: the machine has the real one.
    pub(super) state: WorkflowState,
    pub(super) machine: Run,
    pub(super) approved: Approved,
    pub(super) inline_bytes: usize,
    pub(super) losses: HashMap<CallId, u32>,
    pub(super) resolutions: HashMap<String, u32>,
    pub(super) calls: usize,
    pub(super) spares: Spares<MadeCall>,
    /// No more is started, so that the run can move to a new history.
    pub(super) is_draining: bool,
    pub orders: VecDeque<Order>,
    pub wakes: Vec<Millis>,
}

/// The newest request about the plan as a whole.
pub(super) fn plan_request(state: &WorkflowState) -> Option<&Consent> {
    state.consents.iter().rfind(|consent| consent.subject.snapshot().is_some())
}

impl Coordinator {
    pub fn new(state: WorkflowState) -> Result<Self, Rejection> {
        if state.format > STATE_FORMAT {
            return Err(Rejection::NewerRelease);
        }
        let machine = Run::try_from(state.snapshot.clone())?;
        let approved = Approved::of(&state.plan, plan_request(&state))?;
        let calls = state.snapshot.progress.iter().map(|step| step.calls.len()).sum();
        let inline_bytes = state.outputs.iter().filter_map(StoredOutput::inline_text).map(str::len).sum();
        let open = state.consents.iter().filter(|consent| consent.decided_at.is_none());
        let wakes = open.filter_map(|consent| consent.expires_at).collect();
        let mut spares = Spares::default();
        for (EarlierCall { made, digests, .. }, at) in
            state.earlier_calls.iter().zip(0..).filter(|(call, _)| call.is_spare)
        {
            spares.add(
                digests.clone(),
                MadeCall { call: Call { record: Some(at), ..made.call.clone() }, ..made.clone() },
            );
        }
        let (losses, resolutions, orders) = Default::default();
        Ok(Self {
            state,
            machine,
            approved,
            inline_bytes,
            losses,
            resolutions,
            calls,
            spares,
            is_draining: false,
            orders,
            wakes,
        })
    }

    /// Takes a client's next state in the place of this one, which only a run that stands still can do.
    pub fn amend(&mut self, amendment: WorkflowState) -> Result<(), Rejection> {
        if self.is_draining || self.machine.status() == RunStatus::Running {
            return Err(Rejection::Running);
        }
        *self = Self::new(self.state.amended(amendment)?)?;
        Ok(())
    }

    pub fn version(&self) -> u64 {
        self.state.version
    }

    pub fn requests(&self) -> usize {
        self.state.consents.len()
    }

    pub fn heading(&self) -> Heading {
        let status = match self.machine.status() {
            RunStatus::Waiting if self.is_draining => RunStatus::Running,
            status => status,
        };
        Heading { status, version: Some(self.state.version), ..self.state.heading.clone() }
    }

    pub fn state(&self) -> WorkflowState {
        let mut snapshot = self.machine.snapshot().clone();
        // No one else is to know of the pause between two histories.
        if self.is_draining && snapshot.phase == Phase::Paused {
            snapshot.phase = Phase::Driven;
        }
        WorkflowState { snapshot, heading: self.heading(), ..self.state.clone() }
    }

    pub(super) fn order(&mut self, step: &str, activity: Activity, task: Packed) -> Result<(), Rejection> {
        if task.bytes() > PAYLOAD_BYTES {
            return Err(Rejection::TooLarge);
        }
        let source = self.machine.position(step).map(|at| self.machine.snapshot().specs[at].queue.clone());
        self.orders.push_back(Order { activity, source: source.unwrap_or_default(), task });
        Ok(())
    }
}
