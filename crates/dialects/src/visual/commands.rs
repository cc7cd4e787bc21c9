//! `visual`.

use std::path::Path;

use planwright_app::{Error, FrontEnd, Kind, Workspace};
use planwright_core::document::{Document, parse_json};
use planwright_frontend::cli::{Context, Exit, offer, read_file, read_text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::args::{VisualCommand, VisualRunArgs};
use super::envelope::{self, Envelope};
use super::planning::{self, Instruction};
use super::settings::Settings;
use super::tools::ComfyError;
use super::{TaskState, readiness, view};

pub async fn visual(context: &Context, command: VisualCommand) -> Result<Exit, Error> {
    let workspace = planning::for_visual(&context.workspace()?);
    let result = match command {
        VisualCommand::Run(args) => run(context, &workspace, args).await,
        VisualCommand::Check => check(context, &workspace).await,
        other => answer(context, &workspace, other)
            .await
            .map(|reply| context.terminal.print_json(&reply))
            .map(|()| Exit::Done),
    };
    workspace.close().await;
    result
}

async fn check(context: &Context, workspace: &Workspace) -> Result<Exit, Error> {
    let unreachable =
        |cause: ComfyError| Error::new(Kind::SourceFailed, workspace.host.secrets.hide(&cause.to_string()));
    let all = readiness::of_templates(&workspace.config).await.map_err(unreachable)?;
    let is_valid = all.iter().all(|one| one.faults.is_empty());
    context.terminal.result(&json!({"ok": is_valid, "templates": all}), || view::checked(&all));
    Ok(if is_valid { Exit::Done } else { Exit::Failed })
}

fn object(value: Value) -> Result<Value, Error> {
    Some(value).filter(Value::is_object).ok_or_else(|| Error::bad_input("expected a JSON object on standard input"))
}

async fn answer(context: &Context, workspace: &Workspace, command: VisualCommand) -> Result<Value, Error> {
    let read = |if_empty: &str| {
        let (name, text) = read_text(context, Path::new("-"))?;
        parse_json(if text.trim().is_empty() { if_empty } else { &text })
            .map_err(|error| Error::bad_input(error.in_file(&name)))
    };
    let proposing = || {
        Instruction::deserialize(object(read("null")?)?)
            .map_err(|error| Error::bad_input(format!("standard input: {error}")))
    };
    match command {
        VisualCommand::Propose => {
            let input = proposing()?;
            Ok(json!(planning::propose_visual(workspace, &input, &planning::state_for(workspace, &input)?).await?))
        }
        VisualCommand::Decompose => {
            let Instruction { instruction, task_state, search_candidates, .. } = proposing()?;
            Ok(planning::route_visual(
                workspace,
                &instruction,
                &task_state.unwrap_or_default(),
                &search_candidates.unwrap_or_default(),
            )?
            .into())
        }
        VisualCommand::Discover => {
            if !context.terminal.can_ask() {
                object(read("{}")?)?;
            }
            planning::discover_visual(workspace).await
        }
        VisualCommand::Validate { allow_legacy_refs } => {
            let given = object(read("null")?)?;
            let plan = given.get("plan").filter(|_| given.get("subgoals").is_none()).unwrap_or(&given);
            let allows = allow_legacy_refs
                || workspace.config.table::<Settings>().allow_legacy_refs
                || [&given, plan].iter().any(|holder| holder["allow_legacy_refs"] == true);
            let state = TaskState::deserialize(&given["task_state"]).ok();
            Envelope::read(plan, state.as_ref(), allows)
                .map(|_| json!({"ok": true, "errors": []}))
                .map_err(|faults| Error::from(faults).with("ok", false))
        }
        VisualCommand::EmitDag => Ok(super::dag::emit(&read("null")?, &planning::now())?),
        VisualCommand::Schema | VisualCommand::Run(_) | VisualCommand::Check => {
            Ok(parse_json(envelope::SCHEMA).unwrap_or_default())
        }
    }
}

async fn run(context: &Context, workspace: &Workspace, args: VisualRunArgs) -> Result<Exit, Error> {
    let is_missing =
        |file: &&String| !file.contains("://") && file.contains('.') && !std::path::Path::new(file).exists();
    if let Some(file) = args.image.iter().chain(&args.mask).find(is_missing) {
        return Err(Error::bad_input(format!("there is no file {file}")));
    }
    let given = TaskState { image_refs: args.image, mask: args.mask, ..TaskState::default() };
    let (envelope, state) = match &args.plan {
        Some(path) => {
            let (name, bytes) = read_file(context, path)?;
            let plan = Document::parse(&name, &bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?.value;
            let state = planning::task_state(workspace, args.task.as_deref().or(plan["task_id"].as_str()), given)?;
            (
                Envelope::read(
                    &plan,
                    Some(&state),
                    workspace.config.table::<Settings>().allow_legacy_refs || plan["allow_legacy_refs"] == true,
                )?,
                state,
            )
        }
        None => {
            let (input, state) = (
                Instruction { instruction: args.instruction.join(" "), ..Instruction::default() },
                planning::task_state(workspace, args.task.as_deref(), given)?,
            );
            (planning::propose_visual(workspace, &input, &state).await?, state)
        }
    };
    envelope.fallback.iter().for_each(|reason| context.terminal.warn(reason));
    offer(context, workspace, planning::prepare_visual(workspace, &envelope, &state).await?, &args.drive).await
}
