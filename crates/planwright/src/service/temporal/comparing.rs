//! Compares a run's approval with this client's policy and tools, before the workers are told to go on.

use std::collections::BTreeSet;

use planwright_core::catalog::Catalog;
use planwright_core::check::check_read;
use planwright_core::digest::ApprovalSnapshot;
use planwright_core::run::Run;
use planwright_engine::remote::{DecisionUpdate, Renewal};
use planwright_engine::store::{RunRecord, RunSummary, Subject};
use planwright_tools::sources::{Freshness, Wanted};

use super::Link;
use super::following::aside;
use crate::error::Error;
use crate::service::Service;

impl Service {
    /// If either has changed, the run asks for a new approval, and this fails with the difference.
    pub(super) async fn require_unchanged(
        &self,
        link: &'static Link,
        run: &RunSummary,
        machine: &Run,
    ) -> Result<(), Error> {
        let Subject::Plan { snapshot: approved, .. } = link.mirror.plan_consent(run.key)?.subject else {
            return Ok(());
        };
        let RunRecord { setup, inputs, draft } = link.mirror.record(run.key)?;
        let is_open = |id: &str| machine.progress(id).is_none_or(|progress| !progress.state.has_ended());
        let open: BTreeSet<&str> =
            draft.steps.iter().filter(|step| is_open(&step.id)).map(|step| step.tool.as_str()).collect();
        let wanted: Vec<&str> = open.iter().copied().collect();
        // A machine that only approves may lack a source. Its worker still compares the tool before each call.
        let live = match self.toolbox().await {
            Ok(toolbox) => Some(toolbox.list(Wanted::Tools(&wanted), Freshness::Live).await),
            Err(_) => None,
        };
        let own = |name: &str| live.as_ref().filter(|_| open.contains(name))?.catalog.get(name);
        let mut catalog = Catalog::default();
        for name in draft.steps.iter().map(|step| step.tool.as_str()).collect::<BTreeSet<_>>() {
            let _ =
                own(name).map(|tool| (**tool).clone()).or_else(|| approved.tool(name)).map(|tool| catalog.add(tool));
        }
        let plan = check_read(draft.clone(), Default::default(), &catalog, &self.settings.policy)?;
        let snapshot = ApprovalSnapshot::of(&plan, &self.settings.policy);
        // The plan itself never changes on Temporal.
        let changes = approved.changes_around(&snapshot);
        if changes.is_empty() {
            return Ok(());
        }
        let mut specs = plan.specs();
        for ((spec, step), before) in specs.iter_mut().zip(plan.steps()).zip(&machine.snapshot().specs) {
            spec.may_ask &= setup.reviews_writes;
            // An approved definition does not say whose queue its calls go to.
            if own(&step.tool).is_none() {
                spec.queue.clone_from(&before.queue);
            }
        }
        let subject = Subject::Plan { snapshot, inputs, changes: changes.clone(), revision: None, preview: Vec::new() };
        let (id, update) =
            (run.id.clone(), DecisionUpdate { renewal: Some(Renewal { subject, specs }), ..DecisionUpdate::default() });
        aside(move || {
            let renewed = link.remote.decide(&id, &update);
            link.refresh(&id)?;
            Ok(renewed?)
        })
        .await?;
        Err(Self::changed(run, changes))
    }
}
