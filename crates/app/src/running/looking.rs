//! Completes a plan that looks first, once its reads have run.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use planwright_core::approval::{Approver, Subject};
use planwright_core::check::Plan;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::output::Output;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::{CallId, CallState, Event, Run, RunStatus, Settlement};
use planwright_core::tool::Effect;
use planwright_core::{jq, look};
use planwright_engine::driver::Observer;
use planwright_engine::store::{RunKey, RunLock};
use planwright_planner::Setting;
use serde_json::json;

use super::unchanged::revise;
use crate::{Error, Workspace};

/// False if no step waits to be completed.
pub(super) async fn complete_after_look(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    plan: &Plan,
    observer: &dyn Observer,
) -> Result<bool, Error> {
    let store = workspace.host.store()?;
    let machine = store.machine(run)?;
    let waits = |step: &&Step| {
        let calls = machine.progress(&step.id).map_or(&[][..], |progress| &progress.calls);
        step.tool == look::TOOL && calls.iter().any(|call| call.state == CallState::Outside)
    };
    let Some(look) = plan.steps().iter().find(waits) else { return Ok(false) };
    let call = CallId { step: look.id.clone(), element: 0 };
    match completed(workspace, run, plan.draft(), &look.id, &machine).await {
        Ok(completed) => {
            adopt(workspace, run, lock, plan, &completed, call)?;
            observer.completed(&completed);
        }
        Err(error) => {
            let error = format!("{}; nothing was changed", error.with_notes());
            let settled = Event::Settled { call, settlement: Settlement::Failed { error } };
            workspace.runs.record(run, Some(lock), |_| Ok(vec![settled]))?;
        }
    }
    Ok(true)
}

async fn completed(
    workspace: &Workspace,
    run: RunKey,
    draft: &Draft,
    look: &str,
    machine: &Run,
) -> Result<Plan, Error> {
    let (ready, store) = (workspace.planning.ready(None).await?, workspace.host.store()?);
    let started = store.record(run)?.inputs.get(jq::NOW).and_then(|now| now.as_str()?.parse::<Timestamp>().ok());
    let now = started.ok_or_else(|| Error::bad_input("the step's `now` must be the input `run.now`"))?;
    let outputs = |step: &str| store.step_output(machine.progress(step)?, None).ok()??.value.tree().cloned();
    let now = &now.to_zoned_datetime(TimeZone::system());
    let completed = ready.planner.complete(draft, look, &outputs, Setting { now, ..ready.setting() });
    workspace
        .checker
        .check_live((completed.map_err(|error| Error::bad_input(error.to_string()))?, Default::default()))
        .await
}

/// The first approval covers a completion that writes only with the tools that it named.
fn adopt(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    before: &Plan,
    completed: &Plan,
    call: CallId,
) -> Result<(), Error> {
    let (store, snapshot) =
        (workspace.host.store()?, ApprovalSnapshot::of(completed, &workspace.config.settings.policy));
    let named: HashSet<&String> = before.steps().iter().map(|step| &step.tool).collect();
    let is_foreign = |step: &&Step| !named.contains(&step.tool) && completed.tool(step).effect() != Effect::Reads;
    let foreign = completed.steps().iter().filter(is_foreign);
    let mut changes: Vec<String> = foreign.map(|step| format!("it now also calls `{}`", step.tool)).collect();
    let earlier = store.plan_consent(run)?;
    // A preview stays one.
    let approver = if earlier.coverage().only_reads { Approver::Preview } else { Approver::Completion };
    if let Subject::Plan { snapshot: approved, .. } = earlier.subject {
        changes.extend(approved.changes_around(&snapshot));
    }
    let open = before.steps().iter().skip_while(|step| step.id != call.step).skip(1);
    let replaced = open.map(|step| step.id.clone()).collect();
    workspace.runs.record(run, Some(lock), |machine| {
        if machine.status() == RunStatus::Cancelled {
            return Ok(Vec::new());
        }
        let by = changes.is_empty().then_some(approver);
        let subject = Subject::plan(snapshot, store.record(run)?.inputs, changes);
        let mut events = revise(store, run, machine, completed, replaced, &subject, by)?;
        // One element, so that a write that goes through it is called once.
        let output = store.put_output(run, Output::structured(json!([{}])), &workspace.host.secrets)?;
        events.push(Event::Settled { call, settlement: Settlement::Done { output } });
        Ok(events)
    })
}
