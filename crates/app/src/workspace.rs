//! One way of working: a project, its settings and its tools, with the parts that serve them.

use std::sync::Arc;

use planwright_engine::store::{RunSummary, Setup};

use crate::approvals::Approvals;
use crate::host::sections_of;
use crate::planning::{Indexer, Lessons, Planning};
use crate::plans::{Checker, Submissions};
use crate::runs::{Reports, Runs, Stakes};
use crate::{Config, Error, Extension, Front, FrontEnd, Host, Models, Options, Tools};

/// Each part knows only some of those above it.
pub struct Workspace {
    pub host: Arc<Host>,
    pub config: Arc<Config>,
    pub models: Arc<Models>,
    pub tools: Arc<Tools>,
    pub indexer: Arc<Indexer>,
    pub lessons: Arc<Lessons>,
    pub planning: Planning,
    pub runs: Arc<Runs>,
    pub reports: Reports,
    pub stakes: Arc<Stakes>,
    pub checker: Checker,
    pub submissions: Arc<Submissions>,
    pub approvals: Approvals,
}

impl Workspace {
    pub fn new(host: &Arc<Host>, config: Config) -> Self {
        let (host, config) = (host.clone(), Arc::new(config));
        let models = Arc::new(Models::new(host.clone(), config.clone()));
        let tools = Arc::new(Tools::new(host.clone(), config.clone(), models.clone()));
        let indexer = Arc::new(Indexer::new(host.clone(), config.clone()));
        let lessons = Arc::new(Lessons::new(host.clone(), config.clone(), tools.clone(), indexer.clone()));
        let planning = Planning::new(
            host.clone(),
            config.clone(),
            models.clone(),
            tools.clone(),
            indexer.clone(),
            lessons.clone(),
        );
        let runs = Arc::new(Runs::new(host.clone()));
        let reports = Reports::new(host.clone(), config.clone());
        let stakes = Arc::new(Stakes::new(host.clone(), config.clone()));
        let checker = Checker::new(host.clone(), config.clone(), tools.clone(), runs.clone());
        let submissions =
            Arc::new(Submissions::new(host.clone(), config.clone(), tools.clone(), runs.clone(), stakes.clone()));
        let approvals =
            Approvals::new(host.clone(), config.clone(), lessons.clone(), runs.clone(), submissions.clone());
        Self {
            host,
            config,
            models,
            tools,
            indexer,
            lessons,
            planning,
            runs,
            reports,
            stakes,
            checker,
            submissions,
            approvals,
        }
    }

    /// The first workspace of a process.
    pub fn open(
        options: Options,
        front: Arc<dyn FrontEnd>,
        extensions: &[&'static dyn Extension],
    ) -> Result<Self, Error> {
        let front = Front::new(front);
        let config = Config::read(options, sections_of(extensions), &front)?;
        Ok(Self::new(&Arc::new(Host::new(&config, front, extensions)), config))
    }

    /// As [`Self::open`], to look at runs and to record decisions, which broken settings must not prevent.
    pub fn without_settings(
        options: Options,
        front: Arc<dyn FrontEnd>,
        extensions: &[&'static dyn Extension],
    ) -> Result<Self, Error> {
        let front = Front::new(front);
        let config = Config::without_settings(options, sections_of(extensions), &front)?;
        Ok(Self::new(&Arc::new(Host::new(&config, front, extensions)), config))
    }

    /// With what the run remembers, unless the process's flags say otherwise.
    pub fn of_run(host: &Arc<Host>, run: &RunSummary) -> Result<Self, Error> {
        let (options, sections) = (host.options.clone(), sections_of(&host.extensions));
        let config = match remembered(host, run)? {
            Some(setup) => Config::of_run(setup, options, sections, &host.front)?,
            None => Config::read(options, sections, &host.front)?,
        };
        Ok(Self::new(host, config))
    }

    /// Stops the servers politely.
    pub async fn close(&self) {
        self.tools.close().await;
    }
}

/// A run whose calls are made elsewhere may come from another machine, so what it remembers means nothing here.
fn remembered(host: &Host, run: &RunSummary) -> Result<Option<Setup>, Error> {
    host.capabilities().calls_here.then(|| Ok(host.store()?.setup(run.key)?)).transpose()
}

/// Does `work` exactly as the run remembers, in `usual` if that is the same, so that its servers are shared.
pub async fn as_remembered<T>(
    usual: &Workspace,
    run: &RunSummary,
    work: impl AsyncFnOnce(&Workspace) -> Result<T, Error>,
) -> Result<T, Error> {
    let host = &usual.host;
    let Some(setup) = remembered(host, run)?.filter(|setup| !usual.config.is_that_of(setup)) else {
        return work(usual).await;
    };
    let options = Options { tools: Vec::new(), config: None, model: None, max_tokens: None, ..host.options.clone() };
    let own = Workspace::new(host, Config::of_run(setup, options, sections_of(&host.extensions), &host.front)?);
    let done = work(&own).await;
    own.close().await;
    done
}
