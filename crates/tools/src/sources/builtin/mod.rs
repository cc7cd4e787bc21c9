//! The built-in tools: files, the shell, and glue between steps. `tools.json` defines them.

mod appending;
mod arranging;
pub mod changes;
mod dry_run;
mod edit;
mod error;
mod glue;
mod info;
mod keys;
mod lines;
mod listing;
mod lock;
mod overview;
mod pattern;
mod project;
mod reading;
mod renames;
mod replace;
mod replace_in_files;
mod search;
mod shell;
mod text;
mod walk;
mod writing;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::arguments::Arguments;
use planwright_core::run::Hold;
use planwright_core::tool::Tool;
use planwright_net::secrets::Secrets;
use serde_json::{Map, Value};

use super::{BUILTIN, SourceContext, definitions};
use crate::call::{CallContext, CallError, CallResult, Caller, call_with_tree};
use crate::memory;
use crate::undo::Journal;
use writing::{Handle, Preparer, preparer, typed};

pub use dry_run::{DryRun, Stake};
pub use error::{FileToolError, PathError};
pub use lock::{EditLock, Site};
pub use project::Project;
pub use replace::Edit;

pub fn tools() -> Vec<Tool> {
    let mut tools = definitions::bundled(include_str!("tools.json"));
    // The first release's tools are known by the definitions that they had then, and later ones by their names alone.
    let mut identities: HashMap<String, Map<String, Value>> =
        serde_json::from_str(include_str!("identities.json")).unwrap_or_default();
    for tool in &mut tools {
        tool.identity = Some(identities.remove(&tool.name).unwrap_or_default());
        tool.binding = BUILTIN.to_owned();
        tool.stores_handle = stores_handle(&tool.name);
        tool.glue = glue::find(&tool.name).is_some();
    }
    tools
}

/// Whether the tool changes files, and keeps what `undo` needs.
pub fn changes_files(tool: &Tool) -> bool {
    tool.binding == BUILTIN && preparer(&tool.name).is_some()
}

/// These two are simply called again after a crash, which saves a commit.
fn stores_handle(tool: &str) -> bool {
    preparer(tool).is_some() && !["write_file", "make_folder"].contains(&tool)
}

pub(super) struct Builtin {
    project: Arc<Project>,
    state: PathBuf,
    secrets: Secrets,
    passed_env: Vec<String>,
}

impl Builtin {
    pub fn new(context: &SourceContext) -> Self {
        let passed_env = context.overrides.of(BUILTIN).pass_env.clone();
        Self {
            project: Arc::new(Project::new(&context.project, &context.state)),
            state: context.state.clone(),
            secrets: context.secrets.clone(),
            passed_env,
        }
    }

    /// File work may block for long, which must not hold up other steps.
    async fn with_files<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Project) -> Result<T, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        let project = self.project.clone();
        tokio::task::spawn_blocking(move || work(&project))
            .await
            .map_err(|error| CallError::Unknown(error.to_string()))?
    }

    fn require_project(&self) -> Result<(), CallError> {
        let cause = "the project's folder has been moved or removed; resume the run where the project now is";
        self.project.is_in_place().then_some(()).ok_or_else(|| CallError::Held(Hold::Obstacle(cause.to_owned())))
    }

    fn journal(&self, context: &CallContext) -> Journal {
        if !context.attempt.can_be_undone() {
            return Journal::default();
        }
        Journal::of(&self.state, self.project.root(), &context.info, &self.secrets)
    }

    async fn lock(&self, context: &CallContext) -> Result<EditLock, CallError> {
        let lock = context.stop.run_until_cancelled(self.project.lock()).await.ok_or(CallError::NotStarted)?;
        self.require_project().and(Ok(lock?))
    }

    async fn write(&self, tool: &str, prepare: Preparer, args: Value, context: &CallContext) -> CallResult {
        let (lock, journal, stop) = (self.lock(context).await?, self.journal(context), context.stop.clone());
        let (write, stop) = self.with_files(move |project| Ok((prepare(project, args, &stop)?, stop))).await?;
        if stores_handle(tool) {
            context.attempt.store_handle(serde_json::json!(write.handle(journal.call())).to_string()).await?;
        }
        self.with_files(move |project| write.perform(&Site { project, lock: &lock, journal: &journal }, &stop)).await
    }
}

impl Caller for Builtin {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let stop = context.stop.clone();
            self.require_project()?;
            match tool {
                "read_file" => {
                    // The bytes, the text and the value are all held for a moment.
                    let _reserved = memory::reserve(3 * reading::size(&self.project, &args), &stop).await?;
                    self.with_files(move |project| reading::read(project, typed(args)?, &stop)).await
                }
                "file_info" => self.with_files(move |project| info::describe(project, typed(args)?, &stop)).await,
                "list_files" => self.with_files(move |project| listing::list(project, typed(args)?, &stop)).await,
                "search_files" => self.with_files(move |project| search::search(project, typed(args)?, &stop)).await,
                _ if let Some(prepare) = preparer(tool) => self.write(tool, prepare, args, &context).await,
                "shell_command" => shell::run(&self.project, typed(args)?, &self.passed_env, &stop).await,
                _ if let Some(glue) = glue::find(tool) => glue::call(glue, args.into(), &stop).await,
                _ => Err(format!("there is no built-in tool `{tool}`").into()),
            }
        })
    }

    fn call_step<'a>(&'a self, tool: &'a str, args: Arguments, context: CallContext) -> BoxFuture<'a, CallResult> {
        match glue::find(tool) {
            Some(glue) => Box::pin(async move { glue::call(glue, args, &context.stop).await }),
            None => Box::pin(call_with_tree(self, tool, args, context)),
        }
    }

    fn look_up<'a>(&'a self, _tool: &'a str, handle: &'a str, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let handle: Handle = serde_json::from_str(handle).map_err(|error| CallError::Unknown(error.to_string()))?;
            // No other failure may pass for the news that the call did nothing.
            let lock = self
                .lock(&context)
                .await
                .map_err(|_| CallError::Unknown("the files could not be looked at".to_owned()))?;
            let journal = self.journal(&context);
            self.with_files(move |project| (handle.look_up(project, &journal), lock).0).await
        })
    }
}
