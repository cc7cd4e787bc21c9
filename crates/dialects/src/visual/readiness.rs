//! What the user's ComfyUI lacks, found out before anything is approved or queued.

use std::time::Duration;

use planwright_app::doctor::{Finding, Health};
use planwright_app::{Config, Workspace};
use planwright_core::text::count;
use serde::Serialize;
use serde_json::{Value, json};

use super::EXECUTE;
use super::settings::Settings;
use super::tools::{self, Comfy, ComfyError};

pub const LOOKING_TIME: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Checked {
    pub template: String,
    pub skill: &'static str,
    /// What the server's node definitions have against it.
    pub faults: Vec<String>,
    /// The models that it lacks, and where they go.
    pub missing: Option<String>,
}

async fn definitions(settings: &Settings) -> Result<Value, ComfyError> {
    let asked = tokio::time::timeout(LOOKING_TIME, Comfy::of(settings).get("/object_info")).await;
    asked.unwrap_or(Err(ComfyError::TimedOut))
}

/// The bundled templates and the user's workflows, on the user's server.
pub async fn of_templates(config: &Config) -> Result<Vec<Checked>, ComfyError> {
    let settings = config.table::<Settings>();
    let (definitions, templates) = (definitions(&settings).await?, tools::templates(config.project(), &settings).0);
    let mut all = Vec::new();
    for template in &templates {
        let (faults, intent) = (tools::node_faults(template, &definitions), json!({"template": template.name}));
        let missing = tools::obstacle(&templates, &settings, &intent, &definitions).await.filter(|_| faults.is_empty());
        all.push(Checked { template: template.name.clone(), skill: template.skill, faults, missing });
    }
    Ok(all)
}

/// Notes for whoever approves the plan.
pub async fn of_plan(workspace: &Workspace, plan: &Value) -> Vec<String> {
    let (settings, steps) = (workspace.config.table::<Settings>(), || plan["steps"].as_array().into_iter().flatten());
    let jobs: Vec<&Value> = steps().filter(|step| step["tool"] == EXECUTE).collect();
    let id = |step: &Value| step["id"].as_str().unwrap_or_default().to_owned();
    let unmasked: Vec<String> =
        jobs.iter().filter(|step| step["args"]["mask"].get("$ask").is_some()).map(|step| id(step)).collect();
    let mut notes = Vec::from_iter((!unmasked.is_empty()).then(|| {
        format!(
            "a mask is missing for {}, so the run will stop and ask for a picture that is white where the step is to work; \
            give one with --mask, or name a `mask_workflow` under [visual]",
            unmasked.join(" and ")
        )
    }));
    if jobs.is_empty() || steps().any(|step| step["tool"] == "model_download") {
        return notes;
    }
    match definitions(&settings).await {
        Err(cause) => notes.push(cause.to_string()),
        Ok(definitions) => {
            let (templates, mut told) = (tools::templates(workspace.config.project(), &settings).0, Vec::new());
            // What an earlier step chooses is not known yet.
            let is_settled = |step: &&Value| {
                ["template", "capability", "checkpoint"].iter().all(|name| !step["args"][name].is_object())
            };
            for step in jobs.into_iter().filter(is_settled) {
                let obstacle = tools::obstacle(&templates, &settings, &step["args"], &definitions).await;
                if let Some(obstacle) = obstacle.filter(|obstacle| !told.contains(obstacle)) {
                    notes.push(format!("{} will fail as things are: {obstacle}", id(step)));
                    told.push(obstacle);
                }
            }
        }
    }
    notes.iter().map(|note| workspace.host.secrets.hide(note)).collect()
}

/// For `doctor`, where the user has asked for ComfyUI. A variable alone may have been set for another program.
pub async fn findings(config: &Config) -> Vec<Finding> {
    let is_set_up = *config.table::<Settings>() != Settings::default()
        || config.locations.iter().any(|location| location.from == tools::LOCATION);
    if !is_set_up && !tools::is_named() {
        return Vec::new();
    }
    let (status, message) = match of_templates(config).await {
        Err(cause) => (if is_set_up { Health::Failed } else { Health::Warning }, cause.to_string()),
        Ok(all) => match all.iter().filter(|one| !one.faults.is_empty() || one.missing.is_some()).count() {
            0 => (Health::Ok, format!("it answers, and can run all {}", count(all.len(), "template"))),
            unready => (
                Health::Warning,
                format!(
                    "it answers, but cannot run {unready} of {}; `planwright visual check` says why",
                    count(all.len(), "template")
                ),
            ),
        },
    };
    vec![Finding { name: tools::SOURCE.to_owned(), status, message }]
}
