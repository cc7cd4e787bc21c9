//! The loop that drives one run. All that is waiting goes into one transaction, and only then is anything started.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use elsa::sync::FrozenVec;
use planwright_core::approval::Subject;
use planwright_core::check::Plan;
use planwright_core::hints::{self, Hints};
use planwright_core::run::{CallId, CallState, Effect, Event, Millis, Outcome, RunStatus};
use planwright_models::chat::Usage;
use planwright_tools::call::{CallError, CallInfo, CallResult};
use planwright_tools::system::{SteadyClock, now};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::amended;
use super::heavy::Heavy;
use super::recorder::{Recorder, refuse_overdue};
use super::reporter::{Message, Report, Reporter};
use super::shapes::Watcher;
use super::spares::SpareCalls;
use super::values::Values;
use crate::attempt::{STOPPING_TIME, Work, sort_result};
use crate::driver::{Assignment, Resumption, RunError};
use crate::store::{Result, StagedOutput, Store};

const INBOX_INTERVAL: Duration = Duration::from_millis(50);
/// After Ctrl-C, how long a call that cannot be repeated has to finish before it is left in doubt.
const FINISHING_TIME: Duration = Duration::from_secs(2);

/// Drives the run until it ends, waits for a person, or is interrupted.
pub(super) async fn drive(store: &Store, assignment: &Assignment<'_>) -> Result<RunStatus, RunError> {
    let Resumption { run, limits, interrupt, .. } = &assignment.resumption;
    let (sender, mut messages) = mpsc::unbounded_channel();
    let amendments = FrozenVec::new();
    let mut run_loop = store.transaction(|| {
        let is_amended = store.inbox(run.key)?.iter().any(is_amendment);
        let recorder = Recorder::take_over(store, run.key)?;
        let mut run_loop = RunLoop::new(assignment, &amendments, recorder, sender);
        if is_amended {
            run_loop.take_amended_plan(store)?;
        }
        (run_loop.spares, run_loop.retries) = (SpareCalls(store.spare_calls(run.key)?), store.retries(run.key)?);
        run_loop.decide(store, vec![Event::Resumed { limits: limits.clone() }], Vec::new())?;
        Ok::<_, RunError>(run_loop)
    })?;
    let mut deadline = None;
    loop {
        run_loop.act();
        if run_loop.recorder.machine.status() != RunStatus::Running {
            break;
        }
        run_loop.do_heavy_work(store)?;
        if run_loop.wakes.is_empty() {
            run_loop.recorder.clock = SteadyClock::starting_at(now());
        }
        let wake =
            run_loop.wakes.first().map(|at| Duration::from_millis(at.saturating_sub(run_loop.recorder.clock.now())));
        let wake = if run_loop.resolved.is_empty() { wake } else { Some(Duration::ZERO) };
        let (mut events, mut arrived) = (Vec::new(), Vec::new());
        tokio::select! {
            biased;
            () = interrupt.requested(), if deadline.is_none() => {
                deadline = Some(Instant::now() + FINISHING_TIME);
                run_loop.stop_repeatable_calls();
                events.push(Event::Paused);
            }
            () = interrupt.insisted_on() => events.push(Event::Interrupted),
            _ = messages.recv_many(&mut arrived, usize::MAX) => {}
            () = tokio::time::sleep(wake.unwrap_or(INBOX_INTERVAL).min(INBOX_INTERVAL)) => {}
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            events.push(Event::Interrupted);
        }
        // Calls that were started together often end together, and then share a commit.
        tokio::task::yield_now().await;
        arrived.extend(std::iter::from_fn(|| messages.try_recv().ok()));
        let arrived = run_loop.receive(store, arrived)?;
        let due = run_loop.wakes.extract_if(..=run_loop.recorder.clock.now(), |_| true).count();
        events.extend((due > 0).then_some(Event::Tick));
        if arrived.is_empty() && !store.overdue_consents(run.key)?.is_empty() {
            store.transaction(|| {
                refuse_overdue(store, run.key)?.iter().try_for_each(|event| store.post(run.key, event))
            })?;
        }
        if !events.is_empty()
            || !arrived.is_empty()
            || !run_loop.resolved.is_empty()
            || !store.inbox(run.key)?.is_empty()
        {
            store.transaction(|| run_loop.decide(store, events, arrived))?;
        }
    }
    drop(messages);
    run_loop.stop_all_calls().await;
    Ok(run_loop.recorder.machine.status())
}

