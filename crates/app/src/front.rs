//! How the application reaches the person in front of it.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use planwright_net::secrets::Secrets;
use planwright_tools::files;

use crate::trust::Claim;

pub trait FrontEnd: Send + Sync {
    fn warn(&self, _message: &str) {}

    /// A front end that logs shares the application's redactor, and so knows the secrets of its sources too.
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

/// A front end, with what it has been told already.
pub struct Front {
    end: Arc<dyn FrontEnd>,
    warned: Mutex<HashSet<String>>,
}

impl std::ops::Deref for Front {
    type Target = dyn FrontEnd;

    fn deref(&self) -> &Self::Target {
        &*self.end
    }
}

impl Front {
    pub fn new(end: Arc<dyn FrontEnd>) -> Self {
        Self { end, warned: Mutex::default() }
    }

    pub fn warn_once(&self, message: String) {
        let mut warned = self.warned.lock();
        // A server that runs for months must not keep every warning.
        if warned.len() > 1000 {
            warned.clear();
        }
        if warned.insert(message.clone()) {
            self.warn(&message);
        }
    }

    /// Whether the claim is trusted, or the person now says so. `content` is what they are shown.
    pub(crate) fn is_trusted(&self, claim: &Claim, what: &str, content: &str) -> bool {
        if claim.is_trusted() {
            return true;
        }
        if !self.trusts(what, content) {
            return false;
        }
        if let Err(error) = claim.trust() {
            self.warn(&format!("trust cannot be recorded: {}", files::cause(&error)));
        }
        true
    }
}
