//! Revisions: more steps for a run, planned from what it has found or how it has failed.

use std::sync::Arc;
use std::time::Duration;

use planwright_core::approval::{Approver, Revision, Subject};
use planwright_core::check::{Inputs, Plan};
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::output::{Output, text_of};
use planwright_core::plan::{Draft, Reference, Step};
use planwright_core::policy::Verdict;
use planwright_core::resolve::resolve;
use planwright_core::run::{
    CallId, CallState, Event, Phase, Progress, Run, RunStatus, Settlement, StepSpec, StepState,
};
use planwright_core::seen::shape_after;
use planwright_core::text::quoted_list;
use planwright_core::{jq, look};
use planwright_engine::driver::{Interrupt, Observer};
use planwright_engine::store::{RunKey, RunLock, RunSummary};
use planwright_planner::model::{Fate, Job, Occasion, Situation, Told};
use serde_json::{Value, json};

use super::unchanged::revise;
use crate::{Error, Kind, Workspace};

const MOST_REVISIONS: u32 = 5;

/// Who asks for a revision, which decides what the model may read.
#[derive(Clone, Copy)]
enum Asker<'a> {
    /// An approved `replan` step, with the outputs of those that it waits for.
    Step(&'a Step),
    /// With all outputs and errors.
    Person,
    /// With their shapes alone, since no person has agreed to more.
    Agent,
}

/// The step that waits for the planner, if one does.
fn waiting_step(machine: &Run) -> Option<&str> {
    let state = machine.snapshot();
    let waits = |(spec, progress): &(&StepSpec, &Progress)| {
        spec.queue == planwright_tools::sources::model::SOURCE
            && progress.calls.iter().any(|call| call.state == CallState::Outside)
    };
    let found = state.specs.iter().zip(&state.progress).find(waits);
    found.filter(|_| matches!(state.phase, Phase::Paused | Phase::Driven)).map(|(spec, _)| spec.id.as_str())
}

/// Waits for a model, or gives `None` once the run is interrupted or cancelled.
pub(super) async fn unless_stopped<T>(
    workspace: &Workspace,
    run: RunKey,
    interrupt: &Interrupt,
    work: impl Future<Output = T>,
) -> Option<T> {
    let is_cancelled = || {
        workspace
            .host
            .store()
            .is_ok_and(|store| store.inbox(run).is_ok_and(|posted| posted.contains(&Event::Cancelled)))
    };
    let cancelled = async {
        while !is_cancelled() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        biased;
        done = work => Some(done),
        () = interrupt.requested() => None,
        () = cancelled => None,
    }
}

/// Answers a `replan` step. False if none waits, or the run was stopped meanwhile.
pub(super) async fn revise_on_request(
    workspace: &Workspace,
    run: &RunSummary,
    lock: &RunLock,
    plan: &Plan,
    observer: &dyn Observer,
    interrupt: &Interrupt,
) -> Result<bool, Error> {
    let store = workspace.host.store()?;
    let (machine, inputs) = (store.machine(run.key)?, store.record(run.key)?.inputs);
    let Some(asker) = waiting_step(&machine).and_then(|id| plan.draft().step(id)) else { return Ok(false) };
    let propose = async {
        let goal = goal_of(workspace, run.key, asker, plan, &inputs, &machine)?;
        propose_revision(workspace, run.key, &goal, plan.draft(), &machine, Asker::Step(asker)).await
    };
    let Some(proposed) = unless_stopped(workspace, run.key, interrupt, propose).await else { return Ok(false) };
    let call = CallId { step: asker.id.clone(), element: 0 };
    match proposed {
        Ok(revised) => put_to_person(workspace, run.key, lock, plan.draft(), &revised, Some(call), observer)?,
        Err(error) => {
            let settlement = Settlement::Failed { error: error.with_notes() };
            workspace.runs.record(run.key, Some(lock), |_| Ok(vec![Event::Settled { call, settlement }]))?;
        }
    }
    Ok(true)
}

