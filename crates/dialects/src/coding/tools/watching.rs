//! Looks at a run's tasks from outside, while they are worked on or afterwards. It changes nothing.

use planwright_app::Activity;
use planwright_core::run::Millis;
use planwright_core::text::elapsed;
use planwright_tools::call::CallError;
use planwright_tools::files::safe_name;
use planwright_tools::system;
use serde::Serialize;
use utoipa::ToSchema;

use super::git::Git;
use super::log::{self, LogPage};
use super::records::Records;
use super::transcript::Cost;
use super::{RunWorkspace, summary};

/// What has been done on a task so far.
#[derive(Default, Serialize, ToSchema)]
pub struct Work {
    /// How often an agent has worked on it.
    pub attempt: u32,
    pub elapsed_ms: Millis,
    /// While it runs.
    pub doing: Option<String>,
    /// The last that its agent or its check has printed.
    pub last_line: Option<String>,
    /// As far as its agent has reported it.
    pub cost: Cost,
    /// Until it is merged.
    pub worktree: Option<String>,
    /// Where its work is that the run's branch does not hold.
    pub kept: Vec<String>,
}

impl Work {
    /// `is_running` tells a call that is under way from one that was cut off.
    pub fn of(run: &str, step: &str, is_running: bool) -> Option<Self> {
        let (records, name) = (Records::of(run), safe_name(step));
        let notes = records.notes(&name)?;
        let (since, worktree) = (notes.since.filter(|_| is_running), records.0.join(&notes.contents.worktree));
        Some(Self {
            attempt: notes.attempts,
            elapsed_ms: notes.spent_ms + since.map_or(0, |since| system::now().saturating_sub(since)),
            doing: since.map(|_| notes.doing),
            last_line: log::last_line(&records.log_folder(&name)),
            cost: notes.cost,
            worktree: (notes.contents.mark.snapshot.is_some() && worktree.is_dir())
                .then(|| worktree.display().to_string()),
            kept: summary::kept(&notes.kept),
        })
    }

    pub fn activity(&self) -> Activity {
        let time = (self.elapsed_ms > 0).then(|| elapsed(self.elapsed_ms));
        let attempt = (self.attempt > 0).then(|| format!("attempt {}", self.attempt));
        let spent: Vec<String> = [time, attempt, self.cost.in_words()].into_iter().flatten().collect();
        let latest: Vec<&str> = self.doing.iter().chain(&self.last_line).map(String::as_str).collect();
        Activity { spent: spent.join(", "), latest: latest.join(": ") }
    }
}

pub fn read_log(run: &str, step: &str, offset: u64) -> LogPage {
    log::read(&Records::of(run).log_folder(&safe_name(step)), offset)
}

/// The run's branch, once it has one.
pub fn branch_of(run: &str) -> Option<String> {
    Records::of(run).base()?.branch
}

pub fn cost_of(run: &str) -> Cost {
    summary::cost(&Records::of(run).all_notes())
}

/// Whether a step of this id has ever begun, though a revision may have dropped it since.
pub fn has_begun(run: &str, step: &str) -> bool {
    Records::of(run).notes(&safe_name(step)).is_some()
}

/// The two ends of a task's change. `None` if it has made none yet.
async fn ends_of(own: &RunWorkspace, step: &str) -> Result<Option<(String, String)>, CallError> {
    let (git, name) = (&own.repository.git, safe_name(step));
    let Some(mut notes) = own.records.notes(&name) else { return Ok(None) };
    if notes.result.is_some() {
        let fork =
            notes.fork.ok_or_else(|| format!("where its work begins is not on record; it ends at {}", notes.commit))?;
        return Ok(Some((fork, notes.commit)));
    }
    let (tip, worktree) = (own.tip().await?, own.worktree(&name, &mut notes.contents, &mut notes.kept));
    if worktree.is_ready() {
        let head = Git::at(worktree.folder()).run(&["rev-parse", "HEAD"]).await?;
        return Ok(Some((git.fork(&tip, &head).await?, worktree.tree().await?)));
    }
    Ok(if notes.commit.is_empty() { None } else { Some((git.fork(&tip, &notes.commit).await?, notes.commit)) })
}

/// As a patch: one task's work as it now is, or all that has been merged.
pub async fn diff(own: &RunWorkspace, step: Option<&str>) -> Result<String, CallError> {
    let ends = match (own.records.base(), step) {
        (None, _) => None,
        (Some(_), Some(step)) => ends_of(own, step).await?,
        (Some(base), None) => Some((base.commit, own.tip().await?)),
    };
    let Some((from, to)) = ends else { return Ok(String::new()) };
    let patch = own.repository.git.feed(&["diff-tree", "-r", "--patch", "--find-renames", &from, &to], b"").await?;
    Ok(own.repository.secrets.hide(&String::from_utf8_lossy(&patch)))
}
