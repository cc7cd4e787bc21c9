//! Puts a question about the project to an agent, which may only read.

use std::fs::{File, TryLockError};
use std::path::Path;

use planwright_tools::call::CallError;
use planwright_tools::files::FileError;
use planwright_tools::process;

use super::records::{Contents, Kept, Records};
use super::repository::Repository;
use super::running::Runner;
use super::transcript::{Cost, Transcript};
use super::worktree::{self, Worktree};
use super::{Settings, agent};

const NAME: &str = "plan";

/// A repository's folders are used again, so that one which an interruption has left behind is cleared by the next question.
fn free_folder(repository: &Repository) -> Result<(Records, File), FileError> {
    let mut nth = 0;
    loop {
        let records = Records::of(&format!("{NAME}-{nth}-{}", repository.top.display()));
        let path = records.0.with_extension("lock");
        process::create_private_folder(&records.0).map_err(FileError::cannot("make", &records.0))?;
        let lock = File::create(&path).map_err(FileError::cannot("lock", &path))?;
        match lock.try_lock() {
            Ok(()) => return Ok((records, lock)),
            Err(TryLockError::WouldBlock) => nth += 1,
            Err(TryLockError::Error(error)) => return Err(FileError::cannot("lock", &path)(error)),
        }
    }
}

/// The agent gets a worktree of its own, so that one which writes all the same changes nothing of the user's.
pub async fn consult(
    project: &Path,
    settings: &Settings,
    agent: &str,
    prompt: &str,
) -> Result<(String, Cost), CallError> {
    let repository = Repository::open(project, settings).await?;
    let (records, _lock) = free_folder(&repository)?;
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
    asked
}
