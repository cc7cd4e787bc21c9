//! A run's whole record.

use planwright_core::approval::{Consent, Subject};
use planwright_core::run::{CallState, Event, Outcome};
use planwright_core::spares::MadeCall;
use planwright_engine::past_calls::PastCalls;
use planwright_engine::store::RunSummary;
use serde_json::{Value, json};

use super::time;
use crate::{Error, Workspace};

fn decision(consent: Consent) -> Value {
    let mut told = json!({"id": consent.id, "decision": consent.decision, "by": consent.decided_by, "account": consent.account,
        "asked_at": time(consent.created_at), "decided_at": consent.decided_at.map(time), "about": consent.subject});
    if let Subject::Plan { snapshot, .. } = &consent.subject {
        told["digest"] = snapshot.digest().into();
    }
    told
}

pub fn export(workspace: &Workspace, run: &RunSummary) -> Result<Value, Error> {
    let (store, report) = (workspace.host.store()?, workspace.reports.whole_report(run)?);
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
    let (mut past_calls, earlier) =
        (PastCalls::new(store, run.key, &machine, &record.draft, &record.inputs), store.earlier_calls(run.key)?);
    for (step, tool) in record.draft.steps.iter().filter_map(|step| Some((step, report.tools.get(&step.tool)?))) {
        for MadeCall { element, tool, args, call, .. } in past_calls.made(step, tool, &earlier, true)? {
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
    // A driver that keeps the events elsewhere gives none, which must not read as if nothing had happened.
    let events = events.iter().map(|(at, event)| json!({"at": time(*at), "what": event}));
    let events: Option<Value> = workspace.host.capabilities().keeps_events.then(|| events.collect());
    if events.is_none() {
        calls.iter_mut().for_each(|call| call["attempts"] = Value::Null);
    }
    let mut whole = json!(report.line);
    let parts = json!({"format": 1, "plan": report.draft, "inputs": record.inputs, "sources": record.setup.tools, "usage": report.usage,
            "decisions": store.consents(run.key)?.into_iter().map(decision).collect::<Value>(), "calls": calls, "earlier_calls": report.earlier_calls,
            "events": events});
    parts.as_object().into_iter().flatten().for_each(|(name, part)| whole[name] = part.clone());
    Ok(whole)
}
