//! A run's first and last steps, which check the base and the merged work.

use planwright_tools::call::{CallError, CallInfo};
use serde_json::{Value, json};

use super::records::Base;
use super::repository::reference;
use super::running::Failure;
use super::{RunWorkspace, readiness, summary};

fn text(args: &Value, name: &str) -> Option<String> {
    args[name].as_str().map(str::to_owned)
}

/// Python exits with 1, as for a test that fails, when the module after `-m` is not installed.
fn lacks_module(check: &str, failure: &str) -> bool {
    let module = check.split(" -m ").nth(1).and_then(|rest| rest.split(' ').next());
    module.is_some_and(|module| failure.contains(&format!(": No module named {module}")))
}

pub(super) async fn start(own: &RunWorkspace, args: &Value, info: &CallInfo) -> Result<Value, CallError> {
    let (git, branch, answer) = (&own.repository.git, &own.branch, info.answer.as_deref());
    let corrected =
        answer.filter(|answer| own.settings.check.is_none() || !["retry", "accept"].contains(&answer.trim()));
    let check = corrected.or(own.settings.check.as_deref()).filter(|check| !check.trim().is_empty());
    let check = check.ok_or_else(|| CallError::asks("No test command was found. Which command checks the work?"))?;
    let commit = match git.commit_at(&reference(branch)).await? {
        Some(earlier) => earlier,
        None => own.repository.head().await?,
    };
    let mut base = Base {
        commit: commit.clone(),
        check: check.to_owned(),
        fails: false,
        branch: Some(branch.clone()),
        title: text(args, "title"),
        acceptance: text(args, "acceptance"),
    };
    let failure = match own.check_at(&info.file_name(), &commit, &base).await? {
        Err(Failure { message, did_not_start })
            if (did_not_start || lacks_module(check, &message)) && answer.map(str::trim) != Some("accept") =>
        {
            let choices = match own.settings.check {
                Some(_) => {
                    "Install it and answer `retry`, answer with another command, or answer `accept` if the tasks will bring it. \
                    What a fresh worktree lacks needs a `setup` command."
                }
                None => "Which command checks the work?",
            };
            return Err(CallError::asks(format!("The check lacks a program: {message}\n{choices}")));
        }
        checked => checked.err().map(|failure| failure.message),
    };
    base.fails = failure.is_some();
    own.records.write_base(&base)?;
    git.run(&["update-ref", &reference(branch), &commit]).await?;
    let state = failure.map_or("the check passes".to_owned(), |failure| format!("already, before any task, {failure}"));
    let unseen = readiness::unseen(&own.repository, &own.settings).await?;
    let summary = [format!("{branch} starts at {}, where {state}", &commit[..10]), unseen.join("\n")].join("\n");
    Ok(
        json!({"branch": branch, "commit": commit, "check": check, "passed": !base.fails, "summary": summary.trim_end()}),
    )
}

pub(super) async fn check_branch(own: &RunWorkspace, args: &Value, info: &CallInfo) -> Result<Value, CallError> {
    let (mut base, tip, branch) = (own.base()?, own.tip().await?, &own.branch);
    base.acceptance = text(args, "acceptance").or(base.acceptance);
    let old = if base.fails { ", as it did before any task" } else { "" };
    let tasks = own.records.all_notes();
    if let Err(Failure { message, .. }) = own.check_at(&info.file_name(), &tip, &base).await? {
        let kept = tasks.iter().map(|(_, notes)| summary::kept(&notes.kept));
        let kept: String = kept.flatten().map(|line| format!("\n{line}")).collect();
        return Err(format!("the work is merged into {branch}, but is not done{old}: {message}{kept}").into());
    }
    let git = &own.repository.git;
    let (files, size) =
        (git.changed_files(&base.commit, &tip).await?, git.run(&["diff", "--shortstat", &base.commit, &tip]).await?);
    let description = summary::description(&base, &tasks, size.trim());
    let merge = format!("git merge {branch}");
    let summary = format!("{description}\n{}To take the result: {merge}", summary::for_the_author(&tasks));
    Ok(
        json!({"branch": branch, "commit": tip, "files": files, "description": description, "merge": merge, "summary": summary}),
    )
}
