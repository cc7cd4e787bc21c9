//! What each of the tools works with.

use std::path::PathBuf;
use std::sync::Arc;

use planwright_models::chat::Model;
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
    pub fn read_input(&self, given: &str) -> Result<Vec<u8>, String> {
        let path = match given.strip_prefix("~/") {
            Some(rest) => planwright_tools::system::home_folder().join(rest),
            None => self.project.resolve(given).map_err(|error| error.to_string())?,
        };
        let bytes = files::read_bytes(&path).map_err(|error| error.to_string())?;
        if bytes.len() > planwright_core::limits::DOCUMENT_BYTES {
            return Err(format!("`{given}` is over the limit of 64 MiB"));
        }
        if image::guess_format(&bytes).is_ok() {
            Ok(bytes)
        } else {
            self.project.admit(given).map(|_| bytes).map_err(|error| error.to_string())
        }
    }

    /// Returns the file's path in the project.
    pub fn save_output(&self, run: &str, name: &str, bytes: &[u8]) -> Result<String, String> {
        let path = self
            .project
            .admit(&format!("{}/{}/{name}", self.settings.output.as_deref().unwrap_or("images"), files::safe_name(run)))
            .map_err(|error| error.to_string())?;
        files::write_whole(&path, bytes)
            .map_err(|error| format!("cannot write {}: {}", path.display(), files::cause(&error)))?;
        Ok(self.project.relative(&path))
    }
}
