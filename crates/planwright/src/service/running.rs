//! Drives an approved run, once it is sure that the approval still means what would run.

use std::collections::BTreeSet;
use std::sync::Arc;

use planwright_core::catalog::Catalog;
use planwright_core::check::{Plan, check_read};
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::run::{CallState, Event, Phase, Run, RunStatus, StepState};
use planwright_engine::runner::{self, Assignment, Interrupt, Observer};
use planwright_engine::store::{Decision, Previewed, RunLock, RunRecord, RunSummary, Subject};
use planwright_tools::sources::{Freshness, Listed, Wanted};

use super::{PREVIEW, Service};
use crate::error::{Error, Kind};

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

impl Service {
    pub async fn drive(&self, run: &RunSummary, driving: &Driving<'_>) -> Result<Driven, Error> {
        if let Some(link) = self.link()? {
            tokio::select! { followed = self.follow(link, run, driving) => followed?, never = self.keep_notifying(&run.id) => never }
            self.notify(&run.id).await;
            return Ok(Driven::AsFarAsItGoes);
        }
        loop {
            let store = self.store()?;
            let Some(lock) = store.try_lock(run.key)? else { return Ok(Driven::ByAnotherProcess) };
            let driven = tokio::select! {
                driven = self.drive_locked(run, &lock, driving) => driven,
                never = self.keep_notifying(&run.id) => never,
            };
            drop(lock);
            // Whoever posted a decision while we held the lock counts on us to act on it.
            let was_posted_to = runner::absorb_inbox(self.store()?, run.key)?;
            if !matches!(driven, Ok(true)) && !was_posted_to && !driving.interrupt.is_requested() {
                self.notify(&run.id).await;
            }
            if !(driven? || was_posted_to) || driving.interrupt.is_requested() {
                return Ok(Driven::AsFarAsItGoes);
            }
        }
    }

    /// True if the plan was revised, so that there may be more to do.
    async fn drive_locked(&self, run: &RunSummary, lock: &RunLock, driving: &Driving<'_>) -> Result<bool, Error> {
        let store = self.store()?;
        let machine = runner::record_locked::<Error>(store, run.key, lock, |_| Ok(Vec::new()))?;
        // Work that is done outside has its approval compared too, since a claim is refused once that has changed.
        let waits_outside = machine.status() == RunStatus::Waiting
            && machine
                .snapshot()
                .progress
                .iter()
                .flat_map(|step| &step.calls)
                .any(|call| call.state == CallState::Outside);
        let consent = store.plan_consent(run.key)?;
        let is_preview = consent.decided_by.as_deref() == Some(PREVIEW) && machine.status() == RunStatus::Waiting;
        if !machine.has_work() && !waits_outside && !is_preview {
            return Ok(false);
        }
        let RunRecord { setup, inputs, draft } = store.record(run.key)?;
        let (Decision::Approved, Subject::Plan { snapshot: approved, inputs: approved_inputs, preview: seen, .. }) =
            (consent.decision, consent.subject)
        else {
            return Err(Error::new(Kind::Conflict, "the run has no approval on record, so nothing was run"));
        };
        let (catalog, listed) = tokio::select! {
        catalog = self.catalog_now(&draft, &machine, &approved) => catalog?,
        () = driving.interrupt.requested() => return Ok(false), };
        let plan = check_read(draft, Default::default(), &catalog, &self.settings.policy)?;
        let snapshot = ApprovalSnapshot::of(&plan, &self.settings.policy);
        let mut changes = approved.changes(&snapshot);
        changes.extend((inputs != approved_inputs).then(|| "the inputs have changed".to_owned()));
        let is_untouched =
            |shown: &Previewed| machine.progress(&shown.step).is_some_and(|step| step.state == StepState::Pending);
        let preview = if !seen.is_empty() && seen.iter().all(is_untouched) {
            self.preview(run, &plan, &inputs)?
        } else {
            Vec::new()
        };
        let moved = preview.iter().filter(|now| {
            seen.iter().any(|then| then.step == now.step && then.calls == now.calls && then.diff != now.diff)
        });
        changes.extend(moved.map(|now| format!("a file that `{}` writes has changed since the preview", now.step)));
        let is_seen_afresh = driving.unattended || is_preview || !seen.is_empty();
        let appeared = setup.creates.iter().filter(|path| !is_seen_afresh && self.project().join(path).exists());
        changes.extend(
            appeared.map(|path| format!("`{path}` was to be created, and is now a file that would be replaced")),
        );
        let asked_again = (!changes.is_empty()).then(|| {
            let (snapshot, inputs, changes) = (snapshot.clone(), inputs.clone(), changes.clone());
            self.ask_again(run, lock, &plan, Subject::Plan { snapshot, inputs, changes, revision: None, preview })
        });
        if !setup.creates.is_empty() && !matches!(asked_again, Some(Err(_))) {
            store.forget_files_to_create(run.key)?;
        }
        if let Some(asked) = asked_again {
            return asked.and(Err(Self::changed(run, changes)));
        }
        self.require_secrets(&plan, &machine)?;
        super::credentials::require(&plan, &machine, &listed)?;
        let limits = self.limits(driving.jobs);
        let (toolbox, meter) = (self.toolbox().await?, self.meter(store.usage(run.key)?));
        let assignment = Assignment {
            run: run.key,
            id: &run.id,
            plan: &plan,
            inputs: &inputs,
            policy: &self.settings.policy,
            toolbox,
            listed: &listed,
            meter: &meter,
            limits,
            unattended: setup.unattended || driving.unattended,
            reviews_writes: setup.reviews_writes,
            only_reads: is_preview,
            previewed: seen.into_iter().filter(|shown| shown.calls.is_some()).map(|shown| shown.step).collect(),
            keeps_shapes: self.uses_memory() && !setup.without_memory,
            observer: driving.observer,
            interrupt: &driving.interrupt,
        };
        let waits = runner::drive(store, lock, &assignment).await? == RunStatus::Waiting;
        if !waits || driving.interrupt.is_requested() {
            return Ok(false);
        }
        if self.complete_after_look(run.key, lock, &plan, driving.observer).await? {
            return Ok(true);
        }
        if is_preview {
            let preview = self.preview(run, &plan, &inputs)?;
            return self
                .ask_again(run, lock, &plan, Subject::Plan { snapshot, inputs, changes, revision: None, preview })
                .map(|()| false);
        }
        self.revise_on_request(run, lock, &plan, driving).await
    }

