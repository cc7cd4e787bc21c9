//! Workers: one for the workflows, and one for each tool source's queue.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use planwright_core::policy::Policy;
use planwright_engine::driver::Interrupt;
use planwright_tools::sources::Toolbox;
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::Request;
use temporalio_client::{Client, NamespacedClient};
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, Worker, WorkerOptions};

use crate::activities::Calls;
use crate::error::{TemporalError, sdk};
use crate::outputs::Outputs;
use crate::target::Target;
use crate::workflow::{PlanRun, queue_of};

/// How long a run waits for the worker that has it in memory, before any other replays it.
const STICKINESS: Duration = Duration::from_secs(2);
const WATCH_EVERY: Duration = Duration::from_secs(15);
const WORKFLOW_SLOTS: usize = 32;
pub(crate) const STAND_IN: &str = "planwright client";

/// What a worker serves.
pub struct WorkerSetup {
    pub toolbox: Arc<Toolbox>,
    pub policy: Policy,
    /// The most calls at once for each source that has no lower limit of its own.
    pub jobs: usize,
    /// Is told when the service stops answering, and when it answers again.
    pub warn: Box<dyn Fn(&str)>,
}

fn slots(calls: usize) -> TunerHolder {
    TunerHolder::builder()
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_SLOTS))
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(calls))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build()
}

/// Who has lately asked for the queue's workflows.
pub(crate) async fn pollers(client: &Client, task_queue: &str) -> Result<Vec<String>, TemporalError> {
    let request = DescribeTaskQueueRequest {
        namespace: client.namespace(),
        task_queue: Some(TaskQueue { name: task_queue.to_owned(), ..TaskQueue::default() }),
        task_queue_type: TaskQueueType::Workflow as i32,
        ..Default::default()
    };
    let described = client.clone().describe_task_queue(Request::new(request)).await.map_err(sdk)?;
    Ok(described.into_inner().pollers.into_iter().map(|poller| poller.identity).collect())
}

/// Serves until it is interrupted, and then finishes the calls that it has. `ready` is told the queues.
pub async fn serve(
    target: &Target,
    setup: WorkerSetup,
    interrupt: &Interrupt,
    ready: impl FnOnce(&[String]),
) -> Result<(), TemporalError> {
    let outputs = Outputs::open(target.outputs.as_deref())?;
    let (client, runtime) = (target.connect().await?, Runtime::from_current_tokio(Default::default()).map_err(sdk)?);
    let calls = Calls {
        toolbox: setup.toolbox.clone(),
        policy: setup.policy,
        outputs,
        listings: Default::default(),
        derived: Default::default(),
        store_handle: |client, run, handle| {
            Box::pin(async move {
                client
                    .get_workflow_handle::<PlanRun>(run)
                    .execute_update(PlanRun::store_handle, handle, Default::default())
                    .await
            })
        },
    };
    let (limits, mut queues, mut callers) = (setup.toolbox.queue_limits(), Vec::new(), Vec::new());
    for source in setup.toolbox.sources() {
        let queue = queue_of(&target.task_queue, &source.name);
        let options = WorkerOptions::new(&queue)
            .tuner(slots(limits.get(&source.name).map_or(setup.jobs, |most| setup.jobs.min(*most))))
            // Each heartbeat is a write for the service, and a cancellation reaches a call only in the reply to one.
            .max_heartbeat_throttle_interval(Duration::from_secs(4))
            .register_activities(calls.clone());
        callers.push(Worker::new(&runtime, client.clone(), options.build()).map_err(sdk)?);
        queues.push(queue);
    }
    let options = WorkerOptions::new(&target.task_queue)
        .tuner(slots(setup.jobs))
        .sticky_queue_schedule_to_start_timeout(STICKINESS);
    let options = options.register_activities(calls).register_workflow::<PlanRun>().map_err(sdk)?;
    let mut decider = Worker::new(&runtime, client.clone(), options.build()).map_err(sdk)?;
    let (stop_callers, stop_decider): (Vec<_>, _) =
        (callers.iter().map(Worker::shutdown_handle).collect(), decider.shutdown_handle());
    ready(&queues);
    let stop = async {
        interrupt.requested().await;
        stop_callers.iter().for_each(|stop| stop());
        Ok(())
    };
    // Calls that are finishing may still need their workflows.
    let call = async { try_join_all(callers.iter_mut().map(Worker::run)).await.map(|_| stop_decider()) };
    tokio::select! {
        served = async { tokio::try_join!(stop, call, decider.run()) } => served.map(drop).map_err(sdk),
        never = watch(&client, &target.task_queue, &setup.warn) => match never {},
    }
}

/// The SDK retries in silence, also when the key has been revoked and results are being refused.
async fn watch(client: &Client, task_queue: &str, warn: &dyn Fn(&str)) -> Infallible {
    let mut was_answered = true;
    loop {
        tokio::time::sleep(WATCH_EVERY).await;
        let answer =
            tokio::time::timeout(WATCH_EVERY, pollers(client, task_queue)).await.unwrap_or(Err(TemporalError::NoReply));
        match (&answer, was_answered) {
            (Err(cause), true) => {
                warn(&format!("Temporal does not serve this worker, so results may be lost: {cause}"))
            }
            (Ok(_), false) => warn("Temporal serves this worker again"),
            _ => {}
        }
        was_answered = answer.is_ok();
    }
}

/// Runs workflows and calls no tool, so that runs can be read and decided while no worker is up.
pub(crate) async fn stand_in(client: Client, task_queue: &str) -> Result<(), TemporalError> {
    let runtime = Runtime::from_current_tokio(Default::default()).map_err(sdk)?;
    // With nothing in memory, no run waits for this process once it has gone.
    let options = WorkerOptions::new(task_queue)
        .max_cached_workflows(0)
        .client_identity_override(STAND_IN.to_owned())
        .register_workflow::<PlanRun>()
        .map_err(sdk)?;
    Worker::new(&runtime, client, options.build()).map_err(sdk)?.run().await.map_err(sdk)
}
