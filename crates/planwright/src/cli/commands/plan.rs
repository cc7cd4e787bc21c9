//! `plan`.

use std::path::Path;
use std::sync::Arc;

use planwright_app::planning::{PlanOptions, Proposal};
use planwright_app::{Error, Host, Workspace};
use planwright_core::catalog::Catalog;
use planwright_core::check::Plan;
use planwright_dialects::DIALECTS;
use planwright_frontend::cli::{Context, Exit, write_file};
use planwright_frontend::view::{self, diagram};
use planwright_frontend::{Dialect, Planned};
use serde_json::json;

use super::batch;
use crate::cli::args::{Format, PlanArgs};

pub async fn plan(context: &Context, args: PlanArgs) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    let dialect = DIALECTS
        .iter()
        .copied()
        .find(|dialect| dialect.plan_format().is_some_and(|format| format.name == args.dialect));
    let result = plan_in(context, &workspace, dialect, &args).await;
    workspace.close().await;
    result
}

/// `None` is the native format.
async fn plan_in(
    context: &Context,
    workspace: &Workspace,
    dialect: Option<&dyn Dialect>,
    args: &PlanArgs,
) -> Result<Exit, Error> {
    let request = args.request.join(" ");
    if let Some(file) = &args.batch {
        let answer = async |workspace: &Workspace, request: &str, catalog: Option<Arc<Catalog>>| {
            let Some(dialect) = dialect else {
                let options = PlanOptions { catalog, ..PlanOptions::default() };
                return Ok(workspace.planning.plan_with(request, options).await?.to_json(args.explain));
            };
            if catalog.is_some() && dialect.plan_format().is_some_and(|format| !format.takes_tools) {
                return Err(Error::bad_input("this dialect plans over its own catalog, so a line cannot have `tools`"));
            }
            Ok(dialect.plan(workspace, request, catalog).await?.json)
        };
        return batch::each_line(context, workspace, file, answer).await;
    }
    let Some(dialect) = dialect else {
        return print(context, &workspace.host, args, &workspace.planning.plan(&request).await?);
    };
    let Planned { json, text } = dialect.plan(workspace, &request, None).await?;
    args.out.iter().try_for_each(|path| write_file(path, &format!("{json:#}\n")))?;
    context.terminal.result(&json, || text);
    Ok(Exit::Done)
}

fn print(context: &Context, host: &Host, args: &PlanArgs, proposal: &Proposal) -> Result<Exit, Error> {
    let (terminal, plan) = (&context.terminal, &proposal.plan);
    if let Some(path) = &args.out {
        let text = render(plan, host, args.format.unwrap_or_else(|| format_of(path)), 100);
        write_file(path, &console::strip_ansi_codes(&text))?;
    }
    match args.format.filter(|_| args.out.is_none()).unwrap_or(Format::Text) {
        _ if terminal.json => terminal.print_json(&proposal.to_json(args.explain)),
        Format::Json => terminal.print_data(&format!("{:#}\n", proposal.to_json(args.explain))),
        Format::Text => terminal.print(&render(plan, host, Format::Text, terminal.width())),
        other => terminal.print_data(&render(plan, host, other, terminal.width())),
    }
    if args.explain && !terminal.json {
        let text = view::plan::marks(&proposal.marks) + &view::plan::explanations(&proposal.explanations);
        if args.format.is_none_or(|format| format == Format::Text) {
            terminal.print(&text)
        } else {
            terminal.note(&text)
        }
    }
    Ok(Exit::Done)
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

fn render(plan: &Plan, host: &Host, format: Format, width: usize) -> String {
    match format {
        Format::Text => view::plan::checked(plan, &Default::default(), host, width),
        Format::Json => format!("{:#}\n", json!(plan)),
        Format::Yaml => planwright_core::document::to_yaml(&json!(plan)),
        Format::Mermaid => diagram::mermaid(plan),
        Format::Dot => diagram::dot(plan),
        Format::Markdown => diagram::markdown(plan),
    }
}
