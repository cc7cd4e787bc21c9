//! What a worker does for a workflow. Secrets are put back and taken out here, and go no further.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use planwright_core::approval::{Upstream, name_records};
use planwright_core::arguments::Arguments;
use planwright_core::digest::tool_digest;
use planwright_core::output::Output;
use planwright_core::plan::Step;
use planwright_core::policy::{Policy, Verdict};
use planwright_core::prepare::{self, Obstacle, Terms};
use planwright_core::resolve::Resolved;
use planwright_core::run::{CallId, Hold, Outcome};
use planwright_core::spares::call_digests;
use planwright_core::text::clip;
use planwright_core::time::utc;
use planwright_engine::attempt::{Work, perform, sort_result, step_span};
use planwright_models::chat::{Meter, Usage};
use planwright_net::secrets::{ChangedSecret, Secrets};
use planwright_tools::call::{Attempt, CallContext, CallError, CallInfo, CallResult, progress_note};
use planwright_tools::sources::{Freshness, Listed, Toolbox, Wanted};
use serde_json::Value;
use temporalio_client::Client;
use temporalio_client::errors::WorkflowUpdateError;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio_util::sync::CancellationToken;

use crate::outputs::{OutputError, Outputs};
use crate::state::{StoredOutput, name_of};
use crate::tasks::{CallTask, Earlier, Ended, Handle, Job, Judged, Material, ResolveTask, read_step};
use crate::wire::{Packed, Unreadable};

/// With Temporal's doubling pauses, about a minute for an output store to come back.
pub const RESOLVE_ATTEMPTS: u32 = 7;
const MOST_DERIVED: usize = 4;
const NOTE_CHARS: usize = 200;
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a server's word on its tools is taken to hold.
const LISTING_HOLDS: Duration = Duration::from_secs(2);

/// A call's latest word on how far it is, which travels with its heartbeats.
type Note = Arc<Mutex<Option<(CallId, String)>>>;
/// By run, step and retry, newest first.
type Derived = VecDeque<((String, String, Option<u32>), Arc<Resolved>)>;
/// Tells a run's workflow of a [`Handle`]. False if it has no use for it.
pub type StoreHandle = for<'a> fn(&'a Client, &'a str, Packed) -> BoxFuture<'a, Result<bool, WorkflowUpdateError>>;
type Listings = HashMap<String, (Instant, Arc<Listed>)>;

/// What keeps this worker from a step, and may not keep another.
#[derive(Debug, thiserror::Error)]
enum WorkerFault {
    #[error(transparent)]
    Task(#[from] Unreadable),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Secret(#[from] ChangedSecret),
    #[error("this worker cannot read the step")]
    Step,
}

#[derive(Clone)]
pub struct Calls {
    pub toolbox: Arc<Toolbox>,
    /// The worker's own, whose `deny` and `confirm` rules hold besides the policy that was approved.
    pub policy: Policy,
    pub outputs: Outputs,
    pub listings: Arc<Mutex<Listings>>,
    pub derived: Arc<Mutex<Derived>>,
    pub store_handle: StoreHandle,
}

#[activities]
impl Calls {
    #[activity(name = "planwright.call")]
    pub async fn call(self: Arc<Self>, context: ActivityContext, task: Packed) -> Result<Packed, ActivityError> {
        let (stop, note) = (CancellationToken::new(), Note::default());
        let ended = match task.open() {
            Ok(task) => {
                beating(&context, &stop, &note, self.make(task, context.client(), stop.clone(), note.clone())).await
            }
            Err(cause) => Ended { result: Err(Outcome::Held(Hold::Obstacle(cause.to_string()))), usage: None },
        };
        Ok(Packed::of(&ended))
    }

    #[activity(name = "planwright.resolve")]
    pub async fn resolve(self: Arc<Self>, context: ActivityContext, task: Packed) -> Result<Packed, ActivityError> {
        let judged =
            beating(&context, &CancellationToken::new(), &Note::default(), async { self.judge(task.open()?).await })
                .await;
        match judged.map_err(|cause| self.toolbox.secrets().hide(&cause.to_string())) {
            // The fault may pass, or be this worker's alone.
            Err(cause) if context.info().attempt < RESOLVE_ATTEMPTS => Err(std::io::Error::other(cause).into()),
            judged => Ok(Packed::of(&judged.unwrap_or_else(Judged::failed))),
        }
    }
}

/// Tells Temporal that the work goes on, and hears in return whether it is still wanted.
async fn beating<T>(
    context: &ActivityContext,
    stop: &CancellationToken,
    note: &Note,
    work: impl Future<Output = T>,
) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        tokio::select! {
            done = &mut work => return done,
            () = context.cancelled(), if !stop.is_cancelled() => stop.cancel(),
            () = tokio::time::sleep(HEARTBEAT) => {
                let latest = note.lock().clone();
                drop(context.record_heartbeat(latest).await);
            }
        }
    }
}

