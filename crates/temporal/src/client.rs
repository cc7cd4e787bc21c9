//! Starts, reads and decides runs on Temporal, for callers that block.

use std::collections::HashSet;
use std::sync::{Arc, Once, mpsc};
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use planwright_core::output::Output;
use planwright_core::run::CallId;
use planwright_engine::driver::RunError;
use temporalio_client::errors::{
    WorkflowInteractionError, WorkflowQueryError, WorkflowStartError, WorkflowUpdateError,
};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_client::{
    Client, NamespacedClient, WorkflowExecutionStatus, WorkflowHandle, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::MemoValues;
use temporalio_common::protos::temporal::api::common::v1::WorkflowExecution;
use temporalio_common::protos::temporal::api::enums::v1::PendingActivityState;
use temporalio_common::protos::temporal::api::workflow::v1::PendingActivityInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1::DeleteWorkflowExecutionRequest;
use tokio::runtime::{Builder, Handle};
use tokio::time::{sleep, timeout};

use crate::error::{failed, refused, unreachable};
use crate::outputs::Outputs;
use crate::state::{DecisionUpdate, Heading, ResumeUpdate, STATE_FORMAT, StoredOutput, WorkflowState};
use crate::target::Target;
use crate::wire::{PAYLOAD_BYTES, Packed};
use crate::worker::pollers;
use crate::workflow::{MEMO, PlanRun};

/// Leaves a run room for its progress and its outputs.
const PLAN_BYTES: usize = 512 << 10;
const PATIENCE: Duration = Duration::from_secs(60);
const UNSERVED_AFTER: Duration = Duration::from_secs(3);

/// The server sometimes cancels a request that its caller still waits for, and the SDK does not send that again.
async fn uncancelled<T, E: std::error::Error, F: Future<Output = Result<T, E>>>(ask: impl Fn() -> F) -> Result<T, E> {
    for milliseconds in [50, 200, 1000] {
        match ask().await {
            // Few of the SDK's errors give their status as a source, but all show it.
            Err(error) if error.to_string().contains(Code::Cancelled.description()) => {}
            answer => return answer,
        }
        sleep(Duration::from_millis(milliseconds)).await;
    }
    ask().await
}

#[derive(Default)]
pub struct Observation {
    /// `None` if the run is still at the version that was known.
    pub state: Option<WorkflowState>,
    /// The queues in which a call has waited for some seconds.
    pub unserved: Vec<String>,
    /// The latest word of each call in flight on how far it is.
    pub notes: Vec<(CallId, String)>,
}

#[derive(Clone)]
pub struct Connected {
    /// Of a thread of its own, since callers may block the only thread of theirs.
    runtime: Handle,
    client: Client,
    task_queue: String,
    outputs: Outputs,
    stand_in: Arc<Once>,
}

fn block_on<T: Send + 'static>(
    runtime: &Handle,
    work: impl Future<Output = Result<T, RunError>> + Send + 'static,
) -> Result<T, RunError> {
    let (sender, result) = mpsc::channel();
    runtime.spawn(async move { sender.send(timeout(PATIENCE, work).await).unwrap_or_default() });
    result.recv().map_err(failed)?.map_err(failed)?
}

impl Connected {
    pub fn to(target: Target) -> Result<Self, RunError> {
        let threads = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let runtime = threads.handle().clone();
        std::thread::spawn(move || threads.block_on(std::future::pending::<()>()));
        let (outputs, task_queue) = (Outputs::open(target.outputs.as_deref())?, target.task_queue.clone());
        let client = block_on(&runtime, async move { Ok(target.connect().await?) })?;
        Ok(Self { runtime, client, task_queue, outputs, stand_in: Arc::new(Once::new()) })
    }

