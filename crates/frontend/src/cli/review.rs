//! The talk at the prompt, before a plan is approved.

use std::collections::HashSet;

use console::style;
use planwright_app::planning::correcting::correct;
use planwright_app::planning::editing::{self, Edit};
use planwright_app::plans::{Submission, read_answer};
use planwright_app::{Error, FrontEnd, Workspace};
use planwright_core::check::Plan;
use planwright_core::plan::{Answers, Draft, Question};
use planwright_core::tool::Tool;
use serde_json::Value;

use super::Context;
use super::terminal::is_yes;
use crate::view::{self, safe};

/// Asks until the answer fits. An empty one leaves the question for later.
pub fn ask_question(
    context: &Context,
    step: &str,
    question: &Question,
    tool: Option<&Tool>,
) -> Option<(String, Value)> {
    loop {
        let typed = context
            .terminal
            .ask(&safe::indented(&format!("{step} asks: {}", question.question), "  | "))
            .filter(|typed| !typed.is_empty())?;
        match read_answer(question, tool, &typed) {
            Ok(value) => return Some((typed, value)),
            Err(error) => context.terminal.warn(&error.to_string()),
        }
    }
}

/// The plan, and what it would do to the files as they are.
pub fn to_approve(context: &Context, workspace: &Workspace, Submission { plan, inputs, .. }: &Submission) -> String {
    let stakes = workspace.stakes.of_plan(plan, inputs);
    view::plan::checked(plan, inputs, &workspace.host, context.terminal.width()) + &view::stakes::of_steps(&stakes)
}

const EDITS: &str = "To correct it first, say how (\"only the open ones\"), or: `tool STEP NAME`, `set STEP ARGUMENT=VALUE`, `drop STEP`.";

/// Shows the plan, fills its questions, takes corrections, and asks. The decision is `None` if no one answered.
pub async fn review(
    context: &Context,
    workspace: &Workspace,
    submission: &mut Submission,
) -> Result<Option<bool>, Error> {
    let (terminal, mut asked) = (&context.terminal, HashSet::new());
    loop {
        terminal.show(&to_approve(context, workspace, submission));
        let mut draft = submission.plan.draft().clone();
        for step in &mut draft.steps {
            let new = step
                .questions()
                .into_iter()
                .filter(|question| asked.insert((step.id.clone(), step.tool.clone(), question.path.clone())));
            let answer = |question: Question| {
                Some((
                    question.path.clone(),
                    ask_question(context, &step.id, &question, Some(submission.plan.tool(step)))?.1,
                ))
            };
            let answers: Answers = new.filter_map(answer).collect();
            step.answer(&answers);
        }
        let mut corrected = if draft == *submission.plan.draft() {
            None
        } else {
            Some(workspace.checker.check_live((draft, Default::default())).await?)
        };
        while corrected.is_none() {
            terminal.note(&format!("{}\n", style(EDITS).dim()));
            let Some(reply) = terminal.ask("Run this plan? [y/N]") else { return Ok(None) };
            if is_yes(&reply) || ["", "n", "no"].contains(&reply.to_lowercase().as_str()) {
                return Ok(Some(is_yes(&reply)));
            }
            if let Some((step, edit)) = read_edit(&reply) {
                corrected = editing::edit(workspace, &submission.plan, step, edit)
                    .await
                    .inspect_err(|error| terminal.explain(error))
                    .ok();
            } else if is_correction(&reply)
                && let Some(plan) = corrected_in_words(context, workspace, submission.plan.draft(), &reply).await
            {
                let allows_gaps = !submission.plan.draft().gaps.is_empty();
                match workspace.submissions.prepare(plan, &submission.chosen, allows_gaps) {
                    Ok(anew) => {
                        (submission.inputs, submission.request) =
                            (anew.inputs, submission.request.take().and(anew.request));
                        corrected = Some(anew.plan);
                        asked.clear();
                    }
                    Err(error) => terminal.explain(&error),
                }
            }
        }
        corrected.into_iter().for_each(|plan| submission.plan = plan);
        terminal.show("\n");
    }
}

/// Whether a reply says more than yes, no, or the numbers of rows.
pub(super) fn is_correction(reply: &str) -> bool {
    const BARE: &str = "y yes n no nope ok okay please thanks thank you sure go ahead do it don't stop now way all \
        except but and not only just row rows to tool set drop";
    let lower = reply.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphabetic() && c != '\'').filter(|word| !word.is_empty());
    lower.contains(' ') && words.any(|word| BARE.split(' ').all(|bare| bare != word))
}

/// Shows the difference, or why there is none.
pub(super) async fn corrected_in_words(
    context: &Context,
    workspace: &Workspace,
    draft: &Draft,
    words: &str,
) -> Option<Plan> {
    let corrected = correct(workspace, draft, words).await.inspect_err(|error| context.terminal.explain(error)).ok()?;
    context.terminal.show(&format!("\n{}", view::plan::difference(&corrected.difference)));
    Some(corrected.plan)
}

fn read_edit(reply: &str) -> Option<(&str, Edit<'_>)> {
    let (verb, rest) = reply.split_once(' ')?;
    let (step, rest) = rest.trim().split_once(' ').unwrap_or((rest.trim(), ""));
    let edit = match (verb, rest.trim()) {
        ("drop", "") => Edit::Drop,
        ("tool", name) if !name.is_empty() => Edit::SwapTool(name),
        ("set", pair) => {
            pair.split_once('=').map(|(name, typed)| Edit::SetArgument { name: name.trim(), typed: typed.trim() })?
        }
        _ => return None,
    };
    Some((step, edit))
}
