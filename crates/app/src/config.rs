//! The flags and the settings together: all that says how one piece of work is done.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use planwright_engine::store::Setup;
use planwright_models::chat::ModelId;
use planwright_tools::sources::builtin::Project;
use planwright_tools::sources::{BUILTIN, Location};
use planwright_tools::{files, system};

use crate::settings::{FILE_NAME, Section, Settings, SettingsFile, SettingsTable};
use crate::trust::Claim;
use crate::{Error, Front, Kind, Options};

/// The name of the planner that needs no model.
pub const BUILTIN_PLANNER: &str = "builtin";

#[derive(Clone)]
pub struct Config {
    pub options: Options,
    pub settings: Settings,
    /// Where the tools come from.
    pub locations: Vec<Location>,
    sections: Vec<Section>,
}

pub(crate) fn canonical(project: &Path) -> Result<PathBuf, Error> {
    project.canonicalize().map_err(|error| {
        Error::bad_input(format!("cannot use the folder {}: {}", project.display(), files::cause(&error)))
    })
}

impl Config {
    fn bare(mut options: Options, sections: Vec<Section>) -> Result<Self, Error> {
        options.project = canonical(&options.project)?;
        options.state = options.state.map(|state| options.project.join(state));
        options.config = options.config.map(|config| options.project.join(config));
        Ok(Self { options, settings: Settings::default(), locations: Vec::new(), sections })
    }

    pub(crate) fn read(options: Options, sections: Vec<Section>, front: &Front) -> Result<Self, Error> {
        system::given_time().map_err(Error::bad_input)?;
        let mut config = Self::bare(options, sections)?;
        config.settings = config.trusted_settings(front)?;
        for (name, kind) in [(&config.options.model, Kind::BadInput), (&config.settings.model, Kind::BadSettings)] {
            if let Some(name) = name.as_ref().filter(|name| *name != BUILTIN_PLANNER) {
                name.parse::<ModelId>().map_err(|cause| Error::new(kind, cause))?;
            }
        }
        let given = config.options.tools.iter().map(|from| Location::of(from)).collect();
        let choices = [given, config.settings.locations(), vec![Location::of(BUILTIN)]];
        config.locations = choices.into_iter().find(|locations| !locations.is_empty()).unwrap_or_default();
        Ok(config)
    }

    /// Enough to look at runs and to record decisions, which broken settings must not prevent.
    pub(crate) fn without_settings(options: Options, sections: Vec<Section>, front: &Front) -> Result<Self, Error> {
        let mut config = Self::bare(options, sections)?;
        let file = config.options.config.clone().unwrap_or_else(|| config.project().join(FILE_NAME));
        // Where the runs are kept is the one setting that looking at them needs.
        if config.read_file(&file).is_ok_and(|file| file.settings.temporal != Default::default()) {
            config.settings.temporal = config.trusted_settings(front)?.temporal;
        }
        Ok(config)
    }

    /// With the project, settings and tool sources that a run remembers, unless `options` names others.
    pub(crate) fn of_run(
        setup: Setup,
        mut options: Options,
        sections: Vec<Section>,
        front: &Front,
    ) -> Result<Self, Error> {
        // A state folder inside the project moves with it; one that is kept elsewhere may serve many projects.
        if options.state.is_some() && setup.project != options.project {
            options.tools =
                options.tools.iter().map(|from| Location::of(from).anchored(&options.project).from).collect();
            options.project = setup.project;
        }
        options.config = options.config.or(setup.config);
        options.model = options.model.or(setup.model);
        options.max_tokens = options.max_tokens.or(setup.max_tokens);
        options.flags = setup.flags;
        let mut config = Self::read(options, sections, front)?;
        if config.options.tools.is_empty() {
            config.locations = setup.tools;
        }
        Ok(config)
    }

    pub(crate) fn is_that_of(&self, setup: &Setup) -> bool {
        let own = &self.options;
        (&setup.tools, &setup.config, &setup.model, setup.max_tokens, &setup.flags)
            == (&self.locations, &own.config, &own.model, own.max_tokens, &own.flags)
            && (setup.project == own.project || own.state.is_none())
    }

    /// With other tools in the place of the user's.
    pub fn with_locations(mut self, locations: Vec<Location>) -> Self {
        self.locations = locations;
        self
    }

    /// Whether or not it is trusted.
    pub fn read_file(&self, path: &Path) -> Result<SettingsFile, Error> {
        SettingsFile::read(path, self.project(), &self.sections)
    }

    fn trusted_settings(&self, front: &Front) -> Result<Settings, Error> {
        if let Some(passed) = &self.options.config {
            return Ok(self.read_file(passed)?.settings);
        }
        let found = self.project().join(FILE_NAME);
        if !found.exists() {
            return Ok(Settings::default());
        }
        let file = self.read_file(&found)?;
        if front.is_trusted(&Claim::settings(&file), FILE_NAME, &file.text) {
            return Ok(file.settings);
        }
        front.warn("planwright.toml is not trusted, so only its `deny` and `confirm` rules hold; read it, then run `planwright trust`");
        Ok(file.settings.untrusted())
    }

    /// An extension's table of the settings.
    pub fn table<T: SettingsTable>(&self) -> Arc<T> {
        self.settings.table()
    }

    pub fn project(&self) -> &Path {
        &self.options.project
    }

    pub fn state_folder(&self) -> PathBuf {
        self.options.state.clone().unwrap_or_else(|| self.project().join(".planwright"))
    }

    /// The project's files, as the built-in tools may reach them.
    pub fn files(&self) -> Project {
        Project::new(self.project(), &self.state_folder())
    }

    pub fn uses_memory(&self) -> bool {
        self.options.memory && self.settings.memory != Some(false)
    }

    pub fn may_fall_back(&self) -> bool {
        self.options.fallback && self.settings.fallback != Some(false)
    }

    /// The planner that a request gets if it names none.
    pub fn default_model(&self) -> &str {
        self.options.model.as_deref().or(self.settings.model.as_deref()).unwrap_or(BUILTIN_PLANNER)
    }
}
