//! Completes a plan that looks first, once its reads have run.

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use planwright_core::approval::{Approver, Subject};
use planwright_core::check::Plan;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::output::Output;
use planwright_core::plan::Step;
use planwright_core::policy::SHELL_TOOL;
use planwright_core::prepare::may_ask;
use planwright_core::run::{CallId, CallState, Event, Run, RunStatus, Settlement};
use planwright_core::tool::{Effect, Tool};
use planwright_core::{jq, look};
use planwright_engine::driver::Resumption;
use planwright_engine::store::{RunKey, RunLock};
use planwright_planner::Setting;
use serde_json::json;

use super::completion::Completion;
use super::revising::unless_stopped;
use super::unchanged::revise;
use crate::{Error, Workspace};

/// False if no step waits to be completed.
pub(super) async fn complete_after_look(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    plan: &Plan,
    driving: &Resumption<'_>,
) -> Result<bool, Error> {
    let store = workspace.host.store()?;
    let machine = store.machine(run)?;
    let waits = |step: &&Step| {
        let calls = machine.progress(&step.id).map_or(&[][..], |progress| &progress.calls);
        step.tool == look::TOOL && calls.iter().any(|call| call.state == CallState::Outside)
    };
    let Some(look) = plan.steps().iter().find(waits) else { return Ok(false) };
    let call = CallId { step: look.id.clone(), element: 0 };
    let completing = completed(workspace, run, plan, look, &machine);
    let Some(completed) = unless_stopped(workspace, run, driving.interrupt, completing).await else {
        return Ok(false);
    };
    match completed {
        Ok(completed) => {
            adopt(workspace, run, lock, plan, &completed, call, driving.unattended)?;
            driving.observer.completed(&completed);
        }
        Err(error) => {
            let mut before = plan.steps().iter().take_while(|step| step.id != look.id);
            let may_have_written = look::argument(look, look::MODEL).is_some()
                && before.any(|step| plan.tool(step).effect() != Effect::Reads);
            let error = error.with_notes() + if may_have_written { "" } else { "; nothing was changed" };
            let settled = Event::Settled { call, settlement: Settlement::Failed { error } };
            workspace.runs.record(run, Some(lock), |_| Ok(vec![settled]))?;
        }
    }
    Ok(true)
}

async fn completed(workspace: &Workspace, run: RunKey, plan: &Plan, look: &Step, machine: &Run) -> Result<Plan, Error> {
    let (ready, store) = (workspace.planning.ready(None).await?, workspace.host.store()?);
    let started = store.record(run)?.inputs.get(jq::NOW).and_then(|now| now.as_str()?.parse::<Timestamp>().ok());
    let now = started.ok_or_else(|| Error::bad_input("the step's `now` must be the input `run.now`"))?;
    let outputs = |step: &str| store.step_output(machine.progress(step)?, None).ok()??.value.tree().cloned();
    let setting = Setting { now: &now.to_zoned_datetime(TimeZone::system()), ..ready.setting() };
    let by_model = Completion { workspace, run, plan, look, machine, ready: &ready, setting };
    let own =
        |meanings: &[(String, String)]| ready.planner.complete(plan.draft(), &look.id, &outputs, meanings, setting);
    let completed = match (look::argument(look, look::MODEL), look::argument(look, look::FALLBACK)) {
        (Some(model), _) => by_model.ask(model).await?,
        (None, Some(model)) => by_model.ask_if_needed(model, own).await?,
        (None, None) => own(&[]).map_err(|error| Error::bad_input(error.to_string()))?,
    };
    workspace.host.refuse_secrets(&completed.to_json().to_string(), "the plan")?;
    workspace.checker.check_live(planwright_core::plan::read(&completed.to_json())).await
}

/// What a model has added that the first approval cannot stand for. The names of fields may have steered it.
fn beyond_approval(before: &Plan, completed: &Plan, look: &str, unattended: bool) -> Vec<String> {
    let done: Vec<&String> = before.steps().iter().map(|step| &step.id).take_while(|id| *id != look).collect();
    let is_named = |tool: &Tool| {
        before.tools().values().any(|old| old.name == tool.name || old.source == tool.source && tool.is_live())
    };
    let change = |step: &Step| match completed.tool(step) {
        tool if tool.reshapes() || step.tool == look::TOOL => None,
        tool if !is_named(tool) && tool.effect() == Effect::Reads => Some(format!("it now also calls `{}`", tool.name)),
        tool if tool.name == SHELL_TOOL || tool.effect() != Effect::Reads && !unattended && !may_ask(step, tool) => {
            Some(format!("the model has written the values of `{}`", step.id))
        }
        _ => None,
    };
    completed.steps().iter().filter(|step| !done.contains(&&step.id)).filter_map(change).collect()
}

/// The first approval covers a completion that writes only with the tools that it named.
fn adopt(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    before: &Plan,
    completed: &Plan,
    call: CallId,
    unattended: bool,
) -> Result<(), Error> {
    let (store, snapshot) =
        (workspace.host.store()?, ApprovalSnapshot::of(completed, &workspace.config.settings.policy));
    let named: HashSet<&String> = before.steps().iter().map(|step| &step.tool).collect();
    let is_foreign = |step: &&Step| !named.contains(&step.tool) && completed.tool(step).effect() != Effect::Reads;
    let foreign = completed.steps().iter().filter(is_foreign);
    let mut changes: Vec<String> = foreign.map(|step| format!("it now also calls `{}`", step.tool)).collect();
    if completed
        .draft()
        .planner
        .as_ref()
        .is_some_and(|planner| planner.kind == "model" && !planner.details.contains_key("wiring"))
    {
        changes.extend(beyond_approval(before, completed, &call.step, unattended));
    }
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
