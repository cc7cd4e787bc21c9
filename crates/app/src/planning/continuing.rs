//! `run --continue`: a request about the results of the last run.

use planwright_core::check::Plan;
use planwright_core::look;
use planwright_core::plan::{Draft, Step};
use planwright_core::run::RunStatus;
use planwright_engine::store::{RunFilter, RunSummary};
use planwright_planner::model::{Fate, Occasion, Situation, Told};
use planwright_planner::sequel::{Earlier, Finished};
use planwright_tools::system;
use serde_json::{Map, Value, json};

use super::proposing::Task;
use super::{PlanOptions, admit};
use crate::{Error, Kind, Workspace};

/// The key, under a plan's `planner`, of the run that it goes on from, with all their requests as one.
pub const CONTINUES: &str = "continues";
const MOST_RUNS: usize = 10;

fn last_run(workspace: &Workspace) -> Result<RunSummary, Error> {
    // One that was turned down has no results, and the next try is about the same ones.
    let lines = workspace.runs.list(&RunFilter::default(), None, MOST_RUNS)?.items;
    let line = lines.into_iter().find(|line| line.status != RunStatus::Rejected);
    let line = line.ok_or_else(|| Error::new(Kind::NotFound, "there is no run here to go on from"))?;
    if line.status != RunStatus::Succeeded {
        let message =
            format!("the last run, `{}`, has no results to go on from: its status is {}", line.run, line.status);
        return Err(Error::new(Kind::Conflict, message));
    }
    workspace.runs.find(&line.run)
}

fn earlier(workspace: &Workspace, last: &RunSummary) -> Result<Earlier, Error> {
    let (store, mut steps, mut request) = (workspace.host.store()?, Vec::new(), None);
    let mut next = Some(last.clone());
    for _ in 0..MOST_RUNS {
        let Some(run) = next.take() else { break };
        let (draft, machine) = (store.record(run.key)?.draft, store.machine(run.key)?);
        let link =
            draft.planner.as_ref().and_then(|planner| planner.details.get(CONTINUES)).cloned().unwrap_or_default();
        request.get_or_insert_with(|| link["request"].as_str().unwrap_or(&draft.request).to_owned());
        let mut own = Vec::new();
        for mut step in draft.steps {
            let output = machine.progress(&step.id).map(|progress| store.step_output(progress, None)).transpose()?;
            let Some(output) = output.flatten() else { continue };
            if machine.progress(&step.id).is_some_and(|progress| !progress.left_out().is_empty()) {
                let message = format!("rows of `{}` were left out, so it is not clear which records are meant", run.id);
                return Err(Error::new(Kind::Conflict, message));
            }
            step.answer(&store.answers(run.key, &step.id)?);
            own.push(Finished { run: run.id.clone(), step, output: output.value.tree().cloned() });
        }
        steps.splice(..0, own);
        next = link["run"].as_str().and_then(|id| workspace.runs.find(id).ok());
    }
    Ok(Earlier { request: request.unwrap_or_default(), steps })
}

pub async fn plan_sequel(workspace: &Workspace, words: &str) -> Result<Plan, Error> {
    admit(words)?;
    workspace.host.refuse_secrets(words, "the request")?;
    plan_after(workspace, &last_run(workspace)?, words).await
}

pub(super) async fn plan_after(workspace: &Workspace, last: &RunSummary, words: &str) -> Result<Plan, Error> {
    let planning = &workspace.planning;
    let (earlier, ready) = (earlier(workspace, last)?, planning.ready(None).await?);
    let (steps, values): (Vec<Step>, Vec<_>) = earlier.results().into_iter().unzip();
    if values.iter().all(|value| *value == json!([])) {
        return Err(Error::new(Kind::NoMatch, format!("the last run, `{}`, found nothing to go on with", last.id)));
    }
    let shapes: Map<String, Value> =
        steps.iter().zip(&values).map(|(step, value)| (step.id.clone(), earlier.shape_to_show(value))).collect();
    let fates = shapes.values().map(|shape| Fate::Succeeded(Told::Shape(shape.clone()))).collect();
    let situation = Situation {
        draft: Draft::new(words, Default::default(), steps, Vec::new()),
        fates,
        occasion: Occasion::Sequel,
        plain_steps: usize::MAX,
    };
    let task = Task { request: words, situation: Some(&situation), ..Task::default() };
    let unaided = || planning.explained(ready.planner.plan_sequel(&earlier, words, ready.setting()), words, &ready);
    let mut draft = planning.cascade(&task, &ready, &PlanOptions::default(), unaided).await?.draft;
    let mut link = json!({"run": last.id, "request": earlier.followed_by(words)});
    if draft.steps.iter().any(|step| look::argument(step, look::MODEL).is_some()) {
        link["shapes"] = shapes.into();
    }
    draft.planner.get_or_insert_default().details.insert(CONTINUES.to_owned(), link);
    Ok(workspace
        .checker
        .check_live(planwright_core::plan::read(&draft.to_json()))
        .await?
        .with_id(system::new_id("p", 8)))
}
