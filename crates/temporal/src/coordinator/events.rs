//! Applies events to the machine, and turns its effects into orders.

use std::collections::VecDeque;

use planwright_core::approval::StepCalls;
use planwright_core::run::{
    CallId, CallState, Effect, Event, Millis, Outcome, OutputRef, Phase, Refusal, Resolution, RunStatus, StepState,
};
use planwright_tools::call::CallInfo;
use planwright_tools::sources::model;

use super::{Activity, Coordinator};
use crate::state::{ResumeUpdate, StoredOutput};
use crate::tasks::{CallTask, Ended, Handle, Job, Judged};
use crate::wire::Packed;

/// Outputs that the history holds: for one call, and for a whole run, which must fit one payload.
const INLINE_BYTES: usize = 128 << 10;
const INLINE_BYTES_A_RUN: usize = 1 << 20;
/// A pointer to the output store would take as much.
const ALWAYS_INLINE: usize = 96;
/// Temporal allows a workflow 2,000 pending activities.
const MOST_JOBS: usize = 500;
/// The record of each stays in the state, which must fit one payload.
const MOST_CALLS: usize = 20_000;
/// A call that takes down every worker that gets it must not go round for ever.
const MOST_LOSSES: u32 = 5;

fn failed(call: CallId, attempt: u32, error: impl ToString) -> Vec<Event> {
    vec![Event::CallEnded { call, attempt, outcome: Outcome::Failed { error: error.to_string() } }]
}