fn is_amendment(event: &Event) -> bool {
    matches!(event, Event::Revised { .. })
}

/// A call's message, with all that is slow about it done before the transaction.
struct Arrival {
    call: CallId,
    attempt: u32,
    received: Received,
}

enum Received {
    Output(StagedOutput),
    Ended(Outcome),
    Handle { handle: String, stored: oneshot::Sender<()> },
}

struct Start {
    call: CallId,
    attempt: u32,
    timeout_ms: Option<u64>,
    work: Result<Work, CallError>,
}

/// What a transaction has decided, held back until it is committed.
#[derive(Default)]
struct Decided {
    starts: Vec<Start>,
    aborts: Vec<CallId>,
    stored_handles: Vec<oneshot::Sender<()>>,
    changed_steps: Vec<usize>,
}

struct RunLoop<'a> {
    assignment: &'a Assignment<'a>,
    /// Holds each plan that has taken the place of the assignment's.
    amendments: &'a FrozenVec<Box<Plan>>,
    recorder: Recorder,
    values: Values<'a>,
    shapes: Watcher,
    spares: SpareCalls,
    retries: u32,
    hints: HashMap<String, Hints>,
    stored_usage: Usage,
    sender: mpsc::UnboundedSender<Message>,
    tasks: JoinSet<()>,
    in_flight: HashMap<CallId, CancellationToken>,
    wakes: BTreeSet<Millis>,
    decided: Decided,
    heavy: Heavy,
    /// What heavy steps have come to, for the next transaction.
    resolved: Vec<Event>,
}

impl<'a> RunLoop<'a> {
    fn new(
        assignment: &'a Assignment<'a>,
        amendments: &'a FrozenVec<Box<Plan>>,
        recorder: Recorder,
        sender: mpsc::UnboundedSender<Message>,
    ) -> Self {
        Self {
            assignment,
            amendments,
            recorder,
            values: Values::new(assignment),
            shapes: Watcher::default(),
            spares: SpareCalls::default(),
            retries: 0,
            hints: hints::of(assignment.plan.steps().iter()),
            stored_usage: assignment.meter.usage(),
            sender,
            tasks: JoinSet::new(),
            in_flight: HashMap::new(),
            wakes: BTreeSet::new(),
            decided: Decided::default(),
            heavy: Heavy::default(),
            resolved: Vec::new(),
        }
    }

    fn take_amended_plan(&mut self, store: &Store) -> Result<()> {
        let plan = self.amendments.push_get(Box::new(amended::plan(store, self.assignment)?));
        self.values.amend(plan);
        self.hints = hints::of(plan.steps().iter());
        self.assignment.resumption.observer.amended(plan);
        Ok(())
    }

    fn decide(&mut self, store: &Store, own: Vec<Event>, arrived: Vec<Arrival>) -> Result<()> {
        // A pause comes before the results, so that they start nothing new; everything else comes after, so that no
        // finished work is lost to a cancellation.
        let (pauses, others): (Vec<_>, Vec<_>) = own.into_iter().partition(|event| *event == Event::Paused);
        let mut posted = store.take_inbox(self.recorder.run)?;
        // An amendment was judged by the stored state, so it comes before anything that could start a step it changes.
        if let Some(last) = posted.iter().rposition(is_amendment) {
            self.take_amended_plan(store)?;
            posted.drain(..=last).try_for_each(|event| self.feed(store, event))?;
        }
        let cancels = posted.contains(&Event::Cancelled).then_some(Event::Paused);
        let resolved = std::mem::take(&mut self.resolved);
        pauses.into_iter().chain(cancels).chain(resolved).try_for_each(|event| self.feed(store, event))?;
        for Arrival { call, attempt, received } in arrived {
            let outcome = match received {
                Received::Output(staged) => Outcome::Succeeded { output: store.put_staged(self.recorder.run, staged)? },
                Received::Ended(outcome) => outcome,
                Received::Handle { handle, stored } => {
                    match self.recorder.apply(store, &Event::HandleStored { call, attempt, handle }) {
                        Ok(_) => self.decided.stored_handles.push(stored),
                        Err(RunError::Store(error)) => return Err(error),
                        Err(_) => {}
                    }
                    continue;
                }
            };
            self.feed(store, Event::CallEnded { call, attempt, outcome })?;
        }
        posted.into_iter().chain(others).try_for_each(|event| self.feed(store, event))?;
        self.values.end_transaction();
        let usage = self.assignment.meter.usage();
        if std::mem::replace(&mut self.stored_usage, usage) != usage {
            store.save_usage(self.recorder.run, usage)?;
        }
        self.decided.changed_steps = self.recorder.save(store)?;
        Ok(())
    }

