//! Starts, reads and decides runs on Temporal, for callers that block.

use std::sync::{Arc, Once, mpsc};
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use planwright_core::output::Output;
use planwright_core::run::CallId;
use planwright_engine::remote::{
    DecisionUpdate, Heading, Kept, Observation, Remote, RemoteError, Resumption, STATE_FORMAT, WorkflowState,
};
use temporalio_client::errors::{
    WorkflowInteractionError, WorkflowQueryError, WorkflowStartError, WorkflowUpdateError,
};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::{Code, Request};
use temporalio_client::{
    Client, NamespacedClient, WorkflowExecutionStatus, WorkflowHandle, WorkflowIdReusePolicy, WorkflowStartOptions,
};
use temporalio_common::MemoValues;
use temporalio_common::protos::temporal::api::enums::v1::{PendingActivityState, TaskQueueType};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflow::v1::PendingActivityInfo;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use tokio::runtime::{Builder, Handle};
use tokio::time::{sleep, timeout};

use crate::outputs::Outputs;
use crate::target::Target;
use crate::wire::Packed;
use crate::workflow::{MEMO, PAYLOAD_BYTES, PlanRun};

/// Leaves a run room for its progress and its outputs.
const PLAN_BYTES: usize = 512 << 10;
const PATIENCE: Duration = Duration::from_secs(60);
const UNSERVED_AFTER: Duration = Duration::from_secs(3);

/// An error with its causes, each said once.
pub(crate) fn cause(error: impl std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |error| error.source()).map(without_dump);
    causes.fold(without_dump(&error), |said, next| if said.contains(&next) { said } else { format!("{said}: {next}") })
}

/// A gRPC status goes on with its headers and the structure of its causes.
fn without_dump(error: &dyn std::error::Error) -> String {
    let said = error.to_string();
    let end =
        [", details: ", ", metadata: ", ", source: ", ": tonic::"].iter().filter_map(|dump| said.find(dump)).min();
    said[..end.unwrap_or(said.len())].replace("Status { ", "")
}

fn failed(error: impl std::error::Error) -> RemoteError {
    RemoteError::Failed(format!("Temporal has not answered as it should: {}", cause(error)))
}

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

/// Who has lately asked for the queue's workflows.
pub(crate) async fn pollers(client: &Client, task_queue: &str) -> Result<Vec<String>, String> {
    let request = DescribeTaskQueueRequest {
        namespace: client.namespace(),
        task_queue: Some(TaskQueue { name: task_queue.to_owned(), ..TaskQueue::default() }),
        task_queue_type: TaskQueueType::Workflow as i32,
        ..Default::default()
    };
    let described = client.clone().describe_task_queue(Request::new(request)).await.map_err(cause)?;
    Ok(described.into_inner().pollers.into_iter().map(|poller| poller.identity).collect())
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
    work: impl Future<Output = Result<T, RemoteError>> + Send + 'static,
) -> Result<T, RemoteError> {
    let (sender, result) = mpsc::channel();
    runtime.spawn(async move { sender.send(timeout(PATIENCE, work).await).unwrap_or_default() });
    result.recv().map_err(failed)?.map_err(failed)?
}

impl Connected {
    pub fn to(target: Target) -> Result<Self, RemoteError> {
        let threads = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let runtime = threads.handle().clone();
        std::thread::spawn(move || threads.block_on(std::future::pending::<()>()));
        let (outputs, task_queue) =
            (Outputs::open(target.outputs.as_deref()).map_err(RemoteError::Failed)?, target.task_queue.clone());
        let client = block_on(&runtime, async move { target.connect().await.map_err(RemoteError::Failed) })?;
        Ok(Self { runtime, client, task_queue, outputs, stand_in: Arc::new(Once::new()) })
    }

    fn with<T: Send + 'static, F>(
        &self,
        run: &str,
        work: impl FnOnce(Self, WorkflowHandle<Client, PlanRun>) -> F,
    ) -> Result<T, RemoteError>
    where
        F: Future<Output = Result<T, RemoteError>> + Send + 'static,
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
    ) -> Result<Observation, RemoteError> {
        let described = match uncancelled(|| workflow.describe(Default::default())).await {
            Err(WorkflowInteractionError::NotFound(_)) => return Err(RemoteError::NotFound),
            described => described.map_err(failed)?,
        };
        let packed = match described.status() {
            _ if !described.memo().contains_key(MEMO) => return Err(RemoteError::NotFound),
            WorkflowExecutionStatus::Completed => {
                Some(uncancelled(|| workflow.get_result(Default::default())).await.map_err(failed)?)
            }
            WorkflowExecutionStatus::Running | WorkflowExecutionStatus::ContinuedAsNew => {
                let own = Self { task_queue: described.task_queue().to_owned(), ..self };
                own.answered(uncancelled(|| query(&workflow, known))).await.map_err(failed)?
            }
            status => {
                return Err(RemoteError::Refused(format!(
                    "the run was stopped in Temporal itself, where it is {status:?}"
                )));
            }
        };
        let image = packed.map(|packed| packed.open::<WorkflowState>()).transpose().map_err(RemoteError::Refused)?;
        if image.as_ref().is_some_and(|image| image.format > STATE_FORMAT) {
            return Err(RemoteError::Refused("a newer release of Planwright started this run".to_owned()));
        }
        let pending = &described.raw().pending_activities;
        Ok(Observation { image, unserved: unserved(pending), notes: pending.iter().filter_map(note).collect() })
    }
}

