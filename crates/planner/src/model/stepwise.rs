//! The strategy for a small model: short questions whose answers are held to the tools' own schemas.
//!
//! Such a model reads values well, but forgets parts of a request, repeats itself, and cannot wire one step to another.
//! The built-in planner is the other way round. So it offers the tools, checks what was covered, and does the wiring.

use std::sync::Arc;

use planwright_core::plan::{Draft, Expr, Gap, Step};
use planwright_core::tool::Tool;
use planwright_models::chat::{Form, Question};
use serde_json::json;

use super::budget::Shown;
use super::support::Evidence;
use super::{Failure, Job, describe, reply};
use crate::assemble::mend;

const RULES: &str = "You turn a request into calls of the tools below. Make one call for each thing that is asked, with the values that the request gives. Reply with a JSON list: [{\"name\": \"tool\", \"arguments\": {\"argument\": \"value\"}}, ...]";
const MOST_TOOLS: usize = 5;
const MOST_CALLS: usize = 10;
const CATALOG_TOKENS: usize = 1200;
const ROOM: u64 = 600;
/// How sure the built-in planner must be of a tool for the model to be asked about it again.
const LEAST_CONFIDENCE: f64 = 0.5;

/// A step of the built-in planner's, with its confidence.
type Hint = (Step, f64);

pub(super) async fn plan(job: &mut Job<'_>) -> Result<Draft, Failure> {
    let unaided = job.situation.is_none().then(|| job.planner.plan(job.request, job.setting).ok()).flatten();
    let (mut draft, confidences) = unaided.map_or_else(Default::default, |proposal| {
        (
            proposal.draft,
            proposal.explanations.iter().map(|explanation| explanation.confidence.unwrap_or(0.0)).collect::<Vec<_>>(),
        )
    });
    let evidence = job.evidence();
    if draft.steps.iter().any(|step| !step.references().is_empty()) {
        job.note("wiring", "builtin");
        for step in &mut draft.steps {
            fill_questions(job, step, &evidence).await?;
        }
    } else {
        let hints: Vec<Hint> = draft.steps.drain(..).zip(confidences).collect();
        draft.steps = calls(job, &hints, &evidence).await?;
        // A clause is covered if the model has found a tool for it that the built-in planner did not.
        let is_hinted = |tool: &String| hints.iter().any(|(hint, _)| hint.tool == *tool);
        draft
            .gaps
            .retain(|gap| !draft.steps.iter().any(|step| gap.closest.contains(&step.tool) && !is_hinted(&step.tool)));
        if draft.steps.is_empty() && job.situation.is_none() {
            draft.gaps =
                vec![Gap { text: job.request.to_owned(), reason: "no tool fits".to_owned(), closest: Vec::new() }];
        }
    }
    mend(&mut draft, job.planner.catalog());
    job.check(&json!({"steps": draft.steps, "gaps": draft.gaps})).map_err(Failure::Invalid)
}

async fn calls(job: &mut Job<'_>, hints: &[Hint], evidence: &Evidence) -> Result<Vec<Step>, Failure> {
    let mut hinted: Vec<String> = hints.iter().map(|(hint, _)| hint.tool.clone()).collect();
    hinted.dedup();
    let shown = job.show(&hinted, MOST_TOOLS, job.catalog_budget().min(CATALOG_TOKENS), describe::for_calling);
    let task = job.task(false);
    let mut steps = ask(job, &shown, &task, usize::from(!hints.is_empty())..=MOST_CALLS).await?;
    for (hint, _) in hints.iter().filter(|(_, confidence)| *confidence >= LEAST_CONFIDENCE) {
        if steps.iter().all(|step| step.tool != hint.tool) {
            steps.extend(ask_about(job, &hint.tool, MOST_CALLS).await?);
        }
    }
    let mut kept: Vec<Step> = Vec::new();
    for mut step in steps {
        
        let own: Vec<&Step> = hints.iter().map(|(hint, _)| hint).filter(|hint| hint.tool == step.tool).collect();
        let nth = kept.iter().filter(|other| other.tool == step.tool).count();
        let tool = job.planner.catalog().get(&step.tool);
let is_grounded = tool.is_none_or(|tool| ground(&mut step, tool, own.get(nth).copied(), evidence));
        let is_repeat = kept.iter().any(|other| other.tool == step.tool && other.args == step.args);
        if !is_repeat && (is_grounded || nth < own.len()) {
            step.title = own.get(nth).or(own.last()).map(|hint| hint.title.clone()).unwrap_or_default();
            kept.push(step);
        }
    }
    order(job, &mut kept, hints);
    Ok(kept)
}

