//! `visual`.

use std::path::Path;

use planwright_core::document::{Document, parse_json};
use planwright_dialects::visual::TaskState;
use planwright_dialects::visual::envelope::{self, Envelope};
use serde::Deserialize;
use serde_json::{Value, json};

use super::run::offer;
use super::{read_file, read_text};
use crate::cli::args::{VisualCommand, VisualRunArgs};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{FrontEnd, Proposing, Service};

pub async fn visual(context: &Context, command: VisualCommand) -> Result<Exit, Error> {
    let service = context.service()?.for_visual()?;
    let result = match command {
        VisualCommand::Run(args) => run(context, &service, args).await,
        other => {
            answer(context, &service, other).await.map(|reply| context.terminal.print_json(&reply)).map(|()| Exit::Done)
        }
    };
    service.close().await;
    result
}

fn object(value: Value) -> Result<Value, Error> {
    Some(value).filter(Value::is_object).ok_or_else(|| Error::bad_input("expected a JSON object on standard input"))
}

async fn answer(context: &Context, service: &Service, command: VisualCommand) -> Result<Value, Error> {
    let read = |if_empty: &str| {
        let (name, text) = read_text(context, Path::new("-"))?;
        parse_json(if text.trim().is_empty() { if_empty } else { &text })
            .map_err(|error| Error::bad_input(error.in_file(&name)))
    };
    let proposing = || {
        Proposing::deserialize(object(read("null")?)?)
            .map_err(|error| Error::bad_input(format!("standard input: {error}")))
    };
    match command {
        VisualCommand::Propose => {
            let input = proposing()?;
            Ok(json!(service.propose_visual(&input, &service.state_for(&input)?).await?))
        }
        VisualCommand::Decompose => {
            let Proposing { instruction, task_state, search_candidates, .. } = proposing()?;
            Ok(service
                .route_visual(&instruction, &task_state.unwrap_or_default(), &search_candidates.unwrap_or_default())?
                .into())
        }
        VisualCommand::Discover => {
            if !context.terminal.can_ask() {
                object(read("{}")?)?;
            }
            service.discover_visual().await
        }
        VisualCommand::Validate { allow_legacy_refs } => {
            let given = object(read("null")?)?;
            let plan = given.get("plan").filter(|_| given.get("subgoals").is_none()).unwrap_or(&given);
            let allows = allow_legacy_refs
                || service.settings().visual.allow_legacy_refs
                || [&given, plan].iter().any(|holder| holder["allow_legacy_refs"] == true);
            let state = TaskState::deserialize(&given["task_state"]).ok();
            Envelope::read(plan, state.as_ref(), allows)
                .map(|_| json!({"ok": true, "errors": []}))
                .map_err(|faults| Error::from(faults).with("ok", false))
        }
        VisualCommand::EmitDag => service.emit_dag(&read("null")?),
        VisualCommand::Schema | VisualCommand::Run(_) => Ok(parse_json(envelope::SCHEMA).unwrap_or_default()),
    }
}

async fn run(context: &Context, service: &Service, args: VisualRunArgs) -> Result<Exit, Error> {
    let is_missing =
        |file: &&String| !file.contains("://") && file.contains('.') && !std::path::Path::new(file).exists();
    if let Some(file) = args.image.iter().chain(&args.mask).find(is_missing) {
        return Err(Error::bad_input(format!("there is no file {file}")));
    }
    let given = TaskState { image_refs: Vec::from_iter(args.image), mask: args.mask, ..TaskState::default() };
    let (envelope, state) = match &args.plan {
        Some(path) => {
            let (name, bytes) = read_file(context, path)?;
            let plan = Document::parse(&name, &bytes).map_err(|error| Error::bad_input(error.in_file(&name)))?.value;
            let state = service.task_state(args.task.as_deref().or(plan["task_id"].as_str()), given)?;
            (
                Envelope::read(
                    &plan,
                    Some(&state),
                    service.settings().visual.allow_legacy_refs || plan["allow_legacy_refs"] == true,
                )?,
                state,
            )
        }
        None => {
            let (input, state) = (
                Proposing { instruction: args.instruction.join(" "), ..Proposing::default() },
                service.task_state(args.task.as_deref(), given)?,
            );
            (service.propose_visual(&input, &state).await?, state)
        }
    };
    envelope.fallback.iter().for_each(|reason| context.terminal.warn(reason));
    offer(context, service, service.prepare_visual(&envelope, &state).await?, &args.drive).await
}
