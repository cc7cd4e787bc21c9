//! A run's machine with all that belongs to it. It knows nothing of Temporal: it gives orders and takes results.

mod decisions;
mod values;

use std::collections::{HashMap, VecDeque};

use planwright_core::approval::StepCalls;
use planwright_core::run::{
    CallId, CallState, Effect, Event, Millis, Outcome, OutputRef, Phase, Refusal, Resolution, Run, RunStatus,
};
use planwright_engine::remote::{Heading, Kept, Resumption, STATE_FORMAT, WorkflowState};
use planwright_engine::store::Subject;
use planwright_tools::call::CallInfo;
use planwright_tools::sources::model;

use crate::tasks::{CallTask, Ended, Handle, Job, Judged};
use crate::wire::Packed;
use values::Approved;

/// Outputs that the history holds: for one call, and for a whole run, which must fit one payload.
const INLINE_BYTES: usize = 128 << 10;
const INLINE_BYTES_A_RUN: usize = 1 << 20;
/// A pointer to the output store would take as much.
const ALWAYS_INLINE: usize = 96;
/// Temporal allows a workflow 2,000 pending activities.
const MOST_JOBS: usize = 500;
/// The record of each stays in the image, which must fit one payload.
const MOST_CALLS: usize = 20_000;
/// A call that takes down every worker that gets it must not go round for ever.
const MOST_LOSSES: u32 = 5;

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

pub struct Driver {
    /// Its snapshot is stale: the machine has the real one.
    image: WorkflowState,
    machine: Run,
    approved: Approved,
    inline_bytes: usize,
    losses: HashMap<CallId, u32>,
    resolutions: HashMap<String, u32>,
    calls: usize,
    /// No more is started, so that the run can move to a new history.
    is_draining: bool,
    pub orders: VecDeque<Order>,
    pub wakes: Vec<Millis>,
}

/// The newest request about the plan as a whole.
fn plan_request(image: &WorkflowState) -> Option<&Subject> {
    image.consents.iter().map(|consent| &consent.subject).rfind(|subject| matches!(subject, Subject::Plan { .. }))
}

impl Driver {
    pub fn new(image: WorkflowState) -> Result<Self, String> {
        if image.format > STATE_FORMAT {
            return Err("a newer release started this run".to_owned());
        }
        let machine = Run::try_from(image.snapshot.clone()).map_err(|refusal| refusal.0)?;
        let approved = Approved::of(&image.plan, plan_request(&image).ok_or("the run has no request for approval")?)?;
        let calls = image.snapshot.progress.iter().map(|step| step.calls.len()).sum();
        let inline_bytes = image.outputs.iter().filter_map(Kept::inline_text).map(str::len).sum();
        let wakes = image
            .consents
            .iter()
            .filter(|consent| consent.decided_at.is_none())
            .filter_map(|consent| consent.expires_at)
            .collect();
        Ok(Self {
            image,
            machine,
            approved,
            inline_bytes,
            losses: HashMap::new(),
            resolutions: HashMap::new(),
            calls,
            is_draining: false,
            orders: VecDeque::new(),
            wakes,
        })
    }

    pub fn version(&self) -> u64 {
        self.image.version
    }

    pub fn requests(&self) -> usize {
        self.image.consents.len()
    }

    pub fn heading(&self) -> Heading {
        let status = match self.machine.status() {
            RunStatus::Waiting if self.is_draining => RunStatus::Running,
            status => status,
        };
        Heading { status, ..self.image.heading.clone() }
    }

    pub fn image(&self) -> WorkflowState {
        let mut snapshot = self.machine.snapshot().clone();
        // No one else is to know of the pause between two histories.
        if self.is_draining && snapshot.phase == Phase::Paused {
            snapshot.phase = Phase::Driven;
        }
        WorkflowState { snapshot, heading: self.heading(), ..self.image.clone() }
    }

