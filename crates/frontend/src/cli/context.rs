//! What every command is given, and how it ends.

use std::path::Path;
use std::sync::Arc;

use planwright_app::{Error, Extension, Kind, Options, Workspace};
use planwright_core::run::RunStatus;
use planwright_tools::files;

use super::args::Global;
use super::terminal::Terminal;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    Waiting = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn of_run(status: RunStatus) -> Self {
        match status {
            RunStatus::Succeeded => Self::Done,
            ended if ended.has_ended() => Self::Failed,
            _ => Self::Waiting,
        }
    }

    pub fn of_error(error: &Error) -> Self {
        match error.kind() {
            Kind::ModelFailed | Kind::NotDone | Kind::SourceFailed | Kind::StoreFailed => Self::Failed,
            Kind::Changed => Self::Waiting,
            Kind::Interrupted => Self::Interrupted,
            _ => Self::BadInput,
        }
    }
}

pub struct Context {
    pub global: Global,
    pub terminal: Arc<Terminal>,
    pub extensions: Vec<&'static dyn Extension>,
}

impl Context {
    pub fn options(&self) -> Options {
        let (global, mut options) = (self.global.clone(), Options::new("."));
        options.state = std::env::var_os("PLANWRIGHT_STATE").filter(|state| !state.is_empty()).map(Into::into);
        (options.tools, options.config, options.temporal) = (global.tools, global.config, global.temporal);
        (options.model, options.max_tokens, options.fallback) = (global.model, global.max_tokens, !global.no_fallback);
        (options.offline, options.memory) = (global.offline, !global.no_memory);
        options
    }

    pub fn workspace(&self) -> Result<Workspace, Error> {
        self.workspace_with(|_| {})
    }

    /// `change` gets the options that the flags give.
    pub fn workspace_with(&self, change: impl FnOnce(&mut Options)) -> Result<Workspace, Error> {
        let mut options = self.options();
        change(&mut options);
        Workspace::open(options, self.terminal.clone(), &self.extensions)
    }

    pub fn workspace_without_settings(&self) -> Result<Workspace, Error> {
        Workspace::without_settings(self.options(), self.terminal.clone(), &self.extensions)
    }
}

/// A file's name and bytes, where `-` is standard input.
pub fn read_file(context: &Context, path: &Path) -> Result<(String, Vec<u8>), Error> {
    if path == Path::new("-") {
        let bytes = context
            .terminal
            .read_input()
            .map_err(|error| Error::bad_input(format!("cannot read standard input: {}", files::cause(&error))))?;
        return Ok(("<stdin>".to_owned(), bytes));
    }
    Ok((path.display().to_string(), files::read_bytes(path).map_err(Error::bad_input)?))
}

pub fn read_text(context: &Context, path: &Path) -> Result<(String, String), Error> {
    let (name, bytes) = read_file(context, path)?;
    let text = planwright_core::document::decode(&bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?;
    Ok((name, text))
}

pub fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    let written = files::write_whole(path, text.as_bytes());
    written.map_err(|error| Error::bad_input(format!("cannot write {}: {}", path.display(), files::cause(&error))))
}