/// Temporal never hands a query on when the process that took it goes away, so it is asked again.
async fn query(
    workflow: &WorkflowHandle<Client, PlanRun>,
    known: Option<u64>,
) -> Result<Option<Packed>, WorkflowQueryError> {
    let ask = || workflow.query(PlanRun::image, known, Default::default());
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

fn updated(reply: Result<Option<String>, WorkflowUpdateError>) -> Result<(), RemoteError> {
    match reply {
        Ok(refusal) => refusal.map_or(Ok(()), |refusal| Err(RemoteError::Refused(refusal))),
        Err(WorkflowUpdateError::NotFound(_)) => Err(RemoteError::Refused("the run has already ended".to_owned())),
        Err(error) => Err(failed(error)),
    }
}

impl Remote for Connected {
    fn start(&self, image: &WorkflowState) -> Result<bool, RemoteError> {
        let (packed, mut memo) = (Packed::of(image), MemoValues::new());
        if packed.bytes() > PLAN_BYTES {
            return Err(RemoteError::Refused(format!(
                "on Temporal a plan with its tools and inputs may take {} KiB once compressed, and this takes {}",
                PLAN_BYTES >> 10,
                packed.bytes() >> 10
            )));
        }
        memo.insert(MEMO, image.heading.clone());
        let options = WorkflowStartOptions::new(&self.task_queue, &image.heading.id)
            .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
            .memo(memo)
            .build();
        self.with(&image.heading.id, |own, _| async move {
            match own.client.start_workflow(PlanRun::run, packed, options).await {
                Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
                started => started.map(|_| true).map_err(failed),
            }
        })
    }

    fn look(&self, run: &str, known_version: Option<u64>) -> Result<Observation, RemoteError> {
        self.with(run, |own, workflow| own.sight(workflow, known_version))
    }

    fn wait(&self, run: &str, longest: Duration) {
        let _ = self.with(run, |_, workflow| async move {
            if let Ok(Err(_)) = timeout(longest, workflow.get_result(Default::default())).await {
                sleep(longest).await;
            }
            Ok(())
        });
    }

    fn decide(&self, run: &str, update: &DecisionUpdate) -> Result<(), RemoteError> {
        let update = Packed::of(update);
        if update.bytes() > PAYLOAD_BYTES / 4 {
            return Err(RemoteError::Refused("the answer is too large for Temporal's history".to_owned()));
        }
        self.with(run, |own, workflow| async move {
            updated(own.answered(workflow.execute_update(PlanRun::decide, update, Default::default())).await)
        })
    }

    fn resume(&self, run: &str, resumption: &Resumption) -> Result<(), RemoteError> {
        let resumption = Packed::of(resumption);
        self.with(run, |own, workflow| async move {
            updated(own.answered(workflow.execute_update(PlanRun::resume, resumption, Default::default())).await)
        })
    }

    fn list(&self, prefix: &str, visit: &mut dyn FnMut(Heading) -> bool) -> Result<(), RemoteError> {
        // No id holds anything else, so nothing else gets into the query.
        if !prefix.chars().all(|char| char.is_ascii_alphanumeric() || char == '-') {
            return Ok(());
        }
        let of_prefix =
            if prefix.is_empty() { String::new() } else { format!(" AND WorkflowId STARTS_WITH '{prefix}'") };
        let query =
            format!("WorkflowType = 'planwright.run' AND ExecutionStatus IN ('Running', 'Completed'){of_prefix}");
        let mut pages = Box::pin(self.client.list_workflows(query, Default::default()).ready_chunks(200));
        loop {
            let page;
            (page, pages) = block_on(&self.runtime, async move { Ok((pages.next().await, pages)) })?;
            let Some(page) = page else { return Ok(()) };
            for listed in page {
                if listed.map_err(failed)?.memo().get(MEMO).ok().flatten().is_some_and(|heading| !visit(heading)) {
                    return Ok(());
                }
            }
        }
    }

    fn read(&self, output: &Kept) -> Result<Output, RemoteError> {
        if let Some(output) = output.inline_text().and_then(Kept::read) {
            return Ok(output);
        }
        let (outputs, output) = (self.outputs.clone(), output.clone());
        block_on(&self.runtime, async move { outputs.read(&output).await.map_err(RemoteError::Failed) })
    }
}
