//! `retry`: takes up a run that has ended, perhaps with a corrected plan. It only asks; an approval makes it so.

use std::collections::{HashMap, HashSet};

use planwright_core::approval::{AskedRetry, Subject};
use planwright_core::check::{Inputs, Plan, TIMES};
use planwright_core::digest::{ApprovalSnapshot, differences};
use planwright_core::plan::{self, Draft, Step};
use planwright_core::retry::{self, Before, Fate, Scope};
use planwright_core::run::{CallState, Event, Run, RunStatus};
use planwright_core::text::count;
use planwright_engine::past_calls::PastCalls;
use planwright_engine::store::{RunRecord, RunSummary};
use planwright_tools::undo;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::correcting::{self, find_call};
use super::retried_steps;
use crate::error::conflict;
use crate::plans::Submission;
use crate::{Error, Workspace, as_remembered, describe};

/// What is asked for. The fields mirror the flags of `retry`.
#[derive(Default)]
pub struct RetryOptions {
    /// `ID` or `ID[N]`.
    pub steps: Vec<String>,
    /// `STEP.ARGUMENT`, and the value as it was typed.
    pub set: Vec<(String, String)>,
    pub from: Vec<String>,
    /// The steps to read from again. An empty name stands for all that only read and that a failure took from.
    pub reread: Vec<String>,
    pub plan: Option<Plan>,
    pub inputs: Vec<(String, String)>,
    /// The approval will also cover values that are not known yet.
    pub unattended: bool,
}

/// A retry as a program asks for it.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RetryRequest {
    /// Only these failed steps, each as `ID`, or `ID[N]` for one element of a `for_each`.
    pub steps: Vec<String>,
    /// Corrected values, by `STEP.ARGUMENT` or `STEP[N].ARGUMENT`.
    #[schema(value_type = Object)]
    pub set: Map<String, Value>,
    /// Corrected inputs.
    #[schema(value_type = Object)]
    pub inputs: Map<String, Value>,
    /// Read again what the failed steps took.
    pub reread: bool,
    /// Run this step and all that follows it again, repeating their effects.
    pub from: Option<String>,
    /// A corrected plan.
    #[schema(value_type = Option<Object>)]
    pub plan: Option<Value>,
}

fn refuse_open(run: &RunSummary, machine: &Run) -> Result<(), Error> {
    let advice = match machine.status() {
        _ if machine.can_be_retried() => return Ok(()),
        RunStatus::Rejected => {
            "was rejected, and nothing of it is to retry; start a new one with `planwright run`".to_owned()
        }
        RunStatus::Running => {
            format!("has not ended; `planwright resume {}` follows it, or goes on if it was interrupted", run.id)
        }
        status => format!("has not ended: it is {status}; `planwright show {}` tells what it waits for", run.id),
    };
    Err(conflict(format!("the run `{}` {advice}", run.id)))
}

fn scope_of(asked: &RetryOptions, draft: &Draft, machine: &Run) -> Result<Scope, Error> {
    let whole = |name: &String| match find_call(draft, name)? {
        (step, None) => Ok(step.id.clone()),
        _ => Err(Error::bad_input(format!("only a whole step is run again, and not `{name}`"))),
    };
    let mut scope = Scope {
        from: asked.from.iter().map(whole).collect::<Result<_, _>>()?,
        rereads: asked.reread.iter().any(String::is_empty),
        sources: asked.reread.iter().filter(|name| !name.is_empty()).map(whole).collect::<Result<_, _>>()?,
        ..Scope::default()
    };
    for name in &asked.steps {
        let (step, element) = find_call(draft, name)?;
        let Some(progress) = machine.progress(&step.id) else { continue };
        let (has_failed, status) = match element.map(|element| progress.calls.get(element)) {
            None => (retry::has_failed(progress), progress.status()),
            Some(Some(call)) => (matches!(call.state, CallState::Failed { .. }), call.state.status()),
            Some(None) => {
                return Err(Error::bad_input(format!("`{}` has {}", step.id, count(progress.calls.len(), "call"))));
            }
        };
        if !has_failed {
            let advice = format!("`--from {}` runs a step again whatever came of it", step.id);
            return Err(Error::bad_input(format!("`{name}` has not failed: its status is {status}; {advice}")));
        }
        scope.picks.entry(step.id.clone()).or_default().extend(element);
    }
    Ok(scope)
}