    pub fn changed(run: &RunSummary, changes: Vec<String>) -> Error {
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

    /// Live definitions for the tools that may still be called, and the approved ones for those that are done with.
    async fn catalog_now(
        &self,
        draft: &planwright_core::plan::Draft,
        machine: &Run,
        approved: &ApprovalSnapshot,
    ) -> Result<(Catalog, Arc<Listed>), Error> {
        let is_open = |id: &str| machine.progress(id).is_none_or(|progress| !progress.state.has_ended());
        let open: BTreeSet<&str> =
            draft.steps.iter().filter(|step| is_open(&step.id)).map(|step| step.tool.as_str()).collect();
        let live = self.list(Wanted::Tools(&open.iter().copied().collect::<Vec<_>>()), Freshness::Live).await?;
        let mut catalog = Catalog::default();
        for name in draft.steps.iter().map(|step| step.tool.as_str()).collect::<BTreeSet<_>>() {
            let tool = if open.contains(name) {
                live.catalog.get(name).map(|tool| (**tool).clone())
            } else {
                approved.tool(name)
            };
            // A tool that is gone is left for the checker to report.
            let _ = tool.map(|tool| catalog.add(tool));
        }
        Ok((catalog, live))
    }

    /// An unset secret stops the run here, where it can still be set, rather than failing the step that needs it.
    fn require_secrets(&self, plan: &Plan, machine: &Run) -> Result<(), Error> {
        let (secrets, store) = (self.secrets.clone(), self.store()?);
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

    fn ask_again(&self, run: &RunSummary, lock: &RunLock, plan: &Plan, subject: Subject) -> Result<(), Error> {
        let store = self.store()?;
        runner::record_locked::<Error>(store, run.key, lock, |machine| {
            if machine.snapshot().phase != Phase::Paused {
                return Ok(Vec::new());
            }
            store.void_pending_consents(run.key)?;
            store.ask_consent(run.key, &subject)?;
            let specs = plan.specs();
            store.replace_plan(run.key, plan, &specs)?;
            let was_repeatable =
                |id: &str| machine.position(id).is_some_and(|at| machine.snapshot().specs[at].repeatable);
            let no_longer_repeatable = specs
                .into_iter()
                .filter(|spec| !spec.repeatable && was_repeatable(&spec.id))
                .map(|spec| spec.id)
                .collect();
            Ok(vec![Event::ApprovalVoided { no_longer_repeatable }])
        })
        .map(drop)
    }

    pub fn is_driven(&self, run: &RunSummary) -> Result<bool, Error> {
        Ok(self.store()?.is_driven(run.key))
    }
}
