//! What all the workspaces of a process share: the front end, the redactor, the store and the driver.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use planwright_engine::driver::{Capabilities, Driver};
use planwright_engine::embedded::Embedded;
use planwright_engine::store::Store;
use planwright_net::secrets::Secrets;
use planwright_tools::{files, process};
use tokio::sync::Notify;

use crate::settings::Section;
use crate::temporal::Remote;
use crate::trust::{self, Claim};
use crate::{Activity, Config, Error, Extension, Front, Kind, Options, Presentation};

pub struct Host {
    pub front: Arc<Front>,
    pub secrets: Secrets,
    /// As the process was given them.
    pub(crate) options: Options,
    pub(crate) extensions: Vec<&'static dyn Extension>,
    state_folder: PathBuf,
    // Each is opened on first use, so that a command pays only for what it needs.
    embedded: OnceLock<Embedded>,
    remote: Option<Remote>,
    store_opened: Notify,
}

pub(crate) fn sections_of(extensions: &[&dyn Extension]) -> Vec<Section> {
    extensions.iter().filter_map(|extension| extension.section()).collect()
}

impl Host {
    pub(crate) fn new(config: &Config, front: Front, extensions: &[&'static dyn Extension]) -> Self {
        Self {
            secrets: front.secrets(),
            front: Arc::new(front),
            options: config.options.clone(),
            extensions: extensions.to_vec(),
            state_folder: config.state_folder(),
            embedded: OnceLock::new(),
            remote: Remote::of(config),
            store_opened: Notify::new(),
        }
    }

    fn open_store(&self) -> Result<Store, Error> {
        let folder = self.state_folder.clone();
        Store::refuse_network(&folder)?;
        // A folder that was named is the user's own choice, as a settings file that was passed is.
        let is_named = self.options.state.is_some();
        let is_absent = std::fs::read_dir(&folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
        if is_absent {
            let made =
                if is_named { process::create_private_folder(&folder) } else { trust::create_state_folder(&folder) };
            made.map_err(|error| {
                let message = format!(
                    "cannot make the state folder {}: {}; PLANWRIGHT_STATE can name another",
                    folder.display(),
                    files::cause(&error)
                );
                Error::new(Kind::StoreFailed, message)
            })?;
        }
        if !is_named && !self.front.is_trusted(&Claim::state(&folder), ".planwright", "") {
            let message = ".planwright was not made here by you, so its runs and approvals do not count; remove it, or run `planwright trust`";
            return Err(Error::new(Kind::Untrusted, message));
        }
        Ok(Store::open(&folder).or_else(|error| Store::open_unwritable(&folder).ok_or(error))?)
    }

    fn embedded(&self) -> Result<&Embedded, Error> {
        if let Some(embedded) = self.embedded.get() {
            return Ok(embedded);
        }
        let store = self.open_store()?;
        let embedded = self.embedded.get_or_init(|| Embedded(store));
        self.store_opened.notify_one();
        Ok(embedded)
    }

    fn has_own_store(&self) -> bool {
        self.embedded.get().is_some() || Store::exists_in(&self.state_folder)
    }

    /// Needs no connection, and makes no store.
    pub fn capabilities(&self) -> Capabilities {
        self.remote.as_ref().map_or(Embedded::CAPABILITIES, Remote::capabilities)
    }

    pub fn driver(&self) -> Result<&dyn Driver, Error> {
        match &self.remote {
            Some(remote) => remote.driver(&self.front, &self.secrets),
            None => Ok(self.embedded()?),
        }
    }

    /// For commands that only read, and so should not leave a state folder behind.
    pub fn existing_driver(&self) -> Result<Option<&dyn Driver>, Error> {
        (self.remote.is_some() || self.has_own_store()).then(|| self.driver()).transpose()
    }

    /// Waits until this process has a use for a store, if the project has none yet.
    pub(crate) async fn eventual_driver(&self) -> &dyn Driver {
        loop {
            if let Ok(Some(driver)) = self.existing_driver() {
                return driver;
            }
            self.store_opened.notified().await;
        }
    }

    /// Where the runs are read.
    pub fn store(&self) -> Result<&Store, Error> {
        Ok(self.driver()?.store())
    }

    pub fn existing_store(&self) -> Result<Option<&Store>, Error> {
        Ok(self.existing_driver()?.map(Driver::store))
    }

    /// The project's, which holds what has been learnt even where the runs are elsewhere.
    pub fn own_store(&self) -> Result<&Store, Error> {
        Ok(&self.embedded()?.0)
    }

    pub fn existing_own_store(&self) -> Result<Option<&Store>, Error> {
        self.has_own_store().then(|| self.own_store()).transpose()
    }

    pub fn refuse_secrets(&self, text: &str, holder: &str) -> Result<(), Error> {
        let Some(name) = self.secrets.find_in(text) else { return Ok(()) };
        let advice = "let the tool read it from the environment, or from its source's settings";
        Err(Error::bad_input(format!("{holder} holds the secret `{name}`, which must not be stored; {advice}")))
    }

    pub fn presentation(&self, tool: &str) -> Presentation {
        self.extensions.iter().find_map(|extension| extension.presentation(tool)).unwrap_or_default()
    }

    pub fn activity(&self, run: &str, step: &str, tool: &str, is_running: bool) -> Option<Activity> {
        let owner = self.extensions.iter().find(|own| own.presentation(tool).is_some_and(|shown| shown.is_task));
        owner?.activity(run, step, is_running)
    }

    /// How a suggested command begins, so that it finds the same runs.
    pub(crate) fn program(&self) -> String {
        self.remote.as_ref().and_then(Remote::flag).map_or("planwright".to_owned(), |flag| format!("planwright {flag}"))
    }
}