fn outline(draft: &Draft, inputs: &Inputs) -> Value {
    let steps = draft.steps.iter().map(|step| (&step.id, json!(Step { title: String::new(), ..step.clone() })));
    json!({"inputs": inputs, "steps": steps.collect::<Value>()})
}

/// As [`ask_retry`] for a server, with the sources and settings that the run remembers.
pub async fn request_retry(workspace: &Workspace, run: &RunSummary, request: RetryRequest) -> Result<(), Error> {
    let RetryRequest { steps, set, inputs, reread, from, plan } = request;
    let typed = |values: Map<String, Value>| {
        values.iter().map(|(name, value)| (name.clone(), describe::typed(value))).collect()
    };
    let (set, inputs, from, reread) =
        (typed(set), typed(inputs), Vec::from_iter(from), Vec::from_iter(reread.then(String::new)));
    as_remembered(workspace, run, async |own| {
        let plan = if let Some(plan) = &plan { Some(own.checker.check_live(plan::read(plan)).await?) } else { None };
        ask_retry(own, run, RetryOptions { steps, set, from, reread, plan, inputs, unattended: false }).await.map(drop)
    })
    .await
}

/// Stores the request for the retry, and gives its id.
pub async fn ask_retry(workspace: &Workspace, run: &RunSummary, asked: RetryOptions) -> Result<String, Error> {
    let store = workspace.host.store()?;
    let (machine, record) = (store.machine(run.key)?, store.record(run.key)?);
    refuse_open(run, &machine)?;
    if undo::is_undone(&workspace.config.state_folder(), &run.id) {
        return Err(conflict(format!(
            "the run `{}` has been undone, so what it did no longer holds; start a new one",
            run.id
        )));
    }
    let Subject::Plan { snapshot: approved, .. } = store.plan_consent(run.key)?.subject else {
        return Err(conflict("the run has no approval on record".to_owned()));
    };
    let submission = corrected(workspace, &asked, &record, &machine).await?;
    let mut before = Before { draft: &record.draft, inputs: &record.inputs, run: &machine, spares: HashMap::new() };
    for made in store.spare_calls(run.key)?.left().filter(|made| made.call.state != CallState::LeftOut) {
        *before.spares.entry(made.step.clone()).or_default() += 1;
    }
    let scope = scope_of(&asked, submission.plan.draft(), &machine)?;
    let submission = without_stale_corrections(workspace, submission, &before, &scope).await?;
    let Submission { plan, inputs, .. } = &submission;
    workspace.submissions.refuse_secrets_in(plan, inputs)?;
    let fates = retry::choose(&before, plan, inputs, &scope).map_err(conflict)?;

    let (snapshot, mut changes) = (ApprovalSnapshot::of(plan, &workspace.config.settings.policy), Vec::new());
    differences("the plan", "", &outline(&record.draft, &record.inputs), &outline(plan.draft(), inputs), &mut changes);
    if fates.is_empty() && changes.is_empty() {
        let advice = "`--from STEP` runs a step again whatever came of it";
        return Err(conflict(format!("nothing of the run `{}` has failed; {advice}", run.id)));
    }
    changes.extend(approved.changes_around(&snapshot));
    let request = AskedRetry {
        plan: json!(plan),
        snapshot,
        inputs: inputs.clone(),
        changes,
        steps: retried_steps::describe(
            PastCalls::new(store, run.key, &machine, plan.draft(), inputs),
            plan,
            &before,
            &fates,
        )?,
        retry: retry::event(plan, &fates),
        key: submission.key.clone(),
        unattended: asked.unattended,
    };
    let (new_steps, mut nth) = (plan.draft().steps_by_id(), 0);
    let moving: HashSet<&String> = fates.iter().map(|(step, _)| &step.id).collect();
    workspace.runs.record(run.key, None, |now| {
        if now.snapshot().progress != machine.snapshot().progress {
            return Err(conflict("another retry has taken the run up meanwhile".to_owned()));
        }
        let (mut past_calls, mut records) =
            (PastCalls::new(store, run.key, now, &record.draft, &record.inputs), Vec::new());
        for step in record
            .draft
            .steps
            .iter()
            .filter(|step| moving.contains(&step.id) || !new_steps.contains_key(step.id.as_str()))
        {
            let tool =
                approved.tool(&step.tool).ok_or_else(|| conflict(format!("the approval lacks `{}`", step.tool)))?;
            records.extend(past_calls.record(step, &tool)?);
        }
        // A driver may give the request an id of its own, but keeps its place among the run's.
        nth = store.consents(run.key)?.len();
        store.ask_retry(run.key, plan, request)?;
        Ok(vec![Event::RetryAsked { records }])
    })?;
    workspace.runs.touch(run);
    let asked = store.consents(run.key)?.into_iter().nth(nth);
    asked.map(|consent| consent.id).ok_or_else(|| conflict("the retry was not recorded; ask again".to_owned()))
}

