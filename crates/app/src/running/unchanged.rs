//! Makes sure that an approval still means what would run, and asks again where it does not.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwright_core::approval::{Approver, Choice, Consent, Decision, Previewed, Subject, SubmissionKey};
use planwright_core::catalog::Catalog;
use planwright_core::check::{Inputs, Plan, check_read};
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::{Event, Phase, Run, StepSpec, StepState};
use planwright_engine::store::{RunKey, RunLock, RunRecord, RunSummary, Setup, Store};
use planwright_tools::sources::{Freshness, Listed, Toolbox, Wanted};

use super::previewing::preview;
use crate::error::conflict;
use crate::plans::Submission;
use crate::{Error, Kind, Workspace};

/// A run's plan, with the tools as they were when it was compared with its approval.
pub(super) struct Approved {
    pub plan: Plan,
    pub snapshot: ApprovalSnapshot,
    pub inputs: Inputs,
    pub setup: Setup,
    pub toolbox: Arc<Toolbox>,
    pub listed: Arc<Listed>,
}

fn changed(run: &RunSummary, changes: Vec<String>) -> Error {
    let message = format!(
        "what was approved has changed, so nothing was run, and it needs a new approval; look with `planwright show {0}`, then `planwright approve {0}`",
        run.id
    );
    Error::new(Kind::Changed, message)
        .with("run", &run.id)
        .with("status", "awaiting_approval")
        .with("changes", &changes)
        .noting(changes)
}

/// Gives the submission back if `digest` covers it. Otherwise it is stored to await approval, with the difference.
pub fn require_digest(workspace: &Workspace, mut submission: Submission, digest: &str) -> Result<Submission, Error> {
    let changes = workspace.checker.changes_since(digest, &submission.plan)?;
    if changes.is_empty() {
        return Ok(submission);
    }
    // A run under the key itself would stand in the way of the one that is approved later.
    let key = submission
        .key
        .take()
        .map(|key| SubmissionKey { name: format!("{} changed {}", key.name, key.fingerprint), ..key });
    let run = workspace.submissions.submit(Submission { key, changes: changes.clone(), ..submission })?;
    Err(changed(&run, changes))
}

fn is_open(machine: &Run, step: &Step) -> bool {
    machine.progress(&step.id).is_none_or(|progress| !progress.state.has_ended())
}

/// `consent` is the newest about the plan. If anything has changed, the run asks again and this fails with the difference.
pub(super) async fn require(
    workspace: &Workspace,
    run: &RunSummary,
    lock: &RunLock,
    machine: &Run,
    consent: Consent,
    unattended: bool,
) -> Result<Approved, Error> {
    let (store, policy, is_preview) =
        (workspace.host.store()?, &workspace.config.settings.policy, consent.coverage().only_reads);
    let RunRecord { setup, inputs, draft } = store.record(run.key)?;
    let (Decision::Approved, Subject::Plan { snapshot: approved, inputs: approved_inputs, preview: seen, .. }) =
        (consent.decision, consent.subject)
    else {
        return Err(conflict("the run has no approval on record, so nothing was run".to_owned()));
    };
    let (catalog, toolbox, listed) = catalog_now(workspace, &draft, machine, &approved).await?;
    let plan = check_read(draft, Default::default(), &catalog, policy)?;
    let snapshot = ApprovalSnapshot::of(&plan, policy);
    let mut changes = approved.changes(&snapshot);
    changes.extend((inputs != approved_inputs).then(|| "the inputs have changed".to_owned()));

    let is_untouched =
        |shown: &Previewed| machine.progress(&shown.step).is_some_and(|step| step.state == StepState::Pending);
    let preview = if !seen.is_empty() && seen.iter().all(is_untouched) {
        preview(workspace, run, &plan, &inputs)?
    } else {
        Vec::new()
    };
    let moved = preview.iter().filter(|now| {
        seen.iter().any(|then| then.step == now.step && then.calls == now.calls && then.diff != now.diff)
    });
    changes.extend(moved.map(|now| format!("a file that `{}` writes has changed since the preview", now.step)));
    let is_seen_afresh = unattended || is_preview || !seen.is_empty();
    let appeared =
        setup.creates.iter().filter(|path| !is_seen_afresh && workspace.config.project().join(path).exists());
    changes
        .extend(appeared.map(|path| format!("`{path}` was to be created, and is now a file that would be replaced")));

    if !changes.is_empty() {
        let subject = Subject::Plan {
            snapshot: snapshot.clone(),
            inputs: inputs.clone(),
            changes: changes.clone(),
            revision: None,
            preview,
        };
        ask_again(workspace, run.key, lock, &plan, &subject)?;
    }
    if !setup.creates.is_empty() {
        store.forget_files_to_create(run.key)?;
    }
    if !changes.is_empty() {
        return Err(changed(run, changes));
    }
    if workspace.host.capabilities().calls_here {
        require_secrets(workspace, &plan, machine)?;
        require_credentials(&plan, machine, &listed)?;
    }
    Ok(Approved { plan, snapshot, inputs, setup, toolbox, listed })
}

