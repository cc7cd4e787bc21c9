//! Recorded histories, by which tests hold a release to the runs of those before it.

use serde_json::Value;
use temporalio_client::WorkflowHistory;
use temporalio_sdk::workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions};

use crate::error::{TemporalError, sdk};
use crate::target::Target;
use crate::workflow::PlanRun;

/// The run's latest history, as [`replay`] reads it.
pub async fn history(target: &Target, run: &str) -> Result<Vec<u8>, TemporalError> {
    let workflow = target.connect().await?.get_workflow_handle::<PlanRun>(run);
    workflow.fetch_history(Default::default()).to_json().await.map_err(sdk)
}

/// The SDK's reader cannot take a fraction from a `serde_json` that keeps digits, but takes the same in quotes.
fn quote_fractions(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(quote_fractions),
        Value::Object(fields) => fields.values_mut().for_each(quote_fractions),
        _ => {}
    }
}

/// Whether this release would have done what the recorded history says.
pub async fn replay(history: &[u8]) -> Result<(), TemporalError> {
    let mut recorded: Value = serde_json::from_slice(history).map_err(sdk)?;
    quote_fractions(&mut recorded);
    // The activities' queues are named after the workflow's.
    let started = &recorded["events"][0]["attributes"]["WorkflowExecutionStartedEventAttributes"];
    let queue = started["task_queue"]["name"].as_str().ok_or(TemporalError::NoTaskQueue)?;
    let options = WorkflowReplayerOptions::new().task_queue(queue).register_workflow::<PlanRun>().map_err(sdk)?.build();
    WorkflowReplayer::new(options)
        .map_err(sdk)?
        .replay_workflow(WorkflowHistory::from_json(recorded.to_string().as_bytes()).map_err(sdk)?)
        .await
        .map(drop)
        .map_err(sdk)
}
