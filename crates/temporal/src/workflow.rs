//! The workflow: it turns the driver's orders into activities and timers, and hands back what comes of them.

use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use planwright_core::run::{Event, Millis};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, ContinueAsNewOptions, MemoValue, SyncWorkflowContext, WorkflowContext, WorkflowContextView,
    WorkflowResult,
};

use crate::activities::{Calls, RESOLVE_ATTEMPTS};
use crate::coordinator::{Activity, Coordinator, Order, Rejection};
use crate::wire::{PAYLOAD_BYTES, Packed};

pub const MEMO: &str = "planwright";

/// Well inside Temporal's 51,200 events, 50 MB and 2,000 updates, and quick to replay.
const HISTORY_EVENTS: u32 = 6000;
const HISTORY_BYTES: usize = 16 << 20;
/// A worker that has been silent for this long is taken to be lost.
const SILENCE: Duration = Duration::from_secs(15);

/// The worker keeps each call's own timeout.
const LONGEST_CALL: Duration = Duration::from_hours(24 * 365);

pub fn queue_of(base: &str, source: &str) -> String {
    use planwright_tools::sources::{jq, refusal};
    // `jq` and the tool that only fails a step belong to no source, so every worker has them.
    if [jq::SOURCE, refusal::TOOL].contains(&source) { base.to_owned() } else { format!("{base}.{source}") }
}

fn millis(time: Option<SystemTime>) -> Millis {
    time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).map_or(0, |time| time.as_millis() as Millis)
}

/// An update replies with the reason why it was not taken, if there is one.
fn reply(update: impl FnOnce() -> Result<(), Rejection>) -> Option<String> {
    update().err().map(|rejection| rejection.to_string())
}

enum Arrival {
    Reply { activity: Activity, sent_bytes: usize, reply: Option<Packed> },
    Time(Millis),
}

#[workflow]
pub struct PlanRun {
    coordinator: Coordinator,
}

#[workflow_methods]
impl PlanRun {
    /// A panic fails only this try, so the run waits for a worker that can read it.
    #[init]
    fn new(_context: &WorkflowContextView, state: Packed) -> Self {
        Self {
            coordinator: state
                .open()
                .map_err(Rejection::from)
                .and_then(Coordinator::new)
                .unwrap_or_else(|cause| panic!("{cause}")),
        }
    }

    #[run(name = "planwright.run")]
    pub async fn run(context: &mut WorkflowContext<Self>) -> WorkflowResult<Packed> {
        let mut history = History { context, pending: Vec::new(), activities: 0, ordered: 0, sent_bytes: 0, bytes: 0 };
        history.drive().await
    }

    #[update]
    pub fn decide(&mut self, context: &mut SyncWorkflowContext<Self>, update: Packed) -> Option<String> {
        reply(|| self.coordinator.decide(millis(context.workflow_time()), update.open()?))
    }

    #[update]
    pub fn amend(&mut self, _context: &mut SyncWorkflowContext<Self>, amendment: Packed) -> Option<String> {
        reply(|| self.coordinator.amend(amendment.open()?))
    }

    #[update]
    pub fn resume(&mut self, context: &mut SyncWorkflowContext<Self>, resumption: Packed) -> Option<String> {
        reply(|| {
            Ok(resumption.open().map(|opened| self.coordinator.resume(millis(context.workflow_time()), opened))?)
        })
    }

    #[update]
    pub fn store_handle(&mut self, context: &mut SyncWorkflowContext<Self>, handle: Packed) -> bool {
        handle.open().is_ok_and(|handle| self.coordinator.store_handle(millis(context.workflow_time()), handle))
    }

    #[query(name = "image")]
    pub fn look(&self, _context: &WorkflowContextView, known_version: Option<u64>) -> Option<Packed> {
        (known_version != Some(self.coordinator.version())).then(|| Packed::of(&self.coordinator.state()))
    }
}

/// One execution of the workflow.
struct History<'a> {
    context: &'a WorkflowContext<PlanRun>,
    pending: Vec<LocalBoxFuture<'a, Arrival>>,
    activities: usize,
    ordered: u64,
    /// Of the activities in flight.
    sent_bytes: usize,
    bytes: usize,
}

