//! Completes a plan that looks first, once its reads have run.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use planwright_core::check::Plan;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::output::Output;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::{CallId, CallState, Event, Run, RunStatus, Settlement};
use planwright_core::tool::Effect;
use planwright_core::{jq, look};
use planwright_engine::runner::{self, Observer};
use planwright_engine::store::{Decision, RunKey, RunLock, Subject};
use planwright_planner::Setting;
use serde_json::json;

use super::{PREVIEW, Service};
use crate::error::Error;

/// Who a completed plan is recorded as approved by.
const COMPLETION: &str = "the approval of the plan that it completes";

impl Service {
    /// False if no step waits to be completed.
    pub(super) async fn complete_after_look(
        &self,
        run: RunKey,
        lock: &RunLock,
        plan: &Plan,
        observer: &dyn Observer,
    ) -> Result<bool, Error> {
        let store = self.store()?;
        let machine = store.machine(run)?;
        let waits = |step: &&Step| {
            let calls = machine.progress(&step.id).map_or(&[][..], |progress| &progress.calls);
            step.tool == look::TOOL && calls.iter().any(|call| call.state == CallState::Outside)
        };
        let Some(look) = plan.steps().iter().find(waits) else { return Ok(false) };
        let call = CallId { step: look.id.clone(), element: 0 };
        match self.completed(run, plan.draft(), &look.id, &machine).await {
            Ok(completed) => {
                self.adopt(run, lock, plan, &completed, call)?;
                observer.completed(&completed);
            }
            Err(error) => {
                let error = format!("{}; nothing was changed", error.with_notes());
                let settled = Event::Settled { call, settlement: Settlement::Failed { error } };
                runner::record_locked::<Error>(store, run, lock, |_| Ok(vec![settled]))?;
            }
        }
        Ok(true)
    }

    async fn completed(&self, run: RunKey, draft: &Draft, look: &str, machine: &Run) -> Result<Plan, Error> {
        let (ready, store) = (self.ready(None).await?, self.store()?);
        let started = store.record(run)?.inputs.get(jq::NOW).and_then(|now| now.as_str()?.parse::<Timestamp>().ok());
        let now = started.ok_or_else(|| Error::bad_input("the step's `now` must be the input `run.now`"))?;
        let outputs = |step: &str| store.step_output(machine.progress(step)?, None).ok()??.value.tree().cloned();
        let now = &now.to_zoned_datetime(TimeZone::system());
        let completed = ready.planner.complete(draft, look, &outputs, Setting { now, ..ready.setting() });
        self.check_live((completed.map_err(Error::bad_input)?, Default::default())).await
    }

    /// The first approval covers a completion that writes only with the tools that it named.
    fn adopt(&self, run: RunKey, lock: &RunLock, before: &Plan, completed: &Plan, call: CallId) -> Result<(), Error> {
        let (store, snapshot) = (self.store()?, ApprovalSnapshot::of(completed, &self.settings.policy));
        let named: HashSet<&String> = before.steps().iter().map(|step| &step.tool).collect();
        let is_foreign = |step: &&Step| !named.contains(&step.tool) && completed.tool(step).effect() != Effect::Reads;
        let foreign = completed.steps().iter().filter(is_foreign);
        let mut changes: Vec<String> = foreign.map(|step| format!("it now also calls `{}`", step.tool)).collect();
        let earlier = store.plan_consent(run)?;
        // A preview stays one.
        let approver = if earlier.decided_by.as_deref() == Some(PREVIEW) { PREVIEW } else { COMPLETION };
        if let Subject::Plan { snapshot: approved, .. } = earlier.subject {
            changes.extend(approved.changes_around(&snapshot));
        }
        let open = before.steps().iter().skip_while(|step| step.id != call.step).skip(1);
        let replaced = open.map(|step| step.id.clone()).collect();
        runner::record_locked::<Error>(store, run, lock, |machine| {
            if machine.status() == RunStatus::Cancelled {
                return Ok(Vec::new());
            }
            let (specs, is_covered, inputs) = (completed.specs(), changes.is_empty(), store.record(run)?.inputs);
            let subject = Subject::Plan { snapshot, inputs, changes, revision: None, preview: Vec::new() };
            let consent = store.ask_consent(run, &subject)?;
            store.replace_plan(run, completed, &specs)?;
            // One element, so that a write that goes through it is called once.
            let output = store.put_output(run, Output::structured(json!([{}])), &self.secrets)?;
            let mut events = vec![
                Event::Revised { specs, replaced },
                Event::Interrupted,
                Event::ApprovalVoided { no_longer_repeatable: Vec::new() },
            ];
            if is_covered && store.decide_consent(&consent, Decision::Approved, approver)? {
                events.push(Event::Approved);
            }
            events.push(Event::Settled { call, settlement: Settlement::Done { output } });
            Ok(events)
        })
        .map(drop)
    }
}
