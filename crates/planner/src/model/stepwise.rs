//! The strategy for a small model: short questions whose answers are held to the tools' own schemas.
//!
//! Such a model reads values well, but forgets parts of a request, repeats itself, and cannot wire one step to another.
//! The built-in planner is the other way round. So its steps are hints: where it is sure, it chooses the tools, and it
//! always does the wiring.

use std::ops::RangeInclusive;
use std::sync::Arc;

use planwright_core::plan::{self, Draft, Gap, Step};
use planwright_core::tool::Tool;
use planwright_models::chat::{Form, Question, SchemaRules};
use serde_json::json;

use super::budget::Shown;
use super::reconcile::{Hint, Reconciler};
use super::support::Evidence;
use super::{Failure, Job, describe, reply};
use crate::lower::repair;

const RULES: &str = "You turn a request into calls of the tools below. Make one call for each thing that is asked, with the values that the request gives. Reply with a JSON list: [{\"name\": \"tool\", \"arguments\": {\"argument\": \"value\"}}, ...]";
const MOST_TOOLS: usize = 5;
const MOST_CALLS: usize = 10;
/// With more optional arguments than this, going through them all takes longer than it is worth.
const MOST_OPTIONAL: usize = 8;
const CATALOG_TOKENS: usize = 1200;
/// How much longer than all that the model was told a value may be.
const SPARE_CHARS: usize = 60;
const ROOM: u64 = 700;
/// Below this confidence of the built-in planner's in any step, the model chooses the tools.
const LEAST_CONFIDENCE: f64 = 0.3;

pub(super) async fn plan(job: &mut Job<'_>) -> Result<Draft, Failure> {
    let unaided = job.situation.is_none().then(|| job.planner.plan(job.request, job.setting).ok()).flatten();
    let is_sure = unaided.as_ref().is_some_and(|proposal| {
        proposal.explanations.iter().all(|step| step.confidence.is_none_or(|confidence| confidence >= LEAST_CONFIDENCE))
    });
    let (mut draft, evidence) = (unaided.map(|proposal| proposal.draft).unwrap_or_default(), job.evidence());
    if draft.steps.iter().any(|step| !step.references().is_empty()) {
        job.note("wiring", "builtin");
        for step in &mut draft.steps {
            fill_questions(job, step, &evidence).await?;
        }
    } else {
        let hints = std::mem::take(&mut draft.steps);
        let calls = calls(job, &hints, &draft.gaps, is_sure, &evidence).await?;
        draft.steps = Reconciler { catalog: job.planner.catalog(), hints: &hints, evidence: &evidence }
            .steps(calls, |at| job.new_id(at));
        // A clause is covered if the model has found a tool for it that the built-in planner did not.
        let is_new = |step: &&Step| hints.iter().all(|hint| hint.tool != step.tool);
        draft.gaps.retain(|gap| !draft.steps.iter().filter(is_new).any(|step| gap.closest.contains(&step.tool)));
        if draft.steps.is_empty() && job.situation.is_none() {
            draft.gaps =
                vec![Gap { text: job.request.to_owned(), reason: "no tool fits".to_owned(), closest: Vec::new() }];
        }
    }
    if !job.options.unchecked {
        repair(&mut draft, job.planner.catalog());
    }
    job.check(&json!({"steps": draft.steps, "gaps": draft.gaps})).map(|(draft, _)| draft).map_err(Failure::Invalid)
}

