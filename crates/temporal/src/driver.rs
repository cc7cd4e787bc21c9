//! The [`Driver`] whose runs are workflows. A decision is rehearsed on a copy of its run, and then sent.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::approval::{Coverage, Decision, SubmissionKey};
use planwright_core::check::{Plan, TIMES};
use planwright_core::digest::digest_of;
use planwright_core::look;
use planwright_core::plan::Step;
use planwright_core::run::{Event, Millis, Phase, RunStatus};
use planwright_engine::driver::{Assignment, Capabilities, Decide, Driver, Insert, Resumption, RunError};
use planwright_engine::store::{RunFilter, RunHeading, RunKey, RunLock, RunSummary, Store};
use planwright_tools::sources::model;
use planwright_tools::system;

use crate::client::Connected;
use crate::following::{Warn, aside, follow};
use crate::link::Link;
use crate::mirror::Mirror;
use crate::state::{DecisionUpdate, Heading, ID_CHARS, WorkflowState, run_of_request};
use crate::target::Target;

const PLACE: &str = "Temporal";
const REFRESH_EVERY: Duration = Duration::from_secs(1);

pub struct Temporal {
    link: Link,
    followers: Arc<()>,
    warn: Warn,
}

enum Change {
    /// The workflow checks it against a state that may have moved on.
    Decision(Box<DecisionUpdate>),
    /// It changes the plan or what its approval covers, and holds only for the state that it was made from.
    State(Box<WorkflowState>),
}

/// A key makes one run, because Temporal keeps one workflow for an id.
fn run_id(key: Option<&SubmissionKey>) -> String {
    key.map_or_else(
        || system::new_id("r", ID_CHARS),
        |key| format!("r-{}", &digest_of(key.name.as_str().into())[..ID_CHARS]),
    )
}

fn changes_plan(event: &Event) -> bool {
    matches!(event, Event::Revised { .. } | Event::ApprovalVoided { .. } | Event::RetryAsked { .. } | Event::Retried(_))
}

fn listed(Heading { id, title, status, plan_name, created_at, updated_at, .. }: Heading) -> RunHeading {
    RunHeading { id, title, status, plan_name, created_at, updated_at, is_interrupted: false }
}

impl Temporal {
    pub const CAPABILITIES: Capabilities =
        Capabilities { place: Some(PLACE), calls_here: false, keeps_events: false, most_runs: 4096 };

    pub fn connect(target: Target, warn: Warn) -> Result<Self, RunError> {
        Ok(Self {
            link: Link { client: Connected::to(target)?, mirror: Mirror::new()? },
            followers: Arc::default(),
            warn,
        })
    }

    /// `None` if there is nothing to send.
    fn rehearse(&self, run: RunKey, decide: Decide<'_>) -> Result<Option<Change>, RunError> {
        let (mirror, store, now) = (&self.link.mirror, self.store(), system::now());
        store.rehearsing(|| {
            let (mut machine, requests, copied) =
                (store.machine(run)?, store.consents(run)?, mirror.copied_outputs(run)?);
            if machine.status() == RunStatus::Waiting && machine.snapshot().phase == Phase::Driven {
                machine.apply(now, &Event::Paused)?;
            }
            let events = decide(&machine)?;
            for event in &events {
                machine.apply(now, event)?;
            }
            let update = mirror.update(run, &requests, events)?;
            let limits_approval = update.consents.iter().any(|consent| {
                consent.decision == Decision::Approved
                    && consent.subject.snapshot().is_some()
                    && consent.coverage() != Coverage::default()
            });
            Ok(if limits_approval || update.events.iter().any(changes_plan) {
                Some(Change::State(Box::new(mirror.next_state(run, machine, copied)?)))
            } else {
                (!update.events.is_empty())
                    .then(|| Change::Decision(Box::new(DecisionUpdate { awaits_resumption: true, ..update })))
            })
        })
    }
}

impl Driver for Temporal {
    fn store(&self) -> &Store {
        &self.link.mirror.store
    }

    fn find(&self, prefix: &str) -> Result<Vec<RunSummary>, RunError> {
        let mut ids = Vec::new();
        if prefix.len() >= ID_CHARS + 2 {
            ids.push(prefix.to_owned());
        } else {
            self.link.client.list(prefix, &mut |run| {
                ids.push(run.id);
                ids.len() < 5
            })?;
        }
        ids.iter().filter_map(|id| self.link.refresh(id).transpose()).collect()
    }

    fn run_of_request(&self, request: &str) -> Result<Option<RunKey>, RunError> {
        if let Some(run) = run_of_request(request) {
            self.link.refresh(&run)?;
        }
        Ok(self.store().run_of_consent(request)?)
    }

    fn list(&self, filter: &RunFilter, before: Option<&RunSummary>, limit: usize) -> Result<Vec<RunHeading>, RunError> {
        let until = before.map(|run| run.created_at - 1).into_iter().chain(filter.until).min();
        Ok(self.link.headings(&RunFilter { until, ..filter.clone() }, limit)?.into_iter().map(listed).collect())
    }

