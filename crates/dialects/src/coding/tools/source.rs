//! The tools as a source.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planwright_core::output::Output;
use planwright_tools::call::{CallContext, CallError, CallResult, Caller};
use planwright_tools::sources::{Reach, Source, SourceContext, SourceOpener, definitions};
use serde_json::{Map, Value};

use super::records::Records;
use super::task::Task;
use super::watching::Work;
use super::{RunWorkspace, Settings, ends, room};

pub const LOCATION: &str = "builtin:code";
pub const SOURCE: &str = "code";
pub const START: &str = "start_work";
pub const TASK: &str = "code_task";
pub const END: &str = "check_branch";
const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

impl SourceOpener for Settings {
    fn open_named(&self, name: &str, context: &SourceContext) -> Option<Source> {
        (name == LOCATION).then(|| open(self, context))
    }
}

fn open(settings: &Settings, context: &SourceContext) -> Source {
    let settings = settings.clone().completed(&context.project);
    let mut tools = definitions::bundled(include_str!("tools.json"));
    // Approvals know them by their first definitions, so that a new optional argument voids none.
    let mut identities: HashMap<String, Map<String, Value>> =
        serde_json::from_str(include_str!("identities.json")).unwrap_or_default();
    for tool in &mut tools {
        tool.identity = identities.remove(&tool.name);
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
        context.attempt.store_handle(info.run.clone()).await?;
        let own = RunWorkspace::open(&self.project, &self.settings, &info.run).await?;
        let done = match tool {
            TASK => {
                let mut task = Task::open(&own, &info.file_name(), args).await?;
                tokio::select! { done = task.have_done(info) => done, never = report_progress(context) => never }
            }
            START => ends::start(&own, &args, info).await,
            _ => ends::check_branch(&own, &args, info).await,
        };
        done.map_err(|error| room::explain(&own, error))
    }
}

async fn report_progress<Never>(context: &CallContext) -> Never {
    loop {
        tokio::time::sleep(BETWEEN_REPORTS).await;
        if let Some(work) = Work::of(&context.info.run, &context.info.step, true) {
            let attempt = if work.attempt > 0 { format!("attempt {}, ", work.attempt) } else { String::new() };
            context.attempt.report_progress(0.0, None, Some(attempt + &work.activity().latest));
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

    /// The next attempt goes on from the notes. A question that never reached the run must not get the answer before it.
    fn look_up<'a>(&'a self, _tool: &'a str, _handle: &'a str, context: CallContext) -> BoxFuture<'a, CallResult> {
        let waits = Records::of(&context.info.run).notes(&context.info.file_name()).and_then(|notes| notes.waits);
        Box::pin(async { Err(waits.map_or(CallError::NotStarted, |(_, question)| CallError::asks(question))) })
    }
}