impl<'a> History<'a> {
    async fn drive(&mut self) -> WorkflowResult<Packed> {
        let (context, mut listed) = (self.context, None);
        let now = || millis(context.workflow_time());
        context.state_mut(|run| run.coordinator.take_over(now()));
        loop {
            let is_full = context.history_length() > HISTORY_EVENTS || self.bytes > HISTORY_BYTES;
            if is_full {
                context.state_mut(|run| run.coordinator.drain(now()));
            }
            self.send_orders();
            let (heading, requests, version) =
                context.state(|run| (run.coordinator.heading(), run.coordinator.requests(), run.coordinator.version()));
            let (has_ended, news) = (heading.status.has_ended(), Some((heading.status, requests)));
            if std::mem::replace(&mut listed, news) != news {
                // A list that lags behind is no reason to stop the run.
                let _ = context.upsert_memo([(MEMO, Some(MemoValue::new(heading)))]);
            }
            if has_ended || (is_full && self.activities == 0) {
                let state = context.state(|run| Packed::of(&run.coordinator.state()));
                if has_ended {
                    return Ok(state);
                }
                context.continue_as_new(state, ContinueAsNewOptions::default())?;
            }
            let mut changed = std::pin::pin!(context.wait_condition(move |run| run.coordinator.version() != version));
            let woken = poll_fn(|task| match self.first_arrival(task) {
                Some(arrival) => Poll::Ready(Ok(Some(arrival))),
                None => changed.poll_unpin(task).map(|changed| changed.map(|()| None)),
            });
            let woken = woken.await.ok().filter(|_| !context.cancellation_token().is_cancelled());
            match woken {
                Some(Some(Arrival::Reply { activity, sent_bytes, reply })) => {
                    self.activities -= 1;
                    self.sent_bytes -= sent_bytes;
                    self.bytes += reply.as_ref().map_or(0, Packed::bytes);
                    context.state_mut(|run| run.coordinator.arrive(now(), activity, reply));
                }
                Some(Some(Arrival::Time(at))) => context.state_mut(|run| run.coordinator.wake(now().max(at))),
                Some(None) => {}
                // Someone has cancelled the workflow with Temporal's own tools.
                None => drop(context.state_mut(|run| run.coordinator.offer(now(), Event::Cancelled))),
            }
        }
    }

    /// They are looked at in the order of their start, which a replay repeats.
    fn first_arrival(&mut self, task: &mut std::task::Context<'_>) -> Option<Arrival> {
        let ready = |(at, pending): (usize, &mut LocalBoxFuture<'a, Arrival>)| match pending.poll_unpin(task) {
            Poll::Ready(arrival) => Some((at, arrival)),
            Poll::Pending => None,
        };
        let (at, arrival) = self.pending.iter_mut().enumerate().find_map(ready)?;
        drop(self.pending.remove(at));
        Some(arrival)
    }

    fn send_orders(&mut self) {
        let context = self.context;
        for at in context.state_mut(|run| std::mem::take(&mut run.coordinator.wakes)) {
            let timer = context.timer(Duration::from_millis(at.saturating_sub(millis(context.workflow_time())).max(1)));
            self.pending.push(timer.map(move |_| Arrival::Time(at)).boxed_local());
        }
        // All that one workflow task starts travels in one message.
        while self.sent_bytes < PAYLOAD_BYTES
            && let Some(order) = context.state_mut(|run| run.coordinator.orders.pop_front())
        {
            self.send(order);
        }
    }

    fn send(&mut self, Order { activity, source, task }: Order) {
        let (queue, sent_bytes) = (queue_of(self.context.task_queue(), &source), task.bytes());
        self.activities += 1;
        self.ordered += 1;
        self.sent_bytes += sent_bytes;
        self.bytes += sent_bytes;
        // Whether a call is made again is for the machine to say, and never for Temporal.
        let (step, attempts) = match &activity {
            Activity::Call(call, _) => (&call.step, 1),
            Activity::Resolve(step, _) => (step, RESOLVE_ATTEMPTS),
        };
        let options = ActivityOptions::with_start_to_close_timeout(LONGEST_CALL)
            .activity_id(format!("{} {queue}", self.ordered))
            .task_queue(queue)
            .summary(planwright_core::text::clip(step, 60).into_owned())
            .heartbeat_timeout(SILENCE)
            .retry_policy(RetryPolicy::builder().maximum_attempts(attempts).build())
            .build();
        let reply = match activity {
            Activity::Call(..) => self.context.execute_activity(Calls::call, task, options).boxed_local(),
            Activity::Resolve(..) => self.context.execute_activity(Calls::resolve, task, options).boxed_local(),
        };
        self.pending
            .push(reply.map(move |reply| Arrival::Reply { activity, sent_bytes, reply: reply.ok() }).boxed_local());
    }
}