    fn last_success(&self, series: &str) -> Result<Option<Millis>, RunError> {
        self.link.last_success(series)
    }

    fn submitted(&self, key: &SubmissionKey) -> Result<Option<(RunKey, String)>, RunError> {
        let id = run_id(Some(key));
        self.link.refresh(&id)?;
        Ok(self.link.mirror.copy_of(&id)?.map(|copy| (copy.run, copy.fingerprint.unwrap_or_default())))
    }

    fn submit(
        &self,
        plan: &Plan,
        key: Option<&SubmissionKey>,
        insert: Insert<'_>,
    ) -> Result<Option<RunSummary>, RunError> {
        // A claim's lease would be known to one client alone. The steps that a planner completes need none.
        let is_claimed = |step: &&Step| {
            plan.tool(step).outside && step.tool != look::TOOL && plan.tool(step).source != model::SOURCE
        };
        if let Some(step) = plan.steps().iter().find(is_claimed) {
            return Err(RunError::Unsupported {
                what: format!("`{}` waits for a claim, which", step.id),
                place: PLACE,
            });
        }
        if key.map(|key| self.submitted(key)).transpose()?.flatten().is_some() {
            return Ok(None);
        }
        let state = self.store().rehearsing(|| {
            let run = insert(&run_id(key))?.key;
            Ok::<_, RunError>(self.link.mirror.next_state(run, self.store().machine(run)?, 0)?)
        })?;
        let state = self
            .link
            .with_other_runs(WorkflowState { fingerprint: key.map(|key| key.fingerprint.clone()), ..state })?;
        if !self.link.client.start(&state)? {
            return Ok(None);
        }
        Ok(Some(self.store().summary(self.link.adopt(state)?)?))
    }

    fn record(&self, run: RunKey, _lock: Option<&RunLock>, decide: Decide<'_>) -> Result<(), RunError> {
        let RunSummary { id, status, .. } = self.store().summary(run)?;
        let sent = match self.rehearse(run, decide)? {
            Some(Change::Decision(update)) => self.link.client.decide(&id, &update),
            Some(Change::State(state)) => self.link.amend(*state, status.has_ended()),
            None => return Ok(()),
        };
        self.link.refresh(&id)?;
        sent
    }

    /// A decision goes straight to its workflow.
    fn catch_up(&self, _run: RunKey) -> Result<bool, RunError> {
        Ok(false)
    }

    /// A workflow does that with a timer of its own.
    fn refuse_overdue(&self) -> Result<Vec<RunKey>, RunError> {
        Ok(Vec::new())
    }

    fn drive<'a>(
        &'a self,
        _lock: &'a RunLock,
        assignment: &'a Assignment<'a>,
    ) -> BoxFuture<'a, Result<RunStatus, RunError>> {
        self.follow(&assignment.resumption)
    }

    fn follow<'a>(&'a self, resumption: &'a Resumption<'a>) -> BoxFuture<'a, Result<RunStatus, RunError>> {
        Box::pin(follow(&self.link, resumption, self.followers.clone(), &self.warn))
    }

    fn keep_up(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            loop {
                if let Err(error) = aside(&self.link, Link::refresh_unfinished).await {
                    (self.warn)(error.to_string());
                }
                tokio::time::sleep(REFRESH_EVERY).await;
            }
        })
    }

    /// Only a run's own workflow says that its key is used, or when its plan last succeeded, so those runs stay.
    fn prune(&self, filter: &RunFilter, keep: usize, is_rehearsal: bool) -> Result<Vec<RunHeading>, RunError> {
        let needed = self.store().runs_needed_by(&self.link.refresh_unfinished()?)?;
        let mut runs = self.link.headings(&RunFilter { until: None, ..filter.clone() }, usize::MAX)?;
        runs.retain(|run| run.status.has_ended());
        let (mut series, mut pruned) = (HashSet::new(), Vec::new());
        for (nth, run) in runs.into_iter().enumerate() {
            let is_last_success = run.status == RunStatus::Succeeded && series.insert(run.series.clone());
            if nth < keep || needed.contains(&run.id) || filter.until.is_some_and(|until| run.updated_at > until) {
                continue;
            }
            let Some(now) = self.link.refresh(&run.id)?.filter(|now| now.status.has_ended()) else { continue };
            let has_key = self.link.mirror.copy_of(&run.id)?.is_some_and(|copy| copy.fingerprint.is_some());
            if has_key || is_last_success && self.store().record(now.key)?.draft.inputs.contains_key(TIMES[2]) {
                continue;
            }
            if !is_rehearsal {
                self.link.client.delete(&run.id)?;
                self.link.mirror.forget(now.key)?;
            }
            pruned.push(listed(run));
        }
        Ok(pruned)
    }
}
