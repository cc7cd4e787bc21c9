//! A person's change to the steps of a run that have not started or have failed. Calls in flight go on meanwhile.

use planwright_core::approval::{Approver, Choice, Subject};
use planwright_core::check::Plan;
use planwright_core::digest::{ApprovalSnapshot, differences, digest_of};
use planwright_core::plan::{Draft, Step};
use planwright_core::run::{Event, Phase, Run, RunStatus, SkipCause, StepState, StepStatus};
use planwright_engine::store::RunSummary;
use serde_json::{Value, json};

use super::correcting::{self, find_call};
use super::unchanged::specs_of;
use crate::error::conflict;
use crate::{Error, Host, Workspace, describe};

/// A change that has passed the checker, and that no one has agreed to yet.
pub struct Amendment {
    pub plan: Plan,
    /// The difference in words, a line for each part.
    pub changes: Vec<String>,
    before: Draft,
    restarted: Vec<String>,
}

impl Amendment {
    /// The same for the same change to the same plan.
    pub fn digest(&self) -> String {
        digest_of(json!([self.before.steps, self.plan.steps(), self.restarted]))
    }

    /// The steps that start afresh. What a failure has skipped is among them, and is skipped again if the failure stays.
    fn replaced(&self, machine: &Run) -> Vec<String> {
        let is_replaced = |step: &&Step| {
            let state = machine.progress(&step.id).map(|progress| &progress.state);
            matches!(state, Some(StepState::Skipped(SkipCause::Failed(_) | SkipCause::Skipped(_))))
                || self.restarted.contains(&step.id)
                || self.before.step(&step.id) != Some(step)
        };
        self.plan.steps().iter().filter(is_replaced).map(|step| step.id.clone()).collect()
    }

    /// Refuses what the state of the run does not allow.
    fn event(&self, workspace: &Workspace, run: &RunSummary, machine: &Run) -> Result<Event, Error> {
        let (store, status) = (workspace.host.store()?, machine.status());
        let refuse = |cause: &str| Err(conflict(format!("the run `{}` cannot be changed: {cause}", run.id)));
        if status.has_ended() && status != RunStatus::Failed {
            return refuse(&format!("it has ended, and its status is {status}"));
        }
        if machine.snapshot().phase != Phase::Unapproved && !store.pending_consents(run.key)?.is_empty() {
            return refuse(&format!("it waits for a decision, which `planwright show {}` tells", run.id));
        }
        if store.plan_consent(run.key)?.coverage().only_reads {
            return refuse("it is a preview");
        }
        if store.record(run.key)?.draft.steps != self.before.steps {
            return refuse("its plan has been changed meanwhile; look again");
        }
        let (replaced, claims) = (self.replaced(machine), store.tasks_of(run.key)?);
        let is_touched = |id: &String| replaced.contains(id) || self.plan.draft().step(id).is_none();
        for Step { id, .. } in self.before.steps.iter().filter(|step| is_touched(&step.id)) {
            let state = match machine.progress(id) {
                _ if claims.iter().any(|task| task.step == *id) => "is claimed",
                Some(progress) if progress.state == StepState::Succeeded => "is done",
                Some(progress) if progress.is_replaceable() => continue,
                Some(progress) if progress.status() == StepStatus::Waiting => {
                    "has started, and waits for an answer such as `failed`"
                }
                Some(_) => "has started",
                None => continue,
            };
            return Err(conflict(format!("`{id}` {state}; only what has not started, or has failed, can be changed")));
        }
        Ok(Event::Revised { specs: specs_of(store, run.key, &self.plan, machine)?, replaced })
    }
}

/// A step's arguments beside its other fields.
fn outline(step: &Step) -> Value {
    let mut fields = json!(step).as_object().cloned().unwrap_or_default();
    if let Some(Value::Object(args)) = fields.shift_remove("args") {
        fields.extend(args);
    }
    fields.into()
}

pub(super) fn changes(host: &Host, before: &Draft, after: &Draft, restarted: &[String]) -> Vec<String> {
    let name = |step: &Step| format!("{} {}", step.id, step.title).trim_end().to_owned();
    let dropped = before.steps.iter().filter(|step| after.step(&step.id).is_none());
    let mut lines: Vec<String> = dropped.map(|step| format!("- {}", name(step))).collect();
    for step in &after.steps {
        match before.step(&step.id) {
            // What sums the run up waits for all else, whatever that is.
            Some(old) if host.presentation(&step.tool).sums_up && old.args == step.args => {}
            Some(old) => differences(&format!("~ {}", name(old)), "", &outline(old), &outline(step), &mut lines),
            None => {
                lines.push(format!("+ {}", name(step)));
                let details = describe::arguments(&step.args).into_iter().chain(describe::conditions(step));
                lines.extend(details.map(|detail| format!("+   {detail}")));
            }
        }
        lines.extend(restarted.contains(&step.id).then(|| format!("~ {} is tried again", name(step))));
    }
    lines
}

