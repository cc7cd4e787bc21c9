//! `--batch`: one result or error for each line, in order.

use std::path::Path;
use std::sync::Arc;

use planwright_app::{Error, Workspace};
use planwright_core::catalog::Catalog;
use planwright_core::document::json_lines;
use planwright_frontend::cli::{Context, Exit};
use serde_json::Value;

/// `answer` gets each request, with the line's own catalog if it has one.
pub async fn each_line(
    context: &Context,
    workspace: &Workspace,
    path: &Path,
    mut answer: impl AsyncFnMut(&Workspace, &str, Option<Arc<Catalog>>) -> Result<Value, Error>,
) -> Result<Exit, Error> {
    let (name, text) = planwright_frontend::cli::read_text(context, path)?;
    for (number, line) in json_lines(&text) {
        let result = async {
            let line = line.map_err(|error| Error::bad_input(error.in_file(&name)))?;
            let request = line["request"]
                .as_str()
                .ok_or_else(|| Error::bad_input(format!("{name}:{number}: expected an object with `request`")))?;
            let catalog = line
                .get("tools")
                .filter(|tools| !tools.is_null())
                .map(|tools| workspace.tools.inline_catalog(tools))
                .transpose()?;
            answer(workspace, request, catalog).await
        };
        context.terminal.print_data(&format!("{}\n", result.await.unwrap_or_else(|error| error.to_json())));
    }
    Ok(Exit::Done)
}