    /// Goes on from where the history before has stopped.
    pub fn take_over(&mut self, now: Millis) {
        // The client's clock may be ahead, and lists are in the order of this time.
        self.image.heading.created_at = self.image.heading.created_at.min(now);
        if self.machine.snapshot().phase == Phase::Driven {
            // Not a resumption, which would try every held call again.
            let _ = self.offer(now, Event::Tick);
        }
        if let Some(resumption) = self.image.resumption.take() {
            self.resume(now, resumption);
        }
        let calls = self.machine.snapshot().progress.iter().flat_map(|step| &step.calls);
        self.wakes.extend(
            calls.filter_map(
                |call| if let CallState::BackingOff { until, .. } = call.state { Some(until) } else { None },
            ),
        );
    }

    pub fn drain(&mut self, now: Millis) {
        if self.machine.snapshot().phase == Phase::Driven {
            self.is_draining = true;
            let _ = self.offer(now, Event::Paused);
        }
    }

    /// Does nothing to a run that is not approved.
    pub fn resume(&mut self, now: Millis, Resumption { mut limits, unattended }: Resumption) {
        if self.is_draining {
            self.image.resumption = Some(Resumption { limits, unattended });
            return;
        }
        if self.machine.snapshot().phase == Phase::Unapproved {
            return;
        }
        limits.jobs = limits.jobs.clamp(1, MOST_JOBS);
        // Each call may spend all that is left of the cap, since workers share no meter.
        limits.queues.extend(self.image.setup.max_tokens.map(|_| (model::SOURCE.to_owned(), 1)));
        let _ = self.offer(now, Event::Paused);
        self.image.is_unattended = unattended;
        let _ = self.offer(now, Event::Resumed { limits });
    }

    pub fn store_handle(&mut self, now: Millis, Handle { call, attempt, handle }: Handle) -> bool {
        self.offer(now, Event::HandleStored { call, attempt, handle }).is_ok()
    }

    /// `reply` is `None` if the worker was lost.
    pub fn arrive(&mut self, now: Millis, activity: Activity, reply: Option<Packed>) {
        let event = match activity {
            Activity::Resolve(step, turn) if self.resolutions.get(&step) != Some(&turn) => return,
            Activity::Resolve(step, _) => {
                let judged = reply
                    .ok_or_else(|| "no worker could work out the step's values".to_owned())
                    .and_then(|reply| reply.open());
                self.resolved(step, judged.unwrap_or_else(Judged::failed))
            }
            Activity::Call(call, attempt) => {
                let outcome = match reply.map(|reply| reply.open::<Ended>()) {
                    Some(Ok(Ended { result, usage })) => {
                        self.image.usage += usage.unwrap_or_default();
                        match result {
                            Ok(kept) => Outcome::Succeeded { output: self.keep(kept) },
                            Err(outcome) => self.fitted(outcome),
                        }
                    }
                    Some(Err(reason)) => Outcome::Unknown { reason },
                    None => self.lost(&call),
                };
                Event::CallEnded { call, attempt, outcome }
            }
        };
        // A cancellation may have overtaken it.
        let _ = self.offer(now, event);
    }

    /// Errors stay in the image too, so they get shorter once it is full.
    fn fitted(&mut self, mut outcome: Outcome) -> Outcome {
        if let Outcome::Failed { error: text } | Outcome::Unknown { reason: text } = &mut outcome {
            if self.inline_bytes > INLINE_BYTES_A_RUN {
                *text = planwright_core::text::clip(text, 2 * ALWAYS_INLINE).into_owned();
            }
            self.inline_bytes += text.len();
        }
        outcome
    }

    fn lost(&mut self, call: &CallId) -> Outcome {
        let losses = self.losses.entry(call.clone()).or_default();
        *losses += 1;
        if *losses < MOST_LOSSES {
            Outcome::Lost
        } else {
            Outcome::Unknown { reason: format!("{losses} workers were lost while they had the call") }
        }
    }

    fn keep(&mut self, kept: Kept) -> OutputRef {
        self.inline_bytes += kept.inline_text().map_or(0, str::len);
        self.image.outputs.push(kept);
        OutputRef((self.image.outputs.len() - 1).to_string())
    }

