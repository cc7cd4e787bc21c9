//! The tool sources, and the catalog that they make.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use planwright_core::catalog::Catalog;
use planwright_core::run::Limits;
use planwright_engine::store::{MemoryVersion, Store};
use planwright_tools::sources::{
    BUILTIN, Freshness, Listed, Location, SourceContext, SourceOpener, Toolbox, Wanted, read_definitions,
};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{Config, Error, Extension, Host, Kind, Models};

const DEFAULT_JOBS: usize = 16;

type Catalogs = HashMap<String, Arc<Catalog>>;

pub struct Tools {
    host: Arc<Host>,
    config: Arc<Config>,
    models: Arc<Models>,
    toolbox: OnceCell<Arc<Toolbox>>,
    /// The sources' catalog, and by their purposes those that were made from it.
    derived: tokio::sync::Mutex<(Arc<Catalog>, Catalogs)>,
    /// That of the shapes which the toolbox has. `None` once the store has failed to open, so that no one is asked again to trust it.
    shapes_version: Mutex<Option<MemoryVersion>>,
}

impl Tools {
    pub(crate) fn new(host: Arc<Host>, config: Arc<Config>, models: Arc<Models>) -> Self {
        Self {
            host,
            config,
            models,
            toolbox: OnceCell::new(),
            derived: Default::default(),
            shapes_version: Mutex::new(Some(Default::default())),
        }
    }

    fn source_openers(&self) -> Vec<Arc<dyn SourceOpener>> {
        let of = |extension: &&dyn Extension| {
            extension.source_opener(&self.config, &|name| self.models.open(name), &self.host.front)
        };
        self.host.extensions.iter().filter_map(of).collect()
    }

    async fn open(&self, locations: &[Location]) -> Result<Arc<Toolbox>, Error> {
        let openers = self.source_openers();
        let model = self.models.default_one().unwrap_or_else(|error| {
            self.host.front.warn_once(format!("there are no model steps: {error}"));
            None
        });
        let context = SourceContext {
            project: self.config.project().to_owned(),
            state: self.config.state_folder(),
            overrides: self.config.settings.overrides(),
            secrets: self.host.secrets.clone(),
            model,
        };
        let opened = Toolbox::open(locations, &openers, context).await;
        opened.map(Arc::new).map_err(|cause| Error::new(Kind::BadSource, self.host.secrets.hide(&cause.to_string())))
    }

    /// Reads the sources' files on first use. No server is started until its tools are listed.
    pub async fn toolbox(&self) -> Result<&Arc<Toolbox>, Error> {
        self.toolbox.get_or_try_init(|| self.open(&self.config.locations)).await
    }

    pub fn opened(&self) -> Option<&Arc<Toolbox>> {
        self.toolbox.get()
    }

    /// For a machine that only approves, and may lack a source or all of them.
    pub(crate) async fn whatever_is_here(&self, wanted: Wanted<'_>) -> Result<(Arc<Toolbox>, Arc<Listed>), Error> {
        let toolbox = match self.toolbox().await {
            Ok(toolbox) => toolbox.clone(),
            Err(_) => self.open(&[]).await?,
        };
        let listed = toolbox.list(wanted, Freshness::Live).await;
        Ok((toolbox, listed))
    }

    /// Shapes are only hints, so a store that cannot be read costs nothing but them.
    fn recall_shapes(&self, toolbox: &Toolbox) {
        let mut known = self.shapes_version.lock();
        if !self.config.uses_memory() || known.is_none() {
            return;
        }
        let Ok(store) = self.host.existing_own_store() else {
            *known = None;
            return;
        };
        if let Some(store) = store.map(Store::reader)
            && let Some(version) = store.shapes_version().ok().filter(|version| Some(*version) != *known)
            && let Ok(shapes) = store.shapes()
        {
            toolbox.set_shapes(shapes);
            *known = Some(version);
        }
    }

