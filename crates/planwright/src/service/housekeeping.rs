//! Pruning old runs, and exporting a run's whole record.

use std::collections::HashSet;

use planwright_core::run::{CallState, Event, Outcome, RunStatus};
use planwright_engine::runner::CallResolver;
use planwright_engine::store::{Consent, MadeCall, RunFilter, RunSummary, Subject};
use planwright_tools::sources::coding;
use planwright_tools::undo;
use serde_json::{Value, json};

use super::{Service, time};
use crate::error::Error;

const UNFINISHED: [RunStatus; 3] = [RunStatus::AwaitingApproval, RunStatus::Running, RunStatus::Waiting];

fn decision(consent: Consent) -> Value {
    let mut told = json!({"id": consent.id, "decision": consent.decision, "by": consent.decided_by, "account": consent.account,
        "asked_at": time(consent.created_at), "decided_at": consent.decided_at.map(time), "about": consent.subject});
    if let Subject::Plan { snapshot, .. } = &consent.subject {
        told["digest"] = snapshot.digest().into();
    }
    told
}

impl Service {
    /// Removes the finished runs that the filter admits, but for the newest `keep` and those whose outputs an unfinished one takes.
    pub async fn prune(&self, filter: &RunFilter, keep: usize, is_rehearsal: bool) -> Result<Vec<RunSummary>, Error> {
        self.refuse_on_temporal("`prune`", "the namespace's retention removes old runs")?;
        let Some(store) = self.existing_store()? else { return Ok(Vec::new()) };
        let pruned = store.transaction(|| {
            let mut needed = HashSet::new();
            for open in store.runs(&RunFilter::of(&UNFINISHED), None, usize::MAX)? {
                needed.extend(
                    store
                        .record(open.key)?
                        .draft
                        .steps
                        .iter()
                        .flat_map(|step| step.references())
                        .filter_map(|(_, from)| from.run.clone()),
                );
            }
            let ended = store
                .runs(&RunFilter { until: None, ..filter.clone() }, None, usize::MAX)?
                .into_iter()
                .filter(|run| run.status.has_ended());
            let is_free = |run: &RunSummary| {
                filter.until.is_none_or(|until| run.updated_at <= until)
                    && !needed.contains(&run.id)
                    && !store.is_driven(run.key)
            };
            let pruned: Vec<RunSummary> = ended.skip(keep).filter(is_free).collect();
            if !is_rehearsal {
                store.remove_runs(&pruned.iter().map(|run| run.key).collect::<Vec<_>>())?;
            }
            Ok::<_, Error>(pruned)
        })?;
        // A filter on runs' statuses or plans does not mean what belongs to no run.
        let takes_all = !is_rehearsal && filter.statuses.is_empty() && filter.plan_name.is_none();
        let others = if takes_all { store.transaction(|| store.remove_records_without_run(filter.until))? } else { 0 };
        if !is_rehearsal && pruned.len() + others > 0 {
            store.compact().unwrap_or_else(|error| {
                self.front.warn(&format!("the room was freed, but the file has not shrunk: {error}"))
            });
            for run in &pruned {
                undo::free(&self.state_folder(), &run.id).unwrap_or_else(|error| {
                    self.front.warn(&format!("the copies of files that {} kept are still there: {error}", run.id))
                });
                coding::remove_work(self.project(), &run.id).await;
            }
        }
        Ok(pruned)
    }

    pub fn export(&self, run: &RunSummary) -> Result<Value, Error> {
        self.refuse_on_temporal("`export`", "`show --json` has the results, and `temporal workflow show` every event")?;
        let (store, report) = (self.store()?, self.whole_report(run)?);
        let (record, machine, events) = (store.record(run.key)?, store.machine(run.key)?, store.events(run.key)?);
        let (mut calls, mut attempts) = (Vec::new(), std::collections::HashMap::<_, Vec<Value>>::new());
        for (at, event) in &events {
            if let Event::CallEnded { call, attempt, outcome } = event {
                let outcome =
                    if matches!(outcome, Outcome::Succeeded { .. }) { json!("succeeded") } else { json!(outcome) };
                attempts
                    .entry((&call.step, call.element))
                    .or_default()
                    .push(json!({"attempt": attempt, "ended_at": time(*at), "outcome": outcome}));
            }
        }
        let (mut resolver, earlier) =
            (CallResolver::new(store, run.key, &machine, &record.draft, &record.inputs), store.earlier_calls(run.key)?);
        for (step, tool) in record.draft.steps.iter().filter_map(|step| Some((step, report.tools.get(&step.tool)?))) {
            for MadeCall { element, tool, args, call, .. } in resolver.made(step, tool, &earlier, true)? {
                let mut told = json!({"step": step.id, "element": element, "tool": tool, "args": args, "status": call.state.status(),
                    "started_at": call.started_at.map(time), "attempts": attempts.remove(&(&step.id, element.unwrap_or(0))).unwrap_or_default()});
                match &call.state {
                    CallState::Succeeded { output } => {
                        let value = store.output(output, None)?.value;
                        match value.tree() {
                            Some(tree) => told["output"] = tree.clone(),
                            None => told["output_json"] = value.to_string().into(),
                        }
                    }
                    CallState::Failed { error } => told["error"] = json!(error),
                    CallState::LeftOut => told["left_out"] = true.into(),
                    _ => {}
                }
                calls.push(told);
            }
        }
        let mut whole = json!(report.line);
        let parts = json!({"format": 1, "plan": report.draft, "inputs": record.inputs, "sources": record.setup.tools, "usage": report.usage,
            "decisions": store.consents(run.key)?.into_iter().map(decision).collect::<Value>(), "calls": calls, "earlier_calls": report.earlier_calls,
            "events": events.iter().map(|(at, event)| json!({"at": time(*at), "what": event})).collect::<Value>()});
        parts.as_object().into_iter().flatten().for_each(|(name, part)| whole[name] = part.clone());
        Ok(whole)
    }
}
