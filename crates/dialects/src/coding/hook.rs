//! `code hook`. Whatever goes wrong here, the prompt goes on.

use std::process::Stdio;
use std::time::Duration;

use planwright_app::Error;
use planwright_core::document;
use planwright_core::text::count;
use planwright_frontend::cli::Context;
use planwright_frontend::cli::settings_edit::{EditError, in_json, input};
use planwright_tools::{files, process};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::mining;
use super::tools::Settings;
use crate::coding;

/// After this the prompt goes on, and the plan is stored when it comes.
const PATIENCE: Duration = Duration::from_secs(4);

pub async fn hook(context: &Context) -> Result<(), Error> {
    let failed = |error: std::io::Error| Error::bad_input(format!("the hook made no plan: {}", files::cause(&error)));
    let input = document::decode(&context.terminal.read_input().map_err(failed)?).unwrap_or_default();
    let event: Value = serde_json::from_str(&input).unwrap_or_default();
    let prompt = event["prompt"].as_str().unwrap_or_default();
    // The agents that we start run hooks too.
    if process::depth() > 0 || prompt.split_whitespace().nth(coding::LEAST_TOKENS - 1).is_none() {
        return Ok(());
    }
    // `cwd` follows the agent's own `cd`.
    let root = std::env::var("CLAUDE_PROJECT_DIR").ok().filter(|folder| !folder.is_empty());
    let project = root.as_deref().or(event["cwd"].as_str()).filter(|_| context.global.project.is_none()).unwrap_or(".");
    let workspace = context.workspace_with(|options| options.project = project.into())?;
    if !coding::has_cue(prompt, workspace.config.table::<Settings>().cues.as_deref()) {
        return Ok(());
    }
    let mut planner = tokio::process::Command::new(std::env::current_exe().map_err(failed)?);
    planner.args(["code", "plan", "-", "--json"]).current_dir(workspace.config.project());
    planner.args(context.global.offline.then_some("--offline"));
    planner.args(context.global.model.iter().flat_map(|model| ["--model", model]));
    planner.args(context.global.config.iter().flat_map(|file| ["--config".as_ref(), file.as_os_str()]));
    let mut child =
        process::detach(planner.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null())).map_err(failed)?;
    let planning = async {
        if let Some(mut input) = child.stdin.take() {
            input.write_all(mining::without_keys(&workspace, prompt).as_bytes()).await?;
        }
        child.wait_with_output().await
    };
    let said = match tokio::time::timeout(PATIENCE, planning).await {
        Ok(output) => describe(&serde_json::from_slice(&output.map_err(failed)?.stdout).unwrap_or_default())?,
        Err(_) => "Planwright is splitting this request into tasks. If that succeeds, `planwright runs` will list a plan that awaits approval.".to_owned(),
    };
    let context_line = format!("{said} Tell the user so. Only the user may approve it.");
    let reply = json!({"systemMessage": said, "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context_line}});
    context.terminal.print_json(&reply);
    Ok(())
}

fn describe(plan: &Value) -> Result<String, Error> {
    let (Some(run), Some(tasks)) = (plan["run"].as_str(), plan["tasks"].as_array()) else {
        return Err(Error::bad_input(format!(
            "the hook made no plan: {}",
            plan["error"].as_str().unwrap_or("the planner broke down")
        )));
    };
    let fallback =
        plan["fallback"].as_str().map(|reason| format!(" It is a fallback skeleton: {reason}.")).unwrap_or_default();
    Ok(format!(
        "Planwright has stored a plan of {} that awaits approval: `planwright show {run}`, then `planwright approve {run}`.{fallback}",
        count(tasks.len(), "task")
    ))
}

/// Claude Code's settings, with `line` among its hooks.
pub fn with_hook(text: &str, line: &str) -> Result<String, EditError> {
    in_json(text, "hooks", |hooks| {
        let groups = hooks.array_value_or_create("UserPromptSubmit")?;
        if !groups.to_string().contains(" code hook") {
            groups.append(input(&json!({"hooks": [{"type": "command", "command": line}]})));
        }
        Some(())
    })
}