/// `before` is the run's plan as it was read, and `restarted` are failed steps that are to be tried again.
pub async fn propose(
    workspace: &Workspace,
    run: &RunSummary,
    before: Draft,
    after: Draft,
    restarted: Vec<String>,
) -> Result<Amendment, Error> {
    if let Some(place) = workspace.host.capabilities().place {
        return Err(conflict(format!("a run on {place} is changed once it has ended, with `planwright retry --plan`")));
    }
    workspace.host.refuse_secrets(&after.to_json().to_string(), "the change")?;
    let (store, plan) = (workspace.host.store()?, workspace.checker.check_live((after, Default::default())).await?);
    let (consent, snapshot) =
        (store.plan_consent(run.key)?, ApprovalSnapshot::of(&plan, &workspace.config.settings.policy));
    let approved = consent.subject.snapshot().ok_or_else(|| conflict("the run has no approval on record"))?;
    let mut drift = approved.changes_around(&snapshot);
    let unknown = plan.tools().keys().filter(|name| approved.tool(name).is_none());
    drift.extend(unknown.map(|name| format!("the tool `{name}` is new to it")));
    let machine = store.machine(run.key)?;
    // A driver that is at work has the old tools and policy. Otherwise the person agrees to the new ones with the rest.
    if !drift.is_empty() && machine.status() == RunStatus::Running {
        return Err(conflict("the run is under way with other settings than those that hold now").noting(drift));
    }
    let mut changes = changes(&workspace.host, &before, plan.draft(), &restarted);
    if changes.is_empty() {
        return Err(Error::bad_input("this changes nothing"));
    }
    changes.extend(drift);
    let amendment = Amendment { plan, changes, before, restarted };
    amendment.event(workspace, run, &machine)?;
    Ok(amendment)
}

/// Tries failed steps again, with corrected values, while the rest of the run goes on.
///
/// `None` if the run has ended or the steps are not all failed tasks, which leaves it to a retry.
pub async fn propose_restart(
    workspace: &Workspace,
    run: &RunSummary,
    steps: &[String],
    set: &[(String, String)],
) -> Result<Option<Amendment>, Error> {
    let store = workspace.host.store()?;
    let (machine, before) = (store.machine(run.key)?, store.record(run.key)?.draft);
    let failed_task = |name: &String| {
        let (step, _) = find_call(&before, name).ok()?;
        let has_failed = matches!(machine.progress(&step.id)?.state, StepState::Failed { .. });
        (has_failed && workspace.host.presentation(&step.tool).is_task).then(|| step.id.clone())
    };
    let restarted: Option<Vec<String>> = steps.iter().map(failed_task).collect();
    let Some(restarted) = restarted.filter(|ids| !ids.is_empty() && !machine.can_be_retried()) else { return Ok(None) };
    let plan = workspace.checker.check_live((before.clone(), Default::default())).await?;
    let mut after = before.clone();
    for (target, typed) in set {
        correcting::set(&mut after, &machine, |name| plan.tools().get(name).map(AsRef::as_ref), (target, typed))?;
    }
    propose(workspace, run, before, after, restarted).await.map(Some)
}

/// Makes the change on the word of `by`. A plan that awaits approval needs none, and goes on awaiting it as it now is.
pub fn apply(
    workspace: &Workspace,
    run: &RunSummary,
    amendment: &Amendment,
    by: Option<Approver>,
) -> Result<(), Error> {
    let store = workspace.host.store()?;
    workspace.runs.record(run.key, None, |machine| {
        let event = amendment.event(workspace, run, machine)?;
        let snapshot = ApprovalSnapshot::of(&amendment.plan, &workspace.config.settings.policy);
        let subject = Subject::plan(snapshot, store.record(run.key)?.inputs, amendment.changes.clone());
        store.void_pending_consents(run.key)?;
        let consent = store.ask_consent(run.key, &subject)?;
        if machine.snapshot().phase != Phase::Unapproved {
            let by =
                by.ok_or_else(|| conflict("the run has been approved meanwhile, so it was not changed; try again"))?;
            // The machine need not hear of this approval, since it is never without one.
            store.close_consent(consent.decide(&Choice::of(true), by)?)?;
        }
        store.replace_draft(run.key, &amendment.plan)?;
        Ok(vec![event])
    })?;
    workspace.runs.touch(run);
    Ok(())
}
