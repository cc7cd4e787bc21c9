//! The tools as a source.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::output::Output;
use planwright_tools::call::{CallContext, CallError, CallResult, Caller};
use planwright_tools::sources::{Reach, Source, SourceContext, SourceOpener, definitions};
use serde_json::Value;

use super::run_workspace::RunWorkspace;
use super::settings::Settings;
use super::task::TaskWorktree;

pub const LOCATION: &str = "builtin:code";
pub const SOURCE: &str = "code";
pub const TASK: &str = "code_task";

impl SourceOpener for Settings {
    fn open_named(&self, name: &str, context: &SourceContext) -> Option<Source> {
        (name == LOCATION).then(|| open(self, context))
    }
}

fn open(settings: &Settings, context: &SourceContext) -> Source {
    let settings = settings.clone().completed(&context.project);
    let mut tools = definitions::bundled(include_str!("tools.json"));
    for tool in &mut tools {
        tool.binding = context.portable(&settings.describe());
        tool.outside = tool.name == TASK && settings.agent.is_none();
    }
    let caller = Arc::new(Coder { project: context.project.clone(), settings });
    // Each command has a deadline of its own, past which the task fails instead of being in doubt.
    let timeout = Some(Duration::from_hours(24 * 7));
    Source { timeout, ..Source::new(SOURCE, "coding tasks", LOCATION, tools, Reach::Direct(caller)) }
}

struct Coder {
    project: std::path::PathBuf,
    settings: Settings,
}

impl Coder {
    async fn work(&self, tool: &str, args: Value, context: &CallContext) -> Result<Value, CallError> {
        let info = &context.info;
        if info.run.is_empty() {
            return Err("a coding task is part of a run; submit a plan".into());
        }
        // All that these tools do lies in worktrees and one branch, so after a crash they can go on from there.
        context.attempt.store_handle(super::run_workspace::branch_of(&info.run)).await?;
        let run_workspace = RunWorkspace::open(&self.project, &self.settings, &info.run).await?;
        match tool {
            TASK => {
                let brief = serde_json::from_value(args).map_err(|error| error.to_string())?;
                let name = info.file_name();
                let say = |note: &str| context.attempt.report_progress(0.0, None, Some(note.to_owned()));
                TaskWorktree::open(&run_workspace, &name, brief)?.have_done(info, &say).await
            }
            "start_work" => run_workspace.start(info.answer.as_deref()).await,
            _ => run_workspace.check_branch(args["acceptance"].as_str()).await,
        }
    }
}

impl Caller for Coder {
    fn call<'a>(&'a self, tool: &'a str, args: Value, context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async move {
            let done = context.stop.run_until_cancelled(self.work(tool, args, &context)).await;
            done.unwrap_or(Err(CallError::NotStarted)).map(|value| {
                let summary = value["summary"].as_str().map(str::to_owned);
                Output::with_text(value, summary)
            })
        })
    }

    /// The next attempt finds a task that was merged, and gives its result without any agent.
    fn look_up<'a>(&'a self, _tool: &'a str, _handle: &'a str, _context: CallContext) -> BoxFuture<'a, CallResult> {
        Box::pin(async { Err(CallError::NotStarted) })
    }
}
