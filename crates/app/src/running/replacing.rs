//! A corrected plan in the place of one that awaits approval, so that only one of the two can run.

use planwright_core::approval::{Decision, Subject};
use planwright_core::digest::{ApprovalSnapshot, differences};
use planwright_core::run::{Event, Phase, Run};
use planwright_engine::store::{RunSummary, Setup};
use serde_json::json;

use super::amending::changes;
use super::unchanged::specs_of;
use crate::error::conflict;
use crate::plans::Submission;
use crate::{Error, Workspace};

/// `request` is the original's request for approval. An agent follows its run by the id, so a person's correction
/// revises that run. Any other is cancelled, and the correction is a new one.
pub fn replace(workspace: &Workspace, request: &str, submission: Submission) -> Result<RunSummary, Error> {
    workspace.submissions.refuse_secrets_in(&submission.plan, &submission.inputs)?;
    let (store, run) = (workspace.host.store()?, workspace.runs.run_of(request)?);
    let is_untouched = |machine: &Run| {
        let is_open = store.consent(request)?.is_some_and(|consent| consent.decision == Decision::Pending);
        Ok::<_, Error>(is_open && machine.snapshot().phase == Phase::Unapproved)
    };
    let old = store.setup(run.key)?;
    let is_revision = old.by_agent && !submission.by_agent && workspace.host.capabilities().place.is_none();
    if !is_revision || !is_untouched(&store.machine(run.key)?)? {
        workspace.approvals.withdraw(request, submission.by_agent)?;
        return workspace.submissions.submit(submission);
    }

    let (before, Submission { plan, inputs, key, .. }) = (workspace.reports.report(&run)?, &submission);
    let mut edits = changes(&workspace.host, &before.draft, plan.draft(), &[]);
    differences("~ the inputs", "", &json!(before.inputs), &json!(inputs), &mut edits);
    let setup = Setup {
        by_agent: true,
        notifies: old.notifies,
        edits: [old.edits, edits.clone()].concat(),
        ..workspace.submissions.setup_for(&submission)
    };
    let subject = Subject::plan(ApprovalSnapshot::of(plan, &workspace.config.settings.policy), inputs.clone(), edits);
    workspace.runs.record(run.key, None, |machine| {
        if !is_untouched(machine)? {
            let message = "the original plan was decided meanwhile, so this correction of it was not submitted";
            return Err(conflict(message).with("run", &run.id));
        }
        store.start_over(run.key, &submission.title(), inputs, &setup)?;
        store.void_pending_consents(run.key)?;
        store.ask_consent(run.key, &subject)?;
        store.replace_draft(run.key, plan)?;
        key.iter().try_for_each(|key| store.note_submission(key, run.key))?;
        let replaced = plan.steps().iter().map(|step| step.id.clone()).collect();
        Ok(vec![Event::Revised { specs: specs_of(store, run.key, plan, machine)?, replaced }])
    })?;
    workspace.runs.touch(&run);
    Ok(store.summary(run.key)?)
}
