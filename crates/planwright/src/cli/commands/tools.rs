//! `tools`.

use std::sync::Arc;

use console::style;
use planwright_app::{Error, Workspace};
use planwright_core::text::clip;
use planwright_core::tool::Tool;
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::{self, safe};
use planwright_tools::sources::Freshness;
use serde_json::{Value, json};

use super::batch;
use crate::cli::args::ToolsArgs;

const DEFAULT_LIMIT: usize = 10;

pub async fn tools(context: &Context, args: ToolsArgs) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    let result = list(context, &workspace, &args).await;
    workspace.close().await;
    result
}

async fn list(context: &Context, workspace: &Workspace, args: &ToolsArgs) -> Result<Exit, Error> {
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    if args.refresh {
        workspace.tools.catalog(Freshness::Live).await?;
    }
    if let Some(file) = &args.batch {
        let answer = async |workspace: &Workspace, query: &str, catalog| {
            Ok(to_json(&workspace.planning.shortlist(query, catalog, limit).await?))
        };
        return batch::each_line(context, workspace, file, answer).await;
    }
    let tools = match args.query.as_slice() {
        [] => workspace.tools.listing().await?.into_iter().take(args.limit.unwrap_or(usize::MAX)).collect(),
        words => workspace.planning.shortlist(&words.join(" "), None, limit).await?,
    };
    context.terminal.result(&to_json(&tools), || to_text(&tools, context.terminal.width()));
    Ok(Exit::Done)
}

fn to_json(tools: &[Arc<Tool>]) -> Value {
    json!({"tools": tools.iter().map(|tool| planwright_app::describe::tool(tool)).collect::<Vec<_>>()})
}

fn to_text(tools: &[Arc<Tool>], width: usize) -> String {
    let room = width.saturating_sub(view::column_width(tools.iter().map(|tool| tool.name.as_str())) + 22).max(30);
    let row = |tool: &Arc<Tool>| {
        let summary = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
        let own = vec![
            style(safe::line(&tool.name)).bold().to_string(),
            view::plan::effect(tool),
            safe::line(&clip(&summary, room)).into_owned(),
        ];
        let seen = tool.seen_output.as_ref().map(|shape| {
            vec![
                String::new(),
                String::new(),
                style(safe::line(&clip(&view::shape::seen(shape), room))).dim().to_string(),
            ]
        });
        std::iter::once(own).chain(seen)
    };
    if tools.is_empty() {
        "No tools.\n".to_owned()
    } else {
        view::table(&tools.iter().flat_map(row).collect::<Vec<_>>())
    }
}
