//! Tries everything that a run would need, and says how to mend what fails.

use std::collections::{BTreeMap, BTreeSet};

use planwright_core::policy::Rule;
use planwright_core::text::{count, suggest};
use planwright_engine::store::Store;
use planwright_models::chat::{Form, Meter, Question};
use planwright_tools::sources::{Freshness, Wanted};
use serde::Serialize;
use serde_json::json;

use super::Service;
use crate::error::Error;
use crate::settings::{FILE_NAME, SettingsFile};
use crate::trust::Claim;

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

impl Service {
    /// By local server, the required arguments that most likely mean this project.
    pub async fn project_arguments(&self) -> Result<BTreeMap<String, BTreeSet<String>>, Error> {
        let listed = self.list(Wanted::All, Freshness::Cached).await?;
        Ok(self.toolbox().await?.project_arguments(&listed))
    }

    pub async fn examine(&self) -> Result<Vec<Finding>, Error> {
        let mut all =
            vec![("settings".to_owned(), self.examine_settings()?), ("state".to_owned(), self.examine_state())];
        if self.is_on_temporal() {
            let linked = self.link().map(|_| (Health::Ok, "it answers, and holds the runs".to_owned()));
            all[1] = ("temporal".to_owned(), linked.unwrap_or_else(|error| (Health::Failed, error.to_string())));
        }
        all.extend(self.examine_sources().await?);
        all.push((
            "planner".to_owned(),
            match self.embedder().await {
                Ok(_) => (Health::Ok, "the embedding model is ready".to_owned()),
                Err(reason) => (Health::Warning, reason),
            },
        ));
        all.extend(self.examine_model().await.map(|finding| ("model".to_owned(), finding)));
        Ok(all
            .into_iter()
            .map(|(name, (status, message))| Finding { name, status, message: self.secrets.hide(&message) })
            .collect())
    }

    async fn examine_model(&self) -> Option<(Health, String)> {
        let model = match self.model() {
            Ok(model) => model?,
            Err(error) => return Some((Health::Failed, error.to_string())),
        };
        let question = Question::new("You reply with JSON alone.", r#"Reply with {"ready": true}."#, 50);
        let (form, meter) = (Form::Record(vec![Form::Boolean.named("ready", true)]), Meter::default());
        let asked =
            self.waiting_for(&model, model.json(&question, Some(&form), |reply| reply.get("ready").is_some(), &meter));
        Some(match asked.await {
            Ok(answer) => {
                let strategy = json!(self.model_options(model.id()).strategy_for(&model).await);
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

    fn examine_settings(&self) -> Result<(Health, String), Error> {
        let found = self.project().join(FILE_NAME);
        Ok(match &self.options.config {
            Some(passed) => (Health::Ok, passed.display().to_string()),
            None if !found.exists() => {
                (Health::Ok, "none; `planwright init` finds your MCP servers and writes them".to_owned())
            }
            None if Claim::settings(&SettingsFile::read(&found, self.project())?).is_trusted() => {
                (Health::Ok, FILE_NAME.to_owned())
            }
            None => (Health::Failed, format!("{FILE_NAME} is not trusted; read it, then run `planwright trust`")),
        })
    }

    fn examine_state(&self) -> (Health, String) {
        let folder = self.state_folder();
        match self.existing_store().and_then(|store| {
            Store::refuse_network(&folder)?;
            // The store in use may be one that can only be read.
            let store = store.map(|store| store.reopened()).transpose()?;
            store.map(|store| store.transaction(|| Ok(store.runs(&Default::default(), None, 1)?))).transpose()
        }) {
            Ok(Some(_)) => (Health::Ok, folder.display().to_string()),
            Ok(None) => (Health::Ok, format!("{} is made with the first run", folder.display())),
            Err(error) => (Health::Failed, error.to_string()),
        }
    }

    async fn examine_sources(&self) -> Result<Vec<(String, (Health, String))>, Error> {
        let configured: Vec<String> =
            self.settings.sources.iter().filter(|(_, source)| source.enabled).map(|(name, _)| name.clone()).collect();
        let (policy, effects) = (self.settings.policy.clone(), self.settings.effects.clone());
        let toolbox = self.toolbox().await?;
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
        for rule in policy
            .rules()
            .cloned()
            .chain(patterns)
            .filter(|rule| !listed.catalog.tools().any(|tool| rule.concerns(tool)))
        {
            let arguments: String = rule.args.keys().map(|name| format!(" with an argument `{name}`")).collect();
            all.push((
                "settings".to_owned(),
                (
                    Health::Warning,
                    format!("a rule or effect names `{}`{arguments}, but there is no such tool", rule.tool),
                ),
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
}