    fn with<T: Send + 'static, F>(
        &self,
        run: &str,
        work: impl FnOnce(Self, WorkflowHandle<Client, PlanRun>) -> F,
    ) -> Result<T, RunError>
    where
        F: Future<Output = Result<T, RunError>> + Send + 'static,
    {
        block_on(&self.runtime, work(self.clone(), self.client.get_workflow_handle(run)))
    }

    /// Only a workflow's code can answer a query or an update, so this process runs it if no other does.
    async fn answered<T>(&self, request: impl Future<Output = T>) -> T {
        let help = async {
            sleep(Duration::from_millis(300)).await;
            // Temporal goes on listing a worker for minutes after its end.
            if self.has_workers().await {
                sleep(Duration::from_secs(6)).await;
            }
            self.stand_in.call_once(|| {
                let own = self.clone();
                std::thread::spawn(move || {
                    own.runtime.block_on(crate::worker::stand_in(own.client.clone(), &own.task_queue))
                });
            });
            std::future::pending().await
        };
        tokio::select! { answer = request => answer, never = help => never }
    }

    async fn has_workers(&self) -> bool {
        let pollers = pollers(&self.client, &self.task_queue).await;
        pollers.is_ok_and(|pollers| pollers.iter().any(|identity| identity != crate::worker::STAND_IN))
    }

    async fn sight(
        self,
        workflow: WorkflowHandle<Client, PlanRun>,
        known: Option<u64>,
    ) -> Result<Observation, RunError> {
        let described = match uncancelled(|| workflow.describe(Default::default())).await {
            Err(WorkflowInteractionError::NotFound(_)) => return Err(RunError::NotFound),
            described => described.map_err(failed)?,
        };
        let heading: Option<Heading> = described.memo().get(MEMO).ok().flatten();
        let packed = match described.status() {
            _ if !described.memo().contains_key(MEMO) => return Err(RunError::NotFound),
            WorkflowExecutionStatus::Completed
                if known.is_some() && heading.is_some_and(|heading| heading.version == known) =>
            {
                None
            }
            WorkflowExecutionStatus::Completed => {
                Some(uncancelled(|| workflow.get_result(Default::default())).await.map_err(failed)?)
            }
            WorkflowExecutionStatus::Running | WorkflowExecutionStatus::ContinuedAsNew => {
                let own = Self { task_queue: described.task_queue().to_owned(), ..self };
                own.answered(uncancelled(|| query(&workflow, known))).await.map_err(failed)?
            }
            status => {
                return Err(refused(format!("the run was stopped in Temporal itself, where it is {status:?}")));
            }
        };
        let state = packed.map(|packed| packed.open::<WorkflowState>()).transpose().map_err(refused)?;
        if state.as_ref().is_some_and(|state| state.format > STATE_FORMAT) {
            return Err(refused("a newer release of Planwright started this run"));
        }
        let pending = &described.raw().pending_activities;
        Ok(Observation { state, unserved: unserved(pending), notes: pending.iter().filter_map(note).collect() })
    }
}

/// Temporal never hands a query on when the process that took it goes away, so it is asked again.
async fn query(
    workflow: &WorkflowHandle<Client, PlanRun>,
    known: Option<u64>,
) -> Result<Option<Packed>, WorkflowQueryError> {
    let ask = || workflow.query(PlanRun::look, known, Default::default());
    for seconds in [3, 6, 12] {
        if let Ok(answer) = timeout(Duration::from_secs(seconds), ask()).await {
            return answer;
        }
    }
    ask().await
}

/// The queues in which calls have waited for a while, and none is being made.
fn unserved(pending: &[PendingActivityInfo]) -> Vec<String> {
    let queue = |call: &PendingActivityInfo| call.activity_id.split_once(' ').map(|(_, queue)| queue.to_owned());
    let (waiting, started): (Vec<_>, Vec<_>) =
        pending.iter().partition(|call| call.state() == PendingActivityState::Scheduled);
    let age = |call: &PendingActivityInfo| SystemTime::try_from(call.scheduled_time?).ok()?.elapsed().ok();
    let overdue =
        waiting.into_iter().filter(|call| age(call).is_some_and(|age| age > UNSERVED_AFTER)).filter_map(queue);
    overdue.filter(|name| !started.iter().any(|call| queue(call).as_ref() == Some(name))).collect()
}

fn note(call: &PendingActivityInfo) -> Option<(CallId, String)> {
    serde_json::from_slice(&call.heartbeat_details.as_ref()?.payloads.first()?.data).ok()
}

fn fitted(state: &WorkflowState) -> Result<Packed, RunError> {
    let packed = Packed::of(state);
    if packed.bytes() > PAYLOAD_BYTES {
        return Err(refused("the run has grown too large for one of Temporal's payloads; start a new one"));
    }
    Ok(packed)
}

fn updated(reply: Result<Option<String>, WorkflowUpdateError>) -> Result<(), RunError> {
    match reply {
        Ok(refusal) => refusal.map_or(Ok(()), |refusal| Err(refused(refusal))),
        Err(WorkflowUpdateError::NotFound(_)) => Err(refused("the run has already ended")),
        Err(error) => Err(failed(error)),
    }
}

impl Connected {
    /// False if a run of that id is there already.
    pub fn start(&self, state: &WorkflowState) -> Result<bool, RunError> {
        let packed = Packed::of(state);
        if packed.bytes() > PLAN_BYTES {
            return Err(refused(format!(
                "on Temporal a plan with its tools and inputs may take {} KiB once compressed, and this takes {}",
                PLAN_BYTES >> 10,
                packed.bytes() >> 10
            )));
        }
        self.execute(state, packed, WorkflowIdReusePolicy::RejectDuplicate)
    }

    /// Takes up a run that has ended, in a new execution. False if another client has been first.
    pub fn start_again(&self, state: &WorkflowState) -> Result<bool, RunError> {
        self.execute(state, fitted(state)?, WorkflowIdReusePolicy::AllowDuplicate)
    }