    fn offer(&mut self, store: &Store, event: &Event) -> Result<Vec<Effect>> {
        self.spares.offer(store, &mut self.recorder, &mut self.values, self.assignment, event)
    }

    /// Applies an event, and those that follow from it without calling a tool.
    fn feed(&mut self, store: &Store, event: Event) -> Result<()> {
        let mut effects = VecDeque::from(self.offer(store, &event)?);
        while let Some(effect) = effects.pop_front() {
            match effect {
                Effect::Resolve { ref step } | Effect::Call { call: CallId { ref step, .. }, .. }
                    if self.heavy.holds(store, &self.recorder.machine, self.values.step(step))? =>
                {
                    self.heavy.effects.push(effect.clone())
                }
                Effect::Resolve { step } => {
                    let resolution = self.values.resolution(store, &self.recorder.machine, &step)?;
                    effects.extend(self.offer(store, &Event::Resolved { step, resolution })?);
                }
                // A preview is put to a person as a whole.
                Effect::AskConsent { .. } if self.assignment.coverage.only_reads => {}
                Effect::AskConsent { steps } => {
                    if let Some(review) = self.values.review(store, &self.recorder.machine, &steps)? {
                        store.ask_consent(self.recorder.run, &Subject::Step(review))?;
                    }
                }
                Effect::Call { call, attempt, timeout_ms } => {
                    let work = self.values.arguments(store, &self.recorder.machine, &call)?.map(Work::Call);
                    self.decided.starts.push(Start { call, attempt, timeout_ms, work });
                }
                Effect::LookUp { call, attempt, handle, timeout_ms } => {
                    self.decided.starts.push(Start { call, attempt, timeout_ms, work: Ok(Work::LookUp(handle)) });
                }
                Effect::Abort { call } => self.decided.aborts.push(call),
                Effect::Wake { at } => drop(self.wakes.insert(at)),
            }
        }
        Ok(())
    }

    /// Works out the values that were too large for a transaction, and starts the calls that waited for them.
    fn do_heavy_work(&mut self, store: &Store) -> Result<()> {
        for effect in std::mem::take(&mut self.heavy.effects) {
            match effect {
                Effect::Resolve { step } => {
                    let resolution = self.values.resolution(store, &self.recorder.machine, &step)?;
                    self.resolved.push(Event::Resolved { step, resolution });
                }
                Effect::Call { call, attempt, timeout_ms } => {
                    let work = self.values.arguments(store, &self.recorder.machine, &call)?.map(Work::Call);
                    self.start(Start { call, attempt, timeout_ms, work });
                }
                _ => {}
            }
        }
        self.values.end_transaction();
        Ok(())
    }

    fn is_repeatable(&self, call: &CallId) -> bool {
        self.values.step(&call.step).is_some_and(|step| self.values.plan.tool(step).is_repeatable())
    }

    /// Progress notes are shown and not stored, so they cost no commit.
    fn receive(&mut self, store: &Store, messages: Vec<Message>) -> Result<Vec<Arrival>> {
        let mut arrivals = Vec::with_capacity(messages.len());
        for Message { call, attempt, report } in messages {
            let received = match report {
                Report::Ended(result) => self.end_of(store, &call, result)?,
                Report::Handle { handle, stored } => Received::Handle { handle, stored },
                Report::Progress(note) => {
                    self.assignment.resumption.observer.progress(&call, &self.assignment.toolbox.secrets().hide(&note));
                    continue;
                }
            };
            arrivals.push(Arrival { call, attempt, received });
        }
        Ok(arrivals)
    }

