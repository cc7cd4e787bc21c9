//! Tells a command or a webhook of a run. The news is only ever data: on standard input, or as a body.

use std::path::Path;
use std::time::Duration;

use planwright_net::http::{self, HttpError};
use planwright_net::secrets::Secrets;
use planwright_tools::files;
use planwright_tools::process::{self, Ending};
use planwright_tools::sources::variables::{VariableError, Variables};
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

#[derive(Debug, thiserror::Error)]
enum NotSent {
    #[error("cannot run `{0}`: {cause}", cause = files::cause(.1))]
    NotStarted(String, std::io::Error),
    #[error("the command failed ({0}) {1}")]
    Failed(std::process::ExitStatus, String),
    #[error("the command was stopped")]
    Stopped,
    #[error("the command took too long")]
    TimedOut,
    #[error(transparent)]
    Address(#[from] VariableError),
    #[error("the webhook cannot be reached: {0}")]
    Unreachable(#[from] HttpError),
    #[error("the webhook answered {0}")]
    Refused(String),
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
        [ran.unwrap_or(Err(NotSent::TimedOut)), posted]
            .into_iter()
            .filter_map(Result::err)
            .map(|cause| secrets.hide(&cause.to_string()))
            .collect()
    }
}

async fn run(argv: &[String], news: &Value, project: &Path) -> Result<(), NotSent> {
    let Some((program, words)) = argv.split_first() else { return Ok(()) };
    let ending = process::run(
        process::command(program, &[]).args(words).current_dir(project),
        format!("{news}\n"),
        1 << 20,
        &CancellationToken::new(),
    )
    .await;
    match ending.map_err(|error| NotSent::NotStarted(program.clone(), error))? {
        Ending::Exited { status, .. } if status.success() => Ok(()),
        Ending::Exited { status, stderr, .. } => Err(NotSent::Failed(status, stderr)),
        _ => Err(NotSent::Stopped),
    }
}

async fn post(webhook: Option<&String>, news: &Value, variables: Variables<'_>) -> Result<(), NotSent> {
    let Some(url) = webhook else { return Ok(()) };
    let request = http::client(http::Purpose::Write)?.post(variables.expand(url)?).json(news).timeout(PATIENCE);
    let status = request.send().await.map_err(HttpError::from)?.status();
    status.is_success().then_some(()).ok_or_else(|| NotSent::Refused(status.to_string()))
}
