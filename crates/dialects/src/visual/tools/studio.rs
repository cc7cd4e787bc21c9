//! What each of the tools works with.

use std::path::PathBuf;
use std::sync::Arc;

use planwright_models::chat::Model;
use planwright_tools::call::CallError;
use planwright_tools::files;
use planwright_tools::sources::builtin::Project;

use super::Template;
use crate::visual::settings::Settings;

pub(super) struct Studio {
    pub settings: Settings,
    pub project: Project,
    pub state: PathBuf,
    pub templates: Vec<Template>,
    pub vision: Option<Arc<Model>>,
}

impl Studio {
    /// A file of the project, or a picture from anywhere.
    pub fn read_input(&self, given: &str) -> Result<Vec<u8>, CallError> {
        let path = match given.strip_prefix("~/") {
            Some(rest) => planwright_tools::system::home_folder().join(rest),
            None => self.project.resolve(given)?,
        };
        let bytes = files::read_bytes(&path)?;
        if bytes.len() > planwright_core::limits::DOCUMENT_BYTES {
            return Err(format!("`{given}` is over the limit of 64 MiB").into());
        }
        if image::guess_format(&bytes).is_ok() { Ok(bytes) } else { Ok(self.project.admit(given).map(|_| bytes)?) }
    }

    /// Returns the file's path in the project.
    pub fn save_output(&self, run: &str, name: &str, bytes: &[u8]) -> Result<String, CallError> {
        let path = self.project.admit(&format!(
            "{}/{}/{name}",
            self.settings.output.as_deref().unwrap_or("images"),
            files::safe_name(run)
        ))?;
        files::write_whole(&path, bytes).map_err(files::FileError::cannot("write", &path))?;
        Ok(self.project.relative(&path))
    }
}
