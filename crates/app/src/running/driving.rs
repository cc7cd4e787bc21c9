//! Drives an approved run, on whichever driver has it.

use planwright_core::approval::Subject;
use planwright_core::run::{CallState, Run, RunStatus};
use planwright_engine::driver::{Assignment, Interrupt, Observer, Resumption};
use planwright_engine::store::{RunLock, RunSummary};
use tracing::Instrument;

use super::previewing::preview;
use super::unchanged::{self, Approved};
use super::{looking, revising};
use crate::{Error, Workspace, notifying};

pub struct Driving<'a> {
    pub jobs: Option<usize>,
    /// As `--yes`: steps do not ask again with their real values.
    pub unattended: bool,
    pub observer: &'a dyn Observer,
    pub interrupt: Interrupt,
}

impl Default for Driving<'_> {
    fn default() -> Self {
        Self { jobs: None, unattended: false, observer: &(), interrupt: Interrupt::default() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Driven {
    /// The run has ended, waits for a person, or was interrupted.
    AsFarAsItGoes,
    ByAnotherProcess,
}

pub async fn drive(workspace: &Workspace, run: &RunSummary, driving: &Driving<'_>) -> Result<Driven, Error> {
    let span = tracing::info_span!("run", run = run.id, status = tracing::field::Empty);
    let driven = drive_while_there_is_work(workspace, run, driving).instrument(span.clone()).await;
    if !span.is_disabled()
        && let Ok(now) = workspace.host.store()?.summary(run.key)
    {
        span.record("status", now.status.as_str()).in_scope(|| tracing::info!("the run has gone as far as it can"));
    }
    driven
}

async fn drive_while_there_is_work(
    workspace: &Workspace,
    run: &RunSummary,
    driving: &Driving<'_>,
) -> Result<Driven, Error> {
    let driver = workspace.host.driver()?;
    loop {
        let Some(lock) = driver.store().try_lock(run.key)? else { return Ok(Driven::ByAnotherProcess) };
        let driven = tokio::select! {
        driven = drive_locked(workspace, run, &lock, driving) => driven,
        never = notifying::keep_notifying(workspace, &run.id) => never,
        };
        drop(lock);
        // Whoever posted a decision while we held the lock counts on us to act on it.
        let was_posted_to = driver.catch_up(run.key)?;
        if !matches!(driven, Ok(true)) && !was_posted_to && !driving.interrupt.is_requested() {
            notifying::notify(workspace, &run.id).await;
        }
        if !(driven? || was_posted_to) || driving.interrupt.is_requested() {
            return Ok(Driven::AsFarAsItGoes);
        }
    }
}

fn waits_outside(machine: &Run) -> bool {
    let mut calls = machine.snapshot().progress.iter().flat_map(|step| &step.calls);
    machine.status() == RunStatus::Waiting && calls.any(|call| call.state == CallState::Outside)
}

/// True if there may be more to do, as after a revision.
async fn drive_locked(
    workspace: &Workspace,
    run: &RunSummary,
    lock: &RunLock,
    driving: &Driving<'_>,
) -> Result<bool, Error> {
    let (driver, config, Driving { observer, interrupt, .. }) = (workspace.host.driver()?, &workspace.config, driving);
    let store = driver.store();

    let machine = workspace.runs.take_over(run.key, lock)?;
    let consent = store.plan_consent(run.key)?;
    let coverage = consent.coverage();
    let resumption = |unattended| Resumption {
        run,
        limits: workspace.tools.limits(driving.jobs),
        unattended,
        observer: *observer,
        interrupt,
    };
    if machine.status() == RunStatus::Running {
        // A run that is under way keeps the approval that it began with.
        let waits = driver.follow(&resumption(driving.unattended)).await? == RunStatus::Waiting;
        return Ok(waits && (coverage.only_reads || waits_outside(&store.machine(run.key)?)));
    }
    let is_preview = coverage.only_reads && machine.status() == RunStatus::Waiting;
    // Work that is done outside has its approval compared too, since a claim is refused once that has changed.
    if !machine.has_work() && !waits_outside(&machine) && !is_preview {
        return Ok(false);
    }
    let Approved { plan, snapshot, inputs, setup, toolbox, listed } = tokio::select! {
    approved = unchanged::require(workspace, run, lock, &machine, consent, driving.unattended) => approved?,
    () = interrupt.requested() => return Ok(false),
    };
    let assignment = Assignment {
        resumption: resumption(setup.unattended || driving.unattended),
        plan: &plan,
        inputs: &inputs,
        policy: &config.settings.policy,
        toolbox: &toolbox,
        listed: &listed,
        meter: &workspace.models.meter(store.usage(run.key)?),
        reviews_writes: setup.reviews_writes,
        coverage,
        keeps_shapes: config.uses_memory() && !setup.without_memory,
    };
    let status = driver.drive(lock, &assignment).await?;
    if status == RunStatus::Succeeded
        && setup.teaches
        && let Err(error) = workspace.lessons.learn_from_success(run.key)
    {
        workspace.host.front.warn(&format!("the plan was not remembered: {error}"));
    }
    if status != RunStatus::Waiting || interrupt.is_requested() {
        return Ok(false);
    }
    if looking::complete_after_look(workspace, run.key, lock, &plan, &assignment.resumption).await? {
        return Ok(true);
    }
    if is_preview {
        let preview = preview(workspace, run, &plan, &inputs)?;
        let subject = Subject::Plan { snapshot, inputs, changes: Vec::new(), revision: None, preview };
        return unchanged::ask_again(workspace, run.key, lock, &plan, &subject).map(|()| false);
    }
    revising::revise_on_request(workspace, run, lock, &plan, *observer, interrupt).await
}
