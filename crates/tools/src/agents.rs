//! Starts a coding agent's command on behalf of the model client.

use futures::future::BoxFuture;
use planwright_models::chat::{Command, Launcher};
use planwright_net::secrets::Secrets;
use tokio_util::sync::CancellationToken;

use crate::files::cause;
use crate::process::{self, Ending};

const LONGEST_REPLY: usize = 16 << 20;

pub struct Agents(pub Secrets);

impl Agents {
    async fn ask(&self, agent: &Command, prompt: String) -> Result<String, String> {
        let (program, words) = agent.argv.split_first().ok_or("the command is empty")?;
        // In the project, the agent would load its instructions, hooks and servers, and could read its files.
        let empty = tempfile::tempdir().map_err(|error| format!("cannot make a scratch folder: {}", cause(&error)))?;
        let mut command = process::command(program, &agent.keys);
        let ending =
            process::run(command.args(words).current_dir(&empty), prompt, LONGEST_REPLY, &CancellationToken::new())
                .await;
        match ending.map_err(|error| format!("cannot run `{program}`: {}", cause(&error)))? {
            Ending::Exited { status, stdout, .. } if status.success() => Ok(stdout),
            Ending::Exited { status, stdout, stderr, .. } => {
                let said = if stderr.is_empty() { process::last_lines(&stdout) } else { stderr };
                Err(format!("`{program}` failed ({status}): {said}"))
            }
            Ending::WantedTheTerminal => {
                Err(format!("`{program}` asked at the terminal; run it once by hand to sign in"))
            }
            Ending::Stopped | Ending::TooMuchOutput => {
                Err(format!("`{program}` printed more than {} MiB", LONGEST_REPLY >> 20))
            }
        }
    }
}

impl Launcher for Agents {
    fn run<'a>(&'a self, command: &'a Command, input: String) -> BoxFuture<'a, Result<String, String>> {
        Box::pin(async move {
            self.ask(command, input)
                .await
                .map(|reply| self.0.distinctive().hide(&reply))
                .map_err(|error| self.0.hide(&error))
        })
    }
}