impl Calls {
    async fn unfold(
        &self,
        material: &Material,
        restores_secrets: bool,
    ) -> Result<(Step, HashMap<String, Option<Arc<Output>>>), WorkerFault> {
        let mut seen = HashMap::new();
        for (step, given) in &material.given {
            let mut outputs = Vec::new();
            for stored in &given.outputs {
                let mut output = self.outputs.read(stored).await?;
                if restores_secrets {
                    self.toolbox.secrets().restore(&mut output, &stored.secrets)?;
                }
                outputs.push(output);
            }
            seen.insert(step.clone(), given.join(outputs));
        }
        Ok((read_step(&material.step).ok_or(WorkerFault::Step)?, seen))
    }

    /// With its secrets still hidden. A request can do without an output that cannot be read.
    async fn shown(&self, earlier: &Earlier) -> Option<Upstream> {
        let mut outputs = Vec::new();
        for stored in &earlier.given.outputs {
            outputs.push(self.outputs.read(stored).await.ok()?);
        }
        earlier.with(outputs)
    }

    async fn judge(&self, task: ResolveTask) -> Result<Judged, WorkerFault> {
        let ResolveTask { material, policy, unattended, reviews_writes, upstream, wants_digests, insists } = task;
        let (step, seen) = self.unfold(&material, true).await?;
        let Material { tool, answers, omissions, inputs, .. } = &material;
        let mut judged = {
            let respell = |args: &Value| self.toolbox.with_project_paths(args);
            let terms =
                Terms { inputs, zone: utc, policy: &policy, unattended, reviews_writes, respell: Some(&respell) };
            match prepare::prepare(&step, tool, answers, omissions, &terms, &mut |from| {
                seen.get(&name_of(from))?.clone()
            }) {
                Err(Obstacle::Failed(cause)) => Judged::failed(self.toolbox.secrets().hide(&cause)),
                prepared => Judged::of(prepared, insists, |calls| self.toolbox.secrets().hidden_calls(calls)),
            }
        };
        if wants_digests {
            let hidden = self.values(&material, false).await?;
            judged.digests = hidden.map(|resolved| call_digests(tool, &resolved)).unwrap_or_default();
        }
        let mut shown = Vec::new();
        if judged.to_confirm.is_some() {
            for earlier in &upstream {
                shown.extend(self.shown(earlier).await);
            }
        }
        Ok(judged.named(|calls| name_records(&step, tool, calls, &shown)))
    }

    async fn listing(&self, tool: &str) -> Arc<Listed> {
        let known = self.listings.lock().get(tool).filter(|(at, _)| at.elapsed() < LISTING_HOLDS).cloned();
        if let Some((_, listed)) = known {
            return listed;
        }
        let listed = self.toolbox.list(Wanted::Tools(&[tool]), Freshness::Live).await;
        self.listings.lock().insert(tool.to_owned(), (Instant::now(), listed.clone()));
        listed
    }

    async fn values(
        &self,
        material: &Material,
        restores_secrets: bool,
    ) -> Result<Result<Resolved, Obstacle>, WorkerFault> {
        let (step, seen) = self.unfold(material, restores_secrets).await?;
        let Material { tool, answers, omissions, inputs, .. } = material;
        Ok(prepare::values(&step, tool, answers, omissions, inputs, utc, &mut |from| seen.get(&name_of(from))?.clone()))
    }

    /// The calls of a `for_each` all come from the same material, which is unfolded once for them.
    async fn derive(&self, material: &Material, info: &CallInfo) -> Result<Arc<Resolved>, CallError> {
        // A retry may have given the step other values.
        let key = (info.run.clone(), info.step.clone(), info.retry);
        if let Some((_, known)) = self.derived.lock().iter().find(|(known, _)| *known == key) {
            return Ok(known.clone());
        }
        let values = self.values(material, true).await.map_err(obstacle)?;
        let (values, mut derived) = (Arc::new(values?), self.derived.lock());
        if values.count() > 1 {
            derived.truncate(MOST_DERIVED - 1);
            derived.push_front((key, values.clone()));
        }
        Ok(values)
    }