    fn resolved(&mut self, step: String, Judged { resolution, doubt, facts }: Judged) -> Event {
        if let Resolution::Ready { elements, .. } = resolution {
            if self.calls + elements.unwrap_or(1) > MOST_CALLS {
                return Event::Resolved {
                    step,
                    resolution: Resolution::Failed {
                        error: format!("on Temporal a run makes at most {MOST_CALLS} calls"),
                    },
                };
            }
            self.calls += elements.unwrap_or(1);
        }
        if let Some((reason, calls)) = doubt {
            let tool = self.approved.tool(&step).1.name.clone();
            self.approved.doubts.insert(step.clone(), StepCalls { step: step.clone(), tool, reason, calls, facts });
        }
        Event::Resolved { step, resolution }
    }

    /// Applies an event, and those that follow from it without a worker.
    pub fn offer(&mut self, now: Millis, event: Event) -> Result<(), Refusal> {
        let mut effects = VecDeque::from(self.machine.apply(now, &event)?);
        while let Some(effect) = effects.pop_front() {
            let next = match effect {
                Effect::Resolve { step } => {
                    *self.resolutions.entry(step.clone()).or_default() += 1;
                    self.resolve(&step).map(|judged| self.resolved(step, judged))
                }
                Effect::Call { call, attempt, timeout_ms } => match self.job(&call) {
                    Ok(job) => self.order_call(call, attempt, timeout_ms, job),
                    Err(error) => Some(Event::CallEnded { call, attempt, outcome: Outcome::Failed { error } }),
                },
                Effect::LookUp { call, attempt, handle, timeout_ms } => {
                    self.order_call(call, attempt, timeout_ms, Job::LookUp(handle))
                }
                Effect::AskConsent { steps } => {
                    self.ask_consent(now, &steps);
                    None
                }
                Effect::Wake { at } => {
                    self.wakes.push(at);
                    None
                }
                // Calls are stopped only when the run ends, and Temporal then tells their workers.
                Effect::Abort { .. } => None,
            };
            effects.extend(next.into_iter().flat_map(|event| self.machine.apply(now, &event).unwrap_or_default()));
        }
        self.forget_ended_steps();
        if self.machine.status().has_ended() {
            self.orders.clear();
            self.void_requests(now);
        }
        self.image.is_unattended &= self.is_draining || self.machine.status() == RunStatus::Running;
        self.image.version += 1;
        self.image.heading.updated_at = now;
        Ok(())
    }

    /// Gives an event only if the call cannot be ordered.
    fn order_call(&mut self, call: CallId, attempt: u32, timeout_ms: Option<u64>, job: Job) -> Option<Event> {
        let (digest, tool) = self.approved.tool(&call.step);
        // Every call in flight may use all its room.
        let share = INLINE_BYTES_A_RUN.saturating_sub(self.inline_bytes) / self.machine.snapshot().limits.jobs.max(1);

        let task = CallTask {
            tool: tool.name.clone(),
            digest: digest.clone(),
            job,
            info: CallInfo::of(&self.image.heading.id, &self.machine, &call).unwrap_or_default(),
            attempt,
            timeout_ms,
            lacks_consent: !self.has_consent(&call.step),
            room: share.clamp(ALWAYS_INLINE, INLINE_BYTES),
            tokens_left: self.image.setup.max_tokens.map(|most| most.saturating_sub(self.image.usage.tokens())),
        };
        let error = self.order(&call.step, Activity::Call(call.clone(), attempt), Packed::of(&task)).err()?;
        Some(Event::CallEnded { call, attempt, outcome: Outcome::Failed { error } })
    }

    fn order(&mut self, step: &str, activity: Activity, task: Packed) -> Result<(), String> {
        if task.bytes() > crate::workflow::PAYLOAD_BYTES {
            return Err("the step's values are too large for one of Temporal's payloads".to_owned());
        }
        let source = self.machine.position(step).map(|at| self.machine.snapshot().specs[at].queue.clone());
        self.orders.push_back(Order { activity, source: source.unwrap_or_default(), task });
        Ok(())
    }
}
