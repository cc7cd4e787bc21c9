//! Starts a coding agent's command on behalf of the model client.

use std::io;
use std::process::ExitStatus;

use futures::future::BoxFuture;
use planwright_models::chat::{Command, Fault, Launcher, ModelError};
use planwright_net::secrets::Secrets;
use tokio_util::sync::CancellationToken;

use crate::files::cause;
use crate::process::{self, Ending};

const LONGEST_REPLY: usize = 16 << 20;

pub struct Agents(pub Secrets);

#[derive(Debug, thiserror::Error)]
enum AgentError {
    #[error("the command is empty")]
    NoCommand,
    #[error("cannot make a scratch folder: {}", cause(.0))]
    NoFolder(io::Error),
    #[error("cannot run `{program}`: {}", cause(source))]
    CannotRun { program: String, source: io::Error },
    #[error("`{program}` failed ({status}): {said}")]
    Failed { program: String, status: ExitStatus, said: String },
    #[error("`{program}` asked at the terminal; run it once by hand to sign in")]
    WantedTheTerminal { program: String },
    #[error("`{program}` printed more than {} MiB", LONGEST_REPLY >> 20)]
    TooMuchOutput { program: String },
}

impl Agents {
    async fn ask(&self, agent: &Command, prompt: String) -> Result<String, AgentError> {
        let (program, words) = agent.argv.split_first().ok_or(AgentError::NoCommand)?;
        // In the project, the agent would load its instructions, hooks and servers, and could read its files.
        let empty = tempfile::tempdir().map_err(AgentError::NoFolder)?;
        for (path, text) in agent.files {
            process::write_private(&empty.path().join(path), text.as_bytes()).map_err(AgentError::NoFolder)?;
        }
        let mut command = process::command(program, &agent.keys);
        command.envs(agent.variables.iter().copied());
        let ending =
            process::run(command.args(words).current_dir(&empty), prompt, LONGEST_REPLY, &CancellationToken::new())
                .await;
        let program = program.clone();
        match ending.map_err(|source| AgentError::CannotRun { program: program.clone(), source })? {
            Ending::Exited { status, stdout, .. } if status.success() => Ok(stdout),
            Ending::Exited { status, stdout, stderr, .. } => {
                let said = if stderr.is_empty() { process::last_lines(&stdout) } else { stderr };
                Err(AgentError::Failed { program, status, said })
            }
            Ending::WantedTheTerminal => Err(AgentError::WantedTheTerminal { program }),
            Ending::Stopped | Ending::TooMuchOutput => Err(AgentError::TooMuchOutput { program }),
        }
    }
}

impl Launcher for Agents {
    fn run<'a>(&'a self, command: &'a Command, input: String) -> BoxFuture<'a, Result<String, ModelError>> {
        Box::pin(async move {
            self.ask(command, input)
                .await
                .map(|reply| self.0.distinctive().hide(&reply))
                .map_err(|error| Fault::Rejected.because(self.0.hide(&error.to_string())))
        })
    }
}
