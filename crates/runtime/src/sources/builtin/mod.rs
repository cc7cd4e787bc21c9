//! The built-in tools: files, the shell, and glue between steps. `tools.json` defines them.

pub mod changes;
mod diff;
mod edit;
mod glue;
mod project;
mod reading;
mod replace;
mod shell;

use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::tool::Tool;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{BUILTIN, Surroundings, definitions};
use crate::call::{CallContext, CallError, CallResult, Caller};
pub(super) use diff::diff;
pub use project::Project;
pub use reading::bytes_of;
pub use replace::Edit;

pub fn tools() -> Vec<Tool> {
    let mut tools = definitions::bundled(include_str!("tools.json"));
    for tool in &mut tools {
        tool.binding = BUILTIN.to_owned();
        tool.glue = glue::find(&tool.name).is_some();
    }
    tools
}

pub(super) struct Builtin {
    project: Arc<Project>,
    passed_env: Vec<String>,
}

impl Builtin {
    pub fn new(surroundings: &Surroundings) -> Self {
        let passed_env = surroundings.overrides.of(BUILTIN).pass_env.clone();
        Self { project: Arc::new(Project::new(&surroundings.project, &surroundings.state)), passed_env }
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

    async fn edit(
        &self,
        context: &CallContext,
        prepare: impl FnOnce(&Project) -> Result<changes::Changes, String> + Send + 'static,
    ) -> CallResult {
        let _alone = self.project.alone().await;
        let changes = self.with_files(move |project| Ok(prepare(project)?)).await?;
        let handle = edit::Handle::of(&changes);
        context.attempt.store_handle(serde_json::json!(handle).to_string()).await?;
        self.with_files(move |_| changes.write()).await.map(|()| handle.output())
    }
}

fn typed<T: DeserializeOwned>(args: Value) -> Result<T, String> {
    serde_json::from_value(args).map_err(|error| error.to_string())
}

impl Caller for Builtin {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let stop = context.stop.clone();
            match tool {
                "read_file" => self.with_files(move |project| Ok(reading::read(project, typed(args)?)?)).await,
                "list_files" => self.with_files(move |project| reading::list(project, typed(args)?, &stop)).await,
                "search_files" => self.with_files(move |project| reading::search(project, typed(args)?, &stop)).await,
                "write_file" => self.with_files(move |project| Ok(edit::write(project, typed(args)?)?)).await,
                "append_file" => self.edit(&context, move |project| edit::append(project, typed(args)?)).await,
                "multi_edit_file" => self.edit(&context, move |project| edit::replace(project, typed(args)?)).await,
                "shell_command" => shell::run(&self.project, typed(args)?, &self.passed_env, &stop).await,
                _ => Ok(glue::find(tool).ok_or_else(|| format!("there is no built-in tool `{tool}`"))?(&args)?),
            }
        })
    }

    fn look_up<'a>(&'a self, _tool: &'a str, handle: &'a str, _context: CallContext) -> BoxFuture<'a, CallResult> {
        let handle = handle.to_owned();
        Box::pin(self.with_files(move |project| edit::look_up(project, &handle)))
    }
}
