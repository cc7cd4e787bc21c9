//! Tells the settings' `notify` when a run waits, fails or ends. Each such moment is told once, by whoever sees it first.

use std::path::Path;
use std::time::Duration;

use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::text::clip;
use planwright_engine::notify::Occurrence;
use serde_json::{Value, json};

use crate::{Error, Workspace};

const MOST_STEPS: usize = 50;

/// Its own failure is only a warning.
pub async fn notify(workspace: &Workspace, run: &str) {
    for failure in try_notifying(workspace, run).await {
        workspace.host.front.warn(&failure);
    }
}

/// Gives a warning for each failure.
pub async fn try_notifying(workspace: &Workspace, run: &str) -> Vec<String> {
    let Some(notify) = &workspace.config.settings.notify else { return Vec::new() };
    let failures = match untold(workspace, run) {
        Ok(Some((occurrence, news))) if notify.wants(occurrence) => {
            notify.send(&news, workspace.config.project(), &workspace.host.secrets).await
        }
        Ok(_) => Vec::new(),
        Err(error) => vec![error.to_string()],
    };
    failures.iter().map(|cause| format!("`notify` was not told of {run}: {cause}")).collect()
}

/// A run that no one watches, and that fails before it exists, would otherwise go unnoticed.
pub async fn notify_of_refusal(workspace: &Workspace, file: Option<&Path>, error: &Error) {
    let Some(notify) = workspace.config.settings.notify.as_ref().filter(|notify| notify.wants(Occurrence::Failed))
    else {
        return;
    };
    let name = file.and_then(Path::file_stem).map(|stem| stem.to_string_lossy());
    let title = name.as_deref().unwrap_or("The request");
    let text = workspace.host.secrets.hide(&format!("{title} could not be run: {error}"));
    let news = json!({"event": Occurrence::Failed, "run": null, "status": RunStatus::Failed, "title": title, "plan_name": name,
        "project": workspace.config.project(), "needs": [], "requests": [], "steps": [], "text": clip(&text, 400)});
    let failures = notify.send(&news, workspace.config.project(), &workspace.host.secrets).await;
    failures.iter().for_each(|cause| workspace.host.front.warn(&format!("`notify` was not told: {cause}")));
}

/// One step may wait for a person while others run on for hours.
pub async fn keep_notifying<T>(workspace: &Workspace, run: &str) -> T {
    while workspace.config.settings.notify.is_some() {
        tokio::time::sleep(Duration::from_secs(2)).await;
        if workspace.runs.find(run).is_ok_and(|run| run.status == RunStatus::Running) {
            // The run must not wait for the message, and its end must not cut the message short.
            let news = untold(workspace, run)
                .ok()
                .flatten()
                .zip(workspace.config.settings.notify.clone())
                .filter(|((occurrence, _), notify)| notify.wants(*occurrence));
            let (project, secrets, front) =
                (workspace.config.project().to_owned(), workspace.host.secrets.clone(), workspace.host.front.clone());
            tokio::spawn(async move {
                if let Some(((_, news), notify)) = news {
                    notify
                        .send(&news, &project, &secrets)
                        .await
                        .iter()
                        .for_each(|cause| front.warn(&format!("`notify` was not told: {cause}")));
                }
            });
        }
    }
    std::future::pending().await
}

fn untold(workspace: &Workspace, id: &str) -> Result<Option<(Occurrence, Value)>, Error> {
    let (store, run) = (workspace.host.store()?, workspace.runs.find(id)?);
    let (occurrence, needs) = match run.status {
        RunStatus::Failed => (Occurrence::Failed, Vec::new()),
        status if status.has_ended() => (Occurrence::Ended, Vec::new()),
        _ => (Occurrence::Waiting, workspace.runs.needs_of(&run)?),
    };
    let requests: Vec<String> = store.pending_consents(run.key)?.into_iter().map(|consent| consent.id).collect();
    if (occurrence == Occurrence::Waiting && needs.is_empty())
        || !store.mark_told(run.key, &json!([occurrence, needs, requests]).to_string())?
    {
        return Ok(None);
    }
    let report = workspace.reports.report(&run)?;
    let troubled = report
        .steps
        .iter()
        .filter(|step| matches!(step.result.status, StepStatus::Failed | StepStatus::InDoubt | StepStatus::Waiting));
    let steps: Vec<Value> = troubled.take(MOST_STEPS).map(|step| json!({"id": step.id, "status": step.result.status, "error": step.result.error.as_ref().or(step.result.reason.as_ref())})).collect();
    let cause = needs
        .first()
        .map(String::as_str)
        .or(steps.iter().find_map(|step| step["error"].as_str()))
        .map(|cause| format!(": {}", clip(cause, 300)));
    let text = format!("{} ({}), {}{}", run.title, run.id, run.status, cause.unwrap_or_default());
    Ok(Some((
        occurrence,
        json!({"event": occurrence, "run": run.id, "status": run.status, "title": run.title, "plan_name": run.plan_name,
            "project": workspace.config.project(), "needs": needs, "requests": requests, "steps": steps, "text": text}),
    )))
}
