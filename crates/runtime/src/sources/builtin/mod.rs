//! The built-in tools: files, the shell, and glue between steps. `tools.json` defines them.

mod arranging;
pub mod changes;
mod diff;
mod edit;
mod everywhere;
mod finding;
mod glance;
mod glue;
mod info;
mod lines;
mod pattern;
mod project;
mod reading;
mod renames;
mod replace;
mod shell;
mod text;
mod walk;

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use planwright_core::tool::Tool;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::{BUILTIN, Surroundings, definitions};
use crate::call::{CallContext, CallError, CallResult, Caller};
use arranging::{Way, transfer};
pub(super) use diff::diff;
pub use project::Project;
pub use reading::bytes_of;
pub use replace::Edit;

pub fn tools() -> Vec<Tool> {
    let mut tools = definitions::bundled(include_str!("tools.json"));
    // The first release's tools are known by the definitions that they had then, and later ones by their names alone.
    let mut identities: HashMap<String, Map<String, Value>> =
        serde_json::from_str(include_str!("identities.json")).unwrap_or_default();
    for tool in &mut tools {
        tool.identity = Some(identities.remove(&tool.name).unwrap_or_default());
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

    /// An edit that is under way would otherwise put back what this work changes.
    async fn alone(&self, work: impl FnOnce(&Project) -> CallResult + Send + 'static) -> CallResult {
        let _alone = self.project.alone().await;
        self.with_files(work).await
    }

    async fn edit(&self, context: &CallContext, editor: Editor, args: Value) -> CallResult {
        let (_alone, stop) = (self.project.alone().await, context.stop.clone());
        let changes = self.with_files(move |project| editor(project, args, &stop)).await?;
        let handle = edit::Handle::of(&changes);
        context.attempt.store_handle(serde_json::json!(handle).to_string()).await?;
        self.with_files(move |_| changes.write()).await.map(|()| handle.output())
    }
}

/// Works out what a call would make of the files' text, and writes nothing.
type Editor = fn(&Project, Value, &CancellationToken) -> Result<changes::Changes, CallError>;

fn editor(tool: &str) -> Option<Editor> {
    Some(match tool {
        "append_file" => |project, args, _| Ok(edit::append(project, typed(args)?)?),
        "multi_edit_file" => |project, args, _| Ok(edit::replace(project, typed(args)?)?),
        "insert_text" => |project, args, _| Ok(lines::insert(project, typed(args)?)?),
        "edit_lines" => |project, args, _| Ok(lines::edit(project, typed(args)?)?),
        "replace_in_files" => |project, args, stop| everywhere::replace(project, typed(args)?, stop),
        _ => return None,
    })
}

#[derive(serde::Deserialize)]
struct Paths {
    paths: Vec<String>,
}

fn typed<T: DeserializeOwned>(args: Value) -> Result<T, String> {
    serde_json::from_value(args).map_err(|error| error.to_string())
}

impl Caller for Builtin {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let stop = context.stop.clone();
            match tool {
                "read_file" => self.with_files(move |project| reading::read(project, typed(args)?, &stop)).await,
                "file_info" => self.with_files(move |project| info::describe(project, typed(args)?, &stop)).await,
                "list_files" => self.with_files(move |project| finding::list(project, typed(args)?, &stop)).await,
                "search_files" => self.with_files(move |project| finding::search(project, typed(args)?, &stop)).await,
                "write_file" => self.alone(move |project| Ok(edit::write(project, typed(args)?)?)).await,
                "copy_files" => self.alone(move |project| transfer(project, typed(args)?, Way::Copy, &stop)).await,
                "move_files" => self.alone(move |project| transfer(project, typed(args)?, Way::Move, &stop)).await,
                "delete_files" => self.alone(move |project| arranging::delete(project, typed(args)?)).await,
                "make_folder" => self.alone(move |project| arranging::make_folder(project, typed(args)?)).await,
                _ if let Some(editor) = editor(tool) => self.edit(&context, editor, args).await,
                "shell_command" => shell::run(&self.project, typed(args)?, &self.passed_env, &stop).await,
                _ => crate::system::compute(move || {
                    Ok(glue::find(tool).ok_or_else(|| format!("there is no built-in tool `{tool}`"))?(&args)?)
                }),
            }
        })
    }

    fn look_up<'a>(&'a self, _tool: &'a str, handle: &'a str, _context: CallContext) -> BoxFuture<'a, CallResult> {
        let handle = handle.to_owned();
        Box::pin(self.with_files(move |project| edit::look_up(project, &handle)))
    }
}
