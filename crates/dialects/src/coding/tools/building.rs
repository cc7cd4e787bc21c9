//! One call for a task: it goes on from wherever the notes say that the task stands.

use planwright_tools::call::{CallError, CallInfo};
use planwright_tools::system;
use serde_json::Value;

use super::gates::Verdict;
use super::merging::Landing;
use super::records::{Stage, Wait};
use super::room;
use super::task::Task;

const UNCLEAR: &str = "That answer does not say what to do.\n";
const TO_CLAIM: &str = "the task was sent back, and can be claimed again";

impl Task<'_> {
    pub(super) async fn have_done(&mut self, info: &CallInfo) -> Result<Value, CallError> {
        let since = system::now();
        self.notes.since = Some(since);
        let done = match self.advance(info).await.map_err(|error| room::explain(self.own, error)) {
            Err(CallError::Failed(error)) => Err(self.fail(error, info.failures >= info.retries).await),
            other => other,
        };
        (self.notes.since, self.notes.spent_ms) = (None, self.notes.spent_ms + system::now().saturating_sub(since));
        // All that the next call needs is on disk already, or it will find the same fault.
        let _ = self.save();
        done
    }

    fn agent(&self) -> Option<String> {
        self.notes.brief.agent.clone().or(self.own.settings.agent.clone())
    }

    async fn fail(&mut self, mut error: String, is_last: bool) -> CallError {
        if error == TO_CLAIM {
            return error.into();
        }
        self.runner()
            .announce(&format!("not accepted: {}", error.lines().next().unwrap_or_default().trim_end_matches(':')));
        if self.worktree().is_ready() && !self.notes.contents.lacks_setup {
            self.reopen(Some(&error));
        }
        self.notes.has_failed = is_last;
        // If it cannot be committed, the worktree still has it, and stays.
        let branch = self.keep().await.ok().flatten();
        if is_last && self.worktree().is_ready() {
            let kept = branch.map(|branch| format!(", and kept on {branch}")).unwrap_or_default();
            error += &format!("\nThe attempt is left in {}{kept}", self.place().display());
        }
        CallError::Failed(error)
    }

    /// Acts on what has happened since the last call. Gives what a person has just agreed to.
    async fn take_up(&mut self, answer: Option<&str>) -> Result<Option<Wait>, CallError> {
        let (waits, has_failed) = (self.notes.waits.take(), std::mem::take(&mut self.notes.has_failed));
        let Some(((wait, question), answer)) = waits.clone().zip(answer) else {
            // A question that has no answer was settled as a failure.
            if waits.is_some() {
                self.reopen(None);
            }
            if (has_failed || waits.is_some()) && self.notes.stage == Stage::Open {
                self.catch_up().await?;
            }
            return Ok(None);
        };
        match self.take_answer(wait, answer) {
            Verdict::GoOn => {
                if self.notes.stage != Stage::Checked {
                    self.notes.stage = Stage::Built;
                }
                return self.save().map(|()| Some(wait));
            }
            Verdict::StartOver if self.agent().is_some() => self.redo_after_conflict("some files").await?,
            Verdict::StartOver | Verdict::AskAgain => {
                return Err(self.hold(wait, format!("{UNCLEAR}{}", question.trim_start_matches(UNCLEAR))));
            }
            Verdict::SendBack(words) => {
                self.runner().announce(&format!("sent back: {words}"));
                self.notes.remarks.push(words);
                self.reopen((wait != Wait::Review && wait != Wait::Look).then_some(&question));
            }
        }
        self.save().map(|()| None)
    }

    /// A new round works on the branch as it now is, where that merges cleanly.
    async fn catch_up(&mut self) -> Result<(), CallError> {
        self.notes.conflicts = 0;
        // Work that cannot be committed stays where it is, for the agent to put right.
        if self.worktree().is_ready() && self.keep().await.is_ok() && self.starting_point().await? != self.notes.commit
        {
            self.worktree().remove().await?;
        }
        self.save()
    }

    async fn redo_after_conflict(&mut self, files: &str) -> Result<(), CallError> {
        self.runner().announce(&format!("the work conflicts with newer work in {files}, and is done again"));
        let branch = self.start_over().await?.unwrap_or_default();
        self.notes.stage = Stage::Open;
        self.notes.fault = Some(format!(
            "An earlier attempt conflicted with newer work in {files}, and is not in this folder. It is on the branch {branch}."
        ));
        self.save()
    }

    async fn advance(&mut self, info: &CallInfo) -> Result<Value, CallError> {
        if let Some(result) = self.merged().await? {
            return self.clear().await.map(|()| result);
        }
        let mut settled = self.take_up(info.answer.as_deref()).await?;
        loop {
            let agent = self.agent().filter(|_| self.notes.stage == Stage::Open);
            if agent.is_none() && self.notes.stage == Stage::Open {
                return Err(TO_CLAIM.into());
            }
            if self.notes.contents.lacks_setup && agent.is_some() {
                self.keep().await?;
                self.worktree().remove().await?;
            }
            if !self.worktree().is_ready() {
                let start = if agent.is_some() || self.notes.commit.is_empty() {
                    self.starting_point().await?
                } else {
                    self.notes.commit.clone()
                };
                self.begin(self.notes.contents.worktree.clone(), &start).await?;
            }
            if let Some(agent) = agent {
                self.run_agent(&agent).await?;
            }
            match (self.check().await, settled.take()) {
                // The person has changed the work, and is the one to hear of it.
                (Err(CallError::Failed(error)), Some(wait)) => {
                    self.notes.accepted.retain(|accepted| *accepted != wait);
                    let advice = format!(
                        "Put that right in {}, and answer as before; or answer `failed`.",
                        self.place().display()
                    );
                    return Err(self.hold(wait, format!("{error}\n{advice}")));
                }
                (checked, _) => checked?,
            }
            let files = match self.land(self.notes.by_hand || info.failures >= info.retries).await? {
                Landing::Merged(result) => return Ok(result),
                Landing::Conflict(files) => files,
            };
            self.notes.conflicts += 1;
            if self.notes.conflicts > 1 || self.notes.by_hand || self.agent().is_none() {
                return Err(self.hold_for_conflict(&files));
            }
            self.redo_after_conflict(&files).await?;
        }
    }
}
