//! A decision that is sent twice under one key counts once.

use planwright_engine::store::SubmissionKey;

use super::Service;
use super::deciding::conflict;
use crate::error::Error;

impl Service {
    /// Does nothing if the key has decided the same before. A decision that is refused leaves its key unused.
    ///
    /// The caller lets one such call in at a time.
    pub fn decide_once(
        &self,
        key: Option<&SubmissionKey>,
        decide: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(key) = key else { return decide() };
        // The project's own store, since the copy of a run on Temporal is gone after a restart.
        let store = self.own_store()?;
        match store.submitted(&key.name)? {
            Some((_, fingerprint)) if fingerprint == key.fingerprint => Ok(()),
            Some(_) => Err(conflict("another decision was sent first under the same key, and it stands".to_owned())),
            None => decide().and_then(|()| Ok(store.note_decision(key)?)),
        }
    }
}