/// The plan and the inputs with the corrections, checked against the tools as they are now.
async fn corrected(
    workspace: &Workspace,
    asked: &RetryOptions,
    record: &RunRecord,
    machine: &Run,
) -> Result<Submission, Error> {
    let plan = match &asked.plan {
        Some(plan) => plan.clone(),
        None => workspace.checker.check_live((record.draft.clone(), Default::default())).await?,
    };
    let mut draft = plan.draft().clone();
    for (target, typed) in &asked.set {
        correcting::set(&mut draft, machine, |name| plan.tools().get(name).map(AsRef::as_ref), (target, typed))?;
    }
    let plan =
        if asked.set.is_empty() { plan } else { workspace.checker.check_live(plan::read(&draft.to_json())).await? };
    // A value that was only a default gives way to a corrected default.
    let was_given = |(name, value): &(String, Value)| {
        let default = record.draft.inputs.get(name).and_then(|schema| schema.get("default"));
        plan.draft().inputs.contains_key(name) && !TIMES.contains(&name.as_str()) && default != Some(value)
    };
    let given: Inputs =
        record.inputs.clone().into_iter().filter(was_given).chain(plan.read_inputs(&asked.inputs)).collect();
    let allows_gaps = plan.draft().gaps.len() <= record.draft.gaps.len();
    let mut submission = workspace.submissions.prepare(plan, &given, allows_gaps)?;
    for time in TIMES.into_iter().filter(|time| !given.contains_key(*time)) {
        submission
            .inputs
            .get_mut(time)
            .into_iter()
            .zip(record.inputs.get(time))
            .for_each(|(new, old)| *new = old.clone());
    }
    // Whoever starts the corrected plan with this key will read it from a file.
    submission.request = None;
    record.setup.key.iter().try_fold(submission, |submission, key| workspace.submissions.keyed(submission, key))
}

/// A correction names a call by its place in a list, which means nothing once the list is made anew.
async fn without_stale_corrections(
    workspace: &Workspace,
    submission: Submission,
    before: &Before<'_>,
    scope: &Scope,
) -> Result<Submission, Error> {
    let (mut draft, old_steps) = (submission.plan.draft().clone(), before.draft.steps_by_id());
    let fates = retry::choose(before, &submission.plan, &submission.inputs, scope).map_err(conflict)?;
    for (step, _) in
        fates.iter().filter(|(step, fate)| step.for_each.is_some() && matches!(fate, Fate::Rework | Fate::Repeat))
    {
        if old_steps
            .get(step.id.as_str())
            .is_some_and(|old| !step.corrections.is_empty() && old.corrections != step.corrections)
        {
            let message = format!(
                "the list of `{}` is made anew, so `--set` cannot name its elements; do one at a time",
                step.id
            );
            return Err(Error::bad_input(message));
        }
        draft.steps.iter_mut().filter(|own| own.id == step.id).for_each(|own| own.corrections.clear());
    }
    if draft == *submission.plan.draft() {
        return Ok(submission);
    }
    Ok(Submission { plan: workspace.checker.check_live((draft, Default::default())).await?, ..submission })
}
