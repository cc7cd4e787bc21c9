//! The MCP tools by which an agent takes a task and hands it in.

use std::sync::Arc;
use std::time::{Duration, Instant};

use planwright_app::{Error, Supervisor};
use serde_json::{Value, json};

use super::claims::{self, HandIn};

const MOST_LEASE_SECONDS: u64 = 7 * 24 * 3600;

pub async fn call(supervisor: &Arc<Supervisor>, name: &str, args: &Value) -> Result<Value, Error> {
    let (workspace, run) = (&supervisor.workspace, args["run"].as_str());
    let task = match name {
        "next_task" => claims::next_task(workspace, run)?,
        "claim_task" => {
            let lease =
                args["lease_seconds"].as_u64().map(|seconds| Duration::from_secs(seconds.min(MOST_LEASE_SECONDS)));
            claims::claim_task(workspace, run, args["task"].as_str(), "an agent", lease).await?
        }
        _ => return finish(supervisor, args).await,
    };
    Ok(task.map_or(json!({"task": null}), |task| json!(task)))
}

async fn finish(supervisor: &Arc<Supervisor>, args: &Value) -> Result<Value, Error> {
    let claim = args["claim"].as_str().ok_or_else(|| Error::bad_input("`claim` must be a string"))?;
    let work = HandIn { claim, report: args["report"].as_str().unwrap_or_default(), has_seen: args["seen"] == true };
    let (run, said) = claims::hand_in(&supervisor.workspace, work).await?;
    supervisor.drive(run.clone());
    // The agent's next claim should find the tasks that this one has freed.
    let deadline = Instant::now() + Duration::from_secs(5);
    while supervisor.is_driving(&run) && Instant::now() < deadline {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(said)
}
