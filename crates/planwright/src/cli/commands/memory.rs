//! `learn` and `memory`.

use std::path::Path;

use console::style;
use planwright_app::{Error, describe};
use planwright_core::text::{clip, count};
use planwright_engine::store::Remembered;
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::{self, safe};
use planwright_planner::memory::Lesson;
use serde_json::{Value, json};

use crate::cli::args::MemoryCommand;

pub async fn learn(context: &Context, path: &Path) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    let (name, text) = planwright_frontend::cli::read_text(context, path)?;
    let lessons = workspace.lessons.read(&name, &text).await;
    workspace.close().await;
    let lessons = lessons?;
    workspace.lessons.learn(&lessons).await?;
    context
        .terminal
        .result(&json!({"learnt": lessons.len()}), || format!("Learnt {}.\n", count(lessons.len(), "plan")));
    Ok(Exit::Done)
}

pub fn memory(context: &Context, command: &MemoryCommand) -> Result<Exit, Error> {
    let (workspace, terminal) = (context.workspace_without_settings()?, &context.terminal);
    match command {
        MemoryCommand::List { containing, limit } => {
            let lessons = workspace.lessons.containing(&containing.join(" "))?;
            let newest: Vec<_> = lessons.iter().take(*limit).collect();
            let entries: Vec<Value> = newest.iter().copied().map(describe::lesson).collect();
            terminal.result(&json!({"entries": entries, "total": lessons.len()}), || {
                format!(
                    "{}{} of {}.\n",
                    view::table(&newest.iter().map(|remembered| row(remembered)).collect::<Vec<_>>()),
                    newest.len(),
                    count(lessons.len(), "remembered plan")
                )
            });
        }
        MemoryCommand::Export => workspace
            .lessons
            .all()?
            .iter()
            .for_each(|remembered| terminal.print_data(&format!("{}\n", remembered.entry.to_json()))),
        MemoryCommand::Forget { ids, all } => {
            let forgotten = if *all {
                workspace.lessons.forget(None)?
            } else {
                ids.iter().map(|id| workspace.lessons.forget(Some(*id))).sum::<Result<_, _>>()?
            };
            terminal.result(&json!({"forgotten": forgotten}), || format!("Forgot {}.\n", count(forgotten, "plan")));
        }
    }
    Ok(Exit::Done)
}

fn row(Remembered { key, entry, .. }: &Remembered<Lesson>) -> Vec<String> {
    let tools: Vec<&str> = entry.steps.iter().map(|step| step.tool.as_str()).collect();
    let verdict = if entry.rejected { style("rejected").red() } else { style("approved").green() };
    vec![
        key.to_string(),
        verdict.to_string(),
        safe::line(&clip(&entry.request, 47)).into_owned(),
        style(safe::line(&tools.join(", "))).dim().to_string(),
    ]
}
