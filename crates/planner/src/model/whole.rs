//! The strategy for a capable model: it writes the whole plan, and hears from the checker what to repair.

use planwright_core::diagnostic::{Code, Diagnostics};
use planwright_core::plan::Draft;
use planwright_core::pointer::tokens;
use planwright_core::text::{clip, closest};
use planwright_core::tool::Tool;
use planwright_models::chat::{Fault, Form, Question, SchemaRules, estimate_tokens};
use serde_json::{Value, json};

use super::budget::Shown;
use super::{Failure, Job, describe, reply};

const RULES: &str = include_str!("rules.txt");
const ROOM: u64 = 2000;
const MOST_EXAMPLES: usize = 3;
const EXAMPLE_TOKENS: usize = 450;
/// A past request that is less alike than this would only mislead.
const LEAST_LIKENESS: f32 = 0.2;
const MOST_FAULTS: usize = 12;

pub(super) async fn plan(job: &mut Job<'_>) -> Result<Draft, Failure> {
    let (mut budget, mut wanted) = (job.catalog_budget(), Vec::new());
    let (mut may_shrink, mut may_widen) = (2, !job.options.unchecked);
    let request = job.request;
    let in_full = |tool: &Tool| describe::in_full(tool, request);
    loop {
        let shown = job.show(&wanted, job.options.most_tools.unwrap_or(usize::MAX), budget, &in_full);
        let draft = match converse(job, &shown).await {
            Err(Failure::Model(error)) if error.fault == Fault::TooLong && may_shrink > 0 && shown.tools.len() > 1 => {
                (budget, may_shrink) = (estimate_tokens(&shown.text) / 2, may_shrink - 1);
                continue;
            }
            other => other?,
        };
        // The model's words for what it lacks may find a tool that the request's own words did not.
        let lacking = draft.gaps.iter().flat_map(|gap| job.shortlist(&format!("{}. {}", gap.text, gap.reason), 3));
        let unseen: Vec<String> = lacking.map(|tool| tool.name.clone()).filter(|name| !shown.has(name)).collect();
        if unseen.is_empty() || !std::mem::take(&mut may_widen) {
            return Ok(draft);
        }
        wanted = draft.steps.iter().map(|step| step.tool.clone()).chain(unseen).collect();
    }
}

async fn converse(job: &mut Job<'_>, shown: &Shown) -> Result<Draft, Failure> {
    let system = format!("{RULES}\nTools, each with its arguments and, after ->, its output:\n{}", shown.text);
    let mut question = Question::new(system, format!("{}{}", examples(job, shown), job.task(true)), ROOM);
    let form = job.options.constrained.then(|| form(shown, job.model.schema_rules()));
    let mut attempts_left = if job.options.unchecked { 1 } else { job.options.attempts };
    loop {
        attempts_left = attempts_left.saturating_sub(1);
        let (said, feedback) = match job.ask(question.clone(), form.as_ref(), reply::is_plan).await {
            Ok(answer) => {
                let written = reply::plan_of(answer, |at| job.new_id(at));
                match job.check(&written) {
                    Ok(draft) => return Ok(draft),
                    // A model is not asked to find a way around the policy.
                    Err(faults) if attempts_left == 0 || faults.has(Code::Denied) => {
                        return Err(Failure::Invalid(faults));
                    }
                    Err(faults) => (written.to_string(), feedback(job, shown, &written, &faults)),
                }
            }
            Err(error) if error.fault == Fault::Unusable && attempts_left > 0 => {
                ("(no plan)".to_owned(), "That was not a plan. Reply with the JSON object alone.".to_owned())
            }
            Err(error) => return Err(Failure::Model(error)),
        };
        job.note_repair("asked again");
        // Only the last attempt is kept, so that the prompt does not grow with each.
        question.turns.truncate(1);
        question.turns.extend([said, feedback]);
    }
}

fn examples(job: &Job<'_>, shown: &Shown) -> String {
    let mut room = EXAMPLE_TOKENS;
    let nearest = job
        .setting
        .memory
        .examples(job.request, &job.planner.embeddings)
        .take_while(|(_, likeness)| *likeness >= LEAST_LIKENESS);
    let usable = nearest.filter(|(lesson, _)| {
        lesson.steps.iter().all(|step| shown.has(&step.tool) && step.position_in(&job.planner.index).is_some())
    });
    let lines: Vec<String> = usable
        .map(|(lesson, _)| format!("{} -> {}\n", json!(lesson.request), json!({"steps": lesson.to_json()["steps"]})))
        .filter(|line| room.checked_sub(estimate_tokens(line)).map(|left| room = left).is_some())
        .take(MOST_EXAMPLES)
        .collect();
    if lines.is_empty() {
        String::new()
    } else {
        format!("Plans that this user approved for other requests:\n{}\n", lines.concat())
    }
}

/// The checker's faults, with the whole definition of each tool concerned that the model has not seen.
fn feedback(job: &Job<'_>, shown: &Shown, written: &Value, faults: &Diagnostics) -> String {
    let (catalog, faults) = (job.planner.catalog(), &faults.errors[..faults.errors.len().min(MOST_FAULTS)]);
    let concerned = faults
        .iter()
        .filter_map(|fault| written["steps"][tokens(&fault.path).nth(1)?.parse::<usize>().ok()?]["tool"].as_str());
    let mut unseen: Vec<&str> =
        concerned.filter_map(|name| closest(name, catalog.names())).filter(|name| !shown.has_in_full(name)).collect();
    unseen.sort_unstable();
    unseen.dedup();
    let definitions: String = unseen
        .iter()
        .take(4)
        .filter_map(|name| catalog.get(name))
        .map(|tool| describe::in_full(tool, job.request) + "\n")
        .collect();
    let lines: String = faults.iter().map(|fault| format!("- {}\n", clip(&fault.to_string(), 500))).collect();
    format!(
        "The checker refused that plan:\n{lines}{definitions}Reply with the whole plan, mended. Put what no tool can do in \"gaps\"."
    )
}

/// Where a schema costs no tokens, each tool gets its own arguments. Elsewhere they are JSON inside a string.
fn form(shown: &Shown, schema_rules: SchemaRules) -> Form {
    let step = |tool: Form, args: Form| {
        Form::Record(vec![
            Form::Text.named("id", true),
            Form::Text.named("title", true),
            tool.named("tool", true),
            args.named("args", true),
            Form::Text.listed().named("needs", true),
            Form::Any.named("for_each", false),
            Form::Any.named("when", false),
        ])
    };
    let steps = if schema_rules == SchemaRules::Grammar {
        let stand_ins = [
            Form::Record(vec![Form::Text.named("$from", true), Form::Text.named("path", false)]),
            Form::Record(vec![Form::Any.listed().named("$text", true)]),
            Form::Record(vec![Form::Text.named("$item", true)]),
            Form::Record(vec![Form::Text.named("$ask", true)]),
        ];
        let own = shown
            .tools
            .iter()
            .map(|tool| step(Form::one_of([tool.name.as_str()]), Form::of(&tool.input()).admitting(&stand_ins)));
        Form::Either(own.collect())
    } else {
        step(Form::one_of(shown.tools.iter().map(|tool| tool.name.as_str())), Form::Map)
    };
    let gap = Form::Record(vec![Form::Text.named("text", true), Form::Text.named("reason", true)]);
    Form::Record(vec![steps.listed().named("steps", true), gap.listed().named("gaps", true)])
}
