//! `doctor`.

use console::style;
use planwright_app::Error;
use planwright_app::doctor::{self, Health};
use planwright_frontend::cli::{Context, Exit};
use planwright_frontend::view::{self, safe};
use serde_json::json;

pub async fn doctor(context: &Context) -> Result<Exit, Error> {
    let workspace = context.workspace()?;
    let findings = doctor::examine(&workspace).await;
    workspace.close().await;
    let findings = findings?;
    let is_well = findings.iter().all(|finding| finding.status != Health::Failed);
    context.terminal.result(&json!({"ok": is_well, "checks": findings}), || {
        let row = |finding: &planwright_app::doctor::Finding| {
            let status = match finding.status {
                Health::Ok => style("ok").green(),
                Health::Warning => style("warning").yellow(),
                Health::Failed => style("failed").red().bold(),
            };
            vec![status.to_string(), safe::line(&finding.name).into_owned(), safe::indented(&finding.message, "    | ")]
        };
        view::table(&findings.iter().map(row).collect::<Vec<_>>())
    });
    Ok(if is_well { Exit::Done } else { Exit::Failed })
}