/// Plans another way for a run that has failed. Finished steps stay finished.
pub async fn revise_after_failure(
    workspace: &Workspace,
    run: &RunSummary,
    by_agent: bool,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let store = workspace.host.store()?;
    let lock =
        store.try_lock(run.key)?.ok_or_else(|| Error::new(Kind::Conflict, "another process is driving this run"))?;
    let (machine, draft) = (store.machine(run.key)?, store.record(run.key)?.draft);
    if machine.status() != RunStatus::Failed {
        let message =
            format!("only a failed run can be planned again, and the status of `{}` is {}", run.id, machine.status());
        return Err(Error::new(Kind::Conflict, message));
    }
    let goal = if draft.request.is_empty() { "what the failed and skipped steps were to do" } else { &draft.request };
    let asker = if by_agent { Asker::Agent } else { Asker::Person };
    let revised = propose_revision(workspace, run.key, goal, &draft, &machine, asker).await?;
    put_to_person(workspace, run.key, &lock, &draft, &revised, None, observer)
}

fn goal_of(
    workspace: &Workspace,
    run: RunKey,
    asker: &Step,
    plan: &Plan,
    inputs: &Inputs,
    machine: &Run,
) -> Result<String, Error> {
    let (store, mut step) = (workspace.host.store()?, asker.clone());
    step.answer(&store.answers(run, &step.id)?);
    // The rest of the step's values have been judged already, and its `input` is shown with the other outputs.
    step.when = None;
    step.args = planwright_core::plan::Expr::Object(
        [("goal".to_owned(), step.args.field("goal").cloned().unwrap_or_default())].into(),
    );
    let mut lookup = |from: &Reference| {
        store.step_output(machine.progress(&from.step).filter(|_| from.run.is_none())?, None).ok()?.map(Arc::new)
    };
    let resolved = resolve(&step, plan.tool(asker), inputs, &mut lookup).map_err(Error::bad_input)?;
    Ok(resolved.calls().iter().map(|args| text_of(&args["goal"])).collect())
}

async fn propose_revision(
    workspace: &Workspace,
    run: RunKey,
    goal: &str,
    draft: &Draft,
    machine: &Run,
    asker: Asker<'_>,
) -> Result<Plan, Error> {
    let (store, most) = (workspace.host.store()?, workspace.config.settings.max_revisions.unwrap_or(MOST_REVISIONS));
    let model = workspace
        .models
        .default_one()?
        .ok_or_else(|| Error::bad_input("planning again needs a language model; name one with `--model`"))?;
    if store.revisions(run)? >= most {
        return Err(Error::new(
            Kind::Conflict,
            format!("the run has had as many revisions as `max_revisions` allows, which is {most}"),
        ));
    }
    let fate = |step: &Step| {
        let Some(progress) = machine.progress(&step.id) else { return Ok(Fate::Open) };
        let is_looked_at = match asker {
            Asker::Step(asker) => asker.needs.contains(&step.id) || asker.after.contains(&step.id),
            Asker::Person => true,
            Asker::Agent => false,
        };
        Ok(match &progress.state {
            StepState::Succeeded => Fate::Succeeded(match store.step_output(progress, None)? {
                Some(output) if is_looked_at => Told::Output(output.as_text().into_owned()),
                // A filter may have made keys of values.
                Some(output) if step.tool != jq::TOOL => {
                    shape_after(&Value::Null, &output.value).map_or(Told::Nothing, Told::Shape)
                }
                _ => Told::Nothing,
            }),
            StepState::Failed { .. } if !is_looked_at => Fate::Failed(None),
            StepState::Failed { error } => Fate::Failed(Some(match progress.outputs().count() {
                0 => error.clone(),
                _ => {
                    let done = progress
                        .calls
                        .iter()
                        .enumerate()
                        .filter(|(_, call)| matches!(call.state, CallState::Succeeded { .. }));
                    format!(
                        "{error}. These elements succeeded, and must not be repeated: {:?}",
                        done.map(|(at, _)| at).collect::<Vec<_>>()
                    )
                }
            })),
            StepState::Skipped(_) => Fate::Skipped,
            _ => Fate::Open,
        })
    };
    let fates = draft.steps.iter().map(fate).collect::<Result<_, Error>>()?;
    let occasion = if let Asker::Step(asker) = asker { Occasion::Asked(asker.id.clone()) } else { Occasion::Failure };
    let first_look = draft.steps.iter().position(|step| step.tool == look::TOOL);
    let plain_steps = first_look.filter(|_| matches!(asker, Asker::Agent)).unwrap_or(usize::MAX);
    let situation = Situation { draft: draft.clone(), fates, occasion, plain_steps };
    let (ready, meter) = (workspace.planning.ready(None).await?, workspace.models.meter(store.usage(run)?));
    let job = Job { situation: Some(&situation), ..workspace.planning.job(goal, &ready, &model, &meter) };
    let proposed = workspace.models.waiting_for(&model, job.propose()).await;
    store.save_usage(run, meter.usage())?;
    let revised = proposed.map_err(|failure| workspace.planning.explain_failure(failure, goal, &ready, &model))?;
    workspace.host.refuse_secrets(&revised.to_json().to_string(), "the revision")?;
    workspace.checker.check_live((revised, Default::default())).await
}

