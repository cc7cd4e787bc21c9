//! The one service behind every front end, and the only code that joins planning to running. It never prints.

mod again;
mod answering;
mod binding;
mod brief;
mod calls;
mod checking;
mod claims;
mod coding;
mod conventions;
mod correcting;
mod credentials;
mod deciding;
mod drawn;
mod editing;
mod gate;
mod glance;
mod health;
mod housekeeping;
mod keys;
mod learning;
mod looking;
mod modelling;
mod news;
mod notifying;
mod once;
mod packs;
mod planning;
mod previewing;
mod report;
mod requests;
mod retrying;
mod revising;
mod roster;
mod running;
mod saving;
mod settling;
mod stakes;
mod standing_approval;
mod stores;
mod supervisor;
mod temporal;
mod typed;
mod undoing;
mod visual;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use planwright_core::catalog::Catalog;
use planwright_engine::store::{RunSummary, Setup, Store};
use planwright_models::chat::Model;
use planwright_net::secrets::Secrets;
use planwright_tools::files;
use planwright_tools::sources::coding::Commands;
use planwright_tools::sources::{BUILTIN, Freshness, Listed, Location, SourceContext, Toolbox, Wanted};
use tokio::sync::OnceCell;

use crate::error::{Error, Kind};
use crate::settings::{self, Settings, SettingsFile};
use crate::trust::Claim;

pub use binding::Staffing;
pub use brief::{Excerpt, InboxItem, Part, RunBrief, StepBrief};

pub use answering::{Reply, read_answer};
pub use calls::Detail;
pub use checking::Submission;
pub use claims::{HandIn, TaskView};
pub use coding::FeaturePlan;
pub use drawn::drawn_digest;
pub use editing::Edit;
pub use gate::{Confirmation, Gate, Passage};
pub use health::{Finding, Health};
pub use planning::{Planning, Proposal};
pub use previewing::PREVIEW;
pub use report::{Outcome, Page, RunLine, RunReport, StepReport, run_statuses, time};
pub use requests::Request;
pub use retrying::{RetryRequest, Retrying};
pub use roster::Turn;
pub use running::{Driven, Driving};
pub use saving::Offer;
pub use stakes::StepStake;
pub use supervisor::Supervisor;
pub use typed::as_typed;
pub use undoing::Undoing;
pub use visual::Proposing;

/// Who a decision is recorded as coming from, when `approve` or `reject` made it.
pub const COMMAND_LINE: &str = "command line";

/// Where to work and with which tools. The fields mirror the command line's flags.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub project: PathBuf,
    /// As `--tools`.
    pub tools: Vec<String>,
    /// As `--config`.
    pub config: Option<PathBuf>,
    /// The state folder, if it is not `.planwright` in the project.
    pub state: Option<PathBuf>,
    /// As `--offline`.
    pub offline: bool,
    /// Whether to plan from, and add to, the memory of past plans. False is `--no-memory`.
    pub memory: bool,
    /// As `--model`.
    pub model: Option<String>,
    /// As `--max-tokens`.
    pub max_tokens: Option<u64>,
    /// Whether the built-in planner may stand in for a model that fails. False is `--no-fallback`.
    pub fallback: bool,
    /// As `--temporal`.
    pub temporal: Option<String>,
    pub(crate) code: Commands,
}

impl Options {
    pub fn new(project: impl Into<PathBuf>) -> Self {
        Self {
            project: project.into(),
            tools: Vec::new(),
            config: None,
            state: None,
            offline: false,
            memory: true,
            model: None,
            max_tokens: None,
            fallback: true,
            temporal: None,
            code: Commands::default(),
        }
    }
}

/// How the service reaches the person in front of it.
pub trait FrontEnd: Send + Sync {
    fn warn(&self, _message: &str) {}

    /// A front end that logs shares the service's redactor, and so knows the secrets of its sources too.
    fn secrets(&self) -> Secrets {
        Secrets::from_environment()
    }

    /// A slow task has done `done` of `total`, and is over when the two are equal.
    fn progress(&self, _task: &str, _done: u64, _total: u64) {}

    /// A wait of unknown length begins, or with `None` is over.
    fn waiting(&self, _task: Option<&str>) {}

    /// This process has changed the run without driving it, which may be news for the settings' `notify`.
    fn touched(&self, _run: &str) {}

    /// Asks whether to trust something that was found in the project. `content` is what it says.
    fn trusts(&self, _what: &str, _content: &str) -> bool {
        false
    }
}

pub struct Silent;

impl FrontEnd for Silent {}