    async fn work(&self, tool: &str, job: Job, info: &CallInfo, lacks_consent: bool) -> Result<Work, CallError> {
        let args: Arguments = match job {
            Job::LookUp(handle) => return Ok(Work::LookUp(handle)),
            Job::Args(args) => args.into(),
            Job::Derive(material) => {
                let own = self.derive(&material, info).await?.call(info.element).cloned();
                own.ok_or("the step's values are no longer what they were")?
            }
        };
        let judged = if self.policy.looks_at_arguments_of(tool) { args.to_value()? } else { Value::Null };
        match self.policy.judge_spellings(tool, &judged, |args| Some(self.toolbox.with_project_paths(args))) {
            Verdict::Deny(reason) => Err(format!("the worker's policy denies this call: {reason}").into()),
            Verdict::Confirm(reason) if lacks_consent => Err(format!(
                "the worker's policy wants this call confirmed ({reason}), but no one was asked, so it was not made; start the run under the same rule"
            )
            .into()),
            _ => Ok(Work::Call(args)),
        }
    }

    async fn attempt(&self, task: CallTask, context: CallContext) -> CallResult {
        let (name, listed) = (&task.tool, self.listing(&task.tool).await);
        let tool = match listed.catalog.get(name) {
            Some(tool) if tool_digest(tool) == task.digest => Ok(tool),
            Some(_) => Err(format!("the worker defines `{name}` differently from what was approved")),
            None => Err(self
                .toolbox
                .failure_behind(&listed, name)
                .unwrap_or_else(|| format!("the worker has no tool `{name}`"))),
        };
        // To hold a look-up would forget that the attempt before may have had its effect.
        let tool =
            tool.map_err(
                |cause| if matches!(task.job, Job::LookUp(_)) { CallError::Unknown(cause) } else { obstacle(cause) },
            )?;
        let work = self.work(name, task.job, &task.info, task.lacks_consent).await?;
        perform(
            &*listed.caller(tool)?,
            name,
            work,
            context,
            listed.timeout(tool, task.timeout_ms),
            step_span(&task.info, name, task.attempt),
        )
        .await
    }

    async fn make(&self, task: CallTask, client: Client, stop: CancellationToken, note: Note) -> Ended {
        let (info, room, secrets) = (task.info.clone(), task.room, self.toolbox.secrets());
        let (run, meter) = (info.run.clone(), Arc::new(Meter::new(task.tokens_left, Usage::default())));
        let call = CallId { step: info.step.clone(), element: info.element };
        let attempt = Arc::new(InWorkflow {
            client,
            store_handle: self.store_handle,
            run: run.clone(),
            call,
            attempt: task.attempt,
            note,
            secrets: secrets.clone(),
        });
        let result = self.attempt(task, CallContext { info, stop, attempt, meter: meter.clone() }).await;
        let result = match sort_result(result, secrets) {
            Ok(output) => {
                let fitted = self.outputs.fit(&run, StoredOutput::inline(output, secrets), room).await;
                // The call has had its effect, so it must not count as one that merely failed.
                fitted.map_err(|cause| Outcome::Unknown {
                    reason: secrets.hide(&format!("the call was made, but {cause}")),
                })
            }
            Err(outcome) => Err(outcome),
        };
        Ended { result, usage: Some(meter.usage()).filter(|usage| usage.calls > 0) }
    }
}

fn obstacle(cause: impl std::fmt::Display) -> CallError {
    CallError::Held(Hold::Obstacle(format!("{cause}, so it was not called; mend the worker, and resume the run")))
}

struct InWorkflow {
    client: Client,
    store_handle: StoreHandle,
    run: String,
    call: CallId,
    attempt: u32,
    note: Note,
    secrets: Secrets,
}

impl Attempt for InWorkflow {
    fn report_progress(&self, done: f64, total: Option<f64>, message: Option<String>) {
        let note = self.secrets.hide(&progress_note(done, total, message));
        *self.note.lock() = Some((self.call.clone(), clip(&note, NOTE_CHARS).into_owned()));
    }

    fn store_handle(&self, handle: String) -> BoxFuture<'_, Result<(), CallError>> {
        let handle = Packed::of(&Handle { call: self.call.clone(), attempt: self.attempt, handle });
        Box::pin(async move {
            let stored = (self.store_handle)(&self.client, &self.run, handle).await;
            // Only a refusal is known to leave nothing behind; anything else would be queued again without end.
            let stored = stored
                .map_err(|error| CallError::Unknown(format!("the worker could not update the workflow: {error}")))?;
            stored.then_some(()).ok_or(CallError::NotStarted)
        })
    }
}