/// Stores the revised plan as unapproved. An output may have steered it, so only `allow` rules stand in for a person.
fn put_to_person(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    before: &Draft,
    revised: &Plan,
    asker: Option<CallId>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let (store, policy) = (workspace.host.store()?, &workspace.config.settings.policy);
    let old_steps = before.steps_by_id();
    let new_steps: Vec<&Step> =
        revised.steps().iter().filter(|step| !old_steps.contains_key(step.id.as_str())).collect();
    let added: Vec<String> = new_steps.iter().map(|step| step.id.clone()).collect();
    let is_named =
        |step: &&Step| policy.judge(&step.tool, &step.args.known_part("", &mut Default::default())) == Verdict::Allow;
    let snapshot = ApprovalSnapshot::of(revised, policy);
    let mut changes = changes_to_old_steps(before, revised.draft());
    let drift = match store.plan_consent(run)?.subject {
        Subject::Plan { snapshot: approved, .. } => approved.changes_around(&snapshot),
        _ => Vec::new(),
    };
    let is_allowed =
        new_steps.iter().all(is_named) && drift.is_empty() && revised.draft().gaps.len() == before.gaps.len();
    changes.extend(drift);
    workspace.runs.record(run, Some(lock), |machine| {
        let mut events = Vec::new();
        if machine.status() == RunStatus::Cancelled {
            return Ok(events);
        }
        if !added.is_empty() {
            let revision = Some(Revision { number: store.revisions(run)? + 1, added: added.clone() });
            let subject =
                Subject::Plan { snapshot, inputs: store.record(run)?.inputs, changes, revision, preview: Vec::new() };
            events =
                revise(store, run, machine, revised, Vec::new(), &subject, is_allowed.then_some(Approver::AllowRules))?;
        }
        if let Some(call) = asker {
            let output = store.put_output(run, Output::structured(json!({"added": added})), &workspace.host.secrets)?;
            events.push(Event::Settled { call, settlement: Settlement::Done { output } });
        }
        Ok(events)
    })?;
    if is_allowed && !added.is_empty() {
        observer.revised(revised, &added);
    }
    Ok(())
}

fn changes_to_old_steps(before: &Draft, after: &Draft) -> Vec<String> {
    let (old_steps, new_steps) = (before.steps_by_id(), after.steps_by_id());
    let change = |old: &Step| {
        let new = new_steps.get(old.id.as_str())?;
        let awaited: Vec<&str> = new
            .needs
            .iter()
            .chain(&new.after)
            .filter(|id| !old_steps.contains_key(id.as_str()))
            .map(String::as_str)
            .collect();
        if new.optional != old.optional {
            return Some(format!("the failure of `{}` no longer fails the run", old.id));
        }
        (!awaited.is_empty()).then(|| format!("`{}` also waits for {}", old.id, quoted_list(awaited)))
    };
    before.steps.iter().filter_map(change).collect()
}