pub struct Service {
    options: Options,
    front: Arc<dyn FrontEnd>,
    settings: Settings,
    locations: Vec<Location>,
    secrets: Secrets,
    warned: Mutex<HashSet<String>>,
    // Each of these is opened on first use, so that a command pays only for what it needs.
    toolbox: OnceCell<Toolbox>,
    store: OnceLock<Store>,
    /// A second connection, which a server reads through so that it waits for no commit.
    reader: OnceLock<Store>,
    model: OnceLock<Result<Option<Arc<Model>>, String>>,
    planning: planning::Warm,
    /// The store could not be opened for its shapes, so no one is asked again whether to trust it.
    lacks_shapes: OnceLock<()>,
}

fn canonical(project: &Path) -> Result<PathBuf, Error> {
    project.canonicalize().map_err(|error| {
        Error::bad_input(format!("cannot use the folder {}: {}", project.display(), files::cause(&error)))
    })
}

impl Service {
    pub fn open(options: Options, front: Arc<dyn FrontEnd>) -> Result<Self, Error> {
        planwright_tools::system::given_time().map_err(Error::bad_input)?;
        let mut service = Self::bare(options, front)?;
        service.settings = service.read_settings()?;
        service.check_model_names()?;
        let given = service.options.tools.iter().map(|from| Location { from: from.clone(), name: None });
        let choices =
            [given.collect(), service.settings.locations(), vec![Location { from: BUILTIN.to_owned(), name: None }]];
        service.locations = choices.into_iter().find(|locations| !locations.is_empty()).unwrap_or_default();
        Ok(service)
    }

    /// Enough to look at runs and to record decisions, which broken settings must not prevent.
    pub fn without_settings(options: Options, front: Arc<dyn FrontEnd>) -> Result<Self, Error> {
        let mut service = Self::bare(options, front)?;
        let file = service.options.config.clone().unwrap_or_else(|| service.project().join(settings::FILE_NAME));
        // Where the runs are kept is the one setting that looking at them needs.
        if SettingsFile::read(&file, service.project()).is_ok_and(|file| file.settings.temporal != Default::default()) {
            service.settings.temporal = service.read_settings()?.temporal;
        }
        Ok(service)
    }

    fn bare(mut options: Options, front: Arc<dyn FrontEnd>) -> Result<Self, Error> {
        options.project = canonical(&options.project)?;
        options.state = options.state.map(|state| options.project.join(state));
        options.config = options.config.map(|config| options.project.join(config));
        let (settings, locations, warned, toolbox, store, reader, model, planning) = Default::default();
        Ok(Self {
            options,
            secrets: front.secrets(),
            front,
            settings,
            locations,
            warned,
            toolbox,
            store,
            reader,
            model,
            planning,
            lacks_shapes: OnceLock::new(),
        })
    }

    /// The service with the project, settings and tool sources that a run remembers, unless `options` names others.
    pub fn for_run(&self, run: &RunSummary) -> Result<Self, Error> {
        // The run may come from another machine, and its workers have their own sources.
        if self.is_on_temporal() {
            return Self::open(self.options.clone(), self.front.clone());
        }
        self.with_setup(self.store()?.setup(run.key)?, self.options.clone())
    }

    /// The service exactly as the run remembers it, or `None` if this one is that already.
    pub(crate) fn as_remembered(&self, run: &RunSummary) -> Result<Option<Self>, Error> {
        let (setup, own) = (self.store()?.setup(run.key)?, &self.options);
        let is_same = (&setup.tools, &setup.config, &setup.model, setup.max_tokens)
            == (&self.locations, &own.config, &own.model, own.max_tokens);
        if self.is_on_temporal()
            || is_same && setup.code == own.code && (setup.project == own.project || own.state.is_none())
        {
            return Ok(None);
        }
        self.with_setup(
            setup,
            Options { tools: Vec::new(), config: None, model: None, max_tokens: None, ..own.clone() },
        )
        .map(Some)
    }

    fn with_setup(&self, setup: Setup, mut options: Options) -> Result<Self, Error> {
        // A state folder inside the project moves with it; one that is kept elsewhere may serve many projects.
        if options.state.is_some() && setup.project != options.project {
            options.tools = (options.tools.into_iter())
                .map(|from| Location { from, name: None }.anchored(&options.project).from)
                .collect();
            options.project = setup.project;
        }
        options.config = options.config.or(setup.config);
        options.model = options.model.or(setup.model);
        options.code = setup.code;
        options.max_tokens = options.max_tokens.or(setup.max_tokens);
        let mut service = Self {
            store: self.store.clone(),
            secrets: self.secrets.clone(),
            ..Self::open(options, self.front.clone())?
        };
        if service.options.tools.is_empty() {
            service.locations = setup.tools;
        }
        Ok(service)
    }

