//! Tries everything that a run would need, and says how to mend what fails.

use planwright_core::policy::Rule;
use planwright_core::text::{count, suggest};
use planwright_engine::store::Store;
use planwright_models::chat::{Form, Meter, Question};
use planwright_tools::sources::{Freshness, Wanted};
use serde::Serialize;
use serde_json::json;

use crate::settings::FILE_NAME;
use crate::trust::Claim;
use crate::{Error, Workspace};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub status: Health,
    pub message: String,
}

pub async fn examine(workspace: &Workspace) -> Result<Vec<Finding>, Error> {
    let keeping = match workspace.host.capabilities().place {
        None => ("state".to_owned(), examine_state(workspace)),
        Some(place) => {
            let reached = workspace.host.driver().map(|_| (Health::Ok, "it answers, and holds the runs".to_owned()));
            (place.to_lowercase(), reached.unwrap_or_else(|error| (Health::Failed, error.to_string())))
        }
    };
    let mut all = vec![("settings".to_owned(), examine_settings(workspace)?), keeping];
    all.extend(examine_sources(workspace).await?);
    all.push((
        "planner".to_owned(),
        match workspace.indexer.embedder().await {
            Ok(_) => (Health::Ok, "the embedding model is ready".to_owned()),
            Err(reason) => (Health::Warning, reason.to_string()),
        },
    ));
    all.extend(examine_model(workspace).await.map(|finding| ("model".to_owned(), finding)));
    for extension in &workspace.host.extensions {
        all.extend(
            extension.examine(&workspace.config).await.into_iter().map(|own| (own.name, (own.status, own.message))),
        );
    }
    Ok(all
        .into_iter()
        .map(|(name, (status, message))| Finding { name, status, message: workspace.host.secrets.hide(&message) })
        .collect())
}

async fn examine_model(workspace: &Workspace) -> Option<(Health, String)> {
    let model = match workspace.models.default_one() {
        Ok(model) => model?,
        Err(error) => return Some((Health::Failed, error.to_string())),
    };
    let question = Question::new("You reply with JSON alone.", r#"Reply with {"ready": true}."#, 50);
    let (form, meter) = (Form::Record(vec![Form::Boolean.named("ready", true)]), Meter::default());
    let asked = workspace
        .models
        .waiting_for(&model, model.json(&question, Some(&form), |reply| reply.get("ready").is_some(), &meter));
    Some(match asked.await {
        Ok(answer) => {
            let strategy = json!(workspace.models.options(model.id()).strategy_for(&model).await);
            let notes: String = answer.repairs.iter().map(|repair| format!("; {repair}")).collect();
            (
                Health::Ok,
                format!(
                    "{} at {} answers ({}); the strategy is {strategy}{notes}",
                    model.id(),
                    model.place(),
                    meter.usage()
                ),
            )
        }
        Err(error) => (Health::Failed, error.message),
    })
}

fn examine_settings(workspace: &Workspace) -> Result<(Health, String), Error> {
    let found = workspace.config.project().join(FILE_NAME);
    Ok(match &workspace.config.options.config {
        Some(passed) => (Health::Ok, passed.display().to_string()),
        None if !found.exists() => {
            (Health::Ok, "none; `planwright init` finds your MCP servers and writes them".to_owned())
        }
        None if Claim::settings(&workspace.config.read_file(&found)?).is_trusted() => {
            (Health::Ok, FILE_NAME.to_owned())
        }
        None => (Health::Failed, format!("{FILE_NAME} is not trusted; read it, then run `planwright trust`")),
    })
}

fn examine_state(workspace: &Workspace) -> (Health, String) {
    let folder = workspace.config.state_folder();
    match workspace.host.existing_store().and_then(|store| {
        Store::refuse_network(&folder)?;
        // The store in use may be one that can only be read.
        let store = store.map(|_| Store::open(&folder)).transpose()?;
        store.map(|store| store.transaction(|| Ok(store.runs(&Default::default(), None, 1)?))).transpose()
    }) {
        Ok(Some(_)) => (Health::Ok, folder.display().to_string()),
        Ok(None) => (Health::Ok, format!("{} is made with the first run", folder.display())),
        Err(error) => (Health::Failed, error.to_string()),
    }
}

async fn examine_sources(workspace: &Workspace) -> Result<Vec<(String, (Health, String))>, Error> {
    let configured: Vec<String> = workspace
        .config
        .settings
        .sources
        .iter()
        .filter(|(_, source)| source.enabled)
        .map(|(name, _)| name.clone())
        .collect();
    let (policy, effects) = (workspace.config.settings.policy.clone(), workspace.config.settings.effects.clone());
    let toolbox = workspace.tools.toolbox().await?;
    let listed = toolbox.list(Wanted::All, Freshness::Live).await;
    let mut all = Vec::new();
    for source in toolbox.sources() {
        let tools: Vec<_> = listed.catalog.tools().filter(|tool| tool.source == source.name).collect();
        let summary = format!("{}, {}", source.kind, count(tools.len(), "tool"));
        let mut found = vec![match listed.failures.get(&source.name) {
            Some(failure) => (Health::Failed, format!("{failure} (its entry is in {})", source.origin)),
            None if tools.is_empty() => {
                (Health::Warning, format!("{summary}; see `include` and `exclude` under [sources.{}]", source.name))
            }
            None if !source.is_callable() => (Health::Ok, format!("{summary}, for planning only")),
            None => (Health::Ok, summary),
        }];
        let broken = tools.iter().filter_map(|tool| {
            Some(format!("`{}` has an invalid schema, and cannot be used: {}", tool.name, tool.validator().err()?))
        });
        found.extend(
            listed.warnings[&source.name]
                .iter()
                .chain(&source.advice)
                .cloned()
                .chain(broken)
                .map(|warning| (Health::Warning, warning)),
        );
        all.extend(found.into_iter().map(|finding| (source.name.clone(), finding)));
    }
    let patterns = effects.into_keys().map(|tool| Rule { tool, ..Rule::default() });
    for rule in
        policy.rules().cloned().chain(patterns).filter(|rule| !listed.catalog.tools().any(|tool| rule.concerns(tool)))
    {
        let arguments: String = rule.args.keys().map(|name| format!(" with an argument `{name}`")).collect();
        all.push((
            "settings".to_owned(),
            (Health::Warning, format!("a rule or effect names `{}`{arguments}, but there is no such tool", rule.tool)),
        ));
    }
    let names = || toolbox.sources().iter().map(|source| source.name.as_str());
    for name in configured.iter().filter(|name| !names().any(|known| known == *name)) {
        all.push((
            name.clone(),
            (Health::Warning, format!("[sources.{name}] names no source; {}", suggest(name, "sources", names()))),
        ));
    }
    Ok(all)
}