async fn calls(
    job: &mut Job<'_>,
    hints: &[Hint],
    gaps: &[Gap],
    is_sure: bool,
    evidence: &Evidence,
) -> Result<Vec<Step>, Failure> {
    let mut hinted: Vec<String> = Vec::new();
    for hint in hints.iter() {
        if !hinted.contains(&hint.tool) {
            hinted.push(hint.tool.clone());
        }
    }
    let budget = job.catalog_budget().min(CATALOG_TOKENS);
    if !is_sure {
        let shown = job.show(&hinted, MOST_TOOLS, budget, &describe::for_calling);
        return ask(job, &shown, "", usize::from(!hints.is_empty())..=MOST_CALLS).await;
    }
    job.note("tools_chosen_by", "builtin");
    let mut calls = Vec::new();
    for tool in &hinted {
        let mut parts: Vec<&str> =
            hints.iter().filter(|hint| hint.tool == *tool).map(|hint| hint.title.as_str()).collect();
        let expected = parts.len().min(MOST_CALLS);
        parts.dedup();
        let (part, shown) =
            (if hinted.len() > 1 { parts.join("; ") } else { String::new() }, alone(job, std::slice::from_ref(tool)));
        let mut own = ask(job, &shown, &part, 1..=MOST_CALLS).await?;
        // A small model stops early. A hinted value that it has not used shows that it did.
        let is_missed = |hint: &Hint| hint.tool == *tool && evidence.adds_to(hint, &own);
        if own.len() < expected && hints.iter().any(is_missed) {
            own = ask(job, &shown, &part, expected..=MOST_CALLS).await?;
        }
        calls.extend(own);
    }
    for gap in gaps {
        let unused: Vec<String> = gap.closest.iter().filter(|tool| !hinted.contains(tool)).cloned().collect();
        if !unused.is_empty() {
            calls.extend(ask(job, &alone(job, &unused), &gap.text, 0..=1).await?);
        }
    }
    Ok(calls)
}

/// Asks the model for the values that the built-in planner could not find.
async fn fill_questions(job: &mut Job<'_>, step: &mut Step, evidence: &Evidence) -> Result<(), Failure> {
    let Some(tool) = job.planner.catalog().get(&step.tool).filter(|_| !step.questions().is_empty()).cloned() else {
        return Ok(());
    };
    let shown = alone(job, std::slice::from_ref(&step.tool));
    let answered = json!(ask(job, &shown, &step.title, 1..=1).await?.pop());
    let answer = |question: plan::Question| {
        let (value, shape) =
            (answered.pointer(&question.path)?, tool.input().at(question.path.strip_prefix("/args")?).ok()?);
        evidence.states(value, &question.path, &shape).then(|| (question.path, value.clone()))
    };
    step.answer(&step.questions().into_iter().filter_map(answer).collect());
    Ok(())
}

fn alone(job: &Job<'_>, names: &[String]) -> Shown {
    let tools: Vec<Arc<Tool>> = names.iter().filter_map(|name| job.planner.catalog().get(name)).cloned().collect();
    Shown::fit(&tools, &tools, CATALOG_TOKENS, &describe::for_calling)
}

/// Left free to, a small model passes over every optional argument. So it must write each, if only as null.
fn arguments_form(tool: &Tool, schema_rules: SchemaRules) -> Form {
    match Form::of(&tool.input()) {
        Form::Record(fields)
            if schema_rules == SchemaRules::Grammar
                && fields.iter().filter(|field| !field.required).count() <= MOST_OPTIONAL =>
        {
            let or_null = |form: Form| Form::Either(vec![form, Form::Choice(vec![().into()])]);
            Form::Record(
                fields
                    .into_iter()
                    .map(|field| if field.required { field } else { or_null(field.form).named(&field.name, true) })
                    .collect(),
            )
        }
        other => other,
    }
}

/// With a `part`, the rest of the request is only context.
async fn ask(job: &mut Job<'_>, shown: &Shown, part: &str, count: RangeInclusive<usize>) -> Result<Vec<Step>, Failure> {
    let call = |tool: &Arc<Tool>| {
        Form::Record(vec![
            Form::one_of([tool.name.as_str()]).named("name", true),
            arguments_form(tool, job.model.schema_rules()).named("arguments", true),
        ])
    };
    let form = Form::List {
        item: Box::new(Form::Either(shown.tools.iter().map(call).collect())),
        least: *count.start(),
        most: Some(*count.end()),
    };
    let task = job.task();
    let task = task.strip_prefix("Request: ").unwrap_or(&task).to_owned();
    // A small model that forgets to close a string would write on until it has no room left.
    let form = form.brief(task.chars().count() + SPARE_CHARS);
    let focus = if part.is_empty() { String::new() } else { format!("\n\nNow do only this part: {part}") };
    let question = Question::new(format!("{RULES}\n\nTools:\n{}", shown.text), task + &focus, ROOM);
    let constrained = job.options.constrained;
    let answer = job.ask(question, constrained.then_some(&form), reply::is_plan).await.map_err(Failure::Model)?;
    // A server that ignores the schema may let any step through, and the checker will then have its say.
    Ok(plan::read(&reply::plan_of(answer, |at| job.new_id(at))).0.steps)
}