    /// Lists the wanted servers' tools, and warns once about each thing that is wrong.
    pub async fn list(&self, wanted: Wanted<'_>, freshness: Freshness) -> Result<Arc<Listed>, Error> {
        let toolbox = self.toolbox().await?;
        self.recall_shapes(toolbox);
        let listed = toolbox.list(wanted, freshness).await;
        let problems = toolbox.problems(&listed);
        let has_own_tools = || {
            listed.catalog.tools().any(|tool| tool.source != planwright_tools::sources::model::SOURCE && !tool.is_jq())
        };
        let fatal = match wanted {
            Wanted::Tools(names) => names.iter().find_map(|name| toolbox.failure_behind(&listed, name)),
            Wanted::All => (!listed.failures.is_empty() && !has_own_tools()).then(|| problems.join("; ")),
        };
        if let Some(failure) = fatal {
            return Err(Error::new(Kind::SourceFailed, failure));
        }
        problems.into_iter().for_each(|problem| self.host.front.warn_once(problem));
        Ok(listed)
    }

    /// What is wrong with the sources, such as a server that did not start.
    pub async fn problems(&self) -> Result<Vec<String>, Error> {
        let listed = self.list(Wanted::All, Freshness::Cached).await?;
        Ok(self.toolbox().await?.problems(&listed).iter().map(|problem| self.host.secrets.hide(problem)).collect())
    }

    /// The tools as a list shows them. `jq` can always be used, but is named only beside the other built-in tools.
    pub async fn listing(&self) -> Result<Vec<Arc<planwright_core::tool::Tool>>, Error> {
        let catalog = self.catalog(Freshness::Cached).await?;
        let has_builtin = catalog.tools().any(|tool| tool.source == BUILTIN);
        Ok(catalog.tools().filter(|tool| has_builtin || !tool.is_jq()).cloned().collect())
    }

    pub async fn catalog(&self, freshness: Freshness) -> Result<Arc<Catalog>, Error> {
        Ok(self.list(Wanted::All, freshness).await?.catalog.clone())
    }

    /// A catalog that is made from the sources' once, so that its index is kept too.
    pub async fn derived_catalog(
        &self,
        purpose: &str,
        make: impl FnOnce(&Catalog) -> Result<Catalog, Error>,
    ) -> Result<Arc<Catalog>, Error> {
        let (sources, mut kept) = (self.catalog(Freshness::Cached).await?, self.derived.lock().await);
        if !Arc::ptr_eq(&kept.0, &sources) {
            *kept = (sources.clone(), HashMap::new());
        }
        if !kept.1.contains_key(purpose) {
            kept.1.insert(purpose.to_owned(), Arc::new(make(&sources)?));
        }
        Ok(kept.1[purpose].clone())
    }

    /// A catalog from definitions that come with a request. Nothing can call its tools.
    pub fn inline_catalog(&self, tools: &Value) -> Result<Arc<Catalog>, Error> {
        let read = read_definitions(tools, &self.source_openers())
            .ok_or_else(|| Error::new(Kind::BadSource, "`tools` must be a list of tool definitions"))?;
        let mut catalog = Catalog::default();
        let set_aside: Vec<String> =
            read.tools.into_iter().filter_map(|tool| Some(catalog.add(tool).err()?.to_string())).collect();
        read.faults
            .into_iter()
            .map(|(_, cause)| cause)
            .chain(set_aside)
            .for_each(|warning| self.host.front.warn_once(warning));
        planwright_tools::sources::jq::add_to(&mut catalog);
        Ok(Arc::new(catalog))
    }

    pub fn limits(&self, jobs: Option<usize>) -> Limits {
        let jobs = jobs.or(self.config.settings.jobs.map(Into::into)).unwrap_or(DEFAULT_JOBS);
        Limits { jobs, queues: self.toolbox.get().map(|toolbox| toolbox.queue_limits()).unwrap_or_default() }
    }

    /// By local server, the required arguments that most likely mean this project.
    pub async fn project_arguments(&self) -> Result<BTreeMap<String, BTreeSet<String>>, Error> {
        let listed = self.list(Wanted::All, Freshness::Cached).await?;
        Ok(self.toolbox().await?.project_arguments(&listed))
    }

    /// Stops the servers politely.
    pub async fn close(&self) {
        if let Some(toolbox) = self.toolbox.get() {
            toolbox.close().await;
        }
    }
}