impl Coordinator {
    /// Goes on from where the history before has stopped.
    pub fn take_over(&mut self, now: Millis) {
        // The client's clock may be ahead, and lists are in the order of this time.
        self.state.heading.created_at = self.state.heading.created_at.min(now);
        if self.machine.snapshot().phase == Phase::Driven {
            // Not a resumption, which would try every held call again.
            let _ = self.offer(now, Event::Tick);
        }
        if let Some(resumption) = self.state.resumption.take() {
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
    pub fn resume(&mut self, now: Millis, ResumeUpdate { mut limits, unattended }: ResumeUpdate) {
        if self.is_draining {
            self.state.resumption = Some(ResumeUpdate { limits, unattended });
            return;
        }
        if self.machine.snapshot().phase == Phase::Unapproved {
            return;
        }
        limits.jobs = limits.jobs.clamp(1, MOST_JOBS);
        // Each call may spend all that is left of the cap, since workers share no meter.
        limits.queues.extend(self.state.setup.max_tokens.map(|_| (model::SOURCE.to_owned(), 1)));
        let _ = self.offer(now, Event::Paused);
        self.state.is_unattended = unattended;
        let _ = self.offer(now, Event::Resumed { limits });
    }

    pub fn store_handle(&mut self, now: Millis, Handle { call, attempt, handle }: Handle) -> bool {
        self.offer(now, Event::HandleStored { call, attempt, handle }).is_ok()
    }

    /// `reply` is `None` if the worker was lost.
    pub fn arrive(&mut self, now: Millis, activity: Activity, reply: Option<Packed>) {
        let events = match activity {
            Activity::Resolve(step, turn) if self.resolutions.get(&step) != Some(&turn) => return,
            Activity::Resolve(step, _) => {
                let judged = match reply {
                    Some(reply) => reply.open().unwrap_or_else(Judged::failed),
                    None => Judged::failed("no worker could work out the step's values"),
                };
                self.resolved(step, judged)
            }
            Activity::Call(call, attempt) => {
                let outcome = match reply.map(|reply| reply.open::<Ended>()) {
                    Some(Ok(Ended { result, usage })) => {
                        self.state.usage += usage.unwrap_or_default();
                        match result {
                            Ok(stored) => Outcome::Succeeded { output: self.keep(stored) },
                            Err(outcome) => self.fitted(outcome),
                        }
                    }
                    Some(Err(error)) => Outcome::Unknown { reason: error.to_string() },
                    None => self.lost(&call),
                };
                vec![Event::CallEnded { call, attempt, outcome }]
            }
        };
        for event in events {
            // A cancellation may have overtaken it.
            let _ = self.offer(now, event);
        }
    }

    /// Errors stay in the state too, so they get shorter once it is full.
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

    pub(super) fn keep(&mut self, stored: StoredOutput) -> OutputRef {
        self.inline_bytes += stored.inline_text().map_or(0, str::len);
        self.state.outputs.push(stored);
        OutputRef((self.state.outputs.len() - 1).to_string())
    }

    /// The events for a step whose values are known. There is no `Resolved` among them if it must be judged again.
    fn resolved(&mut self, step: String, Judged { resolution, to_confirm, facts, digests }: Judged) -> Vec<Event> {
        let mut events = Vec::new();
        if let Resolution::Ready { elements, .. } = resolution {
            events.extend(self.kept_calls(&step, elements, &digests));
            let steps = &self.approved.steps;
            let reason = self.spares.may_be_repeated_by(&steps[&step], |id| steps.contains_key(id));
            if let Some(reason) = reason.filter(|_| !self.approved.insists.contains_key(&step)) {
                // The step is judged again, for the calls that a person must now be shown.
                self.approved.insists.insert(step.clone(), reason);
                events.extend(self.resolve(step));
                return events;
            }
            if self.calls + elements.unwrap_or(1) > MOST_CALLS {
                let error = format!("on Temporal a run makes at most {MOST_CALLS} calls");
                events.push(Event::Resolved { step, resolution: Resolution::Failed { error } });
                return events;
            }
            self.calls += elements.unwrap_or(1);
        }
        let tool = &self.approved.tool(&step).1;
        let (name, resolution) = (tool.name.clone(), self.approved.coverage.limit(tool, resolution));
        if let Some((reason, calls)) = to_confirm {
            self.approved
                .to_confirm
                .insert(step.clone(), StepCalls { step: step.clone(), tool: name, reason, calls, facts });
        }
        events.push(Event::Resolved { step, resolution });
        events
    }

    /// The calls that the step need not make, because they were made before a retry.
    fn kept_calls(&mut self, step: &str, elements: Option<usize>, digests: &[Option<String>]) -> Option<Event> {
        self.machine.progress(step).filter(|own| own.state == StepState::Resolving && own.calls.is_empty())?;
        let calls = self.spares.give_back(digests);
        for record in calls.iter().filter_map(|(_, call)| call.record) {
            self.state.earlier_calls[record as usize].is_spare = false;
        }
        (!calls.is_empty()).then(|| Event::Kept { step: step.to_owned(), elements, calls })
    }

    /// Gives no event if a worker has been asked.
    fn resolve(&mut self, step: String) -> Vec<Event> {
        *self.resolutions.entry(step.clone()).or_default() += 1;
        self.judge_or_order(&step).map(|judged| self.resolved(step, judged)).unwrap_or_default()
    }

    /// Applies an event, and those that follow from it without a worker.
    pub fn offer(&mut self, now: Millis, event: Event) -> Result<(), Refusal> {
        let mut effects = VecDeque::from(self.machine.apply(now, &event)?);
        while let Some(effect) = effects.pop_front() {
            let next = match effect {
                Effect::Resolve { step } => self.resolve(step),
                Effect::Call { call, attempt, timeout_ms } => match self.job(&call) {
                    Ok(job) => self.order_call(call, attempt, timeout_ms, job),
                    Err(error) => failed(call, attempt, error),
                },
                Effect::LookUp { call, attempt, handle, timeout_ms } => {
                    self.order_call(call, attempt, timeout_ms, Job::LookUp(handle))
                }
                Effect::AskConsent { steps } => {
                    self.ask_consent(now, &steps);
                    Vec::new()
                }
                Effect::Wake { at } => {
                    self.wakes.push(at);
                    Vec::new()
                }
                // Calls are stopped only when the run ends, and Temporal then tells their workers.
                Effect::Abort { .. } => Vec::new(),
            };
            effects.extend(next.into_iter().flat_map(|event| self.machine.apply(now, &event).unwrap_or_default()));
        }
        self.forget_ended_steps();
        if self.machine.status().has_ended() {
            self.orders.clear();
            self.void_requests(now);
        }
        self.state.is_unattended &= self.is_draining || self.machine.status() == RunStatus::Running;
        self.state.version += 1;
        self.state.heading.updated_at = now;
        Ok(())
    }

    /// Gives an event only if the call cannot be ordered.
    fn order_call(&mut self, call: CallId, attempt: u32, timeout_ms: Option<u64>, job: Job) -> Vec<Event> {
        let (digest, tool) = self.approved.tool(&call.step);
        // Every call in flight may use all its room.
        let share = INLINE_BYTES_A_RUN.saturating_sub(self.inline_bytes) / self.machine.snapshot().limits.jobs.max(1);

        let task = CallTask {
            tool: tool.name.clone(),
            digest: digest.clone(),
            job,
            info: CallInfo {
                retry: self.retries(),
                hints: self.approved.hints.get(&call.step).cloned().unwrap_or_default(),
                ..CallInfo::of(&self.state.heading.id, &self.machine, &call).unwrap_or_default()
            },
            attempt,
            timeout_ms,
            lacks_consent: !self.has_consent(&call.step),
            room: share.clamp(ALWAYS_INLINE, INLINE_BYTES),
            tokens_left: self.state.setup.max_tokens.map(|most| most.saturating_sub(self.state.usage.tokens())),
        };
        let ordered = self.order(&call.step, Activity::Call(call.clone(), attempt), Packed::of(&task));
        ordered.err().map(|error| failed(call, attempt, error)).unwrap_or_default()
    }
}
