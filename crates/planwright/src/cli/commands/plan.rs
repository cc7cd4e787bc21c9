//! `plan`.

use std::path::Path;

use planwright_core::check::Plan;
use planwright_runtime::files;
use serde_json::json;

use super::batch;
use crate::cli::args::{Format, PlanArgs};
use crate::cli::view::{self, diagram};
use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::{Planning, Proposal, Service};

pub async fn plan(context: &Context, args: PlanArgs) -> Result<Exit, Error> {
    let service = context.service()?;
    let result = match &args.batch {
        Some(file) => {
            let answer = async |service: &Service, request: &str, catalog| {
                Ok(to_json(
                    &service.plan_with(request, Planning { catalog, ..Planning::default() }).await?,
                    args.explain,
                ))
            };
            batch::each_line(context, &service, file, answer).await
        }
        None => service.plan(&args.request.join(" ")).await.and_then(|proposal| print(context, &args, &proposal)),
    };
    service.close().await;
    result
}

fn print(context: &Context, args: &PlanArgs, proposal: &Proposal) -> Result<Exit, Error> {
    let (terminal, plan) = (&context.terminal, &proposal.plan);
    if let Some(path) = &args.out {
        let text = render(plan, args.format.unwrap_or_else(|| format_of(path)), 100);
        let written = files::write_whole(path, console::strip_ansi_codes(&text).as_bytes());
        written
            .map_err(|error| Error::bad_input(format!("cannot write {}: {}", path.display(), files::cause(&error))))?;
    }
    match args.format.filter(|_| args.out.is_none()).unwrap_or(Format::Text) {
        _ if terminal.json => terminal.print_json(&to_json(proposal, args.explain)),
        Format::Json => terminal.print_data(&format!("{:#}\n", to_json(proposal, args.explain))),
        Format::Text => terminal.print(&render(plan, Format::Text, terminal.width())),
        other => terminal.print_data(&render(plan, other, terminal.width())),
    }
    if args.explain && !terminal.json {
        let text = view::plan::explanations(&proposal.explanations);
        if args.format.is_none_or(|format| format == Format::Text) {
            terminal.print(&text)
        } else {
            terminal.note(&text)
        }
    }
    Ok(Exit::Done)
}

/// The explanation goes under `planner`, so that the result is still a plan file.
fn to_json(proposal: &Proposal, explains: bool) -> serde_json::Value {
    let mut plan = json!(proposal.plan);
    if explains {
        plan["planner"]["explanation"] = json!(proposal.explanations);
    }
    plan
}

fn format_of(path: &Path) -> Format {
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("yaml" | "yml") => Format::Yaml,
        Some("md") => Format::Markdown,
        Some("mmd" | "mermaid") => Format::Mermaid,
        Some("dot" | "gv") => Format::Dot,
        _ => Format::Json,
    }
}

fn render(plan: &Plan, format: Format, width: usize) -> String {
    match format {
        Format::Text => view::plan::checked(plan, &Default::default(), width),
        Format::Json => format!("{:#}\n", json!(plan)),
        Format::Yaml => planwright_core::document::to_yaml(&json!(plan)),
        Format::Mermaid => diagram::mermaid(plan),
        Format::Dot => diagram::dot(plan),
        Format::Markdown => diagram::markdown(plan),
    }
}
