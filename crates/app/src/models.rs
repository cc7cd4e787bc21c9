//! Which language model is asked.

use std::sync::{Arc, OnceLock};

use planwright_models::chat::{Meter, Model, ModelId, Provider, Usage};
use planwright_planner::model;
use planwright_tools::agents::Agents;

use crate::{BUILTIN_PLANNER, Config, Error, Host, Kind};

const MODEL_OF_KEY: &str = "anthropic/claude-sonnet-5-6";

pub struct Models {
    host: Arc<Host>,
    config: Arc<Config>,
    default: OnceLock<Option<Arc<Model>>>,
}

impl Models {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>) -> Self {
        Self { host, config, default: OnceLock::new() }
    }

    pub fn open(&self, name: &str) -> Result<Arc<Model>, Error> {
        let id = name.parse::<ModelId>().map_err(Error::bad_input)?;
        let tuning = self.config.settings.of_model(&id).tuning();

        Model::open(id, tuning, Arc::new(Agents(self.host.secrets.clone())), self.host.secrets.clone())
            .map(Arc::new)
            .map_err(|error| Error::bad_input(error.message))
    }

    /// The model for model steps and revisions. `--model builtin` is about planning, and leaves it to the settings.
    pub fn default_one(&self) -> Result<Option<Arc<Model>>, Error> {
        let name = [&self.config.options.model, &self.config.settings.model]
            .into_iter()
            .flatten()
            .find(|name| *name != BUILTIN_PLANNER);
        if let Some(opened) = self.default.get() {
            return Ok(opened.clone());
        }
        let opened =
            name.map(|name| self.open(name)).transpose().map_err(|error| Error::new(Kind::BadSettings, error))?;
        Ok(self.default.get_or_init(|| opened).clone())
    }

    /// The model that a key alone selects, for the formats that say so. A model that is named overrules it.
    pub fn by_key(&self) -> Option<&'static str> {
        let (options, settings) = (&self.config.options, &self.config.settings);
        let is_open = options.model.is_none() && settings.model.is_none() && !options.offline && !settings.offline;
        let has_key = std::env::var("ANTHROPIC_API_KEY").is_ok_and(|key| !key.trim().is_empty());
        (is_open && has_key).then_some(MODEL_OF_KEY)
    }

    /// `None` is the built-in planner.
    pub fn for_planning(&self, named: Option<&str>) -> Result<Option<Arc<Model>>, Error> {
        match (named, self.config.options.model.as_deref()) {
            (Some(BUILTIN_PLANNER), _) | (None, Some(BUILTIN_PLANNER)) => Ok(None),
            (Some(name), _) => self.open(name).map(Some),
            (None, _) => self.default_one(),
        }
    }

    /// A client may choose only among the providers that have a key or settings here, and a command only by settings.
    pub fn admit(&self, name: &str) -> Result<(), Error> {
        let is_own =
            [&self.config.options.model, &self.config.settings.model].into_iter().flatten().any(|own| own == name);
        if is_own || name == BUILTIN_PLANNER {
            return Ok(());
        }
        let id = name.parse::<ModelId>().map_err(Error::bad_input)?;
        let shares_provider = self
            .default_one()
            .ok()
            .flatten()
            .is_some_and(|own| own.id().provider == id.provider && id.provider != Provider::Cli);
        if id.provider.is_set_up() || shares_provider || self.config.settings.names_model(&id) {
            return Ok(());
        }
        Err(Error::bad_input(format!("this server has no key or settings for the provider `{}`", id.provider)))
    }

    pub fn options(&self, id: &ModelId) -> model::Options {
        self.config.settings.of_model(id).planning()
    }

    pub fn meter(&self, spent: Usage) -> Arc<Meter> {
        Arc::new(Meter::new(self.config.options.max_tokens.or(self.config.settings.max_tokens), spent))
    }

    pub async fn waiting_for<T>(&self, model: &Model, work: impl Future<Output = T>) -> T {
        self.host.front.waiting(Some(&format!("Asking {}", model.id())));
        let result = work.await;
        self.host.front.waiting(None);
        result
    }
}
