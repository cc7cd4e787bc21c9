//! The talk at the prompt, before a plan is approved.

use planwright_core::plan::{Answers, Question};
use planwright_core::tool::Tool;
use serde_json::Value;

use crate::cli::view::{self, safe};
use crate::cli::Context;
use crate::error::Error;
use crate::service::{FrontEnd, Service, Submission, read_answer};

/// Asks until the answer fits. An empty one leaves the question for later.
pub fn ask_question(context: &Context, step: &str, question: &Question, tool: Option<&Tool>) -> Option<(String, Value)> {
    loop {
        let typed = context.terminal.ask(&safe::line(&format!("{step} asks: {}", question.question))).filter(|typed| !typed.is_empty())?;
        match read_answer(question, tool, &typed) {
            Ok(value) => return Some((typed, value)),
            Err(error) => context.terminal.warn(&error.to_string()),
        }
    }
}

/// Shows the plan, fills its questions and asks. The decision is `None` if no one answered.
pub async fn review(context: &Context, service: &mut Service, submission: &mut Submission) -> Result<Option<bool>, Error> {
    let terminal = &context.terminal;
    let show = |submission: &Submission| terminal.show(&view::plan::checked(&submission.plan, &submission.inputs, terminal.width()));
    show(submission);
    let mut draft = submission.plan.draft().clone();
    for step in &mut draft.steps {
        let answer = |question: Question| Some((question.path.clone(), ask_question(context, &step.id, &question, Some(submission.plan.tool(step)))?.1));
        let answers: Answers = step.questions().into_iter().filter_map(answer).collect();
        step.answer(&answers);
    }
    if draft != *submission.plan.draft() {
        submission.plan = service.check_live((draft, Default::default())).await?;
        terminal.show("\n");
        show(submission);
    }
    Ok(terminal.confirm("Run this plan?"))
}
