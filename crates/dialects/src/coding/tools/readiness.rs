//! What a person should know before approving: what the tasks will not see, who pays, and what is missing.

use std::path::Path;

use bstr::ByteSlice;
use planwright_core::text::count;
use planwright_tools::call::CallError;

use super::git::{Git, GitError};
use super::repository::Repository;
use super::snapshot::IGNORED;
use super::summary::some;
use super::{Settings, agent, copies, submodules};

/// What differs between the project as it is on disk and a task's worktree, a sentence for each kind.
pub(super) async fn unseen(repository: &Repository, settings: &Settings) -> Result<Vec<String>, GitError> {
    let mut entries = repository.git.status(&["--untracked-files=normal", "--ignored=matching"]).await?;
    let is_copied = |path: &str| {
        repository.copied.contains(path)
            || path.ends_with('/') && repository.copied.iter().any(|file| file.starts_with(path))
    };
    entries.retain(|entry| !is_copied(&entry.path.to_str_lossy()));
    let (mut uncommitted, mut untracked, mut variables) = (Vec::new(), Vec::new(), Vec::new());
    for entry in entries {
        let path = entry.path.to_string();
        match &entry.code {
            b"??" => untracked.push(path),
            &IGNORED if path.rsplit('/').next().is_some_and(|name| name.starts_with(".env")) => variables.push(path),
            &IGNORED => {}
            _ => uncommitted.push(path),
        }
    }
    let mut empty: Vec<String> =
        submodules::of(&Git::at(&repository.top)).await?.into_iter().map(|(path, _)| path).collect();
    empty.retain(|path| !submodules::is_filled(&repository.top.join(path)));
    let mut unmatched = Vec::new();
    for pattern in &settings.copy {
        let is_unmatched = copies::named_by(&repository.git, std::slice::from_ref(pattern)).await?.is_empty();
        unmatched.extend(is_unmatched.then(|| pattern.clone()));
    }
    let kinds = [
        (
            format!("The tasks will not see your uncommitted changes to {}", count(uncommitted.len(), "file")),
            uncommitted,
        ),
        (
            "The tasks will not see what is untracked, unless you commit it or name it in `copy` under [code]"
                .to_owned(),
            untracked,
        ),
        (
            "The tasks will not see these ignored files, unless you name them in `copy` under [code]".to_owned(),
            variables,
        ),
        ("These submodules are not checked out, so they are empty for the tasks too".to_owned(), empty),
        ("`copy` under [code] finds no file for".to_owned(), unmatched),
    ];
    Ok(kinds
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(lead, names)| format!("{lead}: {}", some(names)))
        .collect())
}

/// Refuses what no task could get past.
pub async fn require(project: &Path, settings: &Settings) -> Result<(), CallError> {
    Repository::open(project, settings).await?.head().await?;
    settings.agent.iter().try_for_each(|agent| require_agent(agent, project))
}

pub fn require_agent(agent: &str, project: &Path) -> Result<(), CallError> {
    agent::missing(agent, project).map_or(Ok(()), |cause| Err(cause.into()))
}

pub async fn cautions(project: &Path, settings: &Settings) -> Vec<String> {
    let in_repository = async { unseen(&Repository::open(project, settings).await?, settings).await };
    // A plan may be made where there is no repository yet. Its run says so.
    let mut lines = in_repository.await.unwrap_or_default();
    lines.extend(
        settings
            .agent
            .iter()
            .flat_map(|agent| agent::missing(agent, project).into_iter().chain(payer(agent, settings))),
    );
    lines
}

pub fn payer(agent: &str, settings: &Settings) -> Option<String> {
    agent::payer(agent, &settings.pass_env)
}
