//! Which store a piece of work uses, each opened on first need.

use std::path::PathBuf;

use planwright_engine::store::Store;
use planwright_tools::{files, process};

use super::Service;
use crate::error::{Error, Kind};
use crate::trust::{self, Claim};

impl Service {
    pub fn state_folder(&self) -> PathBuf {
        self.options.state.clone().unwrap_or_else(|| self.options.project.join(".planwright"))
    }

    fn open_store(&self) -> Result<Store, Error> {
        let folder = self.state_folder();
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
        if !is_named && !self.is_trusted(&Claim::state(&folder), ".planwright", "") {
            let message = ".planwright was not made here by you, so its runs and approvals do not count; remove it, or run `planwright trust`";
            return Err(Error::new(Kind::Untrusted, message));
        }
        Ok(Store::open(&folder).or_else(|error| Store::open_unwritable(&folder).ok_or(error))?)
    }

    /// Where the runs are read: the project's store, or on Temporal a copy.
    pub(super) fn store(&self) -> Result<&Store, Error> {
        self.link()?.map_or_else(|| self.own_store(), |link| Ok(&link.mirror))
    }

    /// The project's, which holds what has been learnt even where the runs are elsewhere.
    pub(super) fn own_store(&self) -> Result<&Store, Error> {
        self.store.get().map_or_else(|| self.open_store().map(|store| self.store.get_or_init(|| store)), Ok)
    }

    /// For commands that only read, and so should not leave a state folder behind.
    pub(super) fn existing_store(&self) -> Result<Option<&Store>, Error> {
        self.link()?.map_or_else(|| self.existing_own_store(), |link| Ok(Some(&link.mirror)))
    }

    pub(super) fn existing_own_store(&self) -> Result<Option<&Store>, Error> {
        (self.store.get().is_some() || Store::exists_in(&self.state_folder())).then(|| self.own_store()).transpose()
    }

    pub(super) fn reader(&self) -> Result<Option<&Store>, Error> {
        self.reader.get().map_or_else(|| self.existing_store(), |reader| Ok(Some(reader)))
    }

    /// Readies the service to answer many callers for a long time.
    pub fn open_for_serving(&self) -> Result<(), Error> {
        let reader = self.store()?.reopened()?;
        self.reader.get_or_init(|| reader);
        Ok(())
    }
}