    /// The same project, settings and store, with a dialect's tools in the place of the user's.
    pub fn with_sources(&self, locations: Vec<Location>) -> Result<Self, Error> {
        let bare = Self::bare(self.options.clone(), self.front.clone())?;
        Ok(Self {
            settings: self.settings.clone(),
            locations,
            store: self.store.clone(),
            reader: self.reader.clone(),
            secrets: self.secrets.clone(),
            ..bare
        })
    }

    pub fn heard_by(self, front: Arc<dyn FrontEnd>) -> Self {
        Self { front, ..self }
    }

    fn read_settings(&self) -> Result<Settings, Error> {
        let (project, found) = (&self.options.project, self.options.project.join(settings::FILE_NAME));
        if let Some(passed) = &self.options.config {
            return Ok(SettingsFile::read(passed, project)?.settings);
        }
        if !found.exists() {
            return Ok(Settings::default());
        }
        let file = SettingsFile::read(&found, project)?;
        if self.is_trusted(&Claim::settings(&file), settings::FILE_NAME, &file.text) {
            return Ok(file.settings);
        }
        self.front.warn("planwright.toml is not trusted, so only its `deny` and `confirm` rules hold; read it, then run `planwright trust`");
        Ok(file.settings.untrusted())
    }

    fn is_trusted(&self, claim: &Claim, what: &str, content: &str) -> bool {
        claim.is_trusted()
            || self.front.trusts(what, content) && {
                claim.trust().unwrap_or_else(|error| {
                    self.front.warn(&format!("trust cannot be recorded: {}", files::cause(&error)))
                });
                true
            }
    }

    pub fn project(&self) -> &Path {
        &self.options.project
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    fn may_fall_back(&self) -> bool {
        self.options.fallback && self.settings.fallback != Some(false)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub async fn toolbox(&self) -> Result<&Toolbox, Error> {
        let open = async || {
            let surroundings = SourceContext {
                project: self.options.project.clone(),
                state: self.state_folder(),
                overrides: self.settings.overrides(),
                secrets: self.secrets.clone(),
                code: self.code_settings(),
                visual: self.settings.visual.clone(),
                vision: self.settings.visual.vision_model.as_ref().and_then(|name| {
                    self.open_model(name)
                        .inspect_err(|cause| self.warn_once(format!("there is no vision model: {cause}")))
                        .ok()
                }),
                model: self
                    .model()
                    .inspect_err(|error| self.warn_once(format!("there are no model steps: {error}")))
                    .ok()
                    .flatten(),
            };
            let opened = Toolbox::open(&self.locations, surroundings).await;
            opened.map_err(|cause| Error::new(Kind::BadSource, self.secrets.hide(&cause)))
        };
        self.toolbox.get_or_try_init(open).await
    }

    /// Lists the wanted servers' tools, and warns once about each thing that is wrong.
    async fn list(&self, wanted: Wanted<'_>, freshness: Freshness) -> Result<Arc<Listed>, Error> {
        let toolbox = self.toolbox().await?;
        self.recall_shapes(toolbox);
        let listed = toolbox.list(wanted, freshness).await;
        let problems = toolbox.problems(&listed);
        let has_own_tools = || {
            listed.catalog.tools().any(|tool| {
                tool.source != planwright_tools::sources::model::SOURCE && !planwright_core::jq::is_jq(tool)
            })
        };
        let fatal = match wanted {
            Wanted::Tools(names) => names.iter().find_map(|name| toolbox.failure_behind(&listed, name)),
            Wanted::All => (!listed.failures.is_empty() && !has_own_tools()).then(|| problems.join("; ")),
        };
        if let Some(failure) = fatal {
            return Err(Error::new(Kind::SourceFailed, failure));
        }
        problems.into_iter().for_each(|problem| self.warn_once(problem));
        Ok(listed)
    }

    /// The tools as a list shows them. `jq` can always be used, but is named only beside the other built-in tools.
    pub async fn listing(&self) -> Result<Vec<Arc<planwright_core::tool::Tool>>, Error> {
        let catalog = self.catalog(Freshness::Cached).await?;
        let has_builtin = catalog.tools().any(|tool| tool.source == BUILTIN);
        Ok(catalog.tools().filter(|tool| has_builtin || !planwright_core::jq::is_jq(tool)).cloned().collect())
    }

    pub async fn catalog(&self, freshness: Freshness) -> Result<Arc<Catalog>, Error> {
        Ok(self.list(Wanted::All, freshness).await?.catalog.clone())
    }

    fn warn_once(&self, message: String) {
        let mut warned = self.warned.lock();
        // A server that runs for months must not keep every warning.
        if warned.len() > 1000 {
            warned.clear();
        }
        if warned.insert(message.clone()) {
            self.front.warn(&message);
        }
    }

    /// Stops the servers politely.
    pub async fn close(&self) {
        if let Some(toolbox) = self.toolbox.get() {
            toolbox.close().await;
        }
    }
}
