//! Tells the settings' `notify` when a run waits, fails or ends. Each such moment is told once, by whoever sees it first.

use std::path::Path;
use std::time::Duration;

use planwright_core::run::{RunStatus, StepStatus};
use planwright_core::text::clip;
use planwright_engine::notify::Occurrence;
use planwright_engine::store::RunSummary;
use serde_json::{Value, json};

use super::Service;
use crate::error::Error;

const MOST_STEPS: usize = 50;

impl Service {
    /// Its own failure is only a warning.
    pub async fn notify(&self, run: &str) {
        let Some(notify) = &self.settings.notify else { return };
        let failures = match self.untold(run) {
            Ok(Some((occurrence, news))) if notify.wants(occurrence) => {
                notify.send(&news, self.project(), &self.secrets).await
            }
            Ok(_) => Vec::new(),
            Err(error) => vec![error.to_string()],
        };
        failures.iter().for_each(|cause| self.front.warn(&format!("`notify` was not told of {run}: {cause}")));
    }

    /// A run that no one watches, and that fails before it exists, would otherwise go unnoticed.
    pub async fn notify_of_refusal(&self, file: Option<&Path>, error: &Error) {
        let Some(notify) = self.settings.notify.as_ref().filter(|notify| notify.wants(Occurrence::Failed)) else {
            return;
        };
        let name = file.and_then(Path::file_stem).map(|stem| stem.to_string_lossy());
        let title = name.as_deref().unwrap_or("The request");
        let text = self.secrets.hide(&format!("{title} could not be run: {error}"));
        let news = json!({"event": Occurrence::Failed, "run": null, "status": RunStatus::Failed, "title": title, "plan_name": name,
        "project": self.project(), "needs": [], "requests": [], "steps": [], "text": clip(&text, 400)});
        let failures = notify.send(&news, self.project(), &self.secrets).await;
        failures.iter().for_each(|cause| self.front.warn(&format!("`notify` was not told: {cause}")));
    }

    pub(super) fn touch(&self, run: &RunSummary) {
        if self.store().is_ok_and(|store| store.setup(run.key).is_ok_and(|setup| setup.notifies)) {
            self.front.touched(&run.id);
        }
    }

    /// One step may wait for a person while others run on for hours.
    pub(super) async fn keep_notifying<T>(&self, run: &str) -> T {
        while self.settings.notify.is_some() {
            tokio::time::sleep(Duration::from_secs(2)).await;
            if self.find_run(run).is_ok_and(|run| run.status == RunStatus::Running) {
                // The run must not wait for the message, and its end must not cut the message short.
                let news = self
                    .untold(run)
                    .ok()
                    .flatten()
                    .zip(self.settings.notify.clone())
                    .filter(|((occurrence, _), notify)| notify.wants(*occurrence));
                let (project, secrets, front) = (self.project().to_owned(), self.secrets.clone(), self.front.clone());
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

    fn untold(&self, id: &str) -> Result<Option<(Occurrence, Value)>, Error> {
        let (store, run) = (self.store()?, self.find_run(id)?);
        let (occurrence, needs) = match run.status {
            RunStatus::Failed => (Occurrence::Failed, Vec::new()),
            status if status.has_ended() => (Occurrence::Ended, Vec::new()),
            _ => (Occurrence::Waiting, self.needs_of(&run)?),
        };
        let requests: Vec<String> = store.pending_consents(run.key)?.into_iter().map(|consent| consent.id).collect();
        if (occurrence == Occurrence::Waiting && needs.is_empty())
            || !store.mark_told(run.key, &json!([occurrence, needs, requests]).to_string())?
        {
            return Ok(None);
        }
        let report = self.report(&run)?;
        let troubled = report.steps.iter().filter(|step| {
            matches!(step.result.status, StepStatus::Failed | StepStatus::InDoubt | StepStatus::Waiting)
        });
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
            "project": self.project(), "needs": needs, "requests": requests, "steps": steps, "text": text}),
        )))
    }
}