/// Puts the steps in the order of the request, as the built-in planner read it, with its "then".
fn order(job: &Job<'_>, steps: &mut Vec<Step>, hints: &[Hint]) {
    let mut places: Vec<usize> = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let own: Vec<usize> = (0..hints.len()).filter(|place| hints[*place].0.tool == step.tool).collect();
        let nth = steps[..at].iter().filter(|other| other.tool == step.tool).count();
        places.push(own.get(nth).or(own.last()).or(places.last()).copied().unwrap_or(0));
    }
    let mut placed: Vec<(usize, Step)> = places.into_iter().zip(steps.drain(..)).collect();
    placed.sort_by_key(|(place, _)| *place);
    for (at, (place, step)) in placed.iter().enumerate() {
        let hint = hints.get(*place).map(|(hint, _)| hint).filter(|hint| hint.tool == step.tool);
        let is_needed = |earlier: &usize| hint.is_some_and(|hint| hint.needs.contains(&hints[placed[*earlier].0].0.id));
        let needs = (0..at).filter(is_needed).map(|earlier| job.new_id(earlier)).collect();
        steps.push(Step { id: job.new_id(at), needs, when: hint.and_then(|hint| hint.when.clone()), ..step.clone() });
    }
}

/// Drops optional values that the request does not support, and takes such a required one from the hint instead.
///
/// False if an unsupported value is left.
fn ground(step: &mut Step, tool: &Tool, hint: Option<&Step>, evidence: &Evidence) -> bool {
    let (input, mut is_grounded) = (tool.input(), true);
    let Expr::Object(fields) = &mut step.args else { return true };
    fields.retain(|name, value| {
        if evidence.supports(&value.known_part("", &mut Default::default()), &input.child_or_any(name)) {
            return true;
        }
        match hint.and_then(|hint| hint.args.field(name)) {
            _ if !input.required().contains(&name.as_str()) => return false,
            Some(found) if !matches!(found, Expr::Ask(_)) => *value = found.clone(),
            _ => is_grounded = false,
        }
        true
    });
    is_grounded
}

/// Asks the model for the values that the built-in planner could not find.
async fn fill_questions(job: &mut Job<'_>, step: &mut Step, evidence: &Evidence) -> Result<(), Failure> {
    let Some(tool) = job.planner.catalog().get(&step.tool).filter(|_| !step.questions().is_empty()).cloned() else {
        return Ok(());
    };
    let answered = ask_about(job, &step.tool, 1).await?.pop().map(|answer| json!(answer)).unwrap_or_default();
    let answer = |question: planwright_core::plan::Question| {
        let (value, shape) =
            (answered.pointer(&question.path)?, tool.input().at(question.path.strip_prefix("/args")?).ok()?);
        evidence.supports(value, &shape).then(|| (question.path, value.clone()))
    };
    step.answer(&step.questions().into_iter().filter_map(answer).collect());
    Ok(())
}

async fn ask_about(job: &mut Job<'_>, tool: &str, most: usize) -> Result<Vec<Step>, Failure> {
    let alone: Vec<Arc<Tool>> = job.planner.catalog().get(tool).cloned().into_iter().collect();
    let task = job.task(false);
    ask(job, &Shown::fit(&alone, &alone, CATALOG_TOKENS, describe::for_calling), &task, 1..=most).await
}

async fn ask(
    job: &mut Job<'_>,
    shown: &Shown,
    task: &str,
    count: std::ops::RangeInclusive<usize>,
) -> Result<Vec<Step>, Failure> {
    let call = |tool: &Arc<Tool>| {
        Form::Record(vec![
            Form::one_of([tool.name.as_str()]).named("name", true),
            Form::of(&tool.input()).named("arguments", true),
        ])
    };
    let form = Form::List {
        item: Box::new(Form::Either(shown.tools.iter().map(call).collect())),
        least: *count.start(),
        most: Some(*count.end()),
    };
    let question = Question::new(format!("{RULES}\n\nTools:\n{}", shown.text), task, ROOM);
    let constrained = job.options.constrained;
    let answer = job.ask(question, constrained.then_some(&form), reply::is_plan).await.map_err(Failure::Model)?;
    // A server that ignores the schema may let any step through, and the checker will then have its say.
    Ok(planwright_core::plan::read(&reply::plan_of(answer, |at| job.new_id(at))).0.steps)
}
