//! Work that was done by an agent that claimed the task, or by a person.

use planwright_tools::call::CallError;
use serde_json::Value;

use super::gates::PERSON;
use super::merging::Landing;
use super::records::Stage;
use super::task::Task;

impl Task<'_> {
    /// Each claim has a worktree of its own, since a lapsed one may still write. It goes on from work that was handed in.
    pub async fn begin_claim(&mut self, claim: &str) -> Result<(), CallError> {
        let was_handed_in = !self.notes.commit.is_empty();
        if self.worktree().is_ready() {
            // If it cannot be committed, the worktree still has it, and stays.
            let _ = self.keep().await;
            self.notes.abandoned.push(std::mem::take(&mut self.notes.contents));
        }
        if !was_handed_in {
            self.notes.commit.clear();
        }
        (self.notes.stage, self.notes.waits) = (Stage::Open, None);
        (self.notes.attempts, self.notes.accepted, self.notes.by_hand) = (self.notes.attempts + 1, Vec::new(), false);
        self.begin(format!("{}.{claim}", self.name), &self.starting_point().await?).await
    }

    /// Judges the work of the agent that holds a claim.
    pub async fn hand_in(&mut self, claim: &str, report: &str, has_seen: bool) -> Result<Value, CallError> {
        if let Some(result) = self.merged().await? {
            return Ok(result);
        }
        if !self.notes.contents.worktree.ends_with(claim) {
            return Err("the claim has no worktree; release it, and claim again".into());
        }
        self.take_report(report, has_seen);
        self.check().await?;
        let (place, branch) = (self.place(), &self.own.branch);
        match self.land(false).await? {
            Landing::Merged(result) => Ok(result),
            Landing::Conflict(files) => Err(format!("the work conflicts with newer work in {files}; in {} run `git merge {branch}`, resolve, commit, and hand it in again", place.display()).into()),
        }
    }

    /// Checks what a person has made of the task. Its next call then merges that, with no agent.
    pub async fn finish_by_hand(&mut self, has_seen: bool) -> Result<(), CallError> {
        if self.merged().await?.is_some() {
            return Ok(());
        }
        if !self.worktree().is_ready() {
            self.begin(self.notes.contents.worktree.clone(), &self.starting_point().await?).await?;
            return Err(
                format!("the task had no worktree; finish it in {}, and try again", self.place().display()).into()
            );
        }
        self.runner().announce("finished by hand");
        // What the agent said of its work no longer holds.
        (self.notes.stage, self.notes.report) = (Stage::Built, String::new());
        if let Err(error) = self.check().await {
            let error = error.into_message();
            self.reopen(Some(&error));
            self.save()?;
            return Err(format!("{error}\nThe work is in {}", self.place().display()).into());
        }
        (self.notes.by_hand, self.notes.waits) = (true, None);
        self.notes.seen_by = has_seen.then(|| PERSON.to_owned());
        self.save()
    }
}
