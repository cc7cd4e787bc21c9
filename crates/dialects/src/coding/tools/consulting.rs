//! Puts a question about the project to an agent, which may only read.

use std::path::Path;

use planwright_tools::call::CallError;
use planwright_tools::files::FileError;
use planwright_tools::{process, system};

use super::records::{Contents, Kept, Records};
use super::repository::Repository;
use super::running::Runner;
use super::transcript::{Cost, Transcript};
use super::worktree::{self, Worktree};
use super::{Settings, agent};

const NAME: &str = "plan";

/// The agent gets a worktree of its own, so that one which writes all the same changes nothing of the user's.
pub async fn consult(
    project: &Path,
    settings: &Settings,
    agent: &str,
    prompt: &str,
) -> Result<(String, Cost), CallError> {
    let (repository, records) = (Repository::open(project, settings).await?, Records::of(&system::new_id("q", 8)));
    process::create_private_folder(&records.0).map_err(FileError::cannot("make", &records.0))?;
    let (mut contents, mut kept) = (Contents { worktree: NAME.to_owned(), ..Contents::default() }, Kept::default());
    let mut worktree = Worktree {
        repository: &repository,
        records: &records,
        contents: &mut contents,
        kept: &mut kept,
        branch: String::new(),
    };
    let asked = async {
        let head = repository.head().await?;
        worktree.make(&head, &head).await?;
        let launch = agent::Launch::of(agent, true, &records, NAME, prompt)?;
        let mut command =
            repository.command(&launch.argv, &[&launch.keys[..], &settings.pass_env].concat(), &worktree.folder());
        launch.complete(command.env("PLANWRIGHT_PLANNING", "1"))?;
        let (runner, mut transcript) = (
            Runner { secrets: &repository.secrets, timeout: settings.timeout, log: None },
            Transcript::of(launch.prints),
        );
        let ran = runner.run("the agent", &mut command, Some(&mut transcript)).await;
        Ok((agent::judge(ran, &transcript)?, transcript.cost))
    };
    let asked = asked.await;
    worktree::remove(&repository, &records.0.join(NAME)).await?;
    // What is left behind costs only room.
    let _ = std::fs::remove_dir_all(&records.0);
    asked
}