    pub fn amend(&self, amendment: &WorkflowState) -> Result<(), RunError> {
        let packed = fitted(amendment)?;
        self.with(&amendment.heading.id, |own, workflow| async move {
            updated(own.answered(workflow.execute_update(PlanRun::amend, packed, Default::default())).await)
        })
    }

    /// Removes each execution of the run, and the outputs that it has in the output store.
    pub fn delete(&self, run: &str) -> Result<(), RunError> {
        let workflow_id = run.to_owned();
        self.with(run, |own, _| async move {
            let query = format!("WorkflowId = '{workflow_id}' AND ExecutionStatus != 'Running'");
            let executions: Vec<_> = own.client.list_workflows(query, Default::default()).collect().await;
            // The oldest first, so that an earlier state never passes for the latest.
            for execution in executions.into_iter().rev() {
                let execution = WorkflowExecution {
                    workflow_id: workflow_id.clone(),
                    run_id: execution.map_err(failed)?.run_id().to_owned(),
                };
                let request = DeleteWorkflowExecutionRequest {
                    namespace: own.client.namespace(),
                    workflow_execution: Some(execution),
                };
                own.client.clone().delete_workflow_execution(Request::new(request)).await.map_err(failed)?;
            }
            own.outputs
                .remove(&workflow_id)
                .await
                .map_err(|error| unreachable(format!("its outputs are still there: {error}")))
        })
    }

    fn execute(&self, state: &WorkflowState, packed: Packed, reuse: WorkflowIdReusePolicy) -> Result<bool, RunError> {
        let mut memo = MemoValues::new();
        memo.insert(MEMO, state.heading.clone());
        let options =
            WorkflowStartOptions::new(&self.task_queue, &state.heading.id).id_reuse_policy(reuse).memo(memo).build();
        self.with(&state.heading.id, |own, _| async move {
            match own.client.start_workflow(PlanRun::run, packed, options).await {
                Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
                started => started.map(|_| true).map_err(failed),
            }
        })
    }

    pub fn look(&self, run: &str, known_version: Option<u64>) -> Result<Observation, RunError> {
        self.with(run, |own, workflow| own.sight(workflow, known_version))
    }

    /// Returns early if the run ends.
    pub fn wait(&self, run: &str, longest: Duration) {
        let _ = self.with(run, |_, workflow| async move {
            if let Ok(Err(_)) = timeout(longest, workflow.get_result(Default::default())).await {
                sleep(longest).await;
            }
            Ok(())
        });
    }

    pub fn decide(&self, run: &str, update: &DecisionUpdate) -> Result<(), RunError> {
        let update = Packed::of(update);
        if update.bytes() > PAYLOAD_BYTES / 4 {
            return Err(refused("the answer is too large for Temporal's history"));
        }
        self.with(run, |own, workflow| async move {
            updated(own.answered(workflow.execute_update(PlanRun::decide, update, Default::default())).await)
        })
    }

    pub fn resume(&self, run: &str, resumption: &ResumeUpdate) -> Result<(), RunError> {
        let resumption = Packed::of(resumption);
        self.with(run, |own, workflow| async move {
            updated(own.answered(workflow.execute_update(PlanRun::resume, resumption, Default::default())).await)
        })
    }

    /// Gives `visit` the runs whose ids start with `prefix` while it wants more: those not ended, then the latest to end.
    pub fn list(&self, prefix: &str, visit: &mut dyn FnMut(Heading) -> bool) -> Result<(), RunError> {
        // No id holds anything else, so nothing else gets into the query.
        if !prefix.chars().all(|char| char.is_ascii_alphanumeric() || char == '-') {
            return Ok(());
        }
        let of_prefix =
            if prefix.is_empty() { String::new() } else { format!(" AND WorkflowId STARTS_WITH '{prefix}'") };
        let query =
            format!("WorkflowType = 'planwright.run' AND ExecutionStatus IN ('Running', 'Completed'){of_prefix}");
        // A run that was taken up again has several executions, of which the latest comes first.
        let mut seen = HashSet::new();
        let mut pages = Box::pin(self.client.list_workflows(query, Default::default()).ready_chunks(200));
        loop {
            let page;
            (page, pages) = block_on(&self.runtime, async move { Ok((pages.next().await, pages)) })?;
            let Some(page) = page else { return Ok(()) };
            for listed in page {
                let heading: Option<Heading> = listed.map_err(failed)?.memo().get(MEMO).ok().flatten();
                if heading.is_some_and(|heading| seen.insert(heading.id.clone()) && !visit(heading)) {
                    return Ok(());
                }
            }
        }
    }

    pub fn read(&self, output: &StoredOutput) -> Result<Output, RunError> {
        if let Some(output) = output.inline_text().and_then(StoredOutput::read) {
            return Ok(output);
        }
        let (outputs, output) = (self.outputs.clone(), output.clone());
        block_on(&self.runtime, async move { outputs.read(&output).await.map_err(unreachable) })
    }
}
