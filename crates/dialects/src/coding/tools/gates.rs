//! What stands between checked work and the branch, and what a person's answer about it means.

use planwright_core::text::{closest, count};
use planwright_tools::call::CallError;

use super::merging::Landing;
use super::records::{Stage, Wait};
use super::task::{BROWSER_CHECK, Task};
use super::{summary, weakening};

pub(super) const PERSON: &str = "a person";
const YES: [&str; 13] = [
    "y",
    "yes",
    "ok",
    "okay",
    "done",
    "accept",
    "accepted",
    "true",
    "approve",
    "approved",
    "lgtm",
    "looks good",
    "merged",
];
/// They refuse, and do not say what is wrong.
const NO: [&str; 6] = ["", "n", "no", "false", "reject", "retry"];

pub(super) enum Verdict {
    GoOn,
    /// With what the agent is told.
    SendBack(String),
    StartOver,
    AskAgain,
}

impl Task<'_> {
    pub(super) fn take_answer(&mut self, wait: Wait, answer: &str) -> Verdict {
        let word = answer.trim().trim_end_matches(['.', '!']).to_lowercase();
        match wait {
            Wait::BranchInUse => Verdict::GoOn,
            _ if YES.contains(&word.as_str()) => {
                if wait == Wait::Look {
                    self.notes.seen_by = Some(PERSON.to_owned());
                }
                self.notes.accepted.push(wait);
                Verdict::GoOn
            }
            Wait::Conflict if word == "retry" => Verdict::StartOver,
            Wait::Conflict => Verdict::AskAgain,
            // A slip of the finger must not start an agent.
            _ if !word.contains(' ') && closest(&word, ["accept"]).is_some() => Verdict::AskAgain,
            _ if !NO.contains(&word.as_str()) => Verdict::SendBack(answer.trim().to_owned()),
            Wait::Review => Verdict::AskAgain,
            Wait::Look => Verdict::SendBack("It does not look as it should in a browser.".to_owned()),
            Wait::Weakening => Verdict::SendBack("Put the tests and the check back as they were.".to_owned()),
            Wait::OldFailure => Verdict::SendBack("The check still fails.".to_owned()),
        }
    }

    fn see_the_change(&self) -> String {
        format!("See it with `planwright code diff {} {}`, or in {}", self.own.run, self.name, self.place().display())
    }

    fn judge_old_failure(&mut self, may_ask: bool) -> Result<(), CallError> {
        let is_settled = self.notes.brief.only_reads || self.notes.accepted.contains(&Wait::OldFailure);
        match self.notes.old_failure.clone().filter(|_| !is_settled) {
            Some(failure) if may_ask => Err(self.hold(Wait::OldFailure, format!(
                "The check already failed on the base, so it cannot judge this task. Look at {}, and answer `accept`, `retry` or `failed`. Now {failure}",
                self.place().display()))),
            Some(failure) => Err(format!("the check already failed on the base, and still {failure}").into()),
            None => Ok(()),
        }
    }

    async fn judge_weakening(&mut self) -> Result<(), CallError> {
        let (repository, commit) = (&self.own.repository, &self.notes.commit);
        let fork = repository.git.fork(&self.own.tip().await?, commit).await?;
        let (found, digest) = weakening::find(repository, &self.base.check, &fork, commit).await?;
        let is_accepted = self.notes.accepted.contains(&Wait::Weakening) && self.notes.weakened == digest;
        (self.notes.weakenings, self.notes.weakened) = (found, digest);
        if self.notes.weakenings.is_empty() || is_accepted {
            return Ok(());
        }
        self.notes.accepted.retain(|wait| *wait != Wait::Weakening);
        let lines: String = self.notes.weakenings.iter().map(|weakening| format!("- {weakening}\n")).collect();
        let question = format!(
            "\"{}\" has passed the check, but it:\n{lines}{}\nAnswer `accept`, or say what the agent should do instead.",
            self.notes.brief.title,
            self.see_the_change()
        );
        Err(self.hold(Wait::Weakening, question))
    }

    async fn look(&mut self) -> Result<(), CallError> {
        let is_settled = matches!(self.notes.seen_by.as_deref(), Some(PERSON | BROWSER_CHECK));
        let Some(visual) = self.notes.brief.visual.clone().filter(|_| !is_settled) else { return Ok(()) };
        if let Some(command) = &self.own.settings.browser_check {
            self.notes.stage = Stage::Checking;
            self.save()?;
            let looked = self.run(BROWSER_CHECK, command, &[("PLANWRIGHT_VISUAL", &visual)]).await?;
            (self.notes.stage, self.notes.seen_by) = (Stage::Checked, looked.is_ok().then(|| BROWSER_CHECK.to_owned()));
            self.save()?;
            looked?;
        }
        if self.notes.seen_by.is_some() {
            return Ok(());
        }
        let question = format!(
            "Nothing could verify this in a browser: {visual} The work is in {}. Answer `yes` if it holds, or say what is wrong.",
            self.place().display()
        );
        Err(self.hold(Wait::Look, question))
    }

    async fn review(&mut self) -> Result<(), CallError> {
        if !self.own.settings.review || self.notes.by_hand || self.notes.accepted.contains(&Wait::Review) {
            return Ok(());
        }
        let (git, notes) = (&self.own.repository.git, &self.notes);
        let files = git.changed_files(&git.fork(&self.own.tip().await?, &notes.commit).await?, &notes.commit).await?;
        let again = if notes.conflicts > 0 {
            " It was done again, since its first work conflicted with another task's."
        } else {
            ""
        };
        let mut lines = vec![format!("\"{}\" is ready for review.{again}", notes.brief.title)];
        lines.extend(
            (!notes.report.is_empty()).then(|| summary::quoted(&planwright_tools::process::last_lines(&notes.report))),
        );
        if !files.is_empty() {
            lines.push(format!("It changes {}: {}", count(files.len(), "file"), summary::some(&files)));
            lines.push(self.see_the_change());
        }
        lines.push("Answer `accept`, or say what the agent should change.".to_owned());
        Err(self.hold(Wait::Review, lines.join("\n")))
    }

    /// Takes checked work to the branch. With `may_ask`, a failure that the base had too goes to a person.
    pub(super) async fn land(&mut self, may_ask: bool) -> Result<Landing, CallError> {
        self.judge_old_failure(may_ask)?;
        // No one is asked about work that would have to be done again.
        if let Some(files) = self.conflicts().await? {
            return Ok(Landing::Conflict(files));
        }
        self.judge_weakening().await?;
        self.look().await?;
        self.review().await?;
        self.merge().await
    }

    pub(super) fn hold_for_conflict(&mut self, files: &str) -> CallError {
        let question = format!(
            "The work conflicts with newer work in {files}. In {} run `git merge {}`, resolve and commit, and answer `merged`; or answer `retry` or `failed`.",
            self.place().display(),
            self.own.branch
        );
        self.hold(Wait::Conflict, question)
    }

    /// The next attempt goes on from the work, and is told why.
    pub(super) fn reopen(&mut self, fault: Option<&str>) {
        let told = |fault| format!("The last attempt is still in this folder, and was not accepted: {fault}");
        (self.notes.stage, self.notes.fault) = (Stage::Open, fault.map(told));
    }
}
