//! What code above this crate may add to it: a table of settings, tools, and how their steps are shown.

use std::path::Path;
use std::sync::Arc;

use planwright_models::chat::Model;
use planwright_tools::sources::SourceOpener;

use crate::doctor::Finding;
use crate::settings::Section;
use crate::{Config, Error, Front};

#[async_trait::async_trait]
pub trait Extension: Send + Sync {
    /// Its table in `planwright.toml`.
    fn section(&self) -> Option<Section> {
        None
    }

    /// Its tool sources. `open_model` opens a language model by its name.
    fn source_opener(
        &self,
        _config: &Config,
        _open_model: &dyn Fn(&str) -> Result<Arc<Model>, Error>,
        _front: &Front,
    ) -> Option<Arc<dyn SourceOpener>> {
        None
    }

    /// What `doctor` says of the services that it needs.
    async fn examine(&self, _config: &Config) -> Vec<Finding> {
        Vec::new()
    }

    /// For those of its tools whose steps are not shown as any other's are.
    fn presentation(&self, _tool: &str) -> Option<Presentation> {
        None
    }

    /// What it has on record of one of its tasks.
    fn activity(&self, _run: &str, _step: &str, _is_running: bool) -> Option<Activity> {
        None
    }

    /// Removes what it keeps of a run that has been pruned.
    async fn forget_run(&self, _project: &Path, _run: &str) -> Result<(), Error> {
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Presentation {
    /// It judges an output, which stays what the user asked for.
    pub only_inspects: bool,
    /// Its binding names commands that are in no step's arguments, which a person must see before approving.
    pub shows_binding: bool,
    pub claiming: Option<Claiming>,
    /// It is long work that is known by its title, has an [`Activity`], and can be tried again while its run goes on.
    pub is_task: bool,
    /// Its output tells of the whole run, and so stands for those of the others.
    pub sums_up: bool,
    /// After its failure, commands with `RUN` and `STEP` in them, each with what it does.
    pub ways_on: &'static [(&'static str, &'static str)],
}

/// A task, as a person follows it.
#[derive(Clone)]
pub struct Activity {
    /// Its time, attempts and cost so far.
    pub spent: String,
    /// What it was last seen doing.
    pub latest: String,
}

/// How a step that waits to be done outside is taken.
#[derive(Clone, Copy)]
pub struct Claiming {
    /// It takes `--run RUN`.
    pub command: &'static str,
    /// For an agent that speaks MCP.
    pub advice: &'static str,
}
