//! `doctor`.

use console::style;
use serde_json::json;

use crate::cli::{Context, Exit};
use crate::error::Error;
use crate::service::Health;
use crate::view::{self, safe};

pub async fn doctor(context: &Context) -> Result<Exit, Error> {
    let service = context.service()?;
    let findings = service.examine().await;
    service.close().await;
    let findings = findings?;
    let is_well = findings.iter().all(|finding| finding.status != Health::Failed);
    context.terminal.result(&json!({"ok": is_well, "checks": findings}), || {
        let row = |finding: &crate::service::Finding| {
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