    fn end_of(&mut self, store: &Store, call: &CallId, result: CallResult) -> Result<Received> {
        let Assignment { resumption, toolbox, keeps_shapes, .. } = self.assignment;
        let was_stopped = self.in_flight.remove(call).is_some_and(|stop| stop.is_cancelled());
        let is_cut_off = result.as_ref().is_err_and(|error| !matches!(error, CallError::Held(_)));
        if is_cut_off && was_stopped && resumption.interrupt.is_requested() && self.is_repeatable(call) {
            return Ok(Received::Ended(Outcome::NotStarted));
        }
        let output =
            match sort_result(self.values.admit(store, &self.recorder.machine, call, result)?, toolbox.secrets()) {
                Ok(output) => output,
                Err(outcome) => return Ok(Received::Ended(outcome)),
            };
        if let Some(step) = self.values.step(&call.step).filter(|_| *keeps_shapes) {
            self.shapes.see(store, self.values.plan.tool(step), &output, toolbox.secrets())?;
        }
        store.stage_output(self.recorder.run, output, toolbox.secrets()).map(Received::Output)
    }

    fn act(&mut self) {
        let Decided { starts, aborts, stored_handles, changed_steps } = std::mem::take(&mut self.decided);
        starts.into_iter().for_each(|start| self.start(start));
        aborts.iter().filter_map(|call| self.in_flight.get(call)).for_each(CancellationToken::cancel);
        stored_handles.into_iter().for_each(|stored| stored.send(()).unwrap_or_default());
        let state = self.recorder.machine.snapshot();
        for at in changed_steps.iter().filter(|at| state.progress[**at].state.has_ended()) {
            self.values.forget(&state.specs[*at].id);
        }
        self.assignment.resumption.observer.changed(&self.recorder.machine, &changed_steps);
        while self.tasks.try_join_next().is_some() {}
    }

    fn start(&mut self, Start { call, attempt, timeout_ms, work }: Start) {
        let state = self.recorder.machine.progress(&call.step).map(|progress| &progress.calls[call.element].state);
        // A later event of the same transaction may have ended the run.
        let Some(step) = self.values.step(&call.step).filter(|_| state == Some(&CallState::Running)) else { return };

        let caller = self.assignment.listed.caller(self.values.plan.tool(step));
        let timeout = self.assignment.listed.timeout(self.values.plan.tool(step), timeout_ms);
        let reporter =
            Reporter { call: call.clone(), attempt, driver: self.sender.clone(), meter: self.assignment.meter.clone() };
        match caller.and_then(|caller| Ok((caller, work?))) {
            Ok((caller, work)) => {
                let info = CallInfo::of(self.assignment.resumption.run.id.as_str(), &self.recorder.machine, &call)
                    .unwrap_or_default();
                let hints = self.hints.get(&call.step).cloned().unwrap_or_default();
                let info = CallInfo { retry: Some(self.retries).filter(|count| *count > 0), hints, ..info };
                let stop = self.in_flight.entry(call).insert_entry(CancellationToken::new()).get().clone();
                self.tasks.spawn(reporter.run(caller, step.tool.clone(), info, work, timeout, stop));
            }
            Err(error) => reporter.send(Report::Ended(Err(error))),
        }
    }

    fn stop_repeatable_calls(&self) {
        self.in_flight.iter().filter(|(call, _)| self.is_repeatable(call)).for_each(|(_, stop)| stop.cancel());
    }

    async fn stop_all_calls(&mut self) {
        // Work that has a handle goes on elsewhere, and the next driver finds it.
        let is_detached = |call: &CallId| {
            self.recorder
                .machine
                .progress(&call.step)
                .is_some_and(|step| step.calls[call.element].state == CallState::Detached)
        };
        let stopped: Vec<_> =
            self.in_flight.iter().filter(|(call, _)| !is_detached(call)).map(|(_, stop)| stop.cancel()).collect();
        if stopped.is_empty() {
            return self.tasks.shutdown().await;
        }
        let _ = tokio::time::timeout(STOPPING_TIME, async { while self.tasks.join_next().await.is_some() {} }).await;
    }
}
