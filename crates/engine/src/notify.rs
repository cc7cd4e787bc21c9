//! Tells a command or a webhook of a run. The news is only ever data: on standard input, or as a body.

use std::path::Path;
use std::time::Duration;

use planwright_net::http;
use planwright_net::secrets::Secrets;
use planwright_tools::files;
use planwright_tools::process::{self, Ending};
use planwright_tools::sources::variables::Variables;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Occurrence {
    Waiting,
    Failed,
    /// In any other way.
    Ended,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a command, a webhook's address, or a table with `command`, `webhook` and `on` (waiting, failed, ended)"
)]
pub enum Notify {
    Line(String),
    Words(Vec<String>),
    Table {
        command: Option<Box<Notify>>,
        #[serde(alias = "url")]
        webhook: Option<String>,
        on: Option<Vec<Occurrence>>,
    },
}

impl Notify {
    pub fn wants(&self, occurrence: Occurrence) -> bool {
        !matches!(self, Self::Table { on: Some(wanted), .. } if !wanted.contains(&occurrence))
    }

    /// Returns what went wrong.
    pub async fn send(&self, news: &Value, project: &Path, secrets: &Secrets) -> Vec<String> {
        let (command, webhook) = match self {
            Self::Line(url) if url.starts_with("http://") || url.starts_with("https://") => (None, Some(url)),
            Self::Table { command, webhook, .. } => (command.as_deref(), webhook.as_ref()),
            command => (Some(command), None),
        };
        let argv = match command {
            Some(Self::Line(line)) => process::shell(line),
            Some(Self::Words(words)) => words.clone(),
            _ => Vec::new(),
        };
        let (ran, posted) = tokio::join!(
            tokio::time::timeout(PATIENCE, run(&argv, news, project)),
            post(webhook, news, Variables { workspace: project, secrets })
        );
        [ran.unwrap_or(Err("the command took too long".to_owned())), posted]
            .into_iter()
            .filter_map(Result::err)
            .map(|cause| secrets.hide(&cause))
            .collect()
    }
}

async fn run(argv: &[String], news: &Value, project: &Path) -> Result<(), String> {
    let Some((program, words)) = argv.split_first() else { return Ok(()) };
    let ending = process::run(
        process::command(program, &[]).args(words).current_dir(project),
        format!("{news}\n"),
        1 << 20,
        &CancellationToken::new(),
    )
    .await;
    match ending.map_err(|error| format!("cannot run `{program}`: {}", files::cause(&error)))? {
        Ending::Exited { status, .. } if status.success() => Ok(()),
        Ending::Exited { status, stderr, .. } => Err(format!("the command failed ({status}) {stderr}")),
        _ => Err("the command was stopped".to_owned()),
    }
}

async fn post(webhook: Option<&String>, news: &Value, variables: Variables<'_>) -> Result<(), String> {
    let Some(url) = webhook else { return Ok(()) };
    let sent = http::client(http::Purpose::Write)
        .map_err(|error| error.to_string())?
        .post(variables.expand(url).map_err(|error| error.to_string())?)
        .json(news)
        .timeout(PATIENCE)
        .send()
        .await;
    // The address of a webhook is often its secret.
    let status = sent
        .map_err(|error| format!("the webhook cannot be reached: {}", http::root_cause(&error.without_url())))?
        .status();
    status.is_success().then_some(()).ok_or_else(|| format!("the webhook answered {status}"))
}