/// Live definitions for the tools that may still be called, and the approved ones for those that are done with.
async fn catalog_now(
    workspace: &Workspace,
    draft: &Draft,
    machine: &Run,
    approved: &ApprovalSnapshot,
) -> Result<(Catalog, Arc<Toolbox>, Arc<Listed>), Error> {
    let (tools, calls_here) = (&workspace.tools, workspace.host.capabilities().calls_here);
    let open: BTreeSet<&str> =
        draft.steps.iter().filter(|step| is_open(machine, step)).map(|step| step.tool.as_str()).collect();
    let names: Vec<&str> = open.iter().copied().collect();
    let (toolbox, listed) = if calls_here {
        (tools.toolbox().await?.clone(), tools.list(Wanted::Tools(&names), Freshness::Live).await?)
    } else {
        tools.whatever_is_here(Wanted::Tools(&names)).await?
    };
    let mut catalog = Catalog::default();
    for name in draft.steps.iter().map(|step| step.tool.as_str()).collect::<BTreeSet<_>>() {
        let tool = match listed.catalog.get(name) {
            Some(live) if open.contains(name) => Some((**live).clone()),
            // A tool that is gone is left for the checker to report. A worker compares its own before each call.
            None if open.contains(name) && calls_here => None,
            _ => approved.tool(name),
        };
        let _ = tool.map(|tool| catalog.add(tool));
    }
    Ok((catalog, toolbox, listed))
}

/// An unset secret stops the run here, where it can still be set, rather than failing the step that needs it.
fn require_secrets(workspace: &Workspace, plan: &Plan, machine: &Run) -> Result<(), Error> {
    let (secrets, store) = (workspace.host.secrets.clone(), workspace.host.store()?);
    let open = plan
        .steps()
        .iter()
        .filter(|step| machine.progress(&step.id).is_some_and(|progress| !progress.state.has_ended()));
    let taken: BTreeSet<&str> = open
        .flat_map(|step| step.references())
        .filter(|(_, from)| from.run.is_none())
        .map(|(_, from)| from.step.as_str())
        .collect();
    for progress in taken.into_iter().filter_map(|step| machine.progress(step)) {
        if let Some(cause) = store.missing_secret(progress, &secrets)? {
            return Err(Error::bad_input(format!("{cause}; set it, and resume the run")));
        }
    }
    Ok(())
}

/// Finding out at the call would leave the steps before it done, and reads made as no one.
fn require_credentials(plan: &Plan, machine: &Run, listed: &Listed) -> Result<(), Error> {
    let open = plan.steps().iter().filter(|step| is_open(machine, step));
    for tool in open.map(|step| plan.tool(step)) {
        if let Some(cause) = listed.caller(tool).ok().and_then(|caller| caller.lacks(&tool.name)) {
            let message = format!("`{}` cannot be called, so nothing was run: {cause}, and resume the run", tool.name);
            return Err(Error::new(Kind::SourceFailed, message));
        }
    }
    Ok(())
}

/// The plan's steps for the run's machine.
pub(super) fn specs_of(store: &Store, run: RunKey, plan: &Plan, machine: &Run) -> Result<Vec<StepSpec>, Error> {
    let mut specs = store.setup(run)?.specs_of(plan);
    // A definition that was taken from the approval does not say whose queue its calls go to.
    for spec in specs.iter_mut().filter(|spec| spec.queue.is_empty()) {
        spec.queue =
            machine.position(&spec.id).map(|at| machine.snapshot().specs[at].queue.clone()).unwrap_or_default();
    }
    Ok(specs)
}

pub(super) fn ask_again(
    workspace: &Workspace,
    run: RunKey,
    lock: &RunLock,
    plan: &Plan,
    subject: &Subject,
) -> Result<(), Error> {
    let store = workspace.host.store()?;
    workspace.runs.record(run, Some(lock), |machine| {
        if machine.snapshot().phase != Phase::Paused {
            return Ok(Vec::new());
        }
        store.void_pending_consents(run)?;
        store.ask_consent(run, subject)?;
        let specs = specs_of(store, run, plan, machine)?;
        store.replace_plan(run, plan, &specs)?;
        let was_repeatable = |id: &str| machine.position(id).is_some_and(|at| machine.snapshot().specs[at].repeatable);
        let no_longer = specs.into_iter().filter(|spec| !spec.repeatable && was_repeatable(&spec.id));
        Ok(vec![Event::ApprovalVoided { no_longer_repeatable: no_longer.map(|spec| spec.id).collect() }])
    })
}

/// Makes `plan` the run's own, and asks about it as `subject`. With `by`, that request is granted at once.
///
/// The caller is recording a decision about `machine`, and `replaced` are the steps that start afresh.
pub(super) fn revise(
    store: &Store,
    run: RunKey,
    machine: &Run,
    plan: &Plan,
    replaced: Vec<String>,
    subject: &Subject,
    by: Option<Approver>,
) -> Result<Vec<Event>, Error> {
    let specs = specs_of(store, run, plan, machine)?;
    store.void_pending_consents(run)?;
    let consent = store.ask_consent(run, subject)?;
    store.replace_plan(run, plan, &specs)?;
    let mut events = vec![
        Event::Revised { specs, replaced },
        Event::Interrupted,
        Event::ApprovalVoided { no_longer_repeatable: Vec::new() },
    ];
    if let Some(by) = by {
        events.extend(store.close_consent(consent.decide(&Choice::of(true), by)?)?);
    }
    Ok(events)
}
