//! What sources need to know of the place that they serve.

use std::path::PathBuf;
use std::sync::Arc;

use planwright_models::chat::Model;
use planwright_net::secrets::Secrets;

use super::Overrides;

#[derive(Clone)]
pub struct SourceContext {
    pub project: PathBuf,
    pub state: PathBuf,
    pub overrides: Overrides,
    pub secrets: Secrets,
    /// With one, the steps that it does join the catalog.
    pub model: Option<Arc<Model>>,
}

impl SourceContext {
    /// A text as an approval covers it: without secrets, and the same wherever the project lies.
    pub fn portable(&self, text: &str) -> String {
        self.secrets.distinctive().hide(&self.for_digest(text))
    }

    /// As [`Self::portable`] for a text that is never shown, so that coming to know more secrets voids no approval.
    pub(super) fn for_digest(&self, text: &str) -> String {
        self.secrets.credentials().hide(text).replace(self.project.to_string_lossy().as_ref(), ".")
    }
}
